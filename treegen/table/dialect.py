"""Finds the separator, the title rows and the header from the top of a text file."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from treegen.errors import DataError, OptionError, show
from treegen.options import Parsing
from treegen.table import dates, numbers
from treegen.table.records import Record, after_lines, records
from treegen.table.sheet import check_size, tidy

DELIMITERS = {
    "\t": "tab",
    ";": "semicolon",
    "|": "bar",
    ",": "comma",
    " ": "space",
}  # the rarer in cells, the earlier

_SAMPLE_ROWS, _SAMPLE_CELLS, _FEWEST_ROWS = 300, 10_000, 12
_HEADER_COLUMNS = 200  # enough to tell a header by


@dataclass(frozen=True)
class Dialect:
    """The rows start at offset `body` and have `width` cells, of which the first `used` matter.

    `headings` is None without a header. `titles` are the lines above that were passed over. `sample` holds the first
    rows, column by column.
    """

    delimiter: str
    headings: list[str] | None
    titles: list[int]
    body: int
    width: int
    used: int
    row_names: bool
    sample: list[list[str]]


def find_dialect(origin: str, text: str, parsing: Parsing, known: Collection[str]) -> Dialect:
    """`known` are names that the header may hold."""
    start, known = after_lines(text, parsing.skip or 0), {tidy(name).casefold() for name in known}
    delimiter = _given_delimiter(parsing.delimiter)
    if said := re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n|\r|\n)').match(text, start):
        start, delimiter = said.end(), delimiter or _given_delimiter(said[1])
    delimiter = delimiter or _likeliest_delimiter(origin, text, start, known)
    rows = _top_rows(origin, text, delimiter, start)
    if not rows:
        raise DataError(f"{origin} is empty; it needs a row of column names and rows of examples")
    width = 1 if _is_one_known_column(rows, known) else _usual_width(rows)[0]
    check_size(origin, 0, width)

    first = 0 if parsing.skip is not None or width == 1 else _first_of_table(rows, width, parsing.header, known)
    top, below = rows[first], rows[first + 1 :]
    has_header = parsing.header
    if has_header is None:
        verdict = _is_header(top, below, known)
        has_header = verdict is not False and (verdict or len(top.cells) == width or not _mostly_values(top.cells))
    titles = [row.line for row in rows[:first]]
    if not has_header:
        below = rows[first:]
        body = after_lines(text, top.line - 1)
        return _with_sample(delimiter, None, titles, body, width, False, below)

    headings, row_names = list(top.cells), False
    if len(headings) == width - 1 and any(row.cells[-1].strip() for row in below if len(row.cells) == width):
        row_names = len(below) > 1 and len({row.cells[0] for row in below}) == len(below)
        headings = [""] * row_names + headings
    elif len(headings) < width and not any("".join(row.cells[len(headings) :]).strip() for row in below):
        headings += [""] * (width - len(headings))
    while len(headings) > width and not headings[-1].strip():
        headings.pop()
    return _with_sample(delimiter, headings, titles, top.end, len(headings), row_names, below)


def _with_sample(
    delimiter: str,
    headings: list[str] | None,
    titles: list[int],
    body: int,
    width: int,
    row_names: bool,
    rows: list[Record],
) -> Dialect:
    whole = [row.cells for row in rows if len(row.cells) == width]
    sample = [list(map(str.strip, column)) for column in zip(*whole, strict=True)] or [[] for _ in range(width)]
    used = width
    while used > 1 and not any(sample[used - 1]) and not (headings and headings[used - 1].strip()):
        used -= 1
    return Dialect(delimiter, headings and headings[:used], titles, body, width, used, row_names, sample[:used])


def _given_delimiter(given: str | None) -> str | None:
    by_name = {name: delimiter for delimiter, name in DELIMITERS.items()} | {"\\t": "\t", "whitespace": " "}
    if given is None or given in by_name:
        return given and by_name[given]
    if len(given) != 1 or given in '"\r\n':
        raise OptionError(f"--delimiter takes one character, 'tab' or 'space', not {show(given)}")
    return given


def _top_rows(origin: str, text: str, delimiter: str, start: int) -> list[Record]:
    rows, cells = [], 0
    for record in records(origin, text, delimiter, start, strict=False):
        if record.filled:
            rows.append(record)
            cells += len(record.cells)
        if len(rows) >= _SAMPLE_ROWS or (cells >= _SAMPLE_CELLS and len(rows) >= _FEWEST_ROWS):
            break
    return rows


def _usual_width(rows: Sequence[Record]) -> tuple[int, float]:
    """The commonest number of cells in rows that have several, and the share of rows with it."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    width, count = widths.most_common(1)[0] if widths else (1, 0)
    return (width, count / len(rows)) if count > len(rows) / 5 or (rows and len(rows[0].cells) > 1) else (1, 0)


