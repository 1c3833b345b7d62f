"""Finds the separator, the title rows and the header from the top of a text file."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from treegen._util.errors import DataError, OptionError, show
from treegen.data.text import MISSING_WORDS, tidy
from treegen.io.csv.header import HeaderDetector
from treegen.io.csv.records import Record, after_lines, records
from treegen.io.raw_table import check_size
from treegen.options import Parsing

DELIMITERS = {
    "\t": "tab",
    ";": "semicolon",
    "|": "bar",
    ",": "comma",
    " ": "space",
}  # the rarer in cells, the earlier

_SAMPLE_ROWS, _SAMPLE_CELLS, _FEWEST_ROWS = 300, 10_000, 12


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
    start = after_lines(text, parsing.skip or 0)
    judge = HeaderDetector({tidy(name).casefold() for name in known}, MISSING_WORDS | set(parsing.missing))
    delimiter = _given_delimiter(parsing.delimiter)
    if said := re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n|\r|\n)').match(text, start):
        start, delimiter = said.end(), delimiter or _given_delimiter(said[1])
    delimiter = delimiter or _likeliest_delimiter(origin, text, start, judge)
    rows = _top_rows(origin, text, delimiter, start)
    if not rows:
        raise DataError(f"{origin} is empty; it needs a row of column names and rows of examples")
    width = 1 if _is_one_known_column(rows, judge) else _usual_width(rows)[0]
    check_size(origin, 0, width)

    first = 0
    if parsing.skip is None and width > 1:
        first = judge.first_of_table(rows, width, headed=parsing.header is not False)
    top, below = rows[first], rows[first + 1 :]
    has_header = judge.has_header(top, below, width) if parsing.header is None else parsing.header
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


def _likeliest_delimiter(origin: str, text: str, start: int, judge: HeaderDetector) -> str:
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
        return "," if named or _is_one_known_column(rows, judge) else " "
    return best if shares.get(best) else ","


def _is_one_known_column(rows: Sequence[Record], judge: HeaderDetector) -> bool:
    """A lone name that is expected heads a single column, unless it is a title over a header that has it too."""
    if len(rows[0].cells) > 1 or not judge.names_known(rows[0]):
        return False
    return not any(judge.names_known(row) for row in rows[1:_FEWEST_ROWS] if len(row.cells) > 1)
