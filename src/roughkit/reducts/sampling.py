"""Drawing random bireducts that have few attributes and many rows."""

import math
from dataclasses import replace

import numpy as np

from roughkit._engine import RandomizedSearch, Walk, start_walk
from roughkit.arrays import Integers
from roughkit.greedy import TIE, grow
from roughkit.reducts.problem import PairProblem

_AIMS = 0.6, 0.95
_PATIENCE = 4


class Sampler:
    """Draws bireducts of one problem. A draw depends only on its seed and its index.

    The agreement of a set of attributes is the mean share of a row's granule that agrees with the
    row. Each draw aims at a share, uniform within `aims`, of the rise in agreement from no
    attribute to all. `caution` is passed to `RandomizedSearch`.
    """

    def __init__(
        self, problem: PairProblem, aims: tuple[float, float] = _AIMS, caution: float = 0.0
    ) -> None:
        self._problem, self._aims, self._caution = problem, aims, caution
        self._tried = max(2, round(math.sqrt(len(problem.attributes))))
        start = RandomizedSearch.start(problem.empty, np.random.default_rng(0), 0)
        self._best = start.add(problem.attributes).agreement
        self._is_flat = self._best <= start.agreement + TIE

    def choose(self, rng: np.random.Generator) -> dict[int, float]:
        """Choose attributes until a random aim is met; return each with its leave-one-out gain."""
        state = RandomizedSearch.start(self._problem.empty, rng, self._tried, self._caution)
        aim = state.agreement + rng.uniform(*self._aims) * (self._best - state.agreement)
        chosen, state = grow(replace(state, aim=aim), self._problem.attributes, self._problem.merit)
        return {a: state.left_out[i + 1] - state.left_out[i] for i, a in enumerate(chosen)}

    def draw(self, seed: int, index: int, least: float = 0) -> Walk | None:
        """A bireduct with at least a share `least` of the rows, or None if none was found."""
        rng = np.random.default_rng([seed, index])
        attributes, fitted = list(self.choose(rng)), self._problem.fitted
        if self._is_flat:  # all classes occur everywhere, and only the numbers of copies differ
            attributes = rng.permutation(self._problem.attributes).tolist()
        while True:
            walk = start_walk(self._problem.empty, attributes)
            walk.offer(self._most_typical_first(attributes, rng))
            if least <= 0 or fitted.table.share(fitted.rows.consistent_rows(walk.members)) >= least:
                break
            if not (left := self._problem.others(attributes)):
                return None
            trial = self._problem.empty.add(attributes).trial(np.array(left))[0].discernibility
            near_best = np.argsort(-trial, kind="stable")[: rng.integers(1, _PATIENCE)][-1]
            attributes = [*attributes, left[near_best]]
        # Fewer attributes let no further row in, so the rows stay maximal.
        for a in reversed(attributes):
            walk.try_without(a)
        return walk

    def _most_typical_first(self, attributes: list[int], rng: np.random.Generator) -> Integers:
        """All distinct rows, by falling share of their granule that agrees; ties at random."""
        shares = self._problem.empty.add(attributes).agreement()
        inconsistent = np.flatnonzero(shares < 1)
        order = np.argsort(-shares[inconsistent] - 1e-9 * rng.random(len(inconsistent)))
        return np.concatenate((np.flatnonzero(shares == 1), inconsistent[order]))
