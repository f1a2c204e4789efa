"""A short set of weighted rules, each added to explain what the earlier ones leave."""

from typing import NamedTuple

import numpy as np

from roughkit.arrays import Floats, Integers
from roughkit.execution import report
from roughkit.rules.candidates import Candidates
from roughkit.rules.conditions import Test, covered
from roughkit.rules.covering import without_spare
from roughkit.rules.growing import Grower, Grown
from roughkit.rules.logistic import Logistic
from roughkit.selection.evidence import RISK

_LEAST_SCORE = 0.5
_LOW_RATE, _FULL_RATE, _PROMISING = 0.25, 1.0, 0.15
"""A condition pays a share of its description length, which is low up to this adjusted p-value."""
_LEAST_WEIGHT = 0.05
_SWEEPS, _LAST_SWEEPS = 4, 40
_VARIANCE_FLOOR = 1e-9


class Found(NamedTuple):
    """A rule for the class at position `label`, with what it adds to that class's log-odds."""

    label: int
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
        self.priors = np.bincount(classes, self._weights) / len(classes)
        clustering = _design_effect(classes, self._weights, self.priors, groups)
        # Masses count as evidence: their sum is the effective number of rows (Kish).
        self._masses = self._weights / (clustering * np.mean(self._weights**2))
        self._squares = clustering * self._masses**2
        self._grower = Grower(
            candidates,
            np.where(p_values <= _PROMISING, _LOW_RATE, _FULL_RATE),
            limits.max_conditions,
            limits.min_support,
        )
        self.model = Logistic(classes, self._masses, limits.max_rules)
        self.rules: list[Found] = []

    def grow(self, label: int) -> Grown | None:
        """The best next rule for a class, if it pays its price."""
        concept, p = self._classes == label, self.model.probabilities(label)
        self._grower.aim(
            self._masses * (concept - p), self._squares * (p * (1 - p) + _VARIANCE_FLOOR), concept
        )
        rule = self._grower.grow()
        return self._grower.sharpened(rule) if rule and rule.score > _LEAST_SCORE else None

    def add(self, label: int, grown: Grown) -> bool:
        """Add a rule, unless its class is no commoner among its rows than elsewhere."""
        candidates, concept = self._candidates, self._classes == label
        tests = [candidates.test(*step[:3]) for step in grown.steps]
        tests = without_spare(candidates, tests, concept) if len(tests) > 1 else tests
        rows = np.flatnonzero(covered(tests, candidates.columns, candidates.size))
        if (
            self._weights[rows] @ (concept[rows] - self.priors[label]) <= 1e-9
            or Found(label, tests) in self.rules
        ):
            return False
        self.rules.append(Found(label, tests))
        self.model.add(label, rows)
        return True


def weighted_rules(
    candidates: Candidates,
    classes: Integers,
    weights: Floats | None,
    groups: Integers | None,
    p_values: Floats,
    limits: Limits,
) -> tuple[list[Found], Floats]:
    """The rules, in the order in which they were found, and the intercept of each class.

    Each class first gets its best rule. Then the class whose rule would gain most gets another.
    `p_values` are the adjusted ones of the attributes. If none is supported, there are no rules.
    """
    search = _Search(candidates, classes, weights, groups, p_values, limits)
    model, count = search.model, len(search.priors)
    labels = range(count if (p_values <= RISK).any() else 0)
    if not (firsts := {c: it for c in labels if (it := search.grow(c))}):
        return [], np.log(search.priors)
    hopes = {c: it.score for c, it in sorted(firsts.items(), key=lambda it: -it[1].score)}
    for c in list(hopes)[: limits.max_rules]:
        search.add(c, firsts[c])
    model.refit(_LAST_SWEEPS)
    fresh: dict[int, Grown] = {}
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
        it._replace(weight=w)
        for it, w in zip(search.rules, model.weights[count:].tolist(), strict=False)
    ]
    heaviest = {it.label: it for it in sorted(rules, key=lambda it: it.weight)}
    kept = [it for it in rules if it.weight >= _LEAST_WEIGHT or it is heaviest[it.label]]
    return kept, model.weights[:count].copy()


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
