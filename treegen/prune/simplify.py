"""Removes tests that cannot change the answer. This pass preserves predictions."""

import numpy as np

from treegen._util.arrays import Floats
from treegen.model.tree import Tree


def without_idle_tests(tree: Tree) -> Tree:
    """Make a leaf of each node whose leaves all have the same output."""
    # A subtree's leaves are a range of all the leaves, so it is enough to count changes of output along those.
    first_leaf = tree.leaf_number - tree.is_leaf
    last_leaf = first_leaf + tree.leaves_below - 1
    outputs = tree.output[tree.is_leaf]
    changes_so_far = np.append(0, np.cumsum(outputs[1:] != outputs[:-1]))
    idle = changes_so_far[first_leaf] == changes_so_far[last_leaf]
    return tree.with_outputs(np.where(idle, outputs[first_leaf], tree.output)).collapse(idle)


def by_shares(tree: Tree) -> tuple[Tree, Floats]:
    """The distinct class shares of the leaves, and the simplest tree whose outputs are positions among those."""
    distinct, rows = np.unique(tree.shares()[tree.is_leaf], axis=0, return_inverse=True)
    output = np.zeros(len(tree), np.int64)
    output[tree.is_leaf] = rows.ravel()
    return without_idle_tests(tree.with_outputs(output)), distinct
