"""Approximating the upward and downward unions of ordered classes by dominance cones."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from roughkit._engine import TableGranulation
from roughkit.arrays import Mask
from roughkit.data.column import Column
from roughkit.errors import InputError
from roughkit.relations.attribute import SLACK
from roughkit.relations.dominance import DOWN, UP
from roughkit.relations.operators import as_typed


class Union(NamedTuple):
    """The classes from one upward or downward; with the direction 0, that class alone.

    `place` is the position of that class, from 0.
    """

    direction: int
    place: int

    def holds(self, places: Any) -> Mask:
        """Which of some classes, given by position, belong to the union."""
        if not self.direction:
            return places == self.place
        return places >= self.place if self.direction == UP else places <= self.place

    def name(self, decision: Column) -> str:
        """The union as `Table.concept` reads it, such as '>=good'."""
        return (">=" if self.direction == UP else "<=") + decision.spell(
            decision.values[self.place]
        )


def unions_of(classes: int, *directions: int) -> Iterator[Union]:
    """The unions in each direction, the smallest first, without that of all classes."""
    for direction in directions:
        places = range(classes - 1, 0, -1) if direction == UP else range(classes - 1)
        yield from (Union(direction, place) for place in places)


def cones(granules: TableGranulation, direction: int) -> TableGranulation:
    """The upward or downward cones under the attributes of a dominance model's granules."""
    return TableGranulation(granules.fitted.sides[direction == DOWN], granules.attributes)


def lower_union(granules: TableGranulation, union: Union) -> Mask:
    """Which distinct rows are in a union's lower approximation, at the model's inconsistency."""
    fitted = granules.fitted
    lower = union.holds(fitted.classes - 1)
    members, outside = np.flatnonzero(lower), fitted.weights * ~lower
    share = as_typed("inconsistency", fitted.model.inconsistency)
    most: Any = float(share) * SLACK * outside.sum()
    if not fitted.is_weighted:
        most = int(share * int(outside.sum()))
    lower[members] = cones(granules, union.direction).weigh(outside, members) <= most
    return lower


def lower_of_rows(granules: TableGranulation, concept: Mask) -> Mask:
    """The lower approximation of some of the table's rows, which must form a union."""
    if concept.all() or not concept.any():
        return concept.copy()
    decision = granules.fitted.table.required_decision()
    places = decision.codes - 1
    lowest, highest = int(places[concept].min()), int(places[concept].max())
    for union in Union(UP, lowest), Union(DOWN, highest):
        if (union.holds(places) == concept).all():
            return lower_union(granules, union)[granules.fitted.rows.merged]
    example = Union(UP, max(1, lowest)).name(decision)
    raise InputError(
        f"dominance approximates only a union of classes, such as `concept={example!r}`"
    )


def consistent(granules: TableGranulation) -> Mask:
    """Which distinct rows are in the lower approximation of every union that holds them."""
    is_consistent, places = np.ones(len(granules), bool), granules.fitted.classes - 1
    for union in unions_of(int(places.max()) + 1, UP, DOWN):
        is_consistent &= lower_union(granules, union) | ~union.holds(places)
    return is_consistent
