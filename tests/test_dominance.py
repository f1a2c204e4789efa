"""Dominance: approximations, reducts, bireducts and VC-DomLEM, by definition and known answers."""

import json
import random

import numpy as np
import pytest
from naive_dominance import Ordered

import roughkit as rk
from roughkit._engine.index import NeighborhoodIndex

SEMANTICS = ["unknown", "any", "value"]
CRITERIA = ["discernibility", "dependency", "approximations"]
PUBLIC = ["windsor", "windsor-missing", "car", "esl", "swd", "cpu", "buses", "students"]


def case(seed, missing, size=14, theta=0, *, radius=True, weighted=False):
    """A random table with its model, and the same for the naive version."""
    rng = random.Random(seed)
    ways = {"a": rng.choice([1, -1])} | {it: rng.choice([1, 1, -1, 0]) for it in "bce"}
    gaps, rows = rng.choice([0, 0.1, 0.3]), []
    for x in range(size):
        row = {a: rng.randrange(4) for a in ways}
        total = sum(ways[a] * (v - 1.5) for a, v in row.items()) / 2 + rng.gauss(0, 0.7)
        row = {a: None if x and rng.random() < gaps else v for a, v in row.items()}
        rows.append(row | {"d": max(-2, min(2, round(total)))})
    others = [a for a in ways if not ways[a]]
    radii = {a: 1 for a in others if radius and rng.random() < 0.5}
    weights = [rng.randint(1, 4) for _ in rows] if weighted else None
    table = rk.Table(
        {name: [row[name] for row in rows] for name in rows[0]},
        target="d",
        nominal=[a for a in others if a not in radii],
        weights=weights,
    )
    model = rk.Model(
        missing=missing,
        radius=radii,
        increasing=[a for a in ways if ways[a] > 0],
        decreasing=[a for a in ways if ways[a] < 0],
        inconsistency=theta,
    )
    return table, model, Ordered(rows, ways, missing, radii, theta, weights)


def name(side, t):
    return f"{'>=' if side > 0 else '<='}{t}"


@pytest.mark.parametrize("missing", SEMANTICS)
@pytest.mark.parametrize("seed", range(12))
def test_approximations_follow_the_definition(seed, missing):
    table, model, naive = case(seed, missing, 30, [0, 0.1, 0.25][seed % 3], weighted=seed % 2)
    for attributes in "abce", "bc", "":
        space = rk.granulate(table, list(attributes), model)
        found = rk.check_monotonicity(table, list(attributes), model)
        for (side, t), sizes in zip(naive.unions, found.unions, strict=True):
            lower = naive.lower(side, t, attributes)
            upper = naive.everyone - naive.lower(-side, t - side, attributes)
            approximation = space.approximate(table.concept(name(side, t)))
            assert (approximation.lower, approximation.upper) == (lower, upper)
            assert (sizes.union, sizes.lower, sizes.upper) == (
                name(side, t),
                len(lower),
                len(upper),
            )
        share = naive.mass(naive.consistent(attributes)) / naive.mass(naive.everyone)
        assert space.dependency() == found.dependency == pytest.approx(share)
        assert space[3] == naive.cone(1, 3, attributes)


@pytest.mark.parametrize("missing", SEMANTICS)
@pytest.mark.parametrize("seed", range(8))
def test_the_worst_rows_come_first_with_their_witnesses(seed, missing):
    table, model, naive = case(seed, missing, 40)
    conflicts, found = naive.conflicts(naive.ways), rk.check_monotonicity(table, model=model)
    partners = {x: [y for z, y in conflicts if z == x] for x, _ in sorted(conflicts)}
    assert [it.row for it in found.violations] == sorted(partners, key=lambda x: -len(partners[x]))
    for it in found.violations:
        assert (it.conflicts, it.witness in partners[it.row]) == (len(partners[it.row]), True)
        gaps = [abs(naive.rows[y]["d"] - it.label) for y in partners[it.row]]
        assert it.missing == [a for a in naive.ways if naive.rows[it.row][a] is None]
        assert abs(it.witness_label - it.label) == max(gaps)


