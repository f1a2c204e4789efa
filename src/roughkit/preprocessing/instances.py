"""Prototype selection: keeping the rows by which a nearest-neighbour classifier does best."""

import numpy as np

from roughkit.arrays import Codes, Floats, Integers
from roughkit.classifiers.predictor import check_classes
from roughkit.compiler import kernel
from roughkit.data.table import Table, check_table
from roughkit.execution import threads
from roughkit.relations.fuzzy import harmonic_weights
from roughkit.relations.gower import Gower

_ROUNDING = 1e-12


def select_instances(table: Table, *, jobs: int | None = None) -> list[int]:
    """Select prototypes: drop the rows that lie too close to other classes (FRPS).

    A row's quality is the harmonic OWA of its distances to all rows of other classes, the nearest
    first. The distance is Gower's. Of the sets of rows whose quality is at least some threshold,
    the one is kept in which most rows of the table have a nearest other row of their own class. It
    has two rows or more, and of equally good sets it is the largest. A small class can be dropped
    whole.

    Args:
        table: A decision table with a nominal decision. Rows count by weight in the choice.
        jobs: The number of threads; by default, one per core.

    Returns:
        The numbers of the rows to keep, rising. Rows count from 0 in file order, as in
        `Table.objects`.

    Raises:
        InputError: If the table has no nominal decision.

    Notes:
        For n rows and m attributes it takes O(n² · (m + log n)) time. Memory is linear in n.

    See Also:
        `roughkit.sklearn.FuzzyRoughClassifier`: predicts from the nearest rows.
        `sample_bireducts`: finds consistent sets of rows, each with its attributes.

    References:
        N. Verbiest, C. Cornelis and F. Herrera, "OWA-FRPS: a prototype selection method based on
            ordered weighted average fuzzy rough set theory", RSFDGrC, 2013.

    Examples:
        >>> import roughkit as rk
        >>> table = rk.Table({"x": [1, 2, 3, 4, 7, 8, 9], "y": list("aababbb")}, target="y")
        >>> rk.select_instances(table)
        [0, 1, 3, 4, 5, 6]
    """
    check_table(table)
    check_classes(table)
    classes = table.required_decision().codes
    if len(table) <= 2 or classes.max() == 1:
        return table.objects.tolist()
    with threads(jobs):
        gower = Gower(table.attribute_columns(), len(table), squared=False)
        qualities = _qualities(gower, classes)
        order = np.argsort(-qualities, kind="stable")
        weights = np.ones(len(table)) if table.relative_weights is None else table.relative_weights

        def judge(part: slice, distances: Floats) -> tuple[Integers, Floats]:
            changes = np.zeros(len(table))
            _count_hits(distances, part.start, order, classes, weights, changes)
            return np.flatnonzero(changes), changes[changes != 0]

        parts = gower.among(order).by_blocks(gower.points, judge, "Selecting rows")
    places, changes = map(np.concatenate, zip(*parts, strict=True))
    hits = np.cumsum(np.bincount(places, changes, len(table)))
    is_end = np.append(-np.diff(qualities[order]) > _ROUNDING, True)
    hits[~is_end], hits[0] = -1, -1
    last = np.flatnonzero(hits >= hits.max() - 1e-9)[-1]
    return table.objects[np.sort(order[: last + 1])].tolist()


def _qualities(gower: Gower, classes: Codes) -> Floats:
    """The quality of each row. Rows with no known attribute in common are as far as can be."""
    qualities = np.empty(len(classes))
    for c in range(1, classes.max() + 1):
        others = gower.among(np.flatnonzero(classes != c))
        weights = harmonic_weights(others.points.shape[1])

        def rate(_: slice, distances: Floats, weights: Floats = weights) -> Floats:
            return (np.minimum(np.sort(distances), 1) * weights).sum(axis=1)

        parts = others.by_blocks(gower.points[:, classes == c], rate, "Rating rows")
        qualities[classes == c] = np.concatenate(parts)
    return qualities


@kernel
def _count_hits(
    distances: Floats,
    first: int,
    order: Integers,
    classes: Codes,
    weights: Floats,
    changes: Floats,
) -> None:
    """Add to changes[k] how the weight of the rows that are predicted rightly moves with order[k].

    Line i of `distances` belongs to the row first + i, and follows `order`. A row is predicted by
    the nearest other row so far, or by the earlier of two that are equally near.
    """
    for i in range(len(distances)):
        x, least, nearest, was_right = first + i, np.inf, len(order), False
        for k, y in enumerate(order):
            own = distances[i, k]
            if y != x and (own < least - _ROUNDING or (own <= least + _ROUNDING and y < nearest)):
                least, nearest, is_right = own, y, classes[y] == classes[x]
                changes[k] += weights[x] * (np.int64(is_right) - was_right)
                was_right = is_right
