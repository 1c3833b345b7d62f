"""Examples as ranks, and the bitsets of rows by which the search looks them up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from operator import or_
from typing import Self

import numpy as np

from treegen._util.arrays import Array, Bools, Ints
from treegen.exact.bitsets import to_bitset, to_mask
from treegen.exact.problem import RankTest, TreePlan


@dataclass(frozen=True, eq=False)
class RankedExamples:
    """`ranks[column, row]` is the rank of a cell, and `labels` numbers the answers from 0, be they classes or numbers.

    `n_ranks` counts the ranks of each column, including the last, which is for missing values.
    """

    ranks: Ints
    labels: Ints
    n_ranks: Sequence[int]
    is_ordered: Sequence[bool]

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Array) -> Self:
        """The given rows, in the given order."""
        return replace(self, ranks=self.ranks[:, rows], labels=self.labels[rows])

    def goes_first(self, test: RankTest) -> Bools:
        """For each rank of the tested column, whether it takes the first branch."""
        column, first_ranks = test
        return to_mask(first_ranks, self.n_ranks[column])

    def route(self, plan: TreePlan) -> Iterator[tuple[RankTest | None, Ints]]:
        """Each node of the plan, with the rows that reach it."""
        pending = [np.arange(len(self))]
        for test in plan:
            rows = pending.pop()
            yield test, rows
            if test is not None:
                column, _ = test
                first = self.goes_first(test)[self.ranks[column, rows]]
                pending += (rows[~first], rows[first])


class ExampleIndex:
    """The rows of some examples, as bitsets.

    `with_rank[column][rank]` has the rows with that rank, and `with_label[label]` those with that label.

    For an ordered column, `below_rank[column][rank]` has the rows with a lower rank, so its last entry, at the missing
    rank, has all rows with a value. For a column of categories that list is empty.
    """

    def __init__(self, examples: RankedExamples) -> None:
        self.all_rows = (1 << len(examples)) - 1
        self.labels = examples.labels
        self.row_ranks: list[list[int]] = examples.ranks.T.tolist()
        self.with_label = _rows_by_value(examples.labels, int(examples.labels.max()) + 1)
        self.with_rank = [
            _rows_by_value(ranks, count) for ranks, count in zip(examples.ranks, examples.n_ranks, strict=True)
        ]
        self.below_rank = [
            list(accumulate(with_rank[:-1], or_, initial=0)) if is_ordered else []
            for with_rank, is_ordered in zip(self.with_rank, examples.is_ordered, strict=True)
        ]


def _rows_by_value(values: Ints, count: int) -> list[int]:
    return [to_bitset(values == value) for value in range(count)]
