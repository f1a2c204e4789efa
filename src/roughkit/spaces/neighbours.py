"""Each attribute's relation, between values rather than rows.

With values in rising order, the neighbours of a value are one stretch of values, under all forty
operators. Only two things break that: holes that match anything, and tables of similarities. So a
value's neighbours are a stretch, plus at most one listed set of codes.
"""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from roughkit import bits
from roughkit.arrays import Codes, Floats, Integers, Mask, Words
from roughkit.compiler import inline, kernel
from roughkit.execution import map_slices
from roughkit.spaces.dense import Dense
from roughkit.spaces.operators import Operator
from roughkit.spaces.values import Values

SLACK = 1 + 1e-9
LOW, HIGH, LISTED = range(3)


class Neighbours(NamedTuple):
    """Which distinct rows each attribute takes as alike. The decision is the last attribute."""

    codes: Codes
    starts: Integers
    spans: Codes
    """Per value: the stretch LOW:HIGH of value numbers, and its LISTED set, from 1; 0 is none."""
    list_starts: Integers
    lists: Mask
    """Per attribute, from `list_starts`: each listed set as one flag per code."""

    def is_equality(self) -> Mask:
        """For each attribute, whether only equal codes are alike."""
        loose = (self.spans[:, HIGH] - self.spans[:, LOW] != 1) | (self.spans[:, LISTED] > 0)
        return ~np.logical_or.reduceat(loose, self.starts[:-1])

    def stretches(self, attributes: Integers, xs: Integers) -> Codes:
        """Per attribute and row: the span of its value, in the attribute's own codes."""
        starts = self.starts[attributes, None]
        values = starts + self.codes.take(attributes[:, None] * self.codes.shape[1] + xs)
        spans = self.spans.take(values, axis=0)
        for side in LOW, HIGH:
            spans[:, :, side] -= starts.astype(np.int32)
        return spans

    def only(self, a: int) -> "Neighbours":
        """A copy of one attribute's part."""
        first, last = self.starts[a : a + 2]
        spans = self.spans[first:last] - np.array([first, first, 0], np.int32)
        starts = np.array([0, last - first])
        return gather(self.codes[[a]], starts, spans, {0: self.listed_sets(a)})

    def listed_sets(self, a: int) -> Mask:
        """The listed sets of one attribute, each as a flag per code."""
        lists = self.lists[self.list_starts[a] : self.list_starts[a + 1]]
        return lists.reshape(-1, self.starts[a + 1] - self.starts[a])

    def reach(self, attributes: Integers, xs: Integers) -> Codes:
        """The lowest code in each granule, then one past the highest: per attribute and row."""
        low, high, listed = self.stretches(attributes, xs).transpose(2, 0, 1)
        for j in np.flatnonzero(listed.any(axis=1)):
            sets = self.listed_sets(attributes[j])
            ends = sets.argmax(axis=1), sets.shape[1] - sets[:, ::-1].argmax(axis=1)
            widens = np.append(False, sets.any(axis=1))[listed[j]]
            np.minimum(low[j], ends[0][listed[j] - 1], out=low[j], where=widens, casting="unsafe")
            np.maximum(high[j], ends[1][listed[j] - 1], out=high[j], where=widens, casting="unsafe")
        return np.array([low, high])

    def separations(self, xs: Integers, ys: Integers) -> Words:
        """For each attribute but the decision, as bits: the pairs whose y it keeps from x."""
        result = np.empty((len(self.codes) - 1, -(-len(xs) // 64)), np.uint64)
        map_slices(
            lambda part: _separate(self, part.start, xs, ys, result[part]), len(result), len(xs)
        )
        return result


@inline
def alike(neighbours: Neighbours, a: int, x: int, y: int) -> bool:
    """Whether row y is in the granule of row x under attribute a."""
    codes, starts, spans, list_starts, lists = neighbours
    value, code = np.uint64(starts[a] + codes[a, np.uint64(x)]), codes[a, np.uint64(y)]
    low, high, listed = spans[value, LOW], spans[value, HIGH], spans[value, LISTED]
    inside = np.uint64(starts[a] + code - low) < np.uint64(high - low)
    if listed:
        inside |= lists[list_starts[a] + (listed - 1) * (starts[a + 1] - starts[a]) + code]
    return inside  # type: ignore[return-value]


@kernel
def _separate(
    neighbours: Neighbours, first: int, xs: Integers, ys: Integers, result: Words
) -> None:
    for i in range(len(result)):
        for w in range(result.shape[1]):
            word = np.uint64(0)
            for bit in range(64 if 64 * w + 64 <= len(xs) else len(xs) & 63):
                pair = np.uint64(64 * w + bit)
                apart = not alike(neighbours, first + i, xs[pair], ys[pair])
                word |= np.uint64(apart) << np.uint64(bit)
            result[i, w] = word


def tolerant_spans(values: Values, radii: Floats, cut_below: Mask) -> Codes:
    """The stretch of values within each value's radius and cuts. A hole is alone in its own."""
    spans = np.zeros((len(values.numbers), 3), np.int32)
    starts, numbers, radii = values.starts, values.numbers, radii * SLACK
    map_slices(
        lambda part: _within_radius(starts[part.start :], numbers, radii[part], cut_below, spans),
        len(radii),
        20 * len(numbers) / len(radii),
    )
    return spans


@kernel
def _within_radius(
    starts: Integers, numbers: Floats, radii: Floats, cut_below: Mask, spans: Codes
) -> None:
    for a in range(len(radii)):
        low = high = starts[a]
        while high < starts[a + 1]:  # a merge without a branch; each last write holds
            spans[np.uint64(low), HIGH], spans[np.uint64(high), LOW] = high, low
            is_near = numbers[np.uint64(high)] - numbers[np.uint64(low)] <= radii[a]
            joins = (low == high) | (is_near & ~cut_below[np.uint64(high)])
            low, high = low + (not joins), high + joins
        for v in range(low, high):
            spans[v, HIGH] = high


def relate_similar(similar: Mask, counts: Integers, reading: str, operator: Operator) -> Mask:
    """Apply an operator to a table of alike codes. Row c lists the neighbours of code c."""
    relation = similar.copy()
    relation[0, 0] = True
    if reading == "any":
        relation[0] = relation[:, 0] = True
    present = np.ix_(counts > 0, counts > 0)
    granules = operator.apply(Dense(bits.pack(relation[present]), counts[counts > 0]))
    relation[present] = bits.unpack(granules.sets, len(granules))
    relation[0] |= reading == "unknown"
    return relation


def joined(parts: Sequence[Neighbours]) -> Neighbours:
    """Single attributes, side by side."""
    starts = np.cumsum([0, *(len(it.spans) for it in parts)])
    spans = np.concatenate([it.spans for it in parts])
    for first, last in itertools.pairwise(starts.tolist()):
        for side in LOW, HIGH:
            spans[first:last, side] += first
    lists = {a: it.lists for a, it in enumerate(parts)}
    return gather(np.concatenate([it.codes for it in parts]), starts, spans, lists)


def gather(
    codes: Codes, starts: Integers, spans: Codes, listed: Mapping[int, Sequence[Mask] | Mask]
) -> Neighbours:
    """Put spans and the attributes' listed sets together."""
    lengths = np.zeros(len(starts), np.int64)
    lists = [np.zeros(0, bool)]
    for a in sorted(listed):
        lists.append(np.ravel(listed[a]))
        lengths[a + 1] = len(lists[-1])
    return Neighbours(codes, starts, spans, np.cumsum(lengths), np.concatenate(lists))
