"""Draws a `Plane` on matplotlib axes: the rows as points, over the tree's answers."""

from datetime import UTC

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgb
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.lines import Line2D
from matplotlib.ticker import MultipleLocator

from treegen._util.arrays import Array, Floats
from treegen.data.column import DateColumn, LevelColumn, TimeColumn
from treegen.model.describe import printable
from treegen.model.model_data import ModelData
from treegen.model.route import predict
from treegen.view.diagram.text_fit import shortened
from treegen.view.palette import INK, LINE, MUTED, OTHER, RAMP, class_colours
from treegen.view.plot.plane import Plane, PlaneAxis
from treegen.view.task_view import mean_range

#: A shape for each colour of the palette, and one for the grey.
_MARKERS = "o^sDvP*Xph"
#: The points share this area in square points, within the next two bounds, so that many do not hide the background.
_TOTAL_POINT_AREA = 6000
_SMALLEST_POINT = 7
_LARGEST_POINT = 42
#: How much of a class's colour the background has. Points of the full colour stand out against it.
_CLASS_OPACITY = 0.2
#: Shades of the ramp are closer to each other than the colours of classes are, so they need more.
_MEAN_OPACITY = 0.55
#: More cells or borders than this would make an SVG file large and slow.
_MOST_SHAPES = 2_000
#: So many characters fit side by side under the axes.
_TICK_CHARACTERS = 64
#: So many fit in a line of the legend, where an entry's marker and gap count as `_LEGEND_KEY_CHARACTERS`.
_LEGEND_CHARACTERS = 72
_LEGEND_KEY_CHARACTERS = 8
#: Names are shortened to so many pixels on a tick or in the legend, and to `_WIDEST_TITLE` along an axis.
_WIDEST_NAME = 190
_WIDEST_TITLE = 440
_FONT_SIZE = 12
#: matplotlib shows dates only in the years 1 to 9999. These are days since 1970 just inside them.
_FIRST_DAY = -719_000
_LAST_DAY = 2_932_000
#: Round distances in seconds between the ticks of an axis of times, and how many ticks fit.
_TIME_STEPS = (1, 5, 15, 30, 60, 300, 900, 1_800, 3_600, 7_200, 10_800, 21_600, 43_200, 86_400)
_MOST_TIME_TICKS = 6


def draw_plane(axes: Axes, saved: ModelData, plane: Plane) -> None:
    """Draw the points with their legend, the background, and the labels of both axes."""
    answers = saved.tree.output[plane.leaves]
    point_size = float(np.clip(_TOTAL_POINT_AREA / len(plane.rows), _SMALLEST_POINT, _LARGEST_POINT))
    draw = _draw_means if saved.tree.schema.regression else _draw_classes
    draw(axes, saved, plane, answers, point_size)
    _draw_borders(axes, plane, answers)
    axes.set(xlim=plane.x.edges[[0, -1]], ylim=plane.y.edges[[0, -1]])
    axes.spines[:].set_color(LINE)
    axes.tick_params(color=LINE, labelcolor=MUTED)
    _label(axes.xaxis, plane.x)
    _label(axes.yaxis, plane.y)
    if has_slanted_names(plane.x):
        for name in axes.get_xticklabels():
            name.set(rotation=35, ha="right", rotation_mode="anchor")


def category_names(axis: PlaneAxis) -> list[str]:
    """The labels of the ticks of an axis of categories. Any other axis has none."""
    if isinstance(axis.column, LevelColumn):
        return list(map(_short, axis.column.categories))
    if axis.column is None or axis.column.is_ordered:
        return []
    return [_short(axis.column.show(code)) for code in axis.cell_values]


def has_slanted_names(axis: PlaneAxis) -> bool:
    """Whether the names of the categories would overlap if they were level."""
    names = category_names(axis)
    return len(names) * max(map(len, names), default=0) > _TICK_CHARACTERS


def _short(text: str, width: float = _WIDEST_NAME) -> str:
    return shortened(printable(text), width, _FONT_SIZE)


def _draw_means(axes: Axes, saved: ModelData, plane: Plane, answers: Array, point_size: float) -> None:
    """Labels and answers are shades of one ramp, which a colour bar explains."""
    ramp = LinearSegmentedColormap.from_list("means", RAMP)
    scale = Normalize(*mean_range(saved.tree))
    background = ramp(scale(answers))[..., :3]
    x, y = plane.points()
    points = axes.scatter(x, y, point_size, plane.table.labels, cmap=ramp, norm=scale, edgecolors=INK, linewidths=0.3)
    bar = axes.figure.colorbar(points, cax=axes.inset_axes((0, 1.03, 0.5, 0.025)), location="top", extend="both")
    bar.set_label(_short(saved.tree.schema.target))
    _draw_background(axes, plane, background, _MEAN_OPACITY)


