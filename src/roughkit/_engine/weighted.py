"""Scores of granules as shares of weight, for a table whose rows differ in weight.

The other scans count rows, in packed integers. These sum floats, and keep the weight that agrees
with a row apart from the weight that does not, so that no conflict is lost to rounding.
"""

import numpy as np

from roughkit._engine import bits, simd
from roughkit._engine.bitmaps import Query, everyone, narrow
from roughkit._engine.encoded import Scores
from roughkit._engine.granulation import Partition
from roughkit._engine.scans import BoxPruning, list_visitors
from roughkit._engine.simd import RowBlock
from roughkit.arrays import Floats, Integers, Words
from roughkit.compiler import ZERO, inline, kernel

_SUBSETS = (np.arange(16) >> np.arange(4)[:, None] & 1).astype(float)


def scores_by_weight(weights: Floats, agreeing: Floats, disagreeing: Floats) -> Scores:
    """The scores of some rows, from their weights and those of the two parts of their granules.

    The parts have a line per set of attributes. The conflicts among the copies of a row in an
    information table are left out, since they add the same to the score of every set.
    """
    sizes = agreeing + disagreeing
    terms = -disagreeing, -np.sign(disagreeing), np.log2(agreeing / sizes), 1 / sizes
    return Scores(*((term * weights).sum(axis=-1) for term in terms))


def parts_in_blocks(blocks: Partition, classes: Partition, weights: Floats, xs: Integers) -> Floats:
    """The weight that agrees with each of `xs` in its block, and the weight that does not."""
    agreeing = blocks.meet(classes).weigh(weights, xs)
    return np.array([agreeing, blocks.weigh(weights, xs) - agreeing])  # equal sums round alike


def subset_sums(weights: Floats) -> Floats:
    """For each four rows in turn, the weights of their 16 subsets, up to a whole row block."""
    padded = np.pad(weights, (0, bits.blocks_for(len(weights)) * simd.BITS - len(weights)))
    return (padded.reshape(-1, 4) @ _SUBSETS).ravel()


@inline
def _weight_of(rows: RowBlock, t: int, sums: Floats, spill: Words) -> float:
    """The weight of some rows of row block t, from `subset_sums`. It overwrites `spill`."""
    total, busy = 0.0, simd.occupied(rows)
    simd.store(spill, 0, rows)
    while busy:
        w = simd.lowest(busy)
        word, first, busy = spill[w], np.uint64(256 * (t * simd.WORDS + w)), busy & (busy - 1)
        low = high = 0.0
        for k in range(8):
            low += sums[first + np.uint64(16 * k) + (word >> np.uint64(4 * k) & np.uint64(15))]
            high += sums[
                first + np.uint64(16 * k + 128) + (word >> np.uint64(4 * k + 32) & np.uint64(15))
            ]
        total += low + high
    return total


@kernel
def weigh_parts(
    query: Query, pruning: BoxPruning, chosen: int, sums: Floats, parts: Floats
) -> None:
    """Add to parts[i, c] the weights of the agreeing and the disagreeing rows in a granule.

    The query lists `chosen` attributes, the decision, and the candidates. The granule is that of
    query row i under the chosen and candidate c; with no candidates, `parts` has one column, for
    the chosen alone. `sums` are the `subset_sums` of the indexed rows' weights.
    """
    end = len(query.attributes)
    for t in range(len(query.bitmaps.words)):
        for i in pruning.visitors[: list_visitors(pruning, t, len(query.xs))]:
            granule = narrow(query, i, t, ZERO, chosen, everyone(query, t))
            if not simd.occupied(granule):
                continue
            agreeing = narrow(query, i, t, chosen, chosen + 1, granule)
            for c in range(parts.shape[1]):
                j = chosen + 1 + c
                rows = narrow(query, i, t, j, j + (j < end), granule)
                parts[i, c, 0] += _weight_of(rows & agreeing, t, sums, query.spill)
                parts[i, c, 1] += _weight_of(rows & ~agreeing, t, sums, query.spill)
