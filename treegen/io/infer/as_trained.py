"""Reads the columns of new rows as training read them. Nothing is inferred: the schema gives every kind and role."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import Protocol, cast

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen._util.errors import DataError, listing, show, suggestion
from treegen.data.column import (
    COLUMN_TYPES,
    MISSING,
    CategoryColumn,
    CodeColumn,
    Column,
    NumberColumn,
    TimeColumn,
    as_levels,
)
from treegen.data.column_finder import ColumnFinder
from treegen.data.schema import MAX_CLASSES, Schema
from treegen.data.text import MISSING_WORDS, as_number, identity, plain_decimal, tidy
from treegen.io.infer import times
from treegen.io.infer.kinds import ColumnReader
from treegen.io.infer.notes import (
    BareNumbersReadAsPercent,
    CategoriesRespelled,
    DurationsReadAsStored,
    OtherColumnIsTarget,
    UnknownCategories,
    UnknownClasses,
)
from treegen.io.infer.percent import could_be_fractions, on_scale
from treegen.io.infer.target import EXACT_INTEGERS_END, Target, refuse_huge
from treegen.io.raw_table import Numbers, RawTable, Texts


class Trained(Protocol):
    """A tree, or the table that one is learned from."""

    @property
    def schema(self) -> Schema: ...

    def numbers_of(self, column: int | None) -> Floats:
        """Numbers that show the scale of an input or, for None, of the target."""


def target_column(schema: Schema) -> Column:
    """The target of a schema, described as an input would be."""
    if schema.classes:
        return CategoryColumn(schema.target, tuple(schema.class_names))
    return NumberColumn(schema.target, percent=schema.target_percent)


def names_as_trained(names: list[str], schema: Schema) -> list[str]:
    """The names of a source's columns as the library that made the model would have written them."""
    if not schema.spaces_are_underscores:
        return names
    return [name if name == schema.target else name.replace(" ", "_") for name in names]


class ColumnMatcher:
    """Finds the columns of a schema among those of a raw table, by name."""

    def __init__(self, raw: RawTable, schema: Schema) -> None:
        self._raw = raw
        self._names = names_as_trained(raw.names, schema)
        self._finder = ColumnFinder(raw.origin, self._names)
        self._schema_names = {schema.target, *(column.name for column in schema.inputs)}

    def find(self, name: str) -> int | None:
        """The position of a column. One that differs in case serves only if it is not another of the schema's."""
        position = self._finder.named(name)
        if position is None:
            return None
        found = self._names[position]
        if found != name and found in self._schema_names:
            return None
        return position

    def require(self, name: str, purpose: str) -> int:
        """The position of a column that must be there. The error says that it is needed as `purpose`."""
        position = self.find(name)
        if position is None:
            raise DataError(f"{self._raw.origin} has no column {show(name)}, {purpose}; {self._remedy(name)}")
        return position

    def only_other(self) -> int | None:
        """The position of the one column that is not the schema's, if there is just one."""
        others = set(range(len(self._names))).difference(map(self.find, self._schema_names))
        return others.pop() if len(others) == 1 else None

    def _remedy(self, name: str) -> str:
        if self._raw.headings is None:
            return "add a header with the names that the model was trained on, or give --header if there is one"
        unmatched = [other for other in self._names if other not in self._schema_names]
        if not unmatched:
            return "add it"
        return suggestion(name, unmatched, otherwise="add it, or rename one of")


