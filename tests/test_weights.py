"""Every share is a share of weight, checked against sums over granules written out by hand."""

import numpy as np
import polars as pl
import pytest

import roughkit as rk
from roughkit._engine import index, indexed
from roughkit.sklearn import (
    BireductClassifier,
    CorrelationClustering,
    GranuleNeighborsClassifier,
    RoughSelector,
    RuleClassifier,
)
from roughkit.summary import plain

MODELS = [
    rk.Model(),
    rk.Model(delta=0.3, missing="any"),
    rk.Model("V1", missing="value", delta=0.2),
    rk.Model("E1", joint=True, delta=0.1),
    rk.Model(metric="euclidean", delta=0.3),
]


def generated(seed, size=60, kind="mixed"):
    rng = np.random.default_rng(seed)
    columns = {name: rng.choice([*"xyz"], size) for name in "abc"}
    if kind != "nominal":
        columns |= {name: rng.integers(0, 12, size) / 2 for name in "uv"}
        columns["v"][rng.random(size) < 0.15] = np.nan
    noisy = (columns["a"] == "x") + (columns["b"] == "y") + rng.normal(size=size) / 2
    columns["d"] = noisy.round(2) if kind == "numeric" else np.digitize(noisy, [0.4, 1.2])
    return columns, rng.lognormal(size=size)


def granules(table, names, model):
    space = rk.granulate(table, names, model)
    return np.array([[y in space[x] for y in space] for x in space])


def scores(columns, weights, names, model, target="d"):
    """The three criteria by weight, on the granules of the table without weights."""
    table, share = rk.Table(columns, target=target), weights / weights.sum()
    inside, agree = granules(table, names, model), np.eye(len(share), dtype=bool)
    if target:
        radius = rk.find_reduct(table, model).radii.get("d", 0)
        agree = np.abs(columns["d"][:, None] - columns["d"]) <= radius * (1 + 1e-9)
    return {
        "discernibility": -share @ (inside & ~agree) @ share,
        "dependency": share[~(inside & ~agree).any(axis=1)].sum(),
        "entropy": share @ np.log2((inside & agree) @ share / (inside @ share)),
    }


CASES = [
    *((seed, "mixed", model, "d") for seed, model in enumerate(MODELS)),
    (5, "nominal", MODELS[0], "d"),
    (6, "numeric", MODELS[1], "d"),
    (7, "nominal", MODELS[0], None),
    (8, "mixed", MODELS[1], None),
]


@pytest.mark.parametrize(("seed", "kind", "model", "target"), CASES)
def test_a_reduct_reports_shares_of_weight(seed, kind, model, target):
    columns, weights = generated(seed, kind=kind)
    table = rk.Table(columns, target=target, weights=weights)
    reduct = rk.find_reduct(table, model)
    unweighted = rk.Table(columns, target=target)
    assert rk.is_reduct(unweighted, reduct.attributes, model)
    assert (reduct.radii, reduct.cuts) == (lambda it: (it.radii, it.cuts))(
        rk.find_reduct(unweighted, model)
    )
    empty, full = (scores(columns, weights, it, model, target) for it in ([], table.attributes))
    assert reduct.full_dependency == pytest.approx(full["dependency"])
    for k, step in enumerate(reduct.steps):
        tried = [
            scores(columns, weights, [*reduct.attributes[:k], it], model, target)
            for it in reduct.attributes[k:]
        ]
        assert tried[0]["entropy"] == pytest.approx(max(it["entropy"] for it in tried))
        assert step.dependency == pytest.approx(tried[0]["dependency"])
        gain = (tried[0]["entropy"] - empty["entropy"]) / (full["entropy"] - empty["entropy"])
        assert step.explained == pytest.approx(np.clip(gain, 0, 1))


@pytest.mark.parametrize(("seed", "kind", "model", "target"), CASES[::2])
@pytest.mark.parametrize("preserve", ["discernibility", "dependency", "entropy"])
def test_epsilon_is_a_share_of_weight(seed, kind, model, target, preserve):
    columns, weights = generated(seed, 40, kind)
    table = rk.Table(columns, target=target, weights=weights)
    kept = rk.find_reduct(table, model, preserve=preserve, epsilon=0.3).attributes

    def score(names):
        return scores(columns, weights, names, model, target)[preserve]

    goal = score(table.attributes) - 0.3 * (score(table.attributes) - score([]))
    assert score(kept) >= goal - 1e-9
    assert all(score([it for it in kept if it != name]) < goal for name in kept)


