"""Scans of a fitted table: each on all threads, and over the index that suits it."""

from collections.abc import Callable, Sequence

import numpy as np

from roughkit import bits
from roughkit.arrays import NONE, Array, Floats, Integers, Mask, Words
from roughkit.caching import cached_property
from roughkit.execution import map_slices
from roughkit.spaces.alone import scores_alone
from roughkit.spaces.arranged import Arranged
from roughkit.spaces.fitted import Related
from roughkit.spaces.granulation import Scores, score_rows
from roughkit.spaces.rectangles import weigh_rectangles
from roughkit.spaces.routes import ROWS_PER_SCAN
from roughkit.spaces.scans import Index

VISIT = 20
"""The operations for one row, one tile and one set of attributes."""
_MOST_COUNTS = 1 << 22
_BUILDING, _BUILDING_PER_CELL = 50_000, 0.4  # in visits
_RECTANGLE_VISITS = 2.5
_FEW, _PROBES = 4, 256
PATIENCE = 4  # expect this many rows without a conflict for each one seen

Scan = Callable[[Index, Integers, Integers, Array], None]
"""Given an index, an order of attributes and some rows, it fills their lines of a result."""


class Scanner:
    """Rows are distinct rows, and attributes go by number."""

    def __init__(self, fitted: Related) -> None:
        self.fitted = fitted
        self.size, self.decision = len(fitted.rows.weights), fitted.width
        self.tiles = bits.tiles_for(self.size)
        self._last: Arranged | None = None

    def __sizeof__(self) -> int:
        """About the bytes that it holds, by which Dask decides what to move to disk."""
        return 2 * sum(part.nbytes for part in self.fitted.neighbours)

    @cached_property
    def index(self) -> Index:
        """The index of all attributes, with the rows in their own order."""
        return Index.of(self.fitted.neighbours, self.fitted.counts, self.fitted.rows.weights)

    def rows(self, attributes: Sequence[int], xs: Integers, among: int) -> Words:
        """The granules of the rows `xs` among the first rows, as a bit matrix."""
        result = bits.zeros(len(xs), among)
        self._run(Index.write_granules, self.index, _joined(attributes, NONE), xs, result)
        if among < self.size:
            result &= bits.pack(np.ones((1, among), bool))
        return result

    def weigh(self, attributes: Sequence[int], weights: Array, xs: Integers) -> Floats:
        """The sum of a weight per row over the granule of each of `xs`."""
        if len(xs) * self.tiles > _RECTANGLE_VISITS * self.size:
            totals = weigh_rectangles(self.fitted.neighbours, attributes, weights, xs)
            if totals is not None:
                return totals
        return self.weigh_each(attributes, NONE, weights, xs)[0]

    def weigh_each(
        self, attributes: Sequence[int], others: Integers, weights: Array, xs: Integers
    ) -> Floats:
        """The same with each of the others added, a line for each; with none, as it is."""
        arranged = self.arranged(attributes, others, len(xs))
        scale = bits.Scale.of(weights[arranged.rows] if arranged else weights)

        def scan(index: Index, order: Integers, xs: Integers, totals: Floats) -> None:
            index.add_weights(order, len(attributes), scale, xs, totals)

        totals = np.zeros((len(xs), max(1, len(others))))
        return self._fill(scan, arranged, attributes, others, xs, totals).T

    def has_conflict(self, attributes: Sequence[int], xs: Integers) -> Mask:
        """Which of some rows have a conflict."""
        clear = len(xs)  # only these rows cost a whole scan
        if len(attributes) <= _FEW and self.is_worth_arranging(len(attributes), 0, clear):
            probes = xs[:: 1 + len(xs) // _PROBES].copy()
            found = self._find(None, attributes, NONE, probes, 1)
            clear = min(clear, PATIENCE * int(np.count_nonzero(found < 0)) * len(xs) // _PROBES)
        arranged = self.arranged(attributes, NONE, clear)
        return self._find(arranged, attributes, NONE, xs, 1)[:, 0] >= 0

    def screen(self, attributes: Sequence[int], xs: Integers, cleared: int) -> Mask | None:
        """`has_conflict`, or some more rows, if that pays after so many rows had none."""
        if cleared and self.arranged(attributes, NONE, PATIENCE * cleared):
            return self.has_conflict(attributes, xs)
        return None

    def conflicts(self, attributes: Sequence[int], xs: Integers, share: int) -> Integers:
        """Per row, up to `share` conflicts that another attribute resolves; then -1."""
        is_other = np.ones(self.decision, bool)
        is_other[list(attributes)] = False
        others = is_other.nonzero()[0]
        if not len(others):
            return np.full((len(xs), share), -1)
        return self._find(None, attributes, others, xs, share)

    def _find(
        self,
        arranged: Arranged | None,
        attributes: Sequence[int],
        others: Integers,
        xs: Integers,
        share: int,
    ) -> Integers:
        def scan(index: Index, order: Integers, xs: Integers, found: Integers) -> None:
            index.find_conflicts(order, len(attributes), xs, xs, found)

        rest, found = _joined([self.decision], others), np.full((len(xs), share), -1)
        return self._fill(scan, arranged, attributes, rest, xs, found)

    def counts(self, attributes: Sequence[int], xs: Integers, candidates: Integers) -> Integers:
        """For each candidate and each of the rows `xs`: the granule's size, then its agreeing part.

        With no candidates, it is the one line of the granules as they are.
        """
        counts = self.packed_counts(attributes, candidates, xs).T
        return np.stack([counts & 0xFFFFFFFF, counts >> 32])

    def packed_counts(self, attributes: Sequence[int], others: Integers, xs: Integers) -> Integers:
        """The same with a line per row, and both counts in the halves of one number."""

        def scan(index: Index, order: Integers, xs: Integers, counts: Integers) -> None:
            index.add_counts(order, len(attributes), xs, counts)

        arranged = self.arranged(attributes, others, len(xs))
        rest = _joined([self.decision], others)
        counts = np.zeros((len(xs), max(1, len(others))), np.int64)
        return self._fill(scan, arranged, attributes, rest, xs, counts)

    def alone(self, xs: Integers, candidates: Integers) -> Scores | None:
        """The scores of the rows `xs` under each candidate alone, if that needs no scan."""
        return scores_alone(self.fitted, xs, candidates)

    def scores(self, attributes: Sequence[int], xs: Integers, candidates: Integers) -> Scores:
        """The scores of the rows `xs` with each candidate added; with none, as they are."""
        width = max(1, len(candidates))
        totals = Scores(*np.zeros((2, width), np.int64), *np.zeros((2, width)))
        step = max(1, _MOST_COUNTS // width)  # fixed blocks, so that sums round the same way
        for start in range(0, len(xs), step):
            block = xs[start : start + step]
            scores = score_rows(self.fitted, block, *self.counts(attributes, block, candidates))
            totals = Scores(*map(np.add, totals, scores))
        return totals

    def is_worth_arranging(self, attributes: int, others: int, rows: int) -> bool:
        """Whether a tree saves more in a scan of so many rows than it takes to build."""
        building = _BUILDING + _BUILDING_PER_CELL * self.size * (attributes + others + 6)
        visits = 3 + self.tiles**0.5 / 2  # per row, as measured from 15 to 500 tiles
        return attributes > 0 and max(1, others) * rows * (self.tiles - visits) > building

    def arranged(self, attributes: Sequence[int], others: Integers, rows: int) -> Arranged | None:
        """A tree for a scan of so many rows, if that pays. The last one often serves again."""
        last = self._last
        if last and last.suits(attributes, others):
            return last
        if not self.is_worth_arranging(len(attributes), len(others), rows):
            return None
        wanted = with_recent({*attributes, *others.tolist()}, last.indexed if last else set())
        self._last = last = None  # so that two are never held
        self._last = last = Arranged(self.fitted, attributes, wanted)
        return last

    def _fill(
        self,
        scan: Scan,
        arranged: Arranged | None,
        attributes: Sequence[int],
        rest: Integers,
        xs: Integers,
        result: Array,
    ) -> Array:
        """Run a scan over the attributes and then the rest. In a tree, rows go tile by tile."""
        if arranged is None:
            self._run(scan, self.index, _joined(attributes, rest), xs, result)
            return result
        turns, lines = np.argsort(arranged.seats[xs]), result.copy()
        order = _joined(arranged.sharpest_first(attributes), rest)
        self._run(scan, arranged.index(attributes), order, arranged.seats[xs[turns]], lines)
        result[turns] = lines
        return result

    def _run(self, scan: Scan, index: Index, order: Integers, xs: Integers, result: Array) -> None:
        map_slices(
            lambda part: scan(index, order, xs[part], result[part]),
            len(xs),
            VISIT * self.tiles * (1 + len(order) // 2),
            longest=ROWS_PER_SCAN,
        )


def with_recent(needed: set[int], recent: set[int]) -> set[int]:
    """Also the attributes of the last scan, if they are one more: each is left out in turn."""
    return needed | recent if len(recent - needed) == 1 else needed


def _joined(first: Sequence[int], then: Integers) -> Integers:
    return np.concatenate((np.array(first, np.int64), then))
