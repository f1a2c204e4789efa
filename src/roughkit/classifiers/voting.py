"""An ensemble of sampled bireducts, each voting with its rows in a new row's granule."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from roughkit._engine import MemberCounter, merge_rows
from roughkit.arrays import Floats, Integers, Mask
from roughkit.classifiers.calibration import Calibration, calibration_rows
from roughkit.classifiers.predictor import NO_PREDICTION, Predictor, without_resampling
from roughkit.data.aligned import Rows
from roughkit.data.column import Column
from roughkit.data.stored import table_from_data, table_to_data
from roughkit.data.table import Table
from roughkit.errors import check_count, listing
from roughkit.execution import map_slices, parallel_map
from roughkit.limits import MOST_DRAWS
from roughkit.reducts.problem import PairProblem
from roughkit.reducts.sampling import Sampler
from roughkit.relations.model import Model
from roughkit.summary import plain
from roughkit.text import printable

DRAWS, MOST_ROWS = 100, 4096
_AIMS = 0.6, 1.0
_POWER, _PRIOR_VOTES = 3, 0.5
_ROWS_AT_ONCE = 1024

_Drawn = tuple[Sequence[int], Integers]
"""The attributes of a bireduct, and its distinct rows."""


class Ballot(NamedTuple):
    """The vote of one bireduct on one new row.

    Attributes:
        attributes: The attributes of the bireduct.
        decision: The commonest class among the bireduct's rows that match the new row on those
            attributes.
        rows: The number of matching rows, of any class.

    Examples:
        >>> import roughkit as rk
        >>> from roughkit.sklearn import BireductClassifier
        >>> frame = rk.examples.golf().to_frame()
        >>> X, y = frame.drop("play"), frame["play"]
        >>> classifier = BireductClassifier(n_estimators=10).fit(X, y)
        >>> classifier.explain(X[:1])[0].fired[0]
        Ballot(attributes=['outlook', 'wind'], decision='no', rows=2)
    """

    attributes: list[str]
    decision: Any
    rows: int


@dataclass(frozen=True, repr=False)
class Ballots:
    """The prediction of a `BireductClassifier` for one row, with the votes behind it.

    Attributes:
        decision: The predicted class; None if no attribute is known.
        fired: A `Ballot` for each bireduct that has rows matching the new row, those with the most
            such rows first. A bireduct that was drawn several times appears as often.

    Examples:
        >>> import roughkit as rk
        >>> from roughkit.sklearn import BireductClassifier
        >>> frame = rk.examples.golf().to_frame()
        >>> X, y = frame.drop("play"), frame["play"]
        >>> classifier = BireductClassifier(n_estimators=10).fit(X, y)
        >>> ballots = classifier.explain(X[:1])[0]
        >>> ballots.decision, len(ballots.fired)
        ('no', 10)
    """

    decision: Any
    fired: list[Ballot]

    def __repr__(self) -> str:
        if self.decision is None:
            return NO_PREDICTION
        agreeing = [it for it in self.fired if it.decision == self.decision]
        if not agreeing:
            return printable(
                f"{self.decision}: no bireduct has a majority for it, but it is the likeliest"
            )
        sets = listing(dict.fromkeys(f"{{{', '.join(it.attributes)}}}" for it in agreeing), 3)
        return printable(
            f"{self.decision}: by {len(agreeing)} of {len(self.fired)} fired bireducts: {sets}"
        )


class _Part(NamedTuple):
    """Some rows of the table, with bireducts of them.

    Attributes:
        rows: Their positions in the table.
        columns: Their attributes, without rows.
        members: For each bireduct and each of `rows`, whether it is a member.
        counter: It counts the members that match new rows.
    """

    rows: Integers
    columns: list[Column]
    members: Mask
    counter: MemberCounter

    def names(self) -> list[list[str]]:
        """The attributes of each bireduct."""
        return [[self.columns[a].name for a in own] for own in self.counter.attributes]


def _part(
    whole: Table, rows: Integers, model: Model, draw: Callable[[PairProblem], list[_Drawn]]
) -> _Part:
    """Index some rows of a table, and the bireducts that `draw` gives for them."""
    table = whole.subset(rows)
    problem = PairProblem(table, model.restricted(table.attributes), None)
    fitted, (attributes, members) = problem.fitted, zip(*draw(problem), strict=True)
    labels = whole.required_decision().codes[rows[fitted.rows.first]] - np.int64(1)
    weights = None if whole.relative_weights is None else whole.relative_weights[rows]
    counter = MemberCounter(fitted, attributes, members, labels, weights)
    flags = np.zeros((len(members), len(labels)), bool)
    for line, own in zip(flags, members, strict=True):
        line[own] = True
    columns = [it.without_rows() for it in table.attribute_columns()]
    return _Part(rows, columns, flags[:, fitted.rows.merged], counter)


def _draw(seed: int, draws: range, problem: PairProblem) -> list[_Drawn]:
    sampler = Sampler(problem, _AIMS, caution=1.0)
    walks = parallel_map(lambda index: sampler.draw(seed, index), draws)
    return [(it.attributes, it.members) for it in walks if it]


def _recall(bireducts: list[dict[str, Any]], problem: PairProblem) -> list[_Drawn]:
    table, merged = problem.fitted.table, problem.fitted.rows.merged
    return [
        (table.locate(it["attributes"]), np.unique(np.delete(merged, it["left_out"])))
        for it in bireducts
    ]


class Vote(Predictor):
    """A classifier by `count` sampled bireducts of a table with a nominal decision.

    A table of more than `MOST_ROWS` rows is split into parts, and the draws are divided among them.
    No more parts are used than can get four draws each, but at least one is.
    """

    def __init__(self, table: Table, model: Model, count: int, seed: int) -> None:
        check_count("n_estimators", count, MOST_DRAWS)
        super().__init__(table)
        self._table, self._model = (table := without_resampling(table)), model
        self.columns = [it.without_rows() for it in table.attribute_columns()]
        order, parts = merge_rows(table, table.decision).by_content(), -(-len(table) // MOST_ROWS)
        used = min(parts, max(1, count // 4))
        self._parts = [
            _part(
                table, np.sort(order[k::parts]), model, partial(_draw, seed, range(k, count, used))
            )
            for k in range(used)
        ]
        classes = table.required_decision().codes - 1
        rows, weights = calibration_rows(order, classes, table.relative_weights)
        matrix = Rows(self.columns, table.attribute_columns(), len(table)).part(rows).matrix()
        self._calibration = Calibration.fit(self._shares(matrix, rows), classes[rows], weights)

    def to_data(self) -> dict[str, Any]:
        """The classifier as values that JSON can hold, with the training rows."""
        parts = [
            {
                "rows": part.rows.tolist(),
                "bireducts": [
                    {"attributes": names, "left_out": np.flatnonzero(~flags).tolist()}
                    for names, flags in zip(part.names(), part.members, strict=True)
                ],
            }
            for part in self._parts
        ]
        model = {
            name: getattr(self._model, name)
            for name in ("neighborhood", "beta", "missing", "delta")
        }
        learnt = {
            "model": model | {"tolerances": self._model.by_column()},
            "calibration": self._calibration,
        }
        return (
            super().to_data()
            | plain(learnt)
            | {"table": table_to_data(self._table), "parts": parts}
        )

    def _restore(self, data: Mapping[str, Any]) -> None:
        self._table, self._model = table_from_data(data["table"]), Model(**data["model"])
        self.columns = [it.without_rows() for it in self._table.attribute_columns()]
        self._calibration = Calibration(data["calibration"][0], np.array(data["calibration"][1]))
        self._parts = [
            _part(self._table, np.array(it["rows"]), self._model, partial(_recall, it["bireducts"]))
            for it in data["parts"]
        ]

    def _counts(self, matrix: Floats, *, by_weight: bool = True) -> Iterator[Floats]:
        """For each part, the counts of matching rows, indexed by bireduct, new row and class."""
        lines = {it.name: (it, line) for it, line in zip(self.columns, matrix, strict=True)}
        for _, columns, _, counter in self._parts:
            codes = np.array([_nearest_codes(it, *lines[it.name]) for it in columns], np.int32)
            yield counter.counts(
                codes.reshape(-1, matrix.shape[1]), len(self.classes), by_weight=by_weight
            )

    def _shares(self, matrix: Floats, own_rows: Integers | None = None) -> Floats:
        """Each class's share of the votes. The table's `own_rows` do not count themselves."""

        def vote(batch: slice) -> Floats:
            totals = _PRIOR_VOTES * np.tile(self.priors, (batch.stop - batch.start, 1))
            for part, counts in zip(self._parts, self._counts(matrix[:, batch]), strict=True):
                if own_rows is not None:
                    self._leave_out(part, own_rows[batch], counts)
                sizes = counts.sum(axis=2)
                sizes[sizes < 1e-9] = np.inf
                totals += np.einsum(
                    "bxc,bx->xc", counts, (counts.max(axis=2) / sizes) ** _POWER / sizes
                )
            return totals / totals.sum(axis=1, keepdims=True)

        return np.concatenate(map_slices(vote, matrix.shape[1], 20_000, longest=_ROWS_AT_ONCE))

    def _leave_out(self, part: _Part, rows: Integers, counts: Floats) -> None:
        _, xs, places = np.intersect1d(rows, part.rows, assume_unique=True, return_indices=True)
        weights, classes = (
            self._table.relative_weights,
            self._table.required_decision().codes[rows[xs]] - 1,
        )
        own = part.members[:, places] * (1 if weights is None else weights[rows[xs]])
        counts[:, xs, classes] = np.maximum(counts[:, xs, classes] - own, 0)

    def _probabilities(self, rows: Rows) -> Floats:
        return self._calibration.apply(self._shares(rows.matrix()))

    def explanations(self, rows: Rows) -> list[Ballots]:
        """For rows aligned with `columns`, the prediction and the bireducts that voted."""
        labels = self.classes
        names = [own for part in self._parts for own in part.names()]
        weights, counts = (
            np.concatenate(list(self._counts(rows.matrix(), by_weight=it))).transpose(1, 0, 2)
            for it in (True, False)
        )
        explanations = []
        for guess, own, sizes in zip(self.guesses(rows), weights, counts.sum(axis=2), strict=True):
            fired = [
                Ballot(it, labels[row.argmax()], int(size))
                for it, row, size in zip(names, own, sizes, strict=True)
                if size and guess is not None
            ]
            explanations.append(Ballots(guess, sorted(fired, key=lambda it: -it.rows)))
        return explanations


def _nearest_codes(column: Column, whole: Column, cells: Floats) -> Integers:
    """Encode new values with the codes of one part's column.

    A number takes the code of the nearest value in the part, which lies between the same cuts. A
    missing value, or a category that the part lacks, takes 0.
    """
    if not whole.numeric:
        known = {label: code for code, label in enumerate(column.labels(), 1)}
        codes = np.array([0, *(known.get(it, 0) for it in whole.labels()), 0])
        return codes[np.nan_to_num(cells).astype(int)]
    numbers = whole.offsets(column.values)
    middles = np.minimum((numbers[1:] + numbers[:-1]) / 2, np.nextafter(numbers[1:], -np.inf))
    return np.where(np.isnan(cells), 0, 1 + np.searchsorted(middles, cells))
