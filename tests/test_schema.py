"""New data is read as the training data was: section B of the cases, and invariance to batches."""

import datetime
import json
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest

import roughkit as rk
from roughkit.sklearn import (
    BireductClassifier,
    CorrelationClustering,
    GranuleNeighborsClassifier,
    RoughSelector,
    RuleClassifier,
)

CLASSIFIERS = [RuleClassifier(prune=False), BireductClassifier(12), GranuleNeighborsClassifier(3)]
LABELS = [
    ["1.10", "2.50", "X"],
    ["0", "1", "2", "3+"],
    ["007", "012", "A5"],
    ["yes", "no", "don't know"],
    ["TRUE", "FALSE", "maybe"],
    ["2024-01-01", "2024-02-01", "never"],
    [" padded", "Łódź", "a,b"],
    [True, False],
]


def mixed(rng, size):
    """A frame with every kind of column, a tenth of it missing, and classes that depend on it."""
    day = datetime.date(2020, 1, 1)
    columns = {
        "real": rng.normal(size=size).round(2).tolist(),
        "count": rng.integers(0, 9, size).tolist(),
        "when": [day + datetime.timedelta(int(it)) for it in rng.integers(0, 300, size)],
        "at": [datetime.time(int(it) // 4, int(it) % 4 * 15) for it in rng.integers(0, 96, size)],
        "size": rng.choice(["S", "M", "L"], size).tolist(),
    }
    for k in rng.choice(len(LABELS), 4, replace=False):
        columns[f"label{k}"] = [LABELS[k][it] for it in rng.integers(len(LABELS[k]), size=size)]
    score = sum(
        np.unique(list(map(str, it)), return_inverse=True)[1] % 2 for it in columns.values()
    )
    holes = {
        name: [None if rng.random() < 0.1 else it for it in own] for name, own in columns.items()
    }
    return pl.DataFrame(holes), np.where(score % 3 == 0, "p", "n")


def through_csv(read):
    def convert(batch, folder):
        batch.write_csv(folder / "batch.csv")
        return read(folder / "batch.csv")

    return convert


def through_parquet(batch, folder):
    batch.write_parquet(folder / "batch.parquet")
    return folder / "batch.parquet"


WAYS = {
    "polars": lambda batch, _: batch,
    "pandas": lambda batch, _: batch.to_pandas(),
    "arrow": lambda batch, _: batch.to_arrow(),
    "objects": lambda batch, _: np.array(batch.rows(), object),
    "strings": lambda batch, _: np.array(batch.rows(), object).astype(str),
    "pandas array": lambda batch, _: batch.to_pandas().to_numpy(),
    "csv": through_csv(lambda path: path),
    "csv by pandas": through_csv(pd.read_csv),
    "csv by polars": through_csv(lambda path: pl.read_csv(path, try_parse_dates=True)),
    "parquet": through_parquet,
}


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "estimator", [*CLASSIFIERS, CorrelationClustering(0.3, 0.5)], ids=lambda it: type(it).__name__
)
def test_a_prediction_does_not_depend_on_the_batch_or_its_form(estimator, seed, tmp_path):
    rng = np.random.default_rng(seed)
    X, y = mixed(rng, 110)
    estimator.set_params(ordinal={"size": ["S", "M", "L"]}).fit(X[:80], y[:80])
    predict, new = getattr(estimator, "predict_proba", estimator.predict), X[80:]
    alone = np.concatenate([predict(new[i : i + 1]) for i in range(len(new))])
    assert len(np.unique(alone, axis=0)) > 1
    for size in 1, 2, 5, 30:
        rows = rng.permutation(len(new))[:size]
        as_table = through_csv(lambda path: rk.read_table(path, schema=estimator.schema_))
        for name, way in (WAYS | {"table": as_table}).items():
            found = predict(way(new[rows], tmp_path))
            np.testing.assert_allclose(found, alone[rows], rtol=1e-12, err_msg=name)


def test_a_selector_keeps_the_same_columns_of_any_batch():
    X, y = mixed(np.random.default_rng(0), 60)
    selector = RoughSelector("reduct").fit(X, y)
    kept = [name for name in X.columns if name in selector.selected_]
    assert selector.transform(X[:1]).columns == list(selector.transform(X.to_pandas())) == kept


def rules_for(labels, **options):
    table = rk.Table({"a": labels, "d": [f"is {it}" for it in labels]}, target="d", **options)
    return rk.induce_rules(table, prune=False)


def test_labels_that_look_like_numbers(write):
    rules, right = rules_for(["1.10", "2.50", "X"]), ["is 1.10", "is 2.50"]
    path = write("a / 1.10 / 2.50")
    for batch in path, rk.read_table(path), {"a": [1.1, 2.5]}, np.array([["1.10"], ["2.50"]]):
        assert rules.predict(batch) == right


def test_whole_labels_that_a_blank_made_floats():
    rules = rules_for(["0", "1", "2", "3+"])
    assert rules.predict(pd.DataFrame({"a": [2, None, 1]}))[::2] == ["is 2", "is 1"]


def test_a_merged_spelling_and_a_new_one(write):
    table = rk.read_table(write("a,d / yes,p / yes,p / Yes,p / no,n"), "d")
    assert rk.induce_rules(table).predict({"a": ["Yes", "NO", " no"]}) == ["p", "n", "n"]
    assert table.schema.to_dict()["columns"][0]["spellings"] == [["Yes", "yes"]]


def test_spellings_that_training_kept_apart_stay_apart(write):
    rules, path = rules_for(["yes", "Yes", "no"]), write("a / Yes / yes / yes", "new.csv")
    assert rules.predict(path) == ["is Yes", "is yes", "is yes"]
    with pytest.raises(rk.InputError, match=r"could be any of the labels.*`schema`"):
        rules.predict(rk.read_table(path, header=True))


def test_a_number_that_could_be_two_labels_is_refused(write):
    rules = rules_for(["250.1", "250.10", "V1"])
    assert rules.predict(write("a / 250.10 / 250.1")) == ["is 250.10", "is 250.1"]
    with pytest.raises(rk.InputError, match=r"250\.1 in column 'a' could be any"):
        rules.predict({"a": [250.1]})


def test_a_level_that_looks_like_a_missing_value(write):
    assert rules_for(["NA", "1", "2"]).predict(write("a / 2 / NA / 1")) == ["is 2", "is NA", "is 1"]


def test_other_columns_in_another_order_or_only_those_in_use(write):
    rules = rk.induce_rules(
        rk.Table({"a": [*"xxyy"], "b": [1, 1, 1, 1], "d": [*"ppnn"]}, target="d")
    )
    assert rules.attributes == ["a"]
    assert rules.predict(write("note,b,A / hi,1,y / ho,oops,x")) == ["n", "p"]
    assert rules.predict({"a": ["y"]}) == ["n"]
    with pytest.raises(rk.InputError, match="lack 'a'"):
        rules.predict({"b": [1]})


def test_marks_decimals_dates_and_units_are_learnt(write):
    text = "x;t;w;d / 1,5;25/01/2024;5 kg;a / 1.234,5;02/03/2024;6 kg;b / -999;03/02/2024;7 kg;b"
    schema = rk.read_table(write(text), "d", na=-999).schema
    schema = json.loads(json.dumps(schema.to_dict()))
    new = rk.read_table(write("x;t;w / 1.234;01/02/2024;8 kg / -999,0;;9 kg"), schema=schema)
    assert new.column("x").cells() == [1234, None]
    assert new.column("t").cells() == [datetime.datetime(2024, 2, 1), None]
    assert (new.target, new.attributes) == (None, ("x", "t", "w"))
    assert rk.Table({"x": [-999.0, 2]}, schema=schema).column("x").cells() == [None, 2]
    assert rk.read_table(write("x,w / 1.5,1 / 2.25,2"), schema=schema).column("x").cells() == [
        1.5,
        2.25,
    ]
    for text, cause in [
        ("x,w / 1.5,1 / 1.234,2", r"line 3: '1\.234'.*two ways"),
        ("x;w / 1;8 lb", "now in 'lb', but it was in 'kg'"),
        ("x;t / 1;01/25/2024", "line 2: '01/25/2024' in column 't' is not a date"),
        ("x;t / 1;45000", "now holds numbers, but it held dates"),
        ("x;w / 1;heavy", "'heavy' in column 'w' is not a number"),
        ("p;q / 1;2", "none of the schema's columns"),
    ]:
        with pytest.raises(rk.InputError, match=cause):
            rk.read_table(write(text), schema=schema)


def test_a_schema_settles_the_roles_and_holds_no_private_value():
    rng = np.random.default_rng(0)
    data = {"name": [f"Person {i}" for i in range(30)], "age": rng.integers(20, 80, 30)}
    train = rk.Table(data | {"w": rng.random(30), "d": [1, 2] * 15}, target="d", weights="w")
    assert "Person" not in json.dumps(train.schema.to_dict())
    data = {
        "name": ["A"] * 30,
        "age": np.arange(30),
        "more": [0] * 30,
        "d": [1.0] * 30,
        "w": [2] * 30,
    }
    new = rk.Table(data, schema=train.schema)
    assert (new.attributes, new.target, new.has_classes) == (("age",), "d", True)
    assert new.set_aside == train.set_aside | {"more": "not in the schema"}
    assert new.schema == train.schema == rk.Schema.from_dict(train.schema.to_dict())
    assert new.weights.tolist() == [2] * 30


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"nominal": "wind"}, "`nominal` does not go with `schema`"),
        ({"not_id": "wind"}, "`not_id` does not go with `schema`"),
        ({"schema": "golf.json"}, "takes a table's `.schema`"),
        ({"schema": {"version": 2}}, "upgrade roughkit"),
        ({"schema": {"version": 1}}, "lacks 'columns'"),
        ({"schema": {"version": 1, "columns": [{"name": "a", "role": "b", "type": "c"}]}}, "type"),
        ({"schema": {"version": 1, "columns": [3]}}, "no usable schema"),
    ],
)
def test_a_wrong_schema_is_refused(options, cause):
    golf = rk.examples.golf()
    with pytest.raises(rk.InputError, match=cause):
        rk.Table(golf.to_frame(), **{"schema": golf.schema} | options)


