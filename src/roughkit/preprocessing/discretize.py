"""Discretization: turning numeric attributes into ordinal ones, by cuts that follow the classes."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from roughkit._engine import Partition, cuts_by_entropy
from roughkit.arrays import Codes, Integers
from roughkit.classifiers.predictor import check_classes
from roughkit.compiler import kernel
from roughkit.data.column import Column
from roughkit.data.encode import encode_values
from roughkit.data.scale import Threshold, spell
from roughkit.data.table import Table, check_table
from roughkit.errors import check_choice
from roughkit.execution import map_slices, report, threads

METHODS = "mdl", "discernibility"


def discretize(table: Table, method: str = "mdl") -> Table:
    """Replace each numeric or ordinal attribute by the ordinal column of its intervals.

    A level reads as '≤ 6.95', '(6.95, 9.1]' or '> 9.1', and a column without a cut has the one
    level 'any'. Missing values stay missing. The cuts depend on the classes, so to predict new
    rows, learn them inside each fold with `roughkit.sklearn.Discretizer`.

    Args:
        table: A decision table with a nominal decision.
        method: 'mdl' cuts each column alone, by Fayyad and Irani's entropy rule; these are the cuts
            of the default model. 'discernibility' is Nguyen's heuristic. It adds the cut, on any
            column, that discerns the most pairs of rows of different classes, until no cut
            discerns another. Pairs that a nominal attribute discerns do not count.

    Returns:
        A table of the same rows, with the attributes and the decision.

    Raises:
        InputError: If the table has no nominal decision, or the method is unknown.

    Notes:
        For n rows and m attributes, 'mdl' takes about O(m·n) time for each level of cuts, and
        'discernibility' for each cut. Weights play no part.

    See Also:
        `Model`: takes your own `cuts`, with no need for a new table.

    References:
        U. M. Fayyad and K. B. Irani, "Multi-interval discretization of continuous-valued attributes
            for classification learning", IJCAI, 1993.
        H. S. Nguyen, "Approximate Boolean reasoning: foundations and applications in data mining",
            Transactions on Rough Sets V, 2006.

    Examples:
        >>> import roughkit as rk
        >>> rk.discretize(rk.examples.clinic()).column("glucose").levels  # generated data
        ('≤ 6.95', '> 6.95')
    """
    cuts = learn_cuts(table, method)
    columns = [_binned(it, cuts[it.name]) if it.numeric else it for it in table.attribute_columns()]
    return table.with_columns(columns, table.decision)


def learn_cuts(table: Table, method: str) -> dict[str, list[Threshold]]:
    """The cuts of each numeric or ordinal attribute, rising."""
    check_table(table)
    check_choice("method", method, METHODS)
    check_classes(table)
    numeric = [it for it in table.attribute_columns() if it.numeric]
    with threads():
        found = cuts_by_entropy(table) if method == "mdl" else _most_discerning(table, numeric)
    return {
        it.name: [it.threshold(*it.values[code - 2 : code]) for code in codes.tolist()]
        for it, codes in zip(numeric, found, strict=True)
    }


def levels_of(cuts: Sequence[Threshold]) -> tuple[str, ...]:
    """The names of the intervals between some cuts."""
    texts = [spell(it.shown) for it in cuts]
    inner = [f"({low}, {high}]" for low, high in pairwise(texts)]
    return (f"≤ {texts[0]}", *inner, f"> {texts[-1]}") if texts else ("any",)


def ranks_of(column: Column, cuts: Sequence[Threshold]) -> Integers:
    """For each of a column's values, the number of cuts below it."""
    ends = np.array([column.count_up_to(it.place) for it in cuts], np.int64)
    return ends.searchsorted(np.arange(len(column.values)), "right")


def _binned(column: Column, cuts: Sequence[Threshold]) -> Column:
    ordinal = encode_values(column.name, column.codes - 1, ranks_of(column, cuts))
    return ordinal._replace(levels=levels_of(cuts))


def _most_discerning(table: Table, numeric: list[Column]) -> list[Integers]:
    """For each numeric column, the codes just above its cuts.

    Only the blocks of rows that no cut or category discerns, and that hold several classes, are
    looked at. Missing values go into a block of their own at a column's first cut.
    """
    classes, cuts = table.required_decision().codes, [list[int]() for _ in numeric]
    nominal = (it.codes for it in table.attribute_columns() if not it.numeric)
    blocks = Partition.by_columns(nominal, len(table))
    codes = np.array([it.codes for it in numeric], np.int32).reshape(-1, len(table))
    orders = np.argsort(codes, axis=1)
    while len(numeric):
        report("Finding cuts", sum(map(len, cuts)))
        cells = Partition.by_columns([blocks.labels, classes], len(table))
        ones = np.ones(len(table))
        is_open = blocks.weigh(ones) > cells.weigh(ones)
        orders = orders[is_open[orders]].reshape(len(numeric), -1)
        found = _best_cuts(codes, orders, blocks.labels, cells.labels)
        if not found[a := int(found[:, 0].argmax()), 0]:
            break
        cuts[a].append(int(found[a, 1]))
        sides = 1 * (codes[a] > 0) + (codes[a] >= found[a, 1])
        blocks = Partition.by_columns([blocks.labels, sides], len(table))
    return [np.sort(np.array(it, np.int64)) for it in cuts]


def _best_cuts(codes: Codes, orders: Integers, blocks: Integers, cells: Integers) -> Integers:
    found = np.zeros((len(codes), 2), np.int64)

    def search(part: slice) -> None:
        by_block, by_cell = (np.zeros(it.max() + 1, np.int64) for it in (blocks, cells))
        _sweep(codes[part], orders[part], blocks, cells, by_block, by_cell, found[part])

    map_slices(search, len(codes), 10 * orders.shape[1])
    return found


@kernel
def _sweep(
    codes: Codes,
    orders: Integers,
    blocks: Integers,
    cells: Integers,
    by_block: Integers,
    by_cell: Integers,
    found: Integers,
) -> None:
    """Write into found[a] the most pairs that a cut on line a discerns, and the code just above it.

    orders[a] sorts the rows in use by that line. A cell is a class within a block. `by_block` and
    `by_cell` count the rows above the cut less those below, and are zero before and after.
    """
    for a in range(len(codes)):
        line, pairs, previous = codes[a], 0, 0
        for x in orders[a]:
            by_block[blocks[x]] += 1 if line[x] else 0
            by_cell[cells[x]] += 1 if line[x] else 0
        for x in orders[a]:
            if line[x] != previous and pairs > found[a, 0]:
                found[a, 0], found[a, 1] = pairs, line[x]
            previous = line[x]
            if line[x]:
                pairs += by_block[blocks[x]] - by_cell[cells[x]]
                by_block[blocks[x]] -= 2
                by_cell[cells[x]] -= 2
        for x in orders[a]:
            by_block[blocks[x]] = by_cell[cells[x]] = 0
