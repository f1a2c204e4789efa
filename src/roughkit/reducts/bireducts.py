"""Finding, testing, enumerating and sampling bireducts."""

import itertools
import math
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial

import numpy as np

from roughkit._engine import Walk, bireduct_clauses, minimal_hitting_sets, start_walk
from roughkit.approximation.universe import Universe
from roughkit.arrays import Array, Integers
from roughkit.data.names import Names
from roughkit.data.table import Table
from roughkit.errors import InputError, check_count, listing
from roughkit.execution import check_seed, map_jobs, report, threads
from roughkit.limits import FITTING, LISTED, MOST_DRAWS, Limits
from roughkit.reducts.bireduct_results import Bireduct, Bireducts, collect
from roughkit.reducts.functions import check_rows, spell_variable
from roughkit.reducts.problem import PairProblem, checked_epsilon
from roughkit.reducts.sampling import Sampler
from roughkit.relations.attribute import SLACK
from roughkit.relations.model import Model

_DRAWS_AT_ONCE = 16
MOST_LISTED_OBJECTS, MOST_ENUMERATED_ROWS = 50_000_000, 2000


def find_bireduct(table: Table, order: Iterable[str | int], model: Model | None = None) -> Bireduct:
    """Find the bireduct that the ordering procedure gives for a permutation.

    The procedure starts with no rows and all attributes, and goes through `order`. It adds each
    row, and drops each attribute, unless that would create a conflict: two of the chosen rows that
    disagree although one is in the granule of the other.

    Args:
        table: The decision table. If it has no decision, any two rows count as disagreeing.
        order: Every attribute's name and every row's number, each once. Attributes that come early
            tend to be dropped, and rows that come early tend to be kept.
        model: The model that says which rows are indiscernible; by default, `Model()`. It must not
            be joint.

    Returns:
        The bireduct.

    Raises:
        InputError: If `order` is not a permutation of the attributes and the rows in use, or the
            model is joint.

    Notes:
        For n rows and m attributes, adding the rows takes up to O(n² · m) time, and so does each
        attempt to drop an attribute. Memory is linear in n.

    See Also:
        `sample_bireducts`: draws bireducts with few attributes and many rows.
        `is_bireduct`: tests the definition.

    References:
        "Decision bireducts and decision reducts – a comparison", International Journal of
            Approximate Reasoning.
        "Bireducts with tolerance relations".

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> order = [*range(14), "temperature", "outlook", "humidity", "wind"]
        >>> rk.find_bireduct(golf, order).attributes
        ['outlook', 'humidity', 'wind']
    """
    with threads():
        problem, order = PairProblem(table, model, None), list(order)
        _check_permutation(table, order)
        walk, offered = start_walk(problem.empty, problem.attributes), []
        is_new, universe = np.ones(len(problem.empty), bool), Universe(table.objects)
        for is_attribute, items in itertools.groupby(order, lambda item: isinstance(item, str)):
            if is_attribute:
                for a in table.locate(list(map(str, items))):
                    walk.try_without(a)
                continue
            offered.append(universe.positions(items))
            rows = problem.fitted.rows.merged[offered[-1]]
            rows = rows[np.sort(np.unique(rows, return_index=True)[1])]
            walk.offer(rows[is_new[rows]])  # a duplicate row gets the same outcome as the first
            is_new[rows] = False
        return _result(problem, walk, np.concatenate(offered))


def _check_permutation(table: Table, order: list[str | int]) -> None:
    named = [table.resolve(item) if isinstance(item, str) else item for item in order]
    wanted, given = dict.fromkeys([*table.attributes, *table.objects.tolist()]), set()
    for item in named:
        if item in given or item not in wanted:
            fault = "comes twice" if item in given else "is no attribute or row in use"
            raise InputError(
                f"the order is not a permutation: {spell_variable(item, repr)} {fault}"
            )
        given.add(item)
    if missing := [spell_variable(item, repr) for item in wanted if item not in given]:
        raise InputError(f"the order is not a permutation: it lacks {listing(missing)}")


def _result(problem: PairProblem, walk: Walk, order: Integers | None = None) -> Bireduct:
    rows = problem.fitted.rows.consistent_rows(walk.members, order)
    return _bireduct(problem, sorted(walk.attributes), rows)


