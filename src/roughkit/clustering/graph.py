"""A partial tolerance, in the form that the optimizer works on."""

from typing import NamedTuple

import numpy as np

from roughkit.arrays import Codes, Floats, Integers
from roughkit.compiler import inline, kernel
from roughkit.relations.distance import MEAN, combined, gap


class Geometry(NamedTuple):
    """Points that are dissimilar beyond a distance. Such pairs are computed, not stored.

    Attributes:
        points: Points by attributes, scaled as `Gower` scales them. It has no rows if the graph has
            no geometry.
        copies: The number of objects at each point.
        limit: The largest mean, or mean square, of the differences that is not dissimilar.
        kind: Which of the two it is, as a `Metric` says.
    """

    points: Floats
    copies: Integers
    limit: float
    kind: int


NO_GEOMETRY = Geometry(np.empty((0, 0)), np.empty(0, np.int64), 0.0, MEAN)


class Graph(NamedTuple):
    """A weighted graph in compressed sparse rows, whose nodes each stand for some objects.

    Putting two nodes into one cluster lowers the cost by the weight of their edge, minus the
    product of their charges, minus their dissimilar pairs in the geometry. If every pair that is
    not similar is dissimilar, an object has charge 1 and a similar pair has weight 2. Otherwise all
    charges are 0.

    Attributes:
        starts: The edges of node x are starts[x]:starts[x + 1]. Each is stored in both directions.
        targets: The other node of each edge.
        weights: The weight of each edge.
        charges: The charge of each node.
        point_starts: The offsets of each node's entries in `points`.
        points: The nodes' points, as indices into the geometry, if there is one.
    """

    starts: Integers
    targets: Codes
    weights: Integers
    charges: Integers
    point_starts: Integers
    points: Codes


def plain_graph(starts: Integers, targets: Codes, weights: Integers, charge: int) -> Graph:
    """An uncontracted graph, in which node x has point x and all nodes have the same charge."""
    size = len(starts) - 1
    nodes = np.arange(size + 1)
    return Graph(
        starts, targets, weights, np.full(size, charge), nodes, nodes[:-1].astype(np.int32)
    )


def from_edges(xs: Integers, ys: Integers, weights: Integers, size: int, charge: int) -> Graph:
    """The graph of some edges. An edge may be repeated, in either direction, with one weight."""
    starts = np.concatenate(
        ([0], np.cumsum(np.bincount(xs, None, size) + np.bincount(ys, None, size)))
    )
    targets, own = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.int64)
    kept = _link(xs, ys, weights, starts, starts[:-1].copy(), targets, own)
    return plain_graph(starts, targets[:kept], own[:kept], charge)


@kernel
def _link(
    xs: Integers,
    ys: Integers,
    given: Integers,
    starts: Integers,
    scratch: Integers,
    targets: Codes,
    weights: Integers,
) -> int:
    """Fill `targets` and `weights` from the edges (xs, ys, given), without loops or repeats.

    `starts` must hold the row offsets for all edges in both directions, and `scratch` a copy of
    starts[:-1]. `starts` is updated to the entries that are kept, and their number is returned.
    """
    for x, y, weight in zip(xs, ys, given):  # noqa: B905
        targets[scratch[x]], weights[scratch[x]] = y, weight
        scratch[x] += 1
        targets[scratch[y]], weights[scratch[y]] = x, weight
        scratch[y] += 1
    for x in range(len(scratch)):
        scratch[x] = -1
    kept = begin = 0
    for x in range(len(scratch)):  # drop loops and repeats
        scratch[x] = x
        for edge in range(begin, starts[x + 1]):
            if scratch[targets[edge]] != x:
                scratch[targets[edge]] = x
                targets[kept], weights[kept] = targets[edge], weights[edge]
                kept += 1
        begin, starts[x + 1] = starts[x + 1], kept
    return kept


def contract(graph: Graph, labels: Codes, count: int) -> Graph:
    """The graph with one node for each of the `count` groups, which `labels` numbers from 0."""
    members = np.argsort(labels, kind="stable")
    room = min(len(graph.targets), count * count)
    merged = Graph(
        np.zeros(count + 1, np.int64),
        np.empty(room, np.int32),
        np.empty(room, np.int64),
        np.zeros(count, np.int64),
        np.zeros(count + 1, np.int64),
        np.empty_like(graph.points),
    )
    edges = _contract(graph, labels, members, np.full(count, -1), merged)
    return merged._replace(targets=merged.targets[:edges], weights=merged.weights[:edges])


@kernel
def _contract(
    graph: Graph, labels: Codes, members: Integers, places: Integers, merged: Graph
) -> int:
    """Write the graph of the groups of `labels` into `merged`, and return its number of edges.

    Edges inside a group are dropped, and parallel ones are summed. `members` lists the nodes by
    rising label, and no label may be unused. `places` is scratch space with -1 for each group. The
    offsets and charges of `merged` must be zeroed.
    """
    edges = points = 0
    for node in members:
        group = labels[node]
        merged.charges[group] += graph.charges[node]
        for at in range(graph.point_starts[node], graph.point_starts[node + 1]):
            merged.points[points] = graph.points[at]
            points += 1
        for edge in range(graph.starts[node], graph.starts[node + 1]):
            other = labels[graph.targets[edge]]
            if other != group:
                if places[other] < merged.starts[group]:
                    places[other] = edges
                    merged.targets[edges], merged.weights[edges] = other, 0
                    edges += 1
                merged.weights[places[other]] += graph.weights[edge]
        merged.starts[group + 1], merged.point_starts[group + 1] = edges, points
    return edges


@inline
def are_dissimilar(geometry: Geometry, p: int, q: int) -> bool:
    """Whether the points p and q are farther apart than the limit.

    Only attributes known in both count, each with a difference of at most 1. Points with no such
    attribute are not dissimilar.
    """
    points, total, known = geometry.points, 0.0, 0
    for a in range(points.shape[1]):
        u, v = points[np.uint64(p), a], points[np.uint64(q), a]
        total, known = combined(geometry.kind, total, gap(u, v, 1.0)), known + ((u == u) & (v == v))
    return total > known * geometry.limit


@inline
def dissimilar_pairs(graph: Graph, geometry: Geometry, node: int, other: int) -> int:
    """The number of pairs of objects, one from each node, that are dissimilar by the geometry."""
    count = 0
    for i in range(graph.point_starts[node], graph.point_starts[node + 1]):
        p = graph.points[i]
        for j in range(graph.point_starts[other], graph.point_starts[other + 1]):
            q = graph.points[j]
            count += geometry.copies[p] * geometry.copies[q] * are_dissimilar(geometry, p, q)
    return count
