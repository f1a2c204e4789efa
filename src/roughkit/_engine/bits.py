"""Sets packed as bits. A bit matrix has one set per line, zero-padded to whole row blocks."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roughkit._engine import simd
from roughkit.arrays import Array, Codes, Floats, Mask, Words, aligned
from roughkit.compiler import inline, kernel
from roughkit.execution import map_slices

ONE = np.uint64(1)
_DIGITS = 53
_REVERSED = np.packbits(np.unpackbits(np.arange(256, dtype=np.uint8)), bitorder="little")
"""Each byte with its bits in the opposite order."""


def blocks_for(size: int) -> int:
    """The number of row blocks that hold `size` bits."""
    return -(-size // simd.BITS)


def zeros(rows: int, size: int) -> Words:
    """`rows` empty sets over `size` objects, aligned to cache lines."""
    return aligned((rows, blocks_for(size) * simd.WORDS), np.uint64)


def pack(masks: Mask) -> Words:
    """The bit matrix of a Boolean matrix."""
    packed = np.packbits(masks, axis=1, bitorder="little")
    sets = zeros(*masks.shape)
    sets.view(np.uint8)[:, : packed.shape[1]] = packed
    return sets


def from_pairs(lines: Array, members: Array, rows: int, size: int) -> Words:
    """A bit matrix of `rows` sets over `size` objects, where set lines[i] holds members[i]."""
    sets, members = zeros(rows, size), members.astype(np.uint64)
    np.bitwise_or.at(sets, (lines, members >> 6), ONE << (members & 63))
    return sets


def unpack(sets: Words, size: int) -> Mask:
    """The Boolean form of one set or of a bit matrix."""
    return np.unpackbits(sets.view(np.uint8), axis=-1, count=size, bitorder="little").view(bool)


@dataclass(frozen=True)
class SetFamily:
    """Subsets of `size` elements. It is the only form in which packed sets leave the engine."""

    words: Words
    size: int

    @classmethod
    def of(cls, flags: Mask) -> SetFamily:
        """The family with a set for each line of a Boolean matrix."""
        return cls(pack(flags), flags.shape[1])

    @classmethod
    def joined(cls, families: Sequence[SetFamily]) -> SetFamily:
        """Several families over the same elements, concatenated."""
        return cls(np.concatenate([it.words for it in families]), families[0].size)

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, chosen: Array | slice) -> SetFamily:
        return SetFamily(self.words[chosen], self.size)

    def flags(self) -> Mask:
        """A Boolean matrix with a line for each set."""
        return unpack(self.words, self.size)

    def sizes(self) -> Array:
        """The number of members of each set."""
        return sizes(self.words)

    def transposed(self) -> SetFamily:
        """For each element, the sets that hold it."""
        return SetFamily(transpose(self.words, self.size), len(self))

    def taking(self, elements: Array) -> SetFamily:
        """The same sets, with element elements[i] renumbered as i."""
        holders = transpose(self.words, self.size, padded=False)[elements]
        return SetFamily(transpose(holders, len(self), padded=False), len(elements))

    def smallest_first(self) -> SetFamily:
        """The same sets by rising size."""
        return self[np.argsort(self.sizes(), kind="stable")]

    def in_order(self) -> SetFamily:
        """The same sets by rising size, and then as the lists of their members would sort."""
        words = np.ascontiguousarray(self.words[:, : -(-self.size // 64)])
        keys = _REVERSED[~words.view(np.uint8)].view(">u8").astype(np.uint64)
        return self[np.lexsort((*keys.T[::-1], self.sizes()))]

    def flat(self) -> tuple[Array, Array]:
        """The members of all sets in one array, and where each set starts and the last ends."""
        starts = np.append(0, np.cumsum(self.sizes()))
        _list_members(np.ascontiguousarray(self.words), members := np.empty(starts[-1], np.int32))
        return members, starts

    def __iter__(self) -> Iterator[list[int]]:
        members, starts = (it.tolist() for it in self.flat())
        return (members[begin:end] for begin, end in itertools.pairwise(starts))


@kernel
def _list_members(sets: Words, members: Codes) -> None:
    """Write the members of all sets into `members`, set by set, each in rising order.

    `members` needs as many entries as there are set bits.
    """
    filled = 0
    for i in range(len(sets)):
        for w in range(sets.shape[1]):
            word = sets[i, w]
            while word:
                members[filled] = 64 * w + simd.lowest(word)
                word, filled = word & (word - ONE), filled + 1


def sizes(sets: Words) -> Array:
    """The number of members of each set."""
    return np.bitwise_count(sets).sum(axis=-1, dtype=np.int64)


def holds(sets: Words, objects: Array) -> Mask:
    """For each i, whether set i holds objects[i]."""
    places = objects.astype(np.uint64)
    return (sets[np.arange(len(sets)), places >> 6] >> (places & 63) & ONE).astype(bool)


def distances(some: Words, others: Words) -> Array:
    """The size of the symmetric difference of each of `some` sets with each of the `others`."""
    counts = np.empty((len(some), len(others)), np.int32)
    _count_apart(np.ascontiguousarray(some), others, counts)
    return counts


@kernel
def _count_apart(some: Words, others: Words, counts: Array) -> None:
    """Write the size of the symmetric difference of some[i] and others[j] into counts[i, j].

    Both bit matrices must be contiguous, and padded to the same number of row blocks.
    """
    width = some.shape[1] // simd.WORDS
    for j in range(len(others)):
        for i in range(len(some)):
            tally = simd.empty()
            for t in range(width):
                tally += simd.ones(
                    simd.load(some, i * width + t) ^ simd.load(others, j * width + t)
                )
            counts[i, j] = simd.total(tally)


def differences(sets: Words, own: Floats, degrees: Floats, weights: Floats) -> Floats:
    """For each set i, the sum of weights[y] * |own[i] - degrees[y]| over its members y."""
    totals = np.zeros(len(sets))
    map_slices(
        lambda it: _differ(sets[it], own[it], degrees, weights, totals[it]), len(sets), len(degrees)
    )
    return totals


@kernel
def _differ(sets: Words, own: Floats, degrees: Floats, weights: Floats, totals: Floats) -> None:
    """Add to totals[i] the sum of weights[y] * |own[i] - degrees[y]| over the y in set i."""
    for i in range(len(sets)):
        for w in range(sets.shape[1]):
            word, part = sets[i, w], 0.0
            while word:
                y = 64 * w + simd.lowest(word)
                part += weights[y] * abs(own[i] - degrees[y])
                word &= word - ONE
            totals[i] += part


def transpose(sets: Words, size: int, *, padded: bool = True) -> Words:
    """For each of the `size` objects, the sets that hold it, as a bit matrix.

    Unless `padded`, its lines are padded only to whole words, not to row blocks.
    """
    flipped = zeros(size, len(sets)) if padded else np.zeros((size, -(-len(sets) // 64)), np.uint64)
    _transpose(sets, flipped, np.empty(64, np.uint64))
    return flipped


@kernel
def _transpose(sets: Words, flipped: Words, block: Words) -> None:
    """Write the transpose of the bit matrix `sets` into `flipped`; `block` is 64 words of scratch.

    Words of `flipped` beyond those that `len(sets)` bits need are left as they are.
    """
    for top in range(0, len(sets), 64):
        for left in range(0, len(flipped), 64):
            for i in range(64):
                block[i] = sets[top + i, left >> 6] if top + i < len(sets) else np.uint64(0)
            # Swap the off-diagonal quarters of the 64 x 64 block, then of each quarter, and so on.
            width, low = 32, np.uint64(0xFFFFFFFF)
            while width:
                for start in range(0, 64, 2 * width):
                    for i in range(start, start + width):
                        swapped = ((block[i] >> np.uint64(width)) ^ block[i + width]) & low
                        block[i] ^= swapped << np.uint64(width)
                        block[i + width] ^= swapped
                width >>= 1
                low ^= low << np.uint64(width)
            for i in range(min(64, len(flipped) - left)):
                flipped[left + i, top >> 6] = block[i]


class Scale(NamedTuple):
    """Weights as bit planes, so that their sum over a set takes a few population counts.

    An object's weight is the sum of `factors[p]` over the planes p that hold it.
    """

    planes: Words
    factors: Floats

    @classmethod
    def of(cls, weights: Array) -> Scale:
        """The bit planes of one weight per object, to a precision of 2^-53 of the largest."""
        planes, factors = [zeros(0, len(weights))], []
        for sign in (1, -1) if weights.min() < 0 else (1,):
            sizes = np.maximum(sign * weights.astype(float), 0)
            lowest = math.frexp(sizes.max())[1] - _DIGITS
            whole = np.ldexp(sizes, -lowest).astype(np.int64)
            used = int(np.bitwise_or.reduce(whole))
            for digit in (digit for digit in range(_DIGITS) if used >> digit & 1):
                planes.append(pack((whole & 1 << digit).astype(bool)[None]))
                factors.append(math.ldexp(sign, lowest + digit))
        return cls(np.concatenate(planes), np.array(factors))

    def weigh(self, sets: Words) -> Floats:
        """The total weight of each set."""
        totals = np.zeros(len(sets))
        map_slices(lambda it: _weigh(sets[it], *self, totals[it]), len(sets), self.planes.size / 8)
        return totals


@kernel
def _weigh(sets: Words, planes: Words, factors: Floats, totals: Floats) -> None:
    """Add the weight of set i to totals[i], given the `planes` and `factors` of a `Scale`.

    `sets` and `planes` must be contiguous, and padded to the same number of row blocks.
    """
    width = sets.shape[1] // simd.WORDS
    for i in range(len(sets)):
        for plane in range(len(planes)):
            tally = simd.empty()
            for t in range(width):
                shared = simd.load(sets, i * width + t) & simd.load(planes, plane * width + t)
                tally += simd.ones(shared)
            totals[i] += factors[plane] * simd.total(tally)


@inline
def is_subset(sets: Words, small: int, large: int) -> bool:
    """Whether line `small` of the bit matrix `sets` is a subset of line `large`."""
    extra = np.uint64(0)
    for w in range(sets.shape[1]):
        extra |= sets[small, w] & ~sets[large, w]
    return not extra


@inline
def copy_set(sets: Words, source: int, target: int) -> None:
    """Overwrite line `target` of the bit matrix `sets` with line `source`."""
    for w in range(sets.shape[1]):
        sets[target, w] = sets[source, w]


@inline
def keep_minimal(sets: Words, first: int, new: int) -> int:
    """Merge line `new` into the minimal sets from line `first` up to it, and return their end."""
    for old in range(first, new):
        if is_subset(sets, old, new):
            return new
    end = first
    for old in range(first, new + 1):
        if old == new or not is_subset(sets, new, old):
            copy_set(sets, old, end)
            end += 1
    return end
