"""Selection, ranking, the assessment of a reduct, and cross-validation."""

import numpy as np
import pytest

import roughkit as rk
from roughkit._engine import fit_model, soft, unmerged_rows


def noise(rows, width, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, width)), rng.integers(0, 2, rows), rng


def selected(X, y, **options):
    return rk.select_attributes(rk.Table(X, y), **options).selected


def visits():
    """60 patients with 6 visits each, and one random label per patient."""
    X, y, rng = noise(60, 6)
    X = X.repeat(6, axis=0) + rng.normal(0, 0.1, (360, 6))
    columns = {"patient_id": np.arange(360) // 6} | {f"m{j}": X[:, j] for j in range(6)}
    return rk.Table(columns | {"class": y.repeat(6)}, target="class")


def test_soft_votes_agree_with_plain_weights():
    X, y, _ = noise(90, 4)
    sample, points = rk.Table(X, y + (X[:, 0] > 0)), X.T
    apart = (
        np.abs(points[:, :, None] - points[:, None]) > 0.2 * np.ptp(points, axis=1)[:, None, None]
    )
    classes, counts = sample.decision.codes, sample.decision.counts[sample.decision.codes]
    rows = counts**-0.5 * (counts**-0.5).sum() / (1 / counts).sum()

    def score(halvings):
        weights = 0.5 ** np.tensordot(halvings, apart, 1) * (1 - np.eye(90))
        votes = (weights * (classes[:, None] == classes)).sum(axis=1)
        return rows @ np.log((votes + 0.02 * counts / 90) / (weights.sum(axis=1) + 0.02))

    index = fit_model(sample, rk.Model(delta=0.2), unmerged_rows(90))
    gains, _, now = (
        soft.SoftGranules.start(sample.decision, None)
        .add(index, 0, 3)
        .add(index, 1, 1)
        .trial(index, np.array([2, 3]), [2])
    )
    assert now == pytest.approx(score([3, 1, 0, 0]))
    assert gains + now == pytest.approx([score([3, 1, 2, 0]), score([3, 1, 0, 2])])


@pytest.mark.parametrize("binary", [False, True])
def test_an_exclusive_or_is_found(binary):
    X, _, _ = noise(500, 52)
    found = selected(X > 0 if binary else X, (X[:, 3] > 0) ^ (X[:, 50] > 0))
    assert set(found[:2]) == {"x3", "x50"}
    assert len(found) <= 3


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_a_perfect_column_is_found_among_its_holes(share):
    X, _, rng = noise(500, 20)
    y = X[:, 4] > 0
    X[rng.random(500) < share, 4] = np.nan
    assert selected(X, y)[0] == "x4"


def test_numeric_and_uneven_decisions():
    X, _, rng = noise(5000, 15)
    assert set(selected(X, X[:, 2] ** 2 + X[:, 9] + rng.normal(0, 0.3, 5000))[:2]) == {"x2", "x9"}
    assert selected(X, X[:, 5] > 2.5)[0] == "x5"


def test_row_order_copies_and_twins_change_nothing():
    X, _, rng = noise(300, 8)
    y, order = X[:, 0] + X[:, 1] + rng.normal(size=300) > 0, rng.permutation(300)
    first = selected(X, y)
    assert (
        selected(X[order], y[order], jobs=1) == first == selected(np.tile(X, (3, 1)), np.tile(y, 3))
    )
    assert "x8" not in selected(np.hstack([X, 2 * X[:, :1]]), y)
    assert len(selected(X, y, n_features=8)) == 8


def test_twins_both_rank_above_the_cutoff():
    X, _, rng = noise(600, 20)
    X[:, 19] = X[:, 0]
    found = rk.rank_attributes(rk.Table(X, X[:, 0] + X[:, 1] + rng.normal(0, 0.5, 600) > 0))
    assert set(found.above[:3]) == {"x0", "x1", "x19"}
    assert len(found.above) <= 5
    assert len(found.ranking) == 20


def test_a_reduct_of_noise_has_no_supported_column():
    table = rk.Table(*noise(500, 10)[:2])
    reduct = rk.find_reduct(table)
    found = rk.assess(table, reduct)
    assert min(reduct.dependency, found.chance_dependency) > 0.9
    assert (found.no_better_than_chance, found.unsupported) == (True, reduct.attributes)
    assert "No column is supported by the data" in repr(found)


def test_leaks_and_telling_holes_are_named(data, cli):
    shown = cli.text("reduce", data / "raw" / "titanic3.xlsx", "--target", "survived")
    assert "--exclude boat" in shown
    assert "body" in next(line for line in shown.splitlines() if "--missing value" in line)
    assert cli.json("reduce", data / "tables" / "anneal.csv")["assessment"]["telling_holes"]


def test_repeated_visits_are_no_evidence():
    table = visits()
    found = rk.assess(table, rk.find_reduct(table))
    assert (found.group, found.likely_groups, found.supported) == ("patient_id", ["patient_id"], [])
    assert rk.select_attributes(table, group="patient_id").selected == []
    assert rk.select_attributes(table, group=False).selected
    assert rk.cross_validate(table, group=False).chosen > 0.9
    assert rk.cross_validate(table) == rk.cross_validate(table, group="patient_id")
    assert 0.3 < rk.cross_validate(table).chosen < 0.7


def test_cross_validation_chooses_inside_the_folds():
    X, y, _ = noise(60, 500)
    found = rk.cross_validate(rk.Table(X, y), method="select", n_features=3)
    assert found.chosen < 0.7
    assert (sum(found.frequency.values()), len(found.frequency) > 3) == (15, True)
    assert rk.cross_validate(rk.Table(X[:, :3], X[:, 0]), folds=3).chosen > 0.8


def test_commands(cli, write, tmp_path):
    X, _, _ = noise(80, 2)
    rows = [f"{a:.2f},{b:.2f},{'rare' if i < 2 else a > 0}" for i, (a, b) in enumerate(X)]
    path = write("\n".join(["a,b,class", *rows]))
    found = cli.json("select", path, "--cross-validate", "--output", tmp_path / "out.csv")
    assert (found["selected"], found["cross_validation"]["rare_classes"]) == (["a"], ["rare"])
    assert (tmp_path / "out.csv").read_text().startswith("a,class\n")
    assert "fewer rows than folds" in cli.text("reduce", path, "--cross-validate")
    assert cli.json("reduce", path, "--group", "b")["candidates"] == ["a"]
    assert [it["attribute"] for it in cli.json("rank", path)["ranking"]] == ["a", "b"]
    assert "from 1 to 2" in cli.refusal("select", path, "--n-features", 3)
    assert "decision" in cli.refusal("select", path, "--no-target")


def test_cross_validation_needs_two_classes():
    table = rk.Table(np.arange(20.0).reshape(10, 2), ["a"] * 10)
    with pytest.raises(rk.InputError, match="only one value"):
        rk.cross_validate(table)
