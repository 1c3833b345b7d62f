"""From whatever a user points at to a `RawTable`. This is where a new input format is added."""

import codecs
from dataclasses import replace
from functools import partial
from typing import Any

from treegen._util.errors import DataError, OptionError
from treegen.io.arff import is_arff, read_arff
from treegen.io.concatenate import read_files
from treegen.io.csv.reader import read_delimited, read_from_disk
from treegen.io.csv.tail_scan import TailScan
from treegen.io.database import is_duckdb, is_sqlite, read_duckdb, read_sqlite
from treegen.io.encoding import decode
from treegen.io.file import STANDARD_INPUT, File, loaded, reporting_read_errors
from treegen.io.file_set import FileSet
from treegen.io.frames import read_frame
from treegen.io.json_rows import is_json, read_json
from treegen.io.libsvm import is_libsvm, read_libsvm
from treegen.io.parquet import is_parquet, read_parquet
from treegen.io.raw_table import Hints, RawTable
from treegen.io.workbook import is_workbook, read_workbook
from treegen.options import Parsing


def open_source(data: Any, parsing: Parsing, hints: Hints) -> RawTable:
    """The cells of a file, of several, or of a frame. A file's format is told by its content, not by its suffix."""
    source = loaded(data)
    if parsing.label_from_name and isinstance(source, File) and source.origin != STANDARD_INPUT:
        source = FileSet.of([source.origin])
    if isinstance(source, FileSet):
        raw = read_files(source, partial(_read_file, parsing), hints, label_from_name=parsing.label_from_name)
    elif parsing.label_from_name:
        raise OptionError("--label-from-name takes the classes from the names of files; name those, or a folder")
    elif isinstance(source, File):
        raw = _read_file(parsing, source, hints)
    else:
        raw = read_frame(source, hints)
    if parsing.table is not None and "table" not in raw.source_facts:
        raise OptionError(f"--table is for SQLite and DuckDB files, and {raw.origin} is neither; leave it out")
    return raw


def _read_file(parsing: Parsing, file: File, hints: Hints) -> RawTable:
    """The cells of one file.

    The decisions come in this order, and a later one never changes an earlier one: container, text, dialect, header,
    rows. A source that states the rest itself leaves early.
    """
    # The container: a binary format, or else text.
    if is_workbook(file):
        return _described(read_workbook(file, parsing, hints), format="workbook")
    if is_parquet(file):
        return _described(read_parquet(file), format="parquet")
    if is_sqlite(file):
        return _described(read_sqlite(file, parsing.table), format="sqlite")
    if is_duckdb(file):
        return _described(read_duckdb(file, parsing.table), format="duckdb")

    # A short cut through the steps below, which spares holding a large file in memory.
    raw = _read_large_text(file, parsing, hints)
    if raw:
        return raw

    # The text.
    decoded = decode(file.origin, file.content(), parsing.encoding)
    text = decoded.text

    # The dialect, the header and the rows. Only delimited text leaves the first two open.
    text_format = _text_format(text, parsing)
    if text_format == "arff":
        raw = read_arff(file.origin, text)
    elif text_format == "json":
        raw = read_json(file, text, file.path if decoded.encoding == "utf-8" and _has_no_mark(file) else None)
    elif text_format == "libsvm":
        raw = read_libsvm(file.origin, text, hints)
    else:
        raw = read_delimited(file.origin, text, file.path if decoded.is_utf8 else None, parsing, hints)
    raw = _described(raw, format=text_format, encoding=decoded.encoding)
    return replace(raw, notes=[*decoded.notes, *raw.notes])


def _text_format(text: str, parsing: Parsing) -> str:
    """`arff`, `json`, `libsvm`, or `text` for delimited text, which any text is if the user names a delimiter."""
    if is_arff(text):
        return "arff"
    if parsing.delimiter is None and is_json(text):
        return "json"
    return "libsvm" if parsing.delimiter is None and is_libsvm(text) else "text"


def _has_no_mark(file: File) -> bool:
    return not file.top.startswith(codecs.BOM_UTF8)


def _read_large_text(file: File, parsing: Parsing, hints: Hints) -> RawTable | None:
    """A large file of regular UTF-8 goes from the disk to the parser. None says that the whole text is needed."""
    if file.whole or not file.path:
        return None
    try:
        top = decode(file.origin, file.top, parsing.encoding)
    except DataError:
        return None
    text_format = _text_format(top.text, parsing) if top.is_utf8 else None
    raw = None
    if text_format == "json" and _has_no_mark(file):
        raw = read_json(file, top.text, file.path)
    elif text_format == "text":
        with reporting_read_errors(file.origin):
            tail = TailScan.of(file.path, len(file.top))
        raw = read_from_disk(file.origin, top.text, tail, parsing, hints) if tail else None
    return _described(raw, format=str(text_format), encoding=top.encoding) if raw else None


def _described(raw: RawTable, **facts: str) -> RawTable:
    """The table with more facts about its source, ahead of those that it has."""
    return replace(raw, source_facts={**facts, **raw.source_facts})
