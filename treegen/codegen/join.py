"""Joins nested tests with `and` and `or` where that saves repeating an answer. This preserves predictions.

Only the test for one category is ever negated. `x > 1` is not the opposite of `x <= 1`, since NaN fails both.
"""

import math
from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from treegen._util.arrays import Floats
from treegen.model.tree import Tree

Operator = Literal["and", "or"]

_MOST_TESTS = 6  # in one condition; more, or brackets within brackets, read worse than the repeated answer


class Test(NamedTuple):
    """`known` is true of any number; `in` is true of the categories with these `codes`, or if `negated` of all else."""

    column: int
    relation: Literal["<=", ">", "known", "in"]
    threshold: float
    codes: tuple[int, ...]
    negated: bool = False

    @property
    def against_lowest(self) -> str:
        """For a threshold of minus infinity, which few languages can spell: the sign to use with the lowest number."""
        return "<" if self.relation == "<=" else ">="


class Join(NamedTuple):
    operator: Operator
    parts: tuple["Test | Join", ...]


Condition = Test | Join
#: A condition, and the nodes that follow if it holds and if it does not.
Branch = tuple[Condition, int, int]


def branch_test(tree: Tree, column: int, threshold: float, child: int, first: bool) -> Test:
    """The test that leads to `child`, which may be the `first` of a node with this column and threshold."""
    if math.isnan(threshold):
        return Test(column, "in", threshold, tuple(tree.members.get(child, ())))
    return Test(column, "known" if threshold == math.inf else "<=" if first else ">", threshold, ())


def tests_in(condition: Condition) -> Iterator[Test]:
    if isinstance(condition, Test):
        yield condition
    else:
        for part in condition.parts:
            yield from tests_in(part)


def joined_branches(tree: Tree, apart: Collection[int]) -> tuple[dict[int, Branch], Floats]:
    """The branch of each two-way test, and the counts, in which a leaf also has those of the leaves that it stands for.

    Nodes that are `apart` start a function, and are not drawn into their parent's condition.
    """
    branches, counts = dict[int, Branch](), tree.counts.copy()
    columns, thresholds, fallback = tree.column.tolist(), tree.threshold.tolist(), tree.fallback.tolist()
    answers = [
        output if leaf else None for output, leaf in zip(tree.output.tolist(), tree.is_leaf.tolist(), strict=True)
    ]
    for node, children in reversed(list(enumerate(tree.children))):
        if len(children) != 2:
            continue
        then, otherwise = children[::-1] if fallback[node + 1] else children
        branch: Branch = branch_test(tree, columns[node], thresholds[node], then, then == node + 1), then, otherwise
        while (answers[branch[1]] is None) != (answers[branch[2]] is None):
            leaf, inner = (branch[2], branch[1]) if answers[branch[1]] is None else branch[1:]
            below = None if inner in apart else branches.get(inner)
            twin = next((end for end in below[1:] if answers[end] == answers[leaf]), None) if below else None
            if not (below and twin and (wider := _absorb(branch, leaf, below, twin))):
                break
            counts[twin] += counts[leaf]
            branch = wider
        branches[node] = branch
    return branches, counts


def _absorb(outer: Branch, leaf: int, inner: Branch, twin: int) -> Branch | None:
    """Both as one branch, given that `leaf` of the outer has the answer of `twin` of the inner."""
    for one, other in ((outer, inner), (_turned(outer), inner), (outer, _turned(inner))):
        if one and other and (one[1] == leaf) == (other[1] == twin):
            condition = _join("or" if one[1] == leaf else "and", one[0], other[0])
            return condition and (condition, other[1], other[2])
    return None


def _turned(branch: Branch) -> Branch | None:
    """The same the other way round, where that is a plain `!=`."""
    test, then, otherwise = branch
    return (test._replace(negated=True), otherwise, then) if isinstance(test, Test) and len(test.codes) == 1 else None


def _join(operator: Operator, *conditions: Condition) -> Join | None:
    """The conditions as one, if that is still easy to read."""
    parts = [
        part
        for each in conditions
        for part in (each.parts if isinstance(each, Join) and each.operator == operator else (each,))
    ]
    bracketed = [inner for part in parts if isinstance(part, Join) for inner in part.parts]
    plain = all(isinstance(inner, Test) and (operator == "and" or len(inner.codes) < 2) for inner in bracketed)
    count = len(bracketed) + sum(isinstance(part, Test) for part in parts)
    return Join(operator, tuple(parts)) if plain and count <= _MOST_TESTS else None
