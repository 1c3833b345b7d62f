"""The option `--scale`, which rounds a column to whole steps so that generated code can hold it in an integer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from treegen._util.errors import DataError, ModelError, OptionError, show
from treegen.data.column_finder import ColumnFinder
from treegen.data.fixed_point import integer_bits, stepped
from treegen.data.read_report import LeftOut, SourceColumn
from treegen.data.schema import Schema

#: The largest power of ten that fits a 32-bit integer.
MAX_SCALE = 10**9
#: Longer text is refused unparsed, since `int` has a limit of its own on digits.
_MAX_SCALE_LENGTH = 11


def parse_scales(finder: ColumnFinder, entries: Sequence[str]) -> dict[int, int]:
    """The scale of each column that an entry `COLUMN=N` names, by its position."""
    scales = {}
    for entry in entries:
        name, equals, scale = entry.rpartition("=")
        is_integer = scale.strip().isdecimal() and len(scale) <= _MAX_SCALE_LENGTH
        if not (equals and is_integer and 1 <= int(scale) <= MAX_SCALE):
            raise OptionError(f"--scale takes COLUMN=N with a whole number from 1 to {MAX_SCALE}, not {show(entry)}")
        scales[finder.column(name, "for --scale")] = int(scale)
    return scales


def with_scales(origin: str, columns: Sequence[SourceColumn], scales: Mapping[int, int]) -> list[SourceColumn]:
    """Round each ordered column but the target to its scale, if it has one, and record the integers that hold it."""
    return [_with_scale(origin, source, scales.get(position)) for position, source in enumerate(columns)]


def _with_scale(origin: str, source: SourceColumn, scale: int | None) -> SourceColumn:
    column = source.column
    if scale and column.takes_text:
        raise DataError(f"{origin}: --scale is for numbers, but {show(column.name)} holds categories; leave it out")
    if column.takes_text or source.left_out is LeftOut.TARGET:
        return source
    values = stepped(source.values, scale) if scale else source.values
    if scale and np.isin(values, column.sentinels).any():
        raise DataError(
            f"{origin}: at a scale of {scale}, a value of {show(column.name)} rounds to a number that means missing; "
            "give a larger --scale"
        )
    column = replace(column, scale=scale, bits=integer_bits(values, scale))
    return SourceColumn(column, values, source.left_out)


def require_scales(origin: str, schema: Schema, entries: Sequence[str]) -> None:
    """Raise an error unless a model was trained at these scales. Rounding comes before training, and cannot follow."""
    names = [*(column.name for column in schema.columns), schema.target]
    scales = [*(column.scale for column in schema.columns), schema.target_scale]
    for position, scale in parse_scales(ColumnFinder(origin, names), entries).items():
        if scales[position] != scale:
            raise ModelError(
                f"{origin} was not trained with {show(names[position])} at a scale of {scale}; build it again"
            )
