"""Display of results: a title, tables and notes, rendered as text or HTML."""

import html
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import TYPE_CHECKING, Any

from roughkit.errors import InputError, listing
from roughkit.latex import ARTICLE_WIDTH, Layout, Math
from roughkit.machine import check_polars
from roughkit.text import Cell, bold, in_braces, label, printable

if TYPE_CHECKING:
    import polars as pl

SHOWN_ROWS, MOST_TABULATED = 60, 500
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|$&~!#]")
_NUMBER = re.compile(r"[-+~<]?[\d.,]+(e[-+]?\d+)?%?( ± [\d.]+)?|–|")


@dataclass(frozen=True, repr=False)
class TextTable:
    """A table of strings that can be written as plain text, Markdown, LaTeX or HTML.

    Each format escapes its own special characters, so cells appear literally. The table displays
    itself as plain text in a terminal, and as HTML in a notebook.

    Args:
        header: The heading of each column.
        rows: The rows, each with one string per column.
        stubs: How many leading columns are repeated when LaTeX splits a wide table.
        together: The size of the groups of further columns that stay side by side in LaTeX.

    See Also:
        `approximation_table`: tabulates approximations.
        `neighborhood_table`: tabulates neighborhoods.

    Examples:
        >>> import roughkit as rk
        >>> table = rk.TextTable(["class", "rows"], [["yes", "9"], ["no", "5"]])
        >>> table
        class  rows
        yes       9
        no        5
        >>> print(table.to_markdown())
        | class | rows |
        | --- | ---: |
        | yes | 9 |
        | no | 5 |
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    stubs: int = 1
    together: int = 1

    def is_numeric(self, column: int) -> bool:
        """Test whether a column is numeric, and so is aligned to the right.

        Args:
            column: The position of the column, from 0.

        Returns:
            Whether each of its cells is empty or looks like a number or a percentage.
        """
        return all(_NUMBER.fullmatch(row[column]) for row in self.rows)

    def to_text(self) -> str:
        """Write the table as plain text.

        Returns:
            One line per row, below the header, with the columns aligned by spaces.
        """
        columns = []
        for index, cells in enumerate(zip(*self._escaped(printable), strict=True)):
            pad = str.rjust if self.is_numeric(index) else str.ljust
            width = max(map(len, cells))
            columns.append([pad(cell, width) for cell in cells])
        return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))

    def to_markdown(self) -> str:
        """Write the table as Markdown.

        Returns:
            A pipe table, with numeric columns aligned to the right.
        """
        header, *rows = self._escaped(lambda cell: _MARKDOWN.sub(r"\\\g<0>", printable(cell)))
        rule = ["---:" if self.is_numeric(index) else "---" for index in range(len(header))]
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))

    def to_latex(
        self,
        caption: str | None = None,
        label: str | None = None,
        *,
        math: Math = False,
        width: float = ARTICLE_WIDTH,
    ) -> str:
        r"""Write the table as LaTeX, for a document with `\usepackage{booktabs}`.

        Long cells are wrapped. A table that is still too wide, or too long, is split into parts.

        Args:
            caption: The caption of a `table` float. Without one, only `tabular` is written.
            label: The key by which `\ref` refers to the float.
            math: Which names of objects, attributes, classes and methods are LaTeX mathematics:
                True for all, or a list of them. A caption may then hold formulas between dollar
                signs. By default, every name is printed as it is.
            width: The width of the text in points, at a type size of 10 points. The default is
                that of the class `article`.

        Returns:
            The LaTeX source.

        Raises:
            InputError: If there is a label but no caption, or the width is below 180.
        """
        is_numeric = [self.is_numeric(c) for c in range(len(self.header))]
        stubs, names = min(self.stubs, len(self.header)), [math] if isinstance(math, str) else math
        layout = Layout([self.header, *self.rows], is_numeric, stubs, self.together, names, width)
        return layout.render(caption, label) if self.header else ""

    def to_html(self) -> str:
        """Write the table as HTML.

        Returns:
            A `<table>` element, marked so that MathJax leaves its cells alone.
        """
        header, *rows = self._escaped(html.escape)
        lines = [_html_row("th", header), *(_html_row("td", row) for row in rows)]
        # The classes keep a notebook from reading a name such as $a_b$ as mathematics.
        return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(lines)}</table>'

    def _escaped(self, escape: Callable[[str], str]) -> list[list[str]]:
        return [[escape(cell) for cell in row] for row in (self.header, *self.rows)]

    __repr__ = to_text
    _repr_html_ = to_html


@dataclass(frozen=True)
class Summary:
    """A title, followed by tables and lines of prose."""

    title: str
    parts: Sequence[TextTable | str] = ()

    def shown(self, most: int | None = SHOWN_ROWS) -> list[TextTable | str]:
        """The parts to show: long tables cut, empty ones omitted, control characters escaped."""
        parts: list[TextTable | str] = []
        for part in self.parts:
            if isinstance(part, str):
                parts.append(printable(part))
            elif part.rows:
                rows = [[printable(cell) for cell in row] for row in part.rows[:most]]
                parts.append(TextTable([printable(cell) for cell in part.header], rows))
                if hidden := len(part.rows) - len(rows):
                    parts.append(f"{counted(hidden, 'more row')} hidden.")
        return parts

    def to_text(self) -> str:
        """Plain text, with aligned columns."""
        blocks = [
            part if isinstance(part, str) else f"\n{part.to_text()}\n" for part in self.shown()
        ]
        return re.sub("\n\n+", "\n\n", "\n".join([printable(self.title), *blocks])).rstrip()

    def to_html(self) -> str:
        """An HTML fragment."""
        blocks = [f"<p><strong>{html.escape(self.title)}</strong></p>"]
        for part in self.shown():
            blocks.append(
                f"<p>{html.escape(part)}</p>" if isinstance(part, str) else part.to_html()
            )
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'


def _html_row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells) + "</tr>"


class Summarized:
    """Base class of objects whose repr and notebook display come from a `Summary`."""

    def summary(self) -> Summary:
        """Describe the result for display.

        Returns:
            A title with tables and notes, which can be written as text or HTML.
        """
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to plain data.

        Returns:
            Every field by name, as values that JSON can hold.
        """
        return {field.name: plain(getattr(self, field.name)) for field in fields(self)}  # type: ignore[arg-type]

    def __repr__(self) -> str:
        return self.summary().to_text()

    def _repr_html_(self) -> str:
        return self.summary().to_html()


