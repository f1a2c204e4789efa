"""The trade-off: its search, its held-out scores, and what it recommends."""

import itertools

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import roughkit as rk
from benchmarks import generated
from roughkit.arrays import NONE
from roughkit.reducts.costs import Costs
from roughkit.selection import heldout, study
from roughkit.selection.design import Design
from roughkit.selection.frontier import search_frontier
from roughkit.selection.groups import Grouped
from roughkit.selection.rating import Regression


def study_of(X, y, groups=None, **options):
    return study.Study(Grouped(rk.Table(X, y, **options), groups), rk.Model())


def mixed(rng, size=300, width=7):
    X = rng.normal(size=(size, width)) + rng.normal(size=(size, 1))
    y = X @ rng.normal(size=width) + X[:, 0] * X[:, 1] + rng.normal(size=size)
    X[:, 2], X[rng.random(size) < 0.1, 3] = X[:, 2].round(), np.nan
    return X, y


def naive_share(design, mask):
    """Ridge regression on the rows themselves, with Akaike's penalty."""
    own = [mask[a] and mask[b] for a, b in design.owners]
    terms, y = design.matrix[own].T.astype(float), design.study.truth[design.rows]
    y, ridge = (y - y.mean()) / y.std(), len(y) * (1e-4 + 1 / design.effective)
    slopes = np.linalg.solve(terms.T @ terms + ridge * np.eye(sum(own)), terms.T @ y)
    loss = np.square(y - terms @ slopes).sum() + ridge * slopes @ slopes
    return 1 - loss / len(y) * np.exp(2 * sum(own) / design.effective)


@pytest.mark.parametrize("seed", range(5))
def test_the_search_finds_what_trying_every_subset_does(seed):
    own = study_of(*mixed(rng := np.random.default_rng(seed)), nominal="x2")
    design = Design(own, np.arange(300), NONE, [])
    masks = np.array(list(itertools.product([False, True], repeat=7)))
    shares = np.array([naive_share(design, it) for it in masks])
    base = masks[rng.integers(128)]
    is_near = (masks >= base).all(axis=1) | (masks <= base).all(axis=1)
    assert Regression(design).around(base, masks[is_near]) == pytest.approx(
        shares[is_near], abs=1e-4
    )

    prices = rng.integers(1, 30, 7)
    costs = Costs(own.table, dict(zip(own.names, prices.tolist(), strict=True)) | {("x0", "x4"): 9})
    frontier, totals = (
        search_frontier(design, costs, []),
        masks @ prices + 9 * (masks[:, 0] | masks[:, 4]),
    )
    for budget in totals:
        found = frontier.best_within(budget)
        assert costs.total(found) <= budget
        assert naive_share(design, design.mask(found)) > shares[totals <= budget].max() - 2e-3


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_score_is_scikit_learns_and_its_error_that_of_resampling_groups(classes):
    rng = np.random.default_rng(classes)
    groups, weights = np.arange(1200) // 4, rng.uniform(0.5, 2, 1200)
    hidden = rng.normal(size=300)[groups]
    y = np.digitize(hidden, [0.3, 1][: classes - 1]) if classes else hidden
    own = study_of(hidden[:, None], y, groups, weights=weights)
    errors = rng.normal(size=300)[groups] / 2 + rng.normal(size=1200) / 4
    guess = own.truth + errors / (1 if classes else 3)  # far from chance, where nothing is added
    guess = guess.round().clip(0, 2) if classes == 3 else guess.round(1)
    metric = {0: metrics.r2_score, 2: metrics.roc_auc_score, 3: metrics.balanced_accuracy_score}[
        classes
    ]
    found = heldout._score(own, [np.arange(1200)], [guess])
    assert found.value == pytest.approx(metric(own.truth, guess, sample_weight=weights))
    draws = (np.bincount(rng.integers(300, size=300), minlength=300)[groups] for _ in range(300))
    spread = np.std([metric(own.truth, guess, sample_weight=weights * it) for it in draws])
    assert found.error == pytest.approx(spread, rel=0.15)
    assert found.high - found.low == pytest.approx(2 * 1.96 * spread, rel=0.15)


@pytest.mark.parametrize("seed", range(3))
def test_two_cheap_columns_displace_a_dear_one(seed):
    X, y, costs = generated.dear_and_cheap(np.random.default_rng(seed))
    table = rk.Table(X, y)
    assert sorted(rk.tradeoff(table, costs=costs).recommended) == ["x1", "x2"]
    assert rk.tradeoff(table).recommended == ["x0"]
    assert rk.tradeoff(table, costs=costs, budget=5).recommended in (["x1"], ["x2"])


