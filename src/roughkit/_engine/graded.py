"""The graded back end: a table's distinct rows as points, whose distance is one minus a similarity.

A row's degree in a lower approximation is a minimum over all rows, which a k-d tree finds without
measuring most of them. Nothing of size n² is held.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from roughkit._engine.distinct import codes_at, implicit_decision, merge_rows
from roughkit._engine.fitted import FittedModel
from roughkit._engine.fitting import Thresholds
from roughkit._engine.granulation import least_by
from roughkit.arrays import Codes, Floats, Integers
from roughkit.compiler import kernel
from roughkit.data.table import Table
from roughkit.machine import check_memory
from roughkit.relations.distance import Metric
from roughkit.relations.fuzzy import IMPLICATORS, T_NORMS, scales_of
from roughkit.relations.gower import measure_all
from roughkit.relations.learning import concatenate_values
from roughkit.relations.model import Model
from roughkit.relations.options import ColumnOptions
from roughkit.relations.tree import Tree

_APART = -1.0
"""The place of a missing value that is like no known one. Known values lie from 0 up."""


class GradedModel(FittedModel):
    """A fuzzy model fitted to a table. It has no crisp relations, and so no index.

    Attributes:
        points: The rows as they are compared with, of shape (columns, rows); the decision is last.
        queries: The rows as they compare themselves with others, with a line per row. A missing
            value is NaN in either array if it then constrains nothing.
        metric: The metric on all columns.
    """

    def __init__(self, table: Table, model: Model) -> None:
        self.table, self.model, self.width = table, model, len(table.attributes)
        options = ColumnOptions(table, model)
        self.decision = options.decision()
        self.rows = merge_rows(table, self.decision)
        self._columns = list(map(options.column, table.attributes))
        self._columns.append(self.decision or implicit_decision(self.rows.first, len(table)))
        codes = codes_at(self._columns, self.rows.first)
        self._classes, self.implicator = codes[-1], IMPLICATORS[model.implicator]
        self._last_tree: tuple[list[int], Tree] | None = None
        self.points = self._place(options, codes)
        self.metric = self._list_gaps(options, codes)
        self.queries = np.ascontiguousarray(self.points.T)
        for a, column in enumerate(self._columns):
            if column.counts[0] and self.metric.lines[a] < 0:
                semantics, is_missing = options.semantics(column.name), codes[a] == 0
                self.queries[is_missing, a] = _APART if semantics == "value" else np.nan
                self.points[a, is_missing] = np.nan if semantics == "any" else _APART
        is_plain = not (len(self.metric.gaps) or any(it.counts[0] for it in self._columns[:-1]))
        self.metric = self.metric._replace(is_plain=is_plain)

    def _place(self, options: ColumnOptions, codes: Codes) -> Floats:
        """Learn the scales, and give each value its place on its column's scale."""
        columns, delta = self._columns, self.model.delta
        counted = codes if self.model.scale == "robust" else None  # as a radius, by distinct rows
        values = concatenate_values(columns, counted, as_offsets=True)
        numeric = np.flatnonzero([it.numeric for it in columns])
        self._scales = np.zeros(len(columns))
        scales = scales_of(values, numeric, self.model.scale if delta is None else "range")
        with np.errstate(over="ignore"):
            self._scales[numeric] = scales if delta is None else delta * scales
        for a, column in enumerate(columns if options.radii else ()):
            if column.name in options.radii:
                self._scales[a] = options.radii[column.name] * column.unit
        places = np.empty(len(values.numbers))
        _places(values.starts, values.numbers, self._scales, places)
        return places.take(codes + values.starts[:-1, None])

    def _list_gaps(self, options: ColumnOptions, codes: Codes) -> Metric:
        """List the gaps of each column that has similar values or a relation."""
        metric = Metric.of(T_NORMS[str(self.model.fuzzy)], len(self._columns))
        listed = [(a, it) for a, it in enumerate(self._columns) if it.name in options.relations]
        sizes = [len(it.counts) for _, it in listed]
        check_memory(16 * sum(sizes) * max(sizes, default=0), "the similar values", "give a radius")
        gaps, line = np.empty((sum(sizes), max(sizes, default=0))), 0
        for (a, column), size in zip(listed, sizes, strict=True):
            own, semantics = gaps[line : line + size, :size], options.semantics(column.name)
            own[1:, 1:] = 1 - options.relations[column.name].degrees(column)
            own[:, 0], own[0], own[0, 0] = semantics != "any", semantics == "value", 0
            self.points[a], metric.lines[a], line = codes[a], line, line + size
        return metric._replace(gaps=gaps)

    @property
    def classes(self) -> Codes:
        """The code of each distinct row's decision."""
        return self._classes

    @property
    def has_classes(self) -> bool:
        """Whether two decisions are either equal or not similar at all."""
        return not (self._columns[-1].numeric or self.metric.lines[-1] >= 0)

    def thresholds(self) -> Thresholds:
        """The scale of each numeric column, as its radius."""
        scaled = zip(self._columns, self._scales.tolist(), strict=True)
        return Thresholds(
            {it.name: scale / it.unit for it, scale in scaled if it.numeric},
            {},
            [it.name for it in self._columns if it.values.dtype.kind in "Mm"],
            [it.name for it in self._columns if it.levels],
            {},
        )

    def tree(self, attributes: Sequence[int]) -> Tree:
        """The tree of some attributes, with the decision as the concept. The last is reused."""
        lines, last = [*attributes, self.width], self._last_tree
        if last is None or last[0] != lines:
            tree = Tree(self.points[lines], self.metric.only(lines), self.implicator)
            self._last_tree = last = lines, tree
        return last[1]

    def asking(self, attributes: Sequence[int], xs: Integers) -> Floats:
        """Some rows as queries of the `tree` of some attributes."""
        return self.queries.take(xs, axis=0).take([*attributes, self.width], axis=1)

    def positive(self, attributes: Sequence[int]) -> Floats:
        """Each distinct row's degree in the positive region of some attributes."""
        # In an information table, copies disagree with each other.
        limits = 1.0 * (self.rows.copies_agree | (self.rows.copies == 1))
        queries = self.asking(attributes, np.arange(len(limits)))
        return self.tree(attributes).least(queries, limits, "Finding the nearest rows")

    @cached_property
    def full_positive(self) -> Floats:
        """Each distinct row's degree in the positive region of all attributes."""
        return self.positive(range(self.width))

    def lower(self, attributes: Sequence[int], degrees: Floats) -> Floats:
        """The lower approximation of a concept. Both have a degree for each of the table's rows."""
        least, lines = least_by(self.rows.merged, degrees), [*attributes, self.width]
        metric, queries = self.metric.only(lines), self.queries.take(lines, axis=1)
        metric.lines[-1], queries[:, -1] = -1, 1
        tree = Tree(np.vstack((self.points[list(attributes)], least)), metric, self.implicator)
        return tree.least(queries, least, "Finding the nearest rows")[self.rows.merged]

    def similarities(self, attributes: Sequence[int], xs: Integers) -> Floats:
        """The similarity of each of some distinct rows to every distinct row."""
        lines = list(attributes)
        queries = self.queries[np.ix_(xs, lines)]
        distances = measure_all(self.metric.only(lines), queries, self.points[lines])
        return np.maximum(1 - distances, 0, out=distances)


@kernel
def _places(starts: Integers, numbers: Floats, scales: Floats, places: Floats) -> None:
    """Write each value's place: from 0 up, in steps of its difference over the column's scale.

    A step is at most 1, which keeps the places small and changes no capped gap. Categories, and
    numbers whose scale is 0, are a whole step apart. `starts` and `numbers` are those of `Values`.
    """
    for a in range(len(scales)):
        places[starts[a]], place = _APART, 0.0
        for v in range(starts[a] + 1, starts[a + 1]):
            step = (numbers[v] - numbers[v - 1]) / scales[a]
            place += (step if step < 1 else 1.0) * (v > starts[a] + 1)
            places[v] = place
