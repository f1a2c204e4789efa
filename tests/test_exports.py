"""Files as survey tools and spreadsheets export them."""

import csv
import datetime
import io
from collections import Counter

import pytest
import xlsxwriter
from test_reading import CLEAN, ROWS, content, text_of, workbook

import roughkit as rk
from roughkit.data.source import ReadOptions
from roughkit.io import delimited
from roughkit.io.formats import read_source


def as_csv(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue().encode()


FORMS = {
    "csv": as_csv,
    "utf-16 tsv": lambda rows: as_csv(rows, "\t").decode().encode("utf-16"),
    "xlsx": lambda rows: workbook(one=dict(enumerate(rows))),
}


@pytest.fixture(params=FORMS)
def export(request, write):
    return lambda rows: write(FORMS[request.param](rows))


def cells(table):
    return {name: table.column(name).cells() for name in table.columns}


@pytest.fixture
def fast(monkeypatch):
    """Treat every file as large, and list whether Polars read each."""
    taken, read = [], delimited.read_regular

    def spy(*arguments):
        taken.append((grid := read(*arguments)) is not None)
        return grid

    monkeypatch.setattr(delimited, "_WORTH_POLARS", 0)
    monkeypatch.setattr(delimited, "read_regular", spy)
    return taken


QUALTRICS = [
    ["Q1", "Q2"],
    ["How much,\nall in all?", "Would you?"],
    ['{"ImportId":"QID1"}', '{"ImportId":"QID2","choiceId":"1"}'],
]
ANSWERS = [[2, "No"], [5, "Yes"], [3, "No"]]


def test_qualtrics(export):
    table = rk.read_table(export(QUALTRICS + ANSWERS))
    assert cells(table) == {"Q1": [2, 5, 3], "Q2": ["No", "Yes", "No"]}
    assert any("Qualtrics" in note for note in table.notes)


def test_qualtrics_without_its_import_row(export):
    rows = [["ResponseId", "Q2"], ["Response ID", "Your view"], ["R_1", "No"], ["R_2", "Yes"]]
    assert cells(rk.read_table(export(rows))) == {"ResponseId": ["R_1", "R_2"], "Q2": ["No", "Yes"]}


def test_long_questions_do_not_hide_the_separator(export):
    rows = [QUALTRICS[0], ['Read this, "all" of it; then agree.\n' * 90, "Do you?"], QUALTRICS[2]]
    assert rk.read_table(export(rows + ANSWERS)).column("Q1").cells() == [2, 5, 3]


def test_exports_joined_end_to_end(export):
    table = rk.read_table(export((QUALTRICS + ANSWERS) * 2))
    assert cells(table) == {"Q1": [2, 5, 3] * 2, "Q2": ["No", "Yes", "No"] * 2}


def test_a_large_qualtrics_export_takes_the_fast_path(write, fast):
    table = rk.read_table(write(as_csv(QUALTRICS + ANSWERS * 30)))
    assert (table.column("Q1").cells(), fast) == ([2, 5, 3] * 30, [True])


@pytest.mark.parametrize("titles", [[], [["Our survey"]]])
@pytest.mark.parametrize("first", [0, 1])
def test_surveymonkey_with_a_matrix_and_check_boxes(export, first, titles):
    rows = [
        ["Respondent ID", "Again?", "Rate us", "", "Colours", "", ""],
        ["", "Response", "Price", "Speed", "Red", "Blue", "Other (please specify)"],
        [101, "Yes", 1, 2, "Red", "", ""],
        [102, "No", 3, 4, "", "Blue", "teal"],
    ]
    expected = {
        "Respondent ID": [101, 102],
        "Again?": ["Yes", "No"],
        "Rate us: Price": [1, 3],
        "Rate us: Speed": [2, 4],
        "Colours: Red": ["Red", None],
        "Colours: Blue": [None, "Blue"],
        "Colours: Other (please specify)": [None, "teal"],
    }
    table = rk.read_table(export(titles + [row[first:] for row in rows]))
    assert list(cells(table).items()) == list(expected.items())[first:]
    assert any("SurveyMonkey" in note for note in table.notes)


def test_surveymonkey_with_only_a_matrix(export):
    rows = [["respondent_id", "Rate", ""], ["", "Price", "Speed"], [1, "good", "bad"]]
    assert rk.read_table(export(rows)).columns == ("respondent_id", "Rate: Price", "Rate: Speed")


SECOND_HEADERS = {
    "types": [["a", "b", "d"], ["numeric", "string", "nominal"]],
    "types of pandas": [["a", "b", "d"], ["int64", "object", "category"]],
    "questions": [["Q1", "Q2", "Q3"], ["How much?", "Where", "Would you? (pick one)"]],
    "descriptions": [["a", "b", "d"], ["Age in years", "Home town", "Outcome"]],
    "responses": [["Age", "Town", "Again"], ["Response", "Response", "Response"]],
    "codes below labels": [["Last page", "Language", "Why?"], ["lastpage", "language", "Q1"]],
    "types and roles": [["a", "b", "d"], ["integer", "text", "text"], ["", "", "class"]],
}


@pytest.mark.parametrize("kind", SECOND_HEADERS)
def test_a_second_header_is_refused_with_the_lines_to_skip(export, kind):
    head, body = SECOND_HEADERS[kind], [[i % 3, "xy"[i % 2], "np"[i % 2]] for i in range(12)]
    path, lines = export(head + body), list(range(2, len(head) + 1))
    with pytest.raises(rk.InputError, match="line 2 looks like a second header") as refusal:
        rk.read_table(path)
    assert f"`skip_lines={lines}`" in str(refusal.value)
    table = rk.read_table(path, skip_lines=lines)
    assert list(cells(table).values()) == [list(it) for it in zip(*body, strict=True)]
    as_data = rk.read_table(path, header=True, nominal="all")
    assert len(as_data) == len(body) + len(lines)
    assert any("second header" in note for note in as_data.notes)


def test_the_command_line_names_the_flag(cli, write):
    path = write("Q1,Q2 / How much?,Would you? / a lot,No / little,Yes")
    assert "--skip-lines 2," in cli.refusal("inspect", path)
    assert cli.json("inspect", path, "--skip-lines", "2")["rows"] == 2


@pytest.mark.parametrize(
    "text",
    [
        "kind / text / class / text",
        "id,outcome / 1,Response / 2,Stable",
        "before,after / Response,Response / Stable,Response / Stable,Stable",
        "a,b,outcome / x,y,Stable / ,y,Stable / x,y,Response / x,z,Stable",
        "one,other / Why?,What for? / How?,In what way? / When?,Which day?",
        "Respondent ID,a,b / ,Yes,No / 2,No,No / 3,Yes,Yes",
        "given,wanted / int,float / float,int / str,str / int,int",
        "children,pets,d / 3+,2+,rare" + " / 0,1,n / 1,0,n" * 6,
        "a,b,d / ?,NA,rare" + " / 0,1,n / 1,0,n" * 6,
        "question,d / Why not?,n / How?,p / Is it?,p",
        "a,b,d / none,none,p" + " / 0,1,n / 1,0,n" * 30 + " / none,1,n",
        "record_id,redcap_event_name,race___1 / 1,baseline_arm_1,0 / 2,baseline_arm_1,1",
        "Timestamp,Rate [Price],Why? / 2024/01/15 10:00:00,Good,Why not? / 2024/01/16 11:00,Bad,x",
    ],
)
def test_a_first_row_of_data_stays(write, text):
    assert len(rk.read_table(write(text))) == text.count(" / ")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_skipped_lines_may_hold_anything(write, end):
    lines = CLEAN.splitlines()
    lines[3:3] = ['"two', 'lines",x']
    path = write(end.join(['"open; a; b', *lines, "the;end"]))
    assert content(rk.read_table(path, skip_lines=[1, 5, 10])) == content(
        rk.read_table(write(CLEAN, "clean.csv"))
    )
    with pytest.raises(
        rk.InputError, match="line 6, which is inside the row that starts on line 5"
    ):
        rk.read_table(path, skip_lines=[6])


@pytest.mark.parametrize("lines", [[2], [3, 60], [101], [100, 101]])
def test_lines_are_skipped_on_the_fast_path(write, fast, lines):
    rows = ROWS * 20
    kept = [row for number, row in enumerate(rows, 2) if number not in lines]
    junk = [row if number not in lines else ["junk"] for number, row in enumerate(rows, 2)]
    table = rk.read_table(write(text_of(junk)), skip_lines=lines)
    assert fast == [True]
    assert content(table) == content(rk.read_table(write(text_of(kept))))


def test_later_lines_keep_their_numbers(write):
    with pytest.raises(rk.InputError, match=r"line 5 has 1 cell.*`skip_lines=\[2, 5\]`"):
        rk.read_table(write("a,d / junk / 1,n / 2,p / more / 3,p"), skip_lines=2)


def test_a_line_that_the_file_lacks(export):
    with pytest.raises(rk.InputError, match="names line 5, but the last is line 4"):
        rk.read_table(export([["a", "d"], *ANSWERS]), skip_lines=[2, 5])


def test_names_that_repeat_are_numbered(export):
    table = rk.read_table(export([["Other", "d", "Other", "Other (2)", "Other"], [1, 2, 3, 4, 5]]))
    assert table.columns == ("Other", "d", "Other (3)", "Other (2)", "Other (4)")
    assert any("'Other (3)'" in note for note in table.notes)


def test_a_row_of_data_is_not_numbered_into_a_header(write):
    path = write("0.1,a,a / 0.2,b,c / 0.3,c,b")
    with pytest.raises(rk.InputError, match="line 1 holds numbers and repeats a cell"):
        rk.read_table(path)
    assert len(rk.read_table(path, header=False)) == 3


@pytest.mark.parametrize("titles", [[], [["Title", "", ""]]])
def test_stray_cells_are_set_aside(export, titles):
    rows = [[i, "np"[i % 2], {2: "check", 4: 1.5}.get(i, "")] for i in range(6)]
    table = rk.read_table(export([*titles, ["a", "d", ""], *rows]), "d")
    assert (table.attributes, len(table), list(table.set_aside)) == (("a",), 6, ["x2"])
    assert any("2 stray cells" in note for note in table.notes)
    with pytest.raises(rk.InputError, match="line 2 has a cell past the last named column"):
        rk.read_table(export([["a", "d", ""], *([*row[:2], "x"] for row in rows)]))


def test_a_shifted_row_is_no_stray_cell(write):
    with pytest.raises(rk.InputError, match="line 3 has 4 cells"):
        rk.read_table(write("a,d, / x,n, / y,z,p, / x,n,"))


@pytest.mark.parametrize("title", [["Site B"], ["Site B", "", ""]])
@pytest.mark.parametrize("names", [["d", "a", "b"], ["kind", "x", "y"]])
def test_a_second_table_is_named_as_the_cause(export, title, names):
    body = [["n", 1.5, 2], ["p", 2.5, 3]]
    path = export([["Site A"], ["d", "a", "b"], *body, [], title, names, *body])
    with pytest.raises(rk.InputError, match=r"line 6 .*second table"):
        rk.read_table(path)
    assert rk.read_table(path, skip_lines=[6, 7]).column("a").cells() == [1.5, 2.5] * 2


@pytest.mark.parametrize(
    "values",
    [["New York", "Los Angeles", "San Jose"], ["Rio de Janeiro", "Oslo"], ["1 Elm St", "2 Oak Rd"]],
)
def test_one_column_is_not_split_at_spaces(write, values):
    assert cells(rk.read_table(write(" / ".join(["city", *values])))) == {"city": values}


@pytest.mark.parametrize("text", ["a d / 1 n / 2 p", "a b d / x y n / y y p", "1 2 n / 3 4 n"])
def test_a_table_between_spaces_may_have_a_title(write, text):
    assert cells(rk.read_table(write(f"Title / {text}"))) == cells(rk.read_table(write(text)))


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("stray", [b"\xe9", b"\x81", b"\xff"])
def test_a_stray_byte_in_utf8_is_located(write, start, stray):
    with pytest.raises(rk.InputError, match="line 4 has a byte that is not UTF-8"):
        rk.read_table(write(start + CLEAN.encode().replace(b"Paris", b"Par" + stray)))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("'a','d' / 'x, y','n' / '1','p'", ["x, y", "1"]),
        ("a,d / 'dark red',n / blue,p", ["dark red", "blue"]),
        ("a,d / 'tis,n / the boys',p", ["'tis", "the boys'"]),
        ("a,d / rock 'n' roll,n / jazz,p", ["rock 'n' roll", "jazz"]),
    ],
)
def test_single_quotes(write, text, values):
    assert rk.read_table(write(text)).column("a").cells() == values


