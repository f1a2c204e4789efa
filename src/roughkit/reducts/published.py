"""The published searches, exactly as printed. Their results need not be reducts."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from roughkit._engine import TableGranulation
from roughkit.errors import InputError, listing
from roughkit.greedy import State, forward, prune
from roughkit.reducts.criteria import PAIR_CRITERIA, Discernibility
from roughkit.reducts.problem import Problem


def _forward(problem: Problem, required: Sequence[int]) -> Mapping[int, State]:
    """Add the attribute that raises the score most, until the goal is met or none raises it."""
    start = problem.scored_start().add(required)
    return dict.fromkeys(forward(start, problem.others(required)), State())


def _backward(problem: Problem, required: Sequence[int]) -> Mapping[int, State]:
    """Start from all attributes, and drop in column order each that can be dropped."""
    kept = prune(problem.start().add(required), problem.others(required)[::-1])
    return dict(sorted(kept.items(), key=lambda it: it[0]))


def _johnson(problem: Problem, required: Sequence[int]) -> Mapping[int, State]:
    """Add the attribute that is in the most discernibility sets that are not yet met.

    That is the forward search on the number of those conflicts that the criterion counts.
    """
    criterion = problem.criterion
    is_crisp = not problem.fitted.model.fuzzy and problem.empty.is_intersection
    has_sets = is_crisp and criterion in PAIR_CRITERIA.values() and not problem.epsilon
    if not (has_sets and isinstance(criterion, Discernibility)):
        raise InputError(
            "`search='johnson'` needs discernibility sets: a crisp per-attribute model that "
            f"preserves one of {listing(PAIR_CRITERIA)}, with no `epsilon` or `precision`"
        )
    empty = problem.empty
    if criterion.name != "discernibility":
        rows = criterion.guarded_rows(problem.full)
        empty = TableGranulation(criterion.guarded(empty).fitted, (), rows)
    counting = Discernibility(by_weight=False)
    start = counting.scored_start(empty, empty.add(problem.attributes), Fraction(0))
    return dict.fromkeys(forward(start.add(required), problem.others(required)), State())


PUBLISHED = {"forward": _forward, "backward": _backward, "johnson": _johnson}
"""Each search returns the attributes that it adds to the required ones, as `reduce` does."""
