"""When two spellings are the same label, and which texts mean a missing value."""

import contextlib
import datetime
import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

MISSING_MARKS = frozenset(
    ["", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "null", "NULL", "<null>"]
)
_NUMERAL = re.compile(r"[-+]?(?:[0-9]+(?:[.,][0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?")
_TRUTHS = {"true": 1, "false": 0}
_SHORT_WORDS = frozenset({"no", "ok", "on", "up", "ja", "si", "sí"})
_INVISIBLE = "\0\u200b\u2060\ufeff"
_GENOTYPE = re.compile(r"(?:(\w)\1)+")
FORMULA = r"\s*(?:[=@]|[-+].*[^-+\s])"
"""The start of a text that a spreadsheet would run."""
_GUARDED = re.compile(f"'(?={FORMULA})", re.DOTALL)


def tidy(text: str) -> str:
    """Text in composed form, without surrounding spaces or the quote that guards a formula."""
    text = text.strip().strip(_INVISIBLE).strip()
    if text.startswith("'") and _GUARDED.match(text):
        text = text[1:]
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def unify(labels: Sequence[str], counts: Sequence[int], *, keep_case: bool) -> dict[str, str]:
    """Map each label that is a variant spelling of a more frequent label to that label."""
    if "".join(labels).isascii() and len({it.lower().rstrip(".") for it in labels}) == len(labels):
        return {}
    groups: dict[str, dict[str, int]] = defaultdict(dict)
    for label, count in zip(labels, counts, strict=True):
        spellings = groups[_form(label) if keep_case else _folded(label)]
        spellings[label] = spellings.get(label, 0) + count
    renamed = {}
    for key, spellings in groups.items():
        if len(spellings) > 1:
            one_word = _is_word(key) and all(map(_is_plainly_cased, spellings))
            commonest: dict[str, str] = {}
            for label in sorted(spellings, key=lambda it: (-spellings[it], it)):
                usual = commonest.setdefault("" if one_word else _form(label), label)
                if usual != label:
                    renamed[label] = usual
    return renamed


def _form(label: str) -> str:
    return label if label.isascii() else unicodedata.normalize("NFKC", label)


def _folded(label: str) -> str:
    return _form(label).casefold().removesuffix(".")


def _is_word(key: str) -> bool:
    """Whether case can be ignored in a label. It matters in short codes and genotypes like AaBb."""
    if key in _SHORT_WORDS:
        return True
    return re.search(r"[^\W\d_]{3}", key) is not None and not _GENOTYPE.fullmatch(key)


def _is_plainly_cased(label: str) -> bool:
    words = re.findall(r"[^\W\d_]+", label)
    return all(word in (word.lower(), word.upper(), word.capitalize()) for word in words)


_REGIONS = re.compile(r"[A-Z]{2}|EMEA|APAC|LATAM|APJ|MEA|ANZ|ROW")


def are_region_codes(labels: Sequence[str]) -> bool:
    """Whether some labels are codes such as EU and SA, beside which NA is a region too."""
    if len(labels) < 2 or not all(map(_REGIONS.fullmatch, labels)):
        return False
    letters = set("".join(labels))
    are_genotypes = letters <= set("ACGT") or len(letters) <= 2
    return not are_genotypes and not {it.lower() for it in labels} <= _SHORT_WORDS


class Labels:
    """Finds a value among known labels, whatever type a file or a frame has given it since.

    A value is a known label if it is equal to it or has its text. Failing that, it is the only
    label that means the same number, truth value or time, or that spells the same ordinary word.
    """

    def __init__(self, labels: Iterable[Any], *, keep_case: bool = False) -> None:
        self._labels, self._keep_case = list(labels), keep_case
        places = range(len(self._labels))
        self._places = dict(zip(map(str, self._labels), places, strict=True))
        self._places.update(zip(self._labels, places, strict=True))

    def exactly(self, value: Any) -> int | None:
        """The position of the label that equals a value or has its text."""
        place = self._places.get(value)
        return self._places.get(str(value)) if place is None else place

    def find(self, value: Any) -> int | None:
        """The position of a value's label, or None if no label fits or several do."""
        if (place := self.exactly(value)) is not None:
            return place
        return fitting[0] if len(fitting := self.fitting(value)) == 1 else None

    def fitting(self, value: Any) -> list[int]:
        """The positions of the labels that a value could be, by the closest test that any meets."""
        return next(filter(None, map(self._by_key.get, self._keys(value))), [])

    @cached_property
    def _by_key(self) -> dict[Hashable, list[int]]:
        places = defaultdict(list)
        for place, label in enumerate(self._labels):
            for key in self._keys(label):
                places[key].append(place)
        return places

    def _keys(self, value: Any) -> list[Hashable]:
        text = tidy(value.decode(errors="replace") if isinstance(value, bytes) else str(value))
        keys: list[Hashable] = [_form(text)] * isinstance(value, str | bytes)
        if (meaning := meaning_of(text)) is not None:
            return [*keys, meaning]
        if not self._keep_case and _is_word(_folded(text)) and _is_plainly_cased(text):
            return [_form(text), ("word", _folded(text))]
        return [_form(text)]


def meaning_of(text: str) -> Any:
    """The number, instant or time of day that a text spells plainly, or None. True counts as 1."""
    if _NUMERAL.fullmatch(text):
        return Decimal(text.replace(",", "."))
    if text[:1].isdigit():
        with contextlib.suppress(ValueError):
            if ":" in text[1:3]:
                return datetime.time.fromisoformat("0" * (text[1] == ":") + text)
            return datetime.datetime.fromisoformat(text)
    return _TRUTHS.get(text.lower())
