"""The tree as an outline for a terminal."""

import re
from collections.abc import Iterator

import numpy as np

from treegen.model.describe import branch_texts, count_texts, printable
from treegen.model.ensemble import Ensemble
from treegen.model.model_data import ModelData
from treegen.model.tree import Tree
from treegen.view.context import FALLBACK_NOTE, PROBABILITY_NOTE, RenderContext
from treegen.view.ensemble import ROUNDED_NOTE
from treegen.view.knowledge import knowledge_notes
from treegen.view.task_view import task_view
from treegen.view.text.ensemble import overview_text
from treegen.view.text.grid import padded

#: Beyond this, indenting would make the output grow with the square of the depth.
_DEEPEST = 40
#: The ANSI style of all that is not a condition or an answer.
_DIM = "2"
#: The lines at the start of a row, which join it to its parent.
_INDENT = re.compile("(?:[│ ]  )*(?:[└├]─ )?")


def tree_text(context: RenderContext) -> str:
    """A line a node: the condition that leads to it, a leaf's answer, and the examples that reach it.

    An ensemble has an overview first, and then one of its trees.
    """
    saved = context.shown
    tree = saved.tree
    counts = count_texts(tree, list(map(printable, tree.schema.class_names)))
    rows: Iterator[tuple[str, ...]] = zip(padded(_conditions(tree)), padded(_answers(saved)), counts, strict=True)

    notes = []
    if len(tree) > 1:
        notes.append(FALLBACK_NOTE)
    if saved.class_weights:
        notes.append("the counts are class-weighted")
    if saved.has_own_probabilities:
        notes.append(PROBABILITY_NOTE)
    notes += knowledge_notes(context.saved)
    overview = ""
    if isinstance(ensemble := context.saved.predictor, Ensemble):
        overview = overview_text(ensemble)
        if ensemble.is_imported:
            notes.append(ROUNDED_NOTE)
        if len(ensemble.trees) > 1:
            notes.append("--tree N shows another tree")

    if context.colour:
        rows = map(_in_colour, rows, task_view(saved).terminal_styles())
        notes = [_styled(note, _DIM) for note in notes]
    lines = list(map("  ".join, rows))
    if not tree.has_counts:
        lines = [line.rstrip(" ") for line in lines]
    if notes:
        lines += ["", *notes]
    return overview + "\n".join([*lines, ""])


def _conditions(tree: Tree) -> list[str]:
    """The target's name for the root, and for each other node its branch, indented by its depth."""
    nodes = np.arange(1, len(tree))
    last_child = np.zeros(len(tree), np.int64)
    np.maximum.at(last_child, tree.parent[1:], nodes)
    branches = zip(
        branch_texts(tree, nodes),
        tree.depths[1:].tolist(),
        (last_child[tree.parent[1:]] == nodes).tolist(),
        tree.fallback[1:].tolist(),
        strict=True,
    )
    lines = [printable(tree.schema.target)]
    indents = [""] * (_DEEPEST + 1)  # for the children of the latest node at each depth
    for text, depth, is_last, is_fallback in branches:
        if depth > _DEEPEST:
            start = f"{indents[_DEEPEST]}[depth {depth}] "
        elif is_last:
            start = indents[depth - 1] + "└─ "
            indents[depth] = indents[depth - 1] + "   "
        else:
            start = indents[depth - 1] + "├─ "
            indents[depth] = indents[depth - 1] + "│  "
        lines.append(f"{start}{text} *" if is_fallback else start + text)
    return lines


def _answers(saved: ModelData) -> list[str]:
    """The answer of each leaf, and nothing for an inner node."""
    tree = saved.tree
    answers = [""] * len(tree)
    leaves = np.flatnonzero(tree.is_leaf)
    task = task_view(saved)
    texts = task.answers(leaves)
    if saved.has_own_probabilities:
        texts = [f"{text} {share}" for text, share in zip(texts, task.remarks(leaves, texts), strict=True)]
    for leaf, answer in zip(leaves.tolist(), texts, strict=True):
        answers[leaf] = "→ " + answer
    return answers


def _in_colour(cells: tuple[str, ...], answer_style: str) -> tuple[str, ...]:
    condition, answer, counts = cells
    condition = _INDENT.sub(lambda indent: _styled(indent[0], _DIM), condition, count=1)
    return condition, _styled(answer, answer_style), _styled(counts, _DIM)


def _styled(text: str, style: str) -> str:
    return f"\x1b[{style}m{text}\x1b[0m" if text.strip() else text
