"""Describing a table's columns, and what it leaves out, for a reader."""

from collections.abc import Iterable
from typing import Any

from roughkit.data.column import Column
from roughkit.errors import listing
from roughkit.summary import TextTable, counted, plain

BY_WEIGHT = "Shares are of the rows' weight; counts are of rows."


def describe_column(column: Column, dropped: int) -> dict[str, Any]:
    """A column's type and counts. `dropped` is added to its number of missing values."""
    return {
        "name": column.name,
        "type": column.type,
        "missing": int(column.counts[0]) + dropped,
        "distinct": len(column.values),
    } | ({"levels": plain(column.levels)} if column.levels else {})


def tabulate_columns(
    columns: Iterable[Column], entries: list[dict[str, Any]], roles: dict[str, str]
) -> TextTable:
    """A table with one row per column, from its `describe_column` entry, role and values."""
    rows = [
        [
            it.name,
            entry["type"],
            f"{entry['missing']:,}",
            f"{entry['distinct']:,}",
            roles.get(it.name, "").partition(":")[0],
            _describe_values(it),
        ]
        for it, entry in zip(columns, entries, strict=True)
    ]
    return TextTable(["column", "type", "missing", "distinct", "role", "values"], rows)


def describe_omissions(dropped: int, set_aside: dict[str, str]) -> list[str]:
    """Sentences about the rows and columns that are not in use."""
    lines = [f"Left out: {counted(dropped, 'row')} without a decision."] if dropped else []
    if set_aside:
        reasons = listing((f"{name} ({why})" for name, why in set_aside.items()), most=12)
        has_id = any(why.startswith("identifier") for why in set_aside.values())
        lines.append(f"Set aside: {reasons}." + " `not_id` keeps an identifier." * has_id)
    return lines


def _describe_values(column: Column) -> str:
    if column.levels:
        text = " < ".join(map(str, column.levels))
        return text if len(text) <= 60 else f"{column.levels[0]} < … < {column.levels[-1]}"
    if column.numeric and len(column.values):
        ends = column.values[[0, -1]]
        return " to ".join(
            f"{it:.7g}" if isinstance(it, float) else column.spell(it) for it in ends
        )
    text = ", ".join(map(str, column._replace(values=column.values[:8]).labels()))
    text += ", …" * (len(column.values) > 8)
    return text if len(text) <= 30 else text[:29] + "…"
