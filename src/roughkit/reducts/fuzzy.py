"""The search for a fuzzy reduct, which keeps the mean degree in the positive region."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from roughkit._engine import GradedModel, Shortfall
from roughkit.arrays import Floats, Integers
from roughkit.data.table import Table, check_table
from roughkit.errors import InputError
from roughkit.execution import report
from roughkit.greedy import TIE, pick
from roughkit.reducts.criteria import TABLE_CRITERIA, Preserve
from roughkit.reducts.problem import Problem, checked_epsilon
from roughkit.reducts.steps import Path, Step
from roughkit.relations.model import Model


class FuzzyProblem(Problem):
    """A table under a fuzzy model. It has no crisp granules, so no `empty` and no `full`."""

    def __init__(
        self, table: Table, model: Model, preserve: Preserve, epsilon: float | None
    ) -> None:
        check_table(table)
        if preserve not in (None, "dependency"):
            raise InputError("a `fuzzy` reduct preserves the dependency; leave out `preserve`")
        if model.neighborhood != "N1":
            raise InputError("a `fuzzy` reduct takes no `neighborhood`; V1 is for approximations")
        self.criterion, self.epsilon = TABLE_CRITERIA["dependency"], checked_epsilon(epsilon or 0)
        self.fitted = graded = GradedModel(table, model)
        self.attributes, self.monotone = list(range(graded.width)), True
        self._root, self._full = Shortfall.start(graded), self._mean(graded.full_positive)

    def _mean(self, degrees: Floats) -> float:
        return float(np.average(degrees, weights=self.fitted.weights))

    @cached_property
    def _lowest(self) -> float:
        return self._mean(self._root.positive())

    @cached_property
    def _alone(self) -> Floats:
        return self._root.likely_rises(np.array(self.attributes, np.int64))

    def start(self, *, exact: bool = False) -> Shortfall:
        """The search state of the empty set of attributes. With `exact`, epsilon counts as 0."""
        if exact or not self.epsilon:
            return self._root
        return self._root.allowing(float(self.epsilon) * (self._full - self._lowest))

    def scored_start(self) -> Shortfall:
        """The same state, which always knows its scores."""
        return self.start()

    def merit(self, attributes: Integers) -> Floats:
        """The dependency of each attribute alone, from a sample on a large table."""
        return self._alone[attributes]

    def path(self, attributes: Sequence[int], *, in_order: bool = False) -> Path:
        """The attributes, each raising the dependency most of those left, unless `in_order`."""
        state, left, steps = self._root, np.array(attributes, np.int64), list[Step]()
        degrees, gain = state.positive(), self._full - self._lowest
        while len(left):
            report("Ordering the columns", len(steps), len(attributes))
            best = int(left[0]) if in_order else pick(left, [state.likely_rises(left)], self.merit)
            state, left = state.add([best]), left[left != best]
            dependency = self._mean(degrees := state.positive())
            share = (dependency - self._lowest) / gain if gain > TIE else 1.0
            name = self.fitted.table.attributes[best]
            steps.append(Step(name, dependency, 1.0 if share > 1 - TIE else share, False))
        return Path(steps, degrees, self._mean(degrees), self._full)