class Tabular(Summarized):
    """Base class of results that are tables."""

    def _grid(self) -> TextTable:
        """The whole table as text; by default, the first table of the summary."""
        return next(it for it in self.summary().parts if isinstance(it, TextTable))

    def _records(self) -> Iterable[Any]:
        """The rows of the table, as dataclasses or dictionaries."""
        raise NotImplementedError

    def to_latex(self, caption: str | None = None, label: str | None = None, **options: Any) -> str:
        """Write the result as a LaTeX table.

        Args:
            caption: The caption of a `table` float. Without one, only `tabular` is written.
            label: The key by which the document refers to the float.
            **options: `math` and `width`, as in `TextTable.to_latex`.

        Returns:
            The LaTeX source, which needs the package booktabs.
        """
        return self._grid().to_latex(caption, label, **options)

    def to_frame(self) -> "pl.DataFrame":  # noqa: UP037 (`inspect.signature` would evaluate it)
        """Convert the result to a Polars frame.

        Returns:
            The whole table, with numbers as numbers.
        """
        import polars as pl

        check_polars()
        return pl.DataFrame(plain(list(self._records())), infer_schema_length=None, strict=False)


class WithArrays(Summarized):
    """Base class of results that hold arrays. They compare equal if their `to_dict` is equal."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.to_dict() == other.to_dict()


class Combined(Summarized):
    """A main result together with named further results, displayed and serialized as one."""

    def __init__(self, main: Summarized, **others: Summarized | None) -> None:
        self._main, self._others = main, {name: it for name, it in others.items() if it}

    def summary(self) -> Summary:
        """The main summary, followed by each further one under its own title."""
        whole = self._main.summary()
        parts = list(whole.parts)
        for other in (it.summary() for it in self._others.values()):
            parts += ["", other.title, *other.parts]
        return Summary(whole.title, parts)

    def to_dict(self) -> dict[str, Any]:
        """The entries of the main result, and one entry for each further result under its name."""
        return self._main.to_dict() | plain(self._others)


def plain(value: Any) -> Any:
    """A value as lists, dictionaries, numbers and text."""
    if value is None or isinstance(value, str | int | float):
        return str(value) if isinstance(value, Cell) else value
    if isinstance(value, Summarized):
        return value.to_dict()
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return [plain(item) for item in in_order(value)]
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    is_time = getattr(getattr(value, "dtype", None), "kind", "") in ("M", "m")
    return plain(value.tolist()) if hasattr(value, "tolist") and not is_time else str(value)


def in_order(labels: Iterable[Any]) -> list[Any]:
    """Labels in their natural order, or by type and text if they cannot be compared."""
    by_text = list(labels)
    try:
        return sorted(by_text)
    except TypeError:
        return sorted(by_text, key=lambda label: (type(label).__name__, str(label)))


def spell_set(labels: Iterable[Any], most: int = 10**9) -> str:
    """A set in braces, or the sign of the empty set."""
    members = in_order(labels)
    return f"{{{listing(members, most)}}}" if len(members) > most else in_braces(members)


def square_table(
    names: Sequence[Any], cell: Callable[[Any, Any], str], *, is_symmetric: bool
) -> TextTable:
    """A matrix as a table. Of a symmetric one, only the part below the diagonal is shown."""
    check_tabulated(len(names), "lines of a matrix")
    across = names[: len(names) - is_symmetric]
    rows = [
        [label(x), *("" if is_symmetric and j >= i else cell(x, y) for j, y in enumerate(across))]
        for i, x in enumerate(names)
    ]
    return TextTable(["", *map(label, across)], rows[is_symmetric:])


def with_best(cells: Sequence[str], values: Sequence[float | None]) -> list[str]:
    """Some cells, in bold where the value is the highest."""
    best = max((it for it in values if it is not None), default=None)
    pairs = zip(cells, values, strict=True)
    return [bold(cell) if it is not None and it == best else cell for cell, it in pairs]


def check_tabulated(count: int, what: str = "objects") -> None:
    """Refuse a table whose text would grow with the square of a large count."""
    if count > MOST_TABULATED:
        raise InputError(f"a table shows up to {MOST_TABULATED} {what}, not {count:,}")


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun: '1 row', '1,200 rows'."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    """A share as a percentage. Only exactly 1 shows as 100%, and only exactly 0 as 0%."""
    return f"{share:.0%}" if share in (0, 1) else f"{min(max(share, 0.001), 0.999):.1%}"
