"""From whatever a user points at to a `RawTable`. This is where a new input format is added."""

from dataclasses import replace
from typing import Any

from treegen._util.errors import DataError
from treegen.io.arff import is_arff, read_arff
from treegen.io.csv.reader import read_delimited, read_from_disk
from treegen.io.csv.tail_scan import TailScan
from treegen.io.encoding import decode
from treegen.io.file import File, loaded, reporting_read_errors
from treegen.io.frames import read_frame
from treegen.io.parquet import is_parquet, read_parquet
from treegen.io.raw_table import Hints, RawTable
from treegen.io.workbook import is_workbook, read_workbook
from treegen.options import Parsing


def open_source(data: Any, parsing: Parsing, hints: Hints) -> RawTable:
    """The cells of a path, a `File` or a frame. A file's format is told by its content, not by its suffix.

    The decisions come in this order, and a later one never changes an earlier one: container, text, dialect, header,
    rows. A source that states the rest itself leaves early.
    """
    # The container: values in memory, a binary format, or else text.
    file = loaded(data)
    if not isinstance(file, File):
        return read_frame(data, hints)
    if is_workbook(file):
        return _described(read_workbook(file, parsing, hints), format="workbook")
    if is_parquet(file):
        return _described(read_parquet(file), format="parquet")

    # A short cut through the steps below, which spares holding a large file in memory.
    raw = _read_large_csv(file, parsing, hints)
    if raw:
        return raw

    # The text.
    decoded = decode(file.origin, file.content(), parsing.encoding)

    # The dialect, the header and the rows. ARFF declares the first two.
    if is_arff(decoded.text):
        raw = _described(read_arff(file.origin, decoded.text), format="arff", encoding=decoded.encoding)
    else:
        path = file.path if decoded.is_utf8 else None
        raw = read_delimited(file.origin, decoded.text, path, parsing, hints)
        raw = _described(raw, format="text", encoding=decoded.encoding)
    return replace(raw, notes=[*decoded.notes, *raw.notes])


def _read_large_csv(file: File, parsing: Parsing, hints: Hints) -> RawTable | None:
    """A large file of regular UTF-8 goes from the disk to the parser. None says that the whole text is needed."""
    if file.whole or not file.path:
        return None
    try:
        top = decode(file.origin, file.top, parsing.encoding)
    except DataError:
        return None
    if not top.is_utf8 or is_arff(top.text):
        return None
    with reporting_read_errors(file.origin):
        tail = TailScan.of(file.path, len(file.top))
    if tail is None:
        return None
    raw = read_from_disk(file.origin, top.text, tail, parsing, hints)
    return _described(raw, format="text", encoding=top.encoding) if raw else None


def _described(raw: RawTable, **facts: str) -> RawTable:
    """The table with more facts about its source, ahead of those that it has."""
    return replace(raw, source_facts={**facts, **raw.source_facts})
