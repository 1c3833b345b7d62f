"""Finds the best test of each column at a node, and chooses among them."""

from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen._util.jit import helper, inline, kernel
from treegen.grow.categories import best_subset, one_branch_each
from treegen.grow.criteria import NO_GAIN, TIE, Criterion, NodeStats, branch_information, node_stats
from treegen.grow.histogram import Histogram, count_known_bins, fill_histogram, reset_histogram
from treegen.grow.numbers import threshold_in_histogram, threshold_in_index
from treegen.grow.params import SplitParams
from treegen.grow.random_splits import column_draw, draw_column, draw_split
from treegen.grow.sorted_index import UNSORTED, Columns, is_coded, rank_of
from treegen.grow.splits import Split, no_split
from treegen.model.tree import LEAF

#: The best test of a column, with the fields of `Split`. `best_splits` is an array of these, one for each column.
BEST_SPLIT = np.dtype(
    [("gain", "f8"), ("information", "f8"), ("rank", "i8"), ("missing_branch", "i8"), ("n_branches", "i8")]
)

# The rows of `SplitBuffers.sums`.
_NODE_SUMS = 0
_LEFT_SUMS = 1
_SPARE_SUMS = 2
N_SUM_BUFFERS = 3


class SplitBuffers(NamedTuple):
    """What one thread searches with. `slot` and the rows of `sums` have a place a class, `varying` one a column."""

    histogram: Histogram
    sums: Floats
    slot: Ints
    varying: Ints


@kernel
def search_columns(
    criterion: Criterion,
    params: SplitParams,
    columns: Columns,
    buffers: SplitBuffers,
    best_splits: Array,
    start: int,
    end: int,
    first: int,
    last: int,
) -> tuple[float, float]:
    """Fill `best_splits[first:last]` for the node at `start:end`, and return its impurity and its loss.

    If the node is to be a leaf, nothing is filled and the impurity is given as 0. If a random share of the columns has
    no test, the share is doubled until there is one.
    """
    node = node_stats(criterion, columns.sorted_index[UNSORTED], start, end, buffers.sums[_NODE_SUMS], buffers.slot)
    if node.impurity == 0 or node.loss < params.leaf_cost:
        return 0.0, node.loss
    drawn_column = draw_column(params.draws, node, columns, buffers.varying) if params.random_splits else -1
    share = params.column_share if last - first > 1 else 1.0
    best_gain = NO_GAIN
    while True:
        for column in range(first, last):
            if params.random_splits:
                is_searched = column == drawn_column
            else:
                is_searched = share >= 1 or column_draw(params.draws, node, column) < share
            split = no_split()
            if is_searched:
                gain_to_beat = NO_GAIN if params.every_column else best_gain
                split = _search_column(criterion, params, node, columns, column, buffers, gain_to_beat)
            _store(best_splits[column], node, split, params.by_ratio)
            best_gain = max(best_gain, split.gain)
        if best_gain != NO_GAIN or share >= 1:
            return node.impurity, node.loss
        share *= 2


@inline
def _store(record: np.void, node: NodeStats, split: Split, by_ratio: bool) -> None:
    """Copy a split to a `BEST_SPLIT`. The information of a two-way split is worked out only for the gain ratio."""
    record["gain"] = split.gain
    record["rank"] = split.rank
    record["missing_branch"] = split.missing_branch
    record["n_branches"] = split.n_branches
    record["information"] = split.information
    if by_ratio and split.gain != NO_GAIN and split.left_weight:
        right_weight = node.weight - split.left_weight
        record["information"] = branch_information(node, split.left_weight) + branch_information(node, right_weight)


@helper
def _search_column(
    criterion: Criterion,
    params: SplitParams,
    node: NodeStats,
    columns: Columns,
    column: int,
    buffers: SplitBuffers,
    gain_to_beat: float,
) -> Split:
    """The best test of one column. If that is clearly worse than `gain_to_beat`, the result may be worse still."""
    n_slots = len(node.sums)
    histogram = buffers.histogram
    left = buffers.sums[_LEFT_SUMS, :n_slots]
    spare = buffers.sums[_SPARE_SUMS, :n_slots]
    missing_rank = columns.n_distinct[column]
    direction = criterion.directions[column]
    if params.random_splits:
        return draw_split(criterion, params.draws, node, columns, column, histogram, left, spare)
    if not is_coded(columns, column):
        entries = columns.sorted_index[column, node.start : node.end]
        if rank_of(entries[0]) == rank_of(entries[-1]):
            return no_split()
        if not columns.categorical[column]:
            return threshold_in_index(criterion, node, entries, missing_rank, direction, gain_to_beat, left, spare)

    n_bins = fill_histogram(criterion, node, columns, column, histogram)
    n_known = count_known_bins(histogram, n_bins, missing_rank)
    split = no_split()
    if n_bins > 1:
        if not columns.categorical[column]:
            split = threshold_in_histogram(criterion, node, histogram, n_bins, n_known, direction, left)
        elif not params.max_branches or n_known == 1:
            split = best_subset(criterion, node, histogram, n_bins, n_known, gain_to_beat, left)
        elif n_known <= params.max_branches:
            split = one_branch_each(criterion, node, histogram, n_bins, n_known, left)
    reset_histogram(histogram, n_bins, n_slots)
    return split


@kernel
def choose_column(best_splits: Array, impurity: float, by_ratio: bool) -> int:
    """The column to test, the leftmost of equals, or `LEAF`.

    As in C4.5 (Quinlan, 1993), the gain ratio chooses only among the tests with at least average gain.
    """
    if impurity == 0:
        return LEAF
    tie = TIE * impurity
    min_gain = _mean_gain(best_splits) - tie if by_ratio else NO_GAIN
    chosen = LEAF
    top_score = NO_GAIN
    for column in range(len(best_splits)):
        gain = best_splits[column]["gain"]
        if gain != NO_GAIN and gain >= min_gain:
            divisor = best_splits[column]["information"] if by_ratio else 1.0
            if (gain - tie) / divisor > top_score:
                chosen = column
                top_score = gain / divisor
    return chosen


@inline
def _mean_gain(best_splits: Array) -> float:
    """The mean gain of the columns that have a test."""
    total = 0.0
    n_tests = 0
    for column in range(len(best_splits)):
        if best_splits[column]["gain"] != NO_GAIN:
            total += best_splits[column]["gain"]
            n_tests += 1
    return total / n_tests if n_tests else NO_GAIN
