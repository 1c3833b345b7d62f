"""Takes over a tree that scikit-learn has fitted."""

from typing import Any

import numpy as np

from treegen.api.model import Model
from treegen.arrays import Floats
from treegen.errors import ModelError
from treegen.table.labels import positive_class
from treegen.table.schema import Column, Label, Schema
from treegen.table.sheet import column_names
from treegen.tree.precision import as_float32, float32_floor
from treegen.tree.saved import Saved
from treegen.tree.shape import preorder
from treegen.tree.tree import LEAF, Tree


def from_sklearn(estimator: Any) -> Model:
    """A Model that gives what a fitted `DecisionTreeClassifier` or `DecisionTreeRegressor` predicts, for every input.

    The columns have the estimator's feature names or, without any, are `x0`, `x1` and so on.
    """
    if not hasattr(estimator, "tree_"):
        raise ModelError(
            f"{type(estimator).__name__} is not a fitted scikit-learn tree; fit a single decision tree first"
        )
    if estimator.n_outputs_ != 1:
        raise ModelError(f"this tree has {estimator.n_outputs_} outputs, and a Model has one; fit a tree for each")
    if getattr(estimator, "categorical_features", None) is not None and np.any(
        getattr(estimator, "is_categorical_", True)
    ):
        raise ModelError("this tree has categorical splits, which cannot be converted; use treegen.build on its data")
    source = estimator.tree_
    left, right = source.children_left, source.children_right
    order, depths = preorder([pair if pair[0] >= 0 else () for pair in zip(left.tolist(), right.tolist(), strict=True)])
    inner, fallback = left >= 0, np.zeros(len(left), np.bool_)
    fallback[np.where(source.missing_go_to_left, left, right)[inner]] = True

    names = column_names([*getattr(estimator, "feature_names_in_", (f"x{i}" for i in range(source.n_features))), "y"])
    labels = np.asarray(getattr(estimator, "classes_", [])).tolist()
    classes = tuple(label if isinstance(label, Label) else str(label) for label in labels)
    schema = Schema(tuple(Column(name, "number") for name in names[:-1]), names[-1], classes)
    value, weight, none = source.value[order, 0], source.weighted_n_node_samples[order, None], np.zeros(0, np.int64)
    counts = value / value.sum(axis=1, keepdims=True) * weight if classes else weight
    tree = Tree(
        schema,
        np.array(depths, np.int64),
        np.where(inner, source.feature, LEAF)[order].astype(np.int64),
        np.where(inner, _before_rounding(source.threshold), np.nan)[order],
        fallback[order],
        none,
        none,
        np.where(np.isclose(counts, np.rint(counts), rtol=1e-12, atol=0), np.rint(counts), counts),
        value.argmax(axis=1) if classes else value[:, 0].copy(),
        np.zeros(len(order), np.bool_),
    )
    return Model(Saved(tree, "model", positive_class(schema, None, tree.counts[0])))


def _before_rounding(thresholds: Floats) -> Floats:
    """scikit-learn compares inputs as 32-bit floats. This is the highest input that still passes each threshold."""
    passing = float32_floor(thresholds)
    halfway = (passing + np.nextafter(passing.astype(np.float32), np.float32(np.inf))) / 2
    return np.where(as_float32(halfway) == passing, halfway, np.nextafter(halfway, -np.inf))
