"""Writing some columns of a table as CSV, TSV, xlsx or Parquet."""

import gzip
import io
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from roughkit.data.column import Column
from roughkit.data.grid import Grid
from roughkit.data.labels import FORMULA, MISSING_MARKS, tidy
from roughkit.data.notation import NUMBER_LIKE, parse_dates, without_unit
from roughkit.data.series import as_series, as_text, storage_of
from roughkit.data.source import Source
from roughkit.errors import InputError
from roughkit.io.drafts import TABLE_FORMATS, output_format, replacing


def check_columns(source: Source, names: Collection[str], path: Path) -> None:
    """Refuse, before any work, a column that could not be read back unchanged from the output."""
    suffix = output_format(path, TABLE_FORMATS)
    for column, series in _series(
        source, {it.name for it in source.columns if it.aside} & set(names), suffix
    ):
        if series.dtype == pl.Null or (suffix != ".parquet" and not len(column.values)):
            raise InputError(
                f"column {column.name!r} cannot be written to {suffix}: {column.aside}"
            )
    if suffix == ".parquet":
        return
    if suffix == ".xlsx":
        from roughkit.io import workbook

        workbook.check_rows(len(source.columns[0].codes))
    at_risk = {it.name for it in source.columns if it.values.dtype.kind in "OM"} & set(names)
    for column, series in _series(source, at_risk, suffix):
        if fault := _fault(column, series):
            raise InputError(
                f"column {column.name!r} has {fault}, which {suffix} cannot hold; "
                "write .parquet instead"
            )
        if suffix == ".xlsx":
            workbook.check_length(as_text(series))


def _fault(column: Column, series: pl.Series) -> str:
    if series.dtype == pl.Binary:
        return "binary values"
    if column.holds_dates and series.dtype != pl.String:
        back = np.unique(parse_dates(as_text(series.drop_nulls().unique()), "day-first"))
        return "" if np.array_equal(back, column.values) else "dates of an unusual year or zone"
    seen: dict[str, str] = {}
    for label in (it for it in column.labels() if isinstance(it, str)):
        read = tidy(label)
        if read in MISSING_MARKS:
            return f"the label {label!r} as distinct from a missing value"
        if label.lstrip().startswith("'") and not read.startswith("'"):
            return f"the label {label!r} as distinct from {read!r}"
        if seen.setdefault(read, label) != label:
            return f"both {seen[read]!r} and {label!r}"
    return ""


def _series(source: Source, names: set[str], suffix: str) -> Iterator[tuple[Column, pl.Series]]:
    """Yield the named columns with the series to write; text output keeps the original cells."""
    original = source.original
    for i, column in enumerate(source.columns):
        if column.name not in names:
            continue
        if isinstance(original, pl.DataFrame):
            series = original.to_series(i)
            yield column, series if suffix == ".parquet" else storage_of(series)
        elif isinstance(original, Grid) and suffix not in (".xlsx", ".parquet"):
            yield column, original.column(i).alias(column.name)
        else:
            yield column, as_series(column, text=column.name in source.declared.nominal)


def write_columns(
    source: Source, names: Sequence[str], path: Path, added: Mapping[str, Sequence[Any]]
) -> None:
    """Write all rows of some columns, in the source's order, and then the `added` columns."""
    original, wanted = source.original, set(names)
    series = [it for _, it in _series(source, wanted, output_format(path, TABLE_FORMATS))]
    if not series:
        raise InputError("there is no column to write: the reduct is empty, with no target")
    for name, values in added.items():
        while name in wanted:
            name += "_"
        series.append(pl.Series(name, values))
    semicolons = isinstance(original, Grid) and original.separator == ";"
    write_frame(pl.DataFrame(series), path, ";" if semicolons else ",")


def write_frame(frame: pl.DataFrame, path: Path, separator: str = ",") -> None:
    """Write a frame atomically, with no text that a spreadsheet would run as a formula."""
    suffix = output_format(path, TABLE_FORMATS)
    with replacing(path) as file:
        if suffix == ".parquet":
            buffer = io.BytesIO()  # Polars would hide a full disk in an error of its own
            frame.write_parquet(buffer)
            file.write(buffer.getbuffer())
        elif suffix == ".xlsx":
            from roughkit.io.workbook import workbook_of

            file.write(workbook_of(frame, Path(file.name).parent))
        else:
            text = _as_text(frame, "\t" if "tsv" in suffix else separator).encode()
            file.write(gzip.compress(text, 6, mtime=0) if suffix.endswith(".gz") else text)


def _as_text(frame: pl.DataFrame, separator: str) -> str:
    header = pl.DataFrame([_guarded(pl.Series(frame.columns)).to_list()], orient="row")
    body = pl.DataFrame([_guarded(as_text(series)) for series in frame])
    is_empty = pl.all_horizontal(pl.all().str.strip_chars().fill_null("") == "")  # a blank line
    marked = pl.when(is_empty).then(pl.lit("?")).otherwise(pl.first()).alias(body.columns[0])
    body = body.with_columns(marked)
    # Quotes keep a reader from splitting a lone column, or taking single quotes off labels.
    risky = r"[ ;|\t]|^'.*'$" if frame.width == 1 else "^'.*'$"
    is_risky = pl.any_horizontal(pl.all().str.contains(risky).any())
    is_quoted = any(it.select(is_risky).item() for it in (header, body))
    return "".join(
        it.write_csv(
            separator=separator,
            include_header=False,
            quote_style="non_numeric" if is_quoted else "necessary",
        )
        for it in (header, body)
    )


def _guarded(texts: pl.Series) -> pl.Series:
    """Texts with a quote before each that a spreadsheet would take for a formula."""
    is_plain = texts.cast(pl.Float64, strict=False).is_finite().fill_null(False)
    if (is_plain | texts.is_null()).all():
        return texts
    is_number = without_unit(texts.str.strip_chars()).str.contains(NUMBER_LIKE)
    risky = (texts.str.contains(f"(?s)^{FORMULA}") & ~is_number).fill_null(False)
    return ("'" + texts).zip_with(risky, texts).replace("", None).alias(texts.name)
