"""Which spellings in a file are one label."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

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
    """Map each tidy label that is another spelling of a commoner one to that one."""
    if "".join(labels).isascii() and len({it.lower().rstrip(".") for it in labels}) == len(labels):
        return {}
    groups: dict[str, dict[str, int]] = defaultdict(dict)
    for label, count in zip(labels, counts, strict=True):
        spellings = groups[_form(label) if keep_case else _form(label).casefold().removesuffix(".")]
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


def _is_word(key: str) -> bool:
    """Whether case is mere spelling. It is not in short codes, nor in genotypes such as AaBb."""
    if key in _SHORT_WORDS:
        return True
    return re.search(r"[^\W\d_]{3}", key) is not None and not _GENOTYPE.fullmatch(key)


def _is_plainly_cased(label: str) -> bool:
    words = re.findall(r"[^\W\d_]+", label)
    return all(word in (word.lower(), word.upper(), word.capitalize()) for word in words)
