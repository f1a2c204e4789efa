"""The propositions on containment neighborhoods, the law checker and the counterexample search."""

import itertools
import random

import naive
import pytest
from generate import random_case, random_relation, relation_of
from test_spaces import EXAMPLE

import roughkit as rk
from roughkit.approximation.counterexamples import shapes

CHAINS = [(5, 1, 6), (5, 2, 6), (7, 3, 8), (7, 4, 8)]


def rising(*sets):
    return all(a <= b for a, b in itertools.pairwise(sets))


def closed(successors, seed):
    """The relation, often made reflexive, symmetric or transitive, as the premises need."""
    r = {x: own | ({x} if seed & 1 else set()) for x, own in successors.items()}
    if seed & 2:
        r = {x: own | {y for y in r if x in r[y]} for x, own in r.items()}
    for _ in r if seed & 4 else ():
        r = {x: own.union(*(r[y] for y in own)) for x, own in r.items()}
    return relation_of(r)


@pytest.fixture(params=range(24))
def case(request):
    relation = closed(random_relation(request.param, most=5)[1], request.param)
    rng = random.Random(request.param)
    beta = rng.choice([0.4, 0.5, 0.6, 0.8])
    spaces = {name: relation.neighborhoods(name, beta) for name in naive.OPERATORS}
    return relation, beta, spaces, {x for x in relation.universe if rng.random() < 0.6}


def test_propositions_2_3_and_16_on_neighborhoods(case):
    relation, beta, spaces, concept = case
    has = relation.properties
    for j in range(1, 9):
        N, P, C, V, E = (spaces[f"{kind}{j}"] for kind in "NPCVE")
        stricter = relation.neighborhoods(f"V{j}", beta + 0.15)
        assert all(x in V[x] for x in V)
        assert P.is_finer(C) and C.is_finer(stricter) and stricter.is_finer(V)  # noqa: PT018
        assert relation.neighborhoods(f"V{j}", 1) == C
        assert j > 4 or all(y in V[x] for x in V for y in V if N[y] <= N[x])
        assert V.is_finer(E) or not (has["serial"] and has["inverse_serial"])
        assert N == P == C == V == E == spaces["V1"] or not has["equivalence"]
        assert spaces["V3" if j in (3, 4, 7, 8) else "V1"] == V or not has["symmetric"]
        if has["reflexive"] and has["transitive"] and j in (1, 2, 5, 6):
            assert spaces[f"V{j + 2}"] == V
        if has["reflexive"] and concept:
            assert rising(*(it.approximate(concept).accuracy for it in (E, V, stricter, C)))


def test_propositions_5_9_and_11_order_the_eight_spaces(case):
    _, _, spaces, concept = case
    for chain in CHAINS:
        fine, middle, coarse = (spaces[f"V{j}"] for j in chain)
        assert fine.is_finer(middle) and middle.is_finer(coarse)  # noqa: PT018
        assert fine.topology().is_finer(middle.topology())
        assert coarse.topology().is_coarser(middle.topology())
        for kind in (1, 3):
            lowers = [space.lower(concept, type=kind) for space in (coarse, middle, fine)]
            uppers = [space.upper(concept, type=kind) for space in (fine, middle, coarse)]
            assert rising(*lowers, concept, *uppers)


def test_propositions_4_6_8_10_and_12_to_15_on_approximations(case):
    _, beta, spaces, concept = case
    space = spaces[f"V{1 + (len(concept) + int(10 * beta)) % 8}"]
    has = relation_of({x: space[x] for x in space}).properties
    may_fail = {
        1: set()
        if has["transitive"]
        else {"lower idempotence", "upper idempotence", "Kuratowski 4"},
        2: set()
        if has["transitive"]
        else {"lower distribution", "upper distribution", "Kuratowski 2"},
        3: set()
        if has["euclidean"]
        else {"lower idempotence", "upper idempotence", "Kuratowski 4"},
    }
    for kind, allowed in may_fail.items():
        report = rk.check_laws(space, type=kind)
        assert report.exhaustive
        claimed = (it for it in report if not it.name.startswith(("axiom", "lower of", "upper of")))
        assert {finding.name for finding in claimed if not finding} <= allowed
    lowers = [space.lower(concept, type=kind) for kind in (3, 1, 2)]
    uppers = [space.upper(concept, type=kind) for kind in (2, 1, 3)]
    assert rising(*lowers, concept, *uppers)
    assert rising(space.upper(lowers[0], type=3), concept, space.lower(uppers[2], type=3))
    if has["transitive"]:
        assert lowers[1] == lowers[2] == space.topology().interior(concept)
        assert uppers[0] == uppers[1] == space.topology().closure(concept)
        assert (lowers[0], uppers[2]) == (lowers[1], uppers[1]) or not has["symmetric"]


