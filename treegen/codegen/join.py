"""Joins nested tests with `and` and `or` where that saves repeating an answer. This preserves predictions."""

from collections.abc import Collection

from treegen._util.arrays import Floats
from treegen.codegen.predicate import Compound, Condition, Operator, Predicate, branch_predicate
from treegen.model.tree import Tree

#: In one condition. More, or brackets within brackets, read worse than the repeated answer.
_MOST_PREDICATES = 6

#: A condition, and the nodes that follow if it holds and if it does not.
IfElse = tuple[Condition, int, int]


def joined_branches(tree: Tree, function_roots: Collection[int], first_site: int) -> tuple[dict[int, IfElse], Floats]:
    """The if/else of each two-way node, and the counts, in which a leaf also has those of the leaves merged into it.

    Nodes are visited from the leaves up. While one side of a node is a leaf, and the other is a test that has a leaf
    with the same answer, the two conditions become one. The `function_roots` are not drawn into their parents.
    """
    branches: dict[int, IfElse] = {}
    counts = tree.counts.copy()
    fallback = tree.fallback.tolist()
    answers = [
        output if is_leaf else None for output, is_leaf in zip(tree.output.tolist(), tree.is_leaf.tolist(), strict=True)
    ]
    for node, children in reversed(list(enumerate(tree.children))):
        if len(children) != 2:
            continue
        then, otherwise = children[::-1] if fallback[node + 1] else children
        branch: IfElse = branch_predicate(tree, node, then, first_site + then), then, otherwise
        while (answers[then] is None) != (answers[otherwise] is None):
            leaf, inner = (otherwise, then) if answers[then] is None else (then, otherwise)
            if inner in function_roots or inner not in branches:
                break
            below = branches[inner]
            equal_leaf = next((end for end in below[1:] if answers[end] == answers[leaf]), None)
            if equal_leaf is None:
                break
            merged = _merge(branch, leaf, below, equal_leaf)
            if merged is None:
                break
            counts[equal_leaf] += counts[leaf]
            branch = merged
            _, then, otherwise = branch
        branches[node] = branch
    return branches, counts


def _merge(outer: IfElse, outer_leaf: int, inner: IfElse, inner_leaf: int) -> IfElse | None:
    """Both as one, given that the two leaves have the same answer. They must be on the same side, or be put there."""
    for first, second in ((outer, inner), (_negated(outer), inner), (outer, _negated(inner))):
        if first is None or second is None:
            continue
        first_condition, first_then, _ = first
        second_condition, then, otherwise = second
        leaf_if_true = first_then == outer_leaf
        if leaf_if_true == (then == inner_leaf):
            condition = _compound("or" if leaf_if_true else "and", first_condition, second_condition)
            return None if condition is None else (condition, then, otherwise)
    return None


def _negated(branch: IfElse) -> IfElse | None:
    """The same with its sides swapped, where that takes only a plain `!=`."""
    condition, then, otherwise = branch
    if isinstance(condition, Predicate) and len(condition.codes) == 1:
        return condition._replace(negated=True), otherwise, then
    return None


def _compound(operator: Operator, *conditions: Condition) -> Compound | None:
    """The conditions as one, if that is still easy to read."""
    parts: list[Condition] = []
    for condition in conditions:
        if isinstance(condition, Compound) and condition.operator == operator:
            parts += condition.parts
        else:
            parts.append(condition)
    bracketed = [inner for part in parts if isinstance(part, Compound) for inner in part.parts]
    # A test for several categories may be written with `or`, which inside an `and` would need brackets of its own.
    is_flat = all(isinstance(inner, Predicate) and (operator == "and" or len(inner.codes) < 2) for inner in bracketed)
    count = len(bracketed) + sum(isinstance(part, Predicate) for part in parts)
    return Compound(operator, tuple(parts)) if is_flat and count <= _MOST_PREDICATES else None
