"""Probabilities describe the rows as they are, and their scores are those of scikit-learn."""

import csv
import json
import re

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

import treegen
from tests.codegen.programs import csv_text
from tests.ensembles import additive, grown
from tests.support import PENGUINS, mixed


def rare(rows, seed=0):
    data = additive(rows, 0, seed)
    return data | {"y": data["y"] + 2 * np.random.default_rng(seed + 9).normal(size=rows) > 3.3}


@pytest.mark.parametrize("recipe", [{"max_depth": 3}, {"optimize": True}, {"ensemble": True}, {"prune": "f1"}], ids=str)
@pytest.mark.parametrize("weights", ["balanced", {True: 9}], ids=str)
def test_class_weights_move_the_answers_and_not_the_probabilities(folder, recipe, weights):
    new = rare(10_000, seed=1)
    model = treegen.build(rare(2000), class_weight=weights, **recipe)
    assert model.predict_proba(new)[:, 1].mean() == pytest.approx(new["y"].mean(), abs=0.03)
    assert (
        "prune" in recipe or model.predict(new).mean() > 1.3 * treegen.build(rare(2000), **recipe).predict(new).mean()
    )
    model.save("m.json")
    assert (treegen.load("m.json").predict_proba(new) == model.predict_proba(new)).all()


def test_a_class_of_weight_zero_keeps_its_share():
    rows = mixed(600)
    model = treegen.build(rows, class_weight={1: 0}, max_depth=2)
    assert 1 not in model.predict(rows)
    assert model.predict_proba(rows).mean(axis=0) == pytest.approx(np.bincount(rows["y"]) / 600)


def test_the_held_out_scores_of_a_weighted_search_are_of_the_real_probabilities():
    model = treegen.build(rare(3000), class_weight="balanced", optimize=True)
    expected = model.saved.record.search.probabilities.brier
    assert expected == pytest.approx(model.evaluate(rare(10_000, seed=1)).brier, rel=0.15)


@pytest.mark.parametrize("name", ["tree", "full tree", "tree of classes", "two classes", "classes"])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_scores_are_those_of_scikit_learn(name, is_weighted):
    classes = 2 if name in ("tree", "full tree", "two classes") else 4
    new = additive(700, classes, seed=1)
    weights = np.ones(700)
    if "tree" in name:
        rows = additive(500, classes) | {"w": np.ones(500)}
        model = treegen.build(rows, target="y", weight="w", max_depth=None if "full" in name else 4)
        weights = np.random.default_rng(0).random(700) if is_weighted else weights
    else:
        model = grown(name)
    result = model.evaluate(new | {"w": weights})
    given = model.predict_proba(new)
    given = given[:, 1] if classes == 2 else given
    same = {"sample_weight": weights}
    assert result.auc == pytest.approx(metrics.roc_auc_score(new["y"], given, multi_class="ovr", **same))
    assert result.log_loss == pytest.approx(metrics.log_loss(new["y"], given, **same))
    assert result.brier == pytest.approx(metrics.brier_score_loss(new["y"], given, **same))


def test_rows_of_one_class_or_of_a_new_one():
    model = treegen.build({"x": [1, 2], "y": ["a", "b"]})
    assert model.evaluate({"x": [1, 1], "y": ["a", "a"]}).auc is None
    result = model.evaluate({"x": [1, 2], "y": ["a", "c"]})
    assert (result.brier, result.log_loss) == pytest.approx((1, 18.02), abs=0.01)


def test_the_curves_are_those_of_scikit_learn():
    rows, new = additive(1000, 2), additive(3000, 2, seed=1)
    model = treegen.build(rows, min_leaf=37).prune(new, metric="accuracy")
    curves = json.loads(model.emit("json"))["record"]
    given = model.predict_proba(new)[:, 1]
    observed, expected = calibration_curve(new["y"], given, n_bins=10)
    assert np.array(curves["calibration"])[:, :2] == pytest.approx(np.column_stack([expected, observed]), abs=1e-4)
    precisions, recalls, _ = metrics.precision_recall_curve(new["y"], given)
    exact = set(zip(recalls.round(4).tolist(), precisions.round(4).tolist(), strict=True))
    assert len(curves["precision_recall"]) > 5
    assert set(map(tuple, curves["precision_recall"])) <= exact
    assert model.emit("html").count("came true for") == len(observed)


def test_cross_validation_finds_no_skill_in_noise(run, write):
    write(csv_text(additive(2000, 2) | {"y": np.random.default_rng(7).integers(2, size=2000)}))
    summary = run("build", "data.csv", "--max-depth", 3, "--cv", 5).stderr
    auc, log_loss = map(float, re.search(r"AUC ([\d.]+), log loss ([\d.]+), Brier score 0\.25", summary).groups())
    assert abs(auc - 0.5) < 0.04
    assert log_loss > np.log(2)


def test_the_scored_table_has_the_probability_of_the_positive_class(run, write):
    write("x,y\n1,no\n1,no\n1,no\n1,yes\n2,yes\n")
    run("build", "data.csv", "-o", "m.json")
    rows = list(csv.reader(run("predict", "m.json", "data.csv", "-o", "-").stdout.splitlines()))
    assert rows[0][2:] == ["prediction", "probability", "probability_yes", "leaf"]
    assert rows[1][2:] == ["no", "0.75", "0.25", "1"]


def test_proba_on_a_pure_tree_points_to_the_option_for_probabilities(run):
    assert "-O --metric log-loss" in run("build", PENGUINS, "--proba", "-o", "m.py", "-o", "m.json").stderr
    assert "-O --metric log-loss" in run("predict", "m.json", PENGUINS, "--proba").stderr
    assert "log-loss" not in run("build", PENGUINS, "--proba", "--max-depth", 1, "--emit", "c").stderr
