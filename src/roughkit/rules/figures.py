"""The in-sample figures of a rule."""

import numpy as np

from roughkit.approximation.unions import Union
from roughkit.arrays import Integers, Mask
from roughkit.classifiers.performance import wilson
from roughkit.data.table import Table
from roughkit.rules.additive import Found
from roughkit.rules.candidates import Candidates
from roughkit.rules.conditions import conditions_of
from roughkit.rules.rule import CONCLUSIONS, Rule


class Describer:
    """Gives the rules for one conclusion their in-sample figures."""

    def __init__(
        self,
        table: Table,
        candidates: Candidates,
        groups: Integers | None,
        conclusion: Union,
        is_cover: bool,
    ) -> None:
        decision = table.required_decision()
        self._candidates, self._groups, self._is_cover = candidates, groups, is_cover
        self._concept, self._weights = conclusion.holds(decision.codes - 1), table.relative_weights
        self._mass = self._mass_of(self._concept)
        self._label, self._prior = decision.labels()[conclusion.place], table.share(self._concept)

    def _mass_of(self, rows: Mask) -> float:
        return float(np.count_nonzero(rows) if self._weights is None else self._weights @ rows)

    def __call__(self, found: Found, rows: Mask) -> Rule:
        """The rule, which covers `rows`."""
        candidates, concept, weights = self._candidates, self._concept, self._weights
        confidence, interval = wilson(concept, rows, weights, self._groups)
        assert confidence is not None
        support = int(np.count_nonzero(hits := rows & concept))
        is_certain = support == int(np.count_nonzero(rows))
        if is_certain and candidates.has_tolerances:
            is_certain = bool(concept[candidates.within_tolerance(found.tests)].all())
        return Rule(
            conditions=conditions_of(found.tests, candidates.columns, merge=not self._is_cover),
            decision=self._label,
            support=support,
            confidence=confidence,
            certain=is_certain,
            lift=confidence / self._prior,
            recall=self._mass_of(hits) / self._mass,
            interval=interval,
            weight=found.weight,
            operator=CONCLUSIONS[found.conclusion.direction],
        )
