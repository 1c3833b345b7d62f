"""Times, errors of spreadsheets, forms of letters, and numbers and dates that can be read two ways."""

import datetime
import json
import math

import numpy as np
import pandas as pd
import pytest

import treegen


@pytest.fixture
def file(write):
    def file(*cells, delimiter=",", name="data.csv"):
        rows = "".join(f'"{cell}"{delimiter}{"ab"[row % 2]}\n' for row, cell in enumerate(cells))
        return write(f"x{delimiter}y\n{rows}".replace('"', "" if delimiter != "," else '"'), name)

    return file


def values(path, **options):
    table = treegen.read(path, **options)
    column = table.schema.columns[0]
    return [value if column.kind in ("number", "time") else column.show(value) for value in table.values[0].tolist()]


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("9:13", 33_180),
        ("09:13:20.5", 33_200.5),
        ("4:41 PM", 60_060),
        ("12:05 a.m.", 300),
        ("9am", 32_400),
        ("14h30", 52_200),
        ("36:00:00", 129_600),
        ("-0:05:00", -300),
        ("1:02.5", 62.5),
        ("2 days 01:00:00", 176_400),
        ("-1 day, 23:55:00", -300),
        ("PT1H30M", 5_400),
        ("1h 30m 5s", 5_405),
        ("45 min", 2_700),
        ("250ms", 0.25),
        ("1.18:15:00", 152_100),
        ("２１：３５", 77_700),
        ("13時39分", 49_140),
        ("11:37 Uhr", 41_820),
    ],
)
def test_times_are_seconds(file, text, seconds):
    assert values(file(text, "0:00:01")) == [seconds, 1]


@pytest.mark.parametrize("cells", [["5m", "10m"], ["1d", "3m", "6m"], ["P1", "P2"], ["3:1", "2:2"], ["1", "2", "3h"]])
def test_text_that_is_no_time(file, cells):
    assert values(file(*cells)) == cells


def test_minutes_beside_hours_need_the_option(file):
    path = file("59:30", "1:02:10")
    with pytest.raises(treegen.DataError, match=r"line 2, column 'x'.*--times h:m or m:s"):
        treegen.read(path)
    assert values(path, times="m:s") == [3_570, 3_730]


def test_a_model_goes_on_reading_minutes_first(file):
    treegen.build(file("1:02.5", "1:04")).save("m.json")
    assert treegen.load("m.json").predict(file("1:02", "1:05", name="new.csv")).tolist() == ["a", "b"]


@pytest.mark.parametrize(
    "cells",
    [
        [datetime.time(9, 13), None, datetime.time(16, 41)],
        [datetime.timedelta(seconds=33_180), None, datetime.timedelta(seconds=60_060)],
        pd.to_timedelta([33_180, None, 60_060], unit="s"),
        ["9:13:00", None, "16:41:00"],
    ],
)
def test_times_in_memory(file, cells):
    clean = treegen.build(file("9:13:00", "", "16:41:00"), name="m")
    assert treegen.build({"x": cells, "y": list("aba")}, name="m").emit("json") == clean.emit("json")


def test_a_model_of_times_takes_seconds_from_memory_but_not_from_a_file(file):
    model = treegen.build(file("9:13", "16:41"))
    assert model.predict({"x": [33_180, 60_060.0]}).tolist() == ["a", "b"]
    assert "x <= 13:00:00" in str(model)
    with pytest.raises(treegen.DataError, match="'930' is not a time"):
        model.predict(file("930", name="new.csv"))


@pytest.mark.parametrize("error", ["#DIV/0!", "#VALUE!", "#N/A", "#WERT!"])
def test_the_error_of_a_formula_is_an_empty_cell(file, error):
    assert math.isnan(values(file("1", error, "3"))[1])
    assert values(file("red", error, "#hash!")) == ["red", "missing", "#hash!"]


def test_forms_of_spaces_and_letters_make_no_category(file):
    assert values(file("New\u00a0Port", "New Port", "Ｏａｋ", "Oak", "m²", "m2")) == [
        *["New Port"] * 2,
        "Oak",
        "Oak",
        "m²",
        "m2",
    ]
    assert treegen.build(file("New Port", "Oak")).predict(file("Ｏａｋ", "New\u202fPort", name="new.csv")).tolist() == [
        "b",
        "a",
    ]


@pytest.mark.parametrize("delimiter", ["\t", "|", ";"])
@pytest.mark.parametrize("above", [1, 500])
def test_a_point_that_may_separate_thousands(file, delimiter, above):
    path = file(*["900"] * above, "1.200", "1.350", delimiter=delimiter)
    with pytest.raises(treegen.DataError, match=rf"line {above + 2}, column 'x': '1.200'.*--decimal"):
        treegen.read(path)
    assert values(path, decimal="comma")[-1] == 1350


@pytest.mark.parametrize(
    ("cells", "delimiter"),
    [(["900", "1.200"], ","), (["1.200", "1.350"], "\t"), (["9", "1.234"], "\t"), (["9", "1.200", "0.5"], "\t")],
)
def test_a_point_that_does_not(file, cells, delimiter):
    assert values(file(*cells, delimiter=delimiter)) == list(map(float, cells))


@pytest.mark.parametrize(
    ("cell", "problem"), [("1,234", "two ways"), ("+-1", "not a number"), ("nan(1)", "not a number")]
)
def test_a_doubtful_cell_past_the_sampled_rows(file, cell, problem):
    with pytest.raises(treegen.DataError, match=f"line 502, column 'x'.*{problem}"):
        treegen.read(file(*range(500), cell, delimiter=";"))


