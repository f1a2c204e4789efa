"""Rows as one matrix of numbers, and new rows in the terms of a known table."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from roughkit.arrays import Floats
from roughkit.errors import InputError, listing
from roughkit.tables.column import Column
from roughkit.tables.frames import columns_of
from roughkit.tables.table import Table


def as_matrix(columns: Sequence[Column], size: int) -> Floats:
    """One line per column: its numbers, or its codes if it is nominal. A hole is not a number."""
    matrix = np.empty((len(columns), size))
    for line, column in zip(matrix, columns, strict=True):
        values = column.numbers() if column.numeric else np.arange(1, len(column.counts))
        np.concatenate(([np.nan], values)).take(column.codes, out=line)
    return matrix


def align(known: Sequence[Column], data: Any) -> Floats:
    """The matrix of new rows, by name, in the known columns' codes; 0 is an unseen value."""
    given = (
        [data.column(name) for name in data.columns]
        if isinstance(data, Table)
        else columns_of(data)
    )
    by_name = {column.name: column for column in given}
    if missing := [column.name for column in known if column.name not in by_name]:
        raise InputError(f"the new rows lack {listing(map(repr, missing))}")
    return align_columns(known, [by_name[column.name] for column in known], len(given[0].codes))


def align_columns(known: Sequence[Column], given: Sequence[Column], size: int) -> Floats:
    """The same, for new columns in the order of the known."""
    matrix = np.empty((len(known), size))
    for line, old, new in zip(matrix, known, given, strict=True):
        if old.numeric:
            if len(new.values) and not new.holds_numbers:
                from roughkit.tables.cells import force_numbers

                new = force_numbers(new)
            if new.problem:
                raise InputError(new.problem)
            values = new.numbers()
        else:
            codes = old.code_table()
            values = np.array([codes.get(it) or codes.get(str(it), 0) for it in new.labels()])
        np.concatenate(([np.nan], values)).take(new.codes, out=line)
    return matrix
