"""Draws a plane and its tree with matplotlib, which only this module imports."""

import io
import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Ruler
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgb
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, PathPatch
from matplotlib.path import Path
from matplotlib.text import Text

from treegen.model.describe import printable
from treegen.model.model_data import ModelData
from treegen.view.diagram.nodes import Room, deck, mean_range
from treegen.view.diagram.picture import Picture, picture
from treegen.view.diagram.text_fit import shortened, wrap
from treegen.view.palette import INK, LINE, MUTED, OTHER, RAMP, class_colours
from treegen.view.plot.plane import Axis, Plane

_INCH = 100  # the picture's pixels
_POINT = 72 / _INCH
_PLANE, _PLANE_HEIGHT, _ROOM = 660, 600, Room(12, 8)
_MARKERS = "o^sDvP*Xph"
_FONTS = ("Helvetica", "Arial", "Liberation Sans", "DejaVu Sans")
_LACKING = r"Glyph \d+ .*missing from"


def figure(saved: ModelData, plane: Plane) -> Figure:
    """The caption is the figure's label too."""
    cards = deck(saved, None, _ROOM)
    drawn = picture(cards._replace(notes=[note.split(" --draw-depth")[0] for note in cards.notes]), legend=False)
    caption = wrap(printable(plane.caption), _PLANE - 40, 11, 8)
    width, height = _PLANE + drawn.width, max(_PLANE_HEIGHT, drawn.height)
    with _style("".join([*(text.text for group in drawn.groups for text in group.texts), *caption, *_names(plane)])):
        made = Figure((width / _INCH, height / _INCH), dpi=_INCH, facecolor="white")
        halves = made.add_gridspec(1, 2, width_ratios=[_PLANE, drawn.width], wspace=0)
        left, right = made.add_subfigure(halves[0]), made.add_subfigure(halves[1])
        right_axes = right.add_axes((0, 1 - drawn.height / height, 1, drawn.height / height))
        _draw_picture(right_axes, drawn)
        rulers = [max(map(len, _category_names(axis)), default=0) for axis in (plane.x, plane.y)]
        margin, below = 80 + 6 * rulers[1], 75 + 15 * len(caption) + 3.5 * rulers[0] * _slanted(plane.x)
        above = 110 if len(plane.table.schema.classes) > 5 else 75
        top, tall = 1 - above / height, (_PLANE_HEIGHT - above - below) / height
        axes = left.add_axes((margin / _PLANE, top - tall, 1 - (margin + 20) / _PLANE, tall))
        _draw_plane(axes, saved, plane)
        baseline = 1 - (_PLANE_HEIGHT - 12) / height
        left.text(
            20 / _PLANE, baseline, "\n".join(caption), size=11 * _POINT, color=MUTED, va="bottom", linespacing=1.4
        )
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
        warnings.filterwarnings("always", _LACKING)
        made.savefig(content, format=kind, dpi=2 * _INCH, metadata={"Date": None} if kind == "svg" else {})
    if kind == "png" and any("Glyph" in str(each.message) for each in caught):
        logging.getLogger("treegen").warning("no installed font has some of the characters; install one, or write .svg")
    return content.getvalue()


@contextmanager
def _style(text: str) -> Iterator[None]:
    settings: Any = {
        "font.family": _fonts_for(text),
        "font.size": 12 * _POINT,
        "text.parse_math": False,
        "text.color": INK,
    }
    with matplotlib.rc_context(settings):
        yield


def _fonts_for(text: str) -> list[str]:
    """A sans-serif font, and then any that is installed and has characters which the earlier ones lack."""
    listed = sorted(font_manager.fontManager.ttflist, key=lambda font: font.fname)
    files = {font.name: font.fname for font in listed if os.path.exists(font.fname)}  # its list may be out of date
    wanted, chosen = {*map(ord, text), ord("a")}, []
    for name in sorted(files, key=lambda name: (_FONTS.index(name) if name in _FONTS else 9, "Sans" not in name, name)):
        if (
            wanted
            and "Last Resort" not in name
            and (has := wanted & font_manager.get_font(files[name]).get_charmap().keys())
        ):
            chosen.append(name)
            wanted -= has
    return chosen


def _short(text: str) -> str:
    return shortened(printable(text), 190, 12)


def _category_names(axis: Axis) -> list[str]:
    column = axis.column
    return [_short(column.show(code)) for code in axis.probes] if column and not column.is_ordered else []


def _slanted(axis: Axis) -> bool:
    names = _category_names(axis)
    return len(names) * max(map(len, names), default=0) > 64


def _names(plane: Plane) -> list[str]:
    titles = [axis.column.name for axis in (plane.x, plane.y) if axis.column]
    return [*titles, *_category_names(plane.x), *_category_names(plane.y), *plane.table.schema.class_names]


