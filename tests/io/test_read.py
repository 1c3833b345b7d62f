"""What cells and columns are taken to mean."""

import math
import unicodedata

import numpy as np
import pytest

import treegen


@pytest.fixture
def column(write):
    """Read cells as the column `x` of a file."""

    def column(*cells, delimiter=",", **options):
        rows = "".join(f'"{cell}"{delimiter}{"ab"[i % 2]}\n' for i, cell in enumerate(cells))
        table = treegen.read(write(f"x{delimiter}y\n{rows}"), **options)
        own = table.schema.columns[0]
        return [own.show(value) for value in table.values[0]] if own.kind != "number" else table.values[0].tolist()

    return column


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "1,234", "1,23,456"], [1234.5, 1234, 123456]),
        (["1.234,5", "1.234", "0,5"], [1234.5, 1234, 0.5]),
        (["1 234,5", "1\u00a0000", "2'000"], [1234.5, 1000, 2000]),
        (["$1,200", "-$5", "($30)", "$ 7"], [1200, -5, -30, 7]),
        (["12,50 €", "€3", "5,-"], [12.5, 3, 5]),
        (["7%", "12.5 %", "２．３"], [7, 12.5, 2.3]),
        (["1e-3", "2E+2", "\u22124", "+.5", "5.", "007", "-inf"], [0.001, 200, -4, 0.5, 5, 7, -math.inf]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["0.1000000000000000055511", "9007199254740993"], [0.1, 9007199254740992]),
    ],
)
def test_numbers(column, cells, values):
    assert column(*cells) == values


def test_missing_words_count_only_among_numbers(column):
    words = ["NA", "N/A", "?", "null", "NaN", " "]
    assert np.isnan(column("1", *words)[1:]).all()
    assert column("ZA", *words) == ["ZA", *words[:-1], "missing"]


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-15",
        "2024/3/15",
        "15.03.2024",
        "15.03.24",
        "3/15/2024",
        "15/03/24",
        "15-Mar-2024",
        "March 15, 2024",
        "Fri, 15 Mar 2024",
        "2024年3月15日",
    ],
)
def test_dates(column, text):
    assert column(text, "NA") == ["2024-03-15", "missing"]


def test_times(column):
    cells = ["2024-03-15T14:30:00", "2024-03-15 2:30 PM", "2024-03-15T15:30:00+01:00", "15 March 2024 14:30"]
    assert set(column(*cells)) == {"2024-03-15 14:30:00"}


@pytest.mark.parametrize(
    ("cells", "delimiter", "option", "first"),
    [
        (["01/02/2024", "03/04/2024"], ",", {"dates": "mdy"}, "2024-01-02"),
        (["1,200", "950"], ";", {"decimal": "point"}, 1200),
        (["1,234", "5"], ",", {"decimal": "comma"}, 1.234),
        (["1.234", "5"], ";", {"decimal": "comma"}, 1234),
    ],
)
def test_what_can_be_read_two_ways_needs_an_option(column, cells, delimiter, option, first):
    with pytest.raises(treegen.DataError, match=f"line 2, column 'x'.*two ways.*--{next(iter(option))}"):
        column(*cells, delimiter=delimiter)
    assert column(*cells, delimiter=delimiter, **option)[0] == first


@pytest.mark.parametrize("cells", [["1.5", "2,5"], ["13/01/2024", "01/13/2024"]])
def test_a_column_has_one_notation(column, cells):
    with pytest.raises(treegen.DataError, match=r"line 3.*not written the way"):
        column(*cells)


@pytest.mark.parametrize(
    "cells",
    [["2", "3", "4", "5more"], ["0", "1", "2"] * 30 + ["3+"] * 2, ["1.2.10", "1.3.11"], ["16:9", "4:3", "16:10"]],
)
def test_digits_mixed_with_words_are_categories(column, cells):
    assert column(*cells) == cells


def test_a_stray_word_stops_reading_until_an_option_settles_it(column, notes):
    cells = [*map(str, range(12)), "oops"]
    with pytest.raises(treegen.DataError, match=r"line 14, column 'x': 'oops' is not a number.*--missing.*--category"):
        column(*cells)
    assert math.isnan(column(*cells, missing="oops")[-1])
    assert math.isnan(column(*cells, numeric="x")[-1])
    assert "read 1 cell as missing" in notes()
    assert column(*cells, category="x") == cells


def test_a_column_of_lists_says_nothing_about_the_decimal_mark(write):
    assert treegen.read(write('x,z,y\n1.125,"1,2",a\n2.375,"1,2,3",b\n')).values[0].tolist() == [1.125, 2.375]
    with pytest.raises(treegen.DataError, match="two ways"):
        treegen.read(write('x,z,y\n1.125,"1,2",a\n2.375,"2,3",b\n'))


def test_leading_zeros_stay_under_category(column):
    assert column("007", "07", "7", category="x") == ["007", "07", "7"]


