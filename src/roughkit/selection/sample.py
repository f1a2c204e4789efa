"""The rows that selection works on, and shuffled copies of their columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from roughkit._engine import DistinctRows, merge_rows, repeat_beyond_chance
from roughkit.arrays import Integers
from roughkit.data.column import Column
from roughkit.data.frames import column_of
from roughkit.data.table import Table, check_table
from roughkit.errors import InputError
from roughkit.relations.model import ColumnOptions, Model


def with_groups(table: Table, group: Any) -> tuple[Table, Integers | None]:
    """Return the table without its group column, and each row's group as a code.

    `group` is a column's name or a value per row. If it is None, so are the codes.
    """
    check_table(table)
    if group is None:
        return table, None
    if isinstance(group, str):
        column = table.column(group)
        if column.name == table.target:
            raise InputError(f"{column.name!r} is the target, so it cannot be the group")
        table = table.subset(without=group)
        table.set_aside[column.name] = "the group"
    else:
        column = column_of("group", group)
        if len(table) < len(column.codes) == table.source_rows:
            column = column.take(table.objects)
    if len(column.codes) != len(table):
        raise InputError(f"there are {len(column.codes):,} groups for {len(table):,} rows")
    own = len(column.counts) + np.arange(len(table))  # a row without a group is one of its own
    return table, np.where(column.codes > 0, column.codes, own)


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


class Sample:
    """A sample of up to `most` rows, with the classes as balanced as they can be.

    Rows are drawn by their content, so that the order of the table does not matter.
    """

    def __init__(self, table: Table, model: Model, groups: Integers | None, most: int) -> None:
        self.model, self.options = model, ColumnOptions(table, model)
        decision = self.options.column(table.required_decision().name)
        self.merged = merge_rows(table, decision)
        rows = _draw(table, self.merged, decision, most)
        self.table = table.pick(table.attributes, decision, rows)
        self.decision = self.table.required_decision()
        self.groups = None if groups is None else groups[rows]

    def rebuilt(self, columns: Sequence[Column]) -> tuple[Table, Model]:
        """A table of some columns of these rows, each perhaps shuffled, and its model."""
        originals = {str(a): it.name for a, it in enumerate(columns)} | {"d": self.decision.name}
        renamed = [Column(str(a), *it[1:]) for a, it in enumerate(columns)]
        table = self.table.with_columns(renamed, self.decision._replace(name="d"))
        return table, self.model.renamed(originals)

    def shadows(
        self, columns: Sequence[Column], count: int, rng: np.random.Generator
    ) -> list[Column]:
        """Make `count` shadow features: shuffled copies of the columns, taken in rotation."""
        picks = np.resize(rng.permutation(len(columns)), count).tolist()
        return [
            columns[a]._replace(codes=columns[a].codes[shuffled(len(self.table), self.groups, rng)])
            for a in picks
        ]


def _draw(table: Table, rows: DistinctRows, decision: Column, most: int) -> Integers:
    """The positions of the sampled rows. Each class gives a row in turn, until there are `most`."""
    copies = rows.copies[rows.shuffled] // np.gcd.reduce(rows.copies)
    if repeat_beyond_chance(table, rows, decision):
        copies[:] = 1
    drawn = rows.first[rows.shuffled].repeat(copies)
    drawn = drawn[np.random.default_rng(0).permutation(len(drawn))]
    if decision.numeric or len(drawn) <= most:
        return drawn[:most]
    classes = decision.codes[drawn]
    order = np.argsort(classes, kind="stable")
    turns = np.empty(len(drawn), np.int64)
    turns[order] = np.arange(len(drawn)) - np.searchsorted(classes[order], classes[order])
    return drawn[np.sort(np.argsort(turns, kind="stable")[:most])]
