"""A relation and a criterion are added from outside the package, and fast paths follow them."""

import importlib.util
import random
import re
from pathlib import Path

import naive
import numpy as np
import pytest
from generate import random_case
from test_options import flags_of

import roughkit as rk
from roughkit.cli.main import COMMANDS
from roughkit.display.flags import FLAGS, with_flags
from roughkit.sklearn import BireductClassifier, RoughSelector


def example(name):
    """A file of `examples/`, which uses only public names."""
    path = Path(__file__).parents[1] / "examples" / f"{name}.py"
    assert not re.search(r"roughkit\.\w|\._", path.read_text())
    specification = importlib.util.spec_from_file_location(name, path)
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


AtLeast, GranuleSize = example("own_relation").AtLeast, example("own_criterion").GranuleSize


def ordered(seed):
    rng = random.Random(seed)
    columns = {name: [rng.choice([None, *range(5)]) for _ in range(14)] for name in "abc"}
    columns = {name: [0, *cells] for name, cells in columns.items()}
    return columns, [rng.choice("np") for _ in range(15)]


@pytest.mark.parametrize("missing", ["unknown", "any", "value"])
@pytest.mark.parametrize("seed", range(20))
def test_an_own_relation_gives_the_reducts_of_its_definition(seed, missing):
    columns, y = ordered(seed)

    def related(u, v):
        if u is None or v is None:
            return {"unknown": u is None, "any": True, "value": u is v}[missing]
        return v >= u

    def conflicts(names):
        pairs = ((x, z) for x in range(15) for z in range(15) if y[x] != y[z])
        return sum(all(related(columns[a][x], columns[a][z]) for a in names) for x, z in pairs)

    enough = [set(it) for it in naive.subsets(list("abc")) if conflicts(it) == conflicts("abc")]
    expected = sorted(sorted(it) for it in enough if not any(other < it for other in enough))
    for relation in AtLeast(), np.less_equal:  # by intervals, and by the matrix of values
        table, model = (
            rk.Table(columns, y),
            rk.Model(missing=missing, relations=dict.fromkeys("abc", relation)),
        )
        assert sorted(rk.all_reducts(table, model)) == expected
        assert sorted(rk.find_reduct(table, model).attributes) in expected


@pytest.mark.parametrize("seed", range(8000, 8080))
def test_the_fast_paths_agree_with_the_relations_that_they_stand_for(seed):
    table, model, _ = random_case(seed, joint=False, tolerances={}, radius={})
    fitted = rk.find_reduct(table, model)
    spelled_out = {
        name: rk.WithinRadius(fitted.radii[name], fitted.cuts[name])
        if name in fitted.radii
        else np.equal
        for name in table.attributes
        if not model.by_column().get(name, rk.Tolerance()).lists_values
    }
    plain = model.replace(relations=spelled_out, radius=None)
    assert rk.granulate(table, model=plain) == rk.granulate(table, model=model)


def test_estimators_take_an_own_relation():
    X = np.arange(40).reshape(20, 2) % 7
    y, relations = X[:, 0] > 3, {"x0": rk.WithinRadius(9, [3.5])}
    assert RoughSelector("reduct", relations=relations).fit(X, y).selected_ == ["x0"]
    assert BireductClassifier(10, relations=relations).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize(
    ("relation", "cause"), [(np.less, "itself"), (5, "a function or an instance")]
)
def test_a_bad_relation_is_named(relation, cause):
    with pytest.raises(rk.InputError, match=f"'wind'.*{cause}"):
        rk.find_reduct(rk.examples.golf(), rk.Model(relations={"wind": relation}))


@pytest.mark.parametrize("seed", range(8100, 8140))
def test_an_own_criterion_gives_a_reduct_by_its_score(seed):
    table, model, system = random_case(seed, joint=seed % 2 == 0)

    def score(names):
        return -sum(map(len, system.granules(list(names)).values()))

    found = rk.find_reduct(table, model, preserve=GranuleSize())
    kept, best = found.attributes, score(system.attributes)
    assert score(kept) >= best
    assert all(score(set(kept) - {name}) < best for name in kept)
    assert rk.is_reduct(table, kept, model, preserve=lambda space: -space.sizes.sum())
    assert found.preserve == "granule size"


def test_a_criterion_that_gives_no_number_is_named():
    with pytest.raises(rk.InputError, match=r"failed on 'outlook', .*NaN"):
        rk.find_reduct(rk.examples.golf(), preserve=lambda space: np.nan)


def test_a_message_names_the_argument_in_python_and_the_flag_in_a_command(cli, write):
    path = write("a,class / 01/02/2024,n / 03/04/2024,p")
    with pytest.raises(rk.InputError, match="`dates='day-first'`"):
        rk.read_table(path)
    assert "give --dates day-first or" in cli.refusal("reduce", path)
    assert (
        with_flags("`exclude=['a b', 'c']` `prune=False` `x`") == "--exclude 'a b,c' --no-prune `x`"
    )
    assert {it.replace("-", "_") for command in COMMANDS for it in flags_of(command)} == FLAGS


GOLF = rk.examples.golf()


def granules_under(relation):
    return rk.granulate(GOLF, model=rk.Model(relations={"outlook": relation}))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: granules_under(rk.Tolerance(radius=2)), "belongs in `tolerances`"),
        (lambda: granules_under(AtLeast), "an instance of AttributeRelation"),
        (lambda: granules_under(rk.WithinRadius(1)), "compares numbers"),
        (lambda: rk.WithinRadius(-1), "not negative"),
        (lambda: rk.find_reduct(GOLF, preserve=GranuleSize), r"such as GranuleSize\(\)"),
        (lambda: rk.granulate(GOLF).weigh([1, 2]), "each of the 14 objects"),
        (lambda: rk.check_laws(rk.granulate(GOLF), seed=-1), "seed"),
        (lambda: rk.attribute_distances(GOLF)["wind", "rain"], "'rain'"),
        (lambda: rk.attribute_distances([1]), "expected a Table"),
        (lambda: rk.significance([1], by="space", concept="a"), "expected a Table"),
        (lambda: rk.sweep([1]), "expected a Table"),
        (lambda: rk.sweep(GOLF, betas=[]), "at least one value"),
        (lambda: rk.cross_validate(GOLF, folds=2.5), "2.5 folds"),
        (lambda: rk.examples.clinic(-1), "`rows`"),
    ],
)
def test_a_mistaken_argument_is_named(call, cause):
    with pytest.raises(rk.InputError, match=cause):
        call()
