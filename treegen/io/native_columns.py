"""Columns as a library holds them (NumPy, pandas, Polars, Arrow or a list) to `Numbers` or `Texts`."""

import numbers
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

import numpy as np

from treegen._util.arrays import Array, Ints
from treegen._util.errors import DataError, show
from treegen.data.text import EPOCH, label_text
from treegen.io.raw_table import Cells, Numbers, RawTable, Texts, factorize

_SECONDS_PER_DAY = 86_400
#: NumPy's letters for signed integers, unsigned integers and floats.
_NUMBER_KINDS = "iuf"
#: How the names of the libraries' types start, in lower case: those that declare categories,
_CATEGORY_TYPES = ("categor", "enum", "dictionary")
#: those whose distinct values the library can find itself,
_TEXT_TYPES = ("str", "large_string", "categor", "enum")
#: and those that it cannot turn into a NumPy array, or only into one of bytes.
_TYPES_WITHOUT_ARRAY = ("int128", "uint128", "extension<arrow.uuid>", "struct")


def raw_table_of(
    origin: str, headings: Sequence[object] | None, columns: Iterable[Any], *, from_file: bool
) -> RawTable:
    """A table of these columns, which must be flat and equally long."""
    names = None if headings is None else [str(heading) for heading in headings]
    cells = []
    for position, column in enumerate(columns):
        name = names[position] if names else position + 1
        try:
            cells.append(_with_declared_order(_cells(column), column))
        except (TypeError, ValueError, OverflowError):
            raise DataError(f"{origin}, column {show(name)}: expected one number, text or date for each row") from None
        if len(cells[-1]) != len(cells[0]):
            raise DataError(
                f"{origin}, column {show(name)}: {len(cells[-1]):,} values, but the first column has {len(cells[0]):,}"
            )
    return RawTable(origin, names, cells, from_file=from_file)


def as_categories(column: Any) -> Cells:
    """An array that its source declares to hold categories."""
    return column if isinstance(column, Texts) else _from_array(_as_array(column), declared=True)


def level_texts(levels: list[Any]) -> list[str]:
    """The levels of an ordered categorical, as its cells are spelled."""
    texts = _from_distinct(np.arange(len(levels)), levels, declared=True).texts()
    return [texts.values[code] for code in texts.codes]


def arrow_levels(column: Any) -> list[Any]:
    """The dictionary of an Arrow array, whose chunks may each have their own."""
    whole = column.unify_dictionaries().combine_chunks() if hasattr(column, "chunks") else column
    return list(whole.dictionary.to_pylist())


def _with_declared_order(cells: Cells, column: Any) -> Cells:
    """An ordered categorical of pandas or Arrow has an order, and so has an enum of Polars."""
    if not (isinstance(cells, Texts) and cells.declared):
        return cells
    dtype = column.dtype if hasattr(column, "dtype") else getattr(column, "type", None)
    if not (getattr(dtype, "ordered", False) or str(dtype).startswith("Enum")):
        return cells
    declared = getattr(dtype, "categories", None)
    return replace(cells, order=lambda: level_texts(arrow_levels(column) if declared is None else _as_list(declared)))


def _cells(column: Any) -> Cells:
    """One column, by the cheapest way that its type allows. Plain numbers are not copied."""
    if isinstance(column, Texts | Numbers):
        return column
    dtype = column.dtype if hasattr(column, "dtype") else getattr(column, "type", "")
    is_numeric = isinstance(dtype, np.dtype) and dtype.kind in _NUMBER_KINDS
    if is_numeric and column.ndim == 1 and not np.ma.isMaskedArray(column):
        return Numbers(np.asarray(getattr(column, "values", column)))

    type_name = str(dtype).lower()
    declared = type_name.startswith(_CATEGORY_TYPES)
    if type_name.startswith(_TEXT_TYPES) and not type_name.startswith("struct"):
        factorized = _factorize_natively(column)
        if factorized is not None:
            return _from_distinct(*factorized, declared=declared)
    if type_name.startswith("dictionary") and hasattr(column, "cast"):  # Arrow
        column = column.cast(column.type.value_type)
    if type_name == "time64[ns]":  # Arrow, which will not round these to Python's microseconds unasked
        column = column.cast("time64[us]", safe=False)
    if type_name.startswith(_TYPES_WITHOUT_ARRAY):
        return _from_array(_as_array(_as_list(column)), declared=False)
    array = _as_array(column)
    # Beside a null, the libraries turn whole numbers into floats, in which large ones would merge.
    if type_name.startswith(("int", "uint")) and array.dtype.kind == "f" and (np.abs(array) >= 2**53).any():
        array = _as_array(_as_list(column))
    return _from_array(array, declared=declared)


def _as_list(column: Any) -> list[Any]:
    return list(column.to_pylist() if hasattr(column, "to_pylist") else column.to_list())


