"""Which labels are probably wrong: a model of the true classes, and of labels changed at random."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from roughkit.arrays import Array, Codes, Floats, Integers
from roughkit.data.binning import bin_columns
from roughkit.data.table import Table
from roughkit.machine import check_memory
from roughkit.measures.forest import Cells, Forest

MOST_CLASSES, FEWEST_IN_CLASS, LOWEST_SCORE = 256, 3, 0.15
_BINS, _CELLS_AT_ONCE, _SIMILAR = 128, 1 << 22, 3
_TREE_ROWS, _FEWEST_TREES, _MOST_TREES, _MANY_ROWS = 500_000, 16, 200, 10_000
_MOST_FITTED, _FITTED_CELLS, _FLOOR = 30_000, 100_000, 0.01
_LEAST_RATE, _MOST_RATE = 1e-9, 0.45
_CLEAR_GAIN = 3.0
"""A rise of the log-likelihood by one parameter that chance gives in under 1% of the tables."""


@dataclass(frozen=True)
class Suspect:
    """A row whose label may be wrong."""

    row: int
    label: Any
    likely: Any
    score: float
    similar: list[int]


class Judgement(NamedTuple):
    """The suspects, worst first; the share of wrong labels, if clearly some are; or why neither."""

    suspects: list[Suspect]
    rate: float | None = None
    obstacle: str | None = None


def judge_labels(table: Table, order: Integers, seed: int) -> Judgement:
    """Find the suspect labels of a table, given its rows in a pseudo-random order."""
    decision = table.decision
    if decision is None or decision.numeric:
        return Judgement([], obstacle="the table has no decision that names classes")
    if not 2 <= len(decision.values) <= MOST_CLASSES:
        return Judgement([], obstacle=f"that takes from 2 to {MOST_CLASSES} classes")
    unclear = Judgement([], obstacle="the columns show too little about the classes")
    if not table.attributes:
        return unclear
    check_memory(64.0 * len(table) * len(decision.values), "judging the labels", "use fewer rows")
    cells = _cells(table, order)
    logs, leaves = _held_out_logs(cells, seed)
    classes = cells.classes
    noisy, clean = (_Fit.of(logs, classes, can_err=it) for it in (True, False))
    if noisy.gain < _CLEAR_GAIN:
        return unclear
    is_noisy, truth = noisy.gain - clean.gain > _CLEAR_GAIN, _true_shares(logs, noisy.parameters)
    scores, likely = _scores(truth, classes, noisy.rate)
    if not is_noisy:
        # A rare class is improbable nearly everywhere. Without evidence that any label is wrong,
        # a row must look wrong also if all classes were equally common.
        even = truth / (truth.mean(axis=0) + 1 / len(truth))
        scores = np.minimum(
            scores, _scores(even / even.sum(axis=1, keepdims=True), classes, noisy.rate)[0]
        )
        scores *= even.argmax(axis=1) != classes
    is_judged = (likely != classes) & (np.bincount(classes) >= FEWEST_IN_CLASS)[classes]
    worst = _worst(scores, is_judged)
    rows, labels = table.objects[order], decision.labels()
    similar = _similar(cells, leaves, worst, likely[worst])
    found = zip(worst.tolist(), scores[worst].tolist(), rows[similar].tolist(), strict=True)
    suspects = [
        Suspect(rows.item(x), labels[classes[x]], labels[likely[x]], score, [*dict.fromkeys(near)])
        for x, score, near in found
    ]
    return Judgement(suspects, noisy.rate if is_noisy else None)


def _cells(table: Table, order: Integers) -> Cells:
    columns, parts = table.attribute_columns(), []
    step = max(1, _CELLS_AT_ONCE // len(table))
    for start in range(0, len(columns), step):
        codes, bounds, bins, _ = bin_columns(columns[start : start + step], None, _BINS)
        parts.append(bins[codes + bounds[:-1, None]].take(order, axis=1))
    classes = table.required_decision().codes[order] - 1
    return Cells(np.concatenate(parts), np.array([it.numeric for it in columns]), classes)


def _held_out_logs(cells: Cells, seed: int) -> tuple[Floats, Codes]:
    """The logarithms of the shares by two forests, and the leaves of the first.

    One follows nearness in all attributes. The other seeks those that matter, and smooths more.
    """
    width, size = cells.bins.shape
    trees = int(np.clip(_TREE_ROWS // size, _FEWEST_TREES, _MOST_TREES)) // 4 * 4
    folds, few = 2 if size > _MANY_ROWS else 4, math.isqrt(width)
    near, leaves = Forest(trees, folds, few + 1, 3, 2.0, 2 * seed).held_out_shares(cells)
    scale = 1 + (size > 2 * _MANY_ROWS)
    seeking = Forest(trees, folds, min(2 * width, 8 * few), 6 * scale, 12.0 * scale, 2 * seed + 1)
    by_class = np.array([near.T, seeking.held_out_shares(cells)[0].T], order="C")
    return np.log(by_class + _FLOOR).transpose(0, 2, 1), leaves  # sums over classes are then fast


def _true_shares(logs: Floats, parameters: Floats) -> Floats:
    """Each row's probability of each true class, from a weight per forest and a bias per class."""
    odds = np.einsum("f,fik->ik", parameters[: len(logs)], logs) + parameters[len(logs) : -1]
    odds = np.exp(odds - odds.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


class _Fit(NamedTuple):
    """The model in which a label is the true class, or at some rate any other class."""

    parameters: Floats
    rate: float
    gain: float
    """The log-likelihood of the labels, less that under the shares of the classes alone."""

    @classmethod
    def of(cls, logs: Floats, classes: Codes, *, can_err: bool) -> _Fit:
        """Fit it to the first rows, with weak priors: that on the rate is worth one wrong label."""
        from scipy.optimize import minimize

        forests, size, count = logs.shape
        size = min(size, _MOST_FITTED, max(_FITTED_CELLS // count, 50 * count))
        logs, classes, rows = logs[:, :size], classes[:size], np.arange(size)
        centre = np.repeat([1.0, 0.0], [forests, count])
        firmness = np.repeat([0.1, 0.25], [forests, count])

        def loss(parameters: Floats) -> tuple[float, Floats]:
            truth, rate = _true_shares(logs, parameters), math.exp(parameters[-1])
            own, stray = truth[rows, classes], rate / (count - 1)
            seen = own * (1 - rate - stray) + stray
            pull = 1 - stray / seen
            slopes = truth * pull[:, None]
            slopes[rows, classes] -= pull
            by_rate = ((own * (rate + stray) - stray) / seen).sum() + 4 * rate - 1
            offsets = parameters[:-1] - centre
            gradient = np.append(np.einsum("fik,ik->f", logs, slopes), slopes.sum(axis=0))
            value = -np.log(seen).sum() + firmness @ offsets**2 / 2 + 4 * rate - parameters[-1]
            return value, np.append(gradient + firmness * offsets, by_rate)

        rates = np.log([_LEAST_RATE, _MOST_RATE if can_err else _LEAST_RATE, 0.05])
        bounds = [(0, None)] * forests + [(None, None)] * count + [tuple(rates[:2])]
        start = np.append(centre, rates[1:].min())
        found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7)
        rate, sizes = math.exp(found.x[-1]), np.bincount(classes)[classes]
        likelihood = -found.fun + 4 * rate - found.x[-1]
        return cls(found.x, rate, likelihood - np.log(sizes / size).sum())


def _scores(truth: Floats, classes: Codes, rate: float) -> tuple[Floats, Integers]:
    """The probability that each label is wrong, by Bayes's rule; and the likeliest true class."""
    own = truth[np.arange(len(classes)), classes]
    wrong = rate / (truth.shape[1] - 1) * (1 - own)
    return wrong / (wrong + (1 - rate) * own), truth.argmax(axis=1)


def _worst(scores: Floats, is_judged: Array) -> Integers:
    """The rows with the highest scores: as many as make the expected F1 score highest."""
    rows = np.flatnonzero(is_judged & (scores >= LOWEST_SCORE))
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    expected = np.cumsum(scores[rows]) / (np.arange(1, len(rows) + 1) + scores.sum())
    return rows[: expected.argmax() + 1] if len(rows) else rows


def _similar(cells: Cells, leaves: Codes, rows: Integers, classes: Integers) -> Integers:
    """For each row, the closest few of those rows of a class that are next to it in some tree."""
    if not len(rows):
        return np.empty((0, _SIMILAR), np.int64)
    size, bounds, parts = len(cells.classes), np.cumsum([0, *np.bincount(cells.classes)]), []
    for own in leaves:
        keys = np.sort((cells.classes * np.int64(size) + own) * size + np.arange(size))
        places = keys.searchsorted((classes * size + own[rows]) * size)[:, None] + np.arange(-1, 3)
        parts.append(keys[places.clip(bounds[classes, None], bounds[classes + 1, None] - 1)] % size)
    others = np.sort(np.hstack(parts), axis=1)
    distances = np.zeros(others.shape, np.float32)
    for line, is_ordered in zip(cells.bins, cells.is_ordered.tolist(), strict=True):
        gaps = abs(line[others] - line[rows, None].astype(np.int16))
        distances += gaps * np.float32(1 / max(1, line.max())) if is_ordered else gaps > 0
    distances[:, 1:][others[:, 1:] == others[:, :-1]] = np.inf
    return np.take_along_axis(others, np.argsort(distances, kind="stable")[:, :_SIMILAR], axis=1)
