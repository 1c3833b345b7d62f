"""The curve of size against score, placed for the report. Sizes are on a logarithmic axis."""

import math
from typing import NamedTuple

from treegen._util.errors import counted
from treegen.model.record import Curve

# The frame of the chart, in the pixels of its SVG.
_LEFT = 64
_RIGHT = 500
_TOP = 26
_BOTTOM = 196
#: Keeps the first and the last point off the sides of the frame.
_INSET = 12
#: From so many leaves, ticks at 2 and 5 times each power of ten would crowd the axis.
_ONLY_POWERS_FROM = 1000
#: The axis of scores has about so many steps.
_SCORE_STEPS = 5


class ChartPoint(NamedTuple):
    x: float
    y: float
    text: str


class Chart(NamedTuple):
    """A tick is a place along its axis and a text."""

    metric: str
    rows: int
    points: list[ChartPoint]
    chosen: ChartPoint | None
    unit: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    frame: tuple[int, int, int, int] = (_LEFT, _RIGHT, _TOP, _BOTTOM)


def chart(curve: Curve, positive: str | None) -> Chart:
    """`positive` is the name of the positive class, for the title."""
    smallest = 10 ** math.floor(math.log10(curve.points[0].bytes or 1))
    largest = max(curve.points[-1].size, 2 * smallest)
    scores = [point.score for point in curve.points]
    levels = _round_levels(min(scores), max(scores))

    def x_of(size: int) -> float:
        return round(_LEFT + _INSET + (_RIGHT - _LEFT - 2 * _INSET) * math.log(size / smallest, largest / smallest), 1)

    def y_of(score: float) -> float:
        return round(_BOTTOM + (_TOP - _BOTTOM) * (score - levels[0]) / (levels[-1] - levels[0]), 1)

    points = [
        ChartPoint(x_of(point.size), y_of(point.score), f"{counted(point.size, curve.unit)}: {point.score:.4g}")
        for point in curve.points
    ]
    return Chart(
        metric=curve.title(positive),
        rows=curve.rows,
        points=points,
        chosen=points[curve.points.index(curve.chosen)] if curve.chosen else None,
        unit="leaves" if curve.unit == "leaf" else "bytes",
        x_ticks=[(x_of(size), f"{size:,}") for size in _round_sizes(largest // smallest, smallest)],
        y_ticks=[(y_of(level), f"{level:.6g}") for level in levels],
    )


def _round_sizes(largest: int, unit: int) -> list[int]:
    """Round numbers of a `unit` up to `largest`, about evenly spaced on a logarithmic axis."""
    factors = (1, 2, 5) if largest < _ONLY_POWERS_FROM else (1,)
    sizes = [factor * 10**power for power in range(len(str(largest))) for factor in factors]
    return [size * unit for size in sizes if size <= largest]


def _round_levels(low: float, high: float) -> list[float]:
    """A few evenly spaced round numbers, from at most `low` to at least `high`."""
    least_step = max((high - low) / _SCORE_STEPS, high / 1000, 1e-100)  # a flat curve still needs a step
    unit = 10.0 ** math.floor(math.log10(least_step))
    step = next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor >= least_step)
    first = math.floor(low / step)
    last = max(math.ceil(high / step), first + 1)
    return [step * count for count in range(first, last + 1)]
