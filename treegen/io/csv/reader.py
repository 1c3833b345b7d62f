"""CSV and its relatives. Regular text goes straight to DuckDB; the rest is tidied first, or refused."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from treegen._util.errors import DataError, counted
from treegen._util.memory import capacity, require_memory
from treegen.data.location import FileLine, Location, Locator, row_number
from treegen.data.notes import Note
from treegen.data.schema import MAX_ROWS
from treegen.data.text import MISSING_WORDS, PLAIN, column_names, tidy
from treegen.io.csv.dialect import DELIMITERS, Dialect, find_dialect
from treegen.io.csv.notes import EmptyRowsAtEnd, NoHeaderFound, TitleSkipped
from treegen.io.csv.records import Record, after_lines, records
from treegen.io.csv.scan import Scan
from treegen.io.csv.tail_scan import JOINED_DIGITS, TailScan
from treegen.io.duckdb_engine import local_file
from treegen.io.infer.numbers import evident_marks
from treegen.io.raw_table import Cells, Hints, RawTable, Texts, Unread
from treegen.options import Parsing

_LONG_COLUMN, _FEW_VALUES = 200_000, 8  # the first is in bytes
_TOP = 1 << 16  # characters in which to look for habits that hold for a whole file


def read_delimited(origin: str, text: str, path: Path | None, parsing: Parsing, hints: Hints) -> RawTable:
    """`path` is given if that file holds `text` in UTF-8, which saves making a copy."""
    dialect = find_dialect(origin, text, parsing, hints.names)
    _check_room(origin, text, dialect, len(text))
    body, (scan, decimal) = _Body(origin, text, dialect), _plan(text, len(text), dialect, parsing, hints)
    return _sheet(
        origin, dialect, body.parse(path, scan), body.locate, _notes(dialect, parsing, body.empty_at_end), decimal
    )


def read_regular(origin: str, top: str, rest: TailScan, parsing: Parsing, hints: Hints) -> RawTable | None:
    """The same for a file of which only the `top` is in memory, or None unless it can be parsed just as it is saved."""
    try:
        dialect = find_dialect(origin, top, parsing, hints.names)
    except DataError:
        return None
    if not dialect.sample[0] or dialect.body >= len(top):
        return None
    _check_room(origin, top, dialect, rest.size)
    body, (scan, decimal) = _Body(origin, top + rest.tail, dialect), _plan(top, rest.size, dialect, parsing, hints)
    cells = (
        body.parse_regular(rest.path, replace(scan, doubtful=scan.doubtful or rest.joins_digits))
        if body.as_saved
        else None
    )
    locate = partial(_locate_on_disk, origin, rest.path, dialect)
    return _sheet(origin, dialect, cells, locate, _notes(dialect, parsing, 0), decimal) if cells else None


def _locate_on_disk(origin: str, path: Path, dialect: Dialect, row: int) -> Location:
    """Lines take the whole text to count. Where that cannot be had, the row's number must do."""
    with suppress(OSError, ValueError, MemoryError, StopIteration):
        if 3 * path.stat().st_size < capacity():
            return _Body(origin, path.read_bytes().decode("utf-8-sig"), dialect).locate(row)
    return row_number(row)


def _check_room(origin: str, text: str, dialect: Dialect, size: int) -> None:
    """Refuse a table whose rows, going by the length of the first ones, are far too many."""
    sample = text[dialect.body : dialect.body + 16 * _TOP]
    rows = size * sample.count("\n") // (len(sample.encode()) + 1)
    require_memory(8 * rows * dialect.width, f"reading {origin}", "use fewer rows or columns")
    if rows > 2 * MAX_ROWS:
        raise DataError(f"{origin} has about {rows:,} rows, and the limit is {MAX_ROWS:,}; use a part of it")


def _plan(text: str, size: int, dialect: Dialect, parsing: Parsing, hints: Hints) -> tuple[Scan, str | None]:
    """How to scan the rows of a file of this `size`, and the decimal mark that the file shows."""
    marks = {mark for column in dialect.sample for mark in evident_marks(column[:50])}
    decimal = parsing.decimal or (next(iter(marks)) if len(marks) == 1 else None if marks else hints.decimal)
    # Without evidence, 1.234 is a fraction, except between semicolons, which point to a land of decimal commas.
    plain = decimal or ("comma" if dialect.delimiter == ";" or marks else "point")
    names = column_names(dialect.headings or [""] * dialect.used)
    verbatim, in_doubt = set(hints.verbatim(names, dialect.sample)), plain == "comma" and not decimal
    unwanted = hints.unwanted(names)
    numeric = frozenset(
        position
        for position, column in enumerate(dialect.sample)
        if position not in verbatim
        and position not in unwanted
        and all(cell in MISSING_WORDS or PLAIN[plain].fullmatch(cell) for cell in column)
        and not (in_doubt and "," in "".join(column))
    )
    gappy = frozenset(
        position for position in numeric if not MISSING_WORDS.isdisjoint(filter(None, dialect.sample[position]))
    )
    doubtful = text.find("_", dialect.body) >= 0 and bool(re.compile(JOINED_DIGITS).search(text, dialect.body))
    usual = {
        position: values
        for position, column in enumerate(dialect.sample if size > _LONG_COLUMN * dialect.width else ())
        if position not in numeric and position not in unwanted
        if 0 < len(values := list(dict.fromkeys(filter(None, column)))) <= _FEW_VALUES
    }
    return Scan(dialect.width, numeric, gappy, plain, doubtful, unwanted, usual), decimal


