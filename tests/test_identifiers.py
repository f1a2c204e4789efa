"""A measurement is kept and a record number is set aside; and what cells mean a missing value."""

import datetime

import numpy as np
import polars as pl
import pytest

import roughkit as rk

RNG = np.random.default_rng(0)
VISITS = np.arange(120) // 4


def reason(name, values):
    return rk.Table({name: values, "other": np.zeros(len(values))}).set_aside.get(name)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("year", range(1960, 2020)),
        ("t", range(1960, 2020)),
        ("age", range(18, 80)),
        ("day_of_year", range(1, 366)),
        ("x", np.arange(40.0)),
        ("dose", range(0, 200, 5)),
        ("x", RNG.permutation(1000)[:200]),
        ("uric_acid", RNG.integers(0, 90, 100)),
        ("patients", VISITS),
        ("atomic number", VISITS),
        ("NO", VISITS),
        ("sample", RNG.normal(size=100)),
        ("subject", np.resize([*"abcdefghijkl"], 100)),
        ("customer", np.arange(100) % 4),
        ("icd", [f"{'ABCDE'[i % 5]}{i % 150:03}" for i in range(900)]),
        ("month", [f"{2000 + i // 48}-{i // 4 % 12 + 1:02}" for i in range(600)]),
        ("A14", [f"{i // 4 * 20:05}" for i in range(680)]),
        ("price", [f"{it:.2f}" for it in RNG.random(50) * 100]),
    ],
)
def test_a_measurement_or_a_category_is_kept(name, values):
    assert reason(name, list(values)) is None


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x0", range(40)),
        ("num", range(1001, 1061)),
        ("No.", range(1960, 2020)),
        ("row", np.arange(40.0)),
        ("n", RNG.permutation(200)[:180]),
        ("index", RNG.permutation(9000)[:100]),
        ("Sample code number", RNG.permutation(90000)[:100]),
        ("EmployeeNumber", RNG.permutation(9000)[:100]),
        ("k", [str(i) for i in range(50)]),
        ("phone", [str(it) for it in RNG.integers(10**8, 10**9, 50)]),
        ("zip", [f"{it:05}" for it in RNG.permutation(9000)[:50]]),
    ],
)
def test_a_record_number_is_set_aside(name, values):
    assert reason(name, list(values)).startswith("identifier: ")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("patient", VISITS),
        ("Subject", np.arange(120) // 10),
        ("participant", [f"P{it}" for it in np.arange(120) // 10]),
        ("patient_nbr", VISITS * 1.0),
        ("caseid", [f"2:{it}:1" for it in VISITS]),
        ("userid", VISITS),
        ("RESPID", VISITS),
        ("ID_resp", VISITS),
        ("pt", [f"P{i // 6:04}" for i in range(900)]),
        ("h", [f"{(i // 3 + 1) * 2654435761 % 2**32:08x}" for i in range(900)]),
    ],
)
def test_an_identifier_that_repeats_is_set_aside_and_named_as_a_group(name, values):
    data = {name: list(values), "a": RNG.normal(size=len(values))}
    table = rk.Table(data, RNG.integers(2, size=len(values)))
    assert table.set_aside[name].startswith("identifier that repeats: ")
    assert rk.assess(table, ["a"]).likely_groups == [name]
    assert rk.Table(data, not_id=name).attributes == (name, "a")


def test_text_of_a_frame_becomes_numbers_only_where_it_would_be_lost():
    few, many = ["1", "2", "3"] * 10, [f"{1.5 * i}" for i in range(29)] + [""]
    table = rk.Table({"few": few, "many": many, "kept": many}, nominal="kept", not_id="kept")
    assert [it.type for it in table.attribute_columns()] == ["nominal", "numeric", "nominal"]
    assert table.column("many").cells()[-2:] == [42, None]
    assert table.notes == ("In many: read the text as numbers (`nominal` keeps it as labels).",)


@pytest.mark.parametrize(
    "text", ["a,b / -999.0,x / 1.5,-999 / -9.99e2,y", "a;b / -999,0;x / 1,5;-999,00 / -999;y"]
)
def test_a_numeric_mark_matches_by_value(write, text):
    table = rk.read_table(write(text), na=["-999", "-1", "none"])
    assert table.to_frame().rows() == [(None, "x"), (1.5, None), (None, "y")]
    assert table.notes[-1] == "No cell holds '-1', 'none', which `na` names."


@pytest.mark.parametrize(
    ("others", "options", "is_value"),
    [
        ("EU AS SA", {}, True),
        ("EMEA APAC", {}, True),
        ("EU AS SA", {"na": "NA"}, False),
        ("AA AG GG", {}, False),
        ("NO SI", {}, False),
        ("Europe Asia", {}, False),
        ("Europe Asia", {"not_na": "NA"}, True),
    ],
)
def test_na_is_a_value_among_such_codes(write, others, options, is_value):
    path = write(" / ".join(["region,x", "NA,", *(f"{it},1" for it in others.split())]))
    table = rk.read_table(path, **options)
    assert table.column("region").cells()[0] == ("NA" if is_value else None)
    assert any("`na='NA'`" in it for it in table.notes) == (is_value and not options)
    assert rk.Table({"region": ["NA"]}, schema=table.schema).column("region").counts[0] != is_value


def test_not_na_takes_only_a_usual_mark(cli, write):
    assert "usual mark" in cli.refusal("inspect", write("a / 1"), "--not-na", "none")
    assert "both" in cli.refusal("inspect", write("a / 1"), "--not-na", "NA", "--na", "NA")


def test_leading_zeros_get_a_note(cli, write):
    path = write("amount,d / 0,a / 00000,b / 00540,a / 00480,b")
    assert "(--numeric amount reads numbers)" in cli.text("inspect", path)
    assert rk.read_table(path, numeric="amount").column("amount").cells() == [0, 0, 540, 480]
    assert not rk.read_table(path, nominal="amount").notes


@pytest.mark.parametrize("form", ["%H:%M", "%H:%M:%S", "%I:%M %p"])
def test_times_of_day_are_numeric(write, form):
    times = [datetime.time(i // 2, i % 2 * 30) for i in range(48)]
    rows = (f"{it:{form}},{'am' if it.hour < 12 else 'pm'}" for it in times)
    for table in (
        rk.read_table(write(" / ".join(["at,d", *rows])), "d"),
        rk.Table(pl.DataFrame({"at": times}), ["am"] * 24 + ["pm"] * 24),
    ):
        assert table.to_frame()["at"].to_list() == table.column("at").cells() == times
        assert repr(rk.induce_rules(table)[0]) == "at ≤ 11:45:00 → am"
        assert rk.find_reduct(table).printed_cuts == {"at": ["11:45:00"]}
