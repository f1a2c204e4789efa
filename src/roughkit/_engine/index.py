"""The neighborhood index: it runs scans on all threads, in a k-d tree where that is faster."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from roughkit._engine import bits, weighted
from roughkit._engine.encoded import EncodedRows, Scores
from roughkit._engine.kd_tree import KdTree
from roughkit._engine.scans import ROWS_PER_SCAN, IndexedRows
from roughkit._engine.sweeps import weigh_rectangles
from roughkit.arrays import NONE, Array, Floats, Integers, Mask, Words
from roughkit.execution import map_slices

VISIT = 20
"""The operations that one visit takes: one query row against one row block."""
_MOST_COUNTS = 1 << 22
_BUILDING, _BUILDING_PER_CELL = 50_000, 0.4  # in visits
_RECTANGLE_VISITS = 2.5
_FEW, _QUERY_ROWS = 4, 256
PATIENCE = 4  # expect this many rows without a conflict for each one seen

Scan = Callable[[IndexedRows, Integers, Integers, Array], None]
"""`scan(index, order, xs, result)`: fill a line of `result` for each query row in `xs`."""


class NeighborhoodIndex:
    """Finds the granules, conflicts and scores of distinct rows under any set of attributes."""

    effort = 1
    """How many usual visits it takes to count one query row's granule in one row block."""
    fewest_queries = 1024
    """The size of the smallest sample of rows by which attributes are compared."""

    def __init__(self, encoded: EncodedRows) -> None:
        self.encoded, self.size, self.decision = encoded, len(encoded.copies), encoded.width
        self.n_blocks = bits.blocks_for(self.size)
        self._last: KdTree | None = None

    def __sizeof__(self) -> int:
        """About the bytes that it holds, by which Dask decides what to move to disk."""
        return 2 * self.encoded.__sizeof__()

    @cached_property
    def whole(self) -> IndexedRows:
        """The index of all attributes, with the rows in their own order."""
        return IndexedRows.of(self.encoded.relations, self.encoded.counts, self.encoded.copies)

    def rows(self, attributes: Sequence[int], xs: Integers, among: int) -> Words:
        """The granules of the rows `xs` within the first `among` rows, as a bit matrix."""
        result = bits.zeros(len(xs), among)
        self._run(IndexedRows.write_granules, self.whole, _joined(attributes, NONE), xs, result)
        if among < self.size:
            result &= bits.pack(np.ones((1, among), bool))
        return result

    def weigh(self, attributes: Sequence[int], weights: Array, xs: Integers) -> Floats:
        """The sum of a weight per row over the granule of each of `xs`."""
        if len(xs) * self.n_blocks > _RECTANGLE_VISITS * self.size:
            totals = weigh_rectangles(self.encoded.relations, attributes, weights, xs)
            if totals is not None:
                return totals
        return self.weigh_each(attributes, NONE, weights, xs)[0]

    def weigh_each(
        self, attributes: Sequence[int], others: Integers, weights: Array, xs: Integers
    ) -> Floats:
        """`weigh` with each of `others` added, a line for each; with no others, a single line."""
        tree = self.tree(attributes, others, len(xs))
        scale = bits.Scale.of(weights[tree.rows] if tree else weights)

        def scan(index: IndexedRows, order: Integers, xs: Integers, totals: Floats) -> None:
            index.add_weights(order, len(attributes), scale, xs, totals)

        totals = np.zeros((len(xs), max(1, len(others))))
        return self._fill(scan, tree, attributes, others, xs, totals).T

    def weigh_parts(
        self, attributes: Sequence[int], candidates: Integers, weights: Floats, xs: Integers
    ) -> Floats:
        """The weights of the agreeing and the disagreeing parts of granules, shaped as `counts`."""
        tree = self.tree(attributes, candidates, len(xs))
        sums = weighted.subset_sums(weights[tree.rows] if tree else weights)

        def scan(index: IndexedRows, order: Integers, xs: Integers, parts: Floats) -> None:
            weighted.weigh_parts(*index.start(order, xs), len(attributes), sums, parts)

        rest = _joined([self.decision], candidates)
        parts = np.zeros((len(xs), max(1, len(candidates)), 2))
        return self._fill(scan, tree, attributes, rest, xs, parts).T

    def has_conflict(self, attributes: Sequence[int], xs: Integers) -> Mask:
        """Which of some rows have a conflict."""
        return self.partners(attributes, xs) >= 0

    def partners(self, attributes: Sequence[int], xs: Integers) -> Integers:
        """For each of some rows, one that is in conflict with it, or -1."""
        clear = len(xs)  # only these rows cost a whole scan
        if len(attributes) <= _FEW and self.is_worth_a_tree(len(attributes), 0, clear):
            queries = xs[:: 1 + len(xs) // _QUERY_ROWS].copy()
            found = self._find(attributes, NONE, queries, 1)
            clear = min(clear, PATIENCE * int(np.count_nonzero(found < 0)) * len(xs) // _QUERY_ROWS)
        tree = self.tree(attributes, NONE, clear)
        found = self._find(attributes, NONE, xs, 1, tree)[:, 0]
        return np.where(found < 0, -1, tree.rows[found]) if tree else found

    def screen(self, attributes: Sequence[int], xs: Integers, cleared: int) -> Mask | None:
        """`has_conflict`, if a k-d tree pays now that `cleared` rows had no conflict; else None.

        A subclass may also mark rows that have no conflict, but never misses one that has.
        """
        if cleared and self.tree(attributes, NONE, PATIENCE * cleared):
            return self.has_conflict(attributes, xs)
        return None

    def conflicts(self, attributes: Sequence[int], xs: Integers, share: int) -> Integers:
        """Per row, up to `share` conflicts that another attribute resolves; padded with -1."""
        is_other = np.ones(self.decision, bool)
        is_other[list(attributes)] = False
        others = is_other.nonzero()[0]
        if not len(others):
            return np.full((len(xs), share), -1)
        return self._find(attributes, others, xs, share)

    def _find(
        self,
        attributes: Sequence[int],
        others: Integers,
        xs: Integers,
        share: int,
        tree: KdTree | None = None,
    ) -> Integers:
        def scan(index: IndexedRows, order: Integers, xs: Integers, found: Integers) -> None:
            index.find_conflicts(order, len(attributes), xs, xs, found)

        rest, found = _joined([self.decision], others), np.full((len(xs), share), -1)
        return self._fill(scan, tree, attributes, rest, xs, found)

    def counts(self, attributes: Sequence[int], xs: Integers, candidates: Integers) -> Integers:
        """The sizes of the granules of `xs` with each candidate added, and of their agreeing parts.

        The shape is (2, candidates, rows), and copies count. With no candidates, there is one line
        for the attributes as they are.
        """
        counts = self.packed_counts(attributes, xs, candidates).T
        return np.stack([counts & 0xFFFFFFFF, counts >> 32])

    def packed_counts(self, attributes: Sequence[int], xs: Integers, others: Integers) -> Integers:
        """`counts` with a line per row, each entry being size + 2^32 * agreeing part."""

        def scan(index: IndexedRows, order: Integers, xs: Integers, counts: Integers) -> None:
            index.add_counts(order, len(attributes), xs, counts)

        tree = self.tree(attributes, others, len(xs))
        rest = _joined([self.decision], others)
        counts = np.zeros((len(xs), max(1, len(others))), np.int64)
        return self._fill(scan, tree, attributes, rest, xs, counts)

    def scores(self, attributes: Sequence[int], xs: Integers, candidates: Integers) -> Scores:
        """The scores of the rows `xs` with each candidate added; with none, as they are."""
        width = max(1, len(candidates))
        totals = Scores(*np.zeros((2, width), np.int64), *np.zeros((2, width)))
        step = max(1, _MOST_COUNTS // width)  # fixed blocks, so that sums round the same way
        for start in range(0, len(xs), step):
            block = xs[start : start + step]
            scores = self.encoded.scores(block, *self.counts(attributes, block, candidates))
            totals = Scores(*map(np.add, totals, scores, strict=True))
        return totals

    def is_worth_a_tree(self, attributes: int, others: int, rows: int) -> bool:
        """Whether a tree saves more in a scan of so many rows than it takes to build."""
        building = _BUILDING + _BUILDING_PER_CELL * self.size * (attributes + others + 6)
        visits = 3 + self.n_blocks**0.5 / 2  # per row, as measured from 15 to 500 row blocks
        return attributes > 0 and max(1, others) * rows * (self.n_blocks - visits) > building

    def tree(self, attributes: Sequence[int], others: Integers, rows: int) -> KdTree | None:
        """A k-d tree for a scan of so many rows, or None if none pays. The last may be reused."""
        last = self._last
        if last and last.suits(attributes, others):
            return last
        if not self.is_worth_a_tree(len(attributes), len(others), rows):
            return None
        wanted = with_recent({*attributes, *others.tolist()}, last.indexed if last else set())
        self._last = last = None  # so that two are never held
        self._last = last = KdTree(self.encoded, attributes, wanted)
        return last

    def _fill(
        self,
        scan: Scan,
        tree: KdTree | None,
        attributes: Sequence[int],
        rest: Integers,
        xs: Integers,
        result: Array,
    ) -> Array:
        """Run a scan over `attributes` and then `rest`, and return `result`, filled.

        In a tree, the query rows are scanned in the tree's order, so that neighbors come together.
        """
        if tree is None:
            self._run(scan, self.whole, _joined(attributes, rest), xs, result)
            return result
        turns, lines = np.argsort(tree.positions[xs]), result.copy()
        order = _joined(tree.sharpest_first(attributes), rest)
        self._run(scan, tree.index(attributes), order, tree.positions[xs[turns]], lines)
        result[turns] = lines
        return result

    def _run(
        self, scan: Scan, index: IndexedRows, order: Integers, xs: Integers, result: Array
    ) -> None:
        map_slices(
            lambda part: scan(index, order, xs[part], result[part]),
            len(xs),
            VISIT * self.n_blocks * (1 + len(order) // 2),
            longest=ROWS_PER_SCAN,
        )


def with_recent(needed: set[int], recent: set[int]) -> set[int]:
    """The `needed` attributes, and the `recent` ones too if that adds just one.

    A search that leaves out each attribute in turn can then keep its index.
    """
    return needed | recent if len(recent - needed) == 1 else needed


def _joined(first: Sequence[int], then: Integers) -> Integers:
    return np.concatenate((np.array(first, np.int64), then))
