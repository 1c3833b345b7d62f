"""Makes a tree easier to read. This pass preserves predictions."""

import numpy as np

from treegen.model.mutable_tree import MutableTree
from treegen.model.tree import Tree
from treegen.prune.simplify import without_idle_tests

_SHORT_LIST = 4


def tidied(tree: Tree) -> Tree:
    """Drop idle tests. The branch that takes all other categories names them only if they are few."""
    tree = without_idle_tests(tree)
    draft = MutableTree.of(tree)
    for node in np.flatnonzero(~tree.is_leaf & np.isnan(tree.threshold)).tolist():
        listed, fallback = sorted(tree.children[node], key=tree.fallback.__getitem__)
        rest = set(range(len(tree.schema.columns[tree.column[node]].categories))) - set(tree.members[listed])
        for below in tree.ancestry(node):
            if below and tree.column[tree.parent[below]] == tree.column[node]:
                (other,) = (child for child in tree.children[tree.parent[below]] if not tree.fallback[child])
                rest = rest - set(tree.members[other]) if tree.fallback[below] else rest & set(tree.members[other])
        draft.members[fallback] = sorted(rest) if len(rest) <= _SHORT_LIST else []
    return draft.tree()
