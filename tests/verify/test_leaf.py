"""--leaf: every language gives the number that the rules and the scored table have."""

import csv
import re
from pathlib import Path

import pytest

import treegen
from tests.codegen.cases import CASES
from tests.codegen.programs import GCC, check, need
from tests.ensembles import imported
from tests.support import GOLF, PENGUINS, mixed


@pytest.mark.parametrize("case", ["multiway", "regression", "one class", "deep"])
def test_every_language_gives_the_leaf(verify, case):
    data, options = CASES[case]
    model = treegen.build(data, **options)
    verdict = verify(model, leaf=True, proba=case == "multiway")
    assert verdict, str(verdict)
    assert verdict.leaves_covered == model.n_leaves


@pytest.mark.parametrize("number", ["double", "float"])
def test_a_table_keeps_the_leaves_that_share_an_answer(number):
    need("cc")
    model = treegen.build(mixed(400), min_leaf=20)
    assert model.emit("c").count("return MODEL_CLASS") < model.n_leaves
    verdict = model.verify("c", leaf=True, layout="table", number=number, batch=True)
    assert verdict, str(verdict)


def test_the_code_the_rules_and_the_scored_table_agree(run):
    run("build", PENGUINS, "--min-leaf", "9", "--leaf", "-o", "m.json", "-o", "m.py", "-o", "m.rules")
    run("predict", "m.json", PENGUINS, "-o", "scored.csv")
    module = {}
    exec(Path("m.py").read_text(), module)  # noqa: S102
    with open("scored.csv") as file:
        rows = list(csv.DictReader(file))
    assert [str(module["predict_leaf"](row)) for row in rows] == [row["leaf"] for row in rows]
    printed = run("predict", "m.json", PENGUINS, "--leaf").stdout.splitlines()
    assert printed == [f"{row['prediction']},{row['leaf']}" for row in rows]
    rules = re.findall(r"^ *(\d+)  (\w+) +(\d+) ", Path("m.rules").read_text(), re.MULTILINE)
    assert len(rules) > 5
    for leaf, label, support in rules:
        assert [row["prediction"] for row in rows if row["leaf"] == leaf] == [label] * int(support)


def test_a_caller_in_c_gets_the_leaf(run):
    need("gcc")
    run("build", GOLF, "--leaf", "-o", "golf.h")
    Path("use.c").write_text(
        '#include <stdio.h>\n#include "golf.h"\nint main(void) { golf_input day = {0};\n'
        'day.outlook = GOLF_OUTLOOK_OVERCAST; printf("%ld", golf_predict_leaf(&day)); return 0; }\n'
    )
    check(*GCC, "use.c", "-o", "use")
    assert re.search(rf"^ *{check('./use')} .* outlook is overcast$", treegen.build(GOLF).emit("rules"), re.MULTILINE)


def test_it_is_refused_where_there_is_no_one_leaf_or_no_code():
    with pytest.raises(treegen.OptionError, match="--leaf is for a single tree"):
        imported("lightgbm zeros").emit("python", leaf=True)
    with pytest.raises(treegen.OptionError, match="--leaf is for source code"):
        treegen.build(GOLF).emit("svg", leaf=True)
