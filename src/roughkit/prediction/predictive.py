"""The search state for prediction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roughkit.arrays import Floats, Integers, Mask
from roughkit.caching import cached_property
from roughkit.prediction.contest import BEYOND_DOUBT, FIRST_RISK, Contest, chance_level
from roughkit.prediction.soft import Soft
from roughkit.reduction.greedy import TIE, grow
from roughkit.spaces.scans import Index

_PAIR_VISITS = 3_000_000
_PAIR_HALVINGS = 3
_SHUFFLED_FOR_PAIRS = 40


@dataclass(frozen=True)
class Choice:
    """An attribute, and what it adds to those before it."""

    attribute: str
    gain: float
    """The rise in the log-probability of left-out rows, in nats per row."""
    supported: bool
    """Whether it, and all before it, beat shuffled columns."""


def choose(contest: Contest, wanted: int | None = None) -> list[Choice]:
    """The supported attributes, best first; or exactly `wanted` attributes."""
    path: list[Choice] = []
    shortlist = contest.shortlist(wanted or 0)
    state = _Predictive(contest, contest.start, shortlist, shortlist, path, wanted)
    grow(state, shortlist.tolist(), lambda tied: contest.alone[tied])
    return path


@dataclass(eq=False)
class _Predictive:
    """Reached when no attribute or pair beats shuffled columns. All states share one `path`."""

    contest: Contest
    soft: Soft
    shortlist: Integers
    left: Integers
    path: list[Choice]
    wanted: int | None
    settled = False

    @cached_property
    def _trial(self) -> tuple[Floats, Integers, float]:
        gains, halvings, now = self.soft.trial(self.contest.index, self.shortlist)
        is_left = np.isin(self.shortlist, self.left)
        # A twin of a chosen attribute would only sharpen it: it gains just what that one does.
        is_twin = np.isclose(gains[:, None], gains[~is_left], TIE, 0).any(axis=1)
        return np.where(is_twin, -np.inf, gains)[is_left], halvings[is_left], now

    @cached_property
    def _passing(self) -> Mask:
        if not all(step.supported for step in self.path):
            return np.zeros(len(self.left), bool)
        return self.contest.passing(self.soft, self.left, self._trial[0])

    @cached_property
    def _pairs(self) -> Floats | None:
        """Each attribute's gain with its best partner, if only a pair beats shuffled columns."""
        if self._passing.any() or len(self.left) < 2 or not all(it.supported for it in self.path):
            return None
        visits = _PAIR_VISITS / len(self.contest.sample.table) / (1 + len(self.path))
        best = np.argsort(-self._trial[0], kind="stable")[: max(2, int((2 * visits) ** 0.5))]
        if len(best := best[np.isfinite(self._trial[0][best])]) < 2:
            return None
        gains = self._pair_matrix(self.contest.index, self.left[best])
        tries = len(self.contest.alone) ** 2 / 2
        if gains.max() <= max(np.log(tries / FIRST_RISK), 2 * self._trial[0].max()):
            return None
        if gains.max() <= 2 * BEYOND_DOUBT + np.log(tries):
            shuffled = self._pair_matrix(self.contest.shadows, np.arange(_SHUFFLED_FOR_PAIRS))
            if gains.max() <= chance_level(shuffled[np.isfinite(shuffled)], tries, FIRST_RISK):
                return None
        paired = np.full(len(self.left), -np.inf)
        paired[best] = np.maximum(gains.max(axis=0), gains.max(axis=1))
        return paired

    def _pair_matrix(self, index: Index, attributes: Integers) -> Floats:
        gains = np.full((len(attributes),) * 2, -np.inf)
        for i, a in enumerate(attributes[:-1].tolist()):
            second, _, now = self.soft.add(index, a, _PAIR_HALVINGS).trial(
                index, attributes[i + 1 :]
            )
            gains[i, i + 1 :] = self.soft.gain(self._trial[2], now) + second
        return gains

    @property
    def _is_supported(self) -> bool:
        return bool(self._passing.any()) or self._pairs is not None

    @property
    def reached(self) -> bool:
        return not self._is_supported if self.wanted is None else len(self.path) >= self.wanted

    def gains(self, candidates: Integers) -> Floats:
        return np.where(self._passing | ~self._passing.any(), self._trial[0], -np.inf)

    def pair_gains(self, candidates: Integers, gains: Floats) -> Floats | None:
        return self._pairs

    def add(self, attributes: Sequence[int]) -> "_Predictive":
        (a,), contest = attributes, self.contest
        gain, halvings = (it[self.left == a].item() for it in self._trial[:2])
        soft = self.soft.add(contest.index, a, halvings if self._pairs is None else _PAIR_HALVINGS)
        gain = gain if np.isfinite(gain) else 0.0
        self.path.append(
            Choice(contest.columns[a].name, gain / len(contest.sample.table), self._is_supported)
        )
        return _Predictive(
            contest, soft, self.shortlist, self.left[self.left != a], self.path, self.wanted
        )
