"""The bitmap index, which gives a row's granule within one row block by a few bit operations.

Each attribute's values are grouped into consecutive bins. For each row block and each bin boundary,
a bitmap marks the rows below that boundary (range encoding). The rows in an interval of values are
then the difference of two bitmaps. Where an interval ends inside a bin, the rows of that bin that
pass all other attributes are checked by their codes.

The kernels here name query row `i` and attribute `j` by their positions in the `Query`, and a row
block by its number `t`.
"""

from typing import NamedTuple

import numpy as np

from roughkit._engine import bits, simd
from roughkit._engine.bits import ONE
from roughkit._engine.intervals import EXCEPTIONS, HIGH, LOW, AttributeRelations
from roughkit._engine.simd import RowBlock
from roughkit.arrays import Array, Codes, Integers, Words
from roughkit.compiler import ZERO, inline, kernel
from roughkit.execution import map_slices

_SMALL_INDEX_BYTES = 1 << 24
_MOST_BINS, _BINS_FOR_ONE_SCAN = 512, 16
_FEW_VALUES, _FEW_BLOCKS = 16, 8
_CACHED_ATTRIBUTES = 64
_OUTER_LOW, _OUTER_HIGH, _EXTRA, _INNER_LOW, _INNER_HIGH, _ATTRIBUTE = range(6)
EVERYONE = 1
"""The line of the bitmap that holds all rows of its row block. Line 0 is the empty bitmap."""


class BitmapIndex(NamedTuple):
    """The bitmaps, numbered as lines: per attribute, the bin boundaries, then exception sets."""

    bins: Array
    """Per value number, its bin within the attribute."""
    lines: Integers
    """Per attribute, its first line for bin boundaries, and its first for exception sets."""
    words: Words
    """Per row block, the bitmaps of all lines, `simd.WORDS` words each."""


