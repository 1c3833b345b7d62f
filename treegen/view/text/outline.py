"""The tree as an outline for a terminal."""

import re
from collections.abc import Iterator

import numpy as np

from treegen.model.describe import answer_texts, branch_texts, count_texts, printable
from treegen.model.tree import Tree
from treegen.view.context import FALLBACK_NOTE, RenderContext
from treegen.view.text.grid import padded

_DEEPEST = 40  # beyond this, indenting would make the output grow with the square of the depth
_DIM = "2"
_ANSWERS = ("1;34", "1;33", "1;32", "1;35", "1;36", "1;31")  # the terminal's own colours suit its background
_RAILS = re.compile("(?:[│ ]  )*(?:[└├]─ )?")


def tree_text(subject: RenderContext) -> str:
    """A line a node: the condition that leads to it, a leaf's answer, and the examples that reach it."""
    tree = subject.saved.tree
    answers, leaves = np.full(len(tree), "", object), np.flatnonzero(tree.is_leaf)
    answers[leaves] = ["→ " + answer for answer in answer_texts(tree, leaves)]
    counts = count_texts(tree, list(map(printable, tree.schema.class_names)))
    lines: Iterator[tuple[str, ...]] = zip(padded(_outline(tree)), padded(answers.tolist()), counts, strict=True)

    legend = [FALLBACK_NOTE] * (len(tree) > 1) + ["the counts are class-weighted"] * bool(subject.saved.class_weights)
    if subject.colour:
        classes = [4] * len(tree) if tree.schema.regression else tree.output.tolist()
        lines, legend = map(_in_colour, lines, classes), [_styled(note, _DIM) for note in legend]
    return "\n".join([*map("  ".join, lines), *[""] * bool(legend), *legend, ""])


def _outline(tree: Tree) -> list[str]:
    nodes, youngest = np.arange(1, len(tree)), np.zeros(len(tree), np.int64)
    np.maximum.at(youngest, tree.parent[1:], nodes)
    facts = (tree.depths[1:], youngest[tree.parent[1:]] == nodes, tree.fallback[1:])
    lines, rails = [printable(tree.schema.target)], [""] * (_DEEPEST + 1)
    for text, depth, last, fallback in zip(branch_texts(tree, nodes), *(each.tolist() for each in facts), strict=True):
        if depth <= _DEEPEST:
            rails[depth] = rails[depth - 1] + ("   " if last else "│  ")
            lines.append(f"{rails[depth - 1]}{'└─ ' if last else '├─ '}{text}{' *' if fallback else ''}")
        else:
            lines.append(f"{rails[_DEEPEST]}[depth {depth}] {text}{' *' if fallback else ''}")
    return lines


def _in_colour(cells: tuple[str, ...], position: int) -> tuple[str, ...]:
    outline, answer, counts = cells
    outline = _RAILS.sub(lambda rails: _styled(rails[0], _DIM), outline, count=1)
    return outline, _styled(answer, _ANSWERS[position % len(_ANSWERS)]), _styled(counts, _DIM)


def _styled(text: str, style: str) -> str:
    return f"\x1b[{style}m{text}\x1b[0m" if text.strip() else text
