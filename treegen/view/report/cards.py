"""A tree as the data from which tree.js draws it."""

import heapq
from collections.abc import Iterable
from typing import Any

from treegen.model.tree import Tree
from treegen.view.diagram.nodes import FoldLimits, NodeView, fitting_depth
from treegen.view.diagram.text_fit import shortened, text_width

#: The page opens with as much of the tree as is legible without zooming: within these limits, and no deeper than that.
_INITIAL_LIMITS = FoldLimits(leaves=16, ends=12)
_INITIAL_DEPTH = 7

# A node's box in pixels. The font sizes are those of report.css.
_TITLE_FONT = 12.5
_DETAIL_FONT = 11
_WIDEST_TITLE = 210
_NARROWEST_TEXT = 96
_PADDING = 10
#: The widest text is nearly always among so many of the longest, and measuring all would be slow.
_MOST_MEASURED = 50


def initial_depth(tree: Tree, wanted: int | None) -> int:
    """The depth below which the tree is folded at first."""
    return min(fitting_depth(tree, _INITIAL_LIMITS), _INITIAL_DEPTH) if wanted is None else wanted


def node_data(tree: Tree, node: NodeView) -> list[Any]:
    """A node as tree.js unpacks it. A list is much shorter in JSON than an object."""
    return [
        node.parent,
        node.edge,
        node.title,
        node.leaf,
        tree.leaves_below[node.node].item(),
        node.rows,
        node.detail,
        node.counts,
        node.colour,
        [[colour, round(share, 3)] for colour, share in node.bar],
    ]


def box_width(nodes: list[NodeView]) -> int:
    """The one width of all boxes, which holds the widest title and the widest line of detail."""
    titles = _longest(node.title for node in nodes)
    details = _longest(node.detail for node in nodes)
    title_width = min(max(text_width(text, _TITLE_FONT, bold=True) for text in titles), _WIDEST_TITLE)
    detail_width = max(text_width(text, _DETAIL_FONT) for text in details)
    return round(max(_NARROWEST_TEXT, title_width, detail_width)) + 2 * _PADDING


def _longest(texts: Iterable[str]) -> list[str]:
    return heapq.nlargest(_MOST_MEASURED, sorted(set(texts)), key=len)


def short_titles(nodes: list[NodeView]) -> dict[str, str]:
    """The short form of each title that does not fit its box."""
    titles = dict.fromkeys(node.title for node in nodes)
    fitted = {title: shortened(title, _WIDEST_TITLE, _TITLE_FONT) for title in titles}
    return {title: short for title, short in fitted.items() if short != title}
