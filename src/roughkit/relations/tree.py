"""A k-d tree for the nearest rows, since SciPy's takes neither categories nor missing values."""

import copy
from typing import NamedTuple

import numpy as np

from roughkit.arrays import NONE, Codes, Floats, Integers
from roughkit.compiler import inline, kernel
from roughkit.execution import map_slices
from roughkit.relations.attribute import SLACK
from roughkit.relations.distance import (
    MEAN,
    MEAN_SQUARE,
    Metric,
    combined,
    distances_to_range,
    gap_on,
)

_LEAF, _MOST_LEVELS = 64, 64
NO_CONCEPT = -1


class _Nodes(NamedTuple):
    """A tree, in which node 1 is the root and node k has the children 2k and 2k + 1.

    Attributes:
        metric: The metric.
        implicator: The kind by which a distance combines with a degree, or `NO_CONCEPT`.
        points: The points in the tree's order.
        boxes: Per node and attribute, the lowest and the highest value; NaN if one is missing.
        bounds: Leaf i holds the points bounds[i]:bounds[i + 1].
    """

    metric: Metric
    implicator: int
    points: Floats
    boxes: Floats
    bounds: Integers


class Pairs(NamedTuple):
    """The points that were found for some queries: those of query i at starts[i]:starts[i + 1]."""

    starts: Integers
    targets: Codes
    distances: Floats


