"""Criteria: what a reduct must preserve. A criterion scores a set of attributes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

from roughkit._engine import Conflicts, DominanceModel, TableGranulation
from roughkit.approximation.granulate import TableSpace
from roughkit.arrays import NONE, Array, Floats, Integers
from roughkit.errors import InputError, calling, name_of
from roughkit.greedy import State

SCORE_SLACK = 1e-9
_LITTLE, _PAIR_WORK, _MOST_PAIRED = 0.1, 200_000_000, 128


class Criterion:
    """The base class for what a reduct must preserve: a score of a set of attributes.

    Subclass it and define `score`; set `name` and `monotone` if their defaults do not fit. Pass an
    instance as `preserve` to `find_reduct` or `is_reduct`. A set B is then a reduct if
    score(B) ≥ score(C), where C is all attributes, and no single attribute can be dropped from B
    without falling below that. Scores are compared with a relative tolerance of 10⁻⁹.

    `preserve` also takes a plain function of a space. It acts as a criterion that has the
    function's name and is not monotone. The other methods here are hooks that the search calls; a
    subclass need not override them.

    Attributes:
        name: What results and error messages call the criterion. The default is 'score'.
        monotone: True promises that, under a per-attribute model, adding an attribute never lowers
            the score. The search then skips some tests. The promise is not checked, and a false one
            can give a wrong reduct or core. The default is False, which is always safe.

    Notes:
        Choosing k of m attributes calls `score` O(k · m) times, and never twice for one set.
        Unless it is monotone, up to 256 more calls look for a smaller reduct inside the result.

    See Also:
        `find_reduct`: finds a reduct for a criterion.
        `TableSpace`: the approximation space that `score` receives.

    Examples:
        >>> import roughkit as rk
        >>> class GranuleSize(rk.Criterion):
        ...     name = "granule size"
        ...     monotone = True
        ...
        ...     def score(self, space):
        ...         return -space.sizes.sum()
        >>> golf = rk.examples.golf()
        >>> reduct = rk.find_reduct(golf, preserve=GranuleSize())
        >>> reduct.preserve, len(reduct.attributes)
        ('granule size', 4)
        >>> rk.find_reduct(golf, preserve=lambda space: space.dependency()).attributes
        ['outlook', 'humidity', 'wind']
    """

    name = "score"
    monotone = False

    def score(self, space: TableSpace) -> float:
        """Score the space that a set of attributes induces. A subclass must define this.

        Args:
            space: The table's approximation space under the attributes to score, which are
                `space.attributes`. There may be none.

        Returns:
            A finite number, higher being better. It must be the same for the same attributes.

        Raises:
            NotImplementedError: If the subclass does not define it.
        """
        raise NotImplementedError

    # The rest is how a search uses a criterion. The built-in ones override it with fast paths.

    def is_monotone(self, granules: TableGranulation) -> bool:
        """Tell the search whether it may assume that added attributes never lower the score.

        Args:
            granules: The engine's granules under the model in use.

        Returns:
            True if `monotone` is set and the granules are intersections over the attributes.
        """
        return self.monotone and granules.is_intersection

    def measure(self, granules: TableGranulation) -> float:
        """Call `score` on the space of some granules, and check its result.

        Args:
            granules: The engine's granules under a set of attributes.

        Returns:
            The score.

        Raises:
            InputError: If `score` raises an exception, or returns anything but a finite number.
        """
        known, key = granules.fitted.known_scores, (id(self), frozenset(granules.attributes))
        if key not in known:
            space = TableSpace.of(granules)
            name = name_of(self) if self.name == Criterion.name else self.name
            with calling(f"the criterion {name!r}", space.attributes):
                known[key] = _as_score(self.score(space))
        return known[key]

    def measure_each(self, granules: TableGranulation, candidates: Integers) -> Array:
        """Compute the exact score after adding each of some attributes.

        Args:
            granules: The engine's granules under the attributes chosen so far.
            candidates: The positions of the attributes that could be added.

        Returns:
            A score for each candidate. With no candidates, the current score alone.
        """
        larger = (granules.add([a]) for a in candidates.tolist()) if len(candidates) else [granules]
        return np.array(list(map(self.measure, larger)))

    def guide(self, granules: TableGranulation, candidates: Integers) -> Array:
        """Compute the values by which the greedy search chooses its next attribute.

        Args:
            granules: The engine's granules under the attributes chosen so far.
            candidates: The positions of the attributes that could be added.

        Returns:
            The scores of `measure_each`, or estimates that rank the candidates much as they do.
        """
        return self.measure_each(granules, candidates)

    def start(self, empty: TableGranulation, full: TableGranulation, epsilon: Fraction) -> State:
        """Create the search state of the empty set of attributes.

        Args:
            empty: The engine's granules under no attribute.
            full: Its granules under all attributes.
            epsilon: The share of the rise in score from `empty` to `full` that may be lost.

        Returns:
            A state whose goal is the score of `full`, less that allowance.
        """
        return self.scored_start(empty, full, epsilon)

    def scored_start(
        self, empty: TableGranulation, full: TableGranulation, epsilon: Fraction
    ) -> State:
        """Create the same state in a form that knows its exact score, which may be slower.

        Args:
            empty: As for `start`.
            full: As for `start`.
            epsilon: As for `start`.

        Returns:
            The state.
        """
        best = self.measure(full)
        rise = best - self.measure(empty) if epsilon else 0
        goal = best - epsilon * rise if rise > 0 else best
        return _Scored(
            self, empty, goal - SCORE_SLACK * abs(goal) if isinstance(best, float) else goal
        )


def _as_score(value: Any) -> float:
    if np.ndim(value):
        raise InputError(f"it returned the shape {np.shape(value)}, not one number")
    if value is None or isinstance(value, str) or not math.isfinite(value):
        shown = "NaN" if value != value else value
        raise InputError(f"it returned {shown}, not a finite number")
    return float(value)


class _ByFunction(Criterion):
    """The criterion whose score is a user's function."""

    def __init__(self, function: Callable[[TableSpace], float]) -> None:
        self._function, self.name = function, name_of(function)

    def score(self, space: TableSpace) -> float:
        return self._function(space)


