"""Correlation clustering of a table or a partial tolerance."""

import numpy as np

from roughkit.clustering.granules import Granules
from roughkit.clustering.optimizer import Optimizer
from roughkit.clustering.rows import RowTolerance
from roughkit.clustering.tolerance import PartialTolerance
from roughkit.errors import InputError
from roughkit.execution import check_seed, threads
from roughkit.tables.table import Table, check_table

_MOST_ALONE = 0.18
_MOST_WIDENINGS = 8


def cluster(
    source: Table | PartialTolerance,
    *,
    similar: float | None = None,
    different: float | None = None,
    distance: str = "gower",
    seed: int = 0,
    time_limit: float | None = None,
    jobs: int | None = None,
) -> Granules:
    """Form granules that split few similar pairs and join few dissimilar ones.

    The number of granules is not given. The problem is NP-hard: the cost is true, but not proved
    the least. Memory follows the similar pairs.

    Args:
        source: A table, whose decision is not used, or a `PartialTolerance`.
        similar: Rows are similar up to this distance, from 0 to 1. By default nearly every row has
            a similar one.
        different: Rows are dissimilar beyond this distance, and neutral in between.
        distance: 'gower', the mean over the attributes known in both rows, or 'rms'.
        seed: For the search.
        time_limit: Keep improving for this many seconds, instead of for a fixed effort.
        jobs: The number of threads.

    >>> import roughkit as rk
    >>> points = rk.Table({"x": [0, 1, 2, 3, 4, 9, 10, 20]})
    >>> granules = rk.cluster(points, similar=0.05, different=0.2)
    >>> [it.representatives for it in granules.granules], granules.singletons
    ([[1, 3], [5]], [7])
    """
    check_seed(seed)
    if time_limit is not None and not time_limit > 0:
        raise InputError(f"the time limit is {time_limit}; it must be above 0 seconds")
    with threads(jobs):
        if isinstance(source, PartialTolerance):
            if similar is not None or different is not None:
                raise InputError(
                    "similar and different are for tables; these pairs are marked already"
                )
            return Granules(source, _start(source, seed).improve(time_limit), None)
        check_table(source)
        rows = RowTolerance(source, similar, different, distance)
        # Holes can make a row's nearest rows ones that it cannot join.
        for widenings_left in range(_MOST_WIDENINGS * (similar is different is None), -1, -1):
            optimizer = _start(tolerance := rows.build(), seed)
            sizes = np.bincount(optimizer.labels[tolerance.nodes])
            if np.count_nonzero(sizes == 1) <= _MOST_ALONE * len(source) or not widenings_left:
                break
            rows.widen()
        return Granules(tolerance, optimizer.improve(time_limit), rows)


def _start(tolerance: PartialTolerance, seed: int) -> Optimizer:
    return Optimizer(tolerance.graph, tolerance.geometry, seed)
