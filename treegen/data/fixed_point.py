"""Whole-number units for a column, as `--scale` and `--number int` need them."""

import numpy as np

from treegen._util.arrays import Floats

#: So many values are checked first, since they rule out most columns.
_FIRST_VALUES = 64
#: A value of so many steps or more is not rounded, since a double that large has hardly any fraction.
MOST_ROUNDED_STEPS = 4e15


def halfway_above(values: Floats, scale: int | Floats) -> Floats:
    """The point between the step that each value has reached and the next."""
    steps = np.rint(values * scale)
    return np.asarray((steps - (steps / scale > values) + 0.5) / scale)


def to_steps(values: Floats, scale: int) -> Floats:
    """The nearest whole number of steps. A value halfway goes down, as it does at a threshold there."""
    below = np.floor(values * scale)
    return np.asarray(below + (values > (below + 0.5) / scale))


def stepped(values: Floats, scale: int) -> Floats:
    """The values, rounded to whole steps."""
    with np.errstate(over="ignore"):
        return np.where(np.abs(values) < MOST_ROUNDED_STEPS / scale, to_steps(values, scale) / scale, values)


def integer_bits(values: Floats, scale: int | None) -> int | None:
    """16 or 32 if all the values are whole steps that fit so many bits and leave the lowest free for missing."""
    for part in (values[:_FIRST_VALUES], values):
        steps = to_steps(part, scale) if scale else part
        if np.isinf(steps).any() or (steps > np.floor(steps)).any():
            return None
    largest = np.fmax.reduce(np.abs(steps), initial=0)
    return 16 if largest < 2**15 else 32 if largest < 2**31 else None
