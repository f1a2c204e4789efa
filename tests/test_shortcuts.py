"""The fast paths for many classes, nearest rows and long waits, against their plain forms."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import roughkit as rk
from roughkit import execution, progress
from roughkit.relations.gower import Gower


@pytest.mark.parametrize("classes", [3, 40])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("nominal", [None, "all"])
def test_all_classes_at_once_give_what_each_does_alone(classes, is_weighted, nominal):
    rng = np.random.default_rng(classes)
    X, y = rng.integers(25, size=(300, 3)), rng.integers(classes, size=300).astype(str)
    table = rk.Table(
        X, y.tolist(), nominal=nominal, weights=rng.random(300) if is_weighted else None
    )
    model = rk.Model(delta=0.05)
    space, other = (rk.granulate(table, it, model) for it in (["x0", "x1"], ["x1", "x2"]))
    together = rk.uncertainty(space, against=other).classes
    for label, rows in table.classes().items():
        alone = rk.uncertainty(space, rows, against=other)
        assert vars(together[label]) == approx(
            {it: getattr(alone, it) for it in vars(together[label])}
        )
    outcome, whole = rk.compare_models(table, model).models[0], rk.granulate(table, None, model)
    for label, rows in table.classes().items():
        assert outcome.local[label] == approx(whole.local_dependency(rows))
        assert outcome.accuracy[label] == approx(whole.approximate(rows).accuracy)


@pytest.mark.parametrize("count", [1, 7, 200, 5000])
@pytest.mark.parametrize("missing", [0, 0.3])
@pytest.mark.parametrize("squared", [False, True])
def test_the_tree_finds_the_nearest_rows_with_their_ties(count, missing, squared):
    rng = np.random.default_rng(count)
    X = np.column_stack([rng.normal(size=(1500, 2)).round(1), rng.integers(3, size=(1500, 2))])
    X[rng.random(X.shape) < missing] = np.nan
    gower = Gower(rk.Table(X, nominal="x3").attribute_columns(), 1500, squared=squared)
    distances = gower.distances(queries := gower.points[:, :300])
    limits = np.sort(distances, axis=1)[:, [min(count, 1500) - 1]] * (1 + 1e-9)
    assert (gower.nearest(queries, count).toarray() == (distances <= limits)).all()


def test_a_stage_that_would_take_over_ten_minutes_says_so_once(monkeypatch):
    notes, clock = [], iter([0, 4, 8, 8, 12])
    with execution.noting(notes.append):
        forecast = progress.Forecast()
    with monkeypatch.context() as patch:
        patch.setattr(progress.time, "monotonic", clock.__next__)
        for done in range(3):
            forecast("Cross-validating", done, 301)
        for done in range(2):
            forecast("Reading", done, 100)
    assert len(notes) == 1
    assert "another 20 minutes; fewer `folds`" in notes[0]
