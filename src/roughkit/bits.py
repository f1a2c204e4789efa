"""Packed sets. A bit matrix has one set per row, padded with zeros to whole tiles."""

import math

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


def sizes(sets: Words) -> Array:
    """The number of members of each set."""
    return np.bitwise_count(sets).sum(axis=-1, dtype=np.int64)


def transpose(sets: Words, size: int) -> Words:
    """For each of the `size` objects, the rows that hold it."""
    flipped = zeros(size, len(sets))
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
    """Sums fixed weights over packed sets, four objects at a look-up."""

    def __init__(self, weights: Array) -> None:
        padded = np.zeros(tiles_for(len(weights)) * tile.BITS)
        padded[: len(weights)] = weights
        self._sums = np.einsum("ij,jk->ik", padded.reshape(-1, 4), _NIBBLES)

    def weigh(self, sets: Words) -> Floats:
        """The total weight of each set."""
        totals = np.empty(len(sets))
        map_slices(
            lambda part: _weigh(sets[part], self._sums, totals[part]), len(sets), 4 * sets.shape[1]
        )
        return totals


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
