"""Checking a set of attributes against the rows, by refining partitions instead of comparing pairs.

A partition is kept as its blocks that still hold two classes. Each is written as its length and
then its rows, and a row as its class in the high half of a word and its number in the low half.
"""

from typing import NamedTuple, Self

import numpy as np

from roughkit._engine.bits import ONE, keep_minimal
from roughkit.arrays import Codes, Integers, Words
from roughkit.compiler import inline

MOST_SAMPLED = 256
_HALF, _LOW = np.uint64(32), np.uint64(0xFFFFFFFF)
_COUNT, _CLASS_BITS = range(2)


class Partitions(NamedTuple):
    """The partitions along one path of a search, each refining the one before it."""

    codes: Codes
    """The code of each row, with a line per attribute."""
    blocks: Words
    """The partitions, one after the other."""
    starts: Integers
    """Where each level's partition starts in `blocks`."""
    tally: Words
    """Zeroed scratch with two entries for each code."""
    keys: Codes
    """Scratch with an entry for each row."""

    @classmethod
    def of(cls, codes: Codes, classes: Codes, levels: int) -> Self:
        """The first level: all rows in one block, unless they are all of one class."""
        size = len(classes) if len(classes) and classes.min() < classes.max() else 0
        blocks = np.empty(levels * (3 * size // 2 + 1), np.uint64)  # mostly never touched
        blocks[0], starts = size, np.zeros(levels + 1, np.int64)
        blocks[1 : size + 1] = classes[:size].astype(np.uint64) << _HALF
        blocks[1 : size + 1] |= np.arange(size, dtype=np.uint64)
        starts[1] = size + bool(size)
        tally = np.zeros((codes.max(initial=0) + 1, 2), np.uint64)
        return cls(codes, blocks, starts, tally, np.empty(size, np.int32))


@inline
def refine(partitions: Partitions, level: int, attribute: int) -> int:
    """Write the next level's partition, by splitting on one attribute. Return the work done."""
    codes, blocks, starts, tally, keys = partitions
    line, at, end = codes[attribute], np.uint64(starts[level]), np.uint64(starts[level + 1])
    out = end
    while at < end:
        size, at = blocks[at], at + ONE
        if size == 2:
            first, second = blocks[at], blocks[at + ONE]
            blocks[out], blocks[out + ONE], blocks[out + ONE + ONE] = size, first, second
            out += np.uint64(3 * (line[first & _LOW] == line[second & _LOW]))
            at += size
            continue
        for i in range(size):
            row = blocks[at + i]
            code = keys[i] = line[row & _LOW]
            tally[np.uint32(code), _COUNT] += ONE
            # With the class and its complement, a bit is set in both halves if two classes differ.
            tally[np.uint32(code), _CLASS_BITS] |= row >> _HALF | ~row & ~_LOW
        for i in range(size):
            own = tally[np.uint32(keys[i])]
            if own[_CLASS_BITS]:  # the first row with this code opens its block, or discards it
                is_mixed = own[_CLASS_BITS] & own[_CLASS_BITS] >> _HALF
                blocks[out], own[_CLASS_BITS] = own[_COUNT], 0
                own[_COUNT] = out + ONE if is_mixed else np.uint64(0)
                out += blocks[out] + ONE if is_mixed else np.uint64(0)
            if own[_COUNT]:
                blocks[own[_COUNT]] = blocks[at + i]
                own[_COUNT] += ONE
        for i in range(size):
            tally[np.uint32(keys[i]), _COUNT] = 0
        at += size
    starts[level + 2] = out
    return starts[level + 1] - starts[level]


@inline
def sample_sets(partitions: Partitions, level: int, sets: Words, first: int) -> int:
    """Write the discernibility sets of some conflicts of a level into `sets`, from line `first`.

    Only the minimal ones of the sample are kept, and the result is where they end. There is at
    least one if the level has a conflict. `sets` needs room for `MOST_SAMPLED` lines.
    """
    codes, blocks, starts, _, _ = partitions
    at, end, count = starts[level], starts[level + 1], first
    stride = 1 + (end - at) // min(MOST_SAMPLED - 1, 4 + int(np.sqrt(end - at)))
    due = at
    while at < end:
        last = at + np.int64(blocks[at])
        i = max(at + 1, due)
        while i < last:
            if blocks[i] >> _HALF == blocks[i + 1] >> _HALF:
                i += 1
                continue
            x, y = blocks[i] & _LOW, blocks[i + 1] & _LOW
            for w in range(sets.shape[1]):
                word = np.uint64(0)
                for a in range(64 * w, min(64 * w + 64, len(codes))):
                    word |= np.uint64(codes[a, x] != codes[a, y]) << np.uint64(a & 63)
                sets[count, w] = word
            count = keep_minimal(sets, first, count)
            i = due = i + stride
        at = last + 1
    return count
