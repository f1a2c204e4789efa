"""Encoding new rows to match the columns of a known table, and rows as a matrix of numbers."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from roughkit.arrays import Floats, Integers
from roughkit.data.column import Column
from roughkit.data.frames import columns_of
from roughkit.data.names import duplicate_names
from roughkit.data.schema import Schema
from roughkit.data.source import ReadOptions, Source
from roughkit.data.table import Table
from roughkit.errors import InputError, listing


class Rows(NamedTuple):
    """`size` rows, whose `columns` correspond one by one to the `known` columns.

    A numeric column keeps the rows' own values. A nominal one uses the codes of the known column,
    and one further code for all unseen labels.
    """

    known: Sequence[Column]
    columns: Sequence[Column]
    size: int

    @classmethod
    def of(cls, known: Sequence[Column], new: Mapping[str, Column], size: int) -> Rows:
        """Match columns of the same types by name. One that is not in `new` is all missing."""
        return cls(known, [_aligned(old, new.get(old.name), size) for old in known], size)

    def matrix(self) -> Floats:
        """Floats of shape (columns, rows): `Column.offsets` or nominal codes; NaN if missing."""
        matrix = np.empty((len(self.columns), self.size))
        for line, old, new in zip(matrix, self.known, self.columns, strict=True):
            values = old.offsets(new.values) if old.numeric else np.arange(1, len(old.counts) + 1)
            np.concatenate(([np.nan], values)).take(new.codes, out=line)
        return matrix

    def part(self, rows: Integers) -> Rows:
        """Some of the rows, by position."""
        columns = [it._replace(codes=it.codes[rows]) for it in self.columns]
        return Rows(self.known, columns, len(rows))


def align(
    schema: Schema, known: Sequence[Column], data: Any, needed: Collection[str] | None = None
) -> Rows:
    """Read new rows through a schema, and match them to the known columns, which it describes.

    The rows may be a table, a frame, an array or a `Source`. Known columns that are not `needed`
    are given as missing values; by default, all are needed.
    """
    if isinstance(data, Table):
        given = [data.column(name) for name in data.columns]
    else:
        reading = ReadOptions(schema=schema)
        given = data.columns if isinstance(data, Source) else columns_of(data, reading)
    by_name = {column.name: column for column in given}
    if len(by_name) < len(given):
        raise duplicate_names(it.name for it in given)
    found = {it.name: (it, by_name[name]) for name, it in schema.match(list(by_name)).items()}
    wanted = [it.name for it in known] if needed is None else needed
    if missing := [name for name in wanted if name not in found]:
        raise InputError(f"the new rows lack {listing(map(repr, missing))}")
    size = len(given[0].codes) if given else 0
    new = {name: found[name][0].conform(found[name][1]) for name in wanted}
    return Rows.of(known, new, size)


def _aligned(old: Column, new: Column | None, size: int) -> Column:
    if new is None or not len(new.values):
        return old._replace(codes=np.zeros(size, np.int32))
    if old.numeric:
        return new
    known = {label: code for code, label in enumerate(old.labels(), 1)}
    codes = [0, *(known.get(label, len(old.counts)) for label in new.labels())]
    return old._replace(codes=np.array(codes, np.int32)[new.codes])
