"""A deck of cards as boxes, lines and text, which the SVG template and matplotlib both draw. Units are pixels."""

from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from treegen.view.diagram.nodes import NodeView, TreeView
from treegen.view.diagram.text_fit import text_width, wrap
from treegen.view.diagram.tree_layout import tidy_positions
from treegen.view.palette import INK, LINE, MUTED, PAPER, blend, tint

_MARGIN, _GAP, _PAD, _DROP = 20, 12, 9, 30
_TITLE, _EDGE, _SMALL, _LEADING = 13, 12, 11, 15
_NARROWEST, _WIDEST_TEXT, _NARROWEST_PAGE = 76, 150, 460
_TROUGH = "#e4e8ec"


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    stroke: str = "none"
    radius: float = 0


class Text(NamedTuple):
    """`y` is the baseline, and `x` the middle or, unless it is `centred`, the start."""

    x: float
    y: float
    text: str
    size: float
    colour: str = INK
    bold: bool = False
    centred: bool = True


class Link(NamedTuple):
    """A curve that leaves and arrives going down."""

    x: float
    y: float
    end_x: float
    end_y: float
    width: float
    colour: str

    @property
    def points(self) -> list[tuple[float, float]]:
        """Those of a cubic Bézier curve."""
        middle = (self.y + self.end_y) / 2
        return [(self.x, self.y), (self.x, middle), (self.end_x, middle), (self.end_x, self.end_y)]


class Group(NamedTuple):
    """One node, or the lettering around the tree. `tip` is the text in full."""

    tip: str
    boxes: list[Box]
    texts: list[Text]


@dataclass
class Picture:
    width: float
    height: float = 0
    links: list[Link] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)


class _Sized(NamedTuple):
    card: NodeView
    edge: list[str]
    title: list[str]
    width: float

    @classmethod
    def of(cls, card: NodeView) -> "_Sized":
        title = wrap(card.title, _WIDEST_TEXT, _TITLE, 2, bold=True)
        widths = [text_width(line, _TITLE, bold=True) for line in title]
        widths += [text_width(line, _SMALL) for line in (card.detail, card.tag)]
        return cls(card, wrap(card.edge, _WIDEST_TEXT, _EDGE, 4), title, round(max(_NARROWEST, max(widths) + 2 * _PAD)))

    @property
    def room(self) -> float:
        return max([self.width, *(text_width(line, _EDGE) for line in self.edge)])

    @property
    def height(self) -> float:
        return _LEADING * len(self.title) + 40


def picture(deck: TreeView, *, legend: bool = True) -> Picture:
    """Each depth has a band for the links, one for their labels and one for the boxes, so none covers another."""
    nodes, parents = list(map(_Sized.of, deck.cards)), [card.parent for card in deck.cards]
    middles = tidy_positions(parents, [node.room for node in nodes], _GAP)
    span = max(middle + node.room / 2 for middle, node in zip(middles, nodes, strict=True))
    drawn = Picture(round(max(span + 2 * _MARGIN, _NARROWEST_PAGE)))
    middles = [round(middle + (drawn.width - span) / 2) for middle in middles]
    depths, levels = list[int](), list[list[int]]()
    for position, parent in enumerate(parents):
        depths.append(depths[parent] + 1 if position else 0)
        levels += [[]] * (depths[-1] == len(levels))
        levels[depths[-1]].append(position)

    y, tops = _head(drawn, deck if legend else deck._replace(legend=[])), list[float]()
    for level in levels:
        if tops:
            reach = max(abs(middles[each] - middles[parents[each]]) for each in level)
            y += round(_DROP + min(reach / 14, 44)) + _LEADING * max(len(nodes[each].edge) for each in level) + 5
        tops.append(y)
        y += max(nodes[each].height + 14 * bool(nodes[each].card.tag) for each in level)
    for node, x, depth, parent in zip(nodes, middles, depths, parents, strict=True):
        drawn.groups.append(_node(node, x, tops[depth]))
        if depth:
            start, end = tops[depth - 1] + nodes[parent].height, tops[depth] - _LEADING * len(node.edge) - 5
            width = round(1.4 + 9 * node.card.rows / (deck.cards[0].rows or 1), 1)
            drawn.links.append(Link(middles[parent], start, x, end, width, blend(LINE, node.card.colour, 0.45)))

    lines = [line for note in deck.notes for line in wrap(note, drawn.width - 2 * _MARGIN, _SMALL, 4)]
    notes = [Text(_MARGIN, y + 24 + _LEADING * i, line, _SMALL, MUTED, centred=False) for i, line in enumerate(lines)]
    drawn.groups.append(Group("", [], notes))
    drawn.height = y + _LEADING * len(lines) + 24
    return drawn


def _head(drawn: Picture, deck: TreeView) -> float:
    """Draw the title and the legend, and return where they end."""
    room = drawn.width - 2 * _MARGIN
    group = Group("", [], [Text(_MARGIN, 50, deck.subtitle, _EDGE, MUTED, centred=False)])
    group.texts.extend(
        Text(_MARGIN, 32, line, 18, bold=True, centred=False) for line in wrap(deck.title, room, 18, 1, bold=True)
    )
    x, y = 0.0, 72
    for colour, name in deck.legend:
        text = "".join(wrap(name, 2 * _WIDEST_TEXT, _EDGE, 1))
        width = round(text_width(text, _EDGE)) + 28
        x, y = (0, y + 18) if x + width > room else (x, y)
        group.boxes.append(Box(_MARGIN + x, y - 10, 11, 11, colour, radius=2))
        group.texts.append(Text(_MARGIN + x + 16, y, text, _EDGE, centred=False))
        x += width
    drawn.groups.append(group)
    return y + 16


def _node(node: _Sized, x: float, top: float) -> Group:
    card, left, inner = node.card, x - node.width / 2, node.width - 2 * _PAD
    fill, stroke = (tint(card.colour), card.colour) if card.leaf else (PAPER, blend(LINE, MUTED, 0.3))
    stack = [Box(left + step, top + step, node.width, node.height, PAPER, LINE, 7) for step in (4, 2) if card.hidden]
    bar_top, shares = top + _LEADING * len(node.title) + 11, [share for _, share in card.bar]
    boxes = [
        *stack,
        Box(left, top, node.width, node.height, fill, stroke, 7),
        Box(left + _PAD, bar_top, inner, 7, _TROUGH),
    ]
    for (colour, share), start in zip(card.bar, accumulate(shares, initial=0.0), strict=False):
        boxes.append(Box(left + _PAD + inner * start, bar_top, inner * share, 7, colour))
    texts = [Text(x, top - 6 - _LEADING * i, line, _EDGE) for i, line in enumerate(reversed(node.edge))][::-1]
    texts += [Text(x, top + 19 + _LEADING * i, line, _TITLE, bold=True) for i, line in enumerate(node.title)]
    texts.append(Text(x, bar_top + 21, card.detail, _SMALL, blend(MUTED, INK, 0.4)))
    if card.tag:
        texts.append(Text(x, top + node.height + (16 if card.hidden else 12), card.tag, 10, MUTED))
    return Group("\n".join(filter(None, [card.edge, card.title, card.counts])), boxes, texts)
