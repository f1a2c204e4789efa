"""Packed sets. A bit matrix has one set per row, padded with zeros to whole tiles."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from roughkit import tile
from roughkit.arrays import Array, Floats, Mask, Words
from roughkit.compiler import kernel
from roughkit.execution import map_slices

ONE = np.uint64(1)
_NIBBLES = ((np.arange(16) >> np.arange(4)[:, None]) & 1).astype(np.float64)


def tiles_for(size: int) -> int:
    """The number of tiles that hold `size` bits."""
    return -(-size // tile.BITS)


def zeros(rows: int, size: int) -> Words:
    """`rows` empty sets over `size` objects, aligned to cache lines."""
    shape = rows, tiles_for(size) * tile.WORDS
    buffer = np.zeros(math.prod(shape) + 8, np.uint64)
    start = -buffer.__array_interface__["data"][0] % 64 // 8
    return buffer[start : start + math.prod(shape)].reshape(shape)


def pack(masks: Mask) -> Words:
    """The bit matrix of a Boolean matrix."""
    packed = np.packbits(masks, axis=1, bitorder="little")
    sets = zeros(*masks.shape)
    sets.view(np.uint8)[:, : packed.shape[1]] = packed
    return sets


def from_pairs(lines: Array, members: Array, rows: int, size: int) -> Words:
    """The bit matrix of `rows` sets over `size` objects in which each line has its member."""
    sets, members = zeros(rows, size), members.astype(np.uint64)
    np.bitwise_or.at(sets, (lines, members >> 6), ONE << (members & 63))
    return sets


def unpack(sets: Words, size: int) -> Mask:
    """The Boolean form of one set or of a bit matrix."""
    return np.unpackbits(sets.view(np.uint8), axis=-1, count=size, bitorder="little").view(bool)


def members(sets: Words, size: int) -> Iterator[list[int]]:
    """The members of each set, rising."""
    step = max(1, (1 << 22) // max(1, size))
    for start in range(0, len(sets), step):
        part = sets[start : start + step]
        flat = np.nonzero(unpack(part, size))[1].tolist()
        ends = np.cumsum(sizes(part)).tolist()
        yield from (flat[begin:end] for begin, end in itertools.pairwise([0, *ends]))


def sizes(sets: Words) -> Array:
    """The number of members of each set."""
    return np.bitwise_count(sets).sum(axis=-1, dtype=np.int64)


def holds(sets: Words, objects: Array) -> Mask:
    """Whether each set holds its own one of `objects`."""
    places = objects.astype(np.uint64)
    return (sets[np.arange(len(sets)), places >> 6] >> (places & 63) & ONE).astype(bool)


def distances(some: Words, others: Words) -> Array:
    """For each of some sets and each of the others, how many objects lie in just one of the two."""
    counts = np.empty((len(some), len(others)), np.int32)
    _count_apart(np.ascontiguousarray(some), others, counts)
    return counts


@kernel
def _count_apart(some: Words, others: Words, counts: Array) -> None:
    width = some.shape[1] // tile.WORDS
    for j in range(len(others)):
        for i in range(len(some)):
            tally = tile.empty()
            for t in range(width):
                tally += tile.ones(
                    tile.load(some, i * width + t) ^ tile.load(others, j * width + t)
                )
            counts[i, j] = tile.total(tally)


def differences(sets: Words, own: Floats, degrees: Floats) -> float:
    """The sum, over each set and each member, of |the set's own degree - the member's|."""
    totals = np.zeros(len(sets))
    map_slices(lambda it: _differ(sets[it], own[it], degrees, totals[it]), len(sets), len(degrees))
    return float(totals.sum())


@kernel
def _differ(sets: Words, own: Floats, degrees: Floats, totals: Floats) -> None:
    for i in range(len(sets)):
        for w in range(sets.shape[1]):
            word, part = sets[i, w], 0.0
            while word:
                part += abs(own[i] - degrees[64 * w + tile.lowest(word)])
                word &= word - ONE
            totals[i] += part


def transpose(sets: Words, size: int, *, padded: bool = True) -> Words:
    """For each of the `size` objects, the rows that hold it; in whole words if not `padded`."""
    flipped = zeros(size, len(sets)) if padded else np.zeros((size, -(-len(sets) // 64)), np.uint64)
    _transpose(sets, flipped, np.empty(64, np.uint64))
    return flipped


@kernel
def _transpose(sets: Words, flipped: Words, block: Words) -> None:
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


class Scale:
    """Sums fixed weights over packed sets."""

    def __init__(self, weights: Array) -> None:
        padded = np.zeros(tiles_for(len(weights)) * tile.BITS)
        padded[: len(weights)] = weights
        whole = padded.astype(np.int64)
        self._is_whole = bool((whole == padded).all() and 0 <= whole.min() <= whole.max() < 256)
        if self._is_whole:  # count each binary digit of the weights at once
            digits = np.arange(int(whole.max()).bit_length())[:, None]
            self._table: Array = pack((whole >> digits & 1).astype(bool))
        else:  # look up four objects at a time
            self._table = np.einsum("ij,jk->ik", padded.reshape(-1, 4), _NIBBLES)

    def weigh(self, sets: Words) -> Floats:
        """The total weight of each set."""
        totals = np.empty(len(sets))
        add, cost = (_weigh_whole, 0.3) if self._is_whole else (_weigh, 4)
        map_slices(
            lambda it: add(sets[it], self._table, totals[it]), len(sets), cost * sets.shape[1]
        )
        return totals


@kernel
def _weigh_whole(sets: Words, digits: Words, totals: Floats) -> None:
    width = sets.shape[1] // tile.WORDS
    for i in range(len(sets)):
        tally = tile.empty()
        for t in range(width):
            members = tile.load(sets, i * width + t)
            for digit in range(len(digits)):
                tally += tile.shifted(
                    tile.ones(members & tile.load(digits, digit * width + t)), digit
                )
        totals[i] = tile.total(tally)


@kernel
def _weigh(sets: Words, sums: Floats, totals: Floats) -> None:
    for i in range(len(sets)):
        total = 0.0
        for w in range(sets.shape[1]):
            word = sets[i, w]
            if word:
                part = 0.0
                for k in range(16):
                    part += sums[16 * w + k, (word >> np.uint64(4 * k)) & np.uint64(15)]
                total += part
        totals[i] = total
