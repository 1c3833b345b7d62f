"""Reads new rows under the schema of an existing model: to predict, to score or to prune."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any, Protocol, cast

import numpy as np

from treegen._util.arrays import Array, Bools, Floats, Ints
from treegen._util.errors import DataError, counted, listing, show, suggestion
from treegen.data.column import MISSING, CategoryColumn, Column, NumberColumn
from treegen.data.column_finder import ColumnFinder
from treegen.data.notes import Note
from treegen.data.schema import Schema
from treegen.data.table import Table
from treegen.data.text import MISSING_WORDS, Label, as_number, identity, label_text, plain_decimal, tidy
from treegen.io.infer.kinds import Interpreter
from treegen.io.infer.percent import could_be_fractions, on_scale
from treegen.io.infer.target import read_weights, refuse_infinite
from treegen.io.infer.totals import without_totals
from treegen.io.raw_table import Cells, Hints, Numbers, RawTable, Texts
from treegen.io.read import unlabelled_notes
from treegen.io.source import open_source
from treegen.options import Parsing


@dataclass(frozen=True)
class Inputs:
    """Rows to predict. `values` has an array for each column of the schema; those not asked for are all missing.

    `raw` is what they were read from, and `find` gives the position of a column in it.
    """

    schema: Schema
    values: tuple[Array, ...]
    rows: int
    notes: list[Note | str]
    raw: RawTable | None = None
    find: Callable[[str], int | None] = lambda name: None

    def cells(self, column: Column) -> Texts | None:
        """A column as its source has it."""
        position = self.find(column.name)
        return None if self.raw is None or position is None else self.raw.cells[position].texts()

    def cell(self, row: int, position: int) -> str:
        """A value in words."""
        column, value = self.schema.columns[position], self.values[position][row]
        cells = self.cells(column) if not column.is_ordered and value == MISSING else None
        text = tidy(cells.values[cells.codes[row]]) if cells else ""
        return f"{text} (unknown)" if text else column.show(value)


class Trained(Protocol):
    """A tree, or the table that one is learned from."""

    @property
    def schema(self) -> Schema: ...

    def numbers_of(self, column: int | None) -> Floats:
        """Numbers that show the scale of an input or, for None, of the target."""


def read_inputs(
    data: Any, trained: Trained, needed: Collection[int], parsing: Parsing, *, as_typed: bool = False
) -> Inputs:
    """The columns at positions `needed` of the schema, found by name. With `as_typed`, numbers keep their text too."""
    schema = trained.schema
    if isinstance(data, Table) and _is_read_alike(data.schema, schema, needed):
        return Inputs(schema, data.values, len(data), [])
    matcher = _Matcher(data, trained, parsing, needed, labelled=False, as_typed=as_typed)
    values, sheet = matcher.values(needed, narrow=True), matcher.sheet
    return Inputs(schema, values, len(sheet), [*sheet.notes, *matcher.reader.notes], sheet, matcher.find)


def read_examples(
    data: Any, trained: Trained, needed: Collection[int], parsing: Parsing
) -> tuple[Table, list[Note | str]]:
    """Labelled rows, and notes on reading them. Classes that the schema lacks are added after its own."""
    schema = trained.schema
    if isinstance(data, Table) and _is_read_alike(data.schema, schema, needed):
        return data, []
    matcher = _Matcher(data, trained, parsing, needed, labelled=True)
    sheet, reader = matcher.sheet, matcher.reader
    values, (classes, labels, known) = matcher.values(needed), matcher.labels()
    if not known.any():
        raise DataError(f"{sheet.origin} has no rows with a label in {show(schema.target)}; add some")
    weights = None
    if schema.weight and (position := matcher.find(schema.weight)) is not None:
        weights = read_weights(reader, position, known)
        reader.notes.append(f"rows are weighted by {show(schema.weight)}")
    table = Table(replace(schema, classes=classes), values, labels, weights)
    notes: list[Note | str] = [*sheet.notes, *unlabelled_notes(sheet, known), *reader.notes]
    return table if known.all() else table.take(known), notes


def _is_read_alike(own: Schema, wanted: Schema, needed: Collection[int]) -> bool:
    """Whether a table with its `own` schema serves as it is. Columns that are not `needed` may differ."""
    if len(own.columns) != len(wanted.columns) or replace(own, columns=()) != replace(wanted, columns=()):
        return False
    return all(own.columns[position] == wanted.columns[position] for position in needed)


def expected_names(schema: Schema) -> list[str]:
    """The names that the header of a file for this model may hold."""
    return [
        name for name in (schema.target, *(column.name for column in schema.columns)) if math.isnan(as_number(name))
    ]


class _Matcher:
    """Finds a schema's columns in a source, and reads each as the kind that it had in training."""

    def __init__(
        self,
        data: Any,
        trained: Trained,
        parsing: Parsing,
        needed: Collection[int],
        *,
        labelled: bool,
        as_typed: bool = False,
    ) -> None:
        self.trained = trained
        schema = trained.schema
        wanted = [*(schema.columns[position].name for position in needed), schema.target, schema.weight or ""]
        self.schema, self.own_names = schema, {schema.target, *(column.name for column in schema.columns)}
        textual = [column.name for column in schema.columns if as_typed or not column.is_ordered]
        textual += [schema.target] * (not schema.regression)

        def verbatim(names: list[str], sample: list[list[str]]) -> list[int]:
            found = map(ColumnFinder("", names).named, textual)
            return [position for position in found if position is not None]

        hints = Hints(expected_names(schema), verbatim, schema.decimal, wanted)
        if isinstance(data, np.ndarray) and data.shape[1:] == (len(schema.columns),):
            data = {column.name: values for column, values in zip(schema.columns, data.T, strict=True)}
        self.sheet = _sheet_of_table(data) if isinstance(data, Table) else open_source(data, parsing, hints)
        self.sheet = without_totals(self.sheet) if labelled else self.sheet
        self.finder = ColumnFinder(self.sheet.origin, self.sheet.names)
        self.reader = Interpreter(self.sheet, replace(parsing, missing=(*parsing.missing, *schema.missing)))
        self.reader.usual_dates = schema.dates

    def find(self, name: str) -> int | None:
        """A column that differs in case serves only if it is not another of the model's own."""
        position = self.finder.named(name)
        if position is None or (self.sheet.names[position] != name and self.sheet.names[position] in self.own_names):
            return None
        return position

    def require(self, name: str, purpose: str) -> int:
        position = self.find(name)
        if position is None:
            spare = [other for other in self.sheet.names if other not in self.own_names]
            remedy = suggestion(name, spare).replace("choose from", "add it, or rename one of") if spare else "add it"
            if self.sheet.headings is None:
                remedy = "add a header with the names that the model was trained on, or give --header if there is one"
            raise DataError(f"{self.sheet.origin} has no column {show(name)}, {purpose}; {remedy}")
        return position

    def values(self, needed: Collection[int], *, narrow: bool = False) -> tuple[Array, ...]:
        """With `narrow`, numbers keep their type, which routing widens a block at a time."""
        needed, values = set(needed), []
        no_number, no_category = (np.broadcast_to(blank, len(self.sheet)) for blank in (np.nan, MISSING))
        for index, column in enumerate(self.schema.columns):
            if index not in needed or not self.sheet.cells:
                values.append(no_category if not column.is_ordered else no_number)
                continue
            position = self.require(column.name, "an input of the model")
            cells = self.sheet.cells[position]
            if not column.is_ordered:
                values.append(self._categories(column, cells))
            elif column.kind == "date":
                values.append(self.reader.ordered(position, "date"))
            else:
                values.append(self._numbers(position, index, narrow=narrow))
        return tuple(values)

    def _numbers(self, position: int, index: int | None, *, narrow: bool = False) -> Array:
        """The input at `index` of the schema or, for None, the target, with percentages on the scale of training."""
        cells = self.sheet.cells[position]
        scale = self.schema.target_percent if index is None else self.schema.columns[index].percent
        signed = cells.percentages()
        if scale is None and isinstance(cells, Numbers) and not (cells.dates or cells.percent):
            return cells.values if narrow else cells.floats()
        values = self.reader.ordered(position, "number")
        known = self.trained.numbers_of(index)
        chosen = self.reader.parsing.percent
        if (
            scale == "as-written"
            and not (chosen or self.sheet.from_file)
            and could_be_fractions(values[~signed], known)
        ):
            self.reader.notes.append(
                f"{show(self.sheet.names[position])}: the column holds percentages, and 7 is taken for 7%, as in "
                "generated code; if 0.07 means that, give percent='fraction'"
            )
        return on_scale(self.sheet, position, values, signed, scale=scale, chosen=chosen, known=known)

    def _categories(self, column: Column, cells: Cells) -> Ints:
        """Values in memory match exactly, as they do in generated code. A file's text is cleaned up as in training."""
        texts, exact = cells.texts(), column.codes
        codes = np.array([exact.get(value, MISSING) for value in texts.values], np.int64)
        for i in np.flatnonzero(codes == MISSING).tolist():
            if texts.originals and type(number := texts.originals[i]) in (int, float):
                codes[i] = column.codes_by_number.get(cast(float, number), MISSING)
        unknown = [
            i for i in np.flatnonzero(codes == MISSING) if tidy(texts.values[i]) not in ("", *self.reader.missing)
        ]
        if unknown and self.sheet.from_file:
            alike = {plain_decimal(spelling): code for spelling, code in exact.items()}
            alike |= {self._identity(spelling): code for spelling, code in exact.items()}
            codes[unknown] = [
                alike.get(self._identity(texts.values[i]), alike.get(plain_decimal(tidy(texts.values[i])), MISSING))
                for i in unknown
            ]
            respelled = [i for i in unknown if codes[i] != MISSING and texts.values[i].strip() not in exact]
            if respelled:
                self.reader.notes.append(
                    f"{show(column.name)}: read {listing(texts.values[i] for i in respelled)} as spelled in training; "
                    "generated code knows only the spellings that training saw"
                )
        if unknown := [i for i in unknown if codes[i] == MISSING]:
            self.reader.notes.append(
                f"{show(column.name)}: treated {counted(int(texts.counts[unknown].sum()), 'cell')} as missing, "
                f"since training never saw {listing((texts.values[i] for i in unknown), 3)}"
            )
        return codes[texts.codes]

    def _identity(self, text: str) -> str:
        return identity(text, self.schema.case_sensitive) if self.sheet.from_file else text

    def labels(self) -> tuple[tuple[Label, ...], Array, Bools]:
        position = self.require(self.schema.target, "the target")
        if self.schema.regression:
            values = self._numbers(position, None)
            refuse_infinite(self.reader, position, values)
            return (), values, ~np.isnan(values)
        texts = self.sheet.cells[position].texts()
        classes = list(self.schema.classes)
        names = self.schema.class_names
        exact = {name: code for code, name in enumerate(names)}
        numeric = not np.isnan([as_number(name) for name in names]).any()
        codes: dict[str | float, int] = {as_number(name): code for name, code in exact.items() if numeric}
        codes |= {self._identity(name): code for name, code in exact.items()}
        absent = self.reader.missing | (MISSING_WORDS if numeric else {""})
        found = []
        for value in texts.values:
            key = self._identity(value)
            if key not in codes and tidy(value) not in absent:
                codes[key] = codes.get(as_number(key), len(classes))
                if codes[key] == len(classes):
                    classes.append(tidy(value) if self.sheet.from_file else value)
            found.append(exact.get(value, codes.get(key, MISSING)))
        labels = np.array(found, np.int64)[texts.codes]
        if new := classes[len(names) :]:
            if not ((labels >= 0) & (labels < len(names))).any() or len(new) > 2_000:
                problem = f"{show(new[0])} is not a class of the model, which has {listing(names)}; use those labels"
                raise self.sheet.error(int(np.argmax(labels == len(names))), position, problem)
            self.reader.notes.append(f"training never saw the class {listing(new)}, so such rows count as wrong")
        return tuple(classes), labels, labels != MISSING


def _sheet_of_table(table: Table) -> RawTable:
    """A table that was read by itself, as cells again. Its weights go by the name they had there."""
    schema = table.schema
    pairs = list(zip(schema.columns, table.values, strict=True))
    pairs.append(
        (
            (CategoryColumn if schema.classes else NumberColumn)(
                schema.target,
                tuple(schema.class_names),
                percent=schema.target_percent,
            ),
            table.labels,
        )
    )
    if schema.weight and table.weights is not None:
        pairs.append((NumberColumn(schema.weight), table.weights))
    names = {column.name for column, _ in pairs}
    pairs += [(each.column, each.values) for each in table.read_report.source_columns if each.column.name not in names]
    cells: list[Cells] = [
        Texts(values.astype(np.int64) + 1, ["", *map(label_text, column.categories)])
        if not column.is_ordered
        else Numbers(values, dates=column.kind == "date", percent=column.percent == "as-written")
        for column, values in pairs
    ]
    return RawTable(table.origin, [column.name for column, _ in pairs], cells)
