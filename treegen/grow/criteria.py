"""How good a split is: its decrease in Gini impurity, entropy or squared error.

Every criterion sees a set of rows as a weight and a vector of *sums*: the weight of each class that is present at the
node or, for regression, the single weighted sum of the target's distance from the node's mean. A position in that
vector is a *slot*. A split's *gain* is the node's impurity less that of its branches, all multiplied by their weights.
"""

import math
from typing import NamedTuple

from treegen._util.arrays import Floats, Ints
from treegen._util.jit import helper, inline
from treegen.grow.sorted_index import CLASS_MASK, row_of

# The measures of impurity. Users know Gini impurity as `--criterion confusion`.
GINI = 0
ENTROPY = 1
SQUARED_ERROR = 2

#: Gains closer than this share of the node's impurity are tied.
TIE = 1e-12
#: The gain of a test that is not allowed.
NO_GAIN = -math.inf

#: A test this far below the best so far is surely not tied with it, so it need not be scored exactly.
_MARGIN = 1e-9
#: The least impurity of a node with several classes, for each unit of weight, so that rounding never makes it pure.
_MIN_IMPURITY = 1e-16


class Criterion(NamedTuple):
    """All that scoring a split needs.

    `weights` is empty when all are 1, and `targets` unless the task is regression. For entropy, `n_log_n` tabulates
    n log n for small whole numbers. `min_leaf` is the least weight of a branch. With `log_loss`, the loss of a node is
    its entropy. `directions` has that of each column.
    """

    measure: int
    weights: Floats
    targets: Floats
    n_log_n: Floats
    min_leaf: float
    log_loss: bool
    directions: Ints


class NodeStats(NamedTuple):
    """The totals of the rows at positions `start:end`.

    `slot` maps a class to its slot in `sums`. `impurity` is multiplied by the weight, and is zero exactly when the node
    is pure. `base_impurity` is what `weighted_impurity` gives for the node, from which gains are measured. `loss` is
    the weight that the node would misclassify as a leaf, its log loss or its squared error.
    """

    start: int
    end: int
    weight: float
    sums: Floats
    slot: Ints
    mean: float
    base_impurity: float
    impurity: float
    loss: float


@inline
def weight_of(criterion: Criterion, entry: int) -> float:
    return criterion.weights[row_of(entry)] if len(criterion.weights) else 1.0


@inline
def contribution(criterion: Criterion, node: NodeStats, entry: int) -> tuple[int, float, float]:
    """The slot that a row adds to, how much it adds, and its weight."""
    weight = weight_of(criterion, entry)
    if criterion.measure == SQUARED_ERROR:
        return 0, weight * (criterion.targets[row_of(entry)] - node.mean), weight
    return node.slot[entry & CLASS_MASK], weight, weight


@inline
def clear(sums: Floats) -> None:
    for slot in range(len(sums)):
        sums[slot] = 0


@inline
def _term(criterion: Criterion, amount: float) -> float:
    """What one sum adds to the impurity's formula: n log n for entropy, and otherwise its square."""
    if criterion.measure != ENTROPY:
        return amount * amount
    if amount < len(criterion.n_log_n) and int(amount) == amount:
        return criterion.n_log_n[int(amount)]  # type: ignore[no-any-return]
    return amount * math.log(amount)


@inline
def _impurity_from_terms(criterion: Criterion, weight: float, terms: float) -> float:
    if criterion.measure == GINI:
        return (weight * weight - terms) / weight
    if criterion.measure == ENTROPY:
        return _term(criterion, weight) - terms
    return -terms / weight


@inline
def weighted_impurity(criterion: Criterion, sums: Floats, weight: float) -> float:
    """The impurity of some rows times their weight. Squared error omits the sum of squares, which no split changes."""
    terms = 0.0
    for amount in sums:
        terms += _term(criterion, amount)
    return _impurity_from_terms(criterion, weight, terms)


