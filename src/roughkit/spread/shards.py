"""A run of distinct rows with all attributes, indexed so that any rows can be scanned against it.

A shard numbers its own values, so its size does not grow with the table. A row to scan, a probe,
comes as its stretches in the table's codes, and joins the shard as one more row with values of its
own. The kernels then run as they do on one machine.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from roughkit import tile
from roughkit.arrays import Codes, Integers, Mask
from roughkit.compiler import kernel
from roughkit.spaces.neighbours import LISTED, Neighbours, gather
from roughkit.spaces.routes import ROWS_PER_SCAN
from roughkit.spaces.scans import Index
from roughkit.tables.column import Column
from roughkit.tables.encode import encode_numbers

Piece = list[tuple[Column, Mask]]
"""Per attribute of a band: a shard's rows, with the table's codes as values; its listed sets."""


class Shard(NamedTuple):
    """The index of the rows from `start` on."""

    start: int
    seats: int
    """How many further rows, after its own, stand for probes."""
    originals: Codes
    """Per value, its code in the table. They rise within an attribute."""
    shifts: Integers
    directory: Codes
    """Per attribute and k, the first value whose original is at least k << its shift."""
    scan: Index


def cut(rows: slice, attributes: Integers, band: Neighbours) -> Piece:
    """A band's share of a shard."""
    piece = []
    columns = encode_numbers([""] * len(attributes), band.codes[attributes, rows])
    for a, column in zip(attributes, columns, strict=True):
        piece.append((column, band.listed_sets(a)[:, np.append(0, column.values)]))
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
    originals = [np.append(-1, column.values).astype(np.int32) for column in columns]
    shifts = np.array([(int(own[-1]) // len(own)).bit_length() for own in originals])
    directory = [
        (start + own.searchsorted(np.arange(len(own)) << shift)).astype(np.int32)
        for start, own, shift in zip(neighbours.starts[:-1], originals, shifts, strict=True)
    ]
    index = Index.of(neighbours, counts, weights[rows])
    # Probe i has the value a * seats + i under attribute a, whichever row it stands for.
    seats = min(ROWS_PER_SCAN, len(weights))
    seated = np.arange(len(columns) * seats).reshape(-1, seats) - neighbours.starts[:-1, None]
    codes = np.concatenate((neighbours.codes, seated.astype(np.int32)), axis=1)
    index = index._replace(neighbours=neighbours._replace(codes=codes))
    lookup = np.concatenate(originals), shifts, np.concatenate(directory)
    return Shard(rows.start, seats, *lookup, index)


def stretches(xs: Integers, attributes: Integers, band: Neighbours) -> Codes:
    """A band's share of the probes."""
    return band.stretches(attributes, xs)


def stack(order: Integers, parts: list[Codes]) -> Codes:
    """The stretches of all bands together."""
    return np.ascontiguousarray(np.concatenate(parts)[order])


def _seated(
    shard: Shard, order: Integers, probes: Codes
) -> Iterator[tuple[slice, Index, Integers]]:
    """For each batch of the probes: the index that seats them, and their rows in it."""
    own, lookup = shard.scan.neighbours, (shard.originals, shard.shifts, shard.directory)
    spans = np.empty((len(own.codes), shard.seats, 3), np.int32)
    index = shard.scan._replace(neighbours=own._replace(spans=spans.reshape(-1, 3)))
    seats = np.arange(own.codes.shape[1] - shard.seats, own.codes.shape[1])
    for start in range(0, probes.shape[1], shard.seats):
        end = min(start + shard.seats, probes.shape[1])
        _translate(*lookup, own.starts, order, probes, start, end, spans)
        yield slice(start, end), index, seats[: end - start]


@kernel
def _translate(
    originals: Codes,
    shifts: Integers,
    directory: Codes,
    starts: Integers,
    order: Integers,
    probes: Codes,
    first: int,
    last: int,
    spans: Codes,
) -> None:
    for j, a in enumerate(order):
        start, end = starts[a], starts[a + 1]
        for i, probe in enumerate(range(first, last)):
            spans[a, i, LISTED] = probes[j, probe, LISTED]
            for side in range(LISTED):
                code = probes[j, probe, side]
                entry = start + (code >> shifts[a])
                value = directory[entry] if entry < end else end
                while value < end and originals[value] < code:
                    value += 1
                spans[a, i, side] = value


def find_conflicts(
    order: Integers, chosen: int, share: int, xs: Integers, shard: Shard, probes: Codes
) -> Integers:
    """Per probe, up to `share` of its conflicts in this shard; then -1."""
    found = np.full((len(xs), share), -1)
    for batch, index, seats in _seated(shard, order, probes):
        index.find_conflicts(order, chosen, seats, xs[batch], found[batch])
    return found + shard.start * (found >= 0)


def count(order: Integers, chosen: int, shard: Shard, probes: Codes) -> Integers:
    """This shard's share of the counts."""
    counts = np.zeros((probes.shape[1], max(1, len(order) - chosen - 1)), np.int64)
    for batch, index, seats in _seated(shard, order, probes):
        index.add_counts(order, chosen, seats, counts[batch])
    return counts


def runs(size: int, width: int, cells: int, fewest: int) -> list[slice]:
    """Runs of whole tiles, of at most about `cells` each, in a multiple of `fewest`."""
    length = -(-size // (fewest * -(-size * width // (cells * fewest))))
    length = max(1, -(-length // tile.BITS)) * tile.BITS
    return [slice(start, min(size, start + length)) for start in range(0, size, length)]
