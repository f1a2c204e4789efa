"""One weight for each rule: a multinomial logistic model, refitted as rules are added."""

import numpy as np

from roughkit.approximation.unions import Union
from roughkit.arrays import Array, Floats, Integers
from roughkit.compiler import kernel
from roughkit.relations.dominance import UP

_RIDGE, _SHRINKAGE = 0.1, 0.7
"""A rule was chosen for its high gain, so its weight is also lowered by so many standard errors."""
_LONGEST_STEP, _SETTLED = 1.5, 1e-3


class Logistic:
    """The log-odds of a class are its intercept plus the weights of its rules that cover the row.

    Rows that the same rules cover form a cell, so refitting takes no time per row.
    """

    def __init__(self, classes: Integers, masses: Floats, most: int, strata: int = 1) -> None:
        """Start with the classes' shares. Each row counts by its mass; `most` rules will fit.

        The rows may be several `strata` of equal length, each with intercepts of its own.
        """
        self._classes, self._masses, count = classes, masses, int(classes.max()) + 1
        self._cell_of = np.arange(strata).repeat(len(classes) // strata)
        own = np.bincount(self._cell_of * count + classes, masses).reshape(strata, count)
        shares, room = own / own.sum(axis=1)[:, None], min(len(classes), strata << min(most, 62))
        self._count, self._free, self._terms = strata, own.size, own.size
        self._weights = np.concatenate((np.log(shares).ravel(), np.zeros(most)))
        self._own: Floats = np.concatenate((own.ravel(), np.zeros(most)))
        self._labels = np.arange(own.size + most) % count
        self._covers = np.zeros((own.size + most, room), bool)
        self._covers[np.arange(own.size), np.arange(own.size) // count] = True
        self._sizes, self._totals = np.zeros(room, np.int64), np.zeros(room)
        self._odds, self._sums = np.zeros((count, room)), np.ones(room)
        self._sizes[:strata], self._totals[:strata] = len(classes) // strata, own.sum(axis=1)
        self._odds[:, :strata] = shares.T

    @property
    def intercepts(self) -> Floats:
        """The intercept of each class, stratum by stratum."""
        return self._weights[: self._free].copy()

    @property
    def weights(self) -> Floats:
        """The weight of each rule, which is at least 0."""
        return self._weights[self._free : self._terms]

    def probabilities(self, conclusion: Union) -> Floats:
        """Each row's probability of one class."""
        return self._by_cell(conclusion.place).take(self._cell_of)

    def _by_cell(self, label: int) -> Floats:
        return self._odds[label, : self._count] / self._sums[: self._count]

    def add(self, conclusion: Union, rows: Integers) -> None:
        """Add a rule for a class that covers some rows, with the weight 0."""
        cells, masses, term = self._cell_of[rows], self._masses[rows], self._terms
        sizes, totals = np.bincount(cells), np.bincount(cells, masses)
        split = np.flatnonzero((sizes > 0) & (sizes < self._sizes[: len(sizes)]))
        new, inside = slice(self._count, self._count + len(split)), np.arange(len(sizes))
        for state in self._covers[:term], self._odds, self._sums:
            state[..., new] = state[..., split]
        for state, part in (self._sizes, sizes[split]), (self._totals, totals[split]):
            state[new] = part
            state[split] -= part
        inside[split] = np.arange(new.start, new.stop)
        self._cell_of[rows], self._covers[term, inside[sizes > 0]] = inside[cells], True
        self._own[term] = masses @ (self._classes[rows] == conclusion.place)
        self._labels[term], self._count, self._terms = conclusion.place, new.stop, term + 1

    def refit(self, sweeps: int, conclusion: Union | None = None) -> None:
        """Improve all weights, or those of one class, the newest first."""
        terms = np.arange(self._terms - 1, -1, -1)
        terms = terms if conclusion is None else terms[self._labels[terms] == conclusion.place]
        cells = self._covers, self._totals[: self._count], self._odds, self._sums
        about = self._free, (_RIDGE, _SHRINKAGE), self._labels, self._own, self._weights
        _descend(terms, sweeps, *about, *cells)
        if conclusion is None:  # rounding errors add up
            self._sums[: self._count] = self._odds[:, : self._count].sum(axis=0)


class Cumulative(Logistic):
    """The log-odds of each upward union of ordered classes, with one weight per rule for all.

    Each union is a stratum with a copy of every row, whose class is whether it is in the union. A
    rule covers its rows in the strata of all the unions that its conclusion implies or excludes.
    """

    def __init__(self, classes: Integers, masses: Floats, most: int) -> None:
        self._size, self._unions = len(classes), int(classes.max())
        is_member = classes > np.arange(self._unions)[:, None]
        super().__init__(1 * is_member.ravel(), np.tile(masses, self._unions), most, self._unions)

    @property
    def intercepts(self) -> Floats:
        """The intercept of each upward union, the largest first."""
        return np.diff(super().intercepts.reshape(-1, 2))[:, 0]

    def probabilities(self, conclusion: Union) -> Floats:
        """Each row's probability of a union."""
        is_upward = conclusion.direction == UP
        cells = self._cell_of.reshape(self._unions, -1)[conclusion.place - is_upward]
        return self._by_cell(int(is_upward)).take(cells)

    def add(self, conclusion: Union, rows: Integers) -> None:
        """Add a rule for a union that covers some rows, with the weight 0."""
        is_upward, place = conclusion.direction == UP, conclusion.place
        strata = np.arange(place) if is_upward else np.arange(place, self._unions)
        super().add(Union(0, int(is_upward)), (strata[:, None] * self._size + rows).ravel())

    def refit(self, sweeps: int, conclusion: Union | None = None) -> None:
        """Improve all weights, since each rule bears on several unions."""
        super().refit(sweeps)


@kernel
def _descend(
    terms: Integers,
    sweeps: int,
    free: int,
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

    Term t belongs to the class labels[t], and covers the cells in covers[t], with the mass own[t]
    of that class. The first `free` terms are the intercepts. A cell has the mass `totals`, the
    `odds` of each class, and their `sums`. The last two are kept up to date. `penalties` are the
    ridge and the shrinkage.
    """
    for _ in range(sweeps):
        largest = 0.0
        for t in terms:
            is_rule, line = t >= free, odds[labels[t]]
            inside, ridge = covers[t], penalties[0] * is_rule
            slope, curvature = own[t] - ridge * weights[t], ridge + 1e-9
            for cell in range(len(totals)):
                if inside[cell]:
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
                if inside[cell]:
                    sums[cell] += line[cell] * (factor - 1)
                    line[cell] *= factor
        if largest < _SETTLED:
            return
