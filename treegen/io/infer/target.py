"""Reads the column to predict, which settles the task and the rows that are examples, and reads the weights."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from treegen._util.arrays import Array, Bools, Floats, Ints
from treegen._util.errors import DataError, counted, show
from treegen.data.column import MISSING, CategoryColumn, Column, DateColumn, NumberColumn, TimeColumn
from treegen.data.notes import Note
from treegen.data.read_report import LeftOut, SourceColumn
from treegen.data.schema import MAX_CLASSES
from treegen.data.text import MISSING_WORDS, PLAIN, Label, as_number, label_text, number_text, tidy
from treegen.io.infer import numbers, times
from treegen.io.infer.identifiers import identifies_rows
from treegen.io.infer.kinds import ColumnReader
from treegen.io.infer.notes import EmptyRowsDropped, UnlabelledRowsDropped
from treegen.io.raw_table import Numbers, RawTable, Texts

#: Up to this many distinct whole numbers are classes, such as digits or grades.
_SURELY_CLASSES = 20
#: More distinct whole numbers than this are amounts. Between the two limits, the user must say.
_SURELY_AMOUNTS = 100
#: So few rows may well have one label, whichever column is the target.
_FEW_ROWS = 4
#: So many labels, if nearly every row has one of its own, are names or dates. Fewer may be a small lookup table.
_MANY_LABELS = 24
_NEARLY_ALL = 0.9
#: The limit for targets and weights, whose squares and products must stay finite.
MAX_MAGNITUDE = 1e150
#: From here on, a float does not hold every whole number.
EXACT_INTEGERS_END = 2**53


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
    if reader.markers.has_numbers_for_all and len(set(raw.cells[position].texts().values) - {""}) <= 2:
        reader.markers.exempt(position)  # `--missing 0` cannot be meant for a target of 0 and 1
    column, values = _typed_values(reader, position, task)
    if isinstance(column, TimeColumn):
        target = _numeric_target(raw, position, column, values, task or "regress")
    elif column.is_ordered:
        target = _numeric_target(raw, position, column, values, task)
    else:
        target = _named_target(column, values, raw.cells[position].texts())
        refuse_many(raw.origin, column.name, len(target.classes))
    if not target.known.any():
        raise DataError(f"{raw.origin}: the target {show(column.name)} is empty; choose another with --target")
    return target


def refuse_unlikely_default(raw: RawTable, position: int, target: Target) -> None:
    """Stop if the last column, which no option has named, cannot be what the user wants to predict."""
    labels = target.source_column.values
    if 2 * len(labels) < len(raw) and 2 * len(labels) < np.count_nonzero(~_empty_rows(raw, target.known)):
        problem = f"is empty in {len(raw) - len(labels):,} of {counted(len(raw), 'row')}"
    elif len(labels) > _FEW_ROWS and (labels == labels[0]).all():
        value = target.classes[0] if target.classes else labels[0]
        problem = f"has only one value, {show(label_text(value))}"
    elif len(target.classes) >= max(_MANY_LABELS, _NEARLY_ALL * len(labels)):
        problem = f"has {len(target.classes):,} different labels in {counted(len(labels), 'row')}"
    elif not target.classes and raw.headings and identifies_rows(target.column, labels, raw.headings[position]):
        problem = "looks like an identifier"
    else:
        return
    name = show(target.column.name)
    raise DataError(
        f"{raw.origin}: the last column, {name}, {problem}, so it is unlikely to be the target; "
        f"name the column to predict with --target, even if it is this one"
    )


def looks_measured(sample: list[str]) -> bool:
    """Whether a target's first cells already rule out classes, so that their spelling does not matter."""
    values = {numbers.readings(cell)[0] for cell in sample if PLAIN["point"].fullmatch(cell)}
    has_fractions = any(value % 1 for value in values)
    has_one_spelling_each = len({cell for cell in sample if PLAIN["point"].fullmatch(cell)}) == len(values)
    return len(values) > _SURELY_AMOUNTS or (has_fractions and has_one_spelling_each and len(values) > _SURELY_CLASSES)


def _typed_values(reader: ColumnReader, position: int, task: str | None) -> tuple[Column, Array]:
    """The target as numbers, as seconds or as categories. Dates are categories, and so are a few times in text."""
    cells = reader.raw.cells[position]
    if task == "regress":
        if isinstance(cells, Texts) and times.has_times(cells.values):
            return reader.as_times(position)
        return reader.as_numbers(position)
    if task == "classify" and isinstance(cells, Texts):
        column, codes = reader.as_categories(position)
        if reader.raw.from_file and all(map(_is_plain_label, column.categories)):
            values = np.array([as_number(tidy(text)) for text in cells.values])  # so that 1 and 1.0 are one class
            numeric = NumberColumn(column.name, missing_numbers=column.missing_numbers)
            return numeric, numeric.masked(values)[cells.codes]
        return column, codes
    column, values = reader.infer(position, "--task classify")
    is_few_times = isinstance(cells, Texts) and isinstance(column, TimeColumn) and len(cells.values) <= _SURELY_CLASSES
    if isinstance(column, DateColumn) or is_few_times:
        return reader.as_categories(position)
    return column, values


