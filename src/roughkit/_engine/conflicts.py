"""The greedy search's state for resolving conflicts: choose on a sample, verify on every row.

The state holds a pool of conflicts, and rates an attribute by how many of them it resolves. When
the pool runs low it draws more. A row that turns out to have none is never scanned again, so all
the draws of a search add up to about one pass over all pairs. The goal is reached only when no row
is left, which makes the result exact.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from roughkit._engine import bits
from roughkit._engine.bits import SetFamily
from roughkit._engine.indexed import TableGranulation
from roughkit.arrays import NONE, Array, Integers, Words
from roughkit.execution import report
from roughkit.greedy import State

_FEWEST_PAIRS, _MOST_PAIRS = 2048, 16384
_ALL_PAIRS_WORK = 1 << 21
_FIRST_CHUNK = 256
_SIGNIFICANT = 32
_SHORTLIST = 512


class Pool(NamedTuple):
    """A sample of conflicts (xs[i], ys[i]), each of which some attribute resolves."""

    xs: Integers
    ys: Integers
    discerning: Words
    """Per attribute, the pairs that it resolves, as bits."""
    live: Words
    """The pairs that no chosen attribute resolves, as bits."""
    open_rows: Integers
    """The rows that may have a conflict outside the pool. With none, the pool is complete."""


class Conflicts(State):
    """The resolvable conflicts (x, y) under a set of attributes, for x among some given rows."""

    is_cheap = True

    def __init__(
        self, granules: TableGranulation, pool: Pool, limit: int, pending: Sequence[int] = ()
    ) -> None:
        self._granules, self._pending = granules, list(pending)
        self._pool, self._limit = pool, limit
        self._count = int(bits.sizes(pool.live)) if len(pool.live) else 0

    @classmethod
    def of(cls, granules: TableGranulation, rows: Integers, pairs: int = 0) -> Conflicts:
        """The state for the conflicts of `rows`, which are drawn in that order.

        The pool has room for at least `pairs` conflicts, or for all pairs of a small table.
        """
        columns, size = granules.fitted.width + 1, len(granules)
        words = np.empty((columns - 1, 0), np.uint64)
        limit = max(pairs, min(max(size // 4, _FEWEST_PAIRS), _MOST_PAIRS))
        if size * size * columns <= _ALL_PAIRS_WORK:
            limit = size * size
        return cls(granules, Pool(NONE, NONE, words, np.empty(0, np.uint64), rows), limit)

    def add(self, attributes: Sequence[int]) -> Self:
        """The state with these attributes too."""
        pool = self._pool
        if self._count:
            resolved = np.bitwise_or.reduce(pool.discerning[list(attributes)], axis=0)
            pool = pool._replace(live=pool.live & ~resolved)
        if len(self._pending) <= 1 or not attributes:  # a lone attribute waits to share a pass
            return type(self)(self._granules, pool, self._limit, [*self._pending, *attributes])
        return type(self)(self._current, pool, self._limit, attributes)

    @property
    def _current(self) -> TableGranulation:
        if self._pending and len(self._pool.open_rows):
            self._granules, self._pending = self._granules.add(self._pending), []
        return self._granules

    @property
    def reached(self) -> bool:
        """Whether no conflict is left."""
        if not self._count:
            self._draw(enough=1)
        return not self._count

    @property
    def settled(self) -> bool:
        """Whether no conflict is left. It refills an empty pool, which supersets then reuse."""
        if not self._count:
            self._draw(self._limit)
        return not self._count

    @property
    def is_complete(self) -> bool:
        """Whether the pool holds every conflict."""
        return not len(self._pool.open_rows)

    def sets(self) -> SetFamily:
        """The discernibility set of each conflict in the pool: the attributes that resolve it."""
        discerning, size = self._pool.discerning, len(self._pool.xs)
        sets = bits.transpose(discerning, size, padded=False)
        return SetFamily(sets[bits.unpack(self._pool.live, size)], len(discerning))

    def witness(self) -> tuple[int, int]:
        """One of the conflicts."""
        xs, ys = self.pairs()
        return int(xs[0]), int(ys[0])

    def lacks_core(self) -> bool:
        """Whether a conflict in the pool is resolved by only one attribute of the whole table."""
        discerning = self._pool.discerning
        twice = discerning[1:] & np.bitwise_or.accumulate(discerning[:-1], axis=0)
        return bool((self._pool.live & ~np.bitwise_or.reduce(twice, axis=0)).any())

    def pairs(self) -> tuple[Integers, Integers]:
        """The conflicts in the pool."""
        live = bits.unpack(self._pool.live, len(self._pool.xs))
        return self._pool.xs[live], self._pool.ys[live]

    def gains(self, candidates: Integers) -> Array:
        """How many conflicts of the pool each candidate resolves."""
        if 8 * self._count < self._limit:
            self._draw(self._limit)
        return bits.sizes(self._pool.discerning & self._pool.live)[candidates]

    def pair_gains(self, candidates: Integers, gains: Array) -> Array | None:
        """Look two steps ahead: minus the conflicts left by each candidate with its best partner.

        It counts on part of the pool. It returns None unless some pair leaves at most 0.6 times as
        many as the best single candidate does with its best partner.
        """
        if self._count - gains.max() < _SIGNIFICANT or len(candidates) < 3:
            return None
        shortlist = np.argsort(-gains, kind="stable")[:_SHORTLIST]
        words = np.flatnonzero(self._pool.live)
        words = words[:: -(-len(words) // max(8, min(32, (1 << 21) // len(shortlist) ** 2)))]
        left = ~self._pool.discerning[np.ix_(candidates[shortlist], words)] & self._pool.live[words]
        step = max(1, (1 << 15) // left.size)
        fewest = np.concatenate(
            [
                bits.sizes(left[start : start + step, None] & left).min(axis=1)
                for start in range(0, len(left), step)
            ]
        )
        if fewest[0] < _SIGNIFICANT or fewest.min() > 0.6 * fewest[0]:
            return None
        paired = np.full(len(candidates), -self._count)
        paired[shortlist] = -fewest
        return paired

    def _draw(self, enough: int) -> None:
        """Refill the pool from the open rows, aiming at `enough` pairs, or at all that exist."""
        if self.is_complete:
            return
        waiting = self._pool.open_rows
        xs = ys = waiting[:0]
        if self._count:
            xs, ys = self.pairs()
            closed = np.ones(len(self._granules), bool)
            closed[waiting] = False
            xs, ys = xs[closed[xs]], ys[closed[xs]]
        while len(waiting):
            # Each waiting row gets an equal share of the pool. Those that fill it stay open.
            share = (self._limit - len(xs)) // len(waiting) if enough > 1 else 1
            share = min(max(1, share), len(self._granules))
            found = self._scan(waiting, share, enough - len(xs))
            seen, unseen = waiting[: len(found)], waiting[len(found) :]
            full = found[:, -1] >= 0
            waiting = np.concatenate((seen.compress(full), unseen))
            places = (found.ravel() >= 0).nonzero()[0]
            last = len(unseen) or 2 * (len(xs) + len(places)) >= enough
            if not last:  # the open rows are drawn again, with a larger share
                places = places[~full[places // share]]
            xs = np.concatenate((xs, seen.take(places // share)))
            ys = np.concatenate((ys, found.take(places)))
            if last:
                break
        discerning = self._granules.fitted.discerning(xs, ys)
        live = np.bitwise_or.reduce(discerning, axis=0)
        self._pool, self._count = Pool(xs, ys, discerning, live, waiting), len(xs)

    def _scan(self, rows: Integers, share: int, enough: int) -> Integers:
        """Up to `share` conflicts per row, padded with -1, until the rows have given `enough`."""
        parts: list[Integers] = []
        done = 0
        step = max(min(max(len(rows) // 32, _FIRST_CHUNK), 4 * _FIRST_CHUNK), enough // share)
        while done < len(rows) and (enough > 0 or not parts):
            report("Checking every pair of rows", done, len(rows))
            parts.append(self._current.conflicts(rows[done : done + step], share))
            enough -= int(np.count_nonzero(parts[-1] >= 0))
            done, step = done + step, 2 * step
        return np.concatenate(parts)
