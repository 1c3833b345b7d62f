"""Finds the notes that people write under a table."""

from typing import NamedTuple

from treegen.io.csv.header import HeaderDetector
from treegen.io.csv.layout import CsvLayout
from treegen.io.csv.records import CsvRecord, records

#: Notes are looked for in so many characters at the end, and so many lines at most.
_TAIL_CHARACTERS = 4_000
_MOST_LINES = 30


class Footer(NamedTuple):
    """Notes from offset `start` of a text to its end. `cell` is the first thing that they say."""

    start: int
    cell: str


def find_footer(origin: str, text: str, layout: CsvLayout, detector: HeaderDetector) -> Footer | None:
    """The last rows, if none is like an example and they are marked as notes.

    Rows are marked by a gap above them and a first row that reads as a note. Without a gap, each must start like
    `Source:`, or be one cell that reads as a note and could not be read as a row. Otherwise it may be an example that
    was cut off, or that has missing values.
    """
    rows = _last_rows(origin, text, layout)
    footer = None
    all_are_lone_notes = True
    for position in reversed(range(1, len(rows))):
        row = rows[position]
        if not row.filled:
            continue
        above = rows[position - 1]
        examples = [other for other in layout.first_rows if other.end <= above.end and len(other.cells) == layout.width]
        if len(examples) < 2 or detector.is_example(row, examples):
            break
        is_note = detector.is_note(row, examples)
        cannot_be_row = len(row.cells) < layout.width or detector.has_word_for_value(row, examples)
        is_lone_note = is_note and (detector.is_surely_note(row) or (row.filled == 1 and cannot_be_row))
        all_are_lone_notes = all_are_lone_notes and is_lone_note
        heads_notes = is_note or (row.filled == 1 and footer is not None)  # such as `Notes` over the notes themselves
        if all_are_lone_notes or (heads_notes and not above.filled):
            footer = Footer(above.end, next(cell.strip() for cell in row.cells if cell.strip()))
    if footer is None or text.count('"', footer.start) % 2:  # an odd number shows that it starts inside a cell
        return None
    return footer


def _last_rows(origin: str, text: str, layout: CsvLayout) -> list[CsvRecord]:
    """The records of the last lines, blank ones too. Their line numbers count from the first of them."""
    if layout.width == 1:
        return []
    start = layout.body_start
    if len(text) - start > _TAIL_CHARACTERS:
        start = text.find("\n", len(text) - _TAIL_CHARACTERS) + 1 or len(text)
    rows = records(origin, text[start:], layout.delimiter, strict=False)
    return [row._replace(end=start + row.end) for row in rows][-_MOST_LINES:]
