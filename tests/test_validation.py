"""Cross-validation with the user's estimator."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import roughkit as rk
from benchmarks import generated
from roughkit.sklearn import RuleClassifier

CLINIC = rk.examples.clinic()
NAMES = "forest", "boosting", "linear", "tree", "knn", "svm"


def test_the_figures_are_scikit_learns():
    X, y, _ = generated.effects(300, 3, [1, 1, 1])(np.random.default_rng(0))
    folds, model = StratifiedKFold(4), LogisticRegression()
    table, pipeline = rk.Table(X, y), make_pipeline(StandardScaler(), model)
    found = rk.cross_validate(table, method="select", n_features=3, estimator=model, folds=folds)
    guess = cross_val_predict(pipeline, X, y, cv=folds)
    areas, scores = (
        cross_val_score(pipeline, X, y, cv=folds, scoring=it)
        for it in ("roc_auc", "balanced_accuracy")
    )
    expected = metrics.balanced_accuracy_score(y, guess), scores.std(ddof=1), areas.mean()
    assert (found.chosen, found.spread, found.auc) == pytest.approx(expected)
    assert found.sensitivity[True] == pytest.approx(metrics.recall_score(y, guess))
    assert found.specificity[True] == pytest.approx(metrics.recall_score(~y, ~guess))
    assert (found.estimator, found.folds, hasattr(model, "coef_")) == (
        "LogisticRegression",
        4,
        False,
    )


@pytest.mark.parametrize("estimator", [*NAMES, RidgeClassifier(), RuleClassifier()], ids=str)
def test_each_estimator_takes_a_mixed_incomplete_table(estimator):
    found = rk.cross_validate(CLINIC, method="select", estimator=estimator, folds=2)
    assert found.chosen > 2 * found.chance
    assert found.auc > 0.9


@pytest.mark.parametrize("estimator", [*NAMES, LinearRegression()], ids=str)
def test_each_estimator_takes_a_numeric_decision(estimator):
    X = np.random.default_rng(0).normal(size=(200, 4))
    found = rk.cross_validate(
        rk.Table(X, 1e9 * X[:, 0]), method="select", estimator=estimator, folds=2
    )
    assert (found.metric, found.auc, found.chosen > 0.8) == ("R²", None, True)


@pytest.mark.parametrize("estimator", NAMES)
def test_a_class_may_be_absent_from_a_fold(estimator):
    table = rk.Table({"a": range(9), "b": list("xyzxyzxyy")}, list("ppppqqqqr"))
    assert rk.cross_validate(table, estimator=estimator, folds=3).sensitivity["r"] == 0


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        ("forrest", "did you mean 'forest'"),
        (LinearRegression(), "or a scikit-learn classifier"),
        (LogisticRegression, "or a scikit-learn classifier"),
        ("knn", "knn takes no row weights"),
    ],
)
def test_an_unfit_estimator_is_refused(estimator, cause):
    with pytest.raises(rk.InputError, match=cause):
        rk.cross_validate(CLINIC.subset(weights=np.arange(1, 401)), estimator=estimator)
