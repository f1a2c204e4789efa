"""Granule sizes without a scan: by prefix sums under one attribute, by a plane sweep under two."""

from collections.abc import Sequence

import numpy as np

from roughkit._engine.encoded import EncodedRows, Scores
from roughkit._engine.intervals import EXCEPTIONS, HIGH, LOW, AttributeRelations
from roughkit.arrays import Array, Codes, Floats, Integers
from roughkit.compiler import kernel
from roughkit.execution import map_slices

_MOST_CLASSES = 32
_COUNTS_AT_ONCE = 1 << 16


def univariate_scores(encoded: EncodedRows, xs: Integers, candidates: Integers) -> Scores | None:
    """The scores of the rows `xs` under each candidate alone; with none, under no attribute.

    The result is None if a candidate or the decision has exception sets. With candidates, it is
    also None unless the decision is a few disjoint classes.
    """
    relations, weights = encoded.relations, encoded.copies
    codes, starts, intervals, exception_starts, _ = relations
    has_exceptions = np.diff(exception_starts) > 0
    if has_exceptions[-1] or has_exceptions[candidates].any():
        return None
    decisions = intervals[starts[-2] :] - starts[-2]
    if not len(candidates):
        below = np.cumsum(np.bincount(codes[-1] + 1, weights)).astype(np.int64)
        own = decisions[codes[-1, xs]]
        agreeing = (below[own[:, HIGH]] - below[own[:, LOW]])[None]
        return encoded.scores(xs, np.full_like(agreeing, below[-1]), agreeing)
    if len(decisions) > _MOST_CLASSES or (decisions[:, HIGH] - decisions[:, LOW] > 1).any():
        return None

    def score(part: slice) -> Scores:
        chosen = candidates[part]
        counts = np.empty((2, len(chosen), len(xs)), np.int64)
        below = np.empty(
            ((starts[chosen + 1] - starts[chosen]).max() + 1, len(decisions)), np.int32
        )
        _count_univariate(relations, weights, xs, chosen, below, counts)
        return encoded.scores(xs, *counts)

    longest = max(1, _COUNTS_AT_ONCE // max(1, len(xs)))
    parts = map_slices(score, len(candidates), 10 * len(weights), longest=longest)
    return Scores(*map(np.concatenate, zip(*parts, strict=True)))


@kernel
def _count_univariate(
    relations: AttributeRelations,
    weights: Integers,
    xs: Integers,
    candidates: Integers,
    below: Integers,
    counts: Integers,
) -> None:
    """Write the granule sizes of `xs` under each candidate alone, and their agreeing parts.

    They go into counts[0, c, i] and counts[1, c, i], and rows count by their weight. It assumes
    disjoint classes and no exception sets. `below` is scratch, with a column per decision code and
    one line more than any candidate has codes: below[v, k] counts class k below code v. No row
    lacks its decision, so column 0 counts all classes.
    """
    codes, starts, intervals, _, _ = relations
    decision = len(codes) - 1
    for c, a in enumerate(candidates):
        for code in range(starts[a + 1] - starts[a] + 1):
            for label in range(below.shape[1]):
                below[code, label] = 0
        for y in range(len(weights)):
            below[codes[a, y] + 1, 0] += weights[y]
            below[codes[a, y] + 1, codes[decision, y]] += weights[y]
        for code in range(starts[a + 1] - starts[a]):
            for label in range(below.shape[1]):
                below[code + 1, label] += below[code, label]
        for i, x in enumerate(xs):
            value, label = starts[a] + codes[a, x], codes[decision, x]
            low, high = intervals[value, LOW] - starts[a], intervals[value, HIGH] - starts[a]
            counts[0, c, i] = below[high, 0] - below[low, 0]
            counts[1, c, i] = below[high, label] - below[low, label]


def weigh_rectangles(
    relations: AttributeRelations, attributes: Sequence[int], weights: Array, xs: Integers
) -> Floats | None:
    """The sum of the weights over the granule of each of `xs`, under one or two attributes.

    The result is None for any other number of attributes, for exception sets, and for fractional
    weights, whose differences would round.
    """
    whole = weights.astype(np.int64)
    if not 1 <= len(attributes) <= 2 or (whole != weights).any():
        return None
    pair = np.array([attributes[0], attributes[-1]])
    across, along = intervals = relations.intervals_of(pair, xs)
    if intervals[:, :, EXCEPTIONS].any():
        return None
    codes, edges = relations.codes[pair], np.concatenate((across[:, LOW], across[:, HIGH]))
    tree = np.zeros(relations.starts[pair[1] + 1] - relations.starts[pair[1]] + 1, np.int64)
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
    """Write into below[e] the weight of the rows left of edges[e] and inside its row's interval.

    `codes` has a line for each of two attributes. `edges` holds the query rows' lower ends in the
    first, and then their upper ends. `along` holds their intervals in the second. `rows` must sort
    the first line of codes, and `turns` the edges. `tree` is a zeroed Fenwick tree, one longer than
    the second attribute has codes.
    """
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
