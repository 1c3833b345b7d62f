"""Whole-number units for a column, as `--scale` and `--number int` need them."""

from collections.abc import Sequence

import numpy as np

from treegen._util.arrays import Floats
from treegen._util.errors import ModelError, OptionError, show
from treegen.data.schema import Schema
from treegen.io.raw_table import Finder


def parse_scales(finder: Finder, entries: Sequence[str]) -> dict[int, int]:
    """The scale of each column that an entry `COLUMN=N` names, by its position."""
    scales = {}
    for entry in entries:
        name, equals, scale = entry.rpartition("=")
        if not (equals and scale.strip().isdecimal() and len(scale) < 12 and 1 <= int(scale) <= 10**9):
            raise OptionError(f"--scale takes COLUMN=N with a whole number from 1 to 1000000000, not {show(entry)}")
        scales[finder.column(name, "for --scale")] = int(scale)
    return scales


def require_scales(origin: str, schema: Schema, entries: Sequence[str]) -> None:
    """A scale rounds before training, so a finished model either has it or must be built again."""
    names = [*(column.name for column in schema.columns), schema.target]
    scales = [*(column.scale for column in schema.columns), schema.target_scale]
    for position, scale in parse_scales(Finder(origin, names), entries).items():
        if scales[position] != scale:
            raise ModelError(
                f"{origin} was not trained with {show(names[position])} at a scale of {scale}; build it again"
            )


def halfway_above(values: Floats, scale: int | Floats) -> Floats:
    """The point between the step that each value has reached and the next."""
    steps = np.rint(values * scale)
    return np.asarray((steps - (steps / scale > values) + 0.5) / scale)


def to_steps(values: Floats, scale: int) -> Floats:
    """The nearest whole number of steps. A value halfway goes down, as it does at a threshold there."""
    below = np.floor(values * scale)
    return np.asarray(below + (values > (below + 0.5) / scale))


def integer_bits(values: Floats, scale: int | None) -> int | None:
    """16 or 32 if all the values are whole steps that fit so many bits and leave the lowest free for missing."""
    for part in (values[:64], values):
        steps = to_steps(part, scale) if scale else part
        if np.isinf(steps).any() or (steps > np.floor(steps)).any():
            return None
    largest = np.fmax.reduce(np.abs(steps), initial=0)
    return 16 if largest < 2**15 else 32 if largest < 2**31 else None
