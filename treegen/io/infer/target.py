"""Reads the column to predict, which settles the task and the rows that are examples, and reads the weights."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from treegen._util.arrays import Array, Bools, Floats
from treegen._util.errors import DataError, show
from treegen.data.column import MISSING, CategoryColumn, Column, DateColumn, NumberColumn
from treegen.data.notes import Note
from treegen.data.read_report import LeftOut, SourceColumn
from treegen.data.schema import MAX_CLASSES
from treegen.data.text import MISSING_WORDS, PLAIN, Label, as_number, label_text, number_text, tidy
from treegen.io.infer import numbers
from treegen.io.infer.kinds import ColumnReader
from treegen.io.infer.notes import EmptyRowsDropped, UnlabelledRowsDropped
from treegen.io.raw_table import Cells, Numbers, RawTable, Texts

#: Up to this many distinct whole numbers are classes, such as digits or grades.
_SURELY_CLASSES = 20
#: More distinct whole numbers than this are amounts. Between the two limits, the user must say.
_SURELY_AMOUNTS = 100
#: The limit for targets and weights, whose squares and products must stay finite.
MAX_MAGNITUDE = 1e150
#: From here on, a float does not hold every whole number.
_EXACT_INTEGERS_END = 2**53


@dataclass(frozen=True, eq=False)
class Target:
    """The target of every row of the source.

    `labels` are positions in `classes` or, where there are none, numbers.
    """

    column: Column
    classes: tuple[Label, ...]
    labels: Array

    @cached_property
    def known(self) -> Bools:
        """The rows that have a label. The others are not examples."""
        return ~self.column.is_missing(self.labels)

    @cached_property
    def is_complete(self) -> bool:
        return bool(self.known.all())

    def labelled(self, values: Array) -> Array:
        """Of the values of a column, those of the rows that have a label."""
        return values if self.is_complete else values[self.known]

    @cached_property
    def source_column(self) -> SourceColumn:
        return SourceColumn(self.column, self.labelled(self.labels), LeftOut.TARGET)


def read_target(reader: ColumnReader, position: int, task: str | None) -> Target:
    """The target for `task`. Without one, text and a few whole numbers are classes, and other numbers are amounts."""
    raw = reader.raw
    column, values = _typed_values(reader, position, task)
    if column.is_ordered:
        target = _numeric_target(raw, position, column, values, task)
    else:
        target = _named_target(column, values, raw.cells[position].texts())
        refuse_many(raw.origin, column.name, len(target.classes))
    if not target.known.any():
        raise DataError(f"{raw.origin}: the target {show(column.name)} is empty; choose another with --target")
    return target


def looks_measured(sample: list[str]) -> bool:
    """Whether a target's first cells already rule out classes, so that their spelling does not matter."""
    values = {numbers.readings(cell)[0] for cell in sample if PLAIN["point"].fullmatch(cell)}
    return len(values) > _SURELY_AMOUNTS or any(value % 1 for value in values)


def _typed_values(reader: ColumnReader, position: int, task: str | None) -> tuple[Column, Array]:
    """The target as numbers or as categories. Dates are categories here."""
    cells = reader.raw.cells[position]
    if task == "regress":
        return reader.as_numbers(position)
    if task == "classify" and isinstance(cells, Texts):
        column, codes = reader.as_categories(position)
        if reader.raw.from_file and all(map(_is_plain_label, column.categories)):
            values = np.array([as_number(tidy(text)) for text in cells.values])  # so that 1 and 1.0 are one class
            return NumberColumn(column.name), values[cells.codes]
        return column, codes
    column, values = reader.infer(position, "--task classify")
    if isinstance(column, DateColumn):
        return reader.as_categories(position)
    return column, values


def _is_plain_label(text: str) -> bool:
    """Whether a label is missing, or a number that loses nothing as a float."""
    return text in MISSING_WORDS or (abs(as_number(text)) < _EXACT_INTEGERS_END and not numbers.is_code(text))


def _numeric_target(raw: RawTable, position: int, column: Column, values: Floats, task: str | None) -> Target:
    """A column of numbers as amounts, or as classes in the order of their value."""
    known = ~np.isnan(values)
    distinct = np.unique(values[known])
    task = task or _infer_task(raw.origin, column.name, distinct)
    refuse_huge(raw, position, values)
    if task == "regress":
        return Target(column, (), values)
    refuse_many(raw.origin, column.name, len(distinct))
    classes = _classes_as_given(raw.cells[position], values, distinct)
    labels = np.where(known, np.searchsorted(distinct, values), MISSING)
    return Target(CategoryColumn(column.name, tuple(map(label_text, classes))), classes, labels)


