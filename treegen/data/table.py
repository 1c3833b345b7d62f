"""Labelled examples in typed columns."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen._util.scaling import unit_for
from treegen.data.read_report import ReadReport
from treegen.data.schema import Schema


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Examples to learn from or to score against, as returned by `treegen.read`.

    `values` has an array for each column of the schema. `labels` holds positions in `schema.classes` or, for
    regression, the numbers themselves. Rows with the same number in `groups` stay together in every split. In a
    table of `rules`, a missing value stands for every value. The columns that are `only_operands` serve formulas, and
    are not to be tested.
    """

    schema: Schema
    values: tuple[Array, ...]
    labels: Array
    weights: Floats | None = None
    groups: Ints | None = None
    read_report: ReadReport = field(default_factory=ReadReport)
    rules: bool = False
    only_operands: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<Table: {len(self):,} rows, {len(self.schema.inputs):,} inputs, target {self.schema.target!r}>"

    @property
    def origin(self) -> str:
        """The name of the source, for messages."""
        return self.read_report.origin

    def locate(self, row: int) -> str:
        """Where a row is in the source: `line 12`."""
        return self.read_report.locate(row)

    def take(self, rows: Array) -> Self:
        """The given rows, under the same schema."""
        return replace(
            self,
            values=tuple(column[rows] for column in self.values),
            labels=self.labels[rows],
            weights=None if self.weights is None else self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            read_report=replace(self.read_report, source_columns=(), rows=self.read_report.rows_after(len(self), rows)),
        )

    def unit_count(self) -> int:
        """How many rows, or groups of rows, a split can tell apart."""
        return len(self) if self.groups is None else len(np.unique(self.groups))

    def counted_rows(self) -> Self:
        """The table without its rows of weight zero."""
        return self if self.weights is None or self.weights.all() else self.take(self.weights > 0)

    def for_growth(self) -> Self:
        """The table as a tree is to see it, with nothing to test in `only_operands`."""
        values = list(self.values)
        for position in self.only_operands:
            values[position] = np.full(len(self), np.nan)
        return replace(self, values=tuple(values))

    def label_text(self, row: int) -> str:
        return self.schema.task.text(self.labels[row])

    def numbers_of(self, column: int | None) -> Floats:
        """The values of an input or, for None, of the target."""
        return self.labels if column is None else self.values[column]

    def row_weights(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    def relative_weights(self) -> Floats | None:
        """The weights in the same proportions, but under 1, so that products with them do not overflow."""
        return None if self.weights is None else self.weights / unit_for(self.weights)

    def total_weight(self) -> float:
        return len(self) if self.weights is None else float(self.weights.sum())

    def plain_answer(self) -> float:
        """The best answer without a test: the commonest class, or the mean."""
        return self.schema.task.best_constant(self.labels, self.relative_weights())

    def class_totals(self) -> Floats:
        """The weight of each class."""
        return np.bincount(self.labels, self.weights, len(self.schema.classes)).astype(np.float64)
