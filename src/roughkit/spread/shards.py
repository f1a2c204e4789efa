"""A run of distinct rows with all attributes, indexed so that any rows can be scanned against it.

A shard numbers its own values, so its size does not grow with the table. A row to scan, a probe,
comes as its stretches in the table's codes, and joins the shard as one more row with values of its
own. The kernels then run as they do on one machine.
"""

from typing import NamedTuple

import numpy as np

from roughkit import tile
from roughkit.arrays import Codes, Integers, Mask
from roughkit.spaces.neighbours import LISTED, Neighbours, gather
from roughkit.spaces.scans import Index
from roughkit.tables.column import Column
from roughkit.tables.encode import encode_numbers

Piece = list[tuple[Column, Mask]]
"""Per attribute of a band: a shard's rows, with the table's codes as values; its listed sets."""


class Shard(NamedTuple):
    """The index of the rows from `start` on."""

    start: int
    keys: Integers
    """Per value, rising: its attribute and its code in the table."""
    scan: Index


def _key(attributes: Integers | int, codes: Codes) -> Integers:
    return (np.asarray(attributes, np.int64) << 32) + codes + 1


def cut(rows: slice, attributes: Integers, band: Neighbours) -> Piece:
    """A band's share of a shard."""
    piece = []
    columns = encode_numbers([""] * len(attributes), band.codes[attributes, rows])
    for a, column in zip(attributes, columns, strict=True):
        lists = band.lists[band.list_starts[a] : band.list_starts[a + 1]]
        lists = lists.reshape(-1, band.starts[a + 1] - band.starts[a])
        piece.append((column, lists[:, np.append(0, column.values)]))
    return piece


def join(rows: slice, pieces: list[Piece], weights: Integers) -> Shard:
    """Index the pieces of all bands."""
    columns, lists = zip(*(it for piece in pieces for it in piece), strict=True)
    neighbours = gather(
        np.stack([column.codes for column in columns]),
        np.cumsum([0, *(len(column.counts) for column in columns)]),
        np.empty((0, 3), np.int32),
        dict(enumerate(lists)),
    )
    counts = np.concatenate([column.counts for column in columns], dtype=np.int32, casting="unsafe")
    keys = np.concatenate([_key(a, np.append(-1, it.values)) for a, it in enumerate(columns)])
    return Shard(rows.start, keys, Index.of(neighbours, counts, weights[rows]))


def stretches(xs: Integers, attributes: Integers, band: Neighbours) -> Codes:
    """Per attribute and probe: the span of its value, in the attribute's own codes."""
    starts = band.starts[attributes, None]
    spans = band.spans[starts + band.codes[np.ix_(attributes, xs)]]
    spans[:, :, :LISTED] -= starts[:, :, None].astype(np.int32)
    return spans


def stack(order: Integers, parts: list[Codes]) -> Codes:
    """The stretches of all bands together."""
    return np.concatenate(parts)[order]


def _with_probes(shard: Shard, order: Integers, probes: Codes) -> tuple[Index, Integers]:
    """The index with the probes as further rows, and their numbers there."""
    own, count = shard.scan.neighbours, probes.shape[1]
    spans, size = np.array(probes, order="C"), own.codes.shape[1]
    spans[:, :, :LISTED] = shard.keys.searchsorted(_key(order[:, None, None], spans[:, :, :LISTED]))
    codes = np.empty((len(own.codes), size + count), np.int32)
    for j, a in enumerate(order):
        codes[a, :size] = own.codes[a]
        codes[a, size:] = np.arange(j * count, (j + 1) * count) - own.starts[a]
    neighbours = own._replace(codes=codes, spans=spans.reshape(-1, 3))
    return shard.scan._replace(neighbours=neighbours), np.arange(size, size + count)


def find_conflicts(
    order: Integers,
    chosen: int,
    share: int,
    xs: Integers,
    part: slice,
    shard: Shard,
    probes: Codes,
    before: Integers | None = None,
) -> Integers:
    """Add this shard's conflicts to those that the shards before it found."""
    found = np.full((len(xs), share), -1) if before is None else before.copy()
    waiting = np.flatnonzero(found[:, -1] < 0)
    if len(waiting):
        index, places = _with_probes(shard, order, probes[:, part][:, waiting])
        lines = found[waiting]
        is_new = lines < 0
        index.find_conflicts(order, chosen, places, xs[waiting], lines)
        found[waiting] = lines + shard.start * (is_new & (lines >= 0))
    return found


def count(
    order: Integers,
    chosen: int,
    xs: Integers,
    part: slice,
    shard: Shard,
    probes: Codes,
    before: Integers | None = None,
) -> Integers:
    """Add this shard's counts to those of the shards before it."""
    shape = len(xs), max(1, len(order) - chosen - 1)
    counts = np.zeros(shape, np.int64) if before is None else before.copy()
    index, places = _with_probes(shard, order, probes[:, part])
    index.add_counts(order, chosen, places, counts)
    return counts


def runs(size: int, width: int, cells: int, fewest: int) -> list[slice]:
    """Runs of whole tiles, of at most about `cells` each."""
    length = min(cells // width, -(-size // fewest))
    length = max(1, -(-length // tile.BITS)) * tile.BITS
    return [slice(start, min(size, start + length)) for start in range(0, size, length)]
