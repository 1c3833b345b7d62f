"""Finds the rows of totals that spreadsheets have under their examples."""

from dataclasses import dataclass, replace

import numpy as np

from treegen._util.errors import counted
from treegen.data.location import Location
from treegen.data.notes import Note
from treegen.io.infer.numbers import readings
from treegen.io.raw_table import Cells, Numbers, RawTable, Texts

_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal", "合计", "总计", "合計"}
_MEANS = {"average", "avg", "mean", "mittelwert", "平均"}


@dataclass(frozen=True)
class TotalsDropped(Note):
    rows: int
    first: Location

    def __str__(self) -> str:
        return f"took the last {counted(self.rows, 'row')}, from {self.first}, for totals, not for data"


def without_totals(sheet: RawTable) -> RawTable:
    """Drop a file's last rows if each starts with a word like Total or Average, and one holds the sum of a column."""
    if not sheet.from_file:
        return sheet
    end = len(sheet)
    while end > 2 and len(sheet) - end < 3 and _first_word(sheet, end - 1) in _TOTALS | _MEANS:
        end -= 1
    if end == len(sheet) or not any(_has_sum(sheet, cells, end) for cells in sheet.cells):
        return sheet
    note = TotalsDropped(len(sheet) - end, sheet.locate(end))
    return replace(sheet, cells=[cells.head(end) for cells in sheet.cells], notes=[*sheet.notes, note])


def _first_word(sheet: RawTable, row: int) -> str:
    for cells in sheet.cells:
        if isinstance(cells, Texts) and (word := cells.values[int(cells.codes[row])].strip()):
            return word.rstrip(":").casefold()
        if isinstance(cells, Numbers) and not np.isnan(cells.values[row]):
            break
    return ""


def _has_sum(sheet: RawTable, cells: Cells, end: int) -> bool:
    if isinstance(cells, Numbers):
        values = cells.floats()
    else:
        values = np.array([readings(value.strip())[sheet.decimal == "comma"] for value in cells.values])[cells.codes]
    return bool(
        np.count_nonzero(values[:end] > 0) > 1 and np.isclose(np.nansum(values[:end]), values[end:], 1e-3).any()
    )
