"""Cross-validation of a choice of columns, with everything refitted inside each fold."""

import inspect
import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from roughkit.approximation.given import on_rows, takes_table
from roughkit.approximation.universe import with_concept
from roughkit.arrays import Array, Floats, Integers
from roughkit.classifiers.folds import Split, split_folds
from roughkit.classifiers.performance import assess_predictions
from roughkit.data.names import as_names
from roughkit.data.table import Table
from roughkit.errors import check_choice, listing, name_of, refuse_options
from roughkit.execution import check_seed, map_jobs, notifier, threads
from roughkit.reducts.cheapest import shortest_reduct
from roughkit.reducts.search import find_reduct
from roughkit.relations.model import Model
from roughkit.relations.options import ColumnOptions
from roughkit.selection.groups import with_groups
from roughkit.selection.heldout import spell_score
from roughkit.selection.select import select_attributes
from roughkit.selection.study import predictable, truth_of
from roughkit.summary import Summary, Tabular, TextTable, percent
from roughkit.workflows.estimators import NAMES, Estimator, Prediction

_METHODS: dict[str, Any] = {
    "reduct": find_reduct,
    "shortest": shortest_reduct,
    "select": select_attributes,
}


@dataclass(frozen=True, repr=False)
class Validation(Tabular):
    """How well an estimator predicts held-out rows, as `cross_validate` returns it.

    Attributes:
        metric: 'balanced accuracy' for a nominal decision, or 'R²' for a numeric one.
        chosen: The score with the attributes that were chosen without the held-out rows.
        all: The score with all attributes.
        chance: The score of guessing: 1 / the number of classes, or 0 for R².
        folds: The number of folds.
        frequency: For each attribute that was ever chosen, the number of folds that chose it,
            highest first.
        rare_classes: The classes that have fewer rows than there are folds.
        estimator: The name of the estimator.
        spread: The standard deviation of the folds' own scores, with the chosen attributes.
        all_spread: The same with all attributes.
        auc: The AUC with the chosen attributes, as a mean over each class against the rest within
            each fold. It is None for a numeric decision, or if the estimator gives no scores.
        all_auc: The same with all attributes.
        sensitivity: For each class, the share of its rows that is predicted as it, with the chosen
            attributes.
        specificity: For each class, the share of the other rows that is not.

    Examples:
        >>> import roughkit as rk
        >>> validation = rk.cross_validate(rk.examples.golf(), folds=2)
        >>> validation.metric, validation.chance, validation.rare_classes
        ('balanced accuracy', 0.5, [])
    """

    metric: str
    chosen: float
    all: float
    chance: float
    folds: int
    frequency: dict[str, int]
    rare_classes: list[Any]
    estimator: str
    spread: float
    all_spread: float
    auc: float | None
    all_auc: float | None
    sensitivity: dict[Any, float | None]
    specificity: dict[Any, float | None]

    def _records(self) -> list[Any]:
        return [
            {"columns": "chosen", self.metric: self.chosen, "sd": self.spread, "AUC": self.auc},
            {"columns": "all", self.metric: self.all, "sd": self.all_spread, "AUC": self.all_auc},
        ]

    def _grid(self) -> TextTable:
        header, *rows = [[*self._records()[0]], *([*it.values()] for it in self._records())]
        cells = [[name, *("" if it is None else f"{it:.3f}" for it in own)] for name, *own in rows]
        return TextTable(header, cells)

    def summary(self) -> Summary:
        """Summarize the validation for display.

        Returns:
            The scores, and the number of folds that chose each attribute.
        """
        spell = partial(spell_score, self.metric)
        parts: list[TextTable | str] = [
            f"Held-out {self.metric} of {NAMES.get(self.estimator, self.estimator)}: "
            f"{spell(self.chosen)} ± {spell(self.spread)} with the chosen columns, "
            f"{spell(self.all)} ± {spell(self.all_spread)} with all; chance is "
            f"{spell(self.chance)}. ± is the standard deviation over the folds."
        ]
        if self.auc is not None:
            parts.append(
                f"AUC: {self.auc:.3f} with the chosen columns, {self.all_auc:.3f} with all."
            )
        shares = [
            [
                str(label),
                *("" if it is None else percent(it) for it in (own, self.specificity[label])),
            ]
            for label, own in self.sensitivity.items()
        ]
        parts += [
            TextTable(["class", "sensitivity", "specificity"], shares),
            TextTable(
                ["column", "folds that chose it"],
                [[name, str(n)] for name, n in self.frequency.items()],
            ),
        ]
        if self.rare_classes:
            parts.append(
                "These classes have fewer rows than folds, so their part is unsure: "
                f"{listing(self.rare_classes, len(self.rare_classes))}."
            )
        return Summary(f"Cross-validation, {self.folds} folds:", parts)


