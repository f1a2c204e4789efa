"""One weight for each rule: a multinomial logistic model, refitted as rules are added."""

import numpy as np

from roughkit.arrays import Array, Floats, Integers
from roughkit.compiler import kernel

_RIDGE, _SHRINKAGE = 0.1, 0.7
"""A rule was chosen for its high gain, so its weight is also lowered by so many standard errors."""
_LONGEST_STEP, _SETTLED = 1.5, 1e-3


class Logistic:
    """The log-odds of a class are its intercept plus the weights of its rules that cover the row.

    Rows that the same rules cover form a cell, so refitting takes no time per row.

    Attributes:
        weights: The intercept of each class, and then the weight of each rule, which is at least 0.
    """

    def __init__(self, classes: Integers, masses: Floats, most: int) -> None:
        """Start with the classes' shares. Each row counts by its mass; `most` rules will fit."""
        self._classes, self._masses, own = classes, masses, np.bincount(classes, masses)
        self._count, self._terms, room = 1, len(own), min(len(classes), 2 ** min(most, 62))
        self.weights = np.concatenate((np.log(own / own.sum()), np.zeros(most)))
        self._own: Floats = np.concatenate((own, np.zeros(most)))
        self._labels = np.concatenate((np.arange(len(own)), np.zeros(most, np.int64)))
        self._cell_of, self._covers = np.zeros(len(classes), np.intp), np.zeros((most, room), bool)
        self._sizes, self._totals = np.zeros(room, np.int64), np.zeros(room)
        self._odds, self._sums = np.zeros((len(own), room)), np.ones(room)
        self._sizes[0], self._totals[0], self._odds[:, 0] = len(classes), own.sum(), own / own.sum()

    def probabilities(self, label: int) -> Floats:
        """Each row's probability of one class."""
        return (self._odds[label, : self._count] / self._sums[: self._count]).take(self._cell_of)

    def add(self, label: int, rows: Integers) -> None:
        """Add a rule for a class that covers some rows, with the weight 0."""
        cells, masses, rule = self._cell_of[rows], self._masses[rows], self._terms - len(self._odds)
        sizes, totals = np.bincount(cells), np.bincount(cells, masses)
        split = np.flatnonzero((sizes > 0) & (sizes < self._sizes[: len(sizes)]))
        new, inside = slice(self._count, self._count + len(split)), np.arange(len(sizes))
        for state in self._covers[:rule], self._odds, self._sums:
            state[..., new] = state[..., split]
        for state, part in (self._sizes, sizes[split]), (self._totals, totals[split]):
            state[new] = part
            state[split] -= part
        inside[split] = np.arange(new.start, new.stop)
        self._cell_of[rows], self._covers[rule, inside[sizes > 0]] = inside[cells], True
        self._own[self._terms] = masses @ (self._classes[rows] == label)
        self._labels[self._terms] = label
        self._count, self._terms = new.stop, self._terms + 1

    def refit(self, sweeps: int, label: int | None = None) -> None:
        """Improve all weights, or those of one class, the newest first."""
        terms = np.arange(self._terms - 1, -1, -1)
        terms = terms if label is None else terms[self._labels[terms] == label]
        cells = self._covers, self._totals[: self._count], self._odds, self._sums
        _descend(terms, sweeps, (_RIDGE, _SHRINKAGE), self._labels, self._own, self.weights, *cells)
        if label is None:  # rounding errors add up
            self._sums[: self._count] = self._odds[:, : self._count].sum(axis=0)


@kernel
def _descend(
    terms: Integers,
    sweeps: int,
    penalties: tuple[float, float],
    labels: Integers,
    own: Floats,
    weights: Floats,
    covers: Array,
    totals: Floats,
    odds: Floats,
    sums: Floats,
) -> None:
    """Take a Newton step in each of `terms`, sweep after sweep, until the weights settle.

    Term t belongs to the class labels[t], and covers the mass own[t] of it. The first terms are the
    intercepts; term len(odds) + r covers the cells in covers[r]. A cell has the mass `totals`, the
    `odds` of each class, and their `sums`. The last two are kept up to date. `penalties` are the
    ridge and the shrinkage.
    """
    for _ in range(sweeps):
        largest = 0.0
        for t in terms:
            is_rule, line = t >= len(odds), odds[labels[t]]
            inside, ridge = covers[max(0, t - len(odds))], penalties[0] * is_rule
            slope, curvature = own[t] - ridge * weights[t], ridge + 1e-9
            for cell in range(len(totals)):
                if inside[cell] or not is_rule:
                    p = line[cell] / sums[cell]
                    slope, curvature = (
                        slope - totals[cell] * p,
                        curvature + totals[cell] * p * (1 - p),
                    )
            slope -= is_rule * penalties[1] * np.sqrt(max(0.0, curvature - ridge))
            step = min(max(slope / curvature, -_LONGEST_STEP), _LONGEST_STEP)
            step = max(step, -weights[t]) if is_rule else step
            weights[t], factor, largest = weights[t] + step, np.exp(step), max(largest, abs(step))
            for cell in range(len(totals)):
                if inside[cell] or not is_rule:
                    sums[cell] += line[cell] * (factor - 1)
                    line[cell] *= factor
        if largest < _SETTLED:
            return