def _bireduct(problem: PairProblem, attributes: Iterable[int], rows: Array) -> Bireduct:
    table = problem.fitted.table
    return Bireduct(problem.fitted.names(attributes), table.objects[rows], table.share(rows))


def is_bireduct(
    table: Table, objects: Iterable[int], attributes: Names, model: Model | None = None
) -> bool:
    """Test whether some rows and attributes are a bireduct.

    (X, B) is a bireduct if the attributes B leave no conflict among the rows X, and both adding any
    row to X and dropping any attribute from B would create one. A conflict is a pair of rows that
    disagree although one is in the granule of the other.

    Args:
        table: The decision table. If it has no decision, any two rows count as disagreeing.
        objects: The numbers of the rows X.
        attributes: The names of the attributes B.
        model: The model that says which rows are indiscernible; by default, `Model()`. It must not
            be joint.

    Returns:
        Whether they are a bireduct.

    Raises:
        InputError: If a row or an attribute is unknown, or the model is joint.

    Notes:
        For n rows and k given attributes, the test takes up to O(n² · k²) time once the model is
        fitted. Memory is linear in n.

    See Also:
        `find_bireduct`: finds a bireduct.
        `is_reduct`: tests a set of attributes on all rows.

    References:
        "Decision bireducts and decision reducts – a comparison", International Journal of
            Approximate Reasoning.
        "Bireducts with tolerance relations".

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> rk.is_bireduct(golf, {0, 1, 2, 3, 4, 6, 7, 9, 11, 12}, ["outlook"])
        True
        >>> rk.is_bireduct(golf, {0, 1, 2}, ["outlook"])
        False
    """
    with threads():
        problem = PairProblem(table, model, None)
        is_tiny = len(table) <= 2 and isinstance(objects, list | tuple)  # not [0, 1] as degrees
        chosen = Universe(table.objects).mask(set(objects) if is_tiny else objects)
        merged = problem.fitted.rows.merged
        kept, rows = table.locate(attributes), np.unique(merged[chosen])
        copies = problem.fitted.rows.consistent_copies(rows)
        walk = start_walk(problem.empty, kept)
        walk.offer(rows)
        if chosen.sum() != copies or len(walk.members) < len(rows):
            return False
        walk.offer(np.setdiff1d(merged, rows))
        for a in kept:
            walk.try_without(a)
        return len(walk.members) == len(rows) and walk.attributes == kept


def all_bireducts(
    table: Table,
    model: Model | None = None,
    *,
    epsilon: float | None = None,
    gamma: bool = False,
    limit: int | None = None,
    time_limit: float | None = None,
) -> Iterator[Bireduct]:
    """Iterate lazily over all bireducts of a table of up to 2,000 rows.

    The bireducts (X, B) correspond to the prime implicants of `bireduct_function`, which are
    enumerated as minimal hitting sets. An ε-bireduct has |X| ≥ (1 − ε) · n for n rows. In a
    γ-bireduct, X is the positive region of B, and dropping any attribute from B would shrink it.

    Args:
        table: The decision table. If it has no decision, any two rows count as disagreeing.
        model: The model that says which rows are indiscernible; by default, `Model()`. It must not
            be joint.
        epsilon: The largest share of the rows, from 0 to 1, that a bireduct may leave out. By
            default it may leave out any.
        gamma: Whether to give the γ-bireducts instead. The table may then have any number of rows.
        limit: The largest number of bireducts to yield. By default there is no limit.
        time_limit: Seconds from the call after which the search stops. Fitting the model always
            runs to its end.

    Returns:
        An iterator that gives each bireduct once, in a fixed search order. It ends silently at a
        limit.

    Raises:
        InputError: If the model is joint; `epsilon` or another number is out of range; or, without
            `gamma`, the table has more than 2,000 rows or its clauses do not fit in memory.

    Notes:
        The number of bireducts, and so the time, can be exponential in the n rows and m attributes.
        The clauses take O(n² · (n + m)) bits. With `gamma` there are no clauses, and up to 2^m
        positive regions are computed.

    See Also:
        `list_bireducts`: sorts the bireducts, and says whether a limit stopped it.
        `sample_bireducts`: draws some from a table of any size.

    References:
        "Decision bireducts and decision reducts – a comparison", International Journal of
            Approximate Reasoning.
        "Bireducts with tolerance relations".
        K. Murakami and T. Uno, "Efficient algorithms for dualizing large-scale hypergraphs",
            Discrete Applied Mathematics 170, 2014.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> len(list(rk.all_bireducts(golf, epsilon=0.3)))
        37
        >>> len(list(rk.all_bireducts(golf, gamma=True)))
        12
    """
    limits = Limits(limit, time_limit)
    with threads(), limits.unstoppable(FITTING):
        found = _enumerate(PairProblem(table, model, None), epsilon, gamma)
    return limits.apply(limits.stepwise(found, None))


