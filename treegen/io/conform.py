"""Reads new rows under the schema of an existing model: to predict, to score or to prune."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from treegen._util.arrays import Array
from treegen._util.errors import DataError, show
from treegen.data.column import Column, NumberColumn, as_codes
from treegen.data.column_finder import ColumnFinder
from treegen.data.notes import Note
from treegen.data.schema import Schema
from treegen.data.table import Table
from treegen.data.text import as_number, label_text, tidy
from treegen.io.infer.as_trained import ColumnMatcher, SchemaReader, Trained, names_as_trained, target_column
from treegen.io.infer.kinds import ColumnReader
from treegen.io.infer.notes import RowsWeighted
from treegen.io.infer.target import read_weights, unlabelled_notes
from treegen.io.infer.totals import without_totals
from treegen.io.raw_table import Cells, Hints, Numbers, RawTable, Texts
from treegen.io.source import open_source
from treegen.options import Parsing


@dataclass(frozen=True)
class Inputs:
    """Rows to predict. `values` has an array for each column of the schema; those not asked for are all missing.

    `raw` is what they were read from, and `matcher` finds a column in it. Rows that needed no reading have neither.
    """

    schema: Schema
    values: tuple[Array, ...]
    rows: int
    notes: list[Note] = field(default_factory=list)
    raw: RawTable | None = None
    matcher: ColumnMatcher | None = None

    def cells(self, column: Column) -> Texts | None:
        """A column as its source has it, if it does."""
        if self.raw is None or self.matcher is None:
            return None
        position = self.matcher.find(column.name)
        return None if position is None else self.raw.cells[position].texts()

    def cell(self, row: int, position: int) -> str:
        """A value in words. A category that training never saw is shown as it was given."""
        column = self.schema.columns[position]
        value = self.values[position][row]
        if (column.categories or not column.is_ordered) and column.is_missing(value):
            cells = self.cells(column)
            text = tidy(cells.values[cells.codes[row]]) if cells else ""
            if text:
                return f"{text} (unknown)"
        return column.show(value)


def read_inputs(
    data: Any, trained: Trained, needed: Collection[int], parsing: Parsing, *, as_typed: bool = False
) -> Inputs:
    """The columns at positions `needed` of the schema, found by name. With `as_typed`, numbers keep their text too."""
    schema = trained.schema
    if isinstance(data, Table) and _is_read_alike(data.schema, schema, needed):
        return Inputs(schema, data.values, len(data))
    raw = _open(data, schema, needed, parsing, as_typed=as_typed)
    reader = ColumnReader(raw, parsing, trained=schema)
    schema_reader = SchemaReader(reader, trained)
    values = schema_reader.inputs(needed, keep_dtype=True)
    notes = [*raw.notes, *reader.notes]
    return Inputs(schema, values, rows=len(raw), notes=notes, raw=raw, matcher=schema_reader.matcher)


def read_examples(data: Any, trained: Trained, needed: Collection[int], parsing: Parsing) -> tuple[Table, list[Note]]:
    """Labelled rows, and notes on reading them. Classes that the schema lacks are added after its own."""
    schema = trained.schema
    if isinstance(data, Table) and _is_read_alike(data.schema, schema, needed):
        return replace(data, schema=replace(data.schema, costs=schema.costs)), []
    raw = without_totals(_open(data, schema, needed, parsing), parsing)
    reader = ColumnReader(raw, parsing, trained=schema)
    schema_reader = SchemaReader(reader, trained)
    values = schema_reader.inputs(needed)
    target = schema_reader.target()
    if not target.known.any():
        raise DataError(f"{raw.origin} has no rows with a label in {show(schema.target)}; add some")

    weights = None
    if schema.weight:
        position = schema_reader.matcher.find(schema.weight)
        if position is not None:
            weights = read_weights(reader, position, target.known)
            reader.notes.append(RowsWeighted(schema.weight))

    table = Table(schema.with_classes(target.classes), values, target.labels, weights)
    if not target.is_complete:
        table = table.take(target.known)
    return table, [*raw.notes, *unlabelled_notes(raw, target.known), *reader.notes]


def hints_for_cells(schema: Schema, needed: Collection[int]) -> Hints:
    """The hints that give the rows of `read_inputs`, with every column and all of them as they were typed."""
    hints = _hints(schema, needed, as_typed=True)
    return hints._replace(verbatim=lambda names, sample: range(len(names)), wanted=None)


def _expected_names(schema: Schema) -> list[str]:
    """The names that the header of a file for this model may hold. A number would as well fit a row of data."""
    names = [schema.target, *(column.name for column in schema.inputs)]
    return [name for name in names if math.isnan(as_number(name))]


def _is_read_alike(own: Schema, wanted: Schema, needed: Collection[int]) -> bool:
    """Whether a table with its `own` schema serves as it is. Columns that are not `needed` may differ."""
    if len(own.columns) != len(wanted.columns) or replace(own, columns=()) != replace(wanted, columns=()):
        return False
    return all(own.columns[position] == wanted.columns[position] for position in [*needed, *wanted.inputs_of(needed)])


def _open(data: Any, schema: Schema, needed: Collection[int], parsing: Parsing, *, as_typed: bool = False) -> RawTable:
    """The cells of a source. A matrix of the right width has the schema's columns, in order."""
    if isinstance(data, Table):
        return _as_raw_table(data)
    if _is_unnamed_frame(data, schema):
        data = {column.name: data[position] for position, column in enumerate(schema.inputs)}
    elif isinstance(data, np.ndarray) and data.shape[1:] == (len(schema.inputs),):
        holds_codes = schema.arrays_hold_codes and data.dtype.kind in "iuf"
        data = {
            column.name: _named(column, values) if holds_codes and column.takes_text else values
            for column, values in zip(schema.inputs, data.T, strict=True)
        }
    return open_source(data, parsing, _hints(schema, needed, as_typed=as_typed))


