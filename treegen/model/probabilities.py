"""Sets the probabilities at the nodes of a tree."""

from dataclasses import replace

import numpy as np

from treegen.data.table import Table
from treegen.model.decision import Assigned, cheapest_class, class_shares
from treegen.model.monotone import with_directions
from treegen.model.route import route
from treegen.model.tree import Tree, count_up


def with_shares_of(tree: Tree, rows: Table) -> Tree:
    """The probabilities are the shares of the classes among these rows, whatever weights the tree was grown with.

    No answer changes.
    """
    leaves = route(tree, rows.values, len(rows))
    counts = count_up(tree.parent, leaves, rows.schema.task, rows.labels, rows.weights)
    return with_directions(
        replace(tree, value=class_shares(counts), decision=Assigned(tree.output)), counts.sum(axis=1)
    )


def shrunk(tree: Tree, prior_weight: float) -> Tree:
    """Each node's shares as if it had so much more weight, divided among the classes as in its parent.

    This is the m-estimate (Cestnik and Bratko, 1991). The answers follow the new probabilities.
    """
    value = class_shares(tree.counts)
    by_depth = np.argsort(tree.depths, kind="stable")
    for nodes in np.split(by_depth, np.cumsum(np.bincount(tree.depths)))[1:-1]:
        prior = prior_weight * value[tree.parent[nodes]]
        value[nodes] = class_shares(tree.counts[nodes] + prior)
    return replace(tree, value=value, decision=cheapest_class(tree.schema))
