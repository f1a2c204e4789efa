"""LaTeX for text and for tables. It needs the package booktabs and no other.

TeX is not run, so widths are estimated for 10-point Computer Modern, and err on the wide side.
"""

import itertools
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil, inf

from roughkit.errors import InputError
from roughkit.text import Cell, printable

ARTICLE_WIDTH = 345
_INDENT, _GAP, _WRAPPED_WIDTH, _BOLD = 16, 12, 90, 1.16
_SMALL, _SMALL_GAP = 0.93, 8  # the width of 9-point type, and the gap between its columns
_LINES_PER_PAGE, _LINES_OF_RULES, _MOST_WAITING_FLOATS = 40, 2, 16

_SYMBOLS = {
    "∅": "emptyset", "∩": "cap", "∪": "cup", "∨": "lor", "∧": "land", "⊤": "top", "⊥": "bot",
    "⊆": "subseteq", "∈": "in", "≠": "neq", "≤": "leq", "≥": "geq", "±": "pm", "×": "times",
    "→": "rightarrow", "⇒": "Rightarrow", "∞": "infty", "λ": "lambda", "Λ": "Lambda",
} | {
    char: str.capitalize(name) if char.isupper() else name
    for char in "αβγδεζηθικμνξπρστυφχψωΓΔΘΞΠΣΦΨΩ"
    for name in [unicodedata.name(char).split()[-1].lower()]
}  # fmt: skip
_ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "{}$&#%_"}
    | {char: f"{{{char}}}" for char in "[]*"}  # after a line break they would be its arguments
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
    | {'"': r'\texttt{"}', "−": "$-$", "′": "$'$", "⁺": "$^+$", "⁻": "$^-$"}
    | {char: f"$\\{name}$" for char, name in _SYMBOLS.items()}
)
_POINTS = {
    char: points
    for chars, points in {
        " ,.:;!'|il[]": 3.4,
        "fjrst()-I": 4.0,
        "0123456789acegoz{}$/*?": 5.0,
        "bdhknpquvxyJS": 5.6,
        "wABCDEFLPRTZ_": 7.5,
        "GHKNOQUVXY&+=<>±m%#": 8.4,
    }.items()
    for char in chars
}
_WIDEST = 10.3

type Math = bool | Collection[str]
"""Which of the user's labels are mathematics: all, none, or those listed."""


def escaped(text: str, math: Math = False, room: float = inf) -> str:
    """LaTeX that prints the text. A word that is wider than `room` may break anywhere."""
    cell = text if isinstance(text, Cell) else Cell(text)
    if cell.formula:
        return cell.formula
    if cell.parts:
        inner = "".join(escaped(it, math, room) for it in cell.parts)
        if cell.parts[0] == "{" and _width(cell) <= room < inf:  # a short set stays on one line
            return rf"\mbox{{{inner}}}"
        return rf"\textbf{{{inner}}}" if cell.is_bold else inner
    if text and (cell.is_label and math if isinstance(math, bool) else text in math):
        return text if "$" in text else f"${text}$"
    words = (
        it.translate(_ESCAPES)
        if _width(it) <= room
        else r"\allowbreak{}".join(char.translate(_ESCAPES) for char in it)
        for it in printable(text).split(" ")
    )
    return re.sub(r"^-(?=[\d.]+%?$)", "$-$", re.sub("-(?=-)", "-{}", " ".join(words)))


def _width(text: str) -> float:
    if isinstance(text, Cell) and text.parts:
        return sum(map(_width, text.parts)) * (_BOLD if text.is_bold else 1)
    return sum(_POINTS.get(char, _WIDEST) for char in printable(text))


