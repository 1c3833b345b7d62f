"""The decision tree: immutable arrays with one entry a node."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from treegen._util.arrays import Array, Bools, Floats, Ints
from treegen._util.jit import kernel, pick
from treegen._util.memory import require_memory
from treegen.data.schema import Schema
from treegen.data.task import Task
from treegen.data.text import Label
from treegen.model.decision import Decision, cheapest_class, class_shares

#: The column of a node that tests nothing.
LEAF = -1
#: The branch for missing values takes every category that is not listed elsewhere, so its own list only informs, and is
#: left empty beyond this. Along a chain that peels off one category at a time, it would grow with their square.
MOST_OTHERS = 64


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """Nodes are numbered in preorder, so a parent comes before its children and a subtree is a range.

    A node tests `column`. A number goes to the first child if it is `<= threshold` and to the second otherwise; an
    infinite threshold asks only whether there is a value. A category goes to the child that lists it: the pairs
    (`member_node`, `member_code`), which are sorted. Anything else goes to the child marked `fallback`.

    A test `needs_double` if it would send some example the other way as a 32-bit float.

    A node's `value` is what it predicts: a row of class shares, or of one number. The `decision` turns that into its
    `output`. Its `counts` are statistics, which no answer depends on: the training weight of each class or, for
    regression, of all rows. Where the source of an imported tree has none, `counts` has no columns.
    """

    schema: Schema
    depths: Ints
    column: Ints
    threshold: Floats
    fallback: Bools
    member_node: Ints
    member_code: Ints
    needs_double: Bools
    counts: Floats
    value: Floats
    decision: Decision

    def __post_init__(self) -> None:
        for array in vars(self).values():
            if isinstance(array, np.ndarray):
                array.flags.writeable = False

    def __len__(self) -> int:
        return len(self.column)

    def __repr__(self) -> str:
        return f"<Tree: {self.n_leaves:,} leaves, depth {self.depth:,}>"

    @cached_property
    def output(self) -> Array:
        """What each node would answer as a leaf: a class position or a number."""
        output = self.decision.outputs(self.value, self.parent).view()
        output.flags.writeable = False
        return output

    def with_outputs(self, outputs: Array) -> Self:
        """The tree that gives these outputs."""
        value, decision = self.decision.overridden(self.value, outputs)
        return replace(self, value=value, decision=decision)

    def with_class_counts(self, counts: Floats) -> Self:
        """The tree with other counts, their shares as its value, and the cheapest class as its answer."""
        return replace(self, counts=counts, value=class_shares(counts), decision=cheapest_class(self.schema))

    @property
    def has_counts(self) -> bool:
        return self.counts.size > 0

    @property
    def training_value(self) -> Floats:
        """The `value` that growth gave each node. For classes that is the shares of its counts."""
        has_class_counts = self.schema.classes and self.counts.shape == self.value.shape
        return class_shares(self.counts) if has_class_counts else self.value

    @property
    def has_own_probabilities(self) -> bool:
        """Whether they are not just the shares of the counts."""
        return not np.array_equal(self.value, self.training_value)

    @property
    def trees(self) -> tuple["Tree", ...]:
        """A tree is an ensemble of one."""
        return (self,)

    @cached_property
    def is_leaf(self) -> Bools:
        return np.equal(self.column, LEAF)

    @property
    def n_leaves(self) -> int:
        return int(self.is_leaf.sum())

    @property
    def depth(self) -> int:
        """The number of tests on the longest path."""
        return int(self.depths.max())

    @cached_property
    def tested(self) -> Ints:
        """The columns that some node tests."""
        return np.flatnonzero(np.bincount(self.column + 1)[1:])

    @cached_property
    def parent(self) -> Ints:
        """Each node's parent, and -1 for the root."""
        return parents(self.depths)

    @cached_property
    def weight(self) -> Floats:
        """The training weight at each node: its number of rows, unless they were weighted."""
        return np.add.reduce(self.counts, axis=1)  # type: ignore[no-any-return]

    @cached_property
    def leaf_number(self) -> Ints:
        """The leaves counted from 1 in preorder; meaningless at inner nodes."""
        return np.cumsum(self.is_leaf)

    @cached_property
    def leaves_below(self) -> Ints:
        """How many leaves each node's subtree has."""
        return sum_up(self.parent, self.is_leaf[:, None].astype(np.float64))[:, 0].astype(np.int64)

    @cached_property
    def subtree_ends(self) -> Ints:
        """For each node, the first one after its subtree. That follows its last leaf."""
        last_leaf = self.leaf_number - self.is_leaf + self.leaves_below - 1
        return np.asarray(np.flatnonzero(self.is_leaf)[last_leaf] + 1)

    @cached_property
    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in range(len(self))]
        for node, parent in enumerate(self.parent.tolist()[1:], 1):
            children[parent].append(node)
        return children

    @cached_property
    def members(self) -> dict[int, list[int]]:
        """The codes of the categories that lead to each child of a category test."""
        members: dict[int, list[int]] = {}
        for node, code in zip(self.member_node.tolist(), self.member_code.tolist(), strict=True):
            members.setdefault(node, []).append(code)
        return members

    def shares(self) -> Floats:
        """The probability of each class at each node. A node without shares is sure of its output."""
        shares = self.value.copy()
        empty = np.flatnonzero(~shares.any(axis=1))
        shares[empty, self.output[empty]] = 1
        return shares

    def answer(self, node: int) -> Label:
        """The label or number that `node` gives."""
        return self.schema.task.answer(self.output[node])

    def numbers_of(self, column: int | None) -> Floats:
        """The thresholds of an input or, for None, the outputs."""
        return self.output if column is None else self.threshold[self.column == column]

    def ancestry(self, node: int) -> Iterator[int]:
        """`node`, its parent, and so on to the root."""
        while node >= 0:
            yield node
            node = int(self.parent[node])

    def subtree(self, node: int) -> range:
        """`node` and all that is below it."""
        later = np.flatnonzero(self.depths[node + 1 :] <= self.depths[node])
        return range(node, node + 1 + int(later[0]) if len(later) else len(self))

    def node_under(self, cut: Bools) -> Ints:
        """For each leaf of this tree, the node that takes its place once the nodes of the `cut` are the leaves.

        The marked node above a leaf is the last one that does not come after it in preorder.
        """
        return np.asarray(np.flatnonzero(cut)[np.cumsum(cut) - 1])

    def losses(self, nodes: Ints, labels: Array) -> Array:
        """The loss of rows with these labels at these nodes."""
        return self.schema.task.losses_at(self.value, self.output, nodes, labels)

    def kept_by(self, cut: Bools) -> Bools:
        """The nodes that are not below one that is marked in `cut`."""
        keep = np.ones(len(self), np.bool_)
        pick(_drop_below, len(self))(self.parent, cut, keep)
        return keep

    def collapse(self, cut: Bools) -> Self:
        """The tree with a leaf in place of each node that is marked in `cut`."""
        keep = self.kept_by(cut)
        listed = keep[self.member_node]
        return replace(
            self,
            depths=self.depths[keep],
            column=np.where(cut, LEAF, self.column)[keep],
            threshold=np.where(cut, np.nan, self.threshold)[keep],
            fallback=self.fallback[keep],
            member_node=(np.cumsum(keep) - 1)[self.member_node[listed]],
            member_code=self.member_code[listed],
            counts=self.counts.compress(keep, axis=0),
            value=self.value.compress(keep, axis=0),
            decision=self.decision.of_nodes(keep),
            needs_double=(self.needs_double & ~cut)[keep],
        )