@pytest.mark.parametrize("preserve", CRITERIA)
@pytest.mark.parametrize("missing", SEMANTICS)
@pytest.mark.parametrize("seed", range(12))
def test_reducts_follow_the_definition(seed, missing, preserve):
    table, model, naive = case(seed, missing, 6 + seed, weighted=seed % 3 == 0)
    reducts, options = naive.reducts(preserve), {"model": model, "preserve": preserve}
    assert set(map(frozenset, rk.all_reducts(table, **options))) == reducts
    one, costs = rk.find_reduct(table, **options), {"a": 5, "b": 1, "c": 3, "e": 2}
    assert frozenset(one.attributes) in reducts
    assert set(one.core) == frozenset.intersection(*reducts)
    assert one.dependency == pytest.approx(
        naive.mass(naive.consistent(one.attributes)) / naive.mass(naive.everyone)
    )
    assert set(one.witnesses) == set(one.attributes)
    for a, pair in one.witnesses.items():
        assert pair in naive.conflicts(set(one.attributes) - {a}) - naive.conflicts(one.attributes)
    assert rk.shortest_reduct(table, **options).cost == min(map(len, reducts))
    cheapest = min(sum(costs[a] for a in it) for it in reducts)
    assert rk.shortest_reduct(table, costs=costs, **options).cost == cheapest
    for attributes in naive.subsets()[::3]:
        assert rk.is_reduct(table, attributes, **options) == (attributes in reducts)


@pytest.mark.parametrize("preserve", CRITERIA)
@pytest.mark.parametrize("seed", range(6))
def test_an_epsilon_reduct_loses_at_most_its_share(seed, preserve):
    table, model, naive = case(seed, "unknown", 20)

    def score(attributes):
        kept = naive.kept(preserve, attributes)
        if preserve == "approximations":
            return sum(map(len, kept))
        return len(kept) if preserve == "dependency" else -len(kept)

    goal = score("abce") - (score("abce") - score("")) / 4
    chosen = set(rk.find_reduct(table, model, preserve=preserve, epsilon=0.25).attributes)
    assert score(chosen) >= goal > max((score(chosen - {a}) for a in chosen), default=-np.inf)


@pytest.mark.parametrize("missing", SEMANTICS)
@pytest.mark.parametrize("seed", range(8))
def test_bireducts_are_the_largest_monotone_parts(seed, missing):
    table, model, naive = case(seed, missing, 7)
    expected = naive.bireducts()

    def keys(found):
        return {(frozenset(it.objects), frozenset(it.attributes)) for it in found}

    order = random.Random(seed).sample([*range(7), *"abce"], 11)
    assert keys(rk.list_bireducts(table, model)) == expected
    assert keys(rk.sample_bireducts(table, model, sample=5)) <= expected
    assert keys([rk.find_bireduct(table, order, model)]) <= expected
    assert all(rk.is_bireduct(table, *it, model) for it in expected)


def covers(rules, table):
    """Each rule's conclusion, its attributes in turn, and the rows that it covers."""
    return [
        (
            {"≥": 1, "≤": -1}[rule.operator],
            rule.decision,
            list(dict.fromkeys(it.attribute for it in rule.conditions)),
            set(np.flatnonzero(rows).tolist()),
        )
        for rule, rows in zip(rules, rules.covering(rules.align(table)), strict=True)
    ]


@pytest.mark.parametrize("missing", SEMANTICS)
@pytest.mark.parametrize("seed", range(24))
def test_the_cover_is_vc_domlem(seed, missing):
    table, model, naive = case(seed, missing, 30, [0, 0.1, 0.25][seed % 3], radius=False)
    expected = [(side, t, list(it), naive.covered(side, it)) for side, t, it in naive.rules()]
    assert covers(rk.induce_rules(table, model=model, prune=False), table) == expected


