"""The shortest or cheapest reduct, by integer programming with lazily added constraints."""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from fractions import Fraction

import numpy as np

from roughkit._engine import absorb, quick_sets
from roughkit.data.names import Names
from roughkit.data.scale import spell
from roughkit.data.table import Table
from roughkit.errors import InputError, listing
from roughkit.execution import report, threads
from roughkit.greedy import grow, prune
from roughkit.limits import Limits, OutOfTimeError
from roughkit.reducts.costs import Costs
from roughkit.reducts.problem import PairProblem
from roughkit.reducts.program import Program, SolverError
from roughkit.reducts.result import Reduct
from roughkit.reducts.search import describe, reduce
from roughkit.relations.model import Model

_SETS_PER_ROUND = 100
_LARGEST_PRICE = 2**30
"""Up to this total, the rounding error of the solver's sums is far below 1."""
_SOLVER_ERROR = 0.1
_FEW_ROWS, _FEWEST_BATCHES, _ROWS_PER_BATCH, _ROUNDED = 100, 6, 500, 1 + 1e-9


@dataclass(frozen=True, repr=False, kw_only=True)
class CheapestReduct(Reduct):
    """A reduct with its cost, and a lower bound on the cost of any reduct.

    `shortest_reduct` returns it. The cost is proved minimal if `bound` equals `cost`. It has
    the attributes of a `Reduct` too.

    Attributes:
        cost: The number of its attributes or the sum of their costs, required ones included.
        bound: No reduct that holds the required attributes costs less than this.
        complete: Whether the search ended, so that this is the cheapest reduct and, of equally
            cheap ones, has the earliest columns.
        stopped_by: None if `complete`; otherwise 'the time limit', or how the solver failed.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> reduct = rk.shortest_reduct(golf)
        >>> reduct.cost, reduct.bound, reduct.complete
        (3.0, 3.0, True)
    """

    cost: float
    bound: float
    complete: bool
    stopped_by: str | None

    def claims(self) -> list[str]:
        """State what is proved about the reduct.

        Returns:
            The first sentence of the `verdict`, and one on its cost.
        """
        cost = spell(self.cost)
        verdict = f"Its cost is {cost}, and no reduct costs less than {spell(self.bound)}."
        if self.bound == self.cost:
            verdict = f"Proved optimal: its cost is {cost}, and no reduct costs less."
        if self.stopped_by:
            verdict += f" {self.stopped_by[0].upper()}{self.stopped_by[1:]} stopped the search."
        return [*super().claims(), verdict]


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
    """Find the reduct with the fewest attributes or the lowest cost, and prove it optimal.

    A reduct is a minimal set of attributes that meets every non-empty discernibility set. So this
    minimizes Σ cost(a) over the attributes a of such a hitting set, as an integer program solved by
    HiGHS. If the discernibility sets are many, they are added as solutions miss them. Of equally
    cheap reducts, the one with the earliest columns is returned.

    Args:
        table: The decision table. If it has no decision, any two rows count as disagreeing.
        model: The model that says which rows are indiscernible; by default, `Model()`. It must not
            be joint.
        preserve: 'discernibility' (the default) to discern every disagreeing pair of rows that all
            attributes discern, 'dependency' to keep the positive region, or under dominance
            'approximations' to keep the lower approximation of every union.
        costs: A cost from 0 to 1e300 for every attribute, by name. By default each costs 1.
        require: Attributes to keep in any case. Their costs count.
        time_limit: Seconds after which the best reduct so far is returned, with a lower bound.
            Finding the first reduct and describing the last one always run to their end.
        jobs: The number of threads; by default, one per core.

    Returns:
        The reduct, its cost and the lower bound. If the time limit or a failure of the solver
        stopped the search, `complete` is False.

    Raises:
        InputError: If the model is joint; `preserve` is another criterion; a name is unknown; a
            cost is missing, repeated or out of range; or `time_limit` or `jobs` is out of range.

    Notes:
        The problem is NP-hard, and time can be exponential in the m attributes. Checking one
        solution against the n rows takes up to O(n² · m) time. The discernibility matrix of a large
        table is never stored.

    See Also:
        `find_reduct`: finds a short reduct quickly, without the proof.
        `list_reducts`: lists all reducts, shortest first.

    References:
        A. Skowron and C. Rauszer, "The discernibility matrices and functions in information
            systems", in Intelligent Decision Support, Kluwer, 1992.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> costs = {"outlook": 1, "temperature": 5, "humidity": 2, "wind": 1}
        >>> reduct = rk.shortest_reduct(golf, costs=costs)
        >>> reduct.attributes, reduct.cost
        (['outlook', 'humidity', 'wind'], 4.0)
    """
    limits = Limits(time_limit=time_limit)
    with threads(jobs):
        with limits.unstoppable("finding a first reduct"):
            problem, required = PairProblem(table, model, preserve), table.locate(require)
            search = _Search(problem, _prices(table, costs), required, limits)
        stopped_by = None
        try:
            with limits.stoppable():
                search.run()
        except OutOfTimeError:
            stopped_by = "the time limit"
        except SolverError as error:
            stopped_by = f"a failure of the solver ({error})"
        with limits.unstoppable("finding the core and the order of the reduct"):
            added = [a for a in search.best if a not in required]
            kept = prune(problem.conflicts().add(required), added)
            found = describe(problem, required, kept)
    cost = search.cost([*required, *kept])
    bound = (
        float(cost) if search.bound >= cost else min(float(search.bound), math.nextafter(cost, 0))
    )
    return CheapestReduct(
        **{field.name: getattr(found, field.name) for field in fields(found)},
        cost=float(cost),
        bound=bound,
        complete=stopped_by is None,
        stopped_by=stopped_by,
    )


