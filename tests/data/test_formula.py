"""--derive: the parser, the values, and how formulas go with the other features."""

import itertools
import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import treegen
from tests.codegen.cases import FORMULAS, for_formulas
from tests.support import GOLF, PENGUINS
from treegen.data.column import NumberColumn
from treegen.data.formula import evaluate
from treegen.data.formula_analysis import slope_of
from treegen.data.formula_parser import FormulaError, parse_formula
from treegen.sklearn import TreeRegressor

VALUES = [-3.0, -0.7, 0.0, 0.1, 1.0, 2.5]
TEXTS = st.recursive(
    st.sampled_from(["a", "b", "a", "2", "0.1", "-1.5"]),
    lambda part: st.builds(
        str.format,
        st.sampled_from(
            ["({} + {})", "({} - {})", "{} * {}", "{} / {}", "-{}", "abs({})", "min({}, {})", "max({}, {})"]
        ),
        part,
        part,
    ),
    max_leaves=6,
)


def parsed(text):
    return parse_formula(text, lambda name: ("ab".index(name), NumberColumn(name)))


def machines(rows, seed=0):
    rng = np.random.default_rng(seed)
    data = {"torque": rng.uniform(10, 70, rows).round(1), "rpm": rng.integers(1000, 3000, rows)}
    return data | {"fails": np.where(data["torque"] * data["rpm"] > 90_000, "yes", "no")}


@given(TEXTS)
def test_values_are_those_of_python_and_slopes_hold(text):
    try:
        formula = parsed(text)
    except FormulaError:
        return
    assert parsed(formula.text) == formula
    a, b = np.meshgrid(VALUES, VALUES, indexing="ij")
    results = evaluate(formula.expression, [a, b])
    for (i, one), (j, other) in itertools.product(enumerate(VALUES), repeat=2):
        try:
            assert results[i, j] == eval(text, {"a": one, "b": other})
        except ZeroDivisionError:
            assert math.isnan(results[i, j])
    if (slope := slope_of(formula.expression, 0)) is not None:
        assert (np.isnan(results) == np.isnan(results[0])).all()
        assert not (
            (np.diff(results, axis=0) * (slope or 1) < 0) | (np.diff(results, axis=0) * (slope or -1) < 0)
        ).any()


@given(st.text("ab1e.+-*/(),' \n\\_[]:=@j\0", max_size=12))
def test_any_text_is_a_formula_or_a_clear_error(text):
    try:
        treegen.read({"a": [1, 2], "b": [3, 0], "y": ["p", "q"]}, derive=f"f={text}")
    except treegen.OptionError as error:
        assert "--derive" in str(error)  # noqa: PT017


def test_callers_pass_only_the_operands(folder):
    new = machines(2000, seed=1)
    treegen.build(machines(500), derive="power = torque * rpm").save("m.json")
    model = treegen.load("m.json")
    assert (model.n_leaves, model.columns, model.importances["power"]) == (2, ["torque", "rpm"], 1)
    assert model.evaluate(new).accuracy > 0.99
    assert model.predict(np.column_stack([new["torque"], new["rpm"]])).tolist() == model.predict(new).tolist()
    module = {}
    exec(model.emit("python"), module)  # noqa: S102
    rows = [{"torque": 60, "rpm": "2000"}, {"torque": 10, "rpm": 2000, "power": 1e9}, {"torque": 60}]
    assert list(map(module["predict"], rows)) == model.predict(rows).tolist() == ["yes", "no", "no"]
    assert "power = torque * rpm, where torque = 60, rpm = 2000" in model.explain(rows, 1)
    for view in ("text", "rules", "svg", "dot", "mermaid", "html"):
        assert "formula" in model.emit(view), view


def test_the_tree_is_that_of_a_prepared_column():
    rows = machines(300) | {"fails": np.random.default_rng(0).integers(2, size=300)}
    prepared = {
        "torque": rows["torque"],
        "rpm": rows["rpm"],
        "f": rows["torque"] / rows["rpm"] - 0.1,
        "y": rows["fails"],
    }
    derived = treegen.build(rows, derive="f=torque / rpm - 0.1").tree
    assert np.array_equal(derived.threshold, treegen.build(prepared).tree.threshold, equal_nan=True)


def test_missing_operands_zero_divisors_and_dates():
    rows = {"a": [6, None, 6, -1], "b": [4, 1, 0, 2], "from": ["2024-02-27"] * 4, "To": ["2024-03-01 12:00"] * 4}
    derive = ["q = a / b", "low = MIN(q, 9)", "days = to - 'from'"]
    table = treegen.read(rows | {"y": list("abab")}, derive=derive, missing="a=-1")
    assert np.array_equal(table.values[-3:], [[1.5, *[np.nan] * 3]] * 2 + [[3.5] * 4], equal_nan=True)


@pytest.mark.parametrize("options", [{"ignore": ["torque", "rpm", "half"]}, {"only": "power"}])
@pytest.mark.parametrize("recipe", [{}, {"optimize": True, "cv": 2}, {"ensemble": True}, {"prune": "f1"}], ids=str)
def test_an_operand_that_is_left_out_is_passed_but_not_tested(options, recipe):
    rows = machines(400)
    rows["fails"][rows["rpm"] > 2700] = "yes"
    derive = ["half = torque / 2", "power = half * rpm"] if "ignore" in options else ["power = torque * rpm"]
    model = treegen.build(rows, derive=derive, **options, **recipe)
    assert model.columns == ["torque", "rpm"]
    assert [name for name, share in model.importances.items() if share] == ["power"]


