"""Uncertainty, the three distances, and the criteria built on them."""

import itertools
import math
import random

import numpy as np
import pytest
from generate import random_case, random_relation
from pytest import approx  # noqa: PT013
from test_spaces import granules, storage  # noqa: F401

import roughkit as rk

POINTS = rk.Table(np.array([[1, 1], [2, 2], [3, 6], [4, 7], [8, 8]]))
UNIT = rk.Model(radius={"x0": 1, "x1": 1})
P, Q = rk.granulate(POINTS, model=UNIT), rk.granulate(POINTS, ["x0"], UNIT)


def naive_boundary(space, mu, levels=(0, 1)):
    low, high = levels
    return {
        x for x, g in space.items() if any(mu[y] < high for y in g) and any(mu[y] > low for y in g)
    }


def naive_distances(p, q, mu, levels=(0, 1)):
    n = len(p)
    spaces = sum(mu[y] for x in p for y in p[x] ^ q[x]) / n**2
    return spaces, sum(
        mu[x] for x in naive_boundary(p, mu, levels) ^ naive_boundary(q, mu, levels)
    ) / n


def naive_measures(p, q, mu):
    n = len(p)
    lower = sum(all(mu[y] == 1 for y in g) for g in p.values())
    upper = sum(any(mu[y] > 0 for y in g) for g in p.values())
    entropy = -sum(math.log2(len(g) / n) for g in p.values()) / n
    means = [sum(mu[y] for y in g) / len(g) for g in p.values()]
    pairs = [1 - abs(mu[x] - mu[y]) for x in p for y in p[x] - {x}]
    roughness = 1 - lower / upper if upper else 0
    return {
        "entropy": entropy,
        "rough_entropy": math.log2(n) - entropy,
        "granularity": sum(map(len, p.values())) / n**2,
        "roughness": roughness,
        "entropy_roughness": roughness * (math.log2(n) - entropy),
        "fuzziness": 4 / n * sum(m * (1 - m) for m in means),
        "fuzzy_granularity": naive_distances(p, {x: {x} for x in p}, mu)[0],
        "information": naive_distances(p, {x: set(p) for x in p}, mu)[0],
        "consistency": sum(pairs) / len(pairs) if pairs else 1,
        **dict(
            zip(["space_distance", "boundary_distance"], naive_distances(p, q, mu), strict=True)
        ),
    }


def random_degrees(objects, rng):
    choices = rng.choice([[0, 1], [0, 0, 0.2, 0.7, 1, 1]])
    return {x: rng.choice(choices) for x in objects}


def test_worked_values_without_a_concept():
    assert [P[x] for x in P] == [{0, 1}, {0, 1}, {2, 3}, {2, 3}, {4}]
    found = [(it.entropy, it.rough_entropy) for it in map(rk.uncertainty, (P, Q))]
    assert np.round(found, 4).tolist() == [[1.5219, 0.8], [1.2879, 1.034]]
    assert rk.granule_distance(Q, Q[1], Q[2]) == 2 / 5
    assert rk.granule_distance(Q, Q[1], Q[2], relative=True) == 1 / 2
    assert rk.space_distance(P, Q) == 2 / 25


@pytest.mark.parametrize(
    ("mu", "distances", "measures"),
    [
        (
            [1, 1, 0, 1, 0],
            [2 / 5, 1 / 25, 1 / 5],
            [2 / 5, 5 / 9, 3 / 25, 4 / 25, 9 / 25, 8 / 25, 1 / 2, 1 / 3],
        ),
        (
            [1, 1, 0.5, 0.2, 0],
            [6 / 25, 3 / 50, 1 / 5],
            [91 / 250, 2203 / 4500, 27 / 250, 21 / 125, 81 / 250, 33 / 125, 17 / 20, 11 / 15],
        ),
    ],
)
def test_worked_values_with_a_concept(mu, distances, measures):
    found = [
        rk.granule_distance(Q, Q[1], Q[2], mu),
        rk.space_distance(P, Q, mu),
        rk.boundary_distance(P, Q, mu),
    ]
    assert found == approx(distances)
    names = ["fuzziness", "fuzzy_granularity", "information", "consistency"]
    assert [getattr(rk.uncertainty(it, mu), name) for name in names for it in (P, Q)] == approx(
        measures
    )