def _likeliest_delimiter(origin: str, text: str, start: int, known: Collection[str]) -> str:
    """The separator that gives the most rows of one width. Spaces are in every sentence, so they come last."""
    top = text[: after_lines(text, 60 + text.count("\n", 0, start))]
    shares = {mark: _usual_width(_top_rows(origin, top, mark, start))[1] for mark in DELIMITERS if mark in top}
    spaced = shares.pop(" ", 0)
    best = max(shares, key=shares.__getitem__, default=",")
    if shares.get(best, 0) >= 0.5 and not (best == "," and spaced > shares[best]):
        return best
    if spaced > max(0.6, shares.get(best, 0)):
        rows = _top_rows(origin, top, ",", start)
        named = any(len(row.cells) > 1 and not any(" " in cell.strip() for cell in row.cells) for row in rows[:1])
        return "," if named or _is_one_known_column(rows, known) else " "
    return best if shares.get(best) else ","


def _is_one_known_column(rows: Sequence[Record], known: Collection[str]) -> bool:
    """A lone name that is expected heads a single column, unless it is a title over a header that has it too."""
    if len(rows[0].cells) > 1 or not _names_known(rows[0], known):
        return False
    return not any(_names_known(row, known) for row in rows[1:_FEWEST_ROWS] if len(row.cells) > 1)


def _names_known(row: Record, known: Collection[str]) -> bool:
    return any(tidy(cell).casefold() in known for cell in row.cells)


def _first_of_table(rows: Sequence[Record], width: int, header: bool | None, known: Collection[str]) -> int:
    """Where the header or first example is. What is passed over is one cell of text, or precedes a sure header."""
    full = next((i for i, row in enumerate(rows) if len(row.cells) == width and 2 * row.filled > width), 0)
    for i in range(max(full, 1), min(full + 3, len(rows) - 1)) if header is not False else ():
        # A note as wide as the table may stand above the header, but then a gap follows it.
        apart = i == full or (rows[i].line > rows[i - 1].line + 1 and not _is_header(rows[full], rows[i + 1 :], known))
        if apart and _is_header(rows[i], rows[i + 1 :], known) and all(row.cells != rows[i].cells for row in rows[:i]):
            return i
    for i, row in enumerate(rows[:full]):
        titled = row.filled == 1 and not any(map(_is_value, row.cells)) and (width > 2 or row.cells[0].strip())
        if not (titled or row.cells[0].startswith("#")) or (row.filled > 1 and abs(len(row.cells) - width) < 2):
            return i
    return full


def _is_header(row: Record, below: Sequence[Record], known: Collection[str]) -> bool | None:
    """Whether `row` names the columns under it, or None where nothing tells."""
    if _names_known(row, known):
        return True
    under = zip(
        *(other.cells for other in below if len(other.cells) == len(row.cells) and other.cells != row.cells),
        strict=True,
    )
    columns = list(zip(map(str.strip, row.cells), under, strict=False))
    words_over_values, values_over_values, recurring, standing_out = 0, [], 0, 0
    for name, column in columns[-_HEADER_COLUMNS:]:
        cells = [cell for cell in map(str.strip, column) if cell not in numbers.MISSING_WORDS]
        if name in numbers.MISSING_WORDS or not cells:
            continue
        if _mostly_values(cells[:20]):
            words_over_values += not _is_value(name)
            values_over_values += [name] * _is_value(name)
        elif name in cells:
            recurring += 1
        else:
            standing_out += 2 * len(set(cells)) <= len(cells)
    if words_over_values:
        return words_over_values >= len(values_over_values) or not recurring
    if values_over_values:
        counts_up = all(name.isdecimal() for name in values_over_values) and _rising(map(int, values_over_values))
        from_zero = len(row.cells) > 3 and row.cells == list(map(str, range(len(row.cells))))
        return from_zero or (counts_up and len(values_over_values) > 1 and standing_out > 0 and not recurring)
    if recurring:
        return recurring < standing_out
    return True if standing_out else None


def _rising(values: Iterable[int]) -> bool:
    return all(one < other for one, other in pairwise(values))


def _mostly_values(cells: Sequence[str]) -> bool:
    return 5 * sum(map(_is_value, cells)) >= 4 * len(cells)


def _is_value(text: str) -> bool:
    """Whether a cell is a number or a date."""
    text = text.strip()
    if numbers.PLAIN["point"].fullmatch(text):
        return True
    return not all(map(math.isnan, numbers.readings(text))) or not all(map(math.isnan, dates.readings(text)))
