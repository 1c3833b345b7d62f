"""Lowers a tree to flat lists of steps, cut into functions that every compiler accepts.

Each test is turned so that a missing or unknown value fails it. In every language such values then take `else`.
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from treegen.tree.tree import LEAF, Tree

MOST_LEVELS = 30

Op = Literal["if", "elif", "else", "end", "switch", "case", "default", "end_case", "end_switch", "return", "call"]


class Test(NamedTuple):
    """`known` is true of any number; `in` is true of the categories with these `codes`."""

    column: int
    relation: Literal["<=", ">", "known", "in"]
    threshold: float
    codes: tuple[int, ...]


class Step(NamedTuple):
    """One line of a function, `level` blocks deep. `subject` is the leaf of a return and the function of a call."""

    op: Op
    level: int
    test: Test | None = None
    subject: int = 0


class Shape(NamedTuple):
    """What a language allows in a function: tests in all, and on one path. `case_level` is a case's indentation."""

    most_tests: int = 400
    longest_chain: int = 40
    case_level: int = 1


class _Visit(NamedTuple):
    """A subtree to write out. `chain` counts each `else if` as a level; `first` skips the branches already written."""

    node: int
    level: int = 0
    chain: int = 0
    first: int = 0


def lower(tree: Tree, shape: Shape) -> list[list[Step]]:
    """The steps of each function; the first is the entry."""
    lowering = _Lowering(tree, shape)
    return [lowering.function(entry) for entry in lowering.entries]  # the list grows as calls are made


@dataclass
class _Lowering:
    tree: Tree
    shape: Shape

    def __post_init__(self) -> None:
        self.column, self.threshold = self.tree.column.tolist(), self.tree.threshold.tolist()
        self.fallback, self.children = self.tree.fallback.tolist(), self.tree.children
        self.apart = _too_large(self.children, self.shape.most_tests)
        self.entries = [_Visit(0)]

    def function(self, entry: _Visit) -> list[Step]:
        steps: list[Step] = []
        pending: list[Step | _Visit] = [entry]
        while pending:
            item = pending.pop()
            if isinstance(item, Step):
                steps.append(item)
            elif self.column[item.node] == LEAF:
                steps.append(Step("return", item.level, None, item.node))
            elif item is not entry and not self._fits(item):
                steps.append(Step("call", item.level, None, len(self.entries)))
                self.entries.append(_Visit(item.node, first=item.first))
            else:
                pending += reversed(self._switch(item) if len(self.children[item.node]) > 2 else self._chain(item))
        return steps

    def _fits(self, visit: _Visit) -> bool:
        return not (
            visit.first
            or visit.node in self.apart
            or visit.level >= MOST_LEVELS
            or visit.chain >= self.shape.longest_chain
        )

    def _chain(self, visit: _Visit) -> list[Step | _Visit]:
        items: list[Step | _Visit] = []
        node, level, chain, _ = visit
        while not items or (len(self.children[node]) == 2 and self._fits(_Visit(node, level, chain))):
            first, second = self.children[node]
            then, otherwise = (second, first) if self.fallback[first] else (first, second)
            chain += 1
            items += [
                Step(
                    "elif" if items else "if",
                    level,
                    branch_test(self.tree, self.column[node], self.threshold[node], then, then == first),
                ),
                _Visit(then, level + 1, chain),
            ]
            node = otherwise
        return [*items, Step("else", level), _Visit(node, level + 1, chain), Step("end", level)]

    def _switch(self, visit: _Visit) -> list[Step | _Visit]:
        """A switch with too many cases goes on in another function, through its default."""
        node, level, chain, first = visit
        branches = sorted(self.children[node], key=self.fallback.__getitem__)
        last, inner = min(first + self.shape.most_tests, len(branches) - 1), level + self.shape.case_level
        column, close = self.column[node], Step("end_case", inner)
        items: list[Step | _Visit] = [Step("switch", level, Test(column, "in", math.nan, ()))]
        for child in branches[first:last]:
            test = branch_test(self.tree, column, math.nan, child, False)
            items += [Step("case", inner, test), _Visit(child, inner + 1, chain + 2), close]
        if last < len(branches) - 1:
            items += [Step("default", inner), _Visit(node, inner + 1, first=last)]
        else:
            test = branch_test(self.tree, column, math.nan, branches[-1], False)
            items += [Step("default", inner, test), _Visit(branches[-1], inner + 1, chain + 2)]
        return [*items, close, Step("end_switch", level)]


def branch_test(tree: Tree, column: int, threshold: float, child: int, first: bool) -> Test:
    """The test that leads to `child`, which may be the `first` of a node with this column and threshold."""
    if math.isnan(threshold):
        return Test(column, "in", threshold, tuple(tree.members.get(child, ())))
    return Test(column, "known" if threshold == math.inf else "<=" if first else ">", threshold, ())


def _too_large(children: list[list[int]], most: int) -> set[int]:
    """Nodes that start a function. Going upwards, the largest children are set apart until the rest fit."""
    apart, tests = set(), [0] * len(children)
    for node in range(len(children) - 1, -1, -1):
        if own := children[node]:
            size = len(own) - 1 + sum(map(tests.__getitem__, own))
            for child in sorted(own, key=tests.__getitem__, reverse=True) if size > most else ():
                if size > most and tests[child]:
                    apart.add(child)
                    size -= tests[child]
            tests[node] = size
    return apart
