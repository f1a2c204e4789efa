"""Inducing decision rules from a decision table."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from roughkit.approximation.unions import Union
from roughkit.arrays import Floats, Integers
from roughkit.classifiers.predictor import check_classes, class_shares, without_resampling
from roughkit.data.table import Table, check_table
from roughkit.errors import check_count, refuse_options
from roughkit.execution import map_jobs, threads
from roughkit.relations.model import Model
from roughkit.rules.additive import Found, Limits, weighted_rules
from roughkit.rules.candidates import Candidates
from roughkit.rules.conditions import Test
from roughkit.rules.covering import cover
from roughkit.rules.dominance import cover_unions
from roughkit.rules.figures import Describer
from roughkit.rules.monotone import MonotoneRules
from roughkit.rules.ruleset import Rules
from roughkit.rules.validation import validate_by_folds, validate_on
from roughkit.selection.evidence import Evidence
from roughkit.selection.groups import Grouped, with_groups

_FEWEST_ROWS = 20
_RULES_FOR_TWO, _RULES_PER_CLASS, _USUAL_MOST, _MOST_RULES = 12, 8, 400, 2000
_CONDITIONS, _SUPPORT = 3, 2
_PRIOR_ROWS = 2


def induce_rules(
    table: Table,
    attributes: Any = None,
    model: Model | None = None,
    *,
    prune: bool = True,
    max_rules: int | None = None,
    max_conditions: int | None = None,
    min_support: int | None = None,
    group: Any = None,
    cross_validate: bool = False,
    test: Any = None,
    folds: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Rules:
    """Induce a short set of weighted decision rules, or the exact cover of a decision table.

    By default each class first gets its best rule. Each further rule explains what the earlier ones
    leave, and one weight per rule is refitted by logistic regression. A condition must pay for its
    description length, and pays less on an attribute that has evidence of its own. If no attribute
    is supported, there are no rules. This method is the project's own.

    The exact cover takes each class rule by rule, as in LEM2, until all its rows are covered. A
    rule grows by the condition with the highest FOIL gain, with thresholds chosen as in MODLEM.
    Redundant conditions and rules are then dropped. A table of under 20 rows always gets it.

    Under a dominance model the rules conclude "at least" or "at most" a class, and predict
    monotonically. The unions of classes then take the place of the classes, and the exact cover is
    that of VC-DomLEM.

    Args:
        table: A decision table with a nominal decision.
        attributes: The names of the attributes to use, or a reduct or a bireduct; or a function
            that gives one of these for a table, and is called again in each fold. By default, all
            attributes are used. With a bireduct, only its rows are used.
        model: A missing value meets no condition under 'unknown' (the default), every condition
            under 'any', and only 'is missing' under 'value'. A condition on a nominal attribute
            with similar values is the granule of one value. A radius that the model states must
            separate a certain rule from the other classes. The operator plays no part. A condition
            on an increasing or decreasing attribute only runs the way of its rule's conclusion.
            `inconsistency` needs `prune=False`.
        prune: Whether to give the weighted rules. Otherwise it is the exact cover.
        max_rules: The most rules, up to 2,000. By default it is 12 for two classes, and 8 per class
            up to 400 for more. Of an exact cover, all are kept, or those of the highest support.
        max_conditions: The most attributes in a rule; by default 3, or any number in a cover.
        min_support: The fewest rows of its class that a rule covers; by default 2, or 1 in a cover.
        group: A column's name, or a value for each row, for rows that are not independent. They
            count as less evidence, and stay together in a fold. By default, it is found as in
            `select_attributes`; False says that there are no groups.
        cross_validate: Whether to induce rules anew in each fold, and report held-out figures.
        test: Other rows on which to report those figures instead: a path, a frame or a `Table`.
        folds: The number of folds; by default 5.
        seed: The seed of the folds.
        jobs: The number of threads. By default, there is one per core.

    Returns:
        The `Rules`. There may be none.

    Raises:
        InputError: The table has no nominal decision; `attributes`, `group` or the model names a
            column that cannot be used; a limit is out of range; `test` lacks the decision or an
            attribute in use; or options of validation do not go together.

    Notes:
        For n rows and m attributes, choosing one condition takes O(n·m) time. Memory is
        O(n·(m + r)) for r rules.

    See Also:
        `find_reduct`: finds a small set of attributes to induce rules from.
        `roughkit.sklearn.RuleClassifier`: offers these rules as a scikit-learn estimator.

    References:
        J. W. Grzymala-Busse, "LERS - a system for learning from examples based on rough sets",
        Intelligent Decision Support, Springer, 1992.

        J. Stefanowski, "The rough set based rule induction technique for classification problems",
        6th European Congress on Intelligent Techniques and Soft Computing, 1998.

        J. R. Quinlan, "Learning logical definitions from relations", Machine Learning 5, 1990.

        J. Błaszczyński, R. Słowiński and M. Szeląg, "Sequential covering rule induction algorithm
        for variable consistency rough set approaches", Information Sciences 181, 2011.

    Examples:
        >>> import roughkit as rk
        >>> rules = rk.induce_rules(rk.examples.golf())
        >>> [rule for rule in rules if rule.decision == "no"]
        [humidity = high and outlook = sunny → no, outlook = rain and wind = strong → no]
    """
    check_table(table)
    if cross_validate:
        refuse_options("does not go with `cross_validate`; give one", test=test is not None)
    else:
        refuse_options("needs `cross_validate`", folds=folds is not None, seed=seed or None)
    table, groups, *_ = with_groups(table, group)
    if hasattr(attributes, "objects"):
        rows = np.flatnonzero(np.isin(table.objects, attributes.objects))
        table, groups = table.subset(rows), None if groups is None else groups[rows]
    if not callable(attributes):
        table, attributes = table.keeping(getattr(attributes, "attributes", attributes)), None
    learn = RuleLearner(model or Model(), prune, max_rules, max_conditions, min_support, attributes)
    with threads(jobs):
        rules = learn(table, groups)
        if cross_validate:
            rules.validation = validate_by_folds(rules, table, learn, groups, folds, seed)
        elif test is not None:
            rules.validation = validate_on(rules, table, test, group)
    return rules


@dataclass(frozen=True)
class RuleLearner:
    """The options of `induce_rules`, as a function from a table and its groups to the rules."""

    model: Model
    prune: bool = True
    max_rules: int | None = None
    max_conditions: int | None = None
    min_support: int | None = None
    choose: Any = None

    def __post_init__(self) -> None:
        refuse_options("does not apply to rules", fuzzy=self.model.fuzzy)
        why = "does not apply to rules, which find thresholds; discretize the table to fix those"
        refuse_options(why, cuts=self.model.cuts or None)
        for name, *most in ("max_rules", _MOST_RULES), ("max_conditions",), ("min_support",):
            if getattr(self, str(name)) is not None:
                check_count(str(name), getattr(self, str(name)), *most)

    def __call__(self, table: Table, groups: Integers | None) -> Rules:
        """Induce the rules."""
        if self.choose:
            table = table.keeping(getattr(chosen := self.choose(table), "attributes", chosen))
        check_classes(table)
        if self.prune:
            self.model.check_no_inconsistency("weighted rules")
        is_exact = self.model.is_dominance and not self.prune
        distinct = table if groups is not None or is_exact else without_resampling(table)
        candidates, priors = Candidates(table, self.model), class_shares(table)
        searched = candidates if distinct is table else Candidates(distinct, self.model)
        intercepts = np.log(priors)
        if self.model.is_dominance:
            intercepts = _log_odds(np.cumsum(priors[:0:-1])[::-1])
        if is_cover := not self.prune or len(distinct) < _FEWEST_ROWS or len(priors) < 2:
            found = self._cover(distinct, searched)
        elif table.attributes:
            found, intercepts = self._weighted(distinct, searched, groups)
        else:
            found = []
        rules, is_covered = [], np.zeros(len(table), bool)
        for conclusion, own in groupby(sorted(found, key=_turn), lambda it: it.conclusion):
            describe = Describer(table, candidates, groups, conclusion, is_cover)
            for it in own:
                rows = candidates.covered(it.tests)
                rules.append((describe(it, rows), it.tests))
                is_covered |= rows
        kind = MonotoneRules if self.model.is_dominance else Rules
        return kind(table, rules, intercepts, covered=table.share(is_covered), is_cover=is_cover)

    def _weighted(
        self, table: Table, candidates: Candidates, groups: Integers | None
    ) -> tuple[list[Found], Floats]:
        evidence = Evidence(Grouped(table, groups), self.model, together=False)
        if not len(evidence.supported()):
            evidence.test_together()
        count = len((decision := table.required_decision()).values)
        usual = _RULES_FOR_TWO if count == 2 else min(_RULES_PER_CLASS * count, _USUAL_MOST)
        limits = Limits(
            self.max_rules or usual,
            self.max_conditions or _CONDITIONS,
            self.min_support or _SUPPORT,
        )
        p_values = np.array(list(evidence.p_values().values()))
        return weighted_rules(
            candidates,
            decision.codes - np.int64(1),
            table.relative_weights,
            groups,
            p_values,
            limits,
        )

    def _cover(self, table: Table, candidates: Candidates) -> list[Found]:
        """The rules of the cover that are within the limits, with their weights."""
        classes, weights = table.required_decision().codes - 1, table.relative_weights
        covers: Iterable[tuple[Union, list[list[Test]]]]
        if self.model.is_dominance:
            covers = cover_unions(table, self.model, candidates)
        else:
            labels = [Union(0, c) for c in range(classes.max() + 1)]
            job = lambda it: cover(candidates, it.holds(classes), weights)  # noqa: E731
            covers = zip(labels, map_jobs(job, labels, "Inducing rules"), strict=True)
        found, supports = [], []
        for conclusion, rules in covers:
            prior = table.share(concept := conclusion.holds(classes))
            for tests in rules:
                hits = concept[rows := candidates.covered(tests)]
                support, length = np.count_nonzero(hits), len(tests)
                if support >= (self.min_support or 0) and length <= (self.max_conditions or length):
                    masses = np.bincount(hits, None if weights is None else weights[rows], 2)
                    found.append(Found(conclusion, tests, _weight(conclusion, prior, *masses)))
                    supports.append(-support)
        return [found[r] for r in sorted(np.argsort(supports, kind="stable")[: self.max_rules])]


def _weight(conclusion: Union, prior: float, others: float, own: float) -> float:
    """The weight of a rule of the cover, from the weight of its rows outside and inside.

    For a class it is the smoothed odds ratio. For a union it lifts the odds from the prior's to the
    rule's own, so that the rule decides a row that only it covers.
    """
    if conclusion.direction:
        return max(0.0, math.log((own + 1) / (others + 1) * (1 - prior) / prior))
    return math.log((own / prior + _PRIOR_ROWS) / (others / max(1 - prior, 1e-12) + _PRIOR_ROWS))


def _log_odds(shares: Floats) -> Floats:
    return np.log(shares / (1 - shares))


def _turn(rule: Found) -> tuple[int, int]:
    """The classes come in their order. Upward unions come first, and the smaller first."""
    direction, place = rule.conclusion
    return -direction, place * (-direction or 1)
