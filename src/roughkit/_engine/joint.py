"""The granules of a table under a joint model: intersect first, then apply the operator."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from roughkit._engine import bits, simd
from roughkit._engine.bits import ONE
from roughkit._engine.encoded import Scores
from roughkit._engine.fitted import FittedModel
from roughkit._engine.indexed import TableGranulation
from roughkit._engine.matrix import MATRICES_AT_ONCE, BitMatrix
from roughkit.arrays import Floats, Integers, Words
from roughkit.compiler import kernel
from roughkit.execution import map_slices, parallel_map
from roughkit.machine import check_memory
from roughkit.relations.attribute import SLACK

EXACT_TRIAL_ROWS = 2048
_SAMPLED_ROWS = 1024


class JointGranulation(TableGranulation):
    """The granules of a joint model, held as a bit matrix over all distinct rows or a sample.

    Adding an attribute may enlarge them.
    """

    is_intersection = False

    def __init__(
        self,
        fitted: FittedModel,
        attributes: Sequence[int],
        among: _FirstRows,
        sampled: _FirstRows,
    ) -> None:
        super().__init__(fitted, sorted(attributes))
        self._among, self._sampled = among, sampled

    @classmethod
    def start(cls, fitted: FittedModel) -> Self:
        """The granules under no attribute. An InputError says if they would not fit in memory."""
        weights, size = fitted.rows.copies, len(fitted.rows.copies)
        copies = weights.sum() // np.gcd.reduce(weights) * (fitted.model.neighborhood[0] == "V")
        check_memory(
            size * (MATRICES_AT_ONCE * size + 2 * int(copies)) / 8,
            f"the joint model on {size:,} distinct rows",
            "the per-attribute model has no such limit: leave out `joint` and `metric`",
        )
        whole = _FirstRows(fitted, size)
        return cls(
            fitted,
            [],
            whole,
            _FirstRows(fitted, _SAMPLED_ROWS) if size > EXACT_TRIAL_ROWS else whole,
        )

    @property
    def only_shrinks(self) -> bool:
        """Whether the operator is N1, under which an added attribute only lengthens a distance."""
        return self.fitted.model.neighborhood == "N1"

    def add(self, attributes: Sequence[int]) -> JointGranulation:
        """The granules under these attributes too."""
        return JointGranulation(
            self.fitted, [*self.attributes, *attributes], self._among, self._sampled
        )

    @cached_property
    def _sets(self) -> Words:
        return self._among.granules(self.attributes)

    def rows(self, xs: Integers) -> Words:
        """The granules of some distinct rows, as a bit matrix."""
        return self._sets[xs]

    @cached_property
    def _counts(self) -> Integers:
        return self._among.counts(self.attributes)

    @cached_property
    def inconsistent(self) -> Integers:
        """The distinct rows that have a conflict."""
        return np.flatnonzero(self.fitted.encoded.conflict_counts(*self._counts))

    @cached_property
    def scores(self) -> Scores:
        """The exact scores."""
        return self._among.scores([self._counts])

    def trial(self, candidates: Integers) -> tuple[Scores, bool]:
        """The scores after adding each candidate, and True if they are exact, not from a sample."""
        if not len(candidates):
            return self.scores, True
        sets = [sorted([*self.attributes, a]) for a in candidates.tolist()]
        scores = self._sampled.scores(parallel_map(self._sampled.counts, sets))
        if self._sampled is self._among:
            return scores, True
        # A sample has smaller granules, so only the change that it shows is carried over.
        before, ratio = self.sample().scores, len(self) / _SAMPLED_ROWS
        changes = zip(self.scores, scores, before, (ratio**2, ratio, ratio, 1), strict=True)
        return Scores(*(now + (new - old) * scale for now, new, old, scale in changes)), False

    def _scan_parts(self, xs: Integers, candidates: Integers) -> Floats:
        scale = bits.Scale.of(self.fitted.weights)
        agreeing = self.fitted.index.rows([self.fitted.width], xs, len(self))
        larger = (self.add([a]) for a in candidates.tolist()) if len(candidates) else [self]
        granules = (it.rows(xs) for it in larger)
        parts = [[scale.weigh(it & agreeing), scale.weigh(it & ~agreeing)] for it in granules]
        return np.stack(parts, axis=1)

    def sample(self) -> JointGranulation:
        """The granules among only the first rows."""
        return JointGranulation(self.fitted, self.attributes, self._sampled, self._sampled)

    def trial_cost(self) -> float:
        """About how many operations the trial of one candidate takes."""
        return 100_000 + 4 * min(len(self), EXACT_TRIAL_ROWS) ** 2


class _FirstRows:
    """Builds the joint granules among the first distinct rows, for any set of attributes."""

    def __init__(self, fitted: FittedModel, size: int) -> None:
        self._fitted, self._rows, self._weights = (
            fitted,
            np.arange(size),
            fitted.rows.copies[:size],
        )
        self._operator = fitted.model.operator

    def granules(self, attributes: Sequence[int]) -> Words:
        fitted, size = self._fitted, len(self._rows)
        sets, values = fitted.index.rows(attributes, self._rows, size), fitted.local.values
        measured = np.array(attributes, np.int64)
        measured = measured[fitted.local.radii[measured] > 0]
        if fitted.model.metric != "chebyshev" and len(measured) > 1:
            codes = fitted.encoded.relations.codes[measured, :size].T
            # Scaling by a power of two rounds nothing, and keeps 1 / radius from overflowing.
            radii, exponents = np.frexp(fitted.local.radii[measured])
            with np.errstate(over="ignore"):
                points = np.ldexp(
                    values.numbers[values.starts[measured] + codes], -exponents, order="C"
                )
            squared = fitted.model.metric == "euclidean"
            limit = SLACK * SLACK if squared else SLACK
            map_slices(
                lambda part: _keep_near(points, 1 / radii, squared, limit, part.start, sets[part]),
                size,
                points.size / 8,
            )
        return self._operator.apply(BitMatrix(sets, self._weights)).sets

    def counts(self, attributes: Sequence[int]) -> Integers:
        """The size of each granule, and then that of its agreeing part."""
        sets, (scale, agreeing) = self.granules(attributes), self._measures
        return np.array([scale.weigh(sets), scale.weigh(sets & agreeing)], np.int64)

    def scores(self, counts: Sequence[Integers]) -> Scores:
        return self._fitted.encoded.scores(self._rows, *np.stack(counts, axis=1))

    @cached_property
    def _measures(self) -> tuple[bits.Scale, Words]:
        agreeing = self._fitted.index.rows([self._fitted.width], self._rows, len(self._rows))
        return bits.Scale.of(self._weights), agreeing


@kernel
def _keep_near(
    points: Floats, scales: Floats, squared: bool, limit: float, first: int, sets: Words
) -> None:
    """Remove from sets[i] the rows at a distance above 1 from row `first + i`, in place.

    `points` has a line per row, and each difference is multiplied by its entry in `scales`, the
    reciprocal of the radius. The distance is Euclidean if `squared`, and otherwise Manhattan. A
    missing value (NaN) adds nothing to it. `limit` is 1 with the slack, squared if `squared`.
    """
    for i in range(len(sets)):
        x = first + i
        for w in range(sets.shape[1]):
            word = sets[i, w]
            while word:
                bit = simd.lowest(word)
                word &= word - ONE
                y, length = 64 * w + bit, 0.0
                for j in range(len(scales)):
                    step = abs(points[x, j] - points[y, j]) * scales[j]
                    step = step if step > 0 else 0.0
                    length += step * step if squared else step
                sets[i, w] ^= np.uint64(length > limit) << np.uint64(bit)
