"""Monotone rules, the trends of `inspect`, and what a dominance model refuses."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import roughkit as rk
from benchmarks.dominance import NAMES, as_arrays, errors
from roughkit.sklearn import RoughSelector, RuleClassifier, ThreeWayClassifier

LOANS = rk.examples.loans()
WAYS = {"increasing": ["income", "history"], "decreasing": ["debt"]}
FLAGS = ["--increasing", "income,history", "--decreasing", "debt"]
ORDERS = ["--ordinal", "rating=poor,fair,good", "--ordinal", "history=defaults,late,clean"]


def wayward(seed, classes, size=300):
    """Rows whose classes partly run against the directions: x0 and x1 increase, x2 decreases."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(size, 4)).round(1)
    X[:, 1] = X[:, 1] > 0
    total = X[:, 0] + np.sin(3 * X[:, 0]) + X[:, 1] * X[:, 3] - X[:, 2] + rng.normal(size=size)
    X[rng.random(X.shape) < 0.05] = np.nan
    return X, np.digitize(total, np.quantile(total, np.sort(rng.uniform(0.1, 0.9, classes - 1))))


def improved(seed, size=2000):
    rng = np.random.default_rng(seed)
    X = (1.5 * rng.normal(size=(size, 4))).round(1)
    X[rng.random(X.shape) < 0.05] = np.nan
    return X, X + rng.choice([0, 0, 0.1, 1, 3], X.shape) * [1, 1, -1, 0]


@pytest.mark.parametrize("prune", [True, False])
@pytest.mark.parametrize("classes", [2, 3, 6])
@pytest.mark.parametrize("seed", range(6))
def test_improving_a_row_never_lowers_its_class_or_a_union(seed, classes, prune):
    classifier = RuleClassifier(
        increasing=["x0", "x1"],
        decreasing="x2",
        prune=prune,
        missing=["unknown", "any", "value"][seed % 3],
        class_weight=["auto", "balanced", {1: 5}][seed // 2],
        inconsistency=0 if prune else seed % 2 / 20,
    ).fit(*wayward(seed, classes))
    before, after = improved(seed)
    assert (classifier.predict(after) >= classifier.predict(before)).all()
    assert (classifier.predict(after) > classifier.predict(before)).any()
    low, high = (classifier.predict_proba(it) for it in (before, after))
    assert low.min() >= 0
    assert np.allclose(low.sum(axis=1), 1)
    assert (high[:, ::-1].cumsum(axis=1) >= low[:, ::-1].cumsum(axis=1) - 1e-9).all()


@pytest.mark.parametrize("classes", [2, 5])
def test_improving_a_row_never_lowers_its_three_way_decision(classes, tmp_path):
    rules, path, steps = (
        RuleClassifier(increasing=["x0", "x1"], decreasing="x2"),
        tmp_path / "m.json",
        [],
    )
    for seed in range(4):
        rk.save(ThreeWayClassifier(rules, 0.4).fit(*wayward(seed, classes)), path)
        low, high = (rk.load(path).decide(it).astype(float) for it in improved(seed))
        steps.append(high - low)
    assert np.nanmin(steps) == 0 < np.nanmax(steps)


def test_the_cover_gives_back_a_consistent_table():
    X = np.random.default_rng(0).integers(5, size=(300, 4))
    y = np.digitize(X @ [2, 1, 1, 1], [3, 8, 12, 17])
    assert (RuleClassifier(increasing="all", prune=False).fit(X, y).predict(X) == y).all()


def test_probabilities_are_calibrated_on_new_rows():
    rules, new = rk.induce_rules(LOANS, model=rk.Model(**WAYS)), rk.examples.loans(5000, 1)
    good = rules.probabilities(rules.align(new))[:, 2]
    for rows in good < 0.2, (good >= 0.2) & (good < 0.8), good >= 0.8:
        assert good[rows].mean() == pytest.approx(new.concept("good")[rows].mean(), abs=0.07)


def test_noise_gets_no_rules_and_the_median_class():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 5)), rng.choice(3, 300, p=[0.45, 0.15, 0.4])
    classifier = RuleClassifier(increasing="all").fit(X, y)
    assert (len(classifier.rules_), set(classifier.predict(X))) == (0, {1})


