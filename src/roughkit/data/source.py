"""What a reader hands to `Table`: every column and row, and what the file says about them."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from roughkit.data.column import Column
from roughkit.data.labels import MISSING_MARKS
from roughkit.data.names import Names, as_choice, as_names, find_name, means_all
from roughkit.data.ordinal import Orders, Ordinal
from roughkit.errors import InputError, check_choice, check_count, refuse_options

if TYPE_CHECKING:
    import polars as pl

    from roughkit.data.grid import Grid
    from roughkit.data.schema import Schema


@dataclass
class Declarations:
    """What a format such as ARFF states about its columns. `ordinal` has levels, lowest first."""

    target: str | None = None
    nominal: set[str] = field(default_factory=set)
    numeric: set[str] = field(default_factory=set)
    ordinal: dict[str, list[Any]] = field(default_factory=dict)
    set_aside: dict[str, str] = field(default_factory=dict)


@dataclass
class Source:
    """Typed columns, before any is given a role.

    Attributes:
        columns: Every column, with all its rows.
        declared: What the file states about types and roles.
        notes: Sentences that report the choices made while reading.
        original: The cells as they were in the file, for writing them out again.
    """

    columns: list[Column]
    declared: Declarations = field(default_factory=Declarations)
    notes: list[str] = field(default_factory=list)
    original: Grid | pl.DataFrame | None = None

    @property
    def is_typed(self) -> bool:
        """Whether the columns came with types, rather than as cells of text."""
        return not hasattr(self.original, "cells")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Options that settle what a file leaves open.

    `read_table` describes all but `keep_cells`. That one keeps numbers as text in the grid too, so
    that the cells can be written out again unchanged.
    """

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    decimal: str | None = None
    dates: str | None = None
    skip_lines: Sequence[int] = ()
    na: Sequence[str] = ()
    not_na: Sequence[str] = ()
    keep_case: bool = False
    keep_cells: bool = False
    nominal: Names = None
    numeric: Names = None
    ordinal: Orders = field(default_factory=lambda: Orders.of(None))
    schema: Schema | None = None

    @classmethod
    def for_types(
        cls, nominal: Names, numeric: Names, ordinal: Ordinal, schema: Schema | None, **form: Any
    ) -> Self:
        """The options, from the arguments that `Table` takes for types."""
        types: dict[str, Any] = {"nominal": as_choice(nominal), "numeric": as_choice(numeric)}
        return cls(ordinal=Orders.of(ordinal), schema=schema, **types, **form)

    def labelled(self, names: Sequence[str]) -> set[str]:
        """The columns among `names` that are declared to hold labels. Unknown names are ignored."""
        if self.schema:
            return {name for name, it in self.schema.among(names).items() if it.type != "numeric"}
        if means_all(self.nominal):
            return set(names) - _among(self.numeric, names)
        return _among(self.nominal, names) | _among(self.ordinal.named, names)

    def levels(self, names: Sequence[str]) -> dict[str, tuple[Any, ...]]:
        """The levels that are declared for some of the columns among `names`."""
        named = self.ordinal.named.items()
        return {name: levels for it, levels in named if levels for name in _among(it, names)}

    def names_columns(self, cells: Sequence[str]) -> bool:
        """Whether some cells hold the name of a column of the schema, if there is one."""
        return self.schema is not None and not {it.name for it in self.schema.fields}.isdisjoint(
            cells
        )

    @property
    def needs_text(self) -> bool:
        """Whether numbers must reach the typing of cells as text, rather than be parsed early."""
        is_unusual = self.schema and any(it.needs_text for it in self.schema.fields)
        return bool(self.keep_cells or self.na or self.not_na or self.decimal == "," or is_unusual)

    def refuse(self, form: str, *options: str) -> None:
        """Raise an error if any of `options` is set, since they do not apply to the format."""
        for option in options:
            if getattr(self, option) not in (None, (), []):
                raise InputError(f"`{option}` does not apply to {form}; leave it out")

    def __post_init__(self) -> None:
        if self.decimal is not None and self.decimal not in (".", ","):
            raise InputError(f"the decimal mark is {self.decimal!r}; it must be '.' or ','")
        for mark in self.not_na:
            check_choice("usual mark of a missing value,", mark, sorted(MISSING_MARKS - {""}))
            if mark in self.na:
                raise InputError(f"{mark!r} is given to both `na` and `not_na`")
        if self.schema:
            settled = {
                "nominal": self.nominal,
                "numeric": self.numeric,
                "ordinal": any(self.ordinal),
            }
            why = "does not go with `schema`, which has settled the types"
            refuse_options(why, **{name: bool(it) for name, it in settled.items()})
        for line in self.skip_lines:
            check_count("each of `skip_lines`", line)
        if self.dates is not None:
            check_choice("order of dates", self.dates, ("day-first", "month-first"))
        if self.separator is not None and (
            len(self.separator.encode()) != 1 or self.separator in '"\r\n'
        ):
            raise InputError(f"the separator is {self.separator!r}; give one plain character")


def _among(wanted: Names, names: Sequence[str]) -> set[str]:
    found = set()
    for name in () if means_all(wanted) else as_names(wanted):
        with contextlib.suppress(InputError):
            found.add(find_name(name, names))
    return found
