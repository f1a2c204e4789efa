"""The scans of rows against indexed rows: for granules, conflicts, counts and weights."""

from typing import NamedTuple

import numpy as np

from roughkit import bits, tile
from roughkit.arrays import Codes, Floats, Integers, Words
from roughkit.bits import ONE
from roughkit.compiler import ZERO, inline, kernel
from roughkit.spaces.distinct import scramble
from roughkit.spaces.masks import (
    Cursor,
    Masks,
    build_masks,
    everyone,
    narrow,
    new_cursor,
    surely_alike,
)
from roughkit.spaces.neighbours import HIGH, LOW, Neighbours
from roughkit.spaces.routes import NO_BOXES, Boxes, Route, call_up
from roughkit.tile import Tile

_CANDIDATES_AT_ONCE = 16


class Index(NamedTuple):
    """Some distinct rows, ready to be scanned.

    A scan's `order` lists the `chosen` attributes, the decision, and then any others.
    """

    neighbours: Neighbours
    masks: Masks
    planes: Words
    """The weights beyond 1, bit by bit."""
    decision_range: Integers
    """Per tile, its lowest and highest decision."""
    boxes: Boxes = NO_BOXES

    @classmethod
    def of(
        cls, neighbours: Neighbours, counts: Codes, weights: Integers, used: Integers | None = None
    ) -> "Index":
        """Index rows by the `used` attributes, or all, given how many rows have each value."""
        decisions, copies = neighbours.codes[-1], weights - 1
        firsts = np.arange(0, len(decisions), tile.BITS)
        decision_range = neighbours.starts[-2] + np.stack(
            [np.minimum.reduceat(decisions, firsts), np.maximum.reduceat(decisions, firsts)], axis=1
        )
        places = np.arange(int(copies.max()).bit_length())
        planes = bits.pack((copies >> places[:, None] & 1).astype(bool))
        masks = build_masks(neighbours, counts, used)
        return cls(neighbours, masks, planes, decision_range)

    def start(self, order: Integers, xs: Integers) -> tuple[Neighbours, Masks, Cursor, Route]:
        """What every scan's kernel takes first."""
        return *self[:2], new_cursor(xs, order), self.boxes.route(self.neighbours, xs)

    def find_conflicts(
        self, order: Integers, chosen: int, xs: Integers, seeds: Integers, found: Integers
    ) -> None:
        """Replace each row's -1 by conflicts, which one of the others, if any, must resolve."""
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
        _write_granules(*self[:2], new_cursor(xs, order), result)


@kernel
def _write_granules(neighbours: Neighbours, masks: Masks, cursor: Cursor, result: Words) -> None:
    tiles, chosen = result.shape[1] // tile.WORDS, len(cursor.attributes)
    for t in range(tiles):
        for i in range(len(cursor.xs)):
            granule = narrow(neighbours, masks, cursor, i, t, ZERO, chosen, everyone(masks, t))
            tile.store(result, i * tiles + t, granule)


@kernel
def _weigh(
    neighbours: Neighbours,
    masks: Masks,
    cursor: Cursor,
    route: Route,
    chosen: int,
    planes: Words,
    factors: Floats,
    totals: Floats,
) -> None:
    tiles, end = len(masks.words), len(cursor.attributes)
    for t in range(tiles):
        for i in route.visitors[: call_up(route, t, len(cursor.xs))]:
            granule = narrow(neighbours, masks, cursor, i, t, ZERO, chosen, everyone(masks, t))
            for c in range(totals.shape[1] if tile.occupied(granule) else 0):
                j = chosen + c
                rows = narrow(neighbours, masks, cursor, i, t, j, j + (j < end), granule)
                for plane in range(len(planes)):
                    shared = rows & tile.load(planes, plane * tiles + t)
                    totals[i, c] += factors[plane] * tile.total(tile.ones(shared))


