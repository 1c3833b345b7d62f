"""-O --metric log-loss."""

import re

import numpy as np
import pytest

import treegen
from tests.codegen.programs import csv_text
from tests.codegen.test_microcontrollers import ARM, sizes
from tests.model.test_probabilities import rare
from tests.support import GOLF, mixed
from treegen.model.probabilities import shrunk

OPTIONS = {"optimize": True, "metric": "log-loss"}


@pytest.mark.parametrize("make", [rare, mixed], ids=["two classes", "three"])
def test_it_has_better_probabilities_than_a_tree_for_answers_and_says_how_good(folder, make):
    rows, new = make(2000), make(20_000, seed=1)
    model = treegen.build(rows, **OPTIONS)
    result = model.evaluate(new)
    assert result.log_loss < treegen.build(rows, optimize=True).evaluate(new).log_loss
    assert model.curve.chosen.score == pytest.approx(result.log_loss, rel=0.12)
    given = model.predict_proba(new)
    assert 0 < given.min() < given.max() < 1
    assert given.max(axis=1).mean() == pytest.approx(result.accuracy, abs=0.04)
    assert (np.array(model.classes)[given.argmax(axis=1)] == model.predict(new)).all()
    model.save("m.json")
    assert (treegen.load("m.json").predict_proba(new) == given).all()


@pytest.mark.parametrize("seed", range(3))
def test_noise_gets_the_shares_of_the_classes(seed):
    rows = mixed(600, seed) | {"y": np.random.default_rng(seed + 20).random(600) < 0.3}
    model = treegen.build(rows, **OPTIONS)
    assert model.n_leaves == 1
    assert model.predict_proba(rows)[0, 1] == pytest.approx(rows["y"].mean())


def test_a_leaf_moves_towards_its_parent():
    tree = shrunk(treegen.build({"x": [1, 1, 2, 2, 2, 2, 3, 3], "y": list("aabbbbaa")}).tree, 4)
    middle = (4 + 4 * 0.5) / (6 + 4)
    assert tree.value[:, 1] == pytest.approx([0.5, 2 / 6, middle, (4 + 4 * middle) / 8, 4 * middle / 6])


def test_costs_decide_only_the_answers():
    rows = rare(2000)
    plain, costly = (treegen.build(rows, cost=cost, **OPTIONS) for cost in (None, {(True, False): 9}))
    assert (costly.predict_proba(rows) == plain.predict_proba(rows)).all()
    assert (costly.predict(rows) == (plain.predict_proba(rows)[:, 1] > 0.1)).all()


def test_the_budget_counts_the_probabilities_and_the_views_show_them(run, write):
    write(csv_text(rare(3000)), "model.csv")
    options = ["--metric", "log-loss", "--max-bytes", 900, "--number", "float", "--proba"]
    result = run("build", "model.csv", *options, "--emit", "c", "-o", "m.json", "-o", "m.rules")
    stated = int(re.search(r"at most (\d+) bytes.* --proba", result.stderr)[1])
    assert 450 < sizes([*ARM, "-Wl,-u,model_predict_proba"], result.stdout)[0] <= stated <= 900
    assert "log loss about" in result.stderr
    assert "probability of True" in run("compile", "m.json", "--emit", "rules").stdout
    assert re.search(r"→ False \d\d%", run("compile", "m.json").stdout)
    assert "On new rows: log loss" in run("compile", "m.json", "--emit", "html").stdout


def test_an_ensemble_serves_it():
    rows, new = rare(2000), rare(20_000, seed=1)
    model = treegen.build(rows, ensemble=True, metric="log-loss")
    assert model.evaluate(new).log_loss < treegen.build(rows, **OPTIONS).evaluate(new).log_loss
    assert model.curve.chosen.score == pytest.approx(model.evaluate(new).log_loss, rel=0.08)


@pytest.mark.parametrize("other", ["--class-weight balanced", "--prune f1", "--min-precision 0.5"])
def test_what_would_undo_it_is_refused(run, other):
    message = run("build", GOLF, "-O", "--metric", "log-loss", *other.split(), status=2).stderr
    assert other.split()[0] in message
