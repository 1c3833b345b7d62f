"""Conditions that join several tests. `test_languages` runs them in every language."""

import re
from itertools import product

import numpy as np
import pytest
from hypothesis import given

import treegen
from tests.support import examples, table_of


def source(function, *pools):
    rows = [dict(zip("abcdefgh", cells, strict=False)) | {"y": "YN"[not function(*cells)]} for cells in product(*pools)]
    text = treegen.build(rows, shortest=True).emit("rust")
    return " ".join(text[text.index("pub fn predict") :].replace("input.", "").split())


BIT, WORD = (0, 1), "pqr"


@pytest.mark.parametrize(
    ("function", "pools", "condition"),
    [
        (
            lambda a, b, c: a and b and c,
            [BIT] * 3,
            'if a > 0.5 && b > 0.5 && c > 0.5 { "Y" // 1 Y } else { "N" // 7 N }',
        ),
        (lambda a, b, c: a or b or c, [BIT] * 3, 'if a > 0.5 || b > 0.5 || c > 0.5 { "Y" // 7 Y } else { "N" // 1 N }'),
        (lambda a, b, c: a and (b or c), [BIT] * 3, "if a > 0.5 && (b > 0.5 || c > 0.5) {"),
        (lambda a, b: a and b != "q", [BIT, WORD], 'if a > 0.5 && b != "q" {'),
    ],
)
def test_each_answer_stands_once(function, pools, condition):
    assert condition in source(function, *pools)
    assert "else if" not in source(function, *pools)


def test_numbers_are_not_negated_and_long_conditions_are_cut():
    assert "&&" not in source(lambda a, b: a and not b, BIT, BIT)
    assert [each.count("&&") for each in re.findall("if (.*?){", source(lambda *bits: all(bits), *[BIT] * 8))] == [1, 5]


@given(examples(classes=(2, 3), most_rows=60))
def test_joining_preserves_answers_and_counts(case):
    model, module = treegen.build(table_of(*case)), {}
    exec(text := model.emit("python", proba=True), module)  # noqa: S102
    pools = [
        [*column.categories, None] if column.categories else [-3, 0, 0.1, 1, 3, 8, None]
        for column in model.tree.schema.columns
    ]
    rows = [dict(zip(model.columns, cells, strict=True)) for cells in product(*pools)]
    assert list(map(module["predict"], rows)) == model.predict(rows).tolist()
    assert np.array_equal([list(module["predict_proba"](row).values()) for row in rows], model.predict_proba(rows))
    assert sum(map(int, re.findall(r"(\d+) c\d", text.split("def predict_proba")[0]))) == len(case[1])
