"""The kernels that add trees to a fit, and refit their leaves. A leaf's value is a whole number of `unit`s.

The `fit` of a row is its prediction, or its odds of the second class, or its probabilities of all classes. A tree
multiplies the last two by a factor, so no row needs an `exp`.
"""

import math
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen._util.jit import helper, inline, kernel
from treegen.model.compact import LARGEST_VALUE
from treegen.optimize.boosting.bins import Bins
from treegen.optimize.boosting.tree_growth import GrowthBuffers, GrowthParams, draw, grow_tree, second_cells

#: Odds and probabilities stay within this factor of 1, so that they neither overflow nor vanish for good.
_MOST_ODDS = 1e100
#: So many rows go down a tree together, in vector instructions.
_BLOCK_ROWS = 512
#: How much a tree's gain and bits count, as a share of those of the next, in the penalty of a bit.
_MEMORY = 0.7
#: The total of the gradients is estimated from about so many rows.
_ESTIMATE_ROWS = 20_000
#: A row is drawn in proportion to its gradient plus this share of its second derivative, so that none is left out.
_HESSIAN_SHARE = 0.3
#: A tree searches at least so many columns, or tests on two together would seldom be found.
_FEWEST_COLUMNS = 3


class Rows(NamedTuple):
    """The rows of a fit. Those that are held out have the weight 0. `leaf` is room for each row's node."""

    bins: Bins
    labels: Floats
    weights: Floats
    fit: Floats
    leaf: Array
    is_regression: bool


class StepParams(NamedTuple):
    """A tree adds `rate` times the Newton step, cut at `largest_step`.

    It grows on about `sample_rows` rows and a `column_share` of the columns. A bit must gain `penalty_share` of
    what a bit gained in the latest trees.
    """

    rate: float
    unit: float
    largest_step: float
    sample_rows: float
    column_share: float
    penalty_share: float


class Trees(NamedTuple):
    """Room for some trees: their `nodes`, the `values` of each node, and their `sizes` in leaves.

    `sums` and `steps` are room for the statistic and the step of each node of one tree, and `bounds` for its lowest
    and highest value. `state` has the recent gain, and the bits that it took.
    """

    nodes: Array
    values: Array
    sizes: Ints
    sums: Floats
    steps: Floats
    bounds: Floats
    state: Floats


@kernel
def add_trees(rows: Rows, growth: GrowthParams, params: StepParams, buffers: GrowthBuffers, trees: Trees) -> None:
    """Fill `trees`, each on the gradients that those before it leave."""
    n_scores = rows.fit.shape[1]
    for tree in range(len(trees.sizes)):
        nodes = trees.nodes[tree]
        penalty = params.penalty_share * trees.state[0] / max(trees.state[1], 1.0)
        n_rows = _sample_rows(rows, params, buffers)
        n_columns = _sample_columns(params, buffers)
        n_leaves, bits = grow_tree(rows.bins, rows.weights, growth, buffers, n_rows, n_columns, penalty, nodes)
        trees.sizes[tree] = n_leaves
        n_nodes = 2 * n_leaves - 1
        _sum_by_leaf(rows, nodes[:n_nodes], trees.sums)

        gain = 0.0
        bits += growth.test_bits * n_leaves
        for node in range(n_nodes):
            for score in range(n_scores):
                gradient = trees.sums[node, score]
                step = -gradient / (trees.sums[node, n_scores + score] + growth.l2)
                pays = -gradient * step > penalty * growth.entry_bits
                trees.steps[node, score] = params.rate * _clipped(step, params.largest_step) if pays else 0.0
                trees.values[tree, node, score] = 0
                if pays:
                    gain -= gradient * step
                    bits += growth.entry_bits
        trees.state[0] = _MEMORY * trees.state[0] + gain
        trees.state[1] = _MEMORY * trees.state[1] + bits
        _take_steps(rows, params, trees, tree)


@kernel
def refit_trees(rows: Rows, params: StepParams, trees: Trees, l2: float) -> None:
    """Move the values of each tree in turn towards the best ones, given all other trees, under a ridge penalty.

    Of several classes, a leaf goes on serving only those that it does.
    """
    n_scores = rows.fit.shape[1]
    for tree in range(len(trees.sizes)):
        n_nodes = 2 * trees.sizes[tree] - 1
        _sum_by_leaf(rows, trees.nodes[tree, :n_nodes], trees.sums)
        for node in range(n_nodes):
            for score in range(n_scores):
                value = params.unit * trees.values[tree, node, score]
                step = -(trees.sums[node, score] + l2 * value) / (trees.sums[node, n_scores + score] + l2)
                may_move = n_scores == 1 or value != 0
                trees.steps[node, score] = params.rate * _clipped(step, params.largest_step) if may_move else 0.0
        _take_steps(rows, params, trees, tree)


