"""A quick, random choice of telling attributes, from the granules of a few rows within one tile."""

from collections.abc import Sequence

import numpy as np

from roughkit import tile
from roughkit.arrays import Floats, Integers, Words
from roughkit.compiler import ZERO, kernel
from roughkit.spaces.masks import Cursor, Masks, everyone, narrow, new_cursor
from roughkit.spaces.neighbours import Neighbours
from roughkit.spaces.scanner import Scanner

PROBES = 128
_HELPFUL = 0.1
_MOST_CAUTIOUS = 12
_PATIENCES = 1, 2, 4, 8  # an impatient draw takes a worse column, for variety


class Sketch:
    """The search state for one draw: reached when granules agree about as well as it aims for.

    With `caution` 1, attributes are judged with each probe left out of its own granule. That
    favours prediction over few attributes.
    """

    settled = False

    def __init__(
        self, scanner: Scanner, rng: np.random.Generator, tried: int, caution: float = 0.0
    ) -> None:
        self._scanner, self._rng, self._tried = scanner, rng, tried
        size = min(scanner.size, tile.BITS)
        count = scanner.decision
        self._cursor = new_cursor(rng.permutation(size)[:PROBES], np.arange(count + 1))
        self._sets = np.empty((len(self._cursor.xs), 2, tile.WORDS), np.uint64)
        self._shares = np.empty(len(self._cursor.xs))
        self.agreement = self._narrow(-1)
        self.honest_gains: list[float] = []
        """What each attribute added, with each probe left out of its own granule."""
        self.aim, self._caution = 1.0, caution
        self._patience = rng.choice(_PATIENCES)

    def add(self, attributes: Sequence[int]) -> "Sketch":
        """Add attributes. A draw never goes back, so this changes the state itself."""
        for a in attributes:
            before, self.agreement = self._honest, self._narrow(a)
            self.honest_gains.append(self._honest - before)
        return self

    def _narrow(self, attribute: int) -> float:
        agreement, self._honest = _narrow(
            *self._scanner.index[:2], self._cursor, attribute, self._sets, self._shares
        )
        return agreement

    @property
    def reached(self) -> bool:
        """Whether the mean share of a granule that agrees has reached the aim."""
        is_long = self._caution > 0 and len(self.honest_gains) >= _MOST_CAUTIOUS
        return self.agreement >= self.aim or is_long

    def gains(self, candidates: Integers) -> Floats:
        """The agreement with each of a few random candidates, and with more until one helps."""
        gains = self._rng.random(len(candidates)) - 2  # no ties, and below any agreement
        now = self.agreement + self._caution * (self._honest - self.agreement)
        helpful = now + _HELPFUL * (1 - now)
        most = min(len(gains), self._patience * self._tried)
        order = np.argpartition(gains, most - 1)[:most]
        order = order[np.argsort(gains[order])]
        _try(
            *self._scanner.index[:2],
            self._cursor,
            candidates,
            order,
            self._tried,
            helpful,
            self._sets,
            self._caution * (1 - self._shares),
            gains,
        )
        return gains

    def pair_gains(self, candidates: Integers, gains: Floats) -> None:
        """Chance finds the pairs."""


@kernel
def _narrow(
    neighbours: Neighbours, masks: Masks, cursor: Cursor, a: int, sets: Words, shares: Floats
) -> tuple[float, float]:
    """Narrow each probe's granule and its agreeing part by attribute a; -1 starts them."""
    total, honest, t = 0.0, 0.0, ZERO
    j = a if a >= 0 else len(cursor.attributes) - 1
    for i in range(len(cursor.xs)):
        granule = tile.load(sets, 2 * i) if a >= 0 else everyone(masks, t)
        agreeing = narrow(neighbours, masks, cursor, i, t, j, j + 1, granule)
        if a >= 0:
            granule, agreeing = agreeing, agreeing & tile.load(sets, 2 * i + 1)
        tile.store(sets, 2 * i, granule)
        tile.store(sets, 2 * i + 1, agreeing)
        same, size = tile.total(tile.ones(agreeing)), tile.total(tile.ones(granule))
        shares[i] = shares[i] if a >= 0 else same / size
        total += same / size
        honest += (same - 1 + shares[i]) / size
    return total / len(cursor.xs), honest / len(cursor.xs)


@kernel
def _try(
    neighbours: Neighbours,
    masks: Masks,
    cursor: Cursor,
    candidates: Integers,
    order: Integers,
    fewest: int,
    helpful: float,
    sets: Words,
    discounts: Floats,
    gains: Floats,
) -> None:
    t, is_helped = ZERO, False
    for count, c in enumerate(order):
        if is_helped and count >= fewest:
            break
        total, a = 0.0, candidates[c]
        for i in range(len(cursor.xs)):
            granule = narrow(neighbours, masks, cursor, i, t, a, a + 1, tile.load(sets, 2 * i))
            agreeing = granule & tile.load(sets, 2 * i + 1)
            total += (tile.total(tile.ones(agreeing)) - discounts[i]) / tile.total(
                tile.ones(granule)
            )
        gains[c] = total / len(cursor.xs) + 1e-6 * gains[c]
        is_helped |= gains[c] >= helpful
