"""Bireducts."""

import random
from collections import Counter

import naive
import numpy as np
import pytest
from generate import parse, random_case
from test_all_reducts import GOLF, LUKEWARM, TOLERANT

import roughkit as rk


def pairs(bireducts):
    return sorted((it.objects, it.attributes) for it in bireducts)


def test_worked_counts():
    per_set = Counter("".join(a[0] for a in it.attributes) for it in rk.all_bireducts(GOLF))
    expected = "2 o3 t6 h2 w2 ot8 oh4 ow4 th5 tw13 hw5 oth2 otw1 ohw1 thw11"
    assert {f"{key}{count}" for key, count in per_set.items()} == set(expected.split())
    assert rk.list_bireducts(GOLF, epsilon=0.3).count == 37
    assert rk.list_bireducts(GOLF, gamma=True).count == 12
    assert rk.list_bireducts(GOLF, LUKEWARM).count == 35


def test_the_worked_order():
    names = {name[0].upper(): name for name in GOLF.attributes}
    worked = "O 8 W 1 4 7 2 14 10 12 9 T 6 3 13 5 11 H"
    order = [names.get(it) or int(it) - 1 for it in worked.split()]
    found = rk.find_bireduct(GOLF, order)
    assert [x + 1 for x in found.objects] == [1, 2, 5, 7, 8, 9, 10, 11, 13, 14]
    assert found.attributes == ["humidity"]


def test_a_tolerant_decision_and_none():
    found = rk.all_bireducts(parse(TOLERANT), rk.Model(radius=dict.fromkeys("abd", 1)))
    assert pairs(found) == [([0, 1, 2], ["a"]), ([0, 1, 3], []), ([1, 2], [])]
    without = parse(TOLERANT, target=None, exclude="d")
    assert rk.list_bireducts(without, rk.Model(radius=dict.fromkeys("ab", 1))).count == 11


SMALL = [seed for seed in range(5000, 5090) if len(random_case(seed, rows=(2, 6))[0]) <= 8]


@pytest.mark.parametrize("seed", SMALL)
def test_listings_agree_with_brute_force(seed):
    table, model, system = random_case(seed, rows=(2, 6), width=(1, 3), joint=False)
    columns, rng = naive.subsets(system.attributes), random.Random(seed)
    cases = [(sorted(x), sorted(b)) for x in naive.subsets(system.objects) for b in columns]
    expected = sorted(case for case in cases if system.is_bireduct(*case))
    assert pairs(rk.all_bireducts(table, model)) == expected
    large = [case for case in expected if 4 * len(case[0]) >= 3 * len(table)]
    assert pairs(rk.all_bireducts(table, model, epsilon=0.25)) == large
    regions = [b for b in columns if all(system.positive(b - {a}) < system.positive(b) for a in b)]
    gammas = sorted((sorted(system.positive(b)), sorted(b)) for b in regions)
    assert pairs(rk.all_bireducts(table, model, gamma=True)) == gammas
    for case in rng.choices(cases, k=10) + expected[:5]:
        assert rk.is_bireduct(table, *case, model) == (case in expected)


@pytest.mark.parametrize("seed", range(6000, 6080))
def test_walks_and_samples_agree_with_the_definition(seed):
    table, model, system = random_case(seed, joint=False)
    order = [*system.objects, *system.attributes]
    random.Random(seed).shuffle(order)
    found = rk.find_bireduct(table, order, model)
    assert (set(found.objects), set(found.attributes)) == system.walk(order)
    epsilon = [None, 0.3][seed % 2]
    for it in rk.sample_bireducts(table, model, sample=4, epsilon=epsilon, seed=seed):
        assert system.is_bireduct(it.objects, it.attributes)
        assert len(it.objects) >= (1 - (epsilon or 1)) * len(table) - 1e-9


@pytest.mark.parametrize("nominal", [None, "all"])
def test_samples_are_seeded_varied_and_point_at_wrong_labels(nominal):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 4, (5000, 12)) + (0 if nominal else rng.normal(0, 0.1, (5000, 12)))
    y = (X[:, :7] > 1.5).sum(axis=1) > 3
    table = rk.Table(X, y, nominal=nominal)
    found = rk.sample_bireducts(table, sample=30, jobs=2)
    assert pairs(found) == pairs(rk.sample_bireducts(table, sample=30, jobs=1))
    assert pairs(found) != pairs(rk.sample_bireducts(table, sample=30, seed=1))
    assert len({tuple(it.attributes) for it in found}) > 10
    assert np.median([len(it.objects) for it in found]) > 3500
    assert all(rk.is_bireduct(table, it.objects, it.attributes) for it in found)
    y = X[:, 0] > 1.5
    y[:10] ^= True
    assert set(rk.sample_bireducts(rk.Table(X, y, nominal=nominal)).left_out) == set(range(10))


def test_commands(cli, write):
    path = write("a,b,class / 0,0,n / 1,0,p / 1,1,n")
    everything = cli.json("bireducts", path, "--all")
    assert (everything["count"], everything["complete"]) == (5, True)
    assert everything["bireducts"][0] == {"objects": [0, 2], "attributes": []}
    assert not cli.json("bireducts", path, "--all", "--limit", 2)["complete"]
    assert all(it in everything["bireducts"] for it in cli.json("bireducts", path)["bireducts"])
    walked = cli.json("bireducts", path, "--order", "b,#1,#0,a,#2")["bireducts"]
    assert walked == [{"objects": [0, 1], "attributes": ["a"]}]
    assert "lacks 'a', #2" in cli.refusal("bireducts", path, "--order", "b,#1,#0")
    assert "#1 comes twice" in cli.refusal("bireducts", path, "--order", "b,#1,#1")
    assert "per-attribute" in cli.refusal("bireducts", path, "--metric", "euclidean")