def test_many_row_blocks_a_tree_and_a_sample(monkeypatch):
    columns, weights = generated(0, 5000)
    columns["u"] = np.random.default_rng(0).normal(size=5000) + columns["d"]
    table = rk.Table(columns, target="d", weights=weights).keeping(["u", "a"])
    exact = rk.find_reduct(table, rk.Model(delta=0.01))
    inside = np.abs(columns["u"][:, None] - columns["u"]) <= 0.01 * np.ptp(columns["u"])
    same = columns["d"][:, None] == columns["d"]
    entropies = [
        weights @ np.log2((it & same) @ weights / (it @ weights))
        for it in (same | True, inside, inside & (columns["a"][:, None] == columns["a"]))
    ]
    gains = np.array(entropies[1:]) - entropies[0]
    assert [it.explained for it in exact.steps] == pytest.approx(gains / gains[1])
    monkeypatch.setattr(index.NeighborhoodIndex, "is_worth_a_tree", lambda _, count, *__: count > 0)
    by_tree = rk.find_reduct(table, rk.Model(delta=0.01))
    assert by_tree.steps[0].explained == pytest.approx(exact.steps[0].explained)
    monkeypatch.setattr(indexed, "_EXACT_WEIGHTED_VISITS", 0)
    monkeypatch.setattr(indexed, "_SAMPLED_TRIAL_VISITS", 0)
    step = rk.find_reduct(table, rk.Model(delta=0.01)).steps[0]
    assert step.estimated
    assert step.explained == pytest.approx(exact.steps[0].explained, abs=0.1)


@pytest.mark.parametrize("kind", ["nominal", "mixed"])
def test_whole_weights_give_the_shares_of_repeated_rows(kind):
    columns, _ = generated(1, 30, kind)
    rng, model = np.random.default_rng(0), rk.Model(delta=0.3)
    times, degrees = rng.integers(1, 5, 30), rng.choice([0, 0.3, 0.8, 1], 30)
    repeated = rk.Table({name: it.repeat(times) for name, it in columns.items()}, target="d")

    def shares(table, degrees):
        first, second = (rk.granulate(table, it, model) for it in (table.attributes[-2:], "a"))
        measures, concept = rk.uncertainty(first, degrees, against=second), table.concept(1)
        by_class = rk.uncertainty(first, against=second)
        outcome = rk.compare_models(table, model).models[0]
        reduct = rk.find_reduct(table, model, preserve="granules", concept=degrees, epsilon=0.2)
        return [
            *(getattr(measures, it) for it in ("entropy", "granularity", "roughness", "fuzziness")),
            *(measures.information, measures.space_distance, measures.boundary_distance),
            *(by_class.space_distance, by_class.classes[1].roughness),
            *(first.dependency(), first.dependency(table.classes().values())),
            *(first.local_dependency(concept), first.approximate(concept, precision=0.6).accuracy),
            *(rk.space_distance(first, second), rk.boundary_distance(first, second, degrees)),
            rk.granule_distance(first, concept, degrees > 0.5, degrees, relative=True),
            rk.flows(second, rk.granulate(table, "b")).distances.sum(),
            *rk.attribute_distances(table, model).matrix.ravel(),
            *rk.significance(table, "a", model).values(),
            *(outcome.dependency, *outcome.local.values(), *outcome.accuracy.values()),
            *(len(reduct.attributes), *(it.share for it in reduct.classes)),
        ]

    weighted = rk.Table(columns, target="d", weights=times)
    assert shares(weighted, degrees) == pytest.approx(shares(repeated, degrees.repeat(times)))


