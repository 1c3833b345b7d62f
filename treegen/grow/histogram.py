"""A node's rows grouped by their level in one column."""

from typing import NamedTuple

from treegen._util.arrays import Floats, Ints
from treegen._util.jit import helper, inline
from treegen.grow.criteria import Criterion, Node, contribution
from treegen.grow.sorted_index import PLAIN, Columns, is_counted, level_of, row_of


class Histogram(NamedTuple):
    """`weight` and `sums` are indexed by level, and are all zero between uses.

    `level` lists the `size[0]` levels that are present, in rising order, so that missing values come last. A group's
    number is its position in that list. `branch` is the best assignment so far, and `trial` its challenger.
    """

    weight: Floats
    sums: Floats
    level: Ints
    size: Ints
    branch: Ints
    trial: Ints
    order: Ints
    keys: Floats


@inline
def tally(goal: Criterion, node: Node, columns: Columns, column: int, groups: Histogram) -> int:
    """Fill `groups`, and return how many there are."""
    count, width = 0, len(node.sums)
    if is_counted(columns, column):
        codes = columns.codes[column]
        for entry in columns.lanes[PLAIN, node.start : node.end]:
            _add_row(goal, node, groups, int(codes[row_of(entry)]), entry, width)
        for level in range(columns.levels[column] + 1):
            groups.level[count] = level
            count += int(groups.weight[level] > 0)
    else:
        for entry in columns.lanes[column, node.start : node.end]:
            groups.level[count] = level_of(entry)
            count += int(groups.weight[level_of(entry)] == 0)
            _add_row(goal, node, groups, level_of(entry), entry, width)
    groups.size[0] = count
    return count


@inline
def _add_row(goal: Criterion, node: Node, groups: Histogram, level: int, entry: int, width: int) -> None:
    slot, amount, weight = contribution(goal, node, entry)
    groups.sums[level * width + slot] += amount
    groups.weight[level] += weight


@inline
def add_group(groups: Histogram, group: int, sums: Floats, sign: float) -> float:
    """Add a group to `sums`, or with `sign` -1 take it away. Returns the change in weight."""
    level = groups.level[group]
    for slot in range(len(sums)):
        sums[slot] += sign * groups.sums[level * len(sums) + slot]
    return sign * groups.weight[level]  # type: ignore[no-any-return]


@inline
def clear(sums: Floats) -> None:
    for slot in range(len(sums)):
        sums[slot] = 0


@helper
def forget(groups: Histogram, count: int, width: int) -> None:
    """Undo `tally`, in time that does not depend on the levels that were absent."""
    for level in groups.level[:count]:
        groups.weight[level] = 0
        clear(groups.sums[level * width : (level + 1) * width])
