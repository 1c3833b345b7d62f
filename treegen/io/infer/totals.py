"""Finds the rows of totals that spreadsheets have among and under their examples.

A word such as Total is not enough, since it may be a category. A sum in the same row must bear it out.
"""

import re
from dataclasses import replace

import numpy as np

from treegen._util.arrays import Bools, Floats, Ints
from treegen.io.infer.notes import SubtotalsDropped, TotalsDropped
from treegen.io.infer.numbers import readings
from treegen.io.raw_table import Cells, Numbers, RawTable, Texts
from treegen.options import Parsing

_TOTAL_WORDS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal", "合计", "总计", "合計"}
_MEAN_WORDS = {"average", "avg", "mean", "mittelwert", "平均"}
_OTHER_STATISTICS = {"count", "n", "min", "minimum", "max", "maximum", "median", "sd", "std", "stdev", "anzahl"}
_SUMMARY_WORDS = _TOTAL_WORDS | _MEAN_WORDS | _OTHER_STATISTICS
#: Found anywhere in a cell, since Excel writes `East Total`.
_SUBTOTAL = re.compile(r"sub.?tota|sous.total|zwischensumme|小计|小計|소계")
_GROUP_TOTAL = re.compile(
    rf"{_SUBTOTAL.pattern}|\b(?:totals?|totale|totaal|sum|summe|gesamt|ergebnis|итого?)\b|合计|合計|汇总|集計|総計"
)

#: Enough for a total and the usual statistics.
_MAX_SUMMARY_ROWS = 8
#: The word for a subtotal stands in one of the first columns.
_CAPTION_COLUMNS = 3
#: A column with more different values is no spreadsheet's caption, and searching it would slow large files.
_MOST_CAPTIONS = 10_000
#: A sum needs at least two terms to be told from a repeated value.
_MIN_TERMS = 2
#: The relative error that rounding the cells for display may leave in a sum.
_SUM_TOLERANCE = 1e-3


def without_totals(raw: RawTable, parsing: Parsing) -> RawTable:
    """A file's rows, less those that add up others. `--skip 0` keeps them all."""
    if not raw.from_file or parsing.keeps_every_line:
        return raw
    return _without_last_totals(_without_subtotals(raw))


def _without_last_totals(raw: RawTable) -> RawTable:
    """Drop the last rows if each starts with a word like Total or Average, and one holds that of a column."""
    end = len(raw)
    earliest = max(_MIN_TERMS, len(raw) - _MAX_SUMMARY_ROWS)
    while end > earliest and _first_word(raw, end - 1) in _SUMMARY_WORDS:
        end -= 1
    if end == len(raw) or not any(_has_statistic(raw, _numbers(raw, cells), end) for cells in raw.cells):
        return raw
    note = TotalsDropped(len(raw) - end, raw.locate(end))
    return replace(raw.take(np.arange(end)), notes=[*raw.notes, note])


def _without_subtotals(raw: RawTable) -> RawTable:
    """Drop the rows with a word like Subtotal if, in one column, each holds the sum of its group.

    Where only some of them do, that is an error.
    """
    captioned = _rows_with(raw, _GROUP_TOTAL)
    rows = np.flatnonzero(captioned)
    if len(rows) < 2 and not _rows_with(raw, _SUBTOTAL).any():
        return raw
    columns = [_numbers(raw, cells) for cells in raw.cells]
    under_groups = [_add_up(values, rows) for values in columns]
    over_groups = [_add_up(values[::-1], len(raw) - 1 - rows[::-1])[::-1] for values in columns]  # as in a pivot table
    adds_up = max([*under_groups, *over_groups], key=np.count_nonzero)
    if adds_up.all():
        note = SubtotalsDropped(len(rows), raw.locate(int(rows[0])))
        return replace(raw.take(np.flatnonzero(~captioned)), notes=[*raw.notes, note])
    if adds_up.sum() >= max(_MIN_TERMS, len(rows) / 2):
        row = int(rows[~adds_up][0])
        position = next(i for i, cells in enumerate(raw.cells) if _cells_with(cells, _GROUP_TOTAL)[row])
        raise raw.error(
            row,
            position,
            f"this row is named like the subtotal on {raw.locate(int(rows[adds_up][0]))}, but holds no sum; "
            "delete the rows of totals, or give --skip 0 if all rows are examples",
        )
    return raw


def _rows_with(raw: RawTable, pattern: re.Pattern[str]) -> Bools:
    """The rows in which one of the first cells has the pattern."""
    found = np.zeros(len(raw), np.bool_)
    for cells in raw.cells[:_CAPTION_COLUMNS]:
        found |= _cells_with(cells, pattern)
    return found


def _cells_with(cells: Cells, pattern: re.Pattern[str]) -> Bools:
    if isinstance(cells, Texts) and len(cells.values) <= _MOST_CAPTIONS:
        matches = [bool(pattern.search(value.casefold())) for value in cells.values]
        if any(matches):
            return np.array(matches)[cells.codes]
    return np.zeros(len(cells), np.bool_)


def _add_up(values: Floats, rows: Ints) -> Bools:
    """Which of these rows hold the sum of the other rows since one of them, or since the top.

    None does if no sum has several terms, since a value that merely repeats proves nothing.
    """
    terms = np.nan_to_num(values, posinf=0, neginf=0)
    terms[rows] = 0
    running = np.cumsum(terms)[rows]
    if not (np.diff(np.cumsum(terms != 0)[rows], prepend=0) >= _MIN_TERMS).any():
        return np.zeros(len(rows), np.bool_)
    adds_up = np.isclose(values[rows], np.diff(running, prepend=0), rtol=_SUM_TOLERANCE)
    adds_up |= np.isclose(values[rows], running, rtol=_SUM_TOLERANCE)
    # A total over several groups follows the subtotal of the last, and starts after an earlier such total.
    outer = np.flatnonzero(np.diff(rows, prepend=-2) == 1)
    outer = outer[np.diff(outer, prepend=-2) > 1]
    adds_up[outer] |= np.isclose(values[rows[outer]], np.diff(running[outer], prepend=0), rtol=_SUM_TOLERANCE)
    return adds_up


def _first_word(raw: RawTable, row: int) -> str:
    """The first cell of a row that is not empty, in lower case, or "" if that is a number."""
    for cells in raw.cells:
        if isinstance(cells, Texts):
            word = cells.values[int(cells.codes[row])].strip()
            if word:
                return word.rstrip(":").casefold()
        elif not np.isnan(cells.values[row]):
            break
    return ""


def _numbers(raw: RawTable, cells: Cells) -> Floats:
    """A column as numbers, with NaN for other text."""
    if isinstance(cells, Numbers):
        return cells.floats()
    mark = 1 if raw.decimal == "comma" else 0
    return np.array([readings(value.strip())[mark] for value in cells.values])[cells.codes]


def _has_statistic(raw: RawTable, values: Floats, end: int) -> bool:
    """Whether a row from `end` on holds the sum, mean or count that it is named for, of the values before `end`."""
    terms = values[:end][np.isfinite(values[:end])]
    if np.count_nonzero(terms > 0) < _MIN_TERMS:
        return False
    statistics = dict.fromkeys(_TOTAL_WORDS, terms.sum()) | dict.fromkeys(_MEAN_WORDS, terms.mean())
    statistics["count"] = len(terms)
    for row in range(end, len(values)):
        statistic = statistics.get(_first_word(raw, row), np.nan)
        if np.isclose(values[row], statistic, rtol=_SUM_TOLERANCE):
            return True
    return False