@pytest.mark.parametrize("seed", range(15))
def test_proposition_17_holds_per_attribute(seed):
    table, model, _ = random_case(seed, joint=False, neighborhood=f"V{1 + seed % 8}")
    prefixes = [table.attributes[:k] for k in range(len(table.attributes) + 1)]
    assert rising(*(rk.granulate(table, names, model).dependency() for names in prefixes))


def contains_lets_in(relation, j, beta):
    N, V = relation.neighborhoods(f"N{j}"), relation.neighborhoods(f"V{j}", beta)
    return all(y in V[x] for x in N for y in N if N[y] <= N[x])


def type_2_is_ordered(relation, concept):
    coarse, fine = (relation.neighborhoods(name, 0.5) for name in ("V6", "V2"))
    return coarse.lower(concept, type=2) <= fine.lower(concept, type=2)


def test_the_printed_counterexamples():
    assert not contains_lets_in(relation_of({1: [], 2: [1]}), 5, 0.5)
    assert not contains_lets_in(relation_of({1: [], 2: [1]}), 7, 0.5)
    assert not contains_lets_in(relation_of({1: [1, 2], 2: [2, 3], 3: [1, 3]}), 6, 0.6)
    equivalence = relation_of({1: [1, 2], 2: [1, 2], 3: [3]})
    assert equivalence.neighborhoods("C1") == equivalence.neighborhoods("V1", 0.5)
    seventh = relation_of({1: [], 2: [2, 3], 3: []})
    assert seventh.neighborhoods("V6", 0.5).lower({1, 3}, type=2) == {1, 3}
    assert seventh.neighborhoods("V2", 0.5).lower({1, 3}, type=2) == {1}
    assert not EXAMPLE.neighborhoods("C1")[5] <= EXAMPLE.neighborhoods("E1")[5]


@pytest.mark.parametrize("name", ["P6", "P8"])
def test_the_search_finds_that_a_union_of_equivalences_is_no_partition(name):
    def is_partition(relation):
        space = relation.neighborhoods(name)
        return all(space[y] == space[x] for x in space for y in space[x])

    assert not is_partition(rk.find_counterexample(is_partition).relation)


@pytest.mark.parametrize(
    "claim",
    [
        lambda relation: contains_lets_in(relation, 5, 0.5),
        lambda relation: contains_lets_in(relation, 6, 0.6),
        lambda relation: relation.neighborhoods("C1") != relation.neighborhoods("V1", 0.5),
        type_2_is_ordered,
    ],
)
def test_the_search_refutes_propositions_2_3_and_7(claim):
    found = rk.find_counterexample(claim)
    assert len(found.relation.universe) <= 3
    assert not claim(found.relation, *found.sets)


def test_the_search_covers_all_small_shapes_then_larger_relations():
    assert [len(shapes(size)) for size in (1, 2, 3, 4)] == [2, 10, 104, 3044]
    assert rk.find_counterexample(lambda r: contains_lets_in(r, 1, 0.5), largest=3) is None
    assert len(rk.find_counterexample(lambda r: len(r.universe) < 6).relation.universe) == 6


def test_a_counterexample_to_a_law_is_a_smallest():
    finding = rk.check_laws(EXAMPLE.neighborhoods("V1", 0.6), type=2)["upper distribution"]
    assert sorted(map(len, finding.counterexample)) == [1, 1]


def test_a_large_space_is_sampled_and_its_counterexamples_shrunk():
    chain = rk.Relation.from_predicate(lambda x, y: abs(x - y) <= 1, range(300))
    own = rk.Law("small", "|L(X)| < 5", lambda pair, x: len(pair.lower(x)) < 5)
    report = rk.check_laws(chain.neighborhoods())
    assert report["duality"].holds
    assert not report.exhaustive
    assert [len(it) for it in report["upper idempotence"].counterexample] == [1]
    assert not rk.check_laws(chain.neighborhoods(), laws=[own])["small"]
