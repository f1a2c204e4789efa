"""A column as codes into its distinct values."""

import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from roughkit.arrays import Array, Codes, Floats, Integers
from roughkit.errors import unknown

_MOST_LISTED = 1000


class Column(NamedTuple):
    """One column. Code 0 is a hole, and code c is `values[c - 1]`."""

    name: str
    codes: Codes
    values: Array
    """Distinct and rising: numbers, instants, or labels as objects."""
    counts: Integers
    """The number of rows with each code."""
    numeric: bool
    problem: str = ""
    """Why the column cannot be used until its type is declared or its cells are mended."""
    lacking: tuple[Any, ...] = ()
    """Labels of the whole column that this part of its rows does not have."""

    @property
    def holds_numbers(self) -> bool:
        """Whether the values are numbers or instants, whatever type the column is given."""
        return self.values.dtype.kind in "iufM"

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
        """The values as numbers; an instant counts in days since 1970."""
        if self.holds_dates:
            return (self.values - np.datetime64(0, "D")) / np.timedelta64(1, "D")
        return self.values.astype(float, copy=False)

    def measurements(self) -> Floats:
        """Each row's number; not a number for a hole."""
        return np.concatenate(([np.nan], self.numbers()))[self.codes]

    def labels(self) -> list[Any]:
        """The values as Python objects."""
        return self.values.tolist()

    def cells(self, rows: Array | slice = slice(None)) -> list[Any]:
        """The values of some rows as Python objects, with None for a hole."""
        codes = self.codes[rows]
        values = self.values[codes - 1].tolist() if len(self.values) else codes.tolist()
        return [value if code else None for value, code in zip(values, codes.tolist(), strict=True)]

    def codes_of(self, labels: Iterable[Any]) -> list[int]:
        """The codes of some values, each given as itself or as its text."""
        known, codes = self.code_table(), []
        for label in labels:
            if (code := known.get(label, known.get(str(label)))) is None:
                raise unknown(f"value of {self.name!r}:", label, self.labels())
            codes.append(code)
        return codes

    def code_table(self) -> dict[Any, int]:
        """The code of each value and of its text; 0 for one that these rows lack."""
        pairs = [*zip(self.lacking, itertools.repeat(0)), *zip(self.labels(), itertools.count(1))]
        return {str(label): code for label, code in pairs} | dict(pairs)

    def take(self, rows: Array | slice) -> "Column":
        """The column for some rows, without the values that they lack."""
        codes = self.codes[rows]
        counts = np.bincount(codes, minlength=len(self.counts))
        kept = counts > 0
        kept[0] = True
        if not kept.all():
            codes = (np.cumsum(kept, dtype=np.int32) - 1)[codes]
        lacking = self.lacking
        if not isinstance(rows, slice) and len(self.values) <= _MOST_LISTED:
            lacking += tuple(self.values[~kept[1:]].tolist())
        return Column(
            self.name,
            codes,
            self.values[kept[1:]],
            counts[kept],
            self.numeric,
            self.problem,
            lacking,
        )


def spell(number: float, is_date: bool) -> str:
    """A point on a column's scale, for a person to read."""
    if is_date:
        return str(np.datetime64(round(number * 1440), "m")).removesuffix("T00:00")
    return f"{number:.7g}"
