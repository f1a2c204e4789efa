"""Values keep their identity from any input, through the table, to any output."""

import datetime as dt
import decimal
import itertools
import random
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import roughkit as rk
from roughkit.sklearn import RoughSelector, RuleClassifier

FORMATS = ["csv", "tsv.gz", "xlsx", "parquet"]
WORDS = ["a", "Yes", "yes", "250.1", "250.10", "007", "=1+1", "-x", "a,b", 'q"', "a\nb", "Łódź",
         "<r>x</r>", "_x0041_", "1e3", "+1", "1", "true"]  # fmt: skip
DAY = 86_400 * 10**9


def stored(table, path):
    """Write a table to Parquet and read it."""
    pq.write_table(table, path)
    return rk.read_table(path)


def near(start, step=3):
    return lambda rng: start + step * rng.randrange(8)


def one_of(*values):
    return lambda rng: rng.choice(values)


def ticks(unit, *starts):
    return lambda rng: rng.choice(starts) // unit + rng.randrange(4)


def decimals(start):
    return lambda rng: decimal.Decimal(f"{start}{rng.randrange(10)}")


FLOATS = one_of(0.8, 0.7999999999999999, 0.1 + 0.2, 0.3, 1.7e308, -1.7e308, 5e-324, 0.0, 9.1e15)
YEAR_1700, YEAR_2024 = -270 * 365 * DAY, 54 * 365 * DAY
# Each Arrow type with a way to draw its values. Times are drawn as ticks.
TYPES = {
    **{f"{t}": (t, near(0)) for t in (pa.int8(), pa.uint8(), pa.int16(), pa.uint32())},
    "large": (pa.int64(), near(2**62)),
    "large and negative": (pa.int64(), one_of(-(2**63), -(2**63) + 1, -(2**62), 0, 2**63 - 1)),
    "sixteen digits": (pa.int64(), near(10**15)),
    "uint64": (pa.uint64(), near(2**64 - 30)),
    "float16": (pa.float16(), lambda rng: np.float16(rng.randrange(9) / 4)),
    "float32": (pa.float32(), lambda rng: rng.randrange(9) / 10),
    "float64": (pa.float64(), FLOATS),
    "bool": (pa.bool_(), one_of(True, False)),
    "decimal": (pa.decimal128(9, 2), decimals("12.3")),
    "long decimal": (pa.decimal128(38, 2), decimals("1" * 25 + ".3")),
    "decimal256": (pa.decimal256(60, 2), decimals("1" * 50 + ".3")),
    "short decimal256": (pa.decimal256(9, 2), decimals("12.3")),
    "string": (pa.string(), one_of(*WORDS)),
    "string view": (pa.string_view(), one_of(*WORDS)),
    "marks": (pa.string(), one_of("NA", "", "?", "x")),
    "padded": (pa.large_string(), one_of("a", "a ", "'=b", "=b")),
    "dictionary": (pa.dictionary(pa.int32(), pa.string()), one_of(*WORDS)),
    "binary": (pa.binary(), one_of(b"a", b"\xff", b"\xfe")),
    "fixed binary": (pa.binary(1), one_of(b"a", b"\xff")),
    "date": (pa.date32(), near(19_000)),
    "old date": (pa.date32(), one_of(-700_000, -40_000, -25_568, -25_509, -25_508, 0, 2_932_896)),
    "far date": (pa.date32(), one_of(-900_000, 0, 4_000_000)),
    **{
        f"instant {unit} {zone} {name}": (pa.timestamp(unit, zone), ticks(size, *starts))
        for unit, size in {"ms": 10**6, "us": 10**3, "ns": 1}.items()
        for zone in (None, "Europe/Berlin")
        for name, starts in {"new": [YEAR_2024], "wide": [YEAR_1700, YEAR_2024]}.items()
    },
    "time": (pa.time32("ms"), one_of(0, 1, 3_600_000, 86_399_999)),
    "fine time": (pa.time64("ns"), near(10**12, 1)),
    "duration": (pa.duration("ms"), one_of(0, 1, 3_600_000, 59 * 86_400_000, 61 * 86_400_000)),
    "fine duration": (pa.duration("ns"), ticks(1, -5, 400 * DAY)),
    "interval": (pa.month_day_nano_interval(), lambda rng: (rng.randrange(3), 0, 0)),
    "null": (pa.null(), one_of(None)),
    "list": (pa.list_(pa.int8()), one_of([1], [1, 2])),
    "fixed list": (pa.list_(pa.int8(), 1), one_of([1], [2])),
    "struct": (pa.struct({"a": pa.int8()}), one_of({"a": 1}, {"a": 2})),
    "map": (pa.map_(pa.string(), pa.int8()), one_of([("a", 1)], [("b", 1)])),
}
NO_ATTRIBUTE = {"null", "list", "fixed list", "struct", "map"}
TEXT_CANNOT_HOLD = {"marks", "padded", "binary", "fixed binary", "far date"} | {
    name for name in TYPES if "Berlin wide" in name
}


