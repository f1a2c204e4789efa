"""Headers of more than one row, as survey tools export them, and what headers declare."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import zip_longest

from roughkit.data.labels import tidy
from roughkit.data.notation import DATE_LIKE, NUMBER_LIKE
from roughkit.errors import listing

HEAD_COLUMNS = 200
"""How many columns are looked at to tell a header from data."""
_NUMBER = re.compile(NUMBER_LIKE)
_DATE = re.compile(DATE_LIKE.replace(r"\p{L}", r"[^\W\d_]"))
_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']\s*:""")
_QUALTRICS_LABELS = {("StartDate", "Start Date"), ("ResponseId", "Response ID")}
_RESPONDENT = re.compile(r"(?i)respondent[ _]?id")
_WHOLE_QUESTION = {"Response", "Open-Ended Response"}
_DESCRIPTION = re.compile(
    r"(?i).*\w\s?[?？](?:\s.*)?|<?(?:u?int(?:eger)?|float|double|real|decimal|num(?:ber|eric(?:al)?)?"
    r"|dbl|str(?:ing)?|text|(?:var)?char(?:acter)?|chr|object|bool(?:ean)?|logical|lgl|binary"
    r"|factor|fct|categor(?:y|ical)|nominal|ordinal|discrete|continuous|date(?:time)?|time(?:stamp)?"
    r"|class|meta|response)[\d(),]*(?:\[\w+\])?>?"
)
"""Matches a question, or the name of a type or a role."""


def is_number(cell: str) -> bool:
    """Whether a cell is a number in any notation."""
    return _NUMBER.match(cell.strip()) is not None


def as_name(cell: str) -> str:
    """A header's cell on one line, with single spaces."""
    return " ".join(tidy(cell).split())


def qualtrics_rows(names: list[str], rows: list[list[str]]) -> int:
    """How many of the rows below the names are Qualtrics' questions and import identifiers."""
    for count, row in enumerate(rows[:2], 1):
        if all(_IMPORT_ID.match(it) for it in row[:HEAD_COLUMNS] if it) and any(row[:HEAD_COLUMNS]):
            return count
    return int(bool(rows) and not _QUALTRICS_LABELS.isdisjoint(zip(names, rows[0], strict=False)))


def surveymonkey_row(rows: list[list[str]]) -> int | None:
    """The position of SurveyMonkey's questions, above the parts of each question; or None."""
    is_title = (sum(map(bool, row[:HEAD_COLUMNS])) < 2 for row in rows[:-1])
    start = next((index for index, it in enumerate(is_title) if not it), None)
    if start is None:
        return None
    pairs = list(zip_longest(*(it[:HEAD_COLUMNS] for it in rows[start:][:2]), fillvalue=""))
    words = _WHOLE_QUESTION & {part for question, part in pairs if question}
    if words and any(words.intersection(row) for row in rows[start + 2 :]):
        return None
    has_parts = any(part and not question for question, part in pairs[1:])
    if any(_RESPONDENT.fullmatch(top) and part in ("", top) for top, part in pairs):
        return start if words or has_parts else None
    is_plain = has_parts and not any(is_number(part) for _, part in pairs)
    return start if "Open-Ended Response" in words or (words and is_plain) else None


def joined_names(questions: list[str], parts: list[str]) -> list[str]:
    """Names such as 'Rate us: Price', where a question is written only above its first part."""
    names, question = [], ""
    for top, part in zip_longest(map(as_name, questions), map(as_name, parts), fillvalue=""):
        question = top or question
        is_whole = part in ("", top) or part in _WHOLE_QUESTION
        names.append(top if is_whole else f"{question}: {part}".removeprefix(": "))
    return names


def header_cells(
    names: list[str], row: list[str], below: list[list[str]], marks: Collection[str], least: int
) -> dict[int, str]:
    """The cells of a row that describe their columns, by position; none if it looks like data.

    Such a cell is a question, a type, a word above numbers or dates, or stands in for the name.
    There must be one of them, and `least` when labels that the rows `below` lack count too.
    """
    found, labels = {}, {}
    for index, (name, cell) in enumerate(zip(names[:HEAD_COLUMNS], row, strict=False)):
        if (cell := cell.strip()) in marks:
            continue
        if _is_measured(cell):
            return {}
        cells = [text for it in below if (text := "".join(it[index : index + 1]).strip())]
        cells = [it for it in cells if it not in marks]
        if name and cell in cells:
            return {}
        if (
            (index and not name)
            or (_is_description(cell) and not any(map(_is_description, cells)))
            or (len(cell) > 3 and _letters(cell) == _letters(name))
            or (cells and all(map(_is_measured, cells)) and not re.match(r"\W*\d", cell))
        ):
            found[index] = cell
        elif len(cells) >= 4 * len(set(cells)) > 0:
            labels[index] = cell
    return found | labels if found and len(found) + len(labels) >= least else {}


def _is_description(cell: str) -> bool:
    return _DESCRIPTION.fullmatch(as_name(cell)) is not None


def _is_measured(cell: str) -> bool:
    return is_number(cell) or _DATE.match(cell) is not None


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


def numbered(names: Sequence[str]) -> tuple[list[str], list[str]]:
    """The names with each repeat numbered, as in 'Other (2)', and a note if there was any."""
    taken, times, unique = set(names), Counter[str](), list(names)
    if len(taken) == len(names):
        return unique, []
    for index, name in enumerate(names):
        times[name] += 1
        if name and times[name] > 1:
            while (new := f"{name} ({times[name]})") in taken:
                times[name] += 1
            unique[index] = new
    new_names = [repr(it) for it in unique if it not in taken]
    return unique, [f"Numbered the names that repeat: {listing(new_names, 4)}."] * bool(new_names)


def only_decision(names: Sequence[str]) -> tuple[str | None, list[str]]:
    """The decision, if a header declares just one; and a note if it declares several."""
    if len(names) < 2:
        return next(iter(names), None), []
    return None, [
        f"The file declares several decisions: {listing(names)} "
        "(`target` picks one, and `exclude` sets the others aside)."
    ]
