"""--increasing and --decreasing: which way each column may move the answer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from treegen._util.errors import DataError, OptionError, show
from treegen.data.column_finder import ColumnFinder
from treegen.data.formula_analysis import slope_of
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
    directions |= _of_formulas(table, directions)
    columns = (
        replace(column, direction=directions[position]) if position in directions else column
        for position, column in enumerate(schema.columns)
    )
    return replace(table, schema=replace(schema, columns=tuple(columns)))


def _of_formulas(table: Table, directions: Mapping[int, int]) -> dict[int, int]:
    """The directions that formulas must have, for their operands to keep theirs."""
    schema = table.schema
    found: dict[int, int] = {}
    for position, column in schema.derived.items():
        if position in table.only_operands:
            if position in directions:
                raise OptionError(
                    f"{show(column.name)} is ignored, so it can have no direction; leave out one of the two"
                )
            continue
        for operand in sorted(directions.keys() & set(column.formula.operands)):
            name = show(schema.columns[operand].name)
            slope = slope_of(column.formula.expression, operand)
            if slope is None:
                raise OptionError(
                    f"{show(column.definition)} may rise or fall with {name}, so no model that tests it can keep the "
                    f"direction of {name}; give the direction for {show(column.name)} in its place, or fix the signs "
                    "in the formula, as in max(x, 0) / max(y, 1)"
                )
            direction = slope * directions[operand]
            if direction and found.setdefault(position, directions.get(position, direction)) != direction:
                raise OptionError(
                    f"with the direction of {name}, {show(column.definition)} would have to move the answer both ways; "
                    "leave out one of the directions"
                )
    return found


def _find_ordered(table: Table, wanted: str, option: str) -> int:
    """A position that the user gives counts the columns of the source, as for every other option."""
    schema = table.schema
    names = [source.column.name for source in table.read_report.source_columns] or list(schema.positions)
    name = names[ColumnFinder(table.origin, names).column(wanted, f"for {option}")]
    if name not in schema.positions:
        raise DataError(f"{option} names {show(name)}, which is no input; treegen inspect shows why")
    column = schema.columns[schema.positions[name]]
    if not column.is_ordered:
        levels = ",".join(column.categories) if len(column.categories) == 2 else "low,mid,high"
        raise DataError(
            f"{option} needs an order, but {show(name)} holds categories; list them from the lowest, as in "
            f"--order {show(f'{name}={levels}')}"
        )
    return schema.positions[name]
