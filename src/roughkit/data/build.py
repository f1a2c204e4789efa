"""From columns to the parts of a table: their types, the rows in use, and each column's role."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from roughkit.arrays import Floats, Integers
from roughkit.data import roles
from roughkit.data.column import Column
from roughkit.data.declare import declare_types
from roughkit.data.frames import check_same_order, column_of, columns_of
from roughkit.data.names import Names, as_names, duplicate_names, find_name
from roughkit.data.schema import TARGET, WEIGHTS, Schema
from roughkit.data.source import ReadOptions, Source
from roughkit.data.weights import checked_weights
from roughkit.errors import InputError, listing, refuse_options
from roughkit.summary import counted

EXCLUDED = "excluded"
NOT_IN_SCHEMA = "not in the schema"


class Parts(NamedTuple):
    """What a `Table` consists of. Its attributes describe the fields."""

    columns: dict[str, Column]
    target: str | None
    set_aside: dict[str, str]
    objects: Integers
    weights: Floats | None
    source_rows: int
    dropped: int
    notes: tuple[str, ...]


def build(
    data: Any,
    y: Any,
    target: str | None,
    weights: Any,
    reading: ReadOptions,
    exclude: Names,
    not_id: Names,
) -> Parts:
    """Make the parts of a table from the arguments of `Table`."""
    has_row_weights = not (weights is None or isinstance(weights, str))
    check_same_order(data if y is not None or has_row_weights else None)
    source = data if isinstance(data, Source) else Source(columns_of(data, reading))
    columns, schema = list(source.columns), reading.schema
    if source is not data and columns and all(it.aside for it in columns):
        raise InputError(f"column {columns[0].name!r} cannot be used: {columns[0].aside}")
    if schema:
        refuse_options(
            "does not go with `schema`, which has settled the roles", not_id=not_id or None
        )
        fields = schema.match([it.name for it in columns])
        columns = [it._replace(name=fields.get(it.name, it).name) for it in columns]
    if y is not None:
        columns.append(_separate_decision(y, target, columns, schema))
        target = columns[-1].name
    store = _by_name(columns)
    excluded, kept = ({find_name(it, store) for it in as_names(own)} for own in (exclude, not_id))
    if schema:
        target = target or _present(schema, TARGET, store, excluded)
        weights = _present(schema, WEIGHTS, store, excluded) if weights is None else weights
    target = None if target is None else find_name(target, store)
    if target in excluded:
        raise InputError(f"{target!r} is the target, so it cannot be excluded")
    weighing = _weight_column(weights, store, target)
    aside = {it.name: it.aside for it in columns if it.aside} | source.declared.set_aside
    aside = {name: why for name, why in aside.items() if name not in kept}
    if schema:
        aside = _conform(store, schema, target, excluded)
    aside |= dict.fromkeys(excluded, EXCLUDED)
    if weighing and not has_row_weights:
        aside[weighing.name] = WEIGHTS
    aside.pop(target or "", None)
    types, notes = (
        ({}, []) if schema else declare_types(store, source.declared, reading, target, aside)
    )

    whole, objects = store, _decided_rows(store, target)
    size = len(columns[0].codes)
    dropped, own_weights = (
        size - len(objects),
        checked_weights(weighing, objects) if weighing else None,
    )
    if own_weights is not None and (weightless := len(objects) - np.count_nonzero(own_weights)):
        notes.append(f"Left out: {counted(int(weightless), 'row')} of weight 0.")
        objects, own_weights = objects[own_weights > 0], own_weights[own_weights > 0]
    if len(objects) < size:
        store = {name: column.take(objects) for name, column in store.items()}
    if not schema:
        candidates = [name for name in store if name not in aside and name != target]
        if source.is_typed:
            notes += _parse_measurements(store, [it for it in candidates if it not in types])
        aside |= _identifiers(store, whole, [name for name in candidates if name not in kept])
    for name, column in store.items():
        if column.problem and name not in aside:
            raise InputError(column.problem)
        if not len(column.values):
            aside.setdefault(name, column.aside or "no values")
    if target is not None and _names_classes(store[target], types.get(target), schema):
        store[target] = store[target]._replace(numeric=False)
    aside = {name: aside[name] for name in store if name in aside}
    return Parts(store, target, aside, objects, own_weights, size, dropped, (*source.notes, *notes))


def _by_name(columns: list[Column]) -> dict[str, Column]:
    if not columns or not len(columns[0].codes):
        raise InputError(f"the table is empty: it has no {'rows' if columns else 'columns'}")
    by_name = {column.name: column for column in columns}
    if len(by_name) < len(columns):
        raise duplicate_names(it.name for it in columns)
    return by_name


def _separate_decision(
    y: Any, target: str | None, columns: list[Column], schema: Schema | None
) -> Column:
    if target is not None or isinstance(y, str):
        raise InputError("give the decision either as values (y) or by name (target=...)")
    name = schema.target if schema and schema.target else getattr(y, "name", None)
    name = name if isinstance(name, str) and name else "y"
    while any(column.name == name for column in columns):
        name += "_"
    return _one_per_row("y", column_of(name, y), columns)


def _one_per_row(option: str, column: Column, others: Collection[Column]) -> Column:
    size = next((len(it.codes) for it in others), len(column.codes))
    if len(column.codes) != size:
        raise InputError(
            f"{option} has {len(column.codes):,} values, but the table has {size:,} rows"
        )
    return column


def _weight_column(weights: Any, store: dict[str, Column], target: str | None) -> Column | None:
    if weights is None:
        return None
    if not isinstance(weights, str):
        return _one_per_row("`weights`", column_of("weights", weights), store.values())
    if (name := find_name(weights, store)) == target:
        raise InputError(f"{target!r} is the target, so it cannot hold the weights")
    return store[name]


def _present(schema: Schema, role: str, store: dict[str, Column], excluded: set[str]) -> str | None:
    """The column that has a role in the schema, if the data has it and it has any value."""
    names = (it.name for it in schema.fields if it.role == role and it.name not in excluded)
    return next((name for name in names if name in store and len(store[name].values)), None)


def _conform(
    store: dict[str, Column], schema: Schema, target: str | None, excluded: set[str]
) -> dict[str, str]:
    """Retype the columns in `store` as the schema says, and return why the others are set aside."""
    fields = {it.name: it for it in schema.fields}
    if not (used := schema.among(list(store))):
        raise InputError(f"the data has none of the schema's columns ({listing(fields)})")
    store |= {name: it.conform(store[name]) for name, it in used.items() if name not in excluded}
    aside = {
        it: fields[it].role if it in fields else NOT_IN_SCHEMA for it in store if it not in used
    }
    if schema.target in store and schema.target != target:
        aside[str(schema.target)] = "the schema's target"
    return aside


def _decided_rows(store: dict[str, Column], target: str | None) -> Integers:
    column = store[target] if target is not None else next(iter(store.values()))
    if target is None or not column.counts[0]:
        return np.arange(len(column.codes))
    if not len(objects := np.flatnonzero(column.codes)):
        why = column.aside or "it has no values"
        raise InputError(f"{target!r} cannot be the target: {why}; choose another column")
    return objects


def _parse_measurements(store: dict[str, Column], names: list[str]) -> list[str]:
    """Read as numbers or times the text columns of a frame that hold many different ones."""
    notes = []
    for name in names:
        column = store[name]
        if column.holds_numbers or len(column.values) <= roles.FEW:
            continue
        middle = column.values[len(column.values) // 2]
        if isinstance(middle, str) and any(map(str.isdigit, middle)):
            from roughkit.data.cells import parse_labels

            parsed = parse_labels(column, force=False)
            is_varied = 2 * len(parsed.values) > len(column.codes) - parsed.counts[0]
            is_number = parsed.values.dtype.kind in "iuf"
            if parsed.holds_numbers and (
                not is_number or (is_varied and not roles.are_serial_numbers(parsed))
            ):
                store[name] = parsed
                what = "numbers" if is_number else "dates or times"
                notes.append(f"In {name}: read the text as {what} (`nominal` keeps it as labels).")
    return notes


def _identifiers(
    store: dict[str, Column], whole: dict[str, Column], names: list[str]
) -> dict[str, str]:
    """Why some of the named columns are identifiers. `whole` has the rows left out too."""
    reasons = {}
    for name in names:
        column = store[name]
        reason = roles.identifier_reason(column)
        if not reason and store is not whole and whole[name].holds_numbers:
            reason = roles.identifier_reason(whole[name])  # left-out rows leave gaps in a numbering
        if reason and (not column.problem or roles.is_named_as_identifier(column)):
            reasons[name] = reason
    return reasons


def _names_classes(decision: Column, declared: str | None, schema: Schema | None) -> bool:
    """Whether a decision that is so far numeric or ordinal is to be compared by equality."""
    if schema and decision.name == schema.target:
        return bool(decision.levels)
    is_open = decision.numeric and declared != "numeric"
    return is_open and (bool(decision.levels) or roles.names_classes(decision))
