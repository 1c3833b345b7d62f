"""The record of how a file was read, for the summary and for `treegen inspect`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from treegen._util.arrays import Array, Ints
from treegen.data.column import Column


def row_number(row: int) -> str:
    return f"row {row + 1:,}"


@dataclass(frozen=True, eq=False)
class SourceColumn:
    """One column of the source. `left_out` says why the tree may not test it, and is empty if it may."""

    column: Column
    values: Array
    left_out: str = ""


@dataclass(frozen=True, eq=False)
class ReadReport:
    """`notes` are the decisions that a user should hear of; `in_time_order` marks a log.

    `locator` says where a row of the source is. `rows` are the source's rows that the table has, unless it has all.
    `condition` is the error for a cell such as `<18`, should the rows be taken for a specification.
    """

    origin: str = "the data"
    stem: str = "model"
    dialect: Mapping[str, str | int | bool] = field(default_factory=dict)
    source_columns: tuple[SourceColumn, ...] = ()
    notes: tuple[str, ...] = ()
    in_time_order: bool = False
    locator: Callable[[int], str] = row_number
    rows: Ints | None = None
    condition: str = ""

    def locate(self, row: int) -> str:
        """Where a row of the table is in the source: `line 12`."""
        return self.locator(row if self.rows is None else int(self.rows[row]))

    def rows_after(self, count: int, taken: Array) -> Ints:
        """`rows`, once these have been taken from a table of `count`."""
        return np.asarray((np.arange(count) if self.rows is None else self.rows)[taken])