def test_default_rules_err_less_than_a_tree_and_the_cover(data):
    rules, cover, tree = np.mean([errors(*as_arrays(it), folds=3)[0] for it in NAMES], axis=0)
    assert rules <= min(cover, tree)


@pytest.fixture
def loans(tmp_path):
    LOANS.to_frame().write_csv(tmp_path / "loans.csv")
    return tmp_path / "loans.csv"


@pytest.mark.parametrize("prune", [True, False])
def test_a_command_a_function_and_an_estimator_agree(cli, loans, tmp_path, prune):
    options, saved = ["--target", "rating", *ORDERS, *FLAGS], tmp_path / "m.json"
    fitted = cli.json("fit", loans, *options, "--output", saved, *["--no-prune"] * (not prune))
    rules = rk.induce_rules(LOANS, model=rk.Model(**WAYS), prune=prune, cross_validate=True)
    assert fitted["rules"] == rules.to_dict()["rules"]
    assert fitted["validation"]["rank_error"] == rules.validation.rank_error > 0
    frame = pd.read_csv(loans)
    y = pd.Series(pd.Categorical(frame.pop("rating"), ["poor", "fair", "good"], ordered=True))
    own = RuleClassifier(**WAYS, prune=prune, ordinal=["defaults", "late", "clean"]).fit(frame, y)
    expected = rules.predict(LOANS)
    assert cli.json("predict", saved, loans)["predictions"] == expected
    assert own.predict(frame).tolist() == rk.load(saved).predict(frame).tolist() == expected
    assert list(map(repr, rk.load(saved).estimator_.rules_)) == list(map(repr, rules))


def test_an_explanation_says_which_rules_speak_against():
    rules, order = rk.induce_rules(LOANS, model=rk.Model(**WAYS)), ["poor", "fair", "good"]
    explanations = rules.explain(LOANS)
    assert any(it.against for it in explanations)
    for it in explanations:
        for rule in it.rules:
            gap = order.index(it.decision) - order.index(rule.decision)
            assert (rule in it.against) == (gap < 0 if rule.operator == "≥" else gap > 0)


def test_dates_can_be_criteria(tmp_path):
    days = np.datetime64("2024-01-01") + np.arange(6)
    table = rk.Table({"since": days, "d": [1, 1, 1, 0, 0, 0]}, target="d")
    rules = rk.induce_rules(table, model=rk.Model(decreasing="since"), prune=False)
    assert repr(rules[0]) == "since ≤ 2024-01-03 → at least 1"
    rk.save(rules, tmp_path / "m.json")
    assert rk.load(tmp_path / "m.json").predict(table).tolist() == [1, 1, 1, 0, 0, 0]


def test_the_selector_and_the_report_take_directions():
    X, y = wayward(0, 3, 60)
    selector = RoughSelector("reduct", increasing="all", preserve="approximations").fit(X, y)
    table, model = rk.Table(X, y), rk.Model(increasing="all")
    assert rk.is_reduct(table, selector.selected_, model, preserve="approximations")
    assert "as good has a lower" in rk.report_html(table, selector.result_, model)


def test_a_union_is_named_by_a_level_or_a_number():
    assert (LOANS.concept(">=fair") == ~LOANS.concept("poor")).all()
    assert (LOANS.concept("≤ Poor") == LOANS.concept("poor")).all()
    prices = rk.Table({"a": [1, 2, 3], "d": [0.5, 1.5, 2.5]}, target="d", numeric="d")
    assert prices.concept(">=1").tolist() == [False, True, True]
    incomes = rk.Table({"a": [1, 2], "d": ["<=50K", ">50K"]}, target="d", ordinal=["<=50K", ">50K"])
    assert incomes.concept("<=50K").tolist() == [True, False]
    assert incomes.concept(">=<=50K").all()


