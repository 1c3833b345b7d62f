"""The tree for Graphviz and for Mermaid."""

import functools
import re
from typing import NamedTuple

from treegen.codegen.layout import environment
from treegen.view import palette
from treegen.view.context import RenderContext
from treegen.view.diagram.nodes import NodeView, Room, TreeView, deck
from treegen.view.diagram.text_fit import wrap

_MERMAID_ENDS, _MERMAID_CHARACTERS = 128, 50_000  # Mermaid refuses more than this, or more than 500 edges
_LINE_WIDTH, _MOST_LINES = 260, 8


class _Node(NamedTuple):
    """A card in the diagram's own syntax. Only a leaf has a `colour`."""

    node: int
    parent: int
    edge: str
    name: str
    facts: str
    colour: str
    fill: str
    hidden: int


def dot_text(subject: RenderContext) -> str:
    """The whole tree, unless a depth is given."""
    return _fill("dot", deck(subject.saved, subject.depth))


def mermaid_text(subject: RenderContext) -> str:
    """As much of the tree as Mermaid draws with its default limits, unless a depth is given."""
    ends = _MERMAID_ENDS
    while len(text := _fill("mermaid", deck(subject.saved, subject.depth, Room(ends, ends)))) > _MERMAID_CHARACTERS:
        if subject.depth is not None or ends < 16:
            break
        ends //= 2
    return text


def _fill(language: str, cards: TreeView) -> str:
    """Mermaid's boxes are narrow, so they have the number of rows in place of each class's."""
    escape, joint = (_for_dot, "\\n") if language == "dot" else (_for_mermaid, "<br>")

    @functools.cache
    def label(text: str) -> str:
        return joint.join(map(escape, wrap(text, _LINE_WIDTH, 12, _MOST_LINES)))

    def node(card: NodeView) -> _Node:
        facts = label(card.counts if language == "dot" else card.detail) + (
            joint + escape(tag) if (tag := card.tag) else ""
        )
        colours = (card.colour, palette.tint(card.colour)) if card.leaf else ("", "")
        return _Node(
            card.node, cards.cards[card.parent].node, label(card.edge), label(card.title), facts, *colours, card.hidden
        )

    template, notes = environment().get_template(f"views/tree.{language}.jinja"), list(map(escape, cards.notes))
    nodes = list(map(node, cards.cards))
    return template.render(nodes=nodes, title=label(cards.title), subtitle=cards.subtitle, notes=notes, palette=palette)


def _for_dot(text: str) -> str:
    """Graphviz reads backslashes and HTML entities in a quoted label."""
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def _for_mermaid(text: str) -> str:
    """Mermaid reads HTML, Markdown, icons and formulas in a label, so nearly all punctuation becomes a number."""
    return re.sub(r"[!-$&'*/:-@\[-^`{-~]|%(?=%)|(?<![^\W_])_|_(?![^\W_])|^[-+]|(?<=\d)[.)](?= |$)", _entity, text)


def _entity(found: re.Match[str]) -> str:
    return f"#{ord(found[0])};"
