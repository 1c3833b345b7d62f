"""Tells examples from the rows around them: titles, the header, rows of units or questions, and notes.

A row is taken for the header if it holds an expected name, or if its cells differ in kind from those under them.
Throughout, a *value* is a cell that reads as a number, a date or a time.
"""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from treegen.data.text import MISSING_WORDS, PLAIN, SHEET_ERRORS, folded_name
from treegen.io.csv.records import CsvRecord
from treegen.io.csv.sample import FEWEST_ROWS
from treegen.io.infer import dates, numbers, times
from treegen.io.raw_table import Hints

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
#: A row with so many copies, if they are also a quarter of all rows, is no header that was repeated.
_FEWEST_COMMON_COPIES = 3
#: Names for a target that are also labels, as `y` is beside `n`.
_TARGET_NAMES = {"y", "x", "class", "label", "target", "output", "result", "outcome", "type", "status"}
#: Survey tools write two rows under the names, and loggers one of units and one of processing.
_MOST_SUBHEADERS = 3
#: What stands in a row of data for a value that is not there.
_PLACEHOLDER = re.compile(r"-+|[*.x]|unknown|missing|error|err|n[./]?[ad]\.?|tbd|ovf")
#: A mistyped number, or one beyond a limit. `1/s` and `10^3` are units.
_FAULTY_NUMBER = re.compile(r"[<>≤≥~]|[-+]?\d[^/^]*$")
#: What SurveyMonkey writes under a question. Under one with check boxes, it writes the answers themselves.
_RESPONSE_WORDS = {"response", "open-ended response"}
#: A cell of a survey's second or third row: a question or a JSON object.
_SURVEY_CAPTION = re.compile(r".*[?\uff1f]|\{.*\}", re.DOTALL)
#: How a note under a table may start: a footnote mark, a comment, a count in brackets, or `Source:`.
_NOTE_START = re.compile(r"[#*(†©]|--|[^\W\d][^:]{0,30}:(?: |$)")
#: The same for one that stands right under the rows, with their width.
_SURE_NOTE_START = re.compile(r"(?:sources?|notes?|n\.?b\.?|quelle|hinweis|fuente|fonte|nota|注|出典|来源) ?:")


@dataclass
class _HeaderEvidence:
    """The cells of one row, sorted by how each compares with the column under it."""

    #: Text over values, which speaks for a header.
    words: list[str] = field(default_factory=list)
    #: Values over values, which speak against one.
    values: list[str] = field(default_factory=list)
    #: Those of `values` that are years or dates over other figures.
    periods: int = 0
    #: Text that occurs again in its column, which speaks against a header.
    recurring: list[str] = field(default_factory=list)
    #: Text that does not, although the rest of its column repeats, which speaks for one.
    standing_out: int = 0
    #: Blank cells over text that is never blank.
    gaps: int = 0

    @property
    def fits_columns(self) -> bool:
        """Whether some cell is like those under it."""
        return bool(self.values or self.recurring)


