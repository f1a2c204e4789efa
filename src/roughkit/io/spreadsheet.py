"""Workbooks: Excel's .xlsx and OpenDocument's .ods."""

import datetime
import io
import zipfile
from typing import Any

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from roughkit.data.grid import Grid
from roughkit.data.scale import EXACT_WHOLE, spell_duration
from roughkit.data.source import ReadOptions
from roughkit.errors import InputError, check_choice, listing
from roughkit.io import packages, skipping
from roughkit.io.files import check_expansion, refusing_damage
from roughkit.io.layout import Line, lay_out

EXACT = "roughkit-exact-numbers"
"""The custom property that marks a workbook whose numbers must not be rounded to 15 digits."""
_CUSTOM = "docProps/custom.xml"


def read_spreadsheet(data: bytes, reading: ReadOptions) -> Grid:
    """The grid on the named sheet, or on the only visible one that holds a table."""
    with (
        refusing_damage("Excel workbook or OpenDocument spreadsheet"),
        zipfile.ZipFile(io.BytesIO(data)) as archive,
    ):
        check_expansion(sum(part.file_size for part in archive.infolist()), len(data))
        packages.check_xlsx(archive)
        is_ods = "content.xml" in archive.namelist()
        merged = packages.scan_ods(archive) if is_ods else {}
        is_exact = _CUSTOM in archive.namelist() and EXACT.encode() in archive.read(_CUSTOM)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        name = reading.sheet or _only_table(book)
        check_choice("sheet", name, book.sheet_names)
        sheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
        spans = merged.get(name, []) if is_ods else sheet.merged_cell_ranges
        rows, unsaved = sheet.to_python(), packages.unsaved_rows(archive, name)
    top, left = sheet.start or (0, 0)
    skipped = set(reading.skip_lines)
    skipping.check_last(skipped, max([top + len(rows), *unsaved]))
    if lacking := set(unsaved) - skipped:
        skip = f", or give {skipping.option(skipped, lacking)}" if len(lacking) == 1 else ""
        raise InputError(
            f"row {min(lacking)} has a formula that was saved without its result; open the "
            f"workbook in Excel or LibreOffice, recalculate it and save it{skip}"
        )
    for (first, column), (last, other) in spans or ():
        if column == other and 0 <= first - top < len(rows) and 0 <= column - left < len(rows[0]):
            for row in rows[first - top + 1 : last - top + 1]:  # merged down: it holds for each row
                row[column - left] = rows[first - top][column - left]
    lines: list[Line] = [
        (number, [_text(it, is_exact) for it in row])
        for number, row in enumerate(rows, top + 1)
        if number not in skipped
    ]
    grid = lay_out(lines, reading)
    if len(book.sheet_names) > 1:
        grid.notes.insert(0, f"Read the sheet {name!r} (`sheet` picks another).")
    return grid


def _only_table(book: CalamineWorkbook) -> str:
    visible = [it.name for it in book.sheets_metadata if it.visible == SheetVisibleEnum.Visible]
    if len(visible) > 1:
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in visible}
        tables = [name for name, it in sheets.items() if it.height > 1 and it.width > 1]
        if len(tables) > 1:
            raise InputError(f"several sheets hold tables; give `sheet` one of {listing(tables)}")
        visible = tables or visible
    if not visible:
        raise InputError("the workbook has no visible sheet; name one with `sheet`")
    return visible[0]


def _text(cell: Any, is_exact: bool) -> str:
    if isinstance(cell, float):
        # Excel shows and compares 15 digits, so 0.1 + 0.2 is 0.3 there.
        number = cell if is_exact else float(f"{cell:.15g}")
        return repr(number).removesuffix(".0" if abs(number) < EXACT_WHOLE else "")
    if isinstance(cell, datetime.timedelta):
        return spell_duration(1000 * (cell // datetime.timedelta(microseconds=1)))
    if isinstance(cell, datetime.time) and cell.microsecond:
        return str(cell).removesuffix("000")
    return str(cell)
