"""How good a split is.

Every criterion sees a group of rows as a weight and a vector of *sums*: the weight of each class that is present at
the node or, for regression, the single weighted sum of the target's distance from the node's mean. A split's *gain*
is the node's impurity less that of its branches, all multiplied by their weights.
"""

import math
from typing import NamedTuple

from treegen._util.arrays import Floats, Ints
from treegen._util.jit import helper, inline
from treegen.grow.sorted_index import CLASS_MASK, row_of

CONFUSION, ENTROPY, SQUARED_ERROR = range(3)

#: Gains closer than this share of the node's impurity are tied.
TIE = 1e-12
#: A test this far below the best so far is surely not tied with it, so it need not be scored exactly.
MARGIN = 1e-9
#: The gain of a test that is not allowed.
NO_GAIN = -math.inf


class Criterion(NamedTuple):
    """What growth is after. `weights` is empty when all are 1, and `targets` unless the task is regression.

    `n_log_n` tabulates its name for small whole numbers. `min_leaf` is a weight.
    """

    measure: int
    weights: Floats
    targets: Floats
    n_log_n: Floats
    min_leaf: float


class Node(NamedTuple):
    """The rows at positions `start:end`.

    `slot` maps a class to its place in `sums`. `base` is what `impurity` gives for the whole node, and `mixture` the
    true impurity, which is zero exactly when the node is pure. `loss` is what it would get wrong as a leaf.
    """

    start: int
    end: int
    weight: float
    sums: Floats
    slot: Ints
    mean: float
    base: float
    mixture: float
    loss: float


@inline
def weight_of(goal: Criterion, entry: int) -> float:
    return goal.weights[row_of(entry)] if len(goal.weights) else 1.0


@inline
def contribution(goal: Criterion, node: Node, entry: int) -> tuple[int, float, float]:
    """The slot that a row adds to, how much it adds, and its weight."""
    weight = weight_of(goal, entry)
    if goal.measure == SQUARED_ERROR:
        return 0, weight * (goal.targets[row_of(entry)] - node.mean), weight
    return node.slot[entry & CLASS_MASK], weight, weight


@inline
def term(goal: Criterion, amount: float) -> float:
    """What one of a group's sums adds to the `terms` that `impurity` takes."""
    if goal.measure != ENTROPY:
        return amount * amount
    if amount < len(goal.n_log_n) and int(amount) == amount:
        return goal.n_log_n[int(amount)]  # type: ignore[no-any-return]
    return amount * math.log(amount)


@inline
def impurity(goal: Criterion, weight: float, terms: float) -> float:
    """A group's impurity times its weight. Squared error leaves out the sum of squares, which no split changes."""
    if goal.measure == CONFUSION:
        return (weight * weight - terms) / weight
    if goal.measure == ENTROPY:
        return term(goal, weight) - terms
    return -terms / weight


@inline
def gain_of(goal: Criterion, node: Node, left: Floats, weight: float) -> float:
    """The gain of parting the rows with sums `left` and this weight from the rest of the node."""
    if min(weight, node.weight - weight) < goal.min_leaf:
        return NO_GAIN
    inside = outside = 0.0
    for slot in range(len(node.sums)):
        inside += term(goal, left[slot])
        outside += term(goal, node.sums[slot] - left[slot])
    return node.base - (impurity(goal, weight, inside) + impurity(goal, node.weight - weight, outside))


@inline
def beats(node: Node, gain: float, other: float) -> bool:
    """Whether `gain` is higher than `other` and not tied with it."""
    return gain > other + TIE * node.mixture


@inline
def floor_under(node: Node, gain: float) -> float:
    """The gain below which a test cannot matter once `gain` has been found."""
    return gain - MARGIN * node.mixture


@inline
def information(node: Node, weight: float) -> float:
    """What a branch of this weight adds to a split's information, the divisor of the gain ratio."""
    return weight * math.log(node.weight / weight)


@helper
def describe(goal: Criterion, rows: Ints, start: int, end: int, sums: Floats, slot: Ints) -> Node:
    """Sum up a node. `sums` and `slot`, with room for every class, become part of the result."""
    weight = mean = squares = terms = most = 0.0
    width = 0
    for label in range(len(sums)):
        sums[label] = 0
    if goal.measure == SQUARED_ERROR:
        # Distances from a value of the node, then from its mean, keep the digits of targets like 1e9 + small.
        anchor, width = goal.targets[row_of(rows[start])], 1
        for entry in rows[start:end]:
            weight += weight_of(goal, entry)
            mean += weight_of(goal, entry) * (goal.targets[row_of(entry)] - anchor)
        mean = anchor + mean / weight
        for entry in rows[start:end]:
            distance = goal.targets[row_of(entry)] - mean
            sums[0] += weight_of(goal, entry) * distance
            squares += weight_of(goal, entry) * distance * distance
    else:
        for entry in rows[start:end]:
            sums[entry & CLASS_MASK] += weight_of(goal, entry)
        for label in range(len(sums)):
            slot[label] = width
            if sums[label]:
                weight += sums[label]
                sums[width] = sums[label]
                width += 1
    for place in range(width):
        terms += term(goal, sums[place])
        most = max(most, sums[place])
    base = impurity(goal, weight, terms)
    mixture = squares if goal.measure == SQUARED_ERROR else max(base, weight * 1e-16) * (width > 1)
    loss = squares if goal.measure == SQUARED_ERROR else weight - most
    return Node(start, end, weight, sums[:width], slot, mean, base, mixture, loss)
