"""Files as people save and type them."""

import datetime
import gzip
import io
import json
import re
import zipfile

import numpy as np
import polars as pl
import pytest
import xlsxwriter

import roughkit as rk
from roughkit.data import encode
from roughkit.io import delimited, files, regular

HEADER = ["age", "weight", "income", "smoker", "city", "visit", "d"]
ROWS = [
    ["34", "61.5", "42000", "yes", "Zürich", "2024-01-15", "sick"],
    ["51", "80.25", "1250.5", "no", "Köln", "2024-02-03", "well"],
    ["", "70.1", "-3", "no", "Paris", "2024-03-27", "sick"],
    ["29", "", "38000", "yes", "", "2024-04-09", "well"],
    ["63", "55", "120000", "no", "New York", "2024-11-30", "well"],
]


def text_of(rows=ROWS, separator=",", header=HEADER):
    return "".join(separator.join(row) + "\n" for row in [header, *rows])


CLEAN = text_of()


def content(table):
    columns = [table.column(name) for name in table.columns]
    return {c.name: (c.numeric, [[None, *c.labels()][code] for code in c.codes]) for c in columns}


def with_dates(form, separator=","):
    dated = [[*r[:5], datetime.date.fromisoformat(r[5]).strftime(form), r[6]] for r in ROWS]
    return text_of(dated, separator)


EUROPEAN = text_of(separator=";").replace(".", ",")
MARKS = ["?", "NA", "N/A", "#N/A", "NaN", "null"]
SAME = {
    "tabs": text_of(separator="\t"),
    "semicolons": text_of(separator=";"),
    "bars": text_of(separator="|"),
    "spaces": text_of([[f'"{cell}"' for cell in row] for row in ROWS], "   "),
    "padded": text_of(separator=" , "),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("42000", "42.000").replace("1250", "1.250"),
    "thousands spaces": EUROPEAN.replace("42000", "42\u00a0000"),
    "thousands commas": CLEAN.replace("42000", '"42,000"'),
    "minus sign": CLEAN.replace(",-3", ",−3"),
    "accounting": CLEAN.replace(",-3", ",(3)"),
    "money": text_of([[*r[:2], r[2] + " €", *r[3:]] for r in ROWS]),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-32": CLEAN.encode("utf-32"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title": "Patients of 2024\n\n" + CLEAN,
    "padded title": "Patients,,,,,,\nExported,2024-12-01,,,,,\n,,,,,,\n" + CLEAN,
    "group names": "Body,,Money,Life,,,Outcome\n" + CLEAN,
    "sep line": "sep=;\n" + text_of(separator=";"),
    "empty rows": CLEAN.replace("sick\n", "sick\n\n,,,,,,\n"),
    "empty columns": text_of([["", *r, ""] for r in ROWS], header=["", *HEADER, ""]),
    "trailing separator": text_of([[*r, ""] for r in ROWS]),
    "pandas index": text_of([[str(i), *r] for i, r in enumerate(ROWS)], header=["", *HEADER]),
    "r row names": text_of([[f'"{i}"', *r] for i, r in enumerate(ROWS, 1)]),
    "header again": CLEAN.replace("sick\n", "sick\n" + text_of([]), 1),
    "totals": CLEAN + "Total,266.85,201247.5,,,,\n",
    "case": CLEAN.replace("-3,no", "-3,No").replace("30,well", "30,WELL"),
    "unicode form": CLEAN.replace("ü", "u\u0308"),
    **{f"hole {m}": CLEAN.replace(",,", f",{m},") for m in MARKS},
    **{form: with_dates(form, ";") for form in ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d",
        "%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M:%SZ"]},
}  # fmt: skip


