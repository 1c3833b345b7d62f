"""Removes tests that cannot change the answer. This pass preserves predictions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from treegen._util.arrays import Bools, Floats, Ints
from treegen.model.decision import Assigned
from treegen.model.tree import Tree


def without_idle_tests(tree: Tree) -> Tree:
    """Make a leaf of each node whose leaves all have the same output."""
    outputs = tree.output[tree.is_leaf]
    differs_from_last = outputs[1:] != outputs[:-1]
    if differs_from_last.all():
        return tree
    idle, first_leaf = _uniform_subtrees(tree, differs_from_last)
    return tree.with_outputs(np.where(idle, outputs[first_leaf], tree.output)).collapse(idle)


def without_equal_leaves(tree: Tree) -> Tree:
    """Make a leaf of each node whose leaves all have the same output and the same value."""
    leaves = np.flatnonzero(tree.is_leaf)
    figures = np.column_stack([tree.value[leaves], tree.output[leaves]])
    idle, first_leaf = _uniform_subtrees(tree, (figures[1:] != figures[:-1]).any(axis=1))
    source = np.where(idle, leaves[first_leaf], np.arange(len(tree)))
    return replace(tree, value=tree.value[source]).with_outputs(tree.output[source]).collapse(idle)


def _uniform_subtrees(tree: Tree, differs_from_last: Bools) -> tuple[Bools, Ints]:
    """The nodes under which no leaf differs from the one before, and each node's first leaf, counted from 0."""
    # A subtree's leaves are a range of all the leaves, so it is enough to count changes along those.
    first_leaf = tree.leaf_number - tree.is_leaf
    last_leaf = first_leaf + tree.leaves_below - 1
    changes_so_far = np.append(0, np.cumsum(differs_from_last))
    return changes_so_far[first_leaf] == changes_so_far[last_leaf], first_leaf


def by_shares(tree: Tree) -> tuple[Tree, Floats]:
    """The distinct class shares of the leaves, and the simplest tree whose outputs are positions among those."""
    (by_row,), distinct = _by_rows([tree], [tree.shares()])
    return without_idle_tests(by_row), distinct


def by_leaf_number(tree: Tree) -> Tree:
    """The tree whose outputs are the numbers of its leaves."""
    return replace(tree, decision=Assigned(tree.leaf_number))


def by_values(trees: Sequence[Tree]) -> tuple[tuple[Tree, ...], Floats]:
    """The distinct values of the leaves of all trees, and the trees with positions among those as their outputs."""
    return _by_rows(trees, [tree.value for tree in trees])


def _by_rows(trees: Sequence[Tree], figures: list[Floats]) -> tuple[tuple[Tree, ...], Floats]:
    """`figures` has a row for each node of each tree."""
    at_leaves = np.concatenate([own[tree.is_leaf] for tree, own in zip(trees, figures, strict=True)])
    distinct, rows = np.unique(at_leaves, axis=0, return_inverse=True)
    ends = np.cumsum([tree.n_leaves for tree in trees])
    numbered = []
    for tree, own_rows in zip(trees, np.split(rows.ravel(), ends[:-1]), strict=True):
        output = np.zeros(len(tree), np.int64)
        output[tree.is_leaf] = own_rows
        numbered.append(replace(tree, decision=Assigned(output)))
    return tuple(numbered), distinct
