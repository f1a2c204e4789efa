"""All reducts of a table."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from roughkit._engine import Conflicts, SetFamily, minimal_hitting_sets, quick_sets
from roughkit.arrays import NONE, Integers, Mask
from roughkit.data.table import Table
from roughkit.errors import listing
from roughkit.execution import checkpoint, report, threads, without_collection
from roughkit.greedy import indispensable
from roughkit.limits import FITTING, LISTED, Limits, OutOfTimeError
from roughkit.reducts.problem import PairProblem
from roughkit.relations.model import Model
from roughkit.summary import Summary, Tabular, TextTable, counted, percent
from roughkit.text import in_braces

_MOST_DRAWN = 1 << 16
_SHOWN = 20


def all_reducts(
    table: Table,
    model: Model | None = None,
    *,
    preserve: str | None = None,
    object: int | None = None,
    limit: int | None = None,
    time_limit: float | None = None,
    jobs: int | None = None,
) -> Iterator[list[str]]:
    """Iterate lazily over all reducts of a table.

    The reducts are the minimal sets of attributes that meet every non-empty discernibility set, or
    equally the prime implicants of the discernibility function. They are enumerated by the MMCS
    algorithm for minimal hitting sets.

    Args:
        table: The decision table. If it has no decision, any two rows count as disagreeing.
        model: The model that says which rows are indiscernible; by default, `Model()`. It must not
            be joint.
        preserve: 'discernibility' (the default) to discern every disagreeing pair of rows that all
            attributes discern, 'dependency' to keep the positive region, or under dominance
            'approximations' to keep the lower approximation of every union.
        object: A row's number, for its local reducts: only the pairs (x, y) in which x is that row
            must be discerned.
        limit: The largest number of reducts to yield. By default there is no limit.
        time_limit: Seconds from the call after which the search stops. Fitting the model always
            runs to its end.
        jobs: The number of threads; by default, one per core.

    Returns:
        An iterator that gives each reduct once, in a fixed search order, as a list of names in
        column order. It ends silently at a limit.

    Raises:
        InputError: If the model is joint, `preserve` is another criterion, `object` is no row in
            use, or a limit or `jobs` is out of range.

    Notes:
        The number of reducts, and so the time, can be exponential in the m attributes. Memory does
        not grow with that number. Finding the discernibility sets of n rows compares up to n²
        pairs; if the sets are too many to hold, they are drawn from the table as needed.

    See Also:
        `list_reducts`: sorts and counts the reducts, and says whether a limit stopped it.
        `discernibility_function`: gives the formula whose prime implicants they are.

    References:
        A. Skowron and C. Rauszer, "The discernibility matrices and functions in information
            systems", in Intelligent Decision Support, Kluwer, 1992.
        K. Murakami and T. Uno, "Efficient algorithms for dualizing large-scale hypergraphs",
            Discrete Applied Mathematics 170, 2014.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> sorted(rk.all_reducts(golf))
        [['outlook', 'humidity', 'wind'], ['outlook', 'temperature', 'wind']]
    """
    limits = Limits(limit, time_limit)
    with threads(jobs), limits.unstoppable(FITTING):
        problem = PairProblem(table, model, preserve, object)
    batches = limits.stepwise(_batches(problem), jobs)
    return limits.apply(problem.fitted.names(it) for batch in batches for it in batch)


@dataclass(frozen=True, repr=False)
class Reducts(Tabular):
    """The reducts that `list_reducts` found, with the core and their statistics.

    Attributes:
        count: The number of reducts found.
        complete: Whether these are all; False if a limit stopped the search.
        core: The attributes that are in every reduct, found or not, in column order.
        frequency: For each attribute, the number of found reducts that hold it.
        by_length: For each size that occurs, the number of found reducts of that size.
        reducts: The reducts, shortest first and then in column order; None if only counted.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> found = rk.list_reducts(golf)
        >>> found.count, found.core, found.by_length
        (2, ['outlook', 'wind'], {3: 2})
    """

    count: int
    complete: bool
    core: list[str]
    frequency: dict[str, int]
    by_length: dict[int, int]
    reducts: list[list[str]] | None

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to values that JSON can hold.

        Returns:
            One entry per field, without 'reducts' if they were only counted.
        """
        return {key: value for key, value in super().to_dict().items() if value is not None}

    def _records(self) -> list[Any]:
        if self.reducts is None:
            return [{"size": size, "reducts": count} for size, count in self.by_length.items()]
        return [{"size": len(it), "reduct": it} for it in self.reducts]

    def _grid(self) -> TextTable:
        if self.reducts is None:
            return TextTable(
                ["size", "reducts"], [[str(k), f"{n:,}"] for k, n in self.by_length.items()]
            )
        return TextTable(["size", "reduct"], [[str(len(it)), in_braces(it)] for it in self.reducts])

    def summary(self) -> Summary:
        """Describe the result for display.

        Returns:
            The 20 shortest reducts, how often each attribute occurs, and the core.
        """
        shown = (self.reducts or [])[:_SHOWN]
        parts: list[TextTable | str] = [
            TextTable(
                ["size", "reduct"], [[str(len(it)), listing(it, 40) or "(empty)"] for it in shown]
            )
        ]
        if shown and self.count > len(shown):
            parts.append(f"{self.count - len(shown):,} more hidden; `to_dict()` lists them all.")
        ranked = sorted(self.frequency.items(), key=lambda item: -item[1])
        rows = [
            [name, f"{times:,}", percent(times / self.count)] for name, times in ranked if times
        ]
        parts.append(TextTable(["column", "reducts", "share"], rows))
        if self.count:
            sizes = (f"{count:,} of size {size}" for size, count in self.by_length.items())
            parts.append(f"Sizes: {listing(sizes, 12)}.")
        parts.append(f"Core: {listing(self.core, 40) or 'empty'}.")
        if not self.complete:
            parts.append("A limit stopped the search, so shorter reducts may exist too.")
        title = counted(self.count, "reduct") + ("" if self.complete else " so far (incomplete)")
        return Summary(title, parts)


