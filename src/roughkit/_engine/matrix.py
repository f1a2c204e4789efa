"""A relation held as a square bit matrix."""

import numpy as np

from roughkit._engine import bits, simd
from roughkit._engine.bits import ONE
from roughkit._engine.granulation import Granulation, Partition
from roughkit.arrays import Integers, Mask, Words
from roughkit.compiler import kernel
from roughkit.execution import map_slices
from roughkit.relations.operators import Operator

MATRICES_AT_ONCE = 8
"""An operator holds at most this many bit matrices while it works."""
_CACHED_BYTES = 1 << 18


class BitMatrix(Granulation):
    """One set per object, as bits. An object may stand for several equal ones, by its weight."""

    def __init__(self, sets: Words, weights: Integers | None = None) -> None:
        self.sets = sets
        self.weights = weights

    def __len__(self) -> int:
        return len(self.sets)

    def __and__(self, other: BitMatrix) -> BitMatrix:
        return self._like(self.sets & other.sets)

    def __or__(self, other: BitMatrix) -> BitMatrix:
        return self._like(self.sets | other.sets)

    def rows(self, xs: Integers) -> Words:
        """The sets of some objects."""
        return self.sets[xs]

    def reach(self, chosen: Mask, *, backward: bool = False) -> Mask:
        """The objects that the chosen reach by following sets; or, backward, that reach them."""
        return self.transposed().reach(chosen) if backward else super().reach(chosen)

    def first_outside(self, other: BitMatrix) -> tuple[int, int] | None:
        """The first pair that the other relation lacks."""
        outside = self._like(self.sets & ~other.sets)
        xs = np.flatnonzero(outside.sets.any(axis=1))
        return (int(xs[0]), int(outside.members(xs[0])[0])) if len(xs) else None

    def then(self, other: BitMatrix) -> BitMatrix:
        """The composition: for each x, the union of the other's sets over the set of x."""
        return self._like(_combine(self.sets, other.sets, intersect=False))

    def transposed(self) -> BitMatrix:
        """For each y, the x whose set holds y."""
        return self._like(bits.transpose(self.sets, len(self)))

    def common(self) -> BitMatrix:
        """For each x, the intersection of the sets that hold x; empty if none does."""
        holders = self.transposed().sets
        result = _combine(holders, self.sets, intersect=True)
        result[~holders.any(axis=1)] = 0
        return self._like(result)

    def equal(self) -> BitMatrix:
        """For each x, the y whose set equals that of x."""
        first: dict[bytes, int] = {}
        labels = np.array([first.setdefault(row.tobytes(), x) for x, row in enumerate(self.sets)])
        return self._like(Partition(labels).rows(np.arange(len(self))))

    def overlapping(self, operator: Operator) -> BitMatrix:
        """For each x, the y whose set has `operator.needed` of its members in that of x."""
        holders = self.transposed().sets
        if operator.kind == "C":
            return self._like(_combine(self.sets, holders, intersect=True)).transposed()
        result = _combine(self.sets, holders, intersect=False)
        if operator.kind == "V":
            sets = self.sets
            if self.weights is not None and self.weights.min() < self.weights.max():
                copies = self.weights // np.gcd.reduce(self.weights)
                sets = bits.transpose(np.repeat(holders, copies, axis=0), len(self))
            del holders
            sizes = bits.sizes(sets)
            needed = operator.needed(sizes)
            block = max(1, _CACHED_BYTES // sets[0].nbytes // 64)
            map_slices(
                lambda part: _keep_overlaps(sets, sizes, needed, part.start, result[part], block),
                len(self),
                sets.size / 8,
            )
            result |= bits.pack(sizes[None] == 0)
        return self._like(result)

    def _like(self, sets: Words) -> BitMatrix:
        return BitMatrix(sets, self.weights)


def _combine(choices: Words, sets: Words, *, intersect: bool) -> Words:
    """For each line of `choices`, the intersection or union of the `sets` that it selects."""
    size = len(sets)
    everything = bits.pack(np.ones((1, size), bool))
    result = bits.zeros(size, size)
    map_slices(
        lambda part: _fold(choices[part], sets, everything, intersect, result[part]),
        size,
        sets.size / 8,
    )
    return result


@kernel
def _fold(choices: Words, sets: Words, everything: Words, intersect: bool, result: Words) -> None:
    """Write into result[x] the union, or intersection, of sets[y] over all y in choices[x].

    `everything` is the set of all objects, which is also the intersection of no sets. All bit
    matrices must be contiguous and padded to whole row blocks.
    """
    width = sets.shape[1] // simd.WORDS
    for t in range(width):
        full = simd.load(everything, t)
        flip = full if intersect else simd.empty()  # an intersection is a union of complements
        for x in range(len(choices)):
            union = simd.empty()
            for w in range(choices.shape[1]):
                word = choices[x, w]
                if word:
                    while word:
                        union |= simd.load(sets, (64 * w + simd.lowest(word)) * width + t) ^ flip
                        word &= word - ONE
                    if not simd.occupied(union ^ full):
                        break
            simd.store(result, x * width + t, union ^ flip)


@kernel
def _keep_overlaps(
    sets: Words, sizes: Integers, needed: Integers, first: int, result: Words, block: int
) -> None:
    """Remove from result[i] each y whose set shares under needed[y] members with set `first + i`.

    `sizes` holds the size of each of `sets`, which must be padded to whole row blocks. The y are
    taken `block` words at a time.
    """
    width = sets.shape[1] // simd.WORDS
    for start in range(0, result.shape[1], block):  # the sets of one block stay in the cache
        for i in range(len(result)):
            x = first + i
            for w in range(start, min(start + block, result.shape[1])):
                word, kept = result[i, w], np.uint64(0)
                while word:
                    bit = simd.lowest(word)
                    y = 64 * w + bit
                    word &= word - ONE
                    if needed[y] <= sizes[x]:
                        shared = simd.empty()
                        for t in range(width):
                            both = simd.load(sets, x * width + t) & simd.load(sets, y * width + t)
                            shared += simd.ones(both)
                        kept |= np.uint64(simd.total(shared) >= needed[y]) << np.uint64(bit)
                result[i, w] = kept
