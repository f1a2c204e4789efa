"""The granules of a table that a user's function gives for each set of attributes."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from roughkit._engine.distinct import merge_rows, unmerged_rows
from roughkit._engine.encoded import Scores
from roughkit._engine.fitted import FittedModel
from roughkit._engine.fitting import Thresholds
from roughkit._engine.granulation import Granulation, Partition
from roughkit._engine.indexed import TableGranulation
from roughkit._engine.weighted import scores_by_weight
from roughkit.arrays import Array, Floats, Integers, Words
from roughkit.data.table import Table
from roughkit.relations.model import Model
from roughkit.relations.options import ColumnOptions

_KEPT_BYTES, _LEAST = 1 << 27, 1e-300
Build = Callable[[list[str]], Granulation]


class _Source(FittedModel):
    """A table whose model serves only the decision. Equal rows stay apart, as granules may.

    It remembers the latest granules, and for much longer the sizes of their parts.
    """

    def __init__(self, table: Table, model: Model, build: Build) -> None:
        size, decision = len(table), ColumnOptions(table, model).decision()
        if decision and decision.numeric:  # its radius is learnt with equal rows counted once
            radius = (
                FittedModel(table.keeping([]), model, merge_rows(table, decision))
                .thresholds()
                .radii
            )
            model = model.replace(radius=radius)
        super().__init__(table, model, unmerged_rows(size))
        self._build, agreeing = build, TableGranulation(self, [self.width])
        self._agreeing = agreeing.as_partition() or agreeing
        self.granules = lru_cache(2 + 8 * _KEPT_BYTES // size**2)(self._granules)
        self.parts = lru_cache(2 + _KEPT_BYTES // (32 * size))(self._parts)

    def _granules(self, attributes: tuple[int, ...]) -> Granulation:
        if not attributes:
            return Partition(np.zeros(len(self.table), np.int64))
        return self._build(self.names(attributes))

    def _parts(self, attributes: tuple[int, ...]) -> Floats:
        """The agreeing and the disagreeing part of each granule: in rows, and then in weight.

        A row counts as a member of its own granule, so that the entropy is always finite.
        """
        granules, parts = self.granules(attributes), []
        inside, is_absent = granules.meet(self._agreeing), ~granules.diagonal()
        for weights in [self.rows.copies, *[self.weights] * self.is_weighted]:
            agreeing = inside.weigh(weights)
            parts.append([agreeing + is_absent * weights, granules.weigh(weights) - agreeing])
        parts[-1][1] = np.maximum(parts[-1][1], _LEAST) * (parts[0][1] > 0)  # against rounding
        return np.array(parts)

    def thresholds(self) -> Thresholds:
        """Only the decision's radius, since the attributes' play no part."""
        fitted = super().thresholds()
        radii = {name: it for name, it in fitted.radii.items() if name == self.table.target}
        return fitted._replace(radii=radii, cuts={})


class GivenGranulation(TableGranulation):
    """The granules that a function gives. Nothing is assumed about how they change."""

    is_intersection = False
    fitted: _Source

    @classmethod
    def start(cls, table: Table, model: Model, build: Build) -> Self:
        """The granules under no attribute, which hold all rows; `build` is not asked for them."""
        return cls(_Source(table, model, build))

    def add(self, attributes: Sequence[int]) -> GivenGranulation:
        """The granules under these attributes too."""
        return GivenGranulation(self.fitted, sorted([*self.attributes, *attributes]))

    @cached_property
    def _given(self) -> Granulation:
        return self.fitted.granules(tuple(self.attributes))

    @cached_property
    def _parts(self) -> Floats:
        return self.fitted.parts(tuple(self.attributes))

    def of_all_rows(self) -> Granulation:
        """The granules as they were given."""
        self.fitted.parts(tuple(self.attributes))  # so that later measures need no second call
        return self._given

    def rows(self, xs: Integers) -> Words:
        """The granules of some rows, as a bit matrix."""
        return self._given.rows(xs)

    def weigh(self, weights: Array, xs: Integers | None = None) -> Floats:
        """The sum of the weights over the granule of each row, or of each of `xs`."""
        return self._given.weigh(weights, xs)

    def as_partition(self) -> Partition | None:
        """The granules as a partition, if they were given as one."""
        return self._given.as_partition()

    @cached_property
    def inconsistent(self) -> Integers:
        """The rows that have a conflict."""
        return np.flatnonzero(self._parts[0, 1])

    @cached_property
    def scores(self) -> Scores:
        """The exact scores."""
        agreeing, disagreeing = self._parts[0, :, None].round().astype(np.int64)
        return self.fitted.encoded.scores(self.fitted.rows.first, agreeing + disagreeing, agreeing)

    def trial(self, candidates: Integers) -> tuple[Scores, bool]:
        """The scores after adding each candidate, which are always exact."""
        each = [self.add([a]).scores for a in candidates.tolist()] or [self.scores]
        return Scores(*map(np.concatenate, zip(*each, strict=True))), True

    def weighted_trial(self, candidates: Integers) -> tuple[Scores, bool]:
        """`trial`, with each row counting by its weight."""
        if not self.fitted.is_weighted:
            return self.trial(candidates)
        parts = self._weigh_parts(self.fitted.rows.first, candidates)
        return scores_by_weight(self.fitted.weights, *parts), True

    def _weigh_parts(self, xs: Integers, candidates: Integers) -> Floats:
        larger = [self.add([a]) for a in candidates.tolist()] or [self]
        return np.stack([it._parts[-1][:, xs] for it in larger], axis=1)

    def trial_cost(self) -> float:
        """So high that a search tries nothing that it can do without."""
        return np.inf
