"""Probabilities for C with integers: whole numbers of `PROBA_SCALE` parts."""

import math

import numpy as np

from treegen._util.arrays import Floats
from treegen._util.errors import OutputError
from treegen.model.compact import SCORES_END
from treegen.model.ensemble import Ensemble

PROBA_SCALE = 10_000
#: An ensemble's probability is rounded to the nearest part, from powers that are a little inexact themselves.
FIXED_POINT_TOLERANCE = 0.51 / PROBA_SCALE
#: Odds are held with so many bits after the point.
_ODDS_BITS = 30


def in_parts(probabilities: Floats) -> Floats:
    return np.asarray(np.rint(probabilities * PROBA_SCALE))


class FixedPointLink:
    """The softmax of an ensemble's whole scores. Two classes have the scores 0 and the ensemble's one.

    The odds of a class against the likeliest are a product of `factors`, one for each bit of the distance between
    their scores. Beyond those bits they are 0. `offsets` are added to the scores first.
    """

    def __init__(self, ensemble: Ensemble) -> None:
        link = ensemble.link
        offsets = [offset / link.slope for offset in link.offsets]
        bits = max(math.ceil(math.log2(_ODDS_BITS * math.log(2)) - math.log2(link.slope)), 1)
        is_softmax = link.name == ("softmax" if ensemble.n_scores > 1 else "logistic")
        fits = ensemble.largest_score + max(map(abs, offsets), default=0) < SCORES_END and bits <= _ODDS_BITS
        if not (is_softmax and fits) or any(offset % 1 for offset in offsets):
            raise OutputError("this ensemble's probabilities need floating point; use --number float")
        self.odds_bits = _ODDS_BITS
        self.factors = [f"{round(2**_ODDS_BITS * math.exp(-link.slope * 2**bit))}ul" for bit in range(bits)]
        first = 0 if ensemble.n_scores > 1 else 1
        self.offsets = [(position, int(offset)) for position, offset in enumerate(offsets, first) if offset]
