"""A table of examples as a `SearchProblem`."""

import functools
import math
from collections.abc import Callable, Iterable
from operator import or_

import numpy as np

from treegen._util.arrays import Ints
from treegen.exact.bitsets import bipartitions, to_bitset, to_mask
from treegen.exact.example_index import ExampleIndex, RankedExamples
from treegen.exact.incompatible_rows import clique_order, incompatible_rows
from treegen.exact.problem import RankTest, TreePlan, bitset_bytes, steps_per_operation

#: Up to this many ranks, intersecting their bitsets finds those in a state faster than NumPy does.
_FEW_RANKS = 32
#: Up to this many categories, every subset is scored: about 2,000 of them.
_MAX_CATEGORIES_FOR_ALL_SUBSETS = 12
#: Scoring merges labels into this many, since a numeric target can have a label for each row.
_MAX_SCORED_LABELS = 16
#: Each column keeps this many tests, however many columns there are.
_MIN_TESTS_PER_COLUMN = 4

#: Starting a clique; each of its rows is one more.
_CLIQUE_STEPS = 8
#: Making the two branches of a test, and looking them up.
_SPLIT_STEPS = 14
#: Adding one category to the side of a test.
_CATEGORY_STEPS = 2
#: Listing the ranks in a state with NumPy: the fixed cost, and the rows that take one more step.
_LISTING_STEPS = 100
_ROWS_LISTED_PER_STEP = 3
#: Scoring the tests of a column with NumPy, likewise.
_SCORING_STEPS = 600
_ROWS_SCORED_PER_STEP = 2

#: The first branch of a test, as two bitsets: its ranks, and all rows of the table that have them.
_RowSide = tuple[int, int]


