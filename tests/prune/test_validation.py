from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import treegen
from tests.support import examples, mixed, table_of
from treegen.model.route import route
from treegen.prune.simplify import without_idle_tests


def prunings(tree, node=0):
    yield [node]
    if tree.children[node]:
        for parts in product(*(list(prunings(tree, child)) for child in tree.children[node])):
            yield [leaf for part in parts for leaf in part]


def merit(metric, labels, answers, weights):
    if metric == "error":
        return -round(float(weights @ (labels - answers) ** 2), 8)
    if metric == "accuracy":
        return weights @ (labels == answers)
    hits = weights @ ((labels == 1) & (answers == 1))
    return Fraction(2 * int(hits), int(weights @ (labels == 1) + weights @ (answers == 1)))


@pytest.mark.parametrize("metric", ["f1", "accuracy", "error"])
@given(data=st.data(), multiway=st.booleans(), weighted=st.booleans(), seed=st.integers(0, 999))
def test_matches_brute_force(metric, data, multiway, weighted, seed):
    columns, labels, classes = data.draw(examples(classes=(0,) if metric == "error" else (2, 3), most_rows=40))
    rng = np.random.default_rng(seed)
    model = treegen.build(table_of(columns, labels, classes), multiway=multiway, max_leaves=12)
    weights = rng.integers(1, 4 if weighted else 2, len(labels))
    labels = np.where(rng.random(len(labels)) < 0.5, labels, rng.permutation(labels))
    assume(metric != "f1" or 1 in labels)
    rows = table_of(columns, labels, classes, weights if weighted else None)
    paths = model.paths(rows)

    def rank(leaves):
        answers = np.array([model.tree.output[next(node for node in path if node in leaves)] for path in paths])
        return merit(metric, labels, answers, weights), -len(leaves)

    pruned = model.prune(rows, "f1", positive="c1") if metric == "f1" else model.prune(rows, "accuracy")
    found = merit(metric, labels, pruned.tree.output[pruned.apply(rows)], weights), -pruned.n_leaves
    ranks = list(map(rank, prunings(model.tree)))
    assert found == max(ranks)
    for point in pruned.saved.record.curve.points if metric == "accuracy" else ():
        reachable = [hits / weights.sum() for hits, size in ranks if -size == point.leaves]
        assert point.score == pytest.approx(max(reachable))


@pytest.mark.parametrize("seed", range(5))
def test_macro_f1_improves_and_is_not_called_optimal(seed):
    model, rows = treegen.build(mixed(600, seed, classes=4)), mixed(400, seed + 9, classes=4)
    pruned = model.prune(rows)
    assert pruned.evaluate(rows).macro_f1 > model.evaluate(rows).macro_f1
    assert pruned.evaluate(rows).macro_f1 >= model.prune(rows, "accuracy").evaluate(rows).macro_f1
    assert not pruned.pruning.optimal


def test_the_report_gives_the_scores_of_both_trees():
    model, rows = treegen.build(mixed(600, classes=2)), mixed(400, 1, classes=2)
    pruned = model.prune(rows, metric="f1")
    assert pruned.pruning.before.confusion.tolist() == model.evaluate(rows).confusion
    assert pruned.pruning.after.confusion.tolist() == pruned.evaluate(rows).confusion
    curve = pruned.saved.record.curve
    assert (curve.chosen.score, curve.points[-1].score) == (pruned.evaluate(rows).f1, model.evaluate(rows).f1)


def test_regression_pruning_sees_small_errors_beside_large_targets():
    data = {"x": [1, 2, 3, 4], "y": [0.0, 0.001, 1e9, 1e9 + 0.001]}
    assert treegen.build(data).prune(data).n_leaves == 4
    assert treegen.build(data).prune(data | {"y": [0.0, 0.001, 1e9 + 0.001, 1e9]}).n_leaves == 3


def test_validation_rows_need_a_positive():
    with pytest.raises(treegen.DataError, match="no validation row has the positive label 'yes'"):
        treegen.build({"x": [1, 2], "y": ["no", "yes"]}).prune({"x": [1], "y": ["no"]})


@given(examples(classes=(0, 2, 3), most_rows=40))
def test_removing_idle_tests_preserves_predictions(data):
    table = table_of(*data)
    tree = treegen.build(table, min_leaf=2).tree
    small = without_idle_tests(tree)
    assert (
        tree.output[route(tree, table.values, len(table))] == small.output[route(small, table.values, len(table))]
    ).all()
    for node in np.flatnonzero(~small.is_leaf):
        assert len({small.output[below] for below in small.subtree(node) if small.is_leaf[below]}) > 1
