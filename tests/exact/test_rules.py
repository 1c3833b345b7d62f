"""Rule tables, against a direct reading of the rules on every input."""

import pickle
import re
from itertools import product
from unittest import mock

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import treegen
from tests.exact.test_shortest import brute_force
from tests.support import ROOT

SHIPPING = ROOT / "datasets" / "shipping.csv"


def fitting(rules, row):
    return [rule for rule in rules if all(cell in ("-", value) for cell, value in zip(rule[:-1], row, strict=True))]


def frame(rules):
    return {f"x{i}": list(cells) for i, cells in enumerate(zip(*rules, strict=True))}


def domain(rules):
    columns = [set(cells) for cells in list(zip(*rules, strict=True))[:-1]]
    if len(columns) > 1 and set() < set.union(*columns) - {"-"} <= {"0", "1"}:
        return [["0", "1"]] * len(columns)
    return [["0", "1"] if cells in ({"0", "-"}, {"1", "-"}) else sorted(cells - {"-"}) or ["any"] for cells in columns]


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    pools = [["01", "pq", "pqr", "2345"][kind] for kind in rng.integers(4, size=rng.integers(1, 5))]
    wild = rng.choice([0.2, 0.5, 0.7])
    return [
        (
            *("-" if rng.random() < wild else str(rng.choice(list(pool))) for pool in pools),
            str(rng.choice(list("AAB" + "C" * (len(pools) % 2)))),
        )
        for _ in range(rng.integers(1, 9))
    ]


@pytest.mark.parametrize("default", [None, "A", "Z"])
@pytest.mark.parametrize("first_match", [False, True])
@given(rules=tables(), shortest=st.booleans(), few=st.sampled_from([0, 40_000]))
def test_every_input_gets_the_answer_of_the_rules(first_match, default, rules, shortest, few):
    def build():
        with mock.patch("treegen.exact.from_rules._FEW_INPUTS", few):
            return treegen.build(
                frame(rules), dont_care="-", first_match=first_match, default=default, shortest=shortest
            )

    def answers(pools):
        found = {row: fitting(rules, row) for row in product(*pools)}
        return {row: own[0][-1] if own else default for row, own in found.items() if own or default}

    pools = domain(rules)
    found = {row: fitting(rules, row) for row in product(*pools)}
    if not first_match and any(len({rule[-1] for rule in own}) > 1 for own in found.values()):
        with pytest.raises(treegen.DataError, match="--first-match") as error:
            build()
        one, other = (rules[int(row) - 1] for row in re.findall(r"row (\d+)", str(error.value)))
        named = dict(re.findall(r"x(\d) = (\w+)", str(error.value)))
        assert one[-1] != other[-1]
        assert fitting([one, other], [named.get(str(i), pool[0]) for i, pool in enumerate(pools)]) == [one, other]
    elif not default and (gaps := sum(not own for own in found.values())):
        with pytest.raises(treegen.DataError, match=f"no rule covers {gaps} of {len(found)} input"):
            build()
    else:
        model, wider = build(), [pool if pool == ["0", "1"] else [*pool, "new"] for pool in pools]
        wanted = answers(wider)
        assert model.predict(frame([(*row, "") for row in wanted])).tolist() == list(wanted.values())
        assert model.tree.weight[0] == len(found)
        treegen.model.serialize.read.from_json("m", model.emit("json").encode())
        if shortest and (default or not first_match) and len(wanted) < 130:
            rows = answers(wider if default else pools)
            third = {*answers([[*pool, "new"] for pool in pools]).values()} > {*wanted.values()}
            assume(not third or all(column.kind == "number" for column in model.tree.schema.columns))
            assert model.proof.proved
            assert (model.n_leaves, model.depth) == brute_force((*row, label) for row, label in rows.items())


