"""Fitting a model to some columns: their radii and cuts, and then their relations."""

import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from roughkit._engine.distinct import codes_at, implicit_decision, merge_rows
from roughkit._engine.encoded import EncodedRows
from roughkit._engine.intervals import (
    EXCEPTIONS,
    HIGH,
    AttributeRelations,
    gather,
    granules_of_values,
    tolerance_intervals,
)
from roughkit._engine.operators import apply_operator
from roughkit.arrays import NONE, Codes, Floats, Integers, Mask
from roughkit.data.column import Column
from roughkit.data.scale import EXACT_WHOLE, outgrows_floats, packed
from roughkit.data.table import Table
from roughkit.errors import InputError, calling, name_of
from roughkit.relations.attribute import SLACK, AttributeRelation, matrix_of
from roughkit.relations.dominance import DOWN, UP, Cone
from roughkit.relations.learning import concatenate_values, find_cuts, radii_from_data
from roughkit.relations.model import Model
from roughkit.relations.operators import Operator
from roughkit.relations.options import ColumnOptions

_PLAIN = Operator.parse("N1")
_LARGEST_RADIUS = sys.float_info.max / SLACK**2


class Cut(NamedTuple):
    """A cut between two values of a column, of which it keeps only how to show them."""

    column: Column
    low: Any
    high: Any


class Thresholds(NamedTuple):
    """The radii and cuts of the numeric columns, learnt or given, by column name."""

    radii: dict[str, float]
    cuts: dict[str, list[Cut]]
    """The cuts of each attribute, rising."""
    temporal: list[str]
    """The columns of instants and durations."""
    ordinal: list[str]
    directions: dict[str, int]
    """The direction of each increasing or decreasing attribute."""


