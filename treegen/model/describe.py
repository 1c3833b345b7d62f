"""A tree's nodes and branches in plain words, for views and for comments in code."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import numpy as np

from treegen._util.arrays import Ints
from treegen.data.column import Column, category_text
from treegen.model.tree import Tree

#: A node's counts name at most so many classes, so that they fit on a line.
_MOST_CLASSES = 6
#: A branch names at most so many categories, for the same reason.
_MOST_CATEGORIES = 8
#: Spaces and joiners that ordinary writing needs, though Python does not call them printable.
_HARMLESS = "\u00a0\u202f\u3000\u200c\u200d"
#: A whole weight below this is written out in full, which a double does exactly.
LARGEST_COUNT = 1e15
#: A mean has at least so many significant digits.
_FEWEST_DIGITS = 6
#: So many significant digits tell any two doubles apart.
_MOST_DIGITS = 17
#: A mean shows so many digits of its difference from its parent's.
_DIGITS_OF_DIFFERENCE = 3

Relation = Literal["<=", ">", "<", ">=", "is"]
#: What a branch asks of its column, as a relation and its operand: `("<=", "35")`, `("is", "rain or sunny")`.
Outcome = tuple[Relation, str]
#: Those of the two children of a threshold test, by whether the number that is shown goes to the first.
_RELATIONS: dict[bool, tuple[Relation, Relation]] = {True: ("<=", ">"), False: ("<", ">=")}


def printable(text: str) -> str:
    """Text that stays on its line and cannot steer a terminal or reorder what is around it."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() or each in _HARMLESS else ascii(each)[1:-1] for each in text)


def weight_text(weight: float) -> str:
    """A count of rows, or a weight."""
    if weight == int(weight) and weight < LARGEST_COUNT:
        return f"{weight:.0f}"
    return f"{weight:.6g}"


def count_texts(tree: Tree, class_names: Sequence[str]) -> list[str]:
    """For each node, the training rows that reached it: `3 yes, 1 no` or, without classes, `4 examples`."""
    if not tree.has_counts:
        return [""] * len(tree)
    if tree.counts.shape[1] == len(class_names):
        return _class_count_texts(tree, class_names)
    return ["1 example" if weight == 1 else f"{weight_text(weight)} examples" for weight in tree.weight.tolist()]


def _class_count_texts(tree: Tree, class_names: Sequence[str]) -> list[str]:
    """The commonest class comes first. The counts of all nodes are sorted at once, since a tree may be large."""
    # `3 x 7` keeps a count apart from a class that is itself a number.
    names = [f" x {name}" if name[0].isdigit() else f" {name}" for name in class_names]
    nodes, classes = np.nonzero(tree.counts)
    weights = tree.counts[nodes, classes]
    order = np.lexsort((-weights, nodes))
    weight_texts = {weight: weight_text(weight) for weight in np.unique(weights).tolist()}
    parts = [
        weight_texts[weight] + names[label]
        for weight, label in zip(weights[order].tolist(), classes[order].tolist(), strict=True)
    ]
    ends = np.cumsum(np.bincount(nodes, minlength=len(tree))).tolist()
    texts = []
    for start, end in pairwise([0, *ends]):
        if start == end:
            texts.append("no examples")
        elif end - start <= _MOST_CLASSES:
            texts.append(", ".join(parts[start:end]))
        else:
            texts.append(", ".join([*parts[start : start + _MOST_CLASSES], "..."]))
    return texts


def branch_text(tree: Tree, node: int) -> str:
    """The condition that leads from its parent to `node`: `age <= 35`, `outlook is rain or sunny`."""
    return branch_texts(tree, np.array([node]))[0]


def branch_texts(tree: Tree, nodes: Ints) -> list[str]:
    """`branch_text` for many nodes at once."""
    columns = tree.schema.columns
    positions = tree.column[tree.parent[nodes]].tolist()
    return [
        printable(f"{columns[position].name} {relation} {operand}")
        for position, (relation, operand) in zip(positions, outcomes(tree, nodes), strict=True)
    ]


def outcomes(tree: Tree, nodes: Ints) -> list[Outcome]:
    """The outcome of its parent's test that leads to each node. The operands are not yet `printable`."""
    parents = tree.parent[nodes]
    positions = tree.column[parents].tolist()
    thresholds = tree.threshold[parents].tolist()
    bounds: dict[int, tuple[str, bool]] = {}  # by parent, so that each is formatted once for both children
    found: list[Outcome] = []
    for node, parent, position, threshold in zip(nodes.tolist(), parents.tolist(), positions, thresholds, strict=True):
        column = tree.schema.columns[position]
        is_first = node == parent + 1
        if threshold < math.inf:
            if parent not in bounds:
                bounds[parent] = column.show_bound(threshold)
            text, passes = bounds[parent]
            first, second = _RELATIONS[passes]
            found.append((first if is_first else second, text))
        elif threshold == math.inf:
            found.append(("is", "known" if is_first else "missing"))
        else:
            found.append(("is", _categories_text(tree, node, column)))
    return found


def _categories_text(tree: Tree, node: int, column: Column) -> str:
    """The categories that lead to a child of a test of this `column`."""
    if codes := tree.members.get(node):
        return alternatives(column, codes, _MOST_CATEGORIES)
    listed = sum(len(tree.members.get(sibling, ())) for sibling in tree.children[tree.parent[node]])
    return "missing or unknown" if listed == len(column.categories) and column.takes_text else "anything else"


def alternatives(column: Column, codes: Sequence[int], most: int) -> str:
    """`a, b or c`, with at `most` so many names."""
    names = [category_text(column.categories[code]) for code in codes[:most]]
    if len(codes) > most:
        names.append(f"{len(codes) - most:,} more")
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def answer_text(tree: Tree, node: int) -> str:
    """The class that a node gives, or its mean with enough digits to tell it from its parent's."""
    return answer_texts(tree, np.array([node]))[0]


def answer_texts(tree: Tree, nodes: Ints) -> list[str]:
    """`answer_text` for many nodes at once."""
    outputs = tree.output[nodes].tolist()
    class_names = [printable(name) for name in tree.schema.class_names]
    if class_names:
        return [class_names[output] for output in outputs]
    parent_outputs = tree.output[np.maximum(tree.parent[nodes], 0)].tolist()
    return list(map(_mean_text, outputs, parent_outputs))


def _mean_text(mean: float, parent_mean: float) -> str:
    digits: float = max(_FEWEST_DIGITS, len(f"{mean:.0f}"))
    if mean and mean != parent_mean:
        to_tell_apart = _DIGITS_OF_DIFFERENCE + math.log10(abs(mean)) - math.log10(abs(mean - parent_mean))
        digits = max(to_tell_apart, digits)
    return f"{mean:.{int(min(digits, _MOST_DIGITS))}g}"
