"""The scikit-learn estimators."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from roughkit.sklearn import (
    BireductClassifier,
    CorrelationClustering,
    Discretizer,
    FuzzyRoughClassifier,
    FuzzyRoughRegressor,
    GranuleNeighborsClassifier,
    RoughSelector,
    RuleClassifier,
    ThreeWayClassifier,
)

CLASSIFIERS = [
    RuleClassifier(),
    BireductClassifier(20),
    GranuleNeighborsClassifier(),
    FuzzyRoughClassifier(),
]
SELECTORS = [RoughSelector(), RoughSelector("reduct")]
ESTIMATORS = [
    *SELECTORS,
    *CLASSIFIERS,
    CorrelationClustering(0.15, 0.3),
    FuzzyRoughRegressor(),
    Discretizer(),
]


def frame(rows=200):
    rng = np.random.default_rng(0)
    columns = {
        "kind": pd.Categorical(rng.choice(["u", "v"], rows)),
        "count": pd.array([None, *rng.integers(0, 9, rows - 1)], "Int64"),
        "flag": rng.random(rows) < 0.5,
        "level": rng.normal(size=rows).astype("float32"),
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, rows), "D"),
    }
    X = pd.DataFrame(columns, index=np.arange(rows)[::-1] * 3)
    return X, np.where((X["kind"] == "u") & (X["level"] > -0.5), "ill", "well")


@pytest.mark.filterwarnings("ignore:Kept with too little evidence")  # their data is often noise
@estimator_checks.parametrize_with_checks([*ESTIMATORS, ThreeWayClassifier()])
def test_the_estimator_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
@pytest.mark.filterwarnings("ignore:Kept with too little evidence")
def test_column_names_are_checked(estimator):
    estimator_checks.check_dataframe_column_names_consistency("estimator", estimator)


@pytest.mark.parametrize("selector", SELECTORS, ids=repr)
def test_a_selector_keeps_types_and_index(selector):
    X, y = frame()
    fitted = pickle.loads(pickle.dumps(clone(selector).fit(X, y)))
    pd.testing.assert_frame_equal(fitted.transform(X), X[["kind", "level"]])
    pd.testing.assert_frame_equal(
        fitted.set_output(transform="pandas").transform(X), X[["kind", "level"]]
    )
    other = pl.from_pandas(X)
    assert (
        clone(selector)
        .set_output(transform="polars")
        .fit_transform(other, y)
        .equals(other["kind", "level"])
    )
    assert (
        clone(selector).fit(X.to_numpy(), y).get_support().tolist() == fitted.get_support().tolist()
    )
    with pytest.raises(ValueError, match="same order"):
        fitted.transform(X.iloc[:, ::-1])
    with pytest.raises(ValueError, match="y has 199"):
        clone(selector).fit(X, y[1:])
    with pytest.raises(NotFittedError):
        clone(selector).transform(X)


@pytest.mark.filterwarnings("ignore:Kept with too little evidence")
def test_a_selector_keeps_one_column_at_least_and_no_more_than_exist():
    X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert RoughSelector("reduct").fit_transform(X, [0, 1, 1, 0]).shape == (4, 2)
    for selector in SELECTORS:
        assert clone(selector).fit_transform(X, [1, 1, 1, 1]).shape == (4, 1)
    with pytest.raises(ValueError, match="n_features_to_select"):
        RoughSelector(n_features_to_select=3).fit(X, [0, 1, 1, 0])


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_a_parallel_grid_search_over_a_pipeline(convert):
    X, y = frame()
    grid = {"roughselector__n_features_to_select": [1, 2]}
    search = GridSearchCV(make_pipeline(RoughSelector(), RuleClassifier()), grid, cv=3, n_jobs=2)
    assert search.fit(convert(X), y).best_score_ > 0.95


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=repr)
def test_classifiers_take_holes_and_unseen_categories(classifier):
    X, y = frame(600)
    fitted = clone(classifier).fit(X[:500], y[:500])
    assert fitted.score(X[500:], y[500:]) > 0.85
    new = X[:2].assign(kind=["never seen", None], level=[1e9, np.nan])
    assert fitted.predict_proba(new).sum(axis=1) == pytest.approx([1, 1])


@pytest.mark.parametrize("classifier", CLASSIFIERS[:2], ids=repr)
def test_explanations_match_predictions(classifier):
    X, y = frame(5000)
    fitted = clone(classifier).fit(X, y)
    explanations = fitted.explain(X[:30])
    assert (
        [it.decision for it in explanations] == fitted.predict(X[:30]).tolist() == y[:30].tolist()
    )
    assert "kind" in repr(explanations[list(y).index("ill")])
