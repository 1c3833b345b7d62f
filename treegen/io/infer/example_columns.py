"""Reads the columns of a table of examples, and decides which of them a tree may test."""

from collections.abc import Sequence

from treegen._util.arrays import Array
from treegen._util.errors import DataError
from treegen.data.column import Column
from treegen.data.read_report import LeftOut, SourceColumn
from treegen.io.infer.identifiers import identifies_rows, identifies_rows_by_position
from treegen.io.infer.kinds import ColumnReader
from treegen.io.infer.levels import read_levels
from treegen.io.infer.roles import Roles
from treegen.io.infer.target import Target
from treegen.io.raw_table import RawTable, Texts


def read_example_columns(reader: ColumnReader, roles: Roles, target: Target) -> list[SourceColumn]:
    """Every column of the source in order, with the values of the rows that have a label."""
    return [
        target.source_column if position == roles.target else _read_column(reader, roles, target, position)
        for position in range(len(reader.raw.cells))
    ]


def _read_column(reader: ColumnReader, roles: Roles, target: Target, position: int) -> SourceColumn:
    left_out = roles.left_out(position)
    try:
        column, values = _typed_values(reader, roles, position)
    except DataError:
        if left_out is None:
            raise
        column, values = reader.as_categories(position)  # a fault in a column that is not used stops nothing
    levels = None if left_out else _levels(reader, roles, position)
    if levels is not None:
        column, values = read_levels(reader, position, levels)
    values = target.labelled(values)
    if left_out is None and levels is None:
        left_out = _left_out_by_content(reader.raw, target, position, column, values)
    return SourceColumn(column, values, left_out)


def _levels(reader: ColumnReader, roles: Roles, position: int) -> Sequence[str] | None:
    """The order that an option gives a column or, unless one gives it another kind, that its source does."""
    cells = reader.raw.cells[position]
    if position in roles.category or position in roles.numeric:
        return roles.order.get(position)
    return cells.order() if isinstance(cells, Texts) and cells.order and any(cells.values) else None


def _typed_values(reader: ColumnReader, roles: Roles, position: int) -> tuple[Column, Array]:
    """A column as the kind that an option gives it, or else as the kind that its cells show."""
    if position in roles.category:
        return reader.as_categories(position)
    if position in roles.numeric:
        return reader.as_numbers(position, words_are_missing=True)
    return reader.infer(position)


def _left_out_by_content(raw: RawTable, target: Target, position: int, column: Column, values: Array) -> LeftOut | None:
    """Why a column should not be an input although no option leaves it out, if there is a reason."""
    heading = raw.headings[position] if raw.headings else None
    if heading == "" and position == 0 and raw.source_facts.get("row_names"):
        return LeftOut.ROW_NAMES
    is_unnamed = heading is None or not heading.strip()
    if is_unnamed and raw.from_file and raw.cells[position].empty().all():
        return LeftOut.EMPTY
    reason = identifies_rows(column, values, heading)
    if reason is None and position in raw.index:
        return LeftOut.INDEX
    if reason is None and position == 0 and raw.from_file:
        return identifies_rows_by_position(raw, column, values, target.source_column.values)
    return reason
