"""Published searches, variable precision and Definition 20, against the naive definitions."""

import re
from fractions import Fraction
from pathlib import Path

import naive
import public
import pytest
from generate import parse, random_case
from pytest import approx  # noqa: PT013

import roughkit as rk

GOLF = rk.examples.golf()


def is_minimal(reaches, attributes):
    return all(reaches(it) == (len(it) == len(attributes)) for it in naive.subsets(attributes))


def climb(score, attributes):
    """Add the first attribute that raises the score most, while one does and the goal is unmet."""
    chosen = []
    while score(chosen) < score(attributes):
        best = max((a for a in attributes if a not in chosen), key=lambda a: score([*chosen, a]))
        if score([*chosen, best]) <= score(chosen):
            break
        chosen.append(best)
    return chosen


@pytest.mark.parametrize("seed", range(120))
def test_forward_and_backward_follow_their_definitions(seed):
    table, model, system = random_case(seed)
    preserve, names = ["dependency", "discernibility"][seed % 2], list(table.attributes)

    def reaches(attributes):
        return system.reaches(attributes, preserve)

    kept = names
    for name in names:
        kept = rest if reaches(rest := [a for a in kept if a != name]) else kept
    added = climb(lambda it: system.score(it, preserve), names)
    for search, expected in ("forward", added), ("backward", kept):
        found = rk.find_reduct(table, model, preserve=preserve, search=search)
        assert (found.attributes, found.minimal) == (expected, is_minimal(reaches, expected))
        assert set(found.core) == set(system.core(preserve))


@pytest.mark.parametrize("seed", range(120))
def test_johnson_takes_the_attribute_in_the_most_sets(seed):
    table, model, system = random_case(seed, joint=False)
    preserve, names = ["dependency", "discernibility"][seed % 2], list(table.attributes)
    positive = system.positive(names)
    pairs = [it for it in system.disagreeing() if preserve != "dependency" or it[0] in positive]
    sets, expected = [own for it in pairs if (own := system.separating(*it))], []
    while sets:
        expected.append(max(names, key=lambda a: sum(a in it for it in sets)))
        sets = [it for it in sets if expected[-1] not in it]
    found = rk.find_reduct(table, model, preserve=preserve, search="johnson")
    assert (found.attributes, found.minimal) == (expected, system.is_reduct(expected, preserve))


@pytest.mark.parametrize(
    "options",
    [
        {"preserve": "entropy"},
        {"epsilon": 0.1, "preserve": "dependency"},
        {"precision": 0.8},
        {"model": rk.Model(fuzzy="minimum")},
        {"model": rk.Model(metric="euclidean")},
    ],
)
def test_johnson_needs_discernibility_sets(options):
    with pytest.raises(rk.InputError, match="needs discernibility sets"):
        rk.find_reduct(rk.examples.clinic(40), search="johnson", **options)


@pytest.mark.parametrize("preserve", ["discernibility", "dependency", "approximations"])
@pytest.mark.parametrize("search", ["backward", "johnson"])
def test_the_published_searches_meet_the_goal_under_dominance(search, preserve):
    table, model = rk.examples.loans(80), rk.Model(increasing="income")
    found = rk.find_reduct(table, model, preserve=preserve, search=search)
    assert any(
        {*it} <= {*found.attributes} for it in rk.all_reducts(table, model, preserve=preserve)
    )
    assert found.minimal == rk.is_reduct(table, found.attributes, model, preserve=preserve)


@pytest.mark.parametrize("seed", range(150))
def test_variable_precision_follows_its_definition(seed):
    table, model, system = random_case(seed)
    if table.target is None:
        with pytest.raises(rk.InputError, match="needs a decision"):
            rk.find_reduct(table, model, precision=0.8)
        return
    precision, names = [0.6, 0.75, 0.8][seed % 3], list(table.attributes)
    apart = set(system.disagreeing())

    def score(attributes):
        share, granules = Fraction(str(precision)), system.granules(attributes).items()
        kept = (sum((x, y) not in apart for y in own) >= share * len(own) for x, own in granules)
        return sum(kept) / len(table)

    found = rk.find_reduct(table, model, precision=precision)
    assert found.minimal
    assert is_minimal(lambda it: score(it) >= score(names), found.attributes)
    assert (found.dependency, found.full_dependency) == approx(
        (score(found.attributes), score(names))
    )
    assert rk.is_reduct(table, found.attributes, model, precision=precision)
    assert rk.granulate(table, None, model).dependency(precision=precision) == approx(score(names))
    inner = {a: score(names) - score([b for b in names if b != a]) for a in names}
    assert rk.significance(table, None, model, precision=precision) == approx(inner)


