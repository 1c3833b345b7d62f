"""Feature importance: how much of the impurity that a tree removes is due to each column."""

import math

import numpy as np

from treegen._util.arrays import Floats, Ints
from treegen._util.scaling import unit_for
from treegen.data.table import Table
from treegen.model.metrics import ratio
from treegen.model.tree import Tree, sum_by_place


def importances(tree: Tree) -> Floats:
    """Each column's share of the Gini impurity, or squared error, that the tree removes from its training rows.

    This is the mean decrease in impurity (MDI). For both impurities, what a test removes is the weighted squared
    distance of its children's values from its own.
    """
    values = tree.training_value
    _, exponent = math.frexp(np.abs(values).max())
    values = np.ldexp(values, -exponent)  # so that squares stay in range
    gains = training_gains(tree, values)
    return ratio(gains, gains.sum())


def training_gains(tree: Tree, values: Floats) -> Floats:
    """For each column, the mean squared change in the nodes' `values` that its tests make to a training row."""
    weight_shares = ratio(tree.weight[1:], tree.weight[0])
    return _sum_by_column(tree, weight_shares * (_changes_from_parent(tree, values) ** 2).sum(axis=1))


def column_gains(tree: Tree, table: Table, leaves: Ints) -> Floats:
    """The decrease in impurity per row that is due to each column, measured on `table`, whose rows reach `leaves`.

    A branch counts how far training moved the value, times how far the rows here move it. On the training rows that is
    the usual decrease in impurity; on others it is zero on average for a column of noise (Li et al., "A Debiased MDI
    Feature Importance Measure for Random Forests", 2019). Regression is in units of the largest label.
    """
    task = table.schema.task
    unit = 1.0 if table.schema.classes else unit_for(tree.output, table.labels)
    values = tree.training_value / unit
    weights = table.row_weights() / table.total_weight()
    amounts = task.amounts(table.labels / unit - values[0, 0])  # distances keep the digits of targets like 1e9 + small
    sums = sum_by_place(tree.parent, leaves, task.count_places(table.labels), weights * amounts, task.width)
    sums = sums[:, : values.shape[1]]  # the rows may have further classes
    node_weights = sum_by_place(tree.parent, leaves, np.zeros_like(leaves), weights, 1)

    parent = tree.parent[1:]
    residuals = sums[1:] - node_weights[1:] * ratio(sums[parent], node_weights[parent])
    return _sum_by_column(tree, (_changes_from_parent(tree, values) * residuals).sum(axis=1))


def ranked_columns(tree: Tree) -> list[int]:
    """The columns that the tree tests, the most important first."""
    order = np.argsort(-importances(tree)[tree.tested], kind="stable")
    return [int(column) for column in tree.tested[order]]


def _changes_from_parent(tree: Tree, values: Floats) -> Floats:
    """For each node but the root, its row of `values` less its parent's."""
    return np.asarray(values[1:] - values[tree.parent[1:]])


def _sum_by_column(tree: Tree, gains: Floats) -> Floats:
    """Add the gain of each node but the root to the column that its parent tests."""
    return np.bincount(tree.column[tree.parent[1:]], gains, len(tree.schema.columns)).astype(np.float64)
