"""What `-O` maximises, and how much each class must weigh for a tree to pursue it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array, Floats
from treegen.data.table import Table
from treegen.model.decision import LargestShare
from treegen.model.metrics import ratio
from treegen.model.tree import Tree


class Tally(NamedTuple):
    """For each class, the weight of the rows that have it, that were given it, and both.

    For regression these are the weight, the squared distance from the mean, and the squared error.
    """

    actual: Floats
    claimed: Floats
    hits: Floats


def tally(table: Table, answers: Array) -> Tally:
    weights = table.row_weights()
    if table.schema.regression:
        spread = (table.labels - np.average(table.labels, weights=weights)) ** 2
        return Tally(*np.array([[weights.sum()], [weights @ spread], [weights @ (answers - table.labels) ** 2]]))
    size, right = len(table.schema.classes), weights * (answers == table.labels)
    pairs = (table.labels, weights), (answers, weights), (answers, right)
    return Tally(*(np.bincount(classes, amounts, size).astype(np.float64) for classes, amounts in pairs))


@dataclass(frozen=True)
class Objective:
    """`metric` is accuracy, f1, balanced-accuracy, recall (at a precision of `floor`) or rmse."""

    metric: str
    positive: int | None
    floor: float = 0.0

    def score(self, counts: Tally) -> float:
        """At most 1, and the higher the better. RMSE counts as a share of the target's spread."""
        actual, claimed, hits = counts
        if self.metric == "rmse":
            return 1 - float(np.sqrt(ratio(hits, claimed))[0])
        if self.metric == "accuracy":
            return float(hits.sum() / actual.sum())
        each = ratio(2 * hits, actual + claimed) if self.metric == "f1" else ratio(hits, actual)
        whole = self.positive is None or self.metric == "balanced-accuracy"
        return float(each[actual > 0].mean() if whole else each[self.positive])

    def stakes(self, table: Table, chances: Floats) -> Floats:
        """The weight of each class. `chances` are a forest's for rows of `table` that it has not seen.

        F1 is highest when the positive class is claimed above a chance of half that F1.
        """
        totals = np.ones(1) if self.metric == "rmse" else table.class_totals()
        totals = np.where(totals > 0, totals, totals.max())
        if self.metric in ("accuracy", "rmse"):
            return np.ones(len(totals))
        if self.metric == "balanced-accuracy" or self.positive is None:
            return np.asarray(totals ** (-0.5 if self.metric == "f1" else -1))
        order = np.argsort(-chances[:, self.positive], kind="stable")
        weights = table.row_weights()[order]
        hits, claimed = np.cumsum(weights * (table.labels[order] == self.positive)), np.cumsum(weights)
        bar = (hits / (claimed + hits[-1])).max()
        if self.metric == "recall":
            bar = chances[order[np.flatnonzero(hits >= self.floor * claimed).max(initial=0)], self.positive]
        bar = min(max(bar, 0.02), 0.9)
        return np.where(np.arange(len(totals)) == self.positive, 1 - bar, bar)

    def biases(self, classes: int) -> list[Floats]:
        """Further weights of the classes to try on finished trees. Only a precision needs hitting so exactly."""
        factors = 2.0 ** np.arange(-7, 3.1, 0.5) if self.metric == "recall" else [1.0]
        return [np.where(np.arange(classes) == self.positive, factor, 1.0) for factor in factors]

    def retreats(self) -> list["Objective"]:
        """This objective and, for a precision, ever more cautious ones, in case calibration does not confirm it."""
        shares = (1, 0.6, 0.3) if self.metric == "recall" else (1,)
        return [replace(self, floor=1 - share * (1 - self.floor)) for share in shares]

    def decided(self, tree: Tree, stakes: Floats) -> Tree:
        """The tree with the answers that suit this objective."""
        return tree if self.metric == "rmse" else replace(tree, decision=LargestShare(stakes))