def list_bireducts(
    table: Table,
    model: Model | None = None,
    *,
    epsilon: float | None = None,
    gamma: bool = False,
    limit: int | None = None,
    time_limit: float | None = None,
    jobs: int | None = None,
) -> Bireducts:
    """List all bireducts of a table of up to 2,000 rows, those with the fewest attributes first.

    The bireducts are those of `all_bireducts`. If a limit stops the search, the first ones found
    are returned, which need not be those with the fewest attributes.

    Args:
        table: The decision table. If it has no decision, any two rows count as disagreeing.
        model: The model that says which rows are indiscernible; by default, `Model()`. It must not
            be joint.
        epsilon: The largest share of the rows, from 0 to 1, that a bireduct may leave out. By
            default it may leave out any.
        gamma: Whether to give the γ-bireducts instead. The table may then have any number of rows.
        limit: The largest number of bireducts to list. The default is 100,000, or 50,000,000 / n
            for n rows if that is less.
        time_limit: Seconds from the call after which the search stops. Fitting the model always
            runs to its end.
        jobs: The number of threads; by default, one per core.

    Returns:
        The bireducts, whether they are all, and the rows that most of them leave out.

    Raises:
        InputError: If the model is joint; `epsilon` or another number is out of range; or, without
            `gamma`, the table has more than 2,000 rows or its clauses do not fit in memory.

    Notes:
        The cost is that of `all_bireducts`, exponential at worst, and O(n + m) memory for each
        bireduct of a table with m attributes.

    See Also:
        `all_bireducts`: yields the bireducts one at a time.
        `sample_bireducts`: draws some from a table of any size.

    References:
        "Decision bireducts and decision reducts – a comparison", International Journal of
            Approximate Reasoning.
        "Bireducts with tolerance relations".

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> found = rk.list_bireducts(golf, epsilon=0.3)
        >>> found.count, found[0].attributes
        (37, ['outlook'])
    """
    usual = max(1, min(LISTED, MOST_LISTED_OBJECTS // len(table)))
    limits = Limits(usual if limit is None else limit, time_limit)
    with threads(jobs):
        with limits.unstoppable(FITTING):
            found = _enumerate(PairProblem(table, model, None), epsilon, gamma)
        return collect(table, limits.stepwise(found, None), limits, sampled=False)


def sample_bireducts(
    table: Table,
    model: Model | None = None,
    *,
    sample: int = 100,
    epsilon: float | None = None,
    seed: int = 0,
    limit: int | None = None,
    time_limit: float | None = None,
    jobs: int | None = None,
) -> Bireducts:
    """Draw random bireducts that have few attributes and many rows.

    Each draw chooses informative attributes by a randomized greedy search. It then adds each row
    that creates no conflict, first those with the largest share of their granule agreeing with
    them, and drops the attributes that have become redundant. The draws are not uniform over all
    bireducts.

    Args:
        table: The decision table. If it has no decision, any two rows count as disagreeing.
        model: The model that says which rows are indiscernible; by default, `Model()`. It must not
            be joint.
        sample: The number of draws; at most 1,000,000 unless there is a time limit.
        epsilon: The largest share of the rows that a bireduct may leave out. A draw takes more
            attributes until it keeps enough rows, and gives nothing if all attributes fail to.
        seed: The seed of the draws, from 0 to 2³² − 1.
        limit: The largest number of distinct bireducts to return. By default there is no limit.
        time_limit: Seconds from the call after which the search stops. Fitting the model always
            runs to its end.
        jobs: The number of threads; by default, one per core.

    Returns:
        The distinct bireducts among the draws, and the rows that most draws leave out.

    Raises:
        InputError: If the model is joint, `epsilon` is not from 0 to 1, or `sample`, `seed`, a
            limit or `jobs` is out of range.

    Notes:
        A draw takes time up to quadratic in the n rows. Each bireduct that is kept takes O(n + m)
        memory for m attributes.

    See Also:
        `list_bireducts`: lists all bireducts of a small table.
        `rank_attributes`: scores the attributes over many such draws.

    References:
        The way of drawing is this project's own. It builds on the ordering procedure:
        "Decision bireducts and decision reducts – a comparison", International Journal of
            Approximate Reasoning.
        "Bireducts with tolerance relations".

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> drawn = rk.sample_bireducts(golf, sample=20)
        >>> all(rk.is_bireduct(golf, it.objects, it.attributes) for it in drawn)
        True
    """
    check_count("sample", sample, MOST_DRAWS if time_limit in (None, math.inf) else math.inf)
    limits, least = Limits(limit, time_limit), 1 - _allowance(table, epsilon) / len(table)
    check_seed(seed)

    def draws() -> Iterator[Bireduct]:
        start = 0
        while start < sample:
            report("Drawing bireducts", start, sample)
            # A stopped batch is lost, so under a time limit the first ones are small.
            size = _DRAWS_AT_ONCE if time_limit is None else min(max(2, start // 2), _DRAWS_AT_ONCE)
            walks = map_jobs(draw, range(start, min(sample, start + size)), None)
            start += size
            yield from (_result(problem, walk) for walk in walks if walk)

    with threads(jobs):
        with limits.unstoppable(FITTING):
            problem = PairProblem(table, model, None)
            draw = partial(Sampler(problem).draw, seed, least=least)
        return collect(table, limits.stepwise(draws(), None), limits, sampled=True)


def _allowance(table: Table, epsilon: float | None) -> float:
    """The number of rows that may be left out, or their relative weight, with room for rounding."""
    most = len(table) * (1 if epsilon is None else checked_epsilon(epsilon))
    return int(most) + 0.5 if table.relative_weights is None else float(most) * SLACK


def _enumerate(problem: PairProblem, epsilon: float | None, gamma: bool) -> Iterator[Bireduct]:
    table, width = problem.fitted.table, len(problem.attributes)
    budget = _allowance(table, epsilon)
    if gamma:
        return (it for it in _gamma_bireducts(problem) if it.share >= 1 - budget / len(table))
    check_rows(
        table, MOST_ENUMERATED_ROWS, "listing all bireducts", "draw some with `sample_bireducts()`"
    )
    costs = np.repeat([0.0, 1.0], [width, len(table)])
    costs[width:] = 1 if table.relative_weights is None else table.relative_weights
    batches = minimal_hitting_sets(bireduct_clauses(problem.fitted), costs=costs, budget=budget)
    return (
        _bireduct(problem, np.flatnonzero(term[:width]), ~term[width:])
        for batch in batches
        for term in batch.flags()
    )


def _gamma_bireducts(problem: PairProblem) -> Iterator[Bireduct]:
    """Yield the γ-bireducts, visiting each set of attributes after its subsets."""
    fitted, least = problem.fitted, len(problem.full.inconsistent)

    @lru_cache(1 << 18)
    def doubts(attributes: tuple[int, ...]) -> int:
        return len(problem.empty.add(attributes).inconsistent)

    def visit(attributes: tuple[int, ...]) -> Iterator[Bireduct]:
        report("Trying sets of columns")
        own = doubts(attributes)
        fewer = [(*attributes[:i], *attributes[i + 1 :]) for i in range(len(attributes))]
        if all(doubts(subset) > own for subset in fewer):
            is_certain = ~np.isin(fitted.rows.merged, problem.empty.add(attributes).inconsistent)
            yield _bireduct(problem, attributes, is_certain)
        elif any(doubts(subset) == least for subset in fewer):
            return
        if own > least:
            for a in range(attributes[0] if attributes else len(problem.attributes)):
                yield from visit((a, *attributes))

    return visit(())
