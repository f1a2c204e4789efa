"""The conditions that a table offers to a search for rules."""

from collections.abc import Sequence
from functools import reduce
from operator import and_

import numpy as np

from roughkit.arrays import Mask
from roughkit.data.column import Column
from roughkit.data.scale import Threshold, exact
from roughkit.data.table import Table
from roughkit.relations.attribute import SLACK, matrix_of
from roughkit.relations.model import Model
from roughkit.relations.options import ColumnOptions
from roughkit.rules.conditions import ABOVE, AMONG, AT_LEAST, AT_MOST, MISSING, Test

NOMINAL, ORDERED, GRANULE = range(3)
UNKNOWN, ANY, VALUE = range(3)
_SEMANTICS = {"unknown": UNKNOWN, "any": ANY, "value": VALUE}
_CACHED_FLAGS = 1 << 25
_COUNTED_GAP = 10
"""Between whole numbers this close, a threshold is a whole number, as between ranks."""


class Candidates:
    """The attributes of a table as lines of codes, on which a search looks for conditions.

    An attribute has one line. A nominal one with similar values has a line for the granule of each
    value instead, with the code 1 inside it and 2 outside. Only the inside can be a condition.

    Attributes:
        columns: The attributes.
        codes: The code of each line and row, with 0 for a missing value.
        traits: For each line, its number of codes, its kind and its missing-value semantics.
        owners: For each line, the position of its attribute.
    """

    def __init__(self, table: Table, model: Model) -> None:
        self.columns, self.size = table.attribute_columns(), len(table)
        self._options, self._delta = ColumnOptions(table, model), model.delta
        self.is_dominance = model.is_dominance
        self.directions = [self._options.directions.get(it.name, 0) for it in self.columns]
        self._granules: dict[int, tuple[int, ...]] = {}
        lines, traits = [], []
        for a, column in enumerate(self.columns):
            semantics = _SEMANTICS[self._options.semantics(column.name)]
            if column.numeric or column.name not in self._options.relations:
                lines.append(column.codes)
                traits.append((len(column.counts), int(column.numeric), semantics, a))
                continue
            related = matrix_of(self._options.relations[column.name], column)
            for granule in np.unique(related, axis=0)[::-1]:
                self._granules[len(lines)] = tuple((np.flatnonzero(granule) + 1).tolist())
                lines.append(np.concatenate(([0], 2 - granule))[column.codes])
                traits.append((3, GRANULE, semantics, a))
        self.codes = np.array(lines, np.int32).reshape(-1, self.size)
        self.traits = np.array(traits, np.int64).reshape(-1, 4)
        self.owners = self.traits[:, 3]
        self._passing: dict[Test, Mask] = {}

    def test(self, line: int, operator: int, codes: Sequence[int]) -> Test:
        """The test that a search found. A threshold lies between two `codes`."""
        a = int(self.owners[line])
        if operator == MISSING:
            return Test(a, MISSING)
        if not self.columns[a].numeric:
            return self.on(a, operator, self._granules.get(line, tuple(sorted(codes))))
        return self.between(a, operator, *codes)

    def on(
        self, a: int, operator: int, codes: tuple[int, ...] = (), at: Threshold | None = None
    ) -> Test:
        """A test on attribute a, which missing values pass if they match anything."""
        return Test(a, operator, codes, at, self._options.semantics(self.columns[a].name) == "any")

    def between(self, a: int, operator: int, below: int, above: int = 0) -> Test:
        """A test with a threshold between two codes; by default, just above the first."""
        column = self.columns[a]
        low, high = column.values[below - 1], column.values[(above or below + 1) - 1]
        if column.levels or not column.is_whole or exact(high) - exact(low) > _COUNTED_GAP:
            return self.on(a, operator, at=column.threshold(low, high, rough=True))
        place = low.item() + (high.item() - low.item()) // 2
        if self.directions[a]:
            place, operator = (place + 1, AT_LEAST) if operator == ABOVE else (place, operator)
        elif len(column.values) == 2 and (low, high) == (0, 1):
            place, operator = int(operator != AT_MOST), AMONG
        return self.on(a, operator, at=Threshold(place, place))

    def covered(self, tests: Sequence[Test]) -> Mask:
        """Which rows pass all the tests. The result must not be changed."""
        return reduce(and_, map(self._passes, tests)) if tests else np.ones(self.size, bool)

    def _passes(self, test: Test) -> Mask:
        if (passing := self._passing.get(test)) is None:
            passing = test.passes(self.columns)
            if len(self._passing) * self.size < _CACHED_FLAGS:
                self._passing[test] = passing
        return passing

    @property
    def has_tolerances(self) -> bool:
        """Whether the model states any radius or similar values."""
        return bool(self._options.relations or self._options.radii or self._delta is not None)

    def within_tolerance(self, tests: Sequence[Test]) -> Mask:
        """The rows that pass the tests, or miss them only by a radius that the model states."""
        near = np.ones(self.size, bool)
        for test in tests:
            column = self.columns[test.line]
            allowed = test.allowed(column)
            if test.threshold and not self.directions[test.line]:
                allowed[1:-1] |= self._widened(column, allowed[1:-1])
            near &= allowed[column.codes]
        return near

    def _widened(self, column: Column, allowed: Mask) -> Mask:
        """Which of an ordered column's values are like one of a range of them."""
        if relation := self._options.relations.get(column.name):
            return np.asarray(
                matrix_of(relation, column._replace(numeric=False))[allowed].any(axis=0)
            )
        if (radius := self._options.radii.get(column.name)) is None and self._delta is None:
            return allowed
        numbers = column.offsets()
        with np.errstate(over="ignore"):
            reach = SLACK * (
                np.ptp(numbers) * (self._delta or 0) if radius is None else radius * column.unit
            )
            return (numbers >= numbers[allowed][0] - reach) & (
                numbers <= numbers[allowed][-1] + reach
            )
