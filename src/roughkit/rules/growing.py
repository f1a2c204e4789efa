"""Growing the one rule that best explains the residuals of a class."""

import math
from typing import NamedTuple

import numpy as np

from roughkit.arrays import Codes, Floats, Integers, Mask
from roughkit.compiler import ZERO, inline, kernel
from roughkit.rules.candidates import ANY, GRANULE, NOMINAL, ORDERED, VALUE, Candidates
from roughkit.rules.conditions import ABOVE, AMONG, AT_MOST, MISSING, OUTSIDE
from roughkit.rules.tallies import Tallies

_MOST_BINS, _MOST_LABELS = 32, 4
_LABEL_PRICE = 1.5
"""An attribute's evidence says little about which of its labels matter, so they cost more."""
_RIDGE, _TIE = 1.0, 1e-9
_SCORE, _PAID, _OPERATOR, _CODES = range(4)

_Limits = tuple[float, float, float, float]
"""The variance of all rows, the least support, a line's rate, and its description length."""


class Step(NamedTuple):
    """A condition on a line of `Candidates`, with its price in nats."""

    line: int
    operator: int
    codes: tuple[int, ...]
    price: float


class Grown(NamedTuple):
    """Some conditions, and their gain in log-likelihood less their price."""

    score: float
    steps: list[Step]


class Grower:
    """Finds a rule of at most `longest` attributes that covers `least` rows of its class.

    A condition's gain must pay a share of its description length: its attribute's entry in `rates`.
    """

    def __init__(self, candidates: Candidates, rates: Floats, longest: int, least: int) -> None:
        self._codes, self._traits, self._owners = (
            candidates.codes,
            candidates.traits,
            candidates.owners,
        )
        self._longest, self._least, self._rates = longest, float(least), rates[self._owners]
        self._rows, self._lines = np.arange(candidates.size), np.arange(len(self._codes))
        self._is_ordered = self._traits[:, 1] == ORDERED
        # Neighbouring values share a bin, until the thresholds of the final rule are placed.
        bits = np.ceil(np.log2(np.maximum((self._traits[:, 0] - 1) / _MOST_BINS, 1)))
        self._shifts = bits.astype(np.int64) * self._is_ordered
        self._tallies = Tallies(self._codes, self._traits[:, 0], self._shifts)
        self._sums, self._limits = np.ones((candidates.size, 4)), (0.0, 0.0, 0.0)
        self._found = np.empty((len(self._lines), _CODES + _MOST_LABELS))
        self._directions = self._ways = np.array(candidates.directions, np.int64)[self._owners]
        self._picked = np.empty(_MOST_LABELS)

    def aim(self, residuals: Floats, variances: Floats, concept: Mask, direction: int) -> None:
        """Set what is to be explained, row by row, and the direction of a union or 0."""
        self._ways = direction * self._directions
        self._sums[:, 0], self._sums[:, 1], self._sums[:, 2] = residuals, variances, concept
        self._limits = float(variances.sum()), self._least, math.log(max(1, len(self._lines)))

    def grow(self) -> Grown | None:
        """Add the best condition while it pays; then choose the earlier ones again."""
        if not (rule := self._best([])):
            return None
        while (longer := self._best(rule.steps)) and longer.score > rule.score + _TIE:
            rule = longer
        for step in rule.steps[:-1]:
            other = self._best([it for it in rule.steps if it != step])
            rule = other if other and other.score > rule.score + _TIE else rule
        return rule

    def sharpened(self, rule: Grown) -> Grown:
        """The rule with each threshold placed among all values, not only between bins."""
        for step in rule.steps:
            if step.operator <= ABOVE and self._shifts[step.line] and step in rule.steps:
                place, others = rule.steps.index(step), [it for it in rule.steps if it != step]
                own, only = slice(step.line, step.line + 1), self._lines[:1]
                values = Tallies(self._codes[own], self._traits[own, 0], 0 * only)
                values.count(only, self._passing(others), self._sums)
                found = self._found[self._scan(values, own, only)]
                if found[_OPERATOR] == step.operator and found[_SCORE] > -np.inf:
                    score, (*steps, last) = self._with(others, step.line, found)
                    rule = Grown(score, [*steps[:place], last, *steps[place:]])
        return rule

    def _best(self, steps: list[Step]) -> Grown | None:
        """The best rule with one more condition. On a number, that may be a second threshold."""
        used, rows = {it.line for it in steps}, self._passing(steps)
        if len({self._owners.item(it) for it in used}) < self._longest:
            closed = [it for it in used if not self._is_ordered[it]]
            lines = (
                self._lines[np.bincount(closed, minlength=len(self._lines)) == 0]
                if closed
                else self._lines
            )
            self._tallies.count_all(rows, self._sums)
        else:
            lines = np.array(sorted(it for it in used if self._is_ordered[it]), np.int64)
            self._tallies.count(lines, rows, self._sums)
        best = self._scan(self._tallies, slice(None), lines)
        if not len(lines) or self._found[best, _SCORE] == -np.inf:
            return None
        return self._with(steps, best, self._found[best])

    def _with(self, steps: list[Step], line: int, found: Floats) -> Grown:
        score, price, operator, *codes = found.tolist()
        step = Step(line, int(operator), tuple(int(it) for it in codes if it), price)
        steps = [it for it in steps if it[:2] != step[:2]]  # a tighter threshold replaces the old
        return Grown(score - sum(it.price for it in steps), [*steps, step])

    def _passing(self, steps: list[Step]) -> Integers:
        rows = self._rows
        for line, operator, codes, _ in steps:
            kept, own = (
                np.empty_like(rows),
                np.array(codes[: 1 if operator <= ABOVE else None], np.int64),
            )
            rows = kept[
                : _keep(self._codes[line], self._traits[line, 2], operator, own, rows, kept)
            ]
        return rows

    def _scan(self, tallies: Tallies, own: slice, lines: Integers) -> int:
        """The best of `lines`, which count within `own`. Its condition goes into `_found`."""
        bins = tallies.totals, tallies.firsts, tallies.shifts
        return _scan(
            *bins,
            self._traits[own],
            self._rates[own],
            self._ways[own],
            lines,
            self._limits,
            self._picked,
            self._found,
        )


