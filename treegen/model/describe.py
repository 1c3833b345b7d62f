"""A tree's nodes and branches in plain words, for views and for comments in code."""

import math
from collections.abc import Sequence

import numpy as np

from treegen._util.arrays import Ints
from treegen.data.column import Column, category_text
from treegen.model.tree import Tree

_MOST_CLASSES, _MOST_CATEGORIES = 6, 8
_HARMLESS = "\u00a0\u202f\u3000\u200c\u200d"  # spaces and joiners that ordinary writing needs


def printable(text: str) -> str:
    """Text that stays on its line and cannot steer a terminal or reorder what is around it."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() or each in _HARMLESS else ascii(each)[1:-1] for each in text)


def amount(weight: float) -> str:
    """A count of rows, or a weight."""
    return f"{weight:.0f}" if weight == int(weight) and weight < 1e15 else f"{weight:.6g}"


def count_texts(tree: Tree, class_names: Sequence[str]) -> list[str]:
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
        ", ".join(parts[start:end] if end - start <= _MOST_CLASSES else [*parts[start : start + _MOST_CLASSES], "..."])
        or "no examples"
        for start, end in zip([0, *ends], ends, strict=False)
    ]


def branch_text(tree: Tree, node: int) -> str:
    """The condition that leads from its parent to `node`: `age <= 35`, `outlook is rain or sunny`."""
    return branch_texts(tree, np.array([node]))[0]


def branch_texts(tree: Tree, nodes: Ints) -> list[str]:
    columns = tree.schema.columns
    tested = tree.column[tree.parent[nodes]].tolist()
    return [printable(f"{columns[own].name} {text}") for own, text in zip(tested, outcomes(tree, nodes), strict=True)]


def outcomes(tree: Tree, nodes: Ints) -> list[str]:
    """`branch_texts` without their columns, and not yet `printable`."""
    parents, texts, shown = tree.parent[nodes], [], dict[int, str]()
    tests = zip(
        nodes.tolist(), parents.tolist(), tree.column[parents].tolist(), tree.threshold[parents].tolist(), strict=True
    )
    for node, parent, position, threshold in tests:
        column, first = tree.schema.columns[position], node == parent + 1
        if threshold < math.inf:
            limit = shown.get(parent) or shown.setdefault(parent, column.show(threshold))
            texts.append(("<= " if first else "> ") + limit)
        elif threshold == math.inf:
            texts.append("is known" if first else "is missing")
        elif codes := tree.members.get(node):
            texts.append("is " + alternatives(column, codes, _MOST_CATEGORIES))
        else:
            listed = sum(len(tree.members.get(child, ())) for child in tree.children[parent])
            texts.append("is missing or unknown" if listed == len(column.categories) else "is anything else")
    return texts


def alternatives(column: Column, codes: Sequence[int], most: int) -> str:
    """`a, b or c`, with at `most` so many names."""
    names = [category_text(column.categories[code]) for code in codes[:most]]
    if len(codes) > most:
        names.append(f"{len(codes) - most:,} more")
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def answer_texts(tree: Tree, nodes: Ints) -> list[str]:
    """The class that each node gives, or its mean with enough digits to tell it from its parent's."""
    outputs = tree.output[nodes].tolist()
    if not tree.schema.regression:
        return list(map(list(map(printable, tree.schema.class_names)).__getitem__, outputs))
    return list(map(_mean_text, outputs, tree.output[np.maximum(tree.parent[nodes], 0)].tolist()))


def answer_text(tree: Tree, node: int) -> str:
    return answer_texts(tree, np.array([node]))[0]


def _mean_text(mean: float, above: float) -> str:
    digits = 3 + math.log10(abs(mean)) - math.log10(abs(mean - above)) if mean and mean != above else 0
    return f"{mean:.{int(min(max(digits, 6, len(f'{mean:.0f}')), 17))}g}"
