"""Pruning against validation rows. These passes change predictions.

Rows are routed once. From then on a node is a few totals, so memory does not depend on the tree's depth.
"""

import numpy as np

from treegen._util.arrays import Array, Bools, Floats, Ints
from treegen._util.jit import kernel, pick
from treegen._util.scaling import unit_for
from treegen.data.table import Table
from treegen.model.metrics import ratio
from treegen.model.tree import Tree, count_up
from treegen.prune.cut import best_cut

_WHOLE = 1 << 30  # totals up to this can be multiplied in int64
_MACRO_ROUNDS = 20


def class_totals(tree: Tree, table: Table, leaves: Ints) -> Ints:
    """How many validation rows of each class reach each node, given the leaf of each row.

    Whole weights count as that many rows. Others are scaled to whole numbers that add up to about 2^30.
    """
    weights = table.weights
    if weights is not None and (weights.sum() > _WHOLE or (weights != np.floor(weights)).any()):
        weights = np.maximum(np.rint(weights / weights.sum() * _WHOLE), weights > 0)
    return count_up(tree.parent, leaves, table.schema.task, table.labels, weights).astype(np.int64)


def hits_at(tree: Tree, totals: Ints) -> Ints:
    """How many of its rows each node would get right as a leaf."""
    return totals.ravel()[np.arange(0, totals.size, totals.shape[1]) + tree.output]


def cut_for_accuracy(tree: Tree, totals: Ints) -> Bools:
    """The leaves of the smallest pruning with the most rows right."""
    return best_cut(tree, hits_at(tree, totals))


def cut_for_f1(tree: Tree, totals: Ints, positive: int) -> Bools:
    """The leaves of the smallest pruning with the highest F1, by Dinkelbach's method in exact integers.

    F1 is 2 TP / (claimed + P). A pruning beats the fraction top / bottom just when 2 TP bottom - claimed top exceeds
    P top, and that is a sum over leaves. Each round's best sets the next fraction, until none beats it.
    """
    claims = tree.output == positive
    true, claimed = 2 * totals[:, positive] * claims, np.einsum("ij->i", totals) * claims

    def f1(leaves: Bools) -> tuple[int, int]:
        return int(true @ leaves), max(int(claimed @ leaves + totals[0, positive]), 1)

    top, bottom = f1(tree.is_leaf)
    while True:
        cut = best_cut(tree, true * bottom - claimed * top)
        new_top, new_bottom = f1(cut)
        if new_top * bottom <= top * new_bottom:
            return cut
        top, bottom = new_top, new_bottom


def cut_for_macro_f1(tree: Tree, totals: Ints) -> Bools:
    """The leaves of a pruning whose mean F1 is at least the tree's own. It need not be the best.

    A sum of fractions has no exact additive form, so each round maximises its tangent at the last pruning.
    """
    hits, reached, support = hits_at(tree, totals), totals.sum(axis=1), totals[0]

    def fractions(leaves: Bools) -> tuple[Floats, Floats]:
        bottom = np.bincount(tree.output, reached * leaves, len(support)) + support
        return ratio(2 * np.bincount(tree.output, hits * leaves, len(support)), bottom), bottom

    tried = [tree.is_leaf, cut_for_accuracy(tree, totals)]
    for cut in list(tried):
        for _ in range(_MACRO_ROUNDS):
            f1, bottom = fractions(cut)
            worth = ratio(2 * hits - f1[tree.output] * reached, bottom[tree.output])
            cut = best_cut(tree, worth + 1e-13 * ~tree.is_leaf)
            if any((cut == other).all() for other in tried):
                break
            tried.append(cut)
    return max(tried, key=lambda cut: (round(float(fractions(cut)[0].sum()), 12), -cut.sum()))


def cut_for_error(tree: Tree, errors: Floats) -> Bools:
    """The leaves of the smallest pruning of a regression tree with the least of the `squared_errors`."""
    return best_cut(
        tree, -errors * (1 - 1e-12 * np.log2(tree.leaves_below))
    )  # a tie within rounding goes to the higher node


def squared_errors(tree: Tree, table: Table, leaves: Ints) -> Floats:
    """What each node would add to the mean squared error as a leaf, given the leaf of each row.

    Errors are counted in `unit_for` the outputs and the labels.
    """
    unit = unit_for(tree.output, table.labels)
    outputs = tree.output / unit
    errors = table.labels / unit - outputs[leaves]
    weights = table.row_weights() / table.total_weight()
    moments: Array = np.stack([np.bincount(leaves, weights * errors**power, len(tree)) for power in range(3)], axis=1)
    pick(_shift_moments, 3 * len(tree))(tree.parent, outputs, moments)
    return moments[:, 2]


@kernel
def _shift_moments(parent: Ints, output: Floats, moments: Floats) -> None:
    """Sum weight, error and squared error upwards, each about the node's own output, which keeps small errors exact."""
    for node in range(len(parent) - 1, 0, -1):
        weight, error, step = moments[node, 0], moments[node, 1], output[node] - output[parent[node]]
        moments[parent[node], 0] += weight
        moments[parent[node], 1] += error + weight * step
        moments[parent[node], 2] += moments[node, 2] + step * (2 * error + weight * step)
