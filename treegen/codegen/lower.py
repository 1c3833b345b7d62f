"""Lowers a tree to flat sequences of steps, cut into functions that every compiler accepts."""

from typing import Literal, NamedTuple

from treegen._util.arrays import Floats
from treegen.codegen.join import joined_branches
from treegen.codegen.predicate import Condition, branch_predicate
from treegen.model.tree import LEAF, Tree

#: A test that would be more blocks deep starts a function, since compilers limit nesting.
MOST_LEVELS = 30

Op = Literal["if", "elif", "else", "end", "switch", "case", "default", "end_case", "end_switch", "return", "call"]

#: One line of a function: its kind, how many blocks deep it is, its condition, and the leaf of a return or the
#: function of a call. There are several for each leaf, and plain tuples are made faster than named ones.
Step = tuple[Op, int, Condition | None, int]
Steps = tuple[Step, ...]


class FunctionShape(NamedTuple):
    """What a language allows in one function."""

    #: Tests in all. Compilers limit the size of a function, and are slow on large ones.
    most_tests: int = 400
    #: Tests on one path. Most parsers nest each `else if`.
    longest_chain: int = 40
    #: How many levels a case is indented from its switch.
    case_level: int = 1


class _Visit(NamedTuple):
    """A node to write out. `chain` counts each `else if` as a level; `first_case` skips the cases already written."""

    node: int
    level: int = 0
    chain: int = 0
    first_case: int = 0


def lower(tree: Tree, shape: FunctionShape, first_site: int = 0) -> tuple[tuple[Steps, ...], Floats]:
    """The steps of each function, the entry first, and the counts behind each return.

    The site of a two-way predicate is `first_site` plus the node that it leads to.
    """
    if len(tree) == 1:
        only_step: Step = ("return", 0, None, 0)
        return ((only_step,),), tree.counts
    lowering = _Lowering(tree, shape, first_site)
    return lowering.functions(), lowering.counts


class _Lowering:
    """A preorder walk with an explicit stack, which holds finished steps and nodes that are still to be visited."""

    def __init__(self, tree: Tree, shape: FunctionShape, first_site: int) -> None:
        self.tree = tree
        self.shape = shape
        self.column = tree.column.tolist()
        self.fallback = tree.fallback.tolist()
        self.children = tree.children
        self.function_roots = _function_roots(self.children, shape.most_tests)
        self.branches, self.counts = joined_branches(tree, self.function_roots, first_site)
        #: Where each function starts. A call adds to it.
        self.entries = [_Visit(0)]

    def functions(self) -> tuple[Steps, ...]:
        functions: list[Steps] = []
        while len(functions) < len(self.entries):
            functions.append(self._function(self.entries[len(functions)]))
        return tuple(functions)

    def _function(self, entry: _Visit) -> Steps:
        steps: list[Step] = []
        pending: list[Step | _Visit] = [entry]
        while pending:
            item = pending.pop()
            if not isinstance(item, _Visit):
                steps.append(item)
            elif len(self.children[item.node]) > 2:
                pending += reversed(self._switch(item))
            else:
                pending += reversed(self._if_chain(item))
        return tuple(steps)

    def _enter(self, node: int, level: int, chain: int) -> Step | _Visit:
        """A leaf is a return, and a test that does not fit here is a call."""
        if self.column[node] == LEAF:
            return "return", level, None, node
        if node in self.function_roots or level >= MOST_LEVELS or chain >= self.shape.longest_chain:
            return self._call(_Visit(node), level)
        return _Visit(node, level, chain)

    def _call(self, entry: _Visit, level: int) -> Step:
        self.entries.append(entry)
        return "call", level, None, len(self.entries) - 1

    def _if_chain(self, visit: _Visit) -> list[Step | _Visit]:
        """An `if`, an `else if` for each two-way test down the failing side, and an `else`."""
        node, level, chain, _ = visit
        items: list[Step | _Visit] = []
        while True:
            condition, then, otherwise = self.branches[node]
            chain += 1
            items += ("elif" if items else "if", level, condition, 0), self._enter(then, level + 1, chain)
            node = otherwise
            if len(self.children[node]) != 2 or node in self.function_roots or chain >= self.shape.longest_chain:
                items += ("else", level, None, 0), self._enter(node, level + 1, chain), ("end", level, None, 0)
                return items

    def _switch(self, visit: _Visit) -> list[Step | _Visit]:
        """A switch with too many cases goes on in another function, through its default."""
        node, level, chain, first_case = visit
        *cases, fallback = sorted(self.children[node], key=self.fallback.__getitem__)
        case_level = level + self.shape.case_level
        end = first_case + self.shape.most_tests
        others = branch_predicate(self.tree, node, fallback)
        end_case: Step = ("end_case", case_level, None, 0)

        items: list[Step | _Visit] = [("switch", level, others, 0)]
        for child in cases[first_case:end]:
            items.append(("case", case_level, branch_predicate(self.tree, node, child), 0))
            items += self._enter(child, case_level + 1, chain + 2), end_case
        if end < len(cases):
            items += ("default", case_level, None, 0), self._call(_Visit(node, first_case=end), case_level + 1)
        else:
            items += ("default", case_level, others, 0), self._enter(fallback, case_level + 1, chain + 2)
        items += end_case, ("end_switch", level, None, 0)
        return items


def _function_roots(children: list[list[int]], most_tests: int) -> set[int]:
    """Nodes that start a function. Going upwards, the largest children are split off until the rest fit."""
    roots = set()
    tests = [0] * len(children)  # in each subtree, less those that are split off
    for node in range(len(children) - 1, -1, -1):
        own = children[node]
        if not own:
            continue
        size = len(own) - 1 + sum(map(tests.__getitem__, own))
        if size > most_tests:
            for child in sorted(own, key=tests.__getitem__, reverse=True):
                if size > most_tests and tests[child]:
                    roots.add(child)
                    size -= tests[child]
        tests[node] = size
    return roots
