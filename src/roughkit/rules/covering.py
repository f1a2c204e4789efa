"""Sequential covering as in LEM2 (Grzymala-Busse, 1992), with MODLEM's thresholds.

For one class, a rule grows until it covers no row of another class. Its redundant conditions are
dropped, and its rows are removed from those still to be covered. At the end, redundant rules are
dropped. As in MODLEM (Stefanowski, 1998), numeric thresholds are chosen while a rule grows. With
pruning, conditions and rules must also have enough evidence for their description length.
"""

import math

import numpy as np

from roughkit.arrays import Floats, Integers, Mask
from roughkit.execution import report
from roughkit.rules.conditions import Test, Tests

BALANCE = 0.5
"""The rows of a rare class are weighted by the odds against it, to this power."""
# The evidence that a condition, a tail of conditions or a rule needs, as a share of its
# description length. A rule needs `_RULE_PENALTY` nats more.
_CONDITION_SHARE, _TAIL_SHARE, _RULE_SHARE = 0.6, 0.6, 0.85
_LATER_RULE_SHARE, _RULE_PENALTY = 0.6, 2.5
_MOST_FAILURES = 2
_LONGEST = 20
_FULL_PRICE_ROWS = 100
_ROUNDING = 1e-9
_UNIT = 2.0**-20


class _Sides:
    """The rows of one class and the others, counted as evidence.

    Under weights, each side counts as its effective number of rows (Kish), shared out by weight,
    but no row counts as more than one. The masses are whole multiples of a small unit, so that sums
    and differences are exact.
    """

    def __init__(self, concept: Mask, weights: Floats | None) -> None:
        self.concept, self.masses, self._unit = concept, np.ones(len(concept), np.int64), 1.0
        totals = np.bincount(concept, weights, 2)
        if weights is not None:
            scales = totals / np.maximum(np.bincount(concept, weights**2, 2), 1e-300)
            self.masses = np.ceil(np.minimum(weights * scales[concept * 1], 1) / _UNIT).astype(
                np.int64
            )
            self._unit = _UNIT
        self.others, self.members = self.count(slice(None))
        self.odds_against = totals[0] / totals[1]
        self.tilt = self.others / self.members / self.odds_against if self.others else 1.0
        """The factor that turns odds between counts into odds between weights."""

    def count(self, rows: Integers | slice) -> tuple[float, float]:
        """How much some rows count outside the class, and inside it."""
        masses = None if self._unit == 1 else self.masses[rows]
        bad, good = (np.bincount(self.concept[rows], masses, 2) * self._unit).tolist()
        return bad, good


def cover(tests: Tests, concept: Mask, weights: Floats | None, *, prune: bool) -> list[list[Test]]:
    """The rules for the class whose rows `concept` flags, in the order in which they were found."""
    size, members, sides = len(concept), int(concept.sum()), _Sides(concept, weights)
    weight = sides.tilt * (max(1.0, sides.odds_against) ** BALANCE if prune else 1.0)
    strictness = min(1, size / _FULL_PRICE_ROWS) ** 2 * prune
    goal, failures = concept.copy(), 0
    rules: list[tuple[list[Test], Mask]] = []
    while goal.any() and failures < _MOST_FAILURES:
        report("Inducing rules", members - int(goal.sum()), members)
        in_play = goal | ~concept
        rule = _grow(tests, in_play, sides, weight, _LONGEST if prune else math.inf)
        rule = _shorten(tests, rule, in_play, sides, strictness * _TAIL_SHARE)
        rule, covered = _trim(tests, rule, in_play, sides, strictness * _CONDITION_SHARE)
        (bad, good), (_, all_covered), (_, left) = (
            sides.count(np.flatnonzero(it)) for it in (covered & in_play, covered, goal)
        )
        # The rule needs evidence both among the uncovered rows and among all rows.
        evidence = min(
            _evidence(own, bad, all_good - own, sides.others - bad)
            for own, all_good in ((good, left), (all_covered, sides.members))
        )
        share = _LATER_RULE_SHARE if rules else _RULE_SHARE  # noise rarely yields a first rule
        price = strictness * (share * sum(map(tests.price, rule)) + _RULE_PENALTY)
        is_main = not bad and 2 * good > sides.members
        if not prune or is_main or (rule and weight * good > bad and evidence > price):
            rules.append((rule, covered & concept))
        else:
            failures += 1
        goal &= ~covered
    times_covered = sum((rows for _, rows in rules), np.zeros(size, int))
    kept = []
    for rule, rows in reversed(rules):
        if (times_covered[rows] > 1).all():
            times_covered -= rows
        else:
            kept.append(rule)
    return kept[::-1]


def _grow(tests: Tests, in_play: Mask, sides: _Sides, weight: float, longest: float) -> list[Test]:
    """Add the best test until the rule covers only the class, is `longest` long, or has no test."""
    rule: list[Test] = []
    rows = np.flatnonzero(in_play)
    while (
        len(rule) < longest
        and not sides.concept[rows].all()
        and (test := tests.best(rows, sides.concept, sides.masses, weight))
    ):
        rule.append(test)
        rows = rows.compress(test.passes(tests.rows, rows))
    return rule


def _shorten(
    tests: Tests, rule: list[Test], in_play: Mask, sides: _Sides, strictness: float
) -> list[Test]:
    """Cut off the longest tail of conditions whose joint gain in purity could be chance."""
    rows, counts = np.flatnonzero(in_play), []
    for test in rule:
        rows = rows.compress(test.passes(tests.rows, rows))
        counts.append(sides.count(rows))
    for length, (bad_before, good_before) in enumerate(counts[:-1], 1):
        bad, good = counts[-1]
        evidence = _evidence(good, bad, good_before - good, bad_before - bad)
        if evidence < strictness * sum(map(tests.price, rule[length:])):
            return _shorten(tests, rule[:length], in_play, sides, strictness)
    return rule


def _trim(
    tests: Tests, rule: list[Test], in_play: Mask, sides: _Sides, strictness: float
) -> tuple[list[Test], Mask]:
    """Drop the weakest condition while its effect could be chance; also return the rows covered."""
    fails = [~test.passes(tests.rows) for test in rule]
    failed = sum(fails, np.zeros(len(in_play), np.int16))
    while rule:
        near = np.flatnonzero(in_play & (failed <= 1))
        bad, good = sides.count(near[failed[near] == 0])
        margins = []
        for test, own in zip(rule, fails, strict=True):
            bad_out, good_out = sides.count(near[own[near]])
            evidence = _evidence(good, bad, good_out, bad_out)
            if not strictness and bad_out:  # without pruning, drop only redundant conditions
                evidence = math.inf
            margins.append(evidence - strictness * tests.price(test))
        weakest = len(rule) - 1 - int(np.argmin(margins[::-1]))
        if margins[weakest] > _ROUNDING:
            break
        del rule[weakest]
        failed -= fails.pop(weakest)
    return rule, failed == 0


def _evidence(good: float, bad: float, good_out: float, bad_out: float) -> float:
    """The log-likelihood ratio, in nats, that the covered rows are purer than the excluded ones."""
    if good * bad_out <= good_out * bad:
        return 0.0
    return _mixing(good + good_out, bad + bad_out) - _mixing(good, bad) - _mixing(good_out, bad_out)


def _mixing(good: float, bad: float) -> float:
    """The entropy of two counts in nats, times their sum."""
    return sum(count * math.log((good + bad) / count) for count in (good, bad) if count)
