"""Parsing numbers, dates and times as people and spreadsheets write them."""

import re
from typing import Any

import numpy as np
import polars as pl

from roughkit.arrays import Array

_MONEY = "[$€£¥₹]"
_UNIT = rf"(?: ?(?:%|{_MONEY})| [\p{{L}}°][\p{{L}}°/]*)$"
NUMBER_LIKE = r"^[-+(]?[.,]?\d[\d.,' ’]*(?:[eE][-+]?\d+)?[-)]?$|^[-+]?(?i:inf|infinity|∞)$"
LEADING_ZERO = r"^0\d"


def plain_form(texts: pl.Series) -> pl.Series:
    """Texts with ordinary digits, spaces and minus signs."""
    return texts.str.normalize("NFKC").str.replace_all("[−–]", "-").str.strip_chars()


def split_unit(texts: pl.Series) -> tuple[pl.Series, str]:
    """Plain texts without a currency sign, percent sign or unit that they all share, and that."""
    shared = ""
    for pattern in (rf"^([-(]?){_MONEY} ?", rf"(){_UNIT}"):
        units = texts.str.extract(pattern, 0).str.strip_chars(" -(").unique()
        if len(units) == 1 and units[0] is not None:
            texts, shared = texts.str.replace(pattern, "$1"), shared + units[0]
    return texts, shared


def without_unit(texts: pl.Series) -> pl.Series:
    """The first part of `split_unit`."""
    return split_unit(texts)[0]


def decimal_evidence(texts: pl.Series, mark: str) -> int:
    """How many of the plain texts are numbers only if `mark` is the decimal mark."""
    own, other = ("[.]", "[,]") if mark == "." else ("[,]", "[.]")
    forms = (
        rf"\d*{own}(?:\d{{1,2}}|\d{{4,}})",
        rf"(?:0|\d{{4,}}){own}\d+",
        rf"\d{{1,3}}(?:(?:{other}|[ '’])\d{{3}})+{own}\d+",
        rf"\d{{1,3}}(?:{other}\d{{3}}){{2,}}",
    )
    pattern = rf"^[-+(]?{_MONEY}? ?(?:{'|'.join(forms)})(?:[eE][-+]?\d+)?[-)]?(?:{_UNIT}|$)"
    return int(texts.str.contains(pattern).sum())


def parse_numbers(texts: pl.Series, mark: str) -> Array:
    """The numbers that plain texts spell under a decimal mark; not-a-number for the others."""
    groups = "[, '’]" if mark == "." else "[. '’]"
    text = pl.first().str.replace(r"^\((.+)\)$", "-$1").str.replace(r"^([^-]+)-$", "-$1")
    grouped = text.str.contains(rf"^[-+]?[1-9]\d{{0,2}}(?:{groups}\d{{3}})+(?:[{mark}]\d*)?$")
    text = pl.when(grouped).then(text.str.replace_all(groups, "")).otherwise(text)
    if mark == ",":
        text = text.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    number = text.str.replace("∞", "inf").cast(pl.Float64, strict=False)
    return texts.to_frame().select(number).to_series().to_numpy()


DATE_LIKE = (
    r"^(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d|\d{4})"
    r"|\d\d?[- ]\p{L}{3,9}[- ](?:\d\d|\d{4})|\p{L}{3,9} \d\d?,? \d{4})(?:[ T]\d\d?:\d\d.*)?$"
)
ZONE = r":\d\d(?:\.\d+)? ?(?:Z|[-+]\d\d(?::?\d\d)?)$"
_TIMES = ("", " %H:%M", " %H:%M:%S%.f", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S%.f%#z")


def parse_dates(texts: pl.Series, order: str) -> Array:
    """The instants that plain texts spell, 'day-first' or 'month-first'; not-a-time for the others.

    Dots always put the day first. A year of two digits needs slashes, dashes or a month's name,
    since 1.2.10 is more often a version.
    """
    short = "%d/%m" if order == "day-first" else "%m/%d"
    forms = {
        r"^\d{4}\D": "%Y/%m/%d",
        r"^\d\d?\.\d\d?\.\d{4}": "%d/%m/%Y",
        r"^\d\d?[-/]\d\d?[-/]\d{4}": f"{short}/%Y",
        r"^\d\d?[-/]\d\d?[-/]\d\d(?: |$)": f"{short}/%y",
        r"^\d\d?[- ]\p{L}+[- ]\d{4}": "%d/%B/%Y",
        r"^\d\d?[- ]\p{L}+[- ]\d\d(?: |$)": "%d/%B/%y",
        r"^\p{L}+ \d": "%B/%d/%Y",
    }
    slashed = texts.str.replace(r"^(\w+)[-/. ](\w+)(?:[-/.]|,? )(\d+)T?", "$1/$2/$3 ")
    slashed = slashed.str.replace("  ", " ").str.strip_chars()
    unit: Any = "ns" if texts.str.contains(r":\d\d\.\d{6}0{0,2}[1-9]").any() else "us"
    instants = pl.Series([None], dtype=pl.Datetime(unit)).new_from_index(0, len(texts))
    for shape, date in forms.items():
        fits = texts.str.contains(shape) & texts.str.contains(DATE_LIKE)
        for time in _TIMES:
            if (open_rows := fits & instants.is_null()).any():
                parsed = slashed.str.to_datetime(date + time, time_unit=unit, strict=False)
                instants = parsed.dt.replace_time_zone(None).zip_with(open_rows, instants)
    return instants.to_numpy()


DURATION = r"^(-?[0-9]{1,9}) days?,? \+?([0-9]{1,2}):([0-9]{2}):([0-9]{2})(?:\.([0-9]{1,9}))?$"


def parse_durations(texts: list[str]) -> Array | None:
    """The durations that texts such as '2 days 03:00:00' spell; None if they do not all fit."""
    ticks = []
    for text in texts:
        if not (match := re.match(DURATION, text)):
            return None
        days, hours, minutes, seconds = map(int, match.groups()[:4])
        seconds += 60 * (minutes + 60 * (hours + 24 * days))
        ticks.append(seconds * 10**9 + int((match[5] or "").ljust(9, "0")))
    unit, size = ("ns", 1) if any(it % 1000 for it in ticks) else ("us", 1000)
    if max(map(abs, ticks)) // size >= 2**63:
        return None
    return np.array([it // size for it in ticks], f"m8[{unit}]")


CLOCK = r"^(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,9})?)?(?: ?[AaPp][Mm])?$"


def parse_clock(texts: pl.Series) -> Array:
    """The times since midnight that plain texts spell; not-a-time for the others."""
    full = texts.str.replace(r"^(\d+:\d+)( ?[AaPp]|$)", "$1:00$2").str.replace(" ", "")
    forms = [full.str.to_time(it, strict=False) for it in ("%H:%M:%S%.f", "%I:%M:%S%.f%p")]
    return forms[0].fill_null(forms[1]).cast(pl.Int64).cast(pl.Duration("ns")).to_numpy()