def test_worked_roughness():
    found = [
        (it.roughness, it.entropy_roughness)
        for it in (rk.uncertainty(s, {0, 1, 3}) for s in (P, Q))
    ]
    assert np.round(found, 4).tolist() == [[0.5, 0.4], [0.75, 0.7755]]


@pytest.mark.parametrize("seed", range(7000, 7080))
def test_measures_of_tables_agree_with_the_definitions(seed):
    table, model, system = random_case(seed)
    rng = random.Random(seed)
    one, other = ([a for a in system.attributes if rng.random() < 0.5] for _ in "pq")
    mu = random_degrees(system.objects, rng)
    found = rk.uncertainty(
        rk.granulate(table, one, model), mu, against=rk.granulate(table, other, model)
    )
    assert found.to_dict() == approx(
        naive_measures(system.granules(one), system.granules(other), mu)
    )
    significance = {
        by: rk.significance(table, one, model, by=by, concept=mu)
        for by in ("dependency", "space", "boundary")
    }
    for a in system.attributes:
        pair = sorted([set(one), set(one) ^ {a}], key=len)
        gain = system.score(pair[1], "dependency") - system.score(pair[0], "dependency")
        assert [it[a] for it in significance.values()] == approx(
            [gain, *naive_distances(*map(system.granules, pair), mu)]
        )


@pytest.mark.parametrize("seed", range(20))
def test_distances_are_pseudometrics_that_add_up_along_chains(storage, seed):  # noqa: F811
    relation, _ = random_relation(seed)
    mu = random_degrees(relation.universe, random.Random(seed))
    chain = [relation.neighborhoods(name, 0.5) for name in ("P5", "V5", "V6")]
    loose = relation.neighborhoods("N1")
    found = rk.uncertainty(chain[1], mu, against=loose).to_dict()
    assert found == approx(naive_measures(granules(chain[1]), granules(loose), mu))
    for distance in (rk.space_distance, rk.boundary_distance):
        assert distance(chain[0], chain[2], mu) == approx(
            sum(distance(*it, mu) for it in itertools.pairwise(chain))
        )
        for p, q, r in itertools.permutations([loose, *chain[1:]]):
            assert distance(p, p, mu) == 0
            assert distance(p, q, mu) == approx(distance(q, p, mu))
            assert distance(p, r, mu) <= distance(p, q, mu) + distance(q, r, mu) + 1e-12
    small, middle, large = (space[1] for space in chain)
    steps = [
        rk.granule_distance(loose, *it, mu)
        for it in [(small, middle), (middle, large), (small, large)]
    ]
    assert steps[0] + steps[1] == approx(steps[2])
    measures, n = [rk.uncertainty(space, mu) for space in chain], len(loose)
    for finer, coarser in itertools.pairwise(measures):
        assert finer.fuzzy_granularity + finer.information == approx(
            (n - 1) * sum(mu.values()) / n**2
        )
        for name in ("roughness", "rough_entropy", "granularity", "fuzzy_granularity"):
            assert getattr(finer, name) <= getattr(coarser, name) + 1e-12


def test_the_space_distance_sees_what_roughness_and_fuzziness_do_not():
    one, other = rk.Space.from_partition(list("abab")), rk.Space.from_partition(list("abba"))
    assert rk.uncertainty(one, {0, 1}) == rk.uncertainty(other, {0, 1})
    assert rk.space_distance(one, other, {0, 1}) == 0.25


