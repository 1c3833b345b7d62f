"""How well probabilities match labels: AUC, log loss, the Brier score, calibration, and precision against recall.

The three scores are defined as in scikit-learn.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Floats, Ints
from treegen.data.table import Table

#: In the log loss, no probability is below this, or one sure mistake would make it infinite.
LEAST_PROBABILITY = sys.float_info.epsilon
#: The calibration curve has a point for each of so many equal ranges of probability.
_CALIBRATION_BINS = 10
#: Precision is kept at about so many recalls.
_RECALL_STEPS = 50


@dataclass(frozen=True)
class ProbabilityScores:
    """`auc` is the mean over the classes, each against the rest. It is None where all rows have one class."""

    auc: float | None
    log_loss: float
    brier: float


@dataclass(frozen=True)
class ProbabilityCurves:
    """Those of the positive class or, without one, of all classes together.

    A point of the `calibration` is a mean probability, how often that came true, and the share of all that it has.
    One of `precision_recall` is a recall and its precision.
    """

    calibration: tuple[tuple[float, ...], ...]
    precision_recall: tuple[tuple[float, ...], ...]


class Forecasts(NamedTuple):
    """Rows of `probabilities`, and for each the weight of each class among the examples that were given it."""

    probabilities: Floats
    totals: Floats

    @classmethod
    def of(cls, table: Table, probabilities: Floats, places: Ints | None = None) -> "Forecasts":
        """`places` has each example's row of `probabilities`, unless each has its own. Those may lack new classes."""
        if places is None:
            places = np.arange(len(table))
        else:
            is_given = np.bincount(places, minlength=len(probabilities)) > 0
            probabilities = probabilities[is_given]
            places = (np.cumsum(is_given) - 1)[places]
        width = len(table.schema.classes)
        totals = np.bincount(places * width + table.labels, table.weights, len(probabilities) * width)
        padded = np.pad(probabilities, ((0, 0), (0, width - probabilities.shape[1])))
        return cls(padded, totals.astype(np.float64).reshape(-1, width))

    @classmethod
    def pooled(cls, parts: Sequence["Forecasts"]) -> "Forecasts":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def scores(self) -> ProbabilityScores:
        shares = self.totals / self.totals.sum()
        cells = np.nonzero(shares)
        of_truth = self.probabilities[cells]
        log_loss = -shares[cells] @ np.log(np.maximum(of_truth, LEAST_PROBABILITY))
        squares = np.einsum("ij,ij->i", self.probabilities, self.probabilities)
        brier = shares[cells] @ (squares[cells[0]] - 2 * of_truth + 1)
        if shares.shape[1] == 2:
            brier /= 2
        return ProbabilityScores(_mean_auc(self.probabilities, shares), float(log_loss) + 0.0, max(float(brier), 0.0))

    def curves(self, positive: int | None) -> ProbabilityCurves:
        shares = self.totals / self.totals.sum()
        classes = slice(None) if positive is None else slice(positive, positive + 1)
        probabilities = self.probabilities[:, classes]
        hits = shares[:, classes]
        weights = np.broadcast_to(shares.sum(axis=1, keepdims=True), hits.shape)
        # Of many classes most probabilities are 0, and those are not worth sorting.
        given = probabilities > 0
        levels, places = np.unique(probabilities[given], return_inverse=True)

        def by_level(amounts: Floats) -> Floats:
            return np.append(amounts[~given].sum(), np.bincount(places, amounts[given], len(levels)))

        level_weights = by_level(weights)
        used = level_weights > 0
        figures = (np.append(0, levels)[used], by_level(hits)[used], level_weights[used])
        return ProbabilityCurves(_calibration(*figures), _precision_recall(*figures[1:]))


def _mean_auc(probabilities: Floats, shares: Floats) -> float | None:
    """For each class, how often its rows have a higher probability of it than other rows. Ties count half."""
    weights = shares.sum(axis=1)
    present = np.flatnonzero(shares.sum(axis=0))
    if len(present) < 2:
        return None
    areas = []
    for position in present[-1:] if shares.shape[1] == 2 else present:
        given = np.flatnonzero(probabilities[:, position])
        hits = shares[:, position]
        _, places = np.unique(probabilities[given, position], return_inverse=True)
        positives = np.bincount(places, hits[given])
        negatives = np.bincount(places, weights[given]) - positives
        positives = np.append(hits.sum() - positives.sum(), positives)
        negatives = np.append(1 - hits.sum() - negatives.sum(), negatives)
        areas.append(positives @ (np.cumsum(negatives) - negatives / 2) / (positives.sum() * negatives.sum() or 1))
    return float(np.clip(np.mean(areas), 0, 1))


def _calibration(levels: Floats, hits: Floats, weights: Floats) -> tuple[tuple[float, ...], ...]:
    bins = np.minimum(levels * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(np.int64)
    expected, observed, totals = (np.bincount(bins, amounts) for amounts in (levels * weights, hits, weights))
    used = totals > 0
    return _points(expected[used] / totals[used], observed[used] / totals[used], totals[used] / totals.sum())


def _precision_recall(hits: Floats, weights: Floats) -> tuple[tuple[float, ...], ...]:
    """Going down from the highest probability, the first point in each step of recall."""
    if not hits.any():
        return ()
    found = np.cumsum(hits[::-1])
    recalls = found / found[-1]
    _, firsts = np.unique(np.floor(recalls * _RECALL_STEPS), return_index=True)
    return _points(recalls[firsts], (found / np.cumsum(weights[::-1]))[firsts])


def _points(*coordinates: Floats) -> tuple[tuple[float, ...], ...]:
    """Rounded, so that the order of a sum does not show in a saved model."""
    return tuple(map(tuple, np.column_stack(coordinates).round(4).tolist()))
