"""The exact cover: rules for one class, one after another, until each of its rows is covered."""

import numpy as np

from roughkit.arrays import Codes, Floats, Integers, Mask
from roughkit.compiler import kernel
from roughkit.execution import map_slices, report
from roughkit.rules.candidates import ANY, GRANULE, ORDERED, VALUE, Candidates
from roughkit.rules.conditions import ABOVE, AMONG, AT_MOST, MISSING, OUTSIDE, Test, covered

_UNITS = 2**20
"""Weights become whole multiples of a small unit, so that sums and differences are exact."""


def cover(candidates: Candidates, concept: Mask, weights: Floats | None) -> list[list[Test]]:
    """The rules for the class whose rows `concept` flags, in the order in which they were found."""
    masses = np.ones(len(concept)) if weights is None else np.ceil(weights * _UNITS)
    goal, members, masses = concept.copy(), int(concept.sum()), masses.astype(np.int64)
    rules: list[tuple[list[Test], Mask]] = []
    while goal.any():
        report("Inducing rules", members - int(goal.sum()), members)
        rule, rows = [], np.flatnonzero(goal | ~concept)
        while not concept[rows].all() and (test := _best(candidates, rows, concept, masses)):
            rule.append(test)
            rows = rows.compress(test.passes(candidates.columns, rows))
        rule = without_spare(candidates, rule, concept)
        rules.append((rule, covered(rule, candidates.columns, len(concept)) & concept))
        goal &= ~rules[-1][1]
    times_covered = sum((rows for _, rows in rules), np.zeros(len(concept), int))
    kept = []
    for rule, rows in reversed(rules):
        if (times_covered[rows] > 1).all():
            times_covered -= rows
        else:
            kept.append(rule)
    return kept[::-1]


def without_spare(candidates: Candidates, rule: list[Test], concept: Mask) -> list[Test]:
    """Drop, first to last, each condition without which no further row of another class passes."""
    others = np.flatnonzero(~concept)
    fails = [~test.passes(candidates.columns, others) for test in rule]
    failed, kept = sum(fails, np.zeros(len(others), np.int32)), []
    for test, own in zip(rule, fails, strict=True):
        if (own & (failed == 1)).any():
            kept.append(test)
        else:
            failed -= own
    return kept


def _best(candidates: Candidates, rows: Integers, concept: Mask, masses: Integers) -> Test | None:
    """The test with the highest FOIL gain on some rows, or None if there is none.

    It must keep a row of the class and exclude another. Ties go to the earlier attribute.
    """
    codes, traits = candidates.codes, candidates.traits
    found, sides = np.zeros((len(codes), 4)), (concept[rows], masses[rows])

    def search(part: slice) -> None:
        tally = np.empty((traits[part, 0].max(), 2), np.int64)
        _search(codes[part], traits[part], rows, *sides, tally, found[part])

    map_slices(search, len(found), len(rows) + traits[:, 0].sum() / max(1, len(found)))
    if not found[:, 2].any():
        return None
    line = int(np.where(found[:, 2] > 0, found[:, 0], -np.inf).argmax())
    operator, code, following = found[line, 1:].astype(int).tolist()
    return candidates.test(line, operator, (code, following) if operator <= ABOVE else (code,))


@kernel
def _search(
    codes: Codes,
    traits: Integers,
    rows: Integers,
    is_positive: Mask,
    masses: Integers,
    tally: Integers,
    found: Floats,
) -> None:
    """Write each line's best test on `rows` into its row of `found`.

    `codes` and `traits` are those of `Candidates`. `is_positive` and the positive `masses` have an
    entry for each of `rows`, of which one must be positive. `tally` is scratch space with two
    columns and a row per code of the line that has the most.

    `found` must be zeroed. It gets the gain, the operator, the code and, for a threshold, the next
    higher code among `rows`. The code stays 0 if there is no candidate, and is 1 for 'is missing'.
    """
    for a in range(len(codes)):
        size, is_numeric, semantics = traits[a, 0], traits[a, 1] == ORDERED, traits[a, 2]
        for code in range(size):
            tally[code, 0] = tally[code, 1] = 0
        for i, x in enumerate(rows):
            tally[codes[a, np.uint64(x)], np.uint8(is_positive[i])] += masses[i]
        negatives = positives = 0
        for code in range(size):
            negatives, positives = negatives + tally[code, 0], positives + tally[code, 1]
        before = np.log(positives / (positives + negatives))
        # A missing value fails every comparison, except under the semantics 'any'.
        base_bad, base_good = (tally[0, 0], tally[0, 1]) if semantics == ANY else (0, 0)
        below_bad = below_good = previous = 0
        for code in range(size - (traits[a, 1] == GRANULE)):
            if not tally[code, 0] + tally[code, 1] or (not code and semantics != VALUE):
                continue
            first = (AT_MOST if is_numeric else AMONG) if code else MISSING
            for operator in range(first, first + (2 if code and (is_numeric or size > 3) else 1)):
                bad, good = (
                    (below_bad, below_good)
                    if operator <= ABOVE
                    else (tally[code, 0], tally[code, 1])
                )
                if operator % 2:  # the complement of the operator before it
                    bad, good = negatives - tally[0, 0] - bad, positives - tally[0, 1] - good
                bad, good = bad + base_bad, good + base_good
                if good and bad < negatives and (previous or operator > ABOVE):
                    gain = good * (np.log(good / (good + bad)) - before + 1e-9)
                    gain -= 1e-7 * masses[0] * (operator == OUTSIDE)
                    if not found[a, 2] or gain > found[a, 0]:
                        found[a, 0], found[a, 1], found[a, 3] = gain, operator, code
                        found[a, 2] = previous if operator <= ABOVE else code + (not code)
            if code:
                below_bad, below_good = below_bad + tally[code, 0], below_good + tally[code, 1]
                previous = code
