"""What the reader of delimited text decided that a user should hear of."""

from dataclasses import dataclass

from treegen._util.errors import counted, show
from treegen.data.notes import Note


@dataclass(frozen=True)
class TitleSkipped(Note):
    """The lines from `first` to `last` stand above the table."""

    first: int
    last: int

    def __str__(self) -> str:
        return f"took {_lines(self.first, self.last)} for a title, not for data (--skip 0 keeps every line)"


@dataclass(frozen=True)
class SubheaderSkipped(Note):
    """The lines from `first` to `last` hold units or questions."""

    first: int
    last: int

    def __str__(self) -> str:
        return f"took {_lines(self.first, self.last)} for more of the header, not for data (--skip 0 keeps every line)"


@dataclass(frozen=True)
class FooterSkipped(Note):
    """The last lines, of which `cell` is the start, are notes."""

    cell: str

    def __str__(self) -> str:
        return f"took the end, from {show(self.cell)}, for notes, not for data (--skip 0 keeps every line)"


@dataclass(frozen=True)
class HeaderHasLabel(Note):
    """The first row was taken for the header, although it could be an example."""

    def __str__(self) -> str:
        return "took the first row for the header, though a name in it is also a value (--no-header makes it data)"


@dataclass(frozen=True)
class TimePrefixRemoved(Note):
    """Lines start with the time at which a terminal received them, such as `example`."""

    example: str

    def __str__(self) -> str:
        return f"passed over the terminal's time at the start of each line, such as {show(self.example)}"


@dataclass(frozen=True)
class BracketsRemoved(Note):
    """Lines are lists or tuples as Python prints them."""

    def __str__(self) -> str:
        return "read each line as a printed list"


@dataclass(frozen=True)
class NoHeaderFound(Note):
    """The first row looks like an example, and no option says otherwise."""

    def __str__(self) -> str:
        return "found no header, so the columns are column1, column2, ... (--header says that there is one)"


@dataclass(frozen=True)
class EmptyRowsAtEnd(Note):
    """The last `rows` hold nothing but delimiters."""

    rows: int

    def __str__(self) -> str:
        return f"passed over {counted(self.rows, 'empty row')} at the end"


def _lines(first: int, last: int) -> str:
    return f"line {first}" if first == last else f"lines {first} to {last}"
