"""--increasing and --decreasing, against every input of a grid and against a general solver."""

import itertools
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls

import treegen
from tests.codegen.programs import need
from tests.support import GOLF, PENGUINS
from treegen.model.isotonic import isotonic
from treegen.model.monotone import broken_direction
from treegen.sklearn import TreeClassifier, TreeRegressor

LEVELS = np.arange(-0.5, 6, 0.5)
AXES = {"up": LEVELS, "down": LEVELS, "free": LEVELS, "kind": ["p", "q", "r", "new"]}
DIRECTIONS = {"increasing": "up", "decreasing": "down"}


def examples(rows, seed, task="classify"):
    """Both columns mostly go their way, with a bump against it, noise and missing values."""
    rng = np.random.default_rng(seed)
    data = {name: rng.integers(6, size=rows).astype(float) for name in ("up", "down", "free")}
    data["kind"] = rng.choice(np.array(["p", "q", "r", None]), rows)
    score = data["up"] - data["down"] - 4 * (data["up"] == 4) + 3 * np.sin(2 * data["free"]) + 2 * (data["kind"] == "q")
    score += rng.normal(size=rows) * 1.5
    for name in ("up", "free"):
        data[name][rng.random(rows) < 0.1] = np.nan
    return data | {"y": score if task == "regress" else np.where(score > 0, "yes", "no")}


def worst_step(model):
    """Over every input, the largest move against a direction: of the number, or of the probability and the answer."""
    axes = [[*values, None] for values in AXES.values()]
    grid = dict(zip(AXES, map(list, zip(*itertools.product(*axes), strict=True)), strict=True))
    figures = [model.predict(grid)]
    if model.classes:
        figures = [figures[0] == model.positive, model.predict_proba(grid)[:, model.classes.index(model.positive)]]
    cube = np.array(figures, float).reshape(-1, *map(len, axes))
    return max(-np.diff(cube[:, :-1], axis=1).min(), np.diff(cube[:, :, :-1], axis=2).max())


