"""Fuzzy-rough nearest neighbours: classes and numbers from the approximations at a new row."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from roughkit._engine import merge_rows
from roughkit.arrays import Floats, Integers
from roughkit.classifiers.calibration import Calibration, calibration_rows
from roughkit.classifiers.predictor import NO_PREDICTION, Predictor, without_resampling
from roughkit.compiler import kernel
from roughkit.data.aligned import Rows
from roughkit.data.stored import table_from_data, table_to_data
from roughkit.data.table import Table
from roughkit.errors import check_choice, check_count
from roughkit.relations.fuzzy import SCALES, linear_weights
from roughkit.relations.gower import Gower
from roughkit.summary import plain
from roughkit.text import printable

NEIGHBOURS, SCALE = 10, "robust"
_SHARPNESS, _LOWEST_POWER, _ROUNDING = 2.5, -30.0, 1e-12
_FEWEST_CALIBRATED, _CALIBRATING_WORK = 200, 40_000_000


def _measuring(table: Table, rows: Integers, neighbours: int, scale: str) -> Gower:
    """The distance to some rows. One minus it, if that is positive, is their similarity."""
    check_count("n_neighbors", neighbours)
    check_choice("scale", scale, SCALES)
    columns = table.attribute_columns()
    return Gower(columns, len(table), squared=False, scale=scale, capped=scale != "range").among(
        rows
    )


class Scored(NamedTuple):
    """A prediction, with the mean of the row's degrees in that class's two approximations."""

    decision: Any
    score: float

    def __repr__(self) -> str:
        reason = f"{self.decision}: with a fuzzy-rough score of {self.score:.3f}"
        return NO_PREDICTION if self.decision is None else printable(reason)


class FuzzyNeighbours(Predictor):
    """The classifier FRNN with linear OWA weights (Jensen and Cornelis, 2011)."""

    def __init__(self, table: Table, neighbours: int, scale: str) -> None:
        super().__init__(table)
        self._index(without_resampling(table), neighbours, scale)
        self._calibrate()

    def to_data(self) -> dict[str, Any]:
        """The classifier as values that JSON can hold, with the training rows."""
        own: dict[str, Any] = {
            "neighbours": int(self._neighbours),
            "scale": self._scale,
            "spread": self._spread,
        }
        own |= plain(self._calibration._asdict())
        return super().to_data() | own | {"table": table_to_data(self._table)}

    def _restore(self, data: Mapping[str, Any]) -> None:
        self._index(table_from_data(data["table"]), data["neighbours"], data["scale"])
        self._spread, self._calibration = (
            data["spread"],
            Calibration(data["power"], np.array(data["factors"])),
        )

    def _index(self, table: Table, neighbours: int, scale: str) -> None:
        self._table, self.columns = table, [it.without_rows() for it in table.attribute_columns()]
        self._neighbours, self._scale = neighbours, scale
        classes = table.required_decision().codes - 1
        self._order, self._sizes = np.argsort(classes, kind="stable"), np.bincount(classes)
        self._gower = _measuring(table, self._order, neighbours, scale)

    def _calibrate(self) -> None:
        """Fit the probabilities to the scores of some training rows, each left out in turn."""
        table, decision = self._table, self._table.required_decision()
        most = max(_FEWEST_CALIBRATED, _CALIBRATING_WORK // max(1, self._gower.points.size))
        order, classes = merge_rows(table, decision).by_content(), decision.codes - 1
        rows, weights = calibration_rows(order, classes, table.relative_weights, most)
        places = np.argsort(self._order)[rows]
        scores = self._scores(self._gower.points[:, places], places)
        top = np.sort(scores, axis=1)[:, -2:]
        self._spread = float(np.average(np.ptp(top, axis=1), weights=weights)) or 1.0
        self._calibration = Calibration.fit(self._shares(scores), classes[rows], weights)

    def _shares(self, scores: Floats) -> Floats:
        powers = _SHARPNESS * (scores - scores.max(axis=1, keepdims=True)) / self._spread
        return np.exp(np.maximum(powers, _LOWEST_POWER))

    def scores(self, rows: Rows) -> Floats:
        """For each row and class, the mean of its degrees in the two approximations."""
        return self._scores(self._gower.scaled(rows.matrix()))

    def _scores(self, queries: Floats, left_out: Integers | None = None) -> Floats:
        sizes, count = self._sizes, min(self._neighbours, len(self._order))
        ends, labels = np.cumsum(sizes), np.arange(len(sizes))
        inside, outside = np.zeros((2, len(sizes), 2 * count + 1))
        for weights, known in (inside, sizes), (outside, len(self._order) - sizes):
            for line, size in zip(weights, np.minimum(known, count).tolist(), strict=True):
                line[1 : 1 + size] = linear_weights(size)

        def score(part: slice, distances: Floats) -> Floats:
            if left_out is not None:
                distances[np.arange(len(distances)), left_out[part]] = np.inf
            nearest = np.full((len(distances), len(sizes), count), np.inf)
            _least_by_class(distances, ends, nearest)
            similar = np.maximum(1 - nearest, 0)
            # The nearest rows outside a class are among twice as many of all classes.
            flat = similar.reshape(len(similar), -1)
            top = np.argsort(-flat, kind="stable")[:, None, : 2 * count]
            is_outside = top // count != labels[:, None]
            weights = outside[labels[:, None], is_outside.cumsum(axis=2) * is_outside]
            others = (weights * np.take_along_axis(flat[:, None], top, 2)).sum(axis=2)
            return ((similar * inside[:, 1 : 1 + count]).sum(axis=2) + 1 - others) / 2

        parts = self._gower.by_blocks(queries, score, "Finding the nearest rows")
        return np.concatenate([np.empty((0, len(sizes))), *parts])

    def _probabilities(self, rows: Rows) -> Floats:
        return self._calibration.apply(self._shares(self.scores(rows)))

    def explanations(self, rows: Rows) -> list[Scored]:
        """For rows aligned with `columns`, the prediction and its score."""
        guesses, places = self.guesses(rows), {label: c for c, label in enumerate(self.classes)}
        scores = self.scores(rows)[np.arange(rows.size), [places.get(it, 0) for it in guesses]]
        return list(map(Scored, guesses, scores.tolist(), strict=True))


@kernel
def _least_by_class(distances: Floats, ends: Integers, nearest: Floats) -> None:
    """Insert into nearest[i, c], which rises, the least distances of line i to the class c.

    The entries of a class end at ends[c]. `nearest` must start as infinity.
    """
    last = nearest.shape[2] - 1
    for i in range(len(distances)):
        for c in range(len(ends)):
            kept, limit = nearest[i, c], np.inf
            for own in distances[i, ends[c - 1] if c else 0 : ends[c]]:
                if own < limit:
                    place = last
                    while place and kept[place - 1] > own:
                        kept[place], place = kept[place - 1], place - 1
                    kept[place] = own
                    limit = kept[last]


class FuzzyRegression:
    """Predicts a number by a mean over the nearest rows (Jensen and Cornelis, 2011).

    Each of them, z, counts by the new row's mean degree in the lower and the upper approximation of
    the fuzzy set of the rows whose decision is like that of z.
    """

    def __init__(self, table: Table, neighbours: int, scale: str) -> None:
        decision = (table := without_resampling(table)).required_decision()
        order = merge_rows(table, decision).by_content()
        self.columns = [it.without_rows() for it in table.attribute_columns()]
        self._gower, self._count = (
            _measuring(table, order, neighbours, scale),
            min(neighbours, len(table)),
        )
        self._targets = decision.measurements()[order]
        self._weights = (
            np.ones(len(table)) if table.relative_weights is None else table.relative_weights[order]
        )

    def predict(self, rows: Rows) -> Floats:
        """The number for each row; the mean for one that is similar to no training row."""
        targets, count = self._targets, self._count
        mean, span = np.average(targets, weights=self._weights), np.ptp(targets) or 1

        def predict(_: slice, distances: Floats) -> Floats:
            near = np.argpartition(distances, count - 1)[:, :count]
            apart = np.take_along_axis(distances, near, 1)
            # A row that ties with the farthest neighbour stands for the mean of all that do.
            is_tied = (
                np.abs(np.minimum(distances, 1) - np.minimum(apart.max(axis=1), 1)[:, None])
                < _ROUNDING
            )
            masses = is_tied * self._weights
            means = (masses * targets).sum(axis=1) / masses.sum(axis=1)
            own = np.where(np.take_along_axis(is_tied, near, 1), means[:, None], targets[near])
            similar = np.maximum(1 - apart, 0)[:, None]
            alike = 1 - np.abs(own[:, :, None] - own[:, None]) / span
            lower, upper = np.maximum(1 - similar, alike).min(2), np.minimum(similar, alike).max(2)
            weights = (lower + upper) * self._weights[near]
            found = (weights * own).sum(axis=1) / weights.sum(axis=1)
            return np.where(similar[:, 0].any(axis=1), found, mean)

        queries = self._gower.scaled(rows.matrix())
        parts = self._gower.by_blocks(queries, predict, "Finding the nearest rows", count**2)
        return np.concatenate([np.empty(0), *parts])
