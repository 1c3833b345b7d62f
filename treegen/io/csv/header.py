"""Tells titles, the header and examples apart among the first rows of a file.

A row is taken for the header if it holds an expected name, or if its cells differ in kind from those under them.
Throughout, a *value* is a cell that reads as a number or a date.
"""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from treegen.data.text import MISSING_WORDS, PLAIN, tidy
from treegen.io.csv.records import CsvRecord
from treegen.io.csv.sample import FEWEST_ROWS
from treegen.io.infer import dates, numbers

#: The last so many columns are enough to tell a header by.
_MOST_COLUMNS = 200
#: The first so many cells of a column are enough to tell whether it holds values, and parsing them is slow.
_MOST_CELLS = 20
#: Rows as wide as the table that may stand above its header, such as `Exported,2024-05-01,Bob`.
_MOST_WIDE_TITLES = 6
#: A longer whole number is an identifier or an amount, and no heading.
_MOST_HEADING_DIGITS = 8
#: 0, 1, 2, ... is the header that pandas gives an array. In fewer columns it may as well be data.
_FEWEST_NUMBERED_COLUMNS = 4


@dataclass
class _HeaderEvidence:
    """The cells of one row, sorted by how each compares with the column under it."""

    #: Text over values, which speaks for a header.
    words: int = 0
    #: Values over values, which speak against one.
    values: list[str] = field(default_factory=list)
    #: Those of `values` that are years or dates over other figures.
    periods: int = 0
    #: Text that occurs again in its column, which speaks against a header.
    recurring: int = 0
    #: Text that does not, although the rest of its column repeats, which speaks for one.
    standing_out: int = 0


class HeaderDetector:
    """`known_names` are those that the header may hold. `missing_words` are the user's own words for no value."""

    def __init__(self, known_names: Collection[str], missing_words: Collection[str]) -> None:
        self._known_names = {tidy(name).casefold() for name in known_names}
        self._missing_words = {word.casefold() for word in (*MISSING_WORDS, *missing_words)}
        self._folded_rows: dict[tuple[str, ...], list[str]] = {}

    def is_one_known_column(self, rows: Sequence[CsvRecord]) -> bool:
        """A lone name that is expected heads a single column, unless it is a title over a header that has it too."""
        if len(rows[0].cells) > 1 or not self._has_known_name(rows[0]):
            return False
        return not any(self._has_known_name(row) for row in rows[1:FEWEST_ROWS] if len(row.cells) > 1)

    def count_titles(self, rows: Sequence[CsvRecord], width: int, *, may_have_header: bool) -> int:
        """The number of rows above the table: all that precede a sure header, or else those that look like titles."""
        first_full = next((i for i, row in enumerate(rows) if len(row.cells) == width and 2 * row.filled > width), 0)
        if may_have_header:
            last_candidate = min(first_full + _MOST_WIDE_TITLES, len(rows) - 2)
            for position in reversed(range(max(first_full, 1), last_candidate + 1)):
                if self._is_header_under_titles(rows, position, first_full):
                    return position
        return next((i for i, row in enumerate(rows[:first_full]) if not _is_title(row, width)), first_full)

    def has_header(self, first: CsvRecord, below: Sequence[CsvRecord], width: int) -> bool:
        """Whether the `first` row is a header. Where nothing tells, it is, unless the model learned without one."""
        verdict = self._is_header(first, below)
        if verdict is not None:
            return verdict
        if self._known_names and all(re.fullmatch(r"column\d+", name) for name in self._known_names):
            return False
        return len(first.cells) == width or not _mostly_values(first.cells)

    def _is_header_under_titles(self, rows: Sequence[CsvRecord], position: int, first_full: int) -> bool:
        """Whether the row at `position` is surely the header, so that all above it are titles.

        `first_full` is the first row that is as wide as the table and mostly filled. To pass over such a row takes
        more: the rows above must be sparser than the header, or set apart from it by a blank line.
        """
        row = rows[position]
        above = rows[:position]
        below = rows[position + 1 :]
        if any(self._folded(other) == self._folded(row) for other in above):
            return False
        if position == first_full:
            return bool(self._is_header(row, below))

        evidence = self._evidence(row, below)
        looks_like_data = evidence.recurring or evidence.values or row.filled < len(below[0].cells) - 1
        if looks_like_data or self._has_known_name(rows[first_full]):
            return False
        has_sparser_above = all(other.filled < row.filled for other in above)
        follows_blank_line = row.line > above[-1].line + 1
        if evidence.words or self._has_known_name(row):
            return has_sparser_above or follows_blank_line
        if evidence.standing_out != row.filled:
            return False
        # Among columns of text, this may be the first example, under a header and a blank line.
        may_follow_header = position == first_full + 1 and not any(map(_is_value, rows[first_full].cells))
        return has_sparser_above or (follows_blank_line and not may_follow_header)

    def _is_header(self, row: CsvRecord, below: Sequence[CsvRecord]) -> bool | None:
        """Whether `row` names the columns under it, or None where nothing tells."""
        if self._has_known_name(row):
            return True
        evidence = self._evidence(row, below)
        if evidence.words and evidence.words >= len(evidence.values):
            return True
        if evidence.values:
            return _values_are_headings(row, evidence)
        if evidence.recurring:
            return evidence.recurring < evidence.standing_out
        return True if evidence.standing_out else None

    def _evidence(self, row: CsvRecord, below: Sequence[CsvRecord]) -> _HeaderEvidence:
        """Compare each cell of `row` with its column. Copies of the row, and rows of other widths, do not count."""
        names = self._folded(row)
        comparable = [other for other in map(self._folded, below) if len(other) == len(names) and other != names]
        columns = zip(*comparable, strict=True)
        evidence = _HeaderEvidence()
        for name, column in list(zip(names, columns, strict=False))[-_MOST_COLUMNS:]:
            cells = [cell for cell in column if cell not in self._missing_words]
            if name in self._missing_words or not cells:
                continue
            if _mostly_values(cells[:_MOST_CELLS]):
                if not _is_value(name):
                    evidence.words += 1
                    continue
                evidence.values.append(name)
                if _is_period(name) and not any(map(_is_period, cells[:_MOST_CELLS])):
                    evidence.periods += 1
            elif name in cells:
                evidence.recurring += 1
            elif 2 * len(set(cells)) <= len(cells):
                evidence.standing_out += 1
        return evidence

    def _has_known_name(self, row: CsvRecord) -> bool:
        return any(tidy(cell).casefold() in self._known_names for cell in row.cells)

    def _folded(self, row: CsvRecord) -> list[str]:
        """A row's cells in the form in which they are compared. On a wide table that is worth remembering."""
        cells = tuple(row.cells)
        if cells not in self._folded_rows:
            self._folded_rows[cells] = [tidy(cell).casefold() for cell in cells]
        return self._folded_rows[cells]


