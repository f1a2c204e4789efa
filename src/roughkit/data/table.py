"""The decision table: typed columns, each an attribute, the decision, or set aside."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from roughkit.arrays import Array, Floats, Integers, Mask
from roughkit.data.build import build
from roughkit.data.column import Column
from roughkit.data.common_scales import suggest_orders
from roughkit.data.description import describe_column, describe_omissions, tabulate_columns
from roughkit.data.names import Names, as_names, find_name
from roughkit.data.ordinal import Ordinal, union_named
from roughkit.data.schema import ATTRIBUTE, TARGET, Field, Schema, as_schema
from roughkit.data.series import as_series, as_typed_series
from roughkit.data.source import ReadOptions
from roughkit.data.trends import describe_trends, find_trends
from roughkit.data.weights import relative
from roughkit.errors import InputError
from roughkit.execution import threads
from roughkit.summary import Summary, Tabular, TextTable, check_tabulated, counted
from roughkit.text import label

if TYPE_CHECKING:
    import polars as pl

type Mapper[Answer] = Callable[[list[Column], list[int]], Answer]


class Columns(dict[str, Column]):
    """A table's columns by name. A distributed table has a store with the same methods."""

    def apply[Answer](self, names: Sequence[str], function: Mapper[Answer]) -> Iterable[Answer]:
        """Call `function` with the named columns and their positions in `names`.

        There is one result per column partition, so a table in memory gives exactly one.
        """
        return [function([self[name] for name in names], list(range(len(names))))]

    def __sizeof__(self) -> int:
        return sum(it.codes.nbytes + 16 * len(it.values) for it in self.values())


