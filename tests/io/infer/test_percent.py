"""`7%` in a text file is 7, and the same cell of a workbook is 0.07."""

import pytest
import xlsxwriter

import treegen

RATES = [3, 7, 14, 28, 57, 150]
LABELS = list("abcdef")


@pytest.fixture
def text(write):
    return write("rate,y\n" + "".join(f"{rate}%,{label}\n" for rate, label in zip(RATES, LABELS, strict=True)))


@pytest.fixture
def workbook(folder):
    with xlsxwriter.Workbook("data.xlsx") as book:
        page = book.add_worksheet()
        page.write_column(0, 0, ["rate", *(rate / 100 for rate in RATES)], book.add_format({"num_format": "0%"}))
        page.write_column(0, 1, ["y", *LABELS])
    return "data.xlsx"


@pytest.mark.parametrize("backwards", [False, True])
def test_rows_on_either_scale_stop_until_the_option_settles_it(run, text, workbook, backwards):
    training, new = (workbook, text) if backwards else (text, workbook)
    run("build", training, "-o", "m.json")
    assert run("predict", "m.json", training).stdout.split() == LABELS
    for command in (["predict", "m.json", new], ["build", training, "--prune", "accuracy", "--validation", new]):
        message = run(*command, status=1).stderr
        assert all(fact in message for fact in (f"{new}, ", " 2, column 'rate'", "--percent fraction"))
    assert run("predict", "m.json", new, "--percent", "fraction").stdout.split() == LABELS
    assert run("predict", "m.json", new, "--percent", "as-written").stdout.split() != LABELS


def test_rows_that_can_be_on_one_scale_only_are_read(write, text):
    model = treegen.build(text)
    assert "percent, so 7% is 7" in model.emit("c")
    assert model.predict(write("rate\n7\n0\n57\n")).tolist() == list("bae")
    assert treegen.build({"rate": RATES, "y": LABELS}).predict(write("rate\n7%\n")).tolist() == ["b"]


def test_values_in_memory_are_taken_as_generated_code_takes_them(text, notes):
    model = treegen.build(text)
    assert model.predict({"rate": 0.57}).tolist() == ["a"]
    assert "percent='fraction'" in notes()
    assert model.predict({"rate": 0.57}, percent="fraction").tolist() == ["e"]


def test_a_model_that_read_fractions_takes_both(text, workbook):
    treegen.build(text, percent="fraction").save("m.json")
    model = treegen.load("m.json")
    assert model.predict(text).tolist() == model.predict(workbook).tolist() == LABELS


def test_the_target_is_held_to_its_scale(text, workbook):
    model = treegen.build(text, target="rate", task="regress")
    with pytest.raises(treegen.DataError, match="holds percentages"):
        model.evaluate(workbook)
    assert model.evaluate(workbook, percent="fraction").rmse == 0


def test_one_column_cannot_mix_the_scales(write):
    with pytest.raises(treegen.DataError, match=r"line 3, column 'rate'.* 0\.5 has no % sign"):
        treegen.build(write("rate,y\n7%,a\n0.5,b\n9%,a\n"))


def test_a_workbook_of_large_percentages_stops_too(write, folder):
    with xlsxwriter.Workbook("data.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["rate", 3, 4], book.add_format({"num_format": "0%"}))
    with pytest.raises(treegen.DataError, match="holds percentages"):
        treegen.build(write("rate,y\n30%,low\n40%,high\n300%,high\n")).predict("data.xlsx")
