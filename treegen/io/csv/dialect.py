"""Finds the delimiter of a text: from the options, from a `sep=` line, or else from the first rows."""

import re
from dataclasses import dataclass

from treegen._util.errors import OptionError, show
from treegen.io.csv.header import HeaderDetector
from treegen.io.csv.records import after_lines
from treegen.io.csv.sample import first_rows, usual_width
from treegen.options import Parsing

#: The delimiters that are detected, and their names. The earlier wins a tie, so those rarer inside cells come first.
_DELIMITERS = {
    "\t": "tab",
    ";": "semicolon",
    "|": "bar",
    ",": "comma",
    " ": "space",
}
#: The words that `--delimiter` takes in place of a character.
_BY_NAME = {name: delimiter for delimiter, name in _DELIMITERS.items()} | {"\\t": "\t", "whitespace": " "}

#: Excel's way for a file to name its delimiter, on a line of its own.
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n|\r|\n)')

_ALIGNED_NUMBERS = re.compile(r"(?:^|\s)[-+]?[0-9.]+  +[-+]?[0-9.]+(?:\s|$)")
_QUOTED = re.compile(r'"[^"]*"')

#: Every candidate parses these lines, so they are fewer than those that the layout is found from.
_TRIAL_LINES = 60
#: A delimiter that gives this share of the rows one width is taken. The rest may be titles and faults.
_CONVINCING_SHARE = 0.5
#: A space must give more than this share, since it is in every sentence.
_CONVINCING_SHARE_FOR_SPACE = 0.6


@dataclass(frozen=True)
class CsvDialect:
    """`delimiter` separates the cells from offset `start`, which is past the lines of `--skip` and any `sep=` line."""

    delimiter: str
    start: int

    @property
    def delimiter_name(self) -> str:
        return _DELIMITERS.get(self.delimiter, self.delimiter)


def find_dialect(origin: str, text: str, parsing: Parsing, detector: HeaderDetector) -> CsvDialect:
    """The option comes before what the file says, and that before detection."""
    start = after_lines(text, parsing.skip or 0)
    sep_line = _SEP_LINE.match(text, start)
    if sep_line:
        start = sep_line.end()

    if parsing.delimiter is not None:
        delimiter = _named_delimiter(parsing.delimiter)
    elif sep_line:
        delimiter = _named_delimiter(sep_line[1])
    else:
        delimiter = _likeliest_delimiter(origin, text, start, detector)
    return CsvDialect(delimiter, start)


def _named_delimiter(given: str) -> str:
    if given in _BY_NAME:
        return _BY_NAME[given]
    if len(given) != 1 or given in '"\r\n':
        raise OptionError(f"--delimiter takes one character, 'tab' or 'space', not {show(given)}")
    return given


def _likeliest_delimiter(origin: str, text: str, start: int, detector: HeaderDetector) -> str:
    """The delimiter that gives the most rows of one width, or a comma if none gives any. A space comes last."""
    top = text[: after_lines(text, _TRIAL_LINES + text.count("\n", 0, start))]
    shares = {
        delimiter: usual_width(first_rows(origin, top, delimiter, start)).share
        for delimiter in _DELIMITERS
        if delimiter in top
    }
    space_share = shares.pop(" ", 0)
    best = max(shares, key=shares.__getitem__, default=",")
    best_share = shares.get(best, 0)

    if best == "\t" and space_share >= best_share and _has_aligned_numbers(top, start):
        return " "
    # Between spaces, a comma may be a decimal mark.
    could_be_decimal_mark = best == "," and space_share > best_share
    if best_share >= _CONVINCING_SHARE and not could_be_decimal_mark:
        return best
    if space_share > max(_CONVINCING_SHARE_FOR_SPACE, best_share):
        return "," if _has_comma_header(origin, top, start, detector) else " "
    return best if best_share else ","


def _has_aligned_numbers(top: str, start: int) -> bool:
    """Whether most lines have numbers with only a run of spaces between them, which are then cells of their own."""
    lines = [line for line in top[start:].splitlines() if line.strip()]
    return 2 * sum(bool(_ALIGNED_NUMBERS.search(_QUOTED.sub("", line))) for line in lines) > len(lines)


def _has_comma_header(origin: str, top: str, start: int, detector: HeaderDetector) -> bool:
    """Whether, split at commas, the first row is several names without spaces, or one name that is expected."""
    rows = first_rows(origin, top, ",", start)
    if rows and len(rows[0].cells) > 1:
        return not any(" " in cell.strip() for cell in rows[0].cells)
    return bool(rows) and detector.is_one_known_column(rows)
