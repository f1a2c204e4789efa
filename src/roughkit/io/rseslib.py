"""The formats of Rseslib and RSES: a header that names each column and its type, then rows."""

import itertools
import re
from collections.abc import Iterator

from roughkit.data.cells import type_cells
from roughkit.data.grid import Grid
from roughkit.data.source import Declarations, ReadOptions, Source
from roughkit.errors import InputError
from roughkit.io.delimited import lines_of
from roughkit.io.headers import only_decision
from roughkit.io.layout import fitted

OPENING = re.compile(r"(?:\s*+#[^\r\n]*+)*+\s*+\\beginheader")
_COMMENTS = r"(?:\s*+[#$%][^\r\n]*+)*+\s*+"
RSES_OPENING = re.compile(rf"{_COMMENTS}TABLE\b[^\r\n]*+{_COMMENTS}(?i:ATTRIBUTES)[ \t]+\d")
_WORD = re.compile(r"'([^']*)'|\"([^\"]*)\"|([^\s,]+)")
_KEYWORDS = "conditional", "decision", "text", "skip", "numeric", "nominal"


def _lines(text: str, comments: str) -> Iterator[tuple[int, str]]:
    """The numbered lines, but for empty ones and those that start with a sign of a comment."""
    stripped = enumerate(map(str.strip, lines_of(text)), 1)
    return ((it, line) for it, line in stripped if line.strip(", \t") and line[0] not in comments)


def _words(line: str) -> list[str]:
    return ["".join(parts) for parts in _WORD.findall(line)]


def read_rseslib(text: str, reading: ReadOptions) -> Source:
    """The columns of an Rseslib table."""
    lines = _lines(text, "#")
    names, decisions, marks, declared = [], [], {"?"}, Declarations()
    for number, line in lines:
        name, *words = _words(line) or [""]
        if name == "\\endheader":
            break
        if name.lower() in ("missing_value", "missing_values"):
            marks.update(words)
        elif name not in ("\\beginheader", "missing_value_enumeration"):
            names.append(name)
            keywords = _keywords(name, words, number)
            if "numeric" in keywords or "nominal" in keywords:
                (declared.numeric if "numeric" in keywords else declared.nominal).add(name)
            if "text" in keywords or "skip" in keywords:
                declared.set_aside[name] = "the file says to skip it"
            elif "decision" in keywords:
                decisions.append(name)
    if not names:
        raise InputError("the table is empty: the header names no columns")
    body = list(lines)
    end = "." if all(line.endswith(".") for _, line in body[:2]) else ""
    rows = ((number, _cells(line.removesuffix(end), len(names))) for number, line in body)
    grid = Grid.from_records(names, fitted(rows, len(names), len(names), reading.skip_lines))
    declared.target, grid.notes = only_decision(decisions)
    return type_cells(grid.with_empty(marks - {"?"}), reading, declared, marks)


def _keywords(name: str, words: list[str], number: int) -> list[str]:
    """The keywords after a name, up to a list of values. Any case and any prefix will do."""
    words = re.split("[{#]", " ".join(words))[0].lower().split()
    found = [[it for it in _KEYWORDS if it.startswith(word)] for word in words]
    if not found or any(len(it) != 1 for it in found):
        raise InputError(
            f"line {number}: {name!r} needs a type (numeric, nominal, text or skip) and at most a "
            "role (conditional or decision), or \\endheader is missing"
        )
    return [it for (it,) in found]


def _cells(line: str, width: int) -> list[str]:
    """Split a row. Between commas, a value may hold spaces."""
    has_commas = line.count(",") == width - 1 and not re.search(r"""(?:^|[\s,])['"]""", line)
    return line.split(",") if has_commas else _words(line)


def read_rses(text: str, reading: ReadOptions) -> Source:
    """The columns of an RSES table. The decision is the last."""
    lines = ((number, _words(line) or [""]) for number, line in _lines(text, "#$%"))
    names, declared = [], Declarations()
    counts: dict[str, str] = {}
    for number, (name, *words) in itertools.islice(lines, 1, None):
        kind = "".join(words[:1]).lower()
        if name.upper() in ("ATTRIBUTES", "OBJECTS") and kind.isdecimal():
            counts[name.upper()] = kind.lstrip("0") or "0"
            if "OBJECTS" in counts:
                break
        elif kind in ("numeric", "symbolic"):
            names.append(name)
            (declared.numeric if kind == "numeric" else declared.nominal).add(name)
        else:
            raise InputError(
                f"line {number}: {name!r} needs a type (numeric or symbolic), or OBJECTS is missing"
            )
    if not names or "OBJECTS" not in counts:
        raise InputError("the table is empty: it needs attributes, and OBJECTS after them")
    grid = Grid.from_records(names, fitted(lines, len(names), len(names)))
    for keyword, count in ("ATTRIBUTES", len(names)), ("OBJECTS", len(grid)):
        if counts.get(keyword) != str(count) and not reading.skip_lines:
            raise InputError(f"it declares {keyword} {counts.get(keyword)}, but {count} follow")
    declared.target = names[-1]
    declared.numeric.discard(names[-1])  # its numbers usually name classes
    marks = grid.cells.filter(grid.cells.str.contains(r"(?i)^(?:\?|missing|null)$")).unique()
    return type_cells(grid.with_empty(set(marks)), reading, declared, marks=())