DAYS = pd.date_range("2020-01-01", periods=60).strftime("%Y-%m-%d").tolist()
MEASUREMENTS = {
    "year": list(range(1960, 2020)),
    "x": np.arange(60.0),
    "day": DAYS,
    "text": ["" if i in (5, 25, 45) else f"{1.5 * i:.1f}" for i in range(60)],
}


@pytest.mark.parametrize("name", MEASUREMENTS)
@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=repr)
def test_an_estimator_uses_a_measurement_that_never_repeats(estimator, name):
    X, y = pd.DataFrame({name: MEASUREMENTS[name], "c": 1}), np.arange(60) < 30
    assert type(estimator)().fit(X, y).score(X, y) > 0.9


def test_an_estimator_warns_of_what_it_sets_aside():
    X = pd.DataFrame({"no": range(30), "a": [0, 1] * 15, "b": None, "c": 1})
    with pytest.warns(UserWarning, match=r"no \(identifier.*b \(no values\)\. `not_id`"):
        RuleClassifier(exclude="c").fit(X, X["a"])
    with warnings.catch_warnings(action="error"):
        RoughSelector(group="no").fit(X[["no", "a"]], X["a"])


@pytest.mark.parametrize("wrap", [list, pd.Series, pl.Series, lambda it: np.array(it, object)])
@pytest.mark.parametrize("labels", [["n", "p"], [3, 5]])
def test_a_row_without_a_label_is_left_out(wrap, labels):
    y = labels * 4 + [None]
    with pytest.warns(UserWarning, match="Left out: 1 row without a decision"):
        fitted = RuleClassifier().fit([[i % 2] for i in range(9)], wrap(y))
    assert fitted.classes_.tolist() == fitted.predict([[0], [1]]).tolist() == labels


