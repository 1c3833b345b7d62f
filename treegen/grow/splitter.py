"""Searches the columns of a node, and chooses among their best tests."""

from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen._util.jit import helper, kernel
from treegen.grow.categories import best_subset, one_branch_each
from treegen.grow.criteria import NO_GAIN, TIE, Criterion, Node, describe, information
from treegen.grow.histogram import Histogram, forget, tally
from treegen.grow.numbers import threshold_in_groups, threshold_in_lane
from treegen.grow.random_splits import draw_column, draw_test, lot
from treegen.grow.sorted_index import PLAIN, Columns, is_counted, level_of
from treegen.grow.splits import Split, no_split

#: The best test of a column, as in `Split`.
BEST_SPLIT = np.dtype([("gain", "f8"), ("information", "f8"), ("level", "i8"), ("missing", "i8"), ("branches", "i8")])


class SplitParams(NamedTuple):
    """Which tests may be made, and how one is chosen.

    `most_branches` is 0 unless categories get a branch each. With `every_column`, each column's best test is found
    even if it cannot win. A node is not split if its loss is below the `price` of a leaf. `luck` is empty unless
    tests are `drawn` at random, or each node searches only a random `share` of the columns.
    """

    max_depth: int
    most_branches: int
    by_ratio: bool
    every_column: bool
    price: float
    drawn: bool
    share: float
    luck: Floats


class SplitBuffers(NamedTuple):
    """One thread's room to search in. `vectors` has rows with a place for each class, `spare` one for each column."""

    groups: Histogram
    vectors: Floats
    slot: Ints
    spare: Floats


@kernel
def search(
    goal: Criterion,
    rules: SplitParams,
    columns: Columns,
    desk: SplitBuffers,
    found: Array,
    start: int,
    end: int,
    first: int,
    last: int,
) -> tuple[float, float]:
    """Fill `found[first:last]` for the node at `start:end`. Returns its impurity, or 0 for a leaf, and its loss."""
    node = describe(goal, columns.lanes[PLAIN], start, end, desk.vectors[0], desk.slot)
    if node.mixture == 0 or node.loss < rules.price:
        return 0.0, node.loss
    drawn = draw_column(rules.luck, node, columns, desk.spare) if rules.drawn else -1
    bar, share = NO_GAIN, rules.share if last - first > 1 else 1.0
    while True:
        for column in range(first, last):
            split = no_split()
            if column == drawn or not (rules.drawn or (share < 1 and lot(rules.luck, node, column) >= share)):
                split = best_test(goal, rules, node, columns, column, desk, NO_GAIN if rules.every_column else bar)
            best = found[column]
            best["gain"], best["level"] = split.gain, split.level
            best["missing"], best["branches"] = split.missing, split.branches
            best["information"], bar = split.information, max(bar, split.gain)
            if rules.by_ratio and split.gain != NO_GAIN and split.first:
                best["information"] = information(node, split.first) + information(node, node.weight - split.first)
        if bar != NO_GAIN or share >= 1:
            return node.mixture, node.loss
        share *= 2


@helper
def best_test(
    goal: Criterion, rules: SplitParams, node: Node, columns: Columns, column: int, desk: SplitBuffers, bar: float
) -> Split:
    """The best test of one column. If that is clearly worse than `bar`, the result may be worse still."""
    width, groups = len(node.sums), desk.groups
    left, other = desk.vectors[1, :width], desk.vectors[2, :width]
    if rules.drawn:
        return draw_test(goal, rules.luck, node, columns, column, groups, left, other)
    if not is_counted(columns, column):
        lane = columns.lanes[column, node.start : node.end]
        if level_of(lane[0]) == level_of(lane[-1]):
            return no_split()
        if not columns.categorical[column]:
            return threshold_in_lane(goal, node, lane, columns.levels[column], bar, left, other)
    count = tally(goal, node, columns, column, groups)
    known = count - int(groups.level[count - 1] == columns.levels[column])
    split = no_split()
    if count > 1:
        if not columns.categorical[column]:
            split = threshold_in_groups(goal, node, groups, count, known, left)
        elif not rules.most_branches or known == 1:
            split = best_subset(goal, node, groups, count, known, bar, left)
        elif known <= rules.most_branches:
            split = one_branch_each(goal, node, groups, count, known, left)
    forget(groups, count, width)
    return split


@kernel
def choose(found: Array, mixture: float, by_ratio: bool) -> int:
    """The column to test, or -1. The gain ratio chooses among the tests with at least average gain."""
    if mixture == 0:
        return -1
    tie, total, tests = TIE * mixture, 0.0, 0
    for column in range(len(found) if by_ratio else 0):
        if found[column]["gain"] != NO_GAIN:
            total += found[column]["gain"]
            tests += 1
    least = total / tests - tie if tests else NO_GAIN
    chosen, top = -1, NO_GAIN
    for column in range(len(found)):
        gain = found[column]["gain"]
        if gain != NO_GAIN and gain >= least:
            divisor = found[column]["information"] if by_ratio else 1.0
            if (gain - tie) / divisor > top:
                chosen, top = column, gain / divisor
    return chosen