def cross_validate(
    table: Table,
    model: Model | None = None,
    *,
    method: str = "reduct",
    estimator: Any = "forest",
    group: Any = None,
    folds: Any = 5,
    seed: int = 0,
    jobs: int | None = None,
    **options: Any,
) -> Validation:
    """Estimate by cross-validation how well a method's choice of attributes predicts.

    For each fold, the attributes are chosen on the other rows. The estimator is fitted once to
    those attributes and once to all, and both predict the fold. The predictions of all folds are
    pooled and scored by balanced accuracy, or by R² for a numeric decision. Folds are stratified by
    class, as far as groups allow.

    Args:
        table: A decision table.
        model: The model that says which rows are indiscernible. Radii and cuts that come from the
            data are fitted again in each fold.
        method: 'reduct' for `find_reduct`, 'shortest' for `shortest_reduct`, or 'select' for
            `select_attributes`.
        estimator: 'forest', 'boosting', 'linear', 'tree', 'knn' or 'svm'; or any scikit-learn
            classifier, or regressor for a numeric decision.
        group: The name of a column, or a value for each row. Rows of one group stay in one fold.
            By default it is found as in `select_attributes`; False says that there is none.
        folds: The number of folds, from 2 up to the number of rows or groups; or a scikit-learn
            splitter, which gets the rows in the table's order, their decisions and their groups.
        seed: The seed of the folds and of the named estimators.
        jobs: The number of threads. By default, there is one per core.
        **options: Further arguments for the method's function. A function of `granules` with a
            second parameter receives each fold's table of training rows. One without gives the
            granules of the whole table, which are cut down to those rows.

    Returns:
        The `Validation`.

    Raises:
        InputError: The table has no decision, or one with a single value; the method is unknown or
            does not take one of the options; the estimator is unknown, is of the wrong kind or
            cannot take the rows' weights; `folds` is out of range; or `group` is the decision or
            has the wrong length.

    Notes:
        Each fold costs one run of the method and up to two fits. The forest has 100 trees, each on
        a bootstrap sample of at most 10,000 rows. It, 'tree' and 'boosting' see each value as its
        rank in its column. An estimator that takes text, as roughkit's do, gets a Polars frame. Any
        other gets standardized numbers with the median for a missing value, and an indicator for
        each of a category's 50 commonest levels.

    See Also:
        `select_attributes`: chooses attributes for prediction.
        `find_reduct`: finds a reduct.
        `roughkit.sklearn.RoughSelector`: lets scikit-learn validate the choice with any estimator.

    Examples:
        >>> import roughkit as rk
        >>> table = rk.examples.clinic()  # generated data
        >>> validation = rk.cross_validate(table, method="select", folds=2)
        >>> validation.frequency["glucose"], validation.chosen > 0.9
        (2, True)
    """
    check_choice("method", method, _METHODS)
    known = inspect.signature(_METHODS[method]).parameters
    refuse_options(
        f"is no option of `method={method!r}`", **{it: it not in known for it in options}
    )
    check_seed(seed)
    table, groups, *_ = with_groups(table, group)
    decision = ColumnOptions(table, model or Model()).column(table.required_decision().name)
    truth = truth_of(predictable(decision))
    if options.get("concept") is not None or options.get("membership") is not None:
        table, degrees = with_concept(
            table, options.get("concept"), options.pop("membership", None)
        )
        options["concept"] = degrees
    table.locate(options.get("require"))
    if (granules := options.get("granules")) is not None and not takes_table(granules):
        notifier()(
            f"The granules of {name_of(granules)!r} come from all rows, held-out ones included. "
            "If it learns from them, give it a second parameter, for the table of training rows."
        )
    fitter, weights = Estimator(estimator, table, truth, seed), table.relative_weights
    with threads(jobs):
        if hasattr(folds, "get_n_splits"):
            splits = list(folds.split(np.zeros((len(table), 1)), truth, groups))
        else:
            splits = split_folds(table, None if decision.numeric else truth, groups, folds, seed)
        job = partial(_fold, table, model, groups, fitter, method=method, options=options)
        names, *predictions = zip(
            *map_jobs(job, splits, "Cross-validating", in_turn=fitter.runs_alone), strict=True
        )
    labels, tests = [] if decision.numeric else decision.labels(), [test for _, test in splits]
    chosen, everything = (_Scores.of(labels, truth, weights, tests, it) for it in predictions)
    return Validation(
        metric="R²" if decision.numeric else "balanced accuracy",
        chosen=chosen.pooled,
        all=everything.pooled,
        chance=1 / len(labels) if labels else 0.0,
        folds=len(splits),
        frequency=dict(Counter(itertools.chain(*names)).most_common()),
        rare_classes=list(itertools.compress(labels, decision.counts[1:] < len(splits))),
        estimator=fitter.name,
        spread=chosen.spread,
        all_spread=everything.spread,
        auc=chosen.auc,
        all_auc=everything.auc,
        sensitivity=chosen.sensitivity,
        specificity=chosen.specificity,
    )