def list_reducts(
    table: Table,
    model: Model | None = None,
    *,
    preserve: str | None = None,
    object: int | None = None,
    count: bool = False,
    limit: int | None = None,
    time_limit: float | None = None,
    jobs: int | None = None,
) -> Reducts:
    """List or count all reducts, with the core and the frequency of each attribute.

    The reducts are those of `all_reducts`. The core is the intersection of all reducts, and is
    exact even if a limit stops the search.

    Args:
        table: The decision table. If it has no decision, any two rows count as disagreeing.
        model: The model that says which rows are indiscernible; by default, `Model()`. It must not
            be joint.
        preserve: 'discernibility' (the default) to discern every disagreeing pair of rows that all
            attributes discern, 'dependency' to keep the positive region, or under dominance
            'approximations' to keep the lower approximation of every union.
        object: A row's number, for its local reducts: only the pairs (x, y) in which x is that row
            must be discerned.
        count: Whether to count the reducts without keeping them.
        limit: The largest number of reducts to find. The default is 100,000, or no limit with
            `count`. The first ones found are not necessarily the shortest.
        time_limit: Seconds after which the search stops. Fitting the model and finding the core
            always run to their end.
        jobs: The number of threads; by default, one per core.

    Returns:
        The reducts, shortest first, and whether they are all.

    Raises:
        InputError: If the model is joint, `preserve` is another criterion, `object` is no row in
            use, or a limit or `jobs` is out of range.

    Notes:
        Time can be exponential in the m attributes, as for `all_reducts`. Keeping r reducts takes
        O(r · m) memory; with `count`, memory does not grow with r.

    See Also:
        `all_reducts`: yields the reducts one at a time.
        `shortest_reduct`: finds a shortest one without listing the others.

    References:
        A. Skowron and C. Rauszer, "The discernibility matrices and functions in information
            systems", in Intelligent Decision Support, Kluwer, 1992.
        K. Murakami and T. Uno, "Efficient algorithms for dualizing large-scale hypergraphs",
            Discrete Applied Mathematics 170, 2014.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> rk.list_reducts(golf, count=True).frequency
        {'outlook': 2, 'temperature': 1, 'humidity': 1, 'wind': 2}
        >>> rk.list_reducts(golf, object=2).reducts
        [['outlook']]
    """
    limits = Limits(LISTED if limit is None and not count else limit, time_limit)
    with threads(jobs):
        with limits.unstoppable(FITTING):
            problem = PairProblem(table, model, preserve, object)
        width, total, complete, kept = len(problem.attributes), 0, True, []
        frequency, lengths = np.zeros(width, np.int64), np.zeros(width + 1, np.int64)
        try:
            for batch in limits.stepwise(_batches(problem), None):
                complete = len(batch) <= limits.answers - total
                batch = batch[: limits.answers - total]
                total += len(batch)
                frequency += batch.transposed().sizes()
                lengths += np.bincount(batch.sizes(), minlength=width + 1)
                kept += [] if count else [batch]
                report(f"{counted(total, 'reduct')} so far")
                if not complete:
                    break
        except OutOfTimeError:
            complete = False
        suspects = np.flatnonzero(frequency == total).tolist()
        if not complete:
            with limits.unstoppable("finding the core"):
                suspects = indispensable(
                    problem.conflicts().add(problem.others(suspects)), suspects
                )
    return Reducts(
        count=total,
        complete=complete,
        core=problem.fitted.names(suspects),
        frequency=dict(zip(table.attributes, frequency.tolist(), strict=True)),
        by_length={size: found for size, found in enumerate(lengths.tolist()) if found},
        reducts=None if count else in_order(kept, table.attributes),
    )


