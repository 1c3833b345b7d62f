from contextlib import suppress

import numpy as np
import pytest

import treegen
from tests.support import GOLF, PENGUINS, mixed


def rare(rows, seed):
    """About 3% positives, which are never the majority anywhere."""
    rng = np.random.default_rng(seed)
    x = rng.random((3, rows))
    return {"a": x[0], "b": x[1], "c": x[2], "y": rng.random(rows) < np.where(x[0] > 0.93, 0.35, 0.005)}


def test_smaller_and_better_on_new_rows_than_the_exact_tree_and_its_pruning():
    data, new = mixed(1500, classes=2), mixed(20_000, 1, classes=2)
    small, pruned = treegen.build(data, optimize=True), treegen.build(data, prune="accuracy")
    assert small.n_leaves < pruned.n_leaves
    assert small.evaluate(new).accuracy > max(treegen.build(data).evaluate(new).accuracy, pruned.evaluate(new).accuracy)
    # The estimate is that of a quicker search on fewer rows, so it runs low.
    assert -0.05 < small.curve.chosen.score - small.evaluate(new).accuracy < 0.015


def test_nodes_hold_the_counts_of_the_real_rows():
    data = mixed(800)
    model = treegen.build(data, optimize=True, min_leaf=25)
    for node in range(len(model.tree)):
        assert (
            model.tree.counts[node].tolist() == np.bincount(data["y"][model.rows_at(data, node)], minlength=3).tolist()
        )
    assert model.tree.weight.min() >= 25


def test_the_result_follows_the_seed_and_not_the_threads():
    data = mixed(3000)
    one, two, other = (
        treegen.build(data, optimize=True, **options).emit("json")
        for options in ({"jobs": 1}, {"jobs": 3}, {"seed": 1})
    )
    assert one == two != other


def test_looking_ahead_finds_a_rule_that_no_single_test_shows():
    bits = np.random.default_rng(0).integers(2, size=(6, 600))
    data = dict(zip("abcdef", bits, strict=True)) | {"y": bits[4] ^ bits[5]}
    model = treegen.build(data, optimize=True)
    assert (model.n_leaves, model.evaluate(data).accuracy) == (4, 1)


@pytest.mark.parametrize("limit", [1, 2, 3, 5, 8])
def test_budgets_hold(limit):
    data = mixed(3000)
    assert limit - 1 <= treegen.build(data, optimize=True, max_leaves=limit).n_leaves <= limit
    assert treegen.build(data, optimize=True, max_depth=limit - 1).depth <= limit - 1


@pytest.mark.parametrize("metric", ["f1", "balanced-accuracy"])
def test_a_rare_class_is_not_ignored(metric):
    assert treegen.build(rare(6000, 0), optimize=True, metric=metric).evaluate(rare(30_000, 1)).f1 > 0.42


def test_min_precision_gives_up_recall_for_it():
    data, new = mixed(6000, classes=2), mixed(30_000, 1, classes=2)
    loose, strict = (treegen.build(data, optimize=True, min_precision=floor).evaluate(new) for floor in (0.7, 0.9))
    assert 0.7 <= loose.precision < 0.78
    assert strict.precision >= 0.9
    assert loose.recall > strict.recall > 0.2
    with pytest.raises(treegen.DataError, match=r"no tree .* reaches a precision of 0\.9"):
        treegen.build(rare(6000, 0), optimize=True, min_precision=0.9)


def test_min_precision_holds_on_new_rows_nine_times_in_ten():
    new, reached = treegen.read(mixed(20_000, 99, classes=2)), []
    for seed in range(30):
        with suppress(treegen.DataError):
            reached.append(treegen.build(mixed(500, seed, classes=2), optimize=True, min_precision=0.8))
    assert len(reached) >= 18
    assert np.mean([model.evaluate(new).precision >= 0.8 for model in reached]) >= 0.9


def test_min_precision_is_not_reached_on_noise():
    rng = np.random.default_rng(0)
    with pytest.raises(treegen.DataError, match="with confidence"):
        treegen.build({"a": rng.random(900), "y": rng.random(900) < 0.5}, optimize=True, min_precision=0.7)


def test_each_point_of_the_curve_is_what_a_tree_of_that_size_scores():
    data = mixed(1500, classes=2)
    model = treegen.build(data, optimize=True)
    assert model.curve.chosen.leaves == model.n_leaves
    assert [point.leaves for point in model.curve.points[:2]] == [1, 2]
    for point in model.curve.points:
        measured = treegen.build(data, optimize=True, max_leaves=point.leaves, cv=5).cv.scores.accuracy
        assert point.score == pytest.approx(measured, abs=0.023), point  # two standard errors


@pytest.mark.parametrize("weights", ["balanced", {"False": 0.02}])
def test_class_weights_enter_no_score(weights):
    model = treegen.build(rare(6000, 0), optimize=True, class_weight=weights)
    assert model.curve.metric == "accuracy"
    assert model.curve.chosen.score == pytest.approx(model.evaluate(rare(30_000, 1)).accuracy, abs=0.03)


def test_the_root_is_scored_by_its_own_answer():
    model = treegen.build(data := rare(3001, 0), optimize=True, class_weight="balanced", max_leaves=1)
    assert model.curve.chosen.score == pytest.approx(model.evaluate(data).accuracy)


