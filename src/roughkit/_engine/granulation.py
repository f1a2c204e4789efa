"""The protocol of all back ends, a granule for each object, with partitions and simple wrappers."""

from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np

from roughkit._engine import bits
from roughkit._engine.bits import SetFamily
from roughkit.arrays import Array, Floats, Integers, Mask, Words
from roughkit.execution import report

_BLOCK_BITS = 1 << 26


def least_by(labels: Integers, degrees: Floats) -> Floats:
    """For each label, the least of its objects' degrees, which are at most 1."""
    least = np.ones(labels.max() + 1)
    np.minimum.at(least, labels, degrees)
    return least


class Granulation:
    """A granule for each of n objects, which are numbered from 0.

    A subclass must define `__len__` and `rows`. It may override the other methods for speed.
    """

    def __len__(self) -> int:
        raise NotImplementedError

    def rows(self, xs: Integers) -> Words:
        """The granules of the objects `xs`, as a bit matrix."""
        raise NotImplementedError

    def members(self, x: int) -> Integers:
        """The members of one object's granule, in rising order."""
        return np.flatnonzero(bits.unpack(self.rows(np.array([x]))[0], len(self)))

    def blocks(self, xs: Integers | None = None) -> Iterator[tuple[Integers, Words]]:
        """Yield the objects `xs`, by default all, with their granules, some megabytes at a time."""
        xs = np.arange(len(self)) if xs is None else xs
        step = max(64, _BLOCK_BITS // len(self))
        for start in range(0, len(xs), step):
            report("Scanning granules", start, len(xs))
            yield xs[start : start + step], self.rows(xs[start : start + step])

    def family(self) -> SetFamily:
        """All the granules at once. It takes n² bits."""
        return SetFamily(self.rows(np.arange(len(self))), len(self))

    def first_members(self) -> Integers:
        """The lowest member of each granule."""
        firsts = (bits.unpack(sets, len(self)).argmax(axis=1) for _, sets in self.blocks())
        return np.concatenate(list(firsts))

    def weigh(self, weights: Array, xs: Integers | None = None) -> Floats:
        """The sum of the weights over the granule of each object, or of each of `xs`."""
        scale = bits.Scale.of(weights)
        return np.concatenate([np.empty(0), *(scale.weigh(sets) for _, sets in self.blocks(xs))])

    def differences(self, degrees: Floats, weights: Floats) -> float:
        """The sum of |degrees[x] - degrees[y]|, times both weights, over all y in all granules."""
        parts = (
            bits.differences(sets, degrees[xs], degrees, weights) @ weights[xs]
            for xs, sets in self.blocks()
        )
        return float(sum(parts))

    def least(self, degrees: Floats) -> Floats:
        """The least of some degrees from 0 to 1 in each granule; 1 if the granule is empty."""
        order = np.argsort(degrees)
        rising, found = np.append(degrees[order], 1), []
        for xs, sets in self.blocks():
            flags = np.ones((len(xs), len(self) + 1), bool)
            flags[:, :-1] = bits.unpack(sets, len(self)).take(order, axis=1)
            found.append(rising[flags.argmax(axis=1)])
        return np.concatenate(found)

    def diagonal(self) -> Mask:
        """Which objects are in their own granule."""
        return np.concatenate([bits.holds(sets, xs) for xs, sets in self.blocks()])

    def as_partition(self) -> Partition | None:
        """The same granules as a partition, if they are known to form one."""
        return None

    def union(self, chosen: Mask) -> Mask:
        """The union of the chosen objects' granules."""
        union = bits.zeros(1, len(self))[0]
        for _, sets in self.blocks(np.flatnonzero(chosen)):
            union |= np.bitwise_or.reduce(sets, axis=0)
        return bits.unpack(union, len(self))

    def reach(self, chosen: Mask, *, backward: bool = False) -> Mask:
        """The objects that the chosen reach by following granules, the chosen included.

        With `backward`, the objects that reach the chosen.
        """
        reached, frontier = chosen.copy(), chosen
        while frontier.any():
            frontier = (self.weigh(frontier) > 0 if backward else self.union(frontier)) & ~reached
            reached |= frontier
        return reached

    def meet(self, other: Granulation) -> Granulation:
        """The intersection of each object's granules in the two granulations."""
        return _Combined(self, other, np.bitwise_and)

    def among(self, xs: Integers) -> Granulation:
        """The granules of the objects `xs`, cut down to those objects and numbered as they are."""
        if blocks := self.as_partition():
            return Partition(blocks.labels[xs])
        return _Among(self, xs)

    def join(self, other: Granulation) -> Granulation:
        """The union of each object's granules in the two granulations."""
        return _Combined(self, other, np.bitwise_or)


class _Combined(Granulation):
    """The intersection or the union of two granulations, computed on demand."""

    def __init__(self, first: Granulation, second: Granulation, combine: np.ufunc) -> None:
        self._first, self._second, self._combine = first, second, combine

    def __len__(self) -> int:
        return len(self._first)

    def rows(self, xs: Integers) -> Words:
        return self._combine(self._first.rows(xs), self._second.rows(xs))


class _Among(Granulation):
    """A granulation of other objects, each of which stands for one of an inner granulation."""

    def __init__(self, inner: Granulation, merged: Integers) -> None:
        self.inner, self.merged = inner, merged

    def __len__(self) -> int:
        return len(self.merged)

    def rows(self, xs: Integers) -> Words:
        holders = bits.transpose(self.inner.rows(self.merged[xs]), len(self.inner))
        return bits.transpose(holders[self.merged], len(xs))


class Partition(Granulation):
    """A partition, as a label from 0 for each object. An object's granule is its block."""

    def __init__(self, labels: Array) -> None:
        self.labels = labels

    @classmethod
    def of(cls, keys: Integers) -> Self:
        """The partition by equal keys, which are non-negative integers of any size."""
        if keys.max() >= 4 * len(keys):
            keys = np.unique(keys, return_inverse=True)[1]
        return cls(keys)

    @classmethod
    def by_columns(cls, columns: Iterable[Array], size: int) -> Self:
        """The indiscernibility classes of some columns of codes (Pawlak)."""
        keys = np.zeros(size, np.int64)
        for codes in columns:
            radix = int(codes.max()) + 1
            if int(keys.max()) * radix >= 2**62:
                keys = cls.of(keys).labels
            keys *= radix
            keys += codes
        return cls.of(keys)

    def __len__(self) -> int:
        return len(self.labels)

    def rows(self, xs: Integers) -> Words:
        """The blocks of the objects `xs`, as a bit matrix."""
        wanted, places = np.unique(self.labels[xs], return_inverse=True)
        members = np.flatnonzero(np.isin(self.labels, wanted))
        lines = np.searchsorted(wanted, self.labels[members])
        return bits.from_pairs(lines, members, len(wanted), len(self))[places]

    def weigh(self, weights: Array, xs: Integers | None = None) -> Floats:
        """The sum of the weights over the block of each object, or of each of `xs`."""
        totals: Array = np.bincount(self.labels, weights)
        return totals[self.labels if xs is None else self.labels[xs]]

    def differences(self, degrees: Floats, weights: Floats) -> float:
        """The weighted sum of |degree of x - degree of y| over the ordered pairs within a block."""
        order = np.lexsort((degrees, self.labels))
        sizes, labels, own = np.bincount(self.labels, weights), self.labels[order], weights[order]
        up_to = np.cumsum(own) - (np.cumsum(sizes) - sizes)[labels]
        return 2 * float(np.sum(degrees[order] * own * (2 * up_to - own - sizes[labels])))

    def least(self, degrees: Floats) -> Floats:
        """The least of some degrees from 0 to 1 in each object's block."""
        return least_by(self.labels, degrees)[self.labels]

    def diagonal(self) -> Mask:
        """Every object is in its own block."""
        return np.ones(len(self), bool)

    def numbered(self) -> tuple[Integers, Integers]:
        """The first object of each block, rising, and each object's block number in that order."""
        first = np.full(self.labels.max() + 1, len(self))
        np.minimum.at(first, self.labels, np.arange(len(self)))
        is_first = first[self.labels] == np.arange(len(self))
        return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[first[self.labels]]

    def as_partition(self) -> Self:
        """Itself."""
        return self

    def union(self, chosen: Mask) -> Mask:
        """The union of the chosen objects' blocks."""
        return self.weigh(chosen) > 0

    def meet(self, other: Granulation) -> Granulation:
        """The intersection of each object's block with its granule in `other`."""
        if blocks := other.as_partition():
            return self.by_columns([self.labels, blocks.labels], len(self))
        return super().meet(other)


class PartialPartition(Granulation):
    """A partition of only the `covered` objects. The others have an empty granule."""

    def __init__(self, labels: Integers, covered: Mask) -> None:
        self._blocks, self._covered = Partition(labels), covered

    def __len__(self) -> int:
        return len(self._covered)

    def rows(self, xs: Integers) -> Words:
        return self._blocks.rows(xs) * self._covered[xs, None]

    def weigh(self, weights: Array, xs: Integers | None = None) -> Floats:
        return self._blocks.weigh(weights * self._covered, xs)

    def union(self, chosen: Mask) -> Mask:
        return self._blocks.union(chosen & self._covered)


class Merged(_Among):
    """A granulation of distinct rows, expanded to the table's rows that they stand for."""

    def members(self, x: int) -> Integers:
        """The members of one row's granule."""
        return np.flatnonzero(self.union(np.arange(len(self)) == x))

    def weigh(self, weights: Array, xs: Integers | None = None) -> Floats:
        """The sum of the weights over the granule of each row, or of each of `xs`."""
        totals = self.inner.weigh(np.bincount(self.merged, weights))
        return totals[self.merged if xs is None else self.merged[xs]]

    def least(self, degrees: Floats) -> Floats:
        """The least of some degrees from 0 to 1 in each row's granule."""
        return self.inner.least(least_by(self.merged, degrees))[self.merged]

    def diagonal(self) -> Mask:
        """A row is always in its own granule."""
        return np.ones(len(self), bool)

    def union(self, chosen: Mask) -> Mask:
        """The union of the chosen rows' granules."""
        return self.inner.union(np.bincount(self.merged, chosen) > 0)[self.merged]

    def meet(self, other: Granulation) -> Granulation:
        """The intersection of each row's granules in the two granulations."""
        if isinstance(other, Merged) and np.array_equal(self.merged, other.merged):
            return Merged(self.inner.meet(other.inner), self.merged)
        return super().meet(other)
