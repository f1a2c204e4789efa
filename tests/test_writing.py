"""What `--output` writes."""

import csv
import io
import random
import zipfile

import polars as pl
import pytest
from test_reading import CLEAN, EUROPEAN, content

import roughkit as rk
from roughkit.io.write import write_frame

FORMATS = ["csv", "tsv", "csv.gz", "xlsx", "parquet"]
WORDS = [
    "=1+1",
    "+SUM(A1)",
    "-x",
    "@a",
    "'=q",
    "{=A1}",
    "+",
    "-",
    "a,b",
    'say "hi"',
    "a;b",
    "a\nb",
    "Łódź",
    "007",
]


def keep_all(cli, source, output, names):
    cli.text("reduce", source, "--target", "d", "--require", ",".join(names), "--output", output)


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("seed", range(6))
def test_what_is_written_reads_back_the_same(cli, write, tmp_path, suffix, seed):
    rng, text = random.Random(seed), io.StringIO()
    rows = [
        [
            rng.choice(["", -3, round(rng.gauss(0, 1e4), 3), 1e-12]),
            rng.choice(WORDS),
            rng.choice("+-"),
        ]
        for _ in range(12)
    ]
    csv.writer(text).writerows([["x", "=w", "d"], *rows])
    source = write([CLEAN, EUROPEAN][seed] if seed < 2 else text.getvalue())
    table = rk.read_table(source, target="d")
    keep_all(cli, source, tmp_path / f"out.{suffix}", table.attributes)
    assert content(rk.read_table(tmp_path / f"out.{suffix}", target="d")) == content(table)


def test_cells_stay_as_they_were(cli, write, tmp_path):
    source = write("z,a,d / 0,1.50,n / 0,NA,n / 0,-3e0,p / 0,2,")
    cli.text("reduce", source, "--target", "d", "--output", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "a,d\n1.50,n\nNA,n\n-3e0,p\n2,\n"


def test_no_text_opens_as_a_formula(cli, write, tmp_path):
    source = write("=a,n,d / =1+1,-3,n / @x,2,p / {=A1},2,p")
    keep_all(cli, source, tmp_path / "out.csv", ["=a", "n"])
    assert (tmp_path / "out.csv").read_text().startswith("'=a,n,d\n'=1+1,-3,n\n'@x,2,p\n")
    keep_all(cli, source, tmp_path / "out.xlsx", ["=a", "n"])
    with zipfile.ZipFile(tmp_path / "out.xlsx") as book:
        assert b"<f" not in book.read("xl/worksheets/sheet1.xml")


def test_the_input_is_never_overwritten(cli, write, tmp_path):
    source = write(CLEAN)
    (tmp_path / "link.csv").symlink_to(source)
    assert "is an input" in cli.refusal(
        "reduce", source, "--target", "d", "--output", tmp_path / "link.csv"
    )
    assert source.read_text() == CLEAN


def test_a_refused_write_leaves_the_old_file(cli, write, tmp_path):
    source, output = write(f"a,d / {'x' * 40_000},n / y,p"), write("old", "out.xlsx")
    assert "Excel cannot hold" in cli.refusal("reduce", source, "--target", "d", "--output", output)
    assert (output.read_text(), len(list(tmp_path.iterdir()))) == ("old", 2)


@pytest.mark.parametrize(
    "columns",
    [{"a": ["'x'", "y"], "d": ["n", "p"]}, {"d": ["a b c", "a b c"]}, {"d": ["a;b", "c;d"]}],
)
def test_labels_are_quoted_where_reading_would_change_them(tmp_path, columns):
    write_frame(pl.DataFrame(columns), tmp_path / "out.csv")
    assert rk.read_table(tmp_path / "out.csv").to_frame().to_dict(as_series=False) == columns
