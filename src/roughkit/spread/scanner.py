"""Scans of a spread table. They answer exactly as those on one machine do.

A long scan over few attributes copies these to each worker, which takes a share of the rows. Any
other goes to all shards at once.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from roughkit import bits
from roughkit.arrays import NONE, Array, Integers, Mask
from roughkit.caching import cached_property
from roughkit.spaces.alone import scores_alone
from roughkit.spaces.granulation import Scores
from roughkit.spaces.neighbours import Neighbours, joined
from roughkit.spaces.scanner import PATIENCE, Scanner, with_recent
from roughkit.spread import shards
from roughkit.spread.fitted import SpreadFitted, related
from roughkit.workers import Future

SHARD_CELLS = 1 << 25
_BYTES_PER_SHARD_CELL = 100
_PROBED_CELLS = 1 << 21
_BYTES_PER_COPIED_CELL = 120  # a quarter of the memory, for two copies and the index

Job = Callable[[Scanner, Sequence[int], Integers, Integers], Array]


class SpreadScanner(Scanner):
    """The scanner of a table whose attributes are on the workers."""

    fitted: SpreadFitted

    def __init__(self, fitted: SpreadFitted) -> None:
        super().__init__(fitted)
        self._workers, width = fitted.workers, fitted.width + 1
        cells = min(SHARD_CELLS, int(self._workers.memory / _BYTES_PER_SHARD_CELL))
        self._shards = []
        runs = shards.runs(self.size, width, cells, self._workers.threads)
        self._turns = [k if cells == SHARD_CELLS else None for k in range(len(runs))]
        for turn, run in zip(self._turns, runs, strict=True):
            pieces, _ = fitted.per_band(partial(shards.cut, run), np.arange(width))
            join = partial(shards.join, run)
            self._shards.append(self._workers.submit(join, pieces, fitted.weights, turn=turn))
        self._copied: list[int] = []
        self._scanners: list[Future] = []
        affordable = int(self._workers.memory / _BYTES_PER_COPIED_CELL / self.size)
        self._most_copied = min(affordable, fitted.width // 2)

    def _suits_copies(self, attributes: Sequence[int], others: Integers, rows: int) -> bool:
        is_few = len(attributes) + len(others) <= self._most_copied
        return is_few and self.is_worth_arranging(len(attributes), len(others), rows)

    def screen(self, attributes: Sequence[int], xs: Integers, cleared: int) -> Mask | None:
        """Of too many attributes to copy, the sharpest clear most rows."""
        count = min(len(attributes), self._most_copied)
        if not (cleared and self.is_worth_arranging(count, 0, PATIENCE * cleared)):
            return None
        if count < len(attributes):
            attributes = sorted(attributes, key=self._sharpness.item, reverse=True)[:count]
        return self._on_copies(_has_conflict, attributes, NONE, xs)

    @cached_property
    def _sharpness(self) -> Array:
        rows = self.fitted.rows.shuffled[:1024]
        return bits.sizes(self.fitted.separations(rows, rows[::-1].copy()))

    def has_conflict(self, attributes: Sequence[int], xs: Integers) -> Mask:
        """Which of some rows have a conflict."""
        if self._suits_copies(attributes, NONE, len(xs)):
            return self._on_copies(_has_conflict, attributes, NONE, xs)
        return self._find(None, attributes, NONE, xs, 1)[:, 0] >= 0

    def packed_counts(self, attributes: Sequence[int], others: Integers, xs: Integers) -> Integers:
        """The counts, with a line per row."""
        if self._suits_copies(attributes, others, len(xs)):
            return self._on_copies(Scanner.packed_counts, attributes, others, xs)
        order = np.array([*attributes, self.decision, *others])
        counts = np.zeros((len(xs), max(1, len(others))), np.int64)
        for window in _windows(order, xs):
            count = partial(shards.count, order, len(attributes))
            counts[window] = sum(self._on_shards(count, order, xs[window]))
        return counts

    def _find(
        self,
        arranged: object,
        attributes: Sequence[int],
        others: Integers,
        xs: Integers,
        share: int,
    ) -> Integers:
        """The first conflicts in the order of the shards are those that one machine finds."""
        order = np.array([*attributes, self.decision, *others])
        found = np.full((len(xs), share), -1)
        for window in _windows(order, xs):
            find = partial(shards.find_conflicts, order, len(attributes), share, xs[window])
            every = np.hstack(self._on_shards(find, order, xs[window]))
            first = np.argsort(every < 0, axis=1, kind="stable")[:, :share]
            found[window] = np.take_along_axis(every, first, axis=1)
        return found

    def _on_shards(self, scan: Callable[..., Integers], order: Integers, xs: Integers) -> list[Any]:
        """Each shard's answer for some rows, which travel as their stretches."""
        submit = self._workers.submit
        parts, places = self.fitted.per_band(partial(shards.stretches, xs), order)
        probes = submit(partial(shards.stack, places), parts)
        futures = [
            submit(scan, shard, probes, turn=k)
            for k, shard in zip(self._turns, self._shards, strict=True)
        ]
        return self._workers.gather(futures)

    def _on_copies(
        self, job: Job, attributes: Sequence[int], others: Integers, xs: Integers
    ) -> Any:
        """Share out the rows among scanners of copies, which are kept while they serve."""
        submit, needed = self._workers.submit, {*attributes, *others.tolist()}
        if not needed <= set(self._copied):
            wanted = with_recent(needed, set(self._copied))
            self._copied = sorted(wanted if len(wanted) <= self._most_copied else needed)
            copies, _ = self.fitted.per_band(_copies, np.array([*self._copied, self.decision]))
            self._scanners = [
                submit(_scanner_of, copies, self.fitted.weights, turn=turn)
                for turn in range(self._workers.threads)
            ]
        own = (
            np.searchsorted(self._copied, attributes).tolist(),
            np.searchsorted(self._copied, others),
        )
        futures = [
            submit(partial(_scan, job, *own, rows), scanner, turn=turn)
            for turn, (scanner, rows) in enumerate(
                zip(self._scanners, np.array_split(xs, len(self._scanners)), strict=True)
            )
        ]
        return np.concatenate(self._workers.gather(futures))

    def alone(self, xs: Integers, candidates: Integers) -> Scores | None:
        """The scores under each candidate alone, from its band."""
        if not len(candidates):
            return super().alone(xs, candidates)
        return self.fitted.score_bands(scores_alone, candidates, xs)


def _windows(order: Integers, xs: Integers) -> list[slice]:
    step = max(1, _PROBED_CELLS // len(order))
    return [slice(start, start + step) for start in range(0, len(xs), step)]


def _copies(attributes: Integers, band: Neighbours) -> list[Neighbours]:
    return [band.only(a) for a in attributes]


def _scanner_of(copies: list[list[Neighbours]], weights: Integers) -> Scanner:
    return Scanner(related(joined([it for band in copies for it in band]), weights))


def _scan(job: Job, attributes: list[int], others: Integers, xs: Integers, own: Scanner) -> Array:
    own.arranged(attributes, others, own.size)
    return job(own, attributes, others, xs)


def _has_conflict(own: Scanner, attributes: Sequence[int], _: Integers, xs: Integers) -> Mask:
    return own.has_conflict(attributes, xs)
