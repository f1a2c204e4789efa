"""Conditions on one attribute, and the search for the best next one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from roughkit.arrays import Codes, Floats, Integers, Mask
from roughkit.compiler import kernel
from roughkit.execution import map_slices
from roughkit.tables.aligned import as_matrix
from roughkit.tables.column import Column, spell

OPERATORS = ("≤", ">", "=", "≠", "is missing")
_AT_MOST, _ABOVE, _EQUAL, _UNEQUAL, _MISSING = range(5)
_READINGS = {"unknown": 0, "any": 1, "value": 2}


@dataclass(frozen=True)
class Condition:
    """A test of one attribute, in the user's own values."""

    attribute: str
    operator: str
    """One of ≤, >, =, ≠ and 'is missing'."""
    value: Any

    def __str__(self) -> str:
        value = f"{self.value:.15g}" if isinstance(self.value, float) else self.value
        return f"{self.attribute} {self.operator}" + ("" if value is None else f" {value}")


@dataclass(frozen=True)
class Test:
    """A condition on a line of a matrix of numbers and codes."""

    line: int
    operator: int
    value: float
    holes_pass: bool

    def passes(self, matrix: Floats, rows: Integers | slice = slice(None)) -> Mask:
        """Which rows meet it."""
        cells = matrix[self.line][rows]
        if self.operator == _MISSING:
            return np.isnan(cells)
        compare = (np.less_equal, np.greater, np.equal, np.not_equal)[self.operator]
        meets, is_hole = compare(cells, self.value), np.isnan(cells)
        return meets | is_hole if self.holes_pass else meets & ~is_hole

    def miss(self, matrix: Floats, spread: float) -> Floats:
        """How badly each row fails: up to 1 by the distance for a number, and half for a hole."""
        cells = matrix[self.line]
        far = (
            np.minimum(0.2 + np.abs(cells - self.value) / spread, 1)
            if self.operator <= _ABOVE
            else 1
        )
        return np.where(self.passes(matrix), 0, np.where(np.isnan(cells), 0.5, far))

    def condition(self, column: Column) -> Condition:
        """The same test, for a person."""
        value: Any = None
        if self.operator <= _ABOVE:
            value = spell(self.value, is_date=True) if column.holds_dates else self.value
        elif self.operator != _MISSING:
            value = column.values.item(int(self.value) - 1)
        return Condition(column.name, OPERATORS[self.operator], value)


class Tests:
    """All tests that some columns allow."""

    def __init__(self, columns: Sequence[Column], readings: Sequence[str], size: int) -> None:
        self.columns, self.matrix = columns, as_matrix(columns, size)
        self._codes = np.array([column.codes for column in columns], np.int32).reshape(-1, size)
        traits = [
            (len(it.counts), it.numeric, _READINGS[reading])
            for it, reading in zip(columns, readings, strict=True)
        ]
        self._traits = np.array(traits, np.int64).reshape(-1, 3)

    def price(self, test: Test) -> float:
        """The nats that it takes to name a test: its attribute, then its value."""
        size, is_numeric, _ = self._traits[test.line]
        return math.log(len(self.columns)) + math.log(max(2, size - 1)) * (0.5 if is_numeric else 1)

    def best(self, rows: Integers, is_positive: Mask, weight: float) -> Test | None:
        """The test that gains most on some rows, a positive counting `weight` times (as in FOIL).

        It must keep a positive and drop a negative. Of equal tests, the earlier wins.
        """
        found = np.zeros((len(self.columns), 4))

        def search(part: slice) -> None:
            tally = np.empty((self._traits[part, 0].max(), 2), np.int64)
            _search(
                self._codes[part], self._traits[part], rows, is_positive, weight, tally, found[part]
            )

        map_slices(search, len(found), len(rows) + self._traits[:, 0].sum() / max(1, len(found)))
        if not found[:, 2].any():
            return None
        line = int(np.where(found[:, 2] > 0, found[:, 0], -np.inf).argmax())
        operator, code, following = found[line, 1:].astype(int).tolist()
        value = float(code)
        if operator <= _ABOVE:
            low, high = self.columns[line].numbers()[[code - 1, following - 1]].tolist()
            is_count = high - low == 1 and self.columns[line].is_whole
            value = low if is_count else _between(low, high)
        return Test(line, operator, value, bool(self._traits[line, 2] == _READINGS["any"]))


def _between(low: float, high: float) -> float:
    """A number with few digits, in the middle half of the gap between two."""
    middle = (low + high) / 2
    for digits in range(1, 17):
        if abs((short := float(f"{middle:.{digits}g}")) - middle) < (high - low) / 4:
            return short
    return low


@kernel
def _search(
    codes: Codes,
    traits: Integers,
    rows: Integers,
    is_positive: Mask,
    weight: float,
    tally: Integers,
    found: Floats,
) -> None:
    """Per attribute: the best gain, its operator and code, and the next code in the rows."""
    for a in range(len(codes)):
        size, is_numeric, reading = traits[a, 0], traits[a, 1], traits[a, 2]
        for code in range(size):
            tally[code, 0] = tally[code, 1] = 0
        for x in rows:
            tally[codes[a, np.uint64(x)], np.uint8(is_positive[np.uint64(x)])] += 1
        negatives = positives = 0
        for code in range(size):
            negatives, positives = negatives + tally[code, 0], positives + tally[code, 1]
        before = np.log(weight * positives / (weight * positives + negatives))
        # Holes fail every test, unless they match anything.
        base_bad, base_good = (tally[0, 0], tally[0, 1]) if reading == 1 else (0, 0)
        below_bad = below_good = previous = 0
        for code in range(size):
            if not tally[code, 0] + tally[code, 1] or (not code and reading != 2):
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
                    gain -= 1e-7 * (operator == _UNEQUAL)
                    if not found[a, 2] or gain > found[a, 0]:
                        found[a, 0], found[a, 1], found[a, 3] = gain, operator, code
                        found[a, 2] = previous if operator <= _ABOVE else code + (not code)
            if code:
                below_bad, below_good = below_bad + tally[code, 0], below_good + tally[code, 1]
                previous = code
