"""Greedy forward search over attributes, and the pruning of redundant ones."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from roughkit.arrays import Array, Floats, Integers
from roughkit.execution import report

TIE = 1e-9

Merit = Callable[[Integers], Floats]
"""The entropy score of each given attribute alone. It breaks ties."""


class State:
    """A set of attributes and the goal of a search. Its set is fixed; `add` makes a new state."""

    is_cheap = False
    """Whether `reached` usually costs next to nothing for a set that misses the goal."""

    def add(self, attributes: Sequence[int]) -> Self:
        """The state with these attributes too."""
        raise NotImplementedError

    @property
    def reached(self) -> bool:
        """Whether the attributes meet the goal."""
        raise NotImplementedError

    @property
    def settled(self) -> bool:
        """Whether this set and all its supersets are known to meet the goal."""
        return False

    def gains(self, candidates: Integers) -> Array:
        """A value for adding each candidate, higher being better. Only their order matters."""
        raise NotImplementedError

    def rises(self, candidates: Integers) -> Floats:
        """By exactly how much each candidate raises the score, if the state has one."""
        raise NotImplementedError

    def pair_gains(self, candidates: Integers, gains: Array) -> Array | None:
        """What each gains with its best partner, or None if there is no two-step look-ahead."""
        return None

    def witness(self) -> tuple[int, int] | None:
        """A pair of distinct rows that keeps the goal from being reached, if one is known."""
        return None

    def lacks_core(self) -> bool:
        """Whether this set is known to lack an attribute of the core."""
        return False


def grow[AnyState: State](
    state: AnyState, candidates: Sequence[int], merit: Merit
) -> tuple[list[int], AnyState]:
    """Add the candidate that gains most until the goal is reached.

    Returns the attributes in the order of their choice, and the last state.
    """
    left = np.array(candidates, np.int64)
    chosen: list[int] = []
    while len(left) and not (state.settled or state.reached):
        report("Choosing columns", len(chosen))
        gains = state.gains(left)
        paired = state.pair_gains(left, gains)
        best = pick(left, [gains] if paired is None else [paired, gains], merit)
        chosen.append(best)
        state, left = state.add([best]), left[left != best]
    return chosen, state


def forward(state: State, candidates: Sequence[int]) -> list[int]:
    """The published forward search: add the candidate that raises the score most, while one does.

    Ties go to the earlier column. Returns the attributes in turn, which may miss the goal.
    """
    start = _Forward(state, np.array(candidates, np.int64))
    return grow(start, candidates, lambda it: np.zeros(len(it)))[0]


class _Forward(State):
    """A state whose search also ends when none of the attributes that are left raises the score."""

    def __init__(self, inner: State, left: Integers) -> None:
        self._inner, self._left = inner, left

    def add(self, attributes: Sequence[int]) -> Self:
        return type(self)(self._inner.add(attributes), self._left[self._left != attributes[0]])

    @cached_property
    def _rises(self) -> Floats:
        return self._inner.rises(self._left)

    @property
    def reached(self) -> bool:
        return self._inner.reached or bool(self._rises.max() <= 0)

    def gains(self, candidates: Integers) -> Array:
        return self._rises


def pick(candidates: Integers, gains: Sequence[Array], merit: Merit) -> int:
    """The best candidate by each of `gains` in turn, then by `merit`, then by earliest column."""
    tied = np.arange(len(candidates))
    for gain in gains:
        tied = tied[_is_best(gain[tied])]
    if len(tied) > 1:
        tied = tied[_is_best(merit(candidates[tied]))]
    return int(candidates[tied].min())


def _is_best(scores: Array) -> Array:
    best = scores.max()
    return scores >= best - (TIE * abs(best) if scores.dtype.kind == "f" else 0)


def prune[AnyState: State](state: AnyState, suspects: Sequence[int]) -> dict[int, AnyState]:
    """Drop each of `suspects` that the goal does not need, the last first.

    `state` holds the chosen attributes other than the suspects. Returns the suspects that stay,
    each with a state that misses the goal without it. Recursive halving shares the work: k suspects
    take O(k log k) additions of an attribute, where testing each afresh would take k².
    """
    if len(suspects) <= 1:
        report("Dropping spare columns")
        return {} if not suspects or state.reached else {suspects[0]: state}
    early, late = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
    kept = prune(state.add(early), late)
    return prune(state.add(list(kept)), early) | kept


def indispensable(state: State, suspects: Sequence[int]) -> list[int]:
    """Those of `suspects` without which `state` and all the other suspects miss the goal."""
    others = leave_one_out(state, suspects, lambda it: it.settled)
    return [a for a, without in others if not without.reached]


def leave_one_out(
    state: Any, suspects: Sequence[int], is_enough: Callable[[Any], bool]
) -> Iterator[tuple[int, Any]]:
    """Yield each suspect with `state` after adding all the others, by halving as in `prune`.

    A group of suspects is skipped if the state without the whole group satisfies `is_enough`.
    """
    report("Finding the core")
    if len(suspects) == 1:
        yield suspects[0], state
    elif suspects and not is_enough(state):
        early, late = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
        yield from leave_one_out(state.add(late), early, is_enough)
        yield from leave_one_out(state.add(early), late, is_enough)
