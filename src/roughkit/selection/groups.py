"""Groups of rows that are not independent, such as a patient's visits: given, or found."""

from typing import Any, NamedTuple

import numpy as np

from roughkit.arrays import Integers
from roughkit.data.build import EXCLUDED
from roughkit.data.column import Column
from roughkit.data.frames import column_of
from roughkit.data.roles import REPEATS, identifier_reason
from roughkit.data.table import Table, check_table
from roughkit.errors import InputError
from roughkit.selection.bins import rank_scores

THE_GROUP = "the group"
_SHARED_BEYOND_CHANCE = 1.645
"""In standard deviations. The test is lenient, since a group costs only some power."""


class Grouped(NamedTuple):
    """A table with the group of each row.

    Attributes:
        table: The table, in which a column of groups is set aside.
        codes: The code of each row's group, or None if the rows are independent.
        name: The name of the column of groups, if there is one.
        is_found: Whether that column was taken as the group unasked.
    """

    table: Table
    codes: Integers | None = None
    name: str | None = None
    is_found: bool = False


def with_groups(table: Table, group: Any) -> Grouped:
    """Resolve the option `group`: a column's name, a value per row, False for none, or None.

    None takes the repeating identifier whose rows share their decision most clearly, if any does.
    """
    check_table(table)
    if group is False or (group is None and table.decision is None):
        return Grouped(table)
    if group is None:
        found = {it.name: _sharing(it, table.required_decision()) for it in repeating(table)}
        name = max(found, key=found.__getitem__, default="")
        if found.get(name, 0) <= _SHARED_BEYOND_CHANCE:
            return Grouped(table)
        return Grouped(table, _codes(table.column(name)), name, True)
    if isinstance(group, str):
        column = table.column(group)
        if column.name == table.target:
            raise InputError(f"{column.name!r} is the target, so it cannot be the group")
        table = table.subset(without=group)
        table.set_aside[column.name] = THE_GROUP
        return Grouped(table, _codes(column), column.name)
    if group is True:
        raise InputError("`group` takes a column's name, a value per row, or False for no groups")
    column = column_of("group", group)
    if len(table) < len(column.codes) == table.source_rows:
        column = column.take(table.objects)
    return Grouped(table, group_codes(column, len(table)))


def group_codes(column: Column, size: int) -> Integers:
    """The code of each row's group, from a column that must have `size` rows."""
    if len(column.codes) != size:
        raise InputError(f"there are {len(column.codes):,} groups for {size:,} rows")
    return _codes(column)


def repeating(table: Table) -> list[Column]:
    """The identifiers that repeat, among the columns that are set aside."""
    reasons = {name: why for name, why in table.set_aside.items() if why.startswith(REPEATS)}
    excluded = [name for name, why in table.set_aside.items() if why == EXCLUDED]
    for part in table.store.apply(
        excluded, lambda own, _: {it.name: identifier_reason(it) for it in own}
    ):
        reasons |= {name: why for name, why in part.items() if why}
    return [table.column(name) for name, why in reasons.items() if why.startswith(REPEATS)]


def describe_group(name: str | None) -> list[str]:
    """The sentence that names the column of groups, if there is one."""
    return [f"Each value of {name} counts once as evidence, however many rows it has."] * bool(name)


def _codes(column: Column) -> Integers:
    own = len(column.counts) + np.arange(len(column.codes))  # a row without a group is one itself
    return np.where(column.codes > 0, column.codes, own)


def _sharing(column: Column, decision: Column) -> float:
    """By how many standard deviations the pairs within groups agree more than other pairs do."""
    known = np.flatnonzero(column.codes)
    groups, codes, counts = column.codes[known], decision.codes[known], column.counts[1:]
    if not (pairs := float(counts @ (counts - 1)) / 2):
        return 0.0
    if decision.numeric:
        scores = rank_scores(np.bincount(codes))[codes]
        scores -= scores.mean()
        products = (np.square(np.bincount(groups, scores)).sum() - scores @ scores) / 2
        return float(products / max(scores.var(), 1e-12) / pairs**0.5)
    shares = np.bincount(codes) / len(codes)
    cells = np.unique(groups * np.int64(len(shares)) + codes, return_counts=True)[1]
    same, by_chance = shares @ shares, shares[codes] @ (column.counts[groups] - 1)
    excess = cells @ (cells - 1) / 2 - by_chance + pairs * same
    variance = float(pairs * (same - 2 * (shares**3).sum() + same**2))
    return float(excess / max(variance, 1e-12) ** 0.5)


def shuffled(size: int, groups: Integers | None, rng: np.random.Generator) -> Integers:
    """A random permutation of the rows, which swaps groups of similar size as wholes."""
    if groups is None:
        return rng.permutation(size)
    _, firsts, labels, sizes = np.unique(groups, True, True, True)
    places = np.argsort(np.argsort(firsts))  # so that the groups' names do not matter
    old, new = (
        np.argsort((sizes + 1.5 * rng.random(len(sizes))[places])[labels], kind="stable")
        for _ in range(2)
    )
    order = np.empty(size, np.int64)
    order[old] = new
    return order