def drawn(name, seed):
    """An Arrow table with a column x of a type, and x's cells as they were drawn."""
    rng, (kind, draw) = random.Random(seed), TYPES[name]
    cells = [None if seed % 2 and rng.random() < 0.2 else draw(rng) for _ in range(18)]
    columns = {"x": pa.array(cells, kind), "k": range(0, 36, 2), "d": ["n", "p"] * 9}
    return pa.table(columns), cells


def pattern(cells):
    """Which rows are missing, and which are equal."""
    return [None if it is None else cells.index(it) for it in cells]


def meaning(value):
    """What a value is, whatever type or text it came back in."""
    if isinstance(value, dt.datetime | np.datetime64):
        return "instant", meaning(np.datetime64(value) - np.datetime64(0, "D"))
    if isinstance(value, dt.timedelta | np.timedelta64):
        value = np.timedelta64(value)
        return "time", int(value.astype(int)) * (1 if "ns" in value.dtype.name else 1000)
    for parse in Fraction, dt.time.fromisoformat:
        try:
            return parse(str(value))
        except ValueError:
            pass
    return str(value).lower() if isinstance(value, bool) or value in ("True", "False") else value


def frames_of(table):
    yield table
    yield table.to_pandas(types_mapper=pd.ArrowDtype)
    kind = table["x"].type
    if not (pa.types.is_decimal256(kind) or pa.types.is_interval(kind)):
        yield pl.from_arrow(table)
        yield pl.from_arrow(table).lazy()
    if pa.types.is_timestamp(kind) or pa.types.is_duration(kind) or pa.types.is_floating(kind):
        yield table.to_pandas()
        yield table.to_pandas().astype({"x": object})


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", TYPES)
def test_every_type_of_column_keeps_its_values_apart(name, seed):
    table, cells = drawn(name, seed)
    for frame in [table] if name == "far date" else frames_of(table):
        read = rk.Table(frame, target="d")
        assert ("x" in read.set_aside) == (name in NO_ATTRIBUTE)
        if name not in NO_ATTRIBUTE:
            assert pattern(read.column("x").cells()) == pattern(cells)
            assert pattern(rk.Table(read.to_frame()).column("x").cells()) == pattern(cells)
        assert str(read)
        assert rk.is_reduct(read, rk.find_reduct(read).attributes)


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("name", [it for it in TYPES if it != "interval"])
def test_every_type_of_column_comes_back_or_is_refused_by_name(cli, tmp_path, name, suffix):
    source, output = tmp_path / "in.parquet", tmp_path / f"out.{suffix}"
    for seed in range(2):
        table, cells = drawn(name, seed)
        before = stored(table, source).column("x")
        status, _, error = cli.run("cluster", source, "--output", output)
        is_for_parquet = name in (TEXT_CANNOT_HOLD | NO_ATTRIBUTE) - {"null"}
        if name == "decimal256" or (is_for_parquet and suffix != "parquet"):
            assert (status, "column 'x'" in error, output.exists()) == (2, True, False)
            cli.text("reduce", source, "--target", "d", "--exclude", "x", "--output", output)
            output.unlink()
            continue
        assert status == 0, error
        is_text = not before.numeric
        after = rk.read_table(output, nominal=["x"] * is_text, keep_case=True).column("x")
        assert list(map(meaning, after.cells())) == list(map(meaning, before.cells()))
        assert name in NO_ATTRIBUTE or pattern(after.cells()) == pattern(cells)


