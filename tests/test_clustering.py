"""Similarity-based granules."""

import csv
import itertools
import math
import random

import numpy as np
import pytest
from generate import random_case

import roughkit as rk
from roughkit.relations import tree

VALUES = [0, 1, 2, 3, 4, 9, 10, 20]
POINTS = rk.Table({"x": VALUES})


def partitions(size):
    labelings = [[]]
    for _ in range(size):
        labelings = [
            [*own, label] for own in labelings for label in range(max(own, default=-1) + 2)
        ]
    return labelings


def naive_cost(signs, labels):
    return sum(
        sign == (-1 if labels[x] == labels[y] else 1) for (x, y), sign in signs.items() if x < y
    )


def naive_signs(system, numeric, similar, different, power):
    signs = {}
    for (i, x), (j, y) in itertools.permutations(enumerate(system.objects), 2):
        steps = []
        for a in system.attributes:
            known = [v for v in (system.columns[a][z] for z in system.objects) if v is not None]
            u, v = system.columns[a][x], system.columns[a][y]
            if None not in (u, v):
                steps.append(
                    abs(u - v) / (max(known) - min(known) or 1) if a in numeric else u != v
                )
        distance = (
            (sum(step**power for step in steps) / len(steps)) ** (1 / power) if steps else math.nan
        )
        signs[i, j] = (distance <= similar * (1 + 1e-9)) - (distance > different * (1 + 1e-9))
    return signs


def check(found, signs):
    """The cost is true, no single move lowers it, and the representatives follow their rule."""
    labels, objects = found.labels.tolist(), found.universe
    assert found.cost == naive_cost(signs, labels)
    assert list(dict.fromkeys(labels)) == list(range(max(labels) + 1))
    fellows = [
        [signs[x, y] for y, other in enumerate(labels) if other == own and y != x]
        for x, own in enumerate(labels)
    ]
    for x, own in enumerate(fellows):
        assert sum(own) > 0 or not own
        for label in set(labels):
            assert sum(signs[x, y] for y, it in enumerate(labels) if it == label and y != x) <= sum(
                own
            )
    ranks = [
        (it.count(1) ** 2 - it.count(-1) ** 2) / (it.count(1) + it.count(-1) + 1) for it in fellows
    ]
    assert found.ranks.tolist() == ranks
    for granule in found.granules:
        taken = []
        for x in sorted(map(objects.index, granule.members), key=lambda x: (-ranks[x], x)):
            taken += [x] * all(signs[x, y] != 1 for y in taken)
        assert granule.representatives == [objects[x] for x in taken]


def test_the_least_cost_of_a_broken_triangle():
    assert (
        rk.cluster(
            rk.PartialTolerance.from_pairs([("A", "B", 1), ("A", "C", 1), ("B", "C", -1)])
        ).cost
        == 1
    )


@pytest.mark.parametrize(
    ("similar", "different", "cost", "ranks", "representatives"),
    [
        (0.05, 0.2, 0, [1 / 2, 4 / 3, 4 / 3, 4 / 3, 1 / 2], [1, 3]),
        (0.1, 0.15, 1, [3 / 4, 9 / 4, 16 / 5, 9 / 4, 3 / 4], [2]),
    ],
)
def test_worked_points(similar, different, cost, ranks, representatives):
    found = rk.cluster(POINTS, similar=similar, different=different)
    assert ([it.members for it in found.granules], found.singletons) == (
        [[0, 1, 2, 3, 4], [5, 6]],
        [7],
    )
    assert (found.cost, found.ranks[:5].tolist()) == (cost, ranks)
    assert found.granules[0].representatives == representatives
    assert found.granules[0].intension == {"x": representatives[0]}
    assert found.assign({"x": [2.5, 9.5, 15, 20, None]}) == [0, 1, None, None, None]


@pytest.mark.parametrize("seed", range(24))
def test_small_partial_tolerances_are_solved_optimally(seed):
    rng = random.Random(seed)
    size, marks = rng.randint(2, 8), [[1, -1], [1, 0, -1], [1, 1, 0, 0, -1]][seed % 3]
    matrix = np.triu([[rng.choice(marks) for _ in range(size)] for _ in range(size)], 1)
    matrix += matrix.T
    signs = {pair: matrix[pair] for pair in itertools.permutations(range(size), 2)}
    forms = [
        rk.PartialTolerance.from_matrix(matrix),
        rk.PartialTolerance.from_pairs([(*pair, sign) for pair, sign in signs.items()]),
        rk.PartialTolerance.from_graph(np.argwhere(matrix == 1), size),
    ]
    found = rk.cluster(forms[2 if seed % 3 == 0 else seed % 2], seed=seed)
    check(found, signs)
    assert found.cost == min(naive_cost(signs, labels) for labels in partitions(size))


@pytest.mark.parametrize("seed", range(8000, 8040))
def test_tables_agree_with_the_definition(seed, monkeypatch):
    monkeypatch.setattr(tree, "_LEAF", 2)
    table, _, system = random_case(seed, rows=(2, 7) if seed % 2 else (10, 30), width=(2, 5))
    if not table.attributes:
        return
    similar, different = sorted(random.Random(seed).choices([0, 0.1, 0.2, 0.25, 0.4, 0.5], k=2))
    power = 1 + seed % 4 // 2
    found = rk.cluster(
        table, similar=similar, different=different, distance=["gower", "rms"][power - 1]
    )
    signs = naive_signs(system, system.radii, similar, different, power)
    check(found, signs)
    if len(table) <= 8:
        assert found.cost == min(naive_cost(signs, labels) for labels in partitions(len(table)))


