"""A source's cells, before anything is decided about what they mean."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from treegen._util.arrays import Array, Bools, Floats, Ints
from treegen._util.errors import DataError, show
from treegen.data.column import COLUMN_TYPES, Kind
from treegen.data.location import Location, Locator, row_number
from treegen.data.notes import Note
from treegen.data.schema import MAX_COLUMNS, MAX_ROWS
from treegen.data.text import Label, column_names, folded_name, label_text

#: Leaving columns unread has a cost of its own, which pays off once they outnumber the wanted ones by more than this.
_UNREAD_MARGIN = 30


@dataclass(frozen=True, eq=False)
class Texts:
    """A column of text: the cell of a row is `values[codes[row]]`, and an empty cell is "".

    `originals` are the values as a frame held them. `declared` says that the source calls them categories. If it
    also calls them ordered, `order` gives them all, from the lowest.
    """

    codes: Ints
    values: list[str]
    originals: Sequence[Label] | None = None
    declared: bool = False
    order: Callable[[], Sequence[str]] | None = None

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def counts(self) -> Ints:
        """The number of cells with each value."""
        return np.bincount(self.codes, minlength=len(self.values))

    def take(self, rows: Array) -> "Texts":
        """The cells of these rows, with only the values that occur in them."""
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        values = [self.values[code] for code in used]
        originals = [self.originals[code] for code in used] if self.originals else self.originals
        return replace(self, codes=codes, values=values, originals=originals)

    def empty(self) -> Bools:
        """The cells that are blank."""
        return np.array([not value.strip() for value in self.values], np.bool_)[self.codes]

    def percentages(self) -> Bools:
        """The cells that have a percent sign."""
        return np.array(["%" in value or "\uff05" in value for value in self.values], np.bool_)[self.codes]

    def texts(self) -> "Texts":
        return self


@dataclass(frozen=True, eq=False)
class Numbers:
    """Cells that the source holds as numbers, dates or durations, with the values of that `kind` of column.

    NaN is an empty cell. With `percent`, each stands for so many percent. `ticks` are the figures in which a file
    stores its durations.
    """

    values: Array
    kind: Kind = "number"
    percent: bool = False
    ticks: Floats | None = None

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Array) -> "Numbers":
        return replace(self, values=self.values[rows], ticks=None if self.ticks is None else self.ticks[rows])

    def floats(self) -> Floats:
        return self.values.astype(np.float64, copy=False)

    def empty(self) -> Bools:
        return np.isnan(self.values)

    def percentages(self) -> Bools:
        return np.broadcast_to(self.percent, len(self))

    def texts(self) -> Texts:
        """The cells as they would be written in a file."""
        distinct = np.unique(self.values)
        originals = distinct.tolist()
        spell = label_text if self.kind == "number" else COLUMN_TYPES[self.kind]("").show
        values = ["" if math.isnan(value) else spell(value) for value in originals]
        return Texts(np.searchsorted(distinct, self.values), values, originals if self.kind == "number" else None)


#: One column of a source. The two classes have the same methods for what does not depend on the type.
Cells = Texts | Numbers


class Unread(Numbers):
    """Stands in for a column that was not wanted. Its cells are all empty, and take no memory."""

    @classmethod
    def of(cls, rows: int) -> "Unread":
        return cls(np.broadcast_to(np.nan, rows))


def factorize(cells: Collection[Any]) -> tuple[Ints, list[Any]]:
    """Number the distinct cells in the order in which they appear, with no Python code run per cell."""
    numbers: dict[Any, int] = defaultdict(itertools.count().__next__)
    return np.fromiter(map(numbers.__getitem__, cells), np.int64, len(cells)), list(numbers)


class Hints(NamedTuple):
    """What the caller knows of a source before it is read."""

    #: Names that may be in the header.
    names: Collection[str] = ()
    #: Given the column names and the first cells of each column, the positions of those that must stay text even if
    #: they look like numbers.
    verbatim: Callable[[list[str], list[list[str]]], Iterable[int]] = lambda names, sample: ()
    #: The decimal mark that training met, for a file that shows none.
    decimal: str | None = None
    #: The words that meant a missing value in training.
    missing: Collection[str] = ()
    #: Whether a cell is a category or a class of the model. A row that has one is an example.
    is_known_value: Callable[[str], bool] = lambda cell: False
    #: The name of the target, if the user or the model gives one.
    target: str | None = None
    #: The header of the first of several files. A row just like it is the header of this one.
    first_header: Sequence[str] = ()
    #: The only columns that are needed, or None for all.
    wanted: Collection[str] | None = None

    def unwanted(self, names: Sequence[str]) -> frozenset[int]:
        """The columns to leave unread, if that is most of a wide table. The first column is always read."""
        if not self.wanted or len(names) <= 2 * len(self.wanted) + _UNREAD_MARGIN:
            return frozenset()
        folded = set(map(folded_name, self.wanted))
        return frozenset(
            position for position, name in enumerate(names) if position and folded_name(name) not in folded
        )


@dataclass(frozen=True, eq=False)
class RawTable:
    """What every format is read into: equally long columns of cells, within the limits on a table's size."""

    #: The name of the source, for messages.
    origin: str
    #: The header as the source has it, or None if it has none.
    headings: list[str] | None
    cells: list[Cells]
    #: Says where a row is in the source.
    locate: Locator = row_number
    #: Facts about the source, such as its format and delimiter, as `treegen inspect` shows them.
    source_facts: Mapping[str, str | int | bool] = field(default_factory=dict)
    notes: Sequence[Note] = ()
    #: The decimal mark to assume where a column leaves it open.
    decimal: str | None = None
    #: True for what someone typed or saved, which may need repair. Values that a program holds are taken as they are.
    from_file: bool = True
    #: Whether the values that a program holds are all text, numbers too, as `csv.DictReader` gives them.
    untyped: bool = False
    #: The positions of the columns that the source declares to be the index of a pandas frame.
    index: frozenset[int] = frozenset()

    def __post_init__(self) -> None:
        check_size(self.origin, len(self), len(self.cells))

    def __len__(self) -> int:
        return len(self.cells[0]) if self.cells else 0

    @cached_property
    def names(self) -> list[str]:
        """A distinct name for each column, made up where the header has none."""
        return column_names(self.headings or [""] * len(self.cells))

    def take(self, rows: Ints) -> "RawTable":
        """These rows, which keep their places in the source."""
        cells = [column.take(rows) for column in self.cells]
        return replace(self, cells=cells, locate=partial(_locate_among, self.locate, rows))

    def error(self, row: int, column: int, problem: str) -> DataError:
        """An error that says which cell has the `problem`."""
        return DataError(f"{self.origin}, {self.locate(row)}, column {show(self.names[column])}: {problem}")


def _locate_among(locate: Locator, rows: Ints, row: int) -> Location:
    return locate(int(rows[row]))


def check_size(origin: str, rows: int, columns: int) -> None:
    """Refuse a table that is beyond the limits."""
    for count, limit, noun in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > limit:
            raise DataError(f"{origin} has {count:,} {noun}, and the limit is {limit:,}; use a part of it")
