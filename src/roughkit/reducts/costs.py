"""What a set of attributes costs, where several may share one charge."""

import numbers
import re
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from roughkit.arrays import Floats, Mask
from roughkit.data.table import Table
from roughkit.errors import InputError, listing
from roughkit.relations.operators import as_typed


class Costs:
    """Charges, each of which is paid once if any of its attributes is used.

    A key of `costs` is a column's name, a tuple of names, or names joined by plus signs.

    Attributes:
        charges: For each charge, the positions of its attributes and its amount, as it was typed.
    """

    def __init__(self, table: Table, costs: Mapping[Any, float] | None) -> None:
        places = {name: a for a, name in enumerate(table.attributes)}
        self.charges = [([a], Fraction(1)) for a in places.values()]
        if costs is None:
            return
        if not isinstance(costs, Mapping):
            raise InputError("`costs` takes a dictionary from the columns' names to their costs")
        given = {_columns(table, key): (key, cost) for key, cost in costs.items()}
        if len(given) < len(costs):
            raise InputError("the costs name a column twice; give each one cost")
        priced = frozenset().union(*given)
        if missing := [name for name in table.attributes if name not in priced]:
            raise InputError(f"no cost is given for {listing(missing)}; give each candidate one")
        for key, cost in given.values():
            if not (isinstance(cost, numbers.Real) and 0 <= float(min(cost, 1e301)) <= 1e300):
                raise InputError(
                    f"the cost of {key!r} is {cost!r}; it must be a number from 0 to 1e300"
                )
        self.charges = [
            (sorted(places[it] for it in names if it in places), as_typed("a cost", cost * 1))
            for names, (_, cost) in given.items()
            if not names.isdisjoint(places)
        ]

    def total(self, attributes: Iterable[int]) -> Fraction:
        """The exact cost of some attributes."""
        used = set(attributes)
        return sum((it for own, it in self.charges if not used.isdisjoint(own)), Fraction(0))

    def alone(self, count: int) -> list[Fraction]:
        """The cost of each of the `count` attributes, if no other is used."""
        sums = [Fraction(0)] * count
        for own, amount in self.charges:
            for a in own:
                sums[a] += amount
        return sums

    def among(self, attributes: list[int]) -> tuple[Mask, Floats]:
        """For the charges that concern some attributes: which of those each has, and its amount."""
        used = set(attributes)
        charges = [it for it in self.charges if not used.isdisjoint(it[0])]
        members = np.array([np.isin(attributes, own) for own, _ in charges], bool)
        amounts = np.array([float(amount) for _, amount in charges])
        return members.reshape(len(charges), len(attributes)), amounts


def _columns(table: Table, key: Any) -> frozenset[str]:
    """The columns that a key names. A column's own name may hold a plus sign."""
    if isinstance(key, tuple | frozenset):
        return frozenset(map(table.resolve, key))
    try:
        return frozenset([table.resolve(key)])
    except InputError:
        if "+" not in str(key):
            raise
    names = re.split(r"\s\+\s" if " + " in key else r"\+", key)
    return frozenset(table.resolve(name.strip()) for name in names)
