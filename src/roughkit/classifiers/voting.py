"""An ensemble of sampled bireducts, each voting with its rows in a new row's granule."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from roughkit._engine import MemberCounter, merge_rows
from roughkit.arrays import Floats, Integers
from roughkit.classifiers.predictor import Predictor
from roughkit.data.aligned import Rows
from roughkit.data.column import Column
from roughkit.data.table import Table
from roughkit.errors import listing
from roughkit.execution import map_slices, parallel_map
from roughkit.reducts.problem import PairProblem
from roughkit.reducts.sampling import Sampler
from roughkit.relations.model import Model
from roughkit.summary import printable

MOST_ROWS = 4096
_AIMS = 0.7, 0.98
_BALANCE = 0.8
"""Votes are divided by the class's share to this power, so that rare classes are predicted too."""
_ROWS_AT_ONCE = 1024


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
        Ballot(attributes=['outlook', 'humidity', 'wind'], decision='no', rows=2)
    """

    attributes: list[str]
    decision: Any
    rows: int


@dataclass(frozen=True, repr=False)
class Ballots:
    """The prediction of a `BireductClassifier` for one row, with the votes behind it.

    Attributes:
        decision: The predicted class.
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
        agreeing = [it for it in self.fired if it.decision == self.decision]
        if not agreeing:
            return printable(f"{self.decision}: no bireduct speaks for it, so the commonest class")
        sets = listing(dict.fromkeys(f"{{{', '.join(it.attributes)}}}" for it in agreeing), 3)
        return printable(
            f"{self.decision}: by {len(agreeing)} of {len(self.fired)} fired bireducts: {sets}"
        )


def _draw(
    table: Table, model: Model, whole: Table, seed: int, draws: range
) -> tuple[list[Column], MemberCounter]:
    """Draw bireducts on a part of the `whole` table; return its columns and a match counter."""
    problem = PairProblem(table, model, None)
    sampler, fitted = Sampler(problem, _AIMS, caution=1.0), problem.fitted
    walks = [it for it in parallel_map(lambda index: sampler.draw(seed, index), draws) if it]
    labels = whole.required_decision().codes_of(table.required_decision().labels())
    weights = None if whole.relative_weights is None else table.weights
    counter = MemberCounter(fitted, walks, np.array([0, *labels])[fitted.classes] - 1, weights)
    return [it.without_rows() for it in table.attribute_columns()], counter


class Vote(Predictor):
    """A classifier by `count` sampled bireducts of a table with a nominal decision.

    A table of more than `MOST_ROWS` rows is split into parts, and the draws are divided among them.
    No more parts are used than can get four draws each, but at least one is.
    """

    def __init__(self, table: Table, model: Model, count: int, seed: int) -> None:
        super().__init__(table)
        order, parts = merge_rows(table, table.decision).by_content(), -(-len(table) // MOST_ROWS)
        used = min(parts, max(1, count // 4))
        self._parts = [
            _draw(table.subset(np.sort(order[k::parts])), model, table, seed, range(k, count, used))
            for k in range(used)
        ]

    def _counts(self, matrix: Floats, *, by_weight: bool = True) -> Iterator[Floats]:
        """For each part, the counts of matching rows, indexed by bireduct, new row and class."""
        lines = {it.name: (it, line) for it, line in zip(self.columns, matrix, strict=True)}
        for columns, counter in self._parts:
            codes = np.array([_nearest_codes(it, *lines[it.name]) for it in columns], np.int32)
            yield counter.counts(
                codes.reshape(-1, matrix.shape[1]), len(self.classes), by_weight=by_weight
            )

    def probabilities(self, rows: Rows) -> Floats:
        """For rows aligned with `columns`, the probability of each of `classes`."""
        matrix = rows.matrix()

        def vote(part: slice) -> Floats:
            totals = 1e-6 * np.tile(self.priors, (part.stop - part.start, 1))
            for counts in self._counts(matrix[:, part]):
                sizes = counts.sum(axis=2)
                sizes[sizes == 0] = 1
                purity = counts.max(axis=2) / sizes
                totals += np.einsum("bxc,bx->xc", counts, purity**3 / sizes)
            totals /= self.priors**_BALANCE
            return totals / totals.sum(axis=1, keepdims=True)

        return np.concatenate(map_slices(vote, matrix.shape[1], 20_000, longest=_ROWS_AT_ONCE))

    def explanations(self, rows: Rows) -> list[Ballots]:
        """For rows aligned with `columns`, the prediction and the bireducts that voted."""
        labels = self.classes
        names = [
            [columns[a].name for a in own] for columns, it in self._parts for own in it.attributes
        ]
        weights, counts = (
            np.concatenate(list(self._counts(rows.matrix(), by_weight=it))).transpose(1, 0, 2)
            for it in (True, False)
        )
        best = self.probabilities(rows).argmax(axis=1)
        explanations = []
        for label, own, sizes in zip(best, weights, counts.sum(axis=2), strict=True):
            fired = [
                Ballot(it, labels[row.argmax()], int(size))
                for it, row, size in zip(names, own, sizes, strict=True)
                if size
            ]
            explanations.append(Ballots(labels[label], sorted(fired, key=lambda it: -it.rows)))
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
