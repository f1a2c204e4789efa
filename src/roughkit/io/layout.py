"""Finding the table among the rows of a text file or a sheet: its header, and what is not data."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from roughkit.data.grid import Grid
from roughkit.data.labels import MISSING_MARKS
from roughkit.data.notation import parse_numbers, plain_form
from roughkit.data.source import ReadOptions
from roughkit.errors import InputError, listing
from roughkit.io import headers, skipping
from roughkit.io.headers import HEAD_COLUMNS, as_name, is_number
from roughkit.summary import counted

Line = tuple[int, list[str]]
Shortcut = Callable[[list[str], list[Line]], Grid | None]
"""A fast reader. It gets the names and the first data lines (none if few), and may return None."""

_HEAD_ROWS = 40
_MOST_EXTRA_HEADERS, _FEW_STRAYS, _MOST_CANDIDATES = 3, 2, 1000
_CONTROL = re.compile("[\0-\b]")
_TOTAL = re.compile(r"(?i)(?:grand |sub-?)?totals?:?|sum|summe|gesamt")


def lay_out(
    lines: Iterable[Line],
    reading: ReadOptions,
    *,
    usually_bare: bool = False,
    shortcut: Shortcut | None = None,
) -> Grid:
    """Find the table in some lines, and return it as a grid.

    Unless `reading` says whether there is a header, that is inferred from the cells;
    `usually_bare` says that this kind of file usually has none. `shortcut` is tried before the
    lines are read one by one.
    """
    filled = (line for line in lines if any(map(str.strip, line[1])))
    head = list(itertools.islice(filled, _HEAD_ROWS))
    if not head:
        raise InputError("the table is empty: the file has no rows")
    if _CONTROL.search("".join(head[0][1]).strip("\0")):
        raise InputError(
            f"line {head[0][0]} is binary, not names or values; if it is text, remove its control "
            "characters or give `encoding`"
        )
    has_header = reading.header
    if has_header is None and reading.names_columns([as_name(it) for it in head[0][1]]):
        has_header = True
    names, header, body, notes = _split(head, has_header, usually_bare)
    grid = shortcut(names, body if len(head) == _HEAD_ROWS else []) if shortcut else None
    if grid is None:
        least = _extent(names if header else body[0][1])
        records = fitted(itertools.chain(body, filled), len(names), least, reading.skip_lines)
        grid = Grid.from_records(names, records)
    grid.notes = notes
    if not len(grid):
        raise InputError("the table is empty: it has a header but no rows")
    if header:
        repeats = _repeats(grid, header)
        _check_first_rows(grid, body, reading, len(repeats))
        _check_one_table(grid, repeats, reading)
        if repeats:
            notes.append(f"Skipped the header where line {grid.lines[repeats[0]]} repeats it.")
            grid = grid.without_rows(repeats)
    grid = _named(grid, bool(header))
    fields = reading.schema.fields if reading.schema else ()
    labels = {it for own in fields for it in own.levels if _TOTAL.fullmatch(str(it))}
    return grid if labels and labels.intersection(grid.row(-1)) else _without_totals(grid)


def _split(
    head: list[Line], has_header: bool | None, usually_bare: bool
) -> tuple[list[str], list[list[str]], list[Line], list[str]]:
    """Split the first lines into the names, the header's rows, and the data; with notes."""
    rows = [cells for _, cells in head]
    survey = None if has_header is False else headers.surveymonkey_row(rows)
    start = _first_row(rows) if survey is None else survey
    notes = [f"Skipped {counted(start, 'row')} above the table."] if start else []
    first, *below = rows[start:]
    if survey is not None:
        extra, names = 1, headers.joined_names(first, below[0])
        notes.append(f"Line {head[start + 1][0]} is the second row of SurveyMonkey's header.")
    elif has_header is not False and (extra := headers.qualtrics_rows(first, below)):
        names = list(map(as_name, first))
        numbers = " and ".join(str(number) for number, _ in head[start + 1 :][:extra])
        notes.append(
            f"Skipped the rest of Qualtrics' header, on line{'s' * (extra > 1)} {numbers}."
        )
    else:
        if any(is_number(it) for row in below for it in row[:HEAD_COLUMNS]) and not any(
            map(is_number, first)
        ):
            below = [row for row in below if row != first]  # a header may come again
        if not (_is_header(first, below, usually_bare) if has_header is None else has_header):
            notes.append(
                "No header: the columns are x0, x1 and so on (`header=True` says there is one)."
            )
            return [""] * len(first), [], head[start:], notes
        extra, names = 0, list(map(as_name, first))
        if _lacks_first_name(names, below):
            names.insert(0, "")
    names, repeated = headers.numbered(names)
    if repeated and has_header is None and not extra and any(map(is_number, first)):
        raise InputError(
            f"line {head[start][0]} holds numbers and repeats a cell, so it may be no header; "
            "give `header=True` or `header=False`"
        )
    end = start + 1 + extra
    return names, rows[start:end], head[end:], notes + repeated


