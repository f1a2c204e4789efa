"""The verdict on each column: right on noise and on planted signal, and the same everywhere."""

import json
import warnings

import numpy as np
import polars as pl
import pytest
from scipy import stats

import roughkit as rk
from benchmarks import generated as planted
from roughkit.selection import contrasts
from roughkit.sklearn import RoughSelector


def supported(result):
    return {name for name, p in result.evidence.items() if p <= 0.05}


def first(count):
    return {f"x{j}" for j in range(count)}


@pytest.mark.parametrize("case", planted.NOISE)
def test_noise_is_rarely_supported(case):
    runs, most = (8, 2) if "100,000" in case else (40, 6)  # a rate of 5% exceeds these in 1 of 170
    tables = (planted.NOISE[case](np.random.default_rng(seed)) for seed in range(runs))
    found = [rk.select_attributes(rk.Table(**options), group=groups) for options, groups in tables]
    assert sum(bool(supported(it)) for it in found) <= most
    assert all(supported(it) >= set(it.selected) for it in found)


@pytest.mark.parametrize("case", planted.PLANTED)
def test_planted_columns_are_found_and_few_others(case):
    runs, found, strays = 2 if "100,000" in case else 20, [], 0
    for seed in range(runs):
        X, y, count = planted.PLANTED[case](np.random.default_rng(seed))
        selected = set(rk.select_attributes(rk.Table(X, y)).selected)
        found.append(len(selected & first(count)) / count)
        strays += bool(selected - first(count))
    assert np.mean(found) >= 0.95
    assert strays <= runs / 5


def test_eight_effects_in_many_rows():
    make = planted.effects(200_000, 30, [1, 0.6, 0.3, 0.2, 0.15, 0.1, 0.1, 0.07])
    table = rk.Table(*make(np.random.default_rng(0))[:2])
    found = rk.select_attributes(table)
    assert set(found.selected) == supported(found) == first(8)


def test_a_noisy_copy_is_supported_but_not_selected():
    X, y, _ = planted.effects(20_000, 6, [1.5, 1, 1])(rng := np.random.default_rng(0))
    X[:, 3:] = X[:, :3] + rng.normal(size=(20_000, 3))
    found = rk.select_attributes(rk.Table(X, y))
    assert (set(found.selected), supported(found)) == (first(3), first(6))


def test_a_column_that_tells_only_with_another():
    rng = np.random.default_rng(0)
    truth, error = rng.normal(size=(2, 400))
    X = np.column_stack([truth + error, error, rng.normal(size=(400, 10))])
    assert set(rk.select_attributes(rk.Table(X, truth > 0)).selected) == first(2)


def test_the_tails_are_scipys():
    z = np.linspace(-5, 35, 41)
    assert contrasts.log_normal_tail(z) == pytest.approx(stats.norm.logsf(z), abs=0.003)
    for freedom in 1, 1.5, 3, 40, 900:
        x = stats.chi2.isf([0.2, 1e-3, 1e-9, 1e-100], freedom)
        found = contrasts.log_chi_squared_tail(x, freedom)
        assert found == pytest.approx(stats.chi2.logsf(x, freedom), abs=0.2)


@pytest.mark.parametrize("seed", range(3))
def test_the_p_value_of_a_flag_is_that_of_its_table_of_counts(seed):
    rng = np.random.default_rng(seed)
    flag = planted.coin(rng, 2000)
    y = planted.coin(rng, 2000, 0.4 + 0.1 * flag)
    expected = stats.chi2_contingency(stats.contingency.crosstab(flag, y).count, correction=False)
    found = rk.select_attributes(rk.Table({"flag": flag}, y)).evidence["flag"]
    assert found == pytest.approx(expected.pvalue / 0.8, rel=0.03)


def mixed(seed, size):
    rng = np.random.default_rng(seed)
    columns = {f"n{j}": rng.normal(size=size).round(1) for j in range(6)}
    columns |= {f"c{j}": rng.choice([*"abc"], size, p=[0.6, 0.3, 0.1]) for j in range(4)}
    odds = columns["n0"] + columns["n1"] ** 2 / 3 + 1.5 * (columns["c0"] == "b") + columns["n2"] / 4
    columns["n0"][planted.coin(rng, size, 0.1)] = np.nan
    return pl.DataFrame(columns), np.where(planted.logistic(rng, odds), "p", "n"), rng


