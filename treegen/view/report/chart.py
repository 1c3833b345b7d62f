"""The curve of size against score, placed for the report. Sizes are on a logarithmic axis."""

import math
from typing import NamedTuple

from treegen._util.errors import counted
from treegen.model.record import Curve

_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 500, 26, 196


class Dot(NamedTuple):
    x: float
    y: float
    text: str


class Chart(NamedTuple):
    """A tick is a place along its axis and a text."""

    metric: str
    rows: int
    dots: list[Dot]
    chosen: Dot
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    frame: tuple[int, int, int, int] = (_LEFT, _RIGHT, _TOP, _BOTTOM)


def chart(curve: Curve, positive: str | None) -> Chart:
    largest = max(curve.points[-1].leaves, 2)
    levels = _round_levels(min(point.score for point in curve.points), max(point.score for point in curve.points))

    def across(leaves: int) -> float:
        return round(_LEFT + 12 + (_RIGHT - _LEFT - 24) * math.log(leaves, largest), 1)

    def up(score: float) -> float:
        return round(_BOTTOM + (_TOP - _BOTTOM) * (score - levels[0]) / (levels[-1] - levels[0]), 1)

    dots = [
        Dot(across(point.leaves), up(point.score), f"{counted(point.leaves, 'leaf')}: {point.score:.4g}")
        for point in curve.points
    ]
    steps = (1, 2, 5) if largest < 1000 else (1,)
    sizes = [size for power in range(len(str(largest))) for step in steps if (size := step * 10**power) <= largest]
    return Chart(
        curve.title(positive),
        curve.rows,
        dots,
        dots[curve.points.index(curve.chosen)],
        [(across(size), f"{size:,}") for size in sizes],
        [(up(level), f"{level:.6g}") for level in levels],
    )


def _round_levels(low: float, high: float) -> list[float]:
    """A few evenly spaced round numbers, from at most `low` to at least `high`."""
    rough = max((high - low) / 5, high / 1000, 1e-100)
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor >= rough)
    first = math.floor(low / step)
    return [step * count for count in range(first, max(math.ceil(high / step), first + 1) + 1)]
