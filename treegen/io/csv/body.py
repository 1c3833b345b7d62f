"""Parses the rows under the header.

Text is *regular* if DuckDB's strict parser reads it rightly as it is. Other text goes through Python's parser first,
which is far slower, but repairs what it can and says on which line it cannot.
"""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from treegen._util.errors import DataError, counted
from treegen.data.location import FileLine
from treegen.io.csv.layout import CsvLayout
from treegen.io.csv.plan import ScanPlan
from treegen.io.csv.records import CsvRecord, after_lines, records
from treegen.io.csv.scan import scan
from treegen.io.duckdb_engine import local_file
from treegen.io.raw_table import Cells, Texts

#: Ctrl-Z, with which DOS programs end a file.
_END_OF_FILE = "\x1a"
#: A program that pads quotes does so throughout, so it shows within this many characters.
_PADDING_SAMPLE = 1 << 16


class CsvBody:
    """The rows of a text with a known layout. A blank line is no row, unless the table has a single column.

    `text` is the file's text less any blank lines and empty rows at its end. `empty_rows_at_end` counts the latter.
    """

    def __init__(self, origin: str, text: str, layout: CsvLayout) -> None:
        self.origin = origin
        self.layout = layout

        filler = " \t\r\n" + _END_OF_FILE + layout.delimiter
        end = len(text)
        while end > layout.body_start and text[end - 1] in filler:
            end -= 1
        rest_of_last_row, *lines_after = text[end:].splitlines(keepends=True) or [""]

        self._is_trimmed = end > layout.body_start and (bool(lines_after) or text.endswith(_END_OF_FILE))
        if self._is_trimmed:
            self.text = text[: end + len(rest_of_last_row.rstrip(_END_OF_FILE))]
            self.empty_rows_at_end = sum(layout.delimiter in line for line in lines_after)
        else:
            self.text = text
            self.empty_rows_at_end = 0

    def parse(self, path: Path | None, plan: ScanPlan) -> list[Cells]:
        """The columns. `path` is given if that file holds the text in UTF-8, which saves making a copy."""
        if self.layout.body_start >= len(self.text):
            return [Texts(np.zeros(0, np.int64), []) for _ in range(self.layout.width)]
        return self.parse_regular(path, plan) or self._parse_repaired(plan)

    def parse_regular(self, path: Path | None, plan: ScanPlan) -> list[Cells] | None:
        """The columns of the text as it is, read from `path` if possible. None says that it is not regular."""
        import duckdb

        if not self._may_be_regular():
            return None
        start = self.layout.body_start
        if path and self.is_whole_file:
            source = local_file(path, None)
            skip_lines = 1 if start else 0
        else:
            source = local_file(None, self.text[start:].encode())
            skip_lines = 0
        try:
            with source as file:
                return scan(plan, file, self.layout.delimiter, skip_lines=skip_lines)
        except duckdb.Error:
            return None

    @property
    def is_whole_file(self) -> bool:
        """Whether the file holds nothing but these rows and, at most, a header of one line."""
        start = self.layout.body_start
        if self._is_trimmed:
            return False
        if start == 0:
            return True
        header_is_first_line = self.layout.headings is not None and start == after_lines(self.text, 1)
        return header_is_first_line and self.text.count('"', 0, start) % 2 == 0

    def locate(self, row: int) -> FileLine:
        """The line on which a row starts. This parses the text up to there, so it is for messages only."""
        return FileLine(next(islice(self._rows(), row, None)).line)

    def _may_be_regular(self) -> bool:
        """False for what DuckDB would read otherwise than `_rows` does, without an error."""
        delimiter = self.layout.delimiter
        if delimiter == " " or not delimiter.isascii() or self.layout.width == 1:
            return False
        start = self.layout.body_start
        padded_quote = f'(?:^|{re.escape(delimiter)}) +"'
        return not re.search(padded_quote, self.text[start : start + _PADDING_SAMPLE], re.MULTILINE)

    def _parse_repaired(self, plan: ScanPlan) -> list[Cells]:
        """Write the rows out as regular CSV, and parse that, so that DuckDB converts the numbers of every file."""
        import duckdb

        repaired = io.StringIO()
        csv.writer(repaired, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(row.cells for row in self._rows())
        try:
            with local_file(None, repaired.getvalue().encode()) as file:
                return scan(plan, file, ",", skip_lines=0, line_feeds=True)
        except duckdb.Error as error:
            raise DataError(f"{self.origin} cannot be parsed: {str(error).splitlines()[0]}") from None

    def _rows(self) -> Iterator[CsvRecord]:
        """Each row with exactly the table's width, or an error that says where it is not."""
        width = self.layout.width
        delimiter = self.layout.delimiter
        for record in records(self.origin, self.text, delimiter, self.layout.body_start):
            cells = record.cells
            if len(cells) == width:
                yield record
            elif width == 1:
                yield record._replace(cells=[delimiter.join(cells)])
            elif not record.filled and len(cells) < 2:
                continue  # a blank line
            elif not record.filled or (len(cells) >= self.layout.used_width and not "".join(cells[width:]).strip()):
                yield record._replace(cells=(cells + [""] * width)[:width])  # only blank cells are added or dropped
            else:
                raise self._width_error(record)

    def _width_error(self, record: CsvRecord) -> DataError:
        expected = "the header has" if self.layout.headings else "the other rows have"
        if len(record.cells) > self.layout.width:
            remedy = "quote any cell that holds the separator"
        else:
            remedy = "complete or delete the line"
        return DataError(
            f"{self.origin}, line {record.line}: {counted(len(record.cells), 'field')}, but {expected} "
            f"{self.layout.used_width}; {remedy}, or set the separator with --delimiter"
        )
