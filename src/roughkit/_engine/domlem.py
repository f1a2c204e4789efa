"""VC-DomLEM: covering the lower approximation of each union with rules (Błaszczyński et al., 2011).

A condition is "in the granule of this value on this attribute". On a criterion that is "at least as
good as", or its mirror image.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from roughkit._engine import bits, simd
from roughkit._engine.bits import ONE
from roughkit._engine.cones import Side
from roughkit._engine.intervals import EXCEPTIONS, HIGH, LOW, AttributeRelations, alike
from roughkit.arrays import Codes, Floats, Integers, Mask, Words
from roughkit.compiler import inline, kernel
from roughkit.execution import map_slices, report

_CELLS_PER_CALL, _RULES_PER_CALL = 20_000_000, 64
_UNITS = 2**20
"""Weights become whole multiples of a small unit, so that sums and ties are exact."""
_OUTSIDE, _INSIDE, _EARLIEST = range(3)
_NEVER, _TOP = 2**62, 2**31 - 1


class _Union(NamedTuple):
    """What a search for the rules of one union reads, for each distinct row or attribute."""

    relations: AttributeRelations
    is_criterion: Mask
    is_graded: Mask
    """The criteria on which a condition is "the grade is at least so much"."""
    grades: Codes
    first: Integers
    masses: Integers
    """A line for the rows' mass outside the union, and one for their mass inside it."""
    is_forbidden: Mask
    """The rows outside both the union and the cones of its lower approximation."""
    allowance: int


class _Scratch(NamedTuple):
    """The state of one rule. It has an entry for every row, so that the loops are vectorized.

    Attributes:
        masses: Those of the union, with 0 for the rows that the rule does not cover.
        seeds: 1 for the rows from which the rule can take a value, and else 0.
        failures: How many of its conditions each row fails.
        tally: Sums by code.
    """

    masses: Integers
    seeds: Codes
    failures: Codes
    tally: Integers


class _Found(NamedTuple):
    """Some rules, each on a line.

    Attributes:
        bases: Per attribute, the row whose value gives the condition, or -1 for no condition.
        turns: Per attribute, when its condition was added.
        masses: The covered mass outside the union, and that inside it.
    """

    bases: Integers
    turns: Integers
    masses: Integers


def dominance_rules(
    side: Side, unions: Iterable[tuple[Mask, Mask, Mask]], share: Fraction
) -> Iterator[list[list[tuple[int, int]]]]:
    """Yield the rules of each of one side's unions, as the attribute and code of each condition.

    The unions must come smallest first. Each is given by three sets of distinct rows: its members,
    its lower approximation, and the rows that no rule may cover.
    """
    relations, directions = side.encoded.relations, side.thresholds().directions
    ways = side.direction * np.array(
        [directions.get(it, 0) for it in side.table.attributes], np.int32
    )
    about = relations, ways != 0, *_grades(side, ways), side.rows.first
    weights = np.ceil(side.weights * _UNITS).astype(np.int64) if side.is_weighted else side.weights
    slack = 1 + Fraction(side.is_weighted, 10**6)
    kept, shares = np.empty((0, side.width, 2), np.int32), np.empty(0)
    for members, lower, is_forbidden in unions:
        masses = np.array([weights * ~members, weights * members])
        allowance = int(share * slack * (outside := int(masses[_OUTSIDE].sum())))
        union = _Union(*about, masses, is_forbidden, allowance)
        found = _cover(union, lower)
        ranges, own = _ranges(relations, found.bases), found.masses[:, _OUTSIDE] / outside
        is_new = _are_minimal(ranges, own, kept, shares)
        kept, shares = np.concatenate((kept, ranges[is_new])), np.append(shares, own[is_new])
        codes = relations.codes[np.arange(side.width), found.bases[is_new]].tolist()
        turns = np.where(found.bases < 0, side.width, found.turns)[is_new]
        lengths = (turns < side.width).sum(axis=1).tolist()
        yield [
            [(a, own[a]) for a in order[:length]]
            for own, order, length in zip(codes, turns.argsort().tolist(), lengths, strict=True)
        ]


