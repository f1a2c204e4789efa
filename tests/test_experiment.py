"""Experiments: the folds, the failures, the noise and the tests on ranks."""

import runpy
import threading
from pathlib import Path

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import roughkit as rk
from roughkit import plots
from roughkit.workflows.ranks import rank_test

TABLES = {f"clinic {seed}": rk.examples.clinic(60, seed) for seed in range(3)}
QUICK = {"estimators": ["tree"], "folds": 3, "jobs": 1}


def test_methods_see_only_training_rows_and_all_get_the_same_folds():
    seen = {"first": [], "second": []}

    def watching(name):
        return lambda table: seen[name].append(frozenset(table.objects.tolist())) or ["glucose"]

    found = rk.experiment(
        {it: watching(it) for it in seen}, [TABLES["clinic 0"]], repeats=2, **QUICK
    )
    assert seen["first"] == seen["second"]
    assert [len(it) for it in set(seen["first"])] == [40] * 6
    score = found.scores[0]
    assert (score.accuracy, score.sd) == approx(
        (np.mean(score.by_fold), np.std(score.by_fold, ddof=1))
    )
    assert (score.size, len(score.by_fold)) == (1, 6)


def test_selection_on_noise_scores_at_chance_and_on_signal_above():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(120, 300)), np.arange(120) % 2
    tables = {"noise": rk.Table(X, y), "signal": rk.Table(X + np.outer(y, np.eye(300)[0] * 4), y)}

    def strongest(table):
        frame = table.to_frame().to_numpy()
        strength = abs(np.corrcoef(frame.T)[-1, :-1])
        return [table.attributes[a] for a in np.argsort(-strength)[:5]]

    noise, signal = rk.experiment({"mine": strongest}, tables, estimators="linear", jobs=1).matrix()
    assert noise < 0.62
    assert signal > 0.9


def test_a_failure_is_recorded_and_the_rest_goes_on():
    def fragile(table):
        return 1 / 0 if len(table) < 20 else ["glucose"]

    methods = {
        "fragile": fragile,
        "reduct": rk.find_reduct,
        "lost": lambda _: ["nope"],
        "all": None,
    }
    found = rk.experiment(methods, TABLES | {"golf": rk.examples.golf()}, **QUICK)
    failure = next(it for it in found.failures if it.method == "fragile")
    assert (failure.table, failure.error) == ("golf", "ZeroDivisionError: division by zero")
    assert (len(found.failures), len(found.scores)) == (5, 11)
    test = found.ranks()
    assert (test.tables, list(test.mean_ranks)) == (list(TABLES), ["fragile", "reduct", "all"])
    assert "fragile failed on golf" in repr(found)
    assert found.grid().rows[3][1] == "–"
    assert found.to_frame().height == 11


def test_processes_give_the_same_scores():
    methods = {"mine": lambda table: rk.find_reduct(table).attributes[:2], "all": None}
    options = QUICK | {"noise": [0.2]}
    one, two = (rk.experiment(methods, TABLES, **options | {"jobs": it}) for it in (1, 2))
    assert [it.by_fold for it in one.scores] == [it.by_fold for it in two.scores]
    lock = threading.Lock()
    with pytest.raises(rk.InputError, match="jobs=1"):
        rk.experiment({"locked": lambda table: lock and []}, TABLES, **QUICK | {"jobs": 2})


@pytest.mark.parametrize("noise_in", ["labels", "attributes"])
def test_noise_changes_its_share_of_the_training_rows_alone(noise_in):
    x = np.arange(300) % 2
    table, wrong = rk.Table({"x": x, "d": x}, target="d"), []

    def counting(part):
        wrong.append(np.mean(np.array(part.column("x").cells()) != part.decision.cells()))
        return ["x"]

    found = rk.experiment({"x": counting}, [table], noise=[0.2, 1], noise_in=noise_in, **QUICK)
    is_flipped = noise_in == "labels"
    expected = [0, 0.2, 1] if is_flipped else [0, 0.1, 0.5]
    assert np.reshape(wrong, (3, 3)).mean(axis=1) == approx(
        expected, abs=1e-9 if is_flipped else 0.05
    )
    assert found.matrix(noise=0.2).item() == 1
    assert plots.noise_curves(found).lines[0].get_ydata()[:2].tolist() == [1, 1]


def test_the_rank_tests_keep_their_level_and_find_a_planted_difference():
    rng, names = np.random.default_rng(0), list("abcd")
    tests = [rank_test(rng.random((10, 4)), range(10), names) for _ in range(400)]
    assert 0.02 <= np.mean([it.p_value <= 0.05 for it in tests]) <= 0.075
    assert np.mean([any(it.differs(a, b) for a in names for b in names) for it in tests]) <= 0.065
    planted = rank_test(rng.random((10, 4)) + np.array([1, 0, 0, -1]), range(10), names)
    assert planted.differs("a", "d")
    assert not planted.differs("b", "c")
    assert planted.wins["a"]["d"] == (10, 0, 0)
    bars = [
        it.get_xdata() for it in plots.critical_difference(planted).lines if it.get_linewidth() == 4
    ]
    assert bars
    assert not any(min(it) == 1 and max(it) == 4 for it in bars)


def test_the_critical_difference_is_demsars():
    # His Table 5 gives 2.569 for four methods, and so 1.25 ranks on 14 tables.
    test = rank_test(np.zeros((14, 4)), range(14), list("abcd"))
    assert (round(test.critical_difference, 2), test.p_value) == (1.25, 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"methods": [rk.find_reduct]}, "dictionary of functions"),
        ({"tables": []}, "one or more"),
        ({"tables": {"t": "golf.csv"}}, "t: expected a Table"),
        ({"tables": {"t": rk.Table({"a": [1, 2]})}}, "t: an experiment needs classes"),
        ({"estimators": ["knn", "knn"]}, "different names"),
        ({"estimators": ["kn"]}, "did you mean 'knn'"),
        ({"noise": [10]}, "from 0 to 1"),
        ({"folds": 100}, "clinic 0: 60 rows cannot fill"),
    ],
)
def test_mistakes_are_refused_before_any_work(options, cause):
    with pytest.raises(rk.InputError, match=cause):
        rk.experiment(**{"methods": {"all": None}, "tables": TABLES} | options)


def test_the_example_ends_in_a_table_and_a_diagram(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    whole = rk.experiment

    def brief(methods, tables, **_):
        assert (len(methods), len(tables)) == (5, 8)
        return whole(methods, dict(list(tables.items())[:2]), **QUICK)

    monkeypatch.setattr(rk, "experiment", brief)
    assert not runpy.run_path(Path(__file__).parents[1] / "examples/new_method.py")[
        "found"
    ].failures
    assert r"\textbf" in Path("new_method.tex").read_text()
    assert Path("new_method.pdf").read_bytes().startswith(b"%PDF")
