"""A fast path that reads large, regular delimited files with Polars, or declines if in doubt."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from roughkit.arrays import Array
from roughkit.data.grid import MOST_CELLS, Grid, check_cells
from roughkit.data.labels import MISSING_MARKS
from roughkit.data.scale import EXACT_WHOLE
from roughkit.execution import map_slices

_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?")
_OTHER_NOTATION = r"\d,\d|\d\.\d{3}\.\d"
_BYTES_AT_ONCE = 1 << 20


class _ByteCounts(NamedTuple):
    """Counts of the byte patterns that decide whether the fast path is safe.

    Attributes:
        line_ends: Line feeds.
        separators: Separators, including those inside quotes.
        quotes: Double quotes.
        spaced_quotes: Quotes after a separator and a space, which Polars takes for text.
        leading_zeros: Cells that start with a zero and another digit.
        needless_signs: Occurrences of + or -0. Parsing would merge labels such as +1 and 1.
    """

    line_ends: int
    separators: int
    quotes: int
    spaced_quotes: int
    leading_zeros: int
    needless_signs: int


def read_regular(
    content: Path | bytes,
    start: int,
    separator: str,
    names: list[str],
    first: int,
    head: Sequence[list[str]],
    labels: set[int],
    empty: int,
) -> Grid | None:
    """Read UTF-8 data from byte `start`, on line `first`; None unless each line is one full row.

    Columns that hold only plain numbers in the `head` rows are parsed while they are read, unless
    that might lose something, such as leading zeros. `labels` gives the positions of the columns
    declared nominal, which are parsed only if they hold integers in their usual spelling.
    `empty` is the number of lines that are known to be empty, and so need not be full rows.
    """
    data = _as_array(content)
    byte_counts = _count_bytes(data[start:], separator)
    rows = byte_counts.line_ends + (data[-1] != ord("\n"))
    del data
    check_cells(rows * len(names), MOST_CELLS, "the file")
    if byte_counts.spaced_quotes:
        return None

    def attempt(parsed: set[int], marks: list[str]) -> Grid | None:
        schema: dict[str, Any] = {str(i): pl.String for i in range(len(names))}
        schema |= {str(i): pl.Int64 if i in labels else pl.Float64 for i in parsed}
        try:
            frame = pl.read_csv(
                content,
                has_header=False,
                separator=separator,
                skip_lines=first - 1,
                schema=schema,
                null_values=marks or None,
                glob=False,
            ).cast({pl.Int64: pl.Float64})
        except pl.exceptions.PolarsError:
            return None
        grid = Grid.from_columns(names, frame.get_columns(), np.arange(first, first + len(frame)))
        inside = byte_counts.quotes and grid.cells.str.count_matches(separator, literal=True).sum()
        # Polars pads a short row with missing values, so count the separators.
        separators = (rows - empty) * (len(names) - 1)
        if len(frame) != rows or byte_counts.separators - int(inside) != separators:
            return None
        blank = _blank_rows(frame)
        if parsed and (len(blank) > empty or not _says_all(grid, frame)):
            return None
        return grid.without_rows(blank) if len(blank) else grid

    parsed, marks = _plain_columns(names, head)
    parsed -= {
        i
        for i in labels
        if byte_counts.needless_signs or any("." in "".join(row[i : i + 1]) for row in head)
    }
    grid = attempt(parsed, marks) if parsed and not byte_counts.leading_zeros else None
    return attempt(set(), []) if grid is None else grid


def has_lone_return(content: Path | bytes) -> bool:
    """Whether a carriage return ends a line by itself. Polars would take it for part of a cell."""
    data = _as_array(content)

    def check(part: slice) -> bool:
        returns = np.flatnonzero(data[part] == ord("\r")) + part.start
        return bool((data.take(returns + 1, mode="clip") != ord("\n")).any())

    return any(map_slices(check, len(data), 0.3, longest=_BYTES_AT_ONCE))


def _as_array(content: Path | bytes) -> Array:
    if isinstance(content, bytes):
        return np.frombuffer(content, np.uint8)
    return np.asarray(np.memmap(content, mode="r"))


def _plain_columns(names: list[str], head: Sequence[list[str]]) -> tuple[set[int], list[str]]:
    """The positions of the columns of plain numbers, and the missing-value marks found in them.

    The first column is left out, since it may hold a row index or the label of a row of totals.
    """
    parsed, marks = set(), set()
    for index, cells in enumerate(zip(*head, strict=False)):
        words = {cell for cell in cells if not _NUMBER.fullmatch(cell)}
        is_plain = words <= MISSING_MARKS and len(words) < len(set(cells))
        if 0 < index < len(names) and (names[index] or not any(names)) and is_plain:
            parsed.add(index)
            marks |= words
    return parsed, sorted(marks - {""})


def _says_all(grid: Grid, frame: pl.DataFrame) -> bool:
    """Whether the parsed numbers are exact and finite, and no sampled text has another notation."""
    are_exact = (pl.col(pl.Float64).abs() < EXACT_WHOLE).all()
    if not all(frame.select(are_exact).row(0)):
        return False
    return not grid.sample().str.contains(_OTHER_NOTATION).any()


def _blank_rows(frame: pl.DataFrame) -> Array:
    blank = np.arange(len(frame))
    for series in sorted(frame, key=lambda it: it.dtype == pl.String):
        cells = series if len(blank) == len(frame) else series.gather(blank)
        is_blank = cells.str.strip_chars() == "" if cells.dtype == pl.String else cells.is_null()
        if not len(blank := blank[is_blank.fill_null(True).to_numpy()]):
            break
    return blank


def _count_bytes(data: Array, separator: str) -> _ByteCounts:
    from roughkit.data.counting import count_bytes

    def count(part: slice) -> Array:
        window = data[max(0, part.start - 2) : part.stop + 1]
        if len(window) < part.stop - part.start + 3:  # line ends stand in beyond both ends
            edges = max(0, 2 - part.start), int(part.stop == len(data))
            window = np.pad(window, edges, constant_values=ord("\n"))
            window.flags.writeable = False  # like the data, so that one kernel serves
        count_bytes(window, np.uint8(ord(separator)), counts := np.zeros(6, np.int64))
        return counts

    parts = map_slices(count, len(data), 0.3, longest=_BYTES_AT_ONCE)
    return _ByteCounts(*np.sum(parts, axis=0).tolist())
