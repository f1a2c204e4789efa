"""Exact arithmetic on a column's values: floats, 64-bit integers, instants and durations.

Instants and durations count in days. A float cannot tell all of these values apart, so whatever
compares or splits them goes through this module.
"""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from roughkit.arrays import Array, Floats

EXACT_WHOLE = 2**53
"""Below this, a float holds every whole number."""
HUGE = 2.0**1020
"""From this on, the difference of two floats may overflow."""
_SECOND, _DAY = 10**9, 86_400 * 10**9
_STEPS = _DAY, 60 * _SECOND, _SECOND, 10**6, 10**3, 1
_SHOWN_DIGITS = 7

Exact = int | float | Fraction


def is_temporal(values: Any) -> bool:
    """Whether an array or one of its values holds instants or durations."""
    return values.dtype.kind in "Mm"


def ticks_per_day(values: Any) -> int:
    """The number of microseconds or nanoseconds in a day, by the values' unit; 1 for numbers."""
    if not is_temporal(values):
        return 1
    return _DAY if np.datetime_data(values.dtype)[0] == "ns" else _DAY // 1000


def exact(value: Any) -> Exact:
    """One of a column's values as a Python number, without rounding."""
    if is_temporal(value):
        return Fraction(int(value.astype(np.int64)), ticks_per_day(value))
    return value.item()


def as_floats(values: Array) -> Floats:
    """The nearest floats."""
    if is_temporal(values):
        return values.view(np.int64) / ticks_per_day(values)
    return values.astype(float, copy=False)


def outgrows_floats(rising: Array) -> bool:
    """Whether some sorted values are times, or integers too large for floats to hold exactly."""
    if rising.dtype.kind in "iu" and len(rising):
        return max(-rising.item(0), rising.item(-1)) > EXACT_WHOLE
    return is_temporal(rising)


def differences(values: Array, origin: Exact) -> Floats:
    """Each value less the origin, rounded only after the subtraction."""
    if values.dtype.kind == "f":
        return values - float(origin)
    unit = ticks_per_day(values)
    ticks = values if values.dtype == np.uint64 else values.astype(np.int64)
    whole = math.floor(origin * unit)
    high, low = divmod(whole, 2**32)
    upper, lower = (ticks >> 32).astype(float) - high, (ticks & 2**32 - 1).astype(float) - low
    return (upper * 2**32 + lower - float(origin * unit - whole)) / unit


def deviation(numbers: Floats) -> float:
    """The standard deviation of the known numbers, whose squares might overflow or vanish."""
    exponent = math.frexp(np.nanmax(np.abs(numbers)))[1]
    return math.ldexp(np.nanstd(np.ldexp(numbers, -exponent)), exponent)


def packed(rising: Array, radius: float) -> Floats:
    """Map sorted integers or times to small floats, keeping which pairs are within the radius.

    Each gap is capped at just over twice the radius, so that the floats stay precise.
    """
    unit = ticks_per_day(rising)
    gaps = np.minimum(np.diff(rising.view(np.uint64)), np.floor(2 * radius * unit) + 1)
    return np.concatenate(([0], np.cumsum(gaps))) / unit


def spell(value: Any) -> str:
    """A number, instant or duration as the shortest text that reads back as the same value."""
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, "auto"))
    if isinstance(value, np.timedelta64):
        return spell_duration(int(exact(value) * _DAY))
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value)


def spell_duration(nanoseconds: int) -> str:
    """A duration as pandas writes it: '2 days 03:00:00.5', or '-1 days +23:00:00'."""
    days, rest = divmod(nanoseconds, _DAY)
    seconds, part = divmod(rest, _SECOND)
    clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{days} days {'+' * (days < 0)}{clock}" + f".{part:09}".rstrip("0") * bool(part)


class Threshold(NamedTuple):
    """A point between two values, at least the lower and below the higher.

    Attributes:
        place: The point as an exact number; in days for instants and durations.
        shown: The point for display: a number, a level, or text for an instant or a duration.
    """

    place: Exact
    shown: Any


def midpoint(low: Any, high: Any, in_utc: bool = False) -> int | float | str:
    """The cut between two of a column's values, as a float where a float can lie between them."""
    kind = low.dtype.kind
    below, above = (
        (float(exact(low)), float(exact(high))) if kind in "Mm" else (float(low), float(high))
    )
    middle = (below + above) / 2 if max(-below, above) < HUGE else below / 2 + above / 2
    if kind in "iu" and max(-below, above) >= EXACT_WHOLE / 2:
        return (low.item() + high.item()) // 2
    if below < middle < above:
        return middle
    return below if kind == "f" else threshold(low, high, in_utc).shown


def threshold(low: Any, high: Any, in_utc: bool = False, *, rough: bool = False) -> Threshold:
    """A point with few digits between two of a column's values.

    It is their midpoint to at least seven digits, or to the minute. If `rough`, it is anywhere in
    the middle half of the gap. Where nothing lies between them, it is the lower value.
    """
    if is_temporal(low):
        place, text = _temporal_threshold(low, high, _STEPS[not rough :])
        return Threshold(place, f"{text}{'T00:00' * ('T' not in str(text))}Z" if in_utc else text)
    middle, below, above = midpoint(low, high), low.item(), high.item()
    assert not isinstance(middle, str)
    for digits in range(1 if rough else _SHOWN_DIGITS, 18) if isinstance(middle, float) else ():
        short = float(f"{middle:.{digits}g}")
        if below < short < above and abs(short - middle) < above / 4 - below / 4:
            return Threshold(short, short)
    return Threshold(middle, middle)


def _temporal_threshold(low: Any, high: Any, steps: tuple[int, ...]) -> Threshold:
    below, above = int(exact(low) * _DAY), int(exact(high) * _DAY)
    tick, place = _DAY // ticks_per_day(low), below
    for step in (it for it in steps if it >= tick):
        near = (below + above + step) // (2 * step) * step
        if 2 * abs(2 * near - below - above) < above - below:
            place = near
            break
    return Threshold(Fraction(place, _DAY), spell(np.int64(place // tick).view(low.dtype)))


def standardized(numbers: Floats) -> Floats:
    """The numbers times the power of two that brings their standard deviation near 1."""
    return np.ldexp(numbers, -math.frexp(deviation(numbers))[1])
