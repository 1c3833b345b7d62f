"""Reduced-error pruning (Quinlan, 1987): the best cut for a score on validation rows. This changes predictions.

Rows are routed once. From then on a node is a few totals, so memory does not depend on the tree's depth.
"""

from fractions import Fraction

import numpy as np

from treegen._util.arrays import Array, Bools, Floats, Ints
from treegen._util.jit import kernel, pick
from treegen._util.scaling import unit_for
from treegen.data.table import Table
from treegen.model.metrics import f1_score, ratio
from treegen.model.tree import Tree, count_up
from treegen.prune.cut import best_cut

#: Totals up to this can be multiplied with each other in int64.
_LARGEST_TOTAL = 1 << 30
#: The most steps of the search for macro-F1 from one start. It stops sooner when a cut repeats.
_MACRO_F1_ROUNDS = 20
#: Sums of F1 that agree to this many decimals are tied, and the smaller tree wins.
_MACRO_F1_DECIMALS = 12
#: Added to the score of an inner node, so that a tie within rounding makes it a leaf.
_MACRO_F1_TIE = 1e-13
#: The same for squared errors, as a share of the error for each doubling of the leaves that were summed.
_ERROR_TIE = 1e-12


def class_totals(tree: Tree, table: Table, leaves: Ints) -> Ints:
    """How many validation rows of each class reach each node, given the leaf of each row.

    Whole weights count as that many rows. Others are scaled to whole numbers that add up to about 2^30.
    """
    weights = table.weights
    if weights is not None and (weights.sum() > _LARGEST_TOTAL or (weights != np.floor(weights)).any()):
        weights = np.maximum(np.rint(weights / weights.sum() * _LARGEST_TOTAL), weights > 0)
    return count_up(tree.parent, leaves, table.schema.task, table.labels, weights).astype(np.int64)


def hits_at(tree: Tree, totals: Ints) -> Ints:
    """How many of its rows each node would get right as a leaf."""
    row_starts = np.arange(0, totals.size, totals.shape[1])
    return totals.ravel()[row_starts + tree.output]


def cut_for_accuracy(tree: Tree, totals: Ints) -> Bools:
    """The smallest cut with the most rows right."""
    return best_cut(tree, hits_at(tree, totals))


def cut_for_f1(tree: Tree, totals: Ints, positive: int) -> tuple[Bools, Fraction]:
    """The smallest cut with the highest F1, and that F1, in exact integers.

    F1 is 2 TP / (predicted + P). A cut beats the fraction a / b just when 2 TP b - predicted a exceeds P a, and that is
    a sum over leaves. Each round's best cut sets the next fraction, until none beats it (Dinkelbach, "On Nonlinear
    Fractional Programming", 1967).
    """
    gives_positive = tree.output == positive
    twice_hits = 2 * totals[:, positive] * gives_positive
    predicted = np.einsum("ij->i", totals) * gives_positive  # einsum is faster than sum along a short axis
    support = int(totals[0, positive])

    def f1_of(cut: Bools) -> Fraction:
        return Fraction(int(twice_hits @ cut), max(int(predicted @ cut) + support, 1))

    best = f1_of(tree.is_leaf)
    while True:
        cut = best_cut(tree, twice_hits * best.denominator - predicted * best.numerator)
        f1 = f1_of(cut)
        if f1 <= best:
            return cut, f1
        best = f1


def cut_for_macro_f1(tree: Tree, totals: Ints) -> Bools:
    """A cut whose mean F1 is at least the tree's own. It need not be the best.

    A sum of fractions has no exact additive form, so each round maximises its tangent at the last cut. The search
    starts once from the whole tree and once from the most accurate cut.
    """
    hits = hits_at(tree, totals)
    node_rows = totals.sum(axis=1)
    support = totals[0]

    def by_class(amounts: Ints, cut: Bools) -> Array:
        return np.bincount(tree.output, amounts * cut, len(support))

    def tangent(cut: Bools) -> Floats:
        predicted = by_class(node_rows, cut)
        f1s = f1_score(by_class(hits, cut), predicted, support)
        return ratio(2 * hits - f1s[tree.output] * node_rows, (predicted + support)[tree.output])

    def preference(cut: Bools) -> tuple[float, int]:
        f1s = f1_score(by_class(hits, cut), by_class(node_rows, cut), support)
        return round(float(f1s.sum()), _MACRO_F1_DECIMALS), -int(cut.sum())

    starts = [tree.is_leaf, cut_for_accuracy(tree, totals)]
    tried = list(starts)
    for cut in starts:
        for _ in range(_MACRO_F1_ROUNDS):
            cut = best_cut(tree, tangent(cut) + np.where(tree.is_leaf, 0, _MACRO_F1_TIE))
            if any((cut == other).all() for other in tried):
                break
            tried.append(cut)
    return max(tried, key=preference)


def cut_for_error(tree: Tree, errors: Floats) -> Bools:
    """The smallest cut with the least total of each node's `errors`: its `squared_errors`, or its cost."""
    return best_cut(tree, -errors * (1 - _ERROR_TIE * np.log2(tree.leaves_below)))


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
        weight = moments[node, 0]
        error = moments[node, 1]
        step = output[node] - output[parent[node]]
        moments[parent[node], 0] += weight
        moments[parent[node], 1] += error + weight * step
        moments[parent[node], 2] += moments[node, 2] + step * (2 * error + weight * step)
