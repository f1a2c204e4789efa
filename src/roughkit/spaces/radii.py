"""Radii from the data."""

import numpy as np

from roughkit.arrays import Codes, Floats, Integers
from roughkit.compiler import inline, kernel
from roughkit.execution import map_slices
from roughkit.spaces.values import Values

SHARE_OF_SPREAD = 0.6
MEDIAN_TO_DEVIATION = 1.4826


def radii_from_data(values: Values, columns: Integers) -> Floats:
    """For each numeric column, 0.6 min(s, 1.4826 m), or 0 if it is constant.

    s is the population standard deviation, and m the median of the distances from the median that
    are not zero. One 9999 ruins s alone, and the plain median distance is 0 if most values are.
    """
    radii = np.zeros(len(columns))
    cost = 10 * len(values.numbers) / len(values.starts)
    map_slices(lambda part: _radii(*values, columns[part], radii[part]), len(columns), cost)
    return radii


@kernel
def _radii(
    starts: Integers, numbers: Floats, counts: Codes, columns: Integers, radii: Floats
) -> None:
    for i in range(len(columns)):
        begin, end = starts[columns[i]] + 1, starts[columns[i] + 1]
        if end - begin < 2:
            continue
        span = numbers[end - 1] - numbers[begin]  # as the unit, it keeps the squares in range
        rows, mean, variance = 0, 0.0, 0.0
        for v in range(begin, end):
            rows += counts[v]
            mean += counts[v] * ((numbers[v] - numbers[begin]) / span)
        for v in range(begin, end):
            offset = (numbers[v] - numbers[begin]) / span - mean / rows
            variance += counts[v] * offset * offset
        deviation = span * np.sqrt(variance / rows)
        robust = MEDIAN_TO_DEVIATION * _median_distance(numbers, counts, begin, end, rows)
        radii[i] = SHARE_OF_SPREAD * (deviation if deviation < robust else robust)


@inline
def _median_distance(numbers: Floats, counts: Codes, begin: int, end: int, rows: int) -> float:
    below, seen = begin, counts[begin] + 0
    while 2 * seen < rows:
        below += 1
        seen += counts[below]
    above = below + 1
    if 2 * seen == rows:
        median = (numbers[below] + numbers[above]) / 2
    else:
        median = numbers[below]
        rows -= counts[below]
        below -= 1
    # Walk outwards from the median, nearest value first, to the two middle distances.
    seen, lower = 0, -1.0
    while True:
        if above == end or (below >= begin and median - numbers[below] < numbers[above] - median):
            distance = median - numbers[below]
            seen += counts[below]
            below -= 1
        else:
            distance = numbers[above] - median
            seen += counts[above]
            above += 1
        if lower < 0 and 2 * seen >= rows:
            lower = distance
        if 2 * seen > rows:
            return float(lower + distance) / 2
