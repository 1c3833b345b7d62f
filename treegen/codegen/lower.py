"""Lowers a tree to flat lists of steps, cut into functions that every compiler accepts.

Each test is turned so that a missing or unknown value fails it. In every language such values then take `else`.
"""

import math
from typing import Literal, NamedTuple

from treegen._util.arrays import Floats
from treegen.codegen.join import Condition, Test, branch_test, joined_branches
from treegen.model.tree import LEAF, Tree

MOST_LEVELS = 30

Op = Literal["if", "elif", "else", "end", "switch", "case", "default", "end_case", "end_switch", "return", "call"]


#: One line of a function: its kind, how many blocks deep it is, its condition, and the leaf of a return or the
#: function of a call. There are several for each leaf, and plain tuples are made faster than named ones.
Step = tuple[Op, int, Condition | None, int]


class Shape(NamedTuple):
    """What a language allows in a function: tests in all, and on one path. `case_level` is a case's indentation."""

    most_tests: int = 400
    longest_chain: int = 40
    case_level: int = 1


class _Visit(NamedTuple):
    """A test to write out. `chain` counts each `else if` as a level; `first` skips the branches already written."""

    node: int
    level: int = 0
    chain: int = 0
    first: int = 0


def lower(tree: Tree, shape: Shape) -> tuple[list[list[Step]], Floats]:
    """The steps of each function, the entry first, and the counts behind each return."""
    if len(tree) == 1:
        return [[("return", 0, None, 0)]], tree.counts
    lowering = _Lowering(tree, shape)
    return [lowering.function(entry) for entry in lowering.entries], lowering.counts  # the list grows as calls are made


class _Lowering:
    def __init__(self, tree: Tree, shape: Shape) -> None:
        self.tree, self.shape = tree, shape
        self.column = tree.column.tolist()
        self.fallback, self.children = tree.fallback.tolist(), tree.children
        self.apart = _too_large(self.children, shape.most_tests)
        self.branches, self.counts = joined_branches(tree, self.apart)
        self.entries = [_Visit(0)]

    def function(self, entry: _Visit) -> list[Step]:
        steps: list[Step] = []
        pending: list[Step | _Visit] = [entry]
        while pending:
            item = pending.pop()
            if not isinstance(item, _Visit):
                steps.append(item)
            elif len(self.children[item.node]) > 2:
                pending += reversed(self._switch(*item))
            else:
                pending += reversed(self._chain(*item[:3]))
        return steps

    def _enter(self, node: int, level: int, chain: int) -> Step | _Visit:
        """A leaf is a return, and a test that does not fit here is a call."""
        if self.column[node] == LEAF:
            return "return", level, None, node
        if node in self.apart or level >= MOST_LEVELS or chain >= self.shape.longest_chain:
            return self._call(_Visit(node), level)
        return _Visit(node, level, chain)

    def _call(self, entry: _Visit, level: int) -> Step:
        self.entries.append(entry)
        return "call", level, None, len(self.entries) - 1

    def _chain(self, node: int, level: int, chain: int) -> list[Step | _Visit]:
        items: list[Step | _Visit] = []
        while True:
            condition, then, otherwise = self.branches[node]
            chain += 1
            items += ("elif" if items else "if", level, condition, 0), self._enter(then, level + 1, chain)
            node = otherwise
            if len(self.children[node]) != 2 or node in self.apart or chain >= self.shape.longest_chain:
                items += ("else", level, None, 0), self._enter(node, level + 1, chain), ("end", level, None, 0)
                return items

    def _switch(self, node: int, level: int, chain: int, first: int) -> list[Step | _Visit]:
        """A switch with too many cases goes on in another function, through its default."""
        *branches, fallback = sorted(self.children[node], key=self.fallback.__getitem__)
        column, inner, last = self.column[node], level + self.shape.case_level, first + self.shape.most_tests
        items: list[Step | _Visit] = [("switch", level, Test(column, "in", math.nan, ()), 0)]
        close: Step = ("end_case", inner, None, 0)
        for child in branches[first:last] + [fallback] * (last >= len(branches)):
            test = branch_test(self.tree, column, math.nan, child, False)
            opening: Step = ("default" if child == fallback else "case", inner, test, 0)
            items += opening, self._enter(child, inner + 1, chain + 2), close
        if last < len(branches):
            items += ("default", inner, None, 0), self._call(_Visit(node, first=last), inner + 1), close
        items.append(("end_switch", level, None, 0))
        return items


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