def _draw_plane(axes: Axes, saved: ModelData, plane: Plane) -> None:
    tree, x, y = saved.tree, plane.x, plane.y
    answers, points = tree.output[plane.leaves], (x.places[plane.rows], y.places[plane.rows])
    size = float(np.clip(6000 / len(plane.rows), 7, 42))
    if tree.schema.regression:
        ramp, scale = LinearSegmentedColormap.from_list("means", RAMP), Normalize(*mean_range(tree))
        background = ramp(scale(answers))[..., :3]
        dots = axes.scatter(*points, size, plane.table.labels, cmap=ramp, norm=scale, edgecolors=INK, linewidths=0.3)
        bar = axes.figure.colorbar(dots, cax=axes.inset_axes((0, 1.03, 0.5, 0.025)), location="top", extend="both")
        bar.set_label(_short(tree.schema.target))
    else:
        background = np.array(list(map(to_rgb, class_colours(saved))))[answers]
        _draw_classes(axes, saved, plane, size)
    strength = 0.55 if tree.schema.regression else 0.2
    axes.pcolormesh(x.edges, y.edges, 1 - strength * (1 - background), zorder=0, rasterized=answers.size > 2_000)
    row, column = np.nonzero(answers[:, 1:] != answers[:, :-1])
    if len(row) < 2_000:
        axes.vlines(x.edges[column + 1], y.edges[row], y.edges[row + 1], MUTED, linewidth=0.6, zorder=0.5)
        row, column = np.nonzero(answers[1:] != answers[:-1])
        axes.hlines(y.edges[row + 1], x.edges[column], x.edges[column + 1], MUTED, linewidth=0.6, zorder=0.5)
    axes.set(xlim=x.edges[[0, -1]], ylim=y.edges[[0, -1]])
    axes.spines[:].set_color(LINE)
    axes.tick_params(color=LINE, labelcolor=MUTED)
    _label(axes.xaxis, x)
    _label(axes.yaxis, y)
    for name in axes.get_xticklabels() if _slanted(x) else ():
        name.set(rotation=35, ha="right", rotation_mode="anchor")


def _draw_classes(axes: Axes, saved: ModelData, plane: Plane, size: float) -> None:
    """Each class has a shape as well as a colour."""
    names, labels = plane.table.schema.class_names, plane.table.labels
    colours = np.array(class_colours(saved) + [OTHER] * len(names))[: len(names)]
    x, y, handles = plane.x.places[plane.rows], plane.y.places[plane.rows], []
    for colour, marker in zip(sorted(dict.fromkeys(colours.tolist()), key=OTHER.__eq__), _MARKERS, strict=False):
        own, members = colours[labels] == colour, np.flatnonzero(colours == colour)
        edges = np.where(plane.wrong[own], "black", "white").tolist()
        axes.scatter(
            x[own], y[own], size, colour, marker=marker, edgecolors=edges, linewidths=0.3 + size / 70 * plane.wrong[own]
        )
        name = _short(names[members[0]]) if len(members) == 1 else f"{len(members):,} other classes"
        handles.append((Line2D([], [], linestyle="", marker=marker, color=colour), name))
    if plane.wrong.any():
        handles.append(
            (Line2D([], [], linestyle="", marker="o", color="black", fillstyle="none"), "the tree gets it wrong")
        )
    columns = max(min(72 // (max(len(name) for _, name in handles[:-1] or handles) + 8), len(handles)), 3)
    axes.legend(
        *zip(*handles, strict=True),
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=columns,
        frameon=False,
        handletextpad=0.1,
        columnspacing=1,
    )


def _label(ruler: Ruler, axis: Axis) -> None:
    column = axis.column
    ruler.set_label_text(shortened(printable(column.name), 440, 12) if column else "")
    if not column or not column.is_ordered:
        names = _category_names(axis)
        ruler.set_ticks(range(len(names)), names)
    elif column.kind == "date" and axis.edges[0] > -719_000 and axis.edges[-1] < 2_932_000:  # years 1 to 9999
        ruler.set_major_locator(locator := AutoDateLocator(UTC, maxticks=7))  # type: ignore[no-untyped-call]
        ruler.set_major_formatter(ConciseDateFormatter(locator, UTC))  # type: ignore[no-untyped-call]


def _draw_picture(axes: Axes, drawn: Picture) -> None:
    axes.set(xlim=(0, drawn.width), ylim=(drawn.height, 0))
    axes.set_axis_off()
    for link in drawn.links:
        path = Path(link.points, [Path.MOVETO, *[Path.CURVE4] * 3])
        axes.add_artist(PathPatch(path, fill=False, edgecolor=link.colour, linewidth=link.width * _POINT))
    for group in drawn.groups:
        for x, y, width, height, fill, stroke, radius in group.boxes:
            shape = f"round,pad=0,rounding_size={radius}" if radius else "square,pad=0"
            axes.add_artist(
                FancyBboxPatch((x, y), width, height, shape, facecolor=fill, edgecolor=stroke, linewidth=_POINT)
            )
        for x, y, text, size, colour, bold, centred in group.texts:
            weight, side = "bold" if bold else "normal", "center" if centred else "left"
            axes.text(x, y, text, size=size * _POINT, color=colour, weight=weight, ha=side)
