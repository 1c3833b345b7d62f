"""Holds `--min-precision` with a confidence bound, on rows that the search has not seen.

The counts that a tree was shaped by overstate its precision, by an amount that grows with the tree.
"""

from dataclasses import dataclass

import numpy as np

from treegen._util.arrays import Floats
from treegen.data.table import Table
from treegen.model.metrics import ratio
from treegen.model.route import route
from treegen.model.tree import Tree

#: One of so many folds is kept from the search, for calibration.
CALIBRATION_FOLDS = 3
#: A one-sided bound holds nine times in ten at 1.28 standard errors. Taking the largest set that passes needs more.
_STANDARD_ERRORS = 1.4


def precision_bound(hits: Floats, predicted: Floats) -> Floats:
    """The low end of the score interval for the share of `hits` among the rows `predicted` positive.

    See Wilson, "Probable Inference, the Law of Succession, and Statistical Inference", 1927.
    """
    z_squared = _STANDARD_ERRORS**2
    margin = _STANDARD_ERRORS * np.sqrt(hits * np.maximum(1 - ratio(hits, predicted), 0) + z_squared / 4)
    return np.asarray((hits + z_squared / 2 - margin) / (predicted + z_squared))


@dataclass(frozen=True)
class Calibration:
    """The `rows` that were kept from the search, and the precision of the `positive` class that they must confirm."""

    rows: Table
    positive: int
    min_precision: float

    def calibrated(self, tree: Tree) -> Tree:
        """Give the positive class at the most leaves, from the surest down, whose bound reaches `min_precision`."""
        rows = self.rows
        mean_weight = rows.total_weight() / len(rows)
        training_bounds = precision_bound(tree.counts[:, self.positive] / mean_weight, tree.weight / mean_weight)
        if any(column.direction for column in tree.schema.columns):  # the bounds need not keep those
            training_bounds = tree.value[:, self.positive]
        distinct_bounds, node_rank = np.unique(-training_bounds, return_inverse=True)
        row_rank = node_rank[route(tree, rows.values, len(rows), jobs=1)]

        def total_up_to_rank(amounts: Floats) -> Floats:
            return np.cumsum(np.bincount(row_rank, amounts, len(distinct_bounds)))

        weights = rows.row_weights() / mean_weight
        hits = total_up_to_rank(weights * (rows.labels == self.positive))
        predicted = total_up_to_rank(weights)
        effective = ratio(predicted, total_up_to_rank(weights**2))  # Kish's effective sample size, per unit of weight
        confirmed = precision_bound(hits * effective, predicted * effective) >= self.min_precision
        adds_hits = np.diff(hits, prepend=0) > 0
        last_rank = np.flatnonzero(confirmed & adds_hits).max(initial=-1)

        is_positive = np.arange(tree.counts.shape[1]) == self.positive
        commonest_other = np.where(is_positive, -1, tree.counts).argmax(axis=1)
        return tree.with_outputs(np.where(node_rank <= last_rank, self.positive, commonest_other))

    def is_met_by(self, calibrated: Tree) -> bool:
        """Whether any leaf of a calibrated tree was left to give the positive class."""
        return bool((calibrated.output[calibrated.is_leaf] == self.positive).any())
