"""Rules."""

import json
import operator

import numpy as np
import pytest
from generate import parse, random_case

import roughkit as rk

COMPARE = {"≤": operator.le, ">": operator.gt, "=": operator.eq, "≠": operator.ne}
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
        assert rule.certain == (rows <= members)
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


def test_an_uncovered_row_gets_the_nearest_partial_match():
    rules = rk.induce_rules(parse("a,b,d / x,1,n / y,1,p / x,9,p / z,1,p"))
    covered_row, other = rules.explain({"a": ["x", "new"], "b": [1, 1]})
    assert (covered_row.decision, covered_row.partial) == ("n", False)
    assert "partial match" in repr(rules.explain({"a": [None], "b": [None]})[0])
    assert other.decision == rules.predict({"a": ["new"], "b": [1]})[0]
