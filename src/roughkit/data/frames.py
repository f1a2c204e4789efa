"""Columns from data in memory: NumPy, pandas, Polars, Arrow, lists and dictionaries.

A frame's types are taken as declared, so its text stays text. Only NumPy's string arrays, which
cannot hold anything else, are typed like the cells of a file.
"""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from roughkit.arrays import Array, Codes
from roughkit.data.column import Column
from roughkit.data.encode import encode_labels, encode_numbers, encode_times
from roughkit.data.names import duplicate_names
from roughkit.data.ordinal import as_ordinal
from roughkit.data.series import storage_of
from roughkit.data.source import ReadOptions
from roughkit.errors import InputError
from roughkit.execution import map_slices
from roughkit.machine import check_polars

if TYPE_CHECKING:
    import polars as pl

NAMELESS_INDEX = re.compile(r"^__(?:index_level_\d+|null_dask_index)__$")
_KNOWN_TO_POLARS = re.compile(r"u?int|float|double|bool|(large_)?string|date|time|duration")
_PERIOD, _PERIODS = "pandas.period", "pandas periods, as bare numbers; store them as dates"
_NESTED = "lists or other nested values"
_LIKELY_ROWS = 5000
_CELLS_AT_ONCE = 1 << 19


def columns_of(data: Any, reading: ReadOptions | None = None) -> list[Column]:
    """Encode the columns of any tabular data.

    The options apply only to an array of strings. With a schema, those are left for it to type.
    """
    if isinstance(data, str | PathLike):
        raise InputError("Table takes data in memory; to open a file, use roughkit.read_table")
    if isinstance(data, Mapping):
        columns = [column_of(str(name), values) for name, values in data.items()]
        if len({len(column.codes) for column in columns}) > 1:
            raise InputError("the columns differ in length")
        return columns
    if (frame := as_frame(data)) is not None:
        if frame.implementation.is_pandas_like():
            return _from_pandas(frame.to_pandas())
        if frame.implementation.is_polars():
            return with_index_aside(from_polars(frame.to_native()), None)
        table = frame.to_arrow()
        columns = list(map(_from_arrow, table.column_names, table.columns, strict=True))
        return with_index_aside(columns, (table.schema.metadata or {}).get(b"pandas"))
    if hasattr(data, "toarray"):
        raise InputError("a sparse matrix is not supported; pass its .toarray()")
    array = _as_array(data)
    if array.dtype.names:
        return columns_of({name: array[name] for name in array.dtype.names})
    if array.ndim == 1 and len(array) and all(isinstance(it, Mapping) for it in array):
        names = dict.fromkeys(name for row in array for name in row)
        return columns_of({name: [row.get(name) for row in array] for name in names})
    if array.ndim != 2:
        raise InputError(
            f"a table needs rows of equal length, but the data has the shape {array.shape}"
        )
    return _from_matrix([f"x{index}" for index in range(array.shape[1])], array.T, reading)


def _wrapped(data: Any) -> Any:
    """The Narwhals form of a frame or series of any library; None for anything else."""
    if isinstance(data, np.ndarray | list | tuple | range):
        return None
    import narwhals as nw

    try:
        wrapped = nw.from_native(data, pass_through=True, allow_series=True)
    except nw.exceptions.DuplicateError:
        raise duplicate_names(getattr(data, "column_names", data.columns)) from None
    if isinstance(wrapped, nw.DataFrame | nw.LazyFrame | nw.Series):
        return wrapped
    if hasattr(data, "__arrow_c_stream__") and not hasattr(data, "factorize"):
        return nw.from_arrow(data, backend="pyarrow" if "pyarrow" in sys.modules else "polars")
    return None


def as_frame(data: Any) -> Any:
    """The data as a Narwhals frame in memory, or None if it is not a frame.

    Call it only once: a lazy frame may give its rows in another order each time.
    """
    if hasattr(type(data), "divisions"):  # Narwhals leaves Dask frames to a plug-in
        data = data.compute()
    if (frame := _wrapped(data)) is None or not hasattr(frame, "collect_schema"):
        return None
    if frame.implementation.is_polars():
        check_polars()
    return frame.collect() if hasattr(frame, "collect") else frame


