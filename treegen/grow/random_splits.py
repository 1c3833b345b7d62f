"""Random choices at a node: whole tests, for `--criterion random`, and the columns that a random forest searches.

Kernels have no generator. They read a table of uniform `draws` with a row for each position in the sorted index, and
add up numbers from the rows at a node's start and end. So a choice depends on the node alone, and not on the order in
which threads reach it. Each split brings one new end position, which makes the sums of different nodes independent.
"""

import numpy as np

from treegen._util.arrays import Floats, Ints
from treegen._util.jit import helper, inline
from treegen.grow.categories import keep_better_subset, subset_split
from treegen.grow.criteria import NO_GAIN, Criterion, NodeStats, beats, clear, contribution, split_gain
from treegen.grow.histogram import Histogram, count_known_bins, fill_histogram, reset_histogram
from treegen.grow.sorted_index import Columns, index_of, is_coded, rank_in, rank_of
from treegen.grow.splits import LEFT, RIGHT, UNSEEN, Split, two_way

#: The seed of each of several trees is drawn below this.
SEED_LIMIT = 1 << 62

# A node makes two independent choices. A row of `draws` has a number for each as a start, and then for each as an end.
_COLUMN_CHOICE = 0
_TEST_CHOICE = 1
_N_CHOICES = 2


def make_draws(n_rows: int, seed: int) -> Floats:
    """The table of uniform numbers for one tree."""
    return np.random.default_rng(seed).random((n_rows + 1, 2 * _N_CHOICES))


@inline
def _draw(draws: Floats, node: NodeStats, choice: int, n_options: int) -> int:
    """A uniform whole number below `n_options`."""
    return int((draws[node.start, choice] + draws[node.end, _N_CHOICES + choice]) % 1.0 * n_options)


@inline
def column_draw(draws: Floats, node: NodeStats, column: int) -> float:
    """A uniform number below 1 for a column at a node: a random quadratic in the column's position, modulo 1."""
    x = column + 1
    constant = draws[node.start, 0]
    linear = draws[node.end, _N_CHOICES]
    quadratic = draws[node.end, _N_CHOICES + 1]
    return float((constant + linear * x + quadratic * x * x) % 1.0)


@helper
def draw_column(draws: Floats, node: NodeStats, columns: Columns, varying: Ints) -> int:
    """One of the columns that vary at the node, or -1. `varying` is a buffer with a place for each column."""
    n_varying = 0
    for column in range(len(columns.n_distinct)):
        if _varies(node, columns, column):
            varying[n_varying] = column
            n_varying += 1
    if not n_varying:
        return -1
    return int(varying[_draw(draws, node, _COLUMN_CHOICE, n_varying)])


@inline
def _varies(node: NodeStats, columns: Columns, column: int) -> bool:
    entries = columns.sorted_index[index_of(columns, column), node.start : node.end]
    last_rank = rank_in(columns, column, entries[-1])
    if not is_coded(columns, column):
        return rank_of(entries[0]) != last_rank
    for entry in entries:  # noqa: SIM110 - Numba cannot compile a generator
        if rank_in(columns, column, entry) != last_rank:
            return True
    return False


@helper
def draw_split(
    criterion: Criterion,
    draws: Floats,
    node: NodeStats,
    columns: Columns,
    column: int,
    histogram: Histogram,
    left: Floats,
    missing: Floats,
) -> Split:
    """One of the column's thresholds, or one category against the rest. `left` and `missing` are buffers for sums."""
    categorical = columns.categorical[column]
    if categorical or is_coded(columns, column):
        n_bins = fill_histogram(criterion, node, columns, column, histogram)
        reset_histogram(histogram, n_bins, len(left))
        n_tests = n_bins if categorical else n_bins - 1
        rank = histogram.rank[_draw(draws, node, _TEST_CHOICE, n_tests)]
    else:
        rank = _draw_cut(draws, node, columns.sorted_index[index_of(columns, column), node.start : node.end])
    gain, missing_branch, left_weight = _score_test(criterion, node, columns, column, rank, left, missing)
    if not categorical:
        return two_way(node, gain, rank, missing_branch, left_weight)

    n_bins = histogram.n_bins[0]
    n_known = count_known_bins(histogram, n_bins, columns.n_distinct[column])
    for bin in range(n_bins):
        goes_left = histogram.rank[bin] == rank or (bin == n_known and missing_branch == LEFT)
        histogram.trial[bin] = LEFT if goes_left else RIGHT
    first_bin_branch = histogram.trial[0]
    keep_better_subset(node, histogram, n_bins, n_known, gain, NO_GAIN)
    if histogram.branch[0] != first_bin_branch:  # the sides were swapped
        left_weight = node.weight - left_weight
    return subset_split(node, histogram, n_bins, n_known, gain, left_weight)


@inline
def _draw_cut(draws: Floats, node: NodeStats, entries: Ints) -> int:
    """Any rank among sorted entries but the highest. The loops add booleans to avoid a branch."""
    n_cuts = 0
    for i in range(len(entries) - 1):
        n_cuts += int(rank_of(entries[i]) != rank_of(entries[i + 1]))
    to_skip = _draw(draws, node, _TEST_CHOICE, n_cuts)
    position = -1
    while to_skip >= 0:
        position += 1
        to_skip -= int(rank_of(entries[position]) != rank_of(entries[position + 1]))
    return rank_of(entries[position])


@inline
def _score_test(
    criterion: Criterion, node: NodeStats, columns: Columns, column: int, rank: int, left: Floats, missing: Floats
) -> tuple[float, int, float]:
    """The gain of `x <= rank` or `x == rank`, the better branch for missing values, and the weight on the left."""
    clear(left)
    clear(missing)
    left_weight = 0.0
    missing_weight = 0.0
    for entry in columns.sorted_index[index_of(columns, column), node.start : node.end]:
        slot, amount, weight = contribution(criterion, node, entry)
        row_rank = rank_in(columns, column, entry)
        if row_rank == rank or (row_rank < rank and not columns.categorical[column]):
            left[slot] += amount
            left_weight += weight
        elif row_rank == columns.n_distinct[column]:
            missing[slot] += amount
            missing_weight += weight
    gain = split_gain(criterion, node, left, left_weight)
    missing_branch = RIGHT if missing_weight else UNSEEN
    joined_weight = left_weight + missing_weight
    if missing_weight and joined_weight < node.weight:
        for slot in range(len(left)):
            left[slot] += missing[slot]
        joined_gain = split_gain(criterion, node, left, joined_weight)
        if not beats(node, gain, joined_gain):
            gain = joined_gain
            missing_branch = LEFT
            left_weight = joined_weight
    return gain, missing_branch, left_weight
