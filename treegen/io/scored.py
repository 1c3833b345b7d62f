"""Writes a table back out with answers beside it. Every cell stays as it was typed, and none becomes a formula."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from itertools import chain
from types import SimpleNamespace

import numpy as np

from treegen._util.errors import OptionError, OutputError, require
from treegen.data.text import as_number, column_names, number_text
from treegen.io.infer import times
from treegen.io.infer.numbers import readings
from treegen.io.raw_table import RawTable, Texts

#: Columns to put after a table's own, each with its name.
AddedColumns = list[tuple[str, Texts]]

#: Suffixes that promise a format that is not written.
_UNSUPPORTED_SUFFIXES = (
    ".xls",
    ".ods",
    ".parquet",
    ".json",
    ".jsonl",
    ".gz",
    ".arff",
    ".libsvm",
    ".sqlite",
    ".db",
    ".duckdb",
)
#: A source with these facts is already written as `scored_table` would write it, apart from its quotes.
_PLAIN_CSV = {"format": "text", "encoding": "utf-8", "delimiter": "comma", "header": True, "title_rows": 0}

#: The start of a cell that a spreadsheet program would evaluate.
_FORMULA = re.compile(r"\s*[-=+@].|[\t\r].", re.DOTALL)

#: Excel's limits. The header takes one more row.
_XLSX_MOST_ROWS = 1_048_575
_XLSX_MOST_COLUMNS = 16_384
_XLSX_MOST_CHARACTERS = 32_767
#: Excel keeps this many digits, so a longer whole number stays text.
_XLSX_DIGITS = 15
#: A fixed time of creation makes the same table give the same bytes.
_XLSX_CREATED = datetime(2000, 1, 1)
_DATE_STYLES: dict[type, str] = {
    date: "yyyy-mm-dd",
    datetime: "yyyy-mm-dd hh:mm:ss",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


class _AllDigits(float):
    """XlsxWriter formats a number with 16 digits, and some floats need 17 to be read back as they were."""

    def __format__(self, specification: str) -> str:
        return number_text(self).upper()


def scored_table(path: str, raw: RawTable, added: AddedColumns) -> bytes:
    """The content of `path`: a workbook if it ends in .xlsx, else CSV, with tabs if it ends in .tsv."""
    headings = [*(raw.headings or raw.names), *_added_names(raw, added)]
    columns = [cells.texts() for cells in raw.cells] + [texts for _, texts in added]
    from_workbook = "sheet" in raw.source_facts
    name = path.lower()
    if name.endswith(".xlsx"):
        return _workbook(path, headings, columns, _workbook_cell if from_workbook else _number_or_text)
    if name.endswith(_UNSUPPORTED_SUFFIXES):
        raise OptionError(f"cannot write a scored table as {path}; end its name with .csv, .tsv or .xlsx")

    text = _delimited(headings, columns, delimiter="\t" if name.endswith(".tsv") else ",")
    # Excel needs a byte-order mark to see UTF-8. Workbooks and files in other encodings are likely to go back to it.
    from_excel = from_workbook or raw.source_facts.get("encoding", "utf-8") != "utf-8"
    return text.encode("utf-8-sig" if from_excel and not text.isascii() else "utf-8")


def with_answers_appended(path: str, content: bytes, raw: RawTable, added: AddedColumns) -> bytes | None:
    """What `scored_table` gives, several times faster, or None unless each line of `content` can stay as it is.

    The `added` columns must all have the same codes.
    """
    lines = _reusable_lines(content, raw) if path.lower().endswith(".csv") else None
    if lines is None:
        return None
    names = list(map(_escaped, _added_names(raw, added)))
    distinct_answers = zip(*(map(_escaped, texts.values) for _, texts in added), strict=True)
    header_ending, *distinct_endings = (b"," + line.encode() for line in csv_lines([names, *distinct_answers]))
    _, first_added = added[0]
    endings = [header_ending, *np.array(distinct_endings, object)[first_added.codes]]
    return b"".join(chain.from_iterable(zip(lines, endings, strict=True)))


def csv_lines(rows: Iterable[Iterable[object]]) -> list[str]:
    """Each row as CSV, with its line end."""
    written: list[str] = []
    csv.writer(SimpleNamespace(write=written.append)).writerows(rows)
    return written


def _added_names(raw: RawTable, added: AddedColumns) -> list[str]:
    """The names of the added columns, made to differ from the table's own."""
    return column_names([*raw.names, *(name for name, _ in added)])[len(raw.names) :]


