"""The matplotlib figure: the plane on the left, and the tree on the right. Lengths are the picture's pixels."""

import io
import logging
import re
import warnings
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import FancyBboxPatch, PathPatch
from matplotlib.path import Path
from matplotlib.text import Text

from treegen.model.describe import printable
from treegen.model.model_data import ModelData
from treegen.view.diagram.nodes import FoldLimits, Footnote, tree_view
from treegen.view.diagram.picture import draw_tree
from treegen.view.diagram.shapes import Picture
from treegen.view.diagram.text_fit import wrap
from treegen.view.palette import INK, MUTED
from treegen.view.plot.fonts import fonts_for
from treegen.view.plot.plane import Plane
from treegen.view.plot.scatter import category_names, draw_plane, has_slanted_names

_PIXELS_PER_INCH = 100
#: matplotlib measures fonts and lines in points, of which an inch has 72.
_POINTS_PER_PIXEL = 72 / _PIXELS_PER_INCH
_PANEL_WIDTH = 660
_PANEL_HEIGHT = 600
_MARGIN = 20
_FONT_SIZE = 12
_CAPTION_FONT_SIZE = 11
_CAPTION_LINE_HEIGHT = 15
#: A legend of more classes may take several lines.
_CLASSES_IN_A_LINE = 5
#: The tree has only half of the figure, so it is folded sooner than in SVG.
_LIMITS = FoldLimits(leaves=12, ends=8)
#: matplotlib reports a character that no font has as a plain UserWarning, so only its text identifies it.
_MISSING_GLYPH = r"Glyph \d+ .*missing from"


def figure(saved: ModelData, plane: Plane) -> Figure:
    """The plane and the tree side by side. The caption is the figure's label too."""
    picture = _tree_picture(saved)
    caption = wrap(printable(plane.caption), _PANEL_WIDTH - 2 * _MARGIN, _CAPTION_FONT_SIZE, most_lines=8)
    width = _PANEL_WIDTH + picture.width
    height = max(_PANEL_HEIGHT, picture.height)
    style: Any = {
        "font.family": fonts_for(_all_text(picture, plane, caption)),
        "font.size": _FONT_SIZE * _POINTS_PER_PIXEL,
        "text.parse_math": False,
        "text.color": INK,
    }
    with matplotlib.rc_context(style):
        made = Figure((width / _PIXELS_PER_INCH, height / _PIXELS_PER_INCH), dpi=_PIXELS_PER_INCH, facecolor="white")
        halves = made.add_gridspec(1, 2, width_ratios=[_PANEL_WIDTH, picture.width], wspace=0)
        left = made.add_subfigure(halves[0])
        right = made.add_subfigure(halves[1])
        _draw_picture(right.add_axes((0, 1 - picture.height / height, 1, picture.height / height)), picture)
        draw_plane(left.add_axes(_plane_bounds(plane, len(caption), height)), saved, plane)
        _draw_caption(left, caption, height)
        for text in made.findobj(Text):  # ticks and notebooks draw later, outside this style
            text.set(parse_math=False, usetex=False, fontfamily=matplotlib.rcParams["font.family"])
    made.set_label(printable(plane.caption))
    return made


def encoded(made: Figure, kind: str) -> bytes:
    """The same figure gives the same bytes. In SVG, text stays text and is drawn in the reader's fonts."""
    content = io.BytesIO()
    with (
        warnings.catch_warnings(record=True) as caught,
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "treegen"}),
    ):
        warnings.filterwarnings("always", _MISSING_GLYPH)
        made.savefig(content, format=kind, dpi=2 * _PIXELS_PER_INCH, metadata={"Date": None} if kind == "svg" else {})
    if kind == "png" and any(re.match(_MISSING_GLYPH, str(each.message)) for each in caught):
        logging.getLogger("treegen").warning("no installed font has some of the characters; install one, or write .svg")
    return content.getvalue()


def _tree_picture(saved: ModelData) -> Picture:
    """The plane has the legend, and the notes lose their hints, which name an option that `plot` does not have."""
    view = tree_view(saved, limits=_LIMITS)
    return draw_tree(view._replace(legend=[], notes=[Footnote(note.text) for note in view.notes]))


def _all_text(picture: Picture, plane: Plane, caption: list[str]) -> str:
    """Every character that the fonts must have."""
    texts = [line.text for group in picture.groups for line in group.texts]
    texts += caption
    texts += plane.table.schema.class_names
    for axis in (plane.x, plane.y):
        if axis.column:
            texts += [axis.column.name, *category_names(axis)]
    return "".join(texts)


def _plane_bounds(plane: Plane, caption_lines: int, height: float) -> tuple[float, float, float, float]:
    """The left, bottom, width and height of the axes, as shares of the left panel of a figure of this `height`.

    Each margin is what a title and a row of labels need, and grows by some pixels for each character of long names.
    """
    left = 80 + 6 * max(map(len, category_names(plane.y)), default=0)
    above = 110 if len(plane.table.schema.classes) > _CLASSES_IN_A_LINE else 75
    below: float = 75 + _CAPTION_LINE_HEIGHT * caption_lines
    if has_slanted_names(plane.x):
        below += 3.5 * max(map(len, category_names(plane.x)))
    top = 1 - above / height
    axes_height = (_PANEL_HEIGHT - above - below) / height
    return left / _PANEL_WIDTH, top - axes_height, 1 - (left + _MARGIN) / _PANEL_WIDTH, axes_height


def _draw_caption(panel: SubFigure, lines: list[str], height: float) -> None:
    panel.text(
        _MARGIN / _PANEL_WIDTH,
        1 - (_PANEL_HEIGHT - 12) / height,
        "\n".join(lines),
        size=_CAPTION_FONT_SIZE * _POINTS_PER_PIXEL,
        color=MUTED,
        va="bottom",
        linespacing=1.4,
    )


def _draw_picture(axes: Axes, picture: Picture) -> None:
    """Draw what the SVG template draws."""
    axes.set(xlim=(0, picture.width), ylim=(picture.height, 0))
    axes.set_axis_off()
    for edge in picture.edges:
        path = Path(edge.points, [Path.MOVETO, Path.CURVE4, Path.CURVE4, Path.CURVE4])
        axes.add_artist(PathPatch(path, fill=False, edgecolor=edge.colour, linewidth=edge.width * _POINTS_PER_PIXEL))
    for group in picture.groups:
        for box in group.rectangles:
            patch = FancyBboxPatch(
                (box.x, box.y),
                box.width,
                box.height,
                boxstyle=f"round,pad=0,rounding_size={box.radius}" if box.radius else "square,pad=0",
                facecolor=box.fill,
                edgecolor=box.stroke,
                linewidth=_POINTS_PER_PIXEL,
            )
            axes.add_artist(patch)
        for line in group.texts:
            axes.text(
                line.x,
                line.y,
                line.text,
                size=line.size * _POINTS_PER_PIXEL,
                color=line.colour,
                weight="bold" if line.bold else "normal",
                ha="center" if line.centred else "left",
            )
