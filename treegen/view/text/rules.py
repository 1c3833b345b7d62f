"""The tree as one rule a leaf, with all tests of a column merged into one condition."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Floats
from treegen.data.column import Column
from treegen.model.describe import alternatives, amount, answer_text, answer_texts, printable
from treegen.model.metrics import ratio
from treegen.model.model_data import ModelData
from treegen.model.tree import Tree
from treegen.view.context import RenderContext
from treegen.view.diagram.nodes import size_text
from treegen.view.text.grid import grid

_MOST_CATEGORIES = 100
_LEGEND = "* is also true of a missing value, and of a category that training never saw"


class Condition(NamedTuple):
    """What a path asks of one column. `lenient` says that a missing value gets through.

    A number must be above `low`, unless that is None, and at most `high`. A category must be one of `codes` or, where
    the condition is lenient, none of them.
    """

    low: float | None = None
    high: float = math.inf
    codes: frozenset[int] = frozenset()
    lenient: bool = True

    def narrowed(self, tree: Tree, node: int) -> "Condition":
        """This, and the test that leads from its parent to `node`."""
        parent, fallback = int(tree.parent[node]), bool(tree.fallback[node])
        threshold, (low, high, codes, lenient) = float(tree.threshold[parent]), self
        if math.isnan(threshold):
            named = [child for child in tree.children[parent] if child != node] if fallback else [node]
            listed = frozenset(code for child in named for code in tree.members[child])
            if fallback:
                codes = codes | listed if lenient else codes - listed
            else:
                codes = listed - codes if lenient else codes & listed
        elif node == parent + 1:
            high = min(high, threshold)
        else:
            low = threshold if low is None else max(low, threshold)
        return Condition(low, high, codes, lenient and fallback)

    def text(self, column: Column) -> str:
        words = self._of_categories(column) if not column.is_ordered else self._of_numbers(column)
        if not words:
            return f"{column.name} is {'missing' if self.lenient else 'never any value'}"
        return words + "*" * self.lenient

    def _of_numbers(self, column: Column) -> str:
        if self.low is None:
            return f"{column.name} <= {column.show(self.high)}" if self.high < math.inf else f"{column.name} is known"
        if self.low >= self.high:
            return ""
        if self.high == math.inf:
            return f"{column.name} > {column.show(self.low)}"
        return f"{column.show(self.low)} < {column.name} <= {column.show(self.high)}"

    def _of_categories(self, column: Column) -> str:
        codes = self.codes
        if self.lenient and len(column.categories) - len(codes) > max(len(codes), 3):
            return f"{column.name} is not {alternatives(column, sorted(codes), _MOST_CATEGORIES)}"
        if self.lenient:
            codes = frozenset(range(len(column.categories))) - codes
        return f"{column.name} is {alternatives(column, sorted(codes), _MOST_CATEGORIES)}" if codes else ""


def conditions(tree: Tree) -> Iterator[str]:
    """The merged conditions of each leaf, with the columns in the order in which its path first tests them."""
    tested, parents, is_leaf = tree.column.tolist(), tree.parent.tolist(), tree.is_leaf.tolist()
    path: list[dict[int, tuple[Condition, str]]] = [{}]
    for node, depth in enumerate(tree.depths.tolist()):
        if node:
            above, column = path[depth - 1], tested[parents[node]]
            merged = (above[column][0] if column in above else Condition()).narrowed(tree, node)
            path[depth:] = [above | {column: (merged, printable(merged.text(tree.schema.columns[column])))}]
        if is_leaf[node]:
            yield " and ".join(text for _, text in path[depth].values()) or "always"


def rules_text(subject: RenderContext) -> str:
    saved, tree = subject.saved, subject.saved.tree
    leaves, total = np.flatnonzero(tree.is_leaf), float(saved.examples[0].sum())
    support = saved.examples[leaves].sum(axis=1)
    columns = {
        "support": list(map(amount, support.tolist())),
        "share": _percentages(support / (total or 1)),
    }
    order, head = (
        np.arange(len(leaves)),
        f"Rules for {tree.schema.target}, with figures from training ({size_text(tree, total)})",
    )
    if tree.schema.regression:
        head += f", whose mean is {answer_text(tree, 0)}"
        columns["from mean"] = [f"{step:+.4g}" for step in (tree.output[leaves] - tree.output[0]).tolist()]
    else:
        columns |= _class_figures(saved)
    if saved.positive is not None:
        name, rates = tree.schema.class_names[saved.positive], ratio(saved.examples[leaves, saved.positive], support)
        head += f", by their rate of {name} ({saved.examples[0, saved.positive] / (total or 1):.1%} overall)"
        columns[f"rate of {name}"], order = _percentages(rates), np.lexsort((-support, -rates))

    answers, whens = answer_texts(tree, leaves), list(conditions(tree))
    rows = list(zip(map(str, range(1, len(leaves) + 1)), answers, *columns.values(), strict=True))
    lines = grid([("leaf", tree.schema.target, *columns), *rows], "><>")
    table = [f"{lines[0]}  when", *(f"{lines[i + 1]}  {whens[i]}" for i in order.tolist())]
    return "\n".join([printable(head), "", *table, *["", _LEGEND] * (len(tree) > 1), ""])


def _class_figures(saved: ModelData) -> dict[str, list[str]]:
    """Precision is the share of a leaf's examples that have its answer; lift is that over the share among all."""
    shares = ratio(saved.examples, saved.examples.sum(axis=1, keepdims=True))
    leaves = np.flatnonzero(saved.tree.is_leaf)
    precision, usual = shares[leaves, saved.tree.output[leaves]], shares[0, saved.tree.output[leaves]]
    return {"precision": _percentages(precision), "lift": [f"{lift:.2f}" for lift in ratio(precision, usual).tolist()]}


def _percentages(shares: Floats) -> list[str]:
    return [f"{share:.1%}" for share in shares.tolist()]
