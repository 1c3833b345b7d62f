"""Sets the probabilities at the nodes of a tree. No answer changes."""

from dataclasses import replace

from treegen.data.table import Table
from treegen.model.decision import Assigned, class_shares
from treegen.model.route import route
from treegen.model.tree import Tree, count_up


def with_shares_of(tree: Tree, rows: Table) -> Tree:
    """The probabilities are the shares of the classes among these rows, whatever weights the tree was grown with."""
    leaves = route(tree, rows.values, len(rows))
    counts = count_up(tree.parent, leaves, rows.schema.task, rows.labels, rows.weights)
    return replace(tree, value=class_shares(counts), decision=Assigned(tree.output))
