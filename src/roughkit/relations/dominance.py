"""Dominance: attributes on which more, or less, is better, and a decision that is ordered."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from roughkit.arrays import Array, Integers, Mask
from roughkit.data.names import Names, as_names, fold, means_all
from roughkit.data.ordinal import check_ordered
from roughkit.data.table import Table
from roughkit.errors import InputError
from roughkit.relations.attribute import AttributeRelation

UP, DOWN = 1, -1
"""The direction of a criterion, of a cone, or of a union of classes."""
WAYS = {UP: "increasing", DOWN: "decreasing"}
type Criteria = str | tuple[str, ...]
"""The option `increasing` or `decreasing`: 'all', or some names."""


@dataclass(frozen=True)
class Cone(AttributeRelation):
    """The values from one value upward, or downward."""

    direction: int

    def related(self, u: Array, v: Array) -> Mask:
        """Whether v is at least u; downward, whether it is at most u."""
        return v >= u if self.direction == UP else v <= u

    def intervals(self, values: Array) -> tuple[Integers, Integers]:
        """Each cone runs from its own value to one end."""
        own = np.arange(len(values))
        return (own, np.full_like(own, len(own))) if self.direction == UP else (0 * own, own + 1)


def as_criteria(increasing: Names, decreasing: Names) -> tuple[Criteria, Criteria]:
    """Check that no column has both directions, and return both options in a hashable form."""
    gains, costs = (
        "all" if means_all(it) else tuple(as_names(it)) for it in (increasing, decreasing)
    )
    if gains == costs == "all":
        raise InputError(
            "`increasing` and `decreasing` cannot both be all; name the columns of one"
        )
    if "all" not in (gains, costs):
        for name in set(gains) & set(costs):
            raise _both(name)
    return gains, costs


def renamed_criteria(criteria: Criteria, originals: Mapping[str, str]) -> Criteria:
    """The new names of those `originals` that are criteria."""
    if means_all(criteria) or not criteria:
        return criteria
    folded = set(map(fold, criteria))
    return tuple(new for new, old in originals.items() if fold(old) in folded)


def directions_of(table: Table, increasing: Criteria, decreasing: Criteria) -> dict[str, int]:
    """The direction of each criterion, and of the decision. 'all' is what the other leaves."""
    if table.decision is None:
        raise InputError("`increasing` and `decreasing` need a decision; name one with `target`")
    check_ordered(table.decision, "the decision")
    named: dict[str, int] = {}
    for direction, names in (UP, increasing), (DOWN, decreasing):
        for name in () if means_all(names) else map(table.resolve, names):
            if name == table.target:
                raise InputError(
                    f"{name!r} is the decision, on which higher is always better; "
                    "to turn it around, list its labels from worst to best in `ordinal`"
                )
            if table.set_aside.get(name, "").startswith("identifier"):
                table.locate(name)  # it fails, and gives the remedy
            if named.setdefault(name, direction) != direction:
                raise _both(name)
    rest = UP if means_all(increasing) else DOWN if means_all(decreasing) else 0
    directions = {name: way for name in table.attributes if (way := named.get(name, rest))}
    for name in directions:
        if not (column := table.column(name)).numeric:
            if column.holds_numbers:
                raise InputError(f"{name!r} is nominal, so it has no order; make it `numeric`")
            check_ordered(column, "the column", ", or give it no direction")
    return directions | {table.decision.name: UP}


def _both(name: str) -> InputError:
    return InputError(f"{name!r} is both `increasing` and `decreasing`; name it in only one")
