"""The audit, on generated tables with labels that were changed at random."""

import itertools
import random

import numpy as np
import polars as pl
import pytest

import roughkit as rk


def generated(seed, size=1500, small=0.5, gap=7.0, changed=0.0):
    """Two normal classes `gap` standard deviations apart, and the rows with changed labels."""
    rng = np.random.default_rng(seed)
    y, X = (rng.random(size) < small) * 1, rng.normal(size=(size, 8))
    X[:, :4] += y[:, None] * gap / 2
    wrong = np.flatnonzero(rng.random(size) < changed)
    y[wrong] ^= 1
    return rk.Table(X, y), set(wrong.tolist())


@pytest.mark.parametrize("small", [0.5, 0.08])
@pytest.mark.parametrize("seed", range(3))
def test_clean_separated_classes_have_next_to_no_suspects(seed, small):
    found = rk.audit(generated(seed, small=small)[0])
    assert len(found.suspects) <= 1
    assert found.error_rate is None


@pytest.mark.parametrize("changed", [0.002, 0.02, 0.2])
@pytest.mark.parametrize("small", [0.5, 0.1])
def test_changed_labels_are_found_with_rows_that_speak_for_them(small, changed):
    table, wrong = generated(1, small=small, changed=changed)
    found, labels = rk.audit(table), table.decision.cells()
    flagged = {it.row for it in found.suspects}
    assert 2 * len(flagged & wrong) >= 0.93 * (len(flagged) + len(wrong))
    assert [it.score for it in found.suspects] == sorted(
        (it.score for it in found.suspects), reverse=True
    )
    for it in found.suspects:
        assert it.label == labels[it.row] != it.likely
        assert {labels[row] for row in it.similar} == {it.likely}
    if changed >= 0.02:
        assert found.error_rate == pytest.approx(len(wrong) / len(table), rel=0.2)


def test_a_score_does_not_overstate_the_chance_that_the_label_is_wrong():
    pairs = []
    for seed in range(4):
        table, wrong = generated(seed, 3000, gap=2.5, changed=0.1)
        pairs += [(it.score, it.row in wrong) for it in rk.audit(table).suspects]
    scores, are_wrong = np.transpose(pairs)
    for part in scores < 0.7, scores >= 0.7:
        assert -0.05 < are_wrong[part].mean() - scores[part].mean() < 0.15


def test_noise_is_not_taken_for_wrong_labels():
    cases = itertools.product(range(10), (60, 400), (0.5, 0.1))
    found = [rk.audit(generated(seed, size, small, 0)[0]) for seed, size, small in cases]
    assert sum(bool(it.suspects) for it in found) <= 2
    assert sum(it.error_rate is not None for it in found) <= 1


@pytest.mark.parametrize("gap", [1, 2, 3])
def test_a_small_class_that_overlaps_is_not_suspected_for_being_small(gap):
    shares = []
    for seed in range(4):
        table, _ = generated(seed, 3000, 0.08, gap)
        suspects = [it.row for it in rk.audit(table).suspects]
        shares.append(table.concept(1)[suspects].sum() / table.concept(1).sum())
    assert np.mean(shares) < 0.04
    left_out = list(rk.sample_bireducts(table, sample=20).left_out)
    assert table.concept(1)[left_out].sum() < 0.04 * table.concept(1).sum()


def test_bireducts_still_name_the_wrong_labels_of_a_small_class():
    table, wrong = generated(0, small=0.1, changed=0.02)
    assert len(wrong & set(rk.sample_bireducts(table, sample=20).left_out)) >= 0.9 * len(wrong)


def test_the_findings_depend_on_neither_threads_nor_the_order_of_rows():
    table, _ = generated(2, 300, gap=3, changed=0.05)
    found = rk.audit(table, jobs=1)
    assert found == rk.audit(table, jobs=2)
    mirrored = rk.audit(rk.Table(table.to_frame().reverse(), target="y"))
    assert [(299 - it.row, it.score) for it in mirrored.suspects] == [
        (it.row, it.score) for it in found.suspects
    ]


@pytest.mark.parametrize("seed", range(30))
def test_conflicts_and_duplicates_agree_with_brute_force(seed):
    rng = random.Random(seed)
    rows = [
        (rng.choice("abc"), rng.choice([1.5, 2, None]), rng.choice(["x", "y", None]))
        for _ in range(15)
    ]
    rows[0] = "a", 2, "x"
    found = rk.audit(
        rk.Table(dict(zip("abd", map(list, zip(*rows, strict=True)), strict=True)), target="d")
    )

    def groups(width):
        kept = [x for x, row in enumerate(rows) if row[2]]
        return sorted({tuple(y for y in kept if rows[y][:width] == rows[x][:width]) for x in kept})

    assert found.duplicates == [list(it) for it in groups(3) if len(it) > 1]
    assert found.conflicts == [list(it) for it in groups(2) if len({rows[x][2] for x in it}) > 1]


def test_redundant_columns_are_found_and_chance_ones_are_not():
    rng = np.random.default_rng(0)
    town, height = rng.integers(12, size=200), rng.normal(size=200)
    columns = {"town": town, "name": [f"t{11 - it}" for it in town], "region": town // 4}
    columns |= {
        "cm": height,
        "inches": height / 2.54,
        "other": rng.normal(size=200),
        "one": [1] * 200,
    }
    found = rk.audit(rk.Table(columns))
    assert [tuple(vars(it).values()) for it in found.redundant] == [
        ("name", "copy", "town"),
        ("region", "determined", "town"),
        ("inches", "copy", "cm"),
        ("one", "constant", None),
    ]
    assert (found.suspects, found.conflicts) == ([], [])
    sizes = [2, 2, 3, 5, 10, 30, 100, 1000]
    noise = (
        rk.Table(rng.integers(sizes, size=(30, 8)), not_id=[f"x{j}" for j in range(8)])
        for _ in range(100)
    )
    assert sum(bool(rk.audit(it).redundant) for it in noise) <= 5


def test_the_command_writes_the_findings_and_a_page(cli, tmp_path):
    frame = pl.DataFrame({"dose": [*range(20), *range(50, 70), 0, 69], "<b>": "secret"})
    labels = ["low"] * 20 + ["high"] * 22
    frame.with_columns(pl.Series("class", [*labels[:-1], "high"])).write_csv(
        path := tmp_path / "t.csv"
    )
    out, page = tmp_path / "out.csv", tmp_path / "page.html"
    found = cli.json("audit", path, "--output", out, "--report", page)
    assert (found["conflicts"], found["duplicates"]) == ([[0, 40]], [[39, 41]])
    assert (found["suspects"][0]["row"], found["suspects"][0]["likely"]) == (40, "low")
    written = pl.read_csv(out)
    assert written.columns[:3] == ["dose", "<b>", "class"]
    assert written.row(40)[3:5] == (None, 0)
    assert (written["likely_label"][40], written["duplicate_group"][41]) == ("low", 39)
    assert "&lt;b&gt;" in page.read_text()
    assert "secret" not in page.read_text()
    cli.text("audit", path, "--report", page, "--report-values")
    assert "secret" in page.read_text()
    assert "Suspect" not in cli.text("audit", path, "--no-target")
