"""Turns a fit into an `Ensemble` whose scores are whole numbers."""

from dataclasses import replace

import numpy as np

from treegen._util.arrays import Array, Floats
from treegen._util.jit import without_loading_numba
from treegen.model.ensemble import OWN_SOURCE, Ensemble
from treegen.model.importance import training_gains
from treegen.model.importers.assemble import SourceTree, checked_tree, gain_shares
from treegen.model.link import Link
from treegen.optimize.boosting.booster import Booster
from treegen.optimize.boosting.problem import Problem

#: The mean at an inner node serves only `explain`, and is saved with so many decimals.
_MEAN_DECIMALS = 3


def assemble(booster: Booster, class_costs: Floats) -> Ensemble | None:
    """None if no tree tests anything. The answers are those of least cost, and the probabilities are as fitted."""
    problem = booster.problem
    schema = problem.table.schema
    tree_schema = replace(schema, classes=())
    is_ordered = np.array([column.is_ordered for column in schema.columns])
    base = booster.base.astype(np.float64)
    trees = []
    for nodes, values, size, weights in zip(*booster.trees[:3], booster.leaf_weights(), strict=True):
        own = slice(2 * size - 1)
        if size == 1:
            base += values[0]
        elif values[own].any():
            tree = checked_tree(_source(problem, nodes[own], values[own], weights[own]), tree_schema, is_ordered)
            trees.append(replace(tree, value=tree.value.round(_MEAN_DECIMALS) + 0.0))
    if not trees:
        return None

    if schema.regression:
        link = Link("identity", problem.step, (problem.centre,))
    else:
        logs = np.log(class_costs / class_costs.max())
        leaning = np.rint((logs if problem.n_scores > 1 else logs[1:] - logs[0]) / problem.unit)
        base += leaning
        offsets = tuple((0.0 - problem.unit * leaning).tolist()) if leaning.any() else ()
        link = Link("softmax" if problem.n_scores > 1 else "logistic", problem.unit, offsets)
    with without_loading_numba():
        gains = np.sum([training_gains(tree, tree.value) for tree in trees], axis=0)
    return Ensemble(
        schema=schema,
        trees=tuple(trees),
        first_score=(0,) * len(trees),
        base=tuple((base + 0.0).tolist()),
        divisor=1,
        link=link,
        source=OWN_SOURCE,
        importances=gain_shares(gains),
    )


def _source(problem: Problem, nodes: Array, values: Array, leaf_weights: Floats) -> SourceTree:
    """Where a column had no missing value, one takes the side of a threshold that most rows of the table do."""
    binned = problem.binned
    is_test = nodes["column"] >= 0
    column = np.where(is_test, nodes["column"], 0)
    bins = binned.bins.first[column] + np.where(is_test, nodes["bin"], 0)
    of_categories = is_test & binned.bins.is_category[column]
    missing_first = np.where(
        binned.bins.has_missing[column], nodes["missing_first"] > 0, binned.share_up_to[bins] > 0.5
    )
    left = np.where(is_test, nodes["child"], -1).astype(np.int64)
    counts = leaf_weights.tolist()
    for node, child in reversed(list(enumerate(left.tolist()))):
        if child >= 0:
            counts[node] = counts[child] + counts[child + 1]
    return SourceTree(
        left=left,
        right=left + 1,
        column=column,
        threshold=np.where(of_categories, np.nan, binned.meaning[bins]),
        fallback_is_left=missing_first & ~of_categories,
        value=values.astype(np.float64),
        cover=leaf_weights,
        gain=np.zeros(len(nodes)),
        counts=np.array(counts),
        needs_double=is_test & binned.needs_double[bins],
        listed={node: [int(binned.meaning[bins[node]])] for node in np.flatnonzero(of_categories).tolist()},
    )
