"""Gower's distance between rows with numbers, categories and holes.

Over the attributes known in both rows, it is the mean, or the root mean square, of |difference| /
range for a number and of 0 or 1 for a category.
"""

import copy
from collections.abc import Sequence

import numpy as np

from roughkit import bits
from roughkit.arrays import Floats, Integers, Words
from roughkit.compiler import inline, kernel
from roughkit.errors import check_memory
from roughkit.execution import map_slices
from roughkit.spaces.neighbours import SLACK
from roughkit.tables.aligned import as_matrix
from roughkit.tables.column import Column

_STRIP = 512
_DISTANCES_AT_ONCE = 1 << 20


class Gower:
    """Scales rows so that every difference, capped at 1, is that attribute's distance."""

    def __init__(self, columns: Sequence[Column], size: int, *, squared: bool) -> None:
        self.columns, self.squared = list(columns), squared
        ends = np.array([it.numbers()[[0, -1]] if it.numeric else [0, 1] for it in columns], float)
        self._low, high = ends.reshape(-1, 2).T[:, :, None]
        self._range = np.where(high > self._low, high - self._low, 1)
        self.points = self.scaled(as_matrix(columns, size))

    def among(self, rows: Integers) -> "Gower":
        """The same distance, to only some rows."""
        fewer = copy.copy(self)
        fewer.points = np.ascontiguousarray(self.points[:, rows])
        return fewer

    def scaled(self, matrix: Floats) -> Floats:
        """Points, with one line per attribute, from numbers and codes."""
        return np.ascontiguousarray((matrix - self._low) / self._range)

    def distances(self, queries: Floats) -> Floats:
        """From each of some points to every row; infinite where no attribute is known in both."""
        result = np.empty((queries.shape[1], self.points.shape[1]))
        _distances(
            np.ascontiguousarray(queries.T), self.points, self.squared, result, np.empty(_STRIP)
        )
        return np.sqrt(result, out=result) if self.squared else result

    def nearest(self, queries: Floats, count: int) -> Words:
        """For each point, the rows no farther than its `count`-th nearest, as a bit matrix."""
        size, total = self.points.shape[1], queries.shape[1]
        check_memory(total * size / 4, f"the granules of {total:,} rows", "use fewer rows")
        sets = bits.zeros(total, size)

        def fill(part: slice) -> None:
            distances = self.distances(queries[:, part])
            radii = np.partition(distances, min(count, size) - 1, axis=1)[:, min(count, size) - 1]
            sets[part] = bits.pack(distances <= radii[:, None] * SLACK)

        longest = max(1, _DISTANCES_AT_ONCE // size)
        map_slices(fill, total, self.points.size + 5 * size, longest=longest, stage="Granulating")
        return sets


@inline
def measure_strip(
    query: Floats, points: Floats, begin: int, end: int, squared: bool, sums: Floats, known: Floats
) -> None:
    """Into `sums`: the mean, or mean square, from one point to the points begin:end."""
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
    for begin in range(0, points.shape[1], _STRIP):
        end = begin + _STRIP if begin + _STRIP < points.shape[1] else points.shape[1]
        for i in range(len(queries)):
            measure_strip(queries[i], points, begin, end, squared, result[i, begin:end], known)
