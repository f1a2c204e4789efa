"""Scans of query rows against indexed rows: for granules, conflicts, counts and weights."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roughkit._engine import bits, simd
from roughkit._engine.bitmaps import (
    BitmapIndex,
    Query,
    build_bitmaps,
    conflicts_in,
    everyone,
    narrow,
)
from roughkit._engine.bits import ONE
from roughkit._engine.intervals import HIGH, LOW, AttributeRelations
from roughkit._engine.simd import RowBlock
from roughkit.arrays import NONE, Array, Codes, Floats, Integers, Words
from roughkit.compiler import ZERO, inline, kernel, scramble

ROWS_PER_SCAN = 1024  # so that their look-ups stay in the cache


class BoxPruning(NamedTuple):
    """Buffers for testing query intervals against the row blocks' bounding boxes."""

    reach: Codes
    """The lowest code, then one past the highest, of each granule: per key and row."""
    boxes: Codes
    """The lowest code, then the highest, of each row block: per key and row block."""
    flags: Array
    """Scratch, with an entry per query row."""
    visitors: Integers
    """The query rows that `list_visitors` found. Without keys, it is 0, 1, 2 and so on."""


class Boxes(NamedTuple):
    """The bounding box of each row block in the *keys*, the attributes that a k-d tree split on."""

    keys: Integers
    ends: Codes

    def only(self, attributes: Sequence[int]) -> Boxes:
        """The boxes for a scan that uses only some attributes."""
        kept = np.isin(self.keys, attributes)
        return Boxes(self.keys[kept], self.ends.compress(kept, axis=1))

    def pruning(self, relations: AttributeRelations, xs: Integers) -> BoxPruning:
        """The buffers for box pruning in a scan of the rows `xs`."""
        if not len(self.keys):
            return _EVERYWHERE
        scratch = np.empty(len(xs), np.uint8), np.empty(len(xs) + 1, np.int64)
        return BoxPruning(relations.reach(self.keys, xs), self.ends, *scratch)


NO_BOXES = Boxes(NONE, np.empty((2, 0, 0), np.int32))
_EVERYWHERE = BoxPruning(
    NO_BOXES.ends, NO_BOXES.ends, np.empty(0, np.uint8), np.arange(ROWS_PER_SCAN)
)


@inline
def _overlaps(reach: Codes, key: int, i: int, lowest: int, highest: int) -> bool:
    """Whether query row i's range of codes in a key meets `lowest` to `highest`, both included."""
    return (reach[0, key, i] <= highest) & (reach[1, key, i] > lowest)


@inline
def may_meet(pruning: BoxPruning, i: int, t: int) -> bool:
    """Whether the granule of query row i overlaps the bounding box of row block t in every key."""
    reach, boxes, meets = pruning.reach, pruning.boxes, True
    for key in range(reach.shape[1]):
        meets &= _overlaps(reach, key, i, boxes[0, key, t], boxes[1, key, t])
    return meets


@inline
def list_visitors(pruning: BoxPruning, t: int, count: int) -> int:
    """Write the query rows that `may_meet` row block t into `pruning.visitors`; return how many.

    There are `count` query rows, at most `ROWS_PER_SCAN`. Without keys, all of them are listed
    already.
    """
    reach, boxes, flags, visitors = pruning
    if not reach.shape[1]:
        return count
    for key in range(reach.shape[1]):
        lowest, highest, anyone = boxes[0, key, t], boxes[1, key, t], np.uint8(0)
        for i in range(np.uint64(count)):
            meets = _overlaps(reach, key, i, lowest, highest)
            flags[i] = meets & (flags[i] | (key == 0))
            anyone = np.uint8(anyone | flags[i])
        if not anyone:
            return 0
    filled = 0
    for i in range(count):
        visitors[filled] = i
        filled += flags[i]
    return filled


_CANDIDATES_AT_ONCE = 16


