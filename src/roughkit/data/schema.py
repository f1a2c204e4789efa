"""The schema of a table: how its columns were typed and spelled, to read later data alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple, Self

import numpy as np

from roughkit.data.column import PLAIN, Column, Notation
from roughkit.data.encode import relabelled
from roughkit.data.labels import MISSING_MARKS, Labels, meaning_of, tidy
from roughkit.data.names import fold
from roughkit.data.ordinal import as_ordinal, unordered
from roughkit.data.source import ReadOptions
from roughkit.errors import InputError, check_choice, listing
from roughkit.summary import Summarized, Summary, TextTable, counted, plain

VERSION = 1
ATTRIBUTE, TARGET, WEIGHTS = "attribute", "target", "the weights"
_UNUSED = "not used by the model"
_PRINTED_NULLS = "None", "NaT"
"""What a missing value becomes when an array is converted to text."""
_HELD = {"M": "dates", "m": "durations"}


class Field(NamedTuple):
    """What a schema knows about one column.

    Attributes:
        name: The column's name.
        role: 'attribute', 'target', or the reason why the column is set aside.
        type: 'numeric', 'ordinal' or 'nominal'.
        holds: For a numeric column: 'numbers', 'dates', 'durations' or 'times of day'.
        levels: The labels; for an ordinal column, lowest first. One that is set aside has none.
        notation: How the values were written as text.
    """

    name: str
    role: str
    type: str
    holds: str = ""
    levels: tuple[Any, ...] = ()
    notation: Notation = PLAIN

    @classmethod
    def of(cls, column: Column, role: str) -> Self:
        """The field that describes a column."""
        if role not in (ATTRIBUTE, TARGET):  # its labels may be people's names
            return cls(column.name, role, "nominal")
        if column.type == "numeric":
            return cls(column.name, role, "numeric", _held_by(column), (), column.notation)
        levels = column.levels or tuple(column.labels())
        return cls(column.name, role, column.type, "", levels, column.notation)

    @property
    def is_used(self) -> bool:
        """Whether the column is an attribute or the decision."""
        return self.role in (ATTRIBUTE, TARGET)

    @property
    def needs_text(self) -> bool:
        """Whether a cell that looks like a plain number or a missing value may be neither."""
        written = self.notation
        return bool(written.decimal == "," or written.not_na or MISSING_MARKS & set(self.levels))

    def conform(self, column: Column) -> Column:
        """A new column in this field's type and spelling. No value depends on the other rows."""
        if column.aside and not len(column.values):
            raise InputError(f"column {column.name!r} cannot be used: {column.aside}")
        written = column.notation.over(self.notation)
        column = self._by_value_labels(column) if written.value_labels else column
        if self.type == "numeric":
            column = self._as_numbers(unordered(column), written)
        else:
            labels = self._as_labels(column, written)
            column = relabelled(column._replace(notation=written), labels)
        column = as_ordinal(column, self.levels) if self.type == "ordinal" else column
        return column._replace(name=self.name, notation=self.notation)

    def _by_value_labels(self, column: Column) -> Column:
        """The column as codes or as their labels, whichever this field has."""
        codes = {label: code for code, label in column.notation.value_labels}
        labels = dict(self.notation.value_labels)
        values = (
            it if it in self.levels and it in codes else codes.get(it, it) for it in column.labels()
        )
        if self.type == "numeric":
            codes = {label: code for code, label in labels.items()}
            return relabelled(column, [codes.get(it, it) for it in values])
        known = Labels(labels)
        places = ((it, None if it in self.levels else known.find(it)) for it in values)
        return relabelled(
            column, [it if at is None else [*labels.values()][at] for it, at in places]
        )

    def _as_numbers(self, column: Column, written: Notation) -> Column:
        if len(column.values) and not column.holds_numbers and not column.problem:
            from roughkit.data.cells import parse_labels

            field = self._replace(notation=written._replace(na=(*written.na, *_PRINTED_NULLS)))
            reading = ReadOptions(schema=Schema((field._replace(name=column.name),)))
            column = parse_labels(column, force=True, reading=reading)
        if column.problem:
            raise InputError(column.problem)
        if self.holds == "durations":  # Python writes one of under a day as it does a time
            column = column._replace(is_clock=False)
        if len(column.values):
            if (held := _held_by(column)) != self.holds:
                raise InputError(f"column {self.name!r} now holds {held}, but it held {self.holds}")
            new, old = column.notation.unit, self.notation.unit
            if new not in ("", old) and (old or new == "%"):  # 20% may have been 20 or 0.2
                was = f"was in {old!r}" if old else "had no unit"
                raise InputError(
                    f"column {self.name!r} is now in {new!r}, but it {was}; convert it"
                )
        marks = [float(it) for it in map(meaning_of, written.na) if isinstance(it, Decimal)]
        if marks and self.holds == "numbers" and column.holds_numbers:
            is_known = np.concatenate(([False], ~np.isin(column.values, marks)))
            column = column._replace(codes=column.codes * is_known[column.codes]).take(slice(None))
        return column._replace(numeric=True)

    def _as_labels(self, column: Column, written: Notation) -> list[Any]:
        """For each of a column's values: its level, None if it is missing, or else itself."""
        known = Labels(self.levels, keep_case=written.keep_case)
        for variant, usual in column.notation.spellings:
            if len({known.exactly(variant), known.exactly(usual)} - {None}) == 2:
                raise self._lost(usual, [usual, variant])
        marks = {*MISSING_MARKS, *_PRINTED_NULLS, *written.na} - set(written.not_na)
        numbers = {it for it in map(meaning_of, written.na) if isinstance(it, Decimal)}
        spellings = dict(self.notation.spellings)

        def level_of(value: Any) -> Any:
            may_be_retyped = not (isinstance(value, str) or column.spelled)
            rivals = [self.levels[it] for it in known.fitting(value)] if may_be_retyped else []
            if len(rivals) > 1 and value not in rivals:
                raise self._lost(value, rivals)
            if (place := known.exactly(spellings.get(value, value))) is None:
                if (text := tidy(str(value))) in marks or meaning_of(text) in numbers:
                    return None
                place = known.find(value)
            return value if place is None else self.levels[place]

        return list(map(level_of, column.labels()))

    def _lost(self, value: Any, rivals: list[Any]) -> InputError:
        return InputError(
            f"{value!r} in column {self.name!r} could be any of the labels "
            f"{listing(map(repr, rivals))}; read the column as text, or the file with `schema`"
        )


