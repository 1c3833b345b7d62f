"""Grows a subtree depth first from a stack: search a node, log it, partition its rows, and push its children."""

import numpy as np

from treegen._util.arrays import Array
from treegen._util.jit import inline, kernel
from treegen.grow.criteria import Criterion
from treegen.grow.histogram import Histogram
from treegen.grow.log import MEMBERS, NODES, PENDING, GrowthLog
from treegen.grow.params import SplitParams
from treegen.grow.partition import BranchMarks, mark_categories, mark_threshold, partition
from treegen.grow.sorted_index import UNSORTED, Columns
from treegen.grow.splitter import choose_column, search_columns
from treegen.grow.workspace import Workspace
from treegen.model.tree import LEAF, MOST_OTHERS


@kernel
def grow_from_stack(
    criterion: Criterion, params: SplitParams, columns: Columns, workspace: Workspace, max_cells: int
) -> int:
    """Split nodes until the stack is empty, the log is nearly full or `max_cells` are read. Returns the cells read."""
    log = workspace.log
    buffers = workspace.split_buffers
    best_splits = workspace.best_splits
    n_columns = len(columns.n_distinct)
    first = int(np.int64(0))  # for a literal 0, Numba would compile `search_columns` a second time
    cells = 0
    while log.used[PENDING] and cells < max_cells and _can_log_a_node(log, len(buffers.histogram.rank)):
        pending = log.pending[log.used[PENDING] - 1]
        start = pending["start"]
        end = pending["end"]
        depth = pending["depth"]
        last = n_columns if depth < params.max_depth else first  # with no column to search, the node becomes a leaf
        impurity, loss = search_columns(criterion, params, columns, buffers, best_splits, start, end, first, last)
        column = choose_column(best_splits[:last], impurity, params.by_ratio)
        n_passes = last + 1 if impurity else 1
        cells += (end - start) * n_passes
        log.nodes[log.used[NODES]]["loss"] = loss
        if column != LEAF and columns.categorical[column]:
            search_columns(criterion, params, columns, buffers, best_splits, start, end, column, column + 1)
        n_branches = finish_node(columns, buffers.histogram, best_splits, column, workspace.marks, log)
        if n_branches:
            last = columns_to_partition(columns, params, depth)
            partition(columns, workspace.marks, n_branches, workspace.partition_buffers, UNSORTED, last)
    return cells


@inline
def columns_to_partition(columns: Columns, params: SplitParams, depth: int) -> int:
    """All of them, unless the children of a node at `depth` must be leaves, which need only the unsorted index."""
    return len(columns.n_distinct) if depth + 1 < params.max_depth else 0


@inline
def _can_log_a_node(log: GrowthLog, max_bins: int) -> bool:
    return bool(log.used[NODES] < len(log.nodes) and log.used[MEMBERS] + max_bins <= len(log.members))


@kernel
def finish_node(
    columns: Columns, histogram: Histogram, best_splits: Array, column: int, marks: BranchMarks, log: GrowthLog
) -> int:
    """Pop a node and log it with the test `best_splits[column]`, or as a `LEAF`. Mark its rows and push its children.

    A category column must be the last that was searched, so that `histogram` holds its test: keeping every column's
    subset would cost more than finding the winner's again. Returns the number of children.
    """
    log.used[PENDING] -= 1
    pending = log.pending[log.used[PENDING]]
    node = log.nodes[log.used[NODES]]
    log.used[NODES] += 1
    node["start"] = pending["start"]
    node["end"] = pending["end"]
    node["depth"] = pending["depth"]
    node["fallback"] = pending["fallback"]
    node["column"] = column
    node["low_row"] = -1
    node["high_row"] = -1
    if column == LEAF:
        return 0

    split = best_splits[column]
    n_branches = split["n_branches"]
    missing_branch = split["missing_branch"]
    if columns.categorical[column]:
        for bin in range(histogram.n_bins[0]):
            marks.branch_of_rank[histogram.rank[bin]] = histogram.branch[bin]
        mark_categories(columns, column, node["start"], node["end"], n_branches, marks)
        _log_members(histogram, columns.n_distinct[column], missing_branch, node["depth"] + 1, marks, log)
    else:
        node["low_row"], node["high_row"] = mark_threshold(
            columns, column, node["start"], node["end"], split["rank"], missing_branch, marks
        )
    _push_children(marks, n_branches, missing_branch, node["depth"] + 1, log)
    return n_branches  # type: ignore[no-any-return]


@inline
def _log_members(
    histogram: Histogram, missing_rank: int, missing_branch: int, child_depth: int, marks: BranchMarks, log: GrowthLog
) -> None:
    """Log the categories of each child. Those that go with the missing values are listed only if they are few."""
    n_bins = histogram.n_bins[0]
    n_others = 0
    for bin in range(n_bins):
        if histogram.branch[bin] == missing_branch:
            n_others += 1
    for bin in range(n_bins):
        branch = histogram.branch[bin]
        if histogram.rank[bin] < missing_rank and (branch != missing_branch or n_others <= MOST_OTHERS):
            member = log.members[log.used[MEMBERS]]
            log.used[MEMBERS] += 1
            member["start"] = marks.edges[branch]
            member["depth"] = child_depth
            member["code"] = histogram.rank[bin]


@inline
def _push_children(marks: BranchMarks, n_branches: int, missing_branch: int, child_depth: int, log: GrowthLog) -> None:
    """The first child goes on top, so that a thread logs its nodes in preorder."""
    for branch in range(n_branches - 1, -1, -1):
        child = log.pending[log.used[PENDING]]
        log.used[PENDING] += 1
        child["start"] = marks.edges[branch]
        child["end"] = marks.edges[branch + 1]
        child["depth"] = child_depth
        child["fallback"] = int(branch == missing_branch)