class Table(Tabular):
    """A decision table or an information table, with numbers, categories and missing values.

    The rows are the objects, numbered from 0. Each column is a condition attribute, is the
    decision (the target), or is set aside. A table without a decision is an information table.
    Rows whose decision is missing are dropped, and the other rows keep their numbers.

    Columns of numbers, dates, durations or times of day are numeric. Text, booleans and
    categoricals are nominal, but an ordered pandas or Arrow categorical is ordinal: it behaves as
    the numeric column of its ranks, and shows its labels. None and NaN are missing values. A
    two-dimensional NumPy array of strings is parsed like the cells of a file. Other text stays
    text, unless it is many different numbers or dates. A decision of numbers is nominal if it has
    at most 20 distinct values, or at most 50 whole ones with 8 rows each on average.

    Columns without values, columns of nested values and identifiers are set aside. Identifiers
    are recognized by a name such as 'patient' or 'case_id', by texts that are nearly all different,
    or by consecutive whole numbers; the manual's page on tables has the rules, which are
    roughkit's own.

    A row of weight w stands for w members of a population, so every share that is reported is a
    share of weight. Weights change neither which rows are indiscernible nor how much evidence the
    rows give.

    Args:
        data: A pandas, Polars or Dask frame, an Arrow table, an array, a list of rows, or a
            dictionary of columns. Columns without names are called x0, x1 and so on.
        y: The decision, one value per row, if it is not in `data`.
        target: The name of the decision in `data`. With neither `y` nor `target`, the result is
            an information table.
        nominal: Columns to compare by equality whatever they hold, or 'all'.
        numeric: Columns to compare by distance, or 'all' for every column but the decision.
        ordinal: The levels of some columns, lowest first, by name; None in place of the levels
            takes the order of a Polars Enum or a categorical. Or one list of levels, for every
            column whose labels all lie on that scale. Or a list of such dictionaries and lists.
        weights: The name of a column of row weights, or a weight for each row. Rows of weight 0
            are left out.
        schema: The `schema` of another table, or its `to_dict()`. It settles types, spellings and
            roles, so nothing is inferred. Columns that it lacks are set aside, and columns that it
            has may be absent.
        exclude: Columns to set aside.
        not_id: Columns to keep as attributes although they look like identifiers.

    Attributes:
        columns: The names of all columns.
        attributes: The names of the condition attributes, which a reduct may use.
        target: The name of the decision, or None.
        set_aside: For each other column, the reason why it is not an attribute.
        objects: The numbers of the rows in use, as an array.
        weights: The weight of each of those rows, as an array, or None.
        relative_weights: The same scaled to a mean of 1, or None unless they differ.
        source_rows: The number of rows in the original data.
        dropped: How many of those rows were dropped because their decision is missing.
        notes: Sentences that report each choice made while a file was read.

    Raises:
        InputError: If the data is empty, is not rectangular, or repeats a column name; if an
            option names an unknown column; if both `y` and `target` are given, or `y` has the
            wrong length; if the decision is excluded or has no values; if a column is declared
            both nominal and numeric or ordinal; if a numeric column holds text or an infinite
            value; if a label is outside its column's order, or a level is named twice; if a weight
            is negative, infinite or missing; or if a column does not fit the schema.

    Notes:
        Each column is stored as 4-byte codes into its sorted distinct values. For n rows and m
        attributes, that takes O(m n log n) time and O(m n) memory. A Dask frame or a lazy frame
        is loaded into memory.

    See Also:
        `read_table`: reads a table from a file.
        `Model`: says which rows of a table are indiscernible.
        `granulate`: builds the approximation space of a table.

    Examples:
        >>> import roughkit as rk
        >>> data = {"age": [34, 51, None, 47], "ill": ["yes", None, "no", "no"]}
        >>> table = rk.Table(data, target="ill")
        >>> table.attributes, len(table)
        (('age',), 3)
        >>> table.objects.tolist()
        [0, 2, 3]
    """

    def __init__(
        self,
        data: Any,
        y: Any = None,
        *,
        target: str | None = None,
        nominal: Names = None,
        numeric: Names = None,
        ordinal: Ordinal = None,
        weights: Any = None,
        schema: Schema | Mapping[str, Any] | None = None,
        exclude: Names = None,
        not_id: Names = None,
    ) -> None:
        reading = ReadOptions.for_types(nominal, numeric, ordinal, as_schema(schema))
        with threads():
            built = build(data, y, target, weights, reading, exclude, not_id)
        self.store: Any = Columns(built.columns)
        self.columns, self.target, self.notes = tuple(self.store), built.target, built.notes
        self.set_aside, self._schema = built.set_aside, reading.schema
        self.attributes = tuple(
            n for n in self.store if n != self.target and n not in self.set_aside
        )
        self.source_rows, self.dropped = built.source_rows, built.dropped
        self._place(built.objects, built.weights)

    def _place(self, objects: Integers, weights: Floats | None) -> None:
        self.objects, self.weights, self.relative_weights = objects, weights, relative(weights)

    def _place_as(self, other: Table, rows: Array) -> None:
        self._place(other.objects[rows], None if other.weights is None else other.weights[rows])

    @property
    def schema(self) -> Schema:
        """How the columns were typed and spelled: as given to this table, or else as it learnt."""
        roles = {self.target: TARGET} | self.set_aside
        return self._schema or Schema(
            tuple(Field.of(self.store[name], roles.get(name, ATTRIBUTE)) for name in self.columns)
        )

    def __len__(self) -> int:
        return len(self.objects)

    def __sizeof__(self) -> int:
        """The approximate size in bytes, by which Dask decides what to move to disk."""
        return self.store.__sizeof__() + self.objects.nbytes

    def resolve(self, name: object) -> str:
        """Find the column that a name refers to.

        Args:
            name: A column's name. It may differ in case, spacing and Unicode form if only one
                column then matches.

        Returns:
            The name as the table spells it.

        Raises:
            InputError: If no column matches, or several match inexactly.
        """
        return find_name(name, self.store)

    def _resolve_all(self, names: Names) -> list[str]:
        return [self.resolve(name) for name in as_names(names)]

    def column(self, name: str) -> Column:
        """Get one column in its encoded form.

        Args:
            name: The name of any column, whatever its role.

        Returns:
            The column for the rows in use. Its `values` are the sorted distinct values, and its
            `codes` give each row's position among them, counted from 1; 0 is a missing value.

        Raises:
            InputError: If there is no such column.

        Examples:
            >>> import roughkit as rk
            >>> wind = rk.examples.golf().column("wind")
            >>> wind.labels(), wind.codes[:3].tolist()
            (['strong', 'weak'], [2, 1, 2])
        """
        return self.store.get(name) or self.store[self.resolve(name)]

    @property
    def decision(self) -> Column | None:
        """The encoded column of the decision, or None for an information table."""
        return None if self.target is None else self.store[self.target]

    @property
    def has_classes(self) -> bool:
        """Whether the table has a nominal decision, whose values are then its classes."""
        return self.decision is not None and not self.decision.numeric

    def attribute_columns(self) -> list[Column]:
        """Get the condition attributes in their encoded form.

        Returns:
            One column for each name in `attributes`, in that order.
        """
        return [self.store[name] for name in self.attributes]

    def required_decision(self) -> Column:
        """Get the decision, for work that needs one.

        Returns:
            The encoded column of the decision.

        Raises:
            InputError: If this is an information table.
        """
        if self.decision is None:
            raise InputError("this needs a decision; name one with `target`")
        return self.decision

    def locate(self, names: Names) -> list[int]:
        """Find the positions of some attributes in `attributes`.

        Args:
            names: One name or several. None means no names.

        Returns:
            The positions, in the order given and without repeats.

        Raises:
            InputError: If a name is unknown, is the decision, or belongs to a column set aside.
        """
        positions = {name: index for index, name in enumerate(self.attributes)}
        wanted = dict.fromkeys(self._resolve_all(names))
        for name in wanted:
            if name not in positions:
                role = (
                    "the target" if name == self.target else f"set aside ({self.set_aside[name]})"
                )
                remedy = "; keep it with `not_id`" if "identifier" in role else ""
                raise InputError(f"{name!r} is no attribute: it is {role}{remedy}")
        return [positions[name] for name in wanted]

    def subset(
        self,
        rows: Array | None = None,
        *,
        without: Names = None,
        decided: bool = True,
        weights: Array | None = None,
    ) -> Table:
        """Select rows, or set columns aside.

        Types are not inferred again, and rows keep their numbers in `objects`. An attribute that
        has no known value in the selected rows is set aside. Selecting k rows of m columns
        copies O(m k) codes; without `rows`, the columns are shared.

        Args:
            rows: An array of positions in this table, or a Boolean mask. By default, all rows.
            without: Columns to set aside. Naming the decision here has no effect.
            decided: If False, set the decision aside too, which gives an information table.
            weights: New weights for the selected rows, which must all be above 0.

        Returns:
            A new table.

        Raises:
            InputError: If `without` names an unknown column, or `weights` does not fit.

        Examples:
            >>> import roughkit as rk
            >>> golf = rk.examples.golf()
            >>> part = golf.subset(golf.concept("no"), without="wind")
            >>> part.objects.tolist(), part.attributes
            ([0, 1, 5, 7, 13], ('outlook', 'temperature', 'humidity'))
        """
        table = copy.copy(self)
        gone = set(self._resolve_all(without)) - {self.target}
        if not decided and self.target is not None:
            gone.add(self.target)
            table.target = None
        if rows is not None:
            table._place_as(self, rows)
            table.store = Columns({name: column.take(rows) for name, column in self.store.items()})
            gone |= {name for name in self.attributes if not len(table.store[name].values)}
        if weights is not None:
            if (
                np.shape(weights) != (len(table),)
                or not (np.isfinite(weights) & (np.asarray(weights) > 0)).all()
            ):
                raise InputError(
                    f"`weights` needs a finite number above 0 for each of {len(table):,} rows"
                )
            table._place(table.objects, np.asarray(weights, float))
        table.attributes = tuple(name for name in self.attributes if name not in gone)
        table.set_aside = dict.fromkeys(sorted(gone), "excluded") | self.set_aside
        return table

    def with_columns(self, attributes: Sequence[Column], decision: Column | None) -> Table:
        """Make a table of the same rows from other columns, which are already encoded.

        Args:
            attributes: The new condition attributes, each with one code per row in use.
            decision: The new decision, or None for an information table.

        Returns:
            A new table with only these columns.
        """
        table = copy.copy(self)
        table.store = Columns({it.name: it for it in [*attributes, decision] if it})
        table.columns, table.target = tuple(table.store), decision.name if decision else None
        table.attributes, table.set_aside = table.columns[: len(attributes)], {}
        table._schema = None
        return table

    def pick(self, names: Sequence[str], decision: Column, rows: Array) -> Table:
        """Copy some attributes and rows into a table in memory, even from a distributed table.

        Args:
            names: The exact names of the attributes to take.
            decision: The decision of the new table, encoded for all rows of this one.
            rows: An array of positions in this table.

        Returns:
            A new table. An attribute with no known value in these rows is set aside.
        """
        taken = {
            it.name: it for part in self.store.apply(names, partial(_take, rows)) for it in part
        }
        table = self.with_columns([taken[name] for name in names], decision.take(rows))
        table._place_as(self, rows)
        return table.subset(without=[name for name in names if not len(taken[name].values)])

    def keeping(self, attributes: Names) -> Table:
        """Restrict the table to some of its attributes, such as a reduct.

        The columns are shared, not copied. The attributes stay in the table's order, and the
        others are set aside.

        Args:
            attributes: The attributes to keep, or None for all.

        Returns:
            A new table; or this one, if `attributes` is None.

        Raises:
            InputError: If a name is not that of an attribute.

        Examples:
            >>> import roughkit as rk
            >>> rk.examples.golf().keeping(["wind", "outlook"]).attributes
            ('outlook', 'wind')
        """
        if attributes is None:
            return self
        table, kept = copy.copy(self), sorted(self.locate(attributes))
        table.attributes = tuple(self.attributes[a] for a in kept)
        table.set_aside = dict.fromkeys(self.attributes, "excluded") | self.set_aside
        for name in table.attributes:
            del table.set_aside[name]
        return table

    def share(self, rows: Array) -> float:
        """Compute the share of the table that some rows make up, by weight if there are weights.

        Args:
            rows: An array of distinct positions in this table, or a Boolean mask.

        Returns:
            A number from 0 to 1.

        Examples:
            >>> import roughkit as rk
            >>> table = rk.Table({"ill": ["yes", "no", "no"]}, target="ill", weights=[6, 1, 1])
            >>> table.share(table.concept("yes"))
            0.75
        """
        if self.relative_weights is None:
            return len(self.objects[rows]) / len(self)
        chosen = np.zeros(len(self), bool)
        chosen[rows] = True
        return float((self.relative_weights * chosen).sum() / self.relative_weights.sum())

    def concept(self, label: Any) -> Mask:
        """Find the rows of one decision class, {x : d(x) = label}, in O(n) time for n rows.

        Args:
            label: A value of the decision, as itself or as text. If the decision is ordered, it may
                be a union of classes too, such as '>=good' or '<=2'.

        Returns:
            A Boolean array with one entry for each of `objects`.

        Raises:
            InputError: If there is no decision, or `label` is not one of its values.

        Examples:
            >>> import roughkit as rk
            >>> golf = rk.examples.golf()
            >>> golf.objects[golf.concept("no")].tolist()
            [0, 1, 5, 7, 13]
        """
        decision = self.required_decision()
        if (union := union_named(decision, label)) is not None:
            return union
        return decision.codes == decision.codes_of([label])[0]

    def classes(self) -> dict[Any, Mask]:
        """Partition the rows into decision classes, in O(k n) for k classes and n rows.

        Returns:
            For each label, a Boolean array with one entry for each of `objects`.

        Raises:
            InputError: If there is no decision, or it is numeric.

        Examples:
            >>> import roughkit as rk
            >>> {label: int(rows.sum()) for label, rows in rk.examples.golf().classes().items()}
            {'no': 5, 'yes': 9}
        """
        if not self.has_classes:
            raise InputError("this needs classes; give a `target` that is nominal")
        decision = self.required_decision()
        return {label: decision.codes == code for code, label in enumerate(decision.labels(), 1)}

    def to_frame(self) -> "pl.DataFrame":  # noqa: UP037 (`inspect.signature` would evaluate it)
        """Convert the attributes and the decision to a Polars frame.

        Returns:
            The rows in use, with the decision last and without the columns set aside. Nominal
            attributes are categorical, ordinal columns are of type Enum, and missing values are
            null.

        Raises:
            InputError: If two labels of a column have the same text, such as 1 and '1', or if
                the process was forked after Polars had started its threads.

        Examples:
            >>> import roughkit as rk
            >>> rk.examples.golf().to_frame().row(0)
            ('sunny', 'hot', 'high', 'weak', 'no')
        """
        import polars as pl

        series = list(map(as_typed_series, self.attribute_columns()))
        if (decision := self.decision) and decision.levels:
            series.append(as_typed_series(decision))
        elif decision:
            series.append(as_series(decision, text=False))
        return pl.DataFrame(series)

    def to_dict(self) -> dict[str, Any]:
        """Describe how the table was read.

        Returns:
            The counts of rows, the target, each column's type and counts, the columns set aside
            and the notes, as values that JSON can hold. The cells are not included. If the decision
            is ordered, 'trends' says which way each numeric or ordinal attribute runs with it.
        """
        return {
            "rows": len(self),
            "dropped": self.dropped,
            "target": self.target,
            "columns": _describe_columns(self),
            "set_aside": dict(self.set_aside),
            "notes": list(self.notes),
            "trends": find_trends(self.attribute_columns(), self.decision, self.relative_weights),
        }

    def _grid(self) -> TextTable:
        check_tabulated(len(self))
        columns = [*self.attribute_columns(), *filter(None, [self.decision])]
        lines = zip(self.objects.tolist(), *(it.cells() for it in columns), strict=True)
        rows = [["?" if it is None else label(it) for it in line] for line in lines]
        return TextTable(["", *(label(it.name) for it in columns)], rows)

    def summary(self) -> Summary:
        """Describe the table for display.

        Returns:
            A summary of each column's type, missing values, distinct values and role. Where labels
            look like a common scale, it gives the option that declares their order.
        """
        trends = find_trends(self.attribute_columns(), self.decision, self.relative_weights)
        hints = suggest_orders(self.store[it] for it in self.columns if it not in self.set_aside)
        target = "no target" if self.target is None else f"target {self.target}"
        return Summary(
            f"{counted(len(self), 'row')}, {counted(len(self.attributes), 'attribute')}, {target}",
            [
                column_overview(self),
                *describe_omissions(self.dropped, self.set_aside),
                *self.notes,
                *hints,
                *describe_trends(trends, self.target),
            ],
        )


def _describe_columns(table: Table) -> list[dict[str, Any]]:
    return [
        describe_column(column, table.dropped * (name == table.target))
        for name, column in table.store.items()
    ]


def column_overview(table: Table) -> TextTable:
    """Each column's type, missing values, distinct values and role, for display."""
    roles = table.set_aside | ({} if table.target is None else {table.target: "target"})
    return tabulate_columns(table.store.values(), _describe_columns(table), roles)


def check_table(table: object) -> None:
    """Refuse a frame or a path where a `Table` belongs."""
    if not isinstance(table, Table):
        raise InputError(
            f"expected a Table, not {type(table).__name__}; make one with "
            "roughkit.Table(data, target=...) or roughkit.read_table(path)"
        )


def _take(rows: Array, columns: list[Column], _: list[int]) -> list[Column]:
    return [column.take(rows) for column in columns]
