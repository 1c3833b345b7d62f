"""Lowers a tree to flat lists of steps, cut into functions that every compiler accepts.

Each test is turned so that a missing or unknown value fails it. In every language such values then take `else`.
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from treegen.tree.tree import LEAF, Tree

MOST_LEVELS = 30
MOST_TESTS = 400

Op = Literal["if", "elif", "else", "end", "switch", "case", "default", "return", "call"]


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


class _Visit(NamedTuple):
    """A subtree to write out. `chain` counts each `else if` as a level; `first` skips the branches already written."""

    node: int
    level: int = 0
    chain: int = 0
    first: int = 0


def lower(tree: Tree, longest_chain: int) -> list[list[Step]]:
    """The steps of each function; the first is the entry. No path in one has more than `longest_chain` tests."""
    lowering = _Lowering(tree, longest_chain)
    return [lowering.function(entry) for entry in lowering.entries]  # the list grows as calls are made


@dataclass
class _Lowering:
    tree: Tree
    longest_chain: int

    def __post_init__(self) -> None:
        self.column, self.threshold = self.tree.column.tolist(), self.tree.threshold.tolist()
        self.fallback, self.children = self.tree.fallback.tolist(), self.tree.children
        self.apart = _too_large(self.children)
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
            visit.first or visit.node in self.apart or visit.level >= MOST_LEVELS or visit.chain >= self.longest_chain
        )

    def _chain(self, visit: _Visit) -> list[Step | _Visit]:
        items: list[Step | _Visit] = []
        node, level, chain, _ = visit
        while not items or (len(self.children[node]) == 2 and self._fits(_Visit(node, level, chain))):
            first, second = self.children[node]
            then, otherwise = (second, first) if self.fallback[first] else (first, second)
            chain += 1
            items += [
                Step("elif" if items else "if", level, self._test(node, then)),
                _Visit(then, level + 1, chain),
            ]
            node = otherwise
        return [*items, Step("else", level), _Visit(node, level + 1, chain), Step("end", level)]

    def _switch(self, visit: _Visit) -> list[Step | _Visit]:
        """A switch with too many cases goes on in another function, through its default."""
        node, level, chain, first = visit
        branches = sorted(self.children[node], key=self.fallback.__getitem__)
        last = min(first + MOST_TESTS, len(branches) - 1)
        items: list[Step | _Visit] = [Step("switch", level, Test(self.column[node], "in", math.nan, ()))]
        for child in branches[first:last]:
            items += [Step("case", level + 1, self._test(node, child)), _Visit(child, level + 2, chain + 2)]
        if last < len(branches) - 1:
            items += [Step("default", level + 1), _Visit(node, level + 2, first=last)]
        else:
            items += [
                Step("default", level + 1, self._test(node, branches[-1])),
                _Visit(branches[-1], level + 2, chain + 2),
            ]
        return [*items, Step("end", level)]

    def _test(self, node: int, child: int) -> Test:
        column, threshold = self.column[node], self.threshold[node]
        if math.isnan(threshold):
            return Test(column, "in", threshold, tuple(self.tree.members.get(child, ())))
        return Test(column, "known" if threshold == math.inf else "<=" if child == node + 1 else ">", threshold, ())


def _too_large(children: list[list[int]]) -> set[int]:
    """Nodes that start a function. Going upwards, the largest children are set apart until the rest fit."""
    apart, tests = set(), [0] * len(children)
    for node in range(len(children) - 1, -1, -1):
        if own := children[node]:
            size = len(own) - 1 + sum(map(tests.__getitem__, own))
            for child in sorted(own, key=tests.__getitem__, reverse=True) if size > MOST_TESTS else ():
                if size > MOST_TESTS and tests[child]:
                    apart.add(child)
                    size -= tests[child]
            tests[node] = size
    return apart
