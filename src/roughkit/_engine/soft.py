"""Soft granules: each attribute that discerns y from x halves y's weight one or more times.

A row's granule is held as one set of rows, a level, per power of two, so a weighted vote takes a
few population counts. Level l of row i has the weight 2^-(depths[i] + l). All rows must fit in one
row block.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from roughkit._engine import bits, simd
from roughkit._engine.bitmaps import Query, everyone, narrow
from roughkit._engine.indexed import TableGranulation
from roughkit.arrays import Floats, Integers, Words
from roughkit.compiler import ZERO, inline, kernel
from roughkit.data.column import Column
from roughkit.execution import map_slices

HALVINGS = 1, 2, 3
_SMOOTHING = 0.02
_LEVELS = 20
MOST_SOFT_ROWS = simd.BITS
_DIGITS = 6
_CANDIDATES_AT_ONCE = 32


class _Vote(NamedTuple):
    """The decision, in the form in which soft granules predict it."""

    sets: Words
    """The rows of each class; or the bit planes of a numeric decision, rounded to 64 steps."""
    asked: Integers
    """Per row, the `sets` whose weight it needs: its own class, or all bit planes, lowest first."""
    truths: Floats
    """Each row's numeric decision, in steps; NaN for a class."""
    priors: Floats
    """Per row, the prediction of an empty granule: its class's share, or the mean decision."""
    weights: Floats
    """The factor of each row's score in the total."""
    halvings: Integers = np.array(HALVINGS)


class SoftGranules:
    """The soft granules of a sample's rows, without the row itself or its group."""

    def __init__(self, vote: _Vote, levels: Words, depths: Integers) -> None:
        self._vote, self._levels, self._depths = vote, levels, depths

    @classmethod
    def start(cls, decision: Column, groups: Integers | None) -> SoftGranules:
        """The granules under no attribute, in which all rows outside the group have weight 1."""
        size = len(decision.codes)
        groups = np.arange(size) if groups is None else groups
        levels = np.zeros((size, _LEVELS, simd.WORDS), np.uint64)
        levels[:, 0] = bits.pack(groups[:, None] != groups)
        return cls(_vote_on(decision), levels, np.zeros(size, np.int64))

    def add(self, granules: TableGranulation, attribute: int, halvings: int) -> SoftGranules:
        """The granules with one more attribute."""
        levels, depths = np.empty_like(self._levels), self._depths.copy()
        query = granules.fitted.index.whole.query(np.arange(len(depths)), np.array([attribute]))
        _add(query, halvings, self._levels, levels, depths)
        return SoftGranules(self._vote, levels, depths)

    def trial(
        self, granules: TableGranulation, candidates: Integers, halvings: Sequence[int] = HALVINGS
    ) -> tuple[Floats, Integers, float]:
        """Each candidate's gain at its best number of halvings, that number, and the score now."""
        vote = self._vote._replace(halvings=np.array(halvings))
        scores = np.zeros((len(candidates) + 1, len(halvings) + 1))

        def run(part: slice) -> None:
            query = granules.fitted.index.whole.query(
                np.arange(len(self._depths)), candidates[part]
            )
            _score(query, vote, self._levels, self._depths, scores[part])

        cost = 50 * self._vote.asked.size
        map_slices(run, len(candidates), cost, longest=_CANDIDATES_AT_ONCE)
        now, scores = scores[0, -1], scores[:-1, :-1]
        gains = self._gain(now, scores)
        return gains.max(axis=1), vote.halvings[gains.argmax(axis=1)], float(now)

    def _gain(self, before: float, after: Any) -> Any:
        """The rise in log-likelihood between two scores, in nats, taking errors as normal."""
        if np.isnan(self._vote.truths[0]):
            return after - before
        floor = 1e-3 * len(self._depths)
        return len(self._depths) / 2 * np.log((floor - before) / (floor - after))


