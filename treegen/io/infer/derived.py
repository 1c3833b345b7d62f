"""The option `--derive`, which adds columns that formulas work out from the others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from treegen._util.arrays import Floats
from treegen._util.errors import OptionError, show, suggestion
from treegen.data.column import Column, DerivedColumn
from treegen.data.column_finder import ColumnFinder
from treegen.data.fixed_point import stepped
from treegen.data.formula import Formula, evaluate
from treegen.data.formula_analysis import step_of
from treegen.data.formula_parser import FormulaError, parse_formula
from treegen.data.read_report import LeftOut, SourceColumn
from treegen.data.text import folded_name, tidy
from treegen.io.infer.scales import MAX_SCALE

#: With more steps than this, the rounding of a double would no longer be far less than one.
_MOST_STEPS = 2.0**44


def derived_names(entries: Sequence[str]) -> list[str]:
    """The name of each entry `NAME=FORMULA`."""
    names = []
    for entry in entries:
        name, _, text = entry.partition("=")
        if not (tidy(name) and text.strip()):
            raise OptionError(f"--derive takes NAME=FORMULA, such as 'power=torque * rpm', not {show(entry)}")
        names.append(tidy(name))
    return names


def with_derived_columns(
    origin: str, columns: Sequence[SourceColumn], entries: Sequence[str], ignored: set[int]
) -> list[SourceColumn]:
    """The columns of the source, and then one for each entry. The `ignored` ones serve only later formulas.

    An operand that was left out becomes an input, which a tree still may not test.
    """
    columns = list(columns)
    first_pass = _parsed(origin, [source.column for source in columns], entries, [True] * len(columns))
    for position in {position for column in first_pass for position in column.formula.operands}:
        source = columns[position]
        if source.left_out is LeftOut.TARGET:
            raise OptionError(
                f"a formula uses the target {show(source.column.name)}, which a new row lacks; leave it out"
            )
        if not source.is_input:
            columns[position] = replace(source, left_out=LeftOut.OPERAND)

    # Only now is it known which columns the schema has, and a formula names those by their positions.
    inputs = [source for source in columns if source.is_in_schema]
    values = [source.values for source in inputs]
    for column in _parsed(origin, [each.column for each in columns], entries, [each.is_in_schema for each in columns]):
        results = evaluate(column.formula.expression, values)
        scale = _scale(column.formula, [source.column for source in inputs], results)
        if scale:  # 308.6 - 298.1 is then 10.5, as it is in whole steps
            results = stepped(results, scale)
        left_out = LeftOut.OPERAND if len(columns) in ignored else None
        columns.append(SourceColumn(replace(column, scale=scale), results, left_out))
    return columns


def _parsed(origin: str, columns: list[Column], entries: Sequence[str], counted: list[bool]) -> list[DerivedColumn]:
    """The operands of the formulas are positions among the columns that are `counted`."""
    known = list(columns)
    derived = []

    def find(name: str) -> tuple[int, Column]:
        names = [column.name for column in known]
        position = ColumnFinder(origin, names).named(name)
        if position is None:
            raise FormulaError(f"{origin} has no column {show(name)}; {suggestion(name, names)}")
        return sum(counted[:position]), known[position]

    for name, entry in zip(derived_names(entries), entries, strict=True):
        if any(folded_name(column.name) == folded_name(name) for column in known):
            raise OptionError(f"--derive: there is a column {show(name)} already; choose another name")
        try:
            derived.append(DerivedColumn(name, formula=parse_formula(entry.partition("=")[2], find)))
        except FormulaError as error:
            raise OptionError(f"--derive {show(entry)}: {error}") from None
        known.append(derived[-1])
    return derived


def _scale(formula: Formula, inputs: list[Column], results: Floats) -> int | None:
    """Where scaled operands give results in steps, thresholds must lie between those for C with integers to agree."""
    operands = [inputs[position] for position in formula.operands]
    step = step_of(formula.expression, inputs)
    if not (step and any(column.scale for column in operands) and all(column.bits for column in operands)):
        return None
    scale = step.denominator
    return scale if scale <= MAX_SCALE and not (np.abs(results) > _MOST_STEPS / scale).any() else None
