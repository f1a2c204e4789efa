"""Finding one reduct, and checking one."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from roughkit._engine import TableGranulation
from roughkit.approximation.given import OwnGranules
from roughkit.approximation.universe import Levels, with_concept
from roughkit.arrays import Array, Floats, Integers
from roughkit.data.column import Column
from roughkit.data.names import Names
from roughkit.data.scale import spell
from roughkit.data.table import Table
from roughkit.errors import check_choice, refuse_options
from roughkit.execution import threads
from roughkit.greedy import TIE, State, grow, indispensable, prune
from roughkit.reducts.criteria import PAIR_CRITERIA, Preserve
from roughkit.reducts.fuzzy import FuzzyProblem
from roughkit.reducts.problem import Problem
from roughkit.reducts.published import PUBLISHED
from roughkit.reducts.result import Certain, Reduct
from roughkit.reducts.subsets import SubsetSearch
from roughkit.relations.dominance import WAYS
from roughkit.relations.model import Model
from roughkit.relations.options import ColumnOptions

_TWO_SEARCHES_ROWS = 50_000
_STRONG_LEADS = 2


def find_reduct(
    table: Table,
    model: Model | None = None,
    *,
    preserve: Preserve = None,
    epsilon: float | None = None,
    concept: Any = None,
    membership: str | None = None,
    levels: Levels = (0, 1),
    precision: float | None = None,
    granules: OwnGranules = None,
    require: Names = None,
    search: str = "greedy",
    jobs: int | None = None,
) -> Reduct:
    """Find one reduct: attributes that score as high as all of them, none of which can be dropped.

    A criterion scores each subset B of the attributes C. B is a reduct if score(B) ≥ score(C), and
    dropping any one attribute takes the score below that. An ε-reduct may fall short of score(C) by
    ε · (score(C) − score(∅)). The search adds attributes greedily, then drops the redundant ones.
    Samples may guide its choices, but the result is verified on all rows.

    The reduct is short, though not always the shortest. Its attributes depend on neither the order
    of the rows nor the number of threads. If the score can fall as B grows, as under a joint model,
    a much smaller subset may score as high as C too. The search goes on to such a subset within a
    budget, and `minimal` says whether it proved that there is none.

    Args:
        table: The decision table. If it has no decision, any two rows count as disagreeing.
        model: The model that says which rows are indiscernible; by default, `Model()`.
        preserve: The criterion. 'discernibility' discerns every pair of rows with different
            decisions that all attributes discern; 'dependency' keeps the positive region; 'entropy'
            allows no rise in the conditional entropy of the decision. The default is
            'discernibility', or 'entropy' if `epsilon` is given. For a concept, or else for every
            class, 'boundary' keeps the same members in the boundary region, and 'granules' keeps
            the same members in each granule. It may also be an instance of `Criterion`, or a
            function that takes a `TableSpace` and returns a score, higher being better. A dominance
            model takes 'discernibility', always its default, 'dependency', or 'approximations',
            which keeps the lower approximation of every union of classes. A fuzzy model takes only
            'dependency', which it keeps to within 10⁻⁹.
        epsilon: The share, from 0 to 1, of the score's rise from no attribute to all that may be
            lost. By default none may.
        concept: For 'boundary' and 'granules': a class, a set of rows, or a degree from 0 to 1 for
            each row.
        membership: Instead of `concept`, the name of a column of such degrees. That column is then
            no attribute.
        levels: For 'boundary': degrees up to the first level count as outside the concept, and
            degrees from the second as inside.
        precision: Keep the dependency under this variable precision, above 0.5 and at most 1. A row
            is then in the positive region if that share of its granule agrees with it.
        granules: Your own granules, in place of the model's. It is a function of a list of
            attributes' names; if it has a second parameter, that receives the table. It returns a
            `Space` on the table's rows, or a dense or sparse Boolean matrix whose line x marks the
            granule of row x. It is not called for the empty set, whose granules hold all rows.
        require: Attributes to keep in any case, even if they are redundant.
        search: 'greedy' gives a reduct. The others are published searches, and `minimal` says if
            they gave one. 'forward' adds the attribute that raises the score most, until the goal
            is reached or none raises it; under 'dependency' it is QuickReduct. 'backward' drops
            each attribute that can be dropped, in column order. 'johnson' adds the attribute that
            discerns the most pairs that are left. Ties go to the earlier column.
        jobs: The number of threads; by default, one per core.

    Returns:
        The reduct, with the core and with what each attribute adds.

    Raises:
        InputError: If a criterion or an attribute is unknown; `epsilon`, `levels` or `jobs` is out
            of range; a concept is invalid, is given twice, or comes without 'boundary' or
            'granules'; `levels` come without a concept; or a function of your own raises an
            exception or returns something that is not valid.

    Notes:
        With a built-in criterion, time is linear in the n rows for a nominal table without missing
        values, and up to quadratic otherwise. Memory is linear in n unless the model is joint. For
        a criterion of your own, choosing k of m attributes takes O(k · m) scores.

    See Also:
        `shortest_reduct`: finds a reduct with the fewest attributes, and proves it.
        `list_reducts`: lists all reducts.
        `select_attributes`: chooses attributes for prediction, without those that only fit noise.

    References:
        Z. Pawlak, "Rough Sets: Theoretical Aspects of Reasoning about Data", Kluwer, 1991.
        A. Skowron and C. Rauszer, "The discernibility matrices and functions in information
            systems", in Intelligent Decision Support, Kluwer, 1992.
        W. Ziarko, "Variable precision rough set model", Journal of Computer and System Sciences
            46(1), 1993.
        D. S. Johnson, "Approximation algorithms for combinatorial problems", Journal of Computer
            and System Sciences 9(3), 1974.
        D. Ślęzak, "Approximate entropy reducts", Fundamenta Informaticae 53, 2002.
        J. Yang, T. Luo, F. Zhao, S. Li and W. Zhou, "Fuzzy knowledge distance with three-layer
            perspectives in neighborhood system", Mathematical Problems in Engineering, 2021. The
            distances behind 'boundary' and 'granules' are reconstructed from its prose.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> rk.find_reduct(golf).attributes
        ['outlook', 'humidity', 'wind']
        >>> rk.find_reduct(golf, epsilon=0.4).attributes
        ['outlook', 'humidity']
        >>> rk.find_reduct(golf, require=["temperature"]).attributes
        ['outlook', 'wind', 'temperature']
    """
    with threads(jobs):
        check_choice("search", search, ("greedy", *PUBLISHED))
        concepts = concept, membership, levels
        problem = _problem(table, model, preserve, epsilon, *concepts, precision, granules)
        required = problem.fitted.table.locate(require)
        if search == "greedy":
            return describe(
                problem, required, *minimize(problem, required, reduce(problem, required))
            )
        kept = PUBLISHED[search](problem, required)
        return describe(problem, required, kept, _is_minimal(problem, required, list(kept)), search)


def _problem(
    table: Table,
    model: Model | None,
    preserve: Preserve,
    epsilon: float | None,
    concept: Any,
    membership: str | None,
    levels: Levels,
    precision: float | None,
    granules: OwnGranules,
) -> Problem:
    """The problem that the options of `find_reduct` state."""
    given: dict[str, Any] = {"precision": precision, "granules": granules}
    if model and model.fuzzy:
        given |= {"concept": concept, "membership": membership, "levels": tuple(levels) != (0, 1)}
        refuse_options("does not go with `fuzzy`, whose reducts keep the dependency", **given)
        return FuzzyProblem(table, model, preserve, epsilon)
    table, degrees = with_concept(table, concept, membership)
    return Problem(table, model, preserve, epsilon, degrees, levels, **given, distribute=True)


def is_reduct(
    table: Table,
    attributes: Names,
    model: Model | None = None,
    *,
    preserve: Preserve = None,
    epsilon: float | None = None,
    concept: Any = None,
    membership: str | None = None,
    levels: Levels = (0, 1),
    precision: float | None = None,
    granules: OwnGranules = None,
    jobs: int | None = None,
) -> bool:
    """Test whether some attributes are a reduct.

    They are if they score as high as all attributes, less the allowance that `epsilon` gives, and
    dropping any one of them takes the score below that.

    Args:
        table: The decision table. If it has no decision, any two rows count as disagreeing.
        attributes: The names of the attributes to test.
        model: The model that says which rows are indiscernible; by default, `Model()`.
        preserve: The criterion, as in `find_reduct`: a name, a `Criterion` or a function of a
            space. The default is 'discernibility', or 'entropy' if `epsilon` is given.
        epsilon: The share, from 0 to 1, of the score's rise from no attribute to all that may be
            lost. By default none may.
        concept: For 'boundary' and 'granules': a class, a set of rows, or a degree from 0 to 1 for
            each row.
        membership: Instead of `concept`, the name of a column of such degrees. That column is then
            no attribute.
        levels: For 'boundary': degrees up to the first level count as outside the concept, and
            degrees from the second as inside.
        precision: A variable precision for the dependency, as in `find_reduct`.
        granules: A function that gives your own granules, as in `find_reduct`.
        jobs: The number of threads; by default, one per core.

    Returns:
        Whether the attributes are a reduct.

    Raises:
        InputError: If a criterion or an attribute is unknown; `epsilon`, `levels` or `jobs` is out
            of range; a concept is invalid, is given twice, or comes without 'boundary' or
            'granules'; `levels` come without a concept; or a function of your own raises an
            exception or returns something that is not valid.

    Notes:
        For k attributes it tests at most k + 1 subsets. With a built-in criterion, a test takes up
        to O(n² · m) time for n rows and m attributes. Memory is linear in n unless the model is
        joint.

    See Also:
        `find_reduct`: finds a reduct.
        `is_bireduct`: tests a set of rows together with a set of attributes.

    References:
        Z. Pawlak, "Rough Sets: Theoretical Aspects of Reasoning about Data", Kluwer, 1991.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> rk.is_reduct(golf, ["outlook", "temperature", "wind"])
        True
        >>> rk.is_reduct(golf, ["outlook", "wind"])
        False
    """
    with threads(jobs):
        concepts = concept, membership, levels
        problem = _problem(table, model, preserve, epsilon, *concepts, precision, granules)
        return _is_reduct(problem.start(), problem.fitted.table.locate(attributes))


def _is_reduct(start: State, chosen: list[int]) -> bool:
    return start.add(chosen).reached and len(indispensable(start, chosen)) == len(chosen)


def _is_minimal(problem: Problem, required: Sequence[int], chosen: list[int]) -> bool | None:
    """Whether some attributes meet the goal and no subset does; None if the budget runs out."""
    if not _is_reduct(start := problem.start().add(required), chosen):
        return False
    if problem.monotone:
        return True
    subsets = SubsetSearch(start, problem.subset_budget)
    return subsets.within(chosen) is None and (subsets.is_complete or None)


def reduce(problem: Problem, required: Sequence[int] = ()) -> Mapping[int, State]:
    """Extend the required attributes to a reduct, by greedy growth and then pruning.

    Returns each added attribute with the search state of a set that misses the goal without it.
    """
    start = problem.start().add(required)
    lead: list[int] = []
    left = problem.others(required)
    has_model = not (problem.fitted.model.fuzzy or problem.has_own_granules)
    if has_model and problem.fitted.decision and problem.criterion in PAIR_CRITERIA.values():
        informative = _Informative(problem.empty.sample().add(required), np.array(left, np.int64))
        lead, _ = grow(informative, left, problem.merit)

    def complete(first: list[int]) -> Mapping[int, State]:
        chosen = (
            first + grow(start.add(first), problem.others([*required, *first]), problem.merit)[0]
        )
        return _pruned(problem, start, chosen)

    is_cheap = start.is_cheap and len(problem.empty) <= _TWO_SEARCHES_ROWS
    if len(lead) <= _STRONG_LEADS + 1 or not is_cheap:
        return complete(lead)
    # The later attributes of `lead` are weak and can lengthen the reduct, so try without them.
    brief = complete(lead[:_STRONG_LEADS])
    if not len(lead) < len(brief) < len(left) - 1 or set(lead) <= set(brief):
        return brief
    return min(complete(lead), brief, key=len)


def _pruned(problem: Problem, start: State, chosen: list[int]) -> Mapping[int, State]:
    kept = prune(start, chosen)
    while not problem.monotone and len(kept) < len(chosen):  # a drop can allow another
        chosen = list(kept)
        kept = prune(start, chosen)
    return kept


def minimize(
    problem: Problem, required: Sequence[int], kept: Mapping[int, State]
) -> tuple[Mapping[int, State], bool | None]:
    """Go on from the result of `reduce` to smaller reducts inside it, while the budget lasts.

    Returns the last, with True if it is proved to hold no other, or else None.
    """
    if problem.monotone:
        return kept, True
    subsets = SubsetSearch(start := problem.start().add(required), problem.subset_budget)
    while (smaller := subsets.within(list(kept))) is not None:
        kept = _pruned(problem, start, smaller)
    return kept, subsets.is_complete or None


def describe(
    problem: Problem,
    required: Sequence[int],
    kept: Mapping[int, State],
    minimal: bool | None = True,
    search: str = "greedy",
) -> Reduct:
    """Build the `Reduct` from the result of a search, with its core, order and witnesses."""
    fitted, table = problem.fitted, problem.fitted.table
    chosen = [*required, *kept]
    core = [a for a, state in kept.items() if state.lacks_core()]
    holds_core = problem.monotone and not problem.epsilon and minimal
    suspects = chosen if holds_core else problem.attributes
    suspects = [a for a in suspects if a not in core]
    core += indispensable(problem.start(exact=True).add(problem.others(suspects)), suspects)
    steps, positive, dependency, full_dependency = problem.path(chosen, in_order=search != "greedy")
    stated = ColumnOptions(table, fitted.model).cuts if fitted.model.cuts else {}
    objects = table.objects[fitted.rows.first]
    pairs = {
        table.attributes[a]: objects[list(pair)].tolist()
        for a, state in kept.items()
        if not fitted.model.joint and (pair := state.witness())
    }
    names, (radii, cuts, temporal, ordinal, directions) = (
        [step.attribute for step in steps],
        fitted.thresholds(),
    )
    return Reduct(
        attributes=names,
        core=fitted.names(sorted(core)),
        required=fitted.names(required),
        witnesses={name: tuple(pairs[name]) for name in names if name in pairs},
        dependency=dependency,
        full_dependency=full_dependency,
        steps=steps,
        classes=_certain_by_class(problem, positive),
        rows=len(table),
        dropped=table.dropped,
        target=table.target,
        candidates=list(table.attributes),
        set_aside=dict(table.set_aside),
        radii=radii,
        cuts={name: [Column.cut(*it) for it in own] for name, own in cuts.items()}
        | {name: [it.shown for it in own] for name, own in stated.items() if name in cuts},
        printed_cuts={
            name: [Column.printed_cut(*it) for it in cuts[name]] for name in names if name in cuts
        }
        | {name: [spell(it.shown) for it in stated[name]] for name in names if name in stated},
        dates=temporal,
        ordinal=ordinal,
        directions={name: WAYS[it] for name, it in directions.items()},
        weighted=fitted.is_weighted,
        preserve=problem.criterion.name,
        epsilon=float(problem.epsilon),
        model="own granules" if problem.has_own_granules else fitted.model.describe(),
        fuzzy=bool(fitted.model.fuzzy),
        has_concept=problem.has_concept,
        precision=float(problem.precision),
        monotone=problem.monotone,
        user_defined=problem.has_own_granules or problem.has_own_score,
        search=search,
        minimal=minimal,
    )


def _certain_by_class(problem: Problem, positive: Floats) -> list[Certain]:
    fitted, decision = problem.fitted, problem.fitted.decision
    if decision is None or decision.numeric:
        return []
    is_certain = positive > 1 - TIE
    counts, certain, whole = (
        np.bincount(fitted.classes, it)[1:]
        for it in (fitted.rows.copies * is_certain, fitted.weights * positive, fitted.weights)
    )
    columns = decision.counts[1:], counts.astype(np.int64), certain / whole
    return list(map(Certain, decision.labels(), *(it.tolist() for it in columns), strict=True))


class _Informative(State):
    """A search state whose goal is reached when no attribute gains clearly more than noise does.

    The gain is in the entropy score. Resolving the most conflicts gives short reducts, but it
    prefers noise with many values to an informative attribute with two. So the search takes its
    first attributes from this state.
    """

    def __init__(self, granules: TableGranulation, left: Integers) -> None:
        self._granules, self._left = granules, left

    def add(self, attributes: Sequence[int]) -> Self:
        left = self._left[(self._left[:, None] != attributes).all(axis=1)]
        return type(self)(self._granules.add(attributes), left)

    @cached_property
    def _surplus(self) -> Array:
        """Each attribute's gain in nats, less twice what as many new granules gain by chance."""
        now, fitted = self._granules.scores, self._granules.fitted
        trial, _ = self._granules.trial(self._left)
        rows = fitted.rows.copies[self._granules.inconsistent].sum()
        classes = max(2, 2 ** (-now.entropy.item() / rows))
        copies = len(fitted.table) / len(fitted.rows.copies)  # duplicates add no evidence
        gain = (trial.entropy - now.entropy) * np.log(2) / copies
        return gain - (classes - 1) * (trial.granules - now.granules)

    @property
    def reached(self) -> bool:
        """Whether no conflict is left, or even the best remaining gain could be due to chance."""
        if not len(self._granules.inconsistent):
            return True
        return bool(self._surplus.max() <= 1 + np.log(len(self._left)))

    def gains(self, candidates: Integers) -> Array:
        return self._surplus
