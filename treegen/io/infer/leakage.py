"""Data leakage: finds a column that gives the target away. It is pointed out, and stays an input."""

from collections.abc import Iterator

import numpy as np

from treegen._util.arrays import Array
from treegen.data.column import Column
from treegen.data.notes import Note
from treegen.data.table import Table
from treegen.io.infer.notes import TargetLeak

#: On fewer rows, a column may settle the target by accident.
_MIN_LEAK_ROWS = 20
#: The same holds with fewer rows than this for each class, or for each category of the column.
_MIN_ROWS_PER_VALUE = 5
#: About so many rows are tried first, which clears nearly every column without sorting all of it.
_SAMPLE_ROWS = 200


def leak_notes(table: Table) -> Iterator[Note]:
    """A note for each input that alone settles the target. In rules, or with one input, that is as intended."""
    if table.rules or len(table.values) == 1:
        return
    for position, (column, values) in enumerate(zip(table.schema.columns, table.values, strict=True)):
        if position in table.schema.derived or position in table.only_operands:  # a formula is meant to come close
            continue
        if _gives_target_away(column, values, table.labels, len(table.schema.classes)):
            yield TargetLeak(column.name)


def _gives_target_away(column: Column, values: Array, labels: Array, n_classes: int) -> bool:
    """Whether this column settles the target, on enough rows for that to be no accident. A number has 0 classes."""
    rows = len(labels)
    if n_classes == 1 or rows < _MIN_LEAK_ROWS:
        return False
    if rows < _MIN_ROWS_PER_VALUE * max(n_classes, len(column.categories)):
        return False
    step = rows // _SAMPLE_ROWS
    if step > 1 and not _settles_target(column, values[::step], labels[::step], n_classes):
        return False
    return _settles_target(column, values, labels, n_classes)


def _settles_target(column: Column, values: Array, labels: Array, n_classes: int) -> bool:
    """Whether equal values have equal labels.

    That is true of any ordered column whose values do not repeat, so there each class must also be one interval, or
    a numeric target must only rise or only fall.
    """
    order = np.argsort(values)
    values = values[order]
    labels = labels[order]
    label_changes = labels[1:] != labels[:-1]
    value_changes = (values[1:] > values[:-1]) | (np.isnan(values[1:]) & ~np.isnan(values[:-1]))
    if (label_changes & ~value_changes).any():
        return False
    if not column.is_ordered:
        return bool(n_classes or label_changes.any())
    if n_classes:
        return int(label_changes.sum()) < n_classes
    never_falls = (labels[1:] >= labels[:-1]).all()
    never_rises = (labels[1:] <= labels[:-1]).all()
    return bool(never_falls != never_rises)
