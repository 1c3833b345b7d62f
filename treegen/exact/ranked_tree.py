"""From nodes that test ranks to a `Tree`, with thresholds, categories and a branch for missing values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen.data.schema import Schema
from treegen.data.task import Regression, Task
from treegen.grow.thresholds import thresholds_in_columns
from treegen.model.decision import LargestShare
from treegen.model.mutable_tree import MutableTree
from treegen.model.rounding import crossed_as_floats
from treegen.model.tree import LEAF, MOST_OTHERS, Tree, require_room, sum_up


class RankedSplit(NamedTuple):
    """A test, with the ranks that reach each branch, ascending. In an ordered column the lower ones are `first`."""

    column: int
    first: list[int]
    second: list[int]


class RankedLeaf(NamedTuple):
    """An answer, and the weight of the rows or inputs that get it."""

    output: float
    weight: float


RankedNode = RankedSplit | RankedLeaf


def tree_from_ranks(schema: Schema, distinct: Sequence[Array], nodes: Sequence[RankedNode]) -> Tree:
    """The tree with these nodes in preorder. `distinct[column][rank]` is the value of a rank."""
    parent, children = _links(nodes)
    counts, output = _counts_and_outputs(schema.task, parent, nodes)
    weight = counts.sum(axis=1)

    column = np.full(len(nodes), LEAF, np.int64)
    threshold = np.full(len(nodes), np.nan)
    fallback = np.zeros(len(nodes), np.bool_)
    members: dict[int, list[int]] = {}
    # The values on either side of each threshold.
    low = np.full(len(nodes), np.nan)
    high = np.full(len(nodes), np.nan)
    for node, split in enumerate(nodes):
        if isinstance(split, RankedLeaf):
            continue
        values = distinct[split.column]
        missing_rank = len(values)
        column[node] = split.column
        fallback[_fallback_child(split, children[node], missing_rank, weight)] = True
        first = [rank for rank in split.first if rank != missing_rank]
        second = [rank for rank in split.second if rank != missing_rank]
        if not schema.columns[split.column].is_ordered:
            for child, codes in zip(children[node], (first, second), strict=True):
                if len(codes) <= MOST_OTHERS or not fallback[child]:
                    members[child] = codes
        elif second:
            low[node] = values[first[-1]]
            high[node] = values[second[0]]
        else:
            threshold[node] = np.inf  # the test asks only whether there is a value
    between = ~np.isnan(low)
    threshold[between] = thresholds_in_columns(schema, column[between], low[between], high[between])

    return MutableTree(
        schema=schema,
        children=list(children),
        column=column,
        threshold=threshold,
        fallback=fallback,
        members=members,
        needs_double=crossed_as_floats(low, threshold, high),
        counts=counts,
        output=output,
    ).tree()


def _links(nodes: Sequence[RankedNode]) -> tuple[Ints, list[list[int]]]:
    """Each node's parent, which is -1 for the root, and its children."""
    parent = np.full(len(nodes), -1, np.int64)
    children: list[list[int]] = [[] for _ in nodes]
    awaiting_child: list[int] = []
    for node in range(len(nodes)):
        if awaiting_child:
            above = awaiting_child.pop()
            parent[node] = above
            children[above].append(node)
        if isinstance(nodes[node], RankedSplit):
            awaiting_child += (node, node)
    return parent, children


def _fallback_child(split: RankedSplit, children: list[int], missing_rank: int, weight: Floats) -> int:
    """The child that missing values reach or, if none reach the test, the heavier one."""
    for child, ranks in zip(children, (split.first, split.second), strict=True):
        if ranks[-1] == missing_rank:
            return child
    return max(children, key=lambda child: weight[child])


def _counts_and_outputs(task: Task, parent: Ints, nodes: Sequence[RankedNode]) -> tuple[Floats, Array]:
    """A leaf keeps its own output. An inner node gets the mean, or the commonest class, of the leaves below it."""
    is_leaf = np.array([isinstance(node, RankedLeaf) for node in nodes])
    outputs, weights = np.array([node if isinstance(node, RankedLeaf) else (0, 0) for node in nodes], np.float64).T
    if isinstance(task, Regression):
        shares = weights / weights.sum()  # a weight itself can be so large that its product with an output overflows
        total, share, weighted_sum = sum_up(parent, np.stack([weights, shares, shares * outputs], axis=1)).T
        means = weighted_sum / np.where(share > 0, share, 1)
        return total[:, None].copy(), np.where(is_leaf, outputs, means)
    require_room(len(nodes), task.width)
    classes = outputs.astype(np.int64)
    counts = np.zeros((len(nodes), task.width))
    counts[np.arange(len(nodes)), classes] = weights
    sum_up(parent, counts)
    return counts, np.where(is_leaf, classes, LargestShare().outputs(counts, parent))
