"""The commands and tables of the workbench."""

import runpy
import sys
from pathlib import Path

import naive
import pytest
from generate import random_case
from test_spaces import EXAMPLE

import roughkit as rk

TABLE = "a,b,class / x,1,n / x,2,p / y,2,p / ?,1,n"
PAIRS = "1,1 / 1,2 / 1,3 / 2,3 / 2,4 / 2,5 / 3,3 / 3,5 / 4,3 / 4,4"


def test_approximate_a_class_and_some_rows(cli, write):
    path = write(TABLE)
    found = cli.json("approximate", path, "--attributes", "a", "--concept", "p")
    assert (found["lower"], found["upper"], found["accuracy"]) == ([2], [0, 1, 2, 3], 0.25)
    assert cli.json("approximate", path, "--attributes", "a", "--objects", "1,2") == found
    assert "did you mean" in cli.refusal("approximate", path, "--concept", "pp")
    assert "'9' is not an object" in cli.refusal("approximate", path, "--objects", "9")


@pytest.mark.parametrize("text", [PAIRS, "x,y / " + PAIRS, PAIRS.replace(",", " ")])
def test_approximate_in_a_relation(cli, write, text):
    options = ["--relation", "--neighborhood", "V1", "--beta", 0.6, "--type", 2]
    assert cli.json("approximate", write(text), *options, "--objects", "3,4")["upper"] == [2, 3, 4]


@pytest.mark.parametrize("seed", range(12))
def test_compare_agrees_with_the_definitions(seed):
    table, model, _ = random_case(seed, neighborhood="N1", beta=0.8)
    for outcome in rk.compare_models(table, model, preserve="dependency").models:
        system = random_case(seed, neighborhood=outcome.neighborhood, beta=outcome.beta or 1)[2]
        assert outcome.dependency == float(system.score(system.attributes, "dependency"))
        assert system.is_reduct(outcome.reduct, "dependency")
        stop = system.score(outcome.plain_greedy, "dependency")
        assert all(
            system.score([*outcome.plain_greedy, a], "dependency") <= stop
            for a in system.attributes
        )
        granules = system.granules(system.attributes)
        for label, share in outcome.local.items():
            concept = {x for x in granules if system.columns["d"][x] == label}
            lower = naive.lower(granules, concept)
            assert share == len(lower) / len(concept)
            assert outcome.accuracy[label] == len(lower) / len(naive.upper(granules, concept))


def test_compare_says_that_holes_match_anything(cli, write):
    assert "read as any" in cli.text("compare", write(TABLE))
    found = cli.json("compare", write(TABLE))["models"]
    assert [(it["neighborhood"], it["beta"]) for it in found][3:5] == [("V1", 0.8), ("V1", 0.5)]


def test_a_sweep_coarsens_as_beta_falls():
    settings = rk.sweep(rk.examples.clinic(), deltas=[0.3], betas=[0.5, 1]).settings
    assert settings[0].granule_size > settings[1].granule_size
    assert settings[0].dependency < settings[1].dependency


def test_labels_stay_text_in_markdown_and_latex():
    table = rk.neighborhood_table(
        {"[a]": rk.Relation.from_pairs([("$a_b$", "<i>|")]).neighborhoods()}
    )
    assert r"| \[a\] | {\<i\>\|} | ∅ |" in table.to_markdown()
    assert (
        r"{[}a{]} & \{\textless{}i\textgreater{}\textbar{}\} & $\emptyset$ \\" in table.to_latex()
    )
    assert r"\$a\_b\$" in table.to_latex()


def test_an_approximation_table_lists_every_subset():
    table = rk.approximation_table(EXAMPLE.neighborhoods("V1", 0.6), type=2)
    assert len(table.rows) == 32
    assert ["{2, 5}", "{5}", "{1, 2, 3, 4, 5}"] in table.rows


def test_the_example_script_prints_the_papers_tables(write, capsys, monkeypatch):
    script = Path(__file__).parents[1] / "examples" / "containment_paper.py"
    monkeypatch.setattr(sys, "argv", ["script", str(write(TABLE)), "--target", "class"])
    runpy.run_path(str(script), run_name="__main__")
    shown = capsys.readouterr().out
    assert all(f"Table {number}:" in shown for number in range(1, 9))
    assert shown.count("6 models on 4 rows") == 2
