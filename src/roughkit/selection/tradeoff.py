"""The trade-off between what columns cost and how well they predict."""

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from roughkit.arrays import NONE, Floats, Integers
from roughkit.classifiers.folds import usual_folds
from roughkit.data.description import BY_WEIGHT, describe_omissions
from roughkit.data.names import Names
from roughkit.data.scale import spell
from roughkit.data.table import Table
from roughkit.errors import InputError, listing
from roughkit.execution import check_seed, report, threads
from roughkit.reducts.costs import Costs
from roughkit.relations.model import Model
from roughkit.selection.design import Design
from roughkit.selection.evidence import NONE_SUPPORTED, RISK, TOO_LITTLE, Evidence
from roughkit.selection.frontier import Frontier, search_frontier, spaced
from roughkit.selection.groups import describe_group, with_groups
from roughkit.selection.heldout import Score, metric_of, score_choices, spell_score
from roughkit.selection.leaks import describe_leaks, find_leaks
from roughkit.selection.study import MOST_CLASSES, Study
from roughkit.summary import Summary, Tabular, TextTable, counted

_MOST_POINTS, _LEAST_STEP = 58, 0.002
_MOST_NAMED = 6


@dataclass(frozen=True)
class Point:
    """A set of attributes on the curve of a `Tradeoff`.

    Attributes:
        attributes: The best set that the search found at this cost on all rows, in the order in
            which they first occur along the curve.
        cost: Its cost; without costs, its number of attributes.
        score: The held-out score of the sets that the folds chose for at most this cost.
        low: The lower end of that score's 95% interval.
        high: Its upper end.

    Examples:
        >>> import roughkit as rk
        >>> point = rk.tradeoff(rk.examples.clinic()).points[1]  # generated data
        >>> point.attributes, point.cost
        (['glucose'], 1.0)
    """

    attributes: list[str]
    cost: float
    score: float
    low: float
    high: float

    def spelled(self, metric: str) -> tuple[str, str, str]:
        """Write the figures as text.

        Args:
            metric: The name of the score.

        Returns:
            The cost, the score, and the interval, which is empty if there are no attributes.
        """
        score, low, high = (spell_score(metric, it) for it in (self.score, self.low, self.high))
        return f"{self.cost:,.15g}", score, f"{low} to {high}" * bool(self.attributes)


@dataclass(frozen=True, repr=False, kw_only=True)
class Tradeoff(Tabular):
    """The held-out score at each cost, and a recommended set, as `tradeoff` returns them.

    Attributes:
        metric: 'AUC' for two classes, 'balanced accuracy' for more, or 'R²' for a number.
        points: The curve, by rising cost. It starts with the required attributes, which may be
            none, and ends with all attributes.
        all_columns: The score of all attributes.
        chance: The score of guessing.
        recommended: The attributes of the cheapest point within one standard error of the best, or
            of the best point within the budget. A set without a supported attribute is passed over.
        budget: The budget, or None.
        has_costs: Whether costs were given. If not, each attribute costs 1.
        required: The attributes that were to be kept in any case.
        evidence: The adjusted p-value of every candidate, as in `select_attributes`.
        leaks: The attributes that nearly decide the target alone, or much of one class.
        group: The name of the column of groups, given or found; or None.
        is_grouped: Whether the rows had groups, from a column or from values that were given.
        folds: The number of folds.
        rows: The number of rows in the table.
        sampled: The number of rows in the folds: at most 100,000, and no copies from resampling.
        dropped: The number of rows that the table left out because their decision is missing.
        weighted: Whether the rows differ in weight, so that the scores are by weight.
        target: The name of the decision.
        candidates: The attributes that could be chosen.
        set_aside: The columns that were no candidates, each with the reason.

    Examples:
        >>> import roughkit as rk
        >>> found = rk.tradeoff(rk.examples.clinic(), budget=2)  # generated data
        >>> found.metric, found.recommended
        ('balanced accuracy', ['glucose', 'tsh'])
    """

    metric: str
    points: list[Point]
    all_columns: float
    chance: float
    recommended: list[str]
    budget: float | None
    has_costs: bool
    required: list[str]
    evidence: dict[str, float]
    leaks: list[str]
    group: str | None
    is_grouped: bool
    folds: int
    rows: int
    sampled: int
    dropped: int
    weighted: bool
    target: str | None
    candidates: list[str]
    set_aside: dict[str, str]

    @property
    def choice(self) -> Point:
        """The point of the recommended attributes."""
        return next(it for it in self.points if it.attributes == self.recommended)

    def reason(self) -> str:
        """Say why these attributes are recommended.

        Returns:
            One sentence.
        """
        if min(self.evidence.values(), default=1) > RISK:
            return NONE_SUPPORTED
        if self.budget is not None:
            size = counted(int(self.budget), "column")
            limit = (
                f"within a budget of {self.budget:,.15g}"
                if self.has_costs
                else f"of at most {size}"
            )
            return f"This is the best set {limit} that was found."
        least = "cheapest" if self.has_costs else "smallest"
        return f"This is the {least} set found whose score is within the noise of the best."

    def _records(self) -> list[Any]:
        return [vars(it) | {"recommended": it is self.choice} for it in self.points]

    def summary(self) -> Summary:
        """Describe the trade-off for display.

        Returns:
            The recommendation, the warnings, and a line for each point.
        """
        choice, score = self.choice, partial(spell_score, self.metric)
        title = (
            f"Recommended: {len(self.recommended):,} of {counted(len(self.candidates), 'column')}"
        )
        price = f", at a cost of {choice.spelled(self.metric)[0]}" * self.has_costs
        weak = [name for name in self.recommended if self.evidence[name] > RISK]
        is_long = any(len(it.attributes) > _MOST_NAMED for it in self.points[1:-1])
        return Summary(
            f"{title} to predict {self.target}{price} ({counted(self.rows, 'row')})",
            [
                *[", ".join(self.recommended)] * bool(self.recommended),
                f"Held-out {self.metric}: {score(choice.score)}, against {score(self.all_columns)} "
                f"with all columns; chance is {score(self.chance)}.",
                self.reason(),
                *[f"{TOO_LITTLE}: {listing(weak)}."] * bool(weak),
                *describe_leaks(self.leaks),
                self._grid(),
                f"* recommended. The columns were chosen anew in each of {self.folds} folds.",
                *["+ and − are changes to the line above."] * is_long,
                *[f"The folds hold {self.sampled:,} of the rows."] * (self.sampled < self.rows),
                *[BY_WEIGHT] * self.weighted,
                *describe_group(self.group),
                *describe_omissions(self.dropped, self.set_aside),
            ],
        )

    def _grid(self) -> TextTable:
        """A line for each point. Long sets are given by how they differ."""
        rows, before = [], list[str]()
        for it in self.points:
            names = ", ".join(it.attributes) or "none"
            if it is self.points[-1]:
                names = "all"
            elif len(it.attributes) > _MOST_NAMED and before:
                changes = [f"+ {name}" for name in it.attributes if name not in before]
                names = ", ".join(changes + [f"− {n}" for n in before if n not in it.attributes])
            (cost, *figures), mark = it.spelled(self.metric), "*" * (it is self.choice)
            rows.append(
                [mark, *[cost] * self.has_costs, f"{len(it.attributes):,}", *figures, names]
            )
            before = it.attributes
        return TextTable(
            ["", *["cost"] * self.has_costs, "size", self.metric, "95% interval", "columns"], rows
        )


