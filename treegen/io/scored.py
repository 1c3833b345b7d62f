"""Writes a table back out with answers beside it. Every cell stays as it was typed, and none becomes a formula."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from itertools import chain
from types import SimpleNamespace

import numpy as np

from treegen._util.errors import OptionError, OutputError, require
from treegen.data.text import as_number, column_names, number_text
from treegen.io.infer.numbers import readings
from treegen.io.raw_table import RawTable, Texts

_FORMULA = re.compile(r"\s*[-=+@].|[\t\r].", re.DOTALL)
#: Among cells that are joined by zeros, one that may be a formula: it starts like one, and is no plain number.
_RISK = r"\0(?:[\s=+@]|-(?![0-9]+(?:\.[0-9]+)?(?:\0|\Z)))"
_DATE_STYLES: dict[type, str] = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss"}
_XLSX_ROWS, _XLSX_COLUMNS, _XLSX_CHARACTERS = 1_048_575, 16_384, 32_767


def scored_table(path: str, sheet: RawTable, added: list[tuple[str, Texts]]) -> bytes:
    """The content of `path`: a workbook if it ends in .xlsx, else CSV, with tabs if it ends in .tsv."""
    names = column_names([*sheet.names, *(name for name, _ in added)])
    headings = [*(sheet.headings or sheet.names), *names[len(sheet.names) :]]
    columns = [cells.texts() for cells in sheet.cells] + [texts for _, texts in added]
    if path.lower().endswith(".xlsx"):
        return _workbook(path, headings, columns, _as_in_workbook if "sheet" in sheet.dialect else _typed)
    if path.lower().endswith((".xls", ".ods", ".parquet", ".json", ".gz", ".arff")):
        raise OptionError(f"cannot write a scored table as {path}; end its name with .csv, .tsv or .xlsx")
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t" if path.lower().endswith(".tsv") else ",")
    writer.writerow(map(_inert, headings))
    writer.writerows(
        _rows(
            columns, lambda values: list(map(_inert, values)) if re.search(_RISK, "\0".join(["", *values])) else values
        )
    )
    # Excel needs a byte-order mark to see UTF-8. Workbooks and files in other encodings are likely to go back to it.
    from_excel = "sheet" in sheet.dialect or sheet.dialect.get("encoding", "utf-8") != "utf-8"
    return text.getvalue().encode("utf-8-sig" if from_excel and not text.getvalue().isascii() else "utf-8")


def with_answers_appended(path: str, content: bytes, sheet: RawTable, added: list[tuple[str, Texts]]) -> bytes | None:
    """What `scored_table` gives, several times faster, if each line of the file is a row that needs no change."""
    plain = {"format": "text", "encoding": "utf-8", "delimiter": "comma", "header": True, "title_rows": 0}
    if not path.lower().endswith(".csv") or not plain.items() <= sheet.dialect.items() or b'"' in content:
        return None
    lines = content.splitlines()
    cells = b",".join([b"", *lines]).decode()
    if len(lines) != len(sheet) + 1 or cells.count(",") != len(lines) * len(sheet.cells) or len(sheet.cells) < 2:
        return None
    if re.search(_RISK.replace("\\0", ","), cells):
        return None
    names = column_names([*sheet.names, *(name for name, _ in added)])[len(sheet.names) :]
    rows = csv_lines([list(map(_inert, names)), *zip(*(map(_inert, texts.values) for _, texts in added), strict=True)])
    head, *endings = (b"," + row.encode() for row in rows)
    return b"".join(chain.from_iterable(zip(lines, [head, *np.array(endings, object)[added[0][1].codes]], strict=True)))


def csv_lines(rows: Iterable[Iterable[object]]) -> list[str]:
    """Each row as CSV, with its line end."""
    written: list[str] = []
    csv.writer(SimpleNamespace(write=written.append)).writerows(rows)
    return written


def _rows(columns: list[Texts], convert: Callable[[list[str]], Sequence[object]]) -> Iterator[tuple[object, ...]]:
    converted = (np.array(convert(texts.values), object)[texts.codes].tolist() for texts in columns)
    return zip(*converted, strict=True)


def _inert(text: str) -> str:
    """An apostrophe tells a spreadsheet that what follows is text."""
    return "'" + text if _FORMULA.match(text) and all(map(math.isnan, readings(text.strip()))) else text


def _typed(text: str) -> str | float:
    """A number where that loses nothing of how it was typed."""
    return (
        value
        if math.isfinite(value := as_number(text)) and number_text(value) == text and (len(text) < 16 or "." in text)
        else text
    )


def _as_in_workbook(text: str) -> object:
    """A cell that came from a workbook gets its type back."""
    with suppress(ValueError):
        if re.fullmatch(r"(19|2\d)\d\d-\d\d-\d\d(T[\d:.]+)?", text):
            return datetime.fromisoformat(text) if "T" in text else date.fromisoformat(text)
    return {"TRUE": True, "FALSE": False}.get(text, _typed(text))


def _workbook(path: str, headings: list[str], columns: list[Texts], convert: Callable[[str], object]) -> bytes:
    xlsxwriter = require("xlsxwriter", "xlsx", f"writing {path}")
    longest = max(len(value) for values in (headings, *(texts.values for texts in columns)) for value in values)
    if len(columns[0]) > _XLSX_ROWS or len(columns) > _XLSX_COLUMNS or longest > _XLSX_CHARACTERS:
        raise OutputError(f"cannot write {path}: the table, or a cell in it, is too large for a worksheet; write .csv")
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})
        page = book.add_worksheet()
        styles = {kind: book.add_format({"num_format": style}) for kind, style in _DATE_STYLES.items()}
        page.freeze_panes(1, 0)
        for row, cells in enumerate([headings, *_rows(columns, lambda values: list(map(convert, values)))]):
            for column, cell in enumerate(cells):
                if cell != "":
                    (page.write_string if isinstance(cell, str) else page.write)(
                        row, column, cell, styles.get(type(cell))
                    )
    return content.getvalue()
