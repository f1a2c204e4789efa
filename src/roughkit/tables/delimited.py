"""Text with a separator between cells: CSV, TSV, and UCI's .data files."""

import csv
import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from roughkit.arrays import Array
from roughkit.errors import InputError
from roughkit.execution import map_slices
from roughkit.tables.grid import MOST_CELLS, Grid, check_cells
from roughkit.tables.layout import Line, lay_out
from roughkit.tables.source import Reading

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_SAMPLE_LINES = 30
_SAMPLE_WIDTH = 2000
_WORTH_POLARS = 1 << 18
_TOO_WIDE_FOR_POLARS = 1000
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def read_delimited(text: str, reading: Reading, *, usually_bare: bool = False) -> Grid:
    """The grid in some text."""
    stated = re.match(r'"?sep=(.)"?\s*$', next(lines_of(text), ""))
    separator = reading.separator or (stated[1] if stated else find_separator(text))
    lines = split_lines(text, separator)
    if stated:
        next(lines, None)
    grid = lay_out(
        lines,
        reading.header,
        usually_bare=usually_bare,
        shortcut=lambda names, first: _read_regular(text, separator, names, first),
    )
    grid.separator = separator
    if separator != "," and len(grid.names) > 1:
        grid.notes.insert(0, f"Cells are separated by {SEPARATORS.get(separator, separator)}.")
    return grid


def lines_of(text: str) -> Iterator[str]:
    """The lines of some text with their ends, of any kind, and without a copy of the whole."""
    return (match[0] for match in _LINE.finditer(text))


def find_separator(text: str) -> str:
    """The separator that gives the first lines the most regular shape."""
    from clevercsv import Detector

    lines = (line.strip("\r\n ")[:_SAMPLE_WIDTH] for line in lines_of(text) if line.strip())
    sample = "\n".join(line for line, _ in zip(lines, range(_SAMPLE_LINES), strict=False))
    dialect = Detector().detect(re.sub("[ \0]+", " ", sample), delimiters=list(SEPARATORS))
    return (dialect and dialect.delimiter) or ","


def split_lines(text: str, separator: str, first: int = 1) -> Iterator[Line]:
    """Each record's line number and cells."""
    ended = False

    def feed() -> Iterator[str]:
        nonlocal ended
        yield from map(str.strip, lines_of(text)) if separator == " " else lines_of(text)
        ended = True

    reader = csv.reader(feed(), delimiter=separator, skipinitialspace=True)
    number = first
    try:
        for cells in reader:
            if ended:
                raise csv.Error
            yield number, cells
            number = first + reader.line_num
    except csv.Error:
        raise InputError(
            f"line {number} opens a quote that is not closed, or has a cell of more than "
            f"{csv.field_size_limit():,} characters"
        ) from None


def _occurrences(data: Array, character: str) -> int:
    parts = map_slices(
        lambda part: np.count_nonzero(data[part] == ord(character)), len(data), 0.1, longest=1 << 20
    )
    return int(sum(parts))


def _read_regular(text: str, separator: str, names: list[str], first: int) -> Grid | None:
    """Read the data from line `first` on with Polars, if each line is one complete row."""
    if len(text) < _WORTH_POLARS or len(names) > _TOO_WIDE_FOR_POLARS or separator == " ":
        return None
    start = sum(len(line) for line, _ in zip(lines_of(text), range(first - 1), strict=False))
    data = text.encode()
    body = np.frombuffer(data, np.uint8)[len(text[:start].encode()) :]
    rows = _occurrences(body, "\n") + (not text.endswith("\n"))
    check_cells(rows * len(names), MOST_CELLS, "the file")
    quoted = text.find('"', start) >= 0
    if quoted and text.find(f'{separator} "', start) >= 0:
        return None
    try:
        frame = pl.read_csv(
            data,
            has_header=False,
            separator=separator,
            skip_lines=first - 1,
            schema=dict.fromkeys(map(str, range(len(names))), pl.String),
        )
    except pl.exceptions.PolarsError:
        return None
    cells = pl.concat(frame.get_columns(), rechunk=False)
    inside = int(cells.str.count_matches(separator, literal=True).sum()) if quoted else 0
    # Polars pads a short row with holes, so count the separators.
    if len(frame) != rows or _occurrences(body, separator) - inside != rows * (len(names) - 1):
        return None
    grid = Grid(names, cells, np.arange(first, first + rows))
    blank = np.arange(rows)
    for series in frame:
        cells = series if len(blank) == rows else series.gather(blank)
        if not len(blank := blank[(cells.fill_null("").str.strip_chars() == "").to_numpy()]):
            return grid
    return grid.without_rows(blank)