class Discernibility(Criterion):
    """Minus the number of conflicts (Skowron and Rauszer).

    A conflict is an ordered pair of rows (x, y) that disagree although y is in the granule of x.
    Subclasses share the engine's scoring, and select their score by `name`.
    """

    name, monotone = "discernibility", True

    def __init__(self, *, by_weight: bool = True) -> None:
        self._by_weight = by_weight

    def is_monotone(self, granules: TableGranulation) -> bool:
        """Whether granules can only shrink, so that no conflict is ever added."""
        return granules.only_shrinks

    def _scores(self, granules: TableGranulation) -> Any:
        return granules.weighted_scores if self._by_weight else granules.scores

    def score(self, space: TableSpace) -> float:
        """The score of a space."""
        return self.measure(space.scored)

    def measure(self, granules: TableGranulation) -> float:
        """The engine's score that has this criterion's name."""
        return getattr(self._scores(granules), self.name).item()

    def _trial(self, granules: TableGranulation, candidates: Integers) -> tuple[Any, bool]:
        return (granules.weighted_trial if self._by_weight else granules.trial)(candidates)

    def measure_each(self, granules: TableGranulation, candidates: Integers) -> Array:
        """Score all candidates in one scan, unless the table is too large for that to be exact."""
        scores, is_exact = self._trial(granules, candidates)
        return (
            getattr(scores, self.name) if is_exact else super().measure_each(granules, candidates)
        )

    def guide(self, granules: TableGranulation, candidates: Integers) -> Array:
        """Score all candidates in one scan. On a large table the scores come from a sample."""
        scores = self._trial(granules, candidates)[0] if len(candidates) else self._scores(granules)
        if self.name != "dependency":
            return getattr(scores, self.name)
        # Often no attribute adds to the positive region yet. Then go by the conflicts resolved.
        conflicts = max(1, -self._scores(granules).discernibility.item())
        return scores.dependency + scores.discernibility / (2 * conflicts)

    def guarded_rows(self, full: TableGranulation) -> Integers:
        """The distinct rows whose conflicts count, in shuffled order."""
        return full.fitted.rows.shuffled

    def guarded(self, empty: TableGranulation) -> TableGranulation:
        """The granules under no attribute, of the model whose conflicts count."""
        return empty

    def start(self, empty: TableGranulation, full: TableGranulation, epsilon: Fraction) -> State:
        """The first search state. Where it can, it tracks the remaining conflicts and no score."""
        if epsilon or self.name not in PAIR_CRITERIA:
            return super().start(empty, full, epsilon)
        if not empty.is_intersection:  # being an exact reduct does not depend on weights
            return type(self)(by_weight=False).scored_start(empty, full, epsilon)
        if self.name == "discernibility" and (own := empty.fitted.of_all_pairs) is not empty.fitted:
            empty = TableGranulation(own)
        return Conflicts.of(self.guarded(empty), self.guarded_rows(full))


