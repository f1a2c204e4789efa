"""A column as codes into its distinct values."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from roughkit.arrays import Array, Codes, Floats, Integers
from roughkit.errors import unknown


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
        own = self.labels()
        known = {str(label): code for code, label in enumerate(own, 1)}
        known |= {label: code for code, label in enumerate(own, 1)}
        codes = []
        for label in labels:
            if not (code := known.get(label) or known.get(str(label))):
                raise unknown(f"value of {self.name!r}:", label, own)
            codes.append(code)
        return codes

    def take(self, rows: Array | slice) -> "Column":
        """The column for some rows, without the values that they lack."""
        codes = self.codes[rows]
        counts = np.bincount(codes, minlength=len(self.counts))
        kept = counts > 0
        kept[0] = True
        if not kept.all():
            codes = (np.cumsum(kept, dtype=np.int32) - 1)[codes]
        return self._replace(codes=codes, values=self.values[kept[1:]], counts=counts[kept])


def spell(number: float, is_date: bool) -> str:
    """A point on a column's scale, for a person to read."""
    if is_date:
        return str(np.datetime64(round(number * 1440), "m")).removesuffix("T00:00")
    return f"{number:.7g}"
