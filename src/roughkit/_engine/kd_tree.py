"""Rows sorted into row blocks by a k-d tree, so that a granule meets few of the blocks.

A tree suits one set of attributes. Building it takes about as long as scanning all rows against a
few row blocks.
"""

import copy
from collections import Counter
from collections.abc import Sequence

import numpy as np

from roughkit._engine import bits, simd
from roughkit._engine.bitmaps import keep_only
from roughkit._engine.encoded import EncodedRows
from roughkit._engine.intervals import AttributeRelations
from roughkit._engine.scans import Boxes, IndexedRows
from roughkit.arrays import Codes, Integers
from roughkit.compiler import kernel
from roughkit.execution import map_slices, parallel_map

_LEAF_ROWS = simd.BITS
_SAMPLED_ROWS, _THRESHOLDS = 96, 12
_WORTH_A_SPLIT = 0.05


class KdTree:
    """A bitmap index over reordered rows. Each leaf is one row block, which need not be full.

    Attributes:
        rows: The row in each position. An empty position repeats the first row of its block.
        positions: The position of each row.
    """

    def __init__(self, encoded: EncodedRows, attributes: Sequence[int], indexed: set[int]) -> None:
        """Split on `attributes`. The `indexed` attributes and the decision can then be scanned."""
        relations, weights = encoded.relations, encoded.copies
        leaves, splits = _leaves(relations, np.array(attributes), len(weights))
        self.indexed, self._steering, self._splits = indexed, set(attributes), splits
        self.rows = np.empty(len(leaves) * simd.BITS, np.int64)
        self.positions, taken = np.empty(len(weights), np.int64), np.zeros(len(self.rows), bool)
        for start, leaf in zip(range(0, len(self.rows), simd.BITS), leaves, strict=True):
            end = start + len(leaf)
            self.rows[start:end], self.rows[end : start + simd.BITS] = leaf, leaf[0]
            self.positions[leaf], taken[start:end] = np.arange(start, end), True

        used = np.array([*sorted(indexed), encoded.width])
        codes = np.empty((encoded.width + 1, len(self.rows)), np.int32)  # unused lines cost nothing
        ends = np.empty((2, len(codes), len(leaves)), np.int32)

        def gather(part: slice) -> None:
            for a in used[part]:
                relations.codes[a].take(self.rows, out=codes[a], mode="clip")
                if a in splits:
                    by_block = codes[a].reshape(-1, simd.BITS)
                    ends[:, a] = by_block.min(axis=1), by_block.max(axis=1)

        map_slices(gather, len(used), 2 * len(self.rows))
        keys, placed = np.array(list(splits), np.int64), relations._replace(codes=codes)
        index = IndexedRows.of(placed, encoded.counts, weights.take(self.rows), used)
        keep_only(index.bitmaps, bits.pack(taken[None]))
        self._index = index._replace(boxes=Boxes(keys, ends.take(keys, axis=1)))

    def with_intervals(self, intervals: Codes) -> KdTree:
        """The same tree for a relation that differs only in its intervals."""
        tree, relations = copy.copy(self), self._index.relations._replace(intervals=intervals)
        tree._index = self._index._replace(relations=relations)
        return tree

    def suits(self, attributes: Sequence[int], others: Integers) -> bool:
        """Whether it serves a scan of other attributes nearly as well as a new tree would."""
        return (
            self.indexed.issuperset([*attributes, *others.tolist()])
            and len(set(attributes) ^ self._steering) <= len(self._steering) // 4
        )

    def index(self, attributes: Sequence[int]) -> IndexedRows:
        """The index for a scan of some attributes. Its rows are the positions."""
        return self._index._replace(boxes=self._index.boxes.only(attributes))

    def sharpest_first(self, attributes: Sequence[int]) -> list[int]:
        """The attributes, least split first: those rule out most rows of a visited row block."""
        return sorted(attributes, key=self._splits.__getitem__)


def _leaves(
    relations: AttributeRelations, attributes: Integers, size: int
) -> tuple[list[Integers], Counter[int]]:
    """The rows of each leaf, and how many rows each attribute split; the root's comes first."""

    def grow(rows: Integers, smallest: int) -> tuple[list[Integers], Counter[int]]:
        if len(rows) <= smallest or not (split := _best_split(relations, attributes, rows)):
            return [rows], Counter()
        parted = np.empty_like(rows)
        count = _part(relations.codes[split[0]], split[1], rows, parted)
        (lower, below), (upper, above) = (grow(it, smallest) for it in np.split(parted, [count]))
        return lower + upper, Counter({split[0]: len(rows)}) + below + above

    branches, splits = grow(np.arange(size), max(_LEAF_ROWS, size // 3))
    grown = parallel_map(lambda rows: grow(rows, _LEAF_ROWS), branches)
    leaves = [
        node[start : start + _LEAF_ROWS]
        for nodes, _ in grown
        for node in nodes
        for start in range(0, len(node), _LEAF_ROWS)
    ]
    return leaves, sum((own for _, own in grown), splits)


def _best_split(
    relations: AttributeRelations, attributes: Integers, rows: Integers
) -> tuple[int, int] | None:
    """The attribute and the threshold that spare the most visits in a sample."""
    sample = rows[:: max(1, len(rows) // _SAMPLED_ROWS)].copy()
    reach = relations.reach(attributes, sample)
    share, attribute, threshold = _try_splits(relations.codes, attributes, sample, reach)
    return (attribute, threshold) if share >= _WORTH_A_SPLIT else None


@kernel
def _try_splits(
    codes: Codes, attributes: Integers, rows: Integers, reach: Codes
) -> tuple[float, int, int]:
    """The best split of the sample `rows`: the share of pairs spared, the attribute, the threshold.

    A pair (x, y) is spared if the granule of x lies wholly on one side, and y on the other. `reach`
    is `AttributeRelations.reach` for these attributes and rows. The thresholds tried are codes at
    which granules start, since no granule straddles a cut or the border of a category.
    """
    most, best, size = 0, (0, 0), len(rows)
    for j, a in enumerate(attributes):
        for threshold in reach[0, j, :: 1 + size // _THRESHOLDS]:
            below = stays_below = stays_above = 0
            for i, x in enumerate(rows):
                below += codes[a, np.uint64(x)] < threshold
                stays_below += reach[1, j, i] <= threshold
                stays_above += reach[0, j, i] >= threshold
            spared = stays_below * (size - below) + stays_above * below
            if spared > most:
                most, best = spared, (a, threshold + 0)
    return most / size**2, best[0], best[1]


@kernel
def _part(codes: Codes, threshold: int, rows: Integers, parted: Integers) -> int:
    """Copy `rows` into `parted`, those with a code below `threshold` first; return their number.

    `codes` is one attribute's line. The other rows come in reverse order.
    """
    below, above = 0, len(rows) - 1
    for x in rows:
        parted[np.uint64(below)] = parted[np.uint64(above)] = x
        is_below = codes[np.uint64(x)] < threshold
        below, above = below + is_below, above - (not is_below)
    return below
