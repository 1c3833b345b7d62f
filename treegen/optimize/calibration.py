"""Holds `--min-precision` with a confidence bound, on rows that the search has not seen.

The counts that a tree was shaped by overstate its precision, by an amount that grows with the tree.
"""

import numpy as np

from treegen._util.arrays import Floats
from treegen.data.table import Table
from treegen.model.metrics import ratio
from treegen.model.route import route
from treegen.model.tree import Tree

#: One of so many folds is kept from the search, for calibration.
CALIBRATION_PARTS = 3
#: A one-sided bound holds nine times in ten at 1.28 standard errors. Taking the largest set that passes needs more.
_STANDARD_ERRORS = 1.4


def precision_bound(hits: Floats, claimed: Floats) -> Floats:
    """The low end of Wilson's score interval (1927) for the share of `hits` among the `claimed` rows."""
    square = _STANDARD_ERRORS**2
    spread = _STANDARD_ERRORS * np.sqrt(hits * np.maximum(1 - ratio(hits, claimed), 0) + square / 4)
    return np.asarray((hits + square / 2 - spread) / (claimed + square))


def calibrated(tree: Tree, rows: Table, positive: int, floor: float) -> Tree:
    """Give the positive class at the most leaves, from the surest down, whose bound on `rows` reaches the `floor`."""
    unit = rows.total_weight() / len(rows)
    sureness = precision_bound(tree.counts[:, positive] / unit, tree.weight / unit)
    levels, level_of = np.unique(-sureness, return_inverse=True)
    reached = level_of[route(tree, rows.values, len(rows), jobs=1)]
    weights = rows.row_weights() / unit
    hits, claimed, squares = (
        np.cumsum(np.bincount(reached, amounts, len(levels)))
        for amounts in (weights * (rows.labels == positive), weights, weights**2)
    )
    effective = ratio(claimed, squares)  # Kish's effective sample size, for each unit of weight
    holding = (precision_bound(hits * effective, claimed * effective) >= floor) & (np.diff(hits, prepend=0) > 0)
    others = np.where(np.arange(tree.counts.shape[1]) == positive, -1, tree.counts).argmax(axis=1)
    return tree.with_outputs(np.where(level_of <= np.flatnonzero(holding).max(initial=-1), positive, others))
