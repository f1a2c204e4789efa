"""Orange's tables: header rows of names, types and roles, or one row of names such as cD#y."""

import itertools
import re
from collections.abc import Iterator

from roughkit.data.cells import type_cells
from roughkit.data.grid import Grid
from roughkit.data.labels import MISSING_MARKS, tidy
from roughkit.data.source import Declarations, ReadOptions, Source
from roughkit.io.delimited import lines_of, split_lines
from roughkit.io.headers import numbered, only_decision
from roughkit.io.layout import Line, fitted

_NUMERIC, _TEXT = ("c", "continuous", "t", "time"), ("s", "string", "text")
_TYPES = {*_NUMERIC, *_TEXT, "d", "discrete", ""}
_ASIDE = {mark: role for role in ("meta", "ignore", "weight") for mark in (role, role[0])}
_ROLES = {"c", "class", *_ASIDE}
_MARKS = {"", "?", "NA", "nan"}
_PREFIX = re.compile(r"(?:[cimw][CDST]?|[CDST][cimw]?)#(?=.)")
_TWO_FLAGS = re.compile(r'(?:^|[,\t])"?(?:[cimw][CDST]|[CDST][cimw])#')
_FULL_ROLE = re.compile(r'(?:^|[,\t])"?(?:class|meta)\b')
_SEARCHED = 1 << 16


def is_orange(text: str, *, is_tab: bool) -> bool:
    """Whether the text has one of Orange's headers. Unless named .tab, it must leave no doubt."""
    head = [*itertools.islice(lines_of(text[:_SEARCHED].lstrip("\r\n")), 3), "", "", ""]
    if not (is_tab or _TWO_FLAGS.search(head[0]) or _FULL_ROLE.search(head[2])):
        return False
    names, *rest = [cells for _, cells in itertools.islice(_lines(text), 3)] or [[]]
    may_be_types = is_tab or (len(names) > 1 and all(len(it) == len(names) for it in rest[:1]))
    return (may_be_types and _are_types_and_roles(rest)) or (
        any(map(_PREFIX.match, names)) and (is_tab or bool(_TWO_FLAGS.search(head[0])))
    )


def _lines(text: str) -> Iterator[Line]:
    """The lines from the first that is not empty."""
    first = next((line for line in lines_of(text) if line.strip()), "")
    lines = split_lines(text, "," if "," in first and "\t" not in first else "\t")
    return itertools.dropwhile(lambda line: not line[1], lines)


def _words(cell: str) -> list[str]:
    """Split at spaces, except those after a backslash."""
    return [it.replace("\\ ", " ") for it in re.findall(r"(?:\\ |\S)+", cell)]


def _are_types_and_roles(rows: list[list[str]]) -> bool:
    return (
        len(rows) == 2
        and any(map(str.strip, rows[0] + rows[1]))
        and all(kind in _TYPES or " " in kind for kind in map(str.strip, rows[0]))
        and all(word in _ROLES or "=" in word for role in rows[1] for word in _words(role))
    )


def read_orange(text: str, reading: ReadOptions) -> Source:
    """The columns of an Orange table."""
    lines = _lines(text)
    names, body = next(lines)[1], list(itertools.islice(lines, 2))
    if _are_types_and_roles([cells for _, cells in body]):
        (kinds, roles), body = (cells + [""] * len(names) for _, cells in body), []
    else:
        flags = [match[0] if (match := _PREFIX.match(name)) else "" for name in names]
        names = [name.removeprefix(it) for name, it in zip(names, flags, strict=True)]
        kinds = ["".join(filter(str.isupper, it)).lower() for it in flags]
        roles = ["".join(filter(str.islower, it)) for it in flags]
    names, notes = numbered([tidy(name) or f"x{index}" for index, name in enumerate(names)])
    declared, classes, marks = Declarations(), [], set(MISSING_MARKS)
    for name, kind, role in zip(names, map(str.strip, kinds), map(_words, roles), strict=False):
        if kind:
            (declared.numeric if kind in _NUMERIC else declared.nominal).add(name)
            marks -= set(_words(kind))
        if aside := next((_ASIDE[it] for it in role if it in _ASIDE), None):
            declared.set_aside[name] = f"the file gives it the role {aside}"
        elif kind in _TEXT:
            declared.set_aside[name] = "the file gives it the type string"
        elif _ROLES.intersection(role):
            classes.append(name)
    rows = (line for line in itertools.chain(body, lines) if any(map(str.strip, line[1])))
    padded = ((number, cells + [""] * (len(names) - len(cells))) for number, cells in rows)
    grid = Grid.from_records(names, fitted(padded, len(names), len(names)))
    declared.target, several = only_decision(classes)
    grid.notes = notes + several
    return type_cells(grid.with_empty({"~", "."}), reading, declared, marks | _MARKS)
