"""Excel and OpenDocument workbooks, through python-calamine.

A sheet has titles, blank rows and numbers typed as text, just as a CSV file does. So it is written out as CSV and read
as such, and a sheet gives the same table as the file that would be exported from it.
"""

import csv
import io
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, time
from functools import partial
from typing import Any

from treegen._util.errors import DataError, require, show, suggestion
from treegen.data.location import Locator, SheetRow
from treegen.data.notes import Note
from treegen.data.text import folded_name, number_text
from treegen.io.csv.reader import read_delimited
from treegen.io.csv.records import records
from treegen.io.file import File
from treegen.io.raw_table import Hints, RawTable
from treegen.options import Parsing

#: The start of an .xlsx or .ods file.
_ZIP_MAGIC = b"PK\x03\x04"
#: The start of an .xls file.
_OLE_MAGIC = b"\xd0\xcf\x11\xe0"

#: The names that people give to a sheet that describes the data.
_NOTES_NAME = re.compile(
    r"\W*(?:read ?me|notes?|info|about|cover|instructions?|contents|legend|overview|hinweise|说明)(?: sheet| page)?\W*"
    r"|.*(?:dictionary|code ?book|metadata).*",
    re.IGNORECASE,
)
#: The header of a list of columns.
_DICTIONARY_HEADER = re.compile(r"(?:column|variable|field|attribute|feature)\b.*\b(?:description|meaning|definition)")
#: So many rows show whether a sheet holds a table.
_TRIAL_ROWS = 100

#: The cells of a sheet. An empty one is "".
Rows = list[list[object]]


@dataclass(frozen=True)
class SheetChosen(Note):
    """The workbook has several sheets, and no option names one."""

    name: str

    def __str__(self) -> str:
        return f"read sheet {show(self.name)}; --sheet chooses another"


def is_workbook(file: File) -> bool:
    return file.top.startswith((_ZIP_MAGIC, _OLE_MAGIC))


def read_workbook(file: File, parsing: Parsing, hints: Hints) -> RawTable:
    """The cells of the sheet that the options name, or else of the first that is visible and holds a table."""
    origin = file.origin
    content = file.content()
    calamine = require("python_calamine", "xlsx", f"reading {origin}")
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        if not book.sheet_names:
            raise calamine.CalamineError("it has no sheet")
        if parsing.sheet is None:
            name, rows = _data_sheet(book, calamine.SheetVisibleEnum.Visible, hints)
        else:
            name = _named_sheet(origin, book.sheet_names, parsing.sheet)
            rows = _rows(book, name)
        if any("" in row for row in rows):  # finding merged cells reads the sheet again
            with suppress(calamine.CalamineError):  # it cannot find them in .ods
                _fill_merged(rows, book.get_sheet_by_name(name, load_merged_cells=True).merged_cell_ranges or [])
    except BaseException as error:
        # A panic of the Rust library is no `Exception`, and its class cannot be imported.
        if not isinstance(error, calamine.CalamineError) and type(error).__name__ != "PanicException":
            raise
        raise DataError(
            f"{origin} is not a readable workbook ({error}); unpack it, or save it as .xlsx or CSV"
        ) from None

    text = _as_csv(rows, parsing.decimal)
    # The decimal mark that training met does not apply to numbers that were written out here.
    raw = read_delimited(origin, text, None, replace(parsing, delimiter=","), hints._replace(decimal=None))

    notes = list(raw.notes)
    if parsing.sheet is None and len(book.sheet_names) > 1:
        notes.insert(0, SheetChosen(name))
    facts = {"sheet": name, **raw.source_facts}
    del facts["delimiter"]
    return replace(raw, locate=partial(_locate_in_sheet, origin, text, raw.locate), source_facts=facts, notes=notes)


def _rows(book: Any, name: str) -> Rows:
    rows: Rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
    return rows


