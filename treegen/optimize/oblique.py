"""Linear scores of a row, which let a forest see the slanted boundaries that tests of single columns only approximate.

They are ridge regressions on the target, or on whether a row has each class. Only the forest tests them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from treegen._util.arrays import Array, Floats
from treegen.data.column import NumberColumn
from treegen.data.table import Table

_MOST_TERMS, _MOST_CATEGORIES, _MOST_CLASSES = 300, 12, 10
_SHARE, _MOST_SCORES = 0.5, 16  # scores are repeated, so that a node that draws a few columns often gets one
_PENALTIES = 10.0 ** np.arange(-2, 4.1, 0.5)
_FARTHEST = 5  # standard deviations

#: A number column, or a category column and the code to look for.
_Term = tuple[int, int | None]


@dataclass(frozen=True)
class Slant:
    """`factors` has a row for each score, and a column for each of the standardised `terms`."""

    terms: list[_Term]
    centre: Floats
    spread: Floats
    factors: Floats

    def standardised(self, values: Sequence[Array]) -> Floats:
        """A row for each term. A missing number counts as the mean."""
        terms = np.clip((_plain(self.terms, values) - self.centre) / self.spread, -_FARTHEST, _FARTHEST)
        return np.where(np.isnan(terms), 0, terms)

    def extend(self, values: Sequence[Array]) -> list[Array]:
        """The columns of some rows, and then their scores."""
        return [*values, *self.factors @ self.standardised(values)]


def slanted(table: Table) -> tuple[Slant, Table]:
    """The scores, and the table with them as further columns. Each row has those of a fit that left it out."""
    terms = _terms(table)
    plain = _plain(terms, table.values)
    spread = np.nanstd(plain, axis=1, keepdims=True)
    slant = Slant(terms, np.nanmean(plain, axis=1, keepdims=True), np.where(spread > 1e-100, spread, 1), np.zeros(0))
    if table.schema.regression:
        targets = table.labels[None] / (np.abs(table.labels).max() or 1)
    else:
        classes = np.argsort(-table.class_totals(), kind="stable")
        targets = 1.0 * (table.labels == classes[: 1 if len(classes) == 2 else _MOST_CLASSES, None])
    factors, scores = _ridge(slant.standardised(table.values), targets - targets.mean(axis=1, keepdims=True))

    copies = max(round(min(_SHARE * len(table.values), _MOST_SCORES) / len(scores)), 1), 1
    factors, scores = np.tile(factors, copies), np.tile(scores, copies)
    schema = replace(table.schema, columns=(*table.schema.columns, *[NumberColumn("score")] * len(scores)))
    return replace(slant, factors=factors), replace(table, schema=schema, values=(*table.values, *scores))


def _terms(table: Table) -> list[_Term]:
    terms: list[_Term] = []
    for position, (column, values) in enumerate(zip(table.schema.columns, table.values, strict=True)):
        if not column.is_ordered:
            commonest = np.argsort(-np.bincount(values[values >= 0]), kind="stable")[:_MOST_CATEGORIES]
            terms += [(position, code) for code in commonest.tolist()]
        elif (np.abs(values) < 1e100).any():
            terms.append((position, None))
    return terms[:: len(terms) // _MOST_TERMS + 1]


def _plain(terms: list[_Term], values: Sequence[Array]) -> Floats:
    rows = [values[column] if code is None else values[column] == code for column, code in terms]
    plain = np.array(rows, np.float64).reshape(len(terms), len(values[0]))
    return np.where(np.abs(plain) < 1e100, plain, np.nan)


def _ridge(terms: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """The factors and the leave-one-out scores, at the penalty with which those are best."""
    strengths, axes = np.linalg.eigh(terms @ terms.T)
    turned = axes.T @ terms
    pulls, squares = targets @ turned.T, turned**2

    def left_out(penalty: float) -> Floats:
        leverage = np.minimum(1 / (strengths + penalty) @ squares, 0.999)
        return np.asarray(targets - (targets - pulls / (strengths + penalty) @ turned) / (1 - leverage))

    penalty = min(_PENALTIES, key=lambda penalty: ((left_out(penalty) - targets) ** 2).sum())
    return pulls / (strengths + penalty) @ axes.T, left_out(penalty)
