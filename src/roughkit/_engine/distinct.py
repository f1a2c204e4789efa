"""The distinct rows of a table, in an order that depends only on their content."""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from roughkit._engine import simd
from roughkit.arrays import Codes, Integers, Mask, Words
from roughkit.compiler import kernel, scramble
from roughkit.data.column import Column
from roughkit.data.table import Table
from roughkit.execution import map_slices

BEYOND_CACHE = 1_500_000
"""Above this many rows, random access to codes is much faster if they are held as bytes."""
_FEW_VALUES = 32


class DistinctRows(NamedTuple):
    """Equal rows merged into one, with the number of its copies.

    The first row block is a pseudo-random sample. The other rows are grouped by decision, so that a
    search for conflicts can skip whole row blocks.
    """

    copies: Integers
    """How many of the table's rows each stands for."""
    first: Integers
    """The first of those rows."""
    merged: Integers
    """For each of the table's rows, its distinct row."""
    shuffled: Integers
    """The distinct rows in the order of their hashes: every prefix is a pseudo-random sample."""
    copies_agree: bool
    """False in an information table, where any two rows disagree, even if they are equal."""

    def consistent_copies(self, xs: Integers) -> int:
        """How many of the table's rows the rows `xs` stand for; one each, if copies disagree."""
        return int(self.copies[xs].sum()) if self.copies_agree else len(xs)

    def consistent_rows(self, xs: Integers, order: Integers | None = None) -> Integers:
        """The table's rows that the distinct rows `xs` stand for, in rising order.

        Of copies that disagree, only the first is given: the first in `order`, if there is one.
        """
        if self.copies_agree:
            is_member = np.zeros(len(self.copies), bool)
            is_member[xs] = True
            return np.flatnonzero(is_member[self.merged])
        if order is None:
            return np.sort(self.first[xs])
        return np.sort(order[np.unique(self.merged[order], return_index=True)[1]][xs])

    def by_content(self) -> Integers:
        """The table's rows in the order of `shuffled`, which the file's order does not affect."""
        return np.argsort(np.argsort(self.shuffled)[self.merged], kind="stable")


def merge_rows(table: Table, decision: Column | None) -> DistinctRows:
    """Merge the rows that are equal in every attribute and in the decision."""
    size = len(table)
    by_hash, opens = _group(table, [decision] if decision else [])
    starts = np.flatnonzero(opens)
    first = np.minimum.reduceat(by_hash, starts) if len(starts) < size else by_hash
    order = np.arange(len(first))
    if decision and len(first) > simd.BITS:
        classes = class_order(decision)[decision.codes[first[simd.BITS :]]]
        order[simd.BITS :] = simd.BITS + np.argsort(classes, kind="stable")
    shuffled = np.empty_like(order)
    shuffled[order] = np.arange(len(order))
    merged = np.empty(size, np.int64)
    merged[by_hash] = shuffled[np.cumsum(opens) - 1]
    return DistinctRows(np.bincount(merged), first[order], merged, shuffled, decision is not None)


def repeat_beyond_chance(table: Table, rows: DistinctRows, decision: Column) -> bool:
    """Whether a table has equal rows that chance cannot explain, which are no further evidence.

    Correlated attributes make equal rows too. Unlike copies, those often differ in their decision.
    """
    if rows.copies.max() == 1:
        return False
    same_decision = _coincidence([decision])
    chance = sum(table.store.apply(table.attributes, _coincidence), same_decision)
    if chance + np.log(len(table)) >= np.log(0.01):
        return False
    kinds = merge_rows(table, None)
    sizes = kinds.copies[kinds.merged[rows.first]]
    disagreeing = len(table) - (rows.copies**2 / sizes).sum()
    return bool(disagreeing <= 0.1 * (len(table) - len(kinds.copies)) * (1 - np.exp(same_decision)))


def _coincidence(columns: Sequence[Column], _: Sequence[int] = ()) -> float:
    """The log of the chance that two rows are equal in these columns, were they independent."""
    return sum(np.log(float(it.counts @ it.counts) / len(it.codes) ** 2) for it in columns)


