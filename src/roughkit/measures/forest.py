"""Each row's class shares among similar rows, from the random trees that were grown without it.

The trees are extremely randomized ones (Geurts, Ernst and Wehenkel, Machine Learning 63, 2006). A
leaf is a granule, and its shares are smoothed towards those of its parent.
"""

import threading
from typing import Any, NamedTuple

import numpy as np

from roughkit.arrays import Array, Codes, Floats, Mask
from roughkit.compiler import inline, kernel, scramble
from roughkit.execution import map_slices

_MOST_TRAINING_ROWS, _MOST_RATED_ROWS, _DEEPEST = 100_000, 128, 60
_KEPT_TREES = 8
_UNIT = 1 << 20  # shares are summed as integers, so that their order cannot matter


class Cells(NamedTuple):
    """The rows from which trees are grown, in a pseudo-random order."""

    bins: Array
    """A byte per attribute and row; 0 for a missing value."""
    is_ordered: Mask
    classes: Codes
    """Each row's class, from 0."""


class Forest(NamedTuple):
    """How to grow some trees."""

    trees: int
    folds: int
    """Each row is held out of one in every so many trees."""
    tries: int
    """The number of random splits of which a node takes the best."""
    smallest: int
    """A node with at most so many training rows is a leaf."""
    smoothing: float
    """A parent's shares count as so many rows in its child."""
    seed: int

    def held_out_shares(self, cells: Cells) -> tuple[Floats, Codes]:
        """Each row's share of each class; and for the first trees, the position of its leaf."""
        size, count = len(cells.classes), int(cells.classes.max()) + 1
        total, adding = np.zeros((size, count), np.int32), threading.Lock()
        leaves = np.empty((min(self.trees, _KEPT_TREES), size), np.int32)

        def grow(part: slice) -> None:
            sums, unkept, scratch = np.zeros_like(total), leaves[0].copy(), _Scratch.of(size, count)
            for tree in range(part.start, part.stop):
                _grow(
                    cells, self, tree, scratch, sums, leaves[tree] if tree < len(leaves) else unkept
                )
            with adding:
                np.add(total, sums, out=total)

        map_slices(grow, self.trees, 20 * size * (10 + self.tries), stage="Judging the labels")
        return total / total.sum(axis=1, keepdims=True), leaves


class _Scratch(NamedTuple):
    rows: Codes
    """The training rows, and after them the held-out ones; those of a node are consecutive."""
    spare: Codes
    rated: Codes
    """The rows on which a node's splits are rated, and their classes."""
    stack: Codes
    """For each waiting node, the bounds of its two runs of `rows`, and its depth."""
    shares: Floats
    """The shares of the classes at each depth of the current path."""
    counts: Codes
    """The size of each class in a node, among its rated rows, and on one side of a split."""

    @classmethod
    def of(cls, size: int, count: int) -> _Scratch:
        shapes = size, size, (2, _MOST_RATED_ROWS), (_DEEPEST + 2, 5), (3, count)
        rows, spare, rated, stack, counts = (np.empty(it, np.int32) for it in shapes)
        return cls(rows, spare, rated, stack, np.full((_DEEPEST + 2, count), 1 / count), counts)


@inline
def _below(state: Any, count: int) -> int:
    """A pseudo-random number from 0 up to `count`, which is excluded."""
    scaled = (scramble(state) >> np.uint64(32)) * np.uint64(count) >> np.uint64(32)
    return np.int64(scaled)  # type: ignore[return-value]


@inline
def _is_inside(value: np.uint8, low: np.uint8, span: np.uint8) -> bool:
    """Whether a bin lies from `low` to `low + span`."""
    return np.uint8(value - low) <= span  # type: ignore[return-value]


@inline
def _divide(
    scratch: _Scratch, start: int, end: int, line: Array, low: np.uint8, span: np.uint8
) -> int:
    """Move those of some `rows` that are inside a split to the front, and return where they end."""
    rows, spare, left, right = scratch.rows, scratch.spare, np.uint64(start), np.uint64(0)
    for i in range(np.uint64(start), np.uint64(end)):
        x = rows[left] = spare[right] = rows[i]
        is_inside = _is_inside(line[np.uint32(x)], low, span)
        left, right = left + np.uint64(is_inside), right + np.uint64(not is_inside)
    for j in range(right):
        rows[left + np.uint64(j)] = spare[j]
    return np.int64(left)  # type: ignore[return-value]


