"""The first rows of a text, from which its dialect and layout are decided."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from treegen.io.csv.records import CsvRecord, records

#: Enough rows to see past any title, and to show what each column holds.
_MOST_ROWS = 300
#: A wide table gives fewer rows, so that the sample stays cheap.
_MOST_CELLS = 10_000
#: However wide the table, this many rows are needed to tell a header from the rows under it.
FEWEST_ROWS = 12


class UsualWidth(NamedTuple):
    """A number of cells, and the share of rows that have it."""

    cells: int
    share: float


def first_rows(origin: str, text: str, delimiter: str, start: int) -> list[CsvRecord]:
    """The first records from offset `start` that are not blank. Bad quotes pass, since the delimiter may be wrong."""
    rows = []
    cells = 0
    for record in records(origin, text, delimiter, start, strict=False):
        if record.filled:
            rows.append(record)
            cells += len(record.cells)
        if len(rows) >= _MOST_ROWS or (cells >= _MOST_CELLS and len(rows) >= FEWEST_ROWS):
            break
    return rows


def usual_width(rows: Sequence[CsvRecord]) -> UsualWidth:
    """The commonest number of cells among rows that have several.

    If a fifth of the rows or fewer have it, and the first is a single cell, this is one column of text in which the
    delimiter happens to occur.
    """
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    if widths:
        width, count = widths.most_common(1)[0]
        if count > len(rows) / 5 or len(rows[0].cells) > 1:
            return UsualWidth(width, share=count / len(rows))
    return UsualWidth(1, share=0)
