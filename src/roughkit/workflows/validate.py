"""Cross-validation of a choice of columns, with everything refitted inside each fold."""

import inspect
import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from roughkit.approximation.universe import with_concept
from roughkit.arrays import Array, Floats, Integers
from roughkit.classifiers.folds import split_folds
from roughkit.data.names import as_names
from roughkit.data.scale import deviation
from roughkit.data.table import Table
from roughkit.errors import InputError, check_choice, listing, refuse_options
from roughkit.execution import check_seed, map_jobs, threads
from roughkit.reducts.cheapest import shortest_reduct
from roughkit.reducts.search import find_reduct
from roughkit.relations.model import ColumnOptions, Model
from roughkit.selection.groups import with_groups
from roughkit.selection.select import select_attributes
from roughkit.summary import Summarized, Summary, TextTable

_METHODS: dict[str, Any] = {
    "reduct": find_reduct,
    "shortest": shortest_reduct,
    "select": select_attributes,
}
_TREES = 100
_MOST_ROWS_PER_TREE = 10_000


@dataclass(frozen=True, repr=False)
class Validation(Summarized):
    """How well a random forest predicts held-out rows, as `cross_validate` returns it.

    Attributes:
        metric: 'balanced accuracy' for a nominal decision, or 'R²' for a numeric one.
        chosen: The score with the attributes that were chosen without the held-out rows.
        all: The score with all attributes.
        chance: The score of guessing: 1 / the number of classes, or 0 for R².
        folds: The number of folds.
        frequency: For each attribute that was ever chosen, the number of folds that chose it,
            highest first.
        rare_classes: The classes that have fewer rows than there are folds.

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

    def summary(self) -> Summary:
        """Summarize the validation for display.

        Returns:
            The scores, and the number of folds that chose each attribute.
        """
        spell = "{:.3f}".format if self.metric == "R²" else "{:.1%}".format
        parts: list[TextTable | str] = [
            f"Held-out {self.metric} of a forest: {spell(self.chosen)} with the chosen columns, "
            f"{spell(self.all)} with all; chance is {spell(self.chance)}.",
            TextTable(
                ["column", "folds that chose it"],
                [[name, str(n)] for name, n in self.frequency.items()],
            ),
        ]
        if self.rare_classes:
            parts.append(
                "These classes have fewer rows than folds, so their part is unsure: "
                f"{listing(self.rare_classes)}."
            )
        return Summary(f"Cross-validation, {self.folds} folds:", parts)


def cross_validate(
    table: Table,
    model: Model | None = None,
    *,
    method: str = "reduct",
    group: Any = None,
    folds: int = 5,
    seed: int = 0,
    jobs: int | None = None,
    **options: Any,
) -> Validation:
    """Estimate by cross-validation how well a method's choice of attributes predicts.

    For each fold, the attributes are chosen on the other rows. One random forest is trained on
    those attributes and one on all, and both predict the fold. The predictions of all folds are
    pooled and scored by balanced accuracy, or by R² for a numeric decision. Folds are stratified by
    class, as far as groups allow.

    Args:
        table: A decision table.
        model: The model that says which rows are indiscernible. Radii and cuts that come from the
            data are fitted again in each fold.
        method: 'reduct' for `find_reduct`, 'shortest' for `shortest_reduct`, or 'select' for
            `select_attributes`.
        group: The name of a column, or a value for each row. Rows of one group stay in one fold.
            By default it is found as in `select_attributes`; False says that there is none.
        folds: The number of folds, from 2 up to the number of rows or groups.
        seed: The seed of the folds and the forests.
        jobs: The number of threads. By default, there is one per core.
        **options: Further arguments for the method's function.

    Returns:
        The `Validation`.

    Raises:
        InputError: The table has no decision, or one with a single value; the method is unknown or
            does not take one of the options; `folds` is out of range; or `group` is the decision or
            has the wrong length.

    Notes:
        Each fold costs one run of the method and up to two forests of 100 trees. A tree is grown on
        a bootstrap sample of at most 10,000 rows. The forests come from scikit-learn, and see each
        value, a category too, as its rank in its column.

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
    from sklearn import metrics

    check_choice("method", method, _METHODS)
    known = inspect.signature(_METHODS[method]).parameters
    refuse_options(
        f"is no option of `method={method!r}`", **{it: it not in known for it in options}
    )
    check_seed(seed)
    table, groups, *_ = with_groups(table, group)
    decision = ColumnOptions(table, model or Model()).column(table.required_decision().name)
    if len(decision.values) < 2:
        raise InputError(f"{table.target} has only one value, so there is nothing to predict")
    is_numeric = decision.numeric
    truth: Array = decision.codes
    if is_numeric:  # R² does not depend on the unit, and squares must neither overflow nor vanish
        truth = np.ldexp(decision.offsets(), -math.frexp(deviation(decision.offsets()))[1])[
            truth - 1
        ]
    if options.get("concept") is not None or options.get("membership") is not None:
        table, degrees = with_concept(
            table, options.get("concept"), options.pop("membership", None)
        )
        options["concept"] = degrees
    table.locate(options.get("require"))
    with threads(jobs):
        splits = split_folds(table, None if is_numeric else truth, groups, folds, seed)
        job = partial(_fold, table, model, groups, truth, method=method, seed=seed, options=options)
        outcomes = map_jobs(job, splits, "Cross-validating")
    tested = np.concatenate([test for _, test in splits])
    score = metrics.r2_score if is_numeric else metrics.balanced_accuracy_score
    weights = None if table.relative_weights is None else table.relative_weights[tested]
    chosen, everything = (
        float(
            score(truth[tested], np.concatenate([it[k] for it in outcomes]), sample_weight=weights)
        )
        for k in (1, 2)
    )
    return Validation(
        metric="R²" if is_numeric else "balanced accuracy",
        chosen=chosen,
        all=everything,
        chance=0.0 if is_numeric else 1 / len(decision.values),
        folds=folds,
        frequency=dict(Counter(name for names, _, _ in outcomes for name in names).most_common()),
        rare_classes=[]
        if is_numeric
        else list(itertools.compress(decision.labels(), decision.counts[1:] < folds)),
    )


