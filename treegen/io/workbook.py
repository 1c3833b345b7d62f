"""Files that are not delimited text: workbooks, Parquet and ARFF."""

import csv
import io
import json
import re
from dataclasses import dataclass, replace
from datetime import date, time
from functools import partial
from pathlib import Path
from typing import Any

from treegen._util.errors import DataError, require, show, suggestion
from treegen.data.location import Location, Locator, SheetRow
from treegen.data.notes import Note
from treegen.data.text import number_text
from treegen.io.csv.reader import read_delimited
from treegen.io.csv.records import records
from treegen.io.duckdb_engine import connect, local_file
from treegen.io.frames import raw_table_of
from treegen.io.raw_table import Hints, RawTable, Texts, factorize
from treegen.options import Parsing


@dataclass(frozen=True)
class SheetChosen(Note):
    name: str

    def __str__(self) -> str:
        return f"read sheet {show(self.name)}; --sheet chooses another"


def read_workbook(origin: str, content: bytes, parsing: Parsing, hints: Hints) -> RawTable:
    """A sheet goes on as text, since it has titles, blank rows and typed-in numbers just as a CSV file does."""
    calamine = require("python_calamine", "xlsx", f"reading {origin}")
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        name = _choose_sheet(origin, book, parsing.sheet)
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
    except calamine.CalamineError as error:
        raise DataError(
            f"{origin} is not a readable workbook ({error}); unpack it, or save it as .xlsx or CSV"
        ) from None
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows((_cell_text(cell, parsing.decimal) for cell in row) for row in rows)
    sheet = read_delimited(
        origin,
        text.getvalue(),
        None,
        replace(parsing, delimiter=","),
        hints._replace(decimal=None),
    )
    locate = partial(_sheet_row, origin, text.getvalue(), sheet.locate)
    notes = [SheetChosen(name)] if len(book.sheet_names) > 1 and not parsing.sheet else []
    dialect = {"sheet": name} | {key: value for key, value in sheet.dialect.items() if key != "delimiter"}
    return replace(sheet, locate=locate, dialect=dialect, notes=[*notes, *sheet.notes])


def _sheet_row(origin: str, text: str, locate: Locator, row: int) -> Location:
    line = locate(row).number  # a cell may hold line breaks
    starts = (record.line for record in records(origin, text, ","))
    return SheetRow(next(number for number, start in enumerate(starts, 1) if start == line))


def _choose_sheet(origin: str, book: Any, wanted: str | None) -> str:
    names: list[str] = book.sheet_names
    if wanted is None:
        shown = (sheet.name for sheet in book.sheets_metadata if str(sheet.visible).endswith(".Visible"))
        return next((name for name in shown if book.get_sheet_by_name(name, load_merged_cells=False).height), names[0])
    by_position = {str(position): name for position, name in enumerate(names, 1)}
    if wanted not in names and wanted not in by_position:
        raise DataError(f"{origin} has no sheet {show(wanted)}; {suggestion(wanted, names)}")
    return wanted if wanted in names else by_position[wanted]


def _cell_text(cell: object, decimal: str | None) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return number_text(cell).replace(".", "," if decimal == "comma" else ".")
    return cell.isoformat() if isinstance(cell, date | time) else str(cell)


def read_parquet(origin: str, content: bytes, path: Path | None) -> RawTable:
    import duckdb

    try:
        with local_file(path, None if path else content) as file, connect() as database:
            columns = database.execute(f"FROM read_parquet({file}, hive_partitioning = false)").fetchnumpy()
            notes = f"SELECT decode(value) FROM parquet_kv_metadata({file}) WHERE key = 'pandas'"
            index = [
                name for (note,) in database.execute(notes).fetchall() for name in json.loads(note)["index_columns"]
            ]
    except (duckdb.Error, ValueError, KeyError):
        raise DataError(f"{origin} is a damaged Parquet file; write it again") from None
    # pandas writes its index last, where it would be taken for the target.
    columns = dict(sorted(columns.items(), key=lambda column: column[0] not in index))
    names = ["" if re.fullmatch(r"__index_level_\d+__", name) else name for name in columns]
    return raw_table_of(origin, names, columns.values(), from_file=True)


def is_arff(text: str) -> bool:
    return bool(re.match(r"(?:\s|%[^\r\n]*+)*+@relation\s", text, re.IGNORECASE))


def read_arff(origin: str, text: str) -> RawTable:
    arff = require("arff", "arff", f"reading {origin}")
    # The library knows no date type. As strings, dates are read like those of any other file.
    text = re.sub(r"\r\n?", "\n", text)
    text = re.sub(r"(?im)^([ \t]*@attribute[ \t]+(?:'[^'\n]*'|\"[^\"\n]*\"|\S+)[ \t]+)date\b.*$", r"\1string", text)
    text = re.sub(r"(?im)^[ \t]*(@relation|@attribute)[ \t]+", r"\1 ", text)
    text = re.sub(r"(?im)^(@attribute .*\s)integer[ \t]*$", r"\1numeric", text)  # or 2.7 would become 2
    try:
        content = arff.loads(text)
    except (arff.ArffException, ValueError, IndexError) as error:
        raise DataError(f"{origin} is not valid ARFF: {' '.join(str(error).split())[:200]}") from None
    names, kinds = zip(*content["attributes"], strict=True)
    columns: list[Any] = list(zip(*content["data"], strict=True)) or [()] * len(names)
    for position, kind in enumerate(kinds):
        if isinstance(kind, list):
            codes, values = factorize(columns[position])
            columns[position] = Texts(codes, [value or "" for value in values], declared=True)
    return raw_table_of(origin, names, columns, from_file=True)
