"""The user's own cuts of a numeric or ordinal attribute."""

import math
import numbers
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from roughkit.data.column import Column
from roughkit.data.labels import Labels
from roughkit.data.scale import Threshold, exact
from roughkit.errors import InputError


def as_cuts(cuts: Any) -> dict[str, tuple[Any, ...]]:
    """The option `cuts`, with a tuple for each column."""
    if cuts is not None and not (
        isinstance(cuts, Mapping)
        and all(isinstance(it, Iterable) and not isinstance(it, str) for it in cuts.values())
    ):
        raise InputError("`cuts` must list the cuts of each column, as {'age': [40, 65]}")
    return {name: tuple(it) for name, it in (cuts or {}).items()}


def place_cuts(column: Column, cuts: Iterable[Any]) -> list[Threshold]:
    """Some cuts on a column's own scale, rising and each once."""
    return sorted({(own := _place(column, it)).place: own for it in cuts}.values())


def _place(column: Column, cut: Any) -> Threshold:
    what = "a finite number"
    if column.levels:
        what = "one of its levels"
        if (rank := Labels(column.levels).find(cut)) is not None:
            return Threshold(rank, column.levels[rank])
    elif column.holds_dates:
        what = "a date"
        with suppress(ValueError):
            if not (isinstance(cut, numbers.Real) or np.isnat(day := np.datetime64(cut, "us"))):
                return Threshold(exact(day), column.spell(day))
    elif isinstance(cut, numbers.Real) and math.isfinite(cut):
        number = int(cut) if isinstance(cut, numbers.Integral) else float(cut)
        return Threshold(number, number)
    raise InputError(f"the cut {cut!r} of {column.name!r} must be {what}")
