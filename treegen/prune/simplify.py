"""Removes tests that cannot change the answer. This pass preserves predictions."""

import numpy as np

from treegen._util.arrays import Floats
from treegen.model.tree import Tree


def without_idle_tests(tree: Tree) -> Tree:
    """Make a leaf of each node whose leaves all have the same output."""
    first = tree.leaf_number - tree.is_leaf  # a subtree's leaves are a range of all the leaves
    outputs = tree.output[tree.is_leaf]
    changes = np.append(0, np.cumsum(outputs[1:] != outputs[:-1]))
    idle = changes[first] == changes[first + tree.leaves_below - 1]
    return tree.with_outputs(np.where(idle, outputs[first], tree.output)).collapse(idle)


def by_shares(tree: Tree) -> tuple[Tree, Floats]:
    """The distinct class shares of the leaves, and the simplest tree whose outputs are positions among those."""
    distinct, rows = np.unique(tree.shares()[tree.is_leaf], axis=0, return_inverse=True)
    output = np.zeros(len(tree), np.int64)
    output[tree.is_leaf] = rows.ravel()
    return without_idle_tests(tree.with_outputs(output)), distinct
