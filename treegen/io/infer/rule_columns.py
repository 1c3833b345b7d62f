"""Reads the columns of a table of rules. A wildcard, which matches any value, becomes a missing value."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from treegen._util.arrays import Array, Bools
from treegen.data.column import MISSING, CategoryColumn, Column
from treegen.data.read_report import LeftOut, SourceColumn
from treegen.data.text import as_number, plain_decimal, tidy
from treegen.io.infer.kinds import ColumnReader
from treegen.io.infer.roles import Roles
from treegen.io.infer.rule_cells import find_condition, implied_opposite, is_remark
from treegen.io.infer.target import Target
from treegen.io.raw_table import RawTable, Texts


def read_rule_columns(
    reader: ColumnReader, roles: Roles, target: Target, wildcards: Collection[str]
) -> list[SourceColumn]:
    """Every column of the source in order, with the values of the rows that have an answer.

    Rules name exact values, so numbers too are categories, except in a truth table and under `--numeric`.
    """
    raw = reader.raw
    reasons = [_left_out(raw, roles, position) for position in range(len(raw.cells))]
    inputs = [cells.texts() for cells, left_out in zip(raw.cells, reasons, strict=True) if left_out is None]
    is_truth_table = _are_bits(inputs, wildcards)

    source_columns = []
    for position, left_out in enumerate(reasons):
        if left_out is LeftOut.TARGET:
            source_columns.append(target.source_column)
            continue
        if left_out is not None:
            column, values = reader.as_categories(position)
        elif position in roles.category:
            column, values = _read_input(reader, position, wildcards, target.known, as_numbers=False)
        else:
            condition = find_condition(raw, position)
            if condition is not None:
                raise condition.error()
            as_numbers = is_truth_table or position in roles.numeric
            column, values = _read_input(reader, position, wildcards, target.known, as_numbers=as_numbers)
        source_columns.append(SourceColumn(column, target.labelled(values), left_out))
    return source_columns


def _left_out(raw: RawTable, roles: Roles, position: int) -> LeftOut | None:
    """Why a column is not an input of the rules, if it is not."""
    if position == roles.target:
        return LeftOut.TARGET
    by_option = roles.left_out(position)
    if by_option is not None:
        return by_option
    cells = raw.cells[position]
    if not roles.is_requested(position) and is_remark(raw.names[position], cells.texts()):
        return LeftOut.RULE_REMARK
    is_named = raw.headings and raw.headings[position].strip()
    if not is_named and cells.empty().all():
        return LeftOut.EMPTY
    return None


def _are_bits(inputs: list[Texts], wildcards: Collection[str]) -> bool:
    """Whether there are several inputs, and all are bits. Beside other columns, 0 and 1 may be the first of many."""
    values = {tidy(value) for texts in inputs for value in texts.values} - {"", *wildcards}
    return len(inputs) > 1 and bool(values) and values <= {"0", "1", "0.0", "1.0"}


def _read_input(
    reader: ColumnReader, position: int, wildcards: Collection[str], known: Bools, *, as_numbers: bool
) -> tuple[Column, Array]:
    """An input whose values are missing at its wildcards and, in the `known` rows, nowhere else."""
    raw = reader.raw
    texts = raw.cells[position].texts()
    if "" not in wildcards:
        _refuse_empty(raw, position, texts.empty() & known)

    blanked = Texts(texts.codes, ["" if tidy(value) in wildcards else value for value in texts.values])
    cells = list(raw.cells)
    cells[position] = blanked
    blanked_reader = ColumnReader(replace(raw, cells=cells), reader.parsing, case_sensitive=reader.case_sensitive)
    column, values = blanked_reader.as_numbers(position) if as_numbers else blanked_reader.as_categories(position)
    reader.notes += blanked_reader.notes

    asks_for_missing = column.is_missing(values) & known & ~blanked.empty()
    if asks_for_missing.any():
        row = int(asks_for_missing.argmax())
        raise raw.error(row, position, "a rule cannot ask for a missing value; name a value, or any")
    if as_numbers:
        return column, values
    return _with_equivalents(column, values, has_wildcard="" in blanked.values)


def _refuse_empty(raw: RawTable, position: int, empty: Bools) -> None:
    if empty.any():
        raise raw.error(
            int(empty.argmax()),
            position,
            "this cell is empty, or merged with one above; fill it in, or give --dont-care '' if it means any value",
        )


def _with_equivalents(column: Column, codes: Array, *, has_wildcard: bool) -> tuple[Column, Array]:
    """Make one category of 2 and 2.0, and add the `no` that a column of `yes` and wildcards implies."""
    canonical = {category: plain_decimal(category) for category in column.categories}
    names = set(canonical.values())
    if has_wildcard and len(names) == 1:
        opposite = implied_opposite(column.categories[0])
        if opposite is not None:
            names.add(opposite)
    categories = tuple(sorted(names))

    spellings = {text: canonical[category] for text, category in column.spellings.items()}
    spellings |= {text: name for text, name in canonical.items() if text != name}
    if any(as_number(name) % 1 > 0 for name in names):  # programs write the whole numbers of such a column with .0
        spellings |= {f"{name}.0": name for name in names if name.lstrip("-").isdecimal()}

    code_of = {name: code for code, name in enumerate(categories)}
    new_codes = [code_of[canonical[category]] for category in column.categories]
    recoded = np.array([*new_codes, MISSING], np.int32)[codes]  # MISSING is -1, so it indexes the last entry
    return CategoryColumn(column.name, categories, dict(sorted(spellings.items()))), recoded
