"""Text with a separator between cells: CSV, TSV, and UCI's .data files."""

import csv
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from roughkit.data.grid import Grid
from roughkit.data.source import ReadOptions
from roughkit.errors import InputError
from roughkit.io.headers import is_number
from roughkit.io.layout import Line, lay_out
from roughkit.io.regular import has_lone_return, read_regular
from roughkit.io.skipping import QUOTED, ROW

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_SAMPLE_LINES = 30
_SAMPLE_WIDTH = 2000
_WORTH_POLARS = 1 << 18
_TOO_WIDE_FOR_POLARS = 1000
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_TAB_OUTSIDE_QUOTES = re.compile(r'("[^"]*")|\t')
_ALIGNED_NUMBERS = re.compile(r"[-+.\d]+ {2,}[-+.\d]+ +[-+.\d]")
_LONGEST_CELL = 2**31 - 1


def read_delimited(
    text: str, reading: ReadOptions, utf8: Path | bytes | None, *, usually_bare: bool
) -> Grid:
    """Split delimited text into a grid.

    `utf8` is the same text as UTF-8 bytes or as a file, if available, which saves a copy.
    `usually_bare` says that this kind of file usually has no header. The lines in
    `reading.skip_lines` must be empty by now.
    """
    declared = re.match(r'"?sep=(.)"?\s*$', first_line := next(lines_of(text), ""))
    separator = reading.separator or (declared[1] if declared else find_separator(text))
    if not reading.separator and reading.names_columns([first_line.strip()]):
        separator = ","  # the schema knows this one column
    notes = []
    if separator == " " and not (reading.separator or declared) and _is_one_column(text):
        separator = ","
        notes.append("Read as one column (`separator=' '` splits it at spaces).")
    if _has_single_quotes(text, separator):
        text, utf8 = text.replace("'", '"'), None
        notes.append("Cells are in single quotes.")
    lines = split_lines(text, separator)
    if declared:
        next(lines, None)

    def shortcut(names: list[str], head: list[Line]) -> Grid | None:
        is_large = len(text) >= _WORTH_POLARS and len(names) <= _TOO_WIDE_FOR_POLARS
        if not (head and is_large and separator != " "):
            return None
        first, labelled = head[0][0], reading.labelled(names)
        start = len("".join(itertools.islice(lines_of(text), first - 1)).encode())
        needs_text = reading.needs_text or separator == ";"
        rows = [] if needs_text else [cells for _, cells in head]
        # A nameless column may be among the nominal ones too.
        labels = {i for i, it in enumerate(names) if it in labelled or (reading.nominal and not it)}
        content, empty = utf8 or text.encode(), sum(it > first for it in reading.skip_lines)
        if "\r" in text and has_lone_return(content):
            return None
        return read_regular(content, start, separator, names, first, rows, labels, empty)

    grid = lay_out(lines, reading, usually_bare=usually_bare, shortcut=shortcut)
    grid.notes[:0] = notes
    grid.separator = separator
    if separator != "," and len(grid.names) > 1:
        grid.notes.insert(0, f"Cells are separated by {SEPARATORS.get(separator, separator)}.")
    return grid


def lines_of(text: str) -> Iterator[str]:
    """Iterate over the lines of some text, with their line endings, without copying the whole."""
    return (match[0] for match in _LINE.finditer(text))


def _sample(text: str) -> list[str]:
    """The first rows, without the text in quoted cells, which may hold anything."""
    rows = (QUOTED.sub('"x"', it[0]).strip("\r\n ") for it in ROW.finditer(text) if it[0].strip())
    return list(itertools.islice(rows, _SAMPLE_LINES))


def find_separator(text: str) -> str:
    """The separator that gives the first rows the most regular shape."""
    from clevercsv import Detector

    rows = _sample(text)
    sample = re.sub("[ \0]+", " ", "\n".join(row[:_SAMPLE_WIDTH] for row in rows))
    dialect = Detector().detect(sample, delimiters=list(SEPARATORS))
    found = (dialect and dialect.delimiter) or ","
    tabs = {row.count("\t") for row in rows}
    if found == "\t" or (found == " " and len(tabs) == 1 and 0 not in tabs):
        return " " if _ALIGNED_NUMBERS.match(rows[-1]) else "\t"
    return found


def _is_one_column(text: str) -> bool:
    """Whether a lone word on the first line names one column, rather than being a table's title."""
    first, *rows = (row[:_SAMPLE_WIDTH].split() for row in _sample(text))
    if len(first) != 1 or not rows:
        return False
    top, *below = ([is_number(cell) for cell in row] for row in rows)
    if any(top):  # a table of numbers, unlike '5 kg' or '1 Elm St'
        return not 2 * sum(top) > len(top) > 1
    is_regular = all(len(row) == len(top) for row in below)
    return not (len(top) > 2 and is_regular) and 2 * sum(map(any, below)) <= len(below)


def _has_single_quotes(text: str, separator: str) -> bool:
    """Whether the text has single quotes, all of them around whole cells, and no double ones."""
    if (first := text.find("'")) < 0 or '"' in text:
        return False
    edge = rf"[{re.escape(separator)}\r\n]"
    cell = rf"(?:[^']*{edge})?+ *'(?![=@])[^'\r\n]*+' *(?={edge}|\Z)"
    return bool(re.compile(rf"(?:{cell})++[^']*+").fullmatch(text, text.rfind("\n", 0, first) + 1))


def split_lines(text: str, separator: str, first: int = 1) -> Iterator[Line]:
    """Each record's line number and cells."""
    ended = False

    def feed() -> Iterator[str]:
        nonlocal ended
        yield from map(_spaced, lines_of(text)) if separator == " " else lines_of(text)
        ended = True

    csv.field_size_limit(_LONGEST_CELL)  # Polars, which reads the large files, has no limit
    reader = csv.reader(feed(), delimiter=separator, skipinitialspace=True)
    number = first
    try:
        for cells in reader:
            if ended:
                raise csv.Error
            yield number, cells
            number = first + reader.line_num
    except csv.Error:
        raise InputError(f"line {number} opens a quote that is not closed") from None


def _spaced(line: str) -> str:
    """A line of cells between spaces, where a tab counts as a space."""
    line = line.strip()
    return _TAB_OUTSIDE_QUOTES.sub(lambda it: it[1] or " ", line) if "\t" in line else line
