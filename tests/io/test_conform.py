"""Reading new rows for an existing model."""

import pandas as pd
import pytest

import treegen
from tests.support import GOLF


@pytest.fixture
def golf():
    return treegen.build(GOLF)


def test_columns_match_in_any_order_and_case_and_untested_ones_may_be_absent(golf, write):
    assert golf.predict(write("WIND,extra,Humidity,outlook\nweak,1,high,sunny\nweak,2,high,rain\n")).tolist() == [
        "no",
        "yes",
    ]


def test_a_tested_column_must_be_there(golf):
    with pytest.raises(treegen.DataError, match=r"no column 'wind'.*did you mean 'windy'"):
        golf.predict({"outlook": ["rain"], "humidity": ["high"], "windy": ["weak"]})


def test_a_file_is_cleaned_up_but_values_match_as_in_generated_code(golf, write, notes):
    row = {"outlook": "OVERCAST", "humidity": "high", "wind": "weak"}
    assert golf.predict(write("outlook,humidity,wind\n OVERCAST ,high,weak\n")).tolist() == ["yes"]
    assert golf.predict(row).tolist() == ["no"]
    assert "training never saw 'OVERCAST'" in notes()


def test_an_empty_row_between_others_gets_an_answer(golf, write):
    path = write("outlook,humidity,wind\novercast,high,weak\n,,\n\novercast,high,weak\n,,\n")
    assert golf.predict(path).tolist() == ["yes", "no", "yes"]


@pytest.mark.parametrize("cells", [("1,5", "", "7,5"), ("1", "NA", "NA"), ("New York", "", "San Jose")])
def test_a_single_column(write, cells):
    values = ["New York", None, "San Jose"] if cells[0] == "New York" else [1, None, 8]
    model = treegen.build({"x": values, "y": ["a", "b", "c"]})
    assert model.predict(write("x\n" + "\n".join(cells) + "\n")).tolist() == [
        "a",
        "b",
        "b" if cells[2] == "NA" else "c",
    ]


def test_a_column_keeps_its_kind(write):
    model = treegen.build(write("doors,y\n2,a\n04,b\nmore,c\nmore,c\n"))
    assert model.predict(write("doors\n04\n2\n")).tolist() == ["b", "a"]
    with pytest.raises(treegen.DataError, match="line 2, column 'x': 'many' is not a number"):
        treegen.build({"x": [1, 2], "y": [0, 1]}).predict(write("x\nmany\n"))
    with pytest.raises(treegen.DataError, match="'45000' is not a date"):
        treegen.build({"x": ["2024-01-01", "2025-01-01"], "y": [0, 1]}).predict(write("x\n45000\n"))


def test_a_file_still_matches_after_pandas_has_read_it(write):
    path = write("on,y\nTRUE,1\nFALSE,0\n")
    assert treegen.build(path).evaluate(pd.read_csv(path)).accuracy == 1


def test_a_table_that_was_read_by_itself(golf):
    part = {name: column[:3] for name, column in pd.read_csv(GOLF).items()}
    assert golf.evaluate(treegen.read(part)) == golf.evaluate(part)


def test_labels_match_by_value_and_new_ones_count_as_wrong(write, notes):
    model = treegen.build(write("x,y\n1,0\n2,1\n"))
    assert model.evaluate(write("x,y\n1,0.0\n2,1.0\n2,7\n2,\n")).accuracy == 2 / 3
    assert "never saw the class '7'" in notes()
    with pytest.raises(treegen.DataError, match="line 2, column 'y': 'no' is not a class"):
        model.evaluate(write("x,y\n1,no\n2,yes\n"))


def test_the_model_remembers_notation_that_a_small_file_leaves_open(write):
    treegen.build(write("p;w;d;y\n950;1,5;01/02/2024;lo\n7.500;1,5;03/02/2024;hi\n"), dates="dmy").save("m.json")
    assert treegen.load("m.json").evaluate(write("p\ty\n7.500\thi\n")).accuracy == 1
    dated = treegen.build(write("d,y\n01/02/2024,a\n01/03/2024,b\n"), dates="dmy")
    assert dated.predict(write("d\n02/03/2024\n")).tolist() == ["b"]


def test_a_model_from_a_file_without_header_takes_one_such_row(write):
    assert treegen.build(write("1,a\n9,b\n2,a\n")).predict(write("10,a\n")).tolist() == ["b"]


def test_rows_without_any_key_are_refused(golf):
    with pytest.raises(treegen.DataError, match="no column 'outlook'"):
        golf.predict([{}, {}])


def test_a_wide_table_is_read_only_where_it_is_tested(write):
    frame = pd.DataFrame({f"x{i}": ["p", "q" if i == 70 else "p"] for i in range(99)} | {"y": ["a", "b"]})
    model, text = treegen.build(frame), frame.rename(columns=str.upper).to_csv(index=False)
    assert model.predict(frame).tolist() == model.predict(write(text)).tolist() == ["a", "b"]
    assert model.evaluate(write(text)).accuracy == 1
    for extra, message in (
        ("p," * 100 + "b\n", "101 fields"),
        ("p," * 98 + "b\n", "99 fields"),
        (text, "header stands here again"),
    ):
        with pytest.raises(treegen.DataError, match=f"line 4: .*{message}"):
            model.predict(write(text + extra))
