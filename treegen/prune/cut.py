"""The best pruning for any score that is a sum over leaves."""

import numpy as np

from treegen._util.arrays import Array, Bools, Ints
from treegen._util.jit import kernel, pick
from treegen.model.tree import Tree


def best_cut(tree: Tree, worth: Array) -> Bools:
    """Mark the leaves of the pruning with the highest total `worth`; of equals, the one with the fewest leaves."""
    cut = tree.is_leaf.copy()
    pick(_choose_leaves, 2 * len(tree))(tree.parent, worth, np.zeros_like(worth), cut, np.zeros(len(tree), np.bool_))
    return cut


@kernel
def _choose_leaves(parent: Ints, worth: Array, below: Array, cut: Bools, hidden: Bools) -> None:
    """Upwards, a node becomes a leaf unless its children can do better. Downwards, only the topmost such stay."""
    for node in range(len(parent) - 1, -1, -1):
        cut[node] |= worth[node] >= below[node]
        if node:
            below[parent[node]] += worth[node] if cut[node] else below[node]
    for node in range(1, len(parent)):
        hidden[node] = hidden[parent[node]] | cut[parent[node]]
        cut[node] &= not hidden[node]
