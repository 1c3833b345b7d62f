"""Generated Python and JavaScript, called with the rows that programs really have."""

import csv
import json
from datetime import UTC, date, datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treegen
from tests.codegen.programs import check, need

pytestmark = pytest.mark.usefixtures("folder")

MOMENTS = ["2023-12-31", "2024-01-01", "2024-01-01 12:30", "2024-01-01 13:30", None]


def python(model):
    module = {}
    exec(model.emit("python"), module)  # noqa: S102
    return module["predict"]


def javascript(model, *rows):
    """The answer, or the error's message, for each row, which is given as source text."""
    need("node")
    Path("model.mjs").write_bytes(model.emit("javascript").encode())
    script = (
        f'import {{ predict }} from "./model.mjs"; for (const row of [{", ".join(rows)}]) '
        "try { console.log(predict(row)); } catch (error) { console.log(error.message); }"
    )
    return check("node", "--input-type=module", "-e", script).splitlines()


@pytest.mark.parametrize("values", [["1", "2"], ["p", "q"], ["2024-01-01", "2025-01-01"]])
def test_a_header_with_spaces_is_an_error_and_not_one_answer(write, values):
    path = write(f"a, b, y\n0,{values[0]},low\n0,{values[1]},high\n")
    model = treegen.build(path)
    with open(path) as file:
        row = next(csv.DictReader(file))
    with pytest.raises(ValueError, match="has the key ' b', but needs 'b'"):
        python(model)(row)
    assert javascript(model, json.dumps(row)) == ['the row has the key " b", but needs "b"']


@pytest.mark.parametrize(("name", "key"), [("Body Mass", "bodymass"), ("1", 1), ("id", "\ufeffid")])
def test_case_spaces_and_type_make_a_misspelled_key(name, key):
    with pytest.raises(ValueError, match="but needs"):
        python(treegen.build({name: [1, 1, 2], "y": list("aab")}))({key: 2})


def test_other_keys_and_absent_ones_are_no_error():
    model = treegen.build({"x": [1, 2, None], "X": [0, 0, 0], "y": list("abb")})
    rows = [{}, {"X": 1}, {"x": None, " x": 1}, {"x": 2, " x": 1}, {"xx": 1}]
    assert list(map(python(model), rows)) == javascript(model, *map(json.dumps, rows)) == ["b"] * 5


def test_a_number_finds_its_category_however_that_is_spelled(write):
    path = write("size,y\n1.0,a\n2.50,b\n007,c\n1e-7,d\n3,e\n3.0,f\nbig,g\n,h\n")
    model = treegen.build(path, category="size")
    rows = [{"size": size} for size in (1, 1.0, 2.5, 7, 1e-7, 3.0, "3.0", "1", True)]
    expected = list("aabcdefhh")
    assert [model.predict(row)[0] for row in rows] == list(map(python(model), rows)) == expected
    assert javascript(model, *map(json.dumps, rows)) == expected
    assert model.predict(write("size\n1\n2.5\n7\n")).tolist() == list("abh")


@pytest.mark.parametrize("more", [{}, {"n": [0, 0, 0, 0, 0, 1]}])
def test_python_takes_dates_in_every_form(more):
    model = treegen.build({"when": [*MOMENTS, MOMENTS[0]], **more, "y": list("abcdef")})
    predict = python(model)
    for value, label in (
        (np.datetime64("2024-01-01T12:30", "ns"), "c"),
        (np.datetime64("2024-01-01"), "b"),
        (pd.Timestamp("2024-01-01 13:30", tz="Europe/Paris"), "c"),
        (datetime(2024, 1, 1, 8, 30, 0, 5, timezone(timedelta(hours=-5))), "d"),
        (datetime(2024, 1, 1, tzinfo=UTC), "b"),
        (date(2024, 1, 1), "b"),
        ("2024-01-01T12:30:00Z", "c"),
        (np.int64(19723), "b"),
        (pd.NaT, "e"),
        (np.datetime64("NaT", "ns"), "e"),
    ):
        assert predict({"when": value, "n": 0}) == model.predict([{"when": value, "n": 0}])[0] == label, value
    for text in ("20240101", "2024-02-30", "soon"):
        with pytest.raises(ValueError, match=r"not a date|day"):
            predict({"when": text, "n": 0})


def test_javascript_takes_dates_in_every_form():
    model = treegen.build({"when": MOMENTS, "y": list("abcde")})
    values = ['new Date("2024-01-01T12:30Z")', '"2024-01-01 14:30+01:00"', '"2024-01-01"', "19722", '"NA"']
    answers = javascript(model, *(f"{{when: {value}}}" for value in [*values, '"20240101"', '"2024-02-30"']))
    assert answers[:5] == list("cdbae")
    assert ["is not a date" in answer for answer in answers[5:]] == [True, True]
