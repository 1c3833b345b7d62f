"""What the reader of delimited text decided that a user should hear of."""

from dataclasses import dataclass

from treegen._util.errors import counted
from treegen.data.notes import Note


@dataclass(frozen=True)
class TitleSkipped(Note):
    """The lines from `first` to `last` stand above the table."""

    first: int
    last: int

    def __str__(self) -> str:
        lines = f"line {self.first}" if self.first == self.last else f"lines {self.first} to {self.last}"
        return f"took {lines} for a title, not for data (--skip 0 keeps every line)"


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