def test_spellings_merge_under_the_commonest(column, notes):
    cells = [
        "Rain",
        "rain",
        "RAIN",
        "Rain",
        "no",
        "NO",
        "AA",
        "Aa",
        "mW",
        "MW",
        "MHz",
        "mHz",
        "café",
        unicodedata.normalize("NFD", "café"),
    ]
    assert column(*cells) == ["Rain"] * 4 + ["no"] * 2 + cells[6:-1] + ["café"]
    assert "read 'RAIN', 'rain' as 'Rain'" in notes()
    assert column(*cells, case_sensitive=True) == [*cells[:-1], "café"]


def inputs(data, **options):
    size = len(next(iter(data.values())))
    table = treegen.read({"other": np.arange(size) % 3} | data | {"y": np.arange(size) % 2}, **options)
    return [column.name for column in table.schema.columns[1:]]


@pytest.mark.parametrize("name", ["id", "PassengerId", "customer_id", "Row Number", "index", "Unnamed: 0", ""])
def test_identifiers_are_left_out(notes, name):
    assert inputs({name: np.arange(40) * 3}) == []
    assert "left out" in notes()
    assert len(inputs({name: np.arange(40) * 3}, keep=2)) == 1


@pytest.mark.parametrize("name", ["age", "humidity", "grid", "uv index", "arrows"])
def test_unique_measurements_stay(name):
    assert inputs({name: np.arange(40) * 3}) == [name]


def test_text_that_seldom_repeats_is_left_out():
    assert inputs({"name": [f"n{i % 30}" for i in range(59)]}) == []
    assert inputs({"name": [f"n{i % 30}" for i in range(60)]}) == ["name"]
    assert inputs({"name": [f"n{i}" for i in range(29)]}) == ["name"]


def test_the_only_column_stays():
    assert len(treegen.read({"id": range(40), "y": [0, 1] * 20}).values) == 1


def test_a_timestamp_is_left_out_and_makes_splits_contiguous():
    days = np.arange(40).astype("datetime64[D]")
    assert inputs({"when": days}) == []
    assert inputs({"when": np.roll(days, 5)}) == ["when"]
    assert treegen.build({"when": days, "x": np.arange(40) % 7, "y": np.arange(40) % 2}, cv=2).cv.manner == "contiguous"


def test_only_and_ignore():
    data = {"a": [1, 2], "id": [1, 2], "b": ["1", "1,5 or so"], "y": ["p", "q"]}
    assert treegen.build(data, only=["id", "a"]).columns == ["a", "id"]
    assert treegen.build(data, ignore="3", target="A").columns == ["id", "y"]


def test_a_column_that_gives_the_target_away_is_pointed_out(notes):
    labels = np.arange(60) % 2
    treegen.read({"noise": np.arange(60) % 7, "refund": labels * 10 + np.arange(60) % 5, "y": labels})
    assert notes().startswith("'refund' alone gives the target away")
    assert "noise" not in notes()


def test_rows_without_a_label_are_counted(write, notes):
    assert len(treegen.read(write("x,y\n1,0\n2,\n,\n3,NA\n4,1\n"))) == 2
    assert "left out 2 rows without a label, first on line 3" in notes()
    assert "1 empty row" in notes()


@pytest.mark.parametrize(("labels", "classes"), [(range(20), 20), (range(101), 0), ([0.5, 1], 0), ([1.0, 2.0], 2)])
def test_the_task_follows_from_the_target(labels, classes):
    assert len(treegen.read({"x": labels, "y": labels}).schema.classes) == classes


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"x": range(21), "y": range(21)}, {}, "--task classify or --task regress"),
        ({"x": range(2001), "y": range(2001)}, {"task": "classify"}, "the limit is 2,000"),
        ({"x": [1], "play": [1]}, {"target": "paly"}, "did you mean 'play'"),
        ({"x": [1, 2], "y": [1, math.inf]}, {}, "row 2, column 'y'"),
        ({"x": [1, 2], "y": [None, None]}, {}, "is empty"),
        ({"x": [1, 2], "w": [1, -1], "y": [0, 1]}, {"weight": "w"}, "row 2, column 'w': the weight is -1"),
        ({"x": [1, 2], "w": [1, None], "y": [0, 1]}, {"weight": "w"}, "the weight is missing"),
        ({"x": [1, 2], "w": [0, 0], "y": [0, 1]}, {"weight": "w"}, "every weight is 0"),
        ({"x": [1, 2], "y": [0, 1]}, {"weight": "y"}, "cannot be both"),
        ({"x": [1, 2], "y": [0, 1]}, {"ignore": "x"}, "no column is left"),
        ({"x": [1, 2], "y": [0]}, {}, "1 values, but the first column has 2"),
        ({"x": np.ones((2, 2)), "y": [0, 1]}, {}, "one number, text or date"),
        (42, {}, "cannot read examples from"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(treegen.TreegenError, match=message):
        treegen.read(data, **options)


def test_measurements_with_a_unit_are_pointed_out(notes):
    treegen.read(
        {
            "length": [f"{i % 20}.5 mm" for i in range(60)],
            "seat": [f"{i % 20}{'AB'[i % 2]}" for i in range(60)],
            "y": [0, 1] * 30,
        }
    )
    assert "'length' is text, since its numbers end in 'mm'" in notes()
    assert "'seat' is text" not in notes()
