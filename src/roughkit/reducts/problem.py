"""What a search for a reduct starts from: a fitted table, a criterion and a goal."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np

from roughkit._engine import Conflicts, TableGranulation, fit_model
from roughkit.approximation.universe import Levels, Universe
from roughkit.arrays import Floats, Integers
from roughkit.data.table import Table
from roughkit.errors import InputError, check_choice, listing, refuse_options
from roughkit.greedy import State
from roughkit.reducts.concepts import CONCEPT_CRITERIA, DistanceCriterion
from roughkit.reducts.criteria import (
    PAIR_CRITERIA,
    TABLE_CRITERIA,
    Criterion,
    Preserve,
    as_criterion,
)
from roughkit.relations.model import Model
from roughkit.relations.operators import as_typed


def checked_epsilon(epsilon: float) -> Fraction:
    """Check that epsilon is from 0 to 1, and return the exact fraction of its decimal form."""
    share = as_typed("epsilon", epsilon)
    if not 0 <= share <= 1:
        raise InputError(f"epsilon is {epsilon}; it must be from 0 to 1, such as 0.05 for 5%")
    return share


def _check_fit(preserve: str, model: Model) -> None:
    """Refuse a criterion that is not defined under the model."""
    if model.is_dominance and preserve not in PAIR_CRITERIA:
        raise InputError(
            f"`preserve={preserve!r}` does not go with `increasing` or `decreasing`; "
            f"choose from {listing(PAIR_CRITERIA)}"
        )
    if preserve == "approximations" and not model.is_dominance:
        raise InputError("`preserve='approximations'` needs `increasing` or `decreasing`")


class Problem:
    """A fitted table and the criterion to preserve. Attributes are identified by position.

    `empty` and `full` are the granules under no attribute and under all attributes.
    """

    def __init__(
        self,
        table: Table,
        model: Model | None,
        preserve: Preserve,
        epsilon: float | None = None,
        degrees: Floats | None = None,
        levels: Levels = (0, 1),
        *,
        distribute: bool = False,
    ) -> None:
        model = model or Model()
        model.check_no_inconsistency("reducts and bireducts")
        preserve = preserve or (
            "discernibility" if epsilon is None or model.is_dominance else "entropy"
        )
        if isinstance(preserve, type):
            raise InputError(f"`preserve` takes an instance, such as {preserve.__name__}()")
        if not (is_own := isinstance(preserve, Criterion) or callable(preserve)):
            check_choice("criterion", preserve, (*TABLE_CRITERIA, *CONCEPT_CRITERIA))
            _check_fit(str(preserve), model)
        if (preserve in CONCEPT_CRITERIA) != (degrees is not None):
            raise InputError(
                "`preserve='boundary'` or 'granules' goes with a `concept` or a `membership`; "
                "give both or neither"
            )
        refuse_options("need a concept", levels=degrees is None and tuple(levels) != (0, 1))
        if not isinstance(preserve, str):
            self.criterion = as_criterion(preserve)
        elif degrees is None:
            self.criterion = TABLE_CRITERIA[preserve]
        else:
            self.criterion = DistanceCriterion(degrees, levels, preserve)
        self.epsilon = checked_epsilon(epsilon or 0)
        self.empty = fit_model(
            table, model, distribute=distribute and degrees is None and not is_own
        )
        self.fitted, self.attributes = self.empty.fitted, list(range(len(table.attributes)))
        self.full = self.empty.add(self.attributes)
        self.monotone = self.criterion.is_monotone(self.empty)

    def start(self, *, exact: bool = False) -> State:
        """The search state of the empty set of attributes. With `exact`, epsilon counts as 0."""
        return self.criterion.start(self.empty, self.full, Fraction(0) if exact else self.epsilon)

    def scored_start(self) -> State:
        """The same state in a form that knows its score, which is slower."""
        if isinstance(self.criterion, DistanceCriterion):
            return self.criterion.scored_start(self.empty, self.full, self.epsilon)
        return Criterion.start(self.criterion, self.empty, self.full, self.epsilon)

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
