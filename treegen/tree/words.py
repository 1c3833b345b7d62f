"""A tree's nodes and branches in plain words, for views and for comments in code."""

import math
from collections.abc import Sequence

import numpy as np

from treegen.tree.tree import Tree

_MOST_CLASSES = 6
_HARMLESS = "\u00a0\u202f\u3000\u200c\u200d"  # spaces and joiners that ordinary writing needs


def printable(text: str) -> str:
    """Text that stays on its line and cannot steer a terminal or reorder what is around it."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() or each in _HARMLESS else ascii(each)[1:-1] for each in text)


def amount(weight: float) -> str:
    """A count of rows, or a weight."""
    return f"{weight:.0f}" if weight == int(weight) and weight < 1e15 else f"{weight:.6g}"


def evidence(tree: Tree, class_names: Sequence[str]) -> list[str]:
    """For each node, the training rows that reached it: `3 yes, 1 no`, the commonest first."""
    if tree.schema.regression:
        return [f"{amount(weight)} example{'s' * (weight != 1)}" for weight in tree.weight.tolist()]
    # `3 x 7` keeps a count apart from a class that is itself a number.
    names = [f" x {name}" if name[0].isdigit() else f" {name}" for name in class_names]
    nodes, classes = np.nonzero(tree.counts)
    weights = tree.counts[nodes, classes]
    order = np.lexsort((-weights, nodes))
    texts = {weight: amount(weight) for weight in np.unique(weights).tolist()}
    parts = [
        texts[weight] + names[label]
        for weight, label in zip(weights[order].tolist(), classes[order].tolist(), strict=True)
    ]
    ends = np.cumsum(np.bincount(nodes, minlength=len(tree))).tolist()
    return [
        ", ".join(parts[start : min(end, start + _MOST_CLASSES)]) + ", ..." * (end - start > _MOST_CLASSES)
        or "no examples"
        for start, end in zip([0, *ends], ends, strict=False)
    ]


def branch_text(tree: Tree, node: int, most_categories: int = 8) -> str:
    """The condition that leads from its parent to `node`: `age <= 35`, `outlook is rain or sunny`."""
    parent = tree.parent[node]
    column, threshold, first = (
        tree.schema.columns[tree.column[parent]],
        float(tree.threshold[parent]),
        node == parent + 1,
    )
    if threshold == math.inf:
        condition = "is known" if first else "is missing"
    elif not math.isnan(threshold):
        condition = f"{'<=' if first else '>'} {column.show(threshold)}"
    else:
        codes = tree.members.get(node, [])
        names = [column.categories[code] for code in codes[:most_categories]]
        if not codes:
            listed = sum(len(tree.members.get(child, ())) for child in tree.children[parent])
            names = ["missing" if listed == len(column.categories) else "anything else"]
        names += [f"{len(codes) - most_categories:,} more"] * (len(codes) > most_categories)
        condition = "is " + " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    return printable(f"{column.name} {condition}")


def answer_text(tree: Tree, node: int) -> str:
    """The class that `node` gives, or its mean with enough digits to tell it from its parent's."""
    if not tree.schema.regression:
        return printable(tree.schema.class_names[tree.output[node]])
    mean = float(tree.output[node])
    step = abs(mean - tree.output[tree.parent[node]]) if node else 0
    digits = 3 + math.log10(abs(mean)) - math.log10(step) if step and mean else 0
    return f"{mean:.{int(min(max(digits, 6, len(f'{mean:.0f}')), 17))}g}"
