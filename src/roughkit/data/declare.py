"""Giving columns the types that the user or the file declares."""

from collections.abc import Collection

from roughkit.data.column import Column
from roughkit.data.encode import whole_as_integers
from roughkit.data.names import as_names, find_name, means_all
from roughkit.data.ordinal import as_ordinal, on_scale, unordered
from roughkit.data.source import Declarations, ReadOptions
from roughkit.errors import InputError, listing


def declare_types(
    store: dict[str, Column],
    declared: Declarations,
    reading: ReadOptions,
    target: str | None,
    unused: Collection[str],
) -> tuple[dict[str, str], list[str]]:
    """Retype the columns in `store`; the user's types overrule the file's.

    Returns:
        The type declared for each column that has one, and notes. A scale passes over the `unused`.
    """
    nominal, numeric = (
        [] if means_all(it) else [find_name(name, store) for name in as_names(it)]
        for it in (reading.nominal, reading.numeric)
    )
    orders = {find_name(name, store): levels for name, levels in reading.ordinal.named.items()}
    is_all = reading.nominal == reading.numeric == "all"
    for other, names in (("numeric", numeric), ("ordinal", orders)):
        if both := sorted(set(nominal) & set(names)) or ["all"] * is_all:
            raise InputError(f"{listing(map(repr, both))} cannot be both nominal and {other}")
    types = dict.fromkeys(declared.nominal, "nominal") | dict.fromkeys(declared.numeric, "numeric")
    for name, stated in declared.ordinal.items():
        store[name] = as_ordinal(store[name], stated)
        types.pop(name, None)
    if means_all(reading.nominal):
        types = dict.fromkeys(store, "nominal")
    if means_all(reading.numeric):
        types |= {name: "numeric" for name in store if name != target}
    types |= dict.fromkeys(nominal, "nominal") | dict.fromkeys(numeric, "numeric")
    notes = []
    for levels in reading.ordinal.scales:
        taken = {*orders, *nominal, *numeric, *unused}
        fitting, strays = on_scale([it for it in store.values() if it.name not in taken], levels)
        outside = listing((f"{name} has {label!r}" for name, label in strays.items()), 4)
        if not fitting:
            why = f": {outside}" if strays else ", or another option has typed those that do"
            raise InputError(f"no column has all its labels on the scale {listing(levels)}{why}")
        orders |= {it.name: levels for it in fitting}
        notes += [f"Not ordinal, for a label outside the scale: {outside}."] * bool(strays)
    for name, given in orders.items():
        store[name], types[name] = as_ordinal(store[name], given), "ordinal"
    for name, wanted in types.items():
        if wanted != "ordinal":
            store[name] = _retyped(store[name], numeric=wanted == "numeric")
    return types | dict.fromkeys(numeric, "numeric"), notes


def _retyped(column: Column, *, numeric: bool) -> Column:
    if column.levels and (not numeric or unordered(column).holds_numbers):
        column = unordered(column)
    if numeric and not column.holds_numbers and not column.aside:
        from roughkit.data.cells import parse_labels

        column = parse_labels(column, force=True)
    if not numeric and column.values.dtype.kind == "f" and not column.spelled:
        column = whole_as_integers(column)
    problem = column.problem if numeric or column.holds_numbers else ""
    return column._replace(numeric=numeric and column.holds_numbers, problem=problem)
