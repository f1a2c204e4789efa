"""Text for display: escaping control characters, and cells that know how they are typeset."""

import re
from collections.abc import Iterable

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


class Cell(str):
    """Plain text that also says how LaTeX should set it. Every other format sees only the text."""

    parts: tuple[str, ...] = ()
    """The pieces that it was joined from."""
    formula: str = ""
    """LaTeX of our own that stands for it."""
    is_label = False
    """Whether it is the user's name for something, which the user may declare to be mathematics."""
    is_bold = False


def label(name: object) -> Cell:
    """The name of an object, an attribute, a class or a method."""
    if isinstance(name, Cell):
        return name
    cell = Cell(name)
    cell.is_label = True
    return cell


def symbol(text: str, formula: str) -> Cell:
    """Text that LaTeX sets as a formula."""
    cell = Cell(text)
    cell.formula = formula
    return cell


def joined(*parts: str) -> Cell:
    """Some pieces in a row, each of which keeps its own typesetting."""
    cell = Cell("".join(parts))
    cell.parts = parts
    return cell


def abbreviated(text: str, whole: str) -> Cell:
    """A short text, which LaTeX sets in its whole form."""
    cell = Cell(text)
    cell.parts = (whole,)
    return cell


def bold(text: str) -> Cell:
    """Text that LaTeX sets in bold."""
    cell = joined(text)
    cell.is_bold = True
    return cell


def separated(parts: Iterable[str], separator: str = ", ") -> Cell:
    """Some pieces with a separator between each two."""
    return joined(*[it for part in parts for it in (separator, part)][1:])


def in_braces(names: Iterable[object]) -> str:
    """Some names as a set, in the order given."""
    members = separated(map(label, names))
    return joined("{", members, "}") if members.parts else "∅"


def printable(text: str) -> str:
    """Text with its control characters escaped, so that a terminal does not act on them."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)
