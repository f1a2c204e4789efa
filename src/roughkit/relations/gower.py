"""Gower's distance between rows with numbers, categories and missing values.

Over the attributes known in both rows, it is the mean, or the root mean square, of |difference| /
range for a number and of 0 or 1 for a category.
"""

import copy
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from roughkit.arrays import Floats, Integers, aligned
from roughkit.compiler import ZERO, kernel
from roughkit.data.aligned import Rows
from roughkit.data.column import Column
from roughkit.execution import map_slices
from roughkit.relations.distance import MEAN, MEAN_SQUARE, Metric, distances_to_range
from roughkit.relations.fuzzy import scales_of
from roughkit.relations.learning import concatenate_values
from roughkit.relations.tree import Tree

DEVIATIONS = 3.0
"""Numbers this many deviations apart differ as much as two categories do."""
_POINTS_AT_ONCE, _CACHED_VALUES = 512, 1 << 16
_DISTANCES_AT_ONCE = 1 << 20


class Gower:
    """Gower's distance from query rows to the rows of some columns.

    `points` holds the rows, with shape (attributes, rows), scaled so that an absolute difference is
    that attribute's distance. It is `capped` at 1, which a new row could exceed. `squared` selects
    the root mean square. A `scale` other than 'range' replaces each range by three deviations.
    """

    def __init__(
        self,
        columns: Sequence[Column],
        size: int,
        *,
        squared: bool,
        scale: str = "range",
        capped: bool = True,
    ) -> None:
        self.columns, self.squared = list(columns), squared
        self.metric = Metric.of(MEAN_SQUARE if squared else MEAN, len(columns))
        self._low, self._range = np.zeros((len(columns), 1)), np.ones((len(columns), 1))
        if len(numeric := np.flatnonzero([it.numeric for it in columns])):
            values = concatenate_values(
                [columns[a] for a in numeric.tolist()], None, as_offsets=True
            )
            spans = scales_of(values, np.arange(len(numeric)), scale)
            spans *= 1 if scale == "range" else DEVIATIONS
            self._low[numeric, 0] = values.numbers[values.starts[:-1] + 1]
            self._range[numeric, 0] = np.where(spans > 0, spans, 1)
            self.metric.caps[numeric] = 1 if capped else np.inf
        self.points = self.scaled(Rows(columns, columns, size).matrix())
        self._is_complete = not any(it.counts[0] for it in columns)

    def among(self, rows: Integers) -> Gower:
        """A copy that measures distances to only some rows, with the scaling unchanged."""
        fewer = copy.copy(self)
        fewer.points = self.points.take(rows, axis=1)
        vars(fewer).pop("_tree", None)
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
        lines = np.ascontiguousarray(queries.T)
        is_plain = self._is_complete and not np.isnan(lines).any()
        result = measure_all(self.metric._replace(is_plain=is_plain), lines, self.points)
        return np.sqrt(result, out=result) if self.squared else result

    def by_blocks[Part](
        self,
        queries: Floats,
        use: Callable[[slice, Floats], Part],
        stage: str | None,
        extra: int = 0,
    ) -> list[Part]:
        """Call `use` with each block of queries and its `distances`, and list what it returns.

        It may overwrite them. `extra` is the number of further entries that it needs per query.
        """
        size = self.points.shape[1] + extra
        return map_slices(
            lambda part: use(part, self.distances(queries[:, part])),
            queries.shape[1],
            self.points.size // 4 + 5 * size,
            longest=max(1, _DISTANCES_AT_ONCE // size),
            stage=stage,
        )

    @cached_property
    def _tree(self) -> Tree:
        return Tree(self.points, self.metric)

    def nearest(self, queries: Floats, count: int) -> Any:
        """For each query point, the rows no farther than its `count`-th nearest, in CSR form."""
        from scipy import sparse

        is_plain = self._is_complete and not np.isnan(queries).any()
        counts, rows = self._tree.nearest(np.ascontiguousarray(queries.T), count, is_plain=is_plain)
        entries = np.ones(len(rows), np.int32), rows, np.append(0, np.cumsum(counts))
        return sparse.csr_array(entries, shape=(len(counts), self.points.shape[1]))


def measure_all(metric: Metric, queries: Floats, points: Floats) -> Floats:
    """The distance from each query, a line of scaled values, to each of the points."""
    result = np.empty((len(queries), points.shape[1]))
    length = int(np.clip(_CACHED_VALUES // (1 + len(points)) & -8, 8, _POINTS_AT_ONCE))
    scratch = aligned((len(points) + 2, length), np.float64)
    _distances(metric, queries, points, result, scratch[2:], scratch[:2])
    return result


@kernel
def _distances(
    metric: Metric, queries: Floats, points: Floats, result: Floats, block: Floats, scratch: Floats
) -> None:
    """Fill `result[i, x]` with the distance from query i to point x, as `distances_to_range` does.

    A few points at a time are copied into `block`, whose alignment makes the loops faster.
    `scratch` has two lines as long as those of `block`.
    """
    for begin in range(0, points.shape[1], block.shape[1]):
        count = min(block.shape[1], points.shape[1] - begin)
        for a in range(len(points)):
            source, target = points[a, begin:], block[a]
            for j in range(count):
                target[j] = source[j]
        for i in range(len(queries)):
            sums, target = scratch[0], result[i, begin:]
            distances_to_range(metric, queries[i], block, ZERO, count, sums, scratch[1])
            for j in range(np.uint64(count)):
                target[j] = sums[j]