def _data_sheet(book: Any, visible: object, hints: Hints) -> tuple[str, Rows]:
    """The first visible sheet that is not one of notes or, if all are, the first that has cells."""
    first_with_cells = None
    for sheet in book.sheets_metadata:
        rows = _rows(book, sheet.name) if sheet.visible == visible else []
        if rows and not _holds_notes(sheet.name, rows, hints):
            return sheet.name, rows
        if rows and not first_with_cells:
            first_with_cells = sheet.name, rows
    return first_with_cells or (book.sheet_names[0], _rows(book, book.sheet_names[0]))


def _holds_notes(name: str, rows: Rows, hints: Hints) -> bool:
    """Whether a sheet has mostly single cells, or has no column of values and is named or laid out as notes are."""
    filled = [row for row in rows[:_TRIAL_ROWS] if _width(row)]
    wide = [row for row in filled if _width(row) > 1]
    known = set(map(folded_name, hints.names))
    if filled and len(known.intersection(folded_name(str(cell)) for cell in filled[0])) >= min(len(known), 2) > 0:
        return False
    if 2 * len(wide) <= len(filled):
        return True
    columns = [[cell for cell in column[1:] if cell != ""] for column in zip(*wide, strict=True)]
    columns = list(filter(None, columns))
    if _DICTIONARY_HEADER.search(" ".join(map(str, wide[0])).casefold()):
        return True
    if any(5 * sum(not isinstance(cell, str) for cell in cells) >= 4 * len(cells) for cells in columns):
        return False
    is_keys_and_values = len(columns) == 2 and all(len(set(cells)) == len(cells) for cells in columns)
    return bool(_NOTES_NAME.fullmatch(name)) or (is_keys_and_values and "data" not in name.casefold())


def _has_values(row: list[object]) -> bool:
    return not all(isinstance(cell, str) for cell in row)


def _width(row: list[object]) -> int:
    """How many cells are filled."""
    return len(row) - row.count("")


def _fill_merged(rows: Rows, ranges: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """Give each cell of a merged range its value, except in titles and notes, which stay one cell.

    Above the header, a range across columns is a title or names a group of columns. A name that is merged down
    into the header moves there.
    """
    across = {top for (top, left), (_, right) in ranges if right > left}
    wide_rows = (number for number, row in enumerate(rows[:-1]) if _width(row) > 1)
    header = next((number for number in wide_rows if number not in across or _has_values(rows[number + 1])), 0)
    for (top, left), (bottom, right) in ranges:
        if top >= len(rows) or left >= len(rows[top]):
            continue
        value = rows[top][left]
        if top < header <= bottom:
            rows[top][left] = ""
            rows[header][left] = value
        elif top > header and (left == right or _width(rows[top]) > 1):
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [value] * len(row[left : right + 1])


def _named_sheet(origin: str, names: list[str], wanted: str) -> str:
    """`wanted` is a name or, failing that, a position from 1."""
    if wanted in names:
        return wanted
    by_position = {str(position): name for position, name in enumerate(names, 1)}
    if wanted in by_position:
        return by_position[wanted]
    raise DataError(f"{origin} has no sheet {show(wanted)}; {suggestion(wanted, names)}")


def _as_csv(rows: Rows, decimal: str | None) -> str:
    """A record for each row of the sheet. Numbers get the decimal mark that they will be read with.

    The writer quotes a cell only for the characters of its line end, so that has both.
    """
    mark = "," if decimal == "comma" else "."
    text = io.StringIO()
    csv.writer(text, lineterminator="\r\n").writerows((_cell_text(cell, mark) for cell in row) for row in rows)
    return text.getvalue()


def _cell_text(cell: object, decimal_mark: str) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return number_text(cell).replace(".", decimal_mark)
    if isinstance(cell, date | time):
        return cell.isoformat()
    return str(cell)


def _locate_in_sheet(origin: str, text: str, locate_in_text: Locator, row: int) -> SheetRow:
    """A sheet's rows are the records of its text. They differ from the lines where a cell holds line breaks."""
    line = locate_in_text(row).number
    numbered = enumerate(records(origin, text, ","), 1)
    return SheetRow(next(number for number, record in numbered if record.line == line))
