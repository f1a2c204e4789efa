"""Parquet: one file, or a folder of parts with the same columns."""

import contextlib
import datetime
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import polars as pl

from roughkit.data.column import Column
from roughkit.data.frames import NAMELESS_INDEX, from_polars, with_index_aside
from roughkit.data.source import ReadOptions, Source
from roughkit.errors import InputError, listing
from roughkit.io.files import TEXT_OPTIONS
from roughkit.machine import check_memory, check_polars

_BYTES_PER_CELL = 16
_MOST_DIGITS, _TOO_WIDE = 38, "decimals of more than 38 digits"  # Polars cannot read those
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Part(NamedTuple):
    """One Parquet file.

    Attributes:
        content: Its path, or its bytes.
        place: How an error message refers to it.
        keys: For each folder such as year=2024 above it, a series of that one value.
    """

    content: Path | bytes
    place: str = "it"
    keys: tuple[pl.Series, ...] = ()


def refuse_text_options(reading: ReadOptions) -> None:
    """Parquet declares its types and missing values, so no option for text applies."""
    reading.refuse("Parquet", *TEXT_OPTIONS)


def parts_of(path: Path) -> list[Part]:
    """The parts in a folder, or the one that a path names; none if it names something else."""
    if not path.is_dir():
        return [Part(path.absolute())] * (path.suffix.lower() == ".parquet" and path.is_file())
    files = [file.relative_to(path) for file in _files_under(path)]
    if not files:
        raise InputError("it is a folder without Parquet parts; name a file")
    check_polars()
    texts = [dict(it.split("=", 1) for it in file.parts[:-1] if "=" in it) for file in files]
    names = dict.fromkeys(name for own in texts for name in own)
    keys = {it: _typed(unquote(it), [own.get(it, _HIVE_NULL) for own in texts]) for it in names}
    return [
        Part(
            (path / file).absolute(), f"the part {file}", tuple(keys[it].slice(i, 1) for it in own)
        )
        for i, (file, own) in enumerate(zip(files, texts, strict=True))
    ]


def _files_under(folder: Path) -> Iterator[Path]:
    """The parts in natural order, so part.2 before part.10. Hidden files are no parts."""
    for path in sorted(folder.iterdir(), key=_natural):
        is_part = path.suffix.lower() == ".parquet" and not path.name.startswith(".")
        if path.is_dir() and (is_part or "=" in path.name):
            yield from _files_under(path)
        elif is_part:
            yield path


def _natural(path: Path) -> tuple[list[Any], str]:
    runs = re.split("([0-9]+)", path.name)
    return [int(run) if i % 2 else run for i, run in enumerate(runs)], path.name


def _typed(name: str, texts: list[str]) -> pl.Series:
    """The values in folder names: numbers or dates if they print as they were written."""
    cells = [None if text == _HIVE_NULL else unquote(text) for text in texts]
    for parse in int, float, datetime.date.fromisoformat:
        with contextlib.suppress(ValueError, OverflowError):
            values = [None if cell is None else parse(cell) for cell in cells]
            if [None if it is None else str(it) for it in values] == cells:
                return pl.Series(name, values)
    return pl.Series(name, cells, pl.String)


def outline(parts: list[Part]) -> tuple[list[str], int]:
    """The names of the columns, which all parts must share, and the number of rows."""
    first, size = None, 0
    for part in parts:
        with _scanning(part) as scan:
            names = scan.collect_schema().names()
            size += scan.select(pl.len()).collect().item()
        if differing := {*(first := first or names)} ^ {*names}:
            odd = listing(map(repr, sorted(differing)))
            raise InputError(f"{part.place} differs from the first in the columns {odd}")
    return list(first or ()), size


def read_parquet(parts: list[Part], names: list[str] | None = None) -> Source:
    """Read the parts, one below the other: all columns, or some `names` from their `outline`."""
    if names is None:
        names, size = outline(parts)
        needed = size * len(names) * _BYTES_PER_CELL
        check_memory(needed, "the table", "use a cluster (`using_dask()`)")
    frames, wide = [], set()
    for part in parts:
        with _scanning(part) as scan:
            types = scan.collect_schema()
            wide |= {it for it in names if getattr(types[it], "precision", 0) > _MOST_DIGITS}
            frames.append(_without(scan, wide).select(pl.selectors.by_name(names)).collect())
    kinds = zip(names, zip(*(it.dtypes for it in frames), strict=True), strict=True)
    mixed = {name for name, own in kinds if len(set(own) - {pl.Null()}) > 1}
    with _scanning(parts[0]):
        metadata = pl.read_parquet_metadata(_opened(parts[0])).get("pandas")
        frame = pl.concat(
            [_without(it, wide | mixed) for it in frames], how="vertical_relaxed", rechunk=False
        )
        columns = with_index_aside(from_polars(frame), metadata)
    for i, name in enumerate(names):
        if name in wide:
            columns[i] = Column.unusable(name, len(frame), _TOO_WIDE)
        elif name in mixed:
            columns[i] = columns[i]._replace(problem=f"the parts differ in the type of {name!r}")
    return Source(columns, original=frame)


def _without(frame: Any, names: set[str]) -> Any:
    """A frame with nulls in the place of some columns."""
    return frame.with_columns(pl.lit(None).alias(it) for it in names) if names else frame


def _opened(part: Part) -> Any:
    return io.BytesIO(part.content) if isinstance(part.content, bytes) else part.content


@contextmanager
def _scanning(part: Part) -> Iterator[pl.LazyFrame]:
    """One part, with the values of its folders, and without a stored index that has no name."""
    check_polars()
    try:
        scan = pl.scan_parquet(_opened(part), glob=False, hive_partitioning=False)
        stored = scan.collect_schema()
        keys = [pl.lit(it).first().alias(it.name) for it in part.keys if it.name not in stored]
        yield scan.with_columns(keys).select(pl.exclude(NAMELESS_INDEX.pattern))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0]
        if "not supported by Polars" in cause:
            raise InputError(
                f"{part.place} needs a newer Polars, so upgrade it ({cause})"
            ) from None
        raise InputError(f"{part.place} is damaged Parquet ({cause})") from None
