"""The values of all columns, laid end to end, so that one kernel call serves a wide table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roughkit.arrays import Codes, Floats, Integers
from roughkit.compiler import kernel
from roughkit.execution import map_slices
from roughkit.tables.column import Column


class Values(NamedTuple):
    """Code c of column a is value number `starts[a] + c`. Code 0 is the hole; numbers rise."""

    starts: Integers
    numbers: Floats
    """Not a number for holes and categories."""
    counts: Codes
    """How many distinct rows have each value."""


def lay_out(columns: Sequence[Column], codes: Codes) -> Values:
    """The values of `columns`, counted over the distinct rows `codes`."""
    sizes = [len(column.counts) for column in columns]
    if len(columns) < len(codes):
        sizes.append(codes.shape[1] + 1)  # no decision: a class per row
    starts = np.cumsum([0, *sizes])
    values = Values(starts, np.full(starts[-1], np.nan), np.zeros(starts[-1], np.int32))
    for column, start, size in zip(columns, starts.tolist(), sizes, strict=False):
        if column.numeric:
            values.numbers[start + 1 : start + size] = column.numbers()
    if len(columns) == len(codes) and len(columns[0].codes) == codes.shape[1]:
        np.concatenate([column.counts for column in columns], out=values.counts, casting="unsafe")
    else:
        map_slices(lambda part: _count(codes[part], starts[part], values.counts), *codes.shape)
    return values


@kernel
def _count(codes: Codes, starts: Integers, counts: Codes) -> None:
    for a in range(len(codes)):
        for x in range(codes.shape[1]):
            counts[starts[a] + codes[a, x]] += 1
