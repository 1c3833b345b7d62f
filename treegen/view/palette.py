"""The colours of classes and of means, which readers with any common colour blindness can tell apart."""

import functools

import numpy as np

from treegen.model.model_data import ModelData

INK = "#1f2933"
MUTED = "#5b6773"
LINE = "#c3cad2"
PAPER = "#ffffff"
#: The grey of the classes that have no colour of their own.
OTHER = "#a6adb5"
#: So little of a colour keeps dark text on it legible.
_TINT = 0.17

# The qualitative schemes of Masataka Okabe and Kei Ito, and of Paul Tol ("muted").
_FEW = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
_MANY = ("#332288", "#ddcc77", "#117733", "#cc6677", "#88ccee", "#882255", "#44aa99", "#999933", "#aa4499")
#: From the lowest mean to the highest. Lightness alone tells the order.
RAMP = ("#f3d96b", "#56b4a9", "#1d4f9c")


def class_colours(saved: ModelData) -> list[str]:
    """A colour for each class. Where there are too many classes, the rarest share a grey."""
    count = len(saved.tree.schema.classes)
    if count <= len(_FEW):
        return list(_FEW[:count])
    commonest = np.sort(np.argsort(-saved.examples[0], kind="stable")[: len(_MANY)]).tolist()
    own = dict(zip(commonest, _MANY, strict=False))
    return [own.get(position, OTHER) for position in range(count)]


def blend(start: str, end: str, share: float) -> str:
    """The colour that is this `share` of the way from `start` to `end`."""
    pairs = zip(bytes.fromhex(start[1:]), bytes.fromhex(end[1:]), strict=True)
    return "#" + bytes(round(low + (high - low) * share) for low, high in pairs).hex()


@functools.cache
def tint(colour: str) -> str:
    """A background for dark text."""
    return blend(PAPER, colour, _TINT)


def on_ramp(share: float) -> str:
    """The colour that is this `share` of the way along `RAMP`."""
    step = min(int(share * (len(RAMP) - 1)), len(RAMP) - 2)
    return blend(RAMP[step], RAMP[step + 1], share * (len(RAMP) - 1) - step)
