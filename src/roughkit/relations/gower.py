"""Gower's distance between rows with numbers, categories and missing values.

Over the attributes known in both rows, it is the mean, or the root mean square, of |difference| /
range for a number and of 0 or 1 for a category.
"""

import copy
from collections.abc import Callable, Sequence

import numpy as np

from roughkit.arrays import Floats, Integers, Mask
from roughkit.compiler import inline, kernel
from roughkit.data.aligned import Rows
from roughkit.data.column import Column
from roughkit.data.scale import deviation
from roughkit.execution import map_slices
from roughkit.relations.attribute import SLACK

_POINTS_AT_ONCE = 512
_DISTANCES_AT_ONCE = 1 << 20


class Gower:
    """Gower's distance from query rows to the rows of some columns.

    `points` holds the rows, with shape (attributes, rows), scaled so that an absolute difference
    capped at 1 is that attribute's distance. `squared` selects the root mean square. A finite
    `deviations` replaces each numeric range by that many standard deviations.
    """

    def __init__(
        self, columns: Sequence[Column], size: int, *, squared: bool, deviations: float = np.inf
    ) -> None:
        self.columns, self.squared = list(columns), squared
        ends = np.array(
            [it.offsets(it.values[[0, -1]]) if it.numeric else [0, 1] for it in columns], float
        )
        self._low, high = ends.reshape(-1, 2).T[:, :, None]
        self._range = np.where(high > self._low, high - self._low, 1)
        matrix = Rows(columns, columns, size).matrix()
        for a, column in enumerate(columns if deviations < np.inf else ()):
            if column.numeric and len(column.values) > 1:
                self._range[a] = deviations * deviation(matrix[a])
        self.points = self.scaled(matrix)

    def among(self, rows: Integers) -> Gower:
        """A copy that measures distances to only some rows, with the scaling unchanged."""
        fewer = copy.copy(self)
        fewer.points = np.ascontiguousarray(self.points[:, rows])
        return fewer

    def scaled(self, matrix: Floats) -> Floats:
        """Scale a matrix from `Rows.matrix` into points, of shape (attributes, rows)."""
        with np.errstate(over="ignore"):  # infinitely far is as far as can be
            return np.ascontiguousarray((matrix - self._low) / self._range)

    def scaled_values(self, a: int) -> Floats:
        """The distinct values of one numeric column, rising, on the scale of `points`."""
        return (self.columns[a].offsets() - self._low[a]) / self._range[a]

    def distances(self, queries: Floats) -> Floats:
        """The distances from scaled query points to every row, of shape (queries, rows).

        A distance is infinite where no attribute is known in both.
        """
        result = np.empty((queries.shape[1], self.points.shape[1]))
        _distances(
            np.ascontiguousarray(queries.T),
            self.points,
            self.squared,
            result,
            np.empty(_POINTS_AT_ONCE),
        )
        return np.sqrt(result, out=result) if self.squared else result

    def nearest[Part](
        self, queries: Floats, count: int, store: Callable[[Mask], Part]
    ) -> list[Part]:
        """For each query point, find the rows no farther than its `count`-th nearest.

        Each block of queries gives a Boolean matrix of shape (queries, rows). The result lists what
        `store` returns for each.
        """
        size = self.points.shape[1]

        def find(part: slice) -> Part:
            distances, place = self.distances(queries[:, part]), min(count, size) - 1
            return store(distances <= np.partition(distances, place, axis=1)[:, [place]] * SLACK)

        cost, longest = self.points.size + 5 * size, max(1, _DISTANCES_AT_ONCE // size)
        return map_slices(find, queries.shape[1], cost, longest=longest, stage="Granulating")


@inline
def distances_to_range(
    query: Floats, points: Floats, begin: int, end: int, squared: bool, sums: Floats, known: Floats
) -> None:
    """Write into `sums` the Gower distances from one point to the points begin:end.

    `query` has one scaled value per attribute, and `points` has shape (attributes, rows); NaN is a
    missing value. `sums[j]` becomes the mean of the differences to point begin + j, each capped at
    1, over the attributes known in both; or infinity if there are none. If `squared`, it is their
    mean square, with no root taken. `known[j]` becomes the number of those attributes. Both arrays
    need end - begin entries, and need not be zeroed.
    """
    length = np.uint64(end - begin)
    for j in range(length):
        sums[j] = known[j] = 0.0
    for a in range(len(query)):
        own, line = query[a], points[a, begin:end]
        if own == own:
            for j in range(length):
                step = abs(line[j] - own)
                known[j] += 1.0 if step == step else 0.0
                step = step if step < 1 else 1.0 if step >= 1 else 0.0
                sums[j] += step * step if squared else step
    for j in range(length):
        sums[j] = sums[j] / known[j] if known[j] else np.inf


@kernel
def _distances(
    queries: Floats, points: Floats, squared: bool, result: Floats, known: Floats
) -> None:
    """Fill `result[i, x]` with the distance from query i to point x, as `distances_to_range` does.

    `queries` has shape (queries, attributes), and `points` has shape (attributes, rows). `known` is
    scratch space of `_POINTS_AT_ONCE` entries, the number of points that are measured at a time.
    """
    for begin in range(0, points.shape[1], _POINTS_AT_ONCE):
        end = (
            begin + _POINTS_AT_ONCE
            if begin + _POINTS_AT_ONCE < points.shape[1]
            else points.shape[1]
        )
        for i in range(len(queries)):
            distances_to_range(queries[i], points, begin, end, squared, result[i, begin:end], known)
