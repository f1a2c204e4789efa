"""A grid of text cells with named columns: what every text format and spreadsheet is read into."""

import itertools
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from roughkit.arrays import Integers
from roughkit.errors import InputError

MOST_CELLS = 1_000_000_000
MOST_IMPLIED_CELLS = 50_000_000
"""The limit for a file that leaves cells out: a sparse format, or a sheet with far-flung cells."""
_CELLS_AT_ONCE = 1 << 20
_SAMPLED_CELLS = 200_000

Record = tuple[int, Sequence[str | None]]
"""A line number and the cells on that line."""


@dataclass
class Grid:
    """A rectangle of text cells with named columns.

    Attributes:
        names: The names of the columns.
        cells: All cells in one series, column after column. A null is an empty cell.
        lines: The line number of each row in the file.
        separator: The character between cells, if the file is delimited text.
        notes: Sentences that report the choices made while reading.
        numbers: The columns that were parsed as numbers while they were read, by position. Their
            entries in `cells` are null.
        set_aside: For each column that is no part of the table proper, the reason.
    """

    names: list[str]
    cells: pl.Series
    lines: Integers
    separator: str | None = None
    notes: list[str] = field(default_factory=list)
    numbers: dict[int, pl.Series] = field(default_factory=dict)
    set_aside: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_columns(cls, names: list[str], columns: list[pl.Series], lines: Integers) -> Self:
        """A grid of columns that each hold text or plain numbers."""
        numbers = {i: series for i, series in enumerate(columns) if series.dtype != pl.String}
        nulls = pl.Series(dtype=pl.String).clear(len(lines))
        texts = [nulls if i in numbers else series for i, series in enumerate(columns)]
        return cls(names, pl.concat(texts, rechunk=False), lines, numbers=numbers)

    @classmethod
    def from_records(cls, names: Sequence[str], records: Iterable[Record]) -> Self:
        """A grid of rows that each have one cell per name."""
        width, lines, parts = len(names), [], [pl.Series(dtype=pl.String)]
        records = iter(records)
        while batch := list(itertools.islice(records, max(1, _CELLS_AT_ONCE // width))):
            lines += [line for line, _ in batch]
            flat = list(itertools.chain.from_iterable(cells for _, cells in batch))
            parts.append(pl.Series(flat, dtype=pl.String))
        by_column = np.arange(len(lines) * width, dtype=np.uint32).reshape(-1, width).T.ravel()
        return cls(list(names), pl.concat(parts, rechunk=True).gather(by_column), np.array(lines))

    @classmethod
    def from_rows(cls, names: Sequence[str], rows: Iterable[Sequence[str | None]]) -> Self:
        """A grid of rows that come from no file."""
        return cls.from_records(names, enumerate(rows, 1))

    def __len__(self) -> int:
        return len(self.lines)

    def column(self, index: int, count: int = 1) -> pl.Series:
        """The cells of one column as text, or those of `count` adjacent columns end to end."""
        if count == 1 and index in self.numbers:
            return self.numbers[index].cast(pl.String)
        return self._slice(index, count)

    def _slice(self, index: int, count: int) -> pl.Series:
        return self.cells.slice(index * len(self), count * len(self))

    def sample(self) -> pl.Series:
        """Evenly spaced cells from the whole grid; all of them, if it is small."""
        return self.cells.gather_every(len(self.cells) // _SAMPLED_CELLS | 1)

    def row(self, index: int) -> list[str]:
        """The cells of one row, without surrounding spaces."""
        cells = self.cells.gather(np.arange(len(self.names)) * len(self) + index % len(self))
        texts = cells.fill_null("").str.strip_chars().to_list()
        for place, series in self.numbers.items():
            texts[place] = "" if series[index] is None else str(series[index])
        return texts

    def with_empty(self, marks: Collection[str]) -> Self:
        """The grid with empty cells in the place of some marks, which other formats do not know."""
        is_mark = self.cells.str.strip_chars().is_in(list(marks)).fill_null(False)
        return replace(self, cells=self.cells.set(is_mark, None)) if is_mark.any() else self

    def without_columns(self, indices: set[int]) -> Self:
        """The grid of the other columns."""
        if not indices:
            return self
        edges = [-1, *sorted(indices), len(self.names)]
        runs = [self._slice(a + 1, b - a - 1) for a, b in itertools.pairwise(edges)]
        kept = [index for index in range(len(self.names)) if index not in indices]
        return replace(
            self,
            names=[self.names[index] for index in kept],
            cells=pl.concat(runs, rechunk=False),
            numbers={new: self.numbers[old] for new, old in enumerate(kept) if old in self.numbers},
        )

    def without_rows(self, indices: Sequence[int] | Integers) -> Self:
        """The grid of the other rows."""
        kept = np.ones(len(self), bool)
        kept[indices] = False
        cells = self.cells.filter(np.tile(kept, len(self.names)))
        numbers = {index: series.filter(kept) for index, series in self.numbers.items()}
        return replace(self, cells=cells, lines=self.lines[kept], numbers=numbers)


def check_cells(count: int, limit: int, what: str) -> None:
    """Refuse a table of more cells than the limit."""
    if count > limit:
        raise InputError(f"{what} has {count:,} cells, and the limit is {limit:,}; use Parquet")
