"""Several granulations, and what else the four papers define on spaces."""

import random

import naive
import pytest
from generate import random_case, random_relation, relation_of, sets
from pytest import approx  # noqa: PT013

import roughkit as rk


def test_the_worked_example():
    granules = "12 123 234 34 5", "12 12 34 345 45"
    spaces = [relation_of(dict(enumerate(sets(it), 1))).neighborhoods() for it in granules]
    assert rk.Multigranulation(spaces, "optimistic").lower({3, 4, 5}) == {3, 4, 5}
    assert rk.Multigranulation(spaces, "pessimistic").lower({3, 4, 5}) == {4, 5}
    assert rk.check_laws(rk.Multigranulation(spaces))["duality"]


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.parametrize(("strategy", "combine"), [("optimistic", any), ("pessimistic", all)])
def test_granulations_follow_their_definition(seed, strategy, combine):
    table, model, system = random_case(seed)
    names, rows = list(table.attributes), set(table.objects.tolist())
    if not names:
        return
    found = rk.Multigranulation({a: rk.granulate(table, a, model) for a in names}, strategy)
    granules = [system.granules([a]) for a in names]
    concept = {x for x in rows if random.Random(seed + x).random() < 0.6}

    def lower(objects):
        return {x for x in rows if combine(it[x] <= objects for it in granules)}

    def positive(attributes):
        return {x for x in rows if combine(x in system.positive([a]) for a in attributes)}

    result = found.approximate(concept)
    assert (result.lower, result.upper) == (lower(concept), rows - lower(rows - concept))
    assert found.dependency() == approx(len(positive(names)) / len(rows))
    assert found.dependency([concept, rows - concept]) == approx(
        len(lower(concept) | lower(rows - concept)) / len(rows)
    )
    enough = [set(it) for it in naive.subsets(names) if positive(it) == positive(names)]
    minimal = [sorted(it) for it in enough if not any(other < it for other in enough)]
    assert sorted(found.reducts()) == sorted(minimal)


@pytest.mark.parametrize("seed", range(40))
def test_join_properties_and_inclusion_degrees(seed):
    relation, successors = random_relation(seed)
    first, second = relation.neighborhoods("N1"), relation.neighborhoods("N2")
    both = first.join(second)
    assert both == relation.neighborhoods("N6")
    assert both.properties == relation_of({x: both[x] for x in both}).properties
    assert first.properties == relation.properties
    by_degree = {
        x: {y for y in first if rk.inclusion_degree(first[x], first[y]) >= 0.5} for x in first
    }
    assert by_degree == naive.neighborhoods(successors, "V1", 0.5)
    report = rk.check_laws(first)
    is_symmetric = bool(relation.properties["symmetric"])
    assert [bool(report[it]) for it in ("lower of upper", "upper of lower", "axiom III")] == [
        is_symmetric
    ] * 3


def test_theorems_1_and_2_of_the_paper_on_granules():
    axioms = [f"axiom {it}" for it in "I II III IV V VI VII VIII IX X".split()]  # noqa: SIM905
    pawlak = rk.granulate(rk.examples.golf(), ["outlook", "wind"])
    assert all(rk.check_laws(pawlak)[it] for it in axioms)
    assert all(pawlak.properties.values())
    covering = rk.Relation.from_predicate(lambda x, y: abs(x - y) <= 1, range(5)).neighborhoods()
    report = rk.check_laws(covering, type=2)
    assert all(report[f"axiom {it}"] for it in ("I", "II", "IV"))
    assert not rk.check_laws(covering)["axiom V"]


def test_granules_from_a_partition_and_representatives():
    granules = rk.Granules.from_partition([["a", "b"], ["c", "d"]], "abcde", representatives="ac")
    report = rk.check_laws(granules, representatives=True)
    assert [it.name for it in report if it.name.startswith("axiom") and not it] == ["axiom X"]
    one = rk.Granules.from_partition([1, 1, 1], "abc", {"b"})
    assert one.lower({"a", "b"}, representatives=True) == set("abc")
    assert (one.cost, one.granules[0].primary) == (None, "b")
    assert "1 granule" in repr(one)
    for chosen, cause in ("a", "of 'c' has no representative"), ("ace", "'e' is a singleton"):
        with pytest.raises(rk.InputError, match=cause):
            rk.Granules.from_partition([1, 1, 2, 2, 3], "abcde", chosen)
    with pytest.raises(rk.InputError, match="must not overlap"):
        rk.Space.from_partition([{1, 2}, {2, 3}])
