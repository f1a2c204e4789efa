"""What the report says: one verdict, honest stand-ins, and plain words on its first screen."""

import re

import numpy as np
import polars as pl
import pytest
from bs4 import BeautifulSoup
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

import roughkit as rk

CLINIC = rk.examples.clinic()
FINDERS = rk.find_reduct, rk.select_attributes, rk.tradeoff


def page_of(table, result):
    return BeautifulSoup(rk.report_html(table, result), "html.parser")


def cells(page, heading):
    """The rows of the table that has a heading."""
    cell = page.find("th", string=heading)
    rows = cell.find_parent("table").select("tbody tr") if cell else []
    return [[it.text for it in row.select("td")] for row in rows]


def kept(page):
    return [it.text.split(", ") for it in page.select(".keep")]


@pytest.mark.parametrize("find", FINDERS)
def test_the_first_screen_answers_three_questions_in_plain_words(find):
    page = page_of(CLINIC, find(CLINIC))
    first = page.select_one(".first")
    assert [it.text for it in first.select("h2")] == [
        "Which columns to keep", "What that costs in accuracy", "What to be careful of"
    ]  # fmt: skip
    assert "glucose comes close to deciding the outcome" in first.text
    assert cells(first, "score")[-1][:2] == ["none (guessing)", "33.3%"]
    page.select_one(".method").decompose()
    assert not re.findall(r"reduct|N1|--\w|`|discern|certain|nats", page.body.text)


def test_a_reduct_stands_beside_the_columns_that_predict():
    page = page_of(CLINIC, rk.find_reduct(CLINIC))
    reduct = ["glucose", "tsh", "on_thyroxine", "ward†", "age†"]
    assert kept(page) == [rk.select_attributes(CLINIC).selected, reduct]
    assert re.search(
        r"In-sample, 100% .* With the target shuffled, \d", page.select_one(".method").text
    )


def test_noise_gets_no_advice_to_predict():
    rng = np.random.default_rng(0)
    table = rk.Table(rng.normal(size=(200, 12)), rng.random(200) < 0.5)
    first = page_of(table, rk.find_reduct(table)).select_one(".first")
    assert "none of the 12 columns can be recommended" in first.text
    assert "do not clearly predict better than guessing" in first.text
    assert all(name.endswith("†") for name in kept(first)[0])


def test_lists_are_whole():
    X = np.random.default_rng(0).normal(size=(100, 90))
    table = rk.Table(X, X[:, 0] > 0)
    text = page_of(table, rk.find_reduct(table)).select_one("body").text
    assert not re.findall(r"\d more", text)
    assert set(table.attributes) <= set(re.findall(r"x\d+", text.partition("Method")[0]))


@pytest.mark.parametrize("seed", range(3))
def test_a_stand_in_predicts_as_well(seed):
    """x2 nearly copies x0, x3 is a poor copy of x1, and the others are noise that splits rows."""
    X = (rng := np.random.default_rng(seed)).normal(size=(1500, 12))
    y = X[:, 0] + X[:, 1] + rng.logistic(size=1500) / 2 > 0
    X[:, 2], X[:, 3] = X[:, 0] + X[:, 2] / 30, X[:, 1] + X[:, 3]
    table = rk.Table(X, y)
    swaps = cells(page_of(table, rk.tradeoff(table)), "could be replaced by")
    assert [sorted(it) for it in swaps] == [["x0", "x2"]]


def test_a_strong_item_of_bfi_is_not_replaced_by_a_weak_one(data):
    frame = pl.read_csv(data / "applied" / "bfi.csv.gz").fill_null(3)
    total = frame.select(pl.sum_horizontal(pl.col("^[NEC][1-5]$"))).to_series()
    table = rk.Table(frame, y := total > total.median())

    def area(names):
        return cross_val_score(
            LogisticRegression(max_iter=1000), frame[names], y, scoring="roc_auc"
        ).mean()

    for result in rk.find_reduct(table), rk.tradeoff(table, budget=4):
        own = kept(page := page_of(table, result))[0]
        for name, others in cells(page, "could be replaced by"):
            for other in others.split(", "):
                assert other[0] in "NEC" or name[0] not in "NEC"
                assert area([other if it == name else it for it in own]) > area(own) - 0.01


def test_one_verdict_on_hypothyroid(data):
    table = rk.read_table(data / "tables" / "hypothyroid.csv.gz", "class")
    page, ranking = page_of(table, rk.find_reduct(table)), rk.rank_attributes(table)
    supported = {it.attribute for it in ranking.ranking if it.score > ranking.cutoff}
    assert {it[0] for it in cells(page, "evidence") if it[2] == "supported"} == supported
    to_predict, to_describe = kept(page)
    assert set(to_predict) <= supported
    assert all(name.endswith("†") != (name in supported) for name in to_describe)


def test_splitting_is_not_offered_as_fit_of_a_number(cli, data, tmp_path):
    frame = pl.read_csv(data / "applied" / "ames.csv.gz", infer_schema_length=None)
    names = ["Gr_Liv_Area", "Mo_Sold", "Year_Sold", "Lot_Area", "Sale_Price"]
    frame.select(names).write_csv(path := tmp_path / "ames.csv")
    text = cli.text(
        "reduce", path, "--target", "Sale_Price", "--details", "--report", tmp_path / "r.html"
    )
    page = BeautifulSoup((tmp_path / "r.html").read_text("utf-8"), "html.parser").body.text
    assert "Mo_Sold" in text
    assert not re.findall("explain|class|label", text + page)


def test_the_terminal_gives_the_answer_and_the_verdict_first(cli, data):
    arguments = "reduce", data / "raw" / "titanic.csv", "--target", "Survived"
    lines = cli.text(*arguments).splitlines()
    assert (lines[1][:11], lines[3][:9], len(lines) <= 16) == ("Sex, Pclass", "Supported", True)
    assert "core: all the other columns" in cli.text(*arguments, "--details")


def test_groups_that_no_column_holds_must_be_given_again():
    found = rk.select_attributes(CLINIC, group=(groups := np.arange(400) // 4))
    with pytest.raises(rk.InputError, match="give `group` again"):
        rk.report_html(CLINIC, found)
    assert "belong to 100 groups" in rk.report_html(CLINIC, found, group=groups)


def test_very_many_classes_get_a_page_but_no_scores():
    table = rk.Table({"a": np.arange(606) % 101 / 7}, [f"c{i % 101}" for i in range(606)])
    assert "could not be measured" in rk.report_html(table, rk.find_reduct(table))
    with pytest.raises(rk.InputError, match="101 classes, and the limit is 100"):
        rk.tradeoff(table)


def test_the_default_granules_lend_no_stand_ins_to_a_reduct_under_other_granules():
    table = rk.Table(pl.DataFrame({"a": list("xxyy"), "b": list("ppqq")}))

    def only_by_a(names):
        labels = np.array([0, 0, 1, 1]) * ("a" in names)
        return labels[:, None] == labels

    assert cells(page_of(table, rk.find_reduct(table)), "could be replaced by")
    own = rk.find_reduct(table, granules=only_by_a)
    assert own.attributes == ["a"]
    assert not cells(page_of(table, own), "could be replaced by")
