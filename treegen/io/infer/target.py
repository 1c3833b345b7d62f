"""Reads the column to predict, and the weights."""

from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array, Bools, Floats
from treegen._util.errors import DataError, show
from treegen.data.column import MISSING, CategoryColumn, Column, NumberColumn
from treegen.data.schema import MAX_CLASSES
from treegen.data.text import MISSING_WORDS, PLAIN, Label, as_number, label_text, number_text, tidy
from treegen.io.infer import numbers
from treegen.io.infer.kinds import Interpreter
from treegen.io.raw_table import Numbers, Texts

_SURELY_CLASSES, _SURELY_NUMBERS = 20, 100


class Target(NamedTuple):
    """`labels` are positions in `classes` or, where there are none, numbers. `known` marks the rows that have one."""

    column: Column
    classes: tuple[Label, ...]
    labels: Array
    known: Bools


def looks_measured(sample: list[str]) -> bool:
    """Whether a target's first cells already rule out classes, so that their spelling does not matter."""
    values = {numbers.readings(cell)[0] for cell in sample if PLAIN["point"].fullmatch(cell)}
    return len(values) > _SURELY_NUMBERS or any(value % 1 for value in values)


def read_target(reader: Interpreter, position: int, task: str | None) -> Target:
    sheet = reader.sheet
    name, cells = sheet.names[position], sheet.cells[position]
    if task == "regress":
        column, values = reader.as_numbers(position)
    elif task == "classify" and isinstance(cells, Texts):
        column, values = reader.categories(position)
        if sheet.from_file and all(map(_is_plain_label, column.categories)):
            column = NumberColumn(name)
            values = np.array([as_number(tidy(text)) for text in cells.values])[cells.codes]
    else:
        column, values = reader.infer(position, "--task classify")
    if column.kind == "date":
        column, values = reader.categories(position)

    if not column.is_ordered:
        return _limited(sheet.origin, _named_classes(column, values, cells.texts()))
    known = ~np.isnan(values)
    distinct = np.unique(values[known])
    if task is None:
        task = _task_for(sheet.origin, name, distinct)
    refuse_infinite(reader, position, values)
    if task == "regress":
        return Target(column, (), values, known)
    refuse_many(sheet.origin, name, len(distinct))
    classes = _numeric_classes(cells, values, distinct)
    labels = np.where(known, np.searchsorted(distinct, values), MISSING)
    return Target(CategoryColumn(name, tuple(map(label_text, classes))), classes, labels, known)


def _is_plain_label(text: str) -> bool:
    """Whether a label is missing, or a number that loses nothing as a float."""
    return text in MISSING_WORDS or (abs(as_number(text)) < 2**53 and not numbers.is_code(text))


def _task_for(origin: str, name: str, distinct: Floats) -> str:
    if len(distinct) > _SURELY_NUMBERS or (distinct != np.floor(distinct)).any():
        return "regress"
    if len(distinct) > _SURELY_CLASSES:
        raise DataError(
            f"{origin}: the target {show(name)} has {len(distinct)} whole numbers, which could be classes or amounts; "
            "give --task classify or --task regress"
        )
    return "classify"


def _named_classes(column: Column, codes: Array, texts: Texts) -> Target:
    """Classes in the order of their text, or of their value where a frame held numbers."""
    original = dict(zip(texts.values, texts.originals or texts.values, strict=True))
    classes = [label if not isinstance(label := original.get(name, name), str) else name for name in column.categories]
    codes = codes.astype(np.int64)
    if not np.isnan(values := [as_number(name) for name in column.categories]).any():
        order = np.argsort(values, kind="stable")
        classes, codes = [classes[i] for i in order], np.append(np.argsort(order), MISSING)[codes]
        column = CategoryColumn(column.name, tuple(map(label_text, classes)), column.spellings)
    return Target(column, tuple(classes), codes, codes != MISSING)


def _numeric_classes(cells: Numbers | Texts, values: Floats, distinct: Floats) -> tuple[Label, ...]:
    """Each value as it was given, in its commonest spelling."""
    if isinstance(cells, Numbers):
        return tuple(distinct.astype(cells.values.dtype).tolist())
    value_of = np.empty(len(cells.values))
    value_of[cells.codes] = values
    spelled: dict[float, Label] = {}
    for _, text, code in sorted(zip(cells.counts.tolist(), cells.values, range(len(cells.values)), strict=True)):
        original = cells.originals[code] if cells.originals else text
        spelled[value_of[code]] = tidy(original) if isinstance(original, str) else original
    return tuple(spelled[value] for value in distinct)


def _limited(origin: str, target: Target) -> Target:
    refuse_many(origin, target.column.name, len(target.classes))
    return target


def refuse_many(origin: str, name: str, classes: int) -> None:
    if classes > MAX_CLASSES:
        raise DataError(
            f"{origin}: the target {show(name)} has {classes:,} classes, and the limit is {MAX_CLASSES:,}; "
            "choose another with --target"
        )


def refuse_infinite(reader: Interpreter, position: int, values: Floats) -> None:
    if (huge := np.abs(values) > 1e150).any():
        row = int(huge.argmax())
        raise reader.sheet.error(row, position, f"{number_text(values[row])} is too large for a target; correct it")


def read_weights(reader: Interpreter, position: int, known: Bools) -> Floats:
    """The weight of each row. Only rows with a label need one."""
    weights = reader.as_numbers(position)[1]
    if (bad := known & ~((weights >= 0) & (weights < 1e150))).any():
        row = int(bad.argmax())
        found = "missing" if np.isnan(weights[row]) else number_text(weights[row])
        raise reader.sheet.error(row, position, f"the weight is {found}; give a number from 0 to 1e150")
    if not weights[known].any():
        raise DataError(f"{reader.sheet.origin}: every weight is 0; give some rows a weight")
    return weights
