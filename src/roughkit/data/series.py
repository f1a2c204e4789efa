"""Converting columns to Polars series, and series to text without loss of precision."""

import datetime
import decimal
from typing import TYPE_CHECKING, Any

import numpy as np

from roughkit.data.column import Column
from roughkit.data.ordinal import unordered
from roughkit.data.scale import spell_duration
from roughkit.errors import InputError
from roughkit.machine import check_polars

if TYPE_CHECKING:
    import polars as pl

_NATIVE_LABELS = {str}, {bool}, {bytes}, {datetime.time}
_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6}


def as_series(column: Column, *, text: bool) -> pl.Series:
    """A column as a series with nulls. It is text if `text`, or if Polars has no fitting type."""
    import polars as pl

    check_polars()
    column = unordered(column)
    if column.is_clock:
        values = pl.Series(column.name, column.values.astype("m8[ns]").view(np.int64)).cast(pl.Time)
    elif column.holds_numbers:
        values = pl.Series(column.name, column.values)
    else:
        labels = column.labels()
        kinds = set(map(type, labels))
        if kinds not in _NATIVE_LABELS or (text and kinds == {bytes}):
            labels = _distinct_texts(column.name, labels)
        values = pl.Series(column.name, labels, None if labels else pl.String)
    if column.in_utc and column.holds_dates:
        values = values.dt.replace_time_zone("UTC")
    elif column.holds_dates and (column.values == column.values.astype("M8[D]")).all():
        values = values.cast(pl.Date)
    values = as_text(values) if text else values
    return pl.concat([values.clear(1), values]).gather(column.codes.astype(np.uint32))


def _distinct_texts(name: str, labels: list[Any]) -> list[str]:
    texts = list(map(_text, labels))
    if len(set(texts)) < len(texts):
        twice = next(text for text in texts if texts.count(text) > 1)
        raise InputError(f"column {name!r} holds {twice} in two types; convert it to one")
    return texts


def _text(label: Any) -> str:
    if isinstance(label, bytes):
        return label.decode(errors="backslashreplace")
    return f"{label:f}" if isinstance(label, decimal.Decimal) else str(label)


def as_text(series: pl.Series) -> pl.Series:
    """The text of each value, to the last digit."""
    import polars as pl

    if isinstance(series.dtype, pl.Duration):
        ticks, tick = series.to_physical().to_list(), _NANOSECONDS[series.dtype.time_unit]
        texts = [None if it is None else spell_duration(it * tick) for it in ticks]
        return pl.Series(series.name, texts, pl.String)
    if series.dtype == pl.Time:
        return series.dt.to_string("%H:%M:%S%.f")
    return series.cast(pl.String)


def storage_of(series: pl.Series) -> pl.Series:
    """The plain values of an Arrow extension type; any other series as it is."""
    return series.ext.storage() if hasattr(series.dtype, "ext_storage") else series


def as_typed_series(column: Column) -> pl.Series:
    """A column as a series whose type says how it is compared: by distance, equality or order."""
    import polars as pl

    if column.levels:
        texts = _distinct_texts(column.name, list(column.levels))
        return as_series(column._replace(levels=tuple(texts)), text=True).cast(pl.Enum(texts))
    series = as_series(column, text=not column.numeric)
    return series if column.numeric else series.cast(pl.Categorical)
