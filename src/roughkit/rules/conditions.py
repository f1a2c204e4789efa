"""Conditions on one attribute, and the search for the best next one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from roughkit.arrays import Codes, Floats, Integers, Mask
from roughkit.compiler import kernel
from roughkit.data.aligned import Rows
from roughkit.data.column import Column
from roughkit.data.scale import Threshold, differences, exact, spell
from roughkit.execution import map_slices

OPERATORS = ("≤", ">", "=", "≠", "is missing")
_AT_MOST, _ABOVE, _EQUAL, _UNEQUAL, _MISSING = range(5)
_COUNTED_GAP = 10
"""Between whole numbers this close, a threshold is a whole number, as between ranks."""
_SEMANTICS = {"unknown": 0, "any": 1, "value": 2}


@dataclass(frozen=True)
class Condition:
    """A condition of a decision rule: one attribute compared with one value.

    Attributes:
        attribute: The name of the attribute.
        operator: '≤' or '>' for a numeric attribute, '≤' or '≥' for an ordinal one, '=' or '≠' for
            a nominal one, or 'is missing'.
        value: The threshold, level or category, in the table's own values. It is None for 'is
            missing'.

    Examples:
        >>> import roughkit as rk
        >>> rk.induce_rules(rk.examples.golf())[0].conditions[0]
        Condition(attribute='humidity', operator='=', value='high')
    """

    attribute: str
    operator: str
    value: Any

    def __str__(self) -> str:
        value = spell(self.value) if self.operator in OPERATORS[:_EQUAL] else self.value
        return f"{self.attribute} {self.operator}" + ("" if value is None else f" {value}")


@dataclass(frozen=True)
class Test:
    """The internal form of a condition, which compares the codes of one column of some `Rows`.

    Attributes:
        line: The index of the column.
        operator: An index into `OPERATORS`.
        code: The code of the category, or the highest code that is not above the threshold.
        threshold: The threshold of a numeric condition, and otherwise None.
        missing_pass: Whether a missing value meets the condition.
    """

    line: int
    operator: int
    code: int
    threshold: Threshold | None
    missing_pass: bool

    def among(self, rows: Rows) -> "Test":
        """The same test for new rows, whose numeric values have codes of their own."""
        if self.threshold is None:
            return self
        return replace(self, code=rows.columns[self.line].count_up_to(self.threshold.place))

    def passes(self, rows: Rows, chosen: Integers | slice = slice(None)) -> Mask:
        """For each of the chosen rows, whether it meets the condition."""
        codes = rows.columns[self.line].codes[chosen]
        if self.operator == _MISSING:
            return codes == 0
        meets = (np.less_equal, np.greater, np.equal, np.not_equal)[self.operator](codes, self.code)
        return meets | (codes == 0) if self.missing_pass else meets & (codes != 0)

    def miss(self, rows: Rows, spread: float) -> Floats:
        """How far each row is from meeting the condition, from 0 to 1.

        A row that meets it gets 0. Of the others, a missing value gets 0.5, a category gets 1, and
        a number gets 0.2 plus its distance from the threshold in units of `spread`, at most 1.
        """
        column, far = rows.columns[self.line], np.ones(1)
        if self.threshold:
            with np.errstate(over="ignore"):
                values = column.values[column.codes - 1] if len(column.values) else far
                far = np.minimum(
                    0.2 + np.abs(differences(values, self.threshold.place)) / spread, 1
                )
        return np.where(self.passes(rows), 0, np.where(column.codes == 0, 0.5, far))

    def condition(self, column: Column) -> Condition:
        """The test as a `Condition`, in the values of the training column."""
        value: Any = None
        if self.threshold and column.levels and self.operator == _ABOVE:
            return Condition(column.name, "≥", column.levels[int(self.threshold.place) + 1])
        if self.threshold:
            value = self.threshold.shown
        elif self.operator != _MISSING:
            (value,) = column._replace(values=column.values[[self.code - 1]]).labels()
        return Condition(column.name, OPERATORS[self.operator], value)


class Tests:
    """The candidate conditions on the training columns, with the search for the best one."""

    def __init__(self, columns: Sequence[Column], semantics: Sequence[str], size: int) -> None:
        self.columns, self.rows = columns, Rows(columns, columns, size)
        self._codes = np.array([column.codes for column in columns], np.int32).reshape(-1, size)
        traits = [
            (len(it.counts), it.numeric, _SEMANTICS[kind])
            for it, kind in zip(columns, semantics, strict=True)
        ]
        self._traits = np.array(traits, np.int64).reshape(-1, 3)

    def price(self, test: Test) -> float:
        """The description length of a test in nats, for naming its attribute and its value."""
        size, is_numeric, _ = self._traits[test.line]
        return math.log(len(self.columns)) + math.log(max(2, size - 1)) * (0.5 if is_numeric else 1)

    def best(
        self, rows: Integers, is_positive: Mask, masses: Integers, weight: float
    ) -> Test | None:
        """The test with the highest FOIL gain on some rows, or None if there is no candidate.

        Each row counts by its entry in `masses`, and a positive one `weight` times that. A
        candidate must keep a positive row and exclude a negative one. Ties go to the earlier
        attribute.
        """
        found, sides = np.zeros((len(self.columns), 4)), (is_positive[rows], masses[rows])

        def search(part: slice) -> None:
            tally = np.empty((self._traits[part, 0].max(), 2), np.int64)
            _search(self._codes[part], self._traits[part], rows, *sides, weight, tally, found[part])

        map_slices(search, len(found), len(rows) + self._traits[:, 0].sum() / max(1, len(found)))
        if not found[:, 2].any():
            return None
        line = int(np.where(found[:, 2] > 0, found[:, 0], -np.inf).argmax())
        operator, code, following = found[line, 1:].astype(int).tolist()
        column, place = self.columns[line], None
        if operator <= _ABOVE:
            low, high = column.values[[code - 1, following - 1]]
            if not column.levels and column.is_whole and exact(high) - exact(low) <= _COUNTED_GAP:
                middle = low.item() + (high.item() - low.item()) // 2
                place = Threshold(middle, middle)
            else:
                place = column.threshold(low, high, rough=True)
            code = column.count_up_to(place.place)
        return Test(line, operator, code, place, bool(self._traits[line, 2] == _SEMANTICS["any"]))


@kernel
def _search(
    codes: Codes,
    traits: Integers,
    rows: Integers,
    is_positive: Mask,
    masses: Integers,
    weight: float,
    tally: Integers,
    found: Floats,
) -> None:
    """Write each attribute's best test on `rows` into its row of `found`.

    `codes` is attributes by table rows, with 0 for a missing value. `traits[a]` holds the number of
    codes, whether a is numeric, and its missing-value semantics. `is_positive` and the positive
    `masses` have an entry for each of `rows`, of which one must be positive. `tally` is scratch
    space with two columns and a row per code of the attribute that has the most.

    `found` must be zeroed. It gets the gain, the operator, the code and, for a threshold, the next
    higher code among `rows`. The code stays 0 if there is no candidate, and is 1 for 'is missing'.
    """
    for a in range(len(codes)):
        size, is_numeric, kind = traits[a, 0], traits[a, 1], traits[a, 2]
        for code in range(size):
            tally[code, 0] = tally[code, 1] = 0
        for i, x in enumerate(rows):
            tally[codes[a, np.uint64(x)], np.uint8(is_positive[i])] += masses[i]
        negatives = positives = 0
        for code in range(size):
            negatives, positives = negatives + tally[code, 0], positives + tally[code, 1]
        before = np.log(weight * positives / (weight * positives + negatives))
        # A missing value fails every comparison, except under the semantics 'any'.
        base_bad, base_good = (tally[0, 0], tally[0, 1]) if kind == 1 else (0, 0)
        below_bad = below_good = previous = 0
        for code in range(size):
            if not tally[code, 0] + tally[code, 1] or (not code and kind != 2):
                continue
            first = (_AT_MOST if is_numeric else _EQUAL) if code else _MISSING
            for operator in range(first, first + (2 if code and (is_numeric or size > 3) else 1)):
                bad, good = (
                    (below_bad, below_good)
                    if operator <= _ABOVE
                    else (tally[code, 0], tally[code, 1])
                )
                if operator % 2:  # the complement of the operator before it
                    bad, good = negatives - tally[0, 0] - bad, positives - tally[0, 1] - good
                bad, good = bad + base_bad, good + base_good
                if good and bad < negatives and (previous or operator > _ABOVE):
                    gain = good * (np.log(weight * good / (weight * good + bad)) - before + 1e-9)
                    gain -= 1e-7 * masses[0] * (operator == _UNEQUAL)
                    if not found[a, 2] or gain > found[a, 0]:
                        found[a, 0], found[a, 1], found[a, 3] = gain, operator, code
                        found[a, 2] = previous if operator <= _ABOVE else code + (not code)
            if code:
                below_bad, below_good = below_bad + tally[code, 0], below_good + tally[code, 1]
                previous = code
