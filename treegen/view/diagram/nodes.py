"""What each node of a picture says. Every diagram, the report and the plot are made of these cards."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Ints
from treegen._util.errors import counted
from treegen.model.describe import amount, answer_text, answer_texts, count_texts, outcomes, printable
from treegen.model.metrics import ratio
from treegen.model.model_data import ModelData
from treegen.model.tree import LEAF, Tree
from treegen.view.context import FALLBACK_NOTE
from treegen.view.palette import OTHER, class_colours, on_ramp

_MOST_BRANCHES, _SHORT_LIST = 24, 3
_SHADES = 32
_STAR = "\u00a0*"  # its space does not break
_SIGNS = {"<=": "≤ ", ">": "> ", "is": ""}


class NodeView(NamedTuple):
    """`parent` is a position among the cards, and `edge` the outcome of its test that leads here.

    `title` is the column that the node tests or, where `leaf` is its number and not 0, the answer. `hidden` counts the
    leaves that are folded into it. `bar` has a colour and a share for each class, or a mean's place among all.
    """

    node: int
    parent: int
    edge: str
    title: str
    leaf: int
    hidden: int
    rows: float
    detail: str
    counts: str
    colour: str
    bar: list[tuple[str, float]]

    @property
    def tag(self) -> str:
        return f"leaf {self.leaf}" if self.leaf else f"+ {counted(self.hidden, 'leaf')}" if self.hidden else ""


class Room(NamedTuple):
    """A picture is whole up to so many `leaves`. A larger tree is folded to so many `ends`: leaves and folded nodes."""

    leaves: int
    ends: int


class TreeView(NamedTuple):
    """The cards in preorder, with the legend's colours and names, and the notes that belong under a picture."""

    title: str
    subtitle: str
    cards: list[NodeView]
    legend: list[tuple[str, str]]
    notes: list[str]


def fitting_depth(tree: Tree, room: Room) -> int:
    """The depth down to which a tree is shown."""
    if tree.n_leaves <= room.leaves:
        return tree.depth
    leaves, nodes = np.bincount(tree.depths, tree.is_leaf), np.bincount(tree.depths)
    return max(int(np.count_nonzero(np.cumsum(leaves) - leaves + nodes <= room.ends)) - 1, 1)


def deck(saved: ModelData, depth: int | None = None, room: Room | None = None) -> TreeView:
    """The tree down to `depth` or, without one, as far as there is `room`. With neither, all of it."""
    tree, crowded = saved.tree, depth is None and room is not None and len(saved.tree.children[0]) > room.leaves
    if depth is None:
        depth = fitting_depth(tree, room) if room else tree.depth
    cut, spare = tree.depths == depth, np.zeros(len(tree), np.bool_)
    if crowded:
        spare[sorted(tree.children[0], key=lambda child: -tree.weight[child])[_MOST_BRANCHES:]] = True
    nodes = np.flatnonzero(tree.kept_by(cut) & ~spare)
    hidden = np.where(cut & ~tree.is_leaf, tree.leaves_below, 0)
    cards = _cards(saved, nodes, hidden)

    notes = [FALLBACK_NOTE] * (len(cards) > 1)
    if saved.class_weights:
        notes.append("Class weights chose the answers; the bars and counts show the examples without them.")
    if hidden.any():
        unseen = f"{int(hidden.sum()):,} of {tree.n_leaves:,} leaves are not drawn"
        notes.append(f"Folded below depth {depth}: {unseen}. --draw-depth N shows more.")
    if spare.any():
        notes.append(
            f"The {int(spare.sum()):,} branches with the fewest examples are left out. --draw-depth 1 shows them."
        )
    size = f"{counted(tree.n_leaves, 'leaf')}, depth {tree.depth:,}, from {size_text(tree, cards[0].rows)}"
    return TreeView(printable(tree.schema.target), size, cards, _legend(saved), notes)


def mean_range(tree: Tree) -> tuple[float, float]:
    return float(tree.output.min()), float(tree.output.max())


