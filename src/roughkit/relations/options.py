"""A model's options for single columns, resolved against one table."""

from roughkit.data.column import Column
from roughkit.data.table import Table
from roughkit.errors import InputError
from roughkit.relations.cuts import place_cuts
from roughkit.relations.dominance import directions_of
from roughkit.relations.model import Model


class ColumnOptions:
    """A model's options for individual columns, resolved to the column names of one table."""

    def __init__(self, table: Table, model: Model) -> None:
        model.check_beta()
        given = {table.resolve(name): it for name, it in model.by_column().items()}
        self._table, self._default = table, model.missing
        self._semantics = {name: it.missing for name, it in given.items() if it.missing}
        self.radii = {name: it.radius for name, it in given.items() if it.radius is not None}
        self.relations = {table.resolve(name): it for name, it in model.relations.items()}
        self.relations |= {name: it for name, it in given.items() if it.lists_values}
        cuts = {table.resolve(name): it for name, it in model.cuts.items()}
        self.cuts = {name: place_cuts(self._with_cuts(name), it) for name, it in cuts.items()}
        self.directions: dict[str, int] = {}
        """Under dominance, the direction of each criterion, and that of the decision."""
        if model.is_dominance:
            self.directions = directions_of(table, model.increasing, model.decreasing)
            for name in self.directions.keys() & {*self.radii, *self.relations, *self.cuts}:
                raise InputError(
                    f"{name!r} is compared by its order, so it takes no radius, cuts, similar "
                    "values or relation; leave that out, or its direction"
                )

    def _with_cuts(self, name: str) -> Column:
        column = self._table.column(name)
        if name == self._table.target or name in self.relations or not column.numeric:
            raise InputError(
                f"{name!r} takes no `cuts`; they are for a numeric or ordinal attribute "
                "that has no similar values or relation"
            )
        return column

    def semantics(self, name: str) -> str:
        """A column's missing-value semantics."""
        return self._semantics.get(name, self._default)

    def column(self, name: str) -> Column:
        """A column, with the type that its options imply."""
        column = self._table.column(name)
        if name in self.relations or (name in self.directions and name != self._table.target):
            return column._replace(numeric=False)
        if name in self.radii and not column.numeric:
            if name != self._table.target or not column.holds_numbers:
                raise InputError(f"{name!r} is nominal, so it takes no radius; list similar values")
            return column._replace(numeric=True)
        return column

    def decision(self) -> Column | None:
        """The decision, if there is one, with the type that its options imply."""
        return None if self._table.target is None else self.column(self._table.target)
