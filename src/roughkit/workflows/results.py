"""The results of an experiment, and their tables."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from roughkit.arrays import Floats
from roughkit.errors import InputError, check_choice
from roughkit.summary import Summary, Tabular, TextTable, counted, with_best
from roughkit.text import label
from roughkit.workflows.ranks import RankTest, rank_test

_MEASURES = {"accuracy": (100, 1), "size": (-1, 1), "seconds": (-1, 3)}
"""For each measure, a factor under which higher is better, and the decimals to show."""
_ABSENT = "–"


@dataclass(frozen=True)
class Score:
    """How one method did on one table, with one classifier and one level of noise."""

    table: str
    method: str
    estimator: str
    noise: float
    accuracy: float
    sd: float
    size: float
    seconds: float
    by_fold: list[float]


@dataclass(frozen=True)
class Failure:
    """The first error that a method raised on a table, at one level of noise."""

    table: str
    method: str
    noise: float
    error: str


@dataclass(frozen=True, repr=False, kw_only=True)
class Experiment(Tabular):
    """The results of `experiment`. `to_frame` gives `scores`, and `to_latex` the accuracies.

    Attributes:
        scores: One entry for each `table`, `method`, `estimator` and `noise`. It has the mean
            `accuracy` of the folds, their standard deviation `sd` and their own values `by_fold`;
            the mean `size` of the chosen set; and the median `seconds` that choosing took.
        failures: Each `table`, `method` and `noise` that has no scores, with the `error`.
        methods: The names of the methods.
        tables: The names of the tables.
        estimators: The names of the classifiers.
        noise: The shares of noise, starting with 0.
        noise_in: 'labels' or 'attributes'.
        metric: 'accuracy' or 'balanced accuracy'.
        folds: The number of folds.
        repeats: How many times the cross-validation was repeated.

    Examples:
        >>> import roughkit as rk
        >>> methods = {"reduct": rk.find_reduct, "all": None}
        >>> found = rk.experiment(methods, [rk.examples.golf()], estimators=["tree"], folds=2)
        >>> found.to_frame().select("method", "estimator").rows()
        [('reduct', 'tree'), ('all', 'tree')]
    """

    scores: list[Score]
    failures: list[Failure]
    methods: list[str]
    tables: list[str]
    estimators: list[str]
    noise: list[float]
    noise_in: str
    metric: str
    folds: int
    repeats: int

    @cached_property
    def _by_key(self) -> dict[tuple[str, str, str, float], Score]:
        return {(it.table, it.method, it.estimator, it.noise): it for it in self.scores}

    def _estimators(self, estimator: str | None) -> list[str]:
        if estimator is None:
            return self.estimators
        check_choice("estimator", estimator, self.estimators)
        return [estimator]

    def matrix(
        self, measure: str = "accuracy", estimator: str | None = None, noise: float = 0
    ) -> Floats:
        """Arrange one measure by table and method.

        Args:
            measure: 'accuracy', 'sd', 'size' or 'seconds'.
            estimator: A classifier's name. By default, the mean over all is taken.
            noise: One of the shares of noise.

        Returns:
            An array with a line per table and a column per method; NaN where a method failed.

        Raises:
            InputError: If the experiment has no such measure, classifier or share of noise.
        """
        check_choice("measure", measure, (*_MEASURES, "sd"))
        check_choice("share of noise", noise, self.noise)
        values = [
            [
                getattr(self._by_key.get((table, method, it, noise)), measure, np.nan)
                for method in self.methods
            ]
            for it in self._estimators(estimator)
            for table in self.tables
        ]
        return np.reshape(values, (-1, len(self.tables), len(self.methods))).mean(axis=0)

    def ranks(
        self, measure: str = "accuracy", estimator: str | None = None, noise: float = 0
    ) -> RankTest:
        """Count wins, ties and losses, and run Friedman's and Nemenyi's tests over the tables.

        A method that failed on every table is left out, and then each table on which one failed.

        Args:
            measure: 'accuracy', or 'size' or 'seconds', of which less is better.
            estimator: A classifier's name. By default, the mean over all is ranked.
            noise: One of the shares of noise.

        Returns:
            The `RankTest`, which `roughkit.plots.critical_difference` draws.

        Raises:
            InputError: If fewer than two methods, or two tables, are left.
        """
        check_choice("measure", measure, _MEASURES)
        values = self.matrix(measure, estimator, noise) * _MEASURES[measure][0]
        lines, columns = complete(values)
        if min(len(lines), len(columns)) < 2:
            raise InputError("ranks need two or more methods with results on two or more tables")
        names = [self.tables[t] for t in lines], [self.methods[m] for m in columns]
        return rank_test(values[np.ix_(lines, columns)], *names)

    def grid(
        self, measure: str = "accuracy", estimator: str | None = None, noise: float = 0
    ) -> TextTable:
        """Tabulate one measure, with a column per method. LaTeX sets the best of a line in bold.

        Args:
            measure: 'accuracy', as the mean ± sd in percent; 'size'; or 'seconds'.
            estimator: A classifier's name. By default, accuracies are given for each in turn.
            noise: One of the shares of noise.

        Returns:
            A line per table, and their mean. A method that failed has a dash there.

        Raises:
            InputError: If the experiment has no such measure, classifier or share of noise.
        """
        check_choice("measure", measure, _MEASURES)
        (factor, decimals), rows = _MEASURES[measure], []
        estimators = self._estimators(estimator)[: None if measure == "accuracy" else 1]
        is_stacked = len(estimators) > 1
        for own in estimators:
            values = self.matrix(measure, own, noise) * factor
            lines: list[Any] = list(
                zip(map(label, self.tables), values, self.matrix("sd", own, noise), strict=True)
            )
            lines += [("mean", values.mean(axis=0), values[0] * np.nan)] * (len(lines) > 1)
            for name, line, deviations in lines:
                cells = [
                    _ABSENT
                    if np.isnan(it)
                    else f"{abs(it):.{decimals}f}"
                    + f" ± {factor * sd:.1f}" * bool(factor > 0 and sd >= 0)
                    for it, sd in zip(line, deviations, strict=True)
                ]
                shown = [None if np.isnan(it) else round(it, decimals) for it in line.tolist()]
                rows.append([*[label(own)] * is_stacked, name, *with_best(cells, shown)])
        header = [*["classifier"] * is_stacked, "table", *map(label, self.methods)]
        return TextTable(header, rows, stubs=1 + is_stacked)

    def _grid(self) -> TextTable:
        return self.grid()

    def _records(self) -> list[Any]:
        return self.scores

    def summary(self) -> Summary:
        """Describe the results for display.

        Returns:
            The accuracies, sizes and times without noise, the tests, and any failures.
        """
        parts: list[TextTable | str] = []
        for name in self.estimators:
            parts += [f"Held-out {self.metric} of {name}, in %:", self.grid(estimator=name)]
        parts += ["Columns chosen:", self.grid("size"), "Seconds to choose:", self.grid("seconds")]
        if min(map(len, complete(self.matrix()))) > 1:
            tests = self.ranks().summary()
            parts += [tests.title, *tests.parts]
        parts += [
            f"{it.method} failed on {it.table}"
            + f" with {it.noise * 100:g}% noise" * bool(it.noise)
            + f": {it.error}"
            for it in self.failures
        ]
        sizes = f"{counted(len(self.methods), 'method')} on {counted(len(self.tables), 'table')}"
        return Summary(f"{sizes}, {self.repeats} × {self.folds} folds", parts)


def complete(values: Floats) -> tuple[list[int], list[int]]:
    """The lines that have a value in every column that has any; and those columns."""
    columns = np.flatnonzero(~np.isnan(values).all(axis=0))
    return np.flatnonzero(~np.isnan(values[:, columns]).any(axis=1)).tolist(), columns.tolist()
