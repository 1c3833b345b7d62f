"""A source's cells, before anything is decided about what they mean."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from treegen._util.arrays import Array, Bools, Floats, Ints
from treegen._util.errors import DataError, show
from treegen.data.location import Locator, row_number
from treegen.data.notes import Note
from treegen.data.schema import MAX_COLUMNS, MAX_ROWS
from treegen.data.text import Label, column_names, date_text, label_text, tidy


@dataclass(frozen=True, eq=False)
class Texts:
    """Cells by their distinct `values`; an empty cell is the value "".

    `originals` are the values as a frame held them. `declared` says that the source calls them categories.
    """

    codes: Ints
    values: list[str]
    originals: Sequence[Label] | None = None
    declared: bool = False

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.values))

    def head(self, rows: int) -> "Texts":
        used, codes = np.unique(self.codes[:rows], return_inverse=True)
        originals = self.originals and [self.originals[code] for code in used]
        return Texts(codes, [self.values[code] for code in used], originals, self.declared)

    def empty(self) -> Bools:
        return np.array([not value.strip() for value in self.values], np.bool_)[self.codes]

    def percentages(self) -> Bools:
        """The cells that have a percent sign."""
        return np.array(["%" in value or "\uff05" in value for value in self.values], np.bool_)[self.codes]

    def texts(self) -> "Texts":
        return self


@dataclass(frozen=True, eq=False)
class Numbers:
    """Cells that the source holds as numbers or, with `dates`, as days since 1970-01-01. NaN is an empty cell.

    With `percent`, each stands for so many percent.
    """

    values: Array
    dates: bool = False
    percent: bool = False

    def __len__(self) -> int:
        return len(self.values)

    def head(self, rows: int) -> "Numbers":
        return replace(self, values=self.values[:rows])

    def floats(self) -> Floats:
        return self.values.astype(np.float64, copy=False)

    def empty(self) -> Bools:
        return np.isnan(self.values)

    def percentages(self) -> Bools:
        return np.broadcast_to(self.percent, len(self))

    def texts(self) -> Texts:
        distinct = np.unique(self.values)
        originals = distinct.tolist()
        spell = date_text if self.dates else label_text
        values = [spell(value) if value == value else "" for value in originals]  # noqa: PLR0124
        return Texts(np.searchsorted(distinct, self.values), values, None if self.dates else originals)


Cells = Texts | Numbers


class Unread(Numbers):
    """In place of a column that nobody wants."""

    @classmethod
    def of(cls, rows: int) -> "Unread":
        return cls(np.broadcast_to(np.nan, rows))


def factorize(cells: Collection[Any]) -> tuple[Ints, list[Any]]:
    """Number the distinct cells in the order in which they appear, with no Python code run per cell."""
    numbers: dict[Any, int] = defaultdict(itertools.count().__next__)
    return np.fromiter(map(numbers.__getitem__, cells), np.int64, len(cells)), list(numbers)


_WIDE = 30


class Hints(NamedTuple):
    """What the caller knows. `names` may be in the header. Given the names and the first cells under them,
    `verbatim` picks the columns that must stay text even if they look like numbers. `decimal` is the mark that
    training met, for a file that shows none. If only some columns are `wanted`, the others need not be read.
    """

    names: Collection[str] = ()
    verbatim: Callable[[list[str], list[list[str]]], Iterable[int]] = lambda names, sample: ()
    decimal: str | None = None
    wanted: Collection[str] | None = None

    def unwanted(self, names: Sequence[str]) -> frozenset[int]:
        """The columns to leave unread, if that is most of a wide table."""
        if not self.wanted or len(names) <= 2 * len(self.wanted) + _WIDE:
            return frozenset()
        folded = {tidy(name).casefold() for name in self.wanted}
        return frozenset(position for position, name in enumerate(names) if position and name.casefold() not in folded)


@dataclass(frozen=True, eq=False)
class RawTable:
    """`locate` says where a row is in the source. `decimal` is the mark to assume where a column leaves it open.

    `from_file` tells text that someone typed or saved, which may need repair, from values that a program holds, which
    are taken as they are. Values that are `untyped` are all text, numbers too, as `csv.DictReader` gives them.
    """

    origin: str
    headings: list[str] | None
    cells: list[Cells]
    locate: Locator = row_number
    dialect: Mapping[str, str | int | bool] = field(default_factory=dict)
    notes: Sequence[Note] = ()
    decimal: str | None = None
    from_file: bool = True
    untyped: bool = False

    def __post_init__(self) -> None:
        check_size(self.origin, len(self), len(self.cells))

    def __len__(self) -> int:
        return len(self.cells[0]) if self.cells else 0

    @cached_property
    def names(self) -> list[str]:
        return column_names(self.headings or [""] * len(self.cells))

    def error(self, row: int, column: int, problem: str) -> DataError:
        return DataError(f"{self.origin}, {self.locate(row)}, column {show(self.names[column])}: {problem}")


def check_size(origin: str, rows: int, columns: int) -> None:
    for count, limit, noun in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > limit:
            raise DataError(f"{origin} has {count:,} {noun}, and the limit is {limit:,}; use a part of it")