def test_many_columns_are_not_expanded():
    rng, boxes = np.random.default_rng(0), [["-"] * 40]
    while len(boxes) < 200:
        box = boxes.pop(rng.integers(len(boxes)))
        column = rng.choice([i for i, cell in enumerate(box) if cell == "-"])
        boxes += [[*box[:column], bit, *box[column + 1 :]] for bit in "01"]
    rules = [(*box, f"k{rng.integers(5)}") for box in boxes]
    model, rows = treegen.build(frame(rules), dont_care="-"), rng.choice(["0", "1"], (2000, 41))
    assert model.n_leaves <= 200
    assert model.predict(frame(rows)).tolist() == [fitting(rules, row[:-1])[0][-1] for row in rows]


def test_rules_that_no_small_tree_can_hold_are_refused():
    rules = [(*("1" if column // 2 == rule else "-" for column in range(40)), "hit") for rule in range(20)]
    with pytest.raises(treegen.DataError, match="need over 10,000 leaves"):
        treegen.build(frame(rules), dont_care="-", default="miss")


def test_a_table_that_looks_like_rules_stops_until_it_is_explained(run):
    message = run("build", SHIPPING, status=1).stderr
    assert all(words in message for words in ("line 5", "--dont-care '-'", "--literal", "--missing '-'"))
    assert "8 rows" in run("build", SHIPPING, "--literal").stderr
    assert "8 rows" in run("build", SHIPPING, "--missing", "-").stderr
    assert "all 24 inputs" in run("build", SHIPPING, "--dont-care", "-", "-o", "m.json").stderr
    assert run("predict", "m.json", SHIPPING).stdout.split() == [
        line.split(",")[-1] for line in SHIPPING.read_text().split()[1:]
    ]
    run("verify", "m.json", "--emit", "c")


@pytest.mark.parametrize(
    "text", ["a,b,y\n+,-,1\n-,+,0\n-,-,1\n", "a,b,y\nx,-,p\ny,z,q\nx,z,q\n", "one,two,y\nA+,-,p\n-,+,q\n+,B,q\n"]
)
def test_real_dashes_build_as_usual(run, write, text):
    assert "reproduces 3 of 3" in run("build", write(text)).stderr


def test_rules_as_people_type_them(run, write):
    clean = run("build", write("zone,fast,fee\n1,yes,9\n2.5,-,4\n"), "--dont-care", "-", "--default", "0").stdout
    typed = "Priority;zone;fast;Comment;fee\n1; 1.0 ;yes;why not;9\n2;2.50;–;;4\n"
    assert run("build", write(typed), "--dont-care", "-", "--default", "0").stdout == clean
    assert "--dont-care '*'" in run("build", write("a,b,y\nx,-,p\n*,z,p\n"), "--dont-care", "-", status=1).stderr
    assert "line 3, column 'a'" in run("build", write("a,b,y\nx,-,p\n,z,p\n"), "--dont-care", "-", status=1).stderr
    run("build", "data.csv", "--dont-care", "-", "--dont-care", "")


def test_a_lone_yes_implies_a_no_and_unknown_values_go_with_it(notes):
    rules = {"vip": ["Yes", "-", "Yes"], "y": ["gold", "plain", "never"]}
    model = treegen.build(rules, dont_care="-", first_match=True)
    assert model.predict({"vip": ["Yes", "No", "maybe", None]}).tolist() == ["gold", "plain", "plain", "plain"]
    assert "row 3 never applies, since row 1" in notes()


def test_a_catch_all_after_0_and_1_is_for_other_numbers(notes):
    model = treegen.build({"kids": [0, 1, "-"], "y": ["none", "single", "family"]}, dont_care="-", first_match=True)
    assert model.predict({"kids": [0, 1.0, 2]}).tolist() == ["none", "single", "family"]
    treegen.build(frame(["0-a", "1-b", "--c"]), dont_care="-", first_match=True)
    assert "no input gets the answer of row 3" in notes()


@pytest.mark.parametrize(("labels", "default"), [([True, True], False), ([1, 2], 0), (["a", "c"], "b")])
def test_the_default_has_the_type_of_the_labels(labels, default):
    (answer,) = treegen.build({"x": ["u", "v"], "y": labels}, default=default).predict({"x": ["w"]}).tolist()
    assert (answer, type(answer)) == (default, type(default))


def test_numbers_are_matched_and_defaults_read_however_they_are_written(run, write):
    run("build", write("kg;price;comment\n0.5;1.250,00;dear\n1;7,50;\n"), "--default", "1.500", "-o", "m.json")
    assert run("predict", "m.json", write("kg,z\n0.50,a\n1.0,a\n2,a\n")).stdout.split() == ["1250", "7.5", "1500"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("zone,price\nA,4.9\nB,n/a\n-,20.5\n", "line 3, column 'price': this rule has no answer"),
        ("one,two,out\n0,-,0\n1,0,1\n1,1,-\n", "line 4, column 'out': an answer cannot be left open"),
        ("zone,fee\nA,low\nnone,high\n", "line 3, column 'zone': a rule cannot ask for a missing value"),
        ("A,-,x\nB,small,y\nB,large,z\n", "give --no-header"),
    ],
)
def test_a_rule_is_never_dropped(run, write, text, message):
    assert (
        message in run("build", write(text), "--dont-care", "-", "--first-match", "--missing", "none", status=1).stderr
    )


def test_a_tariff_with_prices_and_a_default(notes):
    table = pickle.loads(
        pickle.dumps(
            treegen.read({"zone": [2, 3, 3], "kg": ["*", 5, 9], "fee": [1.5, 2.5, 4]}, dont_care="*", numeric="kg")
        )
    )
    model = treegen.build(table, default=99)
    assert model.predict({"zone": [2, 3, 3, 7], "kg": [70, 6, 8, 5]}).tolist() == [1.5, 2.5, 4, 99]
    assert "no rule covers" not in notes()


def test_a_default_alone_fills_a_partial_table(run, write):
    result = run("build", write("a,b,y\n0,0,7\n1,1,3\n0,1,7\n"), "--default", "5", "-o", "m.json")
    assert "no rule covers 1 of 4 inputs, which get the default '5': (a = 1, b = 0)" in result.stderr
    assert treegen.load("m.json").classes == ["3", "5", "7"]
    assert run("predict", "m.json", write("a,b\n1,0\n1,1\n")).stdout == "5\n3\n"
    assert "leave out --max-depth" in run("build", SHIPPING, "--dont-care", "-", "--max-depth", "2", status=2).stderr


@pytest.mark.parametrize(
    "cell",
    ["<18", ">= 65", "≥ 6.5", "18-65", "18 – 65", "18 to 65", "65+", "[18..65)", "(0, 5]", "$5-$10", "0-5 kg", "not(4)",
     "under 18", "65 or more", "< 2024-01-01", "age>=18", "1 000-2 000"],
)  # fmt: skip
def test_a_range_is_not_taken_for_a_name(run, write, cell):
    path = write(f'age,member,fare\n7,no,full\n"{cell}",no,child\n-,yes,free\n')
    message = run("build", path, "--dont-care", "-", "--shortest", status=1).stderr
    assert f"line 3, column 'age': '{cell}' looks like a range" in message
    assert treegen.build(path, dont_care="-", category="age").predict({"age": cell, "member": "no"}) == ["child"]


@pytest.mark.parametrize("cell", ["2024-01-15", "-5", "1e-3", "A-1", "B+", "1.2.3", "555-12-3456", "overseas"])
def test_other_cells_with_digits_and_signs_are_names(write, cell):
    model = treegen.build(write(f"code,member,fare\nx,no,full\n{cell},no,child\n-,yes,free\n"), dont_care="-")
    assert model.predict({"code": cell, "member": "no"}) == ["child"]


def test_examples_keep_ranges_as_categories_unless_they_are_to_be_proved(run, write):
    path = write("age,fare\n<18,child\n18-65,full\n")
    assert treegen.build(path).predict({"age": "<18"}) == ["child"]
    assert "'<18' looks like a range" in run("build", path, "--shortest", status=1).stderr
    assert "proved" in run("build", path, "--shortest", "--category", "age").stderr
