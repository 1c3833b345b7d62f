"""What each node of a picture says. Every diagram, the report and the plot start from a `TreeView`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Bools, Ints
from treegen._util.errors import counted
from treegen.model.describe import Relation, count_texts, outcomes, printable
from treegen.model.model_data import ModelData
from treegen.model.tree import LEAF, Tree
from treegen.view.context import FALLBACK_NOTE, PROBABILITY_NOTE, size_text
from treegen.view.ensemble import ROUNDED_NOTE, MemberData
from treegen.view.knowledge import knowledge_notes
from treegen.view.task_view import ShareBar, task_view

#: Folding cannot narrow a root that has too many branches, so only so many of them are drawn.
_MOST_BRANCHES = 24
#: A fallback branch with more categories than this is labelled "anything else".
_MOST_NAMED = 3
#: Marks a fallback branch. Its space does not break.
_STAR = "\u00a0*"
_EDGE_PREFIXES: dict[Relation, str] = {"<=": "≤ ", ">": "> ", "<": "< ", ">=": "≥ ", "is": ""}


class NodeView(NamedTuple):
    """One node of a picture, as text and colours."""

    #: Its number in the tree.
    node: int
    #: Its parent's position in `TreeView.nodes`, or -1.
    parent: int
    #: The outcome of the parent's test that leads here.
    edge: str
    #: The column that it tests, or a leaf's answer.
    title: str
    #: A leaf's number from 1, and 0 for an inner node.
    leaf: int
    #: How many leaves are folded into it.
    hidden: int
    #: The weight of its training rows.
    rows: float
    #: The short line under the bar: `120 rows · 95%`.
    detail: str
    #: The training rows in full: `114 yes, 6 no`.
    counts: str
    colour: str
    bar: ShareBar

    @property
    def tag(self) -> str:
        """The label under a node at which the picture ends."""
        if self.leaf:
            return f"leaf {self.leaf}"
        if self.hidden:
            return f"+ {counted(self.hidden, 'leaf')}"
        return ""


class FoldLimits(NamedTuple):
    """A picture is whole up to so many `leaves`. A larger tree is folded to so many `ends`: leaves and folded nodes."""

    leaves: int
    ends: int


class Footnote(NamedTuple):
    """A sentence under a picture, and perhaps a `hint` at the option that changes what it reports."""

    text: str
    hint: str = ""

    def __str__(self) -> str:
        return f"{self.text} {self.hint}" if self.hint else self.text


class TreeView(NamedTuple):
    """The nodes that are shown, in preorder, with the legend's colours and names and the notes under the picture."""

    title: str
    subtitle: str
    nodes: list[NodeView]
    legend: list[tuple[str, str]]
    notes: list[Footnote]


def tree_view(saved: ModelData, depth: int | None = None, limits: FoldLimits | None = None) -> TreeView:
    """The tree down to `depth` or, without one, as far as the `limits` allow. With neither, all of it."""
    tree = saved.tree
    left_out = np.zeros(len(tree), np.bool_)
    if depth is None and limits is not None:
        depth = fitting_depth(tree, limits)
        if len(tree.children[0]) > limits.leaves:
            heaviest_first = sorted(tree.children[0], key=lambda child: -tree.weight[child])
            left_out[heaviest_first[_MOST_BRANCHES:]] = True
    elif depth is None:
        depth = tree.depth

    cut = tree.depths == depth
    hidden = np.where(cut & ~tree.is_leaf, tree.leaves_below, 0)
    nodes = _node_views(saved, np.flatnonzero(tree.kept_by(cut) & ~left_out), hidden)
    notes = [Footnote(FALLBACK_NOTE)] if len(nodes) > 1 else []
    if isinstance(saved, MemberData) and saved.is_rounded and notes:
        notes.append(Footnote(ROUNDED_NOTE))
    if saved.class_weights:
        notes.append(Footnote("Class weights chose the answers; the bars and counts show the examples without them."))
    if saved.has_own_probabilities:
        notes.append(Footnote(PROBABILITY_NOTE))
    notes += map(Footnote, saved.knowledge if isinstance(saved, MemberData) else knowledge_notes(saved))
    notes += _omissions(tree, depth, hidden, left_out)
    examples = f", from {size_text(tree, nodes[0].rows)}" if tree.has_counts else ""
    return TreeView(
        title=printable(tree.schema.target),
        subtitle=f"{counted(tree.n_leaves, 'leaf')}, depth {tree.depth:,}{examples}",
        nodes=nodes,
        legend=task_view(saved).legend(),
        notes=notes,
    )


