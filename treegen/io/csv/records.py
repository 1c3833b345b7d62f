"""Delimited text record by record, with line numbers: for looking at the top of a file and for finding faults."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from treegen._util.errors import DataError
from treegen.data.schema import MAX_LINE_BYTES
from treegen.io.csv import parser as long_csv

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_QUOTED_OR_TAB = re.compile(r'("[^"]*")|\t')

_OPEN_QUOTE = 'a quote is not closed where its cell ends; close it, and double each " inside a quoted cell'
_TOO_LONG = f"a row is longer than the limit of {MAX_LINE_BYTES:,} bytes; shorten it, or close an open quote"


class CsvRecord(NamedTuple):
    """The cells of one line or, where a quoted cell holds line breaks, of several.

    `line` is the first of them, counted from 1. `end` is the offset in the text at which the next record starts.
    """

    cells: list[str]
    line: int
    end: int

    @property
    def filled(self) -> int:
        """The number of cells that are not blank."""
        return sum(map(bool, map(str.strip, self.cells)))


def records(origin: str, text: str, delimiter: str, start: int = 0, *, strict: bool = True) -> Iterator[CsvRecord]:
    """The records from offset `start`. Spaces beside a delimiter are padding, and a run of blanks is one delimiter.

    A row beyond the limit on length is an error. With `strict`, so is a misplaced quote.
    """
    head = text[:start]
    first_line = head.count("\n") + head.count("\r") - head.count("\r\n") + 1
    lines = _LineFeed(text, delimiter, start)
    reader = long_csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = first_line
    record_start = start
    try:
        for cells in reader:
            yield CsvRecord(cells, line, lines.end)
            line = first_line + reader.line_num
            record_start = lines.end
    except _LineTooLongError:
        raise DataError(f"{origin}, line {line}: {_TOO_LONG}") from None
    except long_csv.Error:
        problem = _TOO_LONG if _has_overlong_cell(text[record_start : lines.end], delimiter) else _OPEN_QUOTE
        raise DataError(f"{origin}, line {line}: {problem}") from None


def after_lines(text: str, count: int) -> int:
    """The offset at which `count` lines have passed."""
    end = 0
    for _, found in zip(range(count), _LINE.finditer(text), strict=False):
        end = found.end()
    return end


class _LineTooLongError(Exception):
    """A single line is beyond the limit for a row."""


class _LineFeed:
    """The lines of a text for the parser, less the padding that it would trip on. `end` is how far it has read."""

    def __init__(self, text: str, delimiter: str, start: int) -> None:
        self.text = text
        self.delimiter = delimiter
        self.end = start

    def __iter__(self) -> Iterator[str]:
        by_spaces = self.delimiter == " "
        if by_spaces:
            padding = re.compile(r"[ \t]+(?=[\r\n]|$)")  # at the end of a line
        else:
            padding = re.compile(f'(?<=") +(?={re.escape(self.delimiter)}|[\r\n]|$)')  # after a closing quote
        for found in _LINE.finditer(self.text, self.end):
            line = found[0]
            if len(line) > MAX_LINE_BYTES:
                raise _LineTooLongError
            self.end = found.end()
            if by_spaces and "\t" in line:
                line = _QUOTED_OR_TAB.sub(lambda each: each[1] or " ", line)
            yield padding.sub("", line) if by_spaces or '" ' in line else line


def _has_overlong_cell(record: str, delimiter: str) -> bool:
    """Whether the parser refuses this text for the length of a cell, and not for its quotes.

    It raises the same class of error for both, but when it is not strict it minds only the length.
    """
    try:
        list(long_csv.reader(_LineFeed(record, delimiter, 0), delimiter=delimiter, skipinitialspace=True))
    except long_csv.Error:
        return True
    return False
