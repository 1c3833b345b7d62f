"""Nodes that name their children, in any order: the form in which trees are edited and imported."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np

from treegen._util.arrays import Array, Bools, Floats, Ints
from treegen.data.schema import Schema
from treegen.data.table import Table
from treegen.model.decision import value_and_decision
from treegen.model.shape import preorder
from treegen.model.tree import Tree, count_up, sum_up


@dataclass
class MutableTree:
    """The fields are those of `Tree`, by node, and node 0 is the root. `members` has the codes that lead to a node."""

    schema: Schema
    children: list[Sequence[int]]
    column: Ints
    threshold: Floats
    fallback: Bools
    members: dict[int, list[int]]
    needs_double: Bools
    counts: Floats
    output: Array

    @classmethod
    def of(cls, tree: Tree) -> Self:
        return cls(
            schema=tree.schema,
            children=list(tree.children),
            column=tree.column.copy(),
            threshold=tree.threshold.copy(),
            fallback=tree.fallback.copy(),
            members=dict(tree.members),
            needs_double=tree.needs_double,
            counts=tree.counts,
            output=tree.output.copy(),
        )

    def promote(self, child: int, node: int) -> None:
        """Put a child's subtree in its parent's place."""
        self.children[node] = self.children[child]
        for values in (self.column, self.threshold, self.output):
            values[node] = values[child]

    def tree(self) -> Tree:
        """The nodes that the root leads to, in preorder."""
        nodes, depths = preorder(self.children)
        members = [self.members.get(node, ()) for node in nodes]
        order = np.array(nodes)
        counts = self.counts[order]
        value, decision = value_and_decision(self.schema.task, counts, self.output[order])
        return Tree(
            schema=self.schema,
            depths=np.array(depths, np.int64),
            column=self.column[order],
            threshold=self.threshold[order],
            fallback=self.fallback[order],
            member_node=np.repeat(np.arange(len(order)), list(map(len, members))),
            member_code=np.fromiter(chain.from_iterable(members), np.int64),
            needs_double=self.needs_double[order],
            counts=counts,
            value=value,
            decision=decision,
        )


def recounted(tree: Tree, table: Table, leaves: Ints) -> Tree:
    """The tree with the counts and costs of `table`, whose rows reach `leaves`, and the values that suit those best."""
    weights = table.row_weights()
    counts = count_up(tree.parent, leaves, table.schema.task, table.labels, weights)
    if table.schema.classes:
        return replace(tree, schema=table.schema).with_class_counts(counts)
    # Distances from the root's output keep the digits of targets like 1e9 + small.
    errors = np.bincount(leaves, weights * (table.labels - tree.output[0]), len(tree))
    shift = sum_up(tree.parent, errors[:, None].astype(np.float64))[:, 0] / np.maximum(counts[:, 0], 1e-300)
    return replace(tree, counts=counts).with_outputs(tree.output[0] + shift)