def build_bitmaps(
    relations: AttributeRelations, counts: Codes, used: Integers | None = None
) -> BitmapIndex:
    """Index all attributes, with bins as fine as memory allows; or only the `used`, coarsely.

    `counts` holds the number of rows with each value. The coarse index is quick to build, and is
    meant for about one scan.
    """
    attributes, size = relations.codes.shape
    most = _MOST_BINS if used is None else min(_MOST_BINS, _BINS_FOR_ONE_SCAN)
    used = np.arange(attributes) if used is None else used
    n_blocks, sizes = bits.blocks_for(size), np.diff(relations.starts)[used]
    affordable = _SMALL_INDEX_BYTES // (
        n_blocks * simd.BITS // 8 * max(1, int(np.sum(sizes > _FEW_VALUES)))
    )
    wanted = min(affordable if affordable > 64 else min(64, 3 + size // 64), most)
    bins = np.empty(len(counts), np.uint16)
    _assign_bins(relations.starts, counts, used, max(wanted, _FEW_VALUES), -(-size // wanted), bins)
    lengths = np.zeros((attributes, 2), np.int64)
    lengths[used, 0] = bins[relations.starts[used + 1] - 1] + 2
    lengths[used, 1] = np.diff(relations.exception_starts)[used] // sizes
    ends = EVERYONE + 1 + np.cumsum(lengths)
    lines = ends.reshape(attributes, 2) - lengths
    bitmaps = BitmapIndex(bins, lines, bits.zeros(n_blocks, int(ends[-1]) * simd.BITS))
    keep_only(bitmaps, bits.pack(np.ones((1, size), bool)))
    if n_blocks > _FEW_BLOCKS:  # so that no two threads write to one page
        cost = 4 * simd.BITS * len(used)
        map_slices(lambda it: _fill(relations, bitmaps, used, it.start, it.stop), n_blocks, cost)
    else:
        map_slices(lambda it: _fill(relations, bitmaps, used[it], 0, n_blocks), len(used), 4 * size)
    return bitmaps


def keep_only(bitmaps: BitmapIndex, rows: Words) -> None:
    """Restrict all scans of the index to `rows`, a packed set."""
    bitmaps.words[:, EVERYONE * simd.WORDS :][:, : simd.WORDS] = rows.reshape(-1, simd.WORDS)


@kernel
def _assign_bins(
    starts: Integers, counts: Codes, used: Integers, few: int, quota: int, bins: Array
) -> None:
    """Write into `bins` the bin of each value of the `used` attributes, from 0 in each.

    A bin is closed once it holds `quota` rows. The missing value, a value with at least `quota`
    rows, and each value of an attribute with at most `few` codes get a bin of their own.
    """
    for a in used:
        current, held = 0, quota
        bins[starts[a]] = 0
        for v in range(starts[a] + 1, starts[a + 1]):
            if held >= quota or counts[v] >= quota or starts[a + 1] - starts[a] <= few:
                current, held = current + 1, 0
            held += counts[v]
            bins[v] = current


@kernel
def _fill(
    relations: AttributeRelations, bitmaps: BitmapIndex, used: Integers, begin: int, end: int
) -> None:
    """Set the bitmaps of the `used` attributes for the row blocks begin:end in `bitmaps.words`.

    Those bitmaps must be zero. Afterwards line `lines[a, 0] + b` holds the rows whose bin is below
    b, and line `lines[a, 1] + k` the rows whose code is in exception set k, counted from 0.
    """
    codes, starts, _, exception_starts, exception_sets = relations
    bins, lines, words = bitmaps
    height = words.shape[1] // simd.WORDS
    for a in used:
        size = starts[a + 1] - starts[a]
        exceptions = (exception_starts[a + 1] - exception_starts[a]) // size
        for t in range(begin, end):
            first = t * simd.BITS
            own, binned = bins[starts[a] :], words[t, (lines[a, 0] + 1) * simd.WORDS :]
            for y, code in enumerate(codes[a, first : first + simd.BITS]):
                w, bit = np.uint64(y >> 6), ONE << np.uint64(y & 63)
                binned[np.uint64(own[np.uint32(code)]) * np.uint64(simd.WORDS) + w] |= bit
                for k in range(exceptions):
                    if exception_sets[exception_starts[a] + k * size + code]:
                        words[t, (lines[a, 1] + k) * simd.WORDS + (y >> 6)] |= bit
            below = simd.load(words, 0)
            for line in range(t * height + lines[a, 0], t * height + lines[a, 1]):
                below |= simd.load(words, line)
                simd.store(words, line, below)


class Query(NamedTuple):
    """The query rows `xs` and the attributes of one scan, with its index and scratch arrays."""

    relations: AttributeRelations
    bitmaps: BitmapIndex
    xs: Integers
    attributes: Integers
    lookups: Codes
    """Per query row and attribute, the lines that make up its granule; filled at first use."""
    spill: Words
    """Scratch for one row block, through which kernels read its single words."""

    @classmethod
    def of(
        cls, relations: AttributeRelations, bitmaps: BitmapIndex, xs: Integers, attributes: Integers
    ) -> Query:
        """A query for the rows `xs` under some attributes. Only one thread may use it at a time."""
        lookups = np.zeros((len(xs), min(len(attributes), _CACHED_ATTRIBUTES), 6), np.int32)
        return cls(relations, bitmaps, xs, attributes, lookups, np.empty(simd.WORDS, np.uint64))


@inline
def _look_up(query: Query, i: int, j: int) -> int:
    """Cache the bitmap lines of query row i and attribute j in `query.lookups`; return the slot.

    The outer lines bound the bins that the row's interval touches, and the inner lines those that
    it covers whole. The extra line is its exception set, or the empty line 0. Attributes whose
    positions differ by a multiple of 64 share a slot. `lookups` must start zeroed.
    """
    relations = query.relations
    slot = j & (_CACHED_ATTRIBUTES - 1)
    if query.lookups[i, slot, _ATTRIBUTE] != j + 1:
        a, (bins, lines, _) = query.attributes[j], query.bitmaps
        value = relations.starts[a] + relations.codes[a, query.xs[i]]
        low, high = relations.intervals[value, LOW], relations.intervals[value, HIGH]
        exceptions, first = relations.intervals[value, EXCEPTIONS], lines[a, 0]
        outer_low = outer_high = inner_low = inner_high = 0
        if low < high:
            outer_low, outer_high = first + bins[low], first + bins[high - 1] + 1
            inner_low = outer_low + (low > relations.starts[a] and bins[low - 1] == bins[low])
            inner_high = outer_high - (
                high < relations.starts[a + 1] and bins[high] == bins[high - 1]
            )
        lookups = query.lookups
        lookups[i, slot, _OUTER_LOW], lookups[i, slot, _OUTER_HIGH] = outer_low, outer_high
        lookups[i, slot, _INNER_LOW], lookups[i, slot, _INNER_HIGH] = inner_low, inner_high
        lookups[i, slot, _EXTRA] = lines[a, 1] + exceptions - 1 if exceptions else 0
        lookups[i, slot, _ATTRIBUTE] = j + 1
    return slot


@inline
def everyone(query: Query, t: int) -> RowBlock:
    """The rows of row block t, without padding and without those that `keep_only` left out."""
    words = query.bitmaps.words
    return simd.load(words, t * (words.shape[1] // simd.WORDS) + EVERYONE)


@inline
def surely_alike(query: Query, i: int, t: int, j: int) -> RowBlock:
    """The rows of row block t that the bitmaps alone put in query row i's granule under j.

    They lie in the bins that its interval covers whole, or in its exception set.
    """
    slot, lookups = _look_up(query, i, j), query.lookups
    words, top = query.bitmaps.words, t * (query.bitmaps.words.shape[1] // simd.WORDS)
    low, high = lookups[i, slot, _INNER_LOW], lookups[i, slot, _INNER_HIGH]
    interval = simd.load(words, top + high) & ~simd.load(words, top + low)
    return interval | simd.load(words, top + lookups[i, slot, _EXTRA])


@inline
def narrow(query: Query, i: int, t: int, begin: int, end: int, rows: RowBlock) -> RowBlock:
    """Those `rows` of row block t in query row i's granule under the attributes at begin:end.

    The result is exact: rows in a partly covered bin are checked by their codes. It may overwrite
    `query.spill`.
    """
    words, lookups = query.bitmaps.words, query.lookups
    top, exact = t * (words.shape[1] // simd.WORDS), True
    for j in range(begin, end):
        slot = _look_up(query, i, j)
        low, high = lookups[i, slot, _OUTER_LOW], lookups[i, slot, _OUTER_HIGH]
        interval = simd.load(words, top + high) ^ simd.load(words, top + low)
        rows &= interval | simd.load(words, top + lookups[i, slot, _EXTRA])
        if not simd.occupied(rows):
            return rows
        exact &= high - low == lookups[i, slot, _INNER_HIGH] - lookups[i, slot, _INNER_LOW]
    for j in range(begin, begin if exact else end):
        doubtful = rows & ~surely_alike(query, i, t, j)
        if simd.occupied(doubtful):
            rows ^= _unlike(query, i, t, j, doubtful)
    return rows


@inline
def _unlike(query: Query, i: int, t: int, j: int, rows: RowBlock) -> RowBlock:
    """Those `rows` of row block t whose codes under attribute j are outside query row i's interval.

    It ignores the exception set, and overwrites `query.spill`.
    """
    relations = query.relations
    a, codes, spill = query.attributes[j], relations.codes, query.spill
    start, busy = relations.starts[a], simd.occupied(rows)
    value = start + codes[a, query.xs[i]]
    low, high = relations.intervals[value, LOW] - start, relations.intervals[value, HIGH] - start
    simd.store(spill, 0, rows)
    while busy:
        w = simd.lowest(busy)
        busy &= busy - 1
        # Near the array's end, read its last 64 codes and shift. It has that many: in a smaller
        # one, each value has its own bin, and no code needs checking.
        first = a * codes.shape[1] + t * simd.BITS + 64 * w
        past = first + 64 - codes.size if first + 64 > codes.size else 0
        spill[w] &= ~(simd.within(codes, first - past, low, high) >> np.uint64(past))
    return simd.load(spill, 0)


@inline
def conflicts_in(query: Query, i: int, t: int, chosen: int) -> RowBlock:
    """The rows of row block t that are in conflict with query row i.

    The query lists `chosen` attributes, which define the granule, then the decision, and then any
    others. If there are others, only conflicts that one of them resolves count. It may overwrite
    `query.spill`.
    """
    # Keep the rows in the granule; then take out those that agree, and then the indiscernible.
    rows, end = everyone(query, t) & ~surely_alike(query, i, t, chosen), len(query.attributes)
    begin, stop = ZERO, chosen
    for stage in range(3 if end > chosen + 1 else 2):
        passed = narrow(query, i, t, begin, stop, rows)
        rows = rows ^ passed if stage else passed
        if not simd.occupied(rows):
            break
        begin, stop = stop, end if stage else stop + 1
    return rows
