"""Criteria by knowledge distance: preserve the boundary region, or the members of each granule."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from typing import Self

import numpy as np

from roughkit._engine import TableGranulation
from roughkit.approximation.universe import Levels, sides
from roughkit.arrays import NONE, Array, Floats, Integers, Mask, without_rounding
from roughkit.greedy import State
from roughkit.reducts.criteria import SCORE_SLACK, Criterion, Dependency

CONCEPT_CRITERIA = "boundary", "granules"
_QUERY_ROWS, _MOST_SUMS = 1024, 1 << 22


@dataclass(frozen=True, eq=False)
class DistanceCriterion(Criterion):
    """Minus the boundary distance or the space distance from the space of all attributes."""

    degrees: Floats
    levels: Levels
    name: str = "boundary"
    monotone = True

    def start(self, empty: TableGranulation, full: TableGranulation, epsilon: Fraction) -> State:
        """The search state of the empty set of attributes."""
        return self._near(_Distance(self, full, exact=not epsilon), empty, epsilon)

    def scored_start(
        self, empty: TableGranulation, full: TableGranulation, epsilon: Fraction
    ) -> State:
        """The same state, with the distance itself even where only its being 0 matters."""
        return self._near(_Distance(self, full, exact=False), empty, epsilon)

    def _near(self, distance: _Distance, empty: TableGranulation, epsilon: Fraction) -> State:
        rows = empty.fitted.rows.shuffled
        allowance = (
            float(epsilon) * (1 + SCORE_SLACK) * distance.by_row(empty, rows)[0].sum()
            if epsilon
            else 0
        )
        return _Near(distance, empty, rows, allowance)


class DecisionBoundary(Criterion):
    """Minus the boundary distance from all attributes, summed over the classes.

    A row is in the boundary of its own class unless it is in the positive region. So this counts
    the rows that are in just one of the two positive regions.
    """

    name, monotone = "boundary", True

    def __init__(self, full: TableGranulation) -> None:
        self._full = full

    @cached_property
    def _positive(self) -> Mask:
        return self._full.positive()

    def measure(self, granules: TableGranulation) -> float:
        """Minus the weight of those rows."""
        return -(granules.fitted.weights @ (granules.positive() != self._positive)).item()

    def start(self, empty: TableGranulation, full: TableGranulation, epsilon: Fraction) -> State:
        """The first search state. If granules only shrink, it is that of the dependency."""
        if empty.is_intersection:
            return Dependency().start(empty, full, epsilon)
        return self.scored_start(empty, full, epsilon)


class _Distance:
    """Measures, per distinct row, how far some granules are from those of all attributes."""

    def __init__(
        self, criterion: DistanceCriterion, full: TableGranulation, *, exact: bool
    ) -> None:
        self._full, self._rows, degrees = full, full.fitted.rows, criterion.degrees
        # To tell whether a distance is 0, counting the concept's members is enough, and exact.
        weights = full.fitted.table.relative_weights
        masses = degrees > 0 if exact else degrees if weights is None else degrees * weights
        self._masses = np.bincount(self._rows.merged, masses)
        self._weights = self._rows.copies if exact else full.fitted.weights
        inside, not_outside = sides(degrees, criterion.levels)
        self._sides = [np.bincount(self._rows.merged, it) > 0 for it in (~inside, not_outside)]
        self._by_boundary = criterion.name == "boundary"
        if self._by_boundary:
            self._full_boundary = np.minimum(*map(full.weigh, self._sides)) > 0
        else:
            self._full_masses = full.weigh(self._masses)

    def by_row(
        self, granules: TableGranulation, xs: Integers, candidates: Integers = NONE
    ) -> Floats:
        """Each row's contribution to the distance, and a finer value that guides the search.

        The shape is (2, candidates, rows of `xs`): first the distances after adding each candidate,
        then the guiding values. With no candidates, the middle axis has one entry, for the granules
        as they are.
        """
        if len(candidates) and not granules.is_intersection:
            return np.hstack([self.by_row(granules.add([a]), xs) for a in candidates])

        def weigh(weights: Array) -> Floats:
            if len(candidates):
                return granules.weigh_each(candidates, weights, xs)
            return granules.weigh(weights, xs)[None]

        if self._by_boundary:
            mixing = np.minimum(*map(weigh, self._sides))  # the rows of the rarer side
            distances = self._masses[xs] * ((mixing > 0) != self._full_boundary[xs])
            return np.array([distances, distances * np.log2(2 + mixing)])
        shared = self._full_masses[xs]
        apart = weigh(self._masses) + shared
        if not granules.is_intersection:
            shared = granules.meet(self._full).weigh(self._masses, xs)
        return np.array([self._weights[xs] * without_rounding(apart - 2 * shared, apart)] * 2)


class _Near(State):
    """A search state whose goal is a distance from all attributes within the allowance."""

    def __init__(
        self, distance: _Distance, granules: TableGranulation, suspects: Integers, allowance: float
    ) -> None:
        self._distance, self._granules = distance, granules
        self._suspects, self._allowance = suspects, allowance

    def add(self, attributes: Sequence[int]) -> Self:
        larger = self._granules.add(attributes)
        return type(self)(self._distance, larger, self._suspects, self._allowance)

    @cached_property
    def reached(self) -> bool:
        distances = self._distance.by_row(self._granules, self._suspects)[0, 0]
        if self._granules.is_intersection:  # a row at no distance stays there
            self._suspects = self._suspects[distances > 0]
        return bool(distances.sum() <= self._allowance)

    @property
    def settled(self) -> bool:
        return self._granules.is_intersection and self.reached

    def rises(self, candidates: Integers) -> Floats:
        by_row = partial(self._distance.by_row, self._granules, self._suspects)
        batches = (
            np.array_split(candidates, len(candidates))
            if len(self._suspects) * len(candidates) > _MOST_SUMS
            else [candidates]
        )
        now, left = by_row()[0].sum(), np.concatenate([by_row(it)[0].sum(axis=1) for it in batches])
        return np.where(now - left > SCORE_SLACK * now, now - left, 0)

    def gains(self, candidates: Integers) -> Floats:
        queries = self._suspects[: max(64, min(_QUERY_ROWS, _MOST_SUMS // len(candidates)))]
        return -self._distance.by_row(self._granules, queries, candidates)[1].sum(axis=1)
