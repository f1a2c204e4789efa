"""Fuzzy-rough spaces, reducts, neighbours and prototypes, by definition and known answers."""

import functools
import itertools
import json
import random

import naive_fuzzy
import numpy as np
import pytest
from sklearn import datasets

import roughkit as rk
from roughkit._engine import shortfall
from roughkit.sklearn import FuzzyRoughClassifier, FuzzyRoughRegressor, RoughSelector

GRADES = [[1, 0.6, 0.1], [0.6, 1, 0.5], [0.1, 0.5, 1]]


def case(seed, size=20):
    """A random mixed, incomplete table with a fuzzy model, and the same for the naive version."""
    rng = random.Random(seed)
    options = {
        "fuzzy": list(naive_fuzzy.T_NORMS)[seed % 3],
        "implicator": rng.choice(list(naive_fuzzy.IMPLICATORS)),
        "scale": rng.choice(list(naive_fuzzy.SCALES)),
        "missing": rng.choice(["unknown", "any", "value"]),
        "radius": rng.choice([{}, {}, {"a": 2.5}, {"b": 0}]),
    }
    kind, gaps = ["class", "class", "number", "graded", None][seed % 5], rng.choice([0, 0.15])
    rows = []
    for x in range(size):
        row = {"a": rng.randrange(9), "b": round(rng.gauss(0, 1), 2), "c": rng.choice("uv")}
        row |= {"e": "pqr"[x % 3], "f": rng.randrange(4) / 2}
        total = row["a"] / 3 + row["b"] + rng.gauss(0, 0.5)
        row = {a: None if x > 2 and rng.random() < gaps else v for a, v in row.items()}
        label = round(total, 1) if kind == "number" else "pqr"[x if x < 3 else int(total) % 3]
        rows.append(row | ({"d": label} if kind else {}))
    rows += rows[:2]
    listed = ["e"] * (seed % 2) + ["d"] * (kind == "graded")
    numeric = ["a", "b", "f", *["d"] * (kind == "number")]
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    weights = [rng.randint(1, 3) for _ in rows] if seed % 4 == 3 else None
    table = rk.Table(columns, target=kind and "d", numeric=numeric, weights=weights)
    graded = {"values": list("pqr"), "similarity": GRADES, "threshold": 0.55}
    pairs = dict(zip(itertools.product("pqr", repeat=2), np.ravel(GRADES), strict=True))
    naive = naive_fuzzy.Graded(rows, numeric, dict.fromkeys(listed, pairs), **options)

    @functools.cache
    def mean(attributes):
        return np.average(naive.positive(attributes), weights=weights)

    naive.dependency = lambda attributes: mean(frozenset(attributes))
    return table, rk.Model(**options, tolerances=dict.fromkeys(listed, graded)), naive


def approx(values):
    return pytest.approx(values, abs=1e-10)


@pytest.mark.parametrize("seed", range(45))
def test_a_space_follows_the_definition(seed):
    table, model, naive = case(seed, 150 if seed % 15 == 1 else 20)
    concept = np.random.default_rng(seed).random(len(table)).round(1)
    for attributes in "abcef", "ae", "b", "":
        space = rk.granulate(table, list(attributes), model)
        found = space.approximate(concept)
        assert found.lower == approx(naive.lower(attributes, concept))
        assert found.upper == approx(naive.upper(attributes, concept))
        assert space.positive_region() == approx(naive.positive(attributes))
        assert space.dependency() == approx(naive.dependency(attributes))
        assert space[4] == approx([naive.similarity(attributes, 4, y) for y in naive.everyone])


