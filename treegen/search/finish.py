"""Gives a tree that learned from a lesson the counts of the real rows, and tidies it for reading."""

from dataclasses import replace

import numpy as np

from treegen.arrays import Floats
from treegen.prune.simplify import without_idle_tests
from treegen.search.aim import Aim
from treegen.search.draft import Draft, recounted
from treegen.table.table import Table
from treegen.tree.route import route
from treegen.tree.tree import Tree

_SHORT_LIST = 4


def finish(tree: Tree, table: Table, aim: Aim, stakes: Floats, min_leaf: int) -> Tree:
    """Every leaf of the result has real rows, at least `min_leaf` of them, and gives the answer that suits those."""
    while True:
        tree = recounted(tree, table, route(tree, table.values, len(table)))
        thin = np.flatnonzero(tree.weight[1:] < (min_leaf * (1 - 1e-9) if min_leaf > 1 else 1e-300)) + 1
        if not len(thin):
            break
        draft = Draft(tree)
        for node in sorted(set(tree.parent[thin].tolist()), reverse=True):  # the heavier child takes its place
            heir = max(draft.children[node], key=tree.weight.__getitem__)
            draft.children[node] = draft.children[heir]
            draft.column[node], draft.threshold[node] = draft.column[heir], draft.threshold[heir]
        tree = draft.tree()
    return _with_short_lists(without_idle_tests(replace(tree, output=aim.outputs(tree, stakes))))


def _with_short_lists(tree: Tree) -> Tree:
    """The branch that takes all other categories names them only if they are few."""
    draft = Draft(tree)
    for node in np.flatnonzero(~tree.is_leaf & np.isnan(tree.threshold)).tolist():
        listed, fallback = sorted(tree.children[node], key=tree.fallback.__getitem__)
        rest = set(range(len(tree.schema.columns[tree.column[node]].categories))) - set(tree.members[listed])
        for below in tree.ancestry(node):
            if below and tree.column[tree.parent[below]] == tree.column[node]:
                (other,) = (child for child in tree.children[tree.parent[below]] if not tree.fallback[child])
                rest = rest - set(tree.members[other]) if tree.fallback[below] else rest & set(tree.members[other])
        draft.members[fallback] = sorted(rest) if len(rest) <= _SHORT_LIST else []
    return draft.tree()
