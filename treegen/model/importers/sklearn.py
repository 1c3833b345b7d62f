"""Takes over a tree that scikit-learn has fitted."""

from dataclasses import replace
from typing import Any

import numpy as np

from treegen._util.arrays import Floats
from treegen._util.errors import ModelError
from treegen.data.classes import positive_class
from treegen.data.column import NumberColumn
from treegen.data.schema import Schema
from treegen.data.text import column_names
from treegen.model.decision import class_shares
from treegen.model.importers.assemble import plain_labels
from treegen.model.model_data import ModelData, whole_where_close
from treegen.model.mutable_tree import MutableTree
from treegen.model.rounding import highest_before_rounding
from treegen.model.tree import LEAF


def import_tree(estimator: Any, target: str) -> ModelData:
    """A fitted `DecisionTreeClassifier` or `DecisionTreeRegressor`, with the same answer for every input."""
    if estimator.n_outputs_ != 1:
        raise ModelError(f"this tree has {estimator.n_outputs_} outputs, and a Model has one; fit a tree for each")
    if has_categorical_splits(estimator):
        raise ModelError("this tree has categorical splits, which cannot be converted; use treegen.build on its data")
    source = estimator.tree_
    if hasattr(estimator, "classes_") and _has_clipped_shares(source):
        raise ModelError(
            "monotonic_cst has changed this tree's class shares, so they do not tell its examples, which a Model "
            "counts; fit it without monotonic_cst"
        )
    schema = _schema(estimator, target)
    weights = source.weighted_n_node_samples[:, None]
    class_weights = None
    if schema.classes:
        counts = _class_counts(source)
        output = source.value[:, 0].argmax(axis=1)
        if estimator.class_weight:
            class_weights = _class_weights(counts, source.n_node_samples)
    else:
        counts = weights
        output = source.value[:, 0, 0]
    if class_weights is None and (weights[:, 0] != source.n_node_samples).any():
        schema = replace(schema, weight="sample_weight")

    left = source.children_left
    right = source.children_right
    is_inner = left >= 0
    fallback = np.zeros(len(left), np.bool_)
    fallback[np.where(source.missing_go_to_left, left, right)[is_inner]] = True
    tree = MutableTree(
        schema=schema,
        children=[pair if pair[0] >= 0 else () for pair in zip(left.tolist(), right.tolist(), strict=True)],
        column=np.where(is_inner, source.feature, LEAF).astype(np.int64),
        threshold=np.where(is_inner, highest_before_rounding(source.threshold), np.nan),
        fallback=fallback,
        members={},
        needs_double=np.zeros(len(left), np.bool_),
        counts=whole_where_close(counts),
        output=output,
    ).tree()
    saved = ModelData(tree, "model", None, class_weights)
    return replace(saved, positive=positive_class(schema, None, saved.examples[0]))


def has_categorical_splits(estimator: Any) -> bool:
    is_declared = getattr(estimator, "categorical_features", None) is not None
    return is_declared and bool(np.any(getattr(estimator, "is_categorical_", True)))


def feature_names(estimator: Any) -> list[str]:
    unnamed = (f"x{i}" for i in range(estimator.n_features_in_))
    return list(map(str, getattr(estimator, "feature_names_in_", unnamed)))


def _schema(estimator: Any, target: str) -> Schema:
    *names, target = column_names([*feature_names(estimator), target])
    return Schema(tuple(map(NumberColumn, names)), target, plain_labels(getattr(estimator, "classes_", [])))


def _class_counts(source: Any) -> Floats:
    return np.asarray(class_shares(source.value[:, 0]) * source.weighted_n_node_samples[:, None])


def _has_clipped_shares(source: Any) -> bool:
    """Whether some node's class counts, going by its shares, are not the sum of its children's."""
    counts = _class_counts(source)
    inner = source.children_left >= 0
    below = counts[source.children_left[inner]] + counts[source.children_right[inner]]
    return not np.allclose(counts[inner], below, rtol=0, atol=1e-9 * counts[0].sum())


def _class_weights(counts: Floats, rows: Floats) -> tuple[float, ...] | None:
    """The weight of each class, if those alone explain the weighted `counts` of the `rows` at each node."""
    inverse, _, rank, _ = np.linalg.lstsq(counts, rows)
    settled = rank == counts.shape[1] and (inverse > 0).all() and np.allclose(counts @ inverse, rows, rtol=1e-9)
    return tuple(float(f"{1 / each:.12g}") for each in inverse) if settled else None
