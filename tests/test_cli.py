"""The command line as a whole."""

import json
import os
import subprocess
import sys

import pytest

import roughkit as rk

TABLE = "age,ward,class / 30,a,n / 32,b,n / 70,a,p / 75,,p"


def command(*arguments, **options):
    line = [sys.executable, "-m", "roughkit", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, check=False, **options)


def test_the_demo_says_that_it_is_generated(cli):
    status, out, err = cli.run("demo", "--json")
    assert (status, json.loads(out)["reduct"][0]) == (0, "glucose")
    assert "generated" in err


def test_options_mean_what_they_mean_in_python(cli, write):
    path = write(TABLE)
    toml = write('[ward]\nsimilar = [["a", "b"]]\nmissing = "value"', "t.toml")
    options = ["--neighborhood", "V3", "--beta", 0.6, "--radius", "age=5", "--tolerances", toml]
    model = rk.Model("V3", beta=0.6, radius={"age": 5}, tolerances=toml)
    expected = rk.find_reduct(rk.read_table(path, target="class"), model, require="ward").to_dict()
    assert expected.items() <= cli.json("reduce", path, *options, "--require", "ward").items()


def test_inspect_lists_every_column(cli, write):
    found = cli.json("inspect", write(TABLE), "--exclude", "age")
    assert (found["rows"], found["target"], found["set_aside"]) == (4, "class", {"age": "excluded"})
    assert found["columns"][1] == {"name": "ward", "type": "nominal", "missing": 1, "distinct": 2}


def test_python_never_guesses_the_target(write):
    assert rk.read_table(write(TABLE)).target is None


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--target", "clas"], "did you mean 'class'"),
        (["--exclude", "agee"], "did you mean 'age'"),
        (["--beta", "0"], "beta"),
        (["--beta", "1.5"], "beta"),
        (["--beta", "nan"], "beta"),
        (["--beta", "high"], "--beta"),
        (["--radius", "age=-1"], "negative"),
        (["--radius", "5"], "age=5"),
        (["--delta", "-1"], "negative"),
        (["--neighborhood", "V9"], "V9"),
        (["--epsilon", "5"], "epsilon"),
        (["--preserve", "all"], "criterion"),
        (["--jobs", "0"], "jobs"),
        (["--target", "class", "--no-target"], "not both"),
        (["--tolerances", "nowhere.toml"], "nowhere.toml"),
        (["--output", "out.txt"], ".csv"),
        (["--bogus"], "--bogus"),
    ],
)
def test_a_mistake_gets_one_line(cli, write, arguments, cause):
    assert cause in cli.refusal("reduce", write(TABLE), *arguments)


def test_mistakes_in_files_get_one_line(cli, write):
    assert "No such file" in cli.refusal("reduce", "nowhere.csv")
    assert "likely d" in cli.refusal("reduce", write(TABLE.replace("class", "d")))
    toml = '[ward]\nvalues = ["a", "b"]\nsimilarity = [[1, 0.2], [0.9, 1]]\nthreshold = 0.5'
    assert "symmetric" in cli.refusal("reduce", write(TABLE), "--tolerances", write(toml, "t.toml"))


def test_names_show_as_typed_and_cannot_steer_the_terminal(cli, write):
    shown = cli.text("reduce", write("[red]x:smile:,class / 1,<b> / 2,\x1b[2J"))
    assert "[red]x:smile:" in shown
    assert "\x1b" not in shown
    table = rk.Table({"<script>": [1, 2]}, ["a", "b"])
    assert "<script>" not in rk.find_reduct(table)._repr_html_()


def test_standard_input_gives_the_same_under_any_hash_seed():
    text = TABLE.replace(" / ", "\n")
    runs = [
        command("reduce", "-", "--json", input=text, env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    ]
    assert runs[0].stdout == runs[1].stdout
    assert json.loads(runs[0].stdout)["reduct"] == ["age"]


def test_help_and_import_load_nothing_heavy():
    script = (
        "import sys, roughkit; from roughkit.cli.main import main, COMMANDS\n"
        "for name in COMMANDS: main([name, '--help'])\n"
        "sys.exit(', '.join({'numba', 'sklearn', 'polars'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_ctrl_c_exits_with_130(cli, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    monkeypatch.setattr(rk.examples, "clinic", interrupt)
    assert cli.run("demo")[:2] == (130, "")
