"""The tree as a picture that needs no other program."""

from treegen.codegen.layout import environment
from treegen.view.context import RenderContext
from treegen.view.diagram.nodes import Room, deck
from treegen.view.diagram.picture import picture

_ROOM = Room(32, 20)  # a tree that must be folded anyway is folded to fit a page


def svg_text(subject: RenderContext) -> str:
    cards = deck(subject.saved, subject.depth, _ROOM)
    template = environment().get_template("views/tree.svg.jinja")
    return template.render(deck=cards, picture=picture(cards), n=lambda value: f"{value:.1f}".removesuffix(".0"))