def test_a_value_far_from_all_training_values():
    x = np.arange(100, 201)
    fitted = GranuleNeighborsClassifier().fit(x[:, None], np.where(x < 140, "low", "high"))
    assert fitted.predict([[0], [-1e300], [1e9]]).tolist() == ["low", "low", "high"]


@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=repr)
def test_resampled_rows_are_no_further_evidence(estimator):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(120, 6)), rng.integers(2, size=120)
    once = type(estimator)().fit(X, y).predict_proba(X)
    often = type(estimator)().fit(X.repeat(20, axis=0), y.repeat(20)).predict_proba(X)
    np.testing.assert_allclose(once, often)


def test_a_small_batch_is_laid_out_as_the_training_file_was(write):
    data = {"Do you agree": ["Why not?", "no way"], "kind": ["text", "number"], "d": [*"pn"]}
    schema = rk.Table(data, target="d").schema
    new = rk.read_table(write("Do you agree / no way / no way"), schema=schema)
    assert new.to_frame().rows() == [("no way",)] * 2
    new = rk.read_table(write("Do you agree,kind / Why not?,text / no way,number"), schema=schema)
    assert len(new) == 2


def test_codes_and_value_labels_stand_for_each_other(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")

    def saved(codes, labels):
        frame = pd.DataFrame({"q": np.array(codes, float), "y": np.resize([*"ABC"], len(codes))})
        pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels={"q": labels})
        return tmp_path / "t.sav"

    for labels in {1: "never", 2: "rarely", 3: "often"}, {1: "never", 3: "often"}:
        rules = rk.induce_rules(rk.read_table(saved([1, 2, 3] * 20, labels), "y"))
        assert rules.predict(saved([3], labels)) == rules.predict({"q": ["often"]}) == ["C"]
        assert (
            rules.predict(saved([2, 3, 9], labels))[:2]
            == rules.predict({"q": [2.0, 3.0]})
            == [*"BC"]
        )
    by_codes = rk.induce_rules(rk.Table({"q": [1, 2, 3] * 20}, [*"ABC"] * 20, nominal="q"))
    assert by_codes.predict(saved([3, 1], labels)) == [*"CA"]


