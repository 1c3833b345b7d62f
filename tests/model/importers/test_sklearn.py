import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treegen


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_agrees_where_rounding_to_float32_decides(folder, kind):
    rng = np.random.default_rng(0)
    x = np.where(rng.random((400, 3)) < [0, 0.2, 0.2], np.nan, rng.normal(size=(400, 3)))
    peer = kind(max_leaf_nodes=60, random_state=0).fit(x, rng.choice([3, 7, 42], 400))
    treegen.from_sklearn(peer).save("m.json")
    model = treegen.load("m.json")
    cuts = np.append(model.tree.threshold, peer.tree_.threshold)
    cuts = cuts[np.isfinite(cuts)]
    rows = rng.choice([*cuts, *np.nextafter(cuts, 9), *np.nextafter(cuts, -9), *[np.nan] * 30], (20_000, 3))
    assert (model.predict(rows) == peer.predict(rows)).all()
    assert model.verify("c", number="float", layout="table")


def test_keeps_names_labels_and_probabilities():
    frame = pd.DataFrame({"a": [1, 2, 3, 4], "y": [1, 1, 2, 2]})
    peer = DecisionTreeClassifier(max_depth=1).fit(frame, ["no", "yes", "yes", "no"])
    model = treegen.from_sklearn(peer)
    assert (model.columns, model.classes, model.positive) == (["a", "y"], ["no", "yes"], "yes")
    np.testing.assert_allclose(model.predict_proba(frame), peer.predict_proba(frame))


def test_refusals():
    with pytest.raises(treegen.ModelError, match="not a fitted"):
        treegen.from_sklearn(DecisionTreeClassifier())
    with pytest.raises(treegen.ModelError, match="2 outputs"):
        treegen.from_sklearn(DecisionTreeRegressor().fit([[0], [1]], [[0, 1], [1, 0]]))


@pytest.mark.parametrize("class_weight", ["balanced", {"rare": 7.5}])
def test_class_weights_do_not_pass_for_rows(class_weight):
    x = np.random.default_rng(0).normal(size=(500, 2))
    labels = np.where(x[:, 0] + x[:, 1] > 2, "rare", "usual")
    model = treegen.from_sklearn(DecisionTreeClassifier(max_depth=2, class_weight=class_weight).fit(x, labels), "kind")
    assert model.saved.examples[0].tolist() == [(labels == "rare").sum(), (labels == "usual").sum()]
    assert model.positive == "rare"
    assert f"{model.evaluate({'x0': x[:, 0], 'x1': x[:, 1], 'kind': labels}).precision:.4f}" in model.emit("html")
    peer = DecisionTreeClassifier(class_weight=class_weight).fit(x, labels, np.abs(x[:, 0]))
    assert "from weight" in treegen.from_sklearn(peer).emit("svg")


def test_a_monotone_tree_gets_true_counts_or_none():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 2))
    y = x[:, 0] + np.sin(3 * x[:, 1]) + rng.normal(size=400) > 0
    with pytest.raises(treegen.ModelError, match="monotonic_cst has changed"):
        treegen.from_sklearn(DecisionTreeClassifier(monotonic_cst=[1, 0], random_state=0).fit(x, y))
    stump = treegen.from_sklearn(DecisionTreeClassifier(monotonic_cst=[1, 0], max_depth=1).fit(x, y))
    assert stump.tree.counts[1].tolist() == np.bincount(y[stump.rows_at(x, 1)]).tolist()
