"""From a file or frame to a Table of examples to learn from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from treegen._util.arrays import Array, Bools
from treegen._util.errors import DataError, OptionError, counted, listing, show
from treegen.data.column_finder import ColumnFinder
from treegen.data.fixed_point import integer_bits, to_steps
from treegen.data.location import row_number
from treegen.data.notes import Note
from treegen.data.read_report import LeftOut, ReadReport, SourceColumn
from treegen.data.schema import Schema
from treegen.data.table import Table
from treegen.data.text import as_number, tidy
from treegen.io.file import File, loaded
from treegen.io.infer.kinds import Interpreter
from treegen.io.infer.leakage import gives_away, identifies_rows, unit_of
from treegen.io.infer.rule_cells import (
    FEW_ROWS,
    check_answers,
    find_condition,
    is_remark,
    is_truth_table,
    refuse_unread_rules,
    rule_column,
    wild_cells,
)
from treegen.io.infer.scales import parse_scales
from treegen.io.infer.target import looks_measured, read_target, read_weights
from treegen.io.infer.totals import without_totals
from treegen.io.raw_table import Hints, RawTable
from treegen.io.source import open_source
from treegen.options import Reading, flag

_MOST_LOCATED = 5_000_000  # cells; to name a line later, a table must hold on to the text of its file


@dataclass(frozen=True)
class _Roles:
    """The positions of the columns that the options name."""

    target: set[int]
    weight: set[int]
    group: set[int]
    ignore: set[int]
    only: set[int]
    keep: set[int]
    category: set[int]
    numeric: set[int]

    @classmethod
    def resolve(cls, origin: str, names: Sequence[str], reading: Reading, *, rules: bool) -> "_Roles":
        finder = ColumnFinder(origin, names)
        found = {role: {finder.column(name, f"for {flag(role)}") for name in given} for role, given in _named(reading)}
        last = max((i for i, name in enumerate(names) if not (rules and is_remark(name))), default=len(names) - 1)
        found["target"] = found["target"] or {last}
        for one, other in (
            ("target", "weight"),
            ("target", "ignore"),
            ("target", "group"),
            ("category", "numeric"),
        ):
            for position in found[one] & found[other]:
                hint = " (the last column, unless --target names another)" * (one == "target" and not reading.target)
                raise OptionError(f"{show(names[position])} cannot be both {flag(one)}{hint} and {flag(other)}")
        return cls(**found)


def _named(reading: Reading) -> Iterator[tuple[str, tuple[str, ...]]]:
    for role in fields(_Roles):
        given = getattr(reading, role.name)
        yield role.name, (given,) if isinstance(given, str) else given or ()


def read_table(data: Any, reading: Reading, *, rules: bool = False) -> Table:
    """Read the cells, find the target, type the other columns, and leave out those that a tree must not test.

    With `rules`, or with cells that mean any value, the rows are rules and not examples.
    """
    data, wild = (
        loaded(data),
        wild_cells(reading.dont_care, reading.case_sensitive) if rules or reading.dont_care else None,
    )
    hints = _hints(data.origin if isinstance(data, File) else "", reading, rules=wild is not None)
    sheet = without_totals(open_source(data, reading, hints))
    if not len(sheet):
        raise DataError(f"{sheet.origin} has no rows of examples; add some under the header")
    if len(sheet.cells) < 2:
        remedy = "; if it has more, give their separator with --delimiter" * ("delimiter" in sheet.dialect)
        raise DataError(f"{sheet.origin} has one column, but needs inputs and a target{remedy}")
    roles, reader = (
        _Roles.resolve(sheet.origin, sheet.names, reading, rules=wild is not None),
        Interpreter(sheet, reading, reading.case_sensitive),
    )
    (aim,) = roles.target
    if not reading.literal:
        used = (roles.only or set(range(len(sheet.cells)))) - roles.ignore - roles.target
        open_to_doubt = used - roles.numeric - (roles.category if wild is None else set())
        refuse_unread_rules(sheet, sorted(open_to_doubt), {*reading.missing, *(wild or ())}, rules=wild is not None)
    task = reading.task or ("classify" if aim in roles.category else "regress" if aim in roles.numeric else None)
    target = read_target(reader, aim, task)
    if not target.known.any():
        raise DataError(f"{sheet.origin}: the target {show(sheet.names[aim])} is empty; choose another with --target")
    rows = slice(None) if target.known.all() else target.known

    others = [position for position in range(len(sheet.cells)) if position != aim]
    if wild is None:
        source_columns = [_finding(reader, roles, position, rows) for position in others]
    else:
        check_answers(sheet, aim, target.known, wild, literal=reading.literal)
        source_columns = _rule_findings(reader, roles, others, target.known, wild)
    source_columns.insert(aim, SourceColumn(target.column, target.labels[rows], LeftOut.TARGET))
    scales = parse_scales(ColumnFinder(sheet.origin, sheet.names), reading.scale)
    source_columns = [
        _in_steps(sheet, finding, scales.get(position), position == aim)
        for position, finding in enumerate(source_columns)
    ]
    in_time_order = any(finding.left_out is LeftOut.TIMESTAMP for finding in source_columns)
    source_columns = _with_exceptions(source_columns, roles)
    inputs = [finding for finding in source_columns if not finding.left_out]
    if not inputs:
        raise DataError(f"{sheet.origin}: no column is left to learn from; name some with --only or --keep")

    weights = next((read_weights(reader, position, target.known)[rows] for position in roles.weight), None)
    groups = next((reader.categories(position)[1][rows].astype(np.int64) for position in roles.group), None)
    schema = Schema(
        columns=tuple(finding.column for finding in inputs),
        target=sheet.names[aim],
        classes=target.classes,
        weight=next((sheet.names[position] for position in roles.weight), None),
        case_sensitive=reading.case_sensitive,
        missing=tuple(
            sorted(
                {
                    *reader.missing,
                    *(word for word in map(tidy, reading.dont_care) if word and np.isnan(as_number(word))),
                }
            )
        ),
        decimal="comma" if reader.dotted_thousands else reading.decimal,
        dates=reading.dates,
        target_scale=scales.get(aim),
        target_percent=target.column.percent,
    )
    labels = target.labels[rows]
    leaks = [
        f"{show(each.column.name)} alone gives the target away; --ignore it if it is not known before the answer is"
        for each in inputs
        if len(inputs) > 1 and wild is None and gives_away(each.column, each.values, labels, len(target.classes))
    ]
    notes: tuple[Note | str, ...] = (
        *sheet.notes,
        *unlabelled_notes(sheet, target.known),
        *reader.notes,
        *_column_notes(source_columns),
        *leaks,
    )
    stem = data.stem if isinstance(data, File) else "model"
    locator = sheet.locate if len(sheet) * len(sheet.cells) <= _MOST_LOCATED else row_number
    kept = None if target.known.all() else np.flatnonzero(target.known)
    could_be_rules = wild is None and len(sheet) <= FEW_ROWS and not reading.literal
    named = [i for i, each in enumerate(source_columns) if not each.left_out and not each.column.is_ordered]
    errors = (find_condition(sheet, i) for i in named if could_be_rules and i not in roles.category)
    condition = next(filter(None, errors), None)
    read_report = ReadReport(
        sheet.origin, stem, sheet.dialect, tuple(source_columns), notes, in_time_order, locator, kept, condition
    )
    return Table(
        schema, tuple(finding.values for finding in inputs), labels, weights, groups, read_report, wild is not None
    )


def _hints(origin: str, reading: Reading, *, rules: bool) -> Hints:
    def verbatim(names: list[str], sample: list[list[str]]) -> set[int]:
        if len(names) < 2:
            return set()
        roles = _Roles.resolve(origin, names, reading, rules=rules)
        (aim,) = roles.target
        measured = reading.task == "regress" or (reading.task is None and looks_measured(sample[aim]))
        inputs = set(range(len(names))) - {aim} if rules else roles.category | roles.group
        return inputs | (set() if measured else {aim})

    return Hints([name for _, given in _named(reading) for name in given if not name.isdecimal()], verbatim)


def _left_out(roles: _Roles, position: int) -> LeftOut | None:
    """Why the options leave a column out, if they do."""
    wanted = position in roles.keep or position in roles.only
    return (
        LeftOut.WEIGHT if position in roles.weight
        else LeftOut.IGNORED if position in roles.ignore
        else LeftOut.GROUP if position in roles.group and not wanted
        else LeftOut.NOT_IN_ONLY if roles.only and not wanted
        else None
    )  # fmt: skip


def _rule_findings(
    reader: Interpreter, roles: _Roles, positions: list[int], known: Bools, wild: frozenset[str]
) -> list[SourceColumn]:
    sheet, reasons = reader.sheet, {position: _left_out(roles, position) for position in positions}
    for position in (position for position in positions if not reasons[position]):
        if position not in roles.keep | roles.only and is_remark(sheet.names[position], sheet.cells[position].texts()):
            reasons[position] = LeftOut.RULE_REMARK
        elif not (sheet.headings and sheet.headings[position].strip()) and sheet.cells[position].empty().all():
            reasons[position] = LeftOut.EMPTY
    bits = is_truth_table([sheet.cells[position].texts() for position in positions if not reasons[position]], wild)
    source_columns = []
    for position, reason in reasons.items():
        if not reason and position not in roles.category and (cell := find_condition(sheet, position)):
            raise cell.error()
        ordered = position in roles.numeric or (bits and position not in roles.category)
        column, values = (
            reader.categories(position) if reason else rule_column(reader, position, wild, known, ordered=ordered)
        )
        source_columns.append(SourceColumn(column, values[known], reason))
    return source_columns


def _finding(reader: Interpreter, roles: _Roles, position: int, rows: slice | Bools) -> SourceColumn:
    sheet, left_out = reader.sheet, _left_out(roles, position)
    heading = sheet.headings[position] if sheet.headings else None
    values: Array
    try:
        if position in roles.category:
            column, values = reader.categories(position)
        elif position in roles.numeric:
            column, values = reader.as_numbers(position, forgiving=True)
        else:
            column, values = reader.infer(position)
    except DataError:
        if not left_out:
            raise
        column, values = reader.categories(position)  # a fault in a column that is not used stops nothing
    values = values[rows]
    if not left_out and heading == "" and position == 0 and sheet.dialect.get("row_names"):
        left_out = LeftOut.ROW_NAMES
    if not left_out and not (heading or "").strip() and sheet.from_file and sheet.cells[position].empty().all():
        left_out = LeftOut.EMPTY
    return SourceColumn(column, values, left_out or identifies_rows(column, values, heading))


def _in_steps(sheet: RawTable, finding: SourceColumn, scale: int | None, is_target: bool) -> SourceColumn:
    """Round an input to its scale, and note the integers that would hold it."""
    column, values = finding.column, finding.values
    if scale and not column.is_ordered:
        raise DataError(
            f"{sheet.origin}: --scale is for numbers, but {show(column.name)} holds categories; leave it out"
        )
    if not column.is_ordered or is_target:
        return finding
    values = to_steps(values, scale) / scale if scale else values
    return replace(finding, column=replace(column, scale=scale, bits=integer_bits(values, scale)), values=values)


def _is_suspect(finding: SourceColumn) -> bool:
    return finding.is_identifier


def _with_exceptions(source_columns: list[SourceColumn], roles: _Roles) -> list[SourceColumn]:
    """Take back the suspects that the user asked for, and one that is the only column there is."""
    suspects = {position for position, finding in enumerate(source_columns) if _is_suspect(finding)}
    alone = len(suspects) == 1 and all(finding.left_out for finding in source_columns)
    kept = suspects if alone else suspects & (roles.keep | roles.only)
    return [
        SourceColumn(each.column, each.values) if position in kept else each
        for position, each in enumerate(source_columns)
    ]


def unlabelled_notes(sheet: RawTable, known: Bools) -> Iterator[str]:
    """Say how many rows are not examples."""
    if known.all():
        return
    empty = ~known
    for cells in sheet.cells:
        empty &= cells.empty()
    if empty.any():
        yield f"passed over {counted(int(empty.sum()), 'empty row')}"
    if (unlabelled := ~known & ~empty).any():
        first = sheet.locate(int(unlabelled.argmax()))
        yield f"left out {counted(int(unlabelled.sum()), 'row')} without a label, first on {first}"


def _column_notes(source_columns: list[SourceColumn]) -> Iterator[str]:
    for finding in source_columns:
        column = finding.column
        if (unit := unit_of(column)) and (not finding.left_out or _is_suspect(finding)):
            yield f"{show(column.name)} is text, since its numbers end in {show(unit)}; remove that to get thresholds"
        if _is_suspect(finding):
            yield f"left out {show(column.name)}, {finding.left_out} (--keep uses it)"
        elif finding.left_out in (None, LeftOut.TARGET):
            merged: dict[str, list[str]] = {}
            for spelling, category in column.spellings.items():
                if as_number(spelling) != as_number(category):
                    merged.setdefault(category, []).append(spelling)
            for category, spellings in merged.items():
                by_case = any(spelling.lower() == category.lower() for spelling in spellings)
                why = "--case-sensitive keeps them apart" if by_case else "they differ only in Unicode form or spaces"
                yield f"{show(column.name)}: read {listing(spellings)} as {show(category)} ({why})"