@pytest.mark.parametrize(("size", "is_grouped"), [(300, False), (5000, False), (3000, True)])
def test_neither_an_order_nor_a_name_matters(size, is_grouped):
    X, y, rng = mixed(size, size)
    groups = rng.integers(400, size=size) if is_grouped else np.full(size, None)
    rows, names = (
        rng.permutation(size),
        {name: f"{9 - j}{name}" for j, name in enumerate(X.columns)},
    )
    other = X[rows, ::-1].rename(names).with_columns(pl.col(pl.String).replace({"a": "z"}))
    tables = rk.Table(X, y), rk.Table(other, np.where(y[rows] == "p", "a", "b"))
    options = [{"group": it if is_grouped else None} for it in (groups, groups[rows].astype(str))]
    for function, key in (rk.select_attributes, "selected"), (rk.rank_attributes, "above"):
        one, two = (function(table, **own) for table, own in zip(tables, options, strict=True))
        assert [names[it] for it in getattr(one, key)] == getattr(two, key)
        assert {names[name]: p for name, p in one.evidence.items()} == two.evidence


def test_reversed_columns_of_a_wide_table():
    X, y, _ = planted.three_of_many(np.random.default_rng(1))
    one, two = (rk.select_attributes(rk.Table(it, y)).selected for it in (X, X[:, ::-1]))
    assert [f"x{1999 - int(it[1:])}" for it in one] == two


def test_one_verdict(cli, tmp_path):
    X, y, _ = mixed(0, 600)
    X.with_columns(target=y).write_csv(path := tmp_path / "t.csv")
    selection, ranking = cli.json("select", path, "--seed", 1), cli.json("rank", path, "--seed", 2)
    assessment = cli.json("reduce", path, "--missing", "value")["assessment"]
    fitted = RoughSelector().fit(X, y)
    assert (
        selection["evidence"]
        == ranking["evidence"]
        == assessment["evidence"]
        == fitted.result_.evidence
    )
    both = assessment["supported"] + assessment["also_informative"]
    assert (
        set(selection["selected"])
        <= set(ranking["above"])
        == set(both)
        == supported(fitted.result_)
    )
    scores = {it["attribute"]: it["score"] for it in ranking["ranking"]}
    assert [name for name, it in scores.items() if it > ranking["cutoff"]] == ranking["above"]
    assert list(scores.values()) == sorted(scores.values(), reverse=True)
    for command in "select", "reduce", "rank":
        text = cli.text(command, path).lower()
        assert "too little evidence" in text
        assert "no better" not in text


def visits(shared):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 5)).repeat(10, axis=0) + rng.normal(size=(600, 5)) / 10
    y = planted.coin(rng, 60).repeat(10) if shared else planted.coin(rng, 600)
    return pl.DataFrame(X).with_columns(patient_id=np.arange(600) // 10, target=y)


@pytest.mark.parametrize("command", ["select", "rank", "reduce"])
@pytest.mark.parametrize("more", [[], ["--exclude", "patient_id"]])
def test_an_identifier_that_repeats_is_taken_as_the_group(cli, tmp_path, command, more):
    def verdict(shared, *flags):
        visits(shared).write_csv(path := tmp_path / "t.csv")
        _, out, err = cli.run(command, path, "--json", *more, *flags)
        found = json.loads(out)
        found = found.get("assessment", found)
        return (
            found["group"],
            "Took patient_id as the group" in err,
            min(found["evidence"].values()) <= 0.05,
        )

    assert verdict(True) == ("patient_id", True, False)
    assert verdict(True, "--group", "patient_id") == ("patient_id", False, False)
    assert verdict(True, "--no-group") == (None, False, True)
    assert verdict(False) == (None, False, False)
    assert "not both" in cli.refusal(
        command, tmp_path / "t.csv", "--no-group", "--group", "patient_id"
    )


def test_a_real_effect_is_found_among_groups():
    frame = visits(True).with_columns(target=pl.col("column_2").mean().over("patient_id") > 0)
    assert rk.select_attributes(rk.Table(frame, target="target")).selected == ["column_2"]


def test_a_coin_flip_per_patient_of_pbcseq(data):
    frame = pl.read_csv(data / "applied" / "pbcseq.csv.gz").drop("status")
    flips = (np.random.default_rng(seed).integers(2, size=400)[frame["id"]] for seed in range(40))
    assert sum(bool(rk.select_attributes(rk.Table(frame, y)).selected) for y in flips) <= 4


def leaky(kind, share):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1500, 3)), planted.coin(rng, 1500, share)
    X[:, 0] += y  # strong, but no leak
    shown = y & planted.coin(rng, 1500, 0.6)
    leak = {
        "whole": np.where(y, "yes", "no"),
        "label": np.where(shown, "refund", rng.choice(["a", "b"], 1500)),
        "amount": rng.normal(size=1500) + 50 * shown,
        "sentinel": np.where(shown, 0, rng.normal(size=1500)),
        "missing": np.where(shown, np.nan, rng.normal(size=1500)),
    }[kind]
    return pl.DataFrame(X).with_columns(leak=leak, target=y)


