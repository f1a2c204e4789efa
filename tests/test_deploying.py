"""Saved models, scoring, and three-way decisions."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import roughkit as rk
from benchmarks import generated
from roughkit.sklearn import (
    BireductClassifier,
    GranuleNeighborsClassifier,
    RoughSelector,
    RuleClassifier,
    ThreeWayClassifier,
)

KEPT = Path(__file__).parent / "models"
KINDS = {
    "rules": RuleClassifier(),
    "cover": RuleClassifier(prune=False, missing="value"),
    "bireducts": BireductClassifier(8),
    "neighbors": GranuleNeighborsClassifier(),
    "three_way": ThreeWayClassifier(error=0.2),
}
LOSSES = {"p": {"p": 0, "n": 8}, "defer": {"p": 1, "n": 1}, "n": {"p": 4, "n": 0}}


def mixed(size=80, seed=0):
    """Generated rows with each type of column."""
    rng = np.random.default_rng(seed)
    a, days, code = rng.normal(size=size), rng.integers(900, size=size), rng.integers(3, size=size)
    columns = {
        "a": np.where(rng.random(size) < 0.1, np.nan, a),
        "day": np.datetime64("2020-01-01") + days,
        "code": np.array(["1.10", "2.50", "X"])[code],
        "size": pl.Series(rng.choice(["S", "M", "L"], size), dtype=pl.String),
        "unused": rng.choice(["secret", "private"], size),
    }
    y = np.where(a + (days > 450) * 2 + (code == 0) * 2 + rng.normal(size=size) / 2 > 1.7, "p", "n")
    return pl.DataFrame(columns, nan_to_null=True), y


def saved(estimator, path):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        rk.save(estimator, path)
    return [str(it.message) for it in caught]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_loaded_model_gives_identical_probabilities(kind, weighted, tmp_path):
    from sklearn.base import clone

    (X, y), new, model = mixed(), mixed(50, 1)[0], clone(KINDS[kind])
    if kind != "three_way":
        model.set_params(ordinal={"size": ["S", "M", "L"]})
    model.fit(X, y, sample_weight=1 + np.arange(80) % 3 if weighted else None)
    said = saved(model, tmp_path / "m.json")
    assert any("training rows" in it for it in said) == (kind in ("bireducts", "neighbors"))
    loaded = rk.load(tmp_path / "m.json")
    assert type(loaded) is type(model)
    assert np.array_equal(loaded.predict_proba(new), model.predict_proba(new))
    assert np.array_equal(loaded.predict(new[:, ::-1]), model.predict(new))
    saved(loaded, tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == (tmp_path / "m.json").read_text()


def test_rules_and_a_selector_hold_no_values(tmp_path):
    X, y = mixed(400)
    for model in RuleClassifier().fit(X, y), RoughSelector().fit(X, y):
        rk.save(model, tmp_path / "m.json")
        text = (tmp_path / "m.json").read_text()
        assert not [it for it in ["secret", *map(repr, X["a"].drop_nulls())] if it in text]
    assert rk.load(tmp_path / "m.json").transform(X).equals(model.transform(X))


@pytest.mark.parametrize("kind", [*KINDS, "selector"])
def test_the_files_of_format_1_open(kind):
    """They were written from generated rows, and must never be written again."""
    model, expected = (
        rk.load(KEPT / f"{kind}.json"),
        json.loads((KEPT / "expected.json").read_text()),
    )
    if kind == "selector":
        assert model.selected_ == expected[kind]
    else:
        np.testing.assert_allclose(
            model.predict_proba(KEPT / "rows.csv"), expected[kind], atol=1e-9
        )


def test_the_vote_agrees_with_a_naive_one(tmp_path):
    rng = np.random.default_rng(0)
    X, new = rng.choice(list("abc"), (120, 6)), rng.choice(list("abc"), (40, 6))
    y = ((X[:, 0] == "a") + 1 * (X[:, 1] == X[:, 2])) ^ (rng.random(120) < 0.1)
    model = BireductClassifier(12, class_weight=None).fit(X, y)
    saved(model, tmp_path / "m.json")
    stored = json.loads((tmp_path / "m.json").read_text())["model"]["predictor"]
    (power, factors), (part,), classes = stored["calibration"], stored["parts"], np.unique(y)
    for row, found in zip(new, model.predict_proba(new), strict=True):
        votes = 0.5 * np.bincount(y) / len(y)
        for bireduct in part["bireducts"]:
            columns = [int(name[1:]) for name in bireduct["attributes"]]
            members = {(*X[x], y[x]) for x in range(120) if x not in bireduct["left_out"]}
            alike = [it[-1] for it in members if all(it[a] == row[a] for a in columns)]
            assert len(set(alike)) <= 1  # a bireduct has no conflict
            votes = votes + (classes == alike[0] if alike else 0)
        odds = (votes / votes.sum()) ** power * factors
        np.testing.assert_allclose(found, odds / odds.sum())


@pytest.mark.parametrize("estimator", [None, LogisticRegression(class_weight="balanced")])
@pytest.mark.parametrize("case", generated.DEFERRING)
def test_each_class_is_decided_wrongly_no_more_often_than_allowed(case, estimator):
    errors, options = np.array([0.05, 0.1, 0.2]), generated.DEFERRING[case]
    runs = np.array(
        [
            generated.wrongly_decided(seed, errors, estimator=estimator, **options)
            for seed in range(8)
        ]
    )
    margin = 2.5 * runs.std(axis=0, ddof=1) / len(runs) ** 0.5
    assert ((runs.mean(axis=0) - margin)[:, :2] <= errors[:, None]).all()
    assert runs[:, 2, 2].mean() > 0.4  # deferring every row would keep the bound too


class Given(LogisticRegression):
    """Its one column is the probability of p."""

    def predict_proba(self, X):
        return np.column_stack([1 - X[:, 0], X[:, 0]])


def test_the_two_rules_are_those_of_the_definition():
    rng = np.random.default_rng(0)
    X, new = rng.random((60, 1)).round(1), np.arange(41)[:, None] / 40
    y = np.where(rng.random(60) < X[:, 0], "p", "n")
    model = ThreeWayClassifier(Given(), 0.2).fit(X, y)
    kept = {"n": 1 - X[y == "n", 0], "p": X[y == "p", 0]}
    expected = [
        [
            c
            for c, own in (("n", 1 - p), ("p", p))
            if (1 + sum(kept[c] <= own)) / (1 + len(kept[c])) > 0.2
        ]
        for p in new[:, 0]
    ]
    assert model.predict_set(new) == expected
    assert model.decide(new).tolist() == [it[0] if len(it) == 1 else None for it in expected]
    by_loss = ["p" if p > 7 / 8 else "n" if p < 1 / 4 else None for p in new[:, 0]]
    assert model.set_params(losses=LOSSES).decide(new).tolist() == by_loss


@pytest.mark.parametrize(
    "wrap", [np.asarray, pd.DataFrame, lambda it: pd.DataFrame(it, dtype="Float64")]
)
def test_a_blank_row_is_deferred_by_any_classifier(wrap):
    X = np.random.default_rng(0).normal(size=(200, 2))
    model = ThreeWayClassifier(DecisionTreeClassifier(max_depth=1)).fit(X, X[:, 0] > 0)
    with warnings.catch_warnings(action="ignore"):  # of the columns' names
        assert model.decide(wrap(np.array([[np.nan, np.nan], [2, np.nan]]))).tolist() == [
            None,
            True,
        ]


@pytest.fixture
def files(cli, tmp_path):
    (X, y), new = mixed(300), mixed(40, 1)[0]
    X, new = (it.with_columns(code="c" + pl.col("code")) for it in (X, new))
    X.with_columns(pl.Series("class", y)).write_csv(tmp_path / "t.csv")
    blank = pl.DataFrame({"a": [None], "day": [None], "code": [None]}, schema=new[:, :3].schema)
    pl.concat([new[:, :3], blank])[:, ::-1].with_columns(extra=pl.lit("=1+1")).write_csv(
        tmp_path / "new.csv"
    )
    cli.json(
        "fit", tmp_path / "t.csv", "--output", tmp_path / "m.json", "--attributes", "a,day,code"
    )
    return tmp_path / "m.json", tmp_path / "new.csv"


@pytest.mark.parametrize("method", ["rules", "bireducts", "neighbors"])
def test_the_commands_and_the_loaded_estimator_agree(cli, files, tmp_path, method):
    model, new = files
    options = "--output", model, "--method", method, "--attributes", "a,day,code"
    fitted = cli.json("fit", tmp_path / "t.csv", *options, "--plot", tmp_path / "p.svg")
    assert set(fitted["attributes"]) == {"a", "day", "code"}
    assert fitted["validation"]["auc"] > 0.85
    found = cli.json(
        "predict", model, new, "--error", 0.05, "--explain", "--output", tmp_path / "o.csv"
    )
    loaded = rk.load(model).set_params(error=0.05)
    assert [list(it.values()) for it in found["probabilities"]] == loaded.predict_proba(
        new
    ).tolist()
    assert found["predictions"] == [*loaded.predict(new)[:-1], None]
    assert found["decisions"] == loaded.decide(new).tolist()
    assert found["possible"] == loaded.predict_set(new)
    assert found["decisions"][-1] is None
    assert "no prediction" in found["explanations"][-1]
    written = pl.read_csv(tmp_path / "o.csv")
    assert written.columns[:5] == ["code", "day", "a", "extra", "prediction"]
    assert written["decision"].to_list() == found["decisions"]


def test_new_and_missing_values_are_counted(cli, files, write):
    rows = " / ".join(["a,day,code"] + [",2020-05-05,Y"] * 6)
    status, _, notes = cli.run("predict", files[0], write(rows))
    assert status == 0
    assert "code (6 rows)" in notes
    assert "a (6 rows: 100%" in notes


def test_bad_input_gets_one_line(cli, files, write, tmp_path):
    (model, new), other = files, tmp_path / "other.json"
    text = model.read_text()
    for changed, cause in {
        text[:300]: "truncated",
        text.replace('"weight": ', '"weight": 1', 1): "edited",
        text.replace('"version": 1', '"version": 2', 1): "newer",
        "[]": "no saved model",
    }.items():
        other.write_text(changed)
        assert cause in cli.refusal("predict", other, new)
    assert "'day'" in cli.refusal("predict", model, write("a,code / 1,X"))
    (losses := tmp_path / "l.csv").write_text("action,p\np,0\nn,4\ndefer,1\n")
    assert "lacks the class 'n'" in cli.refusal("predict", model, new, "--losses", losses)
    losses.write_text("action,p,n\np,0,8\nn,4,0\ndefer,1,1\n")
    by_loss = cli.json("predict", model, new, "--losses", losses)["decisions"]
    assert by_loss == rk.load(model).set_params(losses=LOSSES).decide(new).tolist()
    assert "between 0 and 1" in cli.refusal("predict", model, new, "--error", 5)
