"""Lays a `TreeView` out as shapes. Units are pixels.

Each depth has a band for the edges, one for their labels and one for the boxes, so that none covers another.
"""

from typing import NamedTuple

from treegen.view.diagram.nodes import NodeView, TreeView
from treegen.view.diagram.shapes import EdgeCurve, Picture, Rectangle, ShapeGroup, TextLine
from treegen.view.diagram.text_fit import text_width, wrap
from treegen.view.diagram.tree_layout import tidy_positions
from treegen.view.palette import INK, LINE, MUTED, PAPER, blend, tint

# Font sizes, and the distance between lines.
_HEADING_FONT = 18
_TITLE_FONT = 13
_LABEL_FONT = 12
_SMALL_FONT = 11
_TAG_FONT = 10
_LINE_HEIGHT = 15

# The page.
_MARGIN = 20
#: The subtitle and the notes need this much, however narrow the tree is.
_NARROWEST_PAGE = 460
_HEADING_BASELINE = 32
_SUBTITLE_BASELINE = 50
_LEGEND_BASELINE = 72
_LEGEND_LINE_HEIGHT = 18
_SWATCH_SIZE = 11
#: From the lowest nodes to the baseline of the first note.
_ABOVE_NOTES = 24

# A node's box.
_BOX_GAP = 12
_PADDING = 9
_CORNER_RADIUS = 7
_NARROWEST_BOX = 76
#: Titles and edge labels wrap at this, so that one long name does not widen a whole level.
_WIDEST_TEXT = 150
#: What a box needs besides its title: padding, the bar and the line of detail.
_BOX_BODY_HEIGHT = 40
_BAR_HEIGHT = 7
_TAG_HEIGHT = 14
_BAR_BACKGROUND = "#e4e8ec"
_INNER_NODE_STROKE = blend(LINE, MUTED, 0.3)
_DETAIL_COLOUR = blend(MUTED, INK, 0.4)

# An edge.
_SHORTEST_DROP = 30
#: An edge drops one more pixel for so many that it runs sideways, so that long ones do not merge into a flat line.
_RUN_PER_DROP = 14
_MOST_EXTRA_DROP = 44
_LABEL_GAP = 5
_THINNEST_EDGE = 1.4
#: An edge that all rows take is this much thicker.
_EDGE_THICKENING = 9
#: How far an edge's colour goes from grey towards that of its node.
_EDGE_TINT = 0.45


class _NodeBox(NamedTuple):
    """A node with its texts wrapped into lines, and the `width` of the box that holds them."""

    node: NodeView
    edge_lines: list[str]
    title_lines: list[str]
    width: float

    @classmethod
    def of(cls, node: NodeView) -> "_NodeBox":
        edge_lines = wrap(node.edge, _WIDEST_TEXT, _LABEL_FONT, most_lines=4)
        title_lines = wrap(node.title, _WIDEST_TEXT, _TITLE_FONT, most_lines=2, bold=True)
        widths = [text_width(line, _TITLE_FONT, bold=True) for line in title_lines]
        widths += [text_width(line, _SMALL_FONT) for line in (node.detail, node.tag)]
        return cls(node, edge_lines, title_lines, width=round(max(_NARROWEST_BOX, max(widths) + 2 * _PADDING)))

    @property
    def height(self) -> float:
        return _LINE_HEIGHT * len(self.title_lines) + _BOX_BODY_HEIGHT

    @property
    def width_with_label(self) -> float:
        return max([self.width, *(text_width(line, _LABEL_FONT) for line in self.edge_lines)])

    @property
    def height_with_tag(self) -> float:
        return self.height + _TAG_HEIGHT if self.node.tag else self.height

    @property
    def label_height(self) -> float:
        """What the edge's label needs above the box."""
        return _LINE_HEIGHT * len(self.edge_lines) + _LABEL_GAP


def draw_tree(view: TreeView) -> Picture:
    """The heading and the legend, then the tree, then the notes."""
    boxes = list(map(_NodeBox.of, view.nodes))
    middles, page_width = _place_across(boxes)
    heading, heading_bottom = _draw_heading(view, page_width)
    tops, tree_bottom = _place_down(boxes, middles, heading_bottom)
    nodes = list(map(_draw_node, boxes, middles, tops))
    notes = _draw_notes(view, page_width, tree_bottom)
    return Picture(
        width=page_width,
        height=tree_bottom + _LINE_HEIGHT * len(notes.texts) + _ABOVE_NOTES,
        edges=_draw_edges(boxes, middles, tops),
        groups=[heading, *nodes, notes],
    )


def _place_across(boxes: list[_NodeBox]) -> tuple[list[int], int]:
    """The middle of each box, and the width of a page that has the tree in its centre."""
    widths = [box.width_with_label for box in boxes]
    middles = tidy_positions([box.node.parent for box in boxes], widths, _BOX_GAP)
    tree_width = max(middle + width / 2 for middle, width in zip(middles, widths, strict=True))
    page_width = round(max(tree_width + 2 * _MARGIN, _NARROWEST_PAGE))
    return [round(middle + (page_width - tree_width) / 2) for middle in middles], page_width


def _place_down(boxes: list[_NodeBox], middles: list[int], start: float) -> tuple[list[float], float]:
    """The top of each box, which is the same for all of one depth, and the bottom of the tree."""
    depths = [0]
    levels: dict[int, list[int]] = {}  # the boxes at each depth below the root
    for position, box in enumerate(boxes[1:], 1):
        depths.append(depths[box.node.parent] + 1)
        levels.setdefault(depths[-1], []).append(position)

    level_tops = [start]
    y = start + boxes[0].height_with_tag
    for level in levels.values():
        longest_run = max(abs(middles[each] - middles[boxes[each].node.parent]) for each in level)
        y += round(_SHORTEST_DROP + min(longest_run / _RUN_PER_DROP, _MOST_EXTRA_DROP))
        y += max(boxes[each].label_height for each in level)
        level_tops.append(y)
        y += max(boxes[each].height_with_tag for each in level)
    return [level_tops[depth] for depth in depths], y