class IndexedRows(NamedTuple):
    """Some distinct rows with their bitmap index, ready to be scanned.

    A scan's `order` lists `chosen` attributes, which define the granule, then the decision, and
    then any others.
    """

    relations: AttributeRelations
    bitmaps: BitmapIndex
    planes: Words
    """Bit planes of (weight - 1), lowest first."""
    decision_range: Integers
    """Per row block, the lowest and highest value number of its decisions."""
    boxes: Boxes = NO_BOXES

    @classmethod
    def of(
        cls,
        relations: AttributeRelations,
        counts: Codes,
        weights: Integers,
        used: Integers | None = None,
    ) -> IndexedRows:
        """Index rows by the `used` attributes, or all, given how many rows have each value."""
        decisions, copies = relations.codes[-1], weights - 1
        firsts = np.arange(0, len(decisions), simd.BITS)
        decision_range = relations.starts[-2] + np.stack(
            [np.minimum.reduceat(decisions, firsts), np.maximum.reduceat(decisions, firsts)], axis=1
        )
        places = np.arange(int(copies.max()).bit_length())
        planes = bits.pack((copies >> places[:, None] & 1).astype(bool))
        bitmaps = build_bitmaps(relations, counts, used)
        return cls(relations, bitmaps, planes, decision_range)

    def query(self, xs: Integers, attributes: Integers) -> Query:
        """A query for the rows `xs` under some attributes."""
        return Query.of(self.relations, self.bitmaps, xs, attributes)

    def start(self, order: Integers, xs: Integers) -> tuple[Query, BoxPruning]:
        """The query and its box pruning, which are the first two arguments of most scan kernels."""
        return self.query(xs, order), self.boxes.pruning(self.relations, xs)

    def find_conflicts(
        self, order: Integers, chosen: int, xs: Integers, seeds: Integers, found: Integers
    ) -> None:
        """Replace the trailing -1 in each line of `found` by rows that conflict with its query row.

        If `order` has other attributes, one of them must resolve the conflict.
        """
        filled = np.count_nonzero(found >= 0, axis=1)
        _find_conflicts(*self.start(order, xs), chosen, self.decision_range, seeds, found, filled)

    def add_counts(self, order: Integers, chosen: int, xs: Integers, counts: Integers) -> None:
        """Add, per row and other attribute, the granule's size and 2^32 times its agreeing part."""
        _count(*self.start(order, xs), chosen, self.planes, counts)

    def add_weights(
        self, order: Integers, chosen: int, scale: bits.Scale, xs: Integers, totals: Floats
    ) -> None:
        """Add, per row and other attribute, the granule's weight. The order has no decision."""
        _weigh(*self.start(order, xs), chosen, *scale, totals)

    def write_granules(self, order: Integers, xs: Integers, result: Words) -> None:
        """Write each row's granule under the attributes of `order`, as bits."""
        _write_granules(self.query(xs, order), result)


@kernel
def _write_granules(query: Query, result: Words) -> None:
    """Write each query row's granule under all the query's attributes into its line of `result`.

    `result` is a contiguous bit matrix. Its width sets how many row blocks are scanned.
    """
    n_blocks, chosen = result.shape[1] // simd.WORDS, len(query.attributes)
    for t in range(n_blocks):
        for i in range(len(query.xs)):
            granule = narrow(query, i, t, ZERO, chosen, everyone(query, t))
            simd.store(result, i * n_blocks + t, granule)


@kernel
def _weigh(
    query: Query, pruning: BoxPruning, chosen: int, planes: Words, factors: Floats, totals: Floats
) -> None:
    """Add to totals[i, c] the weight of query row i's granule with other attribute c added.

    The query lists `chosen` attributes and then the others, without the decision. With no others,
    `totals` has one column, for the granule as it is. `planes` and `factors` are a `bits.Scale`
    over the indexed rows.
    """
    n_blocks, end = len(query.bitmaps.words), len(query.attributes)
    for t in range(n_blocks):
        for i in pruning.visitors[: list_visitors(pruning, t, len(query.xs))]:
            granule = narrow(query, i, t, ZERO, chosen, everyone(query, t))
            for c in range(totals.shape[1] if simd.occupied(granule) else 0):
                j = chosen + c
                rows = narrow(query, i, t, j, j + (j < end), granule)
                for plane in range(len(planes)):
                    shared = rows & simd.load(planes, plane * n_blocks + t)
                    totals[i, c] += factors[plane] * simd.total(simd.ones(shared))