def test_both_pairs_for_one_set_and_for_many():
    found = rk.cluster(POINTS, similar=0.05, different=0.2)
    masks = np.array(list(itertools.product([False, True], repeat=8)))
    for through in (False, True):
        asked = [set(it.representatives if through else it.members) for it in found.granules]
        for mask, lower, upper in zip(
            masks, *found.approximate_many(masks, representatives=through), strict=True
        ):
            concept = set(np.flatnonzero(mask).tolist())
            assert (lower.tolist(), upper.tolist()) == (
                [it <= concept for it in asked],
                [bool(it & concept) for it in asked],
            )
            for side, flags in ((found.lower, lower), (found.upper, upper)):
                members = (it.members for it in itertools.compress(found.granules, flags))
                assert side(concept, representatives=through) == set().union(*members)


def test_the_axioms_hold_but_for_duality_and_inclusion():
    pairs = [("a", "b", 1), ("c", "d", 1)]
    found = rk.cluster(rk.PartialTolerance.from_pairs(pairs, "abcde"))
    report = rk.check_laws(found, representatives=True)
    assert [it.name for it in report if it.name.startswith("axiom") and not it] == ["axiom X"]
    for name in [
        "lower monotonicity",
        "upper monotonicity",
        "lower normality",
        "upper normality",
        "weak inclusion",
        "definable sets",
    ]:
        assert report[name]
    assert not report["duality"]
    chain = rk.cluster(rk.PartialTolerance.from_pairs([("a", "b", 1), ("b", "c", 1)]))
    assert chain.lower({"a", "b"}, representatives=True) == {"a", "b", "c"}
    assert rk.check_laws(chain)["lower inclusion"]


def test_the_public_graphs_are_solved_optimally(data):
    for row in csv.DictReader((data / "graphs" / "best.csv").read_text().splitlines()):
        graph = rk.PartialTolerance.read(data / "graphs" / f"{row['instance']}.gr.gz")
        assert rk.cluster(graph).cost == int(row["best_cost"]), row["instance"]


@pytest.mark.parametrize("name", ["adult.csv.gz", "horse-colic.csv", "letter.csv.gz"])
def test_default_thresholds_give_useful_granules(data, name):
    found = rk.cluster(rk.read_table(data / "tables" / name, target="class"))
    assert len(found.singletons) < len(found) / 5
    assert np.bincount(found.labels).max() <= len(found) / 3


def test_the_seed_decides_and_more_time_does_no_harm():
    table = rk.Table(np.random.default_rng(0).random((1500, 2)))
    first, second = (rk.cluster(table, seed=3, jobs=jobs) for jobs in (1, 2))
    assert first.labels.tolist() == second.labels.tolist()
    assert rk.cluster(table, seed=3, time_limit=1e-9).cost >= first.cost


def test_thresholds_that_cannot_fit_are_refused_with_one_that_would(monkeypatch):
    monkeypatch.setattr("roughkit.clustering.rows.memory_limit", lambda: 1e7)
    table = rk.Table(np.random.default_rng(0).random((3000, 2)))
    with pytest.raises(rk.InputError, match="would fit") as caught:
        rk.cluster(table, similar=0.4, different=0.5)
    assert rk.cluster(table, similar=float(str(caught.value).split("`")[-2].split("=")[1])).granules


def test_commands(cli, write, tmp_path):
    path, levels = (
        write("x / " + " / ".join(map(str, VALUES))),
        ["--similar", 0.05, "--different", 0.2],
    )
    found = cli.json("cluster", path, *levels, "--output", tmp_path / "out.csv")
    assert (found["labels"], found["singletons"]) == ([0, 0, 0, 0, 0, 1, 1, 2], [7])
    lines = (tmp_path / "out.csv").read_text().split()
    assert (lines[0], lines[2], lines[-1]) == ("x,granule,representative", "1,0,true", "20,,false")
    pairs = cli.json("approximate", path, *levels, "--objects", "1,3,6")
    assert (pairs["lower"], pairs["representatives"]["lower"], pairs["upper_difference"]) == (
        [],
        [0, 1, 2, 3, 4],
        2,
    )
    assert cli.json("cluster", write("c hi / p cep 4 2 / 1 2 / 2 1", "g.gr"))["labels"] == [
        0,
        0,
        1,
        2,
    ]
    assert cli.json("cluster", write("a,b,+1 / b,c,-1 / d", "p.csv"), "--relation")[
        "singletons"
    ] == ["c", "d"]
    assert "above different" in cli.refusal("cluster", path, "--similar", 0.5, "--different", 0.1)
    assert "line 3: 'b' and 'a' are marked the other way on line 1" in cli.refusal(
        "cluster", write("a,b,+ / b,c,+ / b,a,-"), "--relation"
    )
    assert "line 3" in cli.refusal("cluster", write("p cep 3 2 / 1 2 / 2 4", "g.gr"))