def _factorize_natively(column: Any) -> tuple[Ints, list[Any]] | None:
    """`factorize` by the column's own library, which makes no Python object for each cell. None if it has none."""
    if hasattr(column, "iloc"):  # pandas
        codes, distinct = column.array.factorize(use_na_sentinel=False)
        return codes.astype(np.int64, copy=False), distinct.tolist()
    if hasattr(column, "replace_strict"):  # Polars
        texts = column.cast(str)
        distinct = texts.unique(maintain_order=True)
        codes = texts.replace_strict(distinct, range(len(distinct)))
        return codes.to_numpy().astype(np.int64), distinct.to_list()
    if hasattr(column, "combine_chunks"):  # Arrow
        encoded = column.combine_chunks().dictionary_encode(null_encoding="encode")
        return encoded.indices.to_numpy().astype(np.int64), encoded.dictionary.to_pylist()
    return None


def _as_array(column: Any) -> Array:
    """A flat NumPy array, with NaN, NaT or None for a masked cell. The items of a list keep their types."""
    if isinstance(column, list | tuple):
        column = np.fromiter(column, object, len(column))
    elif np.ma.is_masked(column):
        blank = {"f": np.nan, "M": np.datetime64("NaT", "s"), "m": np.timedelta64("NaT", "s")}.get(column.dtype.kind)
        column = np.fromiter(column.tolist(), object, len(column)) if blank is None else column.filled(blank)
    array = np.asarray(column)
    if array.ndim != 1:
        raise TypeError
    return array


def _from_array(array: Array, *, declared: bool) -> Cells:
    """Dates become days since 1970-01-01, and durations seconds."""
    second = np.timedelta64(1, "s")
    if array.dtype.kind == "M":
        return Numbers((array - np.datetime64(0, "s")) / second / _SECONDS_PER_DAY, kind="date")
    if array.dtype.kind == "m":
        return Numbers(array / second, kind="time")
    if array.dtype.kind in _NUMBER_KINDS and not declared:
        return Numbers(array)
    cells = array.tolist()
    if array.dtype.kind == "O" and not declared and _are_floats(cells):
        return Numbers(np.array(cells, np.float64))
    try:
        codes, distinct = factorize(cells)
    except TypeError:
        codes, distinct = factorize(list(map(_hashable, array)))
    return _from_distinct(codes, distinct, declared=declared)


def _are_floats(cells: list[Any]) -> bool:
    """Whether all cells are floats or None. Those seldom repeat, so finding the distinct ones would be slow."""
    return all(map({float, type(None)}.__contains__, map(type, cells)))


def _hashable(cell: object) -> object:
    """Lists and the like become the text that they would be in a CSV file."""
    if isinstance(cell, bytearray):
        return bytes(cell)
    return None if cell is None else str(cell)


def _bytes_text(value: bytes) -> str:
    """Old writers store text as bytes. Other bytes are shown with escapes, so that different ones stay different."""
    return value.decode(errors="backslashreplace")


def _from_distinct(codes: Ints, distinct: list[Any], *, declared: bool) -> Cells:
    """Cells from Python objects: `Numbers` if all are numbers or all are dates, and otherwise `Texts`.

    Integers alone become `Texts`, whose `originals` keep them exact, and integers still if they are labels.
    """
    if set(map(type, distinct)) == {str}:
        return Texts(codes, distinct, originals=distinct, declared=declared)
    values = list(map(_plain_value, distinct))
    types = {type(value) for value in values if value is not None}
    is_categorical = declared or bool in types

    if not is_categorical and types != {int} and all(issubclass(each, numbers.Real | Decimal) for each in types):
        floats = [np.nan if value is None else float(value) for value in values]
        return Numbers(np.array(floats, np.float64)[codes])
    if types and all(issubclass(each, date) for each in types):
        days = [np.nan if value is None else days_since_epoch(value) for value in values]
        return Numbers(np.array(days)[codes], kind="date")

    values = [_bytes_text(value) if isinstance(value, bytes) else value for value in values]
    texts = ["" if value is None else label_text(value) for value in values]
    originals = [value if isinstance(value, int | float) else text for value, text in zip(values, texts, strict=True)]
    return Texts(codes, texts, originals=originals, declared=is_categorical)


def _plain_value(value: Any) -> Any:
    """A NumPy scalar as Python's own type, and None for a missing value."""
    if _is_null(value):
        return None
    if isinstance(value, np.datetime64):
        return value.astype("datetime64[us]").item()  # in nanoseconds, it would become a whole number
    if isinstance(value, np.timedelta64):
        return value.astype("timedelta64[us]").item()
    if isinstance(value, Decimal) and value.is_finite() and abs(value) >= 2**53 and value == int(value):
        return int(value)
    return value.item() if isinstance(value, np.generic) else value


def _is_null(value: object) -> bool:
    """None, the NA of pandas, or what differs from itself: NaN and NaT."""
    return value is None or type(value).__name__ == "NAType" or bool(value != value)  # noqa: PLR0124


def days_since_epoch(value: date) -> float:
    """Days since 1970-01-01, in UTC if the value has a time zone."""
    if not isinstance(value, datetime):
        return (value - EPOCH.date()).days
    if value.tzinfo:
        value = value.astimezone(UTC).replace(tzinfo=None)
    return (value - EPOCH).total_seconds() / _SECONDS_PER_DAY
