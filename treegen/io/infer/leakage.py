"""Data leakage: columns that would make a tree look better than it is.

An identifier lets a tree memorise the rows, and is left out. A column that gives the target away is only pointed out.
"""

import re
from collections.abc import Iterator

import numpy as np

from treegen._util.arrays import Array, Floats
from treegen.data.column import Column, DateColumn
from treegen.data.notes import Note
from treegen.data.read_report import LeftOut
from treegen.data.table import Table
from treegen.io.infer.notes import TargetLeak

#: The words of a heading in any style: `user_id`, `userID`, `User Id`.
_HEADING_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
#: Words of a heading that suggest a row counter.
_COUNTER_WORDS = {"id", "idx", "index", "row", "rowid", "rownum", "rownames", "unnamed"}
#: Words that make a heading that of an identifier, whatever else it says.
_ID_WORDS = {
    f"{thing}id" for thing in ("", "u", "user", "customer", "client", "patient", "order", "item", "record", "object")
}
#: Words that add nothing to a counter word, as in `row number`.
_FILLER_WORDS = {"no", "nr", "num", "number", "name", "names"}

#: With fewer categories, text that seldom repeats may only mean that the table is small.
_MIN_IDENTIFIER_CATEGORIES = 30
#: Any two different values are unique and in order.
_MIN_IDENTIFIER_ROWS = 3
#: On fewer rows, a column may settle the target by accident.
_MIN_LEAK_ROWS = 20
#: The same holds with fewer rows than this for each class, or for each category of the column.
_MIN_ROWS_PER_VALUE = 5
#: About so many rows are tried first, which clears nearly every column without sorting all of it.
_SAMPLE_ROWS = 200


def identifies_rows(column: Column, values: Array, heading: str | None) -> LeftOut | None:
    """Why a tree could memorise the rows by this column, or None if it could not."""
    if not column.is_ordered:
        distinct = len(column.categories)
        seldom_repeats = distinct >= _MIN_IDENTIFIER_CATEGORIES and 2 * distinct > len(values)
        return LeftOut.UNIQUE_TEXT if seldom_repeats else None
    if len(values) < _MIN_IDENTIFIER_ROWS:
        return None
    if isinstance(column, DateColumn):
        return LeftOut.TIMESTAMP if _is_strictly_monotonic(values) else None
    if heading is not None and _is_numeric_identifier(heading, values):
        return LeftOut.UNIQUE_INTEGERS
    return None


def _is_strictly_monotonic(values: Floats) -> bool:
    steps = np.diff(values)
    return bool((steps > 0).all() or (steps < 0).all())


def _is_numeric_identifier(heading: str, values: Floats) -> bool:
    """Whether the values are unique whole numbers, under a heading that is blank or suggests an identifier."""
    words = {word.lower() for word in _HEADING_WORD.findall(heading)}
    if heading.strip() and not words & (_COUNTER_WORDS | _ID_WORDS):
        return False
    if not _are_unique_integers(values):
        return False
    if words & _ID_WORDS or words <= _COUNTER_WORDS | _FILLER_WORDS:
        return True
    # `row number` counts rows, but `uv index` measures something unless its values do just that.
    return bool((np.diff(values) == 1).all())


def _are_unique_integers(values: Floats) -> bool:
    return bool((values == np.floor(values)).all() and (np.diff(np.sort(values)) > 0).all())


def leak_notes(table: Table) -> Iterator[Note]:
    """A note for each input that alone settles the target. In rules, or with one input, that is as intended."""
    if table.rules or len(table.values) == 1:
        return
    for column, values in zip(table.schema.columns, table.values, strict=True):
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