def unmerged_rows(size: int) -> DistinctRows:
    """Treat each row as distinct, for a sample that is in random order and keeps its copies."""
    rows = np.arange(size)
    return DistinctRows(np.ones(size, np.int64), rows, rows, rows, True)


def implicit_decision(first: Integers, size: int) -> Column:
    """The decision of an information table: each distinct row is a class of its own."""
    codes, classes = np.zeros(size, np.int32), np.arange(len(first) + 1)
    codes[first] = classes[1:]
    return Column("", codes, classes[1:], np.minimum(classes, 1), False)


def codes_at(columns: Sequence[Column], rows: Integers) -> Codes:
    """The codes of some rows, with a line per column."""
    codes = np.empty((len(columns), len(rows)), np.int32)

    def gather(part: slice) -> None:
        for column, line in zip(columns[part], codes[part], strict=True):
            if len(rows) > BEYOND_CACHE and len(column.counts) <= 256:
                line[:] = column.codes.astype(np.uint8).take(rows, mode="clip")
            else:
                column.codes.take(rows, out=line, mode="clip")

    map_slices(gather, len(columns), _cost_per_column(len(rows)))
    return codes


def _cost_per_column(size: int) -> int:
    """The cost for `map_slices`. Short columns count as 0: threads would only wait for the GIL."""
    return size if size > 20_000 else 0


def class_order(decision: Column) -> Integers:
    """A sort key per code: classes by size, so that their names do not matter; numbers by value."""
    order = np.arange(len(decision.counts))
    if not decision.numeric:
        order[np.argsort(decision.counts, kind="stable")] = order.copy()
    return order.astype(np.min_scalar_type(len(order)))


def _group(table: Table, decision: list[Column]) -> tuple[Integers, Mask]:
    """The table's rows sorted by hash, and which of them start a run of equal rows."""
    size, count = len(table), len(table.attributes)
    parts = partial(table.store.apply, table.attributes)
    for attempt in itertools.count():
        hashing = partial(_hashes, size, attempt * (count + len(decision)))
        hashes = sum(parts(hashing), hashing(decision, [count]))
        by_hash = np.argsort(hashes)
        hashes = hashes[by_hash]
        opens = np.concatenate(([True], hashes[1:] != hashes[:-1]))
        repeats = np.flatnonzero(~opens)
        equal = partial(_are_equal, by_hash[repeats], by_hash[repeats - 1])
        if not len(repeats) or (equal(decision, [count]) and all(parts(equal))):
            break  # no two different rows share a hash
    return by_hash, opens


def _are_equal(xs: Integers, ys: Integers, columns: Sequence[Column], _: Sequence[int]) -> bool:
    return all((column.codes[xs] == column.codes[ys]).all() for column in columns)


def _hashes(size: int, salt: int, columns: Sequence[Column], places: Sequence[int]) -> Words:
    def add(part: slice) -> Words:
        hashes, keys = np.zeros(size, np.uint64), np.empty(_FEW_VALUES, np.uint64)
        for place, column in zip(places[part], columns[part], strict=True):
            _add_hashes(column.codes, column.counts, salt + place, keys, hashes)
        return hashes

    return sum(map_slices(add, len(columns), _cost_per_column(size)), np.zeros(size, np.uint64))


@kernel
def _add_hashes(codes: Codes, counts: Integers, column: int, keys: Words, hashes: Words) -> None:
    """Add to hashes[x] a hash of codes[x] and the number `column`, modulo 2^64.

    `counts` holds the number of rows with each code. `keys` is scratch. If it has room for every
    code, a code's rank by frequency is hashed in its place.
    """
    if len(counts) > len(keys):
        for x in range(len(codes)):
            hashes[x] += scramble((column << 32) + codes[x])
        return
    # With ranks, renaming categories changes no sample, unless they are equally frequent.
    for code in range(len(counts)):
        rank = 0
        for other in range(len(counts)):
            rank += counts[other] > counts[code] or (counts[other] == counts[code] and other < code)
        keys[code] = scramble((column << 32) + rank)
    for x in range(len(codes)):
        hashes[x] += keys[np.uint32(codes[x])]