@kernel
def _find_conflicts(
    query: Query,
    pruning: BoxPruning,
    chosen: int,
    decision_range: Integers,
    seeds: Integers,
    found: Integers,
    filled: Integers,
) -> None:
    """Append to found[i] the rows that `conflicts_in` gives for query row i, until it is full.

    filled[i] counts the line's entries, and is updated. Row blocks are taken in order, and skipped
    if all their decisions agree with the query row's. seeds[i] sets where in a block the taking
    starts.
    """
    relations = query.relations
    share, decision, unfilled = found.shape[1], len(relations.codes) - 1, len(query.xs)
    for t in range(len(query.bitmaps.words)):
        for i in pruning.visitors[: list_visitors(pruning, t, len(query.xs))]:
            if filled[i] == share:
                continue
            x = query.xs[i]
            value = relations.starts[decision] + relations.codes[decision, x]
            if (
                relations.intervals[value, LOW] <= decision_range[t, 0]
                and decision_range[t, 1] < relations.intervals[value, HIGH]
            ):
                continue
            rows = conflicts_in(query, i, t, chosen)
            if simd.occupied(rows):
                simd.store(query.spill, 0, rows)
                seed = seeds[i] + chosen
                filled[i] = _take(query.spill, t * simd.BITS, seed, found, i, filled[i])
                unfilled -= filled[i] == share
        if not unfilled:
            return


@inline
def _take(words: Words, first: int, seed: int, found: Integers, i: int, filled: int) -> int:
    """Append the rows in `words` to found[i, filled:], while they fit; return the new count.

    `words` is one row block, whose first row is `first`. It is read cyclically from a bit that
    `seed` sets, so that different query rows get different partners.
    """
    start = np.int64(scramble(seed) % np.uint64(simd.BITS))
    later = ~np.uint64(0) << np.uint64(start & 63)
    for k in range(simd.WORDS + 1):
        w = ((start >> 6) + k) & (simd.WORDS - 1)
        word = words[w] & (later if k == 0 else ~later if k == simd.WORDS else words[w])
        while word:
            if filled == found.shape[1]:
                return filled
            found[i, filled] = first + 64 * w + simd.lowest(word)
            filled += 1
            word &= word - ONE
    return filled


@inline
def _tally(rows: RowBlock, agreeing: RowBlock) -> RowBlock:
    """Per word, the number of `rows` plus 2^32 times that of the `agreeing` among them.

    One sum then gives both counts.
    """
    return simd.ones(rows) + simd.shifted(simd.ones(rows & agreeing), 32)


@kernel
def _count(query: Query, pruning: BoxPruning, chosen: int, planes: Words, counts: Integers) -> None:
    """Add to counts[i, c] the size of query row i's granule, plus 2^32 times its agreeing part.

    The query lists `chosen` attributes, the decision, and the candidates. The granule is that under
    the chosen and candidate c; with no candidates, `counts` has one column, for the chosen alone.
    Rows count by their weight, with `planes` as in `IndexedRows`.
    """
    end, n_blocks, width = len(query.attributes), len(query.bitmaps.words), counts.shape[1]
    # A few candidates at a time, so that their bitmaps stay in the cache.
    for block in range(n_blocks * -(-width // _CANDIDATES_AT_ONCE)):
        t, first = block % n_blocks, block // n_blocks * _CANDIDATES_AT_ONCE
        last = first + _CANDIDATES_AT_ONCE if first + _CANDIDATES_AT_ONCE < width else width
        for i in pruning.visitors[: list_visitors(pruning, t, len(query.xs))]:
            granule = agreeing = everyone(query, t)
            heavy = 0
            for stage in range(2):
                begin, stop = chosen * stage, chosen + stage
                agreeing = narrow(query, i, t, begin, stop, granule)
                granule = granule if stage else agreeing
                if not simd.occupied(granule):
                    break
            else:
                for plane in range(len(planes)):
                    if simd.occupied(granule & simd.load(planes, plane * n_blocks + t)):
                        heavy = plane + 1
                for c in range(first, last):
                    j = chosen + 1 + c
                    rows = narrow(query, i, t, j, j + (j < end), granule)
                    tally = _tally(rows, agreeing)
                    for plane in range(heavy):
                        copies = rows & simd.load(planes, plane * n_blocks + t)
                        tally += simd.shifted(_tally(copies, agreeing), plane)
                    counts[i, c] += simd.total(tally)
