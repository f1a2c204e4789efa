"""The granules of a spread table. They answer exactly as those on one machine do."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from roughkit.arrays import Codes, Integers
from roughkit.caching import cached_property
from roughkit.execution import current_workers
from roughkit.spaces.alone import scores_alone
from roughkit.spaces.blocks import Blocks
from roughkit.spaces.granulate import Granulator
from roughkit.spaces.granules import Scores
from roughkit.spaces.model import Model
from roughkit.spaces.neighbours import Neighbours
from roughkit.spaces.scanner import Scanner
from roughkit.spread import shards
from roughkit.spread.fitted import FittedBand, SpreadFitted, heading_of
from roughkit.spread.table import SpreadTable
from roughkit.tables.column import Column
from roughkit.tables.table import Table, check_table
from roughkit.workers import Future

SHARD_CELLS = 1 << 23
_PROBED_CELLS = 1 << 21
_VISITS_WORTH_A_TASK = 1 << 18
_FETCHED_AT_ONCE = 4


def granulator_for(table: Table, model: Model | None) -> Granulator:
    """The granulator for a search: on the cluster, if there is one and the model is not joint."""
    check_table(table)
    workers = current_workers()
    if workers is None or not table.attributes or (model and model.joint):
        return Granulator(table, model)
    spread = table if isinstance(table, SpreadTable) else SpreadTable.of(workers, table)
    return _SpreadGranulator(spread, model)


class _SpreadGranulator(Granulator):
    table: SpreadTable

    @cached_property
    def fitted(self) -> SpreadFitted:
        return SpreadFitted(self.table, self.model)

    @cached_property
    def scanner(self) -> Scanner:
        return _SpreadScanner(self.fitted)

    def _whole_block(self) -> Blocks:
        return _SpreadBlocks.whole(self.fitted)


class _SpreadScanner(Scanner):
    """Probes pass the shards in the order of the rows, so they stop where one machine would."""

    fitted: SpreadFitted

    def __init__(self, fitted: SpreadFitted) -> None:
        super().__init__(fitted)
        self._workers, size, width = fitted.workers, self.size, self.decision + 1
        self._shards = []
        for turn, rows in enumerate(shards.runs(size, width, SHARD_CELLS, self._workers.threads)):
            pieces, _ = fitted.per_band(partial(shards.cut, rows), np.arange(width))
            join = partial(shards.join, rows)
            self._shards.append(self._workers.submit(join, pieces, fitted.weights, turn=turn))

    def is_worth_arranging(self, attributes: int, others: int, rows: int, spared: float) -> bool:
        return False

    def _find(
        self,
        arranged: object,
        attributes: Sequence[int],
        others: Integers,
        xs: Integers,
        found: Integers,
    ) -> Integers:
        order = np.array([*attributes, self.decision, *others])
        scan = partial(shards.find_conflicts, order, len(attributes), found.shape[1])
        self._pass(scan, order, xs, found)
        return found

    def _count(
        self, attributes: Sequence[int], others: Integers, xs: Integers, counts: Integers
    ) -> Integers:
        order = np.array([*attributes, self.decision, *others])
        self._pass(partial(shards.count, order, len(attributes)), order, xs, counts)
        return counts

    def _pass(
        self, scan: Callable[..., Integers], order: Integers, xs: Integers, result: Integers
    ) -> None:
        """Send the probes through all shards, in several groups so that every worker has one."""
        submit, window = self._workers.submit, max(1, _PROBED_CELLS // len(order))
        fewest = max(1, _VISITS_WORTH_A_TASK // (self.tiles * result.shape[1]))
        for start in range(0, len(xs), window):
            rows = xs[start : start + window]
            parts, places = self.fitted.per_band(partial(shards.stretches, rows), order)
            probes = submit(partial(shards.stack, places), parts)
            step, ends = max(fewest, -(-len(rows) // (4 * self._workers.threads))), []
            for part in (slice(first, first + step) for first in range(0, len(rows), step)):
                so_far: list[Future] = []
                task = partial(scan, rows[part], part)
                for turn, shard in enumerate(self._shards):
                    so_far = [submit(task, shard, probes, *so_far, turn=turn)]
                ends += so_far
            result[start : start + window] = np.concatenate(self._workers.gather(ends))

    def alone(self, xs: Integers, candidates: Integers) -> Scores | None:
        if not len(candidates):
            return super().alone(xs, candidates)
        return _score_bands(self.fitted, scores_alone, candidates, xs)


class _SpreadBlocks(Blocks):
    """The partition is kept here. Trials run on the bands, and only chosen columns are fetched."""

    fitted: SpreadFitted

    def add(self, attributes: Sequence[int]) -> Self:
        blocks, left = self, list(attributes)
        while left and len(blocks.uncertain):
            left, batch = left[:-_FETCHED_AT_ONCE], left[-_FETCHED_AT_ONCE:]
            codes = np.concatenate((self.fitted.codes(batch), self.fitted.rows.codes))
            starts = np.cumsum([0, *(codes.max(axis=1) + 1)])
            neighbours = self.fitted.neighbours._replace(codes=codes, starts=starts)
            band = FittedBand(neighbours, self.fitted.rows.weights, self.fitted.decision)
            finer = Blocks(band, blocks.uncertain, blocks._bounds).add(range(len(batch)))
            blocks = type(self)(self.fitted, finer.uncertain, finer._bounds)
        return blocks

    def trial(self, candidates: Integers) -> tuple[Scores, bool]:
        if candidates[0] < 0:
            return super().trial(candidates)
        scores = _score_bands(self.fitted, _trial, candidates, (self.uncertain, self._bounds))
        assert scores is not None
        return scores, True

    def _contents(self) -> Codes:
        return self.fitted.contents


def _score_bands(
    fitted: SpreadFitted, score: Callable[..., Scores | None], candidates: Integers, rows: Any
) -> Scores | None:
    heading = fitted.decision and heading_of(fitted.decision)
    job = partial(_score_band, score, heading)
    futures, order = fitted.per_band(job, candidates, fitted.weights, fitted.workers.put(rows))
    parts = fitted.workers.gather(futures)
    if any(part is None for part in parts):
        return None
    return Scores(*(np.concatenate(score)[order] for score in zip(*parts, strict=True)))


def _score_band(
    score: Callable[..., Scores | None],
    decision: Column | None,
    candidates: Integers,
    band: Neighbours,
    weights: Integers,
    rows: Any,
) -> Scores | None:
    return score(FittedBand(band, weights, decision), rows, candidates)


def _trial(band: FittedBand, layout: tuple[Integers, Integers], candidates: Integers) -> Scores:
    return Blocks(band, *layout).trial(candidates)[0]
