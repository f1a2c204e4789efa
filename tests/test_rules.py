"""Rules."""

import json
import operator

import numpy as np
import pytest
from generate import parse, random_case

import roughkit as rk

COMPARE = {"≤": operator.le, ">": operator.gt, "=": operator.eq, "≠": operator.ne}
COMPARE |= {
    "in": lambda a, b: a in b,
    "not in": lambda a, b: a not in b,
    "between": lambda a, b: b[0] < a <= b[1],
}
WITH_CLASSES = [
    s for s in range(9000, 9100) if (it := random_case(s)[2]).target and "d" not in it.radii
]


def covered(system, conditions):
    def meets(x, it):
        value = system.columns[it.attribute][x]
        if it.operator == "is missing":
            return value is None
        if value is None:
            return system.missing[it.attribute] == "any"
        return COMPARE[it.operator](value, it.value)

    return {x for x in system.objects if all(meets(x, it) for it in conditions)}


@pytest.mark.parametrize("prune", [False, True])
@pytest.mark.parametrize("seed", WITH_CLASSES)
def test_rules_say_the_truth_and_certain_ones_have_no_spare_condition(seed, prune):
    table, model, system = random_case(seed, rows=(2, 150))
    if not table.target or table.column("d").numeric:
        table, model, system = random_case(seed)
    explained = set()
    for rule in rk.induce_rules(table, model=model, prune=prune):
        members = {x for x in system.objects if system.columns["d"][x] == rule.decision}
        rows = covered(system, rule.conditions)
        assert (rule.support, rule.confidence) == (
            len(rows & members),
            len(rows & members) / len(rows),
        )
        is_plain = model.delta is None and not any(
            it.radius is not None or it.lists_values for it in model.by_column().values()
        )
        assert rule.certain == (rows <= members) if is_plain else rule.certain <= (rows <= members)
        assert rule.recall == len(rows & members) / len(members)
        assert rule.lift == pytest.approx(rule.confidence * len(table) / len(members))
        for spare in rule.conditions if rule.certain else ():
            assert not covered(system, [it for it in rule.conditions if it is not spare]) <= members
        explained |= rows & members
    assert prune or explained == set(system.objects)


def test_one_attribute_gives_two_rules_that_print_and_export(cli, write, tmp_path):
    assert list(map(repr, rk.induce_rules(parse("a,b,d / x,0,n / y,0,p")))) == [
        "a = x → n",
        "a = y → p",
    ]
    path = write("a,b,class / x,0,n / y,0,p")
    for name, start in {
        "r.txt": "a = x → n",
        "r.csv": "conditions,decision,support",
        "r.json": "{",
    }.items():
        found = cli.json("rules", path, "--reduct", "--output", tmp_path / name)
        assert (tmp_path / name).read_text("utf-8").startswith(start)
    assert json.loads((tmp_path / "r.json").read_text()) == found
    assert found["rules"][0]["conditions"] == [{"attribute": "a", "operator": "=", "value": "x"}]


def test_noise_does_not_become_rules_but_a_threshold_does():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 10)).round(1)
    assert "0 rules" in repr(rk.induce_rules(rk.Table(X, rng.integers(0, 2, 1000))))
    rules = rk.induce_rules(rk.Table(X, (X[:, 2] > 0.6) ^ (rng.random(1000) < 0.05)))
    assert list(map(repr, rules)) == ["x2 ≤ 0.65 → False", "x2 > 0.65 → True"]


@pytest.mark.parametrize("count", [1, 10, 11, 600])
def test_long_results_say_how_many_are_hidden(count):
    table = rk.Table({"a": range(count), "d": range(count)}, target="d", nominal="all", not_id="a")
    shown = repr(rk.induce_rules(table, prune=False))
    assert shown.count("→") == min(count, 25)
    assert ("575 weaker rules hidden" in shown) == (count == 600)


def test_rules_of_a_bireduct_are_certain_on_its_rows():
    golf = rk.examples.golf()
    bireduct = rk.sample_bireducts(golf)[0]
    rules = rk.induce_rules(golf, bireduct, prune=False)
    assert rules.rows == len(bireduct.objects)
    assert all(rule.certain for rule in rules)


def test_an_explanation_cites_only_rules_that_apply():
    rules = rk.induce_rules(parse("a,b,d / x,1,n / y,1,p / x,9,p / z,1,p"))
    own, other, blank = rules.explain({"a": ["x", "x", None], "b": [1, None, None]})
    assert (own.decision, own.partial, own.rules) == ("n", False, [rules[0]])
    assert (other.decision, other.partial, other.rules) == ("p", True, [])
    assert (blank.decision, blank.rules) == (None, [])
    assert rules.predict({"a": [None], "b": [None]}) == [None]