def _held_by(column: Column) -> str:
    return "times of day" if column.is_clock else _HELD.get(column.values.dtype.kind, "numbers")


@dataclass(frozen=True, repr=False, eq=False)
class Schema(Summarized):
    """How the columns of a table were typed and spelled, so that other data is read the same way.

    Take one from `Table.schema`, and give it to `Table`, `read_table` or an estimator as `schema`.
    Every predictor keeps the schema of its training table, and reads new rows through it. A value
    then means the same alone and in any batch, and whatever type a file or a frame has given it:

    - A label is found by its text. Failing that, it is the only level that means the same number,
      truth value or time, or spells the same ordinary word. So 1.1 finds '1.10', and 'Yes' 'yes'.
    - Text in a numeric column is read with the learnt decimal mark, order of dates and unit.
    - The learnt and the usual marks of a missing value are missing, unless they are levels.
    - A new label stays a new label in a nominal column, and is refused in an ordinal one.

    Attributes:
        fields: For each column, its `name`, `role`, `type`, `levels` and `notation`, and what a
            numeric one `holds`. A schema has no numbers, and no labels of a column set aside.

    See Also:
        `Table`: learns a schema, or follows one.
        `read_table`: does so for a file.

    Examples:
        >>> import json
        >>> import roughkit as rk
        >>> train = rk.Table({"code": ["1.10", "2.50", "X"], "d": ["a", "b", "b"]}, target="d")
        >>> stored = json.dumps(train.schema.to_dict())
        >>> schema = rk.Schema.from_dict(json.loads(stored))
        >>> rk.Table({"code": [2.5, 1.1]}, schema=schema).column("code").cells()
        ['2.50', '1.10']
    """

    fields: tuple[Field, ...]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Schema) and self.to_dict() == other.to_dict()

    @property
    def target(self) -> str | None:
        """The name of the decision, or None."""
        return next((it.name for it in self.fields if it.role == TARGET), None)

    def among(self, names: Sequence[str]) -> dict[str, Field]:
        """Find the attributes and the decision among the columns of some data.

        Args:
            names: The names of the data's columns, in order.

        Returns:
            The field of each of those columns that the schema uses, by the data's name for it.
        """
        return {name: it for name, it in self.match(names).items() if it.is_used}

    def match(self, names: Sequence[str]) -> dict[str, Field]:
        """Match the columns of some data to the fields.

        Names match as they do in options. Columns without names match by position, if they are as
        many as all fields, as those other than the decision, or as the attributes.

        Args:
            names: The names of the data's columns, in order.

        Returns:
            The field of each column that has one, by the data's name for it.
        """
        by_name = {it.name: it for it in self.fields}
        found = {name: by_name.pop(name) for name in names if name in by_name}
        if not found and all(name == f"x{place}" for place, name in enumerate(names)):
            others = [it for it in self.fields if it.role != TARGET]
            for fields in self.fields, others, [it for it in others if it.is_used]:
                if len(fields) == len(names):
                    return dict(zip(names, fields, strict=True))
        left = {fold(name): name for name in names if name not in found} if by_name else {}
        return found | {left[fold(n)]: it for n, it in by_name.items() if left and fold(n) in left}

    def needing(self, attributes: Sequence[str]) -> Schema:
        """Set aside all attributes but some, and so forget their labels.

        Args:
            attributes: The names of the attributes to keep.

        Returns:
            A schema with the same columns.
        """
        kept = set(attributes)
        is_spare = (it.role == ATTRIBUTE and it.name not in kept for it in self.fields)
        pairs = zip(self.fields, is_spare, strict=True)
        return Schema(
            tuple(Field(it.name, _UNUSED, "nominal") if spare else it for it, spare in pairs)
        )

    def to_dict(self) -> dict[str, Any]:
        """Describe the schema as data.

        Returns:
            The format's version and an entry per column, as values that JSON can hold. A label
            that is no number, text or truth value is given as its text.
        """
        entries = (it._replace(notation=())._asdict() | it.notation._asdict() for it in self.fields)  # type: ignore[arg-type]
        columns = [{key: plain(value) for key, value in it.items() if value} for it in entries]
        return {"version": VERSION, "columns": columns}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Restore a schema.

        Args:
            data: What `to_dict` gave.

        Returns:
            The schema.

        Raises:
            InputError: If the data is no schema, or is from a later version of roughkit.
        """
        try:
            if data["version"] != VERSION:
                raise InputError(f"it has version {data['version']!r}; upgrade roughkit")
            return cls(tuple(map(_restored, data["columns"])))
        except KeyError as error:
            raise InputError(f"this is no usable schema: it lacks {error}") from None
        except (TypeError, ValueError, AttributeError) as error:
            raise InputError(f"this is no usable schema: {error}") from None

    def summary(self) -> Summary:
        """Describe the schema for display.

        Returns:
            A summary of each column's type, role and levels.
        """
        rows = [
            [it.name, it.type * it.is_used, it.role, it.holds or listing(it.levels, 6)]
            for it in self.fields
        ]
        title = f"Schema of {counted(len(rows), 'column')}"
        return Summary(title, [TextTable(["column", "type", "role", "values"], rows)])


def _restored(entry: Mapping[str, Any]) -> Field:
    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    own = {"name": "", **{key: frozen(it) for key, it in entry.items()}}
    written = {key: own.pop(key) for key in Notation._fields if key in own}
    field = Field(**own, notation=Notation(**written))
    check_choice("type", field.type, ("numeric", "ordinal", "nominal"))
    hash(field)  # a level that is no label fails here
    return field


def as_schema(schema: Any) -> Schema | None:
    """The option `schema`, which may be given as data."""
    if schema is None or isinstance(schema, Schema):
        return schema
    if not isinstance(schema, Mapping):
        what = type(schema).__name__
        raise InputError(
            f"`schema` takes a table's `.schema`, or that as a dictionary; not a {what}"
        )
    return Schema.from_dict(schema)