def _is_title(row: CsvRecord, width: int) -> bool:
    """Whether a row above the first full one is a `#` comment or a single cell of text, and no row with gaps."""
    if row.filled > 1 and abs(len(row.cells) - width) <= 1:
        return False
    if row.cells[0].startswith("#"):
        return True
    if row.filled != 1 or any(map(_is_value, row.cells)):
        return False
    # Over two columns, `,y` is a header whose first column has no name.
    return width > 2 or bool(row.cells[0].strip())


def _values_are_headings(row: CsvRecord, evidence: _HeaderEvidence) -> bool:
    """Whether a row with values is a header all the same: 0, 1, 2, ..., or rising numbers or periods beside names."""
    if len(row.cells) >= _FEWEST_NUMBERED_COLUMNS and row.cells == list(map(str, range(len(row.cells)))):
        return True
    if evidence.recurring or not (evidence.words or evidence.standing_out):
        return False
    whole = [int(value) for value in evidence.values if value.isdecimal() and len(value) <= _MOST_HEADING_DIGITS]
    rising = len(whole) == len(evidence.values) > 1 and all(one < other for one, other in pairwise(whole))
    return rising or evidence.periods == len(evidence.values)


def _mostly_values(cells: Sequence[str]) -> bool:
    """Whether at least four cells in five are values."""
    return 5 * sum(map(_is_value, cells)) >= 4 * len(cells)


def _is_value(text: str) -> bool:
    """Whether a cell is a number or a date."""
    text = text.strip().upper()
    return bool(PLAIN["point"].fullmatch(text)) or not all(map(math.isnan, numbers.readings(text))) or _is_period(text)


def _is_period(text: str) -> bool:
    """Whether a cell is a year or a date."""
    return bool(re.fullmatch(r"(19|20)\d\d", text)) or not all(map(math.isnan, dates.readings(text.upper())))
