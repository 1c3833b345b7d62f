"""Holds a tree to the `direction` of each column, and checks that a model keeps them, for every input.

Raising one number takes a row from leaf to neighbouring leaf, so it is enough that each such pair is in order. That
asks far less than bounds on whole subtrees would. A missing value has no place in the order.
"""

from dataclasses import replace

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen._util.errors import show
from treegen.data.fixed_point import to_steps
from treegen.model.decision import Assigned
from treegen.model.ensemble import Ensemble, Predictor
from treegen.model.isotonic import isotonic
from treegen.model.neighbours import neighbouring_leaves
from treegen.model.tree import Tree, sum_up


def with_directions(tree: Tree, weights: Floats | None = None) -> Tree:
    """The tree with the nearest values that keep the directions, and answers to suit. This changes predictions.

    `weights` are those of the rows behind each node's value, if they are not its counts.
    """
    if not any(column.direction for column in tree.schema.columns):
        return tree
    lower, upper, _ = _ordered_leaves(tree)
    weights = (tree.weight if weights is None else weights) * tree.is_leaf
    levels = _in_order(tree, tree.value[:, -1], weights, lower, upper)
    if tree.schema.regression:
        scale = tree.schema.target_scale
        return tree.with_outputs(to_steps(levels, scale) / scale if scale else levels)
    tree = replace(tree, value=np.column_stack([1 - levels, levels]))
    outputs = tree.output
    if (outputs[lower] > outputs[upper]).any():
        outputs = _cut_like(outputs, levels, weights)
    return replace(tree, decision=Assigned(outputs))


def broken_direction(predictor: Predictor) -> str | None:
    """In words, two leaves that are out of order, if there are any. In an ensemble each tree must be in order."""
    for number, tree in enumerate(predictor.trees, 1):
        lower, upper, tests = _ordered_leaves(tree)
        figures = np.column_stack([tree.value[:, -1], tree.output])
        for pair in np.flatnonzero((figures[lower] > figures[upper]).any(axis=1))[:1]:
            name = tree.schema.columns[tree.column[tests[pair]]].name
            first, second = sorted(tree.leaf_number[[lower[pair], upper[pair]]].tolist())
            place = f" of tree {number}" if isinstance(predictor, Ensemble) else ""
            return f"between leaves {first} and {second}{place}, the model goes against the direction of {show(name)}"
    return None


def _ordered_leaves(tree: Tree) -> tuple[Ints, Ints, Ints]:
    """Pairs of leaves of which the first must not have the higher value, and the test that parts each pair."""
    directions = np.array([*(column.direction for column in tree.schema.columns), 0])[tree.column]
    tests = np.flatnonzero(directions)
    if not len(tests):
        return tests, tests, tests
    below, above, tests = neighbouring_leaves(tree, tests)
    rises = directions[tests] > 0
    return np.where(rises, below, above), np.where(rises, above, below), tests


def _in_order(tree: Tree, levels: Floats, leaf_weights: Floats, lower: Ints, upper: Ints) -> Floats:
    """The isotonic regression of the leaves' levels. An inner node moves by the mean of what its leaves do."""
    fitted = isotonic(levels, leaf_weights, lower, upper)
    shares = leaf_weights / (leaf_weights.max() or 1)
    moved, weight = sum_up(tree.parent, np.column_stack([shares * (fitted - levels), shares])).T
    at_tests = np.clip(levels + moved / np.where(weight > 0, weight, 1), levels.min(), levels.max())
    return np.where(tree.is_leaf, fitted, at_tests)


def _cut_like(outputs: Array, levels: Floats, weights: Floats) -> Ints:
    """The second class from the level on which agrees best with these outputs."""
    _, ranks = np.unique(levels, return_inverse=True)
    gain_from_first_class = np.bincount(ranks, weights * (1 - 2 * outputs))
    return np.asarray(ranks >= np.append(0, np.cumsum(gain_from_first_class)).argmax(), np.int64)
