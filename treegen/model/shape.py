"""Checks that nodes which name their children form a tree."""

from collections.abc import Sequence
from typing import Any

from treegen._util.errors import show


class ShapeError(Exception):
    """The nodes are not a tree. `node` is where that shows."""

    def __init__(self, node: int, problem: str) -> None:
        super().__init__(problem)
        self.node = node


def preorder(children: Sequence[Sequence[Any]], first: int = 0) -> tuple[list[int], list[int]]:
    """The positions of the nodes in preorder, and their depths. Nodes are named from `first`, which is the root."""
    order, depths, reached = [], [], [True] + [False] * (len(children) - 1)
    pending = [(0, 0)]
    while pending:
        node, depth = pending.pop()
        order.append(node)
        depths.append(depth)
        for child in children[node][::-1]:
            if type(child) is not int or not 0 <= child - first < len(children):
                raise ShapeError(node, f"node {node + first} has the child {show(child)}, which is no node")
            if reached[child - first]:
                raise ShapeError(node, f"node {child} is reached twice, through a cycle or a second parent")
            reached[child - first] = True
            pending.append((child - first, depth + 1))
    if len(order) < len(children):
        stray = reached.index(False)
        raise ShapeError(
            stray,
            f"node {stray + first} cannot be reached from the root: it is in a cycle or under a second root",
        )
    return order, depths