def test_a_class_of_weight_zero_is_still_scored():
    model = treegen.build(mixed(600), optimize=True, class_weight={2: 0})
    assert model.curve.rows == 600
    assert model.curve.chosen.score == pytest.approx(model.evaluate(mixed(9000, 1)).accuracy, abs=0.06)


def test_regression():
    data, new = mixed(1500, classes=0), mixed(20_000, 1, classes=0)
    small, pruned = treegen.build(data, optimize=True), treegen.build(data, prune="accuracy")
    assert small.n_leaves < pruned.n_leaves
    assert small.evaluate(new).rmse < pruned.evaluate(new).rmse
    leaf = small.apply(data)[0]
    assert small.tree.output[leaf] == pytest.approx(data["y"][small.rows_at(data, leaf)].mean())


def test_rare_categories_that_tell_nothing_are_not_listed():
    rng = np.random.default_rng(0)
    cells = np.where(
        rng.random(4000) < 0.85, rng.choice(["up", "down"], 4000), [f"k{code}" for code in rng.integers(200, size=4000)]
    )
    tree = treegen.build({"c": cells, "y": (cells == "up") ^ (rng.random(4000) < 0.2)}, optimize=True).tree
    assert tree.n_leaves == 2
    assert len(tree.member_code) <= 6


def test_groups_keep_the_search_from_memorising_subjects():
    rng, subject = np.random.default_rng(0), np.repeat(np.arange(100), 10)
    data = {"subject": subject, "x": rng.normal(size=100)[subject], "y": rng.integers(2, size=100)[subject]}
    assert treegen.build(data, optimize=True, ignore="subject").curve.chosen.score > 0.9
    assert treegen.build(data, optimize=True, group="subject").curve.chosen.score < 0.68


def test_the_summary_gives_the_estimate_and_explains_a_bare_root(run, write):
    rng = np.random.default_rng(0)
    noise = write("a,b,y\n" + "".join(f"{a:.3f},{b:.3f},{int(y < 0.3)}\n" for a, b, y in rng.random((2000, 3))))
    summary = run("build", noise, "-O").stderr
    assert all(fact in summary for fact in ("1 leaf", "on new rows", "chosen", "--metric f1"))
    assert "false alarms" in run("build", PENGUINS, "-O", "--min-precision", 0.8, "--positive", "Gentoo").stderr
    for option, value in (("--max-leaves", 8), ("--metric", "accuracy")):
        assert option not in run("build", noise, "-O", option, value).stderr
    assert "--max-leaves" not in run("build", PENGUINS, "-O", "--max-leaves", 4).stderr


@pytest.mark.parametrize("labels", [["a"], ["a", "a"], ["a", "b"], ["a", "b", "c"], [0.5, 0.5, 1.5]])
def test_tiny_tables(labels):
    data = {"x": range(len(labels)), "c": [None] * len(labels), "y": labels}
    assert len(treegen.build(data, optimize=True).predict(data)) == len(labels)


@pytest.mark.parametrize("options", [{"metric": "f1"}, {"min_precision": 0.9}, {"optimize": True, "multiway": True}])
def test_options_that_do_not_go_together(options):
    with pytest.raises(treegen.OptionError, match="-O"):
        treegen.build(GOLF, **options)


def test_the_estimate_is_for_a_tree_within_the_limit():
    data = mixed(1000, classes=6)
    model = treegen.build(data, optimize=True, max_leaves=2)
    assert model.curve.chosen.leaves == 2
    assert model.curve.chosen.score < model.evaluate(data).accuracy + 0.03


@pytest.mark.parametrize("weight", [10, 2.5])
def test_a_row_and_its_weight_stay_on_one_side_of_a_fold(weight):
    rng = np.random.default_rng(0)
    noise = {"a": rng.random(300), "b": rng.random(300), "w": [weight] * 300, "y": rng.integers(2, size=300)}
    model = treegen.build(noise, optimize=True, weight="w")
    assert model.n_leaves == treegen.build(noise, optimize=True, ignore="w").n_leaves < 10
    assert (model.curve.rows, model.curve.chosen.score) == (300, pytest.approx(0.5, abs=0.07))


def test_one_outlier_does_not_hide_the_rest():
    data = mixed(400, classes=0)
    data["y"][5] = 150
    assert treegen.build(data, optimize=True).n_leaves > 1


def test_classes_that_part_along_a_diagonal_are_told_apart():
    rng = np.random.default_rng(0)
    size, kind = rng.uniform(0, 8, 2200), rng.integers(2, size=2200)
    columns = {f"x{i}": size + rng.normal(0, 0.15, 2200) + (i % 2 == kind) * 0.5 for i in range(4)} | {"y": kind}
    training, new = (
        {name: values[part] for name, values in columns.items()} for part in (slice(200), slice(200, None))
    )
    assert (
        treegen.build(training, optimize=True).evaluate(new).accuracy
        > treegen.build(training).evaluate(new).accuracy + 0.02
    )


@pytest.mark.parametrize("other", [{"prune": "f1"}, {"class_weight": "balanced"}])
def test_nothing_may_undo_min_precision(other):
    with pytest.raises(treegen.OptionError, match="--min-precision decides"):
        treegen.build(GOLF, optimize=True, min_precision=0.9, **other)
