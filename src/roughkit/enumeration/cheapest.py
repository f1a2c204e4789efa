"""The shortest or cheapest reduct, proved by integer programming with constraints added lazily."""

import math
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields

import numpy as np

from roughkit import bits
from roughkit.arrays import Floats
from roughkit.enumeration.absorbed import absorb
from roughkit.enumeration.limits import Limits, OutOfTimeError
from roughkit.enumeration.pairs import PairProblem
from roughkit.enumeration.program import GAP, Program, Solution
from roughkit.errors import InputError, listing
from roughkit.execution import report, threads
from roughkit.reduction.greedy import grow, prune
from roughkit.reduction.reduct import describe, reduce
from roughkit.reduction.result import Reduct
from roughkit.spaces.model import Model
from roughkit.summary import Summary
from roughkit.tables.names import Names
from roughkit.tables.table import Table

_SETS_PER_ROUND = 100


@dataclass(frozen=True, repr=False, kw_only=True)
class CheapestReduct(Reduct):
    """A reduct with its cost, and what is proved about it."""

    cost: float
    """Its number of attributes, or the sum of their costs."""
    bound: float
    """No reduct costs less."""
    complete: bool
    """Whether it is proved the cheapest, and the earliest of those; False at a time limit."""

    def summary(self) -> Summary:
        """The reduct, and the verdict of the solver."""
        whole = super().summary()
        verdict = f"Its cost is {self.cost:g}, and no reduct costs less than {self.bound:g}."
        if self.bound == self.cost:
            verdict = f"Proved optimal: its cost is {self.cost:g}, and no reduct costs less."
        stopped = "" if self.complete else " The time limit stopped the search."
        return Summary(whole.title, [*whole.parts[:2], verdict + stopped, *whole.parts[2:]])


def shortest_reduct(
    table: Table,
    model: Model | None = None,
    *,
    preserve: str | None = None,
    costs: Mapping[str, float] | None = None,
    require: Names = None,
    time_limit: float | None = None,
    jobs: int | None = None,
) -> CheapestReduct:
    """The reduct with the fewest attributes, or the lowest sum of `costs`, proved by HiGHS.

    Of equal reducts, the one with the earliest columns wins. The problem is NP-hard: at
    `time_limit` seconds the best reduct found so far comes back, with a lower bound. The model must
    be per attribute; the other options are those of `find_reduct`.

    >>> import roughkit as rk
    >>> costs = {"outlook": 1, "temperature": 5, "humidity": 2, "wind": 1}
    >>> rk.shortest_reduct(rk.examples.golf(), costs=costs).cost
    4.0
    """
    limits = Limits(time_limit=time_limit)
    with threads(jobs):
        problem, required = PairProblem(table, model, preserve), table.locate(require)
        search = _Search(problem, _prices(table, costs), required, limits)
        try:
            search.run()
            complete = True
        except OutOfTimeError:
            complete = False
        kept = prune(
            problem.conflicts().add(required), [a for a in search.best if a not in required]
        )
        found = describe(problem, required, kept)
    cost = search.cost([*required, *kept])
    return CheapestReduct(
        **{field.name: getattr(found, field.name) for field in fields(found)},
        cost=cost,
        bound=cost if search.is_proved else min(cost, search.bound),
        complete=complete,
    )


def _prices(table: Table, costs: Mapping[str, float] | None) -> Floats:
    if costs is None:
        return np.ones(len(table.attributes))
    given = {table.resolve(name): cost for name, cost in costs.items()}
    if missing := [name for name in table.attributes if name not in given]:
        raise InputError(f"no cost is given for {listing(missing)}; give each candidate one")
    for name, cost in given.items():
        if not (isinstance(cost, numbers.Real) and 0 <= float(cost) < math.inf):
            raise InputError(f"the cost of {name!r} is {cost!r}; it must be a number from 0 up")
    return np.array([given[name] for name in table.attributes], float)


class _Search:
    """Keeps the best attributes so far in `best`, the required among them."""

    def __init__(
        self, problem: PairProblem, prices: Floats, required: list[int], limits: Limits
    ) -> None:
        self._problem, self._prices, self._required = problem, prices, required
        self._limits, self._start = limits, problem.conflicts()
        self._unit = float(np.median(prices[prices > 0])) if prices.any() else 1.0
        self.best = sorted([*required, *reduce(problem, required)])
        self.bound = self.cost(required)
        self._program = Program(prices / self._unit)
        for a in required:
            self._program.fix(a, chosen=True)

    def cost(self, attributes: Iterable[int]) -> float:
        return math.fsum(self._prices[list(attributes)])

    @property
    def is_proved(self) -> bool:
        return self.cost(self.best) <= self.bound + 10 * GAP * self._unit

    def run(self) -> None:
        if (sets := self._problem.absorbed(self._limits)) is not None:
            self._program.hit(bits.unpack(sets, len(self._prices)))
        while not self.is_proved:
            report(f"Best cost {self.cost(self.best):g}, bound {self.bound:g}")
            solution = self._program.solve(self._limits.seconds_left)
            self.bound = max(self.bound, solution.bound * self._unit)
            if solution.chosen is not None:
                self.best = min(self.best, self._mend(solution.chosen), key=self.cost)
            self._check(solution)
        self._prefer_earlier()

    def _prefer_earlier(self) -> None:
        """Settle the attributes from the left, each as early as an optimal reduct allows."""
        start = 0
        while later := [a for a in self.best if a >= start]:
            report("Breaking ties")
            if later[0] > start:
                ceiling = self.cost(self.best) / self._unit
                self._program.seek_earliest(range(start, later[0] + 1), ceiling)
                solution = self._program.solve(self._limits.seconds_left)
                self._check(solution)
                assert solution.chosen is not None
                earliest = min(a for a in solution.chosen if a >= start)
                if earliest < later[0]:
                    if self._mend(solution.chosen) != solution.chosen:
                        continue
                    self.best, later = solution.chosen, [earliest]
            for a in range(start, later[0] + 1):
                self._program.fix(a, chosen=a == later[0])
            start = later[0] + 1

    def _mend(self, chosen: list[int]) -> list[int]:
        """Extend attributes until no conflict is left, and teach the program those it missed."""
        state = self._start.add(chosen)
        if state.settled:
            return chosen
        sets = state.sets()
        smallest = sets[np.argsort(bits.sizes(sets), kind="stable")[: 10 * _SETS_PER_ROUND]]
        self._program.hit(bits.unpack(absorb(smallest)[:_SETS_PER_ROUND], len(self._prices)))
        added = grow(state, self._problem.others(chosen), self._problem.merit)
        free = sorted({*chosen, *added} - {*self._required}, key=lambda a: (self._prices[a], a))
        return sorted([*self._required, *prune(self._start.add(self._required), free)])

    def _check(self, solution: Solution) -> None:
        if not solution.is_optimal:
            raise OutOfTimeError
        self._limits.check()
