"""A short set of weighted rules, each added to explain what the earlier ones leave."""

from typing import NamedTuple

import numpy as np

from roughkit.approximation.unions import Union, unions_of
from roughkit.arrays import Floats, Integers
from roughkit.execution import report
from roughkit.relations.dominance import DOWN, UP
from roughkit.rules.candidates import Candidates
from roughkit.rules.conditions import Test
from roughkit.rules.covering import without_spare
from roughkit.rules.growing import Grower, Grown
from roughkit.rules.logistic import Cumulative, Logistic
from roughkit.selection.evidence import RISK

_LEAST_SCORE = 0.5
_LOW_RATE, _FULL_RATE, _PROMISING = 0.25, 1.0, 0.15
"""A condition pays a share of its description length, which is low up to this adjusted p-value."""
_LEAST_WEIGHT = 0.05
_SWEEPS, _LAST_SWEEPS = 4, 40
_VARIANCE_FLOOR = 1e-9


class Found(NamedTuple):
    """A rule for a class or a union of classes, with what it adds to the log-odds of that."""

    conclusion: Union
    tests: list[Test]
    weight: float = 0.0


class Limits(NamedTuple):
    """The options of `induce_rules` that bound the rules."""

    max_rules: int
    max_conditions: int
    min_support: int


class _Search:
    """The rules so far, with their model."""

    def __init__(
        self,
        candidates: Candidates,
        classes: Integers,
        weights: Floats | None,
        groups: Integers | None,
        p_values: Floats,
        limits: Limits,
    ) -> None:
        self._candidates, self._classes = candidates, classes
        self._weights = np.ones(len(classes)) if weights is None else weights
        priors = np.bincount(classes, self._weights) / len(classes)
        clustering = _design_effect(classes, self._weights, priors, groups)
        # Masses count as evidence: their sum is the effective number of rows (Kish).
        self._masses = self._weights / (clustering * np.mean(self._weights**2))
        self._squares = clustering * self._masses**2
        self._grower = Grower(
            candidates,
            np.where(p_values <= _PROMISING, _LOW_RATE, _FULL_RATE),
            limits.max_conditions,
            limits.min_support,
        )
        self.model = (Cumulative if candidates.is_dominance else Logistic)(
            classes, self._masses, limits.max_rules
        )
        self.conclusions = [Union(0, c) for c in range(len(priors))]
        if candidates.is_dominance:
            self.conclusions = list(unions_of(len(priors), UP, DOWN))
        self.rules: list[Found] = []

    def grow(self, conclusion: Union) -> Grown | None:
        """The best next rule for a conclusion, if it pays its price."""
        concept, p = conclusion.holds(self._classes), self.model.probabilities(conclusion)
        variances = self._squares * (p * (1 - p) + _VARIANCE_FLOOR)
        self._grower.aim(self._masses * (concept - p), variances, concept, conclusion.direction)
        rule = self._grower.grow()
        return self._grower.sharpened(rule) if rule and rule.score > _LEAST_SCORE else None

    def add(self, conclusion: Union, grown: Grown) -> bool:
        """Add a rule, unless its conclusion is no commoner among its rows than elsewhere."""
        candidates, concept = self._candidates, conclusion.holds(self._classes)
        tests = [candidates.test(*step[:3]) for step in grown.steps]
        tests = without_spare(candidates, tests, concept) if len(tests) > 1 else tests
        rows, prior = (
            np.flatnonzero(candidates.covered(tests)),
            self._weights @ concept / len(concept),
        )
        if (
            self._weights[rows] @ (concept[rows] - prior) <= 1e-9
            or Found(conclusion, tests) in self.rules
        ):
            return False
        self.rules.append(Found(conclusion, tests))
        self.model.add(conclusion, rows)
        return True


def weighted_rules(
    candidates: Candidates,
    classes: Integers,
    weights: Floats | None,
    groups: Integers | None,
    p_values: Floats,
    limits: Limits,
) -> tuple[list[Found], Floats]:
    """The rules, in the order in which they were found, and the model's intercepts.

    Each class first gets its best rule. Then the class whose rule would gain most gets another.
    Under dominance the unions take the place of classes, but none is owed a rule.
    `p_values` are the adjusted ones of the attributes. If none is supported, there are no rules.
    """
    search = _Search(candidates, classes, weights, groups, p_values, limits)
    model, count = search.model, len(search.conclusions)
    conclusions = search.conclusions if (p_values <= RISK).any() else []
    if not (fresh := {c: it for c in conclusions if (it := search.grow(c))}):
        return [], model.intercepts
    hopes = {c: it.score for c, it in sorted(fresh.items(), key=lambda it: -it[1].score)}
    if not candidates.is_dominance:
        for c in list(hopes)[: limits.max_rules]:
            search.add(c, fresh[c])
        model.refit(_LAST_SWEEPS)
        fresh = {}
    while hopes and len(search.rules) < limits.max_rules:
        report("Inducing rules", len(search.rules), limits.max_rules)
        c = max(hopes, key=hopes.__getitem__)  # an earlier score, which has mostly fallen since
        if c not in fresh and (rule := search.grow(c)):
            fresh[c], hopes[c] = rule, rule.score
        elif c in fresh and search.add(c, fresh[c]):
            is_due = len(search.rules) <= 20 or len(search.rules) % count == 0
            model.refit(_SWEEPS, None if is_due else c)
            fresh = {}
        else:
            del hopes[c]
    model.refit(_LAST_SWEEPS)
    rules = [
        it._replace(weight=w) for it, w in zip(search.rules, model.weights.tolist(), strict=True)
    ]
    by_weight = sorted(rules, key=lambda it: it.weight)
    owed = {it.conclusion: it for it in by_weight if not it.conclusion.direction}
    kept = [it for it in rules if it.weight >= _LEAST_WEIGHT or it is owed.get(it.conclusion)]
    return kept, model.intercepts


def _design_effect(
    classes: Integers, weights: Floats, priors: Floats, groups: Integers | None
) -> float:
    """How many times as much the commonest class's share varies as it would without groups."""
    if groups is None:
        return 1.0
    residuals = weights * ((classes == priors.argmax()) - priors.max())
    return max(
        1.0,
        float(np.square(np.bincount(groups, residuals)).sum() / max(residuals @ residuals, 1e-12)),
    )