def test_a_saved_model_opens_whole_and_a_damaged_formula_does_not(folder):
    model = treegen.build(for_formulas(), derive=FORMULAS, missing="n=-99")
    model.save("m.json")
    assert treegen.load("m.json").emit("c") == model.emit("c")
    document = json.loads(model.emit("json"))
    for formula in ("__import__('os')", "a * later", "kind + 1", "a +", 7):
        document["columns"][-1]["formula"] = formula
        Path("m.json").write_text(json.dumps(document))
        with pytest.raises(treegen.ModelError, match="formula"):
            treegen.load("m.json")


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("year", "takes NAME=FORMULA"),
        ("Year=year + 1", "column 'Year' already"),
        ("f=yaer + 1", "did you mean 'year'"),
        ("f=f + 1", "no column 'f'"),
        ("f=year ** 2", "'year ** 2' is not allowed"),
        ("f=year.real", "is not allowed"),
        ("f=open('x')", "is not allowed"),
        ("f=year if year else 1", "is not allowed"),
        ("f=True + year", "is not allowed"),
        ("f=body mass / 2", "quotes around a name"),
        ("f=min(year)", "two or more"),
        ("f=1 + 2", "names no column"),
        ("f=year / (2 - 2)", "always divides by zero"),
        ("f=year * 1e999", "too large"),
        ("f=island * 2", "holds categories"),
        ("f=body_mass_g / 1000", "uses the target"),
        ("f=" + "+".join(["year"] * 101), "shorten it"),
        ("f=" + "abs(" * 11 + "year" + ")" * 11, "shorten it"),
        ("f=" + "-" * 9000 + "year", "shorten it"),
    ],
    ids=lambda text: text[:30],
)
def test_what_is_not_allowed_is_refused(run, entry, message):
    options = ["--target", "body_mass_g", "--task", "regress", "--derive", entry]
    assert message in run("build", PENGUINS, *options, status=2).stderr


def test_formulas_that_double_and_dates_that_make_no_sense_are_refused(run):
    rows = for_formulas()
    with pytest.raises(treegen.OptionError, match="shorten it"):
        treegen.read(rows, derive=["f0=a", *(f"f{i + 1}=f{i} * f{i}" for i in range(60))])
    for text, message in (("end + start", "no meaning for a date"), ("end - 1", "no meaning"), ("end", "gives a date")):
        with pytest.raises(treegen.OptionError, match=message):
            treegen.read(rows, derive=f"f={text}")
    assert "leave out --derive" in run("build", GOLF, "--dont-care", "-", "--derive", "f=1", status=2).stderr


def test_a_direction_holds_through_a_formula_or_is_refused():
    rng = np.random.default_rng(0)
    rows = {"debt": rng.uniform(0, 9, 600), "income": rng.uniform(1, 9, 600)}
    rows["risk"] = rows["debt"] / rows["income"] + rng.normal(size=600)
    directions = {"increasing": "debt", "decreasing": "income"}
    model = treegen.build(rows, derive="load = max(debt, 0) / max(income, 1)", min_leaf=5, **directions)
    assert model.importances["load"] > 0.5
    debt, income = np.meshgrid(np.linspace(-2, 11, 90), np.linspace(-2, 11, 90), indexing="ij")
    answers = model.predict({"debt": debt.ravel(), "income": income.ravel()}).reshape(debt.shape)
    assert np.diff(answers, axis=0).min() >= 0 >= np.diff(answers, axis=1).max()
    with pytest.raises(treegen.OptionError, match="may rise or fall with 'debt'"):
        treegen.build(rows, derive="load = debt / income", **directions)
    with pytest.raises(treegen.OptionError, match="both ways"):
        treegen.build(rows, derive="both = debt + income", **directions)


def test_the_estimator_takes_formulas():
    x = pd.DataFrame(machines(200)).drop(columns="fails")
    estimator = TreeRegressor(derive={"power": "torque * rpm"}, max_leaves=8).fit(x, x["torque"] * x["rpm"])
    assert estimator.feature_importances_.tolist() == [0.5, 0.5]
    assert estimator.score(x, x["torque"] * x["rpm"]) > 0.95


def test_inspect_shows_them(run):
    shown = run("inspect", PENGUINS, "--derive", "f=year-2000", "--ignore", "year").stdout
    assert "= year - 2000" in shown
    assert "only in a formula" in shown


@pytest.mark.parametrize(("only", "tested"), [("f", {"f"}), ("a", {"g"})])
def test_only_leaves_out_other_formulas_if_it_names_one(only, tested):
    rows = {"a": [1, 2, 3, 4], "b": [1, 3, 1, 9], "y": list("pqpq")}
    tree = treegen.build(rows, derive=["f = a * 2", "g = b * 2"], only=only).tree
    assert {tree.schema.columns[each].name for each in tree.tested} == tested
