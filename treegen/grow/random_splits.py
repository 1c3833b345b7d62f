"""Random choices at a node: whole tests, to show what choosing them well is worth, and columns for a forest."""

from treegen._util.arrays import Floats
from treegen._util.jit import helper, inline
from treegen.grow.categories import offer
from treegen.grow.criteria import NO_GAIN, Criterion, Node, beats, contribution, gain_of
from treegen.grow.histogram import Histogram, clear, forget, tally
from treegen.grow.sorted_index import Columns, is_counted, lane_of, level_in, level_of
from treegen.grow.splits import UNSEEN, Split, two_way


@inline
def _draw(luck: Floats, node: Node, which: int, choices: int) -> int:
    """A uniform choice that depends on the node alone, and so not on the order in which threads reach it.

    Each split brings one new end position, which makes the sums of different nodes independent.
    """
    return int((luck[node.start, which] + luck[node.end, which + 2]) % 1.0 * choices)


@inline
def lot(luck: Floats, node: Node, column: int) -> float:
    """A uniform number below 1 for a column at a node."""
    step = column + 1
    return float((luck[node.start, 0] + luck[node.end, 2] * step + luck[node.end, 3] * step * step) % 1.0)


@helper
def draw_column(luck: Floats, node: Node, columns: Columns, varying: Floats) -> int:
    """One of the columns that vary at the node, or -1."""
    count = 0
    for column in range(len(columns.levels)):
        entries = columns.lanes[lane_of(columns, column), node.start : node.end]
        last = level_in(columns, column, entries[-1])
        for entry in entries if is_counted(columns, column) else entries[:1]:
            if level_in(columns, column, entry) != last:
                varying[count] = column
                count += 1
                break
    return int(varying[_draw(luck, node, 0, count)]) if count else -1


@helper
def draw_test(
    goal: Criterion,
    luck: Floats,
    node: Node,
    columns: Columns,
    column: int,
    groups: Histogram,
    left: Floats,
    absent: Floats,
) -> Split:
    """One of the column's thresholds, or one category against the rest. Missing values take the better side."""
    entries, missing = columns.lanes[lane_of(columns, column), node.start : node.end], columns.levels[column]
    count = 0
    if columns.categorical[column] or is_counted(columns, column):
        count = tally(goal, node, columns, column, groups)
        forget(groups, count, len(left))
        level = groups.level[_draw(luck, node, 1, count - int(not columns.categorical[column]))]
    else:
        for i in range(len(entries) - 1):
            count += int(level_of(entries[i]) != level_of(entries[i + 1]))
        skip, i = _draw(luck, node, 1, count), -1
        while skip >= 0:
            i += 1
            skip -= int(level_of(entries[i]) != level_of(entries[i + 1]))
        level = level_of(entries[i])

    clear(left)
    clear(absent)
    weight = absent_weight = 0.0
    for entry in entries:
        slot, amount, heft = contribution(goal, node, entry)
        own = level_in(columns, column, entry)
        if own == level or (own < level and not columns.categorical[column]):
            left[slot] += amount
            weight += heft
        elif own == missing:
            absent[slot] += amount
            absent_weight += heft
    gain, side = gain_of(goal, node, left, weight), 1 if absent_weight else UNSEEN
    if absent_weight and weight + absent_weight < node.weight:
        for slot in range(len(left)):
            left[slot] += absent[slot]
        joined = gain_of(goal, node, left, weight + absent_weight)
        if not beats(node, gain, joined):
            gain, side, weight = joined, 0, weight + absent_weight
    if not columns.categorical[column]:
        return two_way(node, gain, level, side, weight)

    known = count - int(groups.level[count - 1] == missing)
    for group in range(count):
        groups.trial[group] = int(groups.level[group] != level and not (group == known and side == 0))
    first = groups.trial[0]
    offer(node, groups, count, known, gain, NO_GAIN)
    weight = weight if groups.branch[0] == first else node.weight - weight
    return two_way(node, gain, 0, groups.branch[known] if known < count else UNSEEN, weight)
