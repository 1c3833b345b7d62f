"""Generated Python and JavaScript, called with the rows that programs really have."""

import csv
import json
import subprocess
from datetime import UTC, date, datetime, time, timedelta, timezone
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treegen
from tests.codegen.programs import check, need, program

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


TIMES = {"x": ["0:00:00", "9:13:00", "9:13:01", "16:41:00"], "y": list("abcd")}


@pytest.mark.parametrize("language", ["c", "python"])
def test_a_program_reads_times(folder, language):
    command = program(treegen.build(TIMES), language)
    assert check(*command, stdin="x\n0:00\n09:13\n33181\n16:41:00.5\n").split() == list("abcd")
    for text in ("4:41 PM", "9:60", "9:13.5", "1:60:00", "1:00:00:00", ":30"):
        assert (
            subprocess.run(command, input=f"x\n{text}\n", text=True, capture_output=True, check=False).returncode == 1
        )
    command = program(treegen.build({"x": ["1:02", "1:03", "1:00:00"], "y": list("abc")}, times="m:s"), language)
    assert check(*command, stdin="x\n1:02.25\n1:02.75\n1:00:00\n").split() == list("abc")


def test_python_takes_times_of_any_type():
    predict = python(treegen.build(TIMES))
    seconds = 33_181
    for value in (
        seconds,
        "9:13:01",
        time(9, 13, 1),
        timedelta(seconds=seconds),
        np.timedelta64(seconds * 10**9, "ns"),
    ):
        assert predict({"x": value}) == "c"
    assert predict({"x": pd.NaT}) == predict({"x": None}) == predict({})
    with pytest.raises(ValueError, match="not a time"):
        predict({"x": "noon"})


def test_javascript_takes_times_as_text_and_as_seconds(write):
    need("node")
    write(treegen.build(TIMES).emit("javascript"), "m.mjs")
    script = 'import { predict } from "./m.mjs";\n'
    script += 'console.log(...["0:00", "09:13", 33181, "16:41:00.5"].map((x) => predict({ x })));'
    assert check("node", write(script, "use.mjs")).split() == list("abcd")


@pytest.mark.parametrize(
    ("language", "options"), [("python", {}), ("c", {}), ("c", {"layout": "table"}), ("c", {"number": "int16"})]
)
def test_a_caller_passes_the_number_that_means_missing(folder, language, options):
    model = treegen.build({"x": [-5, 1, 9, -200], "y": list("aabb")}, missing=-200)
    assert check(*program(model, language, **options), stdin="x\n-201\n-200\n-199\n").split() == list("aba")


def test_a_type_that_cannot_hold_the_missing_number_is_refused():
    with pytest.raises(treegen.OutputError, match=r"-99999 means missing.*--number double"):
        treegen.build({"x": [1, 9], "y": list("ab")}, missing=-99999).emit("c", number="int16")


@pytest.mark.parametrize(
    "options", [{}, {"number": "float"}, {"number": "int"}, {"number": "float", "layout": "table"}]
)
def test_a_missing_number_with_a_fraction(options):
    data = {"x": [-5, 1, 9, -99.9], "whole": [1, 2, 1, 1], "y": list("acbb")}
    model = treegen.build(data, missing=-99.9, scale="x=10")
    assert check(*program(model, "c", **options), stdin="x,whole\n-99.8,1\n-99.9,1\n").split() == list("ab")
    assert model.predict({"x": np.float32([-99.8, -99.9]), "whole": [1, 1]}).tolist() == list("ab")
    assert model.verify("c", **options)
