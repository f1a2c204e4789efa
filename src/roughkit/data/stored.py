"""A decision table as values that JSON can hold, for a saved model that keeps its rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from roughkit.data.column import Column
from roughkit.data.scale import is_temporal
from roughkit.data.table import Table
from roughkit.summary import plain


def table_to_data(table: Table) -> dict[str, Any]:
    """The attributes, the decision and the weights. Numbers and times stay exact."""
    columns = [*table.attribute_columns(), table.required_decision()]
    return {"columns": list(map(_column_to_data, columns)), "weights": plain(table.weights)}


def table_from_data(data: Mapping[str, Any]) -> Table:
    """Restore what `table_to_data` gave. A ValueError says that it is something else."""
    *attributes, decision = columns = list(map(_column_from_data, data["columns"]))
    if len({len(it.codes) for it in columns}) > 1 or decision.counts[0]:
        raise ValueError("its rows are incomplete")
    rows = Table({"class": decision.codes}, target="class", weights=data["weights"])
    return rows.with_columns(attributes, decision)


def _column_to_data(column: Column) -> dict[str, Any]:
    data = {"name": column.name, "codes": column.codes.tolist()}
    if not column.numeric:
        return data | {"labels": plain(column.labels())}
    values = column.values.view(np.int64) if is_temporal(column.values) else column.values
    return data | {
        "values": values.tolist(),
        "type": str(column.values.dtype),
        "levels": plain(column.levels),
    }


def _column_from_data(data: Mapping[str, Any]) -> Column:
    is_numeric = "labels" not in data
    values = (
        np.array(data["values"], data["type"])
        if is_numeric
        else np.fromiter(data["labels"], object)
    )
    codes = np.array(data["codes"], np.int32)
    counts = np.bincount(codes, minlength=len(values) + 1)
    if (
        len(counts) != len(values) + 1
        or not counts[1:].all()
        or (is_numeric and not (values[:-1] < values[1:]).all())
    ):
        raise ValueError(f"the values of {data['name']!r} do not fit its rows")
    return Column(
        data["name"], codes, values, counts, is_numeric, levels=tuple(data.get("levels", ()))
    )