@given(st.integers(0, 2**32))
def test_isotonic_regression_is_the_least_squares_solution(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(2, 14)
    pairs = np.sort(rng.integers(size, size=(rng.integers(1, 25), 2)))
    lower, upper = rng.permutation(size)[pairs].T
    values, weights = rng.integers(4, size=size) / 3, rng.integers(1, 9, size).astype(float)
    fitted = isotonic(values, weights, lower, upper)
    assert (fitted[lower] <= fitted[upper]).all()
    steps = (np.eye(size)[upper] - np.eye(size)[lower]).T / weights[:, None]  # the dual problem has no constraints
    forces, _ = nnls(steps * weights[:, None] ** 0.5, -values * weights**0.5)
    assert fitted == pytest.approx(values + steps @ forces, abs=1e-8)


@pytest.mark.parametrize("seed", range(40))
def test_the_check_finds_what_brute_force_does(seed):
    """One leaf of a monotone tree gets another number, which may or may not break a direction."""
    rng = np.random.default_rng(seed)
    recipe = [{"criterion": "random", "seed": seed}, {"multiway": True}, {}][seed % 3]
    model = treegen.build(examples(80, seed, "regress"), max_leaves=25, **DIRECTIONS, **recipe)
    found = set()
    for leaf in rng.choice(np.flatnonzero(model.tree.is_leaf), 4):
        outputs = model.tree.output.copy()
        outputs[leaf] += rng.normal() * 2
        changed = treegen.Model(replace(model.saved, predictor=model.tree.with_outputs(outputs)))
        found.add(bool(broken_direction(changed.tree)) == (worst_step(changed) > 0))
    assert found == {True}


RECIPES = [
    {},
    {"criterion": "random"},
    {"multiway": True, "min_leaf": 3},
    {"prune": "accuracy"},
    {"optimize": True},
    {"max_bytes": 400},
    {"ensemble": True},
    {"ensemble": True, "max_bytes": 700},
]
FOR_CLASSES = [
    {"positive": "no", "increasing": "down", "decreasing": "up"},
    {"class_weight": {"yes": 4}, "min_leaf": 4},
    {"cost": "yes:no=3", "prune": "accuracy"},
    {"prune": "f1"},
    {"optimize": True, "metric": "f1", "class_weight": "balanced"},
    {"optimize": True, "metric": "log-loss"},
    {"optimize": True, "min_precision": 0.7},
]
FOR_NUMBERS = [{"scale": {"y": 1, "up": 1}}, {"scale": {"y": 1}, "ensemble": True}]


@pytest.mark.parametrize(
    ("task", "recipe"),
    [("classify", each) for each in RECIPES + FOR_CLASSES] + [("regress", each) for each in RECIPES + FOR_NUMBERS],
    ids=str,
)
def test_the_directions_hold_for_every_input(folder, task, recipe):
    rows = examples(700, 0, task)
    model = treegen.build(rows, **DIRECTIONS | recipe)
    model.save("m.json")
    model = treegen.load("m.json")
    assert model.n_leaves > 3
    if "positive" in recipe:
        model = treegen.Model(replace(model.saved, positive=1))
    assert worst_step(model) <= 0
    if recipe.get("metric") == "log-loss" and not model.is_ensemble:
        with pytest.raises(treegen.OptionError, match="would undo --metric log-loss"):
            model.prune(rows)
    elif not model.is_ensemble:
        assert worst_step(model.prune(examples(100, 1, task), metric="accuracy")) <= 0
    if not recipe or recipe == {"ensemble": True}:
        assert worst_step(treegen.build(rows, **recipe)) > 0
        assert model.is_ensemble == bool(recipe)


def test_a_tree_that_is_in_order_already_is_kept_whole():
    """Bounds on whole subtrees would flatten this one, in which each side of `x` has a low and a high leaf."""
    rows = {"x": [0, 0, 1, 1], "z": [0, 1, 0, 1], "y": [0.0, 6.5, 5.5, 8.5]}
    for order in (["x", "z", "y"], ["z", "x", "y"]):
        model = treegen.build({name: rows[name] for name in order}, increasing="x", task="regress", criterion="random")
        assert model.predict(rows).tolist() == rows["y"]


def test_verify_checks_the_directions(run, write):
    need("cc")
    run("build", PENGUINS, "--target", "bill_length_mm", "--increasing", "flipper_length_mm", "-o", "m.json")
    assert "keeps the direction of 1 column for every input" in run("verify", "m.json", "--emit", "c").stdout
    document = json.loads(treegen.load("m.json").emit("json"))
    next(column for column in document["columns"] if "direction" in column)["direction"] = -1
    changed = write(json.dumps(document), "changed.json")
    assert "against the direction of 'flipper_length_mm'" in run("verify", changed, "--emit", "c", status=1).stdout


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--target sex --increasing year --decreasing YEAR", 2, "both --increasing and --decreasing"),
        ("--target sex --increasing yaer", 1, "did you mean 'year'"),
        ("--target sex --increasing island", 1, "--order"),
        ("--target sex --increasing sex", 1, "no input"),
        ("--target sex --decreasing year --ignore year", 1, "no input"),
        ("--target species --decreasing year", 1, "two classes or a number"),
        ("--target sex --decreasing year --shortest", 2, "leave out --decreasing"),
    ],
)
def test_what_makes_no_sense_is_refused(run, options, status, message):
    assert message in run("build", PENGUINS, *options.split(), status=status).stderr


def test_rules_refuse_it(run):
    assert "leave out --increasing" in run("build", GOLF, "--dont-care", "-", "--increasing", "wind", status=2).stderr


@pytest.mark.parametrize("rare", [0, 1])
def test_monotonic_cst_speaks_of_the_second_class(rare):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 2))
    score = x[:, 0] + rng.normal(size=300)
    line = np.column_stack([np.linspace(-3, 3, 99), np.zeros(99)])
    labels = np.where(score > (1 if rare else -1), "b", "a")
    steps = np.diff(TreeClassifier(monotonic_cst=[1, 0], min_leaf=5).fit(x, labels).predict_proba(line)[:, 1])
    assert steps.min() == 0 < steps.max()
    steps = np.diff(TreeRegressor(monotonic_cst={"x0": -1}).fit(x, -score).predict(line))
    assert steps.min() < 0 == steps.max()
    with pytest.raises(ValueError, match="each of the 2 columns"):
        TreeRegressor(monotonic_cst=[1]).fit(x, score)
    with pytest.raises(ValueError, match="'1', which is no column"):
        TreeRegressor(monotonic_cst={1: 1}).fit(x, score)
    steps = np.diff(TreeRegressor(monotonic_cst=pd.Series({"x1": 1, "x0": -1})).fit(x, -score).predict(line))
    assert steps.min() < 0 == steps.max()
