"""What `-O` maximises, and how much each class must weigh for a tree to pursue it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treegen.arrays import Array, Floats
from treegen.errors import DataError
from treegen.induce.assemble import majority
from treegen.table.table import Table
from treegen.tree.metrics import ratio
from treegen.tree.route import predict
from treegen.tree.tree import Tree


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
class Aim:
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

    def precision(self, counts: Tally) -> float:
        return float(ratio(counts.hits, counts.claimed)[self.positive])

    def out_of_reach(self) -> DataError:
        return DataError(
            f"no tree that -O found reaches a precision of {self.floor:g} on both its own and held-out rows; "
            "lower --min-precision, or add rows or columns"
        )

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

    def retreats(self, bias: Floats) -> list[Floats]:
        """`bias`, and for a precision ever more cautious ones, in case the final tree falls short of its trials."""
        return [
            bias * np.where(np.arange(len(bias)) == self.positive, 0.7**step, 1)
            for step in range(6 if self.floor else 1)
        ]

    def is_met(self, tree: Tree, table: Table) -> bool:
        if not self.floor:
            return True
        return self.precision(tally(table, predict(tree, table))) >= self.floor

    def outputs(self, tree: Tree, stakes: Floats) -> Array:
        """The answer that suits each node's counts.

        For a precision, leaves are claimed from the surest down while it holds. Each is charged a false alarm more than
        it has, since it was shaped to fit these very rows.
        """
        if self.metric == "rmse":
            return tree.output
        if self.metric != "recall":
            return majority(tree.parent, tree.counts * stakes)
        rates, leaves = tree.shares()[:, self.positive], np.flatnonzero(tree.is_leaf)
        leaves = leaves[np.argsort(-rates[leaves], kind="stable")]
        hits, claimed = np.cumsum(tree.counts[leaves, self.positive]), np.cumsum(tree.weight[leaves])
        doubt = np.arange(1, len(leaves) + 1) * min(tree.weight[leaves].min(), 1)
        last = np.flatnonzero((hits - doubt >= self.floor * claimed) | (hits == claimed)).max(initial=0)
        if hits[0] < self.floor * claimed[0]:
            raise self.out_of_reach()
        others = np.where(np.arange(len(stakes)) == self.positive, -1, tree.counts).argmax(axis=1)
        return np.where((rates >= rates[leaves[last]]) & (rates > 0), self.positive or 0, others)