@pytest.mark.parametrize("pool", [1 << 20, 40])
@pytest.mark.parametrize("seed", range(45))
def test_reducts_follow_the_definition(seed, pool, monkeypatch):
    monkeypatch.setattr(shortfall, "_MOST_PAIRS", pool)
    table, model, naive = case(seed, 8 + seed // 3)
    score, everything = naive.dependency, set(naive.attributes)
    for epsilon in None, 0.2:
        goal = score(everything) - (epsilon or 0) * (score(everything) - score("")) - 1e-9
        found = rk.find_reduct(table, model, epsilon=epsilon)
        kept = set(found.attributes)
        assert score(kept) >= goal > max((score(kept - {a}) for a in kept), default=-1)
        core = {a for a in everything if score(everything - {a}) < score(everything) - 1e-9}
        assert (set(found.core), found.minimal) == (core, True)
        assert [it.dependency for it in found.steps] == approx(
            [score(found.attributes[: k + 1]) for k in range(len(kept))]
        )
        assert (found.dependency, found.full_dependency) == approx((score(kept), score(everything)))
        assert rk.is_reduct(table, kept, model, epsilon=epsilon)
    quick = rk.find_reduct(table, model, search="forward")
    assert quick.attributes == naive_fuzzy.forward(score, naive.attributes)
    assert (quick.minimal, set(quick.core)) == (rk.is_reduct(table, quick.attributes, model), core)
    changes = {a: abs(score({"a", "c"} ^ {a}) - score("ac")) for a in everything}
    assert rk.significance(table, ["a", "c"], model) == approx(changes)


@pytest.mark.parametrize("seed", range(10))
def test_containment_neighborhoods_follow_the_definition(seed):
    table, model, naive = case(seed)
    space = rk.granulate(table, ["a", "e"], model.replace(neighborhood="V1", beta=0.6))
    assert all(space[x] == naive.contained("ae", x, 0.6) for x in naive.everyone)


def test_a_crisp_similarity_gives_the_crisp_operator():
    table = rk.Table({"a": [*"pqrpq", None], "b": [*"uuvv", None, "u"]})
    crisp = rk.granulate(table, model=rk.Model("V1", beta=0.5, missing="any", joint=True))
    assert (
        rk.granulate(table, model=rk.Model("V1", beta=0.5, missing="any", fuzzy="product")) == crisp
    )


@pytest.mark.parametrize("name", ["N1", "V1", "E3"])
@pytest.mark.parametrize("attributes", ["ab", "c"])
def test_a_crisp_space_approximates_a_fuzzy_concept(name, attributes):
    table, degrees = case(0)[0], np.random.default_rng(0).random(22)
    space = rk.granulate(table, list(attributes), rk.Model(name, missing="value"))
    found = space.approximate_fuzzy(degrees)
    assert found.lower.tolist() == [min(degrees[list(space[x])]) for x in space]
    assert found.upper.tolist() == [max(degrees[list(space[x])]) for x in space]


def test_the_forward_search_can_stop_short_or_keep_a_spare_column():
    parity = rk.Table({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "d": [0, 1, 1, 0]}, target="d")
    for model in rk.Model(), rk.Model(fuzzy="minimum"):
        found = rk.find_reduct(parity, model, preserve="dependency", search="forward")
        assert (found.attributes, found.minimal, found.core) == ([], False, ["a", "b"])
        assert "no reduct" in repr(found)
    golf = rk.find_reduct(rk.examples.golf(), preserve="dependency", search="forward")
    assert (golf.attributes, golf.minimal) == (["outlook", "humidity", "wind"], True)


@pytest.mark.parametrize("preserve", ["discernibility", "entropy", "granules", "boundary"])
@pytest.mark.parametrize("seed", range(5))
def test_the_forward_search_takes_the_best_column_by_any_criterion(seed, preserve):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(3, size=(25, 5)), rng.integers(2, size=25)
    table = rk.Table(X, y, nominal="all")

    def score(names):
        alike, alike_by_all = (
            (it[:, None] == it).all(axis=2) for it in (X[:, table.locate(names)], X)
        )
        agreeing = alike & (y[:, None] == y)
        is_mixed = [(it & (y[:, None] != y)).any(axis=1) for it in (alike, alike_by_all)]
        return {
            "discernibility": -(alike ^ agreeing).sum(),
            "entropy": np.log2(agreeing.sum(axis=1) / alike.sum(axis=1)).sum(),
            "granules": -((alike ^ alike_by_all) @ y).sum(),
            "boundary": -((is_mixed[0] ^ is_mixed[1]) @ y),
        }[preserve]

    concept = 1 if preserve in ("granules", "boundary") else None
    found = rk.find_reduct(table, preserve=preserve, concept=concept, search="forward")
    assert found.attributes == naive_fuzzy.forward(score, table.attributes)


def mixed(seed, size=40):
    rng = np.random.default_rng(seed)
    X = np.column_stack(
        (rng.integers(5, size=size), rng.normal(size=size), rng.integers(3, size=size))
    )
    y = np.digitize(X[:, 0] / 2 + X[:, 1] + rng.normal(size=size), [0, 2.5])
    X[rng.random(X.shape) < 0.15 * (seed % 2)] = np.nan
    rows = [[None if it != it else it for it in row] for row in X.tolist()]
    return X, y, rows, [*(np.nanmax(X, axis=0) - np.nanmin(X, axis=0))[:2], None]


@pytest.mark.parametrize("k", [1, 4, 20, 100])
@pytest.mark.parametrize("seed", range(6))
def test_class_scores_follow_the_definition(seed, k):
    (X, y, rows, spans), (new, _, queries, _) = mixed(seed), mixed(seed + 10)
    new[0, 1] = queries[0][1] = 9
    found = FuzzyRoughClassifier(k, scale="range", nominal=["x2"]).fit(X, y).class_scores(new)
    assert found == approx(
        np.array([naive_fuzzy.class_scores(rows, y, spans, it, k) for it in queries])
    )


@pytest.mark.parametrize("seed", range(12))
def test_prototypes_follow_the_definition(seed):
    X, y, rows, spans = mixed(seed)
    assert rk.select_instances(rk.Table(X, y, nominal="x2")) == naive_fuzzy.prototypes(
        rows, y, spans
    )


def test_the_regressor_is_far_better_than_the_mean():
    X, y = datasets.make_friedman1(1500, 5, noise=0.5, random_state=0)
    X[::10, 0] = np.nan
    regressor = FuzzyRoughRegressor().fit(X[:1000], y[:1000])
    assert regressor.score(X[1000:], y[1000:]) > 0.75
    assert regressor.predict([[np.nan] * 5]) == approx([y[:1000].mean()])


def test_the_regressor_counts_all_tied_rows():
    regressor = FuzzyRoughRegressor(2).fit([["u"]] * 9 + [["v"]] * 3, [*range(9), 20, 21, 25])
    assert regressor.predict([["u"], ["v"]]) == approx([4, 22])


def test_probabilities_are_near_the_true_shares():
    X, y = datasets.make_classification(4000, 6, weights=[0.85], class_sep=0.7, random_state=0)
    classifier = FuzzyRoughClassifier(class_weight=None).fit(X[:2000], y[:2000])
    rare = classifier.predict_proba(X[2000:])[:, 1]
    for rows in rare < 0.1, (rare >= 0.1) & (rare < 0.5), rare >= 0.5:
        assert rare[rows].mean() == pytest.approx(y[2000:][rows].mean(), abs=0.1)


@pytest.mark.parametrize("name", ["jensen_shen", "iris", "wine", "sonar"])
def test_known_answers(data, name):
    known = json.loads((data / "fuzzy" / "answers.json").read_text())[name]
    if name in ("iris", "wine"):
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    else:
        path = data / ("tables" if name == "sonar" else "fuzzy") / f"{name}.csv"
        frame = rk.read_table(path, "class").to_frame()
        X, y = frame.drop("class").to_numpy(), frame["class"].to_numpy()
    table = rk.Table(X, y)
    found = rk.find_reduct(table, rk.Model(fuzzy="lukasiewicz", scale="sd"), search="forward")
    assert table.locate(found.attributes) == known["forward_order"]
    assert [it.dependency for it in found.steps] == approx(known["forward_dependency"])
    assert found.full_dependency == approx(known["full_dependency"])
    is_held = (np.arange(len(y)) % 5 == 0) & (name != "jensen_shen")
    classifier = FuzzyRoughClassifier(20, scale="range").fit(X[~is_held], y[~is_held])
    scores = classifier.class_scores(X[is_held] if is_held.any() else [[0, 0, -0.2]])
    assert scores == approx(np.array(known["classifier_scores"]))
    assert rk.select_instances(table) == known["instances_kept"]
    for letters, degrees in known.get("positive_region_by_range", {}).items():
        names, model = (
            [f"x{'abc'.index(it)}" for it in letters],
            rk.Model(fuzzy="lukasiewicz", scale="range"),
        )
        assert rk.granulate(table, names, model).positive_region() == approx(degrees)


@pytest.fixture
def clinic(tmp_path):
    frame = rk.examples.clinic(120).to_frame()
    frame.with_columns(risk=(frame["glucose"] / 12).clip(0, 1)).write_csv(tmp_path / "clinic.csv")
    return tmp_path / "clinic.csv"


def test_commands_functions_and_estimators_agree(cli, clinic, tmp_path):
    table, model = rk.read_table(clinic, "diagnosis"), rk.Model(fuzzy="product", scale="sd")
    flags = [clinic, "--target", "diagnosis", "--fuzzy", "product", "--scale", "sd"]
    X, y = table.to_frame().drop("diagnosis"), table.to_frame()["diagnosis"]
    reduct = rk.find_reduct(table, model, search="forward").attributes
    assert cli.json("reduce", *flags, "--search", "forward")["reduct"] == reduct
    selector = RoughSelector("reduct", fuzzy="product", scale="sd", search="forward")
    assert selector.fit(X, y).selected_ == reduct
    lower = rk.granulate(table, model=model).lower("healthy")
    assert cli.json("approximate", *flags, "--concept", "healthy")["lower"] == lower.tolist()
    crisp = rk.granulate(table, "ward").approximate_fuzzy(X["risk"].to_numpy())
    by_ward = cli.json("approximate", clinic, "--membership", "risk", "--attributes", "ward")
    assert by_ward == crisp.to_dict()
    cli.text(
        "fit", *flags[:3], "--method", "fuzzy", "--scale", "range", "--output", tmp_path / "m.json"
    )
    classifier, loaded = FuzzyRoughClassifier(scale="range").fit(X, y), rk.load(tmp_path / "m.json")
    assert cli.json("predict", tmp_path / "m.json", clinic)["predictions"] == list(
        classifier.predict(X)
    )
    assert loaded.estimator_.predict_proba(X) == approx(classifier.predict_proba(X))


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("reduce --neighborhood E3", "--neighborhood E3"),
        ("reduce --neighborhood V1", "--neighborhood"),
        ("reduce --joint", "--joint"),
        ("reduce --metric euclidean", "--metric"),
        ("reduce --increasing age", "--increasing"),
        ("reduce --preserve entropy", "--preserve"),
        ("reduce --shortest", "--shortest"),
        ("reduce --report r.html", "--report"),
        ("reduce --delta 0.2 --scale sd", "--scale"),
        ("approximate --concept healthy --precision 0.8", "--precision"),
        *(
            (it, "--fuzzy")
            for it in ("all-reducts", "bireducts", "select", "rank", "rules", "compare", "peaks")
        ),
    ],
)
def test_what_has_no_graded_meaning_is_refused(cli, clinic, line, named):
    command, *words = line.split()
    assert named in cli.refusal(
        command, clinic, "--target", "diagnosis", "--fuzzy", "minimum", *words
    )
