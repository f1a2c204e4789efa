"""Ordinal columns: labels with a declared order, held as their ranks."""

import operator
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from roughkit.arrays import Mask
from roughkit.data.column import Column
from roughkit.data.common_scales import on_common_scale
from roughkit.data.encode import encode_values, relabelled
from roughkit.data.labels import Labels
from roughkit.data.scale import is_temporal
from roughkit.errors import InputError, listing, unknown

_MOST_SUGGESTED = 12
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


def check_ordered(column: Column, role: str, otherwise: str = "") -> None:
    """Refuse a column that holds neither numbers nor ranks. `otherwise` adds a second remedy."""
    if column.holds_numbers:
        return
    labels = list(map(str, column.categories or column.labels()))
    labels = labels if len(labels) <= _MOST_SUGGESTED else ["LOW", "HIGH"]
    example = {column.name: (on_common_scale(labels) or ("", labels))[1]}
    raise InputError(
        f"{role} {column.name!r} has no order; "
        f"give one as in `ordinal={example!r}`, with the labels arranged lowest first{otherwise}"
    )


def union_named(decision: Column, name: Any) -> Mask | None:
    """The rows of a union such as '>=good'; None for another name, or a class such as '<=50K'."""
    if not (isinstance(name, str) and (match := re.fullmatch(r"\s*(>=|≥|<=|≤)(.+)", name))):
        return None
    known = Labels(decision.levels or decision.labels(), keep_case=decision.notation.keep_case)
    if known.find(name) is not None or not (
        decision.holds_numbers or known.find(match[2].strip()) is not None
    ):
        return None
    check_ordered(decision, "the decision")
    compare = operator.ge if match[1] in (">=", "≥") else operator.le
    bound: Any
    if (place := known.find(text := match[2].strip())) is not None:
        bound = place if decision.levels else decision.values[place]
    elif (
        decision.numeric
        and re.fullmatch(r"[-+]?\d*\.?\d+", text)
        and not is_temporal(decision.values)
    ):
        bound = float(text)
    else:
        raise unknown(f"value of {decision.name!r}:", text, decision.levels or decision.labels())
    return compare(decision.values, bound)[decision.codes - 1]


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