OTHERS = {
    "sparse floats": lambda: pd.Series([0.5, None, 0.5, 2], dtype=pd.SparseDtype(float)),
    "sparse integers": lambda: pd.Series([2**62, 0, 2**62, 2**62 + 1], dtype="Sparse[int]"),
    "intervals": lambda: pd.Series(pd.cut([1, 9, 1, 5], 3)),
    "bare intervals": lambda: pd.Series(pd.IntervalIndex(pd.cut([1, 9, 1, 5], 3))),
    "periods": lambda: pd.Series(pd.PeriodIndex(["2024-01", None, "2024-01", "2024-02"], freq="M")),
    "nullable": lambda: pd.Series([2**64 - 1, None, 2**64 - 1, 2**64 - 2], dtype="UInt64"),
    "categories of instants": lambda: pd.Series(np.array([1, 2, 1, 3], "M8[ns]"), dtype="category"),
    "numpy strings": lambda: np.array(["a", None, "a", "b"], np.dtypes.StringDType(na_object=None)),
    "long doubles": lambda: np.array([1, 2, 1, 1], np.longdouble) + np.array([0, 0, 0, 2.0**-52]),
    "complex": lambda: np.array([1j, 2, 1j, 3]),
    "integers beside floats": lambda: [2**62, 0.5, 2**62, 2**62 + 1],
    "huge integers": lambda: [10**400, 1.5, 10**400, 1],
    "int128": lambda: pl.Series([2**100, None, 2**100, 2**100 + 1], dtype=pl.Int128),
    "small int128": lambda: pl.Series([5, 4, 5, 6], dtype=pl.Int128),
    "enum": lambda: pl.Series(["b", "a", "b", None], dtype=pl.Enum(["b", "a"])),
    "objects": lambda: pl.Series([(1,), (2,), (1,), (3,)], dtype=pl.Object),
}


@pytest.mark.parametrize("name", OTHERS)
def test_the_types_that_arrow_lacks(name):
    table = rk.Table({"x": OTHERS[name]()})
    for read in table, rk.Table(table.to_frame()):
        first, second, third, fourth = read.column("x").codes
        assert (first == third, len({first, second, fourth})) == (True, 3)


def test_matrices_of_strings_and_lazy_frames_reach_the_estimators():
    X, y = [["a", "u"], ["b", "u"]] * 10, ["n", "p"] * 10
    for frame in np.array(X, np.dtypes.StringDType()), pl.DataFrame(X, orient="row").lazy():
        assert len(rk.Table(frame).attributes) == 2
        assert RuleClassifier().fit(frame, y).predict(frame).tolist() == y
        assert RoughSelector().fit_transform(frame, y).shape == (20, 1)


def test_a_value_in_two_types_is_not_merged_on_the_way_out():
    with pytest.raises(rk.InputError, match="'x' holds 1 in two types"):
        rk.Table({"x": [1, "1"]}).to_frame()


CODES = ["250.1", "250.10", "250.2"]
ARFF = "@attribute icd {250.1,250.10,250.2} / @attribute d {1,1.0,+1} / @data / "


def test_declared_labels_are_not_numbers(write, cli, tmp_path):
    rows = "250.1,1 / 250.10,1.0 / 250.2,+1"
    for table in (
        rk.read_table(write(ARFF + rows, "t.arff")),
        rk.read_table(write("icd,d / " + rows), "d", nominal=["ICD", "d"]),
        rk.read_table(write("icd,d / " + rows), "d", nominal="all"),
    ):
        assert (table.column("icd").cells(), table.decision.cells()) == (CODES, ["1", "1.0", "+1"])
        assert rk.find_reduct(table).dependency == 1
    output = tmp_path / "out.parquet"
    cli.text("reduce", write("icd,class / " + rows), "--nominal", "icd,class", "--output", output)
    assert pl.read_parquet(output)["icd"].to_list() == CODES


def test_labels_that_print_as_written_stay_numbers(write):
    table = rk.read_table(write("a,b,c / 1,0.5,1.50 / -2,1.0,2.50"), "b", nominal="all")
    assert [table.column(it).cells() for it in "abc"] == [[1, -2], [0.5, 1.0], ["1.50", "2.50"]]
    assert table.concept("1").tolist() == [False, True]
    assert rk.induce_rules(table, "c", prune=False).predict({"c": [2.5, 1.5]}) == [1.0, 0.5]


def test_declaring_measurements_nominal_does_not_make_them_identifiers(write):
    path = write("a / " + " / ".join(f"{i / 100:.3f}" for i in range(50)))
    assert rk.read_table(path, nominal="a").attributes == ("a",)


@pytest.mark.parametrize("late", ["+1", "1.0", "01", "-0", "1e0", " 1", "?"])
def test_labels_in_a_large_file_are_those_in_a_small_one(write, monkeypatch, late):
    path = write("a,b,d\n" + "".join(f"x,{i % 3},{i % 2}\n" for i in range(200)) + f"x,{late},1\n")
    small = rk.read_table(path, nominal="b").column("b").cells()
    monkeypatch.setattr("roughkit.io.delimited._WORTH_POLARS", 0)
    assert rk.read_table(path, nominal="b").column("b").cells() == small
    assert len(set(small)) == 3 + (late != " 1")


