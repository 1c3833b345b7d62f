"""Makes a tree easier to read. This pass preserves predictions."""

from dataclasses import replace

from treegen.model.constraints import path_constraints
from treegen.model.mutable_tree import MutableTree
from treegen.model.tree import Tree

#: A longer list of categories is harder to read than "anything else".
_MOST_NAMED = 4


def tidied(tree: Tree) -> Tree:
    """The branch that takes all other categories names those that can reach it, if they are few."""
    edited = MutableTree.of(tree)
    for node, position, constraint in path_constraints(tree):
        column = tree.schema.columns[position]
        if column.is_ordered or not tree.fallback[node]:
            continue
        if constraint.count_categories(len(column.categories)) <= _MOST_NAMED:
            edited.members[node] = constraint.categories(len(column.categories))
        else:
            edited.members[node] = []
    return replace(edited.tree(), value=tree.value, decision=tree.decision)