def _vote_on(decision: Column) -> _Vote:
    size = len(decision.codes)
    if decision.numeric:
        values = decision.offsets()[decision.codes - 1]
        low, high = np.quantile(values, [0.01, 0.99])
        low, high = (low, high) if low < high else (values.min(), values.max())
        shares = (np.clip(values, low, high) - low) / (high - low or 1)
        steps = np.rint(shares * (2**_DIGITS - 1)).astype(np.int64)
        sets = bits.pack((steps >> np.arange(_DIGITS)[:, None] & 1).astype(bool))
        asked = np.tile(np.arange(_DIGITS), (size, 1))
        weights = np.full(size, 1 / max(steps.var(), 1e-9))
        return _Vote(sets, asked, steps * 1.0, np.full(size, steps.mean()), weights)
    classes = decision.codes.astype(np.int64)
    sets = bits.from_pairs(classes, np.arange(size), len(decision.counts), size)
    shares = decision.counts[classes] / size
    weights = np.maximum(decision.counts[classes], 5.0) ** -0.5
    weights *= weights.sum() / (weights @ weights)  # so that chance has the usual spread
    return _Vote(sets, classes[:, None].copy(), np.full(size, np.nan), shares, weights)


@kernel
def _add(query: Query, halvings: int, old: Words, new: Words, depths: Integers) -> None:
    """Write into `new` the levels of `old`, with discerned rows moved down by `halvings` levels.

    The query holds all rows in order, and the one attribute. Both arrays have the shape (rows,
    levels, words). Leading levels that become empty are removed and counted in `depths`, so that
    level 0 holds the heaviest rows. Rows that fall past the last level are dropped.
    """
    count = old.shape[1]
    for i in range(len(depths)):
        alike = narrow(query, i, ZERO, ZERO, ZERO + 1, everyone(query, ZERO))
        filled = 0
        for level in range(count + halvings):
            rows = simd.load(old, i * count + level) & alike if level < count else simd.empty()
            if level >= halvings:
                rows |= simd.load(old, i * count + level - halvings) & ~alike
            if not filled and level < halvings and not simd.occupied(rows):
                depths[i] += 1
            elif filled < count:
                simd.store(new, i * count + filled, rows)
                filled += 1


@inline
def _weight(levels: Words, i: int, used: int, rows: simd.RowBlock) -> int:
    """The weight of `rows` in the first `used` levels of granule i, in units of the last one."""
    tally = simd.empty()
    for level in range(i * levels.shape[1], i * levels.shape[1] + used):
        tally = tally + tally + simd.ones(simd.load(levels, level) & rows)
    return simd.total(tally)


@kernel
def _score(query: Query, vote: _Vote, levels: Words, depths: Integers, scores: Floats) -> None:
    """Add to scores[c, k] the score with the query's attribute c at vote.halvings[k] halvings.

    The score without a new attribute is added to the last column of line 0. A score sums over rows,
    with `vote.weights`, the log of the smoothed probability of the row's class, or minus the
    squared error for a numeric decision. The query holds all rows in order.
    """
    options = len(vote.halvings)
    for i in range(len(depths)):
        used = levels.shape[1]
        while used > 1 and not simd.occupied(simd.load(levels, i * levels.shape[1] + used - 1)):
            used -= 1
        smoothing = _SMOOTHING * 2.0 ** float(used - 1 + depths[i])
        all_rows = all_votes = 0
        for c in range(-1, len(scores)):
            rows = everyone(query, ZERO)
            if c >= 0:
                rows = narrow(query, i, ZERO, c, c + 1, rows)
            inside, votes = _weight(levels, i, used, rows), 0
            for digit in range(vote.asked.shape[1]):
                votes += (
                    _weight(levels, i, used, rows & simd.load(vote.sets, vote.asked[i, digit]))
                    << digit
                )
            if c < 0:
                all_rows, all_votes = inside, votes
            for k in range(options if c >= 0 else 1):
                kept = 1 / (1 << vote.halvings[k])
                mean = (votes + kept * (all_votes - votes) + smoothing * vote.priors[i]) / (
                    inside + kept * (all_rows - inside) + smoothing
                )
                error = mean - vote.truths[i]
                score = -error * error if error == error else np.log(mean)
                scores[c if c >= 0 else 0, k if c >= 0 else options] += vote.weights[i] * score