@pytest.mark.parametrize(("cells", "as_numbers"), [(["$100", "€90"], [100, 90]), (["1", "2-"], [1, -2])])
def test_numbers_in_doubt_need_an_option(file, cells, as_numbers):
    with pytest.raises(treegen.DataError, match=r"line 3, column 'x'.*--numeric 'x'.*--category"):
        treegen.read(file(*cells))
    assert values(file(*cells), numeric="x") == as_numbers
    assert values(file(*cells), category="x") == cells


def test_one_currency_in_two_spellings(file):
    assert values(file("$1", "USD 2", "3", "4,-")) == [1, 2, 3, 4]


def test_measurements_beyond_several_limits_are_no_categories(file):
    cells = [*(f"{row / 7:.2f}" for row in range(14)), "<0.1", "<0.2", "<0.5", ">99", "<LOD"]
    with pytest.raises(treegen.DataError, match=r"'<0.1' is not a number"):
        treegen.read(file(*cells))


@pytest.mark.parametrize("mark", "-/.")
def test_a_year_of_two_digits(file, notes, mark):
    path = file(mark.join(["24", "03", "15"]), mark.join(["23", "12", "30"]), "")
    assert values(path, dates="ymd")[0] == "2024-03-15"
    assert notes() == ""
    assert values(path)[0] == "2015-03-24"
    assert "--dates ymd" in notes()
    assert values(file(mark.join(["99", "12", "31"]), mark.join(["05", "01", "02"]), ""))[1] == "2005-01-02"


def test_a_model_remembers_that_the_year_came_first(file):
    model = treegen.build(file("99-12-31", "20-01-15"))
    assert model.predict(file("01-02-28", "28-02-01", name="new.csv")).tolist() == ["a", "b"]


def test_a_model_that_met_no_short_year_does_not_guess_one_between_dashes(file):
    with pytest.raises(treegen.DataError, match="--dates"):
        treegen.build(file("2020-01-15", "2024-01-15")).predict(file("24-01-15", name="new.csv"))


def test_a_number_may_mean_missing_everywhere_or_in_one_column(write):
    path = write("a,b,c,y\n-200,-200,u,0\n1,0,-200,1\n-200.0,2,v,0\n")
    everywhere = treegen.read(path, missing=[-200, 0])
    assert np.isnan(everywhere.values[:2]).tolist() == [[True, False, True], [True, True, False]]
    assert (everywhere.schema.columns[2].categories, everywhere.schema.classes) == (("u", "v"), ("0", "1"))
    assert np.isnan(treegen.read(path, missing={"a": -200}).values[:2]).sum(axis=1).tolist() == [2, 0]
    with pytest.raises(treegen.DataError, match="no column 'd' for --missing"):
        treegen.read(path, missing="d=-200")


def test_a_saved_model_remembers_its_missing_numbers(write):
    path = write("x,y\n1,1.5\n9,7.5\n-200,7.5\n5,-200\n")
    treegen.build(path, missing=-200).save("m.json")
    model = treegen.load("m.json")
    assert model.predict({"x": np.array([-200, -199])}).tolist() == [7.5, 1.5]
    assert (model.evaluate(path).rows, model.evaluate(path).rmse) == (3, 0)


def test_race_times_under_a_minute(file):
    assert values(file("58.24", "1:04.32")) == [58.24, 64.32]


@pytest.mark.parametrize(
    ("trained", "new", "problem"),
    [(["0:20:00", "1:30:00"], ["25:30"], "two ways"), (["9:00", "15:00"], ["15:00", "15:00.5"], "is not h:m")],
)
def test_new_times_do_not_change_their_units_unasked(file, trained, new, problem):
    with pytest.raises(treegen.DataError, match=f"{problem}.*--times"):
        treegen.build(file(*trained)).predict(file(*new, name="new.csv"))


def test_a_comma_in_a_duration_may_separate_thousands(file):
    with pytest.raises(treegen.DataError, match="'1,200 min' is not a time"):
        treegen.read(file("1,200 min", *(f"1 h {minutes} min" for minutes in range(12))))


def test_durations_as_the_target(write):
    path = write("x,y\n" + "".join(f"{row},{row}:30\n" for row in range(25)))
    treegen.build(path, times="m:s").save("m.json")
    model = treegen.load("m.json")
    assert (model.predict({"x": [2]}).tolist(), model.evaluate(path).rmse) == ([150], 0)


def test_a_model_without_a_record_of_short_years_reads_them_as_it_did(file, write):
    document = json.loads(treegen.build(file("2020-01-15", "2024-01-15"), dates="ymd").emit("json"))
    new = file("15.03.24", name="new.csv")
    assert treegen.load(write(json.dumps(document), "m.json")).predict(new).tolist() == ["a"]
    del document["reading"]["short_year_first"]
    assert treegen.load(write(json.dumps(document), "m.json")).predict(new).tolist() == ["b"]


def test_a_missing_number_may_have_a_decimal_comma(file):
    assert math.isnan(values(file("-99,9", "1,5", delimiter=";"), missing="-99,9")[0])


@pytest.mark.parametrize("entry", ["-200,-999", "9,999", "x=unknown"])
def test_a_missing_entry_that_would_match_nothing_is_refused(file, entry):
    with pytest.raises(treegen.OptionError, match="--missing"):
        treegen.read(file("1", "2"), missing=entry)


def test_a_missing_number_is_no_time(file):
    assert values(file("0:16:39", "999", "0:00:10"), missing=999)[::2] == [999, 10]


def test_a_scale_must_not_round_a_value_to_a_missing_number(file):
    with pytest.raises(treegen.DataError, match="rounds to a number that means missing"):
        treegen.read(file("0", "0.2", "5"), missing="x=0", scale="x=1")
