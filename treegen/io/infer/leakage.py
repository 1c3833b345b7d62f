"""Columns that would make a tree look better than it is: identifiers, and those that give the target away."""

import re

import numpy as np

from treegen._util.arrays import Array, Floats
from treegen.data.column import Column
from treegen.data.read_report import LeftOut

_NAME_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_COUNTING = {"id", "idx", "index", "row", "rowid", "rownum", "rownames", "unnamed"}
_IDS = {
    f"{thing}id" for thing in ("", "u", "user", "customer", "client", "patient", "order", "item", "record", "object")
}
_FILLERS = {"no", "nr", "num", "number", "name", "names"}
_MEASURE = re.compile(r"[-+]?[0-9][0-9.,]* ?([^\d\s.,][^\d\s]{0,7})")
_GLANCE = 200


def identifies_rows(column: Column, values: Array, heading: str | None) -> LeftOut | None:
    """Why a tree could memorise the rows by this column, or None if it could not."""
    if not column.is_ordered:
        many = len(column.categories) >= 30 and 2 * len(column.categories) > len(values)
        return LeftOut.UNIQUE_TEXT if many else None
    if len(values) < 3:
        return None
    if column.kind == "date":
        steps = np.diff(values)
        return LeftOut.TIMESTAMP if (steps > 0).all() or (steps < 0).all() else None
    if heading is None:
        return None
    words = {word.lower() for word in _NAME_WORDS.findall(heading)}
    if (heading.strip() and not words & (_COUNTING | _IDS)) or not _unique_whole(values):
        return None
    # `row number` counts rows, but `uv index` measures something unless its values do just that.
    named = bool(words & _IDS) or words <= _COUNTING | _FILLERS
    return LeftOut.UNIQUE_INTEGERS if named or (np.diff(values) == 1).all() else None


def _unique_whole(values: Floats) -> bool:
    return bool((values == np.floor(values)).all() and (np.diff(np.sort(values)) > 0).all())


def unit_of(column: Column) -> str:
    """The unit, if a column of many categories is really one of measurements such as `39.1 mm`."""
    found = [_MEASURE.fullmatch(text) for text in column.categories[:_GLANCE]] if len(column.categories) > 10 else []
    units = {each and each[1] for each in found}
    return (units.pop() or "") if len(units) == 1 else ""


def gives_away(column: Column, values: Array, labels: Array, classes: int) -> bool:
    """Whether this column alone settles the target, on enough rows for that to be no accident."""
    if len(labels) < max(20, 5 * classes) or classes == 1:
        return False
    step = max(len(labels) // _GLANCE, 1)
    if not all(_settles(column, values[::by], labels[::by], classes) for by in sorted({step, 1}, reverse=True)):
        return False
    return 5 * len(column.categories) <= len(labels)


def _settles(column: Column, values: Array, labels: Array, classes: int) -> bool:
    order = np.argsort(values)
    values, labels = values[order], labels[order]
    changes = labels[1:] != labels[:-1]
    if (changes & ~(values[1:] > values[:-1]) & ~(np.isnan(values[1:]) & ~np.isnan(values[:-1]))).any():
        return False
    if not column.is_ordered:
        return bool(classes or changes.any())
    if classes:
        return int(changes.sum()) < classes
    return bool((labels[1:] >= labels[:-1]).all() != (labels[1:] <= labels[:-1]).all())
