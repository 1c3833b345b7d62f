"""Keeps squares and their sums within the range of a float. Scaling by a power of two changes no digit."""

import math

import numpy as np

from treegen._util.arrays import Array


def unit_for(*arrays: Array) -> float:
    """A power of two that is larger than every magnitude in the arrays, and at most twice the largest."""
    largest = max(float(np.abs(values).max(initial=0)) for values in arrays)
    return math.ldexp(1, min(math.frexp(largest)[1], 1023))
