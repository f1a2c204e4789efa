"""Weka's ARFF, dense and sparse, and KEEL's .dat, which extends it."""

import datetime
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from roughkit.data.cells import type_cells
from roughkit.data.grid import MOST_IMPLIED_CELLS, Grid, Record, check_cells
from roughkit.data.labels import tidy
from roughkit.data.source import Declarations, ReadOptions, Source
from roughkit.errors import InputError
from roughkit.io.delimited import lines_of
from roughkit.io.headers import only_decision

OPENING = re.compile(r"(?:\s*+%[^\r\n]*+)*+\s*+@(?:relation|attribute)\b", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{]+)\s*(.*)")
_FIELD = re.compile(rf"(\s*+(?:\d+\s+)?(?:{_QUOTED})\s*|[^,%]*+)(,|%.*|$)")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_JAVA_DATES = {
    "y": "Y", "yy": "y", "yyy": "Y", "M": "m", "MMM": "b", "MMMM": "B", "d": "d", "D": "j",
    "E": "a", "EEEE": "A", "H": "H", "h": "I", "a": "p", "m": "M", "s": "S", "S": "f",
    "Z": "z", "X": "z", "z": "Z",
}  # fmt: skip
"""For a run of at least so many letters in a Java date pattern, the directive of `strptime`."""
_SHORT_MILLISECONDS = re.compile(r"(?<=:\d\d[.,])\d\d?(?!\d)")
_LABEL_COUNT = re.compile(r":(?:.*\s)?-C\s+(-?[1-9]\d{0,8})\b")


class _Attribute(NamedTuple):
    name: str
    numeric: bool
    omitted: str
    """What a sparse row means by leaving the attribute out."""
    convert: Callable[[str], str] | None = None
    """Checks a value, and returns its cell; raises ValueError with the rule that it breaks."""


def read_arff(text: str, reading: ReadOptions) -> Source:
    """The columns of an ARFF or KEEL file.

    The decision is the last, unless KEEL's outputs or MEKA's `-C` in the relation name others.
    """
    stripped = enumerate(map(str.strip, lines_of(text)), 1)
    lines = ((number, line) for number, line in stripped if line and line[0] != "%")
    attributes: list[_Attribute] = []
    roles: dict[str, list[str]] = {}
    labels = -1  # how many of the first attributes are labels; if negative, of the last
    for number, line in lines:
        keyword, rest = [*line.split(maxsplit=1), ""][:2]
        keyword = keyword.lower()
        if keyword == "@data":
            break
        if keyword == "@attribute":
            attributes.append(_attribute(number, rest))
        elif keyword in ("@input", "@inputs", "@output", "@outputs"):
            roles[keyword.removesuffix("s")] = [_unquote(name) for name in _fields(rest)]
        elif keyword == "@relation":
            labels = int(match[1]) if (match := _LABEL_COUNT.search(rest)) else labels
        else:
            raise InputError(f"line {number}: expected @attribute or @data, not {line[:30]!r}")
    if not attributes:
        raise InputError("the table is empty: no @attribute is declared")
    body = list(lines)
    if any(line[0] == "{" for _, line in body):
        check_cells(len(body) * len(attributes), MOST_IMPLIED_CELLS, "the sparse file")
    names = [attribute.name for attribute in attributes]
    outputs = roles.get("@output", names[:labels] if labels > 0 else names[labels:])
    inputs = {*roles.get("@input", names), *outputs}
    declared = Declarations(
        nominal={it.name for it in attributes if not it.numeric},
        numeric={it.name for it in attributes if it.numeric},
        set_aside={name: "not among the file's inputs" for name in names if name not in inputs},
    )
    grid = Grid.from_records(names, _records(body, attributes))
    declared.target, grid.notes = only_decision(outputs)
    return type_cells(grid, reading, declared, marks=())


