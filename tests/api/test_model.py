import pickle

import numpy as np
import pytest
from sklearn import metrics

import treegen
from tests.support import GOLF, IRIS, mixed


def test_scores_match_scikit_learn():
    model, rows = treegen.build(mixed(500), max_depth=3, positive=2), mixed(300, 1)
    result, answers = model.evaluate(rows), model.predict(rows)
    assert result.confusion == metrics.confusion_matrix(rows["y"], answers).tolist()
    assert result.accuracy == result["accuracy"] == metrics.accuracy_score(rows["y"], answers)
    assert result.macro_f1 == pytest.approx(metrics.f1_score(rows["y"], answers, average="macro"))
    wanted = np.array(metrics.precision_recall_fscore_support(rows["y"], answers, average=None))[:3, 2]
    assert [result.precision, result.recall, result.f1] == pytest.approx(wanted)


def test_regression_scores_match_scikit_learn():
    model, rows = treegen.build(mixed(500, classes=0), max_depth=3), mixed(300, 1, classes=0)
    result, pair = model.evaluate(rows), (rows["y"], model.predict(rows))
    wanted = [
        metrics.root_mean_squared_error(*pair),
        metrics.mean_absolute_error(*pair),
        metrics.r2_score(*pair),
    ]
    assert [result.rmse, result.mae, result.r2] == pytest.approx(wanted)


def test_importances_share_out_the_confusion_removed():
    model = treegen.build(GOLF, multiway=True)
    total = 14 * (1 - (5 / 14) ** 2 - (9 / 14) ** 2)
    assert list(model.importances.values()) == pytest.approx([1 - 4.8 / total, 0, 2.4 / total, 2.4 / total])


def test_leaves_paths_and_rows_agree_with_the_counts():
    model = treegen.build(IRIS)
    paths = model.paths(IRIS)
    assert [path[-1] for path in paths] == model.apply(IRIS).tolist()
    for node in range(len(model.tree)):
        assert model.rows_at(IRIS, node).tolist() == [row for row, path in enumerate(paths) if node in path]
        assert len(model.rows_at(IRIS, node)) == model.tree.weight[node]


def test_a_category_that_the_node_never_saw_goes_with_the_missing_values():
    model = treegen.build({"side": [0, 0, 0, 1, 1, 1, 1], "c": list("abbcaab"), "y": list("pqqrrrr")})
    assert model.predict({"side": [0] * 4, "c": ["a", "c", "new", None]}).tolist() == ["p", "q", "q", "q"]


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        (["Yes", "Yes", "No"], "Yes"),
        ([1, 1, 0], 1),
        (["是", "是", "否"], "是"),
        ([True, True, False], True),
        (["ham", "ham", "eggs"], "eggs"),
        (list("abc"), None),
    ],
)
def test_the_default_positive_class(labels, positive):
    assert treegen.build({"x": [1, 2, 3], "y": labels}).positive == positive


def test_class_weights():
    data = {"x": [1] * 4, "y": ["a", "a", "a", "b"]}
    assert treegen.build(data, class_weight="balanced").tree.counts[0].tolist() == [2, 2]
    model = treegen.build(data, class_weight=["b=9"])
    assert (model.predict(data)[0], model.predict_proba(data)[0].tolist()) == ("b", [0.75, 0.25])


def test_pruning_without_validation_rows_holds_out_a_quarter():
    model = treegen.build(mixed(400, classes=2), prune="f1")
    assert (model.tree.weight[0], model.pruning.after.rows) == pytest.approx((300, 100), abs=1)


def test_cross_validation_scores_unseen_rows_and_keeps_groups_apart():
    rng = np.random.default_rng(0)
    subject = np.repeat(np.arange(60), 5)
    data = {"subject": subject, "x": rng.normal(size=60)[subject], "y": rng.integers(2, size=60)[subject]}
    assert treegen.build(data, cv=5, ignore="subject").cv.scores.accuracy > 0.95
    for honest in ({"group": "subject"}, {"split": "blocks", "ignore": "subject"}):
        cv = treegen.build(data, cv=5, **honest).cv
        assert cv.scores.accuracy < 0.7
        assert cv.scores.rows == cv.baseline.rows == 300


def test_cross_validation_includes_pruning():
    data = mixed(600)
    assert treegen.build(data, cv=3, prune="accuracy").cv.mean_leaves < treegen.build(data, cv=3).cv.mean_leaves / 2


def test_a_model_can_be_pickled():
    model = treegen.build(GOLF)
    assert pickle.loads(pickle.dumps(model)).emit("c") == model.emit("c")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_dept": 3}, "did you mean 'max_depth'"),
        ({"max_depth": -1}, "at least 0"),
        ({"max_leaves": 2.5}, "a whole number"),
        ({"criterion": "entrpy"}, "did you mean 'entropy'"),
        ({"criterion": "random", "multiway": True}, "leave out --multiway"),
        ({"positive": "c"}, "has no class 'c'"),
        ({"class_weight": "a=-1"}, "from 0 up"),
        ({"validation": GOLF}, "add --prune"),
        ({"prune": "f1"}, "no positive row to validate on.*'b' has 1 row"),
        ({"cv": 9}, "cannot divide 5 rows into 9 parts"),
        ({"task": "regress", "target": "x", "prune": "f1"}, "F1 needs classes"),
        ({"task": "regress", "target": "x", "criterion": "entropy"}, "needs classes"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(treegen.TreegenError, match=message):
        treegen.build({"x": range(5), "y": list("aaaab")}, **options)


def test_a_table_is_not_read_twice():
    with pytest.raises(treegen.OptionError, match="read already"):
        treegen.build(treegen.read(GOLF), target="wind")


@pytest.mark.parametrize(
    "options", [{"max_depth": 3, "trace": True}, {"prune": "accuracy", "cv": 3}, {"optimize": True}]
)
@pytest.mark.parametrize(("factor", "weight"), [(2.0**494, 2.0**490), (2.0**-600, 1)])
def test_the_size_of_targets_and_weights_changes_only_the_unit(options, factor, weight):
    data = mixed(200, classes=0) | {"w": np.arange(200) % 3 + 1.0}
    scaled = data | {"y": data["y"] * factor, "w": data["w"] * weight}
    usual, extreme = (treegen.build(rows, target="y", weight="w", **options) for rows in (data, scaled))
    assert extreme.n_leaves == usual.n_leaves > 1
    assert extreme.evaluate(scaled).rmse / factor == pytest.approx(usual.evaluate(data).rmse)
    assert extreme.emit("html")
