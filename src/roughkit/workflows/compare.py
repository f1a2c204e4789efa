"""One table under several models: the kinds of neighborhood, or a grid of beta and delta."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from roughkit._engine import TableGranulation, sums_by_class
from roughkit.approximation.granulate import TableSpace, granulate
from roughkit.arrays import Array, Integers, without_rounding
from roughkit.data.table import Table, check_table
from roughkit.errors import InputError, listing
from roughkit.execution import map_jobs, threads
from roughkit.greedy import State, grow
from roughkit.reducts.problem import Problem
from roughkit.reducts.search import minimize, reduce
from roughkit.relations.model import Model
from roughkit.relations.operators import spell_operator
from roughkit.summary import Summary, Tabular, TextTable, counted, percent, with_best
from roughkit.text import joined, label

_KINDS = (("N", None), ("P", None), ("C", None), ("V", 0.8), ("V", 0.5), ("E", None))


@dataclass(frozen=True)
class Outcome:
    """The results for one model in a `Comparison`.

    Attributes:
        neighborhood: The neighborhood operator, such as 'V1'.
        beta: The threshold β for kind V, and None for the other kinds.
        dependency: The share of rows in the positive region of all attributes.
        local: For each class X, the local dependency |lower(X)| / |X|. It is empty unless the
            decision is nominal.
        accuracy: For each class, the accuracy of its approximation. It is empty unless the decision
            is nominal.
        reduct: The attributes of a reduct, most informative first.
        plain_greedy: The attributes that result from adding the one of highest outer significance
            for as long as that is positive. They need not be a reduct, and may be none.
        plain_greedy_dependency: The dependency of the attributes in `plain_greedy`.

    Examples:
        >>> import roughkit as rk
        >>> outcome = rk.compare_models(rk.examples.golf()).models[3]
        >>> outcome.name, outcome.dependency, outcome.reduct
        ('V1(0.8)', 1.0, ['outlook', 'humidity', 'wind'])
    """

    neighborhood: str
    beta: float | None
    dependency: float
    local: dict[Any, float]
    accuracy: dict[Any, float | None]
    reduct: list[str]
    plain_greedy: list[str]
    plain_greedy_dependency: float

    @property
    def name(self) -> str:
        """The name of the operator, followed for kind V by its β, as in 'V1(0.8)'."""
        return spell_operator(self.neighborhood, self.beta)


@dataclass(frozen=True, repr=False)
class Comparison(Tabular):
    """One table under the neighborhood kinds N, P, C, V and E, as `compare_models` returns it.

    Attributes:
        models: An `Outcome` for each model.
        missing: The missing-value semantics that the models share.
        rows: The number of rows in the table.

    Examples:
        >>> import roughkit as rk
        >>> comparison = rk.compare_models(rk.examples.golf())
        >>> len(comparison.models), comparison.missing, comparison.rows
        (6, 'any', 14)
    """

    models: list[Outcome]
    missing: str
    rows: int

    def _records(self) -> list[Any]:
        return self.models

    def _grid(self) -> TextTable:
        models, header = self.models, ["", *(it.name for it in self.models)]
        lines = [("dependency", [it.dependency for it in models])] + [
            (joined(heading, label(name)), [getattr(it, field)[name] for it in models])
            for heading, field in (("local dependency of ", "local"), ("accuracy of ", "accuracy"))
            for name in models[0].local
        ]
        rows = [
            [name, *with_best([f"{it:.3f}" for it in own], [round(it, 3) for it in own])]
            for name, own in lines
        ]
        rows.append(["size of a reduct", *(str(len(it.reduct)) for it in models)])
        rows.append(["size by plain greedy", *(str(len(it.plain_greedy)) for it in models)])
        return TextTable(header, rows)

    def summary(self) -> Summary:
        """Summarize the comparison for display.

        Returns:
            The dependency and the reduct of each model, and the local dependency and the accuracy
            of each class.
        """
        overall = [
            [
                it.name,
                percent(it.dependency),
                f"{counted(len(it.plain_greedy), 'column')}, {percent(it.plain_greedy_dependency)}",
                f"{len(it.reduct)}: {listing(it.reduct, 4)}" if it.reduct else "empty",
            ]
            for it in self.models
        ]
        parts: list[TextTable | str] = [
            TextTable(["model", "dependency", "plain greedy", "reduct"], overall)
        ]
        for heading, field in (("local dependency", "local"), ("accuracy", "accuracy")):
            rows = [
                [str(label), *(percent(getattr(it, field)[label]) for it in self.models)]
                for label in self.models[0].local
            ]
            parts.append(TextTable([heading, *(it.name for it in self.models)], rows))
        parts.append(
            "plain greedy: where adding columns stops once no single one raises dependency."
        )
        parts.append(
            f"Missing values are read as {self.missing}."
            + " The operators differ most that way, so it is the default for comparing them."
            * (self.missing == "any")
        )
        return Summary(f"{len(self.models)} models on {counted(self.rows, 'row')}", parts)


def compare_models(
    table: Table,
    model: Model | None = None,
    *,
    preserve: str | None = None,
    jobs: int | None = None,
) -> Comparison:
    """Compare the kinds of neighborhood on one table.

    The kinds are N (plain), P (adhesion), C (containment), V (variable containment) at β = 0.8 and
    0.5, and E (overlap). For each, it computes the dependency of all attributes, each class's local
    dependency and accuracy, a reduct, and the result of the plain greedy search. On a complete
    nominal table, all kinds give the equivalence classes of the indiscernibility relation.

    Args:
        table: The table.
        model: The model that supplies all other options, including the number of the operator. Its
            β is tried too. The default is `Model(missing='any')`, because under the other
            missing-value semantics the kinds coincide on nominal attributes.
        preserve: The criterion of the reducts: 'discernibility' (the default), 'dependency' or
            'entropy'.
        jobs: The number of threads. By default, there is one per core.

    Returns:
        The `Comparison`.

    Raises:
        InputError: `table` is not a `Table`, the criterion is unknown, or the model does not fit
            the table's columns.

    Notes:
        It runs two searches for each of six or seven models, and each costs about as much as
        `find_reduct`: time linear in the rows for a complete nominal table, and otherwise quadratic
        under a per-attribute model.

    See Also:
        `sweep`: varies β and the radius under kind V.
        `find_reduct`: finds a reduct under one model.
        `roughkit.plots.dependencies`: draws the result.

    References:
        "Improved rough approximations based on variable J-containment neighborhoods".

    Examples:
        >>> import roughkit as rk
        >>> table = rk.Table({"x": [0, 1, 2, 3, 4, 9, 10, 20], "d": list("aaabbbbb")}, target="d")
        >>> comparison = rk.compare_models(table, rk.Model(delta=0.05))
        >>> {it.name: it.dependency for it in comparison.models}
        {'N1': 0.75, 'P1': 1.0, 'C1': 1.0, 'V1(0.8)': 1.0, 'V1(0.5)': 0.75, 'E1': 0.5}
    """
    model = model or Model(missing="any")
    model.check_plain("a comparison of neighborhoods")
    kinds = list(_KINDS)
    if ("V", model.beta) not in kinds:
        kinds.insert(-1, ("V", model.beta))
    with threads(jobs):
        outcomes = map_jobs(partial(_outcome, table, model, preserve), kinds, None, in_turn=True)
    return Comparison(outcomes, model.missing, len(table))


def _outcome(
    table: Table, model: Model, preserve: str | None, kind: tuple[str, float | None]
) -> Outcome:
    name, beta = kind[0] + model.neighborhood[1], kind[1]
    problem = Problem(table, model.replace(neighborhood=name, beta=beta or 1), preserve)
    fitted = problem.fitted
    space = TableSpace.of(problem.full)
    local, accuracies = {}, {}
    if fitted.decision and not fitted.decision.numeric:
        classes, weights = fitted.decision.codes - 1, space.objects.weights
        sums = sums_by_class(space.granulation, classes, weights)
        lower, labels = np.bincount(classes, weights * ~sums.is_boundary), fitted.decision.labels()
        local = dict(zip(labels, (lower / np.bincount(classes, weights)).tolist(), strict=True))
        accuracies = dict(zip(labels, np.minimum(lower / sums.reached, 1).tolist(), strict=True))
    steps, *_, full = problem.path(list(minimize(problem, [], reduce(problem))[0]))
    plain, _ = grow(
        _PlainGreedy(problem.empty, problem.attributes), problem.attributes, problem.merit
    )
    return Outcome(
        neighborhood=fitted.model.neighborhood,
        beta=beta,
        dependency=full,
        local=local,
        accuracy=accuracies,
        reduct=[step.attribute for step in steps],
        plain_greedy=fitted.names(plain),
        plain_greedy_dependency=problem.empty.add(plain).dependency,
    )


class _PlainGreedy(State):
    """The search state of the rule that stops when no outer significance is positive."""

    def __init__(self, granules: TableGranulation, left: Sequence[int]) -> None:
        self._granules, self._left = granules, left
        self._gains = np.zeros(len(left))
        if left and len(granules.inconsistent):
            scores, exact = granules.trial(np.array(left))
            after = 1 + scores.dependency / len(granules.fitted.table)
            if granules.fitted.is_weighted or not exact:
                after = np.array([granules.add([a]).dependency for a in left])
            self._gains = without_rounding(after - granules.dependency, np.ones(len(left)))

    def add(self, attributes: Sequence[int]) -> Self:
        left = [a for a in self._left if a not in attributes]
        return type(self)(self._granules.add(attributes), left)

    @property
    def reached(self) -> bool:
        return not (self._gains > 0).any()

    def gains(self, candidates: Integers) -> Array:
        return self._gains


@dataclass(frozen=True)
class Setting:
    """One combination of β and radius in a `Sweep`, with its results.

    Attributes:
        beta: The threshold β of kind V.
        delta: The numeric radii as a share of each attribute's range, or None for radii and cuts
            that are learnt from the data.
        dependency: The share of rows in the positive region of all attributes.
        granule_size: The mean number of rows in a granule.

    Examples:
        >>> import roughkit as rk
        >>> table = rk.Table({"x": [0, 1, 2, 3, 4, 9, 10, 20], "d": list("aaabbbbb")}, target="d")
        >>> rk.sweep(table, betas=[0.5], deltas=[0.05]).settings
        [Setting(beta=0.5, delta=0.05, dependency=0.75, granule_size=2.5)]
    """

    beta: float
    delta: float | None
    dependency: float
    granule_size: float


@dataclass(frozen=True, repr=False)
class Sweep(Tabular):
    """Dependency and granule size over a grid of β and radius, as `sweep` returns them.

    Attributes:
        settings: A `Setting` for each combination, ordered by delta and then by β, as they were
            given.
        neighborhood: The operator of kind V that was used, such as 'V1'.

    Examples:
        >>> import roughkit as rk
        >>> found = rk.sweep(rk.examples.golf())
        >>> found.neighborhood, [it.beta for it in found.settings]
        ('V1', [0.5, 0.6, 0.8, 1])
    """

    settings: list[Setting]
    neighborhood: str

    def _records(self) -> list[Any]:
        return self.settings

    def summary(self) -> Summary:
        """Summarize the sweep for display.

        Returns:
            The dependency and the mean granule size, with a row per delta and a column per β.
        """
        betas = list(dict.fromkeys(it.beta for it in self.settings))
        rows: dict[float | None, list[str]] = {}
        for it in self.settings:
            row = rows.setdefault(it.delta, ["from data" if it.delta is None else f"{it.delta:g}"])
            row.append(f"{percent(it.dependency)} ({it.granule_size:,.1f})")
        return Summary(
            f"Dependency (mean granule size) under {self.neighborhood}",
            [
                TextTable(["delta", *(f"beta {beta:g}" for beta in betas)], list(rows.values())),
                "Look for the largest granules that still keep the dependency high.",
            ],
        )


def sweep(
    table: Table,
    model: Model | None = None,
    *,
    betas: Sequence[float] | None = None,
    deltas: Sequence[float | None] | None = None,
    jobs: int | None = None,
) -> Sweep:
    """Compute the dependency and the mean granule size over a grid of β and radius.

    Under kind V, y is in the granule of x when |N(x) ∩ N(y)| ≥ β·|N(y)|, so a higher β gives
    smaller granules. The table is granulated by all its attributes for each combination. A good
    setting has the largest granules that still keep the dependency high.

    Args:
        table: The table.
        model: The model that supplies all other options, including the number of the operator. The
            default is `Model(missing='any')`, because under the other missing-value semantics the
            kinds coincide on nominal attributes.
        betas: The values of β, each in (0, 1]. By default, they are 0.5, 0.6, 0.8, 1 and the
            model's own.
        deltas: The numeric radii as shares of each attribute's range, with None for radii and cuts
            that are learnt from the data. By default, they are None, 0.05, 0.1, 0.2, 0.3, 0.5 and
            the model's own. They are ignored if no attribute is numeric.
        jobs: The number of threads. By default, there is one per core.

    Returns:
        The `Sweep`.

    Raises:
        InputError: A β or a delta is out of range, or the model does not fit the table's columns.

    Notes:
        It costs one call of `granulate` and one dependency for each combination, of which there are
        24 by default if an attribute is numeric.

    See Also:
        `compare_models`: compares the kinds of neighborhood.
        `granulate`: builds the approximation space of one model.
        `roughkit.plots.sweep`: draws the result.

    References:
        "Improved rough approximations based on variable J-containment neighborhoods".

    Examples:
        >>> import roughkit as rk
        >>> table = rk.Table({"x": [0, 1, 2, 3, 4, 9, 10, 20], "d": list("aaabbbbb")}, target="d")
        >>> for it in rk.sweep(table, betas=[0.5, 1], deltas=[0.05, 0.3]).settings:
        ...     print(it.delta, it.beta, it.dependency, it.granule_size)
        0.05 0.5 0.75 2.5
        0.05 1 1.0 1.5
        0.3 0.5 0.375 4.875
        0.3 1 0.75 3.0
    """
    check_table(table)
    if any(it is not None and not len(it) for it in (betas, deltas)):
        raise InputError("`betas` and `deltas` need at least one value each")
    model = model or Model(missing="any")
    model.check_plain("a comparison of neighborhoods")
    if betas is None:
        betas = sorted({0.5, 0.6, 0.8, 1, model.beta})
    if deltas is None:
        deltas = [
            None,
            *sorted({0.05, 0.1, 0.2, 0.3, 0.5, 0.5 if model.delta is None else model.delta}),
        ]
    name = "V" + model.neighborhood[1]
    if not any(column.numeric for column in table.attribute_columns()):
        deltas = [model.delta]
    variants = [model.replace(neighborhood=name, beta=b, delta=d) for d in deltas for b in betas]
    with threads(jobs):
        return Sweep(map_jobs(partial(_setting, table), variants, "Sweeping", in_turn=True), name)


def _setting(table: Table, model: Model) -> Setting:
    space = granulate(table, model=model)
    size = np.average(space.sizes, weights=table.relative_weights)
    return Setting(model.beta, model.delta, space.dependency(), float(size))