@pytest.mark.parametrize("names", ["a", "u"])
@pytest.mark.parametrize("degrees", [[0, 1], [0, 0.3, 1]])
def test_the_measures_over_pairs_of_different_rows(names, degrees):
    columns, weights = generated(2, 30)
    table, degrees = rk.Table(columns, weights=weights), np.resize(degrees, 30)
    share = weights / weights.sum()
    pairs = (granules(table, names, None) & ~np.eye(30, dtype=bool)) * np.outer(share, share)
    found = rk.uncertainty(rk.granulate(table, names), degrees)
    assert found.fuzzy_granularity == pytest.approx((pairs * degrees).sum())
    apart = np.abs(degrees[:, None] - degrees)
    assert found.consistency == pytest.approx(1 - (pairs * apart).sum() / pairs.sum())


def test_bireducts_by_weight():
    golf, weights = rk.examples.golf(), np.random.default_rng(0).lognormal(size=14)
    table = rk.Table(golf.to_frame(), target="play", weights=weights)
    for gamma in False, True:
        shares = {
            it: weights[it.rows].sum() / weights.sum() for it in rk.all_bireducts(golf, gamma=gamma)
        }
        found = rk.list_bireducts(table, epsilon=0.2, gamma=gamma)
        assert {it: it.share for it in found} == pytest.approx(
            {k: it for k, it in shares.items() if it >= 0.8}
        )
    drawn = rk.sample_bireducts(table, epsilon=0.1, sample=20)
    assert len(drawn)
    assert all(it.share >= 0.9 and rk.is_bireduct(golf, it.objects, it.attributes) for it in drawn)


def everything(table):
    reduct, space = rk.find_reduct(table), rk.granulate(table, ["a", "u"])
    results = [
        *(reduct, rk.assess(table, reduct), rk.select_attributes(table), rk.induce_rules(table)),
        *(rk.rank_attributes(table, draws=10), rk.cross_validate(table, folds=2)),
        *(rk.uncertainty(space), rk.sample_bireducts(table, sample=3), rk.density_peaks(table)),
    ]
    return plain([*results, rk.cluster(table), rk.sweep(table, betas=[1], deltas=[0.2])])


def test_equal_weights_change_nothing_and_neither_does_their_scale():
    columns, weights = generated(3)
    tables = [
        rk.Table(columns, target="d", weights=it)
        for it in (None, [0.1] * 60, weights, weights * 1024)
    ]
    unweighted, equal, uneven, scaled = map(everything, tables)
    assert unweighted == equal != uneven == scaled
    assert uneven[2] == unweighted[2]  # evidence comes from rows


def test_a_row_of_weight_zero_is_left_out():
    table = rk.Table({"a": [1, 1, 2], "w": [1, 0, 2], "d": [*"npp"]}, target="d", weights="w")
    assert (table.objects.tolist(), table.weights.tolist(), table.dropped) == ([0, 2], [1, 2], 0)
    assert (table.attributes, table.notes) == (("a",), ("Left out: 1 row of weight 0.",))
    assert rk.find_reduct(table).dependency == 1


@pytest.mark.parametrize("kind", [RuleClassifier, BireductClassifier, GranuleNeighborsClassifier])
def test_weights_can_turn_a_prediction(kind):
    X = pl.DataFrame({"a": ["x"] * 60 + ["y"] * 120})
    y = np.repeat(["p", "n", "p", "n"], [45, 15, 15, 105])
    weights = np.repeat([1, 60, 60, 1], [45, 15, 15, 105])
    assert kind().fit(X, y).predict(X[59:61]).tolist() == ["p", "n"]
    assert kind().fit(X, y, weights).predict(X[59:61]).tolist() == ["n", "p"]
    X = X.with_columns(w=weights)
    assert kind(weights="w").fit(X, y).predict(X[59:61]).tolist() == ["n", "p"]
    with pytest.raises(rk.InputError, match="not both"):
        kind(weights="w").fit(X, y, weights)


def test_the_other_estimators_take_weights():
    columns, weights = generated(4)
    y, X = columns.pop("d"), pl.DataFrame(columns)
    expected = rk.find_reduct(rk.Table(X, y, weights=weights), epsilon=0.3)
    assert RoughSelector("reduct", epsilon=0.3).fit(X, y, sample_weight=weights).result_ == expected
    points = pl.DataFrame({"x": [0.0, 0.1, 0.2, 1, 1.1, 5], "w": [1, 1, 1, 9, 9, 0]})
    fitted = CorrelationClustering(0.6, 0.6, weights="w").fit(points)
    assert fitted.labels_.tolist() == [0, 0, 0, 1, 1, -1]
    assert fitted.predict(pl.DataFrame({"x": [0.55], "w": [1]})).tolist() == [1]


