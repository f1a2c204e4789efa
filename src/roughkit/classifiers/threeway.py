"""Three-way decisions: accept a class or defer, by a bound on the error or by expected loss."""

import numbers
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from roughkit.arrays import Floats, Integers, Mask
from roughkit.classifiers.predictor import median_class, place_of
from roughkit.errors import InputError, listing

DEFER, ERROR = "defer", 0.1
DEFERRED = -1
"""In place of the position of a class."""
_TIE = 1e-12


def check_error(error: object) -> None:
    """Refuse an error that is no share between 0 and 1."""
    if not (isinstance(error, numbers.Real) and 0 < float(error) < 1):
        raise InputError(f"`error` is {error}; it must lie between 0 and 1, such as 0.1")


class HeldOut(NamedTuple):
    """For class-wise conformal prediction: each class's held-out probabilities on its own rows.

    Attributes:
        values: For each class, the distinct probabilities, rising.
        counts: How many rows had each.
        with_median: Whether a row's median class is possible if any is. With more than two ordered
            classes, that keeps a better row from getting a lower decision.
    """

    values: list[Floats]
    counts: list[Integers]
    with_median: bool = False

    @classmethod
    def of(cls, own: Floats, truth: Integers, classes: int, *, ordered: bool = False) -> Self:
        """Keep each row's probability of its `own` class, whose position is in `truth`."""
        kept = [np.unique(own[truth == c], return_counts=True) for c in range(classes)]
        return cls([it[0] for it in kept], [it[1] for it in kept], ordered and classes > 2)

    @classmethod
    def from_data(cls, data: Sequence[Any]) -> Self:
        """Restore the fields."""
        return cls(
            [np.array(it, float) for it in data[0]],
            [np.array(it, np.int64) for it in data[1]],
            *data[2:],
        )

    def possible(self, probabilities: Floats, error: float) -> Mask:
        """For each row and class: whether (1 + the kept values ≤ p) / (1 + all of them) > error."""
        check_error(error)
        lowest = []
        for values, counts in zip(self.values, self.counts, strict=True):
            shares = (1 + np.cumsum([0, *counts.tolist()])) / (1 + counts.sum())
            lowest.append(np.concatenate(([-np.inf], values))[np.argmax(shares > error)])
        possible = probabilities >= np.array(lowest)
        if self.with_median:
            possible[np.arange(len(possible)), median_class(probabilities)] = possible.any(axis=1)
        return possible

    def too_rare(self, error: float) -> list[int]:
        """The classes that have too few rows ever to be ruled out."""
        return [c for c, counts in enumerate(self.counts) if 1 / (1 + counts.sum()) > error]


def sole(possible: Mask) -> Integers:
    """For each row, its possible class if there is exactly one."""
    return np.where(possible.sum(axis=1) == 1, possible.argmax(axis=1), DEFERRED)


def loss_matrix(losses: Any, classes: Sequence[Any]) -> Floats:
    """The option `losses` as a row per class to accept, a last to defer, and a column per class."""
    if isinstance(losses, str | PathLike):
        from roughkit.io.losses import read_losses

        losses = read_losses(Path(losses))
    if not isinstance(losses, Mapping) or not all(
        isinstance(it, Mapping) for it in losses.values()
    ):
        raise InputError(
            "`losses` must give, for each class and for 'defer', a loss under each true class"
        )
    if DEFER in classes:
        raise InputError(f"`losses` cannot tell the class {DEFER!r} from deferring; rename it")
    matrix, actions = np.full((len(classes) + 1, len(classes)), np.nan), [*classes, DEFER]
    for action, row in losses.items():
        for label, loss in row.items():
            if not (isinstance(loss, numbers.Real) and np.isfinite(float(loss))):
                raise InputError(
                    f"the loss of {action!r} under {label!r} is {loss!r}, not a finite number"
                )
            matrix[place_of(action, actions), place_of(label, classes)] = loss
    if absent := [it for it, row in zip(actions, matrix, strict=True) if np.isnan(row).all()]:
        raise InputError(f"`losses` lacks the action {listing(map(repr, absent))}")
    for a, c in np.argwhere(np.isnan(matrix))[:1]:
        raise InputError(f"`losses` lacks the class {classes[c]!r} under the action {actions[a]!r}")
    return matrix


def least_loss(probabilities: Floats, matrix: Floats) -> Mask:
    """For each row, the classes that are possible by loss: one, or all if the row is deferred."""
    expected = probabilities @ matrix.T
    is_least = expected <= expected.min(axis=1, keepdims=True) + _TIE * np.abs(matrix).max()
    return is_least[:, :-1] | is_least[:, -1:]