class _Scores(NamedTuple):
    """The figures of a `Validation` for one choice of attributes."""

    pooled: float
    spread: float
    auc: float | None
    sensitivity: dict[Any, float | None]
    specificity: dict[Any, float | None]

    @classmethod
    def of(
        cls,
        labels: list[Any],
        truth: Array,
        weights: Floats | None,
        tests: list[Integers],
        predictions: Sequence[Prediction],
    ) -> Self:
        """Score the folds' predictions. There are no `labels` for a numeric decision."""
        best, scores = zip(*predictions, strict=True)
        parts = zip(
            [np.concatenate(tests), *tests],
            [np.concatenate(best), *best],
            [None, *scores],
            strict=True,
        )
        own: list[tuple[Any, ...]] = [
            (truth[rows], *it, None if weights is None else weights[rows]) for rows, *it in parts
        ]
        if not labels:
            # A fold's errors are held against the variance of all rows, since it may have one row.
            errors = [np.average((y - guess) ** 2, weights=w) for y, guess, _, w in own]
            y, w = own[0][0], own[0][-1]
            variance = np.average((y - np.average(y, weights=w)) ** 2, weights=w)
            pooled, *by_fold = 1 - np.array(errors) / (variance or 1)
            return cls(float(pooled), _deviation(by_fold), None, {}, {})
        whole, *folds = (assess_predictions(labels, y, p, guess, w, None) for y, guess, p, w in own)
        areas = [it.auc for it in folds if it.auc is not None]
        return cls(
            whole.balanced_accuracy,
            _deviation([it.balanced_accuracy for it in folds]),
            float(np.mean(areas)) if areas else None,
            whole.sensitivity,
            whole.specificity,
        )


def _deviation(scores: Sequence[float]) -> float:
    return float(np.std(scores, ddof=len(scores) > 1))


def _fold(
    table: Table,
    model: Model | None,
    groups: Integers | None,
    estimator: Estimator,
    split: Split,
    *,
    method: str,
    options: dict[str, Any],
) -> tuple[list[str], Prediction, Prediction]:
    """The columns chosen on the training rows, and the predictions from them and from all."""
    train, test = split
    rising = np.sort(train)
    part, options = table.subset(rising), dict(options)
    if (granules := options.get("granules")) is not None and not takes_table(granules):
        options["granules"] = on_rows(granules, table, rising)
    if options.get("concept") is not None:
        options["concept"] = options["concept"][rising]
    if options.get("require"):  # a column may have no value in these rows
        wanted = map(table.resolve, as_names(options["require"]))
        options["require"] = [name for name in wanted if name in part.attributes]
    if options.get("n_features") and options["n_features"] <= len(table.attributes):
        options["n_features"] = min(options["n_features"], len(part.attributes))
    if method == "select":
        group = False if groups is None else groups[rising]
        names = select_attributes(part, model, group=group, **options).selected
    else:
        names = _METHODS[method](part, model, **options).attributes
    everything = estimator.predict(part.attributes, train, test)
    if len(names) == len(part.attributes):
        return names, everything, everything
    return names, estimator.predict(names, train, test), everything