class HeaderDetector:
    """The `hints` say what the header and the examples may hold. `missing_words` are the user's own for no value."""

    def __init__(self, hints: Hints, missing_words: Collection[str]) -> None:
        self._header = set(map(folded_name, hints.first_header))
        self._known_names = set(map(folded_name, hints.names))
        self._is_known_value = hints.is_known_value
        self._missing_words = {
            word.casefold() for word in (*MISSING_WORDS, *SHEET_ERRORS, *missing_words, *hints.missing)
        }
        self._folded_rows: dict[tuple[str, ...], list[str]] = {}

    def is_one_known_column(self, rows: Sequence[CsvRecord]) -> bool:
        """A lone name that is expected heads a single column, unless it is a title over a header that has it too."""
        if len(rows[0].cells) > 1 or not self.has_known_name(rows[0]):
            return False
        return not any(self.has_known_name(row) for row in rows[1:FEWEST_ROWS] if len(row.cells) > 1)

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
        if len(first.cells) < width and self._is_end_of_row(first, below, width):
            return False
        verdict = self._is_header(first, below)
        if verdict is not None:
            return verdict
        if self._known_names and all(re.fullmatch(r"column\d+", name) for name in self._known_names):
            return False
        return len(first.cells) == width or not _mostly_values(first.cells)

    def has_name_like_label(self, row: CsvRecord, below: Sequence[CsvRecord]) -> bool:
        """Whether all that speaks against a header is a usual name for the target that is also a label: `color,y`."""
        names = self._folded(row)
        if _TARGET_NAMES.isdisjoint(names) or len(set(names)) < len(names):
            return False
        evidence = self._evidence(row, below)
        is_only_doubt = len(evidence.recurring) == 1 and not evidence.values and not evidence.words
        return is_only_doubt and evidence.recurring[0] in _TARGET_NAMES and evidence.standing_out <= 1

    def count_subheaders(self, below: Sequence[CsvRecord]) -> int:
        """How many of the rows `below` the names also describe the columns, with units or a survey's questions."""
        for count in reversed(range(1, _MOST_SUBHEADERS + 1)):
            rows = below[:count]
            examples = below[count:]
            if len(examples) >= 2 and all(self._describes_columns(row, examples) for row in reversed(rows)):
                return count
        return 0

    def is_note(self, row: CsvRecord, examples: Sequence[CsvRecord]) -> bool:
        """Whether a row under the table starts like a note, or has more words than a cell of its column."""
        names = self._folded(row)
        for position, cell in enumerate(names):
            if cell in self._missing_words:
                continue
            column = [self._folded(other)[position] for other in examples if position < len(other.cells)]
            if _NOTE_START.match(cell) and not _is_value(cell) and not any(map(_NOTE_START.match, column)):
                return True
            if cell.endswith((".", "!")) and column and _mostly_values(column[:_MOST_CELLS]) and not _is_value(cell):
                return True
            if len(cell.split()) > 1 + max((len(other.split()) for other in column), default=1):
                return True
        return False

    def is_surely_note(self, row: CsvRecord) -> bool:
        """Whether a row starts with a word like `Source:`."""
        return bool(_SURE_NOTE_START.match(self._folded(row)[0]))

    def has_word_for_value(self, row: CsvRecord, examples: Sequence[CsvRecord]) -> bool:
        """Whether a row has text where the examples have values."""
        return bool(self._evidence(row, examples).words)

    def is_example(self, row: CsvRecord, examples: Sequence[CsvRecord]) -> bool:
        """Whether more of a row's cells are like their columns than unlike, or some are and no value is a word."""
        if any(map(self._is_known_value, row.cells)):
            return True
        width = len(examples[0].cells)
        evidence = self._evidence(row._replace(cells=(row.cells + [""] * width)[:width]), examples, copies=True)
        fitting = len(evidence.values) + len(evidence.recurring)
        return fitting > len(evidence.words) + evidence.standing_out or (fitting > 0 and not evidence.words)

    def _describes_columns(self, row: CsvRecord, examples: Sequence[CsvRecord]) -> bool:
        """Whether no cell of a row is like its column, and at least two are unlike it. One may be a slip."""
        cells = self._folded(row)
        if len(cells) != len(examples[0].cells) or any(map(_is_plain_number, cells)):
            return False
        others = {cell for example in examples for cell in self._folded(example)}
        if _RESPONSE_WORDS.intersection(cells) - others:
            return True
        evidence = self._evidence(row, examples)
        if evidence.fits_columns or any(map(_FAULTY_NUMBER.match, evidence.words)):
            return False
        words = [word for word in evidence.words if not _PLACEHOLDER.fullmatch(word)]
        is_caption = any(map(_SURVEY_CAPTION.fullmatch, cells)) and not any(map(_SURVEY_CAPTION.fullmatch, others))
        if not (words or is_caption) or any(map(self._is_known_value, row.cells)):
            return False
        return len(words) + evidence.standing_out + evidence.gaps >= 2

    def _is_end_of_row(self, row: CsvRecord, below: Sequence[CsvRecord], width: int) -> bool:
        """Whether a short row is like the last cells of the others, as where a capture began within a line."""
        if self.has_known_name(row):
            return False
        evidence = self._evidence(row._replace(cells=[""] * (width - len(row.cells)) + row.cells), below)
        return bool(evidence.recurring) and not evidence.words and not evidence.standing_out

    def is_title_of_logger(self, row: CsvRecord, following: CsvRecord) -> bool:
        """Whether, of two rows that describe the columns, the first holds serial numbers and the second the names."""
        names = self._folded(following)
        are_names = all(names) and len(set(names)) == len(names)
        return are_names and any(map(_is_plain_number, row.cells)) and not self.has_known_name(row)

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

        has_sparser_above = all(other.filled < row.filled for other in above)
        follows_blank_line = row.line > above[-1].line + 1
        if not (has_sparser_above or follows_blank_line):
            return False
        evidence = self._evidence(row, below)
        looks_like_data = evidence.fits_columns or row.filled < len(below[0].cells) - 1
        if looks_like_data or self.has_known_name(rows[first_full]):
            return False
        if evidence.words or self.has_known_name(row):
            return True
        if evidence.standing_out != row.filled:
            return False
        # Among columns of text, this may be the first example, under a header and a blank line.
        may_follow_header = position == first_full + 1 and not any(map(_is_value, rows[first_full].cells))
        return has_sparser_above or not may_follow_header

    def _is_header(self, row: CsvRecord, below: Sequence[CsvRecord]) -> bool | None:
        """Whether `row` names the columns under it, or None where nothing tells."""
        if self.has_known_name(row):
            return True
        evidence = self._evidence(row, below)
        if evidence.words and len(evidence.words) >= len(evidence.values):
            return True
        if evidence.values:
            return _values_are_headings(row, evidence)
        if evidence.recurring:
            return len(evidence.recurring) < evidence.standing_out or self.has_name_like_label(row, below)
        return True if evidence.standing_out else None

    def _evidence(self, row: CsvRecord, below: Sequence[CsvRecord], *, copies: bool = False) -> _HeaderEvidence:
        """Compare each cell of `row` with its column. Rows of other widths do not count, nor a few copies of it.

        With `copies`, those do.
        """
        names = self._folded(row)
        comparable = [other for other in map(self._folded, below) if len(other) == len(names)]
        # Files that were joined have a few copies of their header. Many copies are a common example.
        if not copies and comparable.count(names) < max(_FEWEST_COMMON_COPIES, len(comparable) / 4):
            comparable = [other for other in comparable if other != names]
        columns = zip(*comparable, strict=True)
        evidence = _HeaderEvidence()
        for name, column in list(zip(names, columns, strict=False))[-_MOST_COLUMNS:]:
            cells = [cell for cell in column if cell not in self._missing_words]
            if not name and len(cells) == len(column) and not _mostly_values(cells[:_MOST_CELLS]):
                evidence.gaps += 1
            if name in self._missing_words or not cells:
                continue
            if _mostly_values(cells[:_MOST_CELLS]):
                if not _is_value(name):
                    evidence.words.append(name)
                    continue
                evidence.values.append(name)
                if _is_period(name) and not any(map(_is_period, cells[:_MOST_CELLS])):
                    evidence.periods += 1
            elif name in cells:
                evidence.recurring.append(name)
            elif 2 * len(set(cells)) <= len(cells):
                evidence.standing_out += 1
        return evidence

    def has_known_name(self, row: CsvRecord) -> bool:
        names = self._folded(row)
        return not self._known_names.isdisjoint(names) or set(names) == self._header

    def _folded(self, row: CsvRecord) -> list[str]:
        """A row's cells in the form in which they are compared. On a wide table that is worth remembering."""
        cells = tuple(row.cells)
        if cells not in self._folded_rows:
            self._folded_rows[cells] = list(map(folded_name, cells))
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


def _is_plain_number(text: str) -> bool:
    return bool(PLAIN["point"].fullmatch(text.strip()))


def _mostly_values(cells: Sequence[str]) -> bool:
    """Whether at least four cells in five are values."""
    return 5 * sum(map(_is_value, cells)) >= 4 * len(cells)


def _is_value(text: str) -> bool:
    """Whether a cell is a number, a date or a time."""
    text = text.strip().upper()
    if PLAIN["point"].fullmatch(text) or not all(map(math.isnan, numbers.readings(text))):
        return True
    return _is_period(text) or times.is_surely_time(text)


def _is_period(text: str) -> bool:
    """Whether a cell is a year or a date."""
    return bool(re.fullmatch(r"(19|20)\d\d", text)) or not all(map(math.isnan, dates.readings(text.upper())))
