"""Scans of a spread table. They answer exactly as those on one machine do.

A long scan over few attributes copies these to each worker, which takes a share of the rows. Any
other passes through the shards.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from roughkit import bits
from roughkit.arrays import NONE, Array, Integers, Mask
from roughkit.caching import cached_property
from roughkit.spaces.alone import scores_alone
from roughkit.spaces.granules import Scores
from roughkit.spaces.neighbours import Neighbours, joined
from roughkit.spaces.scanner import Scanner
from roughkit.spread import shards
from roughkit.spread.fitted import SpreadFitted, related
from roughkit.workers import Future

SHARD_CELLS = 1 << 23
_PROBED_CELLS = 1 << 21
_VISITS_WORTH_A_TASK = 1 << 18
_BYTES_PER_COPIED_CELL = 120  # a quarter of the memory, for two copies and the index


class SpreadScanner(Scanner):
    """The scanner of a table whose attributes are on the workers."""

    fitted: SpreadFitted

    def __init__(self, fitted: SpreadFitted) -> None:
        super().__init__(fitted)
        self._workers, width = fitted.workers, fitted.width + 1
        self._shards = []
        for turn, run in enumerate(
            shards.runs(self.size, width, SHARD_CELLS, self._workers.threads)
        ):
            pieces, _ = fitted.per_band(partial(shards.cut, run), np.arange(width))
            join = partial(shards.join, run)
            self._shards.append(self._workers.submit(join, pieces, fitted.weights, turn=turn))
        self._copies: dict[int, Future] = {}
        affordable = int(self._workers.memory / _BYTES_PER_COPIED_CELL / self.size)
        self._most_copied = min(affordable, fitted.width // 2)

    def is_worth_arranging(self, attributes: int, others: int, rows: int, spared: float) -> bool:
        """As on one machine, if the attributes are few enough to copy."""
        is_few = attributes + others <= self._most_copied
        return is_few and super().is_worth_arranging(attributes, others, rows, spared)

    def screen(self, attributes: Sequence[int], xs: Integers, spared: float) -> Mask | None:
        """Of too many attributes, the sharpest clear most rows."""
        if len(attributes) > self._most_copied:
            if not self.is_worth_arranging(self._most_copied, 0, len(xs), spared):
                return None
            attributes = sorted(attributes, key=self._sharpness.item, reverse=True)
        return super().screen(attributes[: self._most_copied], xs, spared)

    @cached_property
    def _sharpness(self) -> Array:
        rows = self.fitted.rows.shuffled[:1024]
        return bits.sizes(self.fitted.separations(rows, rows[::-1].copy()))

    def has_conflict(self, attributes: Sequence[int], xs: Integers) -> Mask:
        """Which of some rows have a conflict."""
        if self.is_worth_arranging(len(attributes), 0, len(xs), len(xs)):
            job = partial(Scanner.has_conflict, attributes=range(len(attributes)))
            return self._on_copies(job, attributes, xs)
        return self._find(None, attributes, NONE, xs, 1)[:, 0] >= 0

    def packed_counts(self, attributes: Sequence[int], others: Integers, xs: Integers) -> Integers:
        """The counts, with a line per row."""
        chosen = len(attributes)
        if self.is_worth_arranging(chosen, len(others), len(xs), len(xs)):
            places = chosen + np.arange(len(others))
            job = partial(Scanner.packed_counts, attributes=range(chosen), others=places)
            return self._on_copies(job, [*attributes, *others], xs)
        order = np.array([*attributes, self.decision, *others])
        counts = np.zeros((len(xs), max(1, len(others))), np.int64)
        for window, probes in self._probes(order, xs):
            count = partial(shards.count, order, chosen)
            futures = [
                self._workers.submit(count, shard, probes, turn=turn)
                for turn, shard in enumerate(self._shards)
            ]
            counts[window] = sum(self._workers.gather(futures))
        return counts

    def _find(
        self,
        arranged: object,
        attributes: Sequence[int],
        others: Integers,
        xs: Integers,
        share: int,
    ) -> Integers:
        """Probes pass the shards in the order of the rows, so they stop where one machine would."""
        order, submit = np.array([*attributes, self.decision, *others]), self._workers.submit
        scan = partial(shards.find_conflicts, order, len(attributes), share)
        found = np.empty((len(xs), share), np.int64)
        for window, probes in self._probes(order, xs):
            rows, ends = xs[window], []
            step = max(
                _VISITS_WORTH_A_TASK // self.tiles, -(-len(rows) // (2 * self._workers.threads))
            )
            for part in (slice(first, first + step) for first in range(0, len(rows), step)):
                so_far: list[Future] = []
                task = partial(scan, rows[part], part)
                for turn, shard in enumerate(self._shards):
                    so_far = [submit(task, shard, probes, *so_far, turn=turn)]
                ends += so_far
            found[window] = np.concatenate(self._workers.gather(ends))
        return found

    def _probes(self, order: Integers, xs: Integers) -> Iterator[tuple[slice, Future]]:
        """The stretches of some of the rows at a time."""
        step = max(1, _PROBED_CELLS // len(order))
        for start in range(0, len(xs), step):
            window = slice(start, start + step)
            parts, places = self.fitted.per_band(partial(shards.stretches, xs[window]), order)
            yield window, self._workers.submit(partial(shards.stack, places), parts)

    def _on_copies(self, job: Callable[..., Array], attributes: Sequence[int], xs: Integers) -> Any:
        """Run a scanner's method on copies of some attributes. Those of the last scan are kept."""
        wanted = [*attributes, self.decision]
        self._copies = {
            a: self._copies.get(a) or self.fitted.per_band(_copy, np.array([a]))[0][0]
            for a in wanted
        }
        inputs = [self._copies[a] for a in wanted], self.fitted.weights
        futures = [
            self._workers.submit(partial(_scan_copies, job, own), *inputs, turn=turn)
            for turn, own in enumerate(np.array_split(xs, self._workers.threads))
        ]
        return np.concatenate(self._workers.gather(futures))

    def alone(self, xs: Integers, candidates: Integers) -> Scores | None:
        """The scores under each candidate alone, from its band."""
        if not len(candidates):
            return super().alone(xs, candidates)
        return self.fitted.score_bands(scores_alone, candidates, xs)


def _copy(attributes: Integers, band: Neighbours) -> Neighbours:
    return band.only(attributes[0])


def _scan_copies(
    job: Callable[..., Array], xs: Integers, copies: list[Neighbours], weights: Integers
) -> Array:
    return job(Scanner(related(joined(copies), weights)), xs=xs)
