"""The record of how a file was read, for the summary and for `treegen inspect`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from treegen._util.arrays import Array, Ints
from treegen._util.errors import DataError, show
from treegen.data.column import Column
from treegen.data.location import Location, Locator, row_number
from treegen.data.notes import Note


class LeftOut(Enum):
    """Why a column of the source is not an input. The value is the reason as it is shown."""

    TARGET = "the target"
    WEIGHT = "the weight"
    GROUP = "the group"
    IGNORED = "--ignore"
    NOT_IN_ONLY = "not in --only"
    OPERAND = "only in a formula"
    EMPTY = "empty"
    TIMESTAMP = "the timestamp of a log"
    ROW_NAMES = "an identifier: row names"
    UNIQUE_TEXT = "an identifier: text that seldom repeats"
    UNIQUE_INTEGERS = "an identifier: unique whole numbers"
    CLOCK = "the clock of a log"
    INDEX = "an identifier: the index of a frame"
    IDS = "an identifier: ids"
    NAMES = "an identifier: people's names"
    EMAIL_ADDRESSES = "an identifier: e-mail addresses"
    RULE_REMARK = "an identifier: it names or describes the rules"

    def __str__(self) -> str:
        return self.value

    @property
    def is_identifier(self) -> bool:
        """Whether the column seems to tell the rows apart. That is the reader's guess, which `--keep` overrules."""
        return self not in (
            LeftOut.TARGET,
            LeftOut.WEIGHT,
            LeftOut.GROUP,
            LeftOut.IGNORED,
            LeftOut.NOT_IN_ONLY,
            LeftOut.OPERAND,
            LeftOut.EMPTY,
        )

    @property
    def names_entities(self) -> bool:
        """Whether rows that share a value are about one person or thing, and so belong in one fold."""
        return self in (LeftOut.IDS, LeftOut.NAMES, LeftOut.EMAIL_ADDRESSES, LeftOut.UNIQUE_TEXT)


@dataclass(frozen=True, eq=False)
class SourceColumn:
    """One column of the source. `left_out` says why the tree may not test it, and is None if it may."""

    column: Column
    values: Array
    left_out: LeftOut | None = None

    @property
    def is_input(self) -> bool:
        return self.left_out is None

    @property
    def is_in_schema(self) -> bool:
        return self.left_out in (None, LeftOut.OPERAND)

    @property
    def is_identifier(self) -> bool:
        """Whether the column is left out because it seems to tell the rows apart."""
        return self.left_out is not None and self.left_out.is_identifier


@dataclass(frozen=True)
class ConditionCell:
    """A cell such as `<18` or `18-65`. As a category, it would give an exact program that no number matches."""

    origin: str
    location: Location
    column: str
    text: str

    def error(self) -> DataError:
        """The error to raise where the rows are to be honoured exactly."""
        return DataError(
            f"{self.origin}, {self.location}, column {show(self.column)}: {show(self.text)} looks like a range or a "
            "comparison, but a rule can only name exact values; "
            f"write those, or give --category {show(self.column)} if inputs are such text"
        )


@dataclass(frozen=True, eq=False)
class ReadReport:
    """What the reader found and decided, apart from the values of the table."""

    #: The name of the source, for messages.
    origin: str = "the data"
    #: The file's name without its folder and suffixes, which is the default name of the model.
    stem: str = "model"
    #: The format of the source, as `treegen inspect` shows it.
    source_facts: Mapping[str, str | int | bool] = field(default_factory=dict)
    #: Every column of the source in order, whether it is an input or not.
    source_columns: tuple[SourceColumn, ...] = ()
    notes: tuple[Note, ...] = ()
    #: Whether a column of dates rises or falls from row to row, as in a log.
    in_time_order: bool = False
    #: Says where a row of the source is.
    locator: Locator = row_number
    #: The rows of the source that the table has, unless it has them all.
    rows: Ints | None = None
    #: The first cell that looks like a range, in a table of examples that is small enough to have been typed as rules.
    condition: ConditionCell | None = None

    def locate(self, row: int) -> str:
        """Where a row of the table is in the source: `line 12`."""
        return str(self.locator(row if self.rows is None else int(self.rows[row])))

    def rows_after(self, count: int, taken: Array) -> Ints:
        """`rows`, once these have been taken from a table of `count`."""
        return np.asarray((np.arange(count) if self.rows is None else self.rows)[taken])
