"""`--ensemble`: what it gains, whether its estimate is honest, and its limits."""

import re

import numpy as np
import pytest

import treegen
from tests.ensembles import GROWN, additive, grown
from tests.support import GOLF, IRIS
from treegen.sklearn import TreeClassifier, TreeRegressor

pytestmark = pytest.mark.usefixtures("compiled")


@pytest.mark.parametrize("classes", [2, 4])
def test_it_beats_one_tree_on_new_rows_as_it_estimates(classes):
    new = additive(20_000, classes, seed=1)
    model = treegen.build(additive(1500, classes), max_bytes=1500, ensemble=True)
    accuracy = (model.predict(new) == new["y"]).mean()
    assert accuracy > treegen.build(additive(1500, classes), max_bytes=1500).evaluate(new).accuracy + 0.03
    assert model.curve.chosen.score == pytest.approx(accuracy, abs=0.03)
    assert model.predict_proba(new).max(axis=1).mean() == pytest.approx(accuracy, abs=0.08)


@pytest.mark.parametrize("size", [1e-200, 1, 1e90])
def test_a_regression_beats_one_tree_whatever_its_unit(size):
    rows, new = additive(800, 0), additive(5000, 0, seed=1)
    rows["y"] = (rows["y"] + 1000) * size
    models = [treegen.build(rows, task="regress", **{option: True}) for option in ("ensemble", "optimize")]
    own, of_tree = (np.sqrt(np.mean((model.predict(new) / size - 1000 - new["y"]) ** 2)) for model in models)
    assert own < 0.7 * of_tree
    assert models[0].curve.chosen.score / size == pytest.approx(own, rel=0.15)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("weight", [1, 10])
def test_noise_gives_one_small_tree(seed, weight):
    rows = additive(300, 2, seed) | {"y": np.random.default_rng(100 + seed).integers(2, size=300), "w": [weight] * 300}
    model = treegen.build(rows, target="y", weight="w", ensemble=True)
    assert not model.is_ensemble
    assert model.curve.chosen.score < 0.6


def test_the_rows_of_a_group_stay_together():
    """Each group is six copies of a row of noise, which trees can learn by heart."""
    rows = additive(100, 2) | {"y": np.random.default_rng(5).integers(2, size=100), "unit": np.arange(100)}
    rows = {name: np.repeat(values, 6) for name, values in rows.items()}
    model = treegen.build(rows, target="y", group="unit", ensemble=True, cv=3)
    assert not model.is_ensemble
    assert model.cv.scores.accuracy < 0.65


def test_weights_decide_between_rows_that_contradict_each_other():
    rows, new = additive(800, 2), additive(2000, 2, seed=1)
    both = {name: np.tile(values, 2) for name, values in rows.items()}
    both |= {"y": np.concatenate([rows["y"], 1 - rows["y"]]), "w": np.repeat([0.01, 1], 800)}
    model = treegen.build(both, target="y", weight="w", ensemble=True, max_bytes=1000)
    assert model.is_ensemble
    assert (model.predict(new) != new["y"]).mean() > 0.8


@pytest.mark.parametrize(
    "options", [{"metric": "f1"}, {"metric": "balanced-accuracy"}, {"class_weight": "balanced"}], ids=str
)
def test_a_rare_class_is_found_more_often_when_that_is_asked_for(options):
    rows, new = additive(2000, 0), additive(10_000, 0, seed=1)
    for table, seed in ((rows, 2), (new, 3)):
        table["y"] = table["y"] + 2 * np.random.default_rng(seed).normal(size=len(table["y"])) > 4.5
    model = treegen.build(rows, ensemble=True, max_bytes=1000, **options)
    plain = treegen.build(rows, ensemble=True, max_bytes=1000)
    assert model.is_ensemble
    assert model.evaluate(new).recall > plain.evaluate(new).recall + 0.1


def test_the_probabilities_are_not_bent_by_the_metric():
    new = additive(10_000, 0, seed=1)
    assert grown("rare").predict_proba(new)[:, 1].mean() == pytest.approx((new["y"] > 3).mean(), abs=0.02)


def test_the_result_depends_on_the_seed_alone():
    rows = additive(600, 3)
    one, two, other = (
        treegen.build(rows, ensemble=True, max_bytes=2000, **options).emit("json")
        for options in ({"jobs": 1}, {"jobs": 3}, {"seed": 1})
    )
    assert one == two != other


def test_limits():
    rows = additive(1000, 2)
    assert 1 < treegen.build(rows, trees=12).n_trees <= 12
    assert treegen.build(rows, trees=1).emit("json") == treegen.build(rows, optimize=True).emit("json")
    model = treegen.build(rows, ensemble=True, max_leaves=60, max_depth=2, min_leaf=40)
    assert model.is_ensemble
    assert (model.n_leaves <= 60, model.depth <= 2) == (True, True)
    assert min(np.unique(leaves, return_counts=True)[1].min() for leaves in model.apply(rows).T) >= 40