@pytest.mark.parametrize("seed", range(2))
def test_the_curve_is_within_a_point_of_the_best_subset(seed):
    X, y, costs, ideal = generated.priced(np.random.default_rng(seed), 20_000, 8)
    found = rk.tradeoff(rk.Table(X, y), costs={f"x{j}": it for j, it in enumerate(costs)})
    assert generated.shortfalls(found, costs, ideal).max() < 0.01
    for point in found.points:
        assert point.score == pytest.approx(
            ideal([int(it[1:]) for it in point.attributes]), abs=0.02
        )
    assert np.all(np.diff([it.cost for it in found.points]) >= 0)


def test_wide_noise_is_at_chance():
    rngs = map(np.random.default_rng, range(6))
    found = [rk.tradeoff(rk.Table(it.normal(size=(100, 400)), it.random(100) < 0.5)) for it in rngs]
    assert np.mean([point.score for it in found for point in it.points]) == pytest.approx(
        0.5, abs=0.05
    )
    assert sum(bool(it.recommended) for it in found) <= 1


@pytest.mark.parametrize("width", [6, 150])
def test_an_exclusive_or_is_found(width):
    X = np.random.default_rng(0).normal(size=(600, width))
    found = rk.tradeoff(rk.Table(X, (X[:, -1] > 0) ^ (X[:, 2] > 0)), budget=2)
    assert set(found.recommended) == {"x2", f"x{width - 1}"}
    assert found.choice.score > 0.95


def test_a_shared_cost_is_paid_once():
    X, y, _ = generated.effects(3000, 5, [1, 1, 1, 1.2])(np.random.default_rng(0))
    table, own = rk.Table(X, y), {"x0": 0.1, "x3": 20, "x4": 1}
    found = rk.tradeoff(table, costs=own | {("x0", "x1", "x2"): 20.2}, budget=20.3)
    assert (sorted(found.recommended), found.choice.cost) == (["x0", "x1", "x2"], 20.3)
    assert found == rk.tradeoff(table, costs=own | {"x0 + x1 + X2": 20.2}, budget=20.3)
    with pytest.raises(rk.InputError, match="x0, x1, x2 share a cost"):
        rk.shortest_reduct(table, costs=own | {"x0+x1+x2": 1})


def test_groups_stay_together():
    rng, groups = np.random.default_rng(0), np.arange(600) // 10
    X = rng.normal(size=(60, 6))[groups] + rng.normal(size=(600, 6)) / 20
    table = rk.Table(X, (rng.random(60) < 0.5)[groups])
    together, apart = rk.tradeoff(table, group=groups), rk.tradeoff(table)
    assert together.points[-1].low < 0.55 < 0.85 < apart.all_columns
    assert not together.recommended


def test_weights_say_whose_outcome_counts():
    X = (rng := np.random.default_rng(0)).normal(size=(1000, 3))
    is_heavy = rng.random(1000) < 0.3
    y = np.where(is_heavy, X[:, 1], X[:, 0]) > 0
    assert rk.tradeoff(rk.Table(X, y), budget=1).recommended == ["x0"]
    weighted = rk.tradeoff(rk.Table(X, y, weights=1 + 99 * is_heavy), budget=1)
    assert (weighted.recommended, weighted.choice.score > 0.95) == (["x1"], True)


def test_neither_the_order_of_rows_nor_the_threads_matter():
    X, y = mixed(rng := np.random.default_rng(0))
    order = rng.permutation(len(y))
    first, second = rk.tradeoff(rk.Table(X, y), jobs=1), rk.tradeoff(rk.Table(X[order], y[order]))
    assert [it.attributes for it in first.points] == [it.attributes for it in second.points]
    assert [it.score for it in first.points] == pytest.approx(
        [it.score for it in second.points], abs=1e-3
    )


def test_a_tall_table_is_sampled_with_its_rare_class_whole(monkeypatch):
    monkeypatch.setattr(study, "MOST_ROWS", 500)
    own = study_of(np.random.default_rng(0).normal(size=(5000, 2)), np.arange(5000) < 60)
    assert np.bincount(own.truth).tolist() == [440, 60]
    assert np.average(own.truth, weights=own.weights) == pytest.approx(60 / 5000)


