"""Scores of single attributes, and of none, from running totals: linear in the rows."""

import numpy as np

from roughkit.arrays import Integers
from roughkit.compiler import kernel
from roughkit.execution import map_slices
from roughkit.spaces.fitted import Related
from roughkit.spaces.granulation import Scores, score_rows
from roughkit.spaces.neighbours import HIGH, LOW, Neighbours

_MOST_CLASSES = 32
_COUNTS_AT_ONCE = 1 << 16


def scores_alone(fitted: Related, xs: Integers, candidates: Integers) -> Scores | None:
    """The scores of the rows `xs` under each candidate alone; with no candidates, under nothing.

    None if granules are not plain stretches, or the decision is not a few classes.
    """
    neighbours, weights = fitted.neighbours, fitted.rows.weights
    codes, starts, spans, list_starts, _ = neighbours
    has_lists = np.diff(list_starts) > 0
    if has_lists[-1] or has_lists[candidates].any():
        return None
    decisions = spans[starts[-2] :] - starts[-2]
    if not len(candidates):
        below = np.cumsum(np.bincount(codes[-1] + 1, weights)).astype(np.int64)
        own = decisions[codes[-1, xs]]
        agreeing = (below[own[:, HIGH]] - below[own[:, LOW]])[None]
        return score_rows(fitted, xs, np.full_like(agreeing, below[-1]), agreeing)
    if len(decisions) > _MOST_CLASSES or (decisions[:, HIGH] - decisions[:, LOW] > 1).any():
        return None

    def score(part: slice) -> Scores:
        chosen = candidates[part]
        counts = np.empty((2, len(chosen), len(xs)), np.int64)
        below = np.empty(
            ((starts[chosen + 1] - starts[chosen]).max() + 1, len(decisions)), np.int32
        )
        _count_alone(neighbours, weights, xs, chosen, below, counts)
        return score_rows(fitted, xs, *counts)

    longest = max(1, _COUNTS_AT_ONCE // max(1, len(xs)))
    parts = map_slices(score, len(candidates), 10 * len(weights), longest=longest)
    return Scores(*map(np.concatenate, zip(*parts, strict=True)))


@kernel
def _count_alone(
    neighbours: Neighbours,
    weights: Integers,
    xs: Integers,
    candidates: Integers,
    below: Integers,
    counts: Integers,
) -> None:
    """`below[v, c]` counts class c below code v. No row has class 0, so it counts all classes."""
    codes, starts, spans, _, _ = neighbours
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
            low, high = spans[value, LOW] - starts[a], spans[value, HIGH] - starts[a]
            counts[0, c, i] = below[high, 0] - below[low, 0]
            counts[1, c, i] = below[high, label] - below[low, label]