@kernel
def remove_trees(rows: Rows, params: StepParams, trees: Trees) -> None:
    """Take the trees out of the fit."""
    for tree in range(len(trees.sizes)):
        n_nodes = 2 * trees.sizes[tree] - 1
        _route_all(rows, trees.nodes[tree, :n_nodes])
        for node in range(n_nodes):
            for score in range(rows.fit.shape[1]):
                trees.steps[node, score] = -params.unit * trees.values[tree, node, score]
        _take_steps(rows, params, trees, tree)


@kernel
def weigh_leaves(rows: Rows, trees: Trees, totals: Floats) -> None:
    """Add the weight of each row to the total of its leaf in each tree."""
    for tree in range(len(trees.sizes)):
        _route_all(rows, trees.nodes[tree, : 2 * trees.sizes[tree] - 1])
        for row in range(len(rows.leaf)):
            totals[tree, rows.leaf[row]] += rows.weights[row]


@inline
def _clipped(value: float, bound: float) -> float:
    return min(max(value, -bound), bound)


@inline
def _derivatives(rows: Rows, row: int, score: int) -> tuple[float, float]:
    """Those of the squared error or the log loss, for a row of weight 1."""
    fit = rows.fit[row, score]
    if rows.is_regression:
        return fit - rows.labels[row], 1.0
    if rows.fit.shape[1] == 1:
        probability = fit / (1 + fit)
        return probability - rows.labels[row], probability * (1 - probability)
    return fit - (rows.labels[row] == score), fit * (1 - fit)


@helper
def _sample_rows(rows: Rows, params: StepParams, buffers: GrowthBuffers) -> int:
    """Draw rows in proportion to their gradients, and scale each one's statistic to make up for those left out.

    This is minimal variance sampling (Ibragimov and Gusev, 2019). Returns the number of rows.
    """
    n_scores = rows.fit.shape[1]
    total = 0.0
    stride = 1 + len(rows.labels) // _ESTIMATE_ROWS
    for row in range(0, len(rows.labels), stride):
        total += stride * _importance(rows, row)
    count = 0
    scale = params.sample_rows / max(total, 1e-300)
    for row in range(len(rows.labels)):
        chance = min(scale * _importance(rows, row), 1.0)
        if chance > draw(buffers.random):
            factor = rows.weights[row] / chance
            for score in range(n_scores):
                gradient, hessian = _derivatives(rows, row, score)
                buffers.statistics[row, score] = factor * gradient
                buffers.statistics[row, n_scores + score] = factor * hessian
            buffers.rows[count] = row
            count += 1
    return count


@inline
def _importance(rows: Rows, row: int) -> float:
    """Of several classes, a row's own stands for all."""
    gradient, hessian = _derivatives(rows, row, int(rows.labels[row]) if rows.fit.shape[1] > 1 else 0)
    return float(rows.weights[row] * (abs(gradient) + _HESSIAN_SHARE * hessian))


@helper
def _sample_columns(params: StepParams, buffers: GrowthBuffers) -> int:
    """Shuffle some columns to the front, and return how many."""
    columns = buffers.columns
    count = min(max(math.ceil(params.column_share * len(columns)), _FEWEST_COLUMNS), len(columns))
    for place in range(count):
        other = place + int(draw(buffers.random) * (len(columns) - place))
        columns[place], columns[other] = columns[other], columns[place]
    return count


@helper
def _sum_by_leaf(rows: Rows, nodes: Array, sums: Floats) -> None:
    """Find the leaf of every row, and the statistic of each leaf."""
    n_scores = rows.fit.shape[1]
    for node in range(len(nodes)):
        for i in range(2 * n_scores):
            sums[node, i] = 0
    _route_all(rows, nodes)
    for row in range(len(rows.leaf)):
        weight = rows.weights[row]
        own = sums[rows.leaf[row]]
        for score in range(n_scores):
            gradient, hessian = _derivatives(rows, row, score)
            own[score] += weight * gradient
            own[n_scores + score] += weight * hessian


