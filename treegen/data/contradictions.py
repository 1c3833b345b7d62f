"""Finds examples that no tree can tell apart."""

import numpy as np

from treegen._util.arrays import Ints
from treegen.data.table import Table

_MIX = np.uint64(0x9E3779B97F4A7C15)


def contradicting_rows(table: Table) -> Ints:
    """The rows that share all their inputs with another, but not its label.

    Rows are compared by a 64-bit hash, which grows a column at a time so that most drop out early.
    """
    rows, keys = np.arange(len(table)), np.zeros(len(table), np.uint64)
    for done, values in enumerate(table.values, 1):
        cells = values[rows] + 0.0
        cells[np.isnan(cells)] = np.nan
        keys ^= cells.view(np.uint64)
        for _ in range(2):
            keys ^= keys >> np.uint64(32)
            keys *= _MIX
        if done == len(table.values) or done in (3, 12, 48):
            if np.diff(np.sort(keys)).all():  # several times faster than finding the order
                return rows[:0]
            order = np.argsort(keys)
            keys, rows = keys[order], rows[order]
            same, labels = keys[1:] == keys[:-1], table.labels[rows]
            run = np.cumsum(np.append(0, ~same))[: len(rows)]
            torn = np.bincount(run[1:][same & (labels[1:] != labels[:-1])], minlength=len(rows))[run] > 0
            keys, rows = keys[torn], rows[torn]
        if not len(rows):
            break
    return np.sort(rows)