def fitting_depth(tree: Tree, limits: FoldLimits) -> int:
    """The greatest depth at which the picture keeps to the `limits`. The root's children are always shown."""
    if tree.n_leaves <= limits.leaves:
        return tree.depth
    leaves_at = np.bincount(tree.depths, tree.is_leaf)
    ends_if_cut_at = np.cumsum(leaves_at) - leaves_at + np.bincount(tree.depths)
    return max(int(np.count_nonzero(ends_if_cut_at <= limits.ends)) - 1, 1)


def _omissions(tree: Tree, depth: int, hidden: Ints, left_out: Bools) -> Iterator[Footnote]:
    """The notes that say what is not drawn."""
    if hidden.any():
        text = f"Folded below depth {depth}: {int(hidden.sum()):,} of {tree.n_leaves:,} leaves are not drawn."
        yield Footnote(text, hint="--draw-depth N shows more.")
    if left_out.any():
        text = f"The {int(left_out.sum()):,} branches with the fewest examples are left out."
        yield Footnote(text, hint="--draw-depth 1 shows them.")


def _node_views(saved: ModelData, nodes: Ints, hidden: Ints) -> list[NodeView]:
    """Each field is worked out for all `nodes` at once, since the report has every node of a large tree."""
    tree = saved.tree
    task = task_view(saved)
    answers = task.answers(nodes)
    titles = [
        answer if column == LEAF else printable(tree.schema.columns[column].name)
        for column, answer in zip(tree.column[nodes].tolist(), answers, strict=True)
    ]
    counted_tree = tree if isinstance(saved, MemberData) else replace(tree, counts=saved.examples)
    rows = counted_tree.counts[nodes].sum(axis=1).tolist()
    details = task.remarks(nodes, answers)
    if tree.has_counts:
        details = [
            f"{size_text(tree, weight)} · {remark}" if remark else size_text(tree, weight)
            for weight, remark in zip(rows, details, strict=True)
        ]
    counts = count_texts(counted_tree, list(map(printable, tree.schema.class_names)))
    fields = {
        "node": nodes.tolist(),
        "parent": [-1, *np.searchsorted(nodes, tree.parent[nodes[1:]]).tolist()],
        "edge": ["", *_edge_labels(tree, nodes[1:])],
        "title": titles,
        "leaf": np.where(tree.is_leaf, tree.leaf_number, 0)[nodes].tolist(),
        "hidden": hidden[nodes].tolist(),
        "rows": rows,
        "detail": details,
        "counts": [counts[node] for node in nodes.tolist()],
        "colour": task.colours(nodes),
        "bar": task.bars(nodes),
    }
    return list(map(NodeView._make, zip(*(fields[name] for name in NodeView._fields), strict=True)))


def _edge_labels(tree: Tree, nodes: Ints) -> Iterator[str]:
    branches = zip(nodes.tolist(), outcomes(tree, nodes), tree.fallback[nodes].tolist(), strict=True)
    for node, (relation, operand), is_fallback in branches:
        if is_fallback and len(tree.members.get(node, ())) > _MOST_NAMED:
            label = "anything else"
        else:
            label = printable(_EDGE_PREFIXES[relation] + operand)
        yield label + _STAR if is_fallback else label
