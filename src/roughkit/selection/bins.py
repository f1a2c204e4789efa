"""A table as small codes, in an order of rows and columns that depends on their content alone."""

from functools import partial

import numpy as np

from roughkit._engine import DistinctRows, merge_rows, repeat_beyond_chance
from roughkit.arrays import Array, Codes, Floats, Integers, Words
from roughkit.compiler import kernel, scramble
from roughkit.data.binning import bin_columns
from roughkit.data.column import Column
from roughkit.data.table import Table
from roughkit.execution import map_slices
from roughkit.machine import check_memory

_MOST_BINS, _MOST_BINS_IN_GROUPS = 32, 8
_MOST_CLASSES, _CLASS_CELLS = 32, 20_000_000
_CELLS_AT_ONCE = 1 << 22
_FEWEST_TO_BE_COPIES = 10
_ODD, _NO_NODES = np.uint64(0x9E3779B97F4A7C15), np.empty(0, np.uint8)


def rank_scores(counts: Array) -> Floats:
    """For values with these counts, along the last axis: scores from 0 to 1 that rise with them.

    They are arcsines of the midranks, which are nearly normal but bounded.
    """
    shares = (np.cumsum(counts, axis=-1) - counts / 2) / np.maximum(
        counts.sum(-1, keepdims=True), 1
    )
    return np.arcsin(np.sqrt(shares)) * (2 / np.pi)


class Binned:
    """The rows that count as evidence, with each attribute's values in a few bins.

    Bin 0 holds the missing values. The bins of a numeric attribute rise, and are narrower in the
    tails. Those of a nominal one are its levels by falling frequency, with the rarest pooled.

    Attributes:
        names: The attributes, in an order that depends on neither their names nor their places.
        rows: The positions in the table of the rows, in a pseudo-random order, group by group.
        bins: The bin of each attribute and row.
        counts: The number of rows in each bin of each attribute.
        is_ordered: Which attributes are numeric or ordinal.
        starts: Where each group starts among the rows, and where the last ends; or None.
        classes: The class of each row, from 0 by falling frequency; None for a numeric decision.
        targets: A column per class, or one for two classes; or a numeric decision's scores.
        distinct: The table's distinct rows.
    """

    def __init__(self, table: Table, decision: Column, groups: Integers | None) -> None:
        self.distinct = merge_rows(table, decision)
        rows = np.arange(len(table))
        if groups is None:
            rows = _without_copies(table, self.distinct, decision)
        check_memory(2.0 * len(rows) * len(table.attributes), "the evidence", "use fewer columns")
        most = _MOST_BINS if groups is None else _MOST_BINS_IN_GROUPS
        count = int(np.clip(2 * len(rows) ** (1 / 3), 4, most))
        labels = _by_frequency(np.bincount(decision.codes[rows]))[decision.codes[rows]]
        keys = decision.codes[rows] if decision.numeric else np.bincount(labels)[labels]
        job = partial(
            _bin_part, rows if len(rows) < len(table) else None, count, keys.astype(np.int32)
        )
        hashes, *parts = zip(*table.store.apply(table.attributes, job), strict=True)
        places, bins, marks, is_ordered = (np.concatenate(it) if it[1:] else it[0] for it in parts)
        columns = np.lexsort((places, marks))
        order = _row_order(np.sum(hashes, axis=0), labels, None if groups is None else groups[rows])
        self.names = [table.attributes[a] for a in places[columns].tolist()]
        self.rows, self.is_ordered = rows[order], is_ordered[columns]
        self.bins = _reordered(bins, columns, order)
        self.starts = None if groups is None else _starts(groups[self.rows])
        self.classes, self.targets = _targets(decision, self.rows, labels[order])
        self.width = int(self.bins.max(initial=0)) + 1
        self.counts = self.totals(np.arange(len(columns)), self.targets[:, :0])[:, 0, :, 0]

    def __len__(self) -> int:
        return len(self.rows)

    def totals(self, columns: Integers, values: Floats, nodes: Array | None = None) -> Floats:
        """`totals_by_bin` for some of these attributes."""
        return totals_by_bin(self.bins, self.width, columns, values, nodes)


def totals_by_bin(
    bins: Array, width: int, columns: Integers, values: Floats, nodes: Array | None = None
) -> Floats:
    """The count of the first `len(values)` rows and the sums of their values, by bin.

    The shape is (columns, nodes, width, 1 + values). `nodes` splits the rows further.
    """
    height = 1 if nodes is None else int(nodes.max()) + 1
    totals = np.zeros((len(columns), height, width, 1 + values.shape[1]))
    own, values = _NO_NODES if nodes is None else nodes, np.ascontiguousarray(values)
    map_slices(
        lambda part: _add_up(bins, columns[part], own, values, totals[part]),
        len(columns),
        len(values) * (2 + values.shape[1]),
    )
    return totals


@kernel
def _add_up(bins: Array, columns: Integers, nodes: Array, values: Floats, totals: Floats) -> None:
    """Add 1 and then values[i] to totals[c, nodes[i], bins[columns[c], i]], for each row i.

    If `nodes` is empty, every row is in node 0.
    """
    for c in range(len(columns)):
        line, own = bins[columns[c]], totals[c]
        if values.shape[1] == 1 and not len(nodes):
            for i in range(np.uint64(len(values))):
                own[0, line[i], 0] += 1.0
                own[0, line[i], 1] += values[i, 0]
            continue
        if values.shape[1] == 2 and len(nodes):
            for i in range(np.uint64(len(values))):
                cell = own[nodes[i], line[i]]
                cell[0], cell[1], cell[2] = (
                    cell[0] + 1.0,
                    cell[1] + values[i, 0],
                    cell[2] + values[i, 1],
                )
            continue
        for i in range(np.uint64(len(values))):
            node = nodes[i] if len(nodes) else np.uint8(0)
            own[node, line[i], 0] += 1.0
            for k in range(np.uint64(values.shape[1])):
                own[node, line[i], k + np.uint64(1)] += values[i, k]