@pytest.mark.parametrize("seed", range(40))
def test_tiny_and_odd_tables_get_a_curve_or_one_error(seed, cli, tmp_path):
    rng = np.random.default_rng(seed)
    size, width = rng.choice([2, 3, 6, 25]), rng.integers(1, 4)
    X = rng.integers(0, rng.integers(1, 9), (size, width)).astype(float)
    X[rng.random(X.shape) < rng.choice([0, 0.5, 0.9])] = np.nan
    y = rng.normal(size=size) if seed % 4 == 0 else rng.integers(0, rng.integers(2, 5), size)
    frame = pl.DataFrame(X, nan_to_null=True).with_columns(y=y, g=rng.integers(0, 3, size))
    frame.write_csv(path := tmp_path / "t.csv")
    more = ["--target", "y", *["--group", "g"] * (seed % 3 == 0), "--json"]
    more += ["--report", tmp_path / "r.html"] * (seed % 2)
    for command in "tradeoff", "select", "reduce":
        status, out, err = cli.run(command, path, *more)
        assert (status, bool(out)) == (0, True) or (status == 2 and "roughkit: " in err)


@pytest.fixture
def files(tmp_path):
    X, y, costs = generated.dear_and_cheap(np.random.default_rng(0), 400)
    pl.DataFrame(X, list(costs)).with_columns(pl.Series("class", y)).write_csv(tmp_path / "t.csv")

    def arguments(**changes):
        lines = [f"{name},{it}" for name, it in (costs | changes).items() if it is not None]
        (tmp_path / "costs.csv").write_text("\n".join(["test,price", *lines]))
        return "tradeoff", tmp_path / "t.csv", "--costs", tmp_path / "costs.csv"

    return arguments


def test_the_command_gives_the_functions_result(cli, files, tmp_path):
    found = cli.json(*files(**{"x1 + x2": 2}), "--require", "x9", "--output", tmp_path / "out.csv")
    costs = generated.dear_and_cheap(np.random.default_rng(0))[2] | {("x1", "x2"): 2}
    own = rk.tradeoff(rk.read_table(tmp_path / "t.csv", "class"), costs=costs, require="x9")
    assert found == own.to_dict()
    assert (found["metric"], own.choice.cost) == ("AUC", 18)
    assert all("x9" in it["attributes"] for it in found["points"])
    assert set(pl.read_csv(tmp_path / "out.csv").columns) == {"x1", "x2", "x9", "class"}
    assert own.to_frame().filter("recommended")["cost"].to_list() == [18]
    assert own.to_latex().count(r"\\") == len(own.points) + 1


@pytest.mark.parametrize(
    ("changes", "more", "cause"),
    [
        ({"x11": 1}, "", "unknown column 'x11'"),
        ({"x1 + zz": 1}, "", "unknown column 'zz'"),
        ({"x3": None}, "", "no cost is given for x3"),
        ({"x3": -1}, "", "the cost of 'x3' is -1"),
        ({}, "--require x0 --budget 20", "--budget is 20, but the required columns cost 500"),
        ({}, "--budget=-1", "must be a number from 0 up"),
        ({}, "--budget nan", "must be a number from 0 up"),
    ],
)
def test_bad_costs_name_the_cause(cli, files, changes, more, cause):
    assert cause in cli.refusal(*files(**changes), *more.split())


@pytest.mark.parametrize("options", [{"exclude": ["x0", "x1"]}, {}])
def test_there_may_be_nothing_to_choose(options):
    X = np.random.default_rng(0).normal(size=(50, 2))
    table = rk.Table(X, X[:, 0] > 0, **options)
    found = rk.tradeoff(table, require=table.attributes)
    assert (len(found.points), sorted(found.recommended)) == (1, list(table.attributes))
    assert "Columns to keep" in rk.report_html(table, found)


def test_trees_find_a_cheap_pair_that_the_regression_underrates():
    """x0 and x1 decide the class by a fine pattern. x2 is a dear and blurred copy of the class."""
    X = (rng := np.random.default_rng(0)).integers(0, 30, (10_000, 4)).astype(float)
    y = np.abs(X[:, 0] - X[:, 1]) < 2
    X[:, 2] = y + rng.normal(size=10_000) / 2.6
    found = rk.tradeoff(rk.Table(X, y), costs={"x0": 3, "x1": 3, "x2": 5, "x3": 1}, budget=6)
    assert sorted(found.recommended) == ["x0", "x1"]
