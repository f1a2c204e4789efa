"""Turning shares of votes into probabilities at the classes' true shares."""

from typing import NamedTuple, Self

import numpy as np

from roughkit.arrays import Array, Floats, Integers

_MOST_ROWS, _FEWEST_PER_CLASS = 600, 10
_POWERS, _SWEEPS = (0.5, 0.7, 1.0, 1.4, 2.0, 3.0), 12


class Calibration(NamedTuple):
    """A class's odds are its factor times a power of its share of the votes."""

    power: float
    factors: Floats

    @classmethod
    def fit(cls, shares: Floats, classes: Array, weights: Floats) -> Self:
        """Choose the likeliest power, with factors that give each class its true total weight."""
        totals, trials = np.bincount(classes, weights), []
        for power in _POWERS:
            raised, factors = shares**power, np.ones(len(totals))
            for _ in range(_SWEEPS):  # iterative scaling
                factors = totals / (weights / (raised @ factors) @ raised)
            own = cls(power, factors).apply(shares)[np.arange(len(classes)), classes]
            trials.append((weights @ np.log(own), power, factors))
        return cls(*max(trials, key=lambda it: it[0])[1:])

    def apply(self, shares: Floats) -> Floats:
        """The probabilities for rows of positive shares."""
        odds = shares**self.power * self.factors
        return odds / odds.sum(axis=1, keepdims=True)


def calibration_rows(
    order: Integers, classes: Array, weights: Floats | None, most: int = _MOST_ROWS
) -> tuple[Integers, Floats]:
    """The first rows of each class in some order, with weights that restore its share."""
    totals, sizes = np.bincount(classes, weights), np.bincount(classes)
    by_class = order[np.argsort(classes[order], kind="stable")]
    turns = np.arange(len(order)) - (np.cumsum(sizes) - sizes).repeat(sizes)
    rows = by_class[turns < max(_FEWEST_PER_CLASS, min(most, _MOST_ROWS) // len(sizes))]
    own = np.ones(len(rows)) if weights is None else weights[rows]
    return rows, own * (totals / np.bincount(classes[rows], own))[classes[rows]]
