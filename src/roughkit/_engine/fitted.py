"""A model fitted to a table: the interface through which all back ends reach the columns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from roughkit._engine.distinct import DistinctRows, merge_rows
from roughkit._engine.encoded import EncodedRows, Scores
from roughkit._engine.fitting import FittedColumns, Thresholds
from roughkit._engine.index import NeighborhoodIndex
from roughkit.arrays import Array, Codes, Integers, Mask, Words
from roughkit.data.table import Table
from roughkit.relations.model import Model
from roughkit.relations.options import ColumnOptions

Scorer = Callable[[EncodedRows, Any, Integers], Scores | None]
"""`score(encoded, argument, candidates)`: the candidates' scores, or None if it does not apply."""


class FittedModel:
    """The distinct rows of a table and their relations, on this machine.

    Attributes are given by number, and the decision comes last.
    """

    def __init__(self, table: Table, model: Model, rows: DistinctRows | None = None) -> None:
        """The distinct `rows` may be those of a wider table; by default, equal rows are merged."""
        self.table, self.model, self.width = table, model, len(table.attributes)
        self.decision = ColumnOptions(table, model).decision()
        self.rows = rows or merge_rows(table, self.decision)
        self.local = self._fit()
        """The columns that this process holds. The decision is always among them."""
        self.encoded = self.local.encoded

    def _fit(self) -> FittedColumns:
        return FittedColumns(self.table, self.model, self.rows.first, self.rows.copies)

    @property
    def sides(self) -> Sequence[FittedModel]:
        """The relations in which conflicts are sought: this one, or under dominance two."""
        return (self,)

    @property
    def of_all_pairs(self) -> FittedModel:
        """A model with the same conflicts but for the order within a pair, which may be cheaper."""
        return self

    @property
    def is_weighted(self) -> bool:
        """Whether the table's rows differ in weight."""
        return self.table.relative_weights is not None

    @cached_property
    def weights(self) -> Array:
        """The total relative weight of each distinct row; without weights, its number of copies."""
        if not self.is_weighted:
            return self.rows.copies
        return np.bincount(self.rows.merged, self.table.relative_weights)

    def share(self, degrees: Array) -> float:
        """The share of the table's weight that some distinct rows have, each to its degree."""
        return float((self.weights * degrees).sum() / self.weights.sum())

    @cached_property
    def known_scores(self) -> dict[tuple[int, frozenset[int]], float]:
        """The scores that a user's criterion has given, by its `id` and the set of attributes."""
        return {}

    @property
    def classes(self) -> Codes:
        """The code of each distinct row's decision."""
        return self.encoded.relations.codes[-1]

    def names(self, attributes: Iterable[int]) -> list[str]:
        """The names of attributes given by number."""
        return [self.table.attributes[a] for a in attributes]

    def thresholds(self) -> Thresholds:
        """The radii and cuts."""
        return self.local.thresholds()

    @cached_property
    def is_equality(self) -> Mask:
        """For each attribute and the decision, whether only equal codes are related."""
        return self.encoded.relations.is_equality()

    @cached_property
    def index(self) -> NeighborhoodIndex:
        """The index that finds granules under any attributes."""
        return NeighborhoodIndex(self.encoded)

    @property
    def contents(self) -> Codes:
        """Lines of codes that discern the same rows as all attributes do; then the decision."""
        return self.encoded.relations.codes

    def discerning(self, xs: Integers, ys: Integers) -> Words:
        """For each attribute, as bits: the i with ys[i] outside the granule of xs[i]."""
        return self.encoded.relations.discerning(xs, ys)

    def related_codes(self, a: int, code: int) -> Integers:
        """The codes of the known values in the granule of one code of attribute a."""
        relations = self.encoded.relations
        low, high, exceptions = relations.intervals[relations.starts[a] + code]
        codes = np.arange(low, high) - relations.starts[a]
        if exceptions:
            codes = np.union1d(codes, np.flatnonzero(relations.exceptions_of(a)[exceptions - 1]))
        return codes[codes > 0]

    def batches(self, attributes: Sequence[int]) -> Iterator[tuple[EncodedRows, Sequence[int]]]:
        """Yield the attributes in batches: encoded rows, and the attributes' numbers in them."""
        yield self.encoded, attributes

    def score_each(self, score: Scorer, argument: Any, candidates: Integers) -> Scores | None:
        """Call `score` on the candidates, in the process that holds their columns."""
        return score(self.encoded, argument, candidates)
