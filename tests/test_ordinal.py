"""Ordinal columns behave as their ranks, and show their labels."""

import shlex

import numpy as np
import pandas as pd
import polars as pl
import pytest

import roughkit as rk
from roughkit.sklearn import RuleClassifier

SIZES = ["S", "M", "L", "XL"]
SCALE = [
    "strongly disagree",
    "disagree",
    "slightly disagree",
    "slightly agree",
    "agree",
    "strongly agree",
]
SHIRTS = "size,d / " + " / ".join(["S,n", "M,n", "L,p", "XL,p"] * 8)


def same_as_numbers(numbers, target):
    """Check that items from 1 to 6 give the same results as words; return the words' rules."""
    items = [name for name in numbers.columns if name[0] in "ACENO" and name[1:].isdigit()]
    words = numbers.with_columns(pl.col(items).replace_strict(dict(enumerate(SCALE, 1))))
    by_number, by_word = (
        rk.Table(numbers, target=target),
        rk.Table(words, target=target, ordinal=SCALE),
    )
    first, second = map(rk.find_reduct, (by_number, by_word))
    assert (first.steps, first.core, first.witnesses) == (
        second.steps,
        second.core,
        second.witnesses,
    )
    assert first.radii == pytest.approx(second.radii)
    for name in items:
        assert [SCALE[int(it) - 1] for it in first.cuts[name]] == second.cuts[name]
    assert rk.select_attributes(by_number).steps == rk.select_attributes(by_word).steps
    for prune in False, True:
        ones, others = (rk.induce_rules(it, prune=prune) for it in (by_number, by_word))
        assert ones.predict(numbers) == others.predict(words)
        for one, other in zip(ones, others, strict=True):
            assert (one.decision, one.support) == (other.decision, other.support)
            for old, new in zip(one.conditions, other.conditions, strict=True):
                if old.attribute in items and old.operator == "between":
                    levels = tuple(SCALE[slice(*old.value)])
                    how = ("in", levels) if levels[1:] else ("=", levels[0])
                    old = rk.Condition(old.attribute, *how)
                elif old.attribute in items:
                    operator, value = (
                        ("≥", old.value) if old.operator == ">" else ("≤", old.value - 1)
                    )
                    old = rk.Condition(old.attribute, operator, SCALE[value])
                assert old == new
    return others


@pytest.mark.parametrize("seed", range(3))
def test_words_give_what_numbers_give(seed):
    rng = np.random.default_rng(seed)
    items = rng.choice([1, 2, 3, 4, 5, 6], (300, 4), p=[0.3, 0.02, 0.2, 0.03, 0.15, 0.3])
    frame = pl.DataFrame(items, ["A1", "A2", "A3", "A4"])
    same_as_numbers(frame.with_columns(d=items[:, :2].sum(1) + rng.normal(size=300) > 7), "d")


def test_bfi_as_words(data):
    rules = same_as_numbers(pl.read_csv(data / "applied" / "bfi.csv.gz"), "gender")
    assert any("≥ " in repr(rule) and "agree" in repr(rule) for rule in rules)


def test_the_command_shows_labels(cli, write):
    call = write(SHIRTS), "--target", "d", "--ordinal", "size=XS,S,M,L,XL"
    column = cli.json("inspect", *call)["columns"][0]
    assert (column["type"], column["levels"]) == ("ordinal", ["XS", *SIZES])
    assert "XS < S < M < L < XL" in cli.text("inspect", *call)
    assert "size ≥ L → p" in (text := cli.text("rules", *call))
    assert "size ≤ M → n" in text


def test_a_cut_lies_between_levels():
    data = {"size": SIZES * 8, "other": np.arange(32) ** 2, "d": [*"nnpp"] * 8}
    reduct = rk.find_reduct(rk.Table(data, target="d", ordinal={"size": SIZES}))
    assert (reduct.cuts["size"], reduct.printed_cuts["size"]) == (["M"], ["M | L"])
    assert "ranks" in repr(reduct)


def test_a_level_that_no_row_has_keeps_its_rank():
    table = rk.Table({"size": ["S", "L", "XL"]}, ordinal=SIZES)
    space = rk.granulate(table, model=rk.Model(radius={"size": 1}))
    assert [space[x] for x in space] == [{0}, {1, 2}, {1, 2}]


def test_an_ordinal_decision_names_classes_in_order():
    data = {"a": [1, 2, 3], "d": ["good", "poor", "fair"]}
    table = rk.Table(data, target="d", ordinal={"d": ["poor", "fair", "good", "best"]})
    assert list(table.classes()) == ["poor", "fair", "good"]
    assert [it.label for it in rk.find_reduct(table).classes] == ["poor", "fair", "good"]
    assert table.concept("good").tolist() == [True, False, False]
    assert table.to_frame()["d"].dtype == pl.Enum(["poor", "fair", "good", "best"])
    as_ranks = rk.Table(data, target="d", ordinal={"d": ["poor", "fair", "good"]}, numeric="d")
    assert not as_ranks.has_classes
    fitted = RuleClassifier(prune=False, ordinal={"d": ["poor", "fair", "good"]})
    assert (
        fitted.fit([[1], [2], [3]], pd.Series(data["d"], name="d"))
        .predict([[1], [2], [3]])
        .tolist()
        == data["d"]
    )


