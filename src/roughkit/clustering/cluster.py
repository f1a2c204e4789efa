"""Correlation clustering of a table or a partial tolerance."""

import math

import numpy as np

from roughkit.clustering.granules import Granules, granules_of
from roughkit.clustering.optimizer import Optimizer
from roughkit.clustering.rows import RowTolerance
from roughkit.clustering.tolerance import PartialTolerance
from roughkit.data.table import Table, check_table
from roughkit.errors import refuse_options
from roughkit.execution import check_seed, threads
from roughkit.limits import Limits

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
    """Form similarity-based granules by correlation clustering.

    Each pair of objects is similar, dissimilar or neutral. The cost of a partition is the number of
    similar pairs that it splits plus the number of dissimilar pairs that it joins. The search seeks
    the cheapest partition, so the number of clusters follows from the data. The granules are the
    clusters of two or more objects.

    The pairs of a table are marked by two thresholds on Gower's distance, which is this project's
    choice. Over the attributes known in both rows, it is the mean of |difference| / range for a
    number and of 0 or 1 for a category. Rows with no known attribute in common are neutral.

    By default, `similar` is set so that about 85% of the distinct rows have three similar rows
    (fewer in a small table). `different` is twice that, but at most the median distance and at
    least `similar`. If neither is given, both are raised, up to eight times, while more than 18% of
    the rows stay alone.

    Args:
        source: A table, whose decision is not used, or a `PartialTolerance`.
        similar: The distance, on a scale from 0 to 1, up to which two rows are similar. By default,
            it is chosen so that most rows have a similar one.
        different: The distance beyond which two rows are dissimilar. Between the two thresholds,
            they are neutral. By default, it is at most about twice `similar`.
        distance: 'gower' for the mean of the attributes' differences, or 'rms' for their root mean
            square.
        time_limit: The number of seconds, from the call, for which to keep improving the partition.
            The first partition and the final pass are completed even if they take longer. By
            default, the effort is fixed and the seed determines the result.
        seed: The seed of the search.
        jobs: The number of threads. By default, there is one per core.

    Returns:
        The `Granules`, with their cost and representatives.

    Raises:
        InputError: A threshold is negative or not finite, `similar` is above `different`, or
            another option is invalid; a threshold or 'rms' is given with a `PartialTolerance`; the
            table has no attribute; or the similar pairs would not fit in memory.

    Notes:
        The problem is NP-hard, and the search is a heuristic: the multilevel moves of the Leiden
        algorithm, with annealed restarts. The reported cost is exact, but not proved to be the
        least. For n rows and m attributes, a k-d tree finds the similar pairs in
        O(n²·m) time at worst. Memory is O(n·m) plus the number of similar pairs, because a table's
        dissimilar pairs are not stored.

    See Also:
        `PartialTolerance`: marks the pairs directly.
        `density_peaks`: clusters objects by the distances between their granules.
        `roughkit.sklearn.CorrelationClustering`: offers this as a scikit-learn estimator.

    References:
        "Similarity based granules".

        N. Bansal, A. Blum and S. Chawla, "Correlation clustering", Machine Learning 56, 2004.

        J. C. Gower, "A general coefficient of similarity and some of its properties", Biometrics
        27, 1971.

        V. A. Traag, L. Waltman and N. J. van Eck, "From Louvain to Leiden: guaranteeing
        well-connected communities", Scientific Reports 9, 2019.

    Examples:
        >>> import roughkit as rk
        >>> points = rk.Table({"x": [0, 1, 2, 3, 4, 9, 10, 20]})
        >>> granules = rk.cluster(points, similar=0.05, different=0.2)
        >>> [it.members for it in granules.granules], granules.singletons, granules.cost
        ([[0, 1, 2, 3, 4], [5, 6]], [7], 0)
    """
    check_seed(seed)
    limits, rows = Limits(time_limit=time_limit), None
    with threads(jobs):
        with limits.unstoppable("finding the similar pairs and the first granules"):
            if isinstance(source, PartialTolerance):
                given = {
                    "similar": similar,
                    "different": different,
                    "distance": distance != "gower",
                }
                refuse_options("is for tables; these pairs are marked already", **given)
                tolerance, optimizer = source, _start(source, seed)
            else:
                check_table(source)
                rows = RowTolerance(source, similar, different, distance)
                tolerance, optimizer = _start_on_rows(
                    rows, seed, widen=similar is different is None
                )
        optimizer.improve(None if time_limit in (None, math.inf) else limits)
        with limits.unstoppable("settling the granules and choosing their representatives"):
            return granules_of(tolerance, optimizer.settled(), rows)


def _start_on_rows(
    rows: RowTolerance, seed: int, *, widen: bool
) -> tuple[PartialTolerance, Optimizer]:
    """Find a first partition. With `widen`, raise the thresholds while many rows stay alone.

    Missing values can leave a row alone although it has similar rows, since those may lie in
    clusters that it cannot join.
    """
    for widenings_left in range(_MOST_WIDENINGS * widen, -1, -1):
        optimizer = _start(tolerance := rows.build(), seed)
        sizes = np.bincount(optimizer.labels[tolerance.nodes])
        if np.count_nonzero(sizes == 1) <= _MOST_ALONE * len(rows.table) or not widenings_left:
            break
        rows.widen()
    return tolerance, optimizer


def _start(tolerance: PartialTolerance, seed: int) -> Optimizer:
    return Optimizer(tolerance.graph, tolerance.geometry, seed)
