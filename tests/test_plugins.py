"""A user's own granules, score and relation, through every interface that takes them."""

import logging
from collections import Counter

import numpy as np
import pytest
from generate import random_case
from pytest import approx  # noqa: PT013
from scipy import sparse

import roughkit as rk
from roughkit.sklearn import RoughSelector

GOLF, CLINIC = rk.examples.golf(), rk.examples.clinic(90)


def matrix_of(space):
    return np.array([[y in space[x] for y in space] for x in space])


@pytest.mark.parametrize("seed", range(90))
def test_own_granules_give_what_the_definitions_do(seed):
    table, model, system = random_case(seed)
    if {"d"} & {*model.by_column()} or (model.delta and table.decision and table.decision.numeric):
        table, model, system = random_case(seed, delta=None)
    own = rk.Model(tolerances={k: it for k, it in model.by_column().items() if k == "d"})
    form = [lambda it: it, matrix_of, lambda it: sparse.csr_array(matrix_of(it) * 1.0)][seed % 3]
    preserve, calls = ["discernibility", "dependency", "entropy"][seed // 3 % 3], Counter()

    def granules(names):
        calls[tuple(names)] += 1
        return form(rk.granulate(table, names, model))

    found = rk.find_reduct(table, own, granules=granules, preserve=preserve)
    assert () not in calls
    assert set(calls.values()) <= {1}
    assert system.is_reduct(found.attributes, preserve)
    assert set(found.core) == set(system.core(preserve))
    assert found.dependency == approx(len(system.positive(found.attributes)) / len(table))
    assert rk.is_reduct(table, found.attributes, own, granules=granules, preserve=preserve)
    assert rk.significance(table, None, own, granules=granules) == approx(
        rk.significance(table, None, model)
    )


@pytest.mark.parametrize("search", ["greedy", "forward", "backward"])
def test_no_function_is_called_twice_for_one_set(search):
    calls = Counter()

    def granules(names, table):
        calls["granules", *names] += 1
        return rk.granulate(table, names)

    def score(space):
        calls["score", *space.attributes] += 1
        return space.dependency()

    found = rk.find_reduct(CLINIC, granules=granules, preserve=score, search=search)
    assert found.dependency == found.full_dependency
    assert set(calls.values()) == {1}
    assert len(calls) < 2 * (len(found.attributes) + 2) * len(CLINIC.attributes) + 2 * 2 ** len(
        found.attributes
    )
    assert (found.radii, found.user_defined, found.model) == ({}, True, "own granules")


def test_a_score_sees_the_granules_as_they_were_given():
    others = ~np.eye(len(GOLF), dtype=bool)

    def granules(names):
        return matrix_of(rk.granulate(GOLF, names)) & others

    sizes = rk.significance(GOLF, "wind", granules=granules, preserve=lambda it: it.sizes.sum())
    assert sizes["wind"] == 8 * 7 + 6 * 5 - 14 * 14
    plain = rk.find_reduct(GOLF, preserve="entropy", search="forward")
    own = rk.find_reduct(GOLF, granules=granules, preserve="entropy", search="forward")
    assert [it.explained for it in own.steps] == approx([it.explained for it in plain.steps])


def test_own_granules_count_by_weight():
    table = GOLF.subset(weights=np.arange(1, 15))
    options = {"preserve": "entropy", "search": "forward"}
    own = rk.find_reduct(
        table, granules=lambda names: matrix_of(rk.granulate(table, names)), **options
    )
    plain = rk.find_reduct(table, **options)
    assert own.attributes == plain.attributes
    assert [it.explained for it in own.steps] == approx([it.explained for it in plain.steps])


def test_cross_validation_gives_own_granules_only_the_training_rows(caplog):
    model, sizes = rk.Model(radius=dict.fromkeys(["glucose", "age", "hba1c"], 2)), set()
    table = CLINIC.keeping(["glucose", "age", "hba1c", "ward"])

    def granules(names, part):
        sizes.add(len(part))
        return rk.granulate(part, names, model)

    options = {"preserve": "dependency", "search": "forward", "folds": 3, "estimator": "tree"}
    expected = rk.cross_validate(table, model, **options)
    assert rk.cross_validate(table, granules=granules, **options) == expected
    assert (sizes, caplog.records) == ({60}, [])
    with caplog.at_level(logging.WARNING):
        whole = rk.cross_validate(table, granules=lambda it: granules(it, table), **options)
    assert whole == expected
    assert "held-out ones included" in caplog.text


def test_a_selector_with_own_functions_is_fitted_and_saved(tmp_path):
    frame = GOLF.to_frame()
    selector = RoughSelector(
        "reduct",
        granules=lambda names, table: rk.granulate(table, names),
        preserve=rk.TableSpace.dependency,
    ).fit(frame.drop("play"), frame["play"])
    rk.save(selector, tmp_path / "selector.json")
    assert rk.load(tmp_path / "selector.json").selected_ == ["outlook", "humidity", "wind"]


def fail():
    raise ZeroDivisionError("no\nway")


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (lambda size: fail(), "ZeroDivisionError: no way"),
        (lambda size: np.ones((size, size + 1), bool), "the shape"),
        (lambda size: np.ones(size, bool), "the shape"),
        (lambda size: np.ones((size + 1, size + 1), bool), "the shape"),
        (lambda size: np.full((size, size), np.nan), "NaN"),
        (lambda size: np.full((size, size), 0.5), "0.5"),
        (lambda size: None, "None"),
    ],
)
def test_a_faulty_matrix_names_the_function_and_its_attributes(result, cause):
    def mine(names):
        return result(14) if names == ["wind"] else np.eye(14)

    def related(u, v):
        return result(len(v))

    with pytest.raises(rk.InputError, match=f"'mine' failed on 'wind': .*{cause}"):
        rk.find_reduct(GOLF, granules=mine)
    with pytest.raises(rk.InputError, match=f"related failed on 'wind': .*{cause}"):
        rk.find_reduct(GOLF, rk.Model(relations={"wind": related}))


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (fail, "ZeroDivisionError"),
        (lambda: np.nan, "NaN"),
        (lambda: [1, 2], "shape"),
        (lambda: None, "None"),
    ],
)
@pytest.mark.parametrize("call", [rk.find_reduct, rk.significance, rk.cross_validate])
def test_a_faulty_score_names_the_function_and_its_attributes(call, result, cause):
    def mine(space):
        return result()

    with pytest.raises(rk.InputError, match=f"'mine' failed on 'outlook', .*'wind': .*{cause}"):
        call(GOLF, preserve=mine)


def test_own_granules_refuse_a_model_and_a_shuffled_space():
    with pytest.raises(rk.InputError, match="takes the place of the model"):
        rk.find_reduct(GOLF, rk.Model(missing="any"), granules=lambda names: np.eye(14))
    with pytest.raises(rk.InputError, match="another order"):
        rk.find_reduct(
            GOLF, granules=lambda _: rk.Space.from_partition(range(14), range(13, -1, -1))
        )