def _infer_task(origin: str, name: str, distinct: Floats) -> str:
    if len(distinct) > _SURELY_AMOUNTS or (distinct != np.floor(distinct)).any():
        return "regress"
    if len(distinct) > _SURELY_CLASSES:
        raise DataError(
            f"{origin}: the target {show(name)} has {len(distinct)} whole numbers, which could be classes or amounts; "
            "give --task classify or --task regress"
        )
    return "classify"


def _classes_as_given(cells: Cells, values: Floats, distinct: Floats) -> tuple[Label, ...]:
    """Each of the `distinct` values with the type that the source gave it, in its commonest spelling."""
    if isinstance(cells, Numbers):
        return tuple(distinct.astype(cells.values.dtype).tolist())
    value_of_code = np.empty(len(cells.values))
    value_of_code[cells.codes] = values
    rarest_first = sorted(zip(cells.counts.tolist(), cells.values, range(len(cells.values)), strict=True))
    label_of_value: dict[float, Label] = {}
    for _, text, code in rarest_first:
        original = cells.originals[code] if cells.originals else text
        label_of_value[value_of_code[code]] = tidy(original) if isinstance(original, str) else original
    return tuple(label_of_value[value] for value in distinct)


def _named_target(column: Column, codes: Array, texts: Texts) -> Target:
    """A column of categories as classes, in the order of their text or, if all are numbers, of their value."""
    originals = dict(zip(texts.values, texts.originals or texts.values, strict=True))
    classes = [originals.get(name, name) for name in column.categories]
    for code, name in enumerate(column.categories):
        if isinstance(classes[code], str):  # only numbers and booleans keep the form that the source gave them
            classes[code] = name
    labels = codes.astype(np.int64)

    values = [as_number(name) for name in column.categories]
    if not np.isnan(values).any():
        order = np.argsort(values, kind="stable")
        classes = [classes[code] for code in order]
        new_codes = np.append(np.argsort(order), MISSING)  # MISSING is -1, so it indexes the last entry
        labels = new_codes[labels]
        column = CategoryColumn(column.name, tuple(map(label_text, classes)), column.spellings)
    return Target(column, tuple(classes), labels)


def refuse_many(origin: str, name: str, classes: int) -> None:
    """Raise an error if a target has more classes than the limit."""
    if classes > MAX_CLASSES:
        raise DataError(
            f"{origin}: the target {show(name)} has {classes:,} classes, and the limit is {MAX_CLASSES:,}; "
            "choose another with --target"
        )


def refuse_huge(raw: RawTable, position: int, values: Floats) -> None:
    """Raise an error for the first value of a numeric target that is infinite or beyond the limit."""
    huge = np.abs(values) > MAX_MAGNITUDE
    if huge.any():
        row = int(huge.argmax())
        raise raw.error(row, position, f"{number_text(values[row])} is too large for a target; correct it")


def read_weights(reader: ColumnReader, position: int, known: Bools) -> Floats:
    """The weight of each row. Only the `known` rows, which have a label, need one."""
    _, weights = reader.as_numbers(position)
    invalid = known & ~((weights >= 0) & (weights < MAX_MAGNITUDE))
    if invalid.any():
        row = int(invalid.argmax())
        found = "missing" if np.isnan(weights[row]) else number_text(weights[row])
        raise reader.raw.error(row, position, f"the weight is {found}; give a number from 0 to 1e150")
    if not weights[known].any():
        raise DataError(f"{reader.raw.origin}: every weight is 0; give some rows a weight")
    return weights


def unlabelled_notes(raw: RawTable, known: Bools) -> Iterator[Note]:
    """Notes on the rows that are not examples, since they are empty or have no label."""
    if known.all():
        return
    empty = ~known
    for cells in raw.cells:
        empty &= cells.empty()
    if empty.any():
        yield EmptyRowsDropped(int(empty.sum()))
    unlabelled = ~known & ~empty
    if unlabelled.any():
        yield UnlabelledRowsDropped(int(unlabelled.sum()), raw.locate(int(unlabelled.argmax())))