@inline
def _choose(
    cells: Cells, scratch: _Scratch, size: int, tries: int, state: Any
) -> tuple[int, np.uint8, np.uint8]:
    """The purest of some random splits of the `size` rated rows, by Gini's index.

    A split is an attribute, or -1 for none, and a range of its bins: one value, or those up to the
    middle between two rows, with or without the missing ones.
    """
    rated, total, left = scratch.rated, scratch.counts[1], scratch.counts[2]
    best, choice, found = 0.0, (-1, np.uint8(0), np.uint8(0)), 0
    for attempt in range(4 * tries):
        a = _below(state + 3 * attempt, len(cells.bins))
        line = cells.bins[a]
        value = line[rated[0, _below(state + 3 * attempt + 1, size)]]
        low, span = value, np.uint8(0)
        if cells.is_ordered[a] and value:
            other = line[rated[0, _below(state + 3 * attempt + 2, size)]]
            low = np.uint8(attempt & 1)
            span = np.uint8((np.int64(value) + (other if other else value)) // 2 - low)
        for k in range(len(left)):
            left[k] = 0
        inside = 0
        for i in range(np.uint64(size)):
            hit = _is_inside(line[np.uint32(rated[0, i])], low, span)
            left[np.uint32(rated[1, i])] += hit
            inside += hit
        if 0 < inside < size:
            near = far = 0
            for k in range(len(left)):
                near += left[k] * left[k]
                far += (total[k] - left[k]) * (total[k] - left[k])
            purity = near / inside + far / (size - inside)
            if purity > best:
                best, choice = purity, (a, low, span)
            found += 1
            if found == tries:
                break
    return choice


@inline
def _hold_out(forest: Forest, tree: int, scratch: _Scratch) -> int:
    """Fill `rows` for a tree, and return where its training rows end.

    The tree is grown on all folds but one; or, on a large table, on just one of more folds.
    """
    rows, spare = scratch.rows, scratch.spare
    state = np.int64(scramble((forest.seed << 20) + tree // forest.folds) >> np.uint64(2))
    folds = max(forest.folds, len(rows) // _MOST_TRAINING_ROWS)
    training = held = 0
    for x in range(len(rows)):
        is_own = _below(state + x, folds) == tree % forest.folds
        is_training = is_own if folds > forest.folds else not is_own
        rows[training] = spare[held] = x
        training, held = training + is_training, held + (not is_training)
    for i in range(held):
        rows[training + i] = spare[i]
    return training


@inline
def _push(stack: Codes, top: int, start: int, end: int, first: int, last: int, depth: int) -> None:
    """Write a node into a line of the stack."""
    node = stack[top]
    node[0], node[1], node[2], node[3], node[4] = start, end, first, last, depth


@kernel
def _grow(
    cells: Cells, forest: Forest, tree: int, scratch: _Scratch, sums: Codes, leaves: Codes
) -> None:
    """Grow one tree, and add to `sums` the shares in the leaf of each row that was held out.

    `leaves` receives a number for each row's leaf. Leaves with close numbers are close in the tree.
    """
    rows, _, rated, stack, shares, counts = scratch
    training, classes = _hold_out(forest, tree, scratch), sums.shape[1]
    state, top = np.int64(scramble(~((forest.seed << 20) + tree)) >> np.uint64(2)), 0
    _push(stack, top, 0, training, training, len(rows), 0)
    while top >= 0:
        node = stack[top]
        start, end, first, last, depth = node[0], node[1], node[2], node[3], node[4]
        size, largest = end - start, 0
        for k in range(classes):
            counts[0, k] = counts[1, k] = 0
        for i in range(np.uint64(start), np.uint64(end)):
            counts[0, np.uint32(cells.classes[np.uint32(rows[i])])] += 1
        for k in range(classes):
            smoothed = counts[0, k] + forest.smoothing * shares[depth, k]
            shares[depth + 1, k] = smoothed / (size + forest.smoothing)
            largest = max(largest, counts[0, k])
        a, low, span = -1, np.uint8(0), np.uint8(0)
        if first < last and size > max(forest.smallest, largest) and depth < _DEEPEST:
            taken = min(size, _MOST_RATED_ROWS)
            offset = start + _below(state, size - taken + 1)
            for i in range(taken):
                rated[0, i], rated[1, i] = rows[offset + i], cells.classes[rows[offset + i]]
                counts[1, rated[1, i]] += 1
            a, low, span = _choose(cells, scratch, taken, forest.tries, state + 1)
            state += 1 + 12 * forest.tries
        if a >= 0:
            middle = _divide(scratch, start, end, cells.bins[a], low, span)
            between = _divide(scratch, first, last, cells.bins[a], low, span)
            _push(stack, top, start, middle, first, between, depth + 1)
            _push(stack, top + 1, middle, end, between, last, depth + 1)
            top += 1
            continue
        for i in range(start, end):
            leaves[rows[i]] = start
        for i in range(first, last):
            leaves[rows[i]] = start
            for k in range(classes):
                sums[rows[i], k] += np.int32(shares[depth + 1, k] * _UNIT)
        top -= 1
