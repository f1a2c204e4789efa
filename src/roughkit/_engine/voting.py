"""Counting, class by class, the members of some bireducts that lie in the granules of new rows."""

from collections.abc import Sequence

import numpy as np

from roughkit._engine import bits, simd
from roughkit._engine.bitmaps import Query, everyone, narrow
from roughkit._engine.bits import ONE
from roughkit._engine.fitted import FittedModel
from roughkit._engine.intervals import HIGH
from roughkit.arrays import Codes, Floats, Integers, Words
from roughkit.compiler import ZERO, kernel

_UNWEIGHTED = np.empty(0)


class MemberCounter:
    """Holds the index of a fitted table, and the rows and attributes of some bireducts."""

    def __init__(
        self,
        fitted: FittedModel,
        attributes: Sequence[Sequence[int]],
        members: Sequence[Integers],
        classes: Integers,
        weights: Floats | None,
    ) -> None:
        """`members` are distinct rows, and `classes` theirs, from 0. `weights` are by table row."""
        self._weights = _UNWEIGHTED
        if weights is not None:  # copies count once
            self._weights = np.bincount(fitted.rows.merged, weights) / fitted.rows.copies
        size, whole = len(classes), fitted.index.whole
        self.attributes = [np.array(sorted(it), np.int64) for it in attributes]
        places = np.repeat(np.arange(len(members)), list(map(len, members)))
        self._members = bits.from_pairs(places, np.concatenate(members), len(members), size)
        self._classes = classes
        self._class_sets = bits.from_pairs(classes, np.arange(size), int(classes.max()) + 1, size)
        # A missing or unseen value in a column that had no missing values matches every row.
        starts, intervals = whole.relations.starts, whole.relations.intervals.copy()
        complete = np.flatnonzero(fitted.encoded.counts[starts[:-2]] == 0)
        intervals[starts[complete], HIGH] = starts[complete + 1]
        self._relations, self._bitmaps = (
            whole.relations._replace(intervals=intervals),
            whole.bitmaps,
        )

    def counts(self, codes: Codes, classes: int, *, by_weight: bool) -> Floats:
        """For each bireduct, new row and class: the number or weight of members in its granule."""
        known = self._relations.codes
        both = np.hstack([known, np.vstack([codes, np.zeros((1, codes.shape[1]), np.int32)])])
        relations, xs = (
            self._relations._replace(codes=both),
            np.arange(known.shape[1], both.shape[1]),
        )
        counts = np.zeros((len(self.attributes), len(xs), classes))
        for attributes, members, own in zip(self.attributes, self._members, counts, strict=True):
            query = Query.of(relations, self._bitmaps, xs, attributes)
            weights = self._weights if by_weight else _UNWEIGHTED
            _count(query, members, self._classes, self._class_sets, weights, own)
        return counts


@kernel
def _count(
    query: Query,
    members: Words,
    classes: Integers,
    class_sets: Words,
    weights: Floats,
    counts: Floats,
) -> None:
    """Add to counts[i, c] the number of `members` of class c in the granule of query row i.

    `members` is a packed set of distinct rows, each of which counts by its entry in `weights`, or
    once if that is empty. `classes` gives each row's class, and `class_sets` the same as a bit
    matrix with a line per class.
    """
    n_blocks = len(query.bitmaps.words)
    for t in range(n_blocks):
        for i in range(len(query.xs)):
            rows = everyone(query, t) & simd.load(members, t)
            rows = narrow(query, i, t, ZERO, len(query.attributes), rows)
            busy = simd.occupied(rows)
            is_dense = simd.count(busy) > 2 * len(class_sets) or simd.count(busy) == simd.WORDS
            if is_dense and not len(weights):
                for c in range(len(class_sets)):
                    counts[i, c] += simd.total(
                        simd.ones(rows & simd.load(class_sets, c * n_blocks + t))
                    )
                continue
            simd.store(query.spill, 0, rows)
            while busy:
                w = simd.lowest(busy)
                word, busy = query.spill[w], busy & (busy - 1)
                while word:
                    y = t * simd.BITS + 64 * w + simd.lowest(word)
                    counts[i, classes[y]] += weights[y] if len(weights) else 1.0
                    word &= word - ONE
