"""How well answers match labels, and which columns a tree owes its answers to."""

import math
from dataclasses import dataclass

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen._util.scaling import unit_for
from treegen.data.table import Table
from treegen.data.text import Label
from treegen.model.tree import Tree, sum_by_place, sum_up


@dataclass(frozen=True, eq=False)
class ClassScores:
    """`confusion[i, j]` is the weight of the rows of class i that were given class j. A score of 0/0 is 0."""

    rows: int
    classes: tuple[Label, ...]
    confusion: Floats

    @property
    def accuracy(self) -> float:
        return float(ratio(self.confusion.trace(), self.confusion.sum()))

    @property
    def support(self) -> Floats:
        return np.add.reduce(self.confusion, axis=1)  # type: ignore[no-any-return]

    @property
    def precisions(self) -> Floats:
        return ratio(self.confusion.diagonal(), self.confusion.sum(axis=0))

    @property
    def recalls(self) -> Floats:
        return ratio(self.confusion.diagonal(), self.support)

    @property
    def f1s(self) -> Floats:
        return ratio(2 * self.confusion.diagonal(), self.support + self.confusion.sum(axis=0))

    def of(self, scores: Floats, positive: int | None) -> float:
        """The positive class's score or, without one, the mean over the classes that have rows."""
        return float(scores[self.support > 0].mean() if positive is None else scores[positive])


@dataclass(frozen=True)
class NumberScores:
    """`r2` is None where the target does not vary."""

    rows: int
    rmse: float
    mae: float
    r2: float | None


Scores = ClassScores | NumberScores


def ratio(top: Array, bottom: Array) -> Floats:
    return np.asarray(top / np.where(bottom > 0, bottom, 1))


def score(table: Table, answers: Array) -> Scores:
    """Compare `answers`, which are class positions or numbers, with the table's labels."""
    if not table.schema.regression:
        size = len(table.schema.classes)
        confusion = np.bincount(table.labels * size + answers, table.weights, size * size).reshape(size, size)
        return ClassScores(len(table), table.schema.classes, confusion.astype(np.float64))

    weights = table.relative_weights()
    unit = unit_for(answers, table.labels)

    def mean(values: Floats) -> float:
        return float(np.average(values, weights=weights))

    errors = answers / unit - table.labels / unit
    shifted = (table.labels - table.labels[0]) / unit
    squared = mean(errors**2)
    spread = mean((shifted - mean(shifted)) ** 2)
    r2 = 1 - squared / spread if spread else None
    return NumberScores(len(table), unit * math.sqrt(squared), unit * mean(np.abs(errors)), r2)


def score_leaves(classes: tuple[Label, ...], totals: Array, outputs: Array, rows: int) -> ClassScores:
    """The scores of leaves that give these `outputs` to rows with these `totals` of each class."""
    confusion = np.array([np.bincount(outputs, column, len(classes)) for column in totals.T], np.float64)
    return ClassScores(rows, classes, confusion)


def importances(tree: Tree) -> Floats:
    """Each column's share of the confusion, or squared error, that the tree removes from its training rows.

    For both, what a test removes is its branches' weighted squared distance from the node's mean.
    """
    means, parent = tree.value, tree.parent[1:]
    means = np.ldexp(means, -math.frexp(np.abs(means).max())[1])  # so that squares stay in range
    removed = ratio(tree.weight[1:], tree.weight[0]) * ((means[1:] - means[parent]) ** 2).sum(axis=1)
    totals = np.bincount(tree.column[parent], removed, len(tree.schema.columns))
    return ratio(totals, totals.sum())


def column_gains(tree: Tree, table: Table, leaves: Ints) -> Floats:
    """How much of a row's confusion, or squared error, each column's tests remove, as these rows bear it out.

    A branch counts how far training moved its mean, times how far the rows here do. On the training rows that is the
    usual decrease in impurity; on others it is zero on average for a column of noise (Li et al., "A Debiased MDI
    Feature Importance Measure for Random Forests", 2019). Regression is in units of the largest label.
    """
    task = table.schema.task
    unit = 1.0 if table.schema.classes else unit_for(tree.output, table.labels)
    means = tree.value / unit
    weights = table.row_weights() / table.total_weight()
    amounts = task.amounts(table.labels / unit - means[0, 0])  # distances keep the digits of targets like 1e9 + small
    sums = sum_by_place(tree.parent, leaves, task.count_places(table.labels), weights * amounts, task.width)
    sums = sums[:, : means.shape[1]]  # the rows may have further classes
    reached = sum_up(tree.parent, np.bincount(leaves, weights, len(tree))[:, None].astype(np.float64))
    parent = tree.parent[1:]
    surplus = sums[1:] - reached[1:] * ratio(sums[parent], reached[parent])
    gains = ((means[1:] - means[parent]) * surplus).sum(axis=1)
    return np.bincount(tree.column[parent], gains, len(tree.schema.columns)).astype(np.float64)


def ranked_columns(tree: Tree) -> list[int]:
    """The columns that the tree tests, the most important first."""
    return list(map(int, tree.tested[np.argsort(-importances(tree)[tree.tested], kind="stable")]))
