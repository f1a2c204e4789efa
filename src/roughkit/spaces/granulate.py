"""From a table to a space."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from roughkit.arrays import Integers, Words
from roughkit.execution import threads
from roughkit.spaces.blocks import Blocks
from roughkit.spaces.fitted import Fitted
from roughkit.spaces.granules import dependency
from roughkit.spaces.joint import Joint, JointRelation
from roughkit.spaces.model import Model
from roughkit.spaces.scanned import Scanned, Scanner
from roughkit.spaces.space import Space
from roughkit.spaces.storage import Merged, Partition, Storage
from roughkit.spaces.universe import Objects, Universe
from roughkit.tables.table import Names, Table


def granulate(table: Table, attributes: Names = None, model: Model | None = None) -> Space:
    """The space of a table under some attributes, by default all. Objects are row numbers.

    Unless the model is joint, granules are computed when asked for, and memory stays linear.

    >>> import roughkit as rk
    >>> space = rk.granulate(rk.examples.golf(), ["outlook", "wind"])
    >>> sorted(space[0]), round(space.dependency(), 2)
    ([0, 7, 8], 0.64)
    """
    with threads():
        granulator = Granulator(table, model)
        return granulator.space(
            table.locate(table.attributes if attributes is None else attributes)
        )


class Granulator:
    """Makes granules of one table under one model, in the cheapest form that the model allows."""

    def __init__(self, table: Table, model: Model | None) -> None:
        self.fitted = Fitted(table, model)
        self._is_equality = self.fitted.neighbours.is_equality()

    @cached_property
    def scanner(self) -> Scanner:
        """The index for tolerances."""
        return Scanner(self.fitted)

    @cached_property
    def empty(self) -> Blocks | Joint | Scanned:
        """The granules under no attribute, for a search to add to."""
        if self._is_equality.all():
            return Blocks.whole(self.fitted)
        return Joint.whole(self.scanner) if self.fitted.is_joint else Scanned(self.scanner)

    @cached_property
    def universe(self) -> Universe:
        """The numbers of the table's rows."""
        return Universe(self.fitted.table.objects)

    def space(self, attributes: Sequence[int]) -> "TableSpace":
        """The space under some attributes."""
        return TableSpace(self, attributes)

    def storage(self, attributes: Sequence[int]) -> Storage:
        """The granules of the distinct rows under some attributes."""
        size = len(self.fitted.rows.weights)
        if self._is_equality[list(attributes)].all():
            keys, starts = np.zeros(size, np.int64), self.fitted.values.starts
            for a in attributes:
                if int(keys.max()) * int(starts[a + 1] - starts[a]) >= 2**62:
                    keys = Partition.of(keys).labels
                keys = keys * (starts[a + 1] - starts[a]) + self.fitted.rows.codes[a]
            return Partition.of(keys)
        if self.fitted.is_joint:
            return JointRelation(self.scanner, size).granules(attributes)
        return _OnDemand(self.scanner, attributes)


class _OnDemand(Storage):
    def __init__(self, scanner: Scanner, attributes: Sequence[int]) -> None:
        self._scanner, self._attributes = scanner, attributes

    def __len__(self) -> int:
        return len(self._scanner.fitted.rows.weights)

    def rows(self, xs: Integers) -> Words:
        return self._scanner.rows(self._attributes, xs, len(self))


class TableSpace(Space):
    """The space of a table, which knows its decision."""

    def __init__(self, granulator: Granulator, attributes: Sequence[int]) -> None:
        fitted = granulator.fitted
        storage = Merged(granulator.storage(attributes), fitted.rows.merged)
        super().__init__(granulator.universe, storage, fitted.model.neighborhood)
        self.table = fitted.table
        self._granulator, self._attributes = granulator, attributes

    def dependency(self, classes: Iterable[Objects] | None = None) -> float:
        """The share of rows whose granule agrees with them, or lies in their own of `classes`."""
        if classes is not None:
            return super().dependency(classes)
        with threads():
            return dependency(self._granulator.empty.add(self._attributes))