@inline
def split_gain(criterion: Criterion, node: NodeStats, left: Floats, left_weight: float) -> float:
    """The gain of separating the rows with the sums `left` from the rest of the node."""
    right_weight = node.weight - left_weight
    if min(left_weight, right_weight) < criterion.min_leaf:
        return NO_GAIN
    left_terms = 0.0
    right_terms = 0.0
    for slot in range(len(node.sums)):
        left_terms += _term(criterion, left[slot])
        right_terms += _term(criterion, node.sums[slot] - left[slot])
    left_impurity = _impurity_from_terms(criterion, left_weight, left_terms)
    right_impurity = _impurity_from_terms(criterion, right_weight, right_terms)
    return node.base_impurity - (left_impurity + right_impurity)


@inline
def goes_against(node: NodeStats, left: Floats, left_weight: float, direction: int) -> bool:
    """Whether the mean, or the share of the second class, moves against the `direction` from the left to the right."""
    last = len(left) - 1
    return bool(direction * (left[last] * node.weight - node.sums[last] * left_weight) > 0)


@inline
def beats(node: NodeStats, gain: float, other: float) -> bool:
    """Whether `gain` is higher than `other` and not tied with it."""
    return gain > other + TIE * node.impurity


@inline
def gain_floor(node: NodeStats, gain: float) -> float:
    """The gain below which a test cannot matter once `gain` has been found."""
    return gain - _MARGIN * node.impurity


@inline
def branch_information(node: NodeStats, weight: float) -> float:
    """What a branch of this weight adds to the split information, the divisor of the gain ratio."""
    return weight * math.log(node.weight / weight)


@helper
def node_stats(criterion: Criterion, entries: Ints, start: int, end: int, sums: Floats, slot: Ints) -> NodeStats:
    """Sum up `entries[start:end]`. `sums` and `slot`, with a place for every class, become part of the result."""
    clear(sums)
    if criterion.measure == SQUARED_ERROR:
        return _regression_stats(criterion, entries, start, end, sums, slot)
    return _classification_stats(criterion, entries, start, end, sums, slot)


@inline
def _regression_stats(criterion: Criterion, entries: Ints, start: int, end: int, sums: Floats, slot: Ints) -> NodeStats:
    """Distances from a value of the node, then from its mean, keep the digits of targets like 1e9 + small."""
    anchor = criterion.targets[row_of(entries[start])]
    weight = 0.0
    offset = 0.0
    for entry in entries[start:end]:
        weight += weight_of(criterion, entry)
        offset += weight_of(criterion, entry) * (criterion.targets[row_of(entry)] - anchor)
    mean = anchor + offset / weight
    squared_error = 0.0
    for entry in entries[start:end]:
        distance = criterion.targets[row_of(entry)] - mean
        sums[0] += weight_of(criterion, entry) * distance
        squared_error += weight_of(criterion, entry) * distance * distance
    return NodeStats(
        start=start,
        end=end,
        weight=weight,
        sums=sums[:1],
        slot=slot,
        mean=mean,
        base_impurity=weighted_impurity(criterion, sums[:1], weight),
        impurity=squared_error,
        loss=squared_error,
    )


@inline
def _classification_stats(
    criterion: Criterion, entries: Ints, start: int, end: int, sums: Floats, slot: Ints
) -> NodeStats:
    """Only the classes that are present get a slot, so that deep nodes do not pay for the others."""
    for entry in entries[start:end]:
        sums[entry & CLASS_MASK] += weight_of(criterion, entry)
    weight = 0.0
    majority_weight = 0.0
    n_slots = 0
    for label in range(len(sums)):
        slot[label] = n_slots
        if sums[label]:
            weight += sums[label]
            majority_weight = max(majority_weight, sums[label])
            sums[n_slots] = sums[label]
            n_slots += 1
    base_impurity = weighted_impurity(criterion, sums[:n_slots], weight)
    impurity = max(base_impurity, weight * _MIN_IMPURITY) if n_slots > 1 else 0.0
    return NodeStats(
        start=start,
        end=end,
        weight=weight,
        sums=sums[:n_slots],
        slot=slot,
        mean=0.0,
        base_impurity=base_impurity,
        impurity=impurity,
        loss=impurity if criterion.log_loss else weight - majority_weight,
    )
