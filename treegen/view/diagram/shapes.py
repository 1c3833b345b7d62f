"""The shapes of a picture, which the SVG template and matplotlib both draw. Units are pixels, and `y` runs down."""

from typing import NamedTuple

from treegen.view.palette import INK


class Rectangle(NamedTuple):
    """`x` and `y` are the top left corner."""

    x: float
    y: float
    width: float
    height: float
    fill: str
    stroke: str = "none"
    radius: float = 0


class TextLine(NamedTuple):
    """`y` is the baseline, and `x` the middle or, unless it is `centred`, the start."""

    x: float
    y: float
    text: str
    size: float
    colour: str = INK
    bold: bool = False
    centred: bool = True


class EdgeCurve(NamedTuple):
    """The line from a parent to a child, which leaves and arrives going down."""

    start: tuple[float, float]
    end: tuple[float, float]
    width: float
    colour: str

    @property
    def points(self) -> list[tuple[float, float]]:
        """Those of a cubic Bézier curve."""
        start_x, start_y = self.start
        end_x, end_y = self.end
        middle = (start_y + end_y) / 2
        return [self.start, (start_x, middle), (end_x, middle), self.end]


class ShapeGroup(NamedTuple):
    """One node, the heading or the notes. `tooltip` is a node's text in full."""

    rectangles: list[Rectangle]
    texts: list[TextLine]
    tooltip: str = ""


class Picture(NamedTuple):
    """The `edges` are drawn first, and the `groups` over them."""

    width: float
    height: float
    edges: list[EdgeCurve]
    groups: list[ShapeGroup]
