"""Finds the rows of totals that spreadsheets have under their examples."""

from dataclasses import replace

import numpy as np

from treegen.io.infer.notes import TotalsDropped
from treegen.io.infer.numbers import readings
from treegen.io.raw_table import Cells, Numbers, RawTable, Texts

_TOTAL_WORDS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal", "合计", "总计", "合計"}
_MEAN_WORDS = {"average", "avg", "mean", "mittelwert", "平均"}
_SUMMARY_WORDS = _TOTAL_WORDS | _MEAN_WORDS
#: Enough for a total, an average and a grand total.
_MAX_SUMMARY_ROWS = 3
#: A sum needs at least two terms to be told from a repeated value.
_MIN_TERMS = 2
#: The relative error that rounding the cells for display may leave in a sum.
_SUM_TOLERANCE = 1e-3


def without_totals(raw: RawTable) -> RawTable:
    """Drop a file's last rows if each starts with a word like Total or Average, and one holds the sum of a column."""
    if not raw.from_file:
        return raw
    end = len(raw)
    earliest = max(_MIN_TERMS, len(raw) - _MAX_SUMMARY_ROWS)
    while end > earliest and _first_word(raw, end - 1) in _SUMMARY_WORDS:
        end -= 1
    if end == len(raw) or not any(_has_sum(raw, cells, end) for cells in raw.cells):
        return raw
    note = TotalsDropped(len(raw) - end, raw.locate(end))
    return replace(raw, cells=[cells.head(end) for cells in raw.cells], notes=[*raw.notes, note])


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


def _has_sum(raw: RawTable, cells: Cells, end: int) -> bool:
    """Whether a cell from row `end` on is the sum of those before that row."""
    if isinstance(cells, Numbers):
        values = cells.floats()
    else:
        mark = 1 if raw.decimal == "comma" else 0
        values = np.array([readings(value.strip())[mark] for value in cells.values])[cells.codes]
    terms = values[:end]
    if np.count_nonzero(terms > 0) < _MIN_TERMS:
        return False
    return bool(np.isclose(np.nansum(terms), values[end:], rtol=_SUM_TOLERANCE).any())
