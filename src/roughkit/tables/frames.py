"""Columns from data in memory: NumPy, pandas, Polars, Arrow, lists and dictionaries.

A frame's types are taken as declared, so its text stays text. Only NumPy's string arrays, which
cannot hold anything else, are typed like the cells of a file.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from roughkit.arrays import Array, Codes
from roughkit.errors import InputError
from roughkit.execution import map_slices
from roughkit.tables.column import Column
from roughkit.tables.encode import encode_labels, encode_numbers, encode_values

if TYPE_CHECKING:
    import polars as pl

_LIKELY_ROWS = 5000
_CELLS_AT_ONCE = 1 << 19


def columns_of(data: Any) -> list[Column]:
    """The columns of anything with rows and columns."""
    if isinstance(data, str | PathLike):
        raise InputError("Table takes data in memory; to open a file, use roughkit.read_table")
    if _library(data) == "pandas" and data.ndim == 2:
        return _from_pandas(data)
    if isinstance(data, Mapping):
        columns = [column_of(str(name), values) for name, values in data.items()]
        if len({len(column.codes) for column in columns}) > 1:
            raise InputError("the columns differ in length")
        return columns
    if hasattr(data, "__arrow_c_stream__") or _library(data) == "polars":
        import polars as pl

        if len(set(names := getattr(data, "column_names", ()))) < len(names):
            return [column_of(name, it) for name, it in zip(names, data.columns, strict=True)]
        return _from_polars(
            data.collect() if isinstance(data, pl.LazyFrame) else pl.DataFrame(data)
        )
    if hasattr(data, "toarray"):
        raise InputError("a sparse matrix is not supported; pass its .toarray()")
    array = _as_array(data)
    if array.dtype.names:
        return columns_of({name: array[name] for name in array.dtype.names})
    if array.ndim != 2:
        raise InputError(
            f"a table needs rows of equal length, but the data has the shape {array.shape}"
        )
    return _from_matrix([f"x{index}" for index in range(array.shape[1])], array.T)


def column_of(name: str, values: Any) -> Column:
    """One column, from anything with a value per row."""
    if getattr(values, "ndim", 1) == 1 and _library(values) == "pandas":
        return _from_pandas_series(name, values)
    if _library(values) in ("polars", "pyarrow") and len(getattr(values, "shape", [0])) == 1:
        import polars as pl

        return _from_polars(pl.Series(values).to_frame(name))[0]
    array = _as_array(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{name!r} needs one value per row, but has the shape {array.shape}")
    return _from_matrix(
        [name], array[None] if array.dtype.kind != "U" else array.astype(object)[None]
    )[0]


def _library(data: Any) -> str:
    homes = {kind.__module__.partition(".")[0] for kind in type(data).__mro__}
    return next((name for name in ("pandas", "polars", "pyarrow") if name in homes), "")


def _as_array(data: Any) -> Array:
    if isinstance(data, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(data), np.array(None), data.data.astype(object))
    # Lists become objects: NumPy would turn a number or a NaN beside text into text.
    return np.asarray(data) if hasattr(data, "__array__") else np.array(data, dtype=object)


def _from_matrix(names: Sequence[str], block: Array) -> list[Column]:
    """Columns from a matrix that has one line for each."""
    kind = block.dtype.kind
    if kind in "iuf":
        return encode_numbers(names, block) if len(block) else []
    if kind in "UST":
        from roughkit.tables.cells import type_cells
        from roughkit.tables.grid import Grid

        return type_cells(Grid.from_rows(names, block.T.astype(str).tolist())).columns
    return [_from_vector(name, line) for name, line in zip(names, block, strict=True)]


def _from_vector(name: str, line: Array) -> Column:
    if line.dtype.kind == "M":
        return encode_values(name, np.arange(len(line)), line.astype("M8[us]"))
    if line.dtype.kind == "m":
        return encode_numbers([name], line[None] / np.timedelta64(1, "D"))[0]
    cells = line.tolist()
    try:
        index = {label: i for i, label in enumerate(dict.fromkeys(cells))}
    except TypeError:
        raise _nested(name) from None
    indices = np.fromiter(map(index.__getitem__, cells), np.int64, len(cells))
    return encode_labels(name, indices, list(index))


def _nested(name: str) -> InputError:
    return InputError(f"column {name!r} holds lists or other nested values; drop or flatten it")


def _from_pandas(frame: Any) -> list[Column]:
    names = [str(name) for name in frame.columns]
    columns: dict[int, Column] = {}
    plain: dict[Any, list[int]] = defaultdict(list)
    others: list[int] = []
    for index, dtype in enumerate(frame.dtypes):
        is_plain = isinstance(dtype, np.dtype) and dtype.kind in "iuf"
        (plain[dtype] if is_plain else others).append(index)
    for index, (_, series) in zip(others, frame.iloc[:, others].items(), strict=True):
        columns[index] = _from_pandas_series(names[index], series)
    for group in plain.values():
        block = (frame if len(group) == len(names) else frame.iloc[:, group]).to_numpy().T
        columns.update(zip(group, encode_numbers([names[i] for i in group], block), strict=True))
    return [columns[index] for index in range(len(names))]


def _from_pandas_series(name: str, series: Any) -> Column:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iufmM":
        return _from_matrix([name], series.to_numpy()[None])[0]
    if series.dtype.kind == "f":
        width = f"f{series.dtype.itemsize}"
        return encode_numbers([name], series.to_numpy(width, na_value=np.nan)[None])[0]
    try:
        indices, labels = series.factorize()
    except (TypeError, NotImplementedError):
        raise _nested(name) from None
    column = encode_labels(name, indices, labels.tolist())
    return column._replace(numeric=False) if series.dtype.name == "category" else column


def _from_polars(frame: "pl.DataFrame") -> list[Column]:
    """A few columns at a time, so that no copy of the whole is made."""
    series, longest = frame.get_columns(), max(1, _CELLS_AT_ONCE // max(1, len(frame)))
    parts = map_slices(
        lambda it: _from_series(series[it]), frame.width, 20 * len(frame), longest=longest
    )
    return [column for part in parts for column in part]


def _from_series(batch: "list[pl.Series]") -> list[Column]:
    import polars as pl

    columns: dict[str, Column] = {}
    plain: dict[Any, list[pl.Series]] = defaultdict(list)
    for series in batch:
        dtype = series.dtype
        if dtype.is_nested():
            raise _nested(series.name)
        if dtype.is_float() or (dtype.is_integer() and not series.null_count()):
            plain[dtype].append(series)
        elif dtype in (pl.Date, pl.Datetime, pl.Duration):
            columns[series.name] = _from_vector(series.name, series.to_numpy())
        elif dtype in (pl.Null, pl.Object):
            columns[series.name] = column_of(series.name, series.to_list())
        else:
            indices, labels = factorize(series)
            columns[series.name] = encode_labels(series.name, indices, labels.to_list())
    for group in plain.values():
        block = np.stack([series.to_numpy() for series in group])
        columns.update((it.name, it) for it in encode_numbers([s.name for s in group], block))
    return [columns[series.name] for series in batch]


def as_series(column: Column, *, as_text: bool) -> "pl.Series":
    """A column's cells, with a null for each hole."""
    import polars as pl

    values = pl.Series(
        column.name, column.values if column.holds_numbers else column.labels(), strict=False
    )
    if values.dtype == pl.Datetime and (values == values.dt.truncate("1d")).all():
        values = values.cast(pl.Date)
    values = values.cast(pl.String) if as_text else values
    return pl.concat([values.clear(1), values]).gather(column.codes.astype(np.uint32))


def factorize(series: "pl.Series") -> "tuple[Codes, pl.Series]":
    """The distinct values of a series, and each row's index into them; one past them for a null."""
    import polars as pl

    if series.dtype in (pl.String, pl.Categorical, pl.Enum):
        series = series.cast(pl.String)
        for part in series.head(_LIKELY_ROWS), series:  # the first rows often show all labels
            labels = part.unique(maintain_order=True).drop_nulls()
            if len(part) == len(series) or len(labels) < _LIKELY_ROWS // 50:
                indices = series.cast(pl.Enum(labels), strict=False).to_physical()
                if indices.null_count() == series.null_count():
                    break
    else:
        labels = series.unique().drop_nulls().sort()
        indices = series.rank("dense") - 1
    return indices.cast(pl.Int32).fill_null(len(labels)).to_numpy(writable=True), labels