def test_long_whole_numbers_in_text_are_never_merged(write):
    path = write("a,d / -9007199254740993,n / -9007199254740992,p")
    assert len(rk.read_table(path).column("a").values) == 2
    assert rk.read_table(path, numeric="a").column("a").cells() == [-(2**53) - 1, -(2**53)]
    with pytest.raises(rk.InputError, match="too long to tell apart"):
        rk.read_table(write(f"a,d / {10**30},n / {10**30 + 1},p"), numeric="a")


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_row_of_missing_values_is_still_a_row(cli, tmp_path, suffix):
    source, output = tmp_path / "in.parquet", tmp_path / f"out.{suffix}"
    pl.DataFrame({"a": [1, None, 2], "b": ["x", None, "y"]}).write_parquet(source)
    cli.text("reduce", source, "--no-target", "--require", "a,b", "--output", output)
    assert rk.read_table(output).column("a").cells() == [1, None, 2]


def test_a_stored_index_is_no_attribute(tmp_path):
    frame = pd.DataFrame({"a": [0, 1, 1, 2, 2, 1], "d": list("nnpnpp")}, index=[1, 5, 9, 2, 7, 4])
    for name in None, "patient", "__null_dask_index__":
        named = frame[frame.a > 0].rename_axis(name)
        named.to_parquet(tmp_path / "t.parquet")
        assert rk.read_table(tmp_path / "t.parquet", "d").attributes == ("a",)
        assert rk.Table(pa.table(named), target="d").attributes == ("a",)


def test_parts_come_in_natural_order(tmp_path):
    for number in range(12):
        pl.DataFrame({"a": [number]}).write_parquet(tmp_path / f"part.{number}.parquet")
    (tmp_path / "._part.0.parquet").write_bytes(b"what macOS leaves behind")
    assert rk.read_table(tmp_path).column("a").cells() == list(range(12))


def test_hive_folders_give_columns(tmp_path):
    keys = list(itertools.product([2, 10, None], ["1.1", "1.10", "a/b"]))
    frame = pa.table({"month": [m for m, _ in keys], "code": [c for _, c in keys], "a": range(9)})
    pq.write_to_dataset(frame, tmp_path / "arrow", ["month", "code"])
    pl.from_arrow(frame).write_parquet(tmp_path / "polars", partition_by=["month", "code"])
    for folder in tmp_path.iterdir():
        assert rk.read_table(folder).to_frame()["month", "code", "a"].rows() == [
            (*key, a) for a, key in enumerate(keys)
        ]


def test_labels_in_an_array_of_strings_keep_their_spelling():
    X, y = np.array([["250.1"], ["250.10"]] * 10), [0, 1] * 10
    assert rk.Table(X, y, nominal="all").column("x0").labels() == ["250.1", "250.10"]
    fitted = RuleClassifier(nominal="all").fit(X, y)
    assert (fitted.predict(X[:2]).tolist(), fitted.rules_.predict(X[1:2])) == ([0, 1], [1])


def test_large_integers_beside_floats_reach_an_estimator_whole():
    X, y = [[2**62 + 3 * (i % 2), 0.5] for i in range(40)], [0, 1] * 20
    assert RuleClassifier().fit(X, y).predict(X).tolist() == y


def test_stored_periods_are_not_taken_for_numbers(cli, tmp_path):
    frame = pd.DataFrame({"x": pd.period_range("2020-01", periods=2, freq="M"), "a": [1, 2]})
    for table in (
        stored(pa.table(frame), path := tmp_path / "t.parquet"),
        rk.Table(pa.table(frame)),
        rk.Table(pa.table(frame).to_reader()),
    ):
        assert "periods" in table.set_aside["x"]
    assert "'x'" in cli.refusal("cluster", path, "--output", tmp_path / "out.csv")


def test_a_column_whose_type_differs_between_parts_can_be_excluded(tmp_path):
    for number, (empty, odd) in enumerate([(None, 1), ("x", "y")]):
        pl.DataFrame({"a": [number], "e": [empty], "o": [odd]}).write_parquet(
            tmp_path / f"{number}.parquet"
        )
    with pytest.raises(rk.InputError, match="type of 'o'"):
        rk.read_table(tmp_path)
    assert rk.read_table(tmp_path, exclude="o").column("e").cells() == [None, "x"]


@pytest.mark.parametrize("count", [254, 255, 256, 65_535, 65_536])
def test_a_missing_value_stays_apart_when_the_labels_fill_their_integer_type(count):
    cells = [*(f"w{i}" for i in range(count)), None]
    assert rk.Table(pl.DataFrame({"x": cells}), not_id="x").column("x").cells() == cells
