import csv
from pathlib import Path

import pytest
from python_calamine import CalamineWorkbook

DATA = 'x,note,leaf\n01.50,"=SUM(A1)",-5\n,,\n7,"two\nlines",@me\n'


@pytest.fixture
def model(run, write):
    run(
        "build",
        write("x,y\n1,low\n2,low\n2,=high\n2,low\n7,=high\n", "train.csv"),
        "-o",
        "m.json",
        "--max-depth",
        1,
    )
    return "m.json"


def test_csv_keeps_cells_as_typed_and_formulas_as_text(run, write, model):
    run("predict", model, write(DATA), "-o", "out.csv")
    assert list(csv.reader(Path("out.csv").read_text().splitlines(True))) == [
        ["x", "note", "leaf", "prediction", "probability", "probability_=high", "leaf_2"],
        ["01.50", "'=SUM(A1)", "-5", "low", "0.75", "0.25", "1"],
        ["", "", "", "low", "0.75", "0.25", "1"],
        ["7", "two\nlines", "'@me", "'=high", "1", "1", "2"],
    ]


def test_a_workbook_holds_numbers_and_text_but_no_formulas(run, write, model):
    run("predict", model, write(DATA), "-o", "out.xlsx", "--proba")
    with CalamineWorkbook.from_path("out.xlsx") as book:
        rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert rows[0][4:] == ["probability", "probability_=high", "probability_low", "leaf_2"]
    assert rows[1] == ["01.50", "=SUM(A1)", -5, "low", 0.75, 0.25, 0.75, 1]
    assert rows[3][:4] == [7, "two\nlines", "@me", "=high"]


def test_standard_input_can_be_scored(run, model):
    assert run("predict", model, "-", "-o", "-", stdin="x\n7\n").stdout.splitlines()[1] == "7,'=high,1,1,2"


@pytest.mark.parametrize("cell", ["a", "-1.50", "-1+A1", "=A1", " b", "天", "", "@me"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\n\n", ",\n"])
def test_a_file_without_quotes_is_scored_like_one_with(run, write, model, cell, ending):
    for quote, path in (("", "plain.csv"), ('"', "quoted.csv")):
        text = f"{quote}leaf{quote},x{ending}{cell},01.50{ending}z,7{ending}"
        run("predict", model, write(text), "--proba", "-o", path)
    assert Path("plain.csv").read_bytes() == Path("quoted.csv").read_bytes()