@pytest.mark.parametrize("seed", range(150))
def test_a_joint_reduct_holds_no_smaller_one(seed):
    table, model, system = random_case(seed, joint=True, width=(4, 6), rows=(4, 12), missing="any")
    preserve = ["dependency", "discernibility", "entropy"][seed % 3]
    found = rk.find_reduct(table, model, preserve=preserve)
    assert found.minimal
    assert is_minimal(lambda it: system.reaches(it, preserve), found.attributes)


def test_the_core_of_a_joint_model_is_not_shown_as_common_to_all_reducts():
    table = parse("a,b,c,d / p,p,?,y / r,r,p,n / ?,r,r,n")
    model = rk.Model("P1", missing="any", joint=True)
    found = rk.find_reduct(table, model, preserve="dependency", require="a")
    assert (found.attributes, found.core, found.monotone) == (["a"], ["b"], False)
    assert "need not hold the core" in repr(found)
    assert "core" not in repr(
        rk.find_reduct(table, model, require="b", preserve="dependency").step_table()
    )


def test_the_reduct_of_hepatitis_is_proved_minimal(data):
    table = public.read(data, "hepatitis")
    model = rk.Model("V1", beta=0.5, missing="any", delta=0.5, joint=True)
    found = rk.find_reduct(table, model, preserve="dependency")
    assert found.minimal
    assert len(found.attributes) <= 11
    goal = found.full_dependency
    assert is_minimal(
        lambda it: rk.granulate(table, it, model).dependency() >= goal, found.attributes
    )


def test_minimality_is_left_open_when_the_budget_runs_out():
    table = rk.Table({f"a{k}": [0, 1, 1] for k in range(10)} | {"d": list("xyy")}, target="d")
    found = rk.find_reduct(table, preserve=lambda space: len(space.attributes))
    assert (len(found.attributes), found.minimal) == (10, None)


@pytest.mark.parametrize("seed", range(80))
@pytest.mark.parametrize("preserve", ["boundary", "granules"])
def test_a_distance_reduct_of_the_decision_serves_every_class(seed, preserve):
    table, model, system = random_case(seed)
    names = list(table.attributes)
    keep = system.positive if preserve == "boundary" else system.granules
    found = rk.find_reduct(table, model, preserve=preserve)
    assert is_minimal(lambda it: keep(it) == keep(names), found.attributes)
    if table.has_classes and not model.by_column().get("d"):
        spaces = rk.granulate(table, found.attributes, model), rk.granulate(table, None, model)
        distance = rk.boundary_distance if preserve == "boundary" else rk.space_distance
        assert not any(distance(*spaces, it) for it in table.classes().values())


@pytest.mark.parametrize("seed", range(40))
def test_the_reduced_disjunctive_forms_list_the_reducts_and_bireducts(seed):
    table, model, system = random_case(seed, joint=False, rows=(2, 6), width=(1, 3))
    terms = rk.discernibility_function(table, model).reduced_dnf().clauses
    assert sorted(terms) == sorted(rk.all_reducts(table, model))
    assert all(system.is_reduct(it, "discernibility") for it in terms)
    rows, formula = set(table.objects.tolist()), rk.bireduct_function(table, model).reduced_dnf()
    expected = {
        frozenset(it.attributes) | rows - {*it.objects} for it in rk.all_bireducts(table, model)
    }
    assert set(map(frozenset, formula.clauses)) == expected
    assert formula.reduced_dnf() == formula


def test_the_command_takes_the_searches_and_a_precision(cli, tmp_path):
    GOLF.to_frame().write_csv(path := tmp_path / "golf.csv")
    flags = "reduce", path, "--target", "play"
    assert cli.json(*flags, "--search", "backward")["reduct"] == ["outlook", "humidity", "wind"]
    assert cli.json(*flags, "--search", "johnson")["minimal"] is True
    assert cli.json(*flags, "--precision", 0.6)["steps"][0]["dependency"] == approx(10 / 14)
    assert "--preserve dependency" in cli.refusal(
        *flags, "--precision", 0.6, "--preserve", "entropy"
    )
    assert "each class" in cli.text(*flags, "--preserve", "boundary")


def test_the_manuals_calls_for_published_methods_run():
    page = (Path(__file__).parents[1] / "docs/research.md").read_text("utf-8")
    calls = re.findall(r"\| `(rk\.Model\(.*)` \|", page)
    table = rk.examples.clinic(60)
    found = [eval(f"rk.find_reduct(table, {it})", {"rk": rk, "table": table}) for it in calls]
    assert len(found) == 8
    assert all(it.dependency >= it.full_dependency - 0.1 for it in found if it.minimal)
