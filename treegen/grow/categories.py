"""The best test of a category column.

Each function takes `count` groups, of which the first `known` are categories and one more may be the missing values.
The winning assignment of groups to branches is left in `groups.branch`.
"""

from treegen._util.arrays import Floats
from treegen._util.jit import helper, inline
from treegen.grow.criteria import (
    NO_GAIN,
    Criterion,
    Node,
    beats,
    floor_under,
    gain_of,
    impurity,
    information,
    term,
)
from treegen.grow.histogram import Histogram, add_group, clear
from treegen.grow.sorted_index import sort_by
from treegen.grow.splits import UNSEEN, Split, no_split, two_way

_EXHAUSTIVE = 10  # up to this many categories, every subset can be tried
_ORDERINGS = 8  # beyond it, the categories are ordered by the share of at most this many classes


@helper
def best_subset(
    goal: Criterion, node: Node, groups: Histogram, count: int, known: int, bar: float, left: Floats
) -> Split:
    """The best `x in S`. Tests that are clearly worse than `bar` may be passed over.

    With one free sum and no smallest leaf, the best subset is a prefix of the categories ordered by their mean.
    """
    floor, width = floor_under(node, bar), len(left)
    ordered = width <= 2 and goal.min_leaf == 0
    if count <= 4 or (known <= _EXHAUSTIVE and not ordered):
        gain = _try_every_subset(goal, node, groups, count, known, floor, left)
    else:
        gain = NO_GAIN
        for slot in range(1 if width <= 2 else width):
            if width <= _ORDERINGS or _heavier_classes(node, slot) < _ORDERINGS:
                gain = _try_prefixes(goal, node, groups, count, known, slot, floor, gain, left)
        if not (ordered and beats(node, gain, 0.0)):
            gain = _try_singles(goal, node, groups, count, known, gain, left)
    if gain == NO_GAIN:
        return no_split()
    first = 0.0
    for group in range(count):
        first += groups.weight[groups.level[group]] * (1 - groups.branch[group])
    return two_way(node, gain, 0, groups.branch[known] if known < count else UNSEEN, first)


@inline
def _heavier_classes(node: Node, slot: int) -> int:
    heavier = 0
    for other in range(len(node.sums)):
        heavier += int(node.sums[other] > node.sums[slot] or (node.sums[other] == node.sums[slot] and other < slot))
    return heavier


@inline
def _try_every_subset(
    goal: Criterion, node: Node, groups: Histogram, count: int, known: int, floor: float, left: Floats
) -> float:
    """Walk the subsets in Gray-code order, so that each differs from the one before by one group."""
    clear(left)
    best, weight = NO_GAIN, 0.0
    for step in range(1, 1 << count - 1):
        subset, moved = step ^ step >> 1, 0
        while not step >> moved & 1:
            moved += 1
        weight += add_group(groups, moved, left, 1.0 if subset >> moved & 1 else -1.0)
        gain = gain_of(goal, node, left, weight)
        if gain >= floor and gain != NO_GAIN and not beats(node, best, gain):
            for group in range(count):
                groups.trial[group] = subset >> group & 1
            best = offer(node, groups, count, known, gain, best)
    return best


@inline
def _try_prefixes(
    goal: Criterion,
    node: Node,
    groups: Histogram,
    count: int,
    known: int,
    slot: int,
    floor: float,
    best: float,
    left: Floats,
) -> float:
    """Order the groups by their mean in `slot` and try each cut."""
    order, gains = groups.order[:count], groups.keys
    for group in range(count):
        level = groups.level[group]
        order[group], groups.keys[group] = group, groups.sums[level * len(left) + slot] / groups.weight[level]
    sort_by(groups.keys, order)
    clear(left)
    top, weight = NO_GAIN, 0.0
    for cut in range(count - 1):
        weight += add_group(groups, order[cut], left, 1.0)
        gains[cut] = gain_of(goal, node, left, weight)
        top = max(top, gains[cut])
    if top == NO_GAIN or top < floor:
        return best
    for cut in range(count - 1):
        if not beats(node, top, gains[cut]):
            for place in range(count):
                groups.trial[order[place]] = int(place > cut)
            best = offer(node, groups, count, known, gains[cut], best)
            if not beats(node, top, 0.0):  # every cut is tied, and a single category will win
                break
    return best


