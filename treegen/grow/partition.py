"""Moves a node's rows to its children: each branch becomes a range, and every sorted index stays sorted within it.

First the tested column marks each row with its branch. Then every index is partitioned stably by those marks.
"""

from typing import NamedTuple

from treegen._util.arrays import Array, Bytes, Ints
from treegen._util.jit import helper, inline, kernel
from treegen.grow.sorted_index import UNSORTED, Columns, index_of, is_coded, rank_in, rank_of, row_of

#: Masking a position with this shows the compiler that it is not negative, which saves a check in the hottest loop.
_POSITION_MASK = (1 << 32) - 1


class BranchMarks(NamedTuple):
    """The branch of each row of a node, and the `edges` at which the branches start and the last one ends.

    Two-way tests use `side`, a bit a row, which stays in the cache; multiway tests use `branch`. `branch_of_rank` is
    the category test that is to be marked.
    """

    side: Bytes
    branch: Array
    edges: Ints
    branch_of_rank: Ints


class PartitionBuffers(NamedTuple):
    """What one thread partitions with: `spill` has a place for each row, and `cursor` for each branch."""

    spill: Ints
    cursor: Ints


@inline
def _set_side(sides: Bytes, row: int, side: int) -> None:
    byte = row >> 3
    bit = row & 7
    sides[byte] = (int(sides[byte]) & ~(1 << bit)) | (side << bit)


@inline
def _get_side(sides: Bytes, row: int) -> int:
    return (int(sides[row >> 3]) >> (row & 7)) & 1


@helper
def mark_threshold(
    columns: Columns, column: int, start: int, end: int, rank: int, missing_branch: int, marks: BranchMarks
) -> tuple[int, int]:
    """Mark the test `x <= rank`. Returns a row with each of the values next to the threshold; -1 if none is above."""
    missing_rank = columns.n_distinct[column]
    low_row = -1
    high_row = -1
    high_rank = missing_rank
    n_right = 0
    # The side of a row is unpredictable, so this loop uses arithmetic on booleans to avoid conditional jumps.
    for entry in columns.sorted_index[index_of(columns, column), start:end]:
        row = row_of(entry)
        row_rank = rank_in(columns, column, entry)
        side = missing_branch if row_rank == missing_rank else int(row_rank > rank)
        _set_side(marks.side, row, side)
        n_right += side
        low_row = row if row_rank == rank else low_row
        if (rank < row_rank) & (row_rank < high_rank):
            high_row = row
            high_rank = row_rank
    marks.edges[0] = start
    marks.edges[1] = end - n_right
    marks.edges[2] = end
    return low_row, high_row


@helper
def mark_categories(columns: Columns, column: int, start: int, end: int, n_branches: int, marks: BranchMarks) -> None:
    """Mark the test in `marks.branch_of_rank`."""
    marks.edges[0] = start
    for branch in range(n_branches):
        marks.edges[branch + 1] = 0
    for entry in columns.sorted_index[index_of(columns, column), start:end]:
        branch = marks.branch_of_rank[rank_in(columns, column, entry)]
        marks.edges[branch + 1] += 1
        if n_branches == 2:
            _set_side(marks.side, row_of(entry), branch)
        else:
            marks.branch[row_of(entry)] = branch
    for branch in range(n_branches):
        marks.edges[branch + 1] += marks.edges[branch]


@kernel
def partition(
    columns: Columns, marks: BranchMarks, n_branches: int, buffers: PartitionBuffers, first: int, last: int
) -> None:
    """Reorder the marked node in the indexes `first:last`, which may start at `UNSORTED`.

    A sorted index in which the node has one rank is left alone: its entries no longer match the ranges, but all that
    is ever read from them again is that rank.
    """
    start = marks.edges[0]
    end = marks.edges[n_branches]
    for index in range(first, last):
        entries = columns.sorted_index[index, start:end]
        if index != UNSORTED and (is_coded(columns, index) or rank_of(entries[0]) == rank_of(entries[-1])):
            continue
        if n_branches == 2:
            _partition_two_way(entries, marks.side, buffers.spill)
        else:
            _partition_multiway(entries, marks, n_branches, buffers.spill, buffers.cursor)


@inline
def _partition_two_way(entries: Ints, sides: Bytes, spill: Ints) -> None:
    """Write each entry to both sides and advance only its own, which leaves no jump to mispredict."""
    n_right = 0
    for i in range(len(entries)):
        entry = entries[i]
        entries[(i - n_right) & _POSITION_MASK] = entry
        spill[n_right & _POSITION_MASK] = entry
        n_right += _get_side(sides, row_of(entry))
    right = entries[len(entries) - n_right :]
    for i in range(n_right):
        right[i] = spill[i]


@inline
def _partition_multiway(entries: Ints, marks: BranchMarks, n_branches: int, spill: Ints, cursor: Ints) -> None:
    """A counting sort by branch."""
    for branch in range(n_branches):
        cursor[branch] = marks.edges[branch] - marks.edges[0]
    for entry in entries:
        branch = marks.branch[row_of(entry)]
        spill[cursor[branch]] = entry
        cursor[branch] += 1
    for i in range(len(entries)):
        entries[i] = spill[i]