def _draw_classes(axes: Axes, saved: ModelData, plane: Plane, answers: Array, point_size: float) -> None:
    """Each class has a shape as well as a colour. A misclassified row has a black outline."""
    names = plane.table.schema.class_names
    model_colours = class_colours(saved)
    colours = np.array(model_colours + [OTHER] * len(names))[: len(names)]  # the rows may have classes of their own
    grey_last = sorted(dict.fromkeys(colours.tolist()), key=lambda colour: colour == OTHER)
    wrong = predict(saved.tree, plane.table) != plane.table.labels
    x, y = plane.points()
    legend = []
    for colour, marker in zip(grey_last, _MARKERS, strict=False):
        rows = colours[plane.table.labels] == colour
        axes.scatter(
            x[rows],
            y[rows],
            point_size,
            colour,
            marker=marker,
            edgecolors=np.where(wrong[rows], "black", "white").tolist(),
            linewidths=np.where(wrong[rows], 0.3 + point_size / 70, 0.3).tolist(),
        )
        classes = np.flatnonzero(colours == colour)
        name = _short(names[classes[0]]) if len(classes) == 1 else f"{len(classes):,} other classes"
        legend.append((Line2D([], [], linestyle="", marker=marker, color=colour), name))
    if wrong.any():
        outline = Line2D([], [], linestyle="", marker="o", color="black", fillstyle="none")
        legend.append((outline, "the tree gets it wrong"))
    _draw_legend(axes, legend)
    _draw_background(axes, plane, np.array(list(map(to_rgb, model_colours)))[answers], _CLASS_OPACITY)


def _draw_legend(axes: Axes, entries: list[tuple[Line2D, str]]) -> None:
    """Above the axes, in as many columns as fit. The last entry may stick out, since nothing follows it."""
    longest = max(len(name) for _, name in entries[:-1] or entries)
    fitting = _LEGEND_CHARACTERS // (longest + _LEGEND_KEY_CHARACTERS)
    axes.legend(
        *zip(*entries, strict=True),
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=max(min(fitting, len(entries)), 3),
        frameon=False,
        handletextpad=0.1,
        columnspacing=1,
    )


def _draw_background(axes: Axes, plane: Plane, colours: Floats, opacity: float) -> None:
    """`colours` has the red, green and blue of each cell, which are blended with white."""
    pale = 1 - opacity * (1 - colours)
    axes.pcolormesh(plane.x.edges, plane.y.edges, pale, zorder=0, rasterized=plane.leaves.size > _MOST_SHAPES)


def _draw_borders(axes: Axes, plane: Plane, answers: Array) -> None:
    """A line between each two neighbouring cells whose answers differ, unless there are too many."""
    x = plane.x.edges
    y = plane.y.edges
    row, column = np.nonzero(answers[:, 1:] != answers[:, :-1])
    if len(row) >= _MOST_SHAPES:
        return
    axes.vlines(x[column + 1], y[row], y[row + 1], MUTED, linewidth=0.6, zorder=0.5)
    row, column = np.nonzero(answers[1:] != answers[:-1])
    axes.hlines(y[row + 1], x[column], x[column + 1], MUTED, linewidth=0.6, zorder=0.5)


def _label(drawn: Axis, axis: PlaneAxis) -> None:
    """Give an axis its title and its ticks. Numbers keep matplotlib's own."""
    column = axis.column
    drawn.set_label_text(_short(column.name, _WIDEST_TITLE) if column else "")
    if column is None or not column.is_ordered:
        names = category_names(axis)
        drawn.set_ticks(range(len(names)), names)
    elif isinstance(column, LevelColumn):
        levels = [level for level in range(len(column.categories)) if axis.edges[0] <= level <= axis.edges[-1]]
        drawn.set_ticks(levels, [_short(column.show(level)) for level in levels])
    elif isinstance(column, DateColumn) and axis.edges[0] > _FIRST_DAY and axis.edges[-1] < _LAST_DAY:
        locator = AutoDateLocator(UTC, maxticks=7)  # type: ignore[no-untyped-call]
        drawn.set_major_locator(locator)
        drawn.set_major_formatter(ConciseDateFormatter(locator, UTC))  # type: ignore[no-untyped-call]
    elif isinstance(column, TimeColumn):
        step = next((step for step in _TIME_STEPS if axis.edges[-1] - axis.edges[0] <= _MOST_TIME_TICKS * step), None)
        if step:
            drawn.set_major_locator(MultipleLocator(step))
        drawn.set_major_formatter(lambda seconds, _: column.show(seconds))