def _is_plain_label(text: str) -> bool:
    """Whether a label is missing, or a plain number within the limit for a target."""
    return text in MISSING_WORDS or abs(as_number(text)) < MAX_MAGNITUDE


def _numeric_target(raw: RawTable, position: int, column: Column, values: Floats, task: str | None) -> Target:
    """A column of numbers as amounts, or as classes in the order of their value."""
    known = ~np.isnan(values)
    distinct = np.unique(values[known])
    if task is None and len(distinct) <= _SURELY_AMOUNTS:
        _refuse_two_spellings(raw, position, values)
    task = task or _infer_task(raw.origin, column.name, distinct)
    refuse_huge(raw, position, values)
    if task == "regress":
        return Target(column, (), values)
    refuse_many(raw.origin, column.name, len(distinct))
    cells = raw.cells[position]
    if isinstance(cells, Numbers):
        classes, labels = _classes_of_numbers(cells, known)
    else:
        classes, labels = _classes_of_texts(cells, values)
    refuse_many(raw.origin, column.name, len(classes))
    return Target(CategoryColumn(column.name, tuple(map(label_text, classes))), classes, labels)


def _refuse_two_spellings(raw: RawTable, position: int, values: Floats) -> None:
    """Stop at `1.10` beside `1.1`, which are two classes but one amount."""
    cells = raw.cells[position]
    if not isinstance(cells, Texts):
        return
    spelling_of: dict[float, str] = {}
    for row in np.sort(np.unique(cells.codes, return_index=True)[1]).tolist():
        value = values.item(row)
        text = tidy(cells.values[cells.codes[row]])
        other = spelling_of.setdefault(value, text)
        if value % 1 > 0 and _label_key(text, value) != _label_key(other, value):
            raise raw.error(
                row,
                position,
                f"{show(text)} and {show(other)} are two classes or one amount; give --task classify or --task regress",
            )


def _infer_task(origin: str, name: str, distinct: Floats) -> str:
    if len(distinct) > _SURELY_AMOUNTS or (distinct != np.floor(distinct)).any():
        return "regress"
    if len(distinct) > _SURELY_CLASSES:
        raise DataError(
            f"{origin}: the target {show(name)} has {len(distinct)} whole numbers, which could be classes or amounts; "
            "give --task classify or --task regress"
        )
    return "classify"


def _classes_of_numbers(cells: Numbers, known: Bools) -> tuple[tuple[Label, ...], Ints]:
    """The classes, in the source's own type so that large integers stay apart, and the class of each row."""
    distinct = np.unique(cells.values[known])
    return tuple(distinct.tolist()), np.where(known, np.searchsorted(distinct, cells.values), MISSING)


def _classes_of_texts(cells: Texts, values: Floats) -> tuple[tuple[Label, ...], Ints]:
    """The classes, each in its commonest spelling, and the class of each row. `values` are the cells as numbers."""
    value_of_code = np.full(len(cells.values), np.nan)
    value_of_code[cells.codes] = values
    keys = [_label_key(tidy(text), value) for text, value in zip(cells.values, value_of_code.tolist(), strict=True)]

    rarest_first = sorted(zip(cells.counts.tolist(), cells.values, range(len(cells.values)), strict=True))
    label_of_key: dict[tuple[float, str], Label] = {}
    for _, text, code in rarest_first:
        if not np.isnan(value_of_code[code]):
            original = cells.originals[code] if cells.originals else text
            label_of_key[keys[code]] = tidy(original) if isinstance(original, str) else original

    position_of_key = {key: position for position, key in enumerate(sorted(label_of_key))}
    labels = np.array([position_of_key.get(key, MISSING) for key in keys], np.int64)[cells.codes]
    return tuple(label_of_key[key] for key in position_of_key), labels


def _label_key(text: str, value: float) -> tuple[float, str]:
    """What the spellings of one class share: the value, and the digits that a float loses but a code needs.

    So `1`, `1.0` and `+1` are one class, while `01` and `001`, `1.1` and `1.10`, and whole numbers above 2^53 are not.
    """
    unsigned = text.lstrip("+-")
    if value % 1:
        return value, unsigned if numbers.is_code(unsigned) else unsigned[len(unsigned.rstrip("0")) :]
    if numbers.is_code(unsigned) or abs(value) >= EXACT_INTEGERS_END:
        return value, re.sub(r"[.,]0*$", "", unsigned)
    return value, ""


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
    reader.markers.exempt(position)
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
    empty = _empty_rows(raw, known)
    if empty.any():
        yield EmptyRowsDropped(int(empty.sum()))
    unlabelled = ~known & ~empty
    if unlabelled.any():
        yield UnlabelledRowsDropped(int(unlabelled.sum()), raw.locate(int(unlabelled.argmax())))


def _empty_rows(raw: RawTable, known: Bools) -> Bools:
    """The rows without a label that have no other cell either."""
    empty = ~known
    for cells in raw.cells:
        empty &= cells.empty()
    return empty
