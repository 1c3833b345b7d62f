"""Finds examples that no tree can tell apart."""

import numpy as np

from treegen._util.arrays import Array, Ints
from treegen.data.table import Table

#: An odd multiplier that spreads the bits of a hash: 2^64 over the golden ratio.
_MIX = np.uint64(0x9E3779B97F4A7C15)
#: After so many columns, rows whose hashes already differ from all others are dropped.
_CHECKPOINTS = (3, 12, 48)


def contradicting_rows(table: Table) -> Ints:
    """The rows that share all their inputs with another, but not its label.

    Rows are compared by a 64-bit hash, which grows a column at a time so that most drop out early.
    """
    rows = np.arange(len(table))
    hashes = np.zeros(len(table), np.uint64)
    for done, values in enumerate(table.values, 1):
        _mix_in(hashes, values[rows])
        if done == len(table.values) or done in _CHECKPOINTS:
            kept = _with_other_labels(hashes, table.labels[rows])
            rows = rows[kept]
            hashes = hashes[kept]
        if not len(rows):
            break
    return np.sort(rows)


def _mix_in(hashes: Array, values: Array) -> None:
    """Add a column to each row's hash, in place. Both zeros hash alike, and so do all NaNs."""
    cells = values + 0.0
    cells[np.isnan(cells)] = np.nan
    hashes ^= cells.view(np.uint64)
    for _ in range(2):
        hashes ^= hashes >> np.uint64(32)
        hashes *= _MIX


def _with_other_labels(hashes: Array, labels: Array) -> Ints:
    """The positions whose hash also occurs with another label."""
    if np.diff(np.sort(hashes)).all():  # several times faster than finding the order
        return np.zeros(0, np.int64)
    order = np.argsort(hashes)
    continues_run = np.diff(hashes[order]) == 0
    changes_label = np.diff(labels[order]) != 0
    run = np.cumsum(np.append(0, ~continues_run))
    is_mixed = np.bincount(run[1:][continues_run & changes_label], minlength=len(order)) > 0
    return np.asarray(order[is_mixed[run]])
