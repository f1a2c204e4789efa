"""Testing pairs of attributes for an interaction, such as an exclusive or."""

from typing import NamedTuple

import numpy as np

from roughkit.arrays import Array, Floats, Integers, Mask
from roughkit.execution import checkpoint
from roughkit.selection.bins import Binned, rank_scores
from roughkit.selection.contrasts import TINY, Response, log_chi_squared_tail

_MOST_FEATURES, _MOST_WORK = 2048, 2e10
_LEVELS, _CLASSES = 3, 3
_MOST_CHECKED = 20
_CELLS_AT_ONCE = 1 << 20


class Pair(NamedTuple):
    """Two attributes, and the log p-value of their interaction, corrected for all partners."""

    first: int
    second: int
    log_p: float


def weigh_pairs(
    binned: Binned, columns: Integers, is_open: Mask, response: Response, needed: float
) -> list[Pair]:
    """The strongest interactions among some attributes, of which one must be open.

    `columns` lists the likeliest first, since only so many are tried. A pair is dropped early if it
    cannot reach the log p-value `needed`.
    """
    values = response.values[:, :_CLASSES]
    most = min(_MOST_FEATURES, int((_MOST_WORK / values.size) ** 0.5))
    owners, features = _features(binned, columns[: max(2, most)])
    owners, features = owners[: max(2, most)], features[: max(2, most)]
    # A pair counts as a try for both of its attributes, since it makes two discoveries at once.
    tries = np.log(max(1, len(owners) - 1) * values.shape[1] * np.bincount(owners)[owners])
    units = len(binned) if response.starts is None else len(response.starts) - 1
    if (
        not is_open[owners].any()
        or log_chi_squared_tail(np.array(units), 1.0) + tries.min() > needed
    ):
        return []
    sums = _products(binned, owners, features, values)
    sums[:, owners[:, None] == owners] = 0
    strengths = np.abs(sums, out=sums).max(axis=0)
    partners, best = strengths.argmax(axis=1), strengths.max(axis=1) * is_open[owners]
    rough = log_chi_squared_tail(
        best.astype(float) ** 2 / (np.square(values).sum(axis=0).max() + TINY), 1.0
    )
    pairs = []
    for f in np.argsort(-best, kind="stable")[:_MOST_CHECKED].tolist():
        if rough[f] + tries[f] > needed / 2:
            break
        g, k = partners[f], int(sums[:, f, partners[f]].argmax())
        product = features[f][binned.bins[owners[f]]] * features[g][binned.bins[owners[g]]]
        log_p = float(
            log_chi_squared_tail(_deviance(product, response, k), 1.0) + max(tries[[f, g]])
        )
        pairs.append(Pair(int(owners[f]), int(owners[g]), min(0.0, log_p)))
    return pairs


def _features(binned: Binned, columns: Integers) -> tuple[Integers, Floats]:
    """Standardized scores per bin, with their attributes: a trend, or the commonest levels."""
    known = binned.counts[columns] * (np.arange(binned.width) > 0)
    is_ordered, levels = binned.is_ordered[columns], np.count_nonzero(known, axis=1)
    wanted = np.where(is_ordered | (levels == 2), 1, np.minimum(levels, _LEVELS)) * (levels > 1)
    places = np.repeat(np.arange(len(columns)), wanted)
    turns, known = (
        np.arange(len(places)) - np.repeat(np.cumsum(wanted) - wanted, wanted),
        known[places],
    )
    is_level = np.arange(binned.width) == 1 + turns[:, None]
    scores = np.where(is_ordered[places, None], rank_scores(known), is_level)
    scores -= (scores * known).sum(axis=1, keepdims=True) / known.sum(axis=1, keepdims=True)
    scores[:, 0] = 0
    return columns[places], scores / np.sqrt(
        (scores**2 * known).sum(1, keepdims=True) / len(binned)
    )


def _products(binned: Binned, owners: Integers, features: Floats, values: Floats) -> Array:
    """For each class and two features, the sum over the rows of their product with the residual."""
    sums = np.zeros((values.shape[1], len(owners), len(owners)), np.float32)
    flat, starts = (
        features.astype(np.float32).ravel(),
        binned.width * np.arange(len(owners))[:, None],
    )
    step = max(256, _CELLS_AT_ONCE // len(owners))
    for rows in (slice(at, at + step) for at in range(0, len(binned), step)):
        checkpoint()
        scores = flat.take(binned.bins[owners, rows] + starts, mode="clip")
        for total, own in zip(sums, values[rows].T.astype(np.float32), strict=True):
            total += (scores * own) @ scores.T
    return sums


def _deviance(scores: Floats, response: Response, k: int) -> Floats:
    """The squared z of one score per row. Its variance is robust, so no few rows can decide."""
    weights, starts = response.row_weights, response.starts
    scores = scores - np.average(scores, weights=weights)
    terms = scores * response.values[:, k]
    if weights is None or starts is None:
        return terms.sum() ** 2 / np.max([terms @ terms, scores @ scores, TINY])
    scores *= weights
    parts = (np.add.reduceat(terms, starts[:-1]), np.add.reduceat(scores, starts[:-1]), scores)
    return terms.sum() ** 2 / max(response.variance_in_groups(*(it @ it for it in parts))[k], TINY)
