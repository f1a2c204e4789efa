"""Sums over the granules of one or two attributes, in n log n: each granule is a rectangle."""

from collections.abc import Sequence

import numpy as np

from roughkit.arrays import Array, Codes, Floats, Integers
from roughkit.compiler import kernel
from roughkit.spaces.neighbours import HIGH, LISTED, LOW, Neighbours


def weigh_rectangles(
    neighbours: Neighbours, attributes: Sequence[int], weights: Array, xs: Integers
) -> Floats | None:
    """The sum of the weights over the granule of each of `xs`.

    None for more attributes, for listed sets, and for fractions, whose differences would round.
    """
    whole = weights.astype(np.int64)
    if not 1 <= len(attributes) <= 2 or (whole != weights).any():
        return None
    pair = np.array([attributes[0], attributes[-1]])
    across, along = spans = neighbours.stretches(pair, xs)
    if spans[:, :, LISTED].any():
        return None
    codes, edges = neighbours.codes[pair], np.concatenate((across[:, LOW], across[:, HIGH]))
    tree = np.zeros(neighbours.starts[pair[1] + 1] - neighbours.starts[pair[1]] + 1, np.int64)
    below = np.empty(len(edges), np.int64)
    _sweep(codes, whole, np.argsort(codes[0]), edges, np.argsort(edges), along, tree, below)
    return (below[len(xs) :] - below[: len(xs)]).astype(float)


@kernel
def _sweep(
    codes: Codes,
    weights: Integers,
    rows: Integers,
    edges: Codes,
    turns: Integers,
    along: Codes,
    tree: Integers,
    below: Integers,
) -> None:
    """Pass the rows and edges by the first attribute, with a Fenwick tree over the second."""
    passed = 0
    for edge in turns:
        while passed < len(rows) and codes[0, rows[passed]] < edges[edge]:
            node = codes[1, rows[passed]] + 1
            while node < len(tree):
                tree[node] += weights[rows[passed]]
                node += node & -node
            passed += 1
        i, total = edge - len(along) if edge >= len(along) else edge, 0
        for side in LOW, HIGH:
            node, total = along[i, side] + 0, -total
            while node:
                total += tree[node]
                node &= node - 1
        below[edge] = total
