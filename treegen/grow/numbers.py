"""The best threshold of a number column.

Where a node has missing values, the thresholds are swept twice: with those rows on the right, and on the left. The
last cut of the first sweep leaves only them on the right, and so asks whether there is a value at all.
"""

from treegen._util.arrays import Floats, Ints
from treegen._util.jit import helper, inline
from treegen.grow.criteria import (
    CONFUSION,
    ENTROPY,
    NO_GAIN,
    Criterion,
    Node,
    beats,
    contribution,
    floor_under,
    gain_of,
)
from treegen.grow.histogram import Histogram, add_group, clear
from treegen.grow.sorted_index import level_of
from treegen.grow.splits import UNSEEN, Split, better_threshold, no_split, two_way

_ROUNDING = 1e-7  # how far the screens may be off, as a share of the figures that they subtract


@inline
def threshold_in_groups(goal: Criterion, node: Node, groups: Histogram, count: int, known: int, left: Floats) -> Split:
    """Sweep a counted column: `count` groups, of which the first `known` are not missing."""
    best = no_split()
    for missing_left in range(1 + count - known):
        clear(left)
        weight = add_group(groups, known, left, 1.0) if missing_left else 0.0
        found = no_split()
        for group in range(count - 1 - missing_left):
            weight += add_group(groups, group, left, 1.0)
            gain = gain_of(goal, node, left, weight)
            if beats(node, gain, found.gain):
                missing = 1 - missing_left if known < count else UNSEEN
                found = two_way(node, gain, groups.level[group], missing, weight)
        best = better_threshold(node, found, best) if missing_left else found
    return best


@helper
def threshold_in_lane(
    goal: Criterion, node: Node, lane: Ints, levels: int, bar: float, left: Floats, scale: Floats
) -> Split:
    """Sweep a sorted lane. Tests that are clearly worse than `bar` may be passed over.

    A screen skips ahead to the next cut that could matter, and `gain_of` judges it from exact sums. So rounding in
    the screens never decides anything.
    """
    known = len(lane)
    while known and level_of(lane[known - 1]) == levels:
        known -= 1
    for slot in range(len(scale)):
        scale[slot] = node.weight / node.sums[slot] if goal.measure == ENTROPY else 1.0
    best = no_split()
    for missing_left in range(1 + int(known < len(lane))):
        clear(left)
        weight = 0.0
        for entry in lane[known : len(lane) * missing_left]:
            slot, amount, heft = contribution(goal, node, entry)
            left[slot] += amount
            weight += heft
        swept = lane[: known if missing_left else known + 1]
        found, cut = no_split(), 0
        while True:
            need = floor_under(node, max(bar, best.gain, found.gain)) * (1 - _ROUNDING) / node.weight
            if len(left) <= 2:
                cut, weight = _screen_one_sum(goal, node, swept, cut, left, weight, need)
            else:
                cut, weight = _screen_many_sums(goal, node, swept, cut, left, weight, need, scale)
            if cut >= len(swept):
                break
            gain = gain_of(goal, node, left, weight)
            if gain != NO_GAIN and beats(node, gain, found.gain):
                missing = 1 - missing_left if known < len(lane) else UNSEEN
                found = two_way(node, gain, level_of(swept[cut - 1]), missing, weight)
        best = better_threshold(node, found, best) if missing_left else found
    return best


@inline
def _screen_one_sum(
    goal: Criterion, node: Node, lane: Ints, cut: int, left: Floats, weight: float, need: float
) -> tuple[int, float]:
    """Move rows to the `left` up to the next cut whose gain may reach `need` times the node's weight.

    With two classes or a number as the target, one running sum says it all. If it is d away from its expected value,
    the gain is d² W / (W_left W_right) times a constant. For entropy that is chi-squared, an upper bound.
    """
    last = len(left) - 1
    rate = node.sums[last] / node.weight
    need *= 0.5 if goal.measure == CONFUSION else rate * (1 - rate) if goal.measure == ENTROPY else 1.0
    total, rest = left[last], lane[cut:]
    for i in range(len(rest) - 1):
        slot, amount, heft = contribution(goal, node, rest[i])
        total += amount * (slot == last)
        weight += heft
        excess = total - weight * rate
        if excess * excess >= need * weight * (node.weight - weight) and level_of(rest[i]) != level_of(rest[i + 1]):
            left[0] = weight - total
            left[last] = total
            return cut + i + 1, weight
    return len(lane), weight


@inline
def _screen_many_sums(
    goal: Criterion, node: Node, lane: Ints, cut: int, left: Floats, weight: float, need: float, scale: Floats
) -> tuple[int, float]:
    """The same for any number of classes: d² becomes the scaled squared distance of `left` from its expected value.

    That distance is `squares - 2 s cross + s² whole` for a share s of the node, and each part changes in O(1) a row.
    """
    squares = cross = whole = 0.0
    for slot in range(len(left)):
        squares += scale[slot] * left[slot] * left[slot]
        cross += scale[slot] * left[slot] * node.sums[slot]
        whole += scale[slot] * node.sums[slot] * node.sums[slot]
    rest, per_weight = lane[cut:], 1 / node.weight
    for i in range(len(rest) - 1):
        slot, amount, heft = contribution(goal, node, rest[i])
        squares += scale[slot] * amount * (2 * left[slot] + amount)
        cross += scale[slot] * amount * node.sums[slot]
        left[slot] += amount
        weight += heft
        share = weight * per_weight
        distance = squares * (1 + _ROUNDING * 1e-4) + share * (share * whole - 2 * cross)
        if distance >= need * weight * (node.weight - weight) and level_of(rest[i]) != level_of(rest[i + 1]):
            return cut + i + 1, weight
    return len(lane), weight
