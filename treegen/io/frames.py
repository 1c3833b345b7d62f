"""Data that a program already holds: pandas, Polars and Arrow frames, and dictionaries of columns or rows."""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

import numpy as np

from treegen._util.arrays import Array, Ints
from treegen._util.errors import DataError, show
from treegen.data.text import EPOCH, column_names, label_text
from treegen.io.raw_table import Cells, Hints, Numbers, RawTable, Texts, Unread, factorize

ORIGIN = "the data"


def read_frame(data: Any, hints: Hints) -> RawTable:
    headings, columns = frame_columns(data)
    if hasattr(data, "iloc") and (unwanted := hints.unwanted(column_names(list(map(str, headings or ()))))):
        unread = Unread.of(len(data))  # pandas is slow to hand out a column
        columns = (unread if position in unwanted else data.iloc[:, position] for position in range(data.shape[1]))
    sheet = raw_table_of(ORIGIN, headings, columns, from_file=False)
    is_text = (isinstance(cells, Texts) and set(map(type, cells.originals or ())) == {str} for cells in sheet.cells)
    return replace(sheet, untyped=isinstance(data, list | tuple) and all(is_text))


def raw_table_of(
    origin: str, headings: Sequence[object] | None, columns: Iterable[Any], *, from_file: bool
) -> RawTable:
    names = None if headings is None else [str(heading) for heading in headings]
    cells = []
    for position, column in enumerate(columns):
        name = names[position] if names else position + 1
        try:
            cells.append(_cells(column))
        except (TypeError, ValueError, OverflowError):
            raise DataError(f"{origin}, column {show(name)}: expected one number, text or date for each row") from None
        if len(cells[-1]) != len(cells[0]):
            raise DataError(
                f"{origin}, column {show(name)}: {len(cells[-1]):,} values, but the first column has {len(cells[0]):,}"
            )
    return RawTable(origin, names, cells, decimal=None, from_file=from_file)


def frame_columns(data: Any) -> tuple[Sequence[object] | None, Iterable[Any]]:
    """The names, if there are any, and the columns as the frame holds them."""
    if isinstance(data, Mapping):
        if data and all(isinstance(value, str) or not isinstance(value, Iterable) for value in data.values()):
            return list(data), ([value] for value in data.values())
        return list(data), data.values()
    if isinstance(data, np.ndarray) and data.ndim == 2:
        return None, data.T
    if isinstance(data, list | tuple) and all(isinstance(row, Mapping) for row in data):
        names = list(dict.fromkeys(name for row in data for name in row)) or [""] * bool(data)
        return names, ([row.get(name) for row in data] for name in names)
    if hasattr(data, "column_names"):  # Arrow
        return data.column_names, data.columns
    if hasattr(data, "get_columns"):  # Polars
        return data.columns, data.get_columns()
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return data.columns.tolist(), (column for _, column in data.items())
    raise DataError(
        f"cannot read examples from a {type(data).__name__}; pass a path, a pandas, Polars or Arrow frame, "
        "a dictionary of columns or a list of dictionaries"
    )


def _cells(column: Any) -> Cells:
    if isinstance(column, Texts | Numbers):
        return column
    dtype = column.dtype if hasattr(column, "dtype") else getattr(column, "type", "")
    if isinstance(dtype, np.dtype) and dtype.kind in "iuf" and column.ndim == 1 and not np.ma.isMaskedArray(column):
        return Numbers(np.asarray(getattr(column, "values", column)))
    kind = str(dtype).lower()
    declared = kind.startswith(("categor", "enum", "dictionary"))
    if numbered := _numbered(column, kind):
        return _from_distinct(*numbered, declared)
    if kind.startswith("dictionary") and hasattr(column, "cast"):
        column = column.cast(column.type.value_type)
    if isinstance(column, list | tuple):
        column = np.fromiter(column, object, len(column))
    elif np.ma.is_masked(column):
        column = column.filled(np.nan) if column.dtype.kind == "f" else np.array(column.tolist(), object)
    array = np.asarray(column)
    if array.ndim != 1:
        raise TypeError
    if array.dtype.kind == "M":
        return Numbers((array - np.datetime64(0, "s")) / np.timedelta64(1, "s") / 86_400, dates=True)
    if array.dtype.kind == "m":
        return Numbers(array / np.timedelta64(1, "s"))
    if array.dtype.kind in "iuf" and not declared:
        return Numbers(array)
    return _from_objects(array, declared)


def _numbered(column: Any, kind: str) -> tuple[Ints, list[Any]] | None:
    """`factorize` by the frame's own library, which makes no Python object for each cell of text."""
    if not kind.startswith(("str", "large_string", "categor", "enum")) or kind.startswith("struct"):
        return None
    if hasattr(column, "iloc"):  # pandas
        codes, distinct = column.array.factorize(use_na_sentinel=False)
        return codes.astype(np.int64, copy=False), distinct.tolist()
    if hasattr(column, "replace_strict"):  # Polars
        distinct = column.cast(str).unique(maintain_order=True)
        return column.cast(str).replace_strict(distinct, range(len(distinct))).to_numpy().astype(
            np.int64
        ), distinct.to_list()
    if hasattr(column, "combine_chunks"):  # Arrow
        encoded = column.combine_chunks().dictionary_encode(null_encoding="encode")
        return encoded.indices.to_numpy().astype(np.int64), encoded.dictionary.to_pylist()
    return None


def _from_objects(array: Array, declared: bool) -> Cells:
    try:
        codes, distinct = factorize(array.tolist())
    except TypeError:  # lists and the like, which become the text that they would be in a CSV file
        codes, distinct = factorize([None if cell is None else str(cell) for cell in array])
    return _from_distinct(codes, distinct, declared)


def _from_distinct(codes: Ints, distinct: list[Any], declared: bool) -> Cells:
    if set(map(type, distinct)) == {str}:
        return Texts(codes, distinct, distinct, declared)
    values = list(map(_plain_value, distinct))
    kinds = {type(value) for value in values if value is not None}
    if not declared and bool not in kinds and all(issubclass(kind, numbers.Real | Decimal) for kind in kinds):
        if kinds != {int}:
            return Numbers(np.array([np.nan if value is None else float(value) for value in values], np.float64)[codes])
    elif kinds and all(issubclass(kind, date) for kind in kinds):
        return Numbers(np.array([np.nan if value is None else _days(value) for value in values])[codes], dates=True)
    values = [value.decode() if isinstance(value, bytes) else value for value in values]
    texts = ["" if value is None else label_text(value) for value in values]
    originals = [value if isinstance(value, int | float) else text for value, text in zip(values, texts, strict=True)]
    return Texts(codes, texts, originals, declared or bool in kinds)


def _plain_value(value: Any) -> Any:
    """A NumPy scalar as Python's own type. Left to itself, a date in nanoseconds would become a whole number."""
    if _is_null(value):
        return None
    if isinstance(value, np.datetime64):
        return value.astype("datetime64[us]").item()
    return value.item() if isinstance(value, np.generic) else value


def _is_null(value: object) -> bool:
    return value is None or type(value).__name__ == "NAType" or bool(value != value)  # noqa: PLR0124


def _days(value: date) -> float:
    if not isinstance(value, datetime):
        return (value - EPOCH.date()).days
    if value.tzinfo:
        value = value.astimezone(UTC).replace(tzinfo=None)
    return (value - EPOCH).total_seconds() / 86_400