def test_an_ordered_categorical_is_ordinal_and_an_enum_is_not():
    sizes, y = ["S", "XL", "XL", "M"] * 5, [*"nppn"] * 5
    frame = pd.DataFrame({"size": pd.Categorical(sizes, [*SIZES, "XXL"], ordered=True)})
    fitted = RuleClassifier().fit(frame, y)
    assert fitted.predict(pd.DataFrame({"size": ["XXL", "S"]})).tolist() == ["p", "n"]
    assert rk.Table(frame, nominal="size").column("size").type == "nominal"
    arrow = pytest.importorskip("pyarrow").table(frame)
    assert rk.Table(arrow).column("size").levels == (*SIZES, "XXL")
    enum = pl.DataFrame({"size": pl.Series(sizes, dtype=pl.Enum(SIZES))})
    assert rk.Table(enum).column("size").type == "nominal"
    assert rk.Table(enum, ordinal={"size": None}).column("size").levels == tuple(SIZES)


def test_a_scale_takes_the_columns_that_lie_on_it(cli, write):
    path = write("a,b,c,e,d / low,high,low,x,1 / mid,High,mid,y,2 / high,,unsure,z,1")
    found = cli.json("inspect", path, "--target", "d", "--ordinal", "low,mid,high")
    assert [it["type"] for it in found["columns"]] == ["ordinal"] * 2 + ["nominal"] * 3
    assert "c has 'unsure'" in found["notes"][-1]


def test_levels_may_look_like_numbers_marks_or_options(cli, write):
    path = write('n,q,pay,d / 0,N/A,<=50K,a / 1,low,>50K,b / 3+,"high, very",>50K,b')
    orders = "n=0,1,2,3+", 'q=N/A,low,"high, very"', "<=50K,>50K"
    found = cli.json("inspect", path, *(word for it in orders for word in ("--ordinal", it)))
    assert [(it["type"], it["missing"]) for it in found["columns"][:3]] == [("ordinal", 0)] * 3


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("size=S,M,L", "row 3: 'XL' in column 'size' is not in its order"),
        ("size=S,M,S,L,XL", "names the level 'S' twice"),
        ("size=S", "two levels or more"),
        ("size", "no order of its own"),
        ("sise=S,M,L,XL", "did you mean 'size'"),
        ("S,M,L", "size has 'XL'"),
        ("a,b", "no column has all its labels on the scale a, b"),
    ],
)
def test_a_wrong_order_is_refused(cli, write, option, cause):
    assert cause in cli.refusal("reduce", write(SHIRTS), "--target", "d", "--ordinal", option)


def test_a_new_label_outside_the_order_is_refused(write):
    rules = rk.induce_rules(rk.read_table(write(SHIRTS), "d", ordinal={"size": SIZES}))
    with pytest.raises(rk.InputError, match="row 1: 'XXL'"):
        rules.predict({"size": ["S", "XXL"]})
    with pytest.raises(rk.InputError, match="must list labels"):
        rk.read_table(write(SHIRTS), ordinal={"size": {"XL": 3, "S": 0, "M": 1, "L": 2}})
    with pytest.raises(rk.InputError, match="both nominal and ordinal"):
        rk.read_table(write(SHIRTS), ordinal={"size": SIZES}, nominal="size")


@pytest.mark.parametrize(
    "levels",
    [
        SCALE,
        ["Strongly Disagree", "Disagree", "Neither agree nor disagree", "Agree"],
        ["Very Inaccurate", "Moderately Inaccurate", "Slightly Accurate", "Very Accurate"],
        ["Not at all likely", "Not very likely", "Somewhat likely", "Extremely likely"],
        ["never", "rarely", "sometimes", "often", "always"],
        ["Poor", "Fair", "Good", "Very_Good"],
        ["low", "medium", "high"],
        SIZES,
        ["< 18", "18-29", "30-44", "> 60"],
        ["$0 - $24,999", "$25,000 - $99,999", "$100,000+"],
        ["0", "1", "2", "3+"],
    ],
    ids=lambda it: it[0],
)
@pytest.mark.parametrize("count", [1, 2])
def test_inspect_prints_the_option_for_a_common_scale(cli, tmp_path, levels, count):
    path = tmp_path / "survey.csv"
    pl.DataFrame({f"q{i}": sorted(levels) * 4 for i in range(count)} | {"k": "x"}).write_csv(path)
    typed = shlex.split(cli.text("inspect", path).partition("if so, give ")[2])
    found = cli.json("inspect", path, *typed)["columns"]
    assert [it["levels"] for it in found[:-1]] == [levels] * count


def test_no_order_is_suggested_for_other_labels():
    labels = {"colour": ["red", "green", "blue"], "zip": ["01", "02", "03"], "sex": [*"MFX"]}
    assert "ordinal" not in repr(rk.Table(labels))


def test_a_plot_shows_the_levels():
    table = rk.Table({"size": ["S", "L", "XL"], "x": [1, 2, 3]}, ordinal=SIZES)
    from roughkit import plots

    ax = plots.regions(table, rk.granulate(table).approximate({0}), ["size", "x"])
    assert [it.get_text() for it in ax.get_xticklabels()] == SIZES


def test_spss_declares_an_order(data):
    pytest.importorskip("pyreadstat")
    table = rk.read_table(data / "exports" / "sample.sav")
    assert table.column("myord").levels == ("low", "medium", "high")
    assert (table.column("mylabl").type, table.column("mytime").type) == ("nominal", "numeric")
