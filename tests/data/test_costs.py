"""--cost, against the expected cost worked out by hand and against every pruning."""

import itertools
import json

import numpy as np
import pytest

import treegen
from tests.codegen.programs import csv_text
from tests.ensembles import additive
from tests.support import GOLF, mixed
from treegen.sklearn import TreeClassifier

COSTS = {(0, 2): 9, (2, 0): 4, (1, 0): 0.25, (2, 1): 2.5}
MATRIX = np.array([[0, 1, 9], [0.25, 0, 1], [4, 2.5, 0]])


def mean_cost(model, rows, matrix=MATRIX):
    return matrix[rows["y"], model.predict(rows).astype(int)].mean()


def noisy(rows, seed=0):
    data = additive(rows, 0, seed)
    return data | {"y": (data["y"] + 2 * np.random.default_rng(seed + 9).normal(size=rows) > 2).astype(int)}


@pytest.mark.parametrize("recipe", [{"max_depth": 3}, {"min_leaf": 15}, {"optimize": True}], ids=str)
def test_each_leaf_gives_the_least_expected_cost_and_the_real_shares(recipe):
    rows = mixed(800)
    model = treegen.build(rows, cost=COSTS, **recipe)
    leaves = model.apply(rows)
    for leaf in set(leaves):
        here = leaves == leaf
        counts = np.bincount(rows["y"][here], minlength=3)
        assert counts.sum() >= recipe.get("min_leaf", 1)
        assert (counts @ MATRIX)[model.predict(rows)[here][0]] == pytest.approx((counts @ MATRIX).min())
        assert model.predict_proba(rows)[here][0] == pytest.approx(counts / counts.sum())
        assert model.tree.counts[leaf].tolist() == counts.tolist()


def test_growth_weights_each_class_by_its_mistakes():
    rows = mixed(500)
    weighted = treegen.build(rows, class_weight=dict(enumerate(MATRIX.sum(axis=1))), max_depth=4)
    assert (treegen.build(rows, cost=COSTS, max_depth=4).apply(rows) == weighted.apply(rows)).all()


@pytest.mark.parametrize("seed", range(5))
def test_pruning_finds_the_least_cost_of_all_prunings(seed):
    model, new = treegen.build(mixed(300, seed), cost=COSTS, max_leaves=9), mixed(200, seed + 50)
    tree, paths = model.tree, model.paths(new)
    inner = np.flatnonzero(~tree.is_leaf).tolist()

    def cost(cut):
        ends = [next((node for node in path if node in cut), path[-1]) for path in paths]
        return MATRIX[new["y"], tree.output[ends]].mean()

    cuts = (set(itertools.compress(inner, marks)) for marks in itertools.product([0, 1], repeat=len(inner)))
    assert mean_cost(model.prune(new), new) == pytest.approx(min(map(cost, cuts)))


@pytest.mark.parametrize("recipe", [{"optimize": True}, {"ensemble": True}, {"prune": "accuracy"}], ids=str)
def test_new_rows_cost_less_and_about_what_is_estimated(recipe):
    rows, new = noisy(3000), noisy(20_000, seed=1)
    matrix = np.array([[0, 1], [5, 0]])
    model = treegen.build(rows, cost="1:0=5", **recipe)
    assert mean_cost(model, new, matrix) < 0.9 * mean_cost(treegen.build(rows, **recipe), new, matrix)
    assert model.saved.record.curve is None or model.saved.record.curve.metric == "cost"
    assert "prune" in recipe or model.curve.chosen.score == pytest.approx(mean_cost(model, new, matrix), rel=0.15)
    assert model.predict_proba(new)[:, 1].mean() == pytest.approx(new["y"].mean(), abs=0.03)


def test_the_search_minds_which_mistake_is_made():
    rows, new = mixed(3000), mixed(20_000, seed=1)
    matrix = np.array([[0, 1, 20], [1, 0, 1], [20, 1, 0]])
    by_class = treegen.build(rows, class_weight=dict(enumerate(matrix.sum(axis=1))), optimize=True)
    model = treegen.build(rows, cost=["0:2=20", "2:0=20"], optimize=True)
    assert mean_cost(model, new, matrix) < 0.5 * mean_cost(by_class, new, matrix)


