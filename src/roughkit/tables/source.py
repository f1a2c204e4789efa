"""What a reader hands to `Table`: every column and row, and what the file says about them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from roughkit.errors import InputError, check_choice
from roughkit.tables.column import Column

if TYPE_CHECKING:
    import polars as pl

    from roughkit.tables.grid import Grid


@dataclass
class Declarations:
    """What a format such as ARFF states about its columns."""

    target: str | None = None
    nominal: set[str] = field(default_factory=set)
    numeric: set[str] = field(default_factory=set)
    set_aside: dict[str, str] = field(default_factory=dict)


@dataclass
class Source:
    """Typed columns, before any is given a role."""

    columns: list[Column]
    declared: Declarations = field(default_factory=Declarations)
    notes: list[str] = field(default_factory=list)
    """Each decision that reading took."""
    original: "Grid | pl.DataFrame | None" = None
    """The cells as they were, for writing them out again."""


@dataclass(frozen=True, kw_only=True)
class Reading:
    """Options that settle what a file leaves open. `read_table` describes them."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    decimal: str | None = None
    dates: str | None = None
    na: Sequence[str] = ()
    keep_case: bool = False
    keep_cells: bool = False
    """Whether the cells will be written out again, so that numbers must stay text too."""

    def __post_init__(self) -> None:
        if self.decimal is not None and self.decimal not in (".", ","):
            raise InputError(f"the decimal mark is {self.decimal!r}; it must be '.' or ','")
        if self.dates is not None:
            check_choice("order of dates", self.dates, ("day-first", "month-first"))
        if self.separator is not None and (
            len(self.separator.encode()) != 1 or self.separator in '"\r\n'
        ):
            raise InputError(f"the separator is {self.separator!r}; give one plain character")
