"""Chooses readable thresholds: 2.5, not 2.449999988079071."""

import math
from collections.abc import Sequence
from decimal import ROUND_HALF_DOWN, ROUND_HALF_UP, Context, Decimal

import numpy as np

from treegen._util.arrays import Floats, Ints
from treegen.data.schema import Schema

#: Enough digits for the sum of any two floats.
_EXACT = Context(prec=800)
#: This many significant digits identify any float.
_MAX_DIGITS = 17
#: Float arithmetic is trusted for thresholds of up to this many digits.
_MAX_FLOAT_DIGITS = 14
#: It is tried only within this many powers of ten from 1, so that every power of ten that it needs is exact.
_MAX_FLOAT_EXPONENT = 8
#: A bound on the relative error of a few float operations.
_ROUNDING = 1e-15
#: Floats settle a gap only if it is this many times wider than that error.
_MIN_GAP_IN_ERRORS = 1e3


def threshold_between(low: float, high: float, round_steps: Sequence[int] = ()) -> float:
    """The shortest decimal in the middle half of the gap; of equally short ones the most central, then the lower.

    A multiple of one of the `round_steps`, such as a full hour, comes before that, the earlier step first.
    The gap is that between the values as they are written. Always `low <= result < high`.
    """
    if math.isinf(low):
        return 0.0 if high == math.inf else max(math.nextafter(high, low), low)
    if math.isinf(high):
        return low
    for step in round_steps:
        multiple = float(step * round((low / 2 + high / 2) / step))
        if abs(multiple - (low / 2 + high / 2)) <= (high - low) / 4 and low <= multiple < high:
            return multiple
    start = Decimal(repr(low))
    stop = Decimal(repr(high))
    middle = _EXACT.divide(_EXACT.add(start, stop), 2)
    reach = _EXACT.divide(_EXACT.subtract(stop, start), 4)
    if middle.copy_abs() <= reach:
        return 0.0
    ties_to_lower = ROUND_HALF_DOWN if middle > 0 else ROUND_HALF_UP
    for digits in range(1, _MAX_DIGITS + 1):
        nearest = Context(digits, ties_to_lower).plus(middle)
        if _EXACT.subtract(nearest, middle).copy_abs() <= reach and low <= float(nearest) < high:
            return float(nearest)
    return low


def thresholds_in_columns(schema: Schema, columns: Ints, low: Floats, high: Floats) -> Floats:
    """The threshold for each gap, which is one of the column at that position of the schema."""
    result = thresholds_between(low, high)
    has_round_steps = np.array([bool(column.round_steps) for column in schema.columns])
    for gap in np.flatnonzero(has_round_steps[columns]).tolist():
        result[gap] = threshold_between(low.item(gap), high.item(gap), schema.columns[columns[gap]].round_steps)
    return result


def thresholds_between(low: Floats, high: Floats) -> Floats:
    """`threshold_between` for arrays. Floats settle the clear cases, and it settles those that rounding could tip."""
    result = _clear_thresholds(low, high)
    unclear = np.flatnonzero(np.isnan(result))
    pairs = list(zip(low[unclear].tolist(), high[unclear].tolist(), strict=True))
    exact = {pair: threshold_between(*pair) for pair in set(pairs)}
    result[unclear] = [exact[pair] for pair in pairs]
    return result


def _clear_thresholds(low: Floats, high: Floats) -> Floats:
    """The thresholds that float arithmetic finds beyond doubt, and NaN for the others."""
    result = np.full(len(low), np.nan)
    with np.errstate(all="ignore"):
        middle = (low + high) / 2
        reach = (high - low) / 4
        error = _ROUNDING * (np.abs(low) + np.abs(high))
        first_digit = -np.floor(np.log10(np.abs(middle)))  # as a number of decimal places
        excludes_zero = np.abs(middle) > reach + error
        is_wide = reach > _MIN_GAP_IN_ERRORS * error
        pending = np.flatnonzero(excludes_zero & is_wide & (np.abs(first_digit) <= _MAX_FLOAT_EXPONENT))
    for extra_digits in range(_MAX_FLOAT_DIGITS):
        if not len(pending):
            break
        places = first_digit[pending] + extra_digits
        # Negative powers of ten are not exact, so the scale is the fraction up / down.
        up = 10.0 ** np.maximum(places, 0)
        down = 10.0 ** np.maximum(-places, 0)
        nearest = np.rint(middle[pending] * up / down) * down / up
        distance = np.abs(nearest - middle[pending])
        doubt = error[pending]
        is_inside = distance < reach[pending] - doubt
        is_untied = distance < down / up / 2 - doubt
        settled = is_inside & is_untied
        result[pending[settled]] = nearest[settled]
        pending = pending[distance > reach[pending] + doubt]
    return result