def test_flows_add_up_to_the_space_distance():
    other, mu = rk.Space.from_partition([7, 3, 3, 3, 3]), [1, 1, 0.5, 0.2, 0]
    found = rk.flows(P, other, mu)
    assert (found.rows, found.counts.tolist()) == ([0, 2, 4], [[1, 1], [0, 2], [0, 1]])
    assert found.distances.sum() == approx(rk.space_distance(P, other, mu))


@pytest.mark.parametrize("seed", range(7100, 7120))
def test_the_matrix_of_attribute_distances(seed, monkeypatch):
    monkeypatch.setattr("roughkit._engine.overlaps._suits_bits", lambda *_: seed % 2)
    monkeypatch.setattr("roughkit._engine.index._RECTANGLE_VISITS", 0)
    table, model, system = random_case(seed, joint=False)
    found, ones = rk.attribute_distances(table, model), dict.fromkeys(system.objects, 1)
    for a, b in itertools.product(system.attributes, repeat=2):
        assert found[a, b] == approx(naive_distances(system.own[a], system.own[b], ones)[0])


@pytest.mark.parametrize("seed", range(7200, 7300))
def test_reducts_for_a_concept_meet_their_definition(seed):
    table, model, system = random_case(seed)
    rng = random.Random(seed)
    mu, levels = random_degrees(system.objects, rng), rng.choice([(0, 1), (0.2, 0.7)])
    for index, criterion in enumerate(["granules", "boundary"]):

        def distance(attributes, index=index):
            return naive_distances(
                system.granules(attributes), system.granules(system.attributes), mu, levels
            )[index]

        options = {
            "preserve": criterion,
            "concept": mu,
            "levels": levels,
            "epsilon": rng.choice([0, 0, 0.3]),
        }
        found, allowed = (
            rk.find_reduct(table, model, **options),
            options["epsilon"] * distance([]) + 1e-12,
        )
        assert distance(found.attributes) <= allowed
        assert all(distance(set(found.attributes) - {a}) > allowed for a in found.attributes)
        assert found.core == [
            a for a in system.attributes if distance(set(system.attributes) - {a})
        ]
        assert rk.is_reduct(table, found.attributes, model, **options)


def test_commands(cli, write):
    path = write("a,b,m,class / 1,1,1,p / 2,2,1,p / 3,6,.5,n / 4,7,.2,p / 8,8,0,n")
    options = [path, "--radius", "a=1", "--radius", "b=1"]
    sets = ["--attributes", "a,b", "--against", "a"]
    fuzzy = cli.json("measure", *options, *sets, "--membership", "m")
    assert (fuzzy["space_distance"], fuzzy["consistency"]) == approx((3 / 50, 17 / 20))
    by_class = cli.json("measure", *options, *sets)["classes"]
    assert by_class["p"].items() <= cli.json("measure", *options, *sets, "--concept", "p").items()
    assert by_class["p"]["space_distance"] == 1 / 25
    assert cli.json("reduce", *options, "--preserve", "granules", "--membership", "m")[
        "candidates"
    ] == ["a", "b"]
    assert "from 0 to 1" in cli.refusal("measure", path, "--membership", "a")
    assert "--preserve boundary" in cli.refusal("reduce", path, "--concept", "p")
    assert "nearest pairs" in cli.text("measure", path, "--pairs")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rk.uncertainty(P, [1, 1, 2, 0, 0]), "object 2 is 2"),
        (lambda: rk.uncertainty(P, [1, None, 0, 0, 0]), "object 1 is missing"),
        (lambda: rk.uncertainty(P, [0, 1]), "as a set"),
        (lambda: rk.space_distance(P, rk.Space.from_partition([1, 1])), "different universes"),
        (
            lambda: rk.uncertainty(rk.Relation.from_pairs([(1, 2)]).neighborhoods()),
            "granule of 2 is empty",
        ),
        (lambda: rk.flows(P, Q), "partitions"),
        (lambda: rk.density_peaks(Q, cutoff=0), "cut-off"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(rk.InputError, match=message):
        call()
