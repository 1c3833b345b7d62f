"""Data that a program already holds: pandas, Polars and Arrow frames, and dictionaries of columns or rows.

A library's frame is recognised by its attributes, so that none of them has to be imported.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treegen._util.errors import DataError
from treegen.data.text import column_names
from treegen.io.native_columns import raw_table_of
from treegen.io.raw_table import Cells, Hints, RawTable, Texts, Unread

_ORIGIN = "the data"


def read_frame(data: Any, hints: Hints) -> RawTable:
    """The cells of data in memory. They are taken as they are, with none of the repairs that a file gets."""
    headings, columns = frame_columns(data)
    if _is_pandas(data):
        unwanted = hints.unwanted(column_names(list(map(str, headings or ()))))
        if unwanted:
            columns = _wanted_pandas_columns(data, unwanted)
    raw = raw_table_of(_ORIGIN, headings, columns, from_file=False)
    is_list_of_rows = isinstance(data, list | tuple)
    return replace(raw, untyped=is_list_of_rows and all(map(_holds_only_strings, raw.cells)))


def frame_columns(data: Any) -> tuple[Sequence[object] | None, Iterable[Any]]:
    """The names, if there are any, and the columns as the frame holds them."""
    if isinstance(data, Mapping):
        if data and all(map(_is_scalar, data.values())):  # a single row
            return list(data), ([value] for value in data.values())
        return list(data), data.values()
    if isinstance(data, np.ndarray) and data.ndim == 2:
        return None, data.T
    if isinstance(data, list | tuple) and all(isinstance(row, Mapping) for row in data):
        return _columns_of_rows(data)
    # pandas comes first, since each of its columns is also an attribute.
    if _is_pandas(data):
        return data.columns.tolist(), (column for _, column in data.items())
    if hasattr(data, "column_names"):  # Arrow
        return data.column_names, data.columns
    if hasattr(data, "get_columns"):  # Polars
        return data.columns, data.get_columns()
    raise DataError(
        f"cannot read examples from a {type(data).__name__}; pass a path or a list of them, "
        "a pandas, Polars or Arrow frame, a dictionary of columns or a list of dictionaries"
    )


def _columns_of_rows(rows: Sequence[Mapping[Any, Any]]) -> tuple[list[Any], Iterable[Any]]:
    """A column for each key that any row has. A row without the key has a missing value there."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    if rows and not names:
        names = [""]  # a table has rows only if it has a column
    return names, ([row.get(name) for row in rows] for name in names)


def _wanted_pandas_columns(frame: Any, unwanted: frozenset[int]) -> Iterable[Any]:
    """The columns, with `Unread` in place of the `unwanted` ones, since pandas is slow to hand out a column."""
    unread = Unread.of(len(frame))
    return (unread if position in unwanted else frame.iloc[:, position] for position in range(frame.shape[1]))


def _is_pandas(data: Any) -> bool:
    return hasattr(data, "iloc") and hasattr(data, "columns")


def _is_scalar(value: object) -> bool:
    return isinstance(value, str) or not isinstance(value, Iterable)


def _holds_only_strings(cells: Cells) -> bool:
    return isinstance(cells, Texts) and set(map(type, cells.originals or ())) == {str}
