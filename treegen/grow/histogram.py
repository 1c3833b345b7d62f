"""The totals of a node's rows for each distinct value of one column. No two values share a bin, so it is exact."""

from typing import NamedTuple

from treegen._util.arrays import Floats, Ints
from treegen._util.jit import helper, inline
from treegen.grow.criteria import Criterion, NodeStats, clear, contribution
from treegen.grow.sorted_index import UNSORTED, Columns, is_coded, rank_of, row_of


class Histogram(NamedTuple):
    """`weight` and `sums` are indexed by rank, and are all zero between uses. The rest are indexed by bin.

    There is a bin for each of the `n_bins[0]` ranks that are present. `rank` lists those in rising order, so missing
    values come last. `branch` is the best assignment of bins to branches so far, and `trial` the one that is compared
    with it. `order` and `keys` are buffers for sorting the bins.
    """

    weight: Floats
    sums: Floats
    rank: Ints
    n_bins: Ints
    branch: Ints
    trial: Ints
    order: Ints
    keys: Floats


@inline
def fill_histogram(criterion: Criterion, node: NodeStats, columns: Columns, column: int, histogram: Histogram) -> int:
    """Add the node's rows to an empty histogram, and return the number of bins."""
    n_slots = len(node.sums)
    n_bins = 0
    # To avoid a branch, both loops write every rank to the next bin, and advance only if it belongs there.
    if is_coded(columns, column):
        codes = columns.codes[column]
        for entry in columns.sorted_index[UNSORTED, node.start : node.end]:
            _add_row(criterion, node, histogram, int(codes[row_of(entry)]), entry, n_slots)
        for rank in range(columns.n_distinct[column] + 1):
            histogram.rank[n_bins] = rank
            n_bins += int(histogram.weight[rank] > 0)
    else:
        for entry in columns.sorted_index[column, node.start : node.end]:
            histogram.rank[n_bins] = rank_of(entry)
            n_bins += int(histogram.weight[rank_of(entry)] == 0)
            _add_row(criterion, node, histogram, rank_of(entry), entry, n_slots)
    histogram.n_bins[0] = n_bins
    return n_bins


@inline
def _add_row(criterion: Criterion, node: NodeStats, histogram: Histogram, rank: int, entry: int, n_slots: int) -> None:
    slot, amount, weight = contribution(criterion, node, entry)
    histogram.sums[rank * n_slots + slot] += amount
    histogram.weight[rank] += weight


@inline
def count_known_bins(histogram: Histogram, n_bins: int, missing_rank: int) -> int:
    """The number of bins without that of the missing values. If there is such a bin, this is also its position."""
    return n_bins - 1 if histogram.rank[n_bins - 1] == missing_rank else n_bins


@inline
def add_bin(histogram: Histogram, bin: int, sums: Floats, sign: float) -> float:
    """Add a bin to `sums`, or with `sign` -1 take it away. Returns the change in weight."""
    rank = histogram.rank[bin]
    for slot in range(len(sums)):
        sums[slot] += sign * histogram.sums[rank * len(sums) + slot]
    return sign * histogram.weight[rank]  # type: ignore[no-any-return]


@helper
def reset_histogram(histogram: Histogram, n_bins: int, n_slots: int) -> None:
    """Zero the totals, in time that does not depend on the ranks that were absent. The list of bins stays."""
    for rank in histogram.rank[:n_bins]:
        histogram.weight[rank] = 0
        clear(histogram.sums[rank * n_slots : (rank + 1) * n_slots])