def test_one_tree_is_kept_where_it_does_as_well(run):
    result = run("build", IRIS, "--ensemble", "--max-bytes", 300)
    assert "one tree is kept" in result.stderr
    rows = additive(1000, 2)
    assert treegen.build(rows | {"y": rows["a"] > 0}, ensemble=True).n_leaves == 2


@pytest.mark.parametrize(
    "options",
    [["--prune", "f1"], ["--min-precision", 0.9], ["--shortest"], ["--multiway"], ["--trace"], ["--dont-care", "-"]],
    ids=str,
)
def test_what_it_cannot_serve_is_refused_by_name(run, options):
    message = run("build", GOLF, "--ensemble", *options, status=2).stderr
    assert options[0].replace("--dont-care", "rules") in message
    assert "--ensemble" in message


def test_the_summary_and_the_report_show_what_other_budgets_buy(run, write):
    rows = additive(1500, 2)
    write(
        "a,b,c,d,y\n" + "".join(f"{a},{b},{c},{d},{y}\n" for a, b, c, d, y in zip(*map(rows.get, "abcdy"), strict=True))
    )
    assert "--ensemble can spend" in run("build", "data.csv", "--max-bytes", 4000).stderr
    summary = run("build", "data.csv", "--ensemble", "--max-bytes", 500, "-o", "m.json").stderr
    assert "can spend" not in summary
    sizes = [int(size.replace(",", "")) for size in re.findall(r"^ +([\d,]+) +[\d,]+ +0\.\d{4}", summary, re.MULTILINE)]
    assert min(sizes) < 500 < max(sizes)
    assert re.search(r"at most (\d+) bytes", summary)[1] == re.search(r"(\d+) +\d+ +[\d.]+ +<- chosen", summary)[1]
    assert f"{max(sizes):,} bytes" in run("compile", "m.json", "--emit", "html").stdout


@pytest.mark.parametrize("name", GROWN)
def test_a_saved_model_opens_whole(folder, name):
    grown(name).save("m.json")
    assert treegen.load("m.json").emit("json") == grown(name).emit("json")
    assert treegen.load("m.json").emit("c", layout="table") == grown(name).emit("c", layout="table")


def test_the_estimators():
    rows = additive(800, 0)
    x = np.column_stack([rows[name] for name in [*"abcd", "gappy"]])
    labels = np.where(rows["y"] > 0, "up", "down")
    classifier = TreeClassifier(ensemble=True, max_bytes=800).fit(x, labels)
    assert classifier.apply(x).shape == (800, classifier.model_.n_trees)
    assert (classifier.classes_[classifier.predict_proba(x).argmax(axis=1)] == classifier.predict(x)).all()
    assert classifier.score(x, labels) > 0.75
    regressor = TreeRegressor(trees=20).fit(x, rows["y"])
    assert regressor.model_.is_ensemble
    assert regressor.score(x, rows["y"]) > 0.6
    assert regressor.feature_importances_.sum() == pytest.approx(1)


def test_a_column_that_needs_doubles_is_used_and_rules_out_floats():
    rows = additive(600, 2)
    model = treegen.build(rows | {"a": (100 * rows["a"]).round() + 2**40}, ensemble=True, max_bytes=1500)
    assert model.importances["a"] > 0.1
    with pytest.raises(treegen.OutputError, match="'a'"):
        model.emit("c", number="float")


def test_floats_change_no_answer_where_a_few_thresholds_would_need_doubles():
    rows = additive(600, 2)
    rows["a"] = 1000 + np.where(abs(rows["a"]) < 0.2, 1e-6, 1) * rows["a"]
    model = treegen.build(rows, ensemble=True, max_bytes=1500, number="float")
    assert model.importances["a"] > 0.1
    assert model.emit("c", number="float")
    assert (model.scores(rows | {"a": rows["a"].astype(np.float32).astype(float)}) == model.scores(rows)).all()


def test_a_coarse_scale_on_the_target_rounds_only_the_sum():
    new = additive(5000, 0, seed=1)
    answers = grown("whole number").predict(new)
    assert (answers == answers.round()).all()
    finer = grown("number").predict(new).round()
    assert np.mean((answers + 3 - new["y"]) ** 2) < 1.3 * np.mean((finer - new["y"]) ** 2)


def test_a_few_heavy_rows_do_not_hide_the_gain():
    weights = np.random.default_rng(0).lognormal(sigma=3, size=1500)
    assert treegen.build(additive(1500, 2) | {"w": weights}, target="y", weight="w", ensemble=True).is_ensemble


def test_trees_without_tests_are_not_listed():
    model = treegen.build({"x": [1] * 40, "y": [0, 1] * 20}, ensemble=True)
    assert model.saved.record.byte_curve is None
