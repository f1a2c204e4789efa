"""Each attribute's relation, stored between values rather than rows.

With values in rising order, the neighbors of a value form one interval of values, under all forty
operators. Missing values that match anything break that, and so do relations given as a matrix,
such as similarity tables. So a value's neighbors are stored as an interval, plus at most one
exception set of further codes.
"""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from roughkit._engine import bits
from roughkit._engine.matrix import BitMatrix
from roughkit.arrays import Codes, Floats, Integers, Mask, Words
from roughkit.compiler import inline, kernel
from roughkit.execution import map_slices
from roughkit.relations.attribute import SLACK
from roughkit.relations.learning import Values
from roughkit.relations.operators import Operator

LOW, HIGH, EXCEPTIONS = range(3)


class AttributeRelations(NamedTuple):
    """The relation of each attribute on the distinct rows. The decision is the last attribute."""

    codes: Codes
    """The code of each row, with a line per attribute."""
    starts: Integers
    """The first value number of each attribute, and then the number of all values."""
    intervals: Codes
    """Per value: its interval LOW:HIGH of value numbers, and its exception set, from 1, or 0."""
    exception_starts: Integers
    exception_sets: Mask
    """Per attribute, from `exception_starts` on: each exception set as one flag per code."""

    def is_equality(self) -> Mask:
        """For each attribute, whether only equal codes are related."""
        loose = (self.intervals[:, HIGH] - self.intervals[:, LOW] != 1) | (
            self.intervals[:, EXCEPTIONS] > 0
        )
        return ~np.logical_or.reduceat(loose, self.starts[:-1])

    def intervals_of(self, attributes: Integers, xs: Integers) -> Codes:
        """Per attribute and row: its line of `intervals`, with codes in place of value numbers."""
        starts = self.starts[attributes, None]
        values = starts + self.codes.take(attributes[:, None] * self.codes.shape[1] + xs)
        intervals = self.intervals.take(values, axis=0)
        for side in LOW, HIGH:
            intervals[:, :, side] -= starts.astype(np.int32)
        return intervals

    def only(self, a: int) -> AttributeRelations:
        """A copy of one attribute's part."""
        first, last = self.starts[a : a + 2]
        intervals = self.intervals[first:last] - np.array([first, first, 0], np.int32)
        starts = np.array([0, last - first])
        return gather(self.codes[[a]], starts, intervals, {0: self.exceptions_of(a)})

    def exceptions_of(self, a: int) -> Mask:
        """The exception sets of one attribute, each as a flag per code."""
        exception_sets = self.exception_sets[
            self.exception_starts[a] : self.exception_starts[a + 1]
        ]
        return exception_sets.reshape(-1, self.starts[a + 1] - self.starts[a])

    def reach(self, attributes: Integers, xs: Integers) -> Codes:
        """The lowest code in each granule, then one past the highest: per attribute and row."""
        low, high, exceptions = self.intervals_of(attributes, xs).transpose(2, 0, 1)
        for j in np.flatnonzero(exceptions.any(axis=1)):
            sets = self.exceptions_of(attributes[j])
            ends = sets.argmax(axis=1), sets.shape[1] - sets[:, ::-1].argmax(axis=1)
            widens = np.append(False, sets.any(axis=1))[exceptions[j]]
            np.minimum(
                low[j], ends[0][exceptions[j] - 1], out=low[j], where=widens, casting="unsafe"
            )
            np.maximum(
                high[j], ends[1][exceptions[j] - 1], out=high[j], where=widens, casting="unsafe"
            )
        return np.array([low, high])

    def discerns(self, a: int, xs: Integers, ys: Integers) -> Mask:
        """For each i, whether attribute a keeps ys[i] out of the granule of xs[i]."""
        result = np.empty((1, -(-len(xs) // 64)), np.uint64)
        _separate(self, a, xs, ys, result)
        return bits.unpack(result[0], len(xs))

    def discerning(self, xs: Integers, ys: Integers) -> Words:
        """Per attribute but the decision, as bits: the i with ys[i] outside xs[i]'s granule."""
        result = np.empty((len(self.codes) - 1, -(-len(xs) // 64)), np.uint64)
        map_slices(
            lambda part: _separate(self, part.start, xs, ys, result[part]), len(result), len(xs)
        )
        return result


@inline
def alike(relations: AttributeRelations, a: int, x: int, y: int) -> bool:
    """Whether row y is in the granule of row x under attribute a."""
    codes, starts, intervals, exception_starts, exception_sets = relations
    value, code = np.uint64(starts[a] + codes[a, np.uint64(x)]), codes[a, np.uint64(y)]
    low, high, exceptions = (
        intervals[value, LOW],
        intervals[value, HIGH],
        intervals[value, EXCEPTIONS],
    )
    inside = np.uint64(starts[a] + code - low) < np.uint64(high - low)
    if exceptions:
        inside |= exception_sets[
            exception_starts[a] + (exceptions - 1) * (starts[a + 1] - starts[a]) + code
        ]
    return inside  # type: ignore[return-value]


@kernel
def _separate(
    relations: AttributeRelations, first: int, xs: Integers, ys: Integers, result: Words
) -> None:
    """Set bit p of result[i] to whether attribute `first + i` keeps ys[p] out of xs[p]'s granule.

    `result` must have just enough words per line for the pairs. All of them are overwritten.
    """
    for i in range(len(result)):
        for w in range(result.shape[1]):
            word = np.uint64(0)
            for bit in range(64 if 64 * w + 64 <= len(xs) else len(xs) & 63):
                pair = np.uint64(64 * w + bit)
                apart = not alike(relations, first + i, xs[pair], ys[pair])
                word |= np.uint64(apart) << np.uint64(bit)
            result[i, w] = word


def tolerance_intervals(values: Values, radii: Floats, cut_below: Mask) -> Codes:
    """Per value, the interval of values within its radius and not beyond a cut.

    The interval of a missing value or a category holds only itself.
    """
    intervals = np.zeros((len(values.numbers), 3), np.int32)
    starts, numbers, radii = values.starts, values.numbers, radii * SLACK
    map_slices(
        lambda part: _within_radius(
            starts[part.start :], numbers, radii[part], cut_below, intervals
        ),
        len(radii),
        20 * len(numbers) / len(radii),
    )
    return intervals


@kernel
def _within_radius(
    starts: Integers, numbers: Floats, radii: Floats, cut_below: Mask, intervals: Codes
) -> None:
    """Write LOW and HIGH into `intervals` for each value of the first `len(radii)` attributes.

    `numbers` must rise within an attribute, and `radii` must include the slack. `cut_below[v]`
    marks a cut between the values v - 1 and v. A value or radius that is NaN gives an interval of
    one value.
    """
    for a in range(len(radii)):
        low = high = starts[a]
        while high < starts[a + 1]:  # two pointers, branch-free: the last write is the right one
            intervals[np.uint64(low), HIGH], intervals[np.uint64(high), LOW] = high, low
            is_near = numbers[np.uint64(high)] - numbers[np.uint64(low)] <= radii[a]
            joins = (low == high) | (is_near & ~cut_below[np.uint64(high)])
            low, high = low + (not joins), high + joins
        for v in range(low, high):
            intervals[v, HIGH] = high


def granules_of_values(related: Mask, counts: Integers, semantics: str, operator: Operator) -> Mask:
    """Add the missing value to a relation between known values, and apply an operator.

    Line c of the result is the granule of code c. This is the definition that the intervals follow.
    """
    relation = np.pad(related, (1, 0), constant_values=semantics == "any")
    relation[0, 0] = True
    present = np.ix_(counts > 0, counts > 0)
    granules = operator.apply(BitMatrix(bits.pack(relation[present]), counts[counts > 0]))
    relation[present] = bits.unpack(granules.sets, len(granules))
    relation[0] |= semantics == "unknown"
    return relation


def joined(parts: Sequence[AttributeRelations]) -> AttributeRelations:
    """Concatenate relations of one attribute each."""
    starts = np.cumsum([0, *(len(it.intervals) for it in parts)])
    intervals = np.concatenate([it.intervals for it in parts])
    for first, last in itertools.pairwise(starts.tolist()):
        for side in LOW, HIGH:
            intervals[first:last, side] += first
    exception_sets = {a: it.exception_sets for a, it in enumerate(parts)}
    return gather(np.concatenate([it.codes for it in parts]), starts, intervals, exception_sets)


def gather(
    codes: Codes,
    starts: Integers,
    intervals: Codes,
    exceptions: Mapping[int, Sequence[Mask] | Mask],
) -> AttributeRelations:
    """Assemble `AttributeRelations` from intervals and the exception sets of each attribute."""
    lengths = np.zeros(len(starts), np.int64)
    exception_sets = [np.zeros(0, bool)]
    for a in sorted(exceptions):
        exception_sets.append(np.ravel(exceptions[a]))
        lengths[a + 1] = len(exception_sets[-1])
    return AttributeRelations(
        codes, starts, intervals, np.cumsum(lengths), np.concatenate(exception_sets)
    )
