"""Plots and the report."""

import html
import os
import shutil
import subprocess
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import roughkit as rk
from roughkit import plots
from roughkit.cli.main import main

NAMES = ["<script>", "[red]x", "$a_b$"]


@pytest.fixture
def awkward(write):
    """The class is the majority of three awkwardly named columns; a fourth copies the first."""
    X = np.random.default_rng(0).integers(0, 2, (60, 3))
    rows = [f"w{a},w{b},w{c},secret{a},{'yes' if a + b + c > 1 else 'no'}" for a, b, c in X]
    return write("\n".join([",".join([*NAMES, "copy", "class"]), *rows]))


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("reduce", NAMES),
        ("all-reducts", NAMES),
        ("all-reducts --count", NAMES),
        ("rank", NAMES),
        ("select", NAMES),
        ("tradeoff", ["recommended", "AUC on held-out rows"]),
        ("measure --pairs", NAMES),
        ("measure --attributes copy --against [red]x", ["with object 0"]),
        ("approximate --concept yes --attributes $a_b$,[red]x", NAMES[1:]),
        ("compare", ["V1(0.8)", "yes"]),
        ("compare --sweep", ["from the data"]),
        ("bireducts", ["rows without a conflict"]),
        ("peaks --concept yes --clusters 2", ["Inside cluster 1"]),
        ("cluster", ["representative"]),
    ],
)
def test_each_command_draws_with_names_as_typed(cli, awkward, tmp_path, command, words):
    name, *options = command.split()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        cli.text(name, awkward, *options, "--plot", tmp_path / "plot.svg")
    text = "\n".join(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
    assert all(word in text for word in words)


def test_a_plot_draws_on_the_given_axes():
    ax, reduct = Figure().add_subplot(), rk.find_reduct(rk.examples.golf())
    assert plots.steps(reduct, ax) is ax
    assert list(ax.lines[1].get_xdata()) == [step.dependency for step in reduct.steps]


def test_the_report_names_stand_ins_and_holds_no_values_or_folders(cli, awkward, tmp_path):
    cli.text("reduce", awkward, f"--report={tmp_path / 'report.html'}")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<td>&lt;script&gt;</td><td>copy</td>" in page
    assert "roughkit reduce table.csv --report=report.html" in page
    assert not any(text in page for text in ("<script", "secret", str(tmp_path)))
    cli.text("reduce", awkward, "--report", tmp_path / "report.html", "--report-values")
    assert "secret0" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("rows", ["a,class / 1,k / 2,k", "a,class / 1,n / 1,p"])
def test_an_empty_reduct_has_a_report(cli, write, tmp_path, rows):
    cli.text("reduce", write(rows), "--report", tmp_path / "r.html", "--report-values")
    assert "The reduct is empty" in (tmp_path / "r.html").read_text("utf-8")


def test_the_report_opens_in_a_browser_with_no_error_and_no_request(cli, awkward, tmp_path):
    if not (browser := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    cli.text("reduce", awkward, "--report", tmp_path / "report.html")
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync --enable-logging=stderr --dump-dom"
    )
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    line = [
        browser,
        *flags.split(),
        *["--no-sandbox"] * is_root,
        f"--user-data-dir={tmp_path / 'profile'}",
    ]
    done = subprocess.run(
        [*line, (tmp_path / "report.html").as_uri()],
        capture_output=True,
        encoding="utf-8",
        check=True,
        timeout=120,
    )
    # The page's own policy forbids every request, and the console would report an attempt.
    assert "default-src 'none'" in done.stdout
    assert "CONSOLE" not in done.stderr
    assert all(f"<td>{html.escape(name)}</td>" in done.stdout for name in NAMES)


def test_a_map_of_no_columns_is_refused(tmp_path, capsys):
    file, picture = tmp_path / "t.csv", tmp_path / "map.svg"
    file.write_text("class\na\nb\na\n")
    assert main(["measure", str(file), "--plot", str(picture)]) == 2
    assert "no column to draw" in capsys.readouterr().err
    assert not picture.exists()


def test_the_report_hides_the_notes_that_quote_cells(cli, write, tmp_path):
    path = write("a,class / Secret,n / secret,n / open,p / open,p")
    for flags, is_shown in (([], False), (["--report-values"], True)):
        cli.run("reduce", path, "--report", tmp_path / "r.html", *flags)
        assert ("secret" in (tmp_path / "r.html").read_text("utf-8").lower()) == is_shown
