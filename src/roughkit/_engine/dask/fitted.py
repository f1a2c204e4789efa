"""A model fitted on the workers, one column partition at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from operator import itemgetter
from typing import Any

import numpy as np

from roughkit._engine.dask.index import DistributedIndex, copies_of
from roughkit._engine.dask.table import distributed, narrowed
from roughkit._engine.dask.workers import Future, Workers
from roughkit._engine.distinct import merge_rows
from roughkit._engine.encoded import EncodedRows, Scores
from roughkit._engine.fitted import FittedModel, Scorer
from roughkit._engine.fitting import FittedColumns, Thresholds
from roughkit._engine.index import NeighborhoodIndex
from roughkit._engine.intervals import joined
from roughkit.arrays import Codes, Integers, Words
from roughkit.data.table import Table
from roughkit.execution import report
from roughkit.relations.model import Model

_FETCHED_AT_ONCE = 4


class DistributedModel(FittedModel):
    """A fitted model whose attributes are on the workers.

    This process holds only the distinct rows' order and weights, and the decision.
    """

    def __init__(self, workers: Workers, table: Table, model: Model) -> None:
        report("Merging equal rows")
        self.workers = workers
        super().__init__(distributed(workers, table), model)
        self.copies, first = workers.put(self.rows.copies), workers.put(self.rows.first)
        kept, fits, widths = set(table.attributes), [], []
        for part in self.table.store.parts:
            if names := [name for name in part.names if name in kept]:
                fits.append(
                    workers.submit(partial(_fit, model, names), part.table, first, self.copies)
                )
                widths.append(len(names))
        self.parts, outlines = (
            [workers.submit(itemgetter(k), fit) for fit in fits] for k in (0, 1)
        )
        del fits
        self._offsets = np.cumsum([0, *widths[:-1]])  # the number of each part's first attribute
        report("Finding radii and cuts")
        self._thresholds, equality = zip(*workers.gather(outlines), strict=True)
        self.is_equality = np.concatenate([*equality, self.encoded.relations.is_equality()])

    def _fit(self) -> FittedColumns:
        return _fit_some(self.model, [], self.table, self.rows.first, self.rows.copies)

    def thresholds(self) -> Thresholds:
        """The radii and cuts of all partitions, and then the decision's radius."""
        parts, own = self._thresholds, self.local.thresholds()
        return Thresholds(
            {name: r for it in parts for name, r in it.radii.items() if name not in own.radii}
            | own.radii,
            {name: cuts for it in parts for name, cuts in it.cuts.items()},
            [name for it in parts for name in it.temporal if name not in own.temporal]
            + own.temporal,
            [name for it in parts for name in it.ordinal if name not in own.ordinal] + own.ordinal,
            {},
        )

    @cached_property
    def index(self) -> NeighborhoodIndex:
        """The index, in row partitions on the workers."""
        return DistributedIndex(self)

    @cached_property
    def contents(self) -> Codes:
        """One line of codes that discerns the same rows as all attributes; then the decision."""
        kinds = merge_rows(self.table, None).merged[self.rows.first]
        return np.stack([kinds.astype(np.int32), self.classes])

    def per_part(
        self, function: Callable[..., Any], attributes: Integers, *shared: Future
    ) -> tuple[list[Future], Integers]:
        """Start `function(own, part, *shared)` on each column partition with some of `attributes`.

        `own` holds their numbers within the partition, and the last partition answers for the
        decision. It returns the futures, and the permutation that puts their concatenated answers
        in the order of `attributes`.
        """
        owners = np.searchsorted(self._offsets, attributes, side="right") - 1
        futures = [
            self.workers.submit(
                partial(function, attributes[owners == k] - self._offsets[k]),
                self.parts[k],
                *shared,
            )
            for k in np.unique(owners)
        ]
        return futures, np.argsort(np.argsort(owners, kind="stable"))

    def discerning(self, xs: Integers, ys: Integers) -> Words:
        """For each attribute, as bits: the i with ys[i] outside the granule of xs[i]."""
        futures, _ = self.per_part(lambda _, it: it.relations.discerning(xs, ys), self._offsets)
        return np.concatenate(self.workers.gather(futures))

    def batches(self, attributes: Sequence[int]) -> Iterator[tuple[EncodedRows, Sequence[int]]]:
        """Fetch the attributes a few at a time, the last first, as one machine would use them."""
        for end in range(len(attributes), 0, -_FETCHED_AT_ONCE):
            batch = np.array(attributes[max(0, end - _FETCHED_AT_ONCE) : end])
            futures, order = self.per_part(copies_of, batch)
            fetched = [it for part in self.workers.gather(futures) for it in part]
            relations = joined([*(fetched[at] for at in order), self.encoded.relations])
            yield (
                EncodedRows(relations, self.rows.copies, self.rows.copies_agree),
                range(len(batch)),
            )

    def score_each(self, score: Scorer, argument: Any, candidates: Integers) -> Scores | None:
        """Call `score` on each column partition's candidates; None if any call returns None."""
        if not len(candidates):
            return super().score_each(score, argument, candidates)
        shared = self.workers.put(argument)
        futures, order = self.per_part(
            lambda own, it, rows: score(it, rows, own), candidates, shared
        )
        parts = self.workers.gather(futures)
        if any(part is None for part in parts):
            return None
        return Scores(*(np.concatenate(score)[order] for score in zip(*parts, strict=True)))


def _fit_some(model: Model, names: list[str], table: Table, *rows: Integers) -> FittedColumns:
    table = narrowed(names, table)
    return FittedColumns(table, model.restricted(table.columns), *rows)


def _fit(model: Model, names: list[str], table: Table, *rows: Integers) -> tuple[Any, Any]:
    fitted = _fit_some(model, names, table, *rows)
    return fitted.encoded, (fitted.thresholds(), fitted.encoded.relations.is_equality()[:-1])