@pytest.mark.parametrize("variant", SAME)
def test_a_variant_reads_as_the_clean_file(write, monkeypatch, variant):
    clean = content(rk.read_table(write(CLEAN)))
    assert clean["weight"] == (True, [61.5, 80.25, 70.1, None, 55])
    assert content(rk.read_table(write(SAME[variant]))) == clean
    monkeypatch.setattr(files, "_WORTH_MAPPING", 0)
    assert content(rk.read_table(write(SAME[variant]))) == clean


@pytest.mark.parametrize(
    "change",
    [str, lambda t: t.replace("\n", "\r\n"), lambda t: t.replace("Paris", '"Paris, ""FR"""'),
     lambda t: t.replace("Paris", '"Pa\nris"'), lambda t: t.replace("sick\n", "sick\n,,,,,,\n"),
     lambda t: t.replace(",", ", ").replace("Paris", '"a, b"'),
     lambda t: t.replace("Paris", "5'11\""),
     lambda t: 'A "title\n'.replace('"', "") + t + "\n\n"],
)  # fmt: skip
def test_the_fast_reader_for_large_files_agrees_with_the_plain_one(write, monkeypatch, change):
    path = write(change(text_of(ROWS * 20)))
    plain = content(rk.read_table(path))
    monkeypatch.setattr(delimited, "_WORTH_POLARS", 0)
    assert content(rk.read_table(path)) == plain


LATE_CELLS = [
    "007", " 007", "  07", '"007"', "-07", "NA", "nAn", "inf", "1e400", "9007199254740993", "word",
    " 5", "5 ", "+5", "5.", ".5", "1_000", "0x10", '"1,5"', "1.234.567", "Total", "é", '""', "",
]  # fmt: skip


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize("place", range(4))
@pytest.mark.parametrize("cell", LATE_CELLS)
def test_parsing_numbers_on_the_way_changes_nothing(write, monkeypatch, cell, place, separator):
    rows = [[f"r{i % 3}", f"{i / 8}" if i % 9 else "?", str(i % 7), "ab"[i % 2]] for i in range(90)]
    rows[-1][place] = cell
    text = "\n".join(map(separator.join, [["kind", "level", "count", "d"], *rows]))
    path = write(text.encode("windows-1252"))

    def outcome():
        try:
            table = rk.read_table(path)
        except rk.InputError as error:
            return str(error)
        return content(table), table.notes

    plain = outcome()
    monkeypatch.setattr("roughkit.io.delimited._WORTH_POLARS", 0)
    monkeypatch.setattr(files, "_WORTH_MAPPING", 0)
    monkeypatch.setattr(encode, "_WORTH_A_KERNEL", 50)
    assert outcome() == plain


@pytest.mark.parametrize("row", ["1,2", "1,2,3,4,5,6,7,8"])
def test_the_fast_reader_misses_no_ragged_row(write, monkeypatch, row):
    monkeypatch.setattr(delimited, "_WORTH_POLARS", 0)
    with pytest.raises(rk.InputError, match="line 102 has"):
        rk.read_table(write(text_of([*ROWS * 20, [row], *ROWS])))


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        ("007 07 7", ["007", "07", "7"]),
        ("none x", ["none", "x"]),
        ("None x", ["None", "x"]),
        ("AA Aa aa", ["AA", "Aa", "aa"]),
        ("AABB Aabb aabb", ["AABB", "Aabb", "aabb"]),
        ("yes Yes YES yes", ["yes"]),
        ("9007199254740993 9007199254740992", ["9007199254740992", "9007199254740993"]),
        ("0 1 0 1 3+ 1", ["0", "1", "3+"]),
    ],
)
def test_labels(write, cells, labels):
    table = rk.read_table(write("a,d\n" + "".join(f"{cell},k\n" for cell in cells.split())))
    assert table.column("a").labels() == labels


