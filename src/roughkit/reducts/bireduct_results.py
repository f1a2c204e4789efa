"""A bireduct, and a collection of them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from roughkit._engine import merge_rows
from roughkit.arrays import Integers
from roughkit.data.table import Table
from roughkit.errors import listing
from roughkit.execution import threads
from roughkit.limits import Limits, OutOfTimeError
from roughkit.measures.suspects import judge_labels
from roughkit.summary import (
    Summarized,
    Summary,
    Tabular,
    TextTable,
    check_tabulated,
    counted,
    percent,
    plain,
)
from roughkit.text import in_braces

_SHOWN = 15
_SMALL_CLASS = 2 / 3
"""A class is small if it has less than this share of the rows of the largest."""


@dataclass(frozen=True, repr=False, eq=False)
class Bireduct(Summarized):
    """A set of rows, and a set of attributes that leaves no conflict among them.

    No row can be added and no attribute dropped; see `is_bireduct`. The class also holds the
    γ-bireducts of `all_bireducts`. Bireducts are hashable, and compare by rows and attributes.

    Attributes:
        attributes: The names of the attributes, in column order.
        rows: The numbers of the rows in ascending order, as an array.
        share: Their share of the table, by weight if the rows have weights.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> bireduct = rk.list_bireducts(golf)[2]
        >>> bireduct.attributes, bireduct.objects
        (['outlook'], [0, 1, 2, 3, 4, 6, 7, 9, 11, 12])
    """

    attributes: list[str]
    rows: Integers
    share: float

    @cached_property
    def objects(self) -> list[int]:
        """The numbers of the rows in ascending order, as a list."""
        return self.rows.tolist()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Bireduct) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[tuple[str, ...], bytes]:
        return tuple(self.attributes), self.rows.tobytes()

    def to_dict(self) -> dict[str, Any]:
        """Convert the bireduct to values that JSON can hold.

        Returns:
            The lists 'objects' and 'attributes'.
        """
        return {"objects": self.rows.tolist(), "attributes": self.attributes}

    def summary(self) -> Summary:
        """Describe the bireduct for display.

        Returns:
            One line with the attributes and the first 20 rows.
        """
        attributes = listing(self.attributes, 40) or "no attribute"
        return Summary(f"Bireduct: {attributes}; rows {listing(self.objects, 20)}")


@dataclass(frozen=True, repr=False)
class Bireducts(Tabular):
    """The distinct bireducts that `list_bireducts` or `sample_bireducts` found, as a sequence.

    Attributes:
        bireducts: The bireducts: those with the fewest attributes first, then in column order, then
            those with the most rows first.
        count: The number of bireducts.
        complete: Whether the search or the draws ran to the end; False if a limit stopped them.
        sampled: Whether they were drawn at random, so that others may exist.
        rows: The number of rows in the table.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> found = rk.list_bireducts(golf)
        >>> len(found), found.complete, list(found.left_out)
        (69, True, [3])
    """

    bireducts: list[Bireduct]
    count: int
    complete: bool
    sampled: bool
    rows: int
    _left_out: Callable[[], dict[int, float]] = field(compare=False)

    @cached_property
    def left_out(self) -> dict[int, float]:
        """Each row that more than half of the bireducts leave out, with that share, highest first.

        Such rows may be noise or mislabelled. Repeated draws count each time. Bireducts give up the
        rows of a small class first, so those count only if `audit` suspects them too.
        """
        return self._left_out()

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to values that JSON can hold.

        Returns:
            One entry per field, and `left_out`.
        """
        names = "bireducts", "count", "complete", "sampled", "rows", "left_out"
        return {name: plain(getattr(self, name)) for name in names}

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Bireduct]:
        return iter(self.bireducts)

    def __getitem__(self, index: int) -> Bireduct:
        return self.bireducts[index]

    def _records(self) -> list[Any]:
        return [it.to_dict() | {"share": it.share} for it in self]

    def _grid(self) -> TextTable:
        check_tabulated(self.rows)
        return TextTable(
            ["attributes", "objects"],
            [[in_braces(it.attributes), in_braces(it.objects)] for it in self],
        )

    def summary(self) -> Summary:
        """Describe the result for display.

        Returns:
            The first 15 bireducts, and the rows that most bireducts leave out.
        """
        lines = [
            [
                f"{len(it.rows):,}",
                percent(it.share),
                listing(it.attributes) or "(none)",
            ]
            for it in self.bireducts[:_SHOWN]
        ]
        parts: list[TextTable | str] = [TextTable(["rows", "share", "attributes"], lines)]
        if self.count > _SHOWN:
            parts.append(
                f"{self.count - _SHOWN:,} more hidden; `to_dict()` lists all, with their rows."
            )
        if self.count == 1 and not self.sampled:
            parts.append(f"Rows: {listing(self[0].objects, 40)}.")
        elif self.left_out:
            rows = listing((f"{row} ({share:.0%})" for row, share in self.left_out.items()), 12)
            parts.append(
                f"Most of them leave out these rows, which may be noise or mislabelled: {rows}."
            )
        title = counted(self.count, "sampled bireduct" if self.sampled else "bireduct")
        return Summary(title + ("" if self.complete else " so far (incomplete)"), parts)


def collect(table: Table, found: Iterable[Bireduct], limits: Limits, *, sampled: bool) -> Bireducts:
    """The distinct bireducts among those found within the limits, sorted."""
    distinct: dict[Bireduct, None] = {}
    complete, total, times_in = True, 0, np.zeros(table.objects[-1] + 1, np.int64)
    try:
        for bireduct in found:
            if bireduct not in distinct:
                if not (complete := len(distinct) < limits.answers):
                    break
                distinct[bireduct] = None
            times_in[bireduct.rows] += 1
            total += 1
    except OutOfTimeError:
        complete = False
    places = {name: place for place, name in enumerate(table.attributes)}

    def rank(it: Bireduct) -> tuple[Any, ...]:
        columns = [places[name] for name in it.attributes]
        return len(columns), columns, -len(it.rows), it.rows.astype(">u4").tobytes()

    return Bireducts(
        bireducts=sorted(distinct, key=rank),
        count=len(distinct),
        complete=complete,
        sampled=sampled,
        rows=len(table),
        _left_out=partial(_mostly_left_out, table, times_in[table.objects], total),
    )


def _mostly_left_out(table: Table, times_in: Integers, total: int) -> dict[int, float]:
    is_out, decision = 2 * times_in < total, table.decision
    if decision and not decision.numeric:
        is_small = (decision.counts < _SMALL_CLASS * decision.counts.max())[decision.codes]
        if (is_out & is_small).any():
            with threads():
                judged = judge_labels(table, merge_rows(table, decision).by_content(), 0)
            is_out &= ~is_small | np.isin(table.objects, [it.row for it in judged.suspects])
    places = np.flatnonzero(is_out)
    places = places[np.argsort(times_in[places], kind="stable")]
    return dict(
        zip(
            table.objects[places].tolist(),
            (1 - times_in[places] / max(1, total)).tolist(),
            strict=True,
        )
    )