def test_weights_make_no_rules_of_noise():
    found = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        table = rk.Table(
            rng.normal(size=(400, 8)), rng.integers(2, size=400), weights=rng.lognormal(0, 1.5, 400)
        )
        found += len(rk.induce_rules(table)) > 0
    assert found <= 6


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ("1 -2 3", "row 1: the weight in 'w' is -2"),
        ("1 2 inf", "line 4: 'inf' in column 'w' is an infinite value"),
        ("? 2 3", "row 0: the weight in 'w' is missing"),
        ("1 heavy 3", "'heavy' in column 'w' is not a number"),
        ("0 0 0", "zero in every row"),
    ],
)
def test_a_wrong_weight_is_named(cli, write, cells, cause):
    rows = map(",".join, zip("xyz", cells.split(), "npp", strict=True))
    path = write(" / ".join(["a,w,class", *rows]))
    assert cause in cli.refusal("reduce", path, "--weights", "w")


def test_wrong_weights_in_python():
    data = {"a": [1, 2], "d": [*"np"]}
    for weights, cause in (
        ([1], "has 1 values"),
        ([1, np.inf], "row 1.* inf"),
        ("d", "is the target"),
    ):
        with pytest.raises(rk.InputError, match=cause):
            rk.Table(data, target="d", weights=weights)
    spaces = [rk.granulate(rk.Table(data, weights=it)) for it in ([1, 2], [2, 1])]
    with pytest.raises(rk.InputError, match="different weights"):
        rk.space_distance(*spaces)


def test_the_output_keeps_the_weights(cli, write, tmp_path):
    path = write("a,b,w,class / x,1,2.5,n / y,1,0,p / z,1,1,p")
    cli.text("reduce", path, "--weights", "w", "--output", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "a,w,class\nx,2.5,n\ny,0,p\nz,1,p\n"


def test_the_shares_of_nass_agree_with_a_count_by_hand(cli, data):
    path, names = (
        data / "applied" / "nassCDS.csv.gz",
        ["dvcat", "airbag", "seatbelt", "sex", "occRole", "abcat"],
    )
    frame = pl.read_csv(path).filter(pl.col("weight") > 0)
    others = ",".join(set(frame.columns) - {*names, "weight", "dead", "caseid"})
    call = path, "--target", "dead", "--weights", "weight", "--exclude", others
    weights, dead = frame["weight"].to_numpy(), (frame["dead"] == "dead").to_numpy()

    def entropy(names):
        whole, own = (
            pl.col("weight").sum().over([pl.lit(0), *it]) for it in (names, [*names, "dead"])
        )
        return weights @ np.log2(frame.select(own / whole).to_series().to_numpy())

    reduct = cli.json("reduce", *call)
    assert reduct["set_aside"]["caseid"].startswith("identifier that repeats")
    for k, step in enumerate(reduct["steps"], 1):
        chosen = reduct["reduct"][:k]
        certain = frame.select(pl.col("dead").n_unique().over(chosen) == 1).to_series().to_numpy()
        assert step["dependency"] == pytest.approx(weights[certain].sum() / weights.sum())
        gain = (entropy(chosen) - entropy([])) / (entropy(names) - entropy([]))
        assert step["explained"] == pytest.approx(gain)
    for it, rows in zip(reduct["classes"], (~dead, dead), strict=True):
        assert it["share"] == pytest.approx(weights[rows & certain].sum() / weights[rows].sum())
    rules, covered = cli.json("rules", *call), np.zeros(len(frame), bool)
    assert rules["rules"]
    for rule in rules["rules"]:
        tests = (
            np.isin(frame[it["attribute"]], it["value"]) == (it["operator"] in ("=", "in"))
            for it in rule["conditions"]
        )
        rows = np.all([*map(np.array, tests)], axis=0)
        right, covered = rows & (dead == (rule["decision"] == "dead")), covered | rows
        assert rule["support"] == right.sum()
        assert rule["confidence"] == pytest.approx(weights[right].sum() / weights[rows].sum())
    assert rules["covered"] == pytest.approx(weights[covered].sum() / weights.sum())
