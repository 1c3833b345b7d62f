"""CSV and its relatives, from text to a `RawTable`: the dialect, then the header, then the rows."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from treegen._util.errors import DataError
from treegen._util.memory import capacity, require_memory
from treegen.data.location import Location, Locator, row_number
from treegen.data.notes import Note
from treegen.data.schema import MAX_ROWS
from treegen.data.text import tidy
from treegen.io.csv.body import CsvBody
from treegen.io.csv.captures import without_capture_marks
from treegen.io.csv.dialect import find_dialect
from treegen.io.csv.footer import find_footer
from treegen.io.csv.header import HeaderDetector
from treegen.io.csv.layout import CsvLayout, find_layout
from treegen.io.csv.notes import (
    EmptyRowsAtEnd,
    FooterSkipped,
    HeaderHasLabel,
    NoHeaderFound,
    SubheaderSkipped,
    TitleSkipped,
)
from treegen.io.csv.plan import ScanPlan, plan_scan
from treegen.io.csv.tail_scan import TailScan
from treegen.io.raw_table import Cells, Hints, RawTable, Texts, Unread
from treegen.options import Parsing

#: The number of rows is estimated from this many characters.
_ESTIMATE_SAMPLE = 1 << 20
#: A cell becomes a float64 or an int64 code.
_BYTES_PER_CELL = 8


def read_delimited(origin: str, text: str, path: Path | None, parsing: Parsing, hints: Hints) -> RawTable:
    """The cells of a whole text. `path` is given if that file holds `text` in UTF-8, which saves making a copy."""
    text, notes = without_capture_marks(text)
    detector = HeaderDetector(hints, parsing.missing)
    layout = _read_top(origin, text, parsing, detector)
    _check_estimated_size(origin, text, len(text), layout)
    footer = None if parsing.keeps_every_line else find_footer(origin, text, layout, detector)
    if footer:
        text = text[: footer.start]
        layout = layout.ending_at(footer.start)
        notes.append(FooterSkipped(footer.cell))
    plan = plan_scan(text, len(text), layout, parsing, hints)
    body = CsvBody(origin, text, layout)
    cells = body.parse(None if notes else path, plan)
    raw = _raw_table(body, plan, cells, body.locate, parsing)
    return replace(raw, notes=[*raw.notes, *notes])


def read_from_disk(origin: str, top: str, tail: TailScan, parsing: Parsing, hints: Hints) -> RawTable | None:
    """The same for a file of which only the `top` is in memory, or None unless it can be parsed just as it is saved."""
    detector = HeaderDetector(hints, parsing.missing)
    try:
        layout = _read_top(origin, top, parsing, detector)
    except DataError:
        return None
    _, capture_notes = without_capture_marks(top)
    if capture_notes or not layout.sample[0] or layout.body_start >= len(top):
        return None
    _check_estimated_size(origin, top, tail.size, layout)
    plan = plan_scan(top, tail.size, layout, parsing, hints)
    if tail.has_lax_numbers:
        plan = replace(plan, has_lax_numbers=True)
    # The two ends of the file show whether there is anything around the rows.
    body = CsvBody(origin, top + tail.last_lines, layout)
    if not body.is_whole_file or find_footer(origin, body.text, layout, detector):
        return None
    cells = body.parse_regular(tail.path, plan)
    if cells is None:
        return None
    return _raw_table(body, plan, cells, partial(_locate_on_disk, origin, tail.path, layout), parsing)


def _read_top(origin: str, text: str, parsing: Parsing, detector: HeaderDetector) -> CsvLayout:
    """Find the dialect and then the header, both from the first rows."""
    dialect = find_dialect(origin, text, parsing, detector)
    return find_layout(origin, text, dialect, parsing, detector)


def _check_estimated_size(origin: str, text: str, size: int, layout: CsvLayout) -> None:
    """Refuse a file of this `size` if its rows, going by the length of the first ones, are far too many."""
    sample = text[layout.body_start : layout.body_start + _ESTIMATE_SAMPLE]
    rows = size * sample.count("\n") // (len(sample.encode()) + 1)
    require_memory(_BYTES_PER_CELL * rows * layout.width, f"reading {origin}", "use fewer rows or columns")
    if rows > 2 * MAX_ROWS:
        raise DataError(f"{origin} has about {rows:,} rows, and the limit is {MAX_ROWS:,}; use a part of it")


def _locate_on_disk(origin: str, path: Path, layout: CsvLayout, row: int) -> Location:
    """Lines take the whole text to count. Where that cannot be had, the row's number must do."""
    with suppress(OSError, ValueError, MemoryError, StopIteration):
        if 3 * path.stat().st_size < capacity():
            return CsvBody(origin, path.read_bytes().decode("utf-8-sig"), layout).locate(row)
    return row_number(row)


def _raw_table(body: CsvBody, plan: ScanPlan, cells: list[Cells], locate: Locator, parsing: Parsing) -> RawTable:
    """Check the parsed `cells` against the header, and record how they were read."""
    layout = body.layout
    for unnamed in cells[layout.used_width :]:
        filled = np.flatnonzero(~unnamed.empty())
        if len(filled):
            raise DataError(
                f"{body.origin}, {locate(filled[0])}: a value lies beyond the last named column; name its column"
            )
    raw = RawTable(
        origin=body.origin,
        headings=layout.headings,
        cells=cells[: layout.used_width],
        locate=locate,
        source_facts={
            "delimiter": layout.dialect.delimiter_name,
            "header": layout.headings is not None,
            "title_rows": len(layout.title_lines),
            "row_names": layout.row_names,
        },
        notes=_notes(body, parsing),
        decimal=plan.evident_decimal,
    )
    _refuse_second_header(raw)
    return raw


def _notes(body: CsvBody, parsing: Parsing) -> list[Note]:
    layout = body.layout
    notes: list[Note] = []
    if layout.title_lines:
        notes.append(TitleSkipped(first=layout.title_lines[0], last=layout.title_lines[-1]))
    if layout.subheader_lines:
        notes.append(SubheaderSkipped(first=layout.subheader_lines[0], last=layout.subheader_lines[-1]))
    if layout.has_name_like_label:
        notes.append(HeaderHasLabel())
    if layout.headings is None and parsing.header is None:
        notes.append(NoHeaderFound())
    if body.empty_rows_at_end:
        notes.append(EmptyRowsAtEnd(body.empty_rows_at_end))
    return notes


def _refuse_second_header(raw: RawTable) -> None:
    """Files that were joined end to end have their header again among the rows, where it would pass for an example."""
    if not raw.headings or len(raw.cells) < 2:
        return
    repeats = np.ones(len(raw), np.bool_)
    for heading, cells in zip(raw.headings, raw.cells, strict=True):
        if isinstance(cells, Unread):
            continue
        if not isinstance(cells, Texts) or not repeats.any():
            return
        repeats &= np.array([tidy(value) == tidy(heading) for value in cells.values])[cells.codes]
    if repeats.any():
        raise DataError(f"{raw.origin}, {raw.locate(int(repeats.argmax()))}: the header stands here again; delete it")