@dataclass(frozen=True)
class Layout:
    """A table to be set within a width. Its first row is the header.

    Attributes:
        rows: The cells.
        is_numeric: For each column, whether it holds numbers, which are never wrapped.
        stubs: How many leading columns are repeated in each part of a wide table.
        together: The size of the groups of further columns that should stay in one part.
        math: Which labels are mathematics.
        width: The width of the text, in points.
        is_small: Whether type and gaps are reduced, as they are before a table is split.
    """

    rows: Sequence[Sequence[str]]
    is_numeric: Sequence[bool]
    stubs: int
    together: int
    math: Math
    width: float
    is_small: bool = False

    def render(self, caption: str | None, label: str | None) -> str:
        """The `tabular` environments; with a caption, in as many floats as they need."""
        if label is not None and (caption is None or not re.fullmatch(r"[\w:./+-]+", label)):
            raise InputError("`label` needs a `caption`, and takes letters, digits and :./+-_")
        if not self.width >= 2 * _WRAPPED_WIDTH:
            raise InputError(f"`width` is {self.width}; it must be {2 * _WRAPPED_WIDTH} or more")
        pages: list[list[str]] = []
        room = 0
        for lines, tabular in self._tabulars():
            if lines > room:
                pages.append([])
                room = _LINES_PER_PAGE
            pages[-1].append(tabular)
            room -= lines
        between = "\n\n\\medskip\n"
        if caption is None:
            return between.join(itertools.chain(*pages))
        floats, title = [], "$".join(self._caption(caption))
        for number, page in enumerate(pages):
            head = rf"\caption{{{title}}}" + rf"\label{{{label}}}" * bool(label)
            if number:
                head = rf"\addtocounter{{table}}{{-1}}\caption[]{{{title} (continued)}}"
            lines_of = [r"\begin{table}[htbp]", r"\centering", head, r"\smallskip"]
            floats.append("\n".join([*lines_of, between.join(page), r"\end{table}"]))
            if number % _MOST_WAITING_FLOATS == _MOST_WAITING_FLOATS - 1:
                floats.append(r"\clearpage")
        return "\n\n".join(floats)

    def _caption(self, caption: str) -> list[str]:
        """The pieces of a caption. If any label is mathematics, so is what stands within $ $."""
        pieces = caption.split("$") if self.math and caption.count("$") % 2 == 0 else [caption]
        return [it if k % 2 else escaped(it) for k, it in enumerate(pieces)]

    def _tabulars(self) -> Iterator[tuple[int, str]]:
        """Each part of the table, with its height in lines."""
        header, *rows = self.rows
        columns = list(zip(*self.rows, strict=True))
        natural = [max(map(_width, it)) for it in columns]
        least = [
            max(min(max(map(_width, it[0].split(" "))), _WRAPPED_WIDTH), *map(_width, it[1:]), 1)
            if is_numeric
            else min(own, _WRAPPED_WIDTH)
            for it, own, is_numeric in zip(columns, natural, self.is_numeric, strict=True)
        ]
        parts = self._parts(least)
        if len(parts) > 1 and not self.is_small:
            opening = rf"{{\small\setlength{{\tabcolsep}}{{{_SMALL_GAP // 2}pt}}%"
            for lines, tabular in replace(self, is_small=True)._tabulars():
                yield lines, f"{opening}\n{tabular}}}"
            return
        for part in parts:
            widths = self._widths({c: (least[c], natural[c]) for c in part})
            top, head = self._line(header, widths)
            sides = "".join("r" if self.is_numeric[c] else "l" for c in part)
            start = [rf"\begin{{tabular}}{{@{{}}{sides}@{{}}}}", r"\toprule", head, r"\midrule"]
            end, body = [r"\bottomrule", r"\end{tabular}"], list[str]()
            height = top + _LINES_OF_RULES
            for row in rows:
                if len(parts) > 1 and not any(row[c] for c in part[self.stubs :]):
                    continue
                lines, line = self._line(row, widths)
                if body and height + lines > _LINES_PER_PAGE:
                    yield height, "\n".join(start + body + end)
                    body, height = [], top + _LINES_OF_RULES
                body.append(line)
                height += lines
            if body or part is parts[0]:
                yield height, "\n".join(start + body + end)

    def _fits(self, widths: Sequence[float]) -> bool:
        gaps = (_SMALL_GAP if self.is_small else _GAP) * (len(widths) - 1)
        return self._points(sum(widths)) + gaps <= self.width - _INDENT

    def _points(self, width: float) -> float:
        return width * _SMALL if self.is_small else width

    def _parts(self, least: list[float]) -> list[list[int]]:
        """The columns of each part: the fewest parts that fit, about equally long."""
        stubs, others = list(range(self.stubs)), range(self.stubs, len(least))
        for together in self.together, 1:
            groups = list(itertools.batched(others, together, strict=False))
            for count in range(1, len(groups) + 1):
                shares = itertools.batched(groups, ceil(len(groups) / count), strict=False)
                parts = [[*stubs, *itertools.chain(*it)] for it in shares]
                if all(self._fits([least[c] for c in it]) for it in parts):
                    return parts
        return [[*stubs, c] for c in others] or [stubs]

    def _widths(self, bounds: dict[int, tuple[float, float]]) -> dict[int, float]:
        """Each column's width between its two bounds. The widest give way first."""
        for cap in range(int(self.width), 0, -2):
            widths = {c: max(low, min(high, cap)) for c, (low, high) in bounds.items()}
            if self._fits(list(widths.values())):
                break
        return widths

    def _line(self, row: Sequence[str], widths: dict[int, float]) -> tuple[int, str]:
        """One row's height in lines, and its LaTeX."""
        cells, height = [], 1
        for c, room in widths.items():
            width = _width(row[c])
            text = escaped(row[c], self.math, room if width > room else inf)
            if width > room:
                side = r"\raggedleft" if self.is_numeric[c] else r"\raggedright"
                text = rf"\parbox[t]{{{self._points(room):.1f}pt}}{{{side} {text}\strut}}"
                height = max(height, ceil(1.25 * width / room))
            cells.append(text)
        return height, " & ".join(cells) + r" \\"
