"""What Calamine does not tell about a workbook, taken from the XML files in its archive."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from xml.etree import ElementTree

from roughkit.data.grid import MOST_IMPLIED_CELLS, check_cells

Span = tuple[tuple[int, int], tuple[int, int]]
"""The row and column, from 0, of the first and of the last of some merged cells."""
_BYTES_AT_ONCE = 1 << 22
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_FORMULA = re.compile(
    rb'<(?:\w+:)?c ([^>]*?\br="[A-Z]+(\d+)"[^>]*+)>\s*<(?:\w+:)?f\b'
    rb"(?:[^>]*/>|[^<]*+</[^>]*+>)\s*(?:<(?:\w+:)?v>([^<]*))?"
)
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_AXES = "rows", "columns"


def _check_extent(height: int, width: int) -> None:
    """Refuse a sheet too large to load. One distant cell is enough, as sheets load densely."""
    check_cells(height * width, MOST_IMPLIED_CELLS, "a sheet, up to its last cell,")


def check_xlsx(archive: zipfile.ZipFile) -> None:
    """Refuse an Excel workbook with a sheet that is too large."""
    for part in archive.namelist():
        content = archive.read(part) if "worksheets/" in part else b""
        letters, numbers = {b""}, {b"0"}
        for cells in _found(_FILLED_CELL, content):
            letters.update(it[0] for it in cells)
            numbers.update(it[1] for it in cells)
        width = 0
        for letter in max(letters, key=lambda it: (len(it), it)):
            width = 26 * width + letter - 64
        _check_extent(max(map(int, numbers)), width)


def _found(pattern: re.Pattern[bytes], content: bytes) -> Iterator[list[tuple[bytes, ...]]]:
    """The matches in a sheet, some rows at a time, since a long search delays Ctrl-C."""
    start = 0
    while start < len(content):
        end = content.find(b"row>", start + _BYTES_AT_ONCE) + 1 or len(content)
        yield pattern.findall(content, start, end)
        start = end


def unsaved_rows(archive: zipfile.ZipFile, sheet: str) -> list[int]:
    """The rows of an Excel sheet, from 1, with a formula that was saved without its result.

    Libraries that cannot compute write no result, or 0 for all and a request to compute them.
    """
    if "xl/workbook.xml" not in archive.namelist():
        return []
    book = archive.read("xl/workbook.xml")
    entries = [it for it in ElementTree.fromstring(book).iter() if it.tag.endswith("sheet")]
    entry = next((it.attrib for it in entries if it.get("name") == sheet), {})
    keys = {value for key, value in entry.items() if key.endswith("}id")}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {it.get("Target", "").rpartition("/")[2] for it in links if it.get("Id") in keys}
    parts = (it for it in archive.namelist() if it.partition("worksheets/")[2] in targets)
    content = b"".join(map(archive.read, parts))
    if b"f>" not in content:
        return []
    formulas = [it for cells in _found(_FORMULA, content) for it in cells]
    is_stale = re.search(rb'fullCalcOnLoad="(?:1|true)"', book)
    if is_stale and all(value == b"0" for _, _, value in formulas):
        return [int(row) for _, row, _ in formulas]
    return [int(row) for cell, row, value in formulas if not value and b't="str"' not in cell]


def scan_ods(archive: zipfile.ZipFile) -> dict[str, list[Span]]:
    """Refuse an OpenDocument sheet that is too large. Return the cells that each merges down."""
    merged: dict[str, list[Span]] = defaultdict(list)
    sheet, row, column, rows, width = "", 0, 0, 0, 0
    with archive.open("content.xml") as file:
        for event, element in ElementTree.iterparse(file, ("start", "end")):
            tag, get = element.tag.removeprefix(_TABLE), element.get
            if event == "end":
                element.clear()
            elif tag == "table":
                sheet, row, rows, width = get(f"{_TABLE}name", ""), 0, 0, 0
            elif tag == "table-row":
                row, column, rows = row + rows, 0, int(get(f"{_TABLE}number-rows-repeated", 1))
            elif tag in ("table-cell", "covered-table-cell"):
                down, across = (int(get(f"{_TABLE}number-{it}-spanned", 1)) for it in _AXES)
                if down > 1:
                    merged[sheet].append(((row, column), (row + down - 1, column + across - 1)))
                column += int(get(f"{_TABLE}number-columns-repeated", 1))
                if any("value" in it for it in element.attrib):
                    _check_extent(row + rows, width := max(width, column))
    return merged
