"""Cuts by the entropy rule and MDL stop of Fayyad and Irani (IJCAI 1993)."""

import numpy as np

from roughkit.arrays import Codes, Integers, Mask
from roughkit.compiler import inline, kernel
from roughkit.execution import map_slices
from roughkit.spaces.values import Values

# Entropies are whole multiples of 2^-30 bits, so a running sum does not drift and ties are seen.
_UNIT = 2.0**30


def find_cuts(values: Values, codes: Codes, columns: Integers) -> Mask:
    """Mark each value of the given numeric columns that has a cut just below it."""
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
    for a in columns:
        start, size = starts[a], starts[a + 1] - starts[a]
        # Sort the class labels by value; those of code c end up in bounds[c]:bounds[c + 1].
        bounds[0] = bounds[1] = 0
        for code in range(1, size):
            bounds[code + 1] = bounds[code] + counts[start + code - 1]
        for x in range(codes.shape[1]):
            labels[bounds[codes[a, x] + 1]] = codes[len(codes) - 1, x]
            bounds[codes[a, x] + 1] += 1
        # Split the leftmost open stretch until it stays whole, then go on to the next.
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
    """The code just above the best cut among the codes begin:end, or 0 if it does not pay."""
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
