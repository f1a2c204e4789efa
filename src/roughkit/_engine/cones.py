"""Dominance: each row has two granules, its upward cone and its downward cone.

Each kind of cone, called a *side*, is an ordinary relation on the same codes. On the upward side a
row agrees with those whose decision is at least its own, and on the downward side with those whose
decision is at most its own. The classes here put each question to both sides, and join the answers.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from roughkit._engine import bits
from roughkit._engine.encoded import EncodedRows, Scores
from roughkit._engine.fitted import FittedModel, Scorer
from roughkit._engine.index import NeighborhoodIndex
from roughkit._engine.intervals import HIGH, LOW
from roughkit._engine.kd_tree import KdTree
from roughkit._engine.scans import IndexedRows
from roughkit.arrays import Floats, Integers, Mask, Words
from roughkit.relations.dominance import DOWN, UP

_UNSEEN = -2


class Side(FittedModel):
    """A fitted model's rows with their cones in one direction."""

    def __init__(self, fitted: FittedModel, encoded: EncodedRows, direction: int) -> None:
        self.table, self.model, self.width = fitted.table, fitted.model, fitted.width
        self.decision, self.rows, self.local = fitted.decision, fitted.rows, fitted.local
        self.encoded, self.direction = encoded, direction

    def overreach(self, attributes: Sequence[int]) -> Integers:
        """For each row, by how many classes its cone reaches the wrong way, found by bisection."""
        classes, rows = self.classes.astype(np.int64), self.rows.shuffled
        most = classes - 1 if self.direction == UP else classes.max() - classes
        least, trial, side = 0 * most, 0 * most, self
        while len(rows := rows[least[rows] < most[rows]]):
            fails = side.index.has_conflict(attributes, rows)
            least[rows[fails]], most[rows[~fails]] = trial[rows[fails]] + 1, trial[rows[~fails]]
            side = self.tolerating(trial := (least + most) // 2)
        return least

    def tolerating(self, steps: Integers) -> Side:
        """The side on which row x also agrees with the next steps[x] classes in the wrong way.

        An interval belongs to a value, so each class is split into a value per number of steps.
        """
        old, radix = self.encoded.relations, int(steps.max()) + 1
        keys, own = np.unique(self.classes.astype(np.int64) * radix + steps, return_inverse=True)
        classes, first = keys // radix, old.starts[-2]
        bounds = classes - self.direction * (keys % radix)
        intervals = np.tile(
            np.array([first + 1, first + 1 + len(keys), 0], np.int32), (len(keys), 1)
        )
        end, beyond = (LOW, 0) if self.direction == UP else (HIGH, 1)
        intervals[:, end] = first + 1 + classes.searchsorted(bounds + beyond)
        relations = old._replace(
            codes=np.vstack((old.codes[:-1], own.astype(np.int32) + 1)),
            starts=np.append(old.starts[:-1], first + 1 + len(keys)),
            intervals=np.vstack((old.intervals[: first + 1], intervals)),
        )
        return Side(self, EncodedRows(relations, self.rows.copies, True), self.direction)


class DominanceModel(Side):
    """A dominance model. Its granules are the upward cones; its conflicts are those of both."""

    def __init__(self, upward: Side, downward: Side) -> None:
        super().__init__(upward, upward.encoded, UP)
        self._sides = upward, downward

    @classmethod
    def of(cls, fitted: FittedModel) -> DominanceModel:
        """Add the downward cones to a model that was fitted with the upward ones."""
        upward, downward = (
            Side(fitted, fitted.encoded, UP),
            Side(fitted, fitted.local.downward(), DOWN),
        )
        downward.index = _Mirror(downward.encoded, upward.index)
        return cls(upward, downward)

    @property
    def sides(self) -> tuple[Side, Side]:
        """The upward and the downward side."""
        return self._sides

    @cached_property
    def index(self) -> NeighborhoodIndex:
        """The index of both sides."""
        return _BothSides(*(it.index for it in self.sides))

    @property
    def of_all_pairs(self) -> FittedModel:
        """The upward side, if each downward conflict (x, y) is an upward one (y, x); else itself.

        Only a missing value under 'unknown', and a user's relation, can break that symmetry.
        """
        is_lopsided = self.model.relations or any(
            it.counts[0] and self.local.options.semantics(it.name) == "unknown"
            for it in self.local.columns
        )
        return self if is_lopsided else self.sides[0]

    @cached_property
    def of_approximations(self) -> DominanceModel:
        """The model whose conflicts are the pairs that would shrink a lower approximation.

        Those are the rows of a class that a row's cone does not reach under all attributes.
        """
        everything = range(self.width)
        return DominanceModel(*(it.tolerating(it.overreach(everything)) for it in self.sides))

    def discerning(self, xs: Integers, ys: Integers) -> Words:
        """For each attribute, as bits: the i with ys[i] outside that cone in which it disagrees."""
        upward, downward = (it.discerning(xs, ys) for it in self.sides)
        is_worse = bits.pack((self.classes[ys] < self.classes[xs])[None])[:, : upward.shape[1]]
        return upward & is_worse | downward & ~is_worse

    def score_each(self, score: Scorer, argument: Any, candidates: Integers) -> Scores | None:
        """None, since the shortcuts for single attributes assume one granule per row."""
        return None


class _Mirror(NeighborhoodIndex):
    """An index that borrows the bitmaps and trees of a twin with other intervals."""

    def __init__(self, encoded: EncodedRows, twin: NeighborhoodIndex) -> None:
        super().__init__(encoded)
        self._twin = twin

    @cached_property
    def whole(self) -> IndexedRows:
        return self._twin.whole._replace(relations=self.encoded.relations)

    def tree(self, attributes: Sequence[int], others: Integers, rows: int) -> KdTree | None:
        tree = self._twin.tree(attributes, others, rows)
        return tree and tree.with_intervals(self.encoded.relations.intervals)


class _BothSides(NeighborhoodIndex):
    """The index of the upward cones, whose conflicts and counts include the downward ones."""

    # There are two cones, and each is large and reaches into nearly every row block.
    effort, fewest_queries = 16, 128

    def __init__(self, upward: NeighborhoodIndex, downward: NeighborhoodIndex) -> None:
        super().__init__(upward.encoded)
        self._up, self._down = upward, downward
        # The attributes of the last search; and per side and row, a row that was then in conflict
        # with it, -1 for none, or `_UNSEEN`.
        self._last_search = set[int](), np.full((2, self.size), _UNSEEN)

    @cached_property
    def whole(self) -> IndexedRows:
        return self._up.whole

    def tree(self, attributes: Sequence[int], others: Integers, rows: int) -> KdTree | None:
        return self._up.tree(attributes, others, rows)

    def has_conflict(self, attributes: Sequence[int], xs: Integers) -> Mask:
        """With more attributes than last time, scan only for rows whose partners are discerned."""
        earlier, partners = self._last_search
        partners = partners.copy() if earlier <= {*attributes} else np.full_like(partners, _UNSEEN)
        sides = list(zip((self._up, self._down), partners, strict=True))
        for (side, own), a in product(sides, {*attributes} - earlier):
            known = np.flatnonzero(own >= 0)
            own[known[side.encoded.relations.discerns(a, known, own[known])]] = _UNSEEN
        for side, own in sides:
            due = xs[(own[xs] == _UNSEEN) & (partners[:, xs] < 0).all(axis=0)]
            own[due] = side.partners(attributes, due)
        self._last_search = {*attributes}, partners
        return (partners[:, xs] >= 0).any(axis=0)

    def conflicts(self, attributes: Sequence[int], xs: Integers, share: int) -> Integers:
        found = self._up.conflicts(attributes, xs, share)
        short = np.flatnonzero(found[:, -1] < 0)
        both = np.hstack((found[short], self._down.conflicts(attributes, xs[short], share)))
        found[short] = np.take_along_axis(both, np.argsort(both < 0, kind="stable")[:, :share], 1)
        return found

    def packed_counts(self, attributes: Sequence[int], xs: Integers, others: Integers) -> Integers:
        upward = self._up.packed_counts(attributes, xs, others)
        return upward + self._down.packed_counts(attributes, xs, others)

    def weigh_parts(
        self, attributes: Sequence[int], candidates: Integers, weights: Floats, xs: Integers
    ) -> Floats:
        upward = self._up.weigh_parts(attributes, candidates, weights, xs)
        return upward + self._down.weigh_parts(attributes, candidates, weights, xs)
