"""An index that gives a row's granule within one tile of rows, by a few bit operations.

Each attribute's values fall into bins, and per tile there is one mask for the rows below each bin.
The rows in a stretch of values are then the difference of two masks. Where a stretch ends inside a
bin, the rows of that bin that survive all other attributes are checked by their codes.
"""

from typing import NamedTuple

import numpy as np

from roughkit import bits, tile
from roughkit.arrays import Array, Codes, Integers, Words
from roughkit.bits import ONE
from roughkit.compiler import inline, kernel
from roughkit.execution import map_slices
from roughkit.spaces.neighbours import HIGH, LISTED, LOW, Neighbours
from roughkit.tile import Tile

_SMALL_INDEX_BYTES = 1 << 24
_MOST_BINS, _BINS_FOR_ONE_SCAN = 512, 16
_FEW_VALUES, _FEW_TILES = 16, 8
_CACHED_ATTRIBUTES = 64
_OUTER_LOW, _OUTER_HIGH, _EXTRA, _INNER_LOW, _INNER_HIGH, _ATTRIBUTE = range(6)
EVERYONE = 1
"""The line of the mask that holds all rows of its tile. Line 0 is empty."""


class Masks(NamedTuple):
    """The index. An attribute's lines are one per bin boundary, then one per listed set."""

    bins: Array
    """The bin of each value."""
    lines: Integers
    """Per attribute: the first of its lines for bins, and the first for listed sets."""
    words: Words
    """Per tile, the masks of all lines."""


