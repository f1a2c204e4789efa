"""Ordinal columns: labels with a declared order, held as their ranks."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from roughkit.data.column import Column
from roughkit.data.encode import encode_values, relabelled
from roughkit.data.labels import Labels
from roughkit.errors import InputError, listing

Ordinal = Mapping[str, Iterable[Any] | None] | Iterable[Any] | None
"""The option `ordinal`: levels by column name, one scale, or a list of such entries."""


class Orders(NamedTuple):
    """The option `ordinal`, checked.

    Attributes:
        named: The levels of some columns, by name; None asks for the order that the source lists.
        scales: Levels for every column whose labels all lie among them.
    """

    named: dict[str, tuple[Any, ...] | None]
    scales: list[tuple[Any, ...]]

    @classmethod
    def of(cls, option: Ordinal) -> Self:
        """Sort the entries of the option into named orders and scales."""
        if isinstance(option, cls):
            return option
        orders = cls({}, [])
        entries: Any = [] if option is None else [option]
        if entries and not isinstance(option, Mapping):
            listed = _as_list(option, "`ordinal`")
            entries = listed if all(isinstance(it, Mapping | list) for it in listed) else [listed]
        for entry in entries:
            if not isinstance(entry, Mapping):
                orders.scales.append(_levels(entry, "the scale"))
                continue
            for name, given in entry.items():
                if str(name) in orders.named:
                    raise InputError(f"`ordinal` names {name!r} twice")
                what = f"the order of {name!r}"
                orders.named[str(name)] = None if given is None else _levels(given, what)
        return orders


def _as_list(given: Any, what: str) -> list[Any]:
    if isinstance(given, str | set | frozenset | Mapping) or not isinstance(given, Iterable):
        raise InputError(
            f"{what} must list labels, lowest first, as ['low', 'high']: got {given!r}"
        )
    return [it.item() if isinstance(it, np.number | np.str_) else it for it in given]


def _levels(given: Any, what: str) -> tuple[Any, ...]:
    levels, seen = _as_list(given, what), set[Any]()
    for level in levels:
        if level is None or isinstance(level, list | dict) or level != level or level == "":
            raise InputError(f"{what} has {level!r} as a level; list only labels")
        if not seen.isdisjoint((level, str(level))):
            raise InputError(f"{what} names the level {level!r} twice; list each once")
        seen.update((level, str(level)))
    if len(levels) < 2:
        raise InputError(f"{what} needs two levels or more, lowest first: got {levels}")
    return tuple(levels)


def ranks_of(column: Column, levels: Sequence[Any]) -> list[int | None]:
    """The rank of each of a column's labels among some levels, or None for one outside them."""
    return list(map(Labels(levels, keep_case=column.notation.keep_case).find, column.labels()))


def as_ordinal(column: Column, levels: Sequence[Any] | None) -> Column:
    """The column with an order, by default the one in which its source lists the labels."""
    if not (levels := levels or column.levels or column.categories):
        raise InputError(f"{column.name!r} has no order of its own; list its levels")
    ranks = ranks_of(column, levels)
    if None in ranks:
        row = int(np.array([False, *(it is None for it in ranks)])[column.codes].argmax())
        raise InputError(
            f"row {row}: {column.cells(slice(row, row + 1))[0]!r} in column {column.name!r} is "
            f"not in its order ({listing(levels)}); add it to `ordinal`, or make it a missing value"
        )
    return encode_values(column.name, column.codes - 1, np.array(ranks, np.int64))._replace(
        levels=tuple(levels), aside=column.aside, notation=column.notation
    )


def unordered(column: Column) -> Column:
    """An ordinal column as a nominal one of its labels; any other column as it is."""
    if not column.levels:
        return column
    return relabelled(column, column.labels())._replace(categories=column.levels)


def on_scale(
    columns: Collection[Column], levels: Sequence[Any]
) -> tuple[list[Column], dict[str, Any]]:
    """The columns whose labels all lie on a scale; and of those with most on it, one outside."""
    fitting, strays = [], {}
    for column in (it for it in columns if 0 < len(it.values) < 2 * len(levels)):
        ranks = ranks_of(column, levels)
        if None not in ranks:
            fitting.append(column)
        elif 2 * ranks.count(None) < len(ranks):
            strays[column.name] = column.labels()[ranks.index(None)]
    return fitting, strays
