"""The rows of delimited text before its separator is known, and those that `skip_lines` names."""

import re
from collections.abc import Collection, Iterable

from roughkit.errors import InputError

_EDGE = r",;\t| \r\n"
QUOTED = re.compile(rf'"(?<![^{_EDGE}]")(?:[^"]++|"")*+"(?![^{_EDGE}])')
"""Matches a cell in double quotes, whatever the separator."""
ROW = re.compile(rf'(?:[^"\r\n]++|{QUOTED.pattern}|")*+(?:\r\n?|\n|\Z)')
"""Matches a line, or all the lines that the quoted cells of one row span."""


def blank_lines(text: str, numbers: Collection[int]) -> tuple[str, list[int]]:
    """Empty the rows that start on some lines. Return the text, and all lines that they spanned.

    The other lines keep their numbers.
    """
    wanted, last = set(numbers), max(numbers)
    pieces: list[str] = []
    emptied: list[int] = []
    number, kept_from = 1, 0
    for match in ROW.finditer(text):
        if number > last or not (row := match[0]):
            break
        span = range(number, number + (len(re.findall(r"\r\n?|\n", row.rstrip("\r\n"))) + 1))
        if number in wanted:
            pieces += text[kept_from : match.start()], "\r\n" * len(span)
            emptied += span
            kept_from = match.end()
        elif inside := wanted.intersection(span):
            raise InputError(
                f"`skip_lines` names line {min(inside)}, which is inside the row that starts on "
                f"line {number}; name the first line of a row"
            )
        number = span.stop
    check_last(numbers, number - 1)
    return "".join([*pieces, text[kept_from:]]), emptied


def check_last(numbers: Collection[int], last: int) -> None:
    """Refuse a line beyond the last."""
    if numbers and max(numbers) > last:
        raise InputError(f"`skip_lines` names line {max(numbers)}, but the last is line {last}")


def option(skipped: Iterable[int], more: Iterable[int]) -> str:
    """The option, as a message names it, that skips some more lines."""
    return f"`skip_lines={sorted(map(int, {*skipped, *more}))}`"
