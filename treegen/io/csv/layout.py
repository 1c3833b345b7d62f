"""Finds where the table is in a text of known dialect: the titles above it, its header, and its width."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from treegen._util.errors import DataError
from treegen.io.csv.dialect import CsvDialect
from treegen.io.csv.header import HeaderDetector
from treegen.io.csv.records import CsvRecord, after_lines
from treegen.io.csv.sample import first_rows, usual_width
from treegen.io.raw_table import check_size
from treegen.options import Parsing


@dataclass(frozen=True)
class CsvLayout:
    """All that the top of a text says about the rows under it."""

    dialect: CsvDialect
    #: The lines above the table that were passed over.
    title_lines: list[int]
    #: One for each column that is used, or None without a header.
    headings: list[str] | None
    #: The lines under the header that describe the columns further, and were passed over.
    subheader_lines: list[int]
    #: Whether the header was taken for one although one of its names is also a value in its column.
    has_name_like_label: bool
    #: Whether each row starts with a name for which the header has no cell, as R writes them.
    row_names: bool
    #: The offset in the text of the first row of data.
    body_start: int
    #: The number of cells in a row.
    width: int
    #: The first rows of data.
    first_rows: Sequence[CsvRecord]
    #: The first rows, stripped, column by column. Columns at the end with no heading and no value are left off.
    sample: list[list[str]]

    @property
    def delimiter(self) -> str:
        return self.dialect.delimiter

    @property
    def used_width(self) -> int:
        """The number of columns that the table keeps."""
        return len(self.sample)

    def ending_at(self, end: int) -> "CsvLayout":
        """The layout of the text up to this offset."""
        rows = [row for row in self.first_rows if row.end <= end]
        sample = _sample_columns(rows, self.width, self.headings)
        headings = self.headings and self.headings[: len(sample)]
        return replace(self, headings=headings, first_rows=rows, sample=sample)


def find_layout(origin: str, text: str, dialect: CsvDialect, parsing: Parsing, detector: HeaderDetector) -> CsvLayout:
    """Decide, from the first rows, what `--skip` and `--header` leave open."""
    rows = first_rows(origin, text, dialect.delimiter, dialect.start)
    if not rows:
        raise DataError(f"{origin} is empty; it needs a row of column names and rows of examples")
    width = 1 if detector.is_one_known_column(rows) else usual_width(rows).cells
    check_size(origin, rows=0, columns=width)

    titles = 0
    if parsing.skip is None and width > 1:
        titles = detector.count_titles(rows, width, may_have_header=parsing.header is not False)
    first, *below = rows[titles:]
    subheaders = [] if parsing.keeps_every_line else below[: detector.count_subheaders(below)]
    if subheaders and parsing.skip is None and detector.is_title_of_logger(first, subheaders[0]):
        titles += 1
        first, *below = rows[titles:]
        subheaders = subheaders[1:]

    has_header = parsing.header
    if has_header is None:
        has_header = detector.has_header(first, below[len(subheaders) :], width)
    is_doubtful = False
    if has_header:
        is_open = parsing.header is None and not detector.has_known_name(first)
        is_doubtful = is_open and detector.has_name_like_label(first, below)
        examples = below[len(subheaders) :]
        row_names = _has_row_names(first, examples, width)
        headings = ["", *first.cells] if row_names else _fitted_headings(first, examples, width)
        width = len(headings)
        body_start = [first, *subheaders][-1].end
    else:
        subheaders = []
        examples = [first, *below]
        row_names = False
        headings = None
        body_start = after_lines(text, first.line - 1)
    sample = _sample_columns(examples, width, headings)
    return CsvLayout(
        dialect=dialect,
        title_lines=[row.line for row in rows[:titles]],
        headings=None if headings is None else headings[: len(sample)],
        subheader_lines=[row.line for row in subheaders],
        has_name_like_label=is_doubtful,
        row_names=row_names,
        body_start=body_start,
        width=width,
        first_rows=examples,
        sample=sample,
    )


def _has_row_names(header: CsvRecord, below: Sequence[CsvRecord], width: int) -> bool:
    """Whether the header is one cell short, and the rows under it each start with a different one."""
    if len(header.cells) != width - 1 or len(below) < 2:
        return False
    last_is_used = any(row.cells[-1].strip() for row in below if len(row.cells) == width)
    return last_is_used and len({row.cells[0] for row in below}) == len(below)


def _fitted_headings(header: CsvRecord, below: Sequence[CsvRecord], width: int) -> list[str]:
    """The header's cells, brought to `width` as far as that only adds or drops blank ones at the end."""
    headings = list(header.cells)
    named = len(headings)
    if named < width and not any("".join(row.cells[named:]).strip() for row in below):
        headings += [""] * (width - named)
    while len(headings) > width and not headings[-1].strip():
        headings.pop()
    return headings


def _sample_columns(rows: Sequence[CsvRecord], width: int, headings: list[str] | None) -> list[list[str]]:
    """The columns of those rows that have the table's width, up to the last that has a value or a heading."""
    whole_rows = [row.cells for row in rows if len(row.cells) == width]
    if whole_rows:
        columns = [list(map(str.strip, column)) for column in zip(*whole_rows, strict=True)]
    else:
        columns = [[] for _ in range(width)]
    while len(columns) > 1:
        heading = headings[len(columns) - 1] if headings and len(columns) <= len(headings) else ""
        if heading.strip() or any(columns[-1]):
            break
        columns.pop()
    return columns
