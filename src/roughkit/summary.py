"""A result as a title, tables and notes. Its repr, notebook view and terminal view come from this."""

import html
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

SHOWN_ROWS = 60
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_NUMBER = re.compile(r"[-+~]?[\d.,]+(e[-+]?\d+)?%?|")


@dataclass(frozen=True)
class Grid:
    """A small table of text."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def is_numeric(self, column: int) -> bool:
        """Whether a column holds only numbers, and so is aligned to the right."""
        return all(_NUMBER.fullmatch(row[column]) for row in self.rows)


@dataclass(frozen=True)
class Summary:
    """A title, followed by tables and lines of prose."""

    title: str
    parts: Sequence[Grid | str] = ()

    def shown(self) -> list[Grid | str]:
        """The parts as a person sees them: long tables cut short, control characters spelled out."""
        parts: list[Grid | str] = []
        for part in self.parts:
            if isinstance(part, str):
                parts.append(printable(part))
            elif part.rows:
                rows = [[printable(cell) for cell in row] for row in part.rows[:SHOWN_ROWS]]
                parts.append(Grid([printable(cell) for cell in part.header], rows))
                if hidden := len(part.rows) - len(rows):
                    parts.append(f"{counted(hidden, 'more row')} hidden.")
        return parts

    def to_text(self) -> str:
        """Plain text, with aligned columns."""
        blocks = [
            part if isinstance(part, str) else f"\n{_aligned(part)}\n" for part in self.shown()
        ]
        return re.sub("\n\n+", "\n\n", "\n".join([printable(self.title), *blocks])).rstrip()

    def to_html(self) -> str:
        """An HTML fragment."""
        blocks = [f"<p><strong>{html.escape(self.title)}</strong></p>"]
        for part in self.shown():
            if isinstance(part, str):
                blocks.append(f"<p>{html.escape(part)}</p>")
            else:
                rows = [_html_row("th", part.header), *(_html_row("td", row) for row in part.rows)]
                blocks.append(f"<table>{''.join(rows)}</table>")
        # The classes keep a notebook from reading a name such as $a_b$ as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'


def _aligned(grid: Grid) -> str:
    columns = []
    for index, cells in enumerate(zip(grid.header, *grid.rows, strict=True)):
        pad = str.rjust if grid.is_numeric(index) else str.ljust
        width = max(map(len, cells))
        columns.append([pad(cell, width) for cell in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _html_row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"


class Summarized:
    """Base of everything that shows itself through a `Summary`."""

    def summary(self) -> Summary:
        """What a person needs to see."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """Everything, as values that JSON can hold."""
        return {field.name: plain(getattr(self, field.name)) for field in fields(self)}  # type: ignore[arg-type]

    def __repr__(self) -> str:
        return self.summary().to_text()

    def _repr_html_(self) -> str:
        return self.summary().to_html()


def plain(value: Any) -> Any:
    """A value as lists, dictionaries, numbers and text."""
    if value is None or isinstance(value, str | int | float):
        return value
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return [plain(item) for item in in_order(value)]
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return plain(value.tolist()) if hasattr(value, "tolist") else str(value)


def in_order(labels: Iterable[Any]) -> list[Any]:
    """Labels in their natural order, or by type and text if they cannot be compared."""
    by_text = list(labels)
    try:
        return sorted(by_text)
    except TypeError:
        return sorted(by_text, key=lambda label: (type(label).__name__, str(label)))


def printable(text: str) -> str:
    """Text with its control characters spelled out, so that it cannot steer a terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun: '1 row', '1,200 rows'."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    """A share in percent. Only all shows as 100%, and only none as 0%."""
    return f"{share:.0%}" if share in (0, 1) else f"{min(max(share, 0.001), 0.999):.1%}"
