"""A concept: a degree from 0 to 1 per object. A class is the case with only 0 and 1."""

from collections.abc import Iterable
from typing import Any

from roughkit.arrays import Floats, Mask
from roughkit.errors import InputError
from roughkit.spaces.universe import Universe
from roughkit.tables.table import Table

Levels = tuple[float, float]
"""Degrees up to the first count as outside the concept, and from the second as inside."""


def degrees_of(table: Table, concept: Any) -> Floats:
    """The degrees of a table's rows, from a class, a set of rows, or a number per row."""
    if isinstance(concept, str) or not isinstance(concept, Iterable):
        return table.concept(concept).astype(float)
    return Universe(table.objects).membership(concept)


def with_concept(table: Table, concept: Any, membership: str | None) -> tuple[Table, Floats | None]:
    """The degrees of a concept or a membership column, and the table without that column."""
    if membership is None:
        return table, None if concept is None else degrees_of(table, concept)
    if concept is not None:
        raise InputError("give either --concept or --membership, not both")
    column = table.column(membership)
    if not column.holds_numbers:
        raise InputError(column.problem or f"the membership {column.name!r} must hold numbers")
    degrees = column.measurements()
    return table.subset(without=membership), degrees_of(table, degrees)


def is_crisp(degrees: Floats) -> bool:
    """Whether all degrees are 0 or 1."""
    return bool(((degrees == 0) | (degrees == 1)).all())


def sides(degrees: Floats, levels: Levels) -> tuple[Mask, Mask]:
    """The objects that count as inside the concept, and those that do not count as outside."""
    low, high = levels
    if not 0 <= low < high <= 1:
        raise InputError(f"the levels are {low} and {high}; they must rise within 0 to 1")
    return degrees >= high, degrees > low