def _draw_heading(view: TreeView, page_width: float) -> tuple[ShapeGroup, float]:
    """The title, the subtitle and the legend, and where they end."""
    line_width = page_width - 2 * _MARGIN
    texts = [TextLine(_MARGIN, _SUBTITLE_BASELINE, view.subtitle, _LABEL_FONT, colour=MUTED, centred=False)]
    for line in wrap(view.title, line_width, _HEADING_FONT, most_lines=1, bold=True):
        texts.append(TextLine(_MARGIN, _HEADING_BASELINE, line, _HEADING_FONT, bold=True, centred=False))

    swatches = []
    x = 0
    y = _LEGEND_BASELINE
    for colour, name in view.legend:
        text = "".join(wrap(name, 2 * _WIDEST_TEXT, _LABEL_FONT, most_lines=1))
        text_offset = _SWATCH_SIZE + _LABEL_GAP
        entry_width = text_offset + round(text_width(text, _LABEL_FONT)) + _BOX_GAP
        if x + entry_width > line_width:
            x = 0
            y += _LEGEND_LINE_HEIGHT
        swatches.append(Rectangle(_MARGIN + x, y + 1 - _SWATCH_SIZE, _SWATCH_SIZE, _SWATCH_SIZE, colour, radius=2))
        texts.append(TextLine(_MARGIN + x + text_offset, y, text, _LABEL_FONT, centred=False))
        x += entry_width
    return ShapeGroup(swatches, texts), y + 16


def _draw_edges(boxes: list[_NodeBox], middles: list[int], tops: list[float]) -> list[EdgeCurve]:
    """An edge runs from the bottom of a box to the label of its child, and is as thick as its share of the rows."""
    all_rows = boxes[0].node.rows or 1
    edges = []
    for child, box in enumerate(boxes[1:], 1):
        parent = box.node.parent
        edge = EdgeCurve(
            start=(middles[parent], tops[parent] + boxes[parent].height),
            end=(middles[child], tops[child] - box.label_height),
            width=round(_THINNEST_EDGE + _EDGE_THICKENING * box.node.rows / all_rows, 1),
            colour=blend(LINE, box.node.colour, _EDGE_TINT),
        )
        edges.append(edge)
    return edges


def _draw_node(box: _NodeBox, middle: float, top: float) -> ShapeGroup:
    """From the top: the edge's label, a frame with the title, the bar and the detail in it, and the tag."""
    node = box.node
    left = middle - box.width / 2
    bar_top = top + _LINE_HEIGHT * len(box.title_lines) + 11
    rectangles = [*_draw_frame(box, left, top), *_draw_bar(box, left + _PADDING, bar_top)]

    label_baseline = top - 6 - _LINE_HEIGHT * (len(box.edge_lines) - 1)
    title_baseline = top + 19
    texts = []
    for number, line in enumerate(box.edge_lines):
        texts.append(TextLine(middle, label_baseline + _LINE_HEIGHT * number, line, _LABEL_FONT))
    for number, line in enumerate(box.title_lines):
        texts.append(TextLine(middle, title_baseline + _LINE_HEIGHT * number, line, _TITLE_FONT, bold=True))
    texts.append(TextLine(middle, bar_top + _BAR_HEIGHT + 14, node.detail, _SMALL_FONT, colour=_DETAIL_COLOUR))
    if node.tag:
        tag_baseline = top + box.height + (16 if node.hidden else 12)
        texts.append(TextLine(middle, tag_baseline, node.tag, _TAG_FONT, colour=MUTED))
    return ShapeGroup(rectangles, texts, tooltip="\n".join(filter(None, [node.edge, node.title, node.counts])))


def _draw_frame(box: _NodeBox, left: float, top: float) -> list[Rectangle]:
    """A leaf has the colour of its answer. A folded node has two more frames behind it."""
    node = box.node
    frame = Rectangle(left, top, box.width, box.height, fill=PAPER, stroke=_INNER_NODE_STROKE, radius=_CORNER_RADIUS)
    if node.leaf:
        return [frame._replace(fill=tint(node.colour), stroke=node.colour)]
    if node.hidden:
        behind = [frame._replace(x=left + offset, y=top + offset, stroke=LINE) for offset in (4, 2)]
        return [*behind, frame]
    return [frame]


def _draw_bar(box: _NodeBox, left: float, top: float) -> list[Rectangle]:
    width = box.width - 2 * _PADDING
    rectangles = [Rectangle(left, top, width, _BAR_HEIGHT, fill=_BAR_BACKGROUND)]
    filled = 0.0
    for colour, share in box.node.bar:
        rectangles.append(Rectangle(left + width * filled, top, width * share, _BAR_HEIGHT, fill=colour))
        filled += share
    return rectangles


def _draw_notes(view: TreeView, page_width: float, top: float) -> ShapeGroup:
    texts: list[TextLine] = []
    for note in view.notes:
        for line in wrap(str(note), page_width - 2 * _MARGIN, _SMALL_FONT, most_lines=4):
            baseline = top + _ABOVE_NOTES + _LINE_HEIGHT * len(texts)
            texts.append(TextLine(_MARGIN, baseline, line, _SMALL_FONT, colour=MUTED, centred=False))
    return ShapeGroup([], texts)
