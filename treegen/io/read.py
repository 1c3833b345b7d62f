"""From a file or frame to a `Table` to learn from. `read_table` shows the steps, which are in `treegen.io.infer`."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treegen._util.errors import DataError
from treegen.data.column_finder import ColumnFinder
from treegen.data.location import row_number
from treegen.data.read_report import ConditionCell, LeftOut, ReadReport, SourceColumn
from treegen.data.schema import Schema
from treegen.data.table import Table
from treegen.data.text import as_number, tidy
from treegen.io.file import File, loaded
from treegen.io.file_set import FileSet
from treegen.io.infer.derived import with_derived_columns
from treegen.io.infer.example_columns import read_example_columns
from treegen.io.infer.kinds import ColumnReader
from treegen.io.infer.leakage import leak_notes
from treegen.io.infer.review import column_notes
from treegen.io.infer.roles import Roles, named_columns
from treegen.io.infer.rule_cells import (
    MAX_TYPED_RULES,
    check_answers,
    find_condition,
    refuse_unexplained_wildcards,
    wildcard_cells,
)
from treegen.io.infer.rule_columns import read_rule_columns
from treegen.io.infer.scales import parse_scales, with_scales
from treegen.io.infer.target import (
    Target,
    looks_measured,
    read_target,
    read_weights,
    refuse_unlikely_default,
    unlabelled_notes,
)
from treegen.io.infer.totals import without_totals
from treegen.io.raw_table import Hints, RawTable
from treegen.io.source import open_source
from treegen.options import Reading

#: To name a line later, a table must hold on to the text of its file. Larger tables name the row instead.
_MAX_LOCATED_CELLS = 5_000_000


def read_table(data: Any, reading: Reading, *, rules: bool = False) -> Table:
    """Read a source into typed columns. With `rules`, or with `--dont-care`, the rows are rules and not examples."""
    rules = rules or bool(reading.dont_care)
    wildcards = wildcard_cells(reading.dont_care, reading.case_sensitive)

    # Rows and names: the cells under the header, and the columns that the options name among them.
    source = loaded(data)
    raw = _read_rows(source, reading, rules=rules)
    roles = Roles.resolve(raw.origin, raw.names, reading, rules=rules)
    reader = ColumnReader(raw, reading, case_sensitive=reading.case_sensitive)
    if not reading.literal:
        _check_wildcards(raw, roles, {*reading.missing, *wildcards}, rules=rules)

    # Kinds: the target comes first, since rows without a label are dropped from every column.
    target = read_target(reader, roles.target, reading.task or roles.implied_task)
    if rules:
        check_answers(raw, roles.target, target.known, wildcards, literal=reading.literal)
        columns = read_rule_columns(reader, roles, target, wildcards)
    else:
        columns = read_example_columns(reader, roles, target)
        if reading.target is None:
            refuse_unlikely_default(raw, roles.target, target)
    scales = parse_scales(ColumnFinder(raw.origin, raw.names), reading.scale)
    columns = with_scales(raw.origin, columns, scales)

    # Inputs: which columns a tree may test. A log is in time order even if the user keeps its timestamp.
    in_time_order = any(column.left_out is LeftOut.TIMESTAMP for column in columns)
    columns = _with_kept_identifiers(columns, roles)
    if reading.derive:
        formulas = set(range(len(columns), len(columns) + len(reading.derive)))
        not_in_only = formulas - roles.only if formulas & roles.only else set()
        columns = with_derived_columns(raw.origin, columns, reading.derive, roles.ignore | not_in_only)
    table = _assemble(reader, reading, roles, target, columns, target_scale=scales.get(roles.target), rules=rules)

    notes = [*raw.notes, *unlabelled_notes(raw, target.known), *reader.notes, *column_notes(columns)]
    report = ReadReport(
        origin=raw.origin,
        stem=source.stem if isinstance(source, File | FileSet) else ReadReport.stem,
        source_facts=raw.source_facts,
        source_columns=tuple(columns),
        notes=(*notes, *leak_notes(table)),
        in_time_order=in_time_order,
        locator=raw.locate if len(raw) * len(raw.cells) <= _MAX_LOCATED_CELLS else row_number,
        rows=None if target.is_complete else np.flatnonzero(target.known),
        condition=None if rules or reading.literal else _first_condition(raw, roles, columns),
    )
    return replace(table, read_report=report)


def _read_rows(source: Any, reading: Reading, *, rules: bool) -> RawTable:
    """The cells of a source without its rows of totals. There is at least one row, and there are two columns."""
    origin = source.origin if isinstance(source, File | FileSet) else ""
    raw = without_totals(open_source(source, reading, _hints(origin, reading, rules=rules)), reading)
    if not len(raw):
        raise DataError(f"{raw.origin} has no rows of examples; add some under the header")
    if len(raw.cells) < 2:
        message = f"{raw.origin} has one column, but needs inputs and a target"
        if "delimiter" in raw.source_facts:
            message += "; if it has more, give their separator with --delimiter"
        raise DataError(message)
    return raw


def _hints(origin: str, reading: Reading, *, rules: bool) -> Hints:
    """What the options tell the parser of a file: names that may be in the header, and columns that must stay text."""

    def text_columns(names: list[str], sample: list[list[str]]) -> set[int]:
        """The columns that may become categories or classes, in which `01` must not turn into 1."""
        if len(names) < 2:
            return set()
        roles = Roles.resolve(origin, names, reading, rules=rules)
        if rules:
            positions = set(range(len(names))) - {roles.target}
        else:
            positions = set(roles.category)
            if roles.group is not None:
                positions.add(roles.group)
        is_amount = reading.task == "regress" or (reading.task is None and looks_measured(sample[roles.target]))
        if not is_amount:
            positions.add(roles.target)
        return positions

    header_names = [name for given in named_columns(reading).values() for name in given if not name.isdecimal()]
    return Hints(header_names, text_columns, target=reading.target)


def _check_wildcards(raw: RawTable, roles: Roles, explained: Collection[str], *, rules: bool) -> None:
    """Look for a `-` or `*` that may mean any value, in the inputs whose options leave that open."""
    positions = {position for position in roles.only or range(len(raw.cells)) if position < len(raw.cells)}
    positions = positions - roles.ignore - roles.numeric - {roles.target}
    if not rules:
        positions -= roles.category
    refuse_unexplained_wildcards(raw, sorted(positions), explained, rules=rules)


def _with_kept_identifiers(columns: list[SourceColumn], roles: Roles) -> list[SourceColumn]:
    """Make inputs of the identifiers that the user asked for, and of one that is the only column to learn from."""
    identifiers = {position for position, column in enumerate(columns) if column.is_identifier}
    if len(identifiers) == 1 and not any(column.is_input for column in columns):
        kept = identifiers
    else:
        kept = set(filter(roles.is_requested, identifiers))
    return [replace(column, left_out=None) if position in kept else column for position, column in enumerate(columns)]


def _assemble(
    reader: ColumnReader,
    reading: Reading,
    roles: Roles,
    target: Target,
    columns: Sequence[SourceColumn],
    *,
    target_scale: int | None,
    rules: bool,
) -> Table:
    """Read the weights and groups, and put them together with the inputs and the target."""
    raw = reader.raw
    inputs = [column for column in columns if column.is_in_schema]
    if not any(column.is_input for column in inputs):
        raise DataError(f"{raw.origin}: no column is left to learn from; name some with --only or --keep")

    weights = None
    if roles.weight is not None:
        weights = target.labelled(read_weights(reader, roles.weight, target.known))
    groups = None
    if roles.group is not None:
        reader.markers.exempt(roles.group)
        _, codes = reader.as_categories(roles.group)
        groups = target.labelled(codes).astype(np.int64)

    # In later files, a word that meant any value in the rules means a missing one.
    wildcard_words = {word for word in map(tidy, reading.dont_care) if word and np.isnan(as_number(word))}
    date_order = reading.dates or (min(reader.date_orders) if len(reader.date_orders) == 1 else None)
    schema = Schema(
        columns=tuple(source.column for source in inputs),
        target=raw.names[roles.target],
        classes=target.classes,
        weight=None if roles.weight is None else raw.names[roles.weight],
        case_sensitive=reading.case_sensitive,
        missing=tuple(sorted(reader.missing | wildcard_words)),
        decimal="comma" if reader.point_groups_thousands else reading.decimal,
        dates=date_order,
        short_year_first=date_order == "ymd",
        target_scale=target_scale,
        target_percent=target.column.percent,
        target_times=target.column.times,
        target_missing_numbers=reader.markers.numbers(roles.target),
    )
    return Table(
        schema=schema,
        values=tuple(source.values for source in inputs),
        labels=target.source_column.values,
        weights=weights,
        groups=groups,
        rules=rules,
        only_operands=tuple(position for position, source in enumerate(inputs) if not source.is_input),
    )


def _first_condition(raw: RawTable, roles: Roles, columns: Sequence[SourceColumn]) -> ConditionCell | None:
    """The first cell such as `<18` among the inputs that became categories unasked, if the table may be rules."""
    if len(raw) > MAX_TYPED_RULES:
        return None
    for position, source in enumerate(columns):
        if source.is_input and not source.column.is_ordered and position not in roles.category:
            condition = find_condition(raw, position)
            if condition is not None:
                return condition
    return None
