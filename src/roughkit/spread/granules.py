"""The granules of a spread table. They answer exactly as those on one machine do."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from roughkit.arrays import Codes, Integers
from roughkit.caching import cached_property
from roughkit.execution import current_workers
from roughkit.spaces.blocks import Blocks
from roughkit.spaces.fitted import Related
from roughkit.spaces.granulate import Granulator
from roughkit.spaces.granulation import Scores
from roughkit.spaces.model import Model
from roughkit.spaces.scanner import Scanner
from roughkit.spread.fitted import SpreadFitted, related
from roughkit.spread.scanner import SpreadScanner
from roughkit.spread.table import SpreadTable
from roughkit.tables.table import Table, check_table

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
        return SpreadScanner(self.fitted)

    def _whole_block(self) -> Blocks:
        return _SpreadBlocks.whole(self.fitted)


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
            band: Any = related(neighbours, self.fitted.rows.weights, self.fitted.decision)
            finer = Blocks(band, blocks.uncertain, blocks._bounds).add(range(len(batch)))
            blocks = type(self)(self.fitted, finer.uncertain, finer._bounds)
        return blocks

    def trial(self, candidates: Integers) -> tuple[Scores, bool]:
        if candidates[0] < 0:
            return super().trial(candidates)
        scores = self.fitted.score_bands(_trial, candidates, (self.uncertain, self._bounds))
        assert scores is not None
        return scores, True

    def _contents(self) -> Codes:
        return self.fitted.contents


def _trial(band: Related, layout: tuple[Integers, Integers], candidates: Integers) -> Scores:
    return Blocks(band, *layout).trial(candidates)[0]  # type: ignore[arg-type]
