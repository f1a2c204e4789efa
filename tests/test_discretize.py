"""Discretization, and the user's own cuts."""

import itertools

import numpy as np
import pandas as pd
import pytest

import roughkit as rk
from roughkit.sklearn import Discretizer

CLINIC = rk.examples.clinic()


def test_mdl_gives_the_cuts_of_the_default_model():
    frame = CLINIC.to_frame()
    found = Discretizer().fit(frame.drop("diagnosis"), frame["diagnosis"]).cuts_
    expected = rk.find_reduct(CLINIC).cuts
    assert found.keys() == expected.keys()
    assert all(found[name] == pytest.approx(expected[name]) for name in found)


@pytest.mark.parametrize("method", ["mdl", "discernibility"])
def test_the_table_the_transformer_and_the_model_agree(method):
    frame, table = CLINIC.to_frame(), rk.discretize(CLINIC, method)
    X, discretizer = frame.drop("diagnosis"), Discretizer(method)
    ranks = discretizer.fit_transform(X, frame["diagnosis"])
    for name, line in zip(discretizer.get_feature_names_out(), ranks.T, strict=True):
        labels = [None if it != it else discretizer.categories_[name][int(it)] for it in line]
        assert table.column(name).cells() == labels
    assert {table.column(name).type for name in discretizer.cuts_} == {"ordinal"}
    names, model = ["glucose", "tsh", "age"], rk.Model(cuts=discretizer.cuts_)
    assert rk.granulate(CLINIC, names, model) == rk.granulate(table, names, rk.Model(delta=0))


@pytest.mark.parametrize("seed", range(15))
def test_each_cut_discerns_the_most_pairs_that_are_left(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers([9, 5, 20, 2], size=(25, 4)), rng.integers(3, size=25)
    pairs = [(X[i], X[j]) for i, j in itertools.combinations(range(25), 2) if y[i] != y[j]]
    pairs, steps = [(u, v) for u, v in pairs if u[3] == v[3]], 0
    cuts = Discretizer("discernibility", nominal="x3").fit(X, y).cuts_
    unused = [(a, cut) for a in range(3) for cut in cuts[f"x{a}"]]

    def left(a, cut):
        return [(u, v) for u, v in pairs if (u[a] <= cut) == (v[a] <= cut)]

    while (fewest := min(len(left(a, cut)) for a in range(3) for cut in X[:, a])) < len(pairs):
        best = next(it for it in unused if len(left(*it)) == fewest)
        pairs, steps = left(*best), steps + 1
    assert steps == len(unused)


def test_new_rows_are_placed_by_the_learnt_cuts():
    X = pd.DataFrame({"x": [1, 2, 3, 7, 8, 9], "kind": [*"uvuvuv"]})
    new = pd.DataFrame({"x": [5, 5.01, None], "kind": ["v", "w", None]})
    ranks = Discretizer().fit(X, [0, 0, 0, 1, 1, 1]).transform(new)
    np.testing.assert_array_equal(ranks, [[0, 1], [1, np.nan], [np.nan, np.nan]])


def test_own_cuts_make_intervals_unless_a_radius_narrows_them():
    table = rk.Table({"age": [20, 40, 41, 64, 70], "d": [0, 0, 1, 1, 0]}, target="d")
    model = rk.Model(cuts={"Age": [65, 40, 99]})
    space = rk.granulate(table, model=model)
    assert [space[x] for x in (0, 2, 4)] == [{0, 1}, {2, 3}, {4}]
    found = rk.find_reduct(table, model)
    assert (found.cuts, found.radii) == ({"age": [40, 65, 99]}, {})
    narrow = rk.granulate(table, model=model.replace(radius={"age": 21}))
    assert [narrow[x] for x in (0, 2, 4)] == [{0, 1}, {2}, {4}]


def test_levels_and_dates_can_be_cuts():
    days = np.datetime64("2024-01-01") + np.arange(4)
    table = rk.Table({"size": [*"SMLS"], "day": days}, ordinal={"size": [*"SML"]})
    model = rk.Model(cuts={"size": ["M"], "day": ["2024-01-03"]})
    assert rk.granulate(table, "size", model)[0] == {0, 1, 3}
    assert rk.granulate(table, "day", model)[0] == {0, 1, 2}


@pytest.mark.parametrize(
    ("cuts", "message"),
    [
        ([40], "must list the cuts of each column"),
        ({"age": 40}, "must list the cuts of each column"),
        ({"age": ["old"]}, "must be a finite number"),
        ({"ward": [1]}, "takes no `cuts`"),
        ({"agee": [1]}, "did you mean 'age'"),
    ],
)
def test_bad_cuts_are_refused(cuts, message):
    with pytest.raises(rk.InputError, match=message):
        rk.find_reduct(CLINIC, rk.Model(cuts=cuts))
