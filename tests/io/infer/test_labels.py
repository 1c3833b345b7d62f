"""Which labels are one class, which column may be the default target, and which class is positive."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import treegen


def table(labels):
    return "x,y\n" + "".join(f"{row},{label}\n" for row, label in enumerate(labels))


@pytest.mark.parametrize(
    "labels",
    [["1.1", "1.10", "1.2"], ["001", "01", "1"], ["9007199254740992", "9007199254740993"], ["-01", "-1"], ["0", "00"]],
)
def test_distinct_labels_stay_apart(write, labels):
    path = write(table(labels))
    model = treegen.build(path, task="classify")
    assert sorted(model.classes) == sorted(labels)
    assert model.predict(path).tolist() == labels
    assert model.evaluate(path).accuracy == 1


def test_whole_labels_need_no_task_to_stay_apart(write):
    assert treegen.read(write(table(["01", "001", "NA", "02"]))).schema.classes == ("001", "01", "02")


@pytest.mark.parametrize(("labels", "classes"), [(["1", "1", "1.0", "+1", "2.00", "2", "2"], ("1", "2"))])
def test_spellings_of_one_number_are_one_class(write, labels, classes):
    assert treegen.read(write(table(labels))).schema.classes == classes


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
def test_large_whole_labels_in_memory(frame):
    labels = [2**53, 2**53 + 1]
    assert treegen.build(frame({"x": [0, 1], "y": np.array(labels)})).classes == labels


def test_large_whole_labels_beside_a_null():
    assert treegen.build(pl.DataFrame({"x": [0, 1, 2], "y": [2**53, 2**53 + 1, None]})).classes == [2**53, 2**53 + 1]


def test_a_new_label_is_not_taken_for_one_of_two_that_have_its_value(write, notes):
    model = treegen.build(write(table(["01", "001", "2"])))
    assert model.evaluate(write(table(["01", "1", "2.0"]), "new.csv")).accuracy == 2 / 3
    assert "never saw the class '1'" in notes()


@pytest.mark.parametrize(
    ("labels", "problem"),
    [
        (["ok"] * 9, "only one value, 'ok'"),
        (["2.5"] * 9, "only one value, '2.5'"),
        (["a", "b", "", "", "", "", ""], "empty in 5 of 7 rows"),
        ([f"remark {row}" for row in range(30)], "30 different labels in 30 rows"),
    ],
)
def test_a_last_column_that_cannot_be_the_target_must_be_named(write, labels, problem):
    path = write(table(labels))
    with pytest.raises(treegen.DataError, match=f"'y', .*{problem}.*--target"):
        treegen.read(path)
    assert treegen.read(path, target="y").schema.target == "y"


def test_an_id_is_no_default_target(write):
    with pytest.raises(treegen.DataError, match=r"identifier.*--target"):
        treegen.read(write("x,id\n" + "".join(f"{row % 7},{row}\n" for row in range(200))))


@pytest.mark.parametrize("labels", [list("abcdefghijkl"), [f"c{row % 30}" for row in range(60)], np.arange(60) / 7])
def test_a_small_lookup_table_and_amounts_are_default_targets(write, labels):
    assert len(treegen.read(write(table(labels)))) == len(labels)


@pytest.mark.parametrize(
    ("common", "rare", "positive"),
    [
        ("fire", "not fire", "fire"),
        ("ckd", "notckd", "ckd"),
        ("Spam", "Non-spam", "Spam"),
        ("relapse", "no_relapse", "relapse"),
        ("south", "north", "north"),
        ("sick", "normal", "normal"),
        ("safe", "unsafe", "unsafe"),
    ],
)
def test_a_negation_is_not_the_positive_class(write, common, rare, positive):
    assert treegen.build(write(table([common, common, rare]))).positive == positive


def test_one_amount_in_two_spellings_needs_the_task(write):
    path = write(table(["1.1", "1.2", "1.10"]))
    with pytest.raises(treegen.DataError, match=r"line 4, column 'y': '1.10' and '1.1'.*--task"):
        treegen.read(path)
    assert treegen.read(path, task="regress").labels.tolist() == [1.1, 1.2, 1.1]
