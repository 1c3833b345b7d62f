"""The tree as source text for Graphviz and for Mermaid."""

import functools
import re
from collections.abc import Callable
from typing import NamedTuple

from treegen.codegen.layout import environment
from treegen.view import palette
from treegen.view.context import RenderContext
from treegen.view.diagram.nodes import FoldLimits, NodeView, TreeView, tree_view
from treegen.view.diagram.text_fit import wrap

#: Mermaid refuses a longer source.
_MERMAID_CHARACTERS = 50_000
#: It also refuses more than 500 edges, which a picture with so many ends stays under.
_MERMAID_ENDS = 128
#: A picture with fewer ends than this is not folded further, whatever its length.
_FEWEST_ENDS = 16
#: Labels wrap at so many pixels, so that one long name does not widen a whole level.
_LINE_WIDTH = 260
_MOST_LINES = 8
_FONT_SIZE = 12

#: Mermaid reads HTML, Markdown, icons and formulas in a label, so nearly all punctuation is special.
_MERMAID_SPECIAL = re.compile(
    r"[!-$&'*/:-@\[-^`{-~]"
    r"|%(?=%)"  # a comment
    r"|(?<![^\W_])_|_(?![^\W_])"  # emphasis: an underscore that is not inside a word
    r"|^[-+]|(?<=\d)[.)](?= |$)"  # the marker of a list
)


class _GraphSyntax(NamedTuple):
    """What differs between the two languages. `summary` chooses the line under a node's title."""

    template: str
    escape: Callable[[str], str]
    line_break: str
    summary: Callable[[NodeView], str]


class _GraphNode(NamedTuple):
    """A node with its texts escaped. `node` and `parent` are numbers in the tree. Only a leaf has colours."""

    node: int
    parent: int
    edge: str
    title: str
    summary: str
    colour: str
    fill: str
    hidden: int


def dot_text(context: RenderContext) -> str:
    """The whole tree, unless a depth is given."""
    return _render(_DOT, tree_view(context.shown, context.depth))


def mermaid_text(context: RenderContext) -> str:
    """As much of the tree as Mermaid draws with its default limits, unless a depth is given."""
    ends = _MERMAID_ENDS
    while True:
        text = _render(_MERMAID, tree_view(context.shown, context.depth, FoldLimits(leaves=ends, ends=ends)))
        if len(text) <= _MERMAID_CHARACTERS or context.depth is not None or ends < _FEWEST_ENDS:
            return text
        ends //= 2


def _render(syntax: _GraphSyntax, view: TreeView) -> str:
    @functools.cache
    def label(text: str) -> str:
        return syntax.line_break.join(map(syntax.escape, wrap(text, _LINE_WIDTH, _FONT_SIZE, _MOST_LINES)))

    def graph_node(node: NodeView) -> _GraphNode:
        summary = label(syntax.summary(node))
        if tag := node.tag:
            summary += syntax.line_break + syntax.escape(tag)
        return _GraphNode(
            node=node.node,
            parent=view.nodes[node.parent].node,
            edge=label(node.edge),
            title=label(node.title),
            summary=summary,
            colour=node.colour if node.leaf else "",
            fill=palette.tint(node.colour) if node.leaf else "",
            hidden=node.hidden,
        )

    template = environment().get_template(syntax.template)
    return template.render(
        nodes=list(map(graph_node, view.nodes)),
        heading=label(view.title),
        subtitle=view.subtitle,
        notes=[syntax.escape(str(note)) for note in view.notes],
        palette=palette,
    )


def _escape_dot(text: str) -> str:
    """Graphviz reads backslashes and HTML entities in a quoted label."""
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def _escape_mermaid(text: str) -> str:
    return _MERMAID_SPECIAL.sub(lambda found: f"#{ord(found[0])};", text)


_DOT = _GraphSyntax(
    template="views/tree.dot.jinja", escape=_escape_dot, line_break="\\n", summary=lambda node: node.counts
)
#: Mermaid's boxes are narrow, so they have the number of rows in place of each class's.
_MERMAID = _GraphSyntax(
    template="views/tree.mermaid.jinja", escape=_escape_mermaid, line_break="<br>", summary=lambda node: node.detail
)
