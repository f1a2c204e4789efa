"""Comparing ways to choose attributes: methods × tables × classifiers, cross-validated."""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean, median
from typing import Any, NamedTuple

import numpy as np

from roughkit.arrays import Array, Floats, Integers
from roughkit.classifiers.folds import split_folds
from roughkit.data.column import Column
from roughkit.data.table import Table
from roughkit.errors import InputError, check_choice, check_count, refuse_options
from roughkit.execution import check_seed, threads
from roughkit.progress import progress
from roughkit.selection.groups import with_groups
from roughkit.selection.study import predictable
from roughkit.workflows.estimators import Estimator
from roughkit.workflows.processes import map_in_processes
from roughkit.workflows.results import Experiment, Failure, Score

Method = Callable[[Table], Any] | None
_MOST_REPEATS = 1000


def experiment(
    methods: Mapping[str, Method],
    tables: Mapping[str, Table] | Iterable[Table],
    *,
    estimators: Mapping[str, Any] | Sequence[Any] = ("knn", "svm", "tree"),
    folds: int = 10,
    repeats: int = 1,
    metric: str = "accuracy",
    noise: Iterable[float] = (),
    noise_in: str = "labels",
    group: str | bool | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Experiment:
    """Compare methods of choosing attributes, on several tables and with several classifiers.

    In each fold, every method chooses attributes from the training rows alone. Every classifier is
    fitted to each choice, and scored on the held-out rows. All methods get the same folds, which
    are stratified by class. A method that raises an exception on a table is recorded as a failure
    there, and the rest goes on. A terminal shows the progress.

    Args:
        methods: Functions by name. Each takes a `Table`, and returns names of its attributes, a
            `Reduct` or a `Selection`. None stands for all attributes.
        tables: Decision tables with classes, as a dictionary by name or as a list.
        estimators: Names as in `cross_validate`, or scikit-learn classifiers; as a list, or as a
            dictionary by the names to show.
        folds: The number of folds.
        repeats: How many times to run the cross-validation, each time on other folds.
        metric: 'accuracy' or 'balanced accuracy'.
        noise: Shares of noise, from 0 to 1, at which to run everything again. It enters only the
            training rows.
        noise_in: Under 'labels', that share of the rows gets another class at random. Under
            'attributes', that share of each column's cells gets the value of a random row.
        group: The column whose groups of rows stay in one fold, in every table. By default it is
            found as in `select_attributes`; False says that there is none.
        seed: The seed of the folds, the noise and the named classifiers.
        jobs: The number of processes that run folds side by side, each with copies of the methods.
            By default there is one per core, once the work has lasted three seconds. With 1,
            everything runs in this process. Each method gets one thread.

    Returns:
        The `Experiment`, with the accuracies, sizes and times, and the tests on them.

    Raises:
        InputError: If a method is no function, a table has no classes or too few rows for the
            folds, a classifier is unknown or cannot take a table's weights, or an option is out of
            range.

    Notes:
        Each method runs once per table, fold, repeat and share of noise. Methods that choose the
        same attributes share the fits.

    See Also:
        `cross_validate`: validates one method on one table.
        `roughkit.plots.critical_difference`: draws the mean ranks.
        `roughkit.plots.noise_curves`: draws the accuracy against the noise.

    Examples:
        >>> import roughkit as rk
        >>> from functools import partial
        >>> quick = partial(rk.find_reduct, preserve="dependency", search="forward")
        >>> tables = {"clinic": rk.examples.clinic(100)}  # generated data
        >>> found = rk.experiment({"QuickReduct": quick, "all": None}, tables, folds=3)
        >>> found.grid("size").header
        ['table', 'QuickReduct', 'all']
    """
    check_choice("metric", metric, ("accuracy", "balanced accuracy"))
    check_choice("place of the noise", noise_in, ("labels", "attributes"))
    check_count("repeats", repeats, _MOST_REPEATS)
    check_seed(seed)
    levels = sorted({0.0, *map(float, noise if isinstance(noise, Iterable) else [noise])})
    if not all(0 <= it <= 1 for it in levels):
        raise InputError("each share of `noise` must be from 0 to 1, such as 0.1 for 10%")
    refuse_options("needs `noise`", noise_in=noise_in != "labels" and len(levels) == 1)
    if not isinstance(methods, Mapping) or not all(
        it is None or callable(it) for it in methods.values()
    ):
        raise InputError("`methods` takes a dictionary of functions by name")
    methods = _named("methods", methods, str)
    numbers = itertools.count(1)
    tables = _named("tables", tables, lambda _: f"table {next(numbers)}")
    estimators = _named(
        "estimators", estimators, lambda it: it if isinstance(it, str) else type(it).__name__
    )
    with threads(jobs), progress():
        work: list[_Fold] = []
        for name, table in tables.items():
            try:
                work += _folds(name, table, estimators, group, folds, repeats, levels, seed)
            except InputError as error:
                raise InputError(f"{name}: {error}") from error
        job = partial(_run, methods, estimators, metric, noise_in, seed)
        outcomes = map_in_processes(job, work, "Running the experiment", jobs)
    scores, failures = list[Score](), list[Failure]()
    for (name, level), runs in itertools.groupby(
        zip(work, outcomes, strict=True), lambda it: (it[0].name, it[0].noise)
    ):
        for method, own in zip(methods, zip(*(it for _, it in runs), strict=True), strict=True):
            if errors := [it for it in own if isinstance(it, str)]:
                failures.append(Failure(name, method, level, errors[0]))
            else:
                scores += _scores(name, method, level, estimators, own)
    return Experiment(
        scores=scores,
        failures=failures,
        methods=list(methods),
        tables=list(tables),
        estimators=list(estimators),
        noise=levels,
        noise_in=noise_in,
        metric=metric,
        folds=folds,
        repeats=repeats,
    )


def _named(what: str, items: Any, name: Callable[[Any], str]) -> dict[str, Any]:
    """The items of an argument by name, which may be given as a dictionary, a list or just one."""
    if isinstance(items, Mapping):
        pairs = [(str(key), it) for key, it in items.items()]
    else:
        is_one = isinstance(items, str) or not isinstance(items, Iterable)
        pairs = [(name(it), it) for it in ([items] if is_one else items)]
    if not pairs or len(dict(pairs)) < len(pairs):
        raise InputError(f"`{what}` must hold one or more, under different names")
    return dict(pairs)


class _Fold(NamedTuple):
    """One job. The seed is that of its noise."""

    name: str
    table: Table
    noise: float
    train: Integers
    test: Integers
    seed: tuple[int, int]


class _Outcome(NamedTuple):
    """What one method gives in one fold, with a score per classifier."""

    size: int
    seconds: float
    scores: list[float]


def _folds(
    name: str,
    table: Table,
    estimators: dict[str, Any],
    group: Any,
    folds: int,
    repeats: int,
    levels: list[float],
    seed: int,
) -> Iterator[_Fold]:
    table, groups, *_ = with_groups(table, group)
    if not table.has_classes:
        raise InputError("an experiment needs classes; give a `target` that is nominal")
    classes = predictable(table.required_decision()).codes
    for estimator in estimators.values():  # refuse an unsuitable one before any work is done
        Estimator(estimator, table, classes, seed)
    seeds = [(seed + it) % 2**32 for it in range(repeats)]
    splits = [it for own in seeds for it in split_folds(table, classes, groups, folds, own)]
    for level, (number, split) in itertools.product(levels, enumerate(splits)):
        yield _Fold(name, table, level, *split, (seed, number))


def _run(
    methods: Mapping[str, Method],
    estimators: dict[str, Any],
    metric: str,
    noise_in: str,
    seed: int,
    fold: _Fold,
) -> list[_Outcome | str]:
    """Each method's outcome in one fold, or the message of its error."""
    table = _with_noise(fold, noise_in) if fold.noise else fold.table
    truth, part = table.required_decision().codes - 1, table.subset(np.sort(fold.train))
    fitters = [Estimator(it, table, truth, seed) for it in estimators.values()]
    weights = _test_weights(table, truth, fold.test, metric)
    known: dict[tuple[str, ...], list[float]] = {}
    outcomes: list[_Outcome | str] = []
    for method in methods.values():
        try:
            started = time.perf_counter()
            chosen = part.attributes if method is None else method(part)
            seconds, names = time.perf_counter() - started, _as_attributes(chosen, table)
        except Exception as error:
            outcomes.append(" ".join(f"{type(error).__name__}: {error}".split()))
            continue
        if names not in known:
            guesses = (it.predict(names, fold.train, fold.test)[0] for it in fitters)
            known[names] = [np.average(it == truth[fold.test], weights=weights) for it in guesses]
        outcomes.append(_Outcome(len(names), seconds, known[names]))
    return outcomes


def _as_attributes(chosen: Any, table: Table) -> tuple[str, ...]:
    """What a method returned, as names in column order."""
    for field in "recommended", "selected", "attributes":
        chosen = getattr(chosen, field, chosen)
    if chosen is None:
        raise InputError("the method returned None, not names of attributes")
    return table.keeping(chosen).attributes


def _test_weights(table: Table, truth: Array, test: Integers, metric: str) -> Floats:
    """The weight of each held-out row. For balanced accuracy, each class has the same total."""
    weights = np.ones(len(test)) if table.relative_weights is None else table.relative_weights[test]
    return weights / (1 if metric == "accuracy" else np.bincount(truth[test], weights)[truth[test]])


def _with_noise(fold: _Fold, noise_in: str) -> Table:
    """The table with noise in the training rows. A higher share adds to the noise of a lower."""
    rng, table, train = np.random.default_rng(fold.seed), fold.table, fold.train

    def changed(column: Column, others: Array) -> Column:
        codes, places = column.codes.copy(), rng.permutation(len(train))
        places = places[: round(fold.noise * len(train))]
        codes[train[places]] = others[places]
        return column._replace(codes=codes, counts=np.bincount(codes, minlength=len(column.counts)))

    columns, decision = table.attribute_columns(), table.required_decision()
    if noise_in == "labels":
        count = len(decision.values)
        shifted = decision.codes[train] + rng.integers(count - 1, size=len(train))
        return table.with_columns(columns, changed(decision, shifted % count + 1))
    columns = [changed(it, rng.choice(it.codes[train], len(train))) for it in columns]
    return table.with_columns(columns, decision)


def _scores(
    table: str, method: str, noise: float, estimators: Iterable[str], outcomes: Sequence[Any]
) -> Iterator[Score]:
    sizes, seconds, scores = zip(*outcomes, strict=True)
    for name, own in zip(estimators, np.transpose(scores), strict=True):
        mean, sd = own.mean().item(), own.std(ddof=1).item()
        size, middle = fmean(sizes), median(seconds)
        yield Score(table, method, name, noise, mean, sd, size, middle, own.tolist())
