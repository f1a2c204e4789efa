"""The discernibility sets of a table, reduced by absorption to the minimal ones.

For one query row and one row block, a known set absorbs the pairs that all its attributes discern.
A few small sets absorb nearly all pairs, so single pairs are rarely examined.
"""

import numpy as np

from roughkit._engine import bits, simd
from roughkit._engine.bitmaps import Query, everyone, narrow
from roughkit._engine.bits import ONE, SetFamily, copy_set, is_subset, keep_minimal
from roughkit._engine.fitted import FittedModel
from roughkit.arrays import Integers, Words
from roughkit.compiler import ZERO, kernel
from roughkit.execution import parallel_map, report
from roughkit.machine import check_memory

_WORK_PER_TASK = 30_000_000
_MOST_TASKS = 8
_MOST_ABSORBED, _MOST_VISITS, _WIDEST = 4096, 200_000_000, 1024


def quick_sets(fitted: FittedModel, rows: Integers) -> SetFamily | None:
    """The `absorbed_sets`, or None if they are many or would take long to find."""
    if len(rows) * fitted.index.n_blocks * fitted.width > _MOST_VISITS or fitted.width > _WIDEST:
        return None
    return absorbed_sets(fitted, rows, _MOST_ABSORBED)


def absorbed_sets(fitted: FittedModel, rows: Integers, most: int) -> SetFamily | None:
    """The minimal non-empty discernibility sets of the disagreeing pairs (x, y) with x in `rows`.

    They come smallest first, then in column order. The result is None if more than `most` sets are
    held at any point.
    """
    count, index = fitted.width, fitted.index
    order, sides = np.arange(count + 1), [it.index.whole for it in fitted.sides]
    family = np.zeros((0, -(-count // 64)), np.uint64)

    def scan(xs: Integers) -> Words:
        own = np.zeros((most + 1, family.shape[1]), np.uint64)
        own[: len(family)] = family
        alike = np.empty((count, simd.WORDS), np.uint64)
        size = len(family)
        for side in sides:
            size = size if size > most else _scan(side.query(xs, order), alike, own, size)
        return own[:size]

    done = 0
    while done < len(rows) and count:
        report("Absorbing discernibility sets", done, len(rows))
        affordable = _WORK_PER_TASK // (index.n_blocks * 5 * (count + len(family)))
        step = max(1, min(affordable, 2 + done // 2, 1024))  # the family grows fast at first
        starts = range(done, min(len(rows), done + step * min(_MOST_TASKS, 1 + done // 64)), step)
        parts = parallel_map(scan, [rows[start : start + step] for start in starts])
        if max(map(len, parts)) > most:
            return None
        family = absorb(SetFamily(np.concatenate(parts), count)).words
        if len(family) > most:
            return None
        done = starts[-1] + step
    return SetFamily(family, count).in_order()


def absorb(family: SetFamily) -> SetFamily:
    """The minimal ones among some sets, each once, smallest first."""
    family = family.smallest_first()
    return family[: _absorb(family.words)]


def disagreeing_pairs(fitted: FittedModel) -> tuple[Integers, Integers, SetFamily]:
    """All ordered pairs of the table's rows that disagree, and the discernibility set of each."""
    size, merged = len(fitted.table), fitted.rows.merged
    check_memory(size * size * (fitted.width + size) / 4, "all pairs", "use fewer rows")
    agree = np.eye(size, dtype=bool)
    if fitted.rows.copies_agree:
        classes = [it.index.rows([fitted.width], merged, it.index.size) for it in fitted.sides]
        agree = bits.unpack(np.bitwise_and.reduce(classes), fitted.index.size)[:, merged]
    xs, ys = np.nonzero(~agree)
    sets = bits.transpose(fitted.discerning(merged[xs], merged[ys]), len(xs), padded=False)
    return xs, ys, SetFamily(sets, fitted.width)


def bireduct_clauses(fitted: FittedModel) -> SetFamily:
    """The absorbed clauses of the bireduct function, over the attributes and then the rows."""
    xs, ys, family = disagreeing_pairs(fitted)
    # The clauses of different pairs cannot absorb each other, but the two of one pair can.
    sets, size = family.words, fitted.width + len(fitted.table)
    mirrored = sets[np.lexsort((xs, ys))]
    kept = (mirrored & ~sets).any(axis=1) | ((xs < ys) & (mirrored == sets).all(axis=1))
    clauses = np.zeros((kept.sum(), -(-size // 64)), np.uint64)
    clauses[:, : sets.shape[1]] = sets[kept]
    for rows in xs, ys:
        places = (fitted.width + rows[kept]).astype(np.uint64)
        clauses[np.arange(len(clauses)), places >> 6] |= ONE << (places & 63)
    return SetFamily(clauses, size)


@kernel
def _absorb(sets: Words) -> int:
    """Move the minimal sets, each once, to the front of `sets`, and return their number.

    The sets must be sorted by rising size.
    """
    kept = 0
    for index in range(len(sets)):
        for earlier in range(kept):
            if is_subset(sets, earlier, index):
                break
        else:
            copy_set(sets, index, kept)
            kept += 1
    return kept


@kernel
def _scan(query: Query, alike: Words, family: Words, size: int) -> int:
    """Merge the query rows' discernibility sets into `family[:size]`, and return the new size.

    Only minimal non-empty sets are kept. It stops early if `family` becomes full. The query must
    list all attributes in order, and then the decision. `alike` is scratch for one row block per
    attribute.
    """
    count = len(alike)
    for t in range(len(query.bitmaps.words)):
        for i in range(len(query.xs)):
            rows = same = everyone(query, t)
            for a in range(count, -1, -1):  # the decision first
                own = narrow(query, i, t, a, a + 1, rows)
                if a == count:
                    rows = same = rows ^ own
                    if not simd.occupied(rows):
                        break
                else:
                    simd.store(alike, a, own)
                    same &= own
            rows ^= same
            index = 0
            while simd.occupied(rows):
                if index == size:  # no known set absorbs the first row left, so its set is new
                    simd.store(query.spill, 0, rows)
                    w = simd.lowest(simd.occupied(rows))
                    bit = np.uint64(simd.lowest(query.spill[w]))
                    for v in range(family.shape[1]):
                        family[size, v] = 0
                    for a in range(count):
                        family[size, a >> 6] |= (~alike[a, w] >> bit & ONE) << np.uint64(a & 63)
                    size = keep_minimal(family, ZERO, size)
                    index = size - 1
                    if size == len(family):
                        return size
                unabsorbed = simd.empty()
                for v in range(family.shape[1]):
                    word = family[index, v]
                    while word:
                        unabsorbed |= simd.load(alike, 64 * v + simd.lowest(word))
                        word &= word - ONE
                rows &= unabsorbed
                index += 1
    return size
