"""Recognizing labels that look like a common ordered scale, to suggest declaring their order."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from roughkit.data.column import Column
from roughkit.errors import listing

_FEWEST_LABELS, _MOST_LABELS, _MOST_HINTS = 3, 15, 5
_LADDERS = (
    "never|almost never|very rarely|rarely|seldom|occasionally|sometimes|regularly|often|frequently"
    "|very often|usually|most of the time|almost always|always",
    "never|yearly|monthly|weekly|daily",
    "not at all|very little|a little|slightly|somewhat|moderately|quite a bit|a lot|very|very much"
    "|extremely",
    "none|absent|normal|minimal|slight|mild|moderate|marked|severe|very severe|critical",
    "terrible|very poor|very bad|poor|bad|fair|below average|average|typical|ok|above average|good"
    "|very good|excellent|very excellent",
    "none|very low|vlow|low|med|medium|moderate|normal|average|high|very high|vhigh",
    "very small|small|med|medium|large|big|very large|extra large",
    "xxs|xs|s|m|l|xl|xxl",
    "cold|cool|mild|warm|hot",
    "0|i|ii|iii|iv|v",
    "none|primary|secondary|tertiary",
    "less than high school|high school|some college|bachelor|master|doctorate",
)
_POLES = {
    "agree": "disagree",
    "satisfied": "dissatisfied|unsatisfied",
    "likely": "unlikely",
    "important": "unimportant",
    "accurate": "inaccurate",
    "happy": "unhappy",
    "easy": "difficult|hard",
    "positive": "negative",
    "favorable": "unfavorable",
}
_STRENGTHS = (
    "a little|slightly|somewhat|tend to|fairly|moderately|mostly||very|strongly|extremely"
    "|completely|totally"
)
_DENIALS = {"not very": -0.5, "not": -0.6, "not at all": -99}
_NEUTRAL = re.compile(r"neutral|undecided|neither(?: .* nor .*)?")
_BOUND = r"[$€£]?(\d[\d,]*(?:\.\d+)?)k?"
_RANGES = (
    (re.compile(rf"(?:<=?|≤|under|below|less than|up to) ?{_BOUND}\D*"), -1),
    (re.compile(rf"{_BOUND}(?: ?(?:-|–|to) ?{_BOUND}\D*)?"), 0),
    (re.compile(rf"(?:>=?|≥|over|above|more than) ?{_BOUND}\D*"), 1),
    (re.compile(rf"{_BOUND} ?(?:\+|or more|and over|or older|and above)\D*"), 1),
)


def suggest_orders(columns: Iterable[Column]) -> list[str]:
    """Sentences that name the nominal columns on a common scale, with the option to declare it."""
    by_scale: dict[str, list[Column]] = defaultdict(list)
    for column in columns:
        is_text = not column.holds_numbers and _FEWEST_LABELS <= len(column.values) <= _MOST_LABELS
        if is_text and (found := on_common_scale(column.labels())):
            by_scale[found[0] or str(found[1])].append(column)
    hints = []
    for group in by_scale.values():
        shared = on_common_scale(list({label: None for it in group for label in it.labels()}))
        if shared and len(group) > 1:
            names = listing((it.name for it in group), 4)
            hints.append(f"{names} look like one ordered scale; if so, give `ordinal={shared[1]}`")
            continue
        for column in group:
            option = {column.name: (on_common_scale(column.labels()) or ("", []))[1]}
            hints.append(f"{column.name} looks ordered; if so, give `ordinal={option}`")
    more = len(hints) - _MOST_HINTS
    return hints[:_MOST_HINTS] + [f"More columns look ordered ({more:,} hints hidden)."] * (
        more > 0
    )


def on_common_scale(labels: Sequence[object]) -> tuple[str, list[str]] | None:
    """The scale that some labels lie on ('' for ranges of numbers), and the labels in order."""
    texts = list(map(str, labels))
    words = [" ".join(text.lower().replace("_", " ").split()) for text in texts]
    for scale in (*_LADDERS, *_POLES, ""):
        places = []
        for word in words:
            if (place := _place(word, scale)) is None:
                break
            places.append(place)
        if len(set(places)) == len(words) and (scale or not all(map(str.isdigit, words))):
            return scale, [text for _, text in sorted(zip(places, texts, strict=True))]
    return None


def _place(word: str, scale: str) -> tuple[float, ...] | None:
    """A key that sorts a label on a scale, or None if it is not on it."""
    if scale in _LADDERS:
        return (steps.index(word),) if word in (steps := scale.split("|")) else None
    if not scale:
        found = ((pattern.fullmatch(word), side) for pattern, side in _RANGES)
        return next(((float(it[1].replace(",", "")), side) for it, side in found if it), None)
    if _NEUTRAL.fullmatch(word):
        return (0,)
    for sign, poles in (1, scale), (-1, _POLES[scale]):
        if match := re.fullmatch(rf"(.*?) ?\b(?:{poles})\b ?(.*)", word):
            strengths, strength = _STRENGTHS.split("|"), match[1] + match[2]
            if strength in _DENIALS and sign > 0:
                return (_DENIALS[strength],)
            if strength in strengths:
                return (sign * (1 + strengths.index(strength)),)
    return None
