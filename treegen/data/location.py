"""Where a row is in its source. A location is a value, and `str` puts it into words for a message."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Location(ABC):
    """`number` counts from 1. The subclass says what it counts."""

    number: int

    @abstractmethod
    def __str__(self) -> str:
        """Such as `line 12`."""


class FileLine(Location):
    """The line of a text file on which a row starts."""

    def __str__(self) -> str:
        return f"line {self.number}"


class SheetRow(Location):
    """A row of a worksheet, as a spreadsheet program numbers it."""

    def __str__(self) -> str:
        return f"row {self.number}"


class DataRow(Location):
    """A row's place among the rows of data, for a source that offers nothing better."""

    def __str__(self) -> str:
        return f"row {self.number:,}"


@dataclass(frozen=True)
class PlaceInFile(Location):
    """A `place` in one of the several files that a table was read from."""

    file: str
    place: Location

    def __str__(self) -> str:
        return f"{self.place} of {self.file}"


#: Gives the location of a row, from its position in a table.
Locator = Callable[[int], Location]


def row_number(row: int) -> Location:
    """The `Locator` that needs no source."""
    return DataRow(row + 1)