@pytest.mark.parametrize(
    ("values", "text", "places"),
    [
        (["007", "7", "070"], "a / 7", [1]),
        (["North", "South", "Total"], "a,n / North,1 / South,1 / Total,2", [0, 1, 2]),
        (["8:30", "9:00", "soon"], "a / 09:00:00", [1]),
        (list(pd.to_timedelta(["1h", "26h", "3D"])), "a / 3 days / 1 days", [2, 1]),
        ([0, 1], "a / True / false", [1, 0]),
    ],
)
def test_what_only_the_schema_can_settle(write, values, text, places):
    assert rules_for(values).predict(write(text)) == [f"is {values[it]}" for it in places]


def test_a_percentage_for_a_bare_number_is_refused(write):
    with pytest.raises(rk.InputError, match="now in '%', but it had no unit"):
        rules_for([0.1, 0.2]).predict(write("a / 20%"))


@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=repr)
def test_no_rows_records_and_nullable_labels(estimator):
    X, y = (
        pd.DataFrame({"a": [0, 1] * 9}),
        pd.Series([True, False] * 8 + [True, None], dtype="boolean"),
    )
    with pytest.warns(UserWarning, match="Left out"):
        fitted = type(estimator)().fit(X, y)
    assert (fitted.classes_.dtype, fitted.score(X, y)) == (bool, 1)
    assert fitted.predict(X[:0]).tolist() == rules_for([0, 1]).predict(X[:0]) == []
    assert rules_for([0, 1]).predict([{"a": 1, "b": 2}, {"a": 0}]) == ["is 1", "is 0"]