@pytest.mark.parametrize(
    ("text", "message", "option", "values"),
    [
        ("a;d / 1,234;n / 999;p", "line 2.*two ways.*`decimal", {"decimal": ","}, [1.234, 999]),
        ("a;d / 1.234;n / 999;p", "line 2.*two ways.*`decimal", {"decimal": ","}, [999, 1234]),
        ("a,d / 01/02/2024,n / 03/04/2024,p", "line 2.*`dates", {"dates": "day-first"},
         [datetime.datetime(2024, 2, 1), datetime.datetime(2024, 4, 3)]),
        ("a,d / 1.5,n / 2,p / oops,p", "line 4: 'oops' in column 'a'.*`na", {"na": "oops"},
         [1.5, 2]),
        ("a,d / 1.5,n / 2,p / oops,p", "`nominal", {"nominal": "a"}, ["1.5", "2", "oops"]),
        ("a,d / 1.5,n / inf,p", "line 3.*infinite", {"na": "inf"}, [1.5]),
    ],
)  # fmt: skip
def test_an_ambiguous_file_is_refused_until_an_option_settles_it(
    write, text, message, option, values
):
    with pytest.raises(rk.InputError, match=message):
        rk.read_table(write(text))
    assert rk.read_table(write(text), **option).column("a").labels() == values


def test_options_for_case_encoding_and_header(write):
    assert rk.read_table(write("a,d / yes,1 / Yes,2"), keep_case=True).column("a").labels() == [
        "Yes",
        "yes",
    ]
    assert rk.read_table(write("Łódź,d\n1,2".encode("cp1250")), encoding="cp1250").columns == (
        "Łódź",
        "d",
    )
    assert rk.read_table(write("1.5,7 / 2.5,8")).columns == ("x0", "x1")
    assert rk.read_table(write("1.5,7 / 2.5,8"), header=True).columns == ("1.5", "7")


def test_inspect_shows_each_decision(write, cli):
    path = write(("Title\n" + EUROPEAN.replace("-3;no", "-3;NO")).encode("cp1252"))
    shown = cli.text("inspect", path)
    for decision in [
        "windows-1252",
        "semicolons",
        "1 row above",
        "as 1250.5",
        "'NO' as 'no'",
        "dates",
    ]:
        assert decision in shown


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for place, row in rows.items() if isinstance(rows, dict) else enumerate(rows, 2):
                sheet.write_row(place, 1, row)
    return file.getvalue()


def test_a_workbook_reads_as_the_clean_file(write):
    rows = [
        [
            *(cell and float(cell) for cell in r[:3]),
            *r[3:5],
            datetime.date.fromisoformat(r[5]),
            r[6],
        ]
        for r in ROWS
    ]
    table = [["Title"], HEADER, *rows]
    clean = content(rk.read_table(write(CLEAN)))
    assert content(rk.read_table(write(workbook(cover=[["Hello"]], data=table), "t.xlsx"))) == clean
    both = write(workbook(one=[["a", "b"], [1, 2]], two=table), "t.xlsx")
    with pytest.raises(rk.InputError, match="`sheet` one of one, two"):
        rk.read_table(both)
    assert content(rk.read_table(both, sheet="two")) == clean


ARFF = """% a comment
@RELATION r
@attribute 1st { no, yes }
@attribute 'the colour' {'dark red', Łódź, 'very hi', NA}
@attribute n integer [0,9]
@attribute d {a,b}
@data
yes, 'dark red', 1.7, a % why not
no, "dark red", ?, b
{1 'very hi'}
no,Łódź,2,b
no,NA,2,b
"""


def test_arff_as_written(write):
    table = rk.read_table(write(ARFF, "t.arff"))
    assert table.target == "d"
    assert content(table) == {
        "1st": (False, ["yes", "no", "no", "no", "no"]),
        "the colour": (False, ["dark red", "dark red", "very hi", "Łódź", "NA"]),
        "n": (True, [1.7, None, 0, 2, 2]),
        "d": (False, ["a", "b", "a", "b", "b"]),
    }
    assert rk.read_table(write(ARFF, "t.arff"), no_target=True).target is None


