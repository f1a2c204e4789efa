"""The sets of attributes that explain most for their cost, by a Pareto local search."""

import functools
from typing import NamedTuple

import numpy as np

from roughkit.arrays import Array, Floats, Integers, Mask
from roughkit.execution import checkpoint
from roughkit.reducts.costs import Costs
from roughkit.selection.design import Design
from roughkit.selection.rating import Regression, TreeTrial

_FINE_STEP = 0.001
"""A set is explored if its merit exceeds every cheaper one's by this share of the highest."""
_LAYERS, _DETOURS = 12, 120
_FEW_ATTRIBUTES, _MANY_ROWS, _MOST_RATED = 12, 2000, 300
_FEWEST_TRIED, _MOST_TRIED, _CLOSE_CALL, _NEARLY_PERFECT = 20, 100, 0.02, 0.99


class Frontier(NamedTuple):
    """Sets by rising cost, each with more merit than all before it.

    The merit is 2·AUC − 1 for two classes, and otherwise the root of the share explained.
    """

    sets: list[frozenset[int]]
    costs: Floats
    merits: Floats

    def best_within(self, budget: float) -> frozenset[int]:
        """The last set that costs at most the budget, rounding errors aside."""
        return self.sets[max(0, int(self.costs.searchsorted(budget * (1 + 1e-12), "right")) - 1)]


def spaced(merits: Floats, step: float) -> Integers:
    """The positions of those rising merits that exceed the last one taken by a share of the top."""
    taken, gap = [0], step * (merits[-1] - min(merits[0], 0))
    while (place := int(merits.searchsorted(merits[taken[-1]] + gap, "right"))) < len(merits):
        taken.append(place)
    return np.array(taken)


class _Archive:
    """The sets rated so far that are on or near the frontier, by rising cost.

    Attributes:
        layers: 0 for a set on the frontier, 1 for one on the frontier of the others, and so on.
        is_open: Whether a set's neighbours are yet to be rated.
    """

    def __init__(self, design: Design, costs: Costs) -> None:
        self.members, self._amounts = costs.among(design.attributes)
        self.masks: Array = np.empty((0, len(design.attributes)), bool)
        self.is_open: Array = np.empty(0, bool)
        self.prices, self.merits, self.layers = np.empty(0), np.empty(0), np.empty(0, np.int64)
        self._seen = set[bytes]()

    def unseen(self, masks: Mask) -> Mask:
        """Those of some sets that were not offered before."""
        fresh = {key: at for at, it in enumerate(masks) if (key := it.tobytes()) not in self._seen}
        self._seen.update(fresh)
        return masks[list(fresh.values())]

    def add(self, masks: Mask, merits: Floats) -> None:
        """Take in some sets, until the next `sort`."""
        self.masks, self.merits = np.vstack((self.masks, masks)), np.append(self.merits, merits)
        self.prices = np.append(
            self.prices, (masks.astype(np.float32) @ self.members.T > 0) @ self._amounts
        )
        self.is_open = np.append(self.is_open, np.ones(len(masks), bool))

    def sort(self, depth: int) -> None:
        """Keep so many layers. Of equals, the smaller set and then the earlier one comes first."""
        prices, merits = self.prices / (self._amounts.sum() or 1), self.merits.round(7)
        order = np.lexsort((self.masks.sum(axis=1), -merits, prices.round(14)))
        left, layers = merits[order], np.full(len(order), depth)
        for layer in range(depth):
            is_best = left > np.append(-np.inf, np.maximum.accumulate(left)[:-1])
            left[is_best], layers[is_best] = -np.inf, layer
        kept, self.layers = order[layers < depth], layers[layers < depth]
        self.masks, self.is_open = self.masks[kept], self.is_open[kept]
        self.prices, self.merits = self.prices[kept], merits[kept]

    def spaced(self, layer: int) -> Integers:
        """The places of those sets of one layer that differ noticeably in merit."""
        own = np.flatnonzero(self.layers == layer)
        return own[spaced(self.merits[own], _FINE_STEP)] if len(own) else own


def _rate_with_trees(regression: Regression, archive: _Archive) -> None:
    """Raise the merit of the sets on which trees do better than the regression.

    The sets nearest to the frontier come first. Later ones are tried only if twice the largest gain
    would take them there. A gain that may decide a place on it is measured on all three parts.
    """
    trial = functools.cache(functools.partial(TreeTrial, regression))
    archive.sort(_LAYERS)
    merits, reach, is_open = archive.merits, 0.0, archive.masks.sum(axis=1) > 1
    for turn in range(_MOST_TRIED):
        tops = np.maximum.accumulate(merits)
        shortfalls = np.where(is_open & (tops < _NEARLY_PERFECT), tops - merits, np.inf)
        mask = archive.masks[place := shortfalls.argmin()]
        if shortfalls[place] > (2 * reach if turn >= _FEWEST_TRIED else 2):
            return
        gain = trial(0).gain(mask)
        if gain > max(_CLOSE_CALL / 4, shortfalls[place] - _CLOSE_CALL):
            gain = (gain + trial(1).gain(mask) + trial(2).gain(mask)) / 3
        merits[place] += max(gain, 0)
        is_open[place], reach = False, max(reach, gain)


def search_frontier(design: Design, costs: Costs, required: list[int]) -> Frontier:
    """Explore the neighbours of the best sets at each cost, and then of some runners-up.

    A neighbour has one attribute more or less; or it adds a pair that interacts, or all the
    attributes that share a charge. For two classes, the leading sets are then rated by their AUC.
    """
    regression, archive, fixed = Regression(design), _Archive(design, costs), design.mask(required)
    singles = np.eye(len(fixed), dtype=bool)
    moves = np.vstack((singles, archive.members, singles[design.owners].any(axis=1)))
    moves, bases, detours = np.unique(moves, axis=0)[::-1], fixed[None], 0
    while len(bases):
        checkpoint()
        found = []
        for base in bases:
            near = archive.unseen(np.vstack((base, base | moves, base & ~singles[base & ~fixed])))
            found.append((near, regression.around(base, near)))
        masks, shares = map(np.concatenate, zip(*found, strict=True))
        archive.add(masks, np.copysign(np.sqrt(np.abs(shares)), shares))
        archive.sort(_LAYERS)
        for layer in range(_LAYERS if detours < _DETOURS else 1):
            due = archive.spaced(layer)
            if len(due := due[archive.is_open[due]]):
                break
        detours += len(due) * bool(layer)
        bases, archive.is_open[due] = archive.masks[due], False
    if design.study.classes == 2:
        rated = np.concatenate([archive.spaced(it) for it in range(_LAYERS)])
        rated = rated[: max(_MOST_RATED, len(archive.spaced(0)))]
        merits = np.full(len(archive.merits), -np.inf)
        merits[rated] = [regression.gini(archive.masks[it], archive.merits[it]) for it in rated]
        archive.merits = merits
        if len(fixed) <= _FEW_ATTRIBUTES and design.effective >= _MANY_ROWS:
            _rate_with_trees(regression, archive)
    archive.sort(1)
    attributes = np.array(design.attributes, np.int64)
    sets = [frozenset(attributes[it].tolist()) for it in archive.masks]
    return Frontier(sets, archive.prices, archive.merits)