def test_the_cost_is_saved_and_reported_beside_the_best_constant(run, write):
    rows = mixed(400)
    write(csv_text(rows))
    options = [f"--cost={actual}:{predicted}={cost}" for (actual, predicted), cost in COSTS.items()]
    summary = run("build", "data.csv", *options, "--max-depth", 2, "--cv", 4, "-o", "m.json").stderr
    best_constant = MATRIX[rows["y"]].mean(axis=0).min()
    assert f"mean cost {best_constant:.4f}, by always giving the cheapest answer" in summary
    result = json.loads(run("evaluate", "m.json", "data.csv", "--json").stdout)
    assert result["cost"] == pytest.approx(mean_cost(treegen.load("m.json"), rows))
    assert result["baseline_cost"] == pytest.approx(best_constant)
    assert f"best constant answer: {best_constant:.4f}" in run("evaluate", "m.json", "data.csv").stdout
    assert "On new rows: mean cost" in run("compile", "m.json", "--emit", "html").stdout


def test_a_class_that_training_never_saw_costs_1():
    model = treegen.build({"x": [1, 2], "y": ["a", "b"]}, cost="a:b=7")
    assert model.evaluate({"x": [2, 1], "y": ["a", "new"]}).cost == 4


@pytest.mark.parametrize(
    ("labels", "cost"),
    [
        (["10:30", "a=b"], "10:30:a=b=9"),
        (["<=50K", ">50K"], "<=50K:>50K=9"),
        (["a", "b:c", "a:b", "c"], '"a":"b:c"=9'),
        (["a", "b:c", "a:b", "c"], {("a", "b:c"): 9}),
        (["Bad", "good"], "bad : good = 9"),
    ],
)
def test_labels_may_hold_the_signs(labels, cost):
    model = treegen.build({"x": [0] * len(labels), "y": labels}, target="y", task="classify", cost=cost)
    assert json.loads(model.emit("json"))["target"]["costs"] == [[*labels[:2], 9]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--cost no=5", "takes ACTUAL:PREDICTED=C"),
        ("--cost no:yes=-1", "takes ACTUAL:PREDICTED=C"),
        ("--cost no:yess=5", "did you mean 'yes'"),
        ("--cost no:no=5", "right answer"),
        ("--cost no:no=0 --cost no:yes=5 --class-weight balanced", "leave out --class-weight"),
        ("--cost no:yes=0", "free"),
        ("--cost no:yes=5 --cost no:yes=6", "two costs"),
        ("--cost no:yes=5 -O --metric f1", "leave out --metric f1"),
        ("--cost no:yes=5 -O --min-precision 0.5", "leave out --min-precision"),
        ("--cost no:yes=5 --prune f1", "--prune accuracy"),
        ("--cost no:yes=5 --shortest", "leave out --cost"),
        ("--cost rain:sunny=5 --target outlook --ensemble", "--ensemble serves only"),
    ],
)
def test_what_makes_no_sense_is_refused(run, options, message):
    assert message in run("build", GOLF, *options.split(), status=1 if "mean" in message else 2).stderr


def test_an_ambiguous_pair_and_a_number_are_refused():
    with pytest.raises(treegen.OptionError, match="two ways"):
        treegen.build({"x": [0] * 4, "y": ["a", "b:c", "a:b", "c"]}, target="y", cost="a:b:c=2")
    with pytest.raises(treegen.DataError, match="--cost needs classes"):
        treegen.build(mixed(50, classes=0), cost="a:b=2")


def test_the_estimator_takes_costs():
    x, y = np.zeros((4, 1)), ["good", "good", "good", "bad"]
    assert TreeClassifier(cost={("bad", "good"): 5}).fit(x, y).predict(x)[0] == "bad"
