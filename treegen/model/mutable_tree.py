"""A tree whose tests can be changed, for the passes that improve a finished one."""

from dataclasses import replace

import numpy as np

from treegen._util.arrays import Array, Ints
from treegen.data.table import Table
from treegen.model.decision import majority
from treegen.model.tree import Tree, count_up, sum_up


class MutableTree:
    """Lists by node, to edit freely. Nodes that nothing leads to any more are dropped by `tree`."""

    def __init__(self, tree: Tree) -> None:
        self.source, self.children, self.members = tree, list(tree.children), dict(tree.members)
        self.column, self.threshold, self.fallback = tree.column.copy(), tree.threshold.copy(), tree.fallback.copy()
        self.output = tree.output.copy()

    def promote(self, child: int, node: int) -> None:
        """Put a child's subtree in its parent's place."""
        self.children[node] = self.children[child]
        for values in (self.column, self.threshold, self.output):
            values[node] = values[child]

    def tree(self) -> Tree:
        order, depths, pending = [], [], [(0, 0)]
        while pending:
            node, depth = pending.pop()
            order.append(node)
            depths.append(depth)
            pending += [(child, depth + 1) for child in reversed(self.children[node])]
        pairs = [(place, code) for place, node in enumerate(order) for code in self.members.get(node, ())]
        member_node, member_code = np.array(pairs, np.int64).reshape(-1, 2).T.copy()
        return replace(
            self.source,
            depths=np.array(depths, np.int64),
            column=self.column[order],
            threshold=self.threshold[order],
            fallback=self.fallback[order],
            member_node=member_node,
            member_code=member_code,
            counts=self.source.counts[order],
            output=self.output[order],
            needs_double=self.source.needs_double[order],
        )


def recounted(tree: Tree, table: Table, leaves: Ints) -> Tree:
    """The tree with the counts of `table`, whose rows reach `leaves`, and the outputs that suit those best."""
    weights = table.row_weights()
    counts = count_up(tree.parent, leaves, table.labels, weights, len(table.schema.classes))
    output: Array
    if table.schema.regression:
        errors = np.bincount(leaves, weights * (table.labels - tree.output[0]), len(tree))
        shift = sum_up(tree.parent, errors[:, None].astype(np.float64))[:, 0] / np.maximum(counts[:, 0], 1e-300)
        output = tree.output[0] + shift
    else:
        output = majority(tree.parent, counts)
    return replace(tree, counts=counts, output=output)
