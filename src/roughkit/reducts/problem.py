"""What a search for a reduct starts from: a fitted table, a criterion and a goal."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from roughkit._engine import Conflicts, Determinants, TableGranulation, fit_model
from roughkit.approximation.given import OwnGranules, fit_granules
from roughkit.approximation.universe import Levels, Universe
from roughkit.arrays import Floats, Integers
from roughkit.data.table import Table
from roughkit.errors import InputError, check_choice, listing, refuse_options
from roughkit.greedy import State
from roughkit.reducts.concepts import CONCEPT_CRITERIA, DecisionBoundary, DistanceCriterion
from roughkit.reducts.criteria import (
    PAIR_CRITERIA,
    TABLE_CRITERIA,
    Criterion,
    PreciseDependency,
    Preserve,
    as_criterion,
)
from roughkit.reducts.steps import Path, most_telling_first
from roughkit.relations.model import Model
from roughkit.relations.operators import as_typed, checked_precision

_FEW_SUBSETS, _MANY_SUBSETS = 1 << 8, 1 << 14
_LITTLE_WORK, _MUCH_WORK, _OVERHEAD = 1e8, 4e9, 1e5  # in simple operations


def checked_epsilon(epsilon: float) -> Fraction:
    """Check that epsilon is from 0 to 1, and return the exact fraction of its decimal form."""
    share = as_typed("epsilon", epsilon)
    if not 0 <= share <= 1:
        raise InputError(f"epsilon is {epsilon}; it must be from 0 to 1, such as 0.05 for 5%")
    return share


def _checked_name(preserve: Preserve, model: Model, epsilon: float | None) -> Preserve:
    """The criterion that was asked for, or the default. It must be defined under the model."""
    if isinstance(preserve, type):
        raise InputError(f"`preserve` takes an instance, such as {preserve.__name__}()")
    if isinstance(preserve, Criterion) or callable(preserve):
        return preserve
    name = preserve or ("discernibility" if epsilon is None or model.is_dominance else "entropy")
    check_choice("criterion", name, (*TABLE_CRITERIA, *CONCEPT_CRITERIA))
    if model.is_dominance and name not in PAIR_CRITERIA:
        raise InputError(
            f"`preserve={name!r}` does not go with `increasing` or `decreasing`; "
            f"choose from {listing(PAIR_CRITERIA)}"
        )
    if name == "approximations" and not model.is_dominance:
        raise InputError("`preserve='approximations'` needs `increasing` or `decreasing`")
    return name


class Problem:
    """A fitted table and the criterion to preserve. Attributes are identified by position.

    `empty` and `full` are the granules under no attribute and under all attributes.
    """

    precision, has_concept, has_own_granules, has_own_score = Fraction(1), False, False, False

    def __init__(
        self,
        table: Table,
        model: Model | None,
        preserve: Preserve,
        epsilon: float | None = None,
        degrees: Floats | None = None,
        levels: Levels = (0, 1),
        *,
        precision: float | None = None,
        granules: OwnGranules = None,
        distribute: bool = False,
    ) -> None:
        model = model or Model()
        model.check_no_inconsistency("reducts and bireducts")
        if precision is not None:
            model.check_plain("a variable `precision`")
            is_other = (preserve := preserve or "dependency") != "dependency"
            refuse_options("goes only with `preserve='dependency'`", precision=is_other)
            self.precision = checked_precision(precision)
            table.required_decision()
        preserve = _checked_name(preserve, model, epsilon)
        self.has_concept, self.has_own_score = degrees is not None, not isinstance(preserve, str)
        if self.has_concept and preserve not in CONCEPT_CRITERIA:
            raise InputError(
                "a `concept` or a `membership` goes with `preserve='boundary'` or 'granules'"
            )
        refuse_options("need a concept", levels=degrees is None and tuple(levels) != (0, 1))
        self.epsilon = checked_epsilon(epsilon or 0)
        if granules is None:
            can_spread = (
                isinstance(preserve, str) and preserve in TABLE_CRITERIA and self.precision == 1
            )
            self.empty = fit_model(table, model, distribute=distribute and can_spread)
        else:
            self.empty, self.has_own_granules = fit_granules(table, model, granules), True
        self.fitted, self.attributes = self.empty.fitted, list(range(len(table.attributes)))
        self.full = self.empty.add(self.attributes)
        self.criterion = self._criterion(preserve, degrees, levels)
        self.monotone = self.criterion.is_monotone(self.empty)

    def _criterion(self, preserve: Any, degrees: Floats | None, levels: Levels) -> Criterion:
        if self.has_own_score:
            return as_criterion(preserve)
        if preserve == "boundary" and degrees is None:
            return DecisionBoundary(self.full)
        if preserve in CONCEPT_CRITERIA:  # the distances for each class add up to that for all rows
            everyone = np.ones(len(self.fitted.table))
            return DistanceCriterion(everyone if degrees is None else degrees, levels, preserve)
        return PreciseDependency(self.precision) if self.precision < 1 else TABLE_CRITERIA[preserve]

    @property
    def subset_budget(self) -> int:
        """How many subsets of a result may be tried, if the score can fall as attributes are added.

        Scores that fall often get some seconds, and the others a small part of one.
        """
        size, empty = len(self.empty), self.empty
        if self.has_own_granules or self.has_own_score:
            return _FEW_SUBSETS
        per_row = 100 if empty.is_partition else size / 16 if empty.is_intersection else 4 * size
        often = self.precision < 1 or not empty.is_intersection
        most, work = (_MANY_SUBSETS, _MUCH_WORK) if often else (_FEW_SUBSETS, _LITTLE_WORK)
        return int(min(most, work / (_OVERHEAD + size * per_row)))

    def start(self, *, exact: bool = False) -> State:
        """The search state of the empty set of attributes. With `exact`, epsilon counts as 0."""
        return self.criterion.start(self.empty, self.full, Fraction(0) if exact else self.epsilon)

    def scored_start(self) -> State:
        """The same state in a form that knows its score, which is slower."""
        return self.criterion.scored_start(self.empty, self.full, self.epsilon)

    def path(self, attributes: Sequence[int], *, in_order: bool = False) -> Path:
        """The attributes, most telling first unless `in_order`, with what each adds."""
        in_order |= self.has_own_granules  # ordering would call the user's function k² times
        return most_telling_first(
            self.empty, attributes, self.merit, self.precision, in_order=in_order
        )

    def merit(self, attributes: Integers) -> Floats:
        """The entropy score of each attribute alone."""
        return self.empty.weighted_trial(attributes)[0].entropy

    def others(self, attributes: Sequence[int]) -> list[int]:
        """All attributes but the given ones."""
        given = set(attributes)
        return [a for a in self.attributes if a not in given]


class PairProblem(Problem):
    """A problem whose reducts are the minimal hitting sets of discernibility sets."""

    def __init__(
        self, table: Table, model: Model | None, preserve: str | None, object: int | None = None
    ) -> None:
        if preserve not in (None, *PAIR_CRITERIA):
            raise InputError(
                f"this preserves discernibility, dependency or approximations, not {preserve!r}"
            )
        (model or Model()).check_per_attribute("work with discernibility sets")
        super().__init__(table, model, preserve)
        self.has_determinants = self.empty.is_partition and object is None
        self._object = None if object is None else Universe(table.objects).positions([object])

    @cached_property
    def guarded(self) -> TableGranulation:
        """The granules under no attribute, of the model whose conflicts count."""
        return PAIR_CRITERIA[self.criterion.name].guarded(self.empty)

    @cached_property
    def guarded_rows(self) -> Integers:
        """The distinct rows whose conflicts count."""
        rows = PAIR_CRITERIA[self.criterion.name].guarded_rows(self.full)
        if self._object is None:
            return rows
        return np.intersect1d(rows, self.fitted.rows.merged[self._object])

    def conflicts(self, pairs: int = 0) -> Conflicts:
        """The conflicts under no attribute, drawn at least `pairs` at a time."""
        return Conflicts.of(self.guarded, self.guarded_rows, pairs)

    def determinants(self) -> Determinants:
        """The search that refines partitions, for a problem that `has_determinants`."""
        return Determinants.of(self.fitted, keeps_boundary=self.criterion.name == "discernibility")
