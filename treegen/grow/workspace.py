"""Allocates what the kernels write to, since they allocate nothing themselves."""

from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array
from treegen.grow.histogram import Histogram
from treegen.grow.log import MEMBER_RECORD, NODE_RECORD, PENDING_RECORD, GrowthLog
from treegen.grow.partition import BranchMarks, PartitionBuffers
from treegen.grow.sorted_index import MAX_CODED_VALUES, Columns
from treegen.grow.splitter import BEST_SPLIT, N_SUM_BUFFERS, SplitBuffers

#: A log of this many nodes takes 2 MB, and is emptied too seldom for that to cost time.
_LOG_NODES = 1 << 15


class Workspace(NamedTuple):
    """All that one thread writes to while it grows a subtree, apart from the subtree's range of the sorted index."""

    split_buffers: SplitBuffers
    best_splits: Array
    marks: BranchMarks
    partition_buffers: PartitionBuffers
    log: GrowthLog


def allocate_workspace(columns: Columns, n_slots: int, *, log_whole_tree: bool = False) -> Workspace:
    """A workspace for sums of `n_slots`. With `log_whole_tree`, its log of nodes never needs emptying."""
    n_rows = columns.sorted_index.shape[1]
    max_bins = _max_bins(columns)
    log_nodes = 2 * n_rows if log_whole_tree else min(2 * n_rows, _LOG_NODES)
    return Workspace(
        split_buffers=allocate_split_buffers(columns, n_slots),
        best_splits=np.zeros(len(columns.n_distinct), BEST_SPLIT),
        marks=BranchMarks(
            side=np.zeros(n_rows // 8 + 1, np.uint8),
            branch=np.empty(n_rows, np.int32),
            edges=np.zeros(max_bins, np.int64),
            branch_of_rank=np.zeros(max_bins, np.int64),
        ),
        partition_buffers=PartitionBuffers(spill=np.empty(n_rows, np.int64), cursor=np.zeros(max_bins, np.int64)),
        log=GrowthLog(
            pending=np.empty(n_rows, PENDING_RECORD),
            nodes=np.empty(log_nodes, NODE_RECORD),
            members=np.empty(log_nodes + max_bins, MEMBER_RECORD),
            used=np.zeros(3, np.int64),
        ),
    )


def allocate_split_buffers(columns: Columns, n_slots: int) -> SplitBuffers:
    """The part of a workspace that searching needs."""
    max_bins = _max_bins(columns)
    histogram = Histogram(
        weight=np.zeros(max_bins),
        sums=np.zeros(max_bins * n_slots),
        rank=np.zeros(max_bins, np.int64),
        n_bins=np.zeros(1, np.int64),
        branch=np.zeros(max_bins, np.int64),
        trial=np.zeros(max_bins, np.int64),
        order=np.zeros(max_bins, np.int64),
        keys=np.zeros(max_bins),
    )
    return SplitBuffers(
        histogram=histogram,
        sums=np.zeros((N_SUM_BUFFERS, n_slots)),
        slot=np.zeros(n_slots, np.int64),
        varying=np.zeros(len(columns.n_distinct), np.int64),
    )


def _max_bins(columns: Columns) -> int:
    """A bin for each value of a category or coded column, one for missing values, and one to write past the end."""
    return int(columns.n_distinct[columns.categorical].max(initial=MAX_CODED_VALUES)) + 2
