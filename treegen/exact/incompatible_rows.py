"""The graph of rows that cannot share a leaf. Any clique in it is a lower bound on the number of leaves.

Two rows are incompatible if their labels differ, or if a row of another label lies between them: a leaf is a box, so
with the two it would hold that row too. `ExampleProblem.lower_bound` gathers a clique greedily.
"""

import numpy as np

from treegen._util.arrays import Ints
from treegen.exact.example_index import ExampleIndex, RankedExamples
from treegen.exact.problem import TreePlan

#: How many rows of another label are examined for each row. Leaving some out only weakens the bound.
_MAX_BLOCKERS = 48
#: Near rows hide the most, so those that differ in fewer than this many columns are examined first.
_N_NEIGHBORHOODS = 4
#: In an ordered column, ranks count as near if they are within one part in this many of its range.
_NEAR_PARTS = 8

#: Narrowing the rows behind a blocker by one column.
_NARROWING_STEPS = 2
#: Finding the neighbourhoods of a row, for each column.
_NEIGHBORHOOD_STEPS = 10


def incompatible_rows(index: ExampleIndex, row: int) -> tuple[int, int]:
    """The bitset of rows found to be incompatible with `row`, and the work that took, in operations on bitsets.

    A blocker is a row of another label. A row is behind it if, in every column, the blocker's value is that of `row`,
    that of the row in question, or in between.
    """
    all_rows = index.all_rows
    own_ranks = index.row_ranks[row]
    other_labels = all_rows ^ index.with_label[index.labels[row]]
    hidden = 0  # the blockers so far, and the rows behind them
    n_blockers = 0
    n_narrowings = 0
    for near in [*_neighborhoods(index, own_ranks), all_rows]:
        while n_blockers < _MAX_BLOCKERS:
            visible = ((near & other_labels) | hidden) ^ hidden
            if not visible:
                break
            blocker_ranks = index.row_ranks[visible.bit_length() - 1]
            behind = all_rows
            for column, (own_rank, rank) in enumerate(zip(own_ranks, blocker_ranks, strict=True)):
                if own_rank == rank:
                    continue
                n_narrowings += 1
                below = index.below_rank[column]
                if not below or max(own_rank, rank) == len(below) - 1:  # categories and missing values have no order
                    behind &= index.with_rank[column][rank]
                elif rank < own_rank:
                    behind &= below[rank + 1]
                else:
                    behind &= below[-1] ^ below[rank]
            hidden |= behind
            n_blockers += 1
    operations = _NARROWING_STEPS * n_narrowings + (_NEIGHBORHOOD_STEPS + n_blockers) * len(own_ranks)
    return other_labels | hidden, operations


def _neighborhoods(index: ExampleIndex, ranks: list[int]) -> list[int]:
    """The rows that are far from these ranks in at most 0, 1, 2 ... columns."""
    neighborhoods = [index.all_rows] * _N_NEIGHBORHOODS
    for rank, with_rank, below in zip(ranks, index.with_rank, index.below_rank, strict=True):
        missing_rank = len(with_rank) - 1
        radius = len(below) // _NEAR_PARTS
        if radius and rank != missing_rank:
            near = below[min(rank + radius + 1, missing_rank)] ^ below[max(rank - radius, 0)]
        else:
            near = with_rank[rank]
        # A row stays if it is near in this column, or if it had a column to spare.
        neighborhoods = [
            (rows & near) | nearer for rows, nearer in zip(neighborhoods, [0, *neighborhoods], strict=False)
        ]
    return neighborhoods


def clique_order(examples: RankedExamples, greedy: TreePlan) -> Ints:
    """The rows in an order that ends with those least likely to share a leaf, which are the best start for a clique.

    Those have the most neighbours of another label and, among equals, the smallest leaves in the greedy tree.
    """
    leaf_size = np.zeros(len(examples))
    for test, rows in examples.route(greedy):
        if test is None:
            leaf_size[rows] = len(rows)
    return np.lexsort((-leaf_size, _count_opposed_neighbors(examples)))


def _count_opposed_neighbors(examples: RankedExamples) -> Ints:
    """For each row, how many rows of another label differ from it in just one cell.

    A row's hash is a sum with a term for each column. Rows that differ only in one column agree without its term.
    """
    multipliers = np.random.default_rng(0).integers(2**64, size=(len(examples.ranks), 1), dtype=np.uint64)
    terms = examples.ranks.astype(np.uint64) * multipliers
    hashes = terms.sum(axis=0, dtype=np.uint64)
    counts = np.zeros(len(examples), np.int64)
    for term in terms:
        _, group, group_size = np.unique(hashes - term, return_inverse=True, return_counts=True)
        group_and_label = group * len(examples) + examples.labels
        _, subgroup, subgroup_size = np.unique(group_and_label, return_inverse=True, return_counts=True)
        counts += group_size[group] - subgroup_size[subgroup]
    return counts
