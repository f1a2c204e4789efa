"""Conditions on one attribute: as users read them, and as tests of encoded rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from roughkit.arrays import Integers, Mask
from roughkit.data.column import Column
from roughkit.data.scale import Threshold, exact, spell
from roughkit.summary import plain

AT_MOST, ABOVE, AMONG, OUTSIDE, MISSING, AT_LEAST = range(6)
OPERATORS = ("≤", ">", "in", "not in", "is missing", "≥")


@dataclass(frozen=True)
class Condition:
    """A condition of a decision rule: one attribute compared with one value, or with a few.

    Attributes:
        attribute: The name of the attribute.
        operator: '≤', '>' or 'between' for a numeric attribute, and '=' for one that holds only 0
            and 1; '≤', '≥', '=' or 'in' for an ordinal one; '=', '≠', 'in' or 'not in' for a
            nominal one; or 'is missing'. An increasing or decreasing number may have '≥' too.
        value: The threshold, level or category, in the table's own values. For 'in' and 'not in' it
            is a tuple of them. For 'between' it is the two thresholds, of which the lower is
            excluded; an exact cover has them as two conditions. It is None for 'is missing'.

    Examples:
        >>> import roughkit as rk
        >>> rk.induce_rules(rk.examples.golf())[0].conditions[0]
        Condition(attribute='humidity', operator='=', value='high')
        >>> print(rk.Condition("age", "between", (30, 50)))
        30 < age ≤ 50
    """

    attribute: str
    operator: str
    value: Any

    def __str__(self) -> str:
        if self.operator == "between":
            return f"{spell(self.value[0])} < {self.attribute} ≤ {spell(self.value[1])}"
        if self.operator in ("in", "not in"):
            return f"{self.attribute} {self.operator} {{{', '.join(map(str, self.value))}}}"
        value = spell(self.value) if self.operator in ("≤", ">", "≥") else self.value
        return f"{self.attribute} {self.operator}" + ("" if value is None else f" {value}")


class Test(NamedTuple):
    """The internal form of a condition, on one of a list of columns.

    Attributes:
        line: The position of the column.
        operator: An index into `OPERATORS`.
        codes: The codes of the categories, for 'in' and 'not in' on a nominal column.
        threshold: The threshold of a numeric column, or with 'in' its one value; otherwise None.
        missing_pass: Whether a missing value meets the condition.
    """

    line: int
    operator: int
    codes: tuple[int, ...] = ()
    threshold: Threshold | None = None
    missing_pass: bool = False

    def allowed(self, column: Column) -> Mask:
        """For each code of a column, and last for an unseen label, whether it passes."""
        allowed = np.zeros(len(column.values) + 2, bool)
        if self.threshold and self.operator == AT_LEAST:
            allowed[column.count_up_to(self.threshold.place, strictly=True) + 1 :] = True
        elif self.threshold:
            code = column.count_up_to(self.threshold.place)
            if self.operator != AMONG:
                allowed[: code + 1] = True
            elif code:
                allowed[code] = exact(column.values[code - 1]) == self.threshold.place
        else:
            allowed[list(self.codes)] = True
        allowed ^= self.operator in (ABOVE, OUTSIDE)
        allowed[0] = self.missing_pass or self.operator == MISSING
        return allowed

    def passes(self, columns: Sequence[Column], rows: Integers | slice = slice(None)) -> Mask:
        """For each of some rows, whether it meets the condition."""
        column = columns[self.line]
        return self.allowed(column).take(column.codes[rows])

    def labels(self, column: Column) -> list[Any]:
        """The categories that the test names."""
        return column._replace(values=column.values[np.array(self.codes, int) - 1]).labels()

    def to_data(self, columns: Sequence[Column]) -> dict[str, Any]:
        """The test as values that JSON can hold."""
        column = columns[self.line]
        data = {"attribute": column.name, "operator": OPERATORS[self.operator]}
        if self.threshold:
            place, shown = self.threshold
            ratio = list(place.as_integer_ratio())
            return data | {"place": ratio, "shown": plain(shown), "missing": self.missing_pass}
        return data | {"labels": plain(self.labels(column)), "missing": self.missing_pass}


def covered(tests: Sequence[Test], columns: Sequence[Column], size: int) -> Mask:
    """Which of `size` rows pass all the tests."""
    passing = np.ones(size, bool)
    for test in tests:
        passing &= test.passes(columns)
    return passing


def conditions_of(
    tests: Sequence[Test], columns: Sequence[Column], *, merge: bool
) -> list[Condition]:
    """The tests as conditions. With `merge`, two thresholds on one attribute become one."""
    if not merge:
        return [_condition(columns[it.line], it) for it in dict.fromkeys(tests)]
    bounds = {(it.line, it.operator): it for it in tests if it.operator <= ABOVE}
    conditions: dict[Any, Condition] = {}
    for test in tests:
        low, high = (bounds.get((test.line, it)) for it in (ABOVE, AT_MOST))
        if low and high and test in (low, high):
            conditions[test.line] = _interval(columns[test.line], low, high)
        else:
            conditions[test] = _condition(columns[test.line], test)
    return list(conditions.values())


def _interval(column: Column, above: Test, at_most: Test) -> Condition:
    low, high = above.threshold, at_most.threshold
    assert low is not None
    assert high is not None
    if column.levels:
        return _one_of(column, column.levels[int(low.place) + 1 : int(high.place) + 1], AMONG)
    return Condition(column.name, "between", (low.shown, high.shown))


def _condition(column: Column, test: Test) -> Condition:
    if test.operator == MISSING:
        return Condition(column.name, OPERATORS[MISSING], None)
    if not test.threshold:
        return _one_of(column, test.labels(column), test.operator)
    if test.operator == AMONG:
        return _one_of(column, [test.threshold.shown], AMONG)
    if column.levels and test.operator == ABOVE:
        return Condition(column.name, "≥", column.levels[int(test.threshold.place) + 1])
    return Condition(column.name, OPERATORS[test.operator], test.threshold.shown)


def _one_of(column: Column, labels: Sequence[Any], operator: int) -> Condition:
    if len(labels) == 1:
        return Condition(column.name, "=" if operator == AMONG else "≠", labels[0])
    return Condition(column.name, OPERATORS[operator], tuple(labels))
