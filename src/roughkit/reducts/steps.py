"""The attributes of a reduct in turn, with what each adds to those before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from roughkit._engine import TableGranulation
from roughkit.arrays import NONE, Floats
from roughkit.execution import report
from roughkit.greedy import TIE, Merit, pick


@dataclass(frozen=True)
class Step:
    """One attribute of a reduct, with the measures of the attributes up to and including it.

    Attributes:
        attribute: The name of the attribute.
        dependency: The share of the rows that are in the positive region of these attributes.
        explained: Their information gain as a share of that of all attributes, clipped to the range
            from 0 to 1. It is 1 if all attributes together gain nothing.
        estimated: Whether `explained`, and perhaps the choice of this attribute as the next, rest
            on a sample of the rows. `dependency` is always exact.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> step = rk.find_reduct(golf).steps[1]
        >>> step.attribute, round(step.dependency, 2), round(step.explained, 2)
        ('humidity', 0.64, 0.64)
    """

    attribute: str
    dependency: float
    explained: float
    estimated: bool


class Path(NamedTuple):
    """Some attributes in turn, and each distinct row's degree in their positive region."""

    steps: list[Step]
    positive: Floats
    dependency: float
    full_dependency: float


def most_telling_first(
    empty: TableGranulation,
    attributes: Sequence[int],
    merit: Merit,
    precision: Fraction,
    *,
    in_order: bool,
) -> Path:
    """Take the attributes `in_order`, or so that each raises the entropy score most."""
    granules, fitted = empty, empty.fitted
    left = np.array(attributes if in_order else sorted(attributes), np.int64)
    path: list[tuple[int, float, float, bool]] = []
    while len(left):
        report("Ordering the columns", len(path), len(attributes))
        tried = left[: 1 if in_order else None]
        scores, exact = granules.weighted_trial(tried)
        best = pick(tried, [scores.entropy], merit)
        granules = granules.add([best])
        certain = fitted.share(granules.positive(precision))
        path.append((best, certain, scores.entropy[tried == best].item(), exact))
        left = left[left != best]
    full = granules.add(sorted(set(range(fitted.width)).difference(attributes)))
    positive = granules.positive(precision).astype(np.float64)
    dependencies = fitted.share(positive), fitted.share(full.positive(precision))
    if not path:
        return Path([], positive, *dependencies)
    ends, are_exact = zip(*(it.weighted_trial(NONE) for it in (empty, full)), strict=True)
    low, high = (it.entropy.item() for it in ends)
    gain = high - low
    steps = []
    for attribute, certain, entropy, exact in path:
        share = (entropy - low) / gain if gain > TIE * -low else 1.0
        steps.append(
            Step(
                fitted.table.attributes[attribute],
                certain,
                1.0 if share > 1 - TIE else max(share, 0.0),
                not (exact and all(are_exact)),
            )
        )
    return Path(steps, positive, *dependencies)
