"""The partial tolerance of a table's rows, by two thresholds on Gower's distance."""

import numpy as np

from roughkit._engine import merge_rows
from roughkit.approximation.universe import Universe
from roughkit.arrays import Floats
from roughkit.clustering.graph import Geometry, plain_graph
from roughkit.clustering.tolerance import PartialTolerance
from roughkit.data.table import Table
from roughkit.errors import InputError, check_choice
from roughkit.machine import memory_limit
from roughkit.relations.attribute import SLACK, check_radius
from roughkit.relations.gower import Gower
from roughkit.relations.tree import Tree

_BYTES_PER_PAIR = 60
_SAMPLED_DISTANCES = 1 << 24
_QUERY_ROWS = 256
_NEIGHBOURS = 3
_SHARE_WITH_NEIGHBOURS = 0.85
_WIDENING = 1.25


class RowTolerance:
    """The two thresholds for a table: rows are similar up to one, and dissimilar beyond the other.

    Equal rows share one node of the graph.
    """

    def __init__(
        self, table: Table, similar: float | None, different: float | None, distance: str
    ) -> None:
        check_choice("distance", distance, ("gower", "rms"))
        for name, threshold in (("similar", similar), ("different", different)):
            if threshold is not None:
                check_radius(name, threshold)
        if similar is not None and different is not None and similar > different:
            raise InputError(f"similar ({similar}) is above different ({different}); swap them")
        if not table.attributes:
            raise InputError("the table has no attribute to measure distances by")
        self.table = table
        columns = table.attribute_columns()
        rows = merge_rows(table, None)
        self.gower = Gower(columns, len(table), squared=distance == "rms")
        # A row with only missing values is similar to no row, not even to its own copies.
        is_blank = np.asarray(np.isnan(self.gower.points).all(axis=0))
        is_blank[rows.first] = False
        self._first = np.concatenate((rows.first, np.flatnonzero(is_blank)))
        self._nodes = np.where(is_blank, len(rows.first) + np.cumsum(is_blank) - 1, rows.merged)
        self._distinct = self.gower.among(self._first)
        nearest, self._sample = self._query()
        self.similar, self.different = _thresholds(similar, different, nearest, self._sample)

    def _query(self) -> tuple[Floats, Floats]:
        """For some distinct rows, the distance to a near neighbour, and a sample of all distances.

        The neighbour is the third nearest, or a nearer one among fewer than 30 distinct rows.
        """
        size = len(self._first)
        count, step = min(size, _QUERY_ROWS), max(1, size * _QUERY_ROWS // _SAMPLED_DISTANCES)

        def query(part: slice, distances: Floats) -> tuple[Floats, Floats]:
            distances[np.arange(len(distances)), np.arange(size)[part]] = np.inf
            place = min(_NEIGHBOURS, max(1, size // 10)) - 1
            return np.partition(distances, place, axis=1)[:, place], distances[:, ::step].ravel()

        parts = self._distinct.by_blocks(self._distinct.points[:, :count], query, None)
        nearest, sample = zip(*parts, strict=True)
        return np.concatenate(nearest), np.concatenate(sample)

    def widen(self) -> None:
        """Raise both thresholds, so that more pairs are similar and fewer dissimilar."""
        least = self._sample.min(initial=1, where=self._sample > 0)
        similar = max(_WIDENING * self.similar, least)
        self.similar, self.different = (
            _rounded(similar),
            _rounded(max(_WIDENING * self.different, similar)),
        )

    def build(self) -> PartialTolerance:
        """Find the similar pairs. Raises InputError if they would not fit in memory."""
        size, power = len(self._first), 2 if self.gower.squared else 1
        share = float(np.mean(self._sample <= self.similar * SLACK))
        if share * size * size / 2 > 1e5 and share > (
            fitting := memory_limit() / _BYTES_PER_PAIR / (size * size / 2)
        ):
            pairs, lower = share * size * size / 2, 0.9 * np.quantile(self._sample, fitting / 2)
            raise InputError(
                f"similar {self.similar:g} would make about {pairs:,.0f} similar pairs, "
                f"more than memory holds; `similar={lower:.2g}` would fit"
            )
        tree = Tree(self._distinct.points, self.gower.metric)
        counts, targets = tree.pairs_within((self.similar * SLACK) ** power, share * size)
        places = np.argsort(tree.order)
        copies = np.bincount(places[self._nodes])
        weights = copies[targets]
        if copies.max() > 1:
            weights *= np.repeat(copies, counts)
        graph = plain_graph(np.concatenate(([0], np.cumsum(counts))), targets, weights, charge=0)
        limit = float(self.different * SLACK) ** power
        geometry = Geometry(
            np.ascontiguousarray(tree.points.T), copies, limit, self.gower.metric.kind
        )
        return PartialTolerance(
            Universe(self.table.objects, self.table.relative_weights),
            graph,
            geometry,
            places[self._nodes],
        )


def _thresholds(
    similar: float | None, different: float | None, nearest: Floats, sample: Floats
) -> tuple[float, float]:
    """Fill in the thresholds that were not given, by the rule that `cluster` describes."""
    if similar is None:
        nearest = nearest[np.isfinite(nearest)]
        similar = _rounded(np.quantile(nearest, _SHARE_WITH_NEIGHBOURS)) if len(nearest) else 0.0
        similar = similar if different is None else min(similar, different)
    if different is None:
        known = sample[np.isfinite(sample)][:: 1 + len(sample) // 100_000]
        different = max(similar, _rounded(min(2 * similar, np.median(known) if len(known) else 0)))
    return similar, different


def _rounded(threshold: float) -> float:
    """Round to three significant digits, never downward, so that a user can type it again."""
    rounded = float(f"{threshold:.3g}")
    return rounded if rounded * SLACK >= threshold else float(f"{threshold * 1.005:.3g}")
