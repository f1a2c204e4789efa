"""The formats of other programs."""

import datetime
import gzip
import io
import sys
import tempfile
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from scipy import sparse
from scipy.io import savemat
from test_exports import cells
from test_reading import content

import roughkit as rk
from roughkit.data.source import ReadOptions
from roughkit.io import files
from roughkit.io.formats import read_source


def statistical(form, columns, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table")
        getattr(pyreadstat, f"write_{form}")(pd.DataFrame(columns), str(path), **options)
        return path.read_bytes()


def matlab(*, packed=False, **variables):
    file = io.BytesIO()
    savemat(file, variables, do_compression=packed)
    return file.getvalue()


def ods(*rows):
    space = "urn:oasis:names:tc:opendocument:xmlns"
    spaces = " ".join(f'xmlns:{it}="{space}:{it}:1.0"' for it in ("office", "table", "text"))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="one">{"".join(rows)}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return file.getvalue()


def row(*values, times=1):
    def cell(it):
        if isinstance(it, str):
            return it if it.startswith("<") else typed("string", it)
        return typed("float", it, f'office:value="{it}"')

    tag = "table:table-row"
    return f'<{tag} table:number-rows-repeated="{times}">{"".join(map(cell, values))}</{tag}>'


def typed(kind, text, more=""):
    tag = "table:table-cell"
    return f'<{tag} office:value-type="{kind}" {more}><text:p>{text}</text:p></{tag}>'


PLAIN = {"A": [1.5, 2.5, None], "D": ["n", "p", "p"]}
MATRIX = np.array([[1.5, 0], [0, 2], [3, 4]])
NUMBERS = {"x1": [1.5, 0, 3], "x2": [0, 2, 4]}
RSES = """% a comment
TABLE "my table"
ATTRIBUTES 2
 A numeric 1
 "D" symbolic
OBJECTS 3
1.5 n
2.5, "p"
Missing p
"""
SAMPLES = {
    "t.sav": (statistical("sav", PLAIN), PLAIN),
    "t.zsav": (statistical("sav", PLAIN, compress=True), PLAIN),
    "t.por": (statistical("por", PLAIN), PLAIN),
    "t.dta": (statistical("dta", PLAIN), PLAIN),
    "old.dta": (statistical("dta", PLAIN, version=10), PLAIN),
    "t.xpt": (statistical("xport", PLAIN), PLAIN),
    "t.ods": (ods(row("A", "D"), row(1.5, "n"), row(2.5, "p"), row("NA", "p")), PLAIN),
    "rses.tab": (RSES.encode(), PLAIN),
    "t.svm": (b"# a\n+1 1:1.5\n-1 2:2 # b\n1 1:3 2:4\n", NUMBERS | {"label": [1, -1, 1]}),
    "t.mat": (matlab(X=MATRIX, Y=[[1], [2], [1]]), NUMBERS | {"Y": [1, 2, 1]}),
    "sparse.mat": (matlab(X=sparse.csc_array(MATRIX), y=[1, 2, 1]), NUMBERS | {"y": [1, 2, 1]}),
    "words.mat": (
        matlab(X=MATRIX, Y=np.array(["no", "yes", "no"], object), packed=True),
        NUMBERS | {"Y": ["no", "yes", "no"]},
    ),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_format_is_recognized_by_its_content(write, name):
    data, expected = SAMPLES[name]
    assert cells(rk.read_table(write(data, "nameless"))) == expected
    assert cells(rk.read_table(write(gzip.compress(data), "t.gz"))) == expected


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("name", SAMPLES)
def test_output_works_from_each_format(cli, write, tmp_path, name, suffix):
    (data, expected), output = SAMPLES[name], tmp_path / f"out.{suffix}"
    *names, target = expected
    options = "--target", target, "--require", ",".join(names), "--output", output
    cli.text("reduce", write(data, name), *options)
    assert cells(rk.read_table(output)) == expected


@pytest.mark.parametrize("name", ["t.sav", "t.zsav", "t.dta", "t.xpt", "t.ods", "t.mat"])
def test_a_truncated_file_is_refused(write, name):
    data = SAMPLES[name][0]
    with pytest.raises(rk.InputError, match="damaged"):
        rk.read_table(write(data[: len(data) - (90 if name == "t.dta" else 12)], name))


@pytest.mark.parametrize("option", [{"skip_lines": 2}, {"na": "1"}, {"not_na": "NA"}])
@pytest.mark.parametrize("name", ["t.sav", "t.xpt", "t.mat", "t.parquet"])
def test_options_for_text_are_refused(write, name, option):
    pl.DataFrame(PLAIN).write_parquet(file := io.BytesIO())
    with pytest.raises(rk.InputError, match=f"`{next(iter(option))}` does not apply"):
        rk.read_table(write(SAMPLES.get(name, [file.getvalue()])[0], name), **option)


def test_an_absent_extra_is_named(cli, write, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    assert "pip install 'roughkit[stats]'" in cli.refusal("inspect", write(SAMPLES["t.sav"][0]))


@pytest.mark.parametrize(
    ("measure", "codes", "labels", "values", "levels", "note"),
    [
        ("ordinal", [3, 1, 9], {3: "high", 1: "low", 2: "mid", 9: "refused"},
         ["high", "low", None], ["low", "mid", "high"], ""),
        ("ordinal", [4, 1, 2], {1: "never", 5: "always"},
         ["4", "never", "2"], ["never", "2", "3", "4", "always"], "without a label"),
        ("ordinal", [1, 2, 3], {1: "low", 2: "low", 3: "N/A"},
         ["low (1)", "low (2)", "N/A (3)"], ["low (1)", "low (2)", "N/A (3)"], "added the code"),
        ("nominal", [1, 2], {1: "2"}, ["2 (1)", "2"], None, "added the code"),
        ("scale", [1, 2], {1: "yes", 2: "no"}, ["yes", "no"], None, ""),
        ("scale", [4, 1, 2], {1: "never", 5: "always"}, [4, 1, 2], None, "5 is 'always'"),
        ("scale", [1.5, 9, 92], {9: "refused"}, [1.5, None, None], None, ""),
    ],
)  # fmt: skip
def test_spss_labels(write, measure, codes, labels, values, levels, note):
    data = statistical(
        "sav",
        {"q": codes},
        variable_value_labels={"q": labels},
        variable_measure={"q": measure},
        missing_ranges={"q": [9, {"lo": 90, "hi": 99}]},
    )
    source = read_source(write(data), ReadOptions())
    assert (source.columns[0].cells(), source.declared.ordinal.get("q")) == (values, levels)
    assert note in " ".join(source.notes) if note else not source.notes


def test_the_public_spss_file_declares_an_order(data):
    source = read_source(data / "exports" / "sample.sav", ReadOptions())
    assert source.declared.ordinal == {"myord": ["low", "medium", "high"]}


def test_spss_texts_codes_and_long_times(write):
    data = statistical(
        "sav",
        {"s": ["a", "", "x", "b"], "code": [1, 2, 3, 1], "t": [60, 90_000, None, 0]},
        variable_value_labels={"s": {"a": "apple", "x": "unknown"}},
        missing_ranges={"s": ["x"]},
        variable_measure={"code": "nominal"},
        variable_format={"t": "TIME8"},
    )
    spans = [it if it is None else datetime.timedelta(seconds=it) for it in (60, 90_000, None, 0)]
    assert content(rk.read_table(write(data))) == {
        "s": (False, ["apple", None, None, "b"]),
        "code": (False, [1, 2, 3, 1]),
        "t": (True, spans),
    }


def test_stata_missing_codes(write):
    data = statistical(
        "dta",
        {"q": pd.Series([1, "a", 2], dtype=object)},
        variable_value_labels={"q": {1: "no", 2: "yes", "a": "refused"}},
        missing_user_values={"q": ["a"]},
    )
    assert cells(rk.read_table(write(data))) == {"q": ["no", None, "yes"]}


def test_a_sas_catalog_gives_the_labels(write, monkeypatch):
    path = write(statistical("xport", {"Q": [1, 2]}, variable_format={"Q": "ANSWER8."}), "t.xpt")
    assert cells(rk.read_table(path)) == {"Q": [1, 2]}
    write(b"", "formats.sas7bcat")
    with pytest.raises(rk.InputError, match=r"formats\.sas7bcat"):
        rk.read_table(path)
    catalog = SimpleNamespace(
        value_labels={"ANSWER": {1.0: "no", 2.0: "yes"}}
    )  # only SAS writes one
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_, **__: ({}, catalog))
    assert cells(rk.read_table(path)) == {"Q": ["no", "yes"]}


def test_dates_with_times_are_not_libsvm(write):
    assert rk.read_table(
        write("1,2024-01-15 10:30 / 2,2024-01-16 11:30"), header=False
    ).columns == ("x0", "x1")


def test_libsvm_indices_and_queries(write):
    table = rk.read_table(write("2 qid:7 0:1 2:5 / 1 qid:8 0:3"))
    assert cells(table) == {
        "x0": [1, 3],
        "x1": [0, 0],
        "x2": [5, 0],
        "qid": [7, 8],
        "label": [2, 1],
    }
    assert (table.target, list(table.set_aside)) == ("label", ["qid"])
    plain = rk.read_table(write("1 9:30 / 2 9:45"), separator=" ", header=False)
    assert plain.columns == ("x0", "x1")


def test_ods_merged_and_repeated_cells(write):
    merged = typed("string", "x", 'table:number-rows-spanned="2"')
    day = typed("date", "", 'office:date-value="2024-01-15"')
    empty = '<table:table-cell table:number-columns-repeated="1024"/>'
    data = ods(
        row(empty, times=2),
        row("a", "t"),
        row(merged, day, empty),
        row("<table:covered-table-cell/>", day),
        row("y", day, times=2),
        row(empty, times=1_048_000),
    )
    days = [datetime.datetime(2024, 1, 15)] * 4
    assert cells(rk.read_table(write(data))) == {"a": ["x", "x", "y", "y"], "t": days}
    assert rk.read_table(write(data), skip_lines=6).column("a").cells() == ["x", "x", "y"]


BAD = {
    "sparse file has 60,000,060 cells": "1 1:1 1000000:1\n" * 60,
    "2,000,001 columns": "1 1:1 2000000:1",
    "one label in each row": "1,2 1:1 2:1",
    "only some of its rows have a qid": "1 qid:1 1:1 / 1 1:1",
    "sparse file has 100,000,000": matlab(X=sparse.csc_array((10_000, 10_000))),
    "unpacks to more": matlab(X=np.zeros((2000, 2000), np.uint8), packed=True),
    "needs a matrix X, but holds data": matlab(data=MATRIX),
    "Y is 1 by 2, but needs one label for each of the 3 rows": matlab(X=MATRIX, Y=[1, 2]),
    "real numbers": matlab(X=MATRIX * 1j),
    # An unknown type of number, at which SciPy crashes.
    "no MATLAB file": matlab(X=MATRIX).replace(b"X\0\0\0\x09\0", b"X\0\0\0\x09\x7f"),
    "version 7.3": b"MATLAB 7.3 MAT-file" + bytes(500),
    "up to its last cell": ods(row(*range(100), times=1_000_000)),
    "OBJECTS 4, but 3 follow": RSES.replace("OBJECTS 3", "OBJECTS 4"),
    "line 4: 'A' needs a type": RSES.replace("numeric", "real"),
    "line 2: 'a' needs a type": "\\beginheader / a n / \\endheader / 1",
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_file_gets_one_error(write, monkeypatch, message):
    monkeypatch.setattr(files, "ALWAYS_EXPANDED_BYTES", 1 << 20)
    with pytest.raises(rk.InputError, match=message):
        rk.read_table(write(BAD[message]))


@pytest.mark.parametrize(
    ("relation", "target"),
    [("x: -C 2", None), ("x: -C -2", None), ("x: -C 1", "a"), ("x: -C -1", "c"), ("x-C1", "c")],
)
def test_arff_with_several_labels(cli, write, relation, target):
    attributes = "".join(f"@attribute {it} {{0,1}} / " for it in "abc")
    path = write(f"@relation '{relation}' / {attributes}@data / 0,1,0")
    assert rk.read_table(path).target == target
    assert ("give --target" in cli.run("reduce", path)[2]) == (target is None)


@pytest.mark.parametrize(
    ("pattern", "cell", "expected"),
    [
        ("yyyy-MM-dd'T'HH:mm:ssZ", "2024-01-15T10:00:00+0100", "2024-01-15 09:00"),
        ("yyyy-MM-dd'T'HH:mmXXX", "2024-01-15T10:00Z", "2024-01-15 10:00"),
        ("M/d/yy h:mm a", "1/15/24 3:05 PM", "2024-01-15 15:05"),
        ("EEE, d MMM yyyy", "Mon, 15 Jan 2024", "2024-01-15"),
        ("d MMM", "15 Jan", "1900-01-15"),
        ("EEEE d MMMM y", "Monday 15 January 2024", "2024-01-15"),
        ("yyyy-MM-dd HH:mm:ss.S", "2024-01-15 10:00:00.5", "2024-01-15 10:00:00.005"),
        ("yyyyMMddHHmmssSSS", "20240115100000250", "2024-01-15 10:00:00.250"),
    ],
)
def test_arff_dates(write, pattern, cell, expected):
    table = rk.read_table(write(f'@attribute t date "{pattern}" / @data / "{cell}"'))
    assert table.column("t").cells() == [datetime.datetime.fromisoformat(expected)]


@pytest.mark.parametrize(("name", "separator"), [("t.tab", "\t"), ("t.csv", ",")])
@pytest.mark.parametrize(
    "header",
    [
        r"y|a|s / d|c|string / class|label=first\ one|",
        "y|a|s / || / class||meta",
        "y|a|s / n p|continuous|text / class",
        "cD#y|C#a|mS#s",
        "cD#y|a|S#s",
    ],
)
def test_orange(write, header, name, separator):
    table = rk.read_table(write(f"{header} / n|1.5|u / p|?".replace("|", separator), name))
    assert cells(table) == {"y": ["n", "p"], "a": [1.5, None], "s": ["u", None]}
    assert (table.target, table.attributes) == ("y", ("a",))


def test_the_marks_of_orange_are_written_as_missing(cli, write, tmp_path):
    source, output = write("C#a\tcD#d / 1\tn / 2\tp / ~\tp", "t.tab"), tmp_path / "out.csv"
    cli.text("reduce", source, "--require", "a", "--output", output)
    assert rk.read_table(output).column("a").cells() == [1, 2, None]


def test_a_name_with_a_number_sign_is_not_orange(write):
    assert rk.read_table(write("C# years,d / 1,n")).columns == ("C# years", "d")


@pytest.mark.parametrize(
    "rows", ["7,1.5,dark red,image. / 8,*,blue,text.", '7 1.5 "dark red" image / 8 * blue text']
)
def test_rseslib(write, rows):
    header = (
        "\\beginheader / Missing_Value * / n Skip / a cond, num / "
        'b nominal {"dark red", "blue", "skip"} / d Decision, nom {"image", "text"} / \\endheader'
    )
    table = rk.read_table(write(f"{header} / {rows}"))
    assert (table.target, table.attributes) == ("d", ("a", "b"))
    assert [content(table)[it] for it in "abd"] == [
        (True, [1.5, None]),
        (False, ["dark red", "blue"]),
        (False, ["image", "text"]),
    ]