@inline
def _try_singles(
    goal: Criterion, node: Node, groups: Histogram, count: int, known: int, best: float, left: Floats
) -> float:
    """Try each group against the rest, with the missing values on either side."""
    top, single, joined = NO_GAIN, 0, 0
    for group in range(count):
        for with_missing in range(int(group < known < count), -1, -1):
            clear(left)
            weight = add_group(groups, group, left, 1.0)
            if with_missing:
                weight += add_group(groups, known, left, 1.0)
            gain = gain_of(goal, node, left, weight)
            if beats(node, gain, top):
                top, single, joined = gain, group, with_missing
    for group in range(count):
        groups.trial[group] = int(group != single and not (joined and group == known))
    return best if top == NO_GAIN else offer(node, groups, count, known, top, best)


@helper
def offer(node: Node, groups: Histogram, count: int, known: int, gain: float, best: float) -> float:
    """Keep the two-way assignment `groups.trial` if it wins against the best so far, and return the winner's gain.

    S, the side with fewer categories (of equal sides, the one with the first), becomes branch 0.
    """
    trial, second = groups.trial, 0
    for group in range(known):
        second += trial[group]
    if 2 * second < known or (2 * second == known and trial[0]):
        for group in range(count):
            trial[group] = 1 - trial[group]
    if beats(node, best, gain) or not (beats(node, gain, best) or _trial_sorts_first(groups, count, known)):
        return best
    for group in range(count):
        groups.branch[group] = trial[group]
    return gain


@inline
def _trial_sorts_first(groups: Histogram, count: int, known: int) -> bool:
    """Compare the two S as sorted lists, an empty one last; if they are equal, missing values go left."""
    trial, held = groups.trial, groups.branch
    shared = False
    for group in range(known):
        if trial[group] != held[group]:
            lacking = held if trial[group] == 0 else trial
            is_prefix = shared
            for later in range(group, known):
                is_prefix &= lacking[later] == 1
            return (trial[group] == 0) != is_prefix  # type: ignore[no-any-return]
        shared |= trial[group] == 0
    return known < count and trial[known] < held[known]


@helper
def one_branch_each(goal: Criterion, node: Node, groups: Histogram, count: int, known: int, sums: Floats) -> Split:
    """The multiway test. Missing values join the branch where they do best, or else the heaviest."""
    gain, spread, light = node.base, 0.0, 0
    for group in range(known):
        groups.branch[group] = group
        clear(sums)
        weight = add_group(groups, group, sums, 1.0)
        groups.keys[group] = _impurity_of(goal, sums, weight)
        gain -= groups.keys[group]
        spread += information(node, weight)
        light += int(weight < goal.min_leaf)
    best, heaviest = no_split(), 0.0
    for group in range(known):
        clear(sums)
        alone = weight = add_group(groups, group, sums, 1.0)
        if known < count:
            weight += add_group(groups, known, sums, 1.0)
        if light > int(alone < goal.min_leaf <= weight):
            continue
        joined = gain + (groups.keys[group] - _impurity_of(goal, sums, weight))
        if beats(node, joined, best.gain) or (known == count and weight > heaviest):
            change = information(node, weight) - information(node, alone)
            best, heaviest = Split(joined, 0, group, known, 0.0, spread + change), weight
    groups.branch[known] = best.missing
    return best


@inline
def _impurity_of(goal: Criterion, sums: Floats, weight: float) -> float:
    terms = 0.0
    for amount in sums:
        terms += term(goal, amount)
    return impurity(goal, weight, terms)