def _without_copies(table: Table, rows: DistinctRows, decision: Column) -> Integers:
    """The positions of the rows, less the copies that are no further evidence."""
    if repeat_beyond_chance(table, rows, decision):
        return rows.first
    times = np.gcd.reduce(rows.copies) if len(rows.copies) >= _FEWEST_TO_BE_COPIES else 1
    return np.arange(len(table)) if times == 1 else rows.first.repeat(rows.copies // times)


def _by_frequency(counts: Integers) -> Integers:
    return np.argsort(np.argsort(-counts, kind="stable"))


def _bin_part(
    rows: Integers | None, count: int, keys: Codes, columns: list[Column], places: list[int]
) -> tuple[Words, Integers, Array, Words, Array]:
    """For some columns: their part of each row's hash, and their places, bins, marks and kinds."""
    bins, marks = np.empty((len(columns), len(keys)), np.uint8), np.zeros(len(columns), np.uint64)

    def run(part: slice) -> Words:
        hashes = np.zeros(len(keys), np.uint64)
        if own := columns[part]:
            _look_up(*bin_columns(own, rows, count), keys, bins[part], marks[part], hashes)
        return hashes

    longest = max(1, _CELLS_AT_ONCE // len(keys))
    hashes = sum(
        map_slices(run, len(columns), 30 * len(keys), longest=longest),
        np.zeros(len(keys), np.uint64),
    )
    is_ordered = np.array([it.numeric for it in columns], bool)
    return hashes, np.array(places, np.int64), bins, marks, is_ordered


@kernel
def _look_up(
    codes: Codes,
    starts: Integers,
    lookup: Array,
    ranks: Codes,
    keys: Codes,
    bins: Array,
    marks: Words,
    hashes: Words,
) -> None:
    """Write the bins that `bin_columns` planned, and hash the columns and the rows by content.

    The zeroed marks[a] gets a sum over the rows' ranks and `keys`, which their order cannot change.
    Each row's entry in `hashes` gets a sum over the columns, which their order cannot change.
    """
    for a in range(len(codes)):
        mark = np.uint64(0)
        for i in range(np.uint64(len(keys))):
            value = np.uint64(starts[a] + codes[a, i])
            bins[a, i] = lookup[value]
            mark += scramble((np.int64(ranks[value]) << 32) + keys[i])
        marks[a] = mark
        for i in range(np.uint64(len(keys))):
            hashes[i] += scramble(np.int64(mark) + ranks[np.uint64(starts[a] + codes[a, i])])


def _row_order(hashes: Words, labels: Integers, groups: Integers | None) -> Integers:
    """A pseudo-random order of the rows that keeps each group together, and spreads equal rows."""
    order = np.argsort(hashes)
    is_new = np.concatenate(([True], hashes[order][1:] != hashes[order][:-1]))
    if not is_new.all():  # the n-th of some equal rows gets a hash of its own
        order = np.lexsort((labels, hashes))
        turns = np.arange(len(order)) - np.flatnonzero(is_new)[np.cumsum(is_new) - 1]
        mixed = np.empty_like(hashes)
        mixed[order] = (hashes[order] ^ turns.astype(np.uint64) * _ODD) * _ODD
        order = np.argsort(mixed ^ mixed >> np.uint64(29)) if groups is None else order
    if groups is None:
        return order
    sums = np.zeros(groups.max() + 1, np.uint64)
    np.add.at(sums, groups, hashes + labels.astype(np.uint64))
    return order[np.lexsort((groups[order], sums[groups[order]]))]


def _starts(groups: Integers) -> Integers:
    return np.flatnonzero(np.concatenate(([True], groups[1:] != groups[:-1], [True])))


def _reordered(bins: Array, columns: Integers, rows: Integers) -> Array:
    result = np.empty_like(bins)

    def gather(part: slice) -> None:
        bins[columns[part]].take(rows, axis=1, out=result[part], mode="clip")

    map_slices(gather, len(columns), 3 * len(rows), longest=max(1, _CELLS_AT_ONCE // len(rows)))
    return result


def _targets(decision: Column, rows: Integers, labels: Integers) -> tuple[Integers | None, Floats]:
    if decision.numeric:
        # Ranks resist heavy tails. The values, clipped, keep the weight of what R² depends on.
        codes = decision.codes[rows]
        ranks, values = rank_scores(np.bincount(codes))[codes], decision.offsets()[codes - 1]
        values = np.clip(values, *np.quantile(values, [0.01, 0.99], method="nearest"))
        values = (values - values.min()) / (np.ptp(values) or 1)
        return None, (ranks + values * ranks.std() / (values.std() or 1))[:, None]
    classes = np.minimum(labels, int(np.clip(_CLASS_CELLS // len(rows), 4, _MOST_CLASSES)) - 1)
    count = int(classes.max()) + 1
    return classes, (classes[:, None] == np.arange(1 if count == 2 else 0, count)).astype(float)
