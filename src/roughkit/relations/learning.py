"""What the default model learns from the data: a radius and cuts for each numeric column."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roughkit.arrays import Array, Codes, Floats, Integers, Mask
from roughkit.compiler import inline, kernel
from roughkit.data.column import Column
from roughkit.data.counting import count_codes
from roughkit.execution import map_slices


class Values(NamedTuple):
    """The values of all columns, concatenated. Code c of column a has index `starts[a] + c`.

    Attributes:
        starts: The index of each column's code 0, the missing value; and last, the total length.
        numbers: Each value, ascending within its column. NaN for missing values and categories.
        counts: How many distinct rows have each value.
    """

    starts: Integers
    numbers: Floats
    counts: Codes


def concatenate_values(
    columns: Sequence[Column], codes: Codes | None, *, as_offsets: bool = False
) -> Values:
    """Concatenate the values of `columns`, or their `Column.offsets`.

    They are counted over `codes`, of shape (columns, rows); with None, over the columns' own rows.
    """
    starts = np.cumsum([0, *(len(column.counts) for column in columns)])
    pieces = [np.array([np.nan])] * (2 * len(columns))  # for each column's code 0, then the others
    pieces[1::2] = (it.offsets() if as_offsets and it.numeric else _numbers(it) for it in columns)
    if codes is None or len(columns[0].codes) == codes.shape[1]:
        counts = np.concatenate([it.counts for it in columns], dtype=np.int32, casting="unsafe")
    else:
        counts = count_values(codes, starts)
    return Values(starts, np.concatenate(pieces), counts)


def count_values(codes: Codes, starts: Integers) -> Codes:
    """Count the rows of `codes` that have each value, in the layout of `Values`."""
    counts = np.zeros(starts[-1], np.int32)
    map_slices(lambda part: count_codes(codes[part], starts[part], counts), *codes.shape)
    return counts


def _numbers(column: Column) -> Array:
    if not column.numeric:
        return np.full(len(column.values), np.nan)
    return column.numbers() if column.values.dtype.kind in "Mm" else column.values


RADIUS_FACTOR = 0.6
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
    """Write into `radii[i]` the radius of column `columns[i]`, as `radii_from_data` defines it.

    The first three arguments are the fields of `Values`, and the radii are in the units of
    `numbers`. `radii` must be zeroed, since a column with fewer than two values is skipped.
    """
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
        radii[i] = RADIUS_FACTOR * (deviation if deviation < robust else robust)


@inline
def _median_distance(numbers: Floats, counts: Codes, begin: int, end: int, rows: int) -> float:
    """Return the median of the non-zero distances from the median of the values begin:end.

    Those `numbers` must be ascending, and at least two. Each occurs `counts` times, which must be
    positive, and `rows` is the sum of those counts.
    """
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


# Entropies are whole multiples of 2^-30 bits, so a running sum does not drift and ties are seen.
_UNIT = 2.0**30


def find_cuts(values: Values, codes: Codes, columns: Integers) -> Mask:
    """Mark each value of the given numeric columns that has a cut just below it.

    The cuts are those of the entropy rule and MDL stop of Fayyad and Irani (IJCAI 1993). `codes`
    has shape (columns, rows), with the nominal decision last. The result is laid out like `values`.
    """
    cut_below = np.zeros(len(values.numbers), bool)
    if not len(columns):
        return cut_below
    size = codes.shape[1]
    counts = np.arange(size + 1)
    information = np.rint(counts * np.log2(np.maximum(counts, 1)) * _UNIT).astype(np.int64)
    classes = values.starts[-1] - values.starts[-2]

    def run(part: slice) -> None:
        scratch = np.empty(size + 2, np.int64), np.empty(size, np.int32)
        tally = np.empty((2, classes), np.int64)
        _cut(codes, values.starts, values.counts, columns[part], information, *scratch, tally,
             cut_below)  # fmt: skip

    map_slices(run, len(columns), 20 * size, stage="Finding cuts")
    return cut_below


@kernel
def _cut(
    codes: Codes,
    starts: Integers,
    counts: Codes,
    columns: Integers,
    information: Integers,
    bounds: Integers,
    labels: Codes,
    tally: Integers,
    cut_below: Mask,
) -> None:
    """Set `cut_below[starts[a] + c]` for each code c just above a cut, for each a in `columns`.

    `codes` has shape (columns, rows), with the decision last. `starts` and `counts` are those of
    `Values`, counted over these rows. `information[k]` is k log₂ k in units of 2⁻³⁰ bits, for k up
    to the number of rows. `cut_below` must start false. The scratch arrays need not be zeroed:
    `bounds` has rows + 2 entries, `labels` one per row, and `tally` has shape (2, decision codes).
    """
    for a in columns:
        start, size = starts[a], starts[a + 1] - starts[a]
        # Sort the class labels by value; those of code c end up in bounds[c]:bounds[c + 1].
        bounds[0] = bounds[1] = 0
        for code in range(1, size):
            bounds[code + 1] = bounds[code] + counts[start + code - 1]
        for x in range(codes.shape[1]):
            labels[bounds[codes[a, x] + 1]] = codes[len(codes) - 1, x]
            bounds[codes[a, x] + 1] += 1
        # Split the leftmost open interval until it stays whole, then go on to the next.
        begin = 1
        while begin < size:
            end = begin + 1
            while end < size and not cut_below[start + end]:
                end += 1
            best = _best_cut(labels, bounds, begin, end, information, tally)
            if best:
                cut_below[start + best] = True
            else:
                begin = end


@inline
def _best_cut(
    labels: Codes, bounds: Integers, begin: int, end: int, information: Integers, tally: Integers
) -> int:
    """Return the code just above the best cut among the codes begin:end, or 0 if MDL rejects it.

    The best cut leaves the least class entropy; of equal ones, it is the lowest. The decision codes
    of the rows with code c must be `labels[bounds[c]:bounds[c + 1]]`. `information` is as in
    `_cut`. `tally` is overwritten with the class counts below and above the candidate cut.
    """
    first, last = bounds[begin], bounds[end]
    classes = tally.shape[1]
    for c in range(classes):
        tally[0, c] = tally[1, c] = 0
    for i in range(first, last):
        tally[1, labels[i]] += 1
    above, present = 0, 0
    for c in range(classes):
        above += information[tally[1, c]]
        present += tally[1, c] > 0
    whole = information[last - first] - above
    below, present_below, present_above = 0, 0, present
    best, least, price = 0, whole, 0.0
    for code in range(begin + 1, end):
        for i in range(bounds[code - 1], bounds[code]):
            left, right = tally[0, labels[i]], tally[1, labels[i]]
            below += information[left + 1] - information[left]
            above += information[right - 1] - information[right]
            present_below += left == 0
            present_above -= right == 1
            tally[0, labels[i]], tally[1, labels[i]] = left + 1, right - 1
        rows_below, rows_above = bounds[code] - first, last - bounds[code]
        lower, upper = information[rows_below] - below, information[rows_above] - above
        if lower + upper < least - 2 * classes:  # beyond rounding, so the lowest of equals stays
            best, least = code, lower + upper
            price = present_below * (lower / rows_below) + present_above * (upper / rows_above)
    rows = last - first
    codebook = present * np.log2(3.0) + np.log2(1 - 2 * np.exp(-present * np.log(3.0)))
    price = np.log2(rows - 1.0) + codebook + (price - present * (whole / rows)) / _UNIT
    return best if (whole - least) / _UNIT > price else 0
