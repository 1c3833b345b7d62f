"""The outline and the rules."""

import csv
import os
import re
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import treegen
from tests.support import GOLF, GOLF_ZH, PENGUINS, examples, table_of
from treegen.view.text.grid import width


def holds(condition, row):
    """A direct reading of a rule's words."""
    lenient, condition = condition.endswith("*"), condition.rstrip("*")
    if condition == "always":
        return True
    name = re.search(r"x\d", condition)[0]
    if (value := row[name]) is None:
        return lenient or condition.endswith("is missing")
    if " is " not in condition:
        return eval(condition, {name: value})
    words = set(re.split(", | ", condition)[2:])
    return "known" in words or (value in words) != ("not" in words)


@given(examples(), st.sampled_from([{}, {"multiway": True}, {"criterion": "random"}]))
def test_each_input_meets_the_rule_of_its_leaf_and_no_other(case, options):
    model = treegen.build(table_of(*case), **options)
    lines = [line for line in model.emit("rules").splitlines() if re.match(r" *\d", line)]
    rules = {int(line.split()[0]): line.split("  ")[-1].split(" and ") for line in lines}
    pools = [
        [*column.categories, None] if column.categories else [-3, 0, 0.1, 1, 3, 8, None]
        for column in model.tree.schema.columns
    ]
    rows = [dict(zip(model.columns, cells, strict=True)) for cells in product(*pools)]
    for row, leaf in zip(rows, model.tree.leaf_number[model.apply(rows)], strict=True):
        assert [number for number, rule in rules.items() if all(holds(each, row) for each in rule)] == [leaf]


def test_tests_of_one_column_are_merged():
    rules = treegen.build({"age": [10, 30, 30, 30, 40], "y": list("abbba")}).emit("rules")
    assert "20 < age <= 35*" in rules


@pytest.mark.parametrize("weights", [[], ["--class-weight", "male=2.7"]])
def test_figures_are_those_of_the_scored_table(run, folder, weights):
    how = ["--target", "sex", "--positive", "male", "--max-leaves", "9", *weights]
    lines = run("build", PENGUINS, *how, "--emit", "rules", "-o", "m.json", "-o", "m.txt").stdout.splitlines()[3:12]
    run("predict", "m.json", PENGUINS, "-o", "scored.csv")
    rows = list(csv.DictReader((folder / "scored.csv").read_text().splitlines()))
    rows, rates = [row for row in rows if row["sex"] in treegen.load("m.json").classes], []
    for leaf, answer, support, _, precision, lift, rate, *_ in map(str.split, lines):
        own = np.array([row["sex"] for row in rows if row["leaf"] == leaf])
        assert (support, precision) == (str(len(own)), f"{np.mean(own == answer):.1%}")
        assert lift == f"{np.mean(own == answer) / np.mean([row['sex'] == answer for row in rows]):.2f}"
        assert rate == f"{np.mean(own == 'male'):.1%}"
        rates.append(np.mean(own == "male"))
    assert rates == sorted(rates, reverse=True)


def test_wide_characters_line_up():
    lines = [line for line in str(treegen.build(GOLF_ZH)).splitlines() if "→" in line]
    assert len({width(line.split("→")[0]) for line in lines}) == 1


@pytest.mark.parametrize("no_color", ["", "1"])
def test_colour_only_on_a_terminal_that_wants_it(folder, no_color):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "treegen", "build", GOLF, "-q", "-o", "-", "-o", "golf.txt"]
    subprocess.run(command, stdout=theirs, env=os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}, check=True)
    shown = os.read(ours, 9999).decode().replace("\r", "")
    os.close(ours)
    os.close(theirs)
    assert ("\x1b[" in shown) == (not no_color)
    assert re.sub("\x1b.*?m", "", shown) == (folder / "golf.txt").read_text(encoding="utf-8")


def test_a_category_named_missing_is_no_missing_value():
    data = {"part": ["missing", "worn (unknown)", "fine", "fine", None], "y": list("aabbb")}
    model = treegen.build(data)
    named, bracketed, absent = (model.explain(data, row) for row in (1, 2, 5))
    assert ['part = "missing"' in named, 'part is "missing"' in str(model), "part = missing" in absent] == [True] * 3
    assert ["branch for missing" in text for text in (named, bracketed, absent)] == [False, False, True]
