"""Tells titles, the header and examples apart among the first rows of a file."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from treegen.data.text import PLAIN, tidy
from treegen.io.csv.records import Record
from treegen.io.infer import dates, numbers

_MOST_COLUMNS = 200  # enough to tell a header by
_MOST_NOTES = 6  # rows as wide as the table that may stand above its header


@dataclass(frozen=True)
class HeaderDetector:
    """`known` are names that the header may hold, in lower case. `missing` are the words for no value."""

    known: Collection[str]
    missing: Collection[str]
    _keys: dict[tuple[str, ...], list[str]] = field(default_factory=dict)

    def _key(self, row: Record) -> list[str]:
        """A row's cells for comparing, which on a wide table are worth remembering."""
        if (cells := tuple(row.cells)) not in self._keys:
            self._keys[cells] = [tidy(cell).casefold() for cell in row.cells]
        return self._keys[cells]

    def names_known(self, row: Record) -> bool:
        return any(tidy(cell).casefold() in self.known for cell in row.cells)

    def first_of_table(self, rows: Sequence[Record], width: int, *, headed: bool) -> int:
        """Where the header or first example is. What is above is single cells of text, or precedes a sure header."""
        full = next((i for i, row in enumerate(rows) if len(row.cells) == width and 2 * row.filled > width), 0)
        for i in range(min(full + _MOST_NOTES, len(rows) - 2), max(full, 1) - 1, -1) if headed else ():
            if self._heads_notes(rows, full, i):
                return i
        for i, row in enumerate(rows[:full]):
            titled = row.filled == 1 and not any(map(_is_value, row.cells)) and (width > 2 or row.cells[0].strip())
            if not (titled or row.cells[0].startswith("#")) or (row.filled > 1 and abs(len(row.cells) - width) < 2):
                return i
        return full

    def _heads_notes(self, rows: Sequence[Record], full: int, i: int) -> bool:
        """Whether row `i` is the header, with notes above it. Wide notes must be sparser, or apart from it."""
        row, above, below = rows[i], rows[:i], rows[i + 1 :]
        if any(self._key(other) == self._key(row) for other in above):
            return False
        if i == full:
            return bool(self.is_header(row, below))
        votes = self._votes(row, below)
        if self.names_known(rows[full]) or votes.recurring or votes.values or row.filled < len(below[0].cells) - 1:
            return False
        sparser = all(other.filled < row.filled for other in above)
        plain_header = i == full + 1 and not any(map(_is_value, rows[full].cells))  # and a gap under it
        gap = row.line > above[-1].line + 1 and (votes.words > 0 or self.names_known(row) or not plain_header)
        return (sparser or gap) and (votes.words > 0 or self.names_known(row) or votes.standing_out == row.filled)

    def has_header(self, row: Record, below: Sequence[Record], width: int) -> bool:
        """Where nothing tells, there is one, unless the model learned from a file without."""
        verdict = self.is_header(row, below)
        if verdict is not None:
            return verdict
        if self.known and all(re.fullmatch(r"column\d+", name) for name in self.known):
            return False
        return len(row.cells) == width or not _mostly_values(row.cells)

    def is_header(self, row: Record, below: Sequence[Record]) -> bool | None:
        """Whether `row` names the columns under it, or None where nothing tells."""
        if self.names_known(row):
            return True
        votes = self._votes(row, below)
        if votes.words and votes.words >= len(votes.values):
            return True
        if votes.values:
            whole = [int(name) for name in votes.values if name.isdecimal() and len(name) < 9]
            counting = len(whole) == len(votes.values) > 1 and all(one < other for one, other in pairwise(whole))
            from_zero = len(row.cells) > 3 and row.cells == list(map(str, range(len(row.cells))))
            periods = votes.periods == len(votes.values)
            return from_zero or ((counting or periods) and votes.standing_out + votes.words > 0 and not votes.recurring)
        if votes.recurring:
            return votes.recurring < votes.standing_out
        return True if votes.standing_out else None

    def _votes(self, row: Record, below: Sequence[Record]) -> "_Votes":
        own, votes = self._key(row), _Votes([])
        under = zip(*(key for other in below if len(key := self._key(other)) == len(own) and key != own), strict=True)
        absent = {word.casefold() for word in self.missing}
        for name, column in list(zip(own, under, strict=False))[-_MOST_COLUMNS:]:
            cells = [cell for cell in column if cell not in absent]
            if name in absent or not cells:
                continue
            if not _mostly_values(cells[:20]):
                votes.recurring += name in cells
                votes.standing_out += name not in cells and 2 * len(set(cells)) <= len(cells)
            elif _is_value(name):
                votes.values.append(name)
                votes.periods += _is_period(name) and not any(map(_is_period, cells[:20]))
            else:
                votes.words += 1
        return votes


@dataclass
class _Votes:
    """A row's cells by what is under them.

    Over numbers or dates they are `words` or `values`, of which the `periods` are years or dates over other figures.
    Over text they are `recurring`, or `standing_out` from cells that do recur.
    """

    values: list[str]
    words: int = 0
    periods: int = 0
    recurring: int = 0
    standing_out: int = 0


def _mostly_values(cells: Sequence[str]) -> bool:
    return 5 * sum(map(_is_value, cells)) >= 4 * len(cells)


def _is_value(text: str) -> bool:
    """Whether a cell is a number or a date."""
    text = text.strip().upper()
    return bool(PLAIN["point"].fullmatch(text)) or not all(map(math.isnan, numbers.readings(text))) or _is_period(text)


def _is_period(text: str) -> bool:
    return bool(re.fullmatch(r"(19|20)\d\d", text)) or not all(map(math.isnan, dates.readings(text.upper())))