class Dependency(Discernibility):
    """The size of the positive region (Pawlak)."""

    name = "dependency"

    def guarded_rows(self, full: TableGranulation) -> Integers:
        """Only the rows in the positive region of all attributes."""
        rows = full.fitted.rows.shuffled
        return rows[~np.isin(rows, full.inconsistent, kind="table")]


class Approximations(Discernibility):
    """Under dominance, the size of the lower approximations of all unions, less a constant."""

    name, guide, measure_each = "approximations", Criterion.guide, Criterion.measure_each

    def measure(self, granules: TableGranulation) -> float:
        """Minus the number of times that a row of a union is not in its lower approximation."""
        fitted = cast(DominanceModel, granules.fitted)
        steps = sum(side.overreach(granules.attributes) for side in fitted.sides)
        return -(fitted.weights @ steps).item()

    def guarded(self, empty: TableGranulation) -> TableGranulation:
        """Only the conflicts that would take a row out of a lower approximation."""
        return TableGranulation(cast(DominanceModel, empty.fitted).of_approximations)


class Entropy(Discernibility):
    """Minus the conditional entropy of the decision, given the granules."""

    name = "entropy"

    def is_monotone(self, granules: TableGranulation) -> bool:
        """Whether the granules are partitions; otherwise an attribute can lower this score."""
        return granules.is_partition


class PreciseDependency(Criterion):
    """The size of the positive region under a variable precision (Ziarko). It is not monotone."""

    name = "dependency"

    def __init__(self, precision: Fraction) -> None:
        self._precision = precision

    def measure(self, granules: TableGranulation) -> float:
        """The weight of the rows that agree with enough of their granule."""
        return (granules.fitted.weights @ granules.positive(self._precision)).item()


PAIR_CRITERIA = {it.name: it for it in (Discernibility(), Dependency(), Approximations())}
"""The criteria whose reducts are the minimal hitting sets of discernibility sets."""
TABLE_CRITERIA: dict[str, Criterion] = {**PAIR_CRITERIA, "entropy": Entropy()}
Preserve = str | Criterion | Callable[[TableSpace], float] | None


def as_criterion(preserve: Criterion | Callable[[TableSpace], float]) -> Criterion:
    """Wrap a function of a space as a criterion; return a criterion unchanged."""
    return preserve if isinstance(preserve, Criterion) else _ByFunction(preserve)


@dataclass(frozen=True)
class _Scored(State):
    """A set of attributes, and whether its score reaches the goal."""

    criterion: Criterion
    granules: TableGranulation
    goal: float | Fraction

    def add(self, attributes: Sequence[int]) -> Self:
        return type(self)(self.criterion, self.granules.add(attributes), self.goal)

    @cached_property
    def reached(self) -> bool:
        return bool(self.criterion.measure(self.granules) >= self.goal)

    @property
    def settled(self) -> bool:
        if self.criterion.is_monotone(self.granules):
            return self.reached
        is_counted = isinstance(self.criterion, Discernibility)  # at its best with no conflict
        return is_counted and self.granules.is_intersection and not len(self.granules.inconsistent)

    def gains(self, candidates: Integers) -> Array:
        return self.criterion.guide(self.granules, candidates)

    def rises(self, candidates: Integers) -> Floats:
        now = self.criterion.measure(self.granules)
        rises = self.criterion.measure_each(self.granules, candidates) - now
        return np.where(rises > SCORE_SLACK * abs(now) * isinstance(now, float), rises, 0)

    def pair_gains(self, candidates: Integers, gains: Array) -> Array | None:
        """Each candidate's score with its best partner, or None to keep to the greedy choice.

        Pairs are tried only when no single candidate gains much, and used only when the best pair
        gains more than twice as much as the best one that holds the greedy choice.
        """
        if not isinstance(self.criterion, Discernibility):  # a call for each pair would be too slow
            return None
        now = self.gains(NONE).item()
        affordable = int((2 * _PAIR_WORK / max(1, self.granules.trial_cost())) ** 0.5)
        shortlist = np.argsort(-gains, kind="stable")[: min(affordable, _MOST_PAIRED)]
        if len(shortlist) < 3 or gains.max() - now > _LITTLE * (self.goal - now):
            return None
        paired = np.full(len(candidates), -np.inf)
        for rank, first in enumerate(shortlist[:-1]):
            partners = shortlist[rank + 1 :]
            scores = self.add([int(candidates[first])]).gains(candidates[partners])
            paired[first] = max(paired[first], scores.max())
            paired[partners] = np.maximum(paired[partners], scores)
        return paired if paired.max() - now > 2 * (paired[shortlist[0]] - now) else None