def test_a_numeric_decision_is_ordered_too():
    table = rk.Table(
        {"a": range(30), "b": [0, 1] * 15, "d": np.arange(30) / 7}, target="d", not_id="a"
    )
    found = rk.find_reduct(table, rk.Model(increasing="all"), preserve="approximations")
    assert (found.attributes, found.dependency, found.radii) == (["a"], 1, {})


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("reduce --increasing income", "--ordinal rating=poor,fair,good"),
        ("reduce R --increasing history", "--ordinal history="),
        ("reduce R --increasing all", "--ordinal history="),
        ("reduce R --increasing debt --nominal debt", "--numeric"),
        ("reduce R --increasing debt --decreasing debt", "both --increasing and --decreasing"),
        ("reduce R --increasing debt --decreasing DEBT", "both --increasing and --decreasing"),
        ("reduce R --increasing all --decreasing all", "cannot both be all"),
        ("reduce R --increasing incom", "did you mean 'income'"),
        ("reduce R --increasing rating", "is the decision"),
        ("reduce R --increasing debt --radius debt=3", "takes no radius"),
        ("reduce R --increasing debt --neighborhood V1", "--neighborhood does not go"),
        ("reduce R --increasing debt --preserve entropy", "--preserve entropy does not go"),
        ("reduce R --preserve approximations", "needs --increasing"),
        ("reduce R --increasing debt --inconsistency 0.1", "--inconsistency applies"),
        ("rules R --increasing debt --inconsistency 0.1", "--no-prune"),
        ("rules R --increasing debt --no-prune --inconsistency 10", "a share below 1"),
        ("rules R --inconsistency 0.1", "needs --increasing"),
        ("approximate R --increasing debt --concept fair", "--concept '>=fair'"),
        ("approximate R --increasing debt --concept >=great", "unknown value"),
        ("approximate R --increasing debt --concept >=good --precision 0.9", "--precision"),
        ("approximate --concept >=good", "--ordinal rating="),
        *(
            (f"{command} R --decreasing debt", "--decreasing does not apply")
            for command in ("select", "rank", "compare", "measure", "peaks")
        ),
    ],
)
def test_refusals_name_the_remedy(cli, loans, line, message):
    command, *words = line.replace(" R ", " --ordinal rating=poor,fair,good ").split()
    assert message in cli.refusal(command, loans, "--target", "rating", *words)


def test_inspect_gives_each_direction(cli, loans):
    trends = cli.json("inspect", loans, "--target", "rating", *ORDERS)["trends"]
    assert {name: it["direction"] for name, it in trends.items()} == {
        "income": "increasing",
        "debt": "decreasing",
        "history": "increasing",
        "age": "unclear",
    }
    assert cli.json("inspect", loans, "--target", "rating")["trends"] == {}


def test_a_trend_is_spearmans_correlation_on_the_known_rows():
    X, y = wayward(0, 4)
    found = [it["correlation"] for it in rk.Table(X, y).to_dict()["trends"].values()]
    assert found == pytest.approx([spearmanr(it, y, nan_policy="omit")[0] for it in X.T])


@pytest.mark.parametrize(
    ("size", "share", "rare", "uneven"),
    [(30, 0.5, False, False), (500, 0.05, True, False), (500, 0.3, False, True)],
)
def test_noise_seldom_has_a_trend(size, share, rare, uneven):
    def has_trend(rng):
        X, y = rng.normal(size=(size, 8)), 1 * (np.arange(size) < share * size)
        weights = rng.lognormal(0, 2, size) if uneven else None
        trends = rk.Table(1 * (X > 2) if rare else X, y, weights=weights).to_dict()["trends"]
        return any(it["direction"] != "unclear" for it in trends.values())

    assert np.mean([has_trend(np.random.default_rng(seed)) for seed in range(300)]) <= 0.06
