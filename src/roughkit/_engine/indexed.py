"""The granules of a table under a set of attributes, found in the bitmap index on demand."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import cast

import numpy as np

from roughkit._engine.encoded import Scores
from roughkit._engine.fitted import FittedModel
from roughkit._engine.granulation import Granulation, Merged, Partition
from roughkit._engine.index import VISIT
from roughkit._engine.sweeps import univariate_scores
from roughkit._engine.weighted import parts_in_blocks, scores_by_weight
from roughkit.arrays import NONE, Array, Floats, Integers, Mask, Words
from roughkit.relations.operators import has_share

_WHOLE = Fraction(1)
EXACT_TRIAL_VISITS = 20_000_000
_SAMPLED_TRIAL_VISITS = 2_000_000
_EXACT_WEIGHTED_VISITS, _MOST_PARTS = 5_000_000, 1 << 22


class TableGranulation(Granulation):
    """The granules of a table's distinct rows under one set of attributes. It never changes.

    This class serves every per-attribute model. Partitions and joint models specialize it.
    """

    is_intersection = True
    """Whether a granule is the intersection of the attributes' own, and so can only shrink."""
    is_partition = False
    """Whether the granules under any attributes, and the classes, are equivalence classes."""

    def __init__(
        self, fitted: FittedModel, attributes: Sequence[int] = (), suspects: Integers | None = None
    ) -> None:
        """Only the rows in `suspects` can have a conflict; by default, any row can."""
        self.fitted, self.attributes = fitted, list(attributes)
        self._suspects = fitted.rows.shuffled if suspects is None else suspects
        self._cleared = 0

    @property
    def only_shrinks(self) -> bool:
        """Whether an added attribute is known never to enlarge a granule."""
        return self.is_intersection

    def __len__(self) -> int:
        return len(self.fitted.rows.copies)

    def add(self, attributes: Sequence[int]) -> TableGranulation:
        """The granules under these attributes too."""
        return TableGranulation(self.fitted, [*self.attributes, *attributes], self._suspects)

    def rows(self, xs: Integers) -> Words:
        """The granules of some distinct rows, as a bit matrix."""
        return self.fitted.index.rows(self.attributes, xs, len(self))

    def weigh(self, weights: Array, xs: Integers | None = None) -> Floats:
        """The sum of the weights over the granule of each distinct row, or of each of `xs`."""
        if blocks := self.as_partition():
            return blocks.weigh(weights, xs)
        if not self.is_intersection:
            return super().weigh(weights, xs)
        rows = np.arange(len(self)) if xs is None else xs
        return self.fitted.index.weigh(self.attributes, weights, rows)

    def weigh_each(self, candidates: Integers, weights: Array, xs: Integers) -> Floats:
        """`weigh` after adding each candidate, with a line for each. It needs `is_intersection`."""
        return self.fitted.index.weigh_each(self.attributes, candidates, weights, xs)

    def as_partition(self) -> Partition | None:
        """The granules as a partition, if each attribute's relation is equality."""
        return self._partition

    @cached_property
    def _partition(self) -> Partition | None:
        if not self.fitted.is_equality[self.attributes].all():
            return None
        batches = self.fitted.batches(self.attributes)
        lines = (encoded.relations.codes[a] for encoded, own in batches for a in own)
        return Partition.by_columns(lines, len(self))

    def of_all_rows(self) -> Granulation:
        """The same granules over the table's rows, copies included."""
        blocks, merged = self.as_partition(), self.fitted.rows.merged
        return Partition(blocks.labels[merged]) if blocks else Merged(self, merged)

    @cached_property
    def inconsistent(self) -> Integers:
        """The distinct rows that have a conflict: those outside the positive region."""
        rows, encoded = self._suspects, self.fitted.encoded
        found = self.fitted.index.has_conflict(self.attributes, rows)
        found |= encoded.conflict_counts(encoded.copies[rows], encoded.copies[rows]) > 0
        self._suspects = rows[found]
        return self._suspects

    @property
    def dependency(self) -> float:
        """The share of the table's rows, or of their weight, that lies in the positive region."""
        return self.fitted.share(self.positive())

    def positive(self, precision: Fraction = _WHOLE) -> Mask:
        """Which distinct rows agree with all of their granule, or with a share `precision`."""
        is_positive, xs = np.ones(len(self), bool), self.inconsistent
        is_positive[xs] = False
        if precision < 1 and len(xs) and self.fitted.decision:
            agreeing, disagreeing = self._weigh_parts(xs, NONE)[:, 0]
            sizes = (agreeing + disagreeing).astype(self.fitted.weights.dtype)
            is_positive[xs] = has_share(agreeing, sizes, precision)
        return is_positive

    @cached_property
    def scores(self) -> Scores:
        """The exact scores."""
        index = self.fitted.index
        return self._univariate(NONE) or index.scores(self.attributes, self.inconsistent, NONE)

    def _univariate(self, candidates: Integers) -> Scores | None:
        if self.attributes:
            return None
        return self.fitted.score_each(univariate_scores, self.inconsistent, candidates)

    def trial(self, candidates: Integers) -> tuple[Scores, bool]:
        """The scores after adding each candidate, and True if they are exact, not from a sample.

        With no candidates, they are the scores of the attributes as they are.
        """
        if univariate := self._univariate(candidates):
            return univariate, True
        queries, scale = self._query_rows(len(candidates), EXACT_TRIAL_VISITS)
        scores = self.fitted.index.scores(self.attributes, queries, candidates)
        return (scores, True) if scale is None else (Scores(*(scale * it for it in scores)), False)

    def _query_rows(self, scans: int, most: int) -> tuple[Integers, float | None]:
        """The rows to score within about `most` visits; if they are a sample, also its scale."""
        index = self.fitted.index
        rows, visits = self.inconsistent, index.effort * index.n_blocks * max(1, scans)
        queries = rows[: max(index.fewest_queries, _SAMPLED_TRIAL_VISITS // visits)]
        if len(rows) * visits <= most or len(queries) == len(rows):
            return rows, None
        return queries, self.fitted.rows.copies[rows].sum() / self.fitted.rows.copies[queries].sum()

    @cached_property
    def weighted_scores(self) -> Scores:
        """The exact scores, in which each row counts by its weight."""
        if not self.fitted.is_weighted:
            return self.scores
        xs = self.inconsistent
        return scores_by_weight(self.fitted.weights[xs], *self._weigh_parts(xs, NONE))

    def weighted_trial(self, candidates: Integers) -> tuple[Scores, bool]:
        """`trial`, with each row counting by its weight."""
        if not self.fitted.is_weighted:
            return self.trial(candidates)
        queries, scale = self.inconsistent, None
        if self.is_intersection and (scans := np.count_nonzero(~self._are_blocks(candidates))):
            queries, scale = self._query_rows(int(scans), _EXACT_WEIGHTED_VISITS)
        weights = self.fitted.weights[queries]
        if scale is not None:
            weights = weights * self.fitted.weights[self.inconsistent].sum() / weights.sum()
        batches = 1 + len(candidates) * len(queries) // _MOST_PARTS
        parts = (
            scores_by_weight(weights, *self._weigh_parts(queries, batch))
            for batch in np.array_split(candidates, min(batches, max(1, len(candidates))))
        )
        return Scores(*map(np.concatenate, zip(*parts, strict=True))), scale is None

    def _are_blocks(self, candidates: Integers) -> Mask:
        """For each candidate, or for none, whether granules and classes are then partitions."""
        is_equality = self.fitted.is_equality
        own = is_equality[candidates] if len(candidates) else np.ones(1, bool)
        return own & is_equality[[*self.attributes, -1]].all()

    def _weigh_parts(self, xs: Integers, candidates: Integers) -> Floats:
        """The weights of the agreeing and the disagreeing parts of the granules of `xs`.

        The shape is (2, candidates, rows). With no candidates, there is one line.
        """
        fitted, are_blocks = self.fitted, self._are_blocks(candidates)
        parts = np.empty((2, len(are_blocks), len(xs)))
        for c in np.flatnonzero(are_blocks):
            lines = fitted.encoded.relations.codes[candidates[c : c + 1]]
            blocks = Partition.by_columns(
                [cast(Partition, self._partition).labels, *lines], len(self)
            )
            parts[:, c] = parts_in_blocks(blocks, Partition(fitted.classes), fitted.weights, xs)
        if not are_blocks.all():
            parts[:, ~are_blocks] = self._scan_parts(xs, candidates[~are_blocks[: len(candidates)]])
        return parts

    def _scan_parts(self, xs: Integers, candidates: Integers) -> Floats:
        return self.fitted.index.weigh_parts(self.attributes, candidates, self.fitted.weights, xs)

    def sample(self) -> TableGranulation:
        """Granules that are cheap to try attributes on, since they score only some rows."""
        rows = self._suspects[: self.fitted.index.fewest_queries]
        return TableGranulation(self.fitted, self.attributes, rows)

    def trial_cost(self) -> float:
        """About how many operations the trial of one candidate takes."""
        return VISIT * self.fitted.index.n_blocks * len(self._suspects)

    def agreement(self) -> Floats:
        """For each distinct row, the share of its granule's weight that agrees with it.

        It needs `is_intersection`.
        """
        if not self.fitted.is_weighted:
            return self._agreement()
        agreeing, disagreeing = self._weigh_parts(np.arange(len(self)), NONE)[:, 0]
        return agreeing / (agreeing + disagreeing)

    def _agreement(self) -> Floats:
        sizes, agreeing = self.fitted.index.counts(self.attributes, np.arange(len(self)), NONE)[
            :, 0
        ]
        return agreeing / sizes

    def conflict_counts(self) -> Integers:
        """Per distinct row, the table's rows in conflict with it. It needs `is_intersection`."""
        counts, xs = np.zeros(len(self), np.int64), self.inconsistent
        parts = self.fitted.index.counts(self.attributes, xs, NONE)[:, 0]
        counts[xs] = self.fitted.encoded.conflict_counts(*parts)
        return counts

    def conflicts(self, xs: Integers, share: int) -> Integers:
        """Per row, up to `share` conflicting rows that some attribute discerns; padded with -1.

        It needs `is_intersection`.
        """
        # Only a row without conflicts costs a whole scan. After many, a k-d tree screens them out.
        index = self.fitted.index
        hopeful = index.screen(self.attributes, xs, self._cleared)
        if hopeful is None:
            found = index.conflicts(self.attributes, xs, share)
        else:
            found = np.full((len(xs), share), -1)
            found[hopeful] = index.conflicts(self.attributes, xs[hopeful], share)
        self._cleared += int(np.count_nonzero(found[:, 0] < 0))
        return found