def _fold(
    table: Table,
    model: Model | None,
    groups: Integers | None,
    truth: Array,
    split: tuple[Integers, Integers],
    *,
    method: str,
    seed: int,
    options: dict[str, Any],
) -> tuple[list[str], Array, Array]:
    """The columns chosen on the training rows, and the predictions from them and from all."""
    train, test = split
    rising = np.sort(train)
    part, options = table.subset(rising), dict(options)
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

    def predict(attributes: Sequence[str]) -> Array:
        # Codes keep every order, and fit into the 32 bits that trees work in.
        codes = np.array(
            [table.column(name).codes for name in attributes] or [np.ones(len(table), np.int32)]
        )
        matrix = np.where(codes > 0, codes, np.nan).astype(np.float32).T
        weights = None if table.relative_weights is None else table.relative_weights[train]
        return _predict(matrix[train], truth[train], weights, matrix[test], seed)

    everything = predict(part.attributes)
    return names, everything if len(names) == len(part.attributes) else predict(names), everything


def _predict(known: Array, truth: Array, weights: Floats | None, new: Array, seed: int) -> Array:
    """Predict the `new` rows by a random forest, which is a regressor if `truth` holds floats."""
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    options = {"random_state": seed, "max_samples": min(len(known), _MOST_ROWS_PER_TREE)}
    if truth.dtype.kind == "f":
        forest = RandomForestRegressor(_TREES, max_features=1 / 3, **options)
    else:
        forest = RandomForestClassifier(_TREES, **options)
    return forest.fit(known, truth, weights).predict(new)