def _attribute(number: int, text: str) -> _Attribute:
    match = _ATTRIBUTE.match(text)
    name, kind = (tidy(_unquote(match[1])), match[2]) if match else ("", "")
    if kind.startswith("{") and "}" in kind:
        values = [_unquote(value) for value in _fields(kind[1 : kind.rindex("}")])]
        known = set(values)

        def check(value: str) -> str:
            if value not in known:
                raise ValueError("is not among its declared values")
            return value

        return _Attribute(name, False, values[0], check)
    word = re.match(r"[a-z]*", kind.lower())[0]  # type: ignore[index]
    if word in ("numeric", "real", "integer", "string"):
        return _Attribute(name, word != "string", "0")
    if word == "date":
        java = _unquote(_fields(kind[4:])[0]) or "yyyy-MM-dd'T'HH:mm:ss"
        form = re.sub(r"'([^']*)'|([a-zA-Z])\2*", _directive, java.replace("%", "%%"))
        year = "" if re.search("%[Yy]", form) else "1900 "  # `strptime` takes no day without one

        def to_iso(value: str) -> str:
            if "%f" in form:  # Java counts milliseconds, so .5 is .005
                value = _SHORT_MILLISECONDS.sub(lambda it: it[0].zfill(3), value)
            try:
                time = datetime.datetime.strptime(year + value, "%Y " * bool(year) + form)
            except ValueError, re.error:
                raise ValueError(f"is not a date of the form {java}") from None
            return str(time).removesuffix(" 00:00:00")

        return _Attribute(name, True, "1970-01-01", to_iso)
    raise InputError(
        f"line {number}: unknown type {kind!r} of {name!r}; "
        "the types are numeric, real, integer, string, date, and a list such as {no, yes}"
    )


def _directive(match: re.Match[str]) -> str:
    """Translate quoted text, or a run of one letter, in a Java date pattern."""
    if match[2] is None:
        return match[1] or "'"
    runs = (match[0][:length] for length in (4, 3, 2, 1))
    return next((f"%{_JAVA_DATES[it]}" for it in runs if it in _JAVA_DATES), match[0])


def _fields(text: str) -> list[str]:
    """Split at the commas outside quotes, up to a comment."""
    if "'" not in text and '"' not in text and "%" not in text:
        return [field.strip() for field in text.split(",")]
    fields = []
    for field, end in _FIELD.findall(text):
        fields.append(field.strip())
        if end != ",":
            break
    return fields


def _unquote(field: str) -> str:
    if len(field) < 2 or field[0] not in "'\"" or field[-1] != field[0]:
        return field
    return re.sub(r"\\(.)", lambda it: _ESCAPES.get(it[1], it[1]), field[1:-1]).strip()


def _records(lines: list[tuple[int, str]], attributes: list[_Attribute]) -> Iterator[Record]:
    omitted: list[str | None] = [attribute.omitted for attribute in attributes]
    seen: list[dict[str, str | None]] = [{"?": None, "<null>": None, "": None} for _ in attributes]
    for number, line in lines:
        cells = omitted.copy()
        for index, field in _entries(number, line, len(attributes)):
            if field in seen[index]:
                cells[index] = seen[index][field]
            elif convert := attributes[index].convert:
                try:
                    cells[index] = seen[index][field] = convert(_unquote(field))
                except ValueError as error:
                    name = attributes[index].name
                    raise InputError(f"line {number}: {field!r} in {name!r} {error}") from None
            else:
                cells[index] = _unquote(field)
        yield number, cells


def _entries(number: int, line: str, width: int) -> Iterator[tuple[int, str]]:
    if re.search(r",\s*\{[\d.]+\}$", line):
        raise InputError(f"line {number} gives its row a weight, which roughkit cannot honour")
    if line[0] == "{" and "}" in line:
        for entry in filter(None, _fields(line[1 : line.rindex("}")])):
            index, value = [*entry.split(maxsplit=1), ""][:2]
            if not (value and index.isdecimal() and len(index) < 19 and int(index) < width):
                raise InputError(
                    f"line {number}: {entry!r} is not an index below {width} and a value"
                )
            yield int(index), value
        return
    fields = _fields(line)
    if len(fields) == 1 < width:
        fields = re.findall(rf"{_QUOTED}|\S+", line)
    if len(fields) != width and not (len(fields) == width + 1 and not fields[-1]):
        raise InputError(f"line {number} has {len(fields)} values, but {width} are declared")
    yield from enumerate(fields[:width])