def risky(size, seed=0):
    rng = np.random.default_rng(seed)
    age, ascites = rng.integers(20, 80, size), rng.integers(2, size=size)
    grade = rng.choice(list("ABCDEF"), size)
    odds = (
        -5
        + 2 * ((age > 30) & (age <= 50))
        + 1.5 * (ascites == 0)
        + 1.5 * np.isin(grade, ["A", "B"])
    )
    ill = rng.random(size) < 1 / (1 + np.exp(-odds))
    return {"age": age, "ascites": ascites, "grade": grade, "noise": rng.random(size), "ill": ill}


def test_rules_read_naturally_cover_a_rare_class_and_are_calibrated():
    rules, new = rk.induce_rules(rk.Table(risky(20_000), target="ill")), risky(20_000, 1)
    assert {"30 < age ≤ 50", "ascites = 0", "grade not in {A, B}"} <= {
        str(it) for rule in rules for it in rule.conditions
    }
    assert {it.decision for it in rules} == {False, True}
    assert len(rules) <= 12
    assert all(it.lift > 1 for it in rules)
    p = rules.probabilities(rules.align(new))[:, 1]
    for part in np.array_split(np.argsort(p, kind="stable"), 5):
        assert new["ill"][part].mean() == pytest.approx(p[part].mean(), abs=0.02)


def test_an_exclusive_or_is_found():
    X = np.random.default_rng(0).choice(["a", "b"], (400, 12))
    rules = rk.induce_rules(rk.Table(X, X[:, 3] == X[:, 7]))
    assert rules.attributes == ["x3", "x7"]
    assert rules.predict(X) == (X[:, 3] == X[:, 7]).tolist()


@pytest.mark.parametrize("visits", [1, 10])
def test_noise_gives_no_rule_in_19_runs_of_20(visits):
    def count(seed):
        rng, groups = np.random.default_rng(seed), np.arange(300) // visits
        X = rng.normal(size=(300, 10))[groups] + rng.normal(size=(300, 10)) / 10
        y = rng.random(300)[groups] < 0.3
        return len(rk.induce_rules(rk.Table(X, y), group=visits > 1 and groups))

    assert sum(count(seed) > 0 for seed in range(200)) <= 10


@pytest.mark.parametrize("prune", [False, True])
def test_the_limits_hold(prune):
    table = rk.Table(risky(600), target="ill")
    rules = rk.induce_rules(table, prune=prune, max_rules=3, max_conditions=2, min_support=15)
    assert 1 <= len(rules) <= 3
    assert all(len(it.conditions) <= 2 and it.support >= 15 for it in rules)


def test_held_out_figures_agree_with_a_count_by_hand():
    from sklearn.metrics import roc_auc_score

    table, new = rk.Table(risky(3000), target="ill"), risky(2000, 1)
    rules = rk.induce_rules(table, test=new)
    found, guesses, ill = rules.validation, np.array(rules.predict(new)), new["ill"]
    assert found.confusion[True][False] == np.sum(ill & ~guesses)
    assert found.sensitivity[True] == guesses[ill].mean()
    assert found.specificity[True] == (~guesses[~ill]).mean()
    assert found.auc == pytest.approx(
        roc_auc_score(ill, rules.probabilities(rules.align(new))[:, 1])
    )
    for rule, own in zip(rules, found.rules, strict=True):
        rows = np.array(
            [
                all(COMPARE[it.operator](new[it.attribute][x], it.value) for it in rule.conditions)
                for x in range(2000)
            ]
        )
        members = ill == rule.decision
        assert (own.confidence, own.recall) == (members[rows].mean(), rows[members].mean())
        assert own.interval[0] <= own.confidence <= own.interval[1]
    by_folds = rk.induce_rules(table, cross_validate=True).validation
    assert by_folds.auc == pytest.approx(found.auc, abs=0.04)


def test_a_cover_of_noise_is_certain_in_sample_but_not_held_out():
    rng = np.random.default_rng(0)
    table = rk.Table(rng.normal(size=(200, 4)), rng.integers(2, size=200))
    rules = rk.induce_rules(table, prune=False, cross_validate=True)
    assert all(it.certain for it in rules)
    assert rules.validation.balanced_accuracy < 0.6
    assert "in-sample" in repr(rules)


def test_conditions_use_stated_tolerances():
    table = parse("t,d / hot,n / mild,n / cool,p / cold,p")
    model = rk.Model(tolerances={"t": {"similar": [["hot", "mild"], ["mild", "cool"]]}})
    found = {it.premise(): it.certain for it in rk.induce_rules(table, model=model)}
    assert found == {"t in {hot, mild}": True, "t = cold": True, "t in {cool, mild}": False}
    table = parse("x,d / 1,n / 2,n / 5,p / 6,p")
    for radius, certain in (2, True), (3, False):
        rules = rk.induce_rules(table, model=rk.Model(radius={"x": radius}))
        assert [it.certain for it in rules] == [certain] * 2