class Tree:
    """A balanced k-d tree with a bounding box for each node.

    With an `implicator`, the last attribute is a concept, in which a point has the degree one minus
    its gap. A search then goes by the distance on the other attributes, combined with that degree.
    For a fuzzy similarity this is the implication from the similarity to the degree.

    Attributes:
        points: The points in the tree's order.
        order: The original index of each position.
    """

    def __init__(self, points: Floats, metric: Metric, implicator: int = NO_CONCEPT) -> None:
        width, size = points.shape
        self._leaf = _LEAF * min(max(1, width // 3), 8)  # in many dimensions, boxes rule out little
        depth = max(0, (size - 1) // self._leaf).bit_length()
        self.order, ends = np.arange(size), np.arange((1 << depth) + 1) * size >> depth
        for level in range(depth):
            bounds = ends[:: 1 << depth - level]
            groups = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
            keys = points[_widest(points, self.order, bounds)[groups], self.order]
            keys = keys - np.nanmin(keys, initial=0)
            top = np.nanmax(keys, initial=0) + 1  # missing values go last
            self.order = self.order[np.argsort(np.fmin(keys, top) + groups * (top + 1))]
        self.points = points.take(self.order, axis=1)
        # A box with a missing value is unbounded: the attribute may be left out of the distance.
        boxes = np.empty((2 << depth, width, 2))
        for side, extreme in enumerate((np.minimum, np.maximum)):
            edges = extreme.reduceat(self.points, ends[:-1], axis=1).T
            for level in range(depth, -1, -1):
                boxes[1 << level : 2 << level, :, side] = edges
                edges = extreme(edges[::2], edges[1::2])
        self._nodes = _Nodes(metric, implicator, self.points, boxes, ends)

    def _run(self, queries: Floats, limits: Floats, room: int, count: int = 0) -> tuple[int, Pairs]:
        found = Pairs(
            np.zeros(len(queries) + 1, np.int64), np.empty(room, np.int32), np.empty(room)
        )
        scratch = np.empty((3, max(_MOST_LEVELS, 2 * self._leaf))), np.empty(_MOST_LEVELS, np.int64)
        nearest = count, np.empty(self.points.shape[1] * bool(count))
        return _search(self._nodes, queries, limits, *scratch, found, *nearest), found

    def _cost(self) -> int:
        return self.points.shape[0] * min(self.points.shape[1], 20_000)

    def least(self, queries: Floats, limits: Floats, stage: str | None = None) -> Floats:
        """For each query, a line of scaled values: the least distance, or its limit if less."""
        found = limits.copy()
        map_slices(
            lambda it: self._run(queries[it], found[it], 0), len(found), self._cost(), stage=stage
        )
        return found

    def within(self, queries: Floats, limits: Floats, most: int) -> Pairs:
        """The positions of the points within each query's limit.

        It does as many queries, and at least one, as fit into about `most` pairs.
        """
        size = self.points.shape[1]
        done, found = self._run(queries, limits, size + min(most, size * len(queries)))
        count = found.starts[done]
        return Pairs(found.starts[: done + 1], found.targets[:count], found.distances[:count])

    def nearest(self, queries: Floats, count: int, *, is_plain: bool) -> tuple[Integers, Integers]:
        """For each query, the points no farther than its `count`-th nearest, up to rounding.

        Returns how many there are for each, and their original indices, concatenated. `is_plain`
        says that no value is missing on either side.
        """
        tree = copy.copy(self)
        tree._nodes = self._nodes._replace(metric=self._nodes.metric._replace(is_plain=is_plain))
        size, counts = self.points.shape[1], np.zeros(len(queries), np.int64)

        def search(part: slice) -> Integers:
            found, start = [], part.start
            while left := part.stop - start:
                own, room = queries[start : part.stop], size + 2 * count * left
                done, pairs = tree._run(own, np.full(left, np.inf), room, min(count, size))
                counts[start : start + done] = np.diff(pairs.starts[: done + 1])
                found.append(self.order[pairs.targets[: pairs.starts[done]]])
                start += done
            return np.concatenate(found)

        parts = map_slices(search, len(queries), self._cost(), stage="Granulating")
        return counts, np.concatenate([NONE, *parts])

    def pairs_within(self, limit: float, expected: float) -> tuple[Integers, Codes]:
        """For each point, the number of others within `limit`; and their positions, concatenated.

        Both follow the tree's order. `expected` is the likely number per point, and only sizes the
        buffers.
        """
        rows, counts = np.ascontiguousarray(self.points.T), np.zeros(len(self.order), np.int64)

        def search(part: slice) -> Codes:
            found, done = [], part.start
            while left := part.stop - done:
                limits, most = np.full(left, limit), int(2 * (1 + expected) * left)
                starts, targets, _ = self.within(rows[done : part.stop], limits, most)
                owners = np.arange(len(starts) - 1).repeat(np.diff(starts))
                is_other = targets != done + owners
                counts[done:][: len(starts) - 1] = np.bincount(owners, is_other, len(starts) - 1)
                found.append(targets[is_other])
                done += len(starts) - 1
            return np.concatenate(found)

        parts = map_slices(search, len(rows), self._cost(), stage="Finding similar rows")
        return counts, np.concatenate(parts)


def _widest(points: Floats, order: Integers, bounds: Integers) -> Integers:
    """For each group of points, the attribute in which a few pairs of them differ most."""
    picks = order[bounds[:-1, None] + np.diff(bounds)[:, None] * np.arange(32) // 32]
    steps = np.minimum(np.abs(points[:, picks[:, :16]] - points[:, picks[:, :15:-1]]), 1)
    return np.nansum(steps, axis=2).argmax(axis=0) if len(points) else np.zeros(len(picks), int)


@inline
def _to_box(tree: _Nodes, query: Floats, node: int) -> float:
    """A lower bound of the distance from a query to the points of a node."""
    metric, box, total, known = tree.metric, tree.boxes[node], 0.0, 0
    last = len(query) - (tree.implicator != NO_CONCEPT)
    for a in range(last):
        below, above = box[a, 0] - query[a], query[a] - box[a, 1]
        step = below if below > 0 else above if above > 0 else 0.0
        step = min(step, metric.caps[a]) * (metric.lines[a] < 0)
        total, known = combined(metric.kind, total, step), known + (query[a] == query[a])
    if metric.kind >= MEAN:
        return total / max(1, known) - 1e-12
    if last < len(query) and metric.lines[last] < 0:
        farthest = max(abs(box[last, 0] - query[last]), abs(box[last, 1] - query[last]))
        return combined(tree.implicator, total, 1 - min(farthest, 1.0))
    return total


@inline
def _keep_nearest(
    found: Pairs, first: int, end: int, count: int, slack: float, spare: Floats
) -> tuple[int, float]:
    """Of the entries first:end, keep those within `slack` times the `count`-th least distance.

    It returns where they end, and that limit. It selects in `spare`, by Hoare's method.
    """
    low, high = 0, end - first - 1
    for i in range(high + 1):
        spare[i] = found.distances[first + i]
    while low < high:
        pivot, below = spare[(low + high) >> 1], low
        for i in range(low, high + 1):  # without branches: first the smaller, then the equal
            spare[i], spare[below] = spare[below], spare[i]
            below += spare[below] < pivot
        if count <= below:
            high = below - 1
            continue
        for i in range(below, high + 1):
            spare[i], spare[below] = spare[below], spare[i]
            below += spare[below] <= pivot
        low = below if count > below else high
    limit, kept = spare[count - 1] * slack, first
    for i in range(first, end):
        found.targets[kept], found.distances[kept] = found.targets[i], found.distances[i]
        kept += found.distances[kept] <= limit
    return kept, limit


@kernel
def _search(
    tree: _Nodes,
    queries: Floats,
    limits: Floats,
    scratch: Floats,
    stack: Integers,
    found: Pairs,
    count: int,
    spare: Floats,
) -> int:
    """Find the points within each query's limit, and return the number of queries that it did.

    It stops before a query if `found` has no room for all points. If `found` has no room at all, it
    lowers each limit to the least distance instead. `scratch` needs three rows as long as the
    largest leaf, and both it and `stack` need an entry per level of the tree. With a `count`, only
    so many nearest points and their ties are kept, and `spare` needs an entry per point.
    """
    metric, implicator, points, _, bounds = tree
    leaves, sums, floors, filled = len(bounds) - 1, scratch[0], scratch[2], 0
    last, is_listing = queries.shape[1] - (implicator != NO_CONCEPT), len(found.targets) > 0
    slack = SLACK * SLACK if metric.kind == MEAN_SQUARE else SLACK
    for i, query in enumerate(queries):
        due = filled + count
        if is_listing and filled + points.shape[1] > len(found.targets):
            return i
        limit, waiting, stack[0], floors[0] = limits[i], 1, 1, -1.0
        while waiting:
            waiting -= 1
            node = stack[waiting]
            if floors[waiting] > limit or (floors[waiting] == limit and not is_listing):
                continue
            if node < leaves:
                left, right = _to_box(tree, query, 2 * node), _to_box(tree, query, 2 * node + 1)
                turn = (is_listing and not count) or left <= right  # the nearer child goes on top
                stack[waiting + turn], stack[waiting + 1 - turn] = 2 * node, 2 * node + 1
                floors[waiting + turn], floors[waiting + 1 - turn] = left, right
                waiting += 2
                continue
            first, end = bounds[node - leaves], bounds[node - leaves + 1]
            distances_to_range(metric, query[:last], points, first, end, sums, scratch[1])
            totals = sums
            if last < len(query):
                totals, line, own = scratch[1], points[last, first:end], query[last]
                for j in range(len(line)):
                    totals[j] = combined(
                        implicator, sums[j], 1 - gap_on(metric, last, own, line[j])
                    )
            for j in range(np.uint64(end - first if is_listing else 0)):
                at = np.uint64(filled)
                found.targets[at], found.distances[at] = first + np.int64(j), sums[j]
                filled += totals[j] <= limit
            for j in range(np.uint64(0 if is_listing else end - first)):
                limit = totals[j] if totals[j] < limit else limit
            if count and filled >= due:
                filled, limit = _keep_nearest(found, found.starts[i], filled, count, slack, spare)
                due = filled + (filled - found.starts[i]) // 2 + 1
        if count:
            filled, limit = _keep_nearest(found, found.starts[i], filled, count, slack, spare)
        limits[i], found.starts[i + 1] = limit, filled
    return len(queries)
