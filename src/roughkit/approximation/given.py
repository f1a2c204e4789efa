"""A user's own granules for each set of attributes: calling the function, and checking it."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from roughkit._engine import GivenGranulation, Granulation, relation_of_flags, relation_of_pairs
from roughkit.approximation.space import Space
from roughkit.arrays import Integers
from roughkit.data.table import Table, check_table
from roughkit.errors import InputError, calling, name_of
from roughkit.relations.attribute import as_flags
from roughkit.relations.model import Model

OwnGranules = Callable[..., Any] | None
"""A function of some attributes' names, and perhaps of the table, that returns their granules."""


def fit_granules(table: Table, model: Model, function: Any) -> GivenGranulation:
    """The granules under no attribute, which get their successors from the user's function."""
    check_table(table)
    named = map(table.resolve, [*model.by_column(), *model.relations])
    if model.replace(radius=None, tolerances=None, relations=None) != Model() or (
        set(named) - {table.target}
    ):
        raise InputError(
            "`granules` takes the place of the model, which may then only give the decision a "
            "radius, similar values or a relation"
        )
    return GivenGranulation.start(
        table, model, partial(_ask, function, takes_table(function), table)
    )


def takes_table(function: Any) -> bool:
    """Whether a function of granules has a second parameter without a default, for the table."""
    if not callable(function):
        raise InputError("`granules` takes a function of the attributes' names")
    parameters = inspect.signature(function).parameters.values()
    positional = (it for it in parameters if it.kind <= it.POSITIONAL_OR_KEYWORD)
    return sum(it.default is it.empty for it in positional) > 1


def on_rows(function: Any, table: Table, rows: Integers) -> Any:
    """A function of names alone that gives the granules of a whole table, cut down to some rows."""

    def granules(names: list[str]) -> Any:
        return _checked(function(names), table).among(rows)

    granules.__name__ = name_of(function)
    return granules


def _ask(function: Any, with_table: bool, table: Table, names: list[str]) -> Granulation:
    with calling(f"the function of granules {name_of(function)!r}", names):
        return _checked(function(list(names), *[table] * with_table), table)


def _checked(result: Any, table: Table) -> Granulation:
    """The granules in a space or a matrix, which must be about the table's rows in their order."""
    if isinstance(result, Granulation):
        return result
    size = len(result) if isinstance(result, Space) else None
    if size is None:
        result = result if hasattr(result, "tocoo") else np.asarray(result)
        size = result.shape[0] if result.ndim == 2 and len(set(result.shape)) == 1 else len(table)
    if size != len(table):
        raise InputError(
            f"it returned the shape {(size, size)}, but the table has {len(table):,} rows; "
            "a second parameter receives the table at hand"
        )
    if isinstance(result, Space):
        rows = table.objects.tolist()
        if result.universe != rows and set(result) == set(rows):
            raise InputError("it returned a space that lists the rows in another order")
        return result.granulation
    flags = as_flags(result, size)
    if hasattr(flags, "tocoo"):
        return relation_of_pairs(*flags.nonzero(), size)  # type: ignore[call-arg]
    return relation_of_flags([flags], size)
