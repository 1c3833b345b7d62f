"""The best pruning for any score that is a sum over leaves, in one pass up the tree and one down."""

import numpy as np

from treegen._util.arrays import Array, Bools, Ints
from treegen._util.jit import kernel, pick
from treegen.model.tree import Tree


def best_cut(tree: Tree, leaf_scores: Array) -> Bools:
    """The cut with the highest total score; of equals, the one with the fewest leaves.

    `leaf_scores` has what each node would add to the total as a leaf.
    """
    cut = tree.is_leaf.copy()
    best_below = np.zeros_like(leaf_scores)
    removed = np.zeros(len(tree), np.bool_)
    pick(_choose_leaves, 2 * len(tree))(tree.parent, leaf_scores, best_below, cut, removed)
    return cut


@kernel
def _choose_leaves(parent: Ints, leaf_scores: Array, best_below: Array, cut: Bools, removed: Bools) -> None:
    """Upwards, a node becomes a leaf unless its children can do better. Downwards, only the topmost such stay."""
    for node in range(len(parent) - 1, -1, -1):
        cut[node] |= leaf_scores[node] >= best_below[node]
        if node:
            best_below[parent[node]] += leaf_scores[node] if cut[node] else best_below[node]
    for node in range(1, len(parent)):
        removed[node] = removed[parent[node]] | cut[parent[node]]
        cut[node] &= not removed[node]
