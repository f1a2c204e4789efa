"""Rows sorted into tiles as in a k-d tree, so that a granule meets few of them.

The tree suits one set of attributes, and takes about as long to build as a scan of a few tiles.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from roughkit import bits, tile
from roughkit.arrays import Codes, Integers, Mask
from roughkit.execution import map_slices
from roughkit.spaces.masks import keep_only
from roughkit.spaces.neighbours import Neighbours
from roughkit.spaces.routes import Boxes
from roughkit.spaces.scans import Index

_LEAF_ROWS = tile.BITS
_SAMPLED_ROWS, _THRESHOLDS = 96, 12
_WORTH_A_SPLIT = 0.05


class Arranged:
    """An index for some attributes. Each leaf of the tree is one tile, with its spare seats empty.

    Attributes:
        index: The index, whose rows are the seats.
        rows: The row in each seat; an empty seat repeats one of its tile.
        taken: Which seats are not empty.
        seats: The seat of each row.
    """

    def __init__(
        self,
        neighbours: Neighbours,
        counts: Codes,
        weights: Integers,
        attributes: Sequence[int],
        others: Integers,
    ) -> None:
        """The `others`, and the decision, can be scanned too, but do not steer the tree."""
        leaves, splits = _leaves(neighbours, np.array(attributes), len(weights))
        self.rows = np.concatenate([np.resize(leaf, tile.BITS) for leaf in leaves])
        self.taken = (np.arange(tile.BITS) < [[len(leaf)] for leaf in leaves]).ravel()
        self.seats = np.empty(len(weights), np.int64)
        self.seats[self.rows[self.taken]] = np.flatnonzero(self.taken)
        self._splits = splits

        known = neighbours.codes
        used = np.unique([*attributes, *others, len(known) - 1])
        codes = np.empty((len(known), len(self.rows)), np.int32)  # unused lines take no memory
        map_slices(
            lambda part: [known[a].take(self.rows, out=codes[a], mode="clip") for a in used[part]],
            len(used),
            2 * len(self.rows),
        )
        keys = np.array(list(splits), np.int64)
        by_tile = codes[keys].reshape(len(keys), len(leaves), tile.BITS)
        index = Index.of(neighbours._replace(codes=codes), counts, weights[self.rows], used)
        keep_only(index.masks, bits.pack(self.taken[None]))
        self.index = index._replace(
            boxes=Boxes(keys, np.stack([by_tile.min(axis=2), by_tile.max(axis=2)]))
        )

    def sharpest_first(self, attributes: Sequence[int]) -> list[int]:
        """Within the tiles that a row visits, those that the tree split least rule out most."""
        return sorted(attributes, key=self._splits.__getitem__)


def _leaves(
    neighbours: Neighbours, attributes: Integers, size: int
) -> tuple[list[Integers], Counter[int]]:
    """The rows of each leaf, and how many rows each attribute split; the root's comes first."""
    leaves: list[Integers] = []
    splits: Counter[int] = Counter()
    nodes = [np.arange(size)]
    while nodes:
        rows = nodes.pop()
        if len(rows) > _LEAF_ROWS and (split := _best_split(neighbours, attributes, rows)):
            attribute, is_below = split
            splits[attribute] += len(rows)
            nodes += rows.compress(~is_below), rows.compress(is_below)
        else:
            leaves += np.split(rows, range(_LEAF_ROWS, len(rows), _LEAF_ROWS))
    return leaves, splits


def _best_split(
    neighbours: Neighbours, attributes: Integers, rows: Integers
) -> tuple[int, Mask] | None:
    """The attribute, and the rows below its threshold, that spare the most visits in a sample."""
    sample = rows[:: max(1, len(rows) // _SAMPLED_ROWS)]
    low, high = neighbours.reach(attributes, sample)
    # A granule starts at every cut and at every category, where a split costs nothing.
    thresholds = np.sort(low)[:, :: -max(1, len(sample) // _THRESHOLDS), None]
    below = (neighbours.codes[np.ix_(attributes, sample)][:, None] < thresholds).mean(axis=2)
    spared = (high[:, None] <= thresholds).mean(axis=2) * (1 - below)
    spared += (low[:, None] >= thresholds).mean(axis=2) * below
    line, place = np.unravel_index(spared.argmax(), spared.shape)
    if spared[line, place] < _WORTH_A_SPLIT:
        return None
    attribute = int(attributes[line])
    return attribute, neighbours.codes[attribute].take(rows) < thresholds[line, place]