@pytest.mark.parametrize("cell", ["x" * 200_000, "Pa\rris", "Paris\r", '"Pa\rris"'], ids=len)
def test_size_does_not_change_how_a_cell_is_read(write, monkeypatch, cell):
    path = write(text_of([*ROWS * 20, [*ROWS[0][:4], cell, *ROWS[0][5:]]]))

    def outcome(least):
        monkeypatch.setattr(delimited, "_WORTH_POLARS", least)
        try:
            return rk.read_table(path).column("city").cells()[-1]
        except rk.InputError as error:
            return "line 102 has 5 cells" in str(error)

    expected = True if "\r" in cell and '"' not in cell else cell.strip('"')
    assert outcome(0) == outcome(10**9) == expected


def sheet_of(fill):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet("cover").write_formula(0, 0, "=1+1")
        sheet = book.add_worksheet("data")
        sheet.write_row(0, 0, ["a", "b"])
        for row in range(1, 4):
            sheet.write(row, 0, row)
            fill(book, sheet, row)
    return file.getvalue()


@pytest.mark.parametrize("result", [0, ""])
def test_formulas_without_results_are_named(write, result):
    book = sheet_of(lambda _, sheet, row: sheet.write_formula(row, 1, "=A2*2", None, result))
    with pytest.raises(rk.InputError, match="row 2 has a formula that was saved without"):
        rk.read_table(write(book))