class FittedColumns:
    """A table's attributes and then its decision, fitted on the distinct rows `first`.

    Fitting a column needs no other column than the decision, so a cluster fits a few at a time.
    """

    def __init__(self, table: Table, model: Model, first: Integers, copies: Integers) -> None:
        self._model, self.options = model, ColumnOptions(table, model)
        decision = self.options.decision()
        self._has_decision = decision is not None
        self.columns = list(map(self.options.column, table.attributes))
        self.columns.append(decision or implicit_decision(first, len(table)))
        codes = codes_at(self.columns, first)
        self.values = concatenate_values(self.columns, codes)
        self.radii, self._cut_below = self._radii_and_cuts(codes)
        self.encoded = self._encode(codes, copies, UP)

    def downward(self) -> EncodedRows:
        """Under dominance, the rows with their downward cones. `encoded` has the upward ones."""
        return self._encode(self.encoded.relations.codes, self.encoded.copies, DOWN)

    def _encode(self, codes: Codes, copies: Integers, side: int) -> EncodedRows:
        encoded = EncodedRows(self._relate(codes, side), copies, self._has_decision)
        encoded.counts = self.values.counts
        return encoded

    def _among[Option](self, options: Mapping[str, Option]) -> list[tuple[int, Option]]:
        columns = enumerate(self.columns if options else ())
        return [(a, options[it.name]) for a, it in columns if it.name in options]

    def _radii_and_cuts(self, codes: Codes) -> tuple[Floats, Mask]:
        """The radius of each column, NaN if nominal; and per value, whether a cut is just below."""
        starts, numbers = self.values.starts, self.values.numbers
        numeric = np.flatnonzero([column.numeric for column in self.columns])
        radii = np.full(len(codes), np.nan)
        # Times, and numbers too large for floats to hold exactly, are handled as offsets.
        ends = np.maximum(-numbers[starts[numeric] + 1], numbers[starts[numeric + 1] - 1])
        self._temporal = [a for a, it in enumerate(self.columns) if it.values.dtype.kind in "Mm"]
        odd = {
            *numeric[ends >= EXACT_WHOLE].tolist(),
            *(a for a in self._temporal if self.columns[a].numeric),
        }
        self.units = np.ones(len(radii))
        for a in odd:
            self.units[a] = self.columns[a].unit
            numbers[starts[a] + 1 : starts[a + 1]] = self.columns[a].offsets()
        if self._model.delta is not None:
            ranges = numbers[starts[numeric + 1] - 1] - numbers[starts[numeric] + 1]
            with np.errstate(over="ignore"):
                radii[numeric] = np.minimum(self._model.delta * ranges, _LARGEST_RADIUS)
        for a, radius in self._among(self.options.radii):
            radii[a] = min(radius * self.units[a], _LARGEST_RADIUS)
        own_cuts = self._among(self.options.cuts)
        for a, _ in own_cuts:
            radii[a] = _LARGEST_RADIUS if np.isnan(radii[a]) else radii[a]
        unstated = numeric[np.isnan(radii[numeric])]
        radii[unstated] = radii_from_data(self.values, unstated)
        for a in (a for a in odd if outgrows_floats(self.columns[a].values)):
            numbers[starts[a] + 1 : starts[a + 1]] = packed(self.columns[a].values, radii.item(a))
        with_cuts = NONE if self.columns[-1].numeric or not self._has_decision else unstated
        cut_below = find_cuts(self.values, codes, with_cuts)
        for a, cuts in own_cuts:
            below = np.array([self.columns[a].count_up_to(it.place) for it in cuts], np.int64)
            cut_below[
                starts[a] + 1 + below[(below > 0) & (below < len(self.columns[a].values))]
            ] = True
        return radii, cut_below

    def _relate(self, codes: Codes, side: int) -> AttributeRelations:
        """Each column's relation. Under a joint model, the operator is not applied yet."""
        starts, count = self.values.starts, len(self.columns) - 1
        operator = _PLAIN if self._model.joint else self._model.operator
        intervals = tolerance_intervals(self.values, self.radii, self._cut_below)
        by_matrix = {}
        cones = {name: Cone(side * it) for name, it in self.options.directions.items()}
        for a, relation in self._among(self.options.relations | cones):
            own = operator if a < count else _PLAIN
            if own.name == "N1" and (ends := _intervals_of(relation, self.columns[a])) is not None:
                intervals[starts[a] + 1 : starts[a + 1], :EXCEPTIONS] = starts[a] + 1 + ends
            else:
                by_matrix[a] = own, matrix_of(relation, self.columns[a])
        incomplete = np.flatnonzero(self.values.counts[starts[:count]])
        semantics = np.full(count, "value", object)
        semantics[incomplete] = [self.options.semantics(self.columns[a].name) for a in incomplete]
        exceptions: dict[int, list[Mask] | Mask] = {}
        if count and (operator.kind != "N" or operator.intersects or "any" in semantics):
            attributes = self.columns[:count]
            exceptions |= apply_operator(
                operator, intervals, starts, attributes, semantics == "any"
            )
        unknown = np.flatnonzero(semantics == "unknown")
        intervals[starts[unknown], HIGH] = starts[unknown + 1]
        for a, (own, related) in by_matrix.items():
            column, values = self.columns[a], np.arange(starts[a], starts[a + 1])
            kind = self.options.semantics(column.name)
            exceptions[a] = granules_of_values(related, column.counts, kind, own)
            intervals[values] = np.stack([values, values + 1, values - starts[a] + 1], axis=1)
        return gather(codes, starts, intervals, exceptions)

    def thresholds(self) -> Thresholds:
        """The radii, in the columns' own units, and the cuts."""
        scaled = (np.minimum(self.radii, sys.float_info.max * self.units) / self.units).tolist()
        radii = {
            it.name: r
            for it, r in zip(self.columns, scaled, strict=True)
            if it.numeric and it.name not in self.options.directions
        }
        cuts: dict[str, list[Cut]] = {it.name: [] for it in self.columns[:-1] if it.numeric}
        above = np.flatnonzero(self._cut_below)
        owners = np.searchsorted(self.values.starts, above, side="right") - 1
        for a, code in zip(
            owners.tolist(), (above - self.values.starts[owners]).tolist(), strict=True
        ):
            column = self.columns[a]
            bare = column._replace(codes=NONE, values=NONE, counts=NONE)
            cuts[column.name].append(Cut(bare, *column.values[code - 2 : code]))
        if self._model.delta is None:
            for name in self.options.cuts.keys() - self.options.radii.keys():
                radii.pop(name, None)
        ordinal = [it.name for it in self.columns if it.levels]
        temporal, directions = (
            [self.columns[a].name for a in self._temporal],
            self.options.directions,
        )
        criteria = {
            it.name: directions[it.name] for it in self.columns[:-1] if it.name in directions
        }
        return Thresholds(radii, cuts, temporal, ordinal, criteria)


def cuts_by_entropy(table: Table) -> list[Integers]:
    """The default model's cuts: for each numeric attribute, the codes just above them."""
    columns = [*(it for it in table.attribute_columns() if it.numeric), table.required_decision()]
    codes = codes_at(columns, merge_rows(table, table.decision).first)
    values = concatenate_values(columns, codes)
    cut_below = find_cuts(values, codes, np.arange(len(columns) - 1))
    return list(map(np.flatnonzero, np.split(cut_below, values.starts[1:-1])[:-1]))


def _intervals_of(relation: AttributeRelation, column: Column) -> Integers | None:
    with calling(f"{name_of(relation)}.intervals", [column.name]):
        ends = relation.intervals(column.values)
    if ends is None:
        return None
    own = np.arange(len(column.values))
    if (
        np.shape(ends) != (2, len(own))
        or not ((ends[0] >= 0) & (ends[0] <= own) & (own < ends[1]) & (ends[1] <= len(own))).all()
    ):
        raise InputError(f"the intervals of {column.name!r} must each hold their own value")
    return np.stack(ends, axis=1)
