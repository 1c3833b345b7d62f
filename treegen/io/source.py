"""Opens whatever a user points at, and hands it to the reader for its format."""

from dataclasses import replace
from typing import Any

from treegen._util.errors import DataError
from treegen.io.workbook import is_arff, read_arff, read_parquet, read_workbook
from treegen.io.csv.reader import read_delimited, read_regular
from treegen.io.csv.tail_scan import TailScan
from treegen.io.encoding import decode
from treegen.io.file import File, loaded, reporting_read_errors
from treegen.io.frames import read_frame
from treegen.io.raw_table import Hints, RawTable
from treegen.options import Parsing

_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_source(data: Any, parsing: Parsing, hints: Hints) -> RawTable:
    """The cells of a path, a `File` or a frame. A file's format is told by its content, not by its suffix."""
    file = loaded(data)
    if not isinstance(file, File):
        return read_frame(data, hints)
    if file.top.startswith(_WORKBOOK_MAGIC):
        return _marked(read_workbook(file.origin, file.content(), parsing, hints), format="workbook")
    if file.top.startswith(b"PAR1\x15"):
        return _marked(read_parquet(file.origin, file.top, file.path), format="parquet")
    if not file.whole and (sheet := _without_holding(file, parsing, hints)):
        return sheet
    decoded = decode(file.origin, file.content(), parsing.encoding)
    text, encoding = decoded.text, decoded.encoding
    if is_arff(text):
        sheet = _marked(read_arff(file.origin, text), format="arff", encoding=encoding)
    else:
        path = file.path if decoded.is_utf8 else None
        sheet = _marked(read_delimited(file.origin, text, path, parsing, hints), format="text", encoding=encoding)
    return replace(sheet, notes=[*decoded.notes, *sheet.notes])


def _without_holding(file: File, parsing: Parsing, hints: Hints) -> RawTable | None:
    """A large file of regular UTF-8 goes from the disk to the parser. None says that it needs a closer look."""
    try:
        decoded = decode(file.origin, file.top, parsing.encoding)
    except DataError:
        return None
    text, encoding = decoded.text, decoded.encoding
    if not file.path or not decoded.is_utf8 or is_arff(text):
        return None
    with reporting_read_errors(file.origin):
        rest = TailScan.of(file.path, len(file.top))
    sheet = rest and read_regular(file.origin, text, rest, parsing, hints)
    return _marked(sheet, format="text", encoding=encoding) if sheet else None


def _marked(sheet: RawTable, **facts: str) -> RawTable:
    return replace(sheet, dialect={**facts, **sheet.dialect})
