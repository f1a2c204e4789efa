"""Pairwise distances by symmetric difference: between granules, and between attribute relations."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from roughkit._engine import bits, simd
from roughkit._engine.bits import SetFamily
from roughkit._engine.fitted import FittedModel
from roughkit._engine.indexed import TableGranulation
from roughkit.arrays import Array, Codes, Floats, Integers, Words, without_rounding
from roughkit.compiler import kernel
from roughkit.execution import map_slices, parallel_map, report

_FLAGS_AT_ONCE, _BITS_AT_ONCE = 1 << 20, 1 << 26
_STEPS_PER_BLOCK = 5  # what comparing two row blocks costs, in steps along a list


def granule_distances(
    family: SetFamily, degrees: Floats | None = None
) -> Callable[[slice], Floats]:
    """A function from a slice of the sets to their granule distances |A Δ B| / n from every set.

    With `degrees`, it is the fuzzy granule distance: each member counts by its degree.
    """
    size = family.size
    if degrees is not None:  # only the members of the concept that some set holds matter
        holders = family.transposed()
        used = np.flatnonzero((holders.sizes() > 0) & (degrees > 0))
        family, weights = holders[used].transposed(), degrees[used]
    if degrees is None or (weights == 1).all():
        apart = _counts_apart(family)
        return lambda part: apart(part) / size
    masses, step = bits.Scale.of(weights).weigh(family.words), max(1, _FLAGS_AT_ONCE // len(used))

    def distances(part: slice) -> Floats:
        own, both = family[part].flags() * weights, masses[part, None] + masses
        blocks = (family[at : at + step].flags() for at in range(0, len(family), step))
        return without_rounding(both - 2 * np.hstack([own @ it.T for it in blocks]), both) / size

    return distances


def _counts_apart(family: SetFamily) -> Callable[[slice], Array]:
    """A function from a slice of the sets to the sizes of their symmetric differences with all.

    Small sets use an inverted index, the list of the sets that hold each object. Large ones are
    compared as bits.
    """
    sets, holders = family.words, family.transposed()
    if (lengths := holders.sizes()) @ lengths > _STEPS_PER_BLOCK * len(
        sets
    ) * sets.size / simd.WORDS:
        return lambda part: bits.distances(sets[part], sets)
    (lists, starts), sizes = holders.flat(), family.sizes().astype(np.int32)

    def from_lists(part: slice) -> Array:
        counts = sizes[part, None] + sizes
        _subtract_shared(np.ascontiguousarray(sets[part]), starts, lists, counts)
        return counts

    return from_lists


@kernel
def _subtract_shared(sets: Words, starts: Integers, lists: Codes, counts: Codes) -> None:
    """Subtract from counts[i, j] twice the number of members that sets[i] shares with set j.

    `lists[starts[y] : starts[y + 1]]` are the sets j that hold y. If `counts` starts as |A| + |B|,
    it ends as |A Δ B|.
    """
    for i in range(len(sets)):
        line = counts[i]
        for w in range(sets.shape[1]):
            word = sets[i, w]
            while word:
                member = 64 * w + simd.lowest(word)
                word &= word - bits.ONE
                for at in range(np.uint64(starts[member]), np.uint64(starts[member + 1])):
                    line[np.uint32(lists[at])] -= 2


def pairs_apart(empty: TableGranulation) -> Floats:
    """For each two attributes, the number of pairs of rows that just one of them relates."""
    is_short = _suits_bits(empty.fitted.width, len(empty.fitted.table), len(empty))
    return (
        _apart_by_bits(empty.fitted)
        if is_short and not empty.fitted.is_weighted
        else _apart_by_sums(empty)
    )


def _suits_bits(count: int, size: int, distinct: int) -> bool:
    """Whether `_apart_by_bits` is the faster, by estimated nanoseconds per attribute."""
    return size * size * (1.5 + count / 1400) < count * (50 * distinct + 30_000)


def _apart_by_bits(fitted: FittedModel) -> Floats:
    """`pairs_apart`, by comparing relations as bits over all pairs. It suits few rows."""
    rows, count = fitted.rows.merged, fitted.width
    apart, step = np.zeros((count, count)), max(1, _BITS_AT_ONCE // max(count, 64) // len(rows))
    for start in range(0, len(rows), step):
        report("Comparing columns", start, len(rows))
        xs = rows[start : start + step]
        words = fitted.discerning(xs.repeat(len(rows)), np.tile(rows, len(xs)))
        sets = np.pad(words, ((0, 0), (0, -words.shape[1] % simd.WORDS)))

        def compare(part: slice, sets: Words = sets) -> None:
            apart[part] += bits.distances(sets[part], sets)

        map_slices(compare, count, sets.size / 8, longest=64)
    return apart


def _apart_by_sums(empty: TableGranulation) -> Floats:
    """`pairs_apart`, from the sizes of the granules under each two attributes."""
    weights, count = empty.fitted.weights, empty.fitted.width

    def alike_pairs(pair: tuple[int, int]) -> Any:
        return empty.add(pair).weigh(weights).astype(weights.dtype) @ weights

    pairs = list(itertools.combinations_with_replacement(range(count), 2))
    shared = np.zeros((count, count), weights.dtype)
    shared[np.triu_indices(count)] = parallel_map(alike_pairs, pairs, "Comparing columns")
    shared = np.maximum(shared, shared.T)
    both = shared.diagonal()[:, None] + shared.diagonal()
    apart = (both - 2 * shared).astype(float)
    return without_rounding(apart, both) if empty.fitted.is_weighted else apart