class SchemaReader:
    """Reads the inputs and the target of a trained schema from one raw table. Its notes go to `reader.notes`.

    Throughout, an `index` counts the columns of the schema, and a `position` those of the raw table.
    """

    def __init__(self, reader: ColumnReader, trained: Trained) -> None:
        self.reader = reader
        self.trained = trained
        self.raw = reader.raw
        self.schema = trained.schema
        self.matcher = ColumnMatcher(self.raw, self.schema)

    def inputs(self, needed: Collection[int], *, keep_dtype: bool = False) -> tuple[Array, ...]:
        """An array for each column of the schema. Those that are not `needed` are all missing, and take no memory.

        With `keep_dtype`, numbers are not copied to float64, which routing does a block at a time.
        """
        needed = set(needed) if self.raw.cells else set()
        to_read = set(self.schema.inputs_of(needed))
        all_missing = {each.is_ordered: np.broadcast_to(each.missing, len(self.raw)) for each in COLUMN_TYPES.values()}
        values = [
            self._input(index, keep_dtype=keep_dtype) if index in to_read else all_missing[column.is_ordered]
            for index, column in enumerate(self.schema.columns)
        ]
        return self.schema.with_derived(values, needed)

    def target(self) -> Target:
        """The target of each row. Classes that the schema lacks are added after its own."""
        position = self._target_position()
        column = target_column(self.schema)
        self.reader.markers.add(position, self.schema.target_missing_numbers)
        if not column.is_ordered:
            return self._classes(column, position)
        cells = self.raw.cells[position]
        if isinstance(cells, Texts) and times.has_times(cells.values):
            values = self.reader.days_or_seconds(position, TimeColumn(column.name, times=self.schema.target_times))
        else:
            values = self._numbers(column, None, position)
        refuse_huge(self.raw, position, values)
        return Target(column, (), values)

    def _target_position(self) -> int:
        schema = self.schema
        if not schema.target_is_unnamed or self.matcher.find(schema.target) is not None:
            return self.matcher.require(schema.target, "the target")
        position = self.matcher.only_other()
        if position is None:
            raise DataError(
                f"{self.raw.origin} has no column {show(schema.target)}, and the model's source has no name for its "
                "target; import it with --target NAME"
            )
        self.reader.notes.append(OtherColumnIsTarget(self.raw.names[position]))
        return position

    def _input(self, index: int, *, keep_dtype: bool) -> Array:
        column = self.schema.columns[index]
        position = self.matcher.require(column.name, "an input of the model")
        self.reader.markers.add(position, column.missing_numbers)
        if isinstance(column, CodeColumn):
            self._refuse_names_for_codes(position)
            return column.encoded(self._numbers(NumberColumn(column.name), index, position))
        if column.takes_text:
            codes = self._categories(column, position)
            return as_levels(codes) if column.is_ordered else codes
        if isinstance(column, NumberColumn):
            return self._numbers(column, index, position, keep_dtype=keep_dtype)
        return self.reader.days_or_seconds(position, column)

    def _refuse_names_for_codes(self, position: int) -> None:
        """The libraries would take a categorical's codes. Its values are other numbers, if they are numbers at all."""
        cells = self.raw.cells[position]
        if isinstance(cells, Texts) and cells.declared and _truths(cells) is None:
            raise DataError(
                f"{self.raw.origin}, column {show(self.raw.names[position])}: this is a categorical, but the model "
                "has no names for its categories; give the numbers that it was trained on, such as .cat.codes"
            )

    def _numbers(self, column: Column, index: int | None, position: int, *, keep_dtype: bool = False) -> Array:
        """The input at `index` or, for None, the target, with percentages on the scale of training."""
        cells = self.raw.cells[position]
        column = replace(column, missing_numbers=self.reader.markers.numbers(position))
        if isinstance(cells, Numbers) and cells.ticks is not None and index is not None:
            self.reader.notes.append(DurationsReadAsStored(self.raw.names[position]))
            return column.masked(cells.ticks)
        if isinstance(cells, Texts) and (truths := _truths(cells)) is not None:
            return column.masked(truths)
        if column.percent is None and isinstance(cells, Numbers) and cells.kind != "date" and not cells.percent:
            return column.masked(cells.values if keep_dtype else cells.floats())

        were_whole = column.bits is not None and not column.scale
        values = column.masked(self.reader.numbers_as_written(position, may_be_thousands=were_whole))
        known = self.trained.numbers_of(index)
        requested = self.reader.parsing.percent
        # Doubt about the scale is an error in a file. Values in memory are taken as generated code takes them.
        is_assumed = column.percent == "as-written" and not requested and not self.raw.from_file
        if is_assumed and could_be_fractions(values[~cells.percentages()], known):
            self.reader.notes.append(BareNumbersReadAsPercent(self.raw.names[position]))
        return column.masked(
            on_scale(self.raw, position, values, scale=column.percent, requested=requested, known=known)
        )

    def _categories(self, column: Column, position: int) -> Ints:
        """Values in memory match exactly, as they do in generated code. A file's text is cleaned up as in training."""
        texts = self.raw.cells[position].texts()
        codes = _exact_codes(column, texts)
        missing = {"", *self.reader.missing_texts(position, texts)}
        unknown = [i for i in np.flatnonzero(codes == MISSING).tolist() if tidy(texts.values[i]) not in missing]

        if unknown and self.raw.from_file:
            codes[unknown] = self._loose_codes(column, [texts.values[i] for i in unknown])
            matched = [texts.values[i] for i in unknown if codes[i] != MISSING]
            respelled = tuple(text for text in matched if text.strip() not in column.codes)
            if respelled:
                self.reader.notes.append(CategoriesRespelled(column.name, respelled))
            unknown = [i for i in unknown if codes[i] == MISSING]

        if unknown:
            cells = int(texts.counts[unknown].sum())
            self.reader.notes.append(UnknownCategories(column.name, cells, tuple(texts.values[i] for i in unknown)))
        return codes[texts.codes]

    def _loose_codes(self, column: Column, values: list[str]) -> list[int]:
        """The code of each value, overlooking the differences that training does, and that between 2.50 and 2.5."""
        codes = {plain_decimal(spelling): code for spelling, code in column.codes.items()}
        codes |= {self._identity(spelling): code for spelling, code in column.codes.items()}
        # A model may have categories that differ only in a no-break space. Then the one with the same spaces is meant.
        in_own_form = {(self._identity(text), tidy(text).lower()): code for text, code in column.codes.items()}

        def code_of(value: str) -> int:
            key = self._identity(value)
            loosest = codes.get(key, codes.get(plain_decimal(tidy(value)), MISSING))
            return in_own_form.get((key, tidy(value).lower()), loosest)

        return list(map(code_of, values))

    def _identity(self, text: str) -> str:
        """What all spellings of a category or class share. In memory, each has only one."""
        return identity(text, self.schema.case_sensitive) if self.raw.from_file else text

    def _classes(self, column: Column, position: int) -> Target:
        """Match each label to a class by its text, else by its identity, else by its value if classes are numbers."""
        texts = self.raw.cells[position].texts()
        names = self.schema.class_names
        exact_codes = {name: code for code, name in enumerate(names)}
        loose_codes: dict[str | float, int] = {self._identity(name): code for name, code in exact_codes.items()}
        missing = {"", *self.reader.missing_texts(position, texts)}
        if not np.isnan([as_number(name) for name in names]).any():
            loose_codes.update(_codes_by_value(names).items())
            missing |= MISSING_WORDS

        new_classes: list[str] = []
        codes = []
        for value in texts.values:
            key = self._identity(value)
            if key not in loose_codes and tidy(value) not in missing:
                if as_number(key) in loose_codes:
                    loose_codes[key] = loose_codes[as_number(key)]
                else:
                    loose_codes[key] = len(names) + len(new_classes)
                    new_classes.append(tidy(value) if self.raw.from_file else value)
            codes.append(exact_codes.get(value, loose_codes.get(key, MISSING)))
        labels = np.array(codes, np.int64)[texts.codes]

        if new_classes:
            self._report_new_classes(position, labels, new_classes)
        return Target(column, (*self.schema.classes, *new_classes), labels)

    def _report_new_classes(self, position: int, labels: Ints, new_classes: list[str]) -> None:
        """A note or, if no label is a known class or too many are new, an error: that is some other target."""
        names = self.schema.class_names
        any_known = ((labels >= 0) & (labels < len(names))).any()
        if not any_known or len(new_classes) > MAX_CLASSES:
            row = int(np.argmax(labels == len(names)))
            problem = f"{show(new_classes[0])} is not a class of the model, which has {listing(names)}"
            other_way = ", or import it with --classes" if self.schema.target_is_unnamed else ""
            raise self.raw.error(row, position, f"{problem}; use those labels{other_way}")
        self.reader.notes.append(UnknownClasses(tuple(new_classes)))


def _truths(cells: Texts) -> Floats | None:
    """A column of booleans as 1 and 0, which is how other libraries train on it. None for any other column."""
    numbers = {"true": 1.0, "false": 0.0, "": np.nan}
    if not all(value.strip().lower() in numbers for value in cells.values):
        return None
    return np.array([numbers[value.strip().lower()] for value in cells.values])[cells.codes]


def _codes_by_value(names: list[str]) -> dict[float, int]:
    """The classes that their value alone tells apart, so that `1` finds `01` unless there is also `001`."""
    values = list(map(as_number, names))
    counts = Counter(values)
    return {value: code for code, value in enumerate(values) if counts[value] == 1 and abs(value) < EXACT_INTEGERS_END}


def _exact_codes(column: Column, texts: Texts) -> Ints:
    """The code of each distinct value, by its text or, where the source held a number, by that."""
    known = column.codes
    codes = np.array([known.get(value, MISSING) for value in texts.values], np.int64)
    if texts.originals:
        for i in np.flatnonzero(codes == MISSING).tolist():
            original = texts.originals[i]
            if type(original) in (int, float):  # not a bool
                codes[i] = column.codes_by_number.get(cast(float, original), MISSING)
    return codes
