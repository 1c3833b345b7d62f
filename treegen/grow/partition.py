"""Reorders a node's entries so that each branch becomes a range, and every lane stays sorted."""

from typing import NamedTuple

from treegen._util.arrays import Array, Bytes, Ints
from treegen._util.jit import helper, inline, kernel
from treegen.grow.sorted_index import Columns, is_counted, lane_of, level_in, level_of, row_of

_POSITION = (1 << 32) - 1  # masking an index shows the compiler that it is not negative


class Marks(NamedTuple):
    """The branch of each row, and the `edges` at which the branches start and the last one ends.

    Two-way tests use `side`, a bit a row, which stays in the cache; multiway tests use `branch`.
    """

    side: Bytes
    branch: Array
    edges: Ints


@inline
def _set_side(sides: Bytes, row: int, side: int) -> None:
    sides[row >> 3] = int(sides[row >> 3]) & ~(1 << (row & 7)) | side << (row & 7)


@helper
def mark_threshold(
    columns: Columns, column: int, start: int, end: int, level: int, missing: int, marks: Marks
) -> tuple[int, int]:
    """Mark a number test. Returns a row with each of the values next to the threshold, or -1 if none is above."""
    absent = columns.levels[column]
    low, high, above, second = -1, -1, absent, 0
    for entry in columns.lanes[lane_of(columns, column), start:end]:
        own, row = level_in(columns, column, entry), row_of(entry)
        side = missing if own == absent else int(own > level)
        _set_side(marks.side, row, side)
        second += side
        low = row if own == level else low
        if (level < own) & (own < above):
            high, above = row, own
    marks.edges[0], marks.edges[1], marks.edges[2] = start, end - second, end
    return low, high


@helper
def mark_categories(
    columns: Columns, column: int, start: int, end: int, branch_of_level: Ints, branches: int, marks: Marks
) -> None:
    """Mark a category test."""
    for branch in range(branches + 1):
        marks.edges[branch] = 0 if branch else start
    for entry in columns.lanes[lane_of(columns, column), start:end]:
        branch = branch_of_level[level_in(columns, column, entry)]
        marks.edges[branch + 1] += 1
        if branches == 2:
            _set_side(marks.side, row_of(entry), branch)
        else:
            marks.branch[row_of(entry)] = branch
    for branch in range(branches):
        marks.edges[branch + 1] += marks.edges[branch]


@kernel
def partition(columns: Columns, marks: Marks, branches: int, spill: Ints, cursor: Ints, first: int, last: int) -> None:
    """Reorder the lanes of columns `first:last`, which may start at the plain lane.

    A lane that holds one level is left alone: its entries no longer match the ranges, but all that is ever read from
    them again is that level.
    """
    start, end = marks.edges[0], marks.edges[branches]
    for column in range(first, last):
        if column >= 0 and is_counted(columns, column):
            continue
        lane = columns.lanes[column, start:end]
        if column >= 0 and level_of(lane[0]) == level_of(lane[-1]):
            continue
        if branches == 2:
            _part_in_two(lane, marks.side, spill)
        else:
            _part_in_many(lane, marks, branches, spill, cursor)


@inline
def _part_in_two(lane: Ints, side: Bytes, spill: Ints) -> None:
    """Write each entry to both places and advance one of them, which leaves no jump to mispredict."""
    spilled = 0
    for i in range(len(lane)):
        entry = lane[i]
        lane[(i - spilled) & _POSITION] = spill[spilled & _POSITION] = entry
        spilled += int(side[row_of(entry) >> 3]) >> (row_of(entry) & 7) & 1
    second = lane[len(lane) - spilled :]
    for i in range(spilled):
        second[i] = spill[i]


@inline
def _part_in_many(lane: Ints, marks: Marks, branches: int, spill: Ints, cursor: Ints) -> None:
    for branch in range(branches):
        cursor[branch] = marks.edges[branch] - marks.edges[0]
    for entry in lane:
        branch = marks.branch[row_of(entry)]
        spill[cursor[branch]] = entry
        cursor[branch] += 1
    for i in range(len(lane)):
        lane[i] = spill[i]
