"""Which rows of a scan must visit a tile: those whose granule reaches the box around it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roughkit.arrays import NONE, Array, Codes, Integers
from roughkit.compiler import inline
from roughkit.spaces.neighbours import Neighbours

ROWS_PER_SCAN = 1024  # so that their look-ups stay in the cache


class Route(NamedTuple):
    """The scratch space for leading some rows past the tiles."""

    reach: Codes
    """The lowest code, then one past the highest, of each granule: per key and row."""
    boxes: Codes
    """The lowest code, then the highest, of each tile: per key and tile."""
    flags: Array
    visitors: Integers


class Boxes(NamedTuple):
    """The range of each tile in the *keys*: the attributes that its rows were sorted by."""

    keys: Integers
    ends: Codes

    def only(self, attributes: Sequence[int]) -> "Boxes":
        """The boxes for a scan that uses only some attributes."""
        kept = np.isin(self.keys, attributes)
        return Boxes(self.keys[kept], self.ends.compress(kept, axis=1))

    def route(self, neighbours: Neighbours, xs: Integers) -> Route:
        """The route of some rows."""
        if not len(self.keys):
            return _EVERYWHERE
        scratch = np.empty(len(xs), np.uint8), np.empty(len(xs) + 1, np.int64)
        return Route(neighbours.reach(self.keys, xs), self.ends, *scratch)


NO_BOXES = Boxes(NONE, np.empty((2, 0, 0), np.int32))
_EVERYWHERE = Route(NO_BOXES.ends, NO_BOXES.ends, np.empty(0, np.uint8), np.arange(ROWS_PER_SCAN))


@inline
def may_meet(route: Route, i: int, t: int) -> bool:
    """Whether the granule of row i may meet tile t."""
    reach, boxes, meets = route.reach, route.boxes, True
    for key in range(reach.shape[1]):
        meets &= (reach[0, key, i] <= boxes[1, key, t]) & (reach[1, key, i] > boxes[0, key, t])
    return meets


@inline
def call_up(route: Route, t: int, count: int) -> int:
    """List those of `count` rows whose granule may meet tile t as `visitors`; say how many."""
    reach, boxes, flags, visitors = route
    if not reach.shape[1]:
        return count
    for key in range(reach.shape[1]):
        lowest, highest, anyone = boxes[0, key, t], boxes[1, key, t], np.uint8(0)
        for i in range(np.uint64(count)):
            meets = (reach[0, key, i] <= highest) & (reach[1, key, i] > lowest)
            flags[i] = meets & (flags[i] | (key == 0))
            anyone = np.uint8(anyone | flags[i])
        if not anyone:
            return 0
    filled = 0
    for i in range(count):
        visitors[filled] = i
        filled += flags[i]
    return filled
