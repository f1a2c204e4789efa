"""A column as codes into its distinct values."""

import bisect
import datetime
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from roughkit.arrays import Array, Codes, Floats, Integers
from roughkit.data import scale
from roughkit.data.labels import Labels
from roughkit.errors import unknown

_MOST_LISTED = 1000


class Notation(NamedTuple):
    """How a column's values were written as text, as far as that was not the plain way.

    Attributes:
        decimal: The decimal mark, if the file showed it or the user gave it.
        dates: 'day-first' or 'month-first', if the dates showed it or the user gave it.
        unit: The unit or currency sign that all numbers had.
        na: The texts that mean a missing value, beyond the usual ones.
        not_na: The usual marks of a missing value that are values here.
        keep_case: Whether letter case tells ordinary words apart.
        spellings: Each variant spelling that was merged into a label, with that label.
        value_labels: Each code of an SPSS, Stata or SAS variable that has a label, with that label.
    """

    decimal: str | None = None
    dates: str | None = None
    unit: str = ""
    na: tuple[str, ...] = ()
    not_na: tuple[str, ...] = ()
    keep_case: bool = False
    spellings: tuple[tuple[str, str], ...] = ()
    value_labels: tuple[tuple[Any, str], ...] = ()

    def over(self, learnt: Notation) -> Notation:
        """This notation, with a learnt one filling in what it leaves open."""
        merged = Notation(*(own or old for own, old in zip(self, learnt, strict=True)))  # type: ignore[arg-type]
        return merged._replace(na=(*learnt.na, *self.na), not_na=(*learnt.not_na, *self.not_na))


PLAIN = Notation()


