"""The neighborhood operators on stretches of ordered values, in time linear in the values.

A tolerance is symmetric, so of the eight j only two differ: those built on N1 and those on N3.
Both ends of a stretch rise with the value. The share of y's stretch that lies in x's therefore
falls as y moves away from x, and the y that pass form a stretch again.
"""

from collections.abc import Sequence

import numpy as np

from roughkit.arrays import Codes, Integers, Mask
from roughkit.compiler import inline, kernel
from roughkit.execution import map_slices
from roughkit.spaces.neighbours import HIGH, LISTED, LOW
from roughkit.spaces.operators import Operator
from roughkit.tables.column import Column

_VALUES_AT_ONCE = 1 << 18


def apply_operator(
    operator: Operator, spans: Codes, starts: Integers, columns: Sequence[Column], matching: Mask
) -> dict[int, list[Mask]]:
    """Turn the attributes' tolerant spans into the operator's granules, in place.

    `matching` marks the attributes with holes that match anything. Returns the listed sets that
    they need.
    """

    def apply(part: slice) -> dict[int, list[Mask]]:
        first, own = starts[part.start], starts[part.start : part.stop + 1]
        base = spans[first : own[-1]]
        counts = np.concatenate([column.counts for column in columns[part]])
        base[:, :LISTED] -= first
        listed = _apply(operator, base, own - first, counts, matching[part])
        base[:, :LISTED] += first
        return {part.start + a: sets for a, sets in listed.items()}

    values = int(starts[len(columns)]) // len(columns)
    parts = map_slices(apply, len(columns), 15 * values, longest=1 + _VALUES_AT_ONCE // values)
    return {a: sets for part in parts for a, sets in part.items()}


def _apply(
    operator: Operator, base: Codes, starts: Integers, counts: Integers, matching: Mask
) -> dict[int, list[Mask]]:
    # A matching hole is in every neighborhood. Its own holds all values (N1), or those that are
    # in every neighborhood (N3).
    hole_spans = np.stack([starts[:-1] + 1, starts[1:]], axis=1)
    if operator.intersects:
        hole_spans = np.stack([base[starts[1:] - 1, LOW], base[starts[:-1] + 1, HIGH]], axis=1)
        base[:, LOW], base[:, HIGH] = base[base[:, HIGH] - 1, LOW], base[base[:, LOW], HIGH]
    if operator.kind == "N":
        return {
            a: _add_holes(base[starts[a] : starts[a + 1]], *hole_spans[a])
            for a in np.flatnonzero(matching).tolist()
        }
    rows_below = np.concatenate(([0], np.cumsum(counts)))
    holes = np.where(matching, counts[starts[:-1]], 0)
    extent = np.stack([rows_below[base[:, LOW]], rows_below[base[:, HIGH]]])
    sizes = extent[1] - extent[0] + np.repeat(holes, np.diff(starts))
    needed = operator.needed(sizes)
    _widen(starts, extent, holes, needed, operator.kind == "P", base)
    listed = {}
    for a in np.flatnonzero(matching).tolist():
        own = slice(starts[a], starts[a + 1])
        hole_extent = rows_below[hole_spans[a]]
        listed[a] = _relate_holes(operator, base[own], extent[:, own], hole_extent, holes[a])
    return listed


def _add_holes(spans: Codes, low: int, high: int) -> list[Mask]:
    spans[0, :LISTED] = low, max(low, high)
    spans[:, LISTED] = 1
    return [np.arange(len(spans)) == 0]


def _relate_holes(
    operator: Operator, spans: Codes, extent: Integers, hole_extent: Integers, holes: int
) -> list[Mask]:
    """Say who sees one attribute's holes, whom they see, and which values they let in everywhere.

    Since holes are in every neighborhood, a rare value can share enough with any other.
    """
    start = spans[0, LOW]
    extent[:, 0] = hole_extent[0], hole_extent.max()
    sizes = extent[1] - extent[0] + holes
    needed = operator.needed(sizes)
    with_hole = np.minimum(extent[1], extent[1, 0]) - np.maximum(extent[0], extent[0, 0])
    with_hole = np.maximum(with_hole, 0) + holes
    seen_by_hole, sees_hole = with_hole >= needed, with_hole >= needed[0]
    if operator.kind == "P":
        seen_by_hole = sees_hole = seen_by_hole & sees_hole
        everywhere = np.zeros(len(spans), bool)
    else:
        everywhere = needed <= holes
    spans[0, :LISTED] = start, start + 1
    spans[:, LISTED] = 1 + sees_hole
    spans[0, LISTED] = 3
    return [everywhere, everywhere | (np.arange(len(spans)) == 0), seen_by_hole]


@inline
def _passes(extent: Integers, holes: int, needed: Integers, mutual: bool, x: int, y: int) -> bool:
    lower, upper = (x, y) if x < y else (y, x)
    shared = extent[1, np.uint64(lower)] - extent[0, np.uint64(upper)]
    shared = holes + (shared if shared > 0 else 0)
    return (shared >= needed[np.uint64(y)]) & (shared >= mutual * needed[np.uint64(x)])


@kernel
def _widen(
    starts: Integers,
    extent: Integers,
    holes: Integers,
    needed: Integers,
    mutual: bool,
    spans: Codes,
) -> None:
    for a in range(len(holes)):
        first, last = starts[a] + 1, starts[a + 1] - 1
        # Two merges without a branch, one up and one down; each last write holds.
        x = high = first
        y = low = last
        while x <= last or y >= first:
            if x <= last:
                spans[np.uint64(x), HIGH] = high
                other = high if high <= last else last
                joins = (high <= last) & _passes(extent, holes[a], needed, mutual, x, other)
                x, high = x + (not joins), high + joins
            if y >= first:
                spans[np.uint64(y), LOW] = low + 1
                other = low if low >= first else first
                joins = (low >= first) & _passes(extent, holes[a], needed, mutual, y, other)
                y, low = y - (not joins), low - joins
