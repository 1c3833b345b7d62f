"""How well outputs match labels: accuracy, precision, recall and F1 for classes; RMSE, MAE and R² for numbers."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from treegen._util.arrays import Array, Floats
from treegen._util.scaling import unit_for
from treegen.data.schema import Schema
from treegen.data.table import Table
from treegen.data.task import plain_costs
from treegen.data.text import Label
from treegen.model.probability_scores import Forecasts, ProbabilityScores


def ratio(top: Array, bottom: Array) -> Floats:
    """`top / bottom` for a `top` that is 0 wherever `bottom` is, with 0/0 as 0."""
    return np.asarray(top / np.where(bottom > 0, bottom, 1))


def f1_score(hits: Array, predicted: Array, support: Array) -> Floats:
    """2 TP / (2 TP + FP + FN), from the true positives, the rows predicted positive and the rows that are positive."""
    return ratio(2 * hits, support + predicted)


class ClassMetrics(ABC):
    """The metrics of a classifier, which all follow from the margins and the diagonal of its confusion matrix."""

    @property
    @abstractmethod
    def support(self) -> Floats:
        """For each class, the weight of the rows that have it."""

    @property
    @abstractmethod
    def predicted(self) -> Floats:
        """For each class, the weight of the rows that were given it."""

    @property
    @abstractmethod
    def hits(self) -> Floats:
        """For each class, the weight of the rows that have it and were given it: the true positives."""

    def total_weight(self) -> Floats:
        return np.asarray(self.support.sum())

    @property
    def accuracy(self) -> float:
        return float(ratio(self.hits.sum(), self.total_weight()))

    @property
    def precisions(self) -> Floats:
        return ratio(self.hits, self.predicted)

    @property
    def recalls(self) -> Floats:
        return ratio(self.hits, self.support)

    @property
    def f1s(self) -> Floats:
        return f1_score(self.hits, self.predicted, self.support)

    def of(self, scores: Floats, positive: int | None) -> float:
        """The positive class's score or, without one, the macro average over the classes that have rows."""
        return float(scores[self.support > 0].mean() if positive is None else scores[positive])


@dataclass(frozen=True, eq=False)
class ConfusionTotals(ClassMetrics):
    """Metrics from `confusion_totals`, for searches that score many trees and cannot afford a matrix for each."""

    totals: Floats

    @property
    def support(self) -> Floats:
        return np.asarray(self.totals[0])

    @property
    def predicted(self) -> Floats:
        return np.asarray(self.totals[1])

    @property
    def hits(self) -> Floats:
        return np.asarray(self.totals[2])


def confusion_totals(table: Table, outputs: Array) -> Floats:
    """Three rows with a figure for each class: support, predicted and hits. Those of several tables add up."""
    classes = len(table.schema.classes)
    weights = table.row_weights()
    support = np.bincount(table.labels, weights, classes)
    predicted = np.bincount(outputs, weights, classes)
    hits = np.bincount(outputs, weights * (outputs == table.labels), classes)
    return np.array([support, predicted, hits], np.float64)


@dataclass(frozen=True, eq=False)
class ClassScores(ClassMetrics):
    """`confusion[i, j]` is the weight of the rows of class i that were given class j."""

    rows: int
    classes: tuple[Label, ...]
    confusion: Floats
    probabilities: ProbabilityScores | None = None
    costs: Floats | None = None

    @property
    def cost(self) -> float:
        """The mean cost of a row."""
        return float(ratio((self.confusion * self._costs).sum(), self.total_weight()))

    @property
    def baseline_cost(self) -> float:
        """That of the best constant answer for these rows."""
        return float(ratio((self.support @ self._costs).min(), self.total_weight()))

    @property
    def _costs(self) -> Floats:
        return plain_costs(len(self.classes)) if self.costs is None else self.costs

    @property
    def support(self) -> Floats:
        return np.asarray(self.confusion.sum(axis=1))

    @property
    def predicted(self) -> Floats:
        return np.asarray(self.confusion.sum(axis=0))

    @property
    def hits(self) -> Floats:
        return self.confusion.diagonal()

    def total_weight(self) -> Floats:
        return np.asarray(self.confusion.sum())

    def false_positive_rate(self, positive: int) -> float:
        """The share of the other classes' rows that were given the `positive` class."""
        false_positives = self.confusion[:, positive].sum() - self.hits[positive]
        negatives = self.support.sum() - self.support[positive]
        return float(false_positives / (negatives or 1))


@dataclass(frozen=True)
class NumberScores:
    """The errors of a regression. `r2` is None where the target does not vary."""

    rows: int
    rmse: float
    mae: float
    r2: float | None


Scores = ClassScores | NumberScores


def score(table: Table, outputs: Array, forecasts: Forecasts | None = None) -> Scores:
    """Compare `outputs`, which are class positions or numbers, and any `forecasts`, with the table's labels."""
    if table.schema.regression:
        return _score_numbers(table, outputs)
    size = len(table.schema.classes)
    confusion = np.bincount(table.labels * size + outputs, table.weights, size * size).reshape(size, size)
    probabilities = forecasts and forecasts.scores()
    return ClassScores(
        len(table), table.schema.classes, confusion.astype(np.float64), probabilities, table.schema.costs
    )


def _score_numbers(table: Table, outputs: Array) -> NumberScores:
    weights = table.relative_weights()
    unit = unit_for(outputs, table.labels)

    def mean(values: Floats) -> float:
        return float(np.average(values, weights=weights))

    errors = outputs / unit - table.labels / unit
    squared_error = mean(errors**2)
    shifted = (table.labels - table.labels[0]) / unit  # so that a constant target has a variance of exactly 0
    variance = mean((shifted - mean(shifted)) ** 2)
    return NumberScores(
        rows=len(table),
        rmse=unit * math.sqrt(squared_error),
        mae=unit * mean(np.abs(errors)),
        r2=1 - squared_error / variance if variance else None,
    )


def score_leaves(schema: Schema, totals: Array, outputs: Array, rows: int) -> ClassScores:
    """The scores of leaves that give these `outputs` to rows with these `totals` of each class."""
    confusion = np.array([np.bincount(outputs, column, len(schema.classes)) for column in totals.T], np.float64)
    return ClassScores(rows, schema.classes, confusion, costs=schema.costs)
