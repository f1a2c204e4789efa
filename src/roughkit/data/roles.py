"""Heuristics for the roles of columns: identifiers, likely decisions, and numeric class labels."""

import re
from collections.abc import Sequence

from roughkit.data.column import Column

FEW = 20
_FEWEST_PEOPLE = 10
TARGET_NAMES = ("class", "target", "label", "decision")
REPEATS = "identifier that repeats"
NUMBERING = "consecutive whole numbers"
_YEARS = 1700, 2200
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|#")
_ENDS_IN_ID = re.compile(r"(?:(?<![^\W\d_])(?i:id)|(?<=[a-z])I[dD]|(?<=[A-Z])Id)[\W_]*$")
_PEOPLE = (
    "patient|subject|subj|participant|respondent|resp|person|customer|client|user|student|employee"
)
_RECORDS = (
    "case|record|row|obs|observation|sample|specimen|animal|member|household|family|account|order"
    "|invoice|ticket|transaction|encounter|admission|hospital|session|policy|serial|response"
)
_NUMBER = "(?: ?(?:id|no|nr|num|nbr|number|code|key|#))"
_NAMES_PEOPLE = re.compile(f"(?:{_PEOPLE}){_NUMBER}*|.* (?:{_PEOPLE}){_NUMBER}+")
_NAMES_RECORDS = re.compile(
    f"(?:.* )?(?:{_RECORDS}|id){_NUMBER}+"
    "|case|record|household|usubjid|mrn|seqn|[ug]uid|(?:pat|hh|[cpsu])id"
    f"|id (?:{_PEOPLE}|{_RECORDS})"
)
_NAMES_A_COUNTER = re.compile(f"{_NUMBER}|{_RECORDS}|index|idx|rownames|unnamed")
_NAMES_A_QUANTITY = re.compile(
    r"\b(?:(?:year|yr|month|week|day|date|hour|minute|second|time|period|age|dose|temp|temperature"
    r"|depth|height|length|size|weight|distance|speed|price|score|level|rank|percent)s?)\b"
)


def _words(name: str) -> str:
    """A name's words in lower case, as 'patient no' for 'PatientNo.'."""
    return " ".join(_WORD.findall(name)).lower()


def is_named_as_identifier(column: Column) -> bool:
    """Whether a column's name is reason enough to set it aside."""
    return _is_named_id(column) or _is_named_after_records(column)


def _is_named_id(column: Column) -> bool:
    """Whether a column has many values and a name whose last word is 'id'."""
    return (
        len(column.values) > FEW
        and "id" in column.name.lower()
        and _ENDS_IN_ID.search(column.name) is not None
    )


def identifier_reason(column: Column) -> str | None:
    """The reason why a column looks like an identifier, or None if it does not."""
    distinct, kind = len(column.values), column.values.dtype.kind
    if distinct < _FEWEST_PEOPLE or len(column.codes) < FEW:
        return None
    known = len(column.codes) - column.counts.item(0)
    repeats = known >= 1.2 * distinct
    if _is_named_id(column):
        why = "its name ends in 'id'"
    elif column.levels or kind not in "Oiuf" or (kind == "f" and column.values.item(0) % 1):
        return None
    elif _is_named_after_records(column):
        why = "its name is that of a record or a person"
    elif kind != "O":
        return None if repeats else _numbering_reason(column, known)
    elif _are_identifying_texts(column, known):
        why, repeats = f"{distinct:,} different texts in {known:,} cells", known >= 2 * distinct
    else:
        return None
    return f"{REPEATS if repeats else 'identifier'}: {why}"


def _is_named_after_records(column: Column) -> bool:
    words, distinct = _words(column.name), len(column.values)
    if len(words) < 3:  # as for x1, x2 and so on, of which a table may have thousands
        return False
    if distinct > FEW and _NAMES_RECORDS.fullmatch(words):
        return not column.holds_numbers or column.is_whole
    if not _NAMES_PEOPLE.fullmatch(words):
        return False
    if column.holds_numbers:
        return column.is_whole
    return distinct > FEW or all(re.search(r"\d", str(it)) for it in column.values)


def _are_identifying_texts(column: Column, known: int) -> bool:
    """Whether labels are nearly all different, or are many serial codes with few rows each."""
    distinct = len(column.values)
    if distinct <= FEW or column.spelled:
        return False
    if 2 * distinct > known:
        return True
    if distinct < 100 or 10 * distinct < known or _NAMES_A_QUANTITY.search(_words(column.name)):
        return False
    texts = list(map(str, column.values[:: distinct // 100]))
    is_hash = len(set(map(len, texts))) == 1 and all(
        re.fullmatch(r"[-\da-f]{8,}", t) for t in texts
    )
    patterns = {re.sub(r"\d+", "#", text) for text in texts}
    return is_hash or (len(patterns) == 1 and patterns != {"#"})  # amounts get leading zeros too


def _numbering_reason(column: Column, known: int) -> str | None:
    """Why distinct whole numbers look like record numbers, or None if they look measured."""
    distinct, low, high = len(column.values), column.values.item(0), column.values.item(-1)
    if distinct < FEW or distinct < known or not column.is_whole:
        return None
    words = _words(column.name)
    is_counter = _NAMES_A_COUNTER.fullmatch(words)
    is_measured = (
        (column.values.dtype.kind == "f" and not column.counts[0])  # no source counts in floats
        or _YEARS[0] <= low <= high <= _YEARS[1]
        or _NAMES_A_QUANTITY.search(words)
    )
    if 4 * distinct > 3 * (high - low) and (is_counter or not is_measured):
        return f"identifier: {'nearly ' * (high - low >= distinct)}{NUMBERING}"
    return "identifier: its name is that of a counter" if is_counter else None


def are_serial_numbers(column: Column) -> bool:
    """Whether a column holds whole numbers that all have the same length, of 7 digits or more."""
    low, high = (str(column.values.item(at)) for at in (0, -1))
    return low.isdigit() and high.isdigit() and len(low) == len(high) >= 7


def names_classes(decision: Column) -> bool:
    """Whether a decision of numbers is nominal."""
    distinct = len(decision.values)
    return distinct <= FEW or (
        distinct <= 50 and decision.is_whole and len(decision.codes) >= 8 * distinct
    )


def likely_targets(columns: Sequence[Column]) -> list[str]:
    """The names of the columns that could be the decision, likeliest first.

    They are ranked by having no missing values, then by being first or last, then by few values.
    """
    columns = [column for column in columns if not identifier_reason(column)] or list(columns)
    usable = [column for column in columns if 2 <= len(column.values) <= FEW] or columns
    ends = columns[0].name, columns[-1].name
    usable = usable[::-1]  # of equals, the later
    usable.sort(key=lambda it: (it.counts[0] > 0, it.name not in ends, len(it.values)))
    return [column.name for column in usable]
