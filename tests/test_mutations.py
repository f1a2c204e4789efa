"""Whatever happens to a file, reading it gives a result or one line in an `InputError`."""

import datetime
import gzip
import io
import random
import zipfile

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from test_exports import ANSWERS, QUALTRICS, as_csv
from test_formats import SAMPLES as FORMATS
from test_reading import ARFF, CLEAN, EUROPEAN, HEADER, ROWS, text_of, workbook

import roughkit as rk
from roughkit.data.source import ReadOptions
from roughkit.io.pairs import read_costs

MUTANTS = 150
JUNK = [
    *(bytes([it]) for it in b"\n\r\t ,;\"'{}%@?-.0e\\\0\xff=<>/[]"),
    *[b"9" * 25, b"9" * 5000, b"1e999", b"nan", "²".encode(), "٣".encode(), b"", b""],
]


def parquet(writer):
    file = io.BytesIO()
    writer(pl.read_csv(CLEAN.encode(), try_parse_dates=True), file)
    return file.getvalue()


def with_pandas(frame, file):
    pq.write_table(pa.table(frame.to_pandas().set_index("city")), file, compression="none")


def table(path):
    return str(rk.read_table(path))


def costs(path):
    return rk.shortest_reduct(rk.Table({"a": [1], "b": [1]}), costs=read_costs(path, ReadOptions()))


def tolerances(path):
    return rk.granulate(rk.Table({"a": [1, 2], "b": ["x", "y"]}), model=rk.Model(tolerances=path))


BOOK = workbook(one=[HEADER, *ROWS, [1.5, 2, 3, True, "x", datetime.date(2024, 1, 1), "sick"]])
SAMPLES = {
    "t.csv": (CLEAN.encode(), table),
    "european.csv": (EUROPEAN.encode(), table),
    "large.csv": (text_of(ROWS * 30).encode(), table),
    "labels.csv": (text_of(ROWS * 30).encode(), lambda path: rk.read_table(path, nominal="all")),
    "utf16.tsv": (text_of(separator="\t").encode("utf-16"), table),
    "times.csv": (
        b"a,b\n1 days 02:00:00,2024-01-01 10:00:00.123456789\n-2 days +03:00:00.5,2024-01-02\n",
        table,
    ),
    "t.data": (b"1.5,a,n\n2,b,p\n?,a,p.\n", table),
    "t.csv.gz": (gzip.compress(CLEAN.encode(), mtime=0), table),
    "t.arff": (ARFF.encode(), table),
    "dates.arff": (
        b"@attribute t date 'yyyy-MM-dd'\n@attribute d real\n@data\n2024-01-02,1\n{1 2}\n",
        table,
    ),
    "keel.dat": (
        b"@attribute a real [0,1]\n@attribute d {n,p}\n@inputs a\n@outputs d\n@data\n1,n\n",
        table,
    ),
    "t.tab": (b"a\tb\td\nc\td\td\n\tmeta\tclass\n1\tx\tn\n2\ty\tp\n", table),
    "t.dat": (b"\\beginheader\na numeric\nd decision, nominal\n\\endheader\n1 n\n2 p\n", table),
    "t.xlsx": (BOOK, table),
    "qualtrics.csv": (as_csv(QUALTRICS + ANSWERS), table),
    "monkey.csv": (b"Respondent ID,a,,d\n,x,y,Response\n1,2,3,n\n2,3,4,p\n", table),
    "skipped.csv": (CLEAN.encode(), lambda path: rk.read_table(path, skip_lines=[2, 6])),
    "quotes.csv": (b"'a','d'\n'x, y','n'\n'z','p'\n", table),
    "flags.tab": (b"C#a\tcD#d\n1\tn\n2\tp\n", table),
    # MATLAB is left out, since each of its files starts a process.
    **{name: (it[0], table) for name, it in FORMATS.items() if not name.endswith(".mat")},
    "polars.parquet": (parquet(pl.DataFrame.write_parquet), table),
    "pandas.parquet": (parquet(with_pandas), table),
    "t.gr": (b"c a graph\np cep 4 3\n1 2\n2 3\n3 4\n", rk.PartialTolerance.read),
    "pairs.csv": (b"x,y,sign\n1,2,+1\n2,3,-1\n4\n", rk.PartialTolerance.read),
    "costs.csv": (b"test,price\na,4.5\nb,1\n", costs),
    "costs.json": (b'{"a": 4.5, "b": 1}', costs),
    "costs.toml": (b"a = 4.5\nb = 1\n", costs),
    "t.toml": (
        b'[a]\nradius = 1\nmissing = "any"\n[b]\nvalues = ["x", "y"]\nthreshold = 0.5\n'
        b"similarity = [[1, 0.6], [0.6, 1]]\n",
        tolerances,
    ),
}


def mutated(content, rng):
    mutant = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(mutant) or 1)
        if rng.random() < 0.4:
            mutant[at : at + 1] = [rng.randrange(256)]
        else:
            mutant[at : at + rng.choice([0, 1, 1, 9])] = rng.choice(JUNK)
    return bytes(mutant[: rng.randrange(len(content))] if rng.random() < 0.05 else mutant)


def check(read, paths):
    """Some mutants must be refused, or the test would prove nothing."""
    refused = []
    for path in paths:
        try:
            read(path)
        except rk.InputError as error:
            refused.append(str(error))
    assert refused
    assert not [message for message in refused if "\n" in message]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_mutated_file(write, monkeypatch, name):
    monkeypatch.setattr("roughkit.io.delimited._WORTH_POLARS", 3000)
    (content, read), rng = SAMPLES[name], random.Random(name)
    read(write(content, name))
    check(read, (write(mutated(content, rng), name) for _ in range(MUTANTS)))


@pytest.mark.parametrize("part", ["worksheets/sheet1", "sharedStrings", "workbook", "styles"])
def test_a_mutated_part_of_a_workbook(write, part):
    rng = random.Random(part)

    def book():
        file = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(BOOK)) as old, zipfile.ZipFile(file, "w") as new:
            for name in old.namelist():
                content = old.read(name)
                new.writestr(name, mutated(content, rng) if name == f"xl/{part}.xml" else content)
        return write(file.getvalue(), "t.xlsx")

    check(table, (book() for _ in range(MUTANTS)))
