"""Makes a tree easier to read. This pass preserves predictions."""

from treegen.model.constraints import path_constraints
from treegen.model.mutable_tree import MutableTree
from treegen.model.tree import Tree
from treegen.prune.simplify import without_idle_tests

#: A longer list of categories is harder to read than "anything else".
_MOST_NAMED = 4


def tidied(tree: Tree) -> Tree:
    """Drop idle tests. The branch that takes all other categories names those that can reach it, if they are few."""
    tree = without_idle_tests(tree)
    edited = MutableTree.of(tree)
    for node, position, constraint in path_constraints(tree):
        column = tree.schema.columns[position]
        if column.is_ordered or not tree.fallback[node]:
            continue
        if constraint.count_categories(len(column.categories)) <= _MOST_NAMED:
            edited.members[node] = constraint.categories(len(column.categories))
        else:
            edited.members[node] = []
    return edited.tree()
