"""Excel and OpenDocument workbooks, through python-calamine.

A sheet has titles, blank rows and numbers typed as text, just as a CSV file does. So it is written out as CSV and read
as such, and a sheet gives the same table as the file that would be exported from it.
"""

import csv
import io
from dataclasses import dataclass, replace
from datetime import date, time
from functools import partial
from typing import Any

from treegen._util.errors import DataError, require, show, suggestion
from treegen.data.location import Locator, SheetRow
from treegen.data.notes import Note
from treegen.data.text import number_text
from treegen.io.csv.reader import read_delimited
from treegen.io.csv.records import records
from treegen.io.file import File
from treegen.io.raw_table import Hints, RawTable
from treegen.options import Parsing

#: The start of an .xlsx or .ods file.
_ZIP_MAGIC = b"PK\x03\x04"
#: The start of an .xls file.
_OLE_MAGIC = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class SheetChosen(Note):
    """The workbook has several sheets, and no option names one."""

    name: str

    def __str__(self) -> str:
        return f"read sheet {show(self.name)}; --sheet chooses another"


def is_workbook(file: File) -> bool:
    return file.top.startswith((_ZIP_MAGIC, _OLE_MAGIC))


def read_workbook(file: File, parsing: Parsing, hints: Hints) -> RawTable:
    """The cells of the sheet that the options name, or else of the first that is visible and not empty."""
    origin = file.origin
    content = file.content()
    calamine = require("python_calamine", "xlsx", f"reading {origin}")
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        if parsing.sheet is None:
            name = _first_sheet(book, calamine.SheetVisibleEnum.Visible)
        else:
            name = _named_sheet(origin, book.sheet_names, parsing.sheet)
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
    except calamine.CalamineError as error:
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


def _first_sheet(book: Any, visible: object) -> str:
    """The name of the first sheet that is visible and has cells, or failing that of the very first."""
    for sheet in book.sheets_metadata:
        if sheet.visible == visible and book.get_sheet_by_name(sheet.name, load_merged_cells=False).height:
            return str(sheet.name)
    return str(book.sheet_names[0])


def _named_sheet(origin: str, names: list[str], wanted: str) -> str:
    """`wanted` is a name or, failing that, a position from 1."""
    if wanted in names:
        return wanted
    by_position = {str(position): name for position, name in enumerate(names, 1)}
    if wanted in by_position:
        return by_position[wanted]
    raise DataError(f"{origin} has no sheet {show(wanted)}; {suggestion(wanted, names)}")


def _as_csv(rows: list[list[object]], decimal: str | None) -> str:
    """A record for each row of the sheet. Numbers get the decimal mark that they will be read with."""
    mark = "," if decimal == "comma" else "."
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows((_cell_text(cell, mark) for cell in row) for row in rows)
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