def test_public_files_read_as_expected(data):
    for name, expected in json.loads((data / "raw" / "expected.json").read_text()).items():
        path = data / "raw" / name
        found = rk.read_table(path, no_target=True).to_dict()
        assert (found["rows"], len(found["columns"])) == (expected["rows"], expected["columns"]), (
            name
        )
        assert sum(it["missing"] for it in found["columns"]) == expected["missing_cells"], name
        if path.suffix in (".arff", ".dat", ".tab") and name != "FilterTest.arff":
            assert rk.read_table(path).target == expected["decision"]
            assert [it["name"] for it in found["columns"] if it["type"] == "numeric"] == expected[
                "numeric"
            ]


def zipped(name, size):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, bytes(size))
    return file.getvalue()


BAD = {
    "line 3 has 3 cells": "a,d / 1,n / 2,p,x",
    "line 3 has 2 cells": "a,b,d / 1,2,n / 2,p / 3,4,p",
    "line 2 opens a quote": 'a,d / "1,n / 2,p',
    "no rows": "",
    "a header but no rows": "a,d",
    "duplicate column name 'x1'": "x1,,d / 1,2,n",
    "truncated": gzip.compress(CLEAN.encode())[:-20],
    "binary": bytes(range(256)) * 4,
    "damaged": workbook(one=[["a"], [1]])[:900],
    "no Excel workbook": zipped("a.txt", 10),
    "line 5: unknown type 'whole.*numeric, real": ARFF.replace("integer", "whole"),
    "line 11: 'Lodz'.*declared": ARFF.replace("no,Łódź", "no,Lodz"),
    "unpacks to more than": gzip.compress(bytes(3 << 20)),
    "more than its limit": zipped("xl/sharedStrings.xml", 3 << 20),
    "up to its last cell": workbook(one={0: ["a"] * 999, 999_999: [1]}),
    "sparse file has": "".join(f"@attribute a{i} real\n" for i in range(8000))
    + "@data\n"
    + "{}\n" * 8000,
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_file_gets_one_error(write, monkeypatch, message):
    monkeypatch.setattr(files, "ALWAYS_EXPANDED_BYTES", 1 << 20)
    with pytest.raises(rk.InputError, match=message):
        rk.read_table(write(BAD[message]))


def test_a_folder_of_parquet_parts_is_one_table(tmp_path):
    with pytest.raises(rk.InputError, match="folder without"):
        rk.read_table(tmp_path)
    pl.DataFrame({"a": [1], "d": ["n"]}).write_parquet(tmp_path / "0.parquet")
    pl.DataFrame({"d": ["p"], "a": [2]}).write_parquet(tmp_path / "1.parquet")
    assert content(rk.read_table(tmp_path)) == {"a": (True, [1, 2]), "d": (False, ["n", "p"])}
    pl.DataFrame({"b": [2], "d": ["p"]}).write_parquet(tmp_path / "2.parquet")
    with pytest.raises(rk.InputError, match=r"2\.parquet differs"):
        rk.read_table(tmp_path)


@pytest.mark.parametrize("seed", range(20))
def test_byte_counts_do_not_depend_on_how_the_file_is_sliced(monkeypatch, seed):
    rng = np.random.default_rng(seed)
    data = bytes(rng.choice(list(b'001-+, "\n'), rng.integers(1, 700)).tolist()) + b"," * 300 * (
        seed % 2
    )
    monkeypatch.setattr(regular, "_BYTES_AT_ONCE", int(rng.choice([1, 2, 7, 130, 999])))
    patterns = rb"\n", b",", b'"', b', "', rb'(?:[,\n"]|[,\n" ] )0\d', rb"\+|-0"
    expected = [len(re.findall(b"(?=%s)" % it, data)) for it in patterns]
    expected[4] = len(re.findall(b"(?=%s)" % patterns[4], b"\n" + data))
    assert list(regular._count_bytes(np.frombuffer(data, np.uint8), ",")) == expected