def parents(depths: Ints) -> Ints:
    """The parent of each node of a tree that is given by its depths in preorder."""
    parent = np.empty(len(depths), np.int64)
    pick(_find_parents, len(depths))(depths.copy(), np.empty(len(depths), np.int64), parent)
    return parent


def sum_up(parent: Ints, at_leaves: Floats) -> Floats:
    """Turn a row of figures a leaf (zero at inner nodes) into each subtree's totals, in place."""
    pick(_add_to_parents, at_leaves.size / 2)(parent, at_leaves)
    return at_leaves


def require_room(nodes: int, classes: int) -> None:
    """Refuse a tree whose counts would not fit in memory."""
    require_memory(16 * nodes * classes, f"a tree of {nodes:,} nodes and {classes:,} classes", "give --max-leaves")


def sum_by_place(parent: Ints, leaves: Ints, places: Ints, amounts: Array | None, width: int) -> Floats:
    """For each node, `width` totals over the rows below it. A row adds its amount, or else 1, at its place."""
    require_room(len(parent), width)
    totals = np.bincount(leaves * width + places if width > 1 else leaves, amounts, len(parent) * width)
    return sum_up(parent, totals.astype(np.float64, copy=False).reshape(-1, width))


def count_up(parent: Ints, leaves: Ints, task: Task, labels: Array, weights: Floats | None) -> Floats:
    """The counts at each node, given each row's leaf."""
    return sum_by_place(parent, leaves, task.count_places(labels), weights, task.width)


@kernel
def _find_parents(depths: Ints, latest: Ints, parent: Ints) -> None:
    """A node's parent is the latest node one level up."""
    for node in range(len(depths)):
        latest[depths[node]] = node
        parent[node] = latest[depths[node] - 1] if node else -1


@kernel
def _add_to_parents(parent: Ints, totals: Floats) -> None:
    for node in range(len(parent) - 1, 0, -1):
        for figure in range(totals.shape[1]):
            totals[parent[node], figure] += totals[node, figure]


@kernel
def _drop_below(parent: Ints, cut: Bools, keep: Bools) -> None:
    for node in range(1, len(parent)):
        keep[node] = keep[parent[node]] and not cut[parent[node]]
