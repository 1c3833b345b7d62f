"""Calibration, and precision against recall, placed for the report. Both axes of each run from 0 to 1."""

import math
from typing import NamedTuple

from treegen.model.probability_scores import ProbabilityCurves

# The frame of a chart, in the pixels of its SVG.
_LEFT = 52
_TOP = 10
_SIDE = 200
#: The radius of a point of the calibration, from one with nearly no rows to one with all.
_LEAST_RADIUS = 2
_MOST_RADIUS = 10
_TICKS = tuple((_LEFT + _SIDE * tick, _TOP + _SIDE * (1 - tick), f"{tick:.0%}") for tick in (0, 0.25, 0.5, 0.75, 1))


class UnitPoint(NamedTuple):
    x: float
    y: float
    radius: float
    text: str


class UnitChart(NamedTuple):
    """A tick is its place across, its place up, and its text. The best points lie on the diagonal, if that is drawn."""

    title: str
    across: str
    up: str
    points: list[UnitPoint]
    has_diagonal: bool
    ticks: tuple[tuple[float, float, str], ...] = _TICKS


def probability_charts(curves: ProbabilityCurves | None) -> list[UnitChart]:
    if curves is None:
        return []
    calibration = [
        _point(given, observed, share, f"given {given:.1%}, came true for {observed:.1%}; {share:.1%} of all")
        for given, observed, share in curves.calibration
    ]
    trade = [
        _point(recall, precision, 0, f"recall {recall:.1%}, precision {precision:.1%}")
        for recall, precision in curves.precision_recall
    ]
    charts = [
        UnitChart("Calibration", "probability given", "came true", calibration, has_diagonal=True),
        UnitChart("Precision against recall", "recall", "precision", trade, has_diagonal=False),
    ]
    return [chart for chart in charts if chart.points]


def _point(across: float, up: float, share: float, text: str) -> UnitPoint:
    radius = _LEAST_RADIUS + (_MOST_RADIUS - _LEAST_RADIUS) * math.sqrt(share)
    return UnitPoint(round(_LEFT + _SIDE * across, 1), round(_TOP + _SIDE * (1 - up), 1), round(radius, 1), text)