def _sheet(
    origin: str,
    dialect: Dialect,
    cells: list[Cells],
    locate: Locator,
    notes: Iterator[Note],
    decimal: str | None,
) -> RawTable:
    for spare in cells[dialect.used :]:
        if len(rows := np.flatnonzero(~spare.empty())):
            raise DataError(f"{origin}, {locate(rows[0])}: a value lies beyond the last named column; name its column")
    sheet = RawTable(
        origin,
        dialect.headings,
        cells[: dialect.used],
        locate,
        {
            "delimiter": DELIMITERS.get(dialect.delimiter, dialect.delimiter),
            "header": dialect.headings is not None,
            "title_rows": len(dialect.titles),
            "row_names": dialect.row_names,
        },
        list(notes),
        decimal,
    )
    _refuse_second_header(sheet)
    return sheet


def _notes(dialect: Dialect, parsing: Parsing, empty_at_end: int) -> Iterator[Note]:
    if titles := dialect.titles:
        yield TitleSkipped(titles[0], titles[-1])
    if dialect.headings is None and parsing.header is None:
        yield NoHeaderFound()
    if empty_at_end:
        yield EmptyRowsAtEnd(empty_at_end)


def _refuse_second_header(sheet: RawTable) -> None:
    if not sheet.headings or len(sheet.cells) < 2:
        return
    repeats = np.ones(len(sheet), np.bool_)
    for heading, cells in zip(sheet.headings, sheet.cells, strict=True):
        if isinstance(cells, Unread):
            continue
        if not isinstance(cells, Texts) or not repeats.any():
            return
        repeats &= np.array([tidy(value) == tidy(heading) for value in cells.values])[cells.codes]
    if repeats.any():
        raise DataError(
            f"{sheet.origin}, {sheet.locate(int(repeats.argmax()))}: the header stands here again; delete it"
        )


class _Body:
    """The rows under the header. A blank line is no row, unless the table has a single column."""

    def __init__(self, origin: str, text: str, dialect: Dialect) -> None:
        self.origin, self.dialect = origin, dialect
        end, fillers = len(text), " \t\r\n\x1a" + dialect.delimiter
        while end > dialect.body and text[end - 1] in fillers:
            end -= 1
        tail = text[end:].splitlines(keepends=True)
        self.cut_short = end > dialect.body and (len(tail) > 1 or text.endswith("\x1a"))
        self.empty_at_end = sum(dialect.delimiter in line for line in tail[1:]) if self.cut_short else 0
        self.text = text[: end + len("".join(tail[:1]).rstrip("\x1a"))] if self.cut_short else text

    def rows(self) -> Iterator[Record]:
        """Each row with exactly the table's width, or an error that says where it is not."""
        width, delimiter = self.dialect.width, self.dialect.delimiter
        for record in records(self.origin, self.text, delimiter, self.dialect.body):
            cells = record.cells
            if len(cells) == width:
                yield record
            elif width == 1:
                yield record._replace(cells=[delimiter.join(cells)])
            elif not record.filled and len(cells) < 2:
                continue
            elif not record.filled or (len(cells) >= self.dialect.used and not "".join(cells[width:]).strip()):
                yield record._replace(cells=(cells + [""] * width)[:width])
            else:
                model = "the header has" if self.dialect.headings else "the other rows have"
                remedy = (
                    "quote any cell that holds the separator" if len(cells) > width else "complete or delete the line"
                )
                raise DataError(
                    f"{self.origin}, line {record.line}: {counted(len(cells), 'field')}, but {model} "
                    f"{self.dialect.used}; {remedy}, or set the separator with --delimiter"
                )

    def locate(self, row: int) -> Location:
        return FileLine(next(islice(self.rows(), row, None)).line)

    @property
    def as_saved(self) -> bool:
        """Whether the text holds nothing but its rows and a header of one line."""
        dialect, start = self.dialect, self.dialect.body
        headed = start == after_lines(self.text, 1) and dialect.headings is not None
        return not self.cut_short and (headed or not start) and self.text.count('"', 0, start) % 2 == 0

    def parse_regular(self, path: Path | None, scan: Scan) -> list[Cells] | None:
        """Parse the text as it is, from its `path` if possible. None says that it is not regular."""
        import duckdb

        text, dialect, direct = self.text, self.dialect, bool(path and self.as_saved)
        top = text[dialect.body : dialect.body + _TOP]
        if (
            dialect.delimiter == " "
            or not dialect.delimiter.isascii()
            or dialect.width == 1
            or _pads_quotes(top, dialect)
        ):
            return None
        try:
            with local_file(path, None if direct else text[dialect.body :].encode()) as file:
                return scan.run(file, dialect.delimiter, int(direct and dialect.body > 0))
        except duckdb.Error:
            return None

    def parse(self, path: Path | None, scan: Scan) -> list[Cells]:
        """What is not regular goes through `rows`, which tidies it or finds the fault."""
        import duckdb

        if self.dialect.body >= len(self.text):
            return [Texts(np.zeros(0, np.int64), []) for _ in range(self.dialect.width)]
        if cells := self.parse_regular(path, scan):
            return cells
        tidied = io.StringIO()
        csv.writer(tidied, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(row.cells for row in self.rows())
        try:
            with local_file(None, tidied.getvalue().encode()) as file:
                return scan.run(file, ",", 0)
        except duckdb.Error as error:
            raise DataError(f"{self.origin} cannot be parsed: {str(error).splitlines()[0]}") from None


def _pads_quotes(top: str, dialect: Dialect) -> bool:
    return bool(re.search(f'(?:^|{re.escape(dialect.delimiter)}) +"', top, re.MULTILINE))