def _extent(cells: Sequence[str]) -> int:
    """The number of cells up to the last that holds anything."""
    return next((len(cells) - i for i, cell in enumerate(reversed(cells)) if cell.strip()), 0)


def _first_row(rows: list[list[str]]) -> int:
    """The index of the table's first row, below any titles, export details and group headings."""
    taken = [{i for i, cell in enumerate(row[:HEAD_COLUMNS]) if cell.strip()} for row in rows]
    length = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    used = set().union(*(own for own, row in zip(taken, rows, strict=True) if len(row) == length))
    needed = used - {min(used)} if len(used) > 2 else used  # an index column has no name
    for index, row in enumerate(rows[:-1]):
        if taken[index] >= needed or (len(row) == length - 1 > 2 and all(map(str.strip, row))):
            if not index:
                return 0
            # Skip rows only to reach a row of names, or if each is a lone remark.
            is_names = not any(is_number(cell) for cell in row) and len(set(row)) > len(used) / 2
            recurs = any(
                a and a == b
                for below in rows[index + 1 :]
                for a, b in zip(row, below, strict=False)
            )
            lone = all(len(own) == 1 for own in taken[:index])
            sparse = all(2 * len(own) <= len(used) for own in taken[:index])
            over_numbers = any(is_number(cell) for cell in rows[index + 1][1:])
            if (lone and len(used) > 2) or (is_names and not recurs and (sparse or over_numbers)):
                return index
            break
    if len(used) > 2 and sum(max(used) in own for own in taken) <= min(_FEW_STRAYS, len(rows) // 3):
        return _first_row([row[: max(used)] for row in rows])  # remarks beside the table
    return next((i for i, row in enumerate(rows) if len(row) > 1), 0) if length > 1 else 0


def _is_header(first: list[str], rows: list[list[str]], usually_bare: bool) -> bool:
    """Whether the first row is a header: yes for words above numbers, no if it looks like data."""
    if not rows:
        return not usually_bare
    tops = [cell.strip() for cell in first[:HEAD_COLUMNS]]
    if not usually_bare and tops[-3:] == [str(i) for i in range(len(tops) - 3, len(tops))]:
        return True  # the names that pandas makes up
    alike = []
    for index, top in list(enumerate(first))[:HEAD_COLUMNS] + list(enumerate(first))[-1:]:
        below = {row[index].strip() for row in rows if index < len(row)} - MISSING_MARKS
        if below and (top := top.strip()) not in MISSING_MARKS:
            over_numbers = all(map(is_number, below))
            if over_numbers and not is_number(top):
                return True
            alike.append(over_numbers or top in below)
    return not usually_bare and not (alike and all(alike))


def _lacks_first_name(names: list[str], rows: list[list[str]]) -> bool:
    """Whether every row starts with a label that the header skips.

    That is a name of its own, as R writes them, or the only word before a row of measurements.
    """
    if len(rows) < 2 or any(len(row) != len(names) + 1 for row in rows):
        return False
    if not any(row[-1].strip() for row in rows):
        return False
    firsts = [row[0].strip() for row in rows]
    are_words = not any(map(is_number, firsts))
    if len(set(firsts)) == len(firsts):
        return are_words or (firsts[0] == "1" and all(it.isdigit() for it in firsts))
    others = {it.strip() for row in rows for it in row[1:HEAD_COLUMNS]} - MISSING_MARKS
    # A decimal point shows that the extra cell does not come from a decimal comma.
    return are_words and all(map(is_number, others)) and any("." in it for it in others)


def fitted(
    lines: Iterable[Line], width: int, least: int, skipped: Sequence[int] | None = None
) -> Iterator[Line]:
    """Pad or trim each line to `width` cells.

    A line with fewer than `least` cells is an error, as is one too long with content beyond them.
    If `skip_lines` applies to the file, `skipped` is its value, for the message.
    """
    for number, cells in lines:
        if len(cells) != width:
            if len(cells) < least or (len(cells) > width and _extent(cells) > least):
                skip = "remove the line"
                if skipped is not None:
                    skip = f"give {skipping.option(skipped, [number])}"
                if len(cells) > width:
                    remedy = "quote cells that hold the separator"
                elif len(cells) == 1:
                    remedy = f"if it is a remark or the title of a second table, {skip}"
                else:
                    remedy = f"add the missing cells, empty if unknown, or {skip}"
                raise InputError(
                    f"line {number} has {counted(len(cells), 'cell')}, "
                    f"but the table has {counted(least, 'column')}; {remedy}"
                )
            cells = (cells + [""] * width)[:width]
        yield number, cells


def _repeats(grid: Grid, header: list[list[str]]) -> list[int]:
    """The rows that repeat the header's rows, as in files joined end to end."""
    place, first = next((index, it) for index, it in enumerate(header[0]) if it.strip())
    if len(grid.names) < 2 or place in grid.numbers:
        return []

    def is_copy(row: int, cells: list[str]) -> bool:
        own = grid.row(row) if row < len(grid) else []
        return own[: _extent(own)] == [it.strip() for it in cells[: _extent(cells)]]

    again = (grid.column(place) == first).arg_true().head(_MOST_CANDIDATES)
    starts = [row for row in again if is_copy(row, header[0])]
    return [row for it in starts for row, cells in enumerate(header, it) if is_copy(row, cells)]


def _check_first_rows(grid: Grid, body: list[Line], reading: ReadOptions, repeats: int) -> None:
    """Refuse first rows that describe the columns, such as questions, types or units."""
    marks, rows, numbers = {*MISSING_MARKS, *reading.na}, [cells for _, cells in body], []
    for field in reading.schema.fields if reading.schema else ():
        marks.update(map(str, field.levels), field.notation.na)  # these are known to be data
    for index, (number, row) in enumerate(body[:-1][:_MOST_EXTRA_HEADERS]):
        # The next rows may be part of the header too, so they count only in a short table.
        below = rows[index + _MOST_EXTRA_HEADERS :] or rows[-1:]
        cells = headers.header_cells(grid.names, row, below, marks, least=1 if index else 2)
        if not cells or any(
            grid.names[place] and (grid.column(place).str.strip_chars() == it).sum() > 1 + repeats
            for place, it in cells.items()
        ):
            break
        numbers.append(number)
    if numbers:
        shown = listing((repr(as_name(it)[:30]) for it in rows[0] if it.strip()), 3)
        cause = f"{numbers[0]} looks like a second header ({shown})"
        skip = skipping.option(reading.skip_lines, numbers)
        if not reading.header:
            raise InputError(f"line {cause}; give {skip}, or `header=True` if it is data")
        grid.notes.append(f"Line {cause}, but is read as data ({skip} leaves it out).")


def _check_one_table(grid: Grid, repeats: list[int], reading: ReadOptions) -> None:
    """Refuse a title between the rows, above the same header or above new names for numbers."""
    if grid.numbers or len(grid.names) < 2:  # a header would have kept numbers from being parsed
        return
    grid = replace(grid, names=grid.names[:HEAD_COLUMNS])
    lone, filled = np.arange(1, len(grid) - 2), np.zeros(len(grid), np.int32)
    for place in range(len(grid.names)):
        filled[lone] += grid.column(place).str.len_bytes().to_numpy()[lone] > 0
        if not len(lone := lone[filled[lone] < 2]):
            return
    for row in lone[filled[lone + 1] != 1][:_MOST_CANDIDATES].tolist():
        title, names, after = "".join(grid.row(row)), grid.row(row + 1), grid.row(row + 2)
        are_names = all(re.match(r"[^\W\d]", it) and it not in MISSING_MARKS for it in names if it)
        over_numbers = {name for name, it in zip(names, after, strict=True) if is_number(it)} - {""}
        if not is_number(title) and (row + 1 in repeats or (are_names and len(over_numbers) > 1)):
            join = f", or join them with {skipping.option(reading.skip_lines, [grid.lines[row]])}"
            raise InputError(
                f"line {grid.lines[row]} starts a second table, with the title {title[:30]!r} and "
                f"a header; keep one table to a file or sheet{join if row + 1 in repeats else ''}"
            )


def _named(grid: Grid, has_header: bool) -> Grid:
    """Drop unnamed columns that are empty or a row index, and call the others x0, x1 and so on."""
    dropped: set[int] = set()
    last_named = _extent(grid.names)
    for index, name in enumerate(grid.names):
        if index in grid.numbers or (name and not (name == "Unnamed: 0" and index <= 1)):
            continue
        cells = grid.column(index).fill_null("").str.strip_chars()
        if (cells == "").all():
            dropped.add(index)
        elif has_header and index == len(dropped):
            if (
                name
                or cells.is_unique().all()
                or (not index and cells.str.contains(r"^\d+$").all())
            ):
                dropped.add(index)
                grid.notes.append("Dropped the first column, an index without a name.")
            else:
                grid.notes.append("The first column has no name, so it is called x0.")
        elif has_header and index >= last_named:
            lines = grid.lines[(cells != "").to_numpy()]
            if len(lines) == len(grid) or len(lines) > max(_FEW_STRAYS, len(grid) // 2):
                raise InputError(
                    f"line {lines[0]} has a cell past the last named column; name the column or "
                    "clear it"
                )
            name, strays = f"x{index - len(dropped)}", counted(len(lines), "stray cell")
            grid.set_aside[name] = "stray cells past the last named column"
            grid.notes.append(
                f"Set aside {name}, {strays} past the last named column, from line {lines[0]} on."
            )
    grid = grid.without_columns(dropped)
    if not grid.names:
        raise InputError("the table is empty: it has no columns")
    return replace(grid, names=[name or f"x{index}" for index, name in enumerate(grid.names)])


def _without_totals(grid: Grid) -> Grid:
    if len(grid) > 2 and _ends_in_totals(grid):
        grid.notes.append(f"Skipped the row of totals on line {grid.lines[-1]}.")
        grid = grid.without_rows([-1])
    return grid


def _ends_in_totals(grid: Grid) -> bool:
    cells = [(index, cell) for index, cell in enumerate(grid.row(-1)) if cell]
    if not cells or not _TOTAL.fullmatch(cells[0][1]):
        return False
    if (grid.column(cells[0][0]) == cells[0][1]).sum() > 1:
        return False
    for (index, _), mark in itertools.product(cells[1:HEAD_COLUMNS], ".,"):
        numbers = parse_numbers(plain_form(grid.column(index).cast(pl.String)), mark)
        if numbers[-1] and np.isclose(np.nansum(numbers[:-1]), numbers[-1], rtol=1e-3):
            return True
    return len(cells) == 1 < len(grid.names)