def build_masks(neighbours: Neighbours, counts: Codes, used: Integers | None = None) -> Masks:
    """Index all attributes, with bins as fine as is affordable; or some, quickly, for one scan."""
    attributes, size = neighbours.codes.shape
    most = _MOST_BINS if used is None else min(_MOST_BINS, _BINS_FOR_ONE_SCAN)
    used = np.arange(attributes) if used is None else used
    tiles, sizes = bits.tiles_for(size), np.diff(neighbours.starts)[used]
    affordable = _SMALL_INDEX_BYTES // (
        tiles * tile.BITS // 8 * max(1, int(np.sum(sizes > _FEW_VALUES)))
    )
    wanted = min(affordable if affordable > 64 else min(64, 3 + size // 64), most)
    bins = np.empty(len(counts), np.uint16)
    _assign_bins(
        neighbours.starts, counts, used, max(wanted, _FEW_VALUES), -(-size // wanted), bins
    )
    lengths = np.zeros((attributes, 2), np.int64)
    lengths[used, 0] = bins[neighbours.starts[used + 1] - 1] + 2
    lengths[used, 1] = np.diff(neighbours.list_starts)[used] // sizes
    ends = EVERYONE + 1 + np.cumsum(lengths)
    lines = ends.reshape(attributes, 2) - lengths
    masks = Masks(bins, lines, bits.zeros(tiles, int(ends[-1]) * tile.BITS))
    keep_only(masks, bits.pack(np.ones((1, size), bool)))
    if tiles > _FEW_TILES:  # so that no two threads write to one page
        cost = 4 * tile.BITS * len(used)
        map_slices(lambda it: _fill(neighbours, masks, used, it.start, it.stop), tiles, cost)
    else:
        map_slices(lambda it: _fill(neighbours, masks, used[it], 0, tiles), len(used), 4 * size)
    return masks


def keep_only(masks: Masks, rows: Words) -> None:
    """Let scans see only a set of the rows."""
    masks.words[:, EVERYONE * tile.WORDS :][:, : tile.WORDS] = rows.reshape(-1, tile.WORDS)


@kernel
def _assign_bins(
    starts: Integers, counts: Codes, used: Integers, few: int, quota: int, bins: Array
) -> None:
    """Fill bins of about `quota` rows. The hole, a frequent value, or one of `few` gets its own."""
    for a in used:
        current, held = 0, quota
        bins[starts[a]] = 0
        for v in range(starts[a] + 1, starts[a + 1]):
            if held >= quota or counts[v] >= quota or starts[a + 1] - starts[a] <= few:
                current, held = current + 1, 0
            held += counts[v]
            bins[v] = current


@kernel
def _fill(neighbours: Neighbours, masks: Masks, used: Integers, begin: int, end: int) -> None:
    codes, starts, _, list_starts, lists = neighbours
    bins, lines, words = masks
    height = words.shape[1] // tile.WORDS
    for a in used:
        size = starts[a + 1] - starts[a]
        listed = (list_starts[a + 1] - list_starts[a]) // size
        for t in range(begin, end):
            first = t * tile.BITS
            own, binned = bins[starts[a] :], words[t, (lines[a, 0] + 1) * tile.WORDS :]
            for y, code in enumerate(codes[a, first : first + tile.BITS]):
                w, bit = np.uint64(y >> 6), ONE << np.uint64(y & 63)
                binned[np.uint64(own[np.uint32(code)]) * np.uint64(tile.WORDS) + w] |= bit
                for k in range(listed):
                    if lists[list_starts[a] + k * size + code]:
                        words[t, (lines[a, 1] + k) * tile.WORDS + (y >> 6)] |= bit
            below = tile.load(words, 0)
            for line in range(t * height + lines[a, 0], t * height + lines[a, 1]):
                below |= tile.load(words, line)
                tile.store(words, line, below)


class Cursor(NamedTuple):
    """The scratch space of one scan over some rows and attributes."""

    xs: Integers
    attributes: Integers
    lookups: Codes
    """Per row and attribute, the lines that make its mask; found at first use."""
    spill: Words


def new_cursor(xs: Integers, attributes: Integers) -> Cursor:
    """Scratch space for scanning the rows `xs`."""
    lookups = np.zeros((len(xs), min(len(attributes), _CACHED_ATTRIBUTES), 6), np.int32)
    return Cursor(xs, attributes, lookups, np.empty(tile.WORDS, np.uint64))


@inline
def _look_up(neighbours: Neighbours, masks: Masks, cursor: Cursor, i: int, j: int) -> int:
    """Where in the cursor the lines for row i and attribute j are."""
    slot = j & (_CACHED_ATTRIBUTES - 1)
    if cursor.lookups[i, slot, _ATTRIBUTE] != j + 1:
        a = cursor.attributes[j]
        value = neighbours.starts[a] + neighbours.codes[a, cursor.xs[i]]
        low, high = neighbours.spans[value, LOW], neighbours.spans[value, HIGH]
        listed, first, bins = neighbours.spans[value, LISTED], masks.lines[a, 0], masks.bins
        outer_low = outer_high = inner_low = inner_high = 0
        if low < high:
            outer_low, outer_high = first + bins[low], first + bins[high - 1] + 1
            inner_low = outer_low + (low > neighbours.starts[a] and bins[low - 1] == bins[low])
            inner_high = outer_high - (
                high < neighbours.starts[a + 1] and bins[high] == bins[high - 1]
            )
        lookups = cursor.lookups
        lookups[i, slot, _OUTER_LOW], lookups[i, slot, _OUTER_HIGH] = outer_low, outer_high
        lookups[i, slot, _INNER_LOW], lookups[i, slot, _INNER_HIGH] = inner_low, inner_high
        lookups[i, slot, _EXTRA] = masks.lines[a, 1] + listed - 1 if listed else 0
        lookups[i, slot, _ATTRIBUTE] = j + 1
    return slot


@inline
def everyone(masks: Masks, t: int) -> Tile:
    """All rows of tile t."""
    return tile.load(masks.words, t * (masks.words.shape[1] // tile.WORDS) + EVERYONE)


@inline
def surely_alike(
    neighbours: Neighbours, masks: Masks, cursor: Cursor, i: int, t: int, j: int
) -> Tile:
    """The rows of tile t that their bin alone shows to be like row i in attribute j."""
    slot, lookups = _look_up(neighbours, masks, cursor, i, j), cursor.lookups
    words, top = masks.words, t * (masks.words.shape[1] // tile.WORDS)
    low, high = lookups[i, slot, _INNER_LOW], lookups[i, slot, _INNER_HIGH]
    stretch = tile.load(words, top + high) & ~tile.load(words, top + low)
    return stretch | tile.load(words, top + lookups[i, slot, _EXTRA])


@inline
def narrow(
    neighbours: Neighbours,
    masks: Masks,
    cursor: Cursor,
    i: int,
    t: int,
    begin: int,
    end: int,
    rows: Tile,
) -> Tile:
    """Those `rows` of tile t that are like the cursor's row i in its attributes begin:end."""
    words, lookups = masks.words, cursor.lookups
    top, exact = t * (words.shape[1] // tile.WORDS), True
    for j in range(begin, end):
        slot = _look_up(neighbours, masks, cursor, i, j)
        low, high = lookups[i, slot, _OUTER_LOW], lookups[i, slot, _OUTER_HIGH]
        stretch = tile.load(words, top + high) ^ tile.load(words, top + low)
        rows &= stretch | tile.load(words, top + lookups[i, slot, _EXTRA])
        if not tile.occupied(rows):
            return rows
        exact &= high - low == lookups[i, slot, _INNER_HIGH] - lookups[i, slot, _INNER_LOW]
    for j in range(begin, begin if exact else end):
        doubtful = rows & ~surely_alike(neighbours, masks, cursor, i, t, j)
        if tile.occupied(doubtful):
            rows ^= _unlike(neighbours, cursor, i, t, j, doubtful)
    return rows


@inline
def _unlike(neighbours: Neighbours, cursor: Cursor, i: int, t: int, j: int, rows: Tile) -> Tile:
    """Those `rows` of tile t whose codes lie outside the stretch of row i in attribute j."""
    a, codes, spill = cursor.attributes[j], neighbours.codes, cursor.spill
    start, busy = neighbours.starts[a], tile.occupied(rows)
    value = start + codes[a, cursor.xs[i]]
    low, high = neighbours.spans[value, LOW] - start, neighbours.spans[value, HIGH] - start
    tile.store(spill, 0, rows)
    while busy:
        w = tile.lowest(busy)
        busy &= busy - 1
        # Fewer than 64 codes have a bin per value, so the last 64 can always be read.
        first = a * codes.shape[1] + t * tile.BITS + 64 * w
        past = first + 64 - codes.size if first + 64 > codes.size else 0
        spill[w] &= ~(tile.within(codes, first - past, low, high) >> np.uint64(past))
    return tile.load(spill, 0)
