"""A grid of text cells with named columns: what every text format and spreadsheet is read into."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from roughkit.arrays import Integers
from roughkit.errors import InputError

MOST_CELLS = 1_000_000_000
MOST_IMPLIED_CELLS = 50_000_000
"""The limit for a file that leaves cells out: sparse ARFF, or a sheet with far-flung cells."""
_CELLS_AT_ONCE = 1 << 20

Record = tuple[int, Sequence[str | None]]
"""A line number and the cells on that line."""


@dataclass
class Grid:
    """Cells, column after column. A null is an empty cell."""

    names: list[str]
    cells: pl.Series
    lines: Integers
    """Where each row is in the file."""
    separator: str | None = None
    notes: list[str] = field(default_factory=list)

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
        """The cells of one column, or of `count` from there on."""
        return self.cells.slice(index * len(self), count * len(self))

    def row(self, index: int) -> list[str]:
        """The cells of one row, without surrounding spaces."""
        cells = self.cells.gather(np.arange(len(self.names)) * len(self) + index % len(self))
        return cells.fill_null("").str.strip_chars().to_list()

    def without_columns(self, indices: set[int]) -> Self:
        """The grid of the other columns."""
        if not indices:
            return self
        edges = [-1, *sorted(indices), len(self.names)]
        runs = [self.column(a + 1, b - a - 1) for a, b in itertools.pairwise(edges)]
        names = [name for index, name in enumerate(self.names) if index not in indices]
        return replace(self, names=names, cells=pl.concat(runs, rechunk=False))

    def without_rows(self, indices: Sequence[int] | Integers) -> Self:
        """The grid of the other rows."""
        kept = np.ones(len(self), bool)
        kept[indices] = False
        cells = self.cells.filter(np.tile(kept, len(self.names)))
        return replace(self, cells=cells, lines=self.lines[kept])


def check_cells(count: int, limit: int, what: str) -> None:
    """Refuse a table of more cells than the limit."""
    if count > limit:
        raise InputError(f"{what} has {count:,} cells, and the limit is {limit:,}; use Parquet")
