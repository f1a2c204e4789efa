"""Granule nearest neighbours: a vote of the training rows with the most similar granules."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from roughkit.arrays import Floats
from roughkit.classifiers.predictor import NO_PREDICTION, Predictor, without_resampling
from roughkit.data.aligned import Rows
from roughkit.data.stored import table_from_data, table_to_data
from roughkit.data.table import Table
from roughkit.errors import check_count
from roughkit.execution import map_slices
from roughkit.relations.gower import DEVIATIONS, Gower
from roughkit.summary import percent
from roughkit.text import printable

NEIGHBOURS = 5
_DISTANCES_AT_ONCE = 1 << 20
_MOST_LINES = 1024  # so that adding the number of a line rounds no two distances together


class Neighbours(NamedTuple):
    """A prediction, with its share of the votes of the nearest rows."""

    decision: Any
    share: float

    def __repr__(self) -> str:
        votes = f"{self.decision}: by {percent(self.share)} of the votes of the nearest rows"
        return NO_PREDICTION if self.decision is None else printable(votes)


class NearestGranules(Predictor):
    """A k-nearest-neighbour classifier under the relative granule distance.

    A row's granule is its `granule_size` nearest training rows, so that granules overlap.
    """

    def __init__(self, table: Table, neighbours: int, granule_size: int) -> None:
        check_count("n_neighbors", neighbours)
        check_count("granule_size", granule_size)
        super().__init__(table)
        self.weigh_classes(None)
        self._index(without_resampling(table), neighbours, granule_size)

    def to_data(self) -> dict[str, Any]:
        """The classifier as values that JSON can hold, with the training rows."""
        sizes = {"neighbours": int(self._neighbours), "granule_size": int(self._size)}
        return super().to_data() | sizes | {"table": table_to_data(self._table)}

    def _restore(self, data: Mapping[str, Any]) -> None:
        self._index(table_from_data(data["table"]), data["neighbours"], data["granule_size"])

    def _index(self, table: Table, neighbours: int, granule_size: int) -> None:
        self._table, self.columns = table, [it.without_rows() for it in table.attribute_columns()]
        self._gower = Gower(table.attribute_columns(), len(table), squared=False, scale="sd")
        self._neighbours, self._size = min(neighbours, len(table)), granule_size
        decision = table.required_decision()
        self._classes = np.eye(len(decision.values))[decision.codes - 1]
        if table.relative_weights is not None:
            self._classes *= table.relative_weights[:, None]
        granules = self._gower.nearest(self._gower.points, granule_size)
        self._holders, self._sizes = granules.T.tocsr(), granules.sum(axis=1)

    def _within_reach(self, matrix: Floats) -> Floats:
        """Scale new rows, and move each number to within a standard deviation of a training value.

        Differences are capped, so a number far from all of them would be equally far from each.
        """
        points, gower = self._gower.scaled(matrix), self._gower
        for a in (a for a, column in enumerate(self.columns) if column.numeric):
            known = gower.scaled_values(a)
            nearest = known[np.searchsorted(known[1:] / 2 + known[:-1] / 2, points[a])]
            np.clip(points[a], nearest - 1 / DEVIATIONS, nearest + 1 / DEVIATIONS, out=points[a])
        return points

    def _probabilities(self, rows: Rows) -> Floats:
        """For rows aligned with `columns`, each class's share of the neighbours' weighted votes."""
        granules = self._gower.nearest(self._within_reach(rows.matrix()), self._size)
        sizes = granules.sum(axis=1)

        def vote(part: slice) -> Floats:
            shared = granules[part] @ self._holders  # granules that share nothing have no vote
            counts = np.diff(shared.indptr)
            lines = np.arange(len(counts)).repeat(counts)
            likeness = shared.data / (
                sizes[part][lines] + self._sizes[shared.indices] - shared.data
            )
            keys = 2 * lines - likeness  # the relative granule distance, apart for each line
            limits = np.sort(keys)[shared.indptr[:-1] + np.minimum(counts, self._neighbours) - 1]
            shared.data = (keys <= limits[lines]) * likeness**2
            shared.eliminate_zeros()
            votes = shared @ self._classes
            return votes / votes.sum(axis=1, keepdims=True)

        pairs = min(len(self._sizes), int(sizes.mean() * self._sizes.mean()) + 1)
        longest = int(np.clip(_DISTANCES_AT_ONCE // pairs, 1, _MOST_LINES))
        return np.concatenate(map_slices(vote, rows.size, 50 * pairs, longest=longest))

    def explanations(self, rows: Rows) -> list[Neighbours]:
        """For rows aligned with `columns`, the prediction and its share of the votes."""
        shares = self.probabilities(rows)
        best = shares[np.arange(rows.size), self.best(shares)].tolist()
        return list(map(Neighbours, self.guesses(rows), best, strict=True))