class ExampleProblem:
    """A state is the bitset of the rows that reach a node. The examples must be distinct in their inputs.

    The rows are numbered in `clique_order`, so a state's highest row is the one that a clique should take next.
    """

    def __init__(self, examples: RankedExamples, greedy: TreePlan) -> None:
        self._examples = examples.take(clique_order(examples, greedy))
        self._index = ExampleIndex(self._examples)
        # Found on first use, and kept at the row's number plus one, which is what `bit_length` gives.
        self._incompatible: list[int | None] = [None] * (len(examples) + 1)
        self._operation_cost = steps_per_operation(len(examples))
        self.root = self._index.all_rows
        self.steps = 0
        self.max_steps = math.inf
        self.state_bytes = bitset_bytes(len(examples))

    def lower_bound(self, state: int) -> int:
        """The size of a greedy clique of incompatible rows: each of them needs a leaf of its own."""
        cache = self._incompatible
        candidates = state
        clique_size = 0
        while candidates:
            position = candidates.bit_length()
            incompatible = cache[position]
            if incompatible is None:
                incompatible, operations = incompatible_rows(self._index, position - 1)
                cache[position] = incompatible
                self.steps += int(operations * self._operation_cost)
            candidates &= incompatible
            clique_size += 1
        self.steps += int((clique_size + _CLIQUE_STEPS) * self._operation_cost)
        return clique_size

    def divide(self, state: int, test: RankTest) -> tuple[int, int]:
        """The rows of the two branches of a test."""
        column, _ = test
        first = state & to_bitset(self._examples.goes_first(test)[self._examples.ranks[column]])
        return first, state ^ first

    def splits(self, state: int, wanted: int) -> tuple[list[tuple[RankTest, int, int]], bool]:
        """Every test or, if those are more than `wanted`, the best of each column, and whether those are all.

        Of tests that part the rows alike, only the first is kept.
        """
        # Unpacking the state is slow, and columns of few ranks never need it.
        rows = functools.cache(lambda: np.flatnonzero(to_mask(state, len(self._examples))))
        present = self._present_ranks(state, rows)
        is_ordered = self._examples.is_ordered
        n_tests = {
            column: 2 * len(ranks) if is_ordered[column] else 2 ** (len(ranks) - 1) for column, ranks in present.items()
        }
        per_column = wanted
        if sum(n_tests.values()) > wanted:
            per_column = max(wanted // len(n_tests), _MIN_TESTS_PER_COLUMN)

        split_steps = int(_SPLIT_STEPS * self._operation_cost)
        by_partition: dict[int, tuple[RankTest, int, int]] = {}
        for column, ranks in present.items():
            if n_tests[column] <= per_column:
                sides = self._all_sides(column, ranks)
            else:
                sides = self._best_sides(column, ranks, rows(), per_column)
            for first_ranks, first_rows in sides:
                first = state & first_rows
                second = state ^ first
                by_partition.setdefault(min(first, second), ((column, first_ranks), first, second))
                self.steps += split_steps
        return list(by_partition.values()), max(n_tests.values()) <= per_column

    def _present_ranks(self, state: int, rows: Callable[[], Ints]) -> dict[int, list[int]]:
        """The ranks that occur in a state, ascending, for each column that has more than one."""
        present = {}
        for column, with_rank in enumerate(self._index.with_rank):
            if len(with_rank) <= _FEW_RANKS:
                ranks = [rank for rank, rank_rows in enumerate(with_rank) if rank_rows & state]
                self.steps += int(len(with_rank) * self._operation_cost)
            else:
                ranks = np.unique(self._examples.ranks[column, rows()]).tolist()
                self.steps += _LISTING_STEPS + len(rows()) // _ROWS_LISTED_PER_STEP
            if len(ranks) > 1:
                present[column] = ranks
        return present

    def _all_sides(self, column: int, ranks: list[int]) -> Iterable[_RowSide]:
        """Every test that parts these ranks of a column."""
        with_rank = self._index.with_rank[column]
        if not self._examples.is_ordered[column]:
            rank_sets = bipartitions([1 << rank for rank in ranks])
            row_sets = bipartitions([with_rank[rank] for rank in ranks])
            return zip(rank_sets, row_sets, strict=True)
        sides = [self._threshold_side(column, rank, with_missing=False) for rank in ranks[:-1]]
        if ranks[-1] == len(with_rank) - 1:  # missing values can go either way
            sides += [self._threshold_side(column, rank, with_missing=True) for rank in ranks[:-2]]
        return sides

    def _threshold_side(self, column: int, highest_rank: int, with_missing: bool) -> _RowSide:
        """The side of an ordered column that ends with `highest_rank`."""
        ranks = (1 << (highest_rank + 1)) - 1
        rows = self._index.below_rank[column][highest_rank + 1]
        if with_missing:
            with_rank = self._index.with_rank[column]
            ranks |= 1 << (len(with_rank) - 1)
            rows |= with_rank[-1]
        return ranks, rows

    def _best_sides(self, column: int, ranks: list[int], rows: Ints, limit: int) -> list[_RowSide]:
        """Of a column with too many tests to try, the `limit` with the least Gini impurity."""
        histogram = self._histogram(column, ranks, rows)
        self.steps += _SCORING_STEPS + len(rows) // _ROWS_SCORED_PER_STEP
        if self._examples.is_ordered[column]:
            return self._best_threshold_sides(column, ranks, histogram, limit)
        if len(ranks) <= _MAX_CATEGORIES_FOR_ALL_SUBSETS:
            subsets = _best_of_all_subsets(ranks, histogram, limit)
            self.steps += 2 ** (len(ranks) - 1) - 1  # one for each subset scored
        else:
            subsets = _best_of_sorted_subsets(ranks, histogram, limit)
        self.steps += int(_CATEGORY_STEPS * sum(map(len, subsets)) * self._operation_cost)
        with_rank = self._index.with_rank[column]
        return [
            (sum(1 << rank for rank in subset), functools.reduce(or_, map(with_rank.__getitem__, subset)))
            for subset in subsets
        ]

    def _histogram(self, column: int, ranks: list[int], rows: Ints) -> Ints:
        """For each of `ranks`, how many of `rows` have it, by label."""
        labels = np.unique(self._examples.labels[rows], return_inverse=True)[1] % _MAX_SCORED_LABELS
        n_labels = int(labels.max()) + 1
        positions = np.searchsorted(ranks, self._examples.ranks[column, rows])
        return np.bincount(positions * n_labels + labels, minlength=len(ranks) * n_labels).reshape(-1, n_labels)

    def _best_threshold_sides(self, column: int, ranks: list[int], histogram: Ints, limit: int) -> list[_RowSide]:
        """The candidates are each threshold and then, if some value is missing, each again with those going first."""
        first_counts = np.cumsum(histogram[:-1], axis=0)
        n_thresholds = len(first_counts)
        if ranks[-1] == self._examples.n_ranks[column] - 1:
            first_counts = np.concatenate([first_counts, first_counts[:-1] + histogram[-1]])
        return [
            self._threshold_side(column, ranks[candidate % n_thresholds], with_missing=candidate >= n_thresholds)
            for candidate in _purest(first_counts, histogram, limit)
        ]


def _best_of_all_subsets(ranks: list[int], histogram: Ints, limit: int) -> list[list[int]]:
    """The best ways to part these categories, each as the side without the last."""
    subsets = np.arange(1, 2 ** (len(ranks) - 1))
    is_member = (subsets[:, None] >> np.arange(len(ranks))) & 1
    return [np.compress(is_member[best], ranks).tolist() for best in _purest(is_member @ histogram, histogram, limit)]


def _best_of_sorted_subsets(ranks: list[int], histogram: Ints, limit: int) -> list[list[int]]:
    """The best among single categories, and prefixes of the categories sorted by their share of the commonest label."""
    commonest = histogram.sum(axis=0).argmax()
    order = np.argsort(histogram[:, commonest] / histogram.sum(axis=1), kind="stable")
    sorted_ranks = np.take(ranks, order).tolist()
    first_counts = np.concatenate([histogram[order], np.cumsum(histogram[order[:-1]], axis=0)])
    subsets = []
    for candidate in _purest(first_counts, histogram, limit):
        if candidate < len(ranks):
            subsets.append([sorted_ranks[candidate]])
        else:
            subsets.append(sorted_ranks[: candidate - len(ranks) + 1])
    return subsets


def _purest(first_counts: Ints, histogram: Ints, limit: int) -> list[int]:
    """The positions of the `limit` candidates of least Gini impurity, given each first branch's label counts."""
    second_counts = histogram.sum(axis=0) - first_counts
    purity = sum((counts**2).sum(axis=1) / counts.sum(axis=1) for counts in (first_counts, second_counts))
    return list(map(int, np.argsort(-purity, kind="stable")[:limit]))