def in_order(batches: Sequence[SetFamily], names: Sequence[str]) -> list[list[str]]:
    """Some sets of attributes by name, shortest first and then in column order."""
    if not batches:
        return []
    members, starts = SetFamily.joined(batches).in_order().flat()
    flat = np.array(names, object)[members].tolist()
    with without_collection():
        return [flat[begin:end] for begin, end in itertools.pairwise(starts.tolist())]


def _batches(problem: PairProblem) -> Iterator[SetFamily]:
    """All reducts of a problem, in batches."""
    if problem.has_determinants:
        yield from problem.determinants().of_classes()
        return
    width, sets = len(problem.attributes), quick_sets(problem.guarded.fitted, problem.guarded_rows)
    if sets is not None:
        yield from minimal_hitting_sets(sets)
        return
    # Too many sets to hold. Branch on conflicts from the table until the sets that still matter,
    # those that the taken attributes meet at most once, are few.
    root = problem.conflicts(min(_MOST_DRAWN, (1 << 26) // max(1, width)))
    if not (root.settled or root.is_complete):
        root = problem.conflicts(_MOST_DRAWN // 16)
    stack: list[tuple[list[int], Mask, Integers | None]] = [([], np.ones(width, bool), None)]
    while stack:
        checkpoint()
        taken, allowed, branches = stack.pop()
        if branches is None:
            sets, branches = _sets_or_branches(root, taken, allowed)
            if sets is not None:
                yield from minimal_hitting_sets(sets, taken, allowed)
        if len(branches):
            allowed = allowed.copy()
            allowed[branches[0]] = False
            stack += (taken, allowed, branches[1:]), ([*taken, int(branches[0])], allowed, None)


def _sets_or_branches(
    root: Conflicts, taken: list[int], allowed: Mask
) -> tuple[SetFamily | None, Integers]:
    """The discernibility sets that matter below a search node, or the attributes to branch on.

    Returns the sets if all are known, and otherwise the allowed attributes that resolve one
    conflict. It returns neither if an attribute of `taken` is found to be redundant.
    """
    here = root.add(taken)
    is_leaf = here.settled
    if is_leaf or here.is_complete:
        pools = [here.sets()]
        for a in taken:
            without = root.add([other for other in taken if other != a])
            if without.settled:
                return None, NONE
            if not (is_leaf or without.is_complete):
                break
            pools.append(without.sets())
        else:
            return SetFamily.joined(pools), NONE
    options = here.sets().flags() & allowed
    branches = np.flatnonzero(options[options.sum(axis=1).argmin()])
    return None, branches[np.argsort(-options[:, branches].sum(axis=0), kind="stable")]
