"""Sums over some rows, for each bin of each attribute: what a search for conditions scans."""

from functools import cached_property
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from roughkit.arrays import Codes, Floats, Integers
from roughkit.compiler import ZERO, inline, kernel
from roughkit.execution import map_slices

_BLOCK = 64
"""So many lines are summed together, which keeps their totals in the fastest cache."""


class Tallies:
    """The totals by bin of some lines of codes, in which 2**shifts[line] codes share a bin.

    Each row brings four numbers, of which the last is 1. Bin 0 holds the missing values.

    Attributes:
        totals: The four sums of each bin.
        firsts: Where each line's bins start among those, and where the last line's end.
    """

    def __init__(self, codes: Codes, sizes: Integers, shifts: Integers) -> None:
        self._codes, self.shifts = codes, shifts
        self.firsts = np.concatenate(([0], np.cumsum(((sizes - 2) >> shifts) + 2)))
        self.totals = np.empty((self.firsts[-1], 4))

    def count(self, lines: Integers, rows: Integers, sums: Floats) -> None:
        """Total the sums of some rows, for a few lines."""
        _count(self._codes, self.shifts, self.firsts, lines, rows, sums, self.totals)

    def count_all(self, rows: Integers, sums: Floats) -> None:
        """Total them for all lines. Each line's commonest bin gets what its other bins leave."""
        usual, starts, places = self._by_row

        def run(part: slice) -> None:
            _count_blocks(
                part.start, part.stop, usual, starts, places, self.firsts, rows, sums, self.totals
            )

        map_slices(run, len(starts), _BLOCK * len(rows))

    @cached_property
    def _by_row(self) -> tuple[Integers, Integers, Codes]:
        """Each line's commonest bin; and block by block and row by row, the cells in the others."""
        count, size = self._codes.shape
        self.count(np.arange(count), np.arange(size), np.ones((size, 4)))
        sizes, firsts = self.totals[:, 3], self.firsts[:-1]
        most = np.maximum.reduceat(sizes, firsts)
        tops = np.flatnonzero(sizes == most.repeat(np.diff(self.firsts)))
        usual, starts = (
            tops[tops.searchsorted(firsts)],
            np.empty((-(-count // _BLOCK), size + 1), np.int64),
        )
        places = np.empty(count * size - int(most.sum()) + 1, np.int32)
        _list_cells(self._codes, self.shifts, self.firsts, usual, starts, places)
        return usual, starts, places


@intrinsic  # type: ignore[untyped-decorator]
def _add_row(_: Any, target: Any, i: Any, source: Any, j: Any) -> Any:
    """`_add_row(target, i, source, j)` adds source[j] to target[i], all four floats at once."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        four = ir.VectorType(ir.DoubleType(), 4).as_pointer()
        arrays = (
            context.make_array(signature.args[k])(context, builder, values[k]) for k in (0, 2)
        )
        to, of = (
            builder.gep(builder.bitcast(it.data, four), [place])
            for it, place in zip(arrays, values[1::2], strict=True)
        )
        total = builder.fadd(builder.load(to, align=8), builder.load(of, align=8))
        builder.store(total, to, align=8)
        return context.get_dummy_value()

    return types.void(target, types.int64, source, types.int64), lower


@inline
def _bin(code: int, shift: int) -> int:
    """The bin of a code. Code 0 stays in bin 0."""
    return ((code - 1) >> shift) + 1


@inline
def _clear(totals: Floats, start: int, stop: int) -> None:
    """Zero the totals of some bins."""
    for b in range(start, stop):
        totals[b, 0] = totals[b, 1] = totals[b, 2] = totals[b, 3] = 0.0


@kernel
def _count(
    codes: Codes,
    shifts: Integers,
    firsts: Integers,
    lines: Integers,
    rows: Integers,
    sums: Floats,
    totals: Floats,
) -> None:
    """Write the totals of `sums` over `rows` for the bins of `lines`."""
    for a in lines:
        first, shift, line = firsts[a], shifts[a], codes[a]
        _clear(totals, first, firsts[a + 1])
        for x in rows:
            _add_row(totals, first + _bin(line[np.uint64(x)], shift), sums, x)


@kernel
def _list_cells(
    codes: Codes,
    shifts: Integers,
    firsts: Integers,
    usual: Integers,
    starts: Integers,
    places: Codes,
) -> None:
    """List the bins other than the `usual` ones: row x's in block k start at starts[k, x]."""
    filled = 0
    for block in range(len(starts)):
        starts[block, 0] = filled
        for x in range(np.uint64(codes.shape[1])):
            for a in range(
                np.uint64(block * _BLOCK), np.uint64(min(len(codes), (block + 1) * _BLOCK))
            ):
                place = firsts[a] + _bin(codes[a, x], shifts[a])
                places[np.uint64(filled)] = place
                filled += place != usual[a]
            starts[block, x + np.uint64(1)] = filled


@kernel
def _count_blocks(
    start: int,
    stop: int,
    usual: Integers,
    starts: Integers,
    places: Codes,
    firsts: Integers,
    rows: Integers,
    sums: Floats,
    totals: Floats,
) -> None:
    """Write the totals of `sums` over `rows` for some blocks of lines, from `_list_cells`."""
    for block in range(start, stop):
        low, high = block * _BLOCK, min(len(usual), (block + 1) * _BLOCK)
        _clear(totals, firsts[low], firsts[high])
        own, g, h, n = starts[block], 0.0, 0.0, 0.0
        for row in rows:
            x = np.uint64(row)
            g, h, n = g + sums[x, 0], h + sums[x, 1], n + sums[x, 2]
            for cell in range(np.uint64(own[x]), np.uint64(own[x + np.uint64(1)])):
                _add_row(totals, places[cell], sums, row)
        for a in range(low, high):
            rest = g, h, n, float(len(rows))
            for b in range(firsts[a], firsts[a + 1]):
                it = totals[b]
                rest = rest[0] - it[0], rest[1] - it[1], rest[2] - it[2], rest[3] - it[3]
            for k in range(4 if rest[3] else ZERO):  # an empty bin must not keep rounding errors
                totals[usual[a], k] = rest[k]
