"""Scans of a distributed table, with exactly the results of scans on one machine.

A long scan over few attributes copies those to each worker, which takes a share of the query rows.
Any other scan goes to all row partitions at once.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from roughkit._engine import bits
from roughkit._engine.dask import row_partitions
from roughkit._engine.dask.workers import Future
from roughkit._engine.encoded import EncodedRows
from roughkit._engine.index import PATIENCE, NeighborhoodIndex, with_recent
from roughkit._engine.intervals import AttributeRelations, joined
from roughkit.arrays import NONE, Array, Integers, Mask

if TYPE_CHECKING:
    from roughkit._engine.dask.fitted import DistributedModel

PARTITION_CELLS = 1 << 25
_BYTES_PER_CELL = 100
_QUERY_CELLS = 1 << 21
_BYTES_PER_COPIED_CELL = 120  # a quarter of the memory, for two copies and the index


class DistributedIndex(NeighborhoodIndex):
    """The neighborhood index of a table whose attributes are on the workers.

    It finds conflicts, counts and scores. The inherited `rows`, `weigh` and `weigh_each` do not
    reach the workers, and must not be used.
    """

    def __init__(self, fitted: DistributedModel) -> None:
        super().__init__(fitted.encoded)
        self.fitted, self.decision = fitted, fitted.width
        self._workers, width = fitted.workers, fitted.width + 1
        cells = min(PARTITION_CELLS, int(self._workers.memory / _BYTES_PER_CELL))
        self._partitions = []
        runs = row_partitions.runs(self.size, width, cells, self._workers.threads)
        self._may_pin = cells == PARTITION_CELLS  # see Workers.submit
        for turn, run in enumerate(runs):
            pieces, _ = fitted.per_part(partial(row_partitions.cut, run), np.arange(width))
            join = partial(row_partitions.join, run)
            self._partitions.append(self._submit(turn, join, pieces, fitted.copies))
        self._copied: list[int] = []
        self._indexes: list[Future] = []
        affordable = int(self._workers.memory / _BYTES_PER_COPIED_CELL / self.size)
        self._most_copied = min(affordable, fitted.width // 2)

    def _submit(self, turn: int, function: Callable[..., Any], *inputs: Any) -> Future:
        return self._workers.submit(function, *inputs, turn=turn if self._may_pin else None)

    def _suits_copies(self, attributes: Sequence[int], others: Integers, rows: int) -> bool:
        is_few = len(attributes) + len(others) <= self._most_copied
        return is_few and self.is_worth_a_tree(len(attributes), len(others), rows)

    def screen(self, attributes: Sequence[int], xs: Integers, cleared: int) -> Mask | None:
        """Mark the rows that may have a conflict, or return None if that does not pay.

        If the attributes are too many to copy, it uses those that discern most pairs of a sample.
        """
        count = min(len(attributes), self._most_copied)
        if not (cleared and self.is_worth_a_tree(count, 0, PATIENCE * cleared)):
            return None
        if count < len(attributes):
            attributes = sorted(attributes, key=self._sharpness.item, reverse=True)[:count]
        return self._on_copies("has_conflict", attributes, xs)

    @cached_property
    def _sharpness(self) -> Array:
        rows = self.fitted.rows.shuffled[:1024]
        return bits.sizes(self.fitted.discerning(rows, rows[::-1].copy()))

    def has_conflict(self, attributes: Sequence[int], xs: Integers) -> Mask:
        """Which of some rows have a conflict."""
        if self._suits_copies(attributes, NONE, len(xs)):
            return self._on_copies("has_conflict", attributes, xs)
        return super().has_conflict(attributes, xs)

    def packed_counts(self, attributes: Sequence[int], xs: Integers, others: Integers) -> Integers:
        """Per row and other attribute, the granule's size + 2^32 * its agreeing part."""
        if self._suits_copies(attributes, others, len(xs)):
            return self._on_copies("packed_counts", attributes, xs, others)
        order = np.array([*attributes, self.decision, *others])
        counts = np.zeros((len(xs), max(1, len(others))), np.int64)
        for window in _windows(order, xs):
            count = partial(row_partitions.count, order, len(attributes))
            counts[window] = sum(self._on_partitions(count, order, xs[window]))
        return counts

    def tree(self, attributes: Sequence[int], others: Integers, rows: int) -> None:
        """Return None: only the workers' copies of attributes have k-d trees."""

    def _find(
        self,
        attributes: Sequence[int],
        others: Integers,
        xs: Integers,
        share: int,
        tree: object = None,
    ) -> Integers:
        """Keep the first conflicts in the order of the row partitions, as one machine would."""
        order = np.array([*attributes, self.decision, *others])
        found = np.full((len(xs), share), -1)
        for window in _windows(order, xs):
            find = partial(row_partitions.find_conflicts, order, len(attributes), share, xs[window])
            every = np.hstack(self._on_partitions(find, order, xs[window]))
            first = np.argsort(every < 0, axis=1, kind="stable")[:, :share]
            found[window] = np.take_along_axis(every, first, axis=1)
        return found

    def _on_partitions(
        self, scan: Callable[..., Integers], order: Integers, xs: Integers
    ) -> list[Any]:
        """Run `scan` on each row partition. The query rows `xs` are sent as their intervals."""
        submit = self._workers.submit
        parts, places = self.fitted.per_part(partial(row_partitions.intervals_of, xs), order)
        queries = submit(partial(row_partitions.stack, places), parts)
        futures = [self._submit(k, scan, it, queries) for k, it in enumerate(self._partitions)]
        return self._workers.gather(futures)

    def _on_copies(
        self, method: str, attributes: Sequence[int], xs: Integers, *others: Integers
    ) -> Any:
        """Divide the query rows among workers that each index a copy of the needed attributes.

        The copies are kept until a scan needs an attribute that they lack.
        """
        needed, turns = (
            {*attributes, *(a for it in others for a in it.tolist())},
            self._workers.threads,
        )
        if not needed <= set(self._copied):
            wanted = with_recent(needed, set(self._copied))
            self._copied = sorted(wanted if len(wanted) <= self._most_copied else needed)
            copies, _ = self.fitted.per_part(copies_of, np.array([*self._copied, self.decision]))
            build = partial(_index_of, self.encoded.copies_agree)
            self._indexes = [
                self._submit(k, build, copies, self.fitted.copies) for k in range(turns)
            ]
        own, *rest = (np.searchsorted(self._copied, it) for it in (np.array(attributes), *others))
        futures = [
            self._submit(k, partial(_scan, method, own.tolist(), rows, rest), self._indexes[k])
            for k, rows in enumerate(np.array_split(xs, turns))
        ]
        return np.concatenate(self._workers.gather(futures))


def _windows(order: Integers, xs: Integers) -> list[slice]:
    step = max(1, _QUERY_CELLS // len(order))
    return [slice(start, start + step) for start in range(0, len(xs), step)]


def copies_of(attributes: Integers, part: EncodedRows) -> list[AttributeRelations]:
    """A copy of each of some attributes of a column partition."""
    return [part.relations.only(a) for a in attributes]


def _index_of(
    copies_agree: bool, copies: list[list[AttributeRelations]], weights: Integers
) -> NeighborhoodIndex:
    return NeighborhoodIndex(
        EncodedRows(joined([it for part in copies for it in part]), weights, copies_agree)
    )


def _scan(
    method: str, attributes: list[int], xs: Integers, others: list[Integers], own: NeighborhoodIndex
) -> Array:
    own.tree(attributes, others[0] if others else NONE, own.size)
    return getattr(own, method)(attributes, xs, *others)