@kernel
def _keep(
    codes: Codes, semantics: int, operator: int, own: Integers, rows: Integers, kept: Integers
) -> int:
    """Write to `kept` those of `rows` whose code passes a test on the codes `own`; count them."""
    count, if_missing = 0, operator == MISSING or semantics == ANY
    is_negated = operator in (ABOVE, OUTSIDE)
    for x in rows:
        code, is_inside = codes[np.uint64(x)], False
        for other in own:
            is_inside |= code <= other if operator <= ABOVE else code == other
        kept[count] = x
        count += is_inside != is_negated if code else if_missing
    return count


@inline
def _gain(residual: float, variance: float, members: float, limits: _Limits) -> float:
    """The rise in log-likelihood from a weight on some rows, with a Poisson tail as Bernstein's."""
    if residual <= 0 or members < limits[1]:
        return -np.inf
    spread = max(0.0, variance * (1 - variance / limits[0]))
    return residual * residual / (2 * (spread + residual / 3 + _RIDGE))


@inline
def _offer(found: Floats, gain: float, length: float, operator: int, limits: _Limits) -> bool:
    """Keep a condition in `found` if it is the best so far; the caller then writes its codes."""
    if not gain - limits[2] * length > found[_SCORE] + 1e-12:
        return False
    found[_SCORE], found[_PAID], found[_OPERATOR] = (
        gain - limits[2] * length,
        limits[2] * length,
        operator,
    )
    for place in range(_CODES, len(found)):
        found[place] = 0
    return True