def _legend(saved: ModelData) -> list[tuple[str, str]]:
    tree = saved.tree
    if tree.schema.regression:
        ends = {int(tree.output.argmin()): 0, int(tree.output.argmax()): 1}
        words = ("lowest mean, ", "highest mean, ")
        return [(on_ramp(end), words[end] + answer_text(tree, node)) for node, end in ends.items()]
    pairs = list(zip(class_colours(saved), map(printable, tree.schema.class_names), strict=True))
    others = sum(colour == OTHER for colour, _ in pairs)
    return (
        pairs if others < 2 else [*(pair for pair in pairs if pair[0] != OTHER), (OTHER, f"{others:,} other classes")]
    )


def size_text(tree: Tree, weight: float) -> str:
    """`120 rows`, or `weight 7.5` where the rows were weighted."""
    if tree.schema.weight or weight % 1 or weight >= 1e15:
        return f"weight {amount(weight)}"
    return counted(weight, "row")


def _percent(share: float) -> str:
    """Only all of a group is 100%."""
    return f"{min(share, 0.99) if share < 1 else 1:.0%}"


def _edges(tree: Tree, nodes: Ints) -> Iterator[str]:
    for node, outcome, fallback in zip(
        nodes.tolist(), outcomes(tree, nodes), tree.fallback[nodes].tolist(), strict=True
    ):
        sign, _, rest = outcome.partition(" ")
        many = fallback and len(tree.members.get(node, ())) > _SHORT_LIST
        yield ("anything else" if many else printable(_SIGNS[sign] + rest)) + _STAR * fallback


def _looks(saved: ModelData, nodes: Ints) -> tuple[list[str], list[list[tuple[str, float]]]]:
    """The colour and the bar of each node."""
    tree = saved.tree
    if tree.schema.regression:
        (low, high), shades = mean_range(tree), [on_ramp(step / _SHADES) for step in range(_SHADES + 1)]
        places = ((tree.output[nodes] / 2 - low / 2) / (high / 2 - low / 2 or 1)).tolist()
        own = [shades[round(place * _SHADES)] for place in places]
        return own, [[(colour, 0.04 + 0.96 * place)] for colour, place in zip(own, places, strict=True)]
    colours, examples = class_colours(saved), saved.examples[nodes]
    distinct = list(dict.fromkeys(colours))
    shares = ratio(examples @ np.equal.outer(colours, distinct), examples.sum(axis=1, keepdims=True)).tolist()
    bars = [[part for part in zip(distinct, row, strict=True) if part[1]] for row in shares]
    return [colours[output] for output in tree.output[nodes].tolist()], bars


def _details(saved: ModelData, nodes: Ints, rows: list[float], answers: list[str]) -> list[str]:
    """The rows, with an inner node's mean or the share of a leaf's rows that have its class."""
    tree, is_leaf = saved.tree, saved.tree.is_leaf[nodes].tolist()
    if tree.schema.regression:
        more = ["" if leaf else f" · mean {mean}" for leaf, mean in zip(is_leaf, answers, strict=True)]
    else:
        right = zip(is_leaf, saved.examples[nodes, tree.output[nodes]].tolist(), rows, strict=True)
        more = [f" · {_percent(own / total)}" if leaf and total else "" for leaf, own, total in right]
    return [size_text(tree, total) + text for total, text in zip(rows, more, strict=True)]


def _cards(saved: ModelData, nodes: Ints, hidden: Ints) -> list[NodeView]:
    tree, schema = saved.tree, saved.tree.schema
    counts = count_texts(replace(tree, counts=saved.examples), list(map(printable, schema.class_names)))
    answers, rows = answer_texts(tree, nodes), saved.examples[nodes].sum(axis=1).tolist()
    tested = zip(tree.column[nodes].tolist(), answers, strict=True)
    fields = (
        nodes.tolist(),
        [-1, *np.searchsorted(nodes, tree.parent[nodes[1:]]).tolist()],
        ["", *_edges(tree, nodes[1:])],
        [answer if column == LEAF else printable(schema.columns[column].name) for column, answer in tested],
        (tree.leaf_number * tree.is_leaf)[nodes].tolist(),
        hidden[nodes].tolist(),
        rows,
        _details(saved, nodes, rows, answers),
        [counts[node] for node in nodes.tolist()],
        *_looks(saved, nodes),
    )
    return list(map(NodeView._make, zip(*fields, strict=True)))