@helper
def _route_all(rows: Rows, nodes: Array) -> None:
    for start in range(0, len(rows.leaf), _BLOCK_ROWS):
        _route(rows, nodes, start, min(start + _BLOCK_ROWS, len(rows.leaf)))


@helper
def _route(rows: Rows, nodes: Array, start: int, end: int) -> None:
    """A child comes after its parent, so one pass over the tests takes every row to its leaf."""
    bins = rows.bins
    leaf = rows.leaf[start:end]
    for row in range(len(leaf)):
        leaf[row] = 0
    for position in range(len(nodes)):
        node = nodes[position]
        column = node["column"]
        if column < 0:
            continue
        cells = bins.by_column[column, start:end]
        here = np.uint8(position)
        child = np.uint8(node["child"])
        lowest, excepted = second_cells(bins, node)
        for row in range(len(leaf)):
            moved = np.uint8(child + ((cells[row] >= lowest) & (cells[row] != excepted)))
            leaf[row] = moved if leaf[row] == here else leaf[row]


@helper
def _keep_directions(bins: Bins, nodes: Array, trees: Trees) -> None:
    """Bound the values in `trees.steps` so that each side of a test with a direction stays on its side of their middle.

    These are the bounds of LightGBM's basic method. They ask more than `model.monotone` does, which costs little
    where later trees make up for it, and they take no search.
    """
    values = trees.steps[:, 0]
    weights = trees.sums[:, 1]
    for node in range(len(nodes) - 1, -1, -1):
        if nodes[node]["column"] >= 0:
            child = nodes[node]["child"]
            weights[node] = weights[child] + weights[child + 1]
            share = weights[child] / weights[node] if weights[node] > 0 else 0.5
            values[node] = share * values[child] + (1 - share) * values[child + 1]
    bounds = trees.bounds
    bounds[0, 0] = -np.inf
    bounds[0, 1] = np.inf
    for node in range(len(nodes)):
        low = bounds[node, 0]
        high = bounds[node, 1]
        column = nodes[node]["column"]
        if column < 0:
            values[node] = min(max(values[node], low), high)
            continue
        child = nodes[node]["child"]
        for each in range(child, child + 2):
            bounds[each, 0] = low
            bounds[each, 1] = high
        if bins.directions[column]:
            middle = min(max((values[child] + values[child + 1]) / 2, low), high)
            falls = int(bins.directions[column] < 0)
            bounds[child + falls, 1] = middle
            bounds[child + 1 - falls, 0] = middle
        values[node] = 0


@helper
def _take_steps(rows: Rows, params: StepParams, trees: Trees, tree: int) -> None:
    """Add `trees.steps` to the values of a tree, round those to its few bits, and move the rows to suit."""
    n_scores = rows.fit.shape[1]
    steps = trees.steps[: 2 * trees.sizes[tree] - 1]
    values = trees.values[tree]
    for node in range(len(steps)):
        for score in range(n_scores):
            steps[node, score] = steps[node, score] / params.unit + values[node, score]
    if n_scores == 1:
        _keep_directions(rows.bins, trees.nodes[tree, : len(steps)], trees)
    largest = 0.0
    for node in range(len(steps)):
        for score in range(n_scores):
            largest = max(largest, abs(steps[node, score]))
    grid = 1
    while largest > grid * (LARGEST_VALUE + 0.49):
        grid *= 2
    for node in range(len(steps)):
        for score in range(n_scores):
            value = grid * math.floor(steps[node, score] / grid + 0.5)
            change = params.unit * (value - values[node, score])
            values[node, score] = value
            steps[node, score] = change if rows.is_regression else math.exp(change)

    fit = rows.fit
    if rows.is_regression:
        for row in range(len(fit)):
            fit[row, 0] += steps[rows.leaf[row], 0]
    elif n_scores == 1:
        for row in range(len(fit)):
            fit[row, 0] = min(max(fit[row, 0] * steps[rows.leaf[row], 0], 1 / _MOST_ODDS), _MOST_ODDS)
    else:
        for row in range(len(fit)):
            own = fit[row]
            factors = steps[rows.leaf[row]]
            total = 0.0
            for score in range(n_scores):
                own[score] *= factors[score]
                total += own[score]
            scale = 1 / total
            for score in range(n_scores):
                own[score] = max(own[score] * scale, 1 / _MOST_ODDS)