def _prices(table: Table, costs: Mapping[str, float] | None) -> list[Fraction]:
    """Check the costs, and return them in column order as exact decimal fractions."""
    prices = Costs(table, costs)
    if shared := next((own for own, _ in prices.charges if len(own) > 1), None):
        names = listing(table.attributes[a] for a in shared)
        raise InputError(f"{names} share a cost, which only `tradeoff()` can weigh")
    return prices.alone(len(table.attributes))


class _Search:
    """The search for a cheapest reduct.

    `best` is the cheapest set so far, required attributes included, and `bound` is an exact lower
    bound on the cost. The solver sees the costs in whole units, rounded down, so that its bound
    holds for the true ones. Where rounding hides a difference, each solution is priced exactly and
    then forbidden, until the bound on the others reaches the best cost.
    """

    def __init__(
        self, problem: PairProblem, prices: list[Fraction], required: list[int], limits: Limits
    ) -> None:
        self._problem, self._prices, self._required = problem, prices, required
        self._limits, self._start = limits, problem.conflicts()
        kept = reduce(problem, required)
        self.best = sorted([*required, *kept])
        core = [a for a, it in kept.items() if it.lacks_core()]
        self._program, self._taken = Program(len(prices)), {*required, *core}
        self._has_forbidden = False
        self.bound = self.cost(self._taken)
        for a in self._taken:
            self._program.fix(a, chosen=True)

    def cost(self, attributes: Iterable[int]) -> Fraction:
        return sum((self._prices[a] for a in attributes), Fraction(0))

    def _enumerate(self) -> bool:
        """Try to list the reducts that cost no more than the best, which is often quicker.

        It gives up after some work that grows with the table, and returns whether it finished.
        """
        problem, size = self._problem, len(self._problem.empty)
        if (
            not problem.has_determinants
            or size < _FEW_ROWS
            or self._required
            or not all(self._prices)
        ):
            return False
        ceiling = self.cost(self.best) or 1
        shares = np.array([float(min(it / ceiling, Fraction(2))) for it in self._prices])
        batches = problem.determinants().of_classes(shares, _ROUNDED)
        for batch in itertools.islice(batches, _FEWEST_BATCHES + size // _ROWS_PER_BATCH):
            costs = batch.flags() @ shares
            cheapest = batch[costs <= costs.min(initial=1) * _ROUNDED].in_order()
            if len(set(self._prices)) == 1:
                cheapest = cheapest[:1]
            self.best = min([self.best, *cheapest], key=lambda it: (self.cost(it), it))
        return next(batches, None) is None

    def run(self) -> None:
        if self._enumerate():
            self.bound = self.cost(self.best)
            return
        if (
            sets := quick_sets(self._problem.guarded.fitted, self._problem.guarded_rows)
        ) is not None:
            members = sets.flags()
            self._program.hit(members)
            self._taken.update(members[members.sum(axis=1) == 1].nonzero()[1].tolist())
        base = self.bound = self.cost(self._taken)
        while self.bound < self.cost(self.best):
            report(f"Best cost {float(self.cost(self.best)):g}, bound {float(self.bound):g}")
            unit, _ = self._set_prices()
            solution = self._program.solve(self._limits.seconds_left)
            if solution.bound == np.inf and not self._has_forbidden:
                raise SolverError("it called a solvable problem infeasible")
            units = math.ceil(np.clip(solution.bound, 0, 2 * _LARGEST_PRICE) - _SOLVER_ERROR)
            bound = self.cost(self.best) if solution.bound == np.inf else base + units * unit
            is_sound = solution.chosen is not None and self._consider(solution.chosen)
            if solution.chosen and is_sound and bound < self.cost(self.best):
                self._forbid(solution.chosen)
            self.bound = max(self.bound, min(bound, self.cost(self.best)))
            if not solution.is_finished:
                raise OutOfTimeError
        self._prefer_earlier()

    def _set_prices(self) -> tuple[Fraction, int]:
        """Scale the prices to the best cost so far. Returns the unit, and that cost in units."""
        budget, free = self.cost(set(self.best) - self._taken), {}
        for a, price in enumerate(self._prices):
            if a not in self._taken and price > budget:
                self._program.fix(a, chosen=False)
            elif a not in self._taken:
                free[a] = price
        common = math.lcm(*(it.denominator for it in free.values()))
        divisor = Fraction(math.gcd(*(int(it * common) for it in free.values())) or 1, common)
        unit = max(divisor, budget / _LARGEST_PRICE)
        prices = [free.get(a, 0) // unit for a in range(len(self._prices))]
        self._program.set_prices(np.array(prices, float))
        return unit, budget // unit

    def _consider(self, chosen: list[int]) -> bool:
        """Repair a solution if needed, and keep it if best. Returns whether it needed no repair."""
        mended = self._mend(chosen)
        self.best = min(self.best, mended, key=lambda it: (self.cost(it), it))
        return mended == chosen

    def _forbid(self, chosen: list[int]) -> None:
        """Prune a solution that leaves no conflict to a reduct, and rule out its supersets."""
        reduct = self._pruned(chosen)
        self._consider(reduct)
        self._program.forbid(reduct)
        self._has_forbidden = True

    def _prefer_earlier(self) -> None:
        """Break ties: fix the attributes from the left, each as early as an optimum allows."""
        start, (_, ceiling) = 0, self._set_prices()
        while later := [a for a in self.best if a >= start]:
            report("Breaking ties")
            if later[0] > start:
                self._program.seek_earliest(range(start, later[0] + 1), ceiling)
                solution = self._program.solve(self._limits.seconds_left)
                if not solution.is_finished:
                    raise OutOfTimeError
                earliest = min((a for a in solution.chosen or () if a >= start), default=later[0])
                if solution.chosen and earliest < later[0]:
                    is_sound = self._consider(solution.chosen)
                    if self.best != solution.chosen:
                        if is_sound:  # it only looked as cheap, through rounding
                            self._forbid(solution.chosen)
                        continue
                    later = [earliest]
            for a in range(start, later[0] + 1):
                self._program.fix(a, chosen=a == later[0])
            start = later[0] + 1

    def _mend(self, chosen: list[int]) -> list[int]:
        """Add attributes until no conflict is left, and add missed sets as constraints."""
        state = self._start.add(chosen)
        if state.settled:
            return chosen
        smallest = state.sets().smallest_first()[: 10 * _SETS_PER_ROUND]
        self._program.hit(absorb(smallest)[:_SETS_PER_ROUND].flags())
        added, _ = grow(state, self._problem.others(chosen), self._problem.merit)
        return self._pruned(chosen + added)

    def _pruned(self, chosen: list[int]) -> list[int]:
        """Drop the redundant attributes, the most expensive first."""
        free = sorted({*chosen} - {*self._required}, key=lambda a: (self._prices[a], a))
        return sorted([*self._required, *prune(self._start.add(self._required), free)])
