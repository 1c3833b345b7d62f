"""Gives a tree that learned from a lesson the counts of the real rows, and tidies it for reading."""

from dataclasses import replace

import numpy as np

from treegen.data.table import Table
from treegen.grow.thresholds import threshold_between
from treegen.model.mutable_tree import MutableTree, recounted
from treegen.model.rounding import with_float_crossings_marked
from treegen.model.route import route
from treegen.model.tree import Tree


def with_real_rows(tree: Tree, table: Table, min_leaf: int) -> Tree:
    """The tree with the counts of `table`, and without the leaves that have no real rows or fewer than `min_leaf`."""
    while True:
        tree = recounted(tree, table, route(tree, table.values, len(table)))
        thin = np.flatnonzero(tree.weight[1:] < (min_leaf * (1 - 1e-9) if min_leaf > 1 else 1e-300)) + 1
        if not len(thin):
            break
        draft = MutableTree.of(tree)
        for node in sorted(set(tree.parent[thin].tolist()), reverse=True):  # the heavier child takes its place
            draft.promote(max(draft.children[node], key=tree.weight.__getitem__), node)
        tree = draft.tree()
    return tree


def clear_of_examples(tree: Tree, table: Table) -> Tree:
    """Move a threshold that sits so close to an example that a float would cross it into the gap beside it."""
    tree = with_float_crossings_marked(tree, table)
    if not tree.needs_double.any():
        return tree
    threshold, leaves = tree.threshold.copy(), route(tree, table.values, len(table))
    for node in np.flatnonzero(tree.needs_double).tolist():
        below = tree.subtree(node)
        values = table.values[tree.column[node]][(leaves >= below.start) & (leaves < below.stop)]
        low, high = values[values <= threshold[node]], values[values > threshold[node]]
        threshold[node] = threshold_between(float(low.max(initial=-np.inf)), float(high.min(initial=np.inf)))
    return with_float_crossings_marked(replace(tree, threshold=threshold), table)
