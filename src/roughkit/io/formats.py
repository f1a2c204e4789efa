"""Recognizing the format of a file, mainly from its content, and calling its reader."""

import codecs
from collections.abc import Callable
from pathlib import Path

from roughkit.data.cells import type_cells
from roughkit.data.source import ReadOptions, Source
from roughkit.errors import InputError
from roughkit.execution import threads
from roughkit.io import arff, orange, rseslib
from roughkit.io.delimited import read_delimited
from roughkit.io.files import decode, naming, read_bytes
from roughkit.io.parquet import Part, parts_of, read_parquet, refuse_text_options
from roughkit.machine import check_polars


def read_source(path: Path, reading: ReadOptions) -> Source:
    """Read the typed columns of a file. Error messages include its path."""
    check_polars()
    with naming(path), threads():
        return _read(path, reading)


def _read(path: Path, reading: ReadOptions) -> Source:
    if parts := parts_of(path):
        refuse_text_options(reading)
        return read_parquet(parts)
    data = read_bytes(path)
    if data[:4] == data[-4:] == b"PAR1":
        refuse_text_options(reading)
        return read_parquet([Part(bytes(data))])
    if data[:4] == b"PK\x03\x04":
        from roughkit.io.spreadsheet import read_spreadsheet

        reading.refuse("a workbook", "encoding", "separator")
        return type_cells(read_spreadsheet(bytes(data), reading), reading)
    if data[:4] == b"\xd0\xcf\x11\xe0":
        raise InputError("it is an old or password-protected Excel file; save it as plain .xlsx")
    reading.refuse("a text file", "sheet")
    text, encoding = decode(data, reading.encoding)
    suffixes = {suffix.lower() for suffix in path.suffixes}
    if read := _declaring_reader(text, suffixes):
        reading.refuse("a file that declares its columns", "separator", "header")
        source = read(text, reading)
    else:
        is_utf8 = encoding == "utf-8" and data[:3] != codecs.BOM_UTF8
        utf8 = None if not is_utf8 else data if isinstance(data, bytes) else path
        del data  # these are large
        grid = read_delimited(text, reading, utf8, usually_bare=bool(suffixes & {".data", ".test"}))
        del text, utf8
        source = type_cells(grid, reading)
    if encoding != "utf-8":
        source.notes.insert(0, f"The text is in {encoding} (`encoding` names another).")
    return source


def _declaring_reader(text: str, suffixes: set[str]) -> Callable[[str, ReadOptions], Source] | None:
    """The reader for a format with a header of its own, if the text has one."""
    if arff.OPENING.match(text):
        return arff.read_arff
    if rseslib.OPENING.match(text):
        return rseslib.read_rseslib
    return orange.read_orange if ".tab" in suffixes and orange.is_orange(text) else None
