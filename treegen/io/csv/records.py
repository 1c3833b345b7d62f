"""Delimited text record by record, with line numbers: for looking at the top of a file and for finding faults."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from treegen._util.errors import DataError
from treegen.data.schema import MAX_LINE_BYTES
from treegen.io.csv import parser as long_csv

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class Record(NamedTuple):
    """`line` counts from 1, and `end` is where the next record starts in the text."""

    cells: list[str]
    line: int
    end: int

    @property
    def filled(self) -> int:
        return sum(map(bool, map(str.strip, self.cells)))


def records(origin: str, text: str, delimiter: str, start: int = 0, *, strict: bool = True) -> Iterator[Record]:
    """The records from offset `start`. Spaces beside a separator are padding; a space separates in runs."""
    head = text[:start]
    lines_before = head.count("\n") + head.count("\r") - head.count("\r\n")
    padding = re.compile(f'(?<=") +(?={re.escape(delimiter)}|[\r\n]|$)' if delimiter != " " else r"[ \t]+(?=[\r\n]|$)")
    end, line = start, lines_before + 1

    def lines() -> Iterator[str]:
        nonlocal end
        for found in _LINE.finditer(text, start):
            if found.end() - found.start() > MAX_LINE_BYTES:
                raise long_csv.Error("limit")
            end = found.end()
            yield padding.sub("", found[0]) if delimiter == " " or '" ' in found[0] else found[0]

    reader = long_csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=strict)
    try:
        for cells in reader:
            yield Record(cells, line, end)
            line = lines_before + reader.line_num + 1
    except long_csv.Error as error:
        problem = 'a quote is not closed where its cell ends; close it, and double each " inside a quoted cell'
        if "limit" in str(error):
            problem = f"a row is longer than the limit of {MAX_LINE_BYTES:,} bytes; shorten it, or close an open quote"
        raise DataError(f"{origin}, line {line}: {problem}") from None


def after_lines(text: str, count: int) -> int:
    """The offset at which `count` lines have passed."""
    end = 0
    for _, found in zip(range(count), _LINE.finditer(text), strict=False):
        end = found.end()
    return end
