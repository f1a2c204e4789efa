"""Planning a few bins for each column, so that a cell fits in a byte."""

from collections.abc import Sequence

import numpy as np

from roughkit.arrays import Array, Codes, Floats, Integers
from roughkit.compiler import kernel
from roughkit.data.column import Column

MOST_LEVELS = 63


def bin_columns(
    columns: Sequence[Column], rows: Integers | None, count: int
) -> tuple[Codes, Integers, Array, Codes]:
    """Plan up to `count` bins for each numeric column, and a bin per level for the others.

    Returns the codes of the rows by column, where each column's values start among those of all,
    and for each value its bin and its rank: by size for a number, and else by frequency.
    """
    codes = np.stack([it.codes if rows is None else it.codes[rows] for it in columns])
    sizes = np.array([len(it.counts) for it in columns])
    bounds, is_ordered = np.cumsum([0, *sizes]), np.array([it.numeric for it in columns])
    if rows is None:
        counts = np.concatenate([it.counts for it in columns])
    else:
        counts = np.bincount((codes + bounds[:-1, None]).ravel(), minlength=bounds[-1])
    counts[bounds[:-1]] = 0
    bins, ranks = np.zeros(len(counts), np.uint8), np.zeros(len(counts), np.int32)
    edges = np.sin(np.arange(1, count + 1) * (np.pi / 2 / count)) ** 2
    _plan(counts, bounds, edges, bins, ranks)
    if not is_ordered.all():
        nominal = np.flatnonzero((~is_ordered).repeat(sizes) & (counts > 0))
        owners = bounds.searchsorted(nominal, "right")
        ranks[nominal[np.lexsort((-counts[nominal], owners))]] = ranks[nominal]
        bins[nominal] = np.minimum(ranks[nominal], max(MOST_LEVELS, count))
    return codes, bounds, bins, ranks


@kernel
def _plan(counts: Integers, bounds: Integers, edges: Floats, bins: Array, ranks: Codes) -> None:
    """Write the rank of each value that occurs, from 1 in its column, and its bin as a number.

    The values of column a are at bounds[a]:bounds[a + 1]. The bin is the rank, unless there are
    more values than `edges`. Then it is 1 plus the number of edges below the value's midrank, as a
    share of the rows. The last edge must be 1.
    """
    for a in range(len(bounds) - 1):
        known = distinct = below = passed = 0
        for value in range(bounds[a], bounds[a + 1]):
            known += counts[value]
            distinct += counts[value] > 0
            ranks[value] = distinct
        for value in range(bounds[a] + 1, bounds[a + 1]):
            while edges[passed] * known < below + counts[value] / 2:
                passed += 1
            bins[value] = ranks[value] if distinct <= len(edges) else 1 + passed
            below += counts[value]