def test_formulas_with_results_are_read(write):
    book = sheet_of(lambda _, sheet, row: sheet.write_formula(row, 1, "=A2-1", None, row - 1))
    assert rk.read_table(write(book)).column("b").cells() == [0, 1, 2]


def test_times_of_day_reach_the_grid_as_text(write):
    times = [None, datetime.time(0), datetime.time(9, 5), datetime.time(23, 59, 1, 250_000)]

    def fill(book, sheet, row):
        sheet.write_datetime(row, 1, times[row], book.add_format({"num_format": "hh:mm"}))

    grid = read_source(write(sheet_of(fill)), ReadOptions()).original
    assert grid.column(1).to_list() == ["00:00:00", "09:05:00", "23:59:01.250"]


@pytest.mark.parametrize(
    ("name", "rows", "columns", "missing", "column", "counts"),
    [
        ("steak-risk-survey.csv", 550, 15, 470, "Do you eat steak?", {"Yes": 430, "No": 109}),
        ("auto-mpg.data", 398, 9, 6, "car_name", {"ford pinto": 6}),
        ("segmentation.data", 210, 20, 0, "x0", {"BRICKFACE": 30, "GRASS": 30}),
        ("breast-cancer.csv", 286, 10, 9, "x9", {"recurrence-events": 85}),
        ("heart_scale", 270, 14, 0, "label", {1: 120, -1: 150}),
        ("sample.sav", 5, 7, 3, "mylabl", {"Male": 3, "Female": 2}),
        ("sample.dta", 5, 7, 3, "mylabl", {"Male": 3, "Female": 2}),
        ("sample.xpt", 5, 7, 3, "MYLABL", {1: 3, 2: 2}),
    ],
)
def test_public_exports(cli, data, name, rows, columns, missing, column, counts):
    path = data / "exports" / name
    found = cli.json("inspect", path)
    assert (found["rows"], len(found["columns"])) == (rows, columns)
    assert sum(it["missing"] for it in found["columns"]) == missing
    assert counts.items() <= Counter(rk.read_table(path).column(column).cells()).items()


def test_spaces_and_a_tab_without_a_header(data, write):
    path = data / "exports" / "auto-mpg.data"
    bare = write(path.read_bytes().partition(b"\n")[2], "bare.data")
    assert [*cells(rk.read_table(bare)).values()] == [*cells(rk.read_table(path)).values()]