@kernel
def _find_conflicts(
    neighbours: Neighbours,
    masks: Masks,
    cursor: Cursor,
    route: Route,
    chosen: int,
    decision_range: Integers,
    seeds: Integers,
    found: Integers,
    filled: Integers,
) -> None:
    share, decision, end = found.shape[1], len(neighbours.codes) - 1, len(cursor.attributes)
    unfilled = len(cursor.xs)
    for t in range(len(masks.words)):
        for i in route.visitors[: call_up(route, t, len(cursor.xs))]:
            if filled[i] == share:
                continue
            x = cursor.xs[i]
            value = neighbours.starts[decision] + neighbours.codes[decision, x]
            if (
                neighbours.spans[value, LOW] <= decision_range[t, 0]
                and decision_range[t, 1] < neighbours.spans[value, HIGH]
            ):
                continue
            # Keep the rows that are alike; then take out those that agree, and the inseparable.
            rows = everyone(masks, t) & ~surely_alike(neighbours, masks, cursor, i, t, chosen)
            begin, stop = ZERO, chosen
            for stage in range(3 if end > chosen + 1 else 2):
                passed = narrow(neighbours, masks, cursor, i, t, begin, stop, rows)
                rows = rows ^ passed if stage else passed
                if not tile.occupied(rows):
                    break
                begin, stop = stop, end if stage else stop + 1
            else:
                tile.store(cursor.spill, 0, rows)
                seed = seeds[i] + chosen
                filled[i] = _take(cursor.spill, t * tile.BITS, seed, found, i, filled[i])
                unfilled -= filled[i] == share
        if not unfilled:
            return


@inline
def _take(words: Words, first: int, seed: int, found: Integers, i: int, filled: int) -> int:
    """Append members of a tile to line i, from a random place so that rows differ in partners."""
    start = np.int64(scramble(seed) % np.uint64(tile.BITS))
    later = ~np.uint64(0) << np.uint64(start & 63)
    for k in range(tile.WORDS + 1):
        w = ((start >> 6) + k) & (tile.WORDS - 1)
        word = words[w] & (later if k == 0 else ~later if k == tile.WORDS else words[w])
        while word:
            if filled == found.shape[1]:
                return filled
            found[i, filled] = first + 64 * w + tile.lowest(word)
            filled += 1
            word &= word - ONE
    return filled


@inline
def _tally(rows: Tile, agreeing: Tile) -> Tile:
    """Two counts in the halves of each word, so that one sum gives both."""
    return tile.ones(rows) + tile.shifted(tile.ones(rows & agreeing), 32)


@kernel
def _count(
    neighbours: Neighbours,
    masks: Masks,
    cursor: Cursor,
    route: Route,
    chosen: int,
    planes: Words,
    counts: Integers,
) -> None:
    end, tiles, width = len(cursor.attributes), len(masks.words), counts.shape[1]
    for block in range(tiles * -(-width // _CANDIDATES_AT_ONCE)):  # their masks stay in the cache
        t, first = block % tiles, block // tiles * _CANDIDATES_AT_ONCE
        last = first + _CANDIDATES_AT_ONCE if first + _CANDIDATES_AT_ONCE < width else width
        for i in route.visitors[: call_up(route, t, len(cursor.xs))]:
            granule = agreeing = everyone(masks, t)
            heavy = 0
            for stage in range(2):
                begin, stop = chosen * stage, chosen + stage
                agreeing = narrow(neighbours, masks, cursor, i, t, begin, stop, granule)
                granule = granule if stage else agreeing
                if not tile.occupied(granule):
                    break
            else:
                for plane in range(len(planes)):
                    if tile.occupied(granule & tile.load(planes, plane * tiles + t)):
                        heavy = plane + 1
                for c in range(first, last):
                    j = chosen + 1 + c
                    rows = narrow(neighbours, masks, cursor, i, t, j, j + (j < end), granule)
                    tally = _tally(rows, agreeing)
                    for plane in range(heavy):
                        copies = rows & tile.load(planes, plane * tiles + t)
                        tally += tile.shifted(_tally(copies, agreeing), plane)
                    counts[i, c] += tile.total(tally)
