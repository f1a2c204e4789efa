"""Listing attributes most telling first, with what each adds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roughkit.execution import report
from roughkit.reduction.greedy import TIE, pick
from roughkit.reduction.problem import Problem
from roughkit.spaces.granulation import Granulation, dependency


@dataclass(frozen=True)
class Step:
    """An attribute, and where the attributes up to it stand."""

    attribute: str
    dependency: float
    """The share of rows whose granule agrees with them throughout."""
    explained: float
    """The share of the entropy gain of all attributes."""
    estimated: bool
    """Whether `explained`, and the choice of this attribute as the next, come from a sample."""


def most_telling_first(
    problem: Problem, attributes: Sequence[int]
) -> tuple[list[Step], Granulation, Granulation]:
    """The steps, the granules after the last, and the granules under all attributes."""
    granules: Granulation = problem.empty
    left = np.array(sorted(attributes), np.int64)
    path: list[tuple[int, float, float, bool]] = []
    while len(left):
        report("Ordering the columns", len(path), len(attributes))
        scores, exact = granules.trial(left)
        best = pick(left, [scores.entropy], problem.merit)
        granules = granules.add([best])
        path.append((best, dependency(granules), scores.entropy[left == best].item(), exact))
        left = left[left != best]
    full = granules.add(problem.others(attributes))
    if not path:
        return [], granules, full
    low, (high, high_exact) = problem.empty.scores.entropy.item(), full.estimate()
    gain = high.entropy.item() - low
    steps = []
    for attribute, certain, entropy, exact in path:
        share = (entropy - low) / gain if gain > TIE * -low else 1.0
        steps.append(
            Step(
                problem.fitted.table.attributes[attribute],
                certain,
                1.0 if share > 1 - TIE else max(share, 0.0),
                not (exact and high_exact),
            )
        )
    return steps, granules, full
