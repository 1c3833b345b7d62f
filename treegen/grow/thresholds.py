"""Chooses readable thresholds: 2.5, not 2.449999988079071."""

import math
from decimal import ROUND_HALF_DOWN, ROUND_HALF_UP, Context, Decimal

import numpy as np

from treegen._util.arrays import Floats

_EXACT = Context(prec=800)  # enough for the sum of any two floats


def threshold_between(low: float, high: float) -> float:
    """The shortest decimal in the middle half of the gap; of equally short ones the most central, then the lower.

    The gap is that between the values as they are written. Always `low <= result < high`.
    """
    if math.isinf(low):
        return 0.0 if high == math.inf else max(math.nextafter(high, low), low)
    if math.isinf(high):
        return low
    start, stop = Decimal(repr(low)), Decimal(repr(high))
    middle, reach = _EXACT.divide(_EXACT.add(start, stop), 2), _EXACT.divide(_EXACT.subtract(stop, start), 4)
    if middle.copy_abs() <= reach:
        return 0.0
    for digits in range(1, 18):
        nearest = Context(digits, ROUND_HALF_DOWN if middle > 0 else ROUND_HALF_UP).plus(middle)
        if _EXACT.subtract(nearest, middle).copy_abs() <= reach and low <= float(nearest) < high:
            return float(nearest)
    return low


def thresholds_between(low: Floats, high: Floats) -> Floats:
    """`threshold_between` for arrays. Floats settle the clear cases, and it settles those that rounding could tip."""
    result = np.full(len(low), np.nan)
    with np.errstate(all="ignore"):
        middle, reach = (low + high) / 2, (high - low) / 4
        noise = 1e-15 * (np.abs(low) + np.abs(high))
        places = -np.floor(np.log10(np.abs(middle)))
        clear = np.flatnonzero((np.abs(middle) > reach + noise) & (reach > 1e3 * noise) & (np.abs(places) < 9))
    for extra in range(14):
        if not len(clear):
            break
        shift = places[clear] + extra
        up, down = 10.0 ** np.maximum(shift, 0), 10.0 ** np.maximum(-shift, 0)
        nearest = np.rint(middle[clear] * up / down) * down / up
        distance, doubt = np.abs(nearest - middle[clear]), noise[clear]
        inside = (distance < reach[clear] - doubt) & (distance < down / up / 2 - doubt)
        result[clear[inside]] = nearest[inside]
        clear = clear[distance > reach[clear] + doubt]
    rest = np.flatnonzero(np.isnan(result))
    pairs = list(zip(low[rest].tolist(), high[rest].tolist(), strict=True))
    exact = {pair: threshold_between(*pair) for pair in set(pairs)}
    result[rest] = [exact[pair] for pair in pairs]
    return result
