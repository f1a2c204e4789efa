"""Recognizing the format of a file, mainly from its content, and calling its reader."""

import codecs
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from roughkit.data.cells import type_cells
from roughkit.data.grid import Grid
from roughkit.data.source import Declarations, ReadOptions, Source
from roughkit.errors import InputError
from roughkit.execution import threads
from roughkit.io import arff, orange, rseslib, skipping
from roughkit.io.delimited import read_delimited
from roughkit.io.files import decode, naming, read_bytes
from roughkit.io.parquet import Part, parts_of, read_parquet, refuse_text_options
from roughkit.machine import check_polars

_STATISTICAL = re.compile(
    rb"(?s)(?P<sav>\$FL[23]@)|(?P<por>.{0,180}SPSS PORT FILE)"
    rb"|(?P<dta><stata_dta>|[\x68-\x73][\x01\x02]\x01)"
    rb"|(?P<sas7bdat>\0{12}\xc2\xea\x81\x60)|(?P<xport>HEADER RECORD\*{7}LIB)"
)
_MATLAB = re.compile(rb"MATLAB \d\.\d MAT-file")
_NUMBER, _COMMENT = r"[-+]?\d*+\.?\d*+(?<=[\d.])(?:[eE][-+]?\d++)?", r"[ \t]*+(?:#[^\r\n]*+)?"
_LIBSVM = re.compile(  # rows without entries may come first
    rf"(?:\s*+(?:{_NUMBER})?{_COMMENT}[\r\n]){{0,50}}+\s*+{_NUMBER}(?:,\d++)*+"
    rf"(?:[ \t]++(?:qid|0|[1-9]\d*+):{_NUMBER})++{_COMMENT}(?![^\r\n])"
)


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
        return _typed(read_spreadsheet(bytes(data), reading), reading)
    if data[:4] == b"\xd0\xcf\x11\xe0":
        raise InputError("it is an old or password-protected Excel file; save it as plain .xlsx")
    if match := _STATISTICAL.match(data[:200]):
        from roughkit.io.statistical import read_statistical

        return read_statistical(bytes(data), str(match.lastgroup), path, reading)
    if _MATLAB.match(data[:20]):
        from roughkit.io.matrices import read_matlab

        return read_matlab(bytes(data), reading)
    reading.refuse("a text file", "sheet")
    text, encoding = decode(data, reading.encoding)
    if reading.skip_lines:
        text, emptied = skipping.blank_lines(text, reading.skip_lines)
        reading = replace(reading, skip_lines=emptied)
    suffixes = {suffix.lower() for suffix in path.suffixes}
    if read := _declaring_reader(text, suffixes, reading):
        reading.refuse("a file that declares its columns", "separator", "header")
        source = read(text, reading)
    else:
        is_same = encoding == "utf-8" and data[:3] != codecs.BOM_UTF8 and not reading.skip_lines
        utf8 = None if not is_same else data if isinstance(data, bytes) else path
        del data  # these are large
        grid = read_delimited(text, reading, utf8, usually_bare=bool(suffixes & {".data", ".test"}))
        del text, utf8
        source = _typed(grid, reading)
    if encoding != "utf-8":
        source.notes.insert(0, f"The text is in {encoding} (`encoding` names another).")
    return source


def _typed(grid: Grid, reading: ReadOptions) -> Source:
    return type_cells(grid, reading, Declarations(set_aside=grid.set_aside))


def _declaring_reader(
    text: str, suffixes: set[str], reading: ReadOptions
) -> Callable[[str, ReadOptions], Source] | None:
    """The reader for a format that declares its columns, if the text is in one."""
    if arff.OPENING.match(text):
        return arff.read_arff
    if rseslib.OPENING.match(text):
        return rseslib.read_rseslib
    if rseslib.RSES_OPENING.match(text):
        return rseslib.read_rses
    is_tab = ".tab" in suffixes
    if reading.separator and not is_tab:  # the formats below are also plain delimited text
        return None
    if _LIBSVM.match(text):
        from roughkit.io.matrices import read_libsvm

        return read_libsvm
    return orange.read_orange if orange.is_orange(text, is_tab=is_tab) else None