def _reusable_lines(content: bytes, raw: RawTable) -> list[bytes] | None:
    """The lines of a file, if they are just its header and rows, with no quote and nothing like a formula."""
    is_plain_csv = _PLAIN_CSV.items() <= raw.source_facts.items()
    if not is_plain_csv or b'"' in content:
        return None
    lines = content.splitlines()
    joined = b",".join([b"", *lines]).decode()
    width = len(raw.cells)
    if width < 2 or len(lines) != len(raw) + 1 or joined.count(",") != len(lines) * width:
        return None
    return None if _may_hold_formula(joined, ",") else lines


def _rows(columns: list[Texts], convert: Callable[[list[str]], Sequence[object]]) -> Iterator[tuple[object, ...]]:
    """The rows of a table, after `convert` has been applied to each column's distinct values."""
    converted = (np.array(convert(texts.values), object)[texts.codes].tolist() for texts in columns)
    return zip(*converted, strict=True)


def _delimited(headings: list[str], columns: list[Texts], delimiter: str) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter)
    writer.writerow(map(_escaped, headings))
    writer.writerows(_rows(columns, _all_escaped))
    return text.getvalue()


def _all_escaped(values: list[str]) -> list[str]:
    """`_escaped` for each value. One search shows that most columns need none of it."""
    if _may_hold_formula("\0".join(["", *values]), "\0"):
        return list(map(_escaped, values))
    return values


def _may_hold_formula(joined: str, separator: str) -> bool:
    """Among cells that each follow a `separator`, whether one starts like a formula and is no plain number."""
    plain_number = rf"[0-9]+(?:\.[0-9]+)?(?:{separator}|\Z)"
    return bool(re.search(rf"{separator}(?:[\s=+@]|-(?!{plain_number}))", joined))


def _escaped(text: str) -> str:
    """A cell that would be evaluated gets an apostrophe, which tells a spreadsheet program that it is text."""
    is_formula = _FORMULA.match(text) and all(map(math.isnan, readings(text.strip())))
    return "'" + text if is_formula else text


def _number_or_text(text: str) -> str | float:
    """A number where that loses nothing of how it was typed."""
    value = as_number(text)
    if not math.isfinite(value) or number_text(value) != text:
        return text
    return value if len(text) <= _XLSX_DIGITS or "." in text else text


def _workbook_cell(text: str) -> object:
    """A cell that came from a workbook gets its type back."""
    if text in ("TRUE", "FALSE"):
        return text == "TRUE"
    if re.fullmatch(r"(19|2\d)\d\d-\d\d-\d\d(T[\d:.]+)?", text):
        with suppress(ValueError):
            return datetime.fromisoformat(text) if "T" in text else date.fromisoformat(text)
    if re.fullmatch(r"([01]\d|2[0-3]):[0-5]\d:[0-5]\d", text):
        return time.fromisoformat(text)
    if re.fullmatch(r"(-?\d+ days?, )?\d\d?:[0-5]\d:[0-5]\d", text):  # as Python prints a duration
        return timedelta(seconds=times.readings(text)[0])
    return _number_or_text(text)


def _workbook(path: str, headings: list[str], columns: list[Texts], convert: Callable[[str], object]) -> bytes:
    """An .xlsx file of one sheet. `convert` gives each cell its type."""
    xlsxwriter = require("xlsxwriter", "xlsx", f"writing {path}")
    longest = max(len(value) for values in (headings, *(texts.values for texts in columns)) for value in values)
    if len(columns[0]) > _XLSX_MOST_ROWS or len(columns) > _XLSX_MOST_COLUMNS or longest > _XLSX_MOST_CHARACTERS:
        raise OutputError(f"cannot write {path}: the table, or a cell in it, is too large for a worksheet; write .csv")
    rows = _rows(columns, lambda values: list(map(convert, values)))
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"created": _XLSX_CREATED})
        sheet = book.add_worksheet()
        styles = {kind: book.add_format({"num_format": style}) for kind, style in _DATE_STYLES.items()}
        sheet.freeze_panes(1, 0)
        for row, cells in enumerate([headings, *rows]):
            for column, cell in enumerate(cells):
                if isinstance(cell, float):
                    sheet.write_number(row, column, _AllDigits(cell))
                elif not isinstance(cell, str):
                    sheet.write(row, column, cell, styles.get(type(cell)))
                elif cell:
                    sheet.write_string(row, column, cell)  # `write` would make a formula of =A1
    return content.getvalue()