@kernel
def _scan(
    totals: Floats,
    firsts: Integers,
    shifts: Integers,
    traits: Integers,
    rates: Floats,
    ways: Integers,
    lines: Integers,
    shared: tuple[float, float, float],
    picked: Floats,
    found: Floats,
) -> int:
    """Write the best condition on each of `lines` to its row of `found`, and return the best line.

    The first three arguments are those of `Tallies`, whose totals are used up. They sum the rows'
    residuals, their variances, and the members of the class. `shared` holds the `_Limits` other
    than the rate, and `picked` is scratch. A line without a condition gets the score -inf. Where
    `ways` is 1, a line offers only the side above a threshold, and where it is -1 the other.
    """
    top = lines[0] if len(lines) else 0
    for a in lines:
        shift, tally, best = shifts[a], totals[firsts[a] : firsts[a + 1]], found[a]
        limits, size = (shared[0], shared[1], rates[a], shared[2]), len(tally)
        best[_SCORE] = -np.inf
        g = h = n = 0.0  # the sums of the known values
        for b in range(1, size):
            g, h, n = g + tally[b, 0], h + tally[b, 1], n + tally[b, 2]
            tally[b, 3] = 0.0  # from here on it marks the labels that are picked
        if traits[a, 2] == VALUE:
            _offer(
                best,
                _gain(tally[0, 0], tally[0, 1], tally[0, 2], limits),
                limits[3],
                ZERO + MISSING,
                limits,
            )
        if traits[a, 2] != ANY:  # missing values fail either side
            tally[0, 0] = tally[0, 1] = tally[0, 2] = 0.0
        if traits[a, 1] == ORDERED:
            _scan_thresholds(tally, size, shift, traits[a, 0], ways[a], (g, h, n), limits, best)
        else:
            _scan_labels(tally, size, traits[a, 1], (g, h, n), limits, picked, best)
        if best[_SCORE] > found[top, _SCORE] + _TIE:
            top = a
    return top


@inline
def _scan_thresholds(
    tally: Floats,
    size: int,
    shift: int,
    codes: int,
    way: int,
    known: tuple[float, float, float],
    limits: _Limits,
    best: Floats,
) -> None:
    """Offer the sides of each threshold that `way` allows, as the codes just below and above it."""
    length = limits[3] + np.log(max(1, min(codes - 2, _MOST_BINS))) / 2
    g = h = n = 0.0
    previous = 0
    for b in range(1, size):
        if not tally[b, 1]:
            continue
        for operator in range(AT_MOST + (way > 0), ABOVE + (way >= 0) if previous else AT_MOST):
            side = (g, h, n) if operator == AT_MOST else (known[0] - g, known[1] - h, known[2] - n)
            gain = _gain(
                side[0] + tally[0, 0], side[1] + tally[0, 1], side[2] + tally[0, 2], limits
            )
            if _offer(best, gain, length, operator, limits):
                best[_CODES], best[_CODES + 1] = previous << shift, ((b - 1) << shift) + 1
        g, h, n, previous = g + tally[b, 0], h + tally[b, 1], n + tally[b, 2], b


@inline
def _scan_labels(
    tally: Floats,
    size: int,
    kind: int,
    known: tuple[float, float, float],
    limits: _Limits,
    picked: Floats,
    best: Floats,
) -> None:
    """Offer the few labels with the highest mean residual, and all but those with the lowest."""
    labels = size - 1
    for operator in range(AMONG, OUTSIDE + (kind == NOMINAL and labels > 2)):
        sign, length, g, h, n = 1 if operator == AMONG else -1, limits[3], 0.0, 0.0, 0.0
        for count in range(min(len(picked), max(1, (labels - (operator == OUTSIDE)) // 2))):
            top, highest = 0, -np.inf
            for b in range(1, size - (kind == GRANULE)):
                mean = sign * tally[b, 0] / (tally[b, 1] + _RIDGE)
                if tally[b, 1] and tally[b, 3] != operator and mean > highest:
                    top, highest = b, mean
            if not top:
                break
            picked[count], tally[top, 3] = top, operator
            g, h, n = g + tally[top, 0], h + tally[top, 1], n + tally[top, 2]
            length += _LABEL_PRICE * np.log(max(1, labels - 1) / (count + 1))
            side = (g, h, n) if operator == AMONG else (known[0] - g, known[1] - h, known[2] - n)
            gain = _gain(
                side[0] + tally[0, 0], side[1] + tally[0, 1], side[2] + tally[0, 2], limits
            )
            if _offer(best, gain, length, operator, limits):
                for place in range(count + 1):
                    best[_CODES + place] = picked[place]
