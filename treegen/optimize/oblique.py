"""Oblique features: linear scores of a row, which let a forest follow boundaries that are not parallel to an axis.

They are ridge regressions (Hoerl and Kennard, 1970) on the target, or on whether a row has each class. Only the forest
tests them; the final tree never does.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array, Floats
from treegen.data.column import NumberColumn
from treegen.data.table import Table
from treegen.data.task import Regression

#: The most inputs of a regression, whose cost grows with their cube.
_MAX_TERMS = 300
#: Only this many of a column's commonest categories are inputs; rarer ones say little.
_MAX_CATEGORIES = 12
#: Only this many of the heaviest classes get a score, for the same reason.
_MAX_CLASSES = 10
#: Scores are repeated up to this share of the number of columns, so that a node that draws a few often gets one.
_SCORE_SHARE = 0.5
#: But they are not repeated beyond this many, since each copy is one more column to sort and partition.
_MAX_SCORES = 16
#: The ridge penalties to choose from, half a decade apart.
_PENALTIES = 10.0 ** np.arange(-2, 4.1, 0.5)
#: Inputs are clipped at this many standard deviations, so that an outlier cannot dominate a fit.
_MAX_DEVIATIONS = 5
#: Larger numbers count as missing, so that squares do not overflow.
_MAX_MAGNITUDE = 1e100
#: An input with a smaller standard deviation counts as constant.
_MIN_DEVIATION = 1e-100
#: Leave-one-out residuals divide by 1 - leverage, which this keeps away from 0.
_MAX_LEVERAGE = 0.999


class _Term(NamedTuple):
    """An input of the regressions: a number column or, with a `code`, whether a column has that category."""

    column: int
    code: int | None


@dataclass(frozen=True)
class ObliqueFeatures:
    """`coefficients` has a row for each score, and a column for each of the standardised `terms`."""

    terms: list[_Term]
    mean: Floats
    deviation: Floats
    coefficients: Floats

    def extend(self, values: Sequence[Array]) -> list[Array]:
        """The columns of some rows, and then their scores."""
        inputs = _standardised(_term_values(self.terms, values), self.mean, self.deviation)
        scores = self.coefficients @ inputs
        return [*values, *scores]


def add_oblique_features(table: Table) -> tuple[ObliqueFeatures, Table]:
    """Fit the features, and return them and the table with their scores as further columns.

    Each row of that table has the scores of a fit that left it out, so the forest trusts them no more than it should.
    """
    terms = _choose_terms(table)
    inputs = _term_values(terms, table.values)
    mean = np.nanmean(inputs, axis=1, keepdims=True)
    deviation = np.nanstd(inputs, axis=1, keepdims=True)
    deviation = np.where(deviation > _MIN_DEVIATION, deviation, 1)
    targets = _targets(table)
    coefficients, scores = _ridge(_standardised(inputs, mean, deviation), targets - targets.mean(axis=1, keepdims=True))

    n_wanted = min(_SCORE_SHARE * len(table.values), _MAX_SCORES)
    n_copies = max(round(n_wanted / len(scores)), 1)
    coefficients = np.tile(coefficients, (n_copies, 1))
    scores = np.tile(scores, (n_copies, 1))
    score_columns = [NumberColumn("score")] * len(scores)
    schema = replace(table.schema, columns=(*table.schema.columns, *score_columns))
    extended = replace(table, schema=schema, values=(*table.values, *scores))
    return ObliqueFeatures(terms, mean, deviation, coefficients), extended


def _targets(table: Table) -> Floats:
    """A row for each regression: the target scaled to at most 1, or the indicator of a class. Two classes need one."""
    if isinstance(table.schema.task, Regression):
        return np.asarray(table.labels[None] / (np.abs(table.labels).max() or 1))
    heaviest_first = np.argsort(-table.class_totals(), kind="stable")
    n_scores = 1 if len(heaviest_first) == 2 else _MAX_CLASSES
    return np.asarray(table.labels == heaviest_first[:n_scores, None], np.float64)


def _choose_terms(table: Table) -> list[_Term]:
    """The usable number columns and the commonest categories, thinned evenly if there are too many."""
    terms = []
    for position, (column, values) in enumerate(zip(table.schema.columns, table.values, strict=True)):
        if not column.is_ordered:
            commonest = np.argsort(-np.bincount(values[values >= 0]), kind="stable")[:_MAX_CATEGORIES]
            terms += [_Term(position, code) for code in commonest.tolist()]
        elif (np.abs(values) < _MAX_MAGNITUDE).any():
            terms.append(_Term(position, None))
    step = len(terms) // _MAX_TERMS + 1
    return terms[::step]


def _term_values(terms: list[_Term], values: Sequence[Array]) -> Floats:
    """A row for each term, with NaN where a number is missing or too large."""
    rows = [values[column] if code is None else values[column] == code for column, code in terms]
    inputs = np.array(rows, np.float64).reshape(len(terms), len(values[0]))
    return np.where(np.abs(inputs) < _MAX_MAGNITUDE, inputs, np.nan)


def _standardised(inputs: Floats, mean: Floats, deviation: Floats) -> Floats:
    """Clipped standard scores. A missing number counts as the mean."""
    clipped = np.clip((inputs - mean) / deviation, -_MAX_DEVIATIONS, _MAX_DEVIATIONS)
    return np.where(np.isnan(clipped), 0, clipped)


def _ridge(inputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """The coefficients and the leave-one-out predictions, at the penalty with which those have the least error.

    In the basis of the eigenvectors of the Gram matrix, each penalty needs only a division, and no new solution.
    """
    eigenvalues, eigenvectors = np.linalg.eigh(inputs @ inputs.T)
    rotated = eigenvectors.T @ inputs
    moments = targets @ rotated.T
    squares = rotated**2

    def leave_one_out(penalty: float) -> Floats:
        leverage = np.minimum((1 / (eigenvalues + penalty)) @ squares, _MAX_LEVERAGE)
        residuals = targets - (moments / (eigenvalues + penalty)) @ rotated
        return np.asarray(targets - residuals / (1 - leverage))

    best_penalty = min(_PENALTIES, key=lambda penalty: ((leave_one_out(penalty) - targets) ** 2).sum())
    coefficients = (moments / (eigenvalues + best_penalty)) @ eigenvectors.T
    return coefficients, leave_one_out(best_penalty)