def tradeoff(
    table: Table,
    *,
    costs: Mapping[Any, float] | None = None,
    budget: float | None = None,
    require: Names = None,
    group: Any = None,
    folds: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Tradeoff:
    """Measure how well the best attributes predict at each cost, and recommend a set.

    A search finds the sets that explain most for their cost, so two cheap attributes can displace a
    dear one. It is made anew in each fold. There, the best set within each cost gets a model, a
    ridge regression followed by boosted trees, which predicts the held-out rows. So a point's score
    is that of choosing attributes for its cost, and is not flattered by the choice.

    Args:
        table: The decision table. The decision may be nominal or numeric.
        costs: A cost from 0 to 1e300 for every attribute, by name. A key may also be a tuple of
            names, or names joined by ' + ': that cost is paid once if any of them is used, on top
            of any that they have themselves. By default, each attribute costs 1.
        budget: Recommend the best set that costs at most this. By default, the recommended set is
            the cheapest whose score is within one standard error of the best.
        require: Attributes to keep in any case. Their costs count.
        group: A column's name, or a value for each row. A group's rows stay in one fold, and count
            once in the intervals. By default it is found as in `select_attributes`; False says that
            there are no groups.
        folds: The number of folds; by default 5.
        seed: The seed of the folds.
        jobs: The number of threads; by default, one per core.

    Returns:
        The curve, the score of all attributes, and the recommended set.

    Raises:
        InputError: If the table has no decision, or one with a single value or over 100 classes; a
            cost names an unknown column, is missing or is out of range; the budget is below the
            cost of the required attributes; or `folds`, `seed`, `group` or `jobs` is out of range.

    Notes:
        At most 100,000 rows are used, and in each fold the 100 attributes with the most evidence.
        The time is about linear in those rows, those attributes and the number of points, which is
        at most 60.

    See Also:
        `select_attributes`: chooses the attributes that predict as well as all do.
        `shortest_reduct`: finds the cheapest attributes that lose nothing about the rows at hand.
        `roughkit.plots.tradeoff`: draws the curve.

    References:
        L. Breiman, J. Friedman, R. Olshen and C. Stone, Classification and Regression Trees, 1984,
            for the rule of one standard error.
        E. DeLong, D. DeLong and D. Clarke-Pearson, "Comparing the areas under two or more
            correlated receiver operating characteristic curves", Biometrics 44, 1988.

    Examples:
        >>> import roughkit as rk
        >>> clinic = rk.examples.clinic()  # generated data, with made-up prices
        >>> prices = dict.fromkeys(clinic.attributes, 1) | {"glucose": 30, "hba1c": 5, "tsh": 10}
        >>> rk.tradeoff(clinic, costs=prices, budget=15).recommended
        ['hba1c', 'tsh']
    """
    check_seed(seed)
    grouped = with_groups(table, group)
    table = grouped.table
    prices, required = Costs(table, costs), table.locate(require)
    _check_budget(budget, float(prices.total(required)))
    if table.has_classes and (count := len(table.required_decision().values)) > MOST_CLASSES:
        raise InputError(f"{table.target} has {count:,} classes, and the limit is {MOST_CLASSES}")
    with threads(jobs):
        study, evidence = Study(grouped, Model()), Evidence(grouped, Model())
        folds = usual_folds(len(study.table), study.groups) if folds is None else folds
        alone = None if costs is None else np.array(prices.alone(len(study.names)), float)
        search = partial(_search, study, prices, required, alone)
        sets = _shown(search(study.order, NONE)[1], budget)
        ends = frozenset(required), frozenset(range(len(study.names)))
        sets = [it for it in sets if it not in ends]
        choose = partial(_choose, search, ends, [float(prices.total(it)) for it in sets])
        scores, leaks = score_choices(study, choose, folds, seed), find_leaks(evidence)
    sets = [ends[0], *sets, ends[1]]
    by_evidence = table.locate(evidence.names(evidence.order()))
    arrivals = dict.fromkeys(a for it in sets for a in by_evidence if a in it)
    order = {study.names[a]: at for at, a in enumerate(arrivals)}
    named = [sorted((study.names[a] for a in it), key=order.__getitem__) for it in sets]
    points = make_points(study, named, [float(prices.total(it)) for it in sets], scores)
    points, supported = points[ends[0] == ends[1] :], set(evidence.names(evidence.supported()))
    eligible = [
        (point, score.error)
        for point, score in zip(points, scores, strict=False)
        if point is points[0]
        or (
            point.cost <= (np.inf if budget is None else budget)
            and not supported.isdisjoint(point.attributes)
        )
    ]
    best, error = max(eligible, key=lambda it: it[0].score)
    if budget is None:
        best = next(it for it, _ in eligible if it.score >= best.score - error)
    metric, chance = metric_of(study)
    return Tradeoff(
        metric=metric,
        points=points,
        all_columns=points[-1].score,
        chance=chance,
        recommended=best.attributes,
        budget=None if budget is None else float(budget),
        has_costs=costs is not None,
        required=[study.names[a] for a in required],
        evidence=evidence.p_values(),
        leaks=leaks,
        group=grouped.name,
        is_grouped=grouped.codes is not None,
        folds=folds,
        rows=len(table),
        sampled=len(study.table),
        dropped=table.dropped,
        weighted=table.relative_weights is not None,
        target=table.target,
        candidates=list(table.attributes),
        set_aside=dict(table.set_aside),
    )


def make_points(
    study: Study, sets: Sequence[list[str]], costs: Sequence[float], scores: Sequence[Score]
) -> list[Point]:
    """The points of some sets. Without an attribute, there is only guessing."""
    guessing = [metric_of(study)[1]] * 3
    return [
        Point(names, cost, *(score[:3] if names else guessing))
        for names, cost, score in zip(sets, costs, scores, strict=True)
    ]


def _check_budget(budget: float | None, least: float) -> None:
    if budget is None:
        return
    if not (isinstance(budget, numbers.Real) and 0 <= float(budget) < np.inf):
        raise InputError(f"`budget` is {budget!r}; it must be a number from 0 up")
    if float(budget) < least:
        raise InputError(
            f"`budget` is {spell(budget)}, but the required columns cost {spell(least)}; "
            "raise it, or require fewer"
        )


def _search(
    study: Study,
    costs: Costs,
    required: list[int],
    prices: Floats | None,
    train: Integers,
    test: Integers,
) -> tuple[Design, Frontier]:
    design = Design(study, train, test, required, prices)
    report("Searching the sets of columns")
    return design, search_frontier(design, costs, required)


def _choose(
    search: partial[tuple[Design, Frontier]],
    ends: tuple[frozenset[int], frozenset[int]],
    budgets: Sequence[float],
    train: Integers,
    test: Integers,
) -> tuple[Design, list[frozenset[int]]]:
    """A fold's design and sets: the required attributes, the best within each budget, and all."""
    design, frontier = search(train, test)
    return design, [ends[0], *map(frontier.best_within, budgets), ends[1]]


def _shown(frontier: Frontier, budget: float | None) -> list[frozenset[int]]:
    """The sets of a frontier that differ enough to be scored, and the best within the budget."""
    step = _LEAST_STEP
    places = fine = spaced(frontier.merits, step)
    while len(places) >= _MOST_POINTS:
        step *= 1.1
        places = spaced(frontier.merits, step)
    affordable = fine[fine <= frontier.sets.index(frontier.best_within(budget or 0))]
    return [frontier.sets[at] for at in sorted({*places, affordable[-1]})]
