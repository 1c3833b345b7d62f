"""Nodes that name their children: whether they form a tree, and their preorder."""

from collections.abc import Sequence
from typing import Any

from treegen._util.errors import show


class ShapeError(Exception):
    """The nodes are not a tree. `node` is where that shows."""

    def __init__(self, node: int, problem: str) -> None:
        super().__init__(problem)
        self.node = node


def preorder(children: Sequence[Sequence[int]]) -> tuple[list[int], list[int]]:
    """The nodes that node 0 leads to, in preorder, and their depths. None may have two parents."""
    order = []
    depths = []
    pending = [(0, 0)]
    while pending:
        node, depth = pending.pop()
        order.append(node)
        depths.append(depth)
        for child in reversed(children[node]):
            pending.append((child, depth + 1))
    return order, depths


def check_shape(children: Sequence[Sequence[Any]], first: int = 0) -> None:
    """Stop unless the nodes form one tree. They are named from `first`, which is the root."""
    reached = [False] * len(children)
    reached[0] = True
    pending = [0]
    while pending:
        node = pending.pop()
        for child in reversed(children[node]):
            if type(child) is not int or not 0 <= child - first < len(children):
                raise ShapeError(node, f"node {node + first} has the child {show(child)}, which is no node")
            if reached[child - first]:
                raise ShapeError(node, f"node {child} is reached twice, through a cycle or a second parent")
            reached[child - first] = True
            pending.append(child - first)
    if not all(reached):
        stray = reached.index(False)
        problem = f"node {stray + first} cannot be reached from the root: it is in a cycle or under a second root"
        raise ShapeError(stray, problem)
