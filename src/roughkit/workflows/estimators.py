"""The estimators that cross-validation can fit, and the form in which each takes a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from roughkit.arrays import Array, Floats, Integers
from roughkit.data.column import Column
from roughkit.data.scale import standardized
from roughkit.data.table import Table
from roughkit.errors import InputError, check_choice

NAMES = {
    "forest": "a random forest",
    "boosting": "gradient boosting",
    "linear": "a linear model",
    "tree": "a decision tree",
    "knn": "nearest neighbours",
    "svm": "a support vector machine",
}
_TREES, _MOST_ROWS_PER_TREE = 100, 10_000
_MOST_LEVELS, _NEIGHBOURS, _ROWS_PER_LEAF = 50, 5, 5

type Prediction = tuple[Array, Floats | None]
"""The prediction for each row; and its score for each class, if the estimator has such."""


class Estimator:
    """One of `NAMES`, or a scikit-learn estimator, to be fitted anew for each set of attributes.

    Trees get each value's rank, and estimators that take text get a frame. All others get one-hot
    categories, and standardized numbers with the median in place of a missing value.
    """

    def __init__(self, estimator: Any, table: Table, truth: Array, seed: int) -> None:
        from sklearn.base import is_classifier, is_regressor
        from sklearn.utils.validation import has_fit_parameter

        self._given, self._table, self._truth, self._seed = estimator, table, truth, seed
        self._is_numeric = truth.dtype.kind == "f"
        if isinstance(estimator, str):
            check_choice("estimator", estimator, NAMES)
        elif isinstance(estimator, type) or not (
            hasattr(estimator, "__sklearn_tags__")
            and (is_regressor if self._is_numeric else is_classifier)(estimator)
        ):
            kind = "regressor" if self._is_numeric else "classifier"
            raise InputError(
                f"`estimator` must be one of {', '.join(NAMES)}, or a scikit-learn {kind}"
            )
        self.name = estimator if isinstance(estimator, str) else type(estimator).__name__
        # Boosting has threads of its own, and a user's estimator may not be safe beside another.
        self.runs_alone = self.name == "boosting" or self.name not in NAMES
        if table.relative_weights is not None and not has_fit_parameter(
            self._make(len(table), []), "sample_weight"
        ):
            raise InputError(f"{self.name} takes no row weights; give another `estimator`")

    def predict(self, attributes: Sequence[str], train: Integers, test: Integers) -> Prediction:
        """Fit to some attributes of the training rows, and predict the test rows."""
        truth, weights = self._truth[train], self._table.relative_weights
        if not attributes or np.ptp(truth) == 0:
            from sklearn.dummy import DummyClassifier, DummyRegressor

            model = DummyRegressor() if self._is_numeric else DummyClassifier()
            known, new = train[:, None], test[:, None]
        else:
            columns = [self._table.column(name) for name in attributes]
            model = self._make(len(train), columns)
            known, new = self._inputs(model, columns, train, test)
        model.fit(known, truth, **({} if weights is None else {"sample_weight": weights[train]}))
        if self._is_numeric:
            return model.predict(new), None
        scores = np.zeros((len(test), int(self._truth.max()) + 1))
        if hasattr(model, "predict_proba"):
            scores[:, model.classes_] = model.predict_proba(new)
            return scores.argmax(axis=1) if self.name in NAMES else model.predict(new), scores
        if not hasattr(model, "decision_function"):
            return model.predict(new), None
        margins = model.decision_function(new)
        scores += -np.abs(margins).max() - 1
        scores[:, model.classes_] = margins if margins.ndim > 1 else np.outer(margins, [-1, 1])
        return model.predict(new), scores

    def _make(self, rows: int, columns: list[Column]) -> Any:
        from sklearn import base, ensemble, linear_model, neighbors, svm, tree

        def either(classifier: Any, regressor: Any, **options: Any) -> Any:
            return (regressor if self._is_numeric else classifier)(**options)

        match self._given:
            case "forest":
                return either(
                    ensemble.RandomForestClassifier,
                    ensemble.RandomForestRegressor,
                    n_estimators=_TREES,
                    max_features=1 / 3 if self._is_numeric else "sqrt",
                    max_samples=min(rows, _MOST_ROWS_PER_TREE),
                    random_state=self._seed,
                )
            case "boosting":
                is_nominal = [not it.numeric and len(it.values) < 255 for it in columns]
                return either(
                    ensemble.HistGradientBoostingClassifier,
                    ensemble.HistGradientBoostingRegressor,
                    categorical_features=is_nominal,
                    early_stopping=False,
                    min_samples_leaf=int(np.clip(rows // 10, 1, 20)),
                    l2_regularization=1.0,
                    random_state=self._seed,
                )
            case "linear" if self._is_numeric:
                return linear_model.Ridge()
            case "linear":
                return linear_model.LogisticRegression(max_iter=1000)
            case "tree":
                kinds = tree.DecisionTreeClassifier, tree.DecisionTreeRegressor
                return either(*kinds, min_samples_leaf=_ROWS_PER_LEAF, random_state=self._seed)
            case "knn":
                kinds = neighbors.KNeighborsClassifier, neighbors.KNeighborsRegressor
                return either(*kinds, n_neighbors=min(rows, _NEIGHBOURS))
            case "svm":
                return either(svm.SVC, svm.SVR)
        return base.clone(self._given)

    def _inputs(
        self, model: Any, columns: list[Column], train: Integers, test: Integers
    ) -> tuple[Any, Any]:
        """The training and the test rows, in the form that the model takes."""
        from sklearn.utils import get_tags

        if self.name in ("forest", "boosting", "tree"):
            # Codes keep every order, and fit into the 32 bits that trees work in.
            codes = np.array([it.codes for it in columns])
            whole: Any = np.where(codes > 0, codes, np.nan).astype(np.float32).T
        elif get_tags(model).input_tags.string:
            whole = self._table.with_columns(columns, None).to_frame()
        else:
            whole = np.hstack([_encoded(it, train) for it in columns])
        return whole[train], whole[test]


def _encoded(column: Column, train: Integers) -> Floats:
    """A column as numbers for a model that takes nothing else, encoded by the training rows."""
    codes = column.codes[train]
    if not column.numeric:
        counts = np.bincount(codes)
        commonest = np.argsort(-counts, kind="stable")[
            : min(np.count_nonzero(counts), _MOST_LEVELS)
        ]
        return (column.codes[:, None] == commonest) * 1.0
    values = standardized(column.offsets())
    filled = np.append(np.median(values[codes[codes > 0] - 1]) if codes.any() else 0, values)
    return ((filled - filled[codes].mean()) / (filled[codes].std() or 1))[column.codes, None]