def _is_unnamed_frame(data: Any, schema: Schema) -> bool:
    """Whether it is what pandas makes of a matrix of the right width, and the model has other names than those."""
    labels = getattr(data, "columns", None) if hasattr(data, "iloc") else None
    return labels is not None and "0" not in schema.positions and list(labels) == list(range(len(schema.inputs)))


def _named(column: Column, codes: Array) -> Texts:
    """Positions among a column's categories as their names. Any other number is missing."""
    is_code = (codes > -1) & (codes < len(column.categories))
    return Texts(np.where(is_code, codes, -1).astype(np.int64) + 1, ["", *column.categories])


def _hints(schema: Schema, needed: Collection[int], *, as_typed: bool) -> Hints:
    """What the schema tells the parser of a file: the columns to read, and those of them that must stay text."""
    needed = schema.inputs_of(needed)
    text_names = [column.name for column in schema.inputs if as_typed or column.takes_text]
    if schema.classes:
        text_names.append(schema.target)

    def text_columns(names: list[str], sample: list[list[str]]) -> list[int]:
        positions = map(ColumnFinder("", names_as_trained(names, schema)).named, text_names)
        return [position for position in positions if position is not None]

    def is_known_value(cell: str) -> bool:
        return cell.strip() in schema.class_names or any(cell.strip() in column.codes for column in categorical)

    categorical = [schema.columns[position] for position in needed if schema.columns[position].takes_text]
    wanted = [*(schema.columns[position].name for position in needed), schema.target, schema.weight or ""]
    return Hints(
        names=_expected_names(schema),
        verbatim=text_columns,
        decimal=schema.decimal,
        missing=schema.missing,
        is_known_value=is_known_value,
        target=schema.target,
        wanted=None if schema.target_is_unnamed or schema.spaces_are_underscores else wanted,
    )


def _as_raw_table(table: Table) -> RawTable:
    """A table that was read under a schema of its own, as cells again, with the columns that it left out."""
    schema = table.schema
    columns = list(zip(schema.columns, table.values, strict=True))
    columns.append((target_column(schema), table.labels))
    if schema.weight and table.weights is not None:
        columns.append((NumberColumn(schema.weight), table.weights))
    names = {column.name for column, _ in columns}
    for source in table.read_report.source_columns:
        if source.column.name not in names:
            columns.append((source.column, source.values))
    headings = [column.name for column, _ in columns]
    return RawTable(table.origin, headings, [_as_cells(column, values) for column, values in columns])


def _as_cells(column: Column, values: Array) -> Cells:
    if column.is_ordered and not column.takes_text:
        return Numbers(values, kind=column.kind, percent=column.percent == "as-written")
    return Texts(as_codes(values) + 1, ["", *map(label_text, column.categories)])  # MISSING becomes code 0