class Column(NamedTuple):
    """One encoded column. Code 0 is a missing value, and code c stands for `values[c - 1]`.

    Attributes:
        name: The column's name.
        codes: The code of each row.
        values: The distinct values in ascending order: numbers, instants, durations, or labels
            as Python objects. An ordinal column has the ranks of its labels, from 0.
        counts: The number of rows with each code, including code 0.
        numeric: Whether values are compared by distance rather than by equality.
        problem: Why the column cannot be used until its type is declared or its cells are
            corrected; empty if it can.
        lacking: Values of the original column that this subset of its rows does not have.
        aside: Why the column is not an attribute, if its source shows that; otherwise empty.
        spelled: Whether it holds numbers or dates that were declared nominal, and so keep their
            original spelling.
        in_utc: Whether its instants came with a time zone. They are held in UTC.
        is_clock: Whether its durations are times of day, counted from midnight.
        levels: All labels of an ordinal column, lowest first; otherwise empty.
        categories: The labels in the order that its source lists them, which may mean nothing.
        notation: How its values were written as text.
    """

    name: str
    codes: Codes
    values: Array
    counts: Integers
    numeric: bool
    problem: str = ""
    lacking: tuple[Any, ...] = ()
    aside: str = ""
    spelled: bool = False
    in_utc: bool = False
    is_clock: bool = False
    levels: tuple[Any, ...] = ()
    categories: tuple[Any, ...] = ()
    notation: Notation = PLAIN

    @classmethod
    def unusable(cls, name: str, size: int, what: str) -> Column:
        """A column whose cells cannot be compared, such as lists. It is set aside."""
        codes, reason = np.zeros(size, np.int32), f"it holds {what}"
        return cls(name, codes, np.empty(0, object), np.array([size]), False, aside=reason)

    @property
    def type(self) -> str:
        """'numeric', 'ordinal' or 'nominal'."""
        return "ordinal" if self.levels else "numeric" if self.numeric else "nominal"

    @property
    def holds_numbers(self) -> bool:
        """Whether the values are numbers, ranks or times, whatever type the column is given."""
        return self.values.dtype.kind in "iufMm"

    @property
    def holds_dates(self) -> bool:
        """Whether the values are instants."""
        return self.values.dtype.kind == "M"

    @property
    def is_whole(self) -> bool:
        """Whether all values are whole numbers."""
        kind = self.values.dtype.kind
        return kind in "iu" or (kind == "f" and bool((self.values == self.values.round()).all()))

    def numbers(self) -> Floats:
        """The nearest floats; a duration counts in days, and an instant in days since 1970."""
        return scale.as_floats(self.values)

    @property
    def unit(self) -> float:
        """The factor in `offsets`: 1, or 0.25 if differences of the values could overflow."""
        values = self.values
        is_huge = values.dtype.kind == "f" and max(-values.item(0), values.item(-1)) >= scale.HUGE
        return 0.25 if is_huge else 1.0

    def offsets(self, values: Array | None = None) -> Floats:
        """The values, or those of new rows, as floats whose differences are precise and finite.

        Large integers and times count from the column's median.
        """
        values = self.values if values is None else values
        if not scale.outgrows_floats(self.values):
            return scale.as_floats(values) * self.unit
        below = np.cumsum(self.counts[1:])
        median = self.values[below.searchsorted(below[-1] / 2)]
        return scale.differences(values, scale.exact(median))

    def count_up_to(self, place: scale.Exact, *, strictly: bool = False) -> int:
        """How many of the values are at most `place`, or `strictly` less, compared exactly."""
        if self.values.dtype == type(place) and abs(place) <= scale.EXACT_WHOLE:
            return int(self.values.searchsorted(place, "left" if strictly else "right"))
        find = bisect.bisect_left if strictly else bisect.bisect_right
        return find(self.values, place, key=scale.exact)

    def measurements(self) -> Floats:
        """Each row's value as a float, with NaN for a missing value."""
        return np.concatenate(([np.nan], self.numbers()))[self.codes]

    def labels(self) -> list[Any]:
        """The values as Python objects."""
        return self._as_objects(self.values)

    def _as_objects(self, values: Array) -> list[Any]:
        listed = values.tolist()
        if self.levels:
            return [self.levels[rank] for rank in listed]
        # NumPy gives bare ticks for a time that Python's types cannot hold.
        if scale.is_temporal(values) and int in map(type, listed):
            return list(map(self.spell, values)) if self.is_clock else list(values)
        return [(datetime.datetime.min + it).time() for it in listed] if self.is_clock else listed

    def spell(self, value: Any) -> str:
        """One of a numeric or ordinal column's values, as the shortest text that reads back."""
        if self.levels:
            return str(self.levels[value])
        return scale.spell(value).removeprefix("0 days " * self.is_clock)

    def threshold(self, low: Any, high: Any, *, rough: bool = False) -> scale.Threshold:
        """`scale.threshold` between two of the values; between ranks, it is a level."""
        if self.levels:
            return scale.Threshold(rank := int(low + high) // 2, self.levels[rank])
        place, shown = scale.threshold(low, high, self.in_utc, rough=rough)
        return scale.Threshold(place, self.spell(shown) if self.is_clock else shown)

    def bound(self, code: int) -> scale.Threshold:
        """One of a numeric or ordinal column's own values, as a threshold."""
        value = self.values[code - 1 : code]
        shown = self.spell(value[0]) if scale.is_temporal(value) else self._as_objects(value)[0]
        return scale.Threshold(scale.exact(value[0]), shown)

    def cut(self, low: Any, high: Any) -> Any:
        """`scale.midpoint` between two of the values; between ranks, the last level below it."""
        if self.levels:
            return self.threshold(low, high).shown
        return scale.midpoint(low, high, self.in_utc)

    def printed_cut(self, low: Any, high: Any) -> str:
        """The cut between two of the values, as text that splits the rows as it does."""
        place, shown = self.threshold(low, high)
        return f"{shown} | {self.spell(int(place) + 1)}" if self.levels else scale.spell(shown)

    def cells(self, rows: Array | slice = slice(None)) -> list[Any]:
        """The values of some rows as Python objects, with None for a missing value."""
        codes = self.codes[rows]
        values = self._as_objects(self.values[codes - 1]) if len(self.values) else codes.tolist()
        return [value if code else None for value, code in zip(values, codes.tolist(), strict=True)]

    def codes_of(self, labels: Iterable[Any]) -> list[int]:
        """The codes of some values, in any spelling. A known one that no row has gets 0."""
        absent = [*self.lacking, *set(self.levels).difference(self.labels(), self.lacking)]
        known = Labels([*absent, *self.labels()], keep_case=self.notation.keep_case)
        codes = []
        for label in labels:
            if (place := known.find(label)) is None:
                raise unknown(f"value of {self.name!r}:", label, self.levels or self.labels())
            codes.append(max(0, place + 1 - len(absent)))
        return codes

    def without_rows(self) -> Column:
        """The name, type and values alone: what is needed to encode new rows."""
        return self._replace(codes=self.codes[:0].copy())

    def take(self, rows: Array | slice) -> Column:
        """The column for some rows, recoded without the values that those rows do not have."""
        codes = self.codes[rows]
        counts = np.bincount(codes, minlength=len(self.counts))
        kept = counts > 0
        kept[0] = True
        if not kept.all():
            codes = (np.cumsum(kept, dtype=np.int32) - 1)[codes]
        lacking = self.lacking
        if not isinstance(rows, slice) and len(self.values) <= _MOST_LISTED:
            lacking += tuple(self._as_objects(self.values[~kept[1:]]))
        return self._replace(
            codes=codes, values=self.values[kept[1:]], counts=counts[kept], lacking=lacking
        )