def _grades(side: Side, ways: Codes) -> tuple[Mask, Codes]:
    """Which attributes have grades; and the grades, which rise along the cones from 1 up.

    A missing value has the grade `_TOP` if it meets every condition, and 0 if it meets none. Where
    it is a value of its own, the attribute has no grades.
    """
    codes, starts, intervals, _, _ = side.encoded.relations
    starts, counts = starts[:-2], np.diff(starts)[:-1].astype(np.int32)
    grades = np.where(ways[:, None] > 0, codes[:-1], counts[:, None] - codes[:-1])
    missing = (_TOP * (intervals[starts, EXCEPTIONS] > 0)).astype(np.int32)
    is_value = (side.encoded.counts[starts] > 0) & (intervals[starts, HIGH] < starts + counts)
    return (ways != 0) & ~is_value, np.where(codes[:-1], grades, missing[:, None])


def _cover(union: _Union, lower: Mask) -> _Found:
    """Rules that cover a lower approximation, none of which it can spare."""
    width, size = len(union.is_criterion), len(lower)
    most = int(np.diff(union.relations.starts).max())
    seeds, failures = np.empty((2, size), np.int32)
    scratch = _Scratch(union.masses.copy(), seeds, failures, np.empty((most + 1, 3), np.int64))
    step = int(np.clip(_CELLS_PER_CALL // (size * (1 + width)), 1, _RULES_PER_CALL))
    goal, times, parts = lower.copy(), np.zeros(size, np.int32), list[Any]()
    covers, total = np.empty((step, size), bool), int(np.count_nonzero(lower))
    while not parts or goal.any():
        report("Inducing rules", total - int(np.count_nonzero(goal)), total)
        found = _Found(*(np.empty((step, it), np.int64) for it in (width, width, 2)))
        count = _grow_rules(union, goal, scratch, found, covers, times)
        parts.append([*(it[:count] for it in found), bits.pack(covers[:count] & lower)])
    bases, turns, masses, covers = map(np.concatenate, zip(*parts, strict=True))
    is_needed = np.ones(len(bases), bool)
    _drop_spare(np.lexsort((-masses[:, _OUTSIDE], masses[:, _INSIDE])), covers, times, is_needed)
    return _Found(bases[is_needed], turns[is_needed], masses[is_needed])


def _ranges(relations: AttributeRelations, bases: Integers) -> Codes:
    """Per rule and attribute, the interval of values that pass."""
    attributes = np.arange(bases.shape[1])
    values = relations.starts[attributes] + relations.codes[attributes, bases]
    everything = np.array([-1, len(relations.intervals)], np.int32)
    return np.where(bases[..., None] < 0, everything, relations.intervals[values, :EXCEPTIONS])


def _are_minimal(ranges: Codes, shares: Floats, others: Codes, theirs: Floats) -> Mask:
    """For each rule, whether none of the others is as general and covers no greater share."""
    found = np.ones(len(ranges), bool)
    map_slices(
        lambda it: _mark_implied(ranges[it], shares[it], others, theirs, found[it]),
        len(ranges),
        4 * len(others),
    )
    return found


@kernel
def _mark_implied(
    ranges: Codes, shares: Floats, others: Codes, theirs: Floats, found: Mask
) -> None:
    """Clear found[r] if one of the `others` contains ranges[r], with at most its share."""
    for r in range(len(ranges)):
        for s in range(len(others)):
            for a in range(ranges.shape[1]):
                if others[s, a, LOW] > ranges[r, a, LOW] or others[s, a, HIGH] < ranges[r, a, HIGH]:
                    break
            else:
                found[r] &= theirs[s] > shares[r]


@kernel
def _drop_spare(order: Integers, covers: Words, times: Codes, is_needed: Mask) -> None:
    """Drop each rule in `order` all of whose rows, in `covers`, are covered several `times`."""
    for r in order:
        is_needed[r] = False
        for turn in range(2):  # first look for a row that needs it; then, if none does, drop it
            for w in range(0 if is_needed[r] else covers.shape[1]):
                word = covers[r, w]
                while word:
                    x, word = 64 * w + simd.lowest(word), word & (word - ONE)
                    is_needed[r] |= (times[x] == 1) & (not turn)
                    times[x] -= turn


@kernel
def _grow_rules(
    union: _Union, goal: Mask, scratch: _Scratch, found: _Found, covers: Mask, times: Codes
) -> int:
    """Write rules into `found` until it is full or `goal` is empty, and return their number.

    The rows that rule r covers are set in covers[r], counted in `times`, and cleared in `goal`.
    """
    failures, others, members = scratch.failures, union.masses[_OUTSIDE], union.masses[_INSIDE]
    for r in range(len(found.bases)):
        if not _add_conditions(union, goal, scratch, found.bases[r], found.turns[r]):
            return r
        _drop_conditions(union, found.bases[r], failures)
        outside, inside, own = 0, 0, covers[r]
        for x in range(len(goal)):
            own[x] = passes = failures[x] == 0
            outside, inside = outside + others[x] * passes, inside + members[x] * passes
            goal[x], times[x] = goal[x] & (not passes), times[x] + passes
        found.masses[r, _OUTSIDE], found.masses[r, _INSIDE] = outside, inside
    return len(found.bases)


@inline
def _add_conditions(
    union: _Union, goal: Mask, scratch: _Scratch, bases: Integers, turns: Integers
) -> bool:
    """Add the best condition until the rule is acceptable. It is False if `goal` is empty."""
    masses, seeds, failures, _ = scratch
    left = 0
    for x in range(len(goal)):
        seeds[x], failures[x], left = goal[x], 0, left + goal[x]
    for a in range(len(bases)):
        bases[a] = turns[a] = -1
    for turn in range(len(bases) if left else 0):
        if _is_acceptable(union, failures):
            break
        for k in _OUTSIDE, _INSIDE:
            for x in range(len(goal)):
                masses[k, x] = union.masses[k, x] * (failures[x] == 0)
        best, chosen = (_NEVER, 0, -1), -1
        for a in range(len(bases)):
            if bases[a] < 0:
                if union.is_graded[a]:
                    own = _best_grade(union.grades[a], scratch, best[0])
                else:
                    own = _best_value(union, a, scratch)
                if own[:2] < best[:2]:
                    best, chosen = own, a
        if chosen < 0:
            break
        bases[chosen], turns[chosen] = best[2], turn
        _count_failures(union, chosen, best[2], 1, failures)
        # A tolerance is not transitive, so later seeds must have this very value, or none.
        codes, is_free = union.relations.codes[chosen], union.is_criterion[chosen]
        code = codes[best[2]]
        for x in range(len(goal)):
            seeds[x] &= (failures[x] == 0) & (is_free | (codes[x] == code) | (codes[x] == 0))
    return left > 0


@inline
def _is_acceptable(union: _Union, failures: Codes) -> bool:
    """Whether the rows without failures stay within the allowance, and none is forbidden."""
    others, outside, forbidden = union.masses[_OUTSIDE], 0, 0
    for x in range(len(failures)):
        outside += others[x] * (failures[x] == 0)
        forbidden += union.is_forbidden[x] & (failures[x] == 0)
    return outside <= union.allowance and not forbidden


@inline
def _best_grade(grades: Codes, scratch: _Scratch, rival: int) -> tuple[int, int, int]:
    """`_best_value` for an attribute with grades. It gives up if its mass exceeds the `rival`.

    The highest grade of a seed covers least outside. The best is the lowest that covers no more.
    """
    seeds, others, members = scratch.seeds, scratch.masses[_OUTSIDE], scratch.masses[_INSIDE]
    zero, outside, inside = np.int32(0), 0, 0
    highest = below = zero
    for x in range(len(grades)):
        highest = max(highest, grades[x] if seeds[x] & (grades[x] != _TOP) else zero)
    for x in range(len(grades)):
        outside += others[x] if grades[x] >= highest else 0
    if not highest or outside > rival:
        return _NEVER, 0, -1
    for x in range(len(grades)):
        below = max(below, grades[x] if (others[x] > 0) & (grades[x] < highest) else zero)
    lowest, seed = highest, 0
    for x in range(len(grades)):
        lowest = min(lowest, grades[x] if seeds[x] & (grades[x] > below) else highest)
    for x in range(len(grades)):
        inside += members[x] if grades[x] >= lowest else 0
        seed = max(seed, x if grades[x] == lowest else 0)
    return outside, -inside, seed


@inline
def _best_value(union: _Union, a: int, scratch: _Scratch) -> tuple[int, int, int]:
    """The best condition on one attribute: its mass outside, minus that inside, and its base row.

    Ties go to the earlier seed. If no seed's value excludes anything, the mass is `_NEVER`.
    """
    masses, seeds, _, tally = scratch
    codes, starts, intervals, exception_starts, exception_sets = union.relations
    start, count = starts[a], starts[a + 1] - starts[a]
    for code in range(count + 1):
        tally[code, _OUTSIDE] = tally[code, _INSIDE] = 0
        tally[code, _EARLIEST] = -1
    for x, code in enumerate(codes[a]):
        tally[code + 1, _OUTSIDE] += masses[_OUTSIDE, x]
        tally[code + 1, _INSIDE] += masses[_INSIDE, x]
        other = tally[code, _EARLIEST]
        if seeds[x] and (other < 0 or union.first[x] < union.first[other]):
            tally[code, _EARLIEST] = x
    for code in range(count):
        tally[code + 1, _OUTSIDE] += tally[code, _OUTSIDE]
        tally[code + 1, _INSIDE] += tally[code, _INSIDE]
    best, earliest, last, more = (_NEVER, 0, -1), _NEVER, 0, (0, 0)
    for code in range(count):
        seed = tally[code, _EARLIEST]
        low, high = intervals[start + code, LOW] - start, intervals[start + code, HIGH] - start
        exceptions = intervals[start + code, EXCEPTIONS]
        if seed < 0 or (not code and high == count):  # a missing value that constrains nothing
            continue
        flags = exception_starts[a] + (exceptions - 1) * count
        if exceptions != last:
            last, more = exceptions, (0, 0)
            for it in range(count if exceptions else 0):
                if exception_sets[flags + it]:
                    more = (
                        more[0] + tally[it + 1, _OUTSIDE] - tally[it, _OUTSIDE],
                        more[1] + tally[it + 1, _INSIDE] - tally[it, _INSIDE],
                    )
        if exceptions and exception_sets[flags + code]:  # the set is the whole granule
            low = high
        own = (
            more[0] + tally[high, _OUTSIDE] - tally[low, _OUTSIDE],
            tally[low, _INSIDE] - tally[high, _INSIDE] - more[1],
        )
        if own < best[:2] or (own == best[:2] and union.first[seed] < earliest):
            best, earliest = (own[0], own[1], seed), union.first[seed]
    return best


@inline
def _drop_conditions(union: _Union, bases: Integers, failures: Codes) -> None:
    """Drop, in column order, each condition without which the rule stays acceptable.

    `failures` is kept up to date.
    """
    for a in range(len(bases)):
        if bases[a] >= 0:
            _count_failures(union, a, bases[a], -1, failures)
            if _is_acceptable(union, failures):
                bases[a] = -1
            else:
                _count_failures(union, a, bases[a], 1, failures)


@inline
def _count_failures(union: _Union, a: int, base: int, step: int, failures: Codes) -> None:
    """Add `step` to the entry of each row that fails a condition."""
    grades, least = union.grades[a], union.grades[a, base]
    for x in range(len(failures) if union.is_graded[a] else 0):  # apart, so that it is vectorized
        failures[x] += step * (grades[x] < least)
    for x in range(0 if union.is_graded[a] else len(failures)):
        failures[x] += step * (not alike(union.relations, a, base, x))
