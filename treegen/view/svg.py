"""The tree as a picture that needs no other program."""

from treegen.emit.layout import environment
from treegen.view.cards import deck
from treegen.view.picture import picture
from treegen.view.subject import Subject

_MOST_LEAVES, _MOST_ENDS = 32, 20  # a tree that must be folded anyway is folded to fit a page


def svg_text(subject: Subject) -> str:
    cards = deck(subject.saved, subject.depth, None if subject.saved.tree.n_leaves <= _MOST_LEAVES else _MOST_ENDS)
    template = environment().get_template("views/tree.svg.jinja")
    return template.render(deck=cards, picture=picture(cards), n=lambda value: f"{value:.1f}".removesuffix(".0"))
