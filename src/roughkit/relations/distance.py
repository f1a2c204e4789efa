"""Distances between rows that are held as points: Gower's, and one minus a fuzzy similarity.

Points have the shape (attributes, rows), and NaN is a missing value. They are scaled so that an
attribute's *gap* between two rows is the absolute difference, up to a cap.
"""

from typing import NamedTuple, Self

import numpy as np

from roughkit.arrays import Floats, Integers
from roughkit.compiler import inline

SUM, MAXIMUM, PRODUCT, MEAN, MEAN_SQUARE = range(5)
"""How gaps combine. The first three are one minus the Łukasiewicz, minimum and product t-norms,
except that a sum is not capped at 1. The means are over the attributes known in both rows."""


class Metric(NamedTuple):
    """How to measure the distance between two points.

    Attributes:
        kind: How the gaps combine.
        caps: The largest gap on each attribute.
        lines: For an attribute whose gaps are listed, its first line in `gaps`; otherwise -1. Its
            points then hold codes.
        gaps: The gap from each code, by line, to each code.
        is_plain: Whether it is known that no gaps are listed and no value is NaN.
    """

    kind: int
    caps: Floats
    lines: Integers
    gaps: Floats
    is_plain: bool = False

    @classmethod
    def of(cls, kind: int, width: int) -> Self:
        """The metric in which each of so many attributes has a gap of at most 1."""
        return cls(kind, np.ones(width), np.full(width, -1), np.empty((0, 0)))

    def only(self, attributes: list[int]) -> Self:
        """The metric on some attributes."""
        return self._replace(caps=self.caps[attributes], lines=self.lines[attributes])


@inline
def _capped(u: float, v: float, cap: float) -> float:
    """The capped difference of two known values."""
    step = abs(u - v)
    return step if step < cap else cap


@inline
def gap(u: float, v: float, cap: float) -> float:
    """The capped difference of two scaled values, or 0 if one is missing."""
    return _capped(u, v, cap) if u == u and v == v else 0.0


@inline
def gap_on(metric: Metric, a: int, u: float, v: float) -> float:
    """The gap from one value of attribute a to another."""
    if metric.lines[a] >= 0:
        return metric.gaps[metric.lines[a] + np.int64(u), np.int64(v)]
    return gap(u, v, metric.caps[a])


@inline
def combined(kind: int, total: float, step: float) -> float:
    """A total of gaps with one more."""
    if kind == MAXIMUM:
        return step if step > total else total
    if kind == PRODUCT:
        return total + step * (1 - total)
    return total + (step * step if kind == MEAN_SQUARE else step)


@inline
def distances_to_range(
    metric: Metric, query: Floats, points: Floats, begin: int, end: int, sums: Floats, known: Floats
) -> None:
    """Write into `sums` the distances from one point to the points begin:end.

    It uses as many attributes as `query` has. A mean is infinite if no attribute is known in both
    points, and no root is taken of a mean square. `sums` and the scratch array `known` need
    end - begin entries, and need not be zeroed.
    """
    length, kind, caps, done = np.uint64(end - begin), metric.kind, metric.caps, 0
    if metric.is_plain and (kind == SUM or kind == MEAN):  # noqa: SIM109
        done = len(query) & -4
    for j in range(length):
        sums[j], known[j] = 0.0, done
    for a in range(0, done, 4):  # four at a time, to spare loads and stores
        u, v, w, z = query[a], query[a + 1], query[a + 2], query[a + 3]
        us, vs = points[a, begin:end], points[a + 1, begin:end]
        ws, zs = points[a + 2, begin:end], points[a + 3, begin:end]
        p, q, r, s = caps[a], caps[a + 1], caps[a + 2], caps[a + 3]
        for j in range(length):
            total = sums[j] + _capped(u, us[j], p) + _capped(v, vs[j], q)
            sums[j] = total + _capped(w, ws[j], r) + _capped(z, zs[j], s)
    for a in range(done, len(query)):
        own, line, cap = query[a], points[a, begin:end], caps[a]
        if metric.lines[a] >= 0:
            for j in range(length):
                sums[j] = combined(kind, sums[j], gap_on(metric, a, own, line[j]))
        elif own == own:
            for j in range(length):
                sums[j] = combined(kind, sums[j], gap(own, line[j], cap))
                known[j] += 1.0 if line[j] == line[j] else 0.0
    for j in range(length if kind >= MEAN else np.uint64(0)):
        sums[j] = sums[j] / known[j] if known[j] else np.inf