@pytest.mark.parametrize("share", [0.05, 0.5, 0.9])
@pytest.mark.parametrize("kind", ["whole", "label", "amount", "sentinel", "missing"])
def test_a_leak_is_named_and_a_strong_column_is_not(kind, share):
    assert rk.select_attributes(rk.Table(leaky(kind, share), target="target")).leaks == ["leak"]


@pytest.mark.parametrize(
    "command",
    [
        "reduce",
        "reduce --shortest",
        "select",
        "rank",
        "rules",
        "all-reducts",
        "bireducts",
        "compare",
    ],
)
def test_every_command_that_chooses_columns_names_a_leak(cli, tmp_path, command):
    leaky("label", 0.5)[:200].write_csv(path := tmp_path / "t.csv")
    status, out, err = cli.run(*command.split(), path)
    assert (status, (out + err).count("--exclude leak")) == (0, 1)


def test_required_columns_come_first(cli, tmp_path):
    X, y, _ = mixed(0, 3000)
    X.with_columns(target=y).write_csv(path := tmp_path / "t.csv")
    found = cli.json("select", path, "--require", "n5,c3", "--cross-validate", "--folds", 2)
    assert found["selected"][:2] == found["required"] == ["n5", "c3"]
    assert [it["supported"] for it in found["steps"][:3]] == [False, False, True]
    assert found["cross_validation"]["frequency"]["n5"] == 2
    assert len(cli.json("select", path, "--require", "n5", "--n-features", 2)["selected"]) == 2
    assert "names 2 columns" in cli.refusal("select", path, "--require", "n5,c3", "--n-features", 1)


def test_a_selector_warns_of_a_column_with_too_little_evidence():
    X, y, _ = mixed(0, 600)
    with warnings.catch_warnings(action="error"):
        RoughSelector().fit(X, y)
    for options, rows in ({"require": "n5"}, X), ({"n_features_to_select": 9}, X), ({}, X[:, 3:6]):
        with pytest.warns(UserWarning, match="Kept with too little evidence"):
            RoughSelector(**options).fit(rows, y)


@pytest.mark.parametrize(
    "data",
    [
        {"a": [1], "d": ["x"]},
        {"a": [1, 2, 3], "d": ["x"] * 3},
        {"a": [1] * 30, "d": range(30)},
        {"d": [1, 2]},
    ],
)
def test_tables_with_nothing_to_find(data):
    table = rk.Table(data, target="d")
    for group in None, np.arange(len(table)) // 2:
        assert rk.select_attributes(table, group=group).selected == []
        assert rk.rank_attributes(table, group=group).above == []
        assert rk.assess(table, [], group=group).no_better_than_chance


def test_terms_that_hide_one_another(data):
    """No edge of the board tells much by itself, but each does once the others are known."""
    table = rk.read_table(data / "tables" / "tic-tac-toe.csv", "class")
    for seed in range(12):
        rows = np.sort(np.random.default_rng(seed).permutation(len(table))[:800])
        assert len(rk.select_attributes(table.subset(rows)).selected) == 9


def test_an_exact_copy_is_not_selected_too():
    X = np.random.default_rng(0).integers(0, 2, (60, 3))
    found = rk.select_attributes(rk.Table(np.column_stack([X, X[:, 0]]), X.sum(axis=1) > 1))
    assert (len(found.selected), supported(found)) == (3, first(4))