def with_index_aside(columns: list[Column], metadata: str | bytes | None) -> list[Column]:
    """Mark the columns in which pandas or Dask stored a frame's index."""
    try:
        named = {it for it in json.loads(metadata or "")["index_columns"] if isinstance(it, str)}
    except ValueError, KeyError, TypeError:
        named = set()
    return [
        it._replace(aside="the stored index of a frame")
        if it.name in named or NAMELESS_INDEX.match(it.name)
        else it
        for it in columns
    ]


def check_same_order(*parts: Any) -> None:
    """Refuse Dask data as a separate part of a table, since its row order may not match."""
    if any(hasattr(type(it), "__dask_graph__") for it in parts):
        raise InputError(
            "Dask data may come in another order each time it is computed, so its rows cannot be "
            "matched with others; keep all columns in one frame, or compute that frame first"
        )


def column_of(name: str, values: Any) -> Column:
    """One column, from anything with a value per row."""
    check_same_order(values)
    if hasattr(values, "factorize"):  # a pandas series, index or array
        return _from_pandas_series(name, values)
    if hasattr(values, "to_pylist") and hasattr(values, "type"):
        return _from_arrow(name, values)
    if (wrapped := _wrapped(values)) is not None:
        frame = wrapped if hasattr(wrapped, "collect_schema") else wrapped.to_frame()
        if len(columns := columns_of(frame.to_native())) == 1:
            return columns[0]._replace(name=name)
    array = _as_array(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{name!r} needs one value per row, but has the shape {array.shape}")
    return _from_matrix(
        [name], array.astype(object)[None] if array.dtype.kind in "UT" else array[None]
    )[0]


def _as_array(data: Any) -> Array:
    if isinstance(data, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(data), np.array(None), data.data.astype(object))
    # Lists become objects: NumPy would turn a number or a NaN beside text into text.
    return np.asarray(data) if hasattr(data, "__array__") else np.array(data, dtype=object)


def _from_matrix(
    names: Sequence[str], block: Array, reading: ReadOptions | None = None
) -> list[Column]:
    """Encode a matrix of shape (columns, rows)."""
    kind = block.dtype.kind
    if kind in "iuf" and block.dtype.itemsize <= 8:
        return encode_numbers(names, block) if len(block) else []
    if kind in "UST" and not (reading and reading.schema):
        from roughkit.data.cells import type_cells
        from roughkit.data.grid import Grid

        check_polars()
        texts = np.strings.decode(block, "utf-8", "backslashreplace") if kind == "S" else block
        rows = [[it if isinstance(it, str) else None for it in row] for row in texts.T.tolist()]
        return type_cells(Grid.from_rows(names, rows), reading).columns
    return [_from_vector(name, line) for name, line in zip(names, block, strict=True)]


def _from_vector(name: str, line: Array) -> Column:
    if line.dtype.kind in "Mm":
        return encode_times(name, np.arange(len(line)), line)
    return _from_objects(name, line.tolist())


def _from_objects(name: str, cells: list[Any]) -> Column:
    try:
        index = {label: i for i, label in enumerate(dict.fromkeys(cells))}
    except TypeError:
        return Column.unusable(name, len(cells), _NESTED)
    indices = np.fromiter(map(index.__getitem__, cells), np.int64, len(cells))
    return encode_labels(name, indices, list(index))


def _from_arrow(name: str, array: Any) -> Column:
    """Encode an Arrow array, through Polars only for types that it knows; it panics at others."""
    from pyarrow import timestamp, types

    if getattr(array.type, "extension_name", "") == _PERIOD:
        return Column.unusable(name, len(array), _PERIODS)
    if types.is_dictionary(array.type):
        whole = array.combine_chunks() if hasattr(array, "chunks") else array
        column = _from_arrow(name, array.cast(array.type.value_type))
        return _with_categories(column, whole.dictionary.to_pylist(), ordered=array.type.ordered)
    if types.is_nested(array.type) and not types.is_run_end_encoded(array.type):
        return Column.unusable(name, len(array), _NESTED)
    if not _KNOWN_TO_POLARS.match(str(array.type)):
        return _from_objects(name, array.to_pylist())
    import polars as pl

    check_polars()
    if getattr(array.type, "tz", None):  # Polars knows fewer names of zones
        array = array.cast(timestamp(array.type.unit, "UTC"))
    return _from_series([pl.Series(name, array)])[0]


def _from_pandas(frame: Any) -> list[Column]:
    names = [str(name) for name in frame.columns]
    columns: dict[int, Column] = {}
    plain: dict[Any, list[int]] = defaultdict(list)
    others: list[int] = []
    for index, dtype in enumerate(frame.dtypes):
        is_plain = isinstance(dtype, np.dtype) and dtype.kind in "iuf" and dtype.itemsize <= 8
        (plain[dtype] if is_plain else others).append(index)
    for index, (_, series) in zip(others, frame.iloc[:, others].items(), strict=True):
        columns[index] = _from_pandas_series(names[index], series)
    for group in plain.values():
        block = (frame if len(group) == len(names) else frame.iloc[:, group]).to_numpy().T
        columns.update(zip(group, encode_numbers([names[i] for i in group], block), strict=True))
    return [columns[index] for index in range(len(names))]


def _from_pandas_series(name: str, series: Any) -> Column:
    dtype = series.dtype
    if hasattr(dtype, "pyarrow_dtype"):
        return _from_arrow(name, getattr(series, "array", series).__arrow_array__())
    if hasattr(dtype, "fill_value"):  # sparse
        return _from_matrix([name], np.asarray(series)[None])[0]
    if hasattr(dtype, "tz"):
        return _from_vector(name, series.to_numpy(f"M8[{dtype.unit}]"))._replace(in_utc=True)
    if isinstance(dtype, np.dtype) and dtype.kind in "iufmM":
        return _from_matrix([name], series.to_numpy()[None])[0]
    if dtype.kind == "f":
        floats = series.to_numpy(f"f{dtype.itemsize}", na_value=np.nan)
        return encode_numbers([name], floats[None])[0]
    try:
        indices, labels = series.factorize()
    except TypeError, NotImplementedError:
        return Column.unusable(name, len(series), _NESTED)
    column = encode_labels(name, indices, labels.tolist())
    if dtype.name != "category":
        return column
    column = column._replace(numeric=False)
    return _with_categories(column, dtype.categories.tolist(), ordered=dtype.ordered)


def _with_categories(column: Column, categories: list[Any], *, ordered: bool) -> Column:
    if column.aside:
        return column
    column = column._replace(categories=tuple(it for it in categories if it is not None))
    return as_ordinal(column, None) if ordered and len(column.categories) > 1 else column


def from_polars(frame: pl.DataFrame) -> list[Column]:
    """Encode a Polars frame a few columns at a time, so that it is never copied whole."""
    series, longest = frame.get_columns(), max(1, _CELLS_AT_ONCE // max(1, len(frame)))
    parts = map_slices(
        lambda it: _from_series(series[it]), frame.width, 20 * len(frame), longest=longest
    )
    return [column for part in parts for column in part]


def _from_series(batch: list[pl.Series]) -> list[Column]:
    import polars as pl

    columns: dict[str, Column] = {}
    plain: dict[Any, list[pl.Series]] = defaultdict(list)
    for original, series in zip(batch, map(storage_of, batch), strict=True):
        name, dtype = series.name, series.dtype
        is_narrow = dtype.is_integer() and "128" not in str(dtype)
        if _PERIOD in str(original.dtype):
            columns[name] = Column.unusable(name, len(series), _PERIODS)
        elif dtype.is_nested():
            columns[name] = Column.unusable(name, len(series), _NESTED)
        elif dtype.is_float() or (is_narrow and not series.null_count()):
            plain[dtype].append(series)
        elif dtype in (pl.Date, pl.Datetime, pl.Duration):
            columns[name] = _from_vector(name, series.to_numpy())._replace(
                in_utc=bool(getattr(dtype, "time_zone", None))
            )
        elif dtype == pl.Time:
            spans = series.cast(pl.Int64).cast(pl.Duration("ns")).to_numpy()
            columns[name] = _from_vector(name, spans)._replace(is_clock=True)
        elif dtype in (pl.Null, pl.Object):
            columns[name] = _from_objects(name, series.to_list())
        else:
            indices, labels = factorize(series)
            columns[name] = encode_labels(name, indices, labels.to_list())
            if isinstance(dtype, pl.Enum):  # often meant as unordered
                columns[name] = columns[name]._replace(categories=tuple(dtype.categories))
    for group in plain.values():
        block = np.stack([series.to_numpy() for series in group])
        columns.update((it.name, it) for it in encode_numbers([s.name for s in group], block))
    return [columns[series.name] for series in batch]


def factorize(series: pl.Series) -> tuple[Codes, pl.Series]:
    """Each row's index into the distinct values, and those values. A null gets their count."""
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
    return indices.rechunk().fill_null(len(labels)).to_numpy().astype(np.int32), labels
