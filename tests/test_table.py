"""Tables from data in memory: types, roles, and refusals."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import roughkit as rk

COLUMNS = {
    "x": [0.1, None, 0.9, 0.4],
    "k": ["u", "v", None, "u"],
    "n": [3, 1, None, 2],
    "d": [1, 2, 2, 1],
}


def cells(table, name):
    column = table.column(name)
    return [[None, *column.labels()][code] for code in column.codes]


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(COLUMNS, index=[7, 3, 5, 1]),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pd.DataFrame(COLUMNS).convert_dtypes(dtype_backend="pyarrow"),
        pd.DataFrame(COLUMNS).astype({"x": "float32", "k": "category", "n": "Int64"}),
        pd.DataFrame(COLUMNS).astype({"x": "Float32"}),
        pd.DataFrame(COLUMNS).convert_dtypes().astype(object),
        pl.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS).cast({"x": pl.Float32, "k": pl.Categorical}).lazy(),
        pa.table(COLUMNS),
    ],
    ids=range(9),
)
def test_every_kind_of_frame_gives_the_same_table(frame):
    table = rk.Table(frame, target="d")
    assert {name: cells(table, name) for name in table.columns} == COLUMNS
    assert table.to_dict() == rk.Table(COLUMNS, target="d").to_dict()


def test_nested_lists_keep_numbers_and_holes_beside_text():
    table = rk.Table([[1.5, "a"], [float("nan"), None], [2, "b"]], ["n", "p", "p"])
    assert (cells(table, "x0"), cells(table, "x1")) == ([1.5, None, 2], ["a", None, "b"])


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64", "float64"])
def test_whole_numbers_of_any_width_are_encoded_alike(dtype):
    X = np.random.default_rng(0).choice([0, 3, 4, 127], (900, 3)).astype(dtype)
    X[:, 1] = np.maximum(X[:, 1], 4)
    table = rk.Table(X)
    assert [cells(table, name) for name in table.columns] == X.T.tolist()
    assert table.column("x1").labels() == [4, 127]


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame])
def test_dates_are_ordered_and_booleans_are_labels(make):
    days = [datetime.date(2024, 1, day) for day in (1, 2, 9)]
    table = rk.Table(make({"day": days, "flag": [True, False, True]}))
    assert table.column("flag").labels() == [False, True]
    assert rk.granulate(table, "day", rk.Model(radius={"day": 1}))[0] == {0, 1}


@pytest.mark.parametrize(
    ("y", "numeric"),
    [
        (np.arange(400) % 20 / 2, False),
        (np.arange(400) % 21 / 2, True),
        (np.arange(400) % 50, False),
        (np.arange(399) % 50, True),
        (np.arange(510) % 51, True),
    ],
)
def test_a_decision_of_few_numbers_names_classes(y, numeric):
    assert rk.Table(np.zeros((len(y), 1)), y).column("y").numeric == numeric


def test_a_radius_makes_the_decision_numeric():
    table = rk.Table({"a": [0, 1, 2], "d": [0, 1, 5]}, target="d")
    assert rk.find_reduct(table, rk.Model(radius={"d": 5})).attributes == []


@pytest.mark.parametrize(
    ("name", "values", "is_id"),
    [
        ("n", range(5, 25), True),
        ("n", range(5, 24), False),
        ("n", range(0, 60, 2), False),
        ("n", np.arange(30) + 0.5, False),
        ("name", [f"p{i % 21}" for i in range(41)], True),
        ("name", [f"p{i % 21}" for i in range(42)], False),
        *[
            (name, [i % 21 for i in range(99)], True)
            for name in ("ID", "patient_id", "PatientId", "caseID")
        ],
        *[(name, [i % 21 for i in range(99)], False) for name in ("thyroid", "LIPID", "id_score")],
        ("ward_id", [i % 20 for i in range(99)], False),
    ],
)
def test_identifiers_are_set_aside_until_kept_by_name(name, values, is_id):
    data = {name: list(values)}
    assert (name in rk.Table(data).set_aside) == is_id
    assert (name in rk.Table(data, nominal=name).set_aside) == is_id
    assert rk.Table(data, not_id=name).attributes == (name,)


def test_a_numbering_with_gaps_from_dropped_rows_is_an_identifier():
    assert (
        "n"
        in rk.Table({"n": range(30), "d": [*"ab" * 7, None, None, *"ab" * 7]}, target="d").set_aside
    )


def test_text_can_be_declared_numeric():
    assert cells(rk.Table({"x": ["2.5", "?", "007", None]}, numeric="x"), "x") == [
        2.5,
        None,
        7,
        None,
    ]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: rk.Table(COLUMNS, target="dd"), "did you mean 'd'"),
        (lambda: rk.Table(np.empty((0, 2))), "empty"),
        (lambda: rk.Table(pl.DataFrame(COLUMNS).clear()), "empty"),
        (lambda: rk.Table(pd.DataFrame([[1, 2]], columns=["a", "a"])), "duplicate column name 'a'"),
        (lambda: rk.Table([[1.0], [np.inf]]), "'x0' has an infinite value in row 1"),
        (lambda: rk.Table(np.array([[np.nan], [-np.inf]])), "'x0' has an infinite value in row 1"),
        (lambda: rk.Table(np.zeros((3, 1)), [1, 2]), "y has 2 values"),
        (lambda: rk.Table(COLUMNS, numeric="k"), "'u' in column 'k' is not a number"),
        (lambda: rk.Table(COLUMNS, numeric="x", nominal="x"), "both"),
        (lambda: rk.Table({"a": [[1], [2, 3]]}), "nested"),
        (lambda: rk.Table("file.csv"), "read_table"),
        (lambda: rk.find_reduct(pd.DataFrame(COLUMNS)), "expected a Table"),
        (lambda: rk.find_reduct(rk.Table(COLUMNS, target="d"), require="d"), "the target"),
        (lambda: rk.find_reduct(rk.Table(COLUMNS), rk.Model(radius={"k": 1})), "nominal"),
    ],
)
def test_bad_input_names_its_cause(make, message):
    with pytest.raises(rk.InputError, match=message):
        make()


def test_a_table_survives_its_frame():
    columns = {"code": [1, 2, 2, None], "size": [0.5, None, 2, 3], "mixed": ["a", 1, "a", None]}
    table = rk.Table(columns | {"d": [0, 1, 1, 0]}, target="d", nominal="code")
    frame = table.to_frame()
    assert frame.row(0) == ("1", 0.5, "a", 0)
    assert frame.null_count().row(0) == (1, 1, 1, 0)
    assert rk.Table(frame, target="d").to_dict() == table.to_dict()


def test_long_columns_of_mostly_one_value_keep_their_values():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 3)).round(2) * (rng.random((3000, 3)) < 0.1)  # with -0.0
    X[5, 1] = np.nan
    for column, line in zip(rk.Table(X).attribute_columns(), X.T, strict=True):
        np.testing.assert_array_equal(column.measurements(), line)
        assert column.values.tolist() == np.unique(line[line == line]).tolist()
