"""--increasing and --decreasing: which way each column may move the answer."""

from collections.abc import Sequence
from dataclasses import replace

from treegen._util.errors import DataError, OptionError, show
from treegen.data.column_finder import ColumnFinder
from treegen.data.table import Table


def with_column_directions(
    table: Table, increasing: Sequence[str], decreasing: Sequence[str], positive: int | None
) -> Table:
    """The options speak of the `positive` class, and a column's `direction` of the second."""
    if not (increasing or decreasing):
        return table
    schema = table.schema
    if len(schema.classes) not in (0, 2):
        raise DataError(
            f"{'--increasing' if increasing else '--decreasing'} needs two classes or a number, but "
            f"{show(schema.target)} has {len(schema.classes):,}; leave it out, or give --task regress"
        )
    directions: dict[int, int] = {}
    for option, names, sign in (("--increasing", increasing, 1), ("--decreasing", decreasing, -1)):
        direction = -sign if positive == 0 else sign
        for name in names:
            position = _find_ordered(table, name, option)
            if directions.setdefault(position, direction) != direction:
                raise OptionError(f"{show(name)} cannot be both --increasing and --decreasing; give one")
    columns = (
        replace(column, direction=directions[position]) if position in directions else column
        for position, column in enumerate(schema.columns)
    )
    return replace(table, schema=replace(schema, columns=tuple(columns)))


def _find_ordered(table: Table, wanted: str, option: str) -> int:
    """A position that the user gives counts the columns of the source, as for every other option."""
    schema = table.schema
    names = [source.column.name for source in table.read_report.source_columns] or list(schema.positions)
    name = names[ColumnFinder(table.origin, names).column(wanted, f"for {option}")]
    if name not in schema.positions:
        raise DataError(f"{option} names {show(name)}, which is no input; treegen inspect shows why")
    if not schema.columns[schema.positions[name]].is_ordered:
        example = show(f"{name}=low,mid,high")
        raise DataError(f"{option} needs an order, but {show(name)} holds categories; give one as --order {example}")
    return schema.positions[name]