@pytest.mark.parametrize("missing", SEMANTICS)
@pytest.mark.parametrize("seed", range(16))
def test_rules_with_radii_and_weights_cover_each_lower_approximation(seed, missing):
    table, model, naive = case(seed, missing, 30, [0, 0.1][seed % 2], weighted=True)
    found = covers(rk.induce_rules(table, model=model, prune=False), table)
    for side, t in naive.unions:
        implying = [rows for way, s, _, rows in found if way == side and side * (s - t) >= 0]
        assert naive.lower(side, t, naive.ways) <= set().union(*implying)
    for side, t, _, rows in found:
        outside = naive.everyone - naive.members(side, t)
        assert naive.mass(rows & outside) <= naive.theta * naive.mass(outside)


@pytest.mark.parametrize("missing", SEMANTICS)
@pytest.mark.parametrize("is_sorted", [False, True])
def test_many_row_blocks_give_the_answers_of_all_pairs(missing, is_sorted, monkeypatch):
    monkeypatch.setattr(NeighborhoodIndex, "is_worth_a_tree", lambda _, a, *__: is_sorted and a > 0)
    rng, size = np.random.default_rng(0), 5000
    X = rng.normal(size=(size, 7)).round(2)
    y = np.digitize(X[:, :3].sum(axis=1) + rng.normal(size=size) / 9, [-1, 0, 1])
    X[rng.random(X.shape) < 0.001] = np.nan
    table, model = (
        rk.Table(X * [1, -1, 1, 1, 1, 1, 1], y),
        rk.Model(increasing="all", decreasing="x1", missing=missing),
    )

    def conflicts(names):
        up, down = y[None] < y[:, None], y[None] > y[:, None]
        for line in X.T[table.locate(names)]:
            u, v = np.isnan(line)[:, None], np.isnan(line)[None]
            loose = {"unknown": u, "any": u | v, "value": u & v}[missing]
            up, down = (
                up & (loose | (line >= line[:, None])),
                down & (loose | (line <= line[:, None])),
            )
        return (up | down).sum(axis=1)

    whole, reduct = conflicts(table.attributes), rk.find_reduct(table, model)
    assert (conflicts(reduct.attributes) == whole).all()
    assert reduct.dependency == np.mean(whole == 0)
    worst = rk.check_monotonicity(table, model=model).violations
    assert [it.conflicts for it in worst] == sorted(whole[whole > 0])[::-1][:100]


@pytest.mark.parametrize("table_name", PUBLIC)
def test_known_answers(data, table_name):
    known = json.loads((data / "ordered" / "answers.json").read_text())[table_name]
    table = rk.read_table(
        data / "ordered" / f"{table_name}.csv",
        "class",
        ordinal=known["ordinal"] | {"class": known["classes"]},
        exclude=["bus"] * (table_name == "buses"),
    )
    for answer in known["answers"]:
        model = rk.Model(
            **{it: known[it] for it in ("increasing", "decreasing")},
            **{it: answer[it] for it in ("inconsistency", "missing")},
        )
        found = rk.check_monotonicity(table, model=model)
        assert {it.union: it.lower for it in found.unions} == answer["lower_sizes"]
        assert found.dependency * len(table) == pytest.approx(answer["consistent"])
        for preserve in "dependency", "approximations":
            if reducts := answer.get(f"{preserve}_reducts"):
                assert sorted(rk.all_reducts(table, model, preserve=preserve)) == sorted(reducts)
        rules = rk.induce_rules(table, model=model, prune=False)
        assert [sum(it.operator == way for it in rules) for way in "≥≤"] == answer["rules_up_down"]
        texts = [
            f"{' & '.join(map(str, it.conditions))} => class {it.operator} {it.decision}"
            for it in rules
        ]
        texts = [it.replace("≥", ">=").replace("≤", "<=") for it in texts]
        assert texts == answer.get("rules", texts)
