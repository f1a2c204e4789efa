"""Parquet: one file, or a folder of parts with the same columns."""

import io
from pathlib import Path

import polars as pl

from roughkit.errors import InputError, check_memory, listing
from roughkit.tables.frames import columns_of
from roughkit.tables.source import Source

_BYTES_PER_CELL = 16
_PANDAS_INDEX = r"^__index_level_\d+__$"


def read_parquet(parts: list[Path] | list[bytes]) -> Source:
    """The columns of some parts, one below the other. Their types count as declared."""
    frames, cells = [], 0
    for part in parts:
        place = f"the part {part.name}" if len(parts) > 1 and isinstance(part, Path) else "it"
        try:
            opened = io.BytesIO(part) if isinstance(part, bytes) else part
            scan = pl.scan_parquet(opened, glob=False)
            cells += scan.select(pl.len()).collect().item() * len(scan.collect_schema())
            check_memory(cells * _BYTES_PER_CELL, "the table", "read fewer rows or columns")
            frames.append(scan.select(pl.exclude(_PANDAS_INDEX)).collect())
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise InputError(f"{place} is damaged Parquet ({str(error).splitlines()[0]})") from None
        if differing := frames[0].schema.items() ^ frames[-1].schema.items():
            names = listing(sorted({repr(name) for name, _ in differing}))
            raise InputError(f"{place} differs from the first in the name or type of {names}")
    frame = pl.concat([frame.select(frames[0].columns) for frame in frames], rechunk=False)
    return Source(columns_of(frame), original=frame)
