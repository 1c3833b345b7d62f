"""Parquet files, through DuckDB."""

import io
import json
import re
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from treegen._util.errors import DataError, require, show
from treegen.io.arrow_schema import ArrowType, arrow_types
from treegen.io.duckdb_engine import connect, local_file
from treegen.io.file import File
from treegen.io.native_columns import arrow_levels, as_categories, level_texts, raw_table_of
from treegen.io.raw_table import Numbers, RawTable, Texts
from treegen.io.typed_query import fetch_columns

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

#: The format's four letters, and the first byte of a page header. A CSV file may start with the letters alone.
_MAGIC = b"PAR1\x15"
#: What pandas calls an index that has no name.
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


def is_parquet(file: File) -> bool:
    return file.top.startswith(_MAGIC)


def read_parquet(file: File) -> RawTable:
    """The columns in the file's order, except that the index of a pandas frame comes first."""
    import duckdb

    content = None if file.path else file.top
    try:
        with local_file(file.path, content) as path, connect() as database:
            arrays = fetch_columns(database, f"FROM read_parquet({path}, hive_partitioning = false)")
            names = _column_names(database, path)
            metadata = dict(database.execute(f"SELECT key, value FROM parquet_kv_metadata({path})").fetchall())
        pandas = json.loads(metadata.get(b"pandas", "{}"))
        types = _declared_types(metadata, pandas, names)
        columns = [_as_declared(array, declared) for array, declared in zip(arrays, types, strict=True)]
        for position, (name, declared, cells) in enumerate(zip(names, types, columns, strict=True)):
            if declared.is_ordered and isinstance(cells, Texts):
                columns[position] = replace(cells, order=partial(_levels, file, name))
        is_index = [name in pandas.get("index_columns", ()) for name in names]
    except (duckdb.Error, ValueError, KeyError, TypeError, AttributeError):
        raise DataError(f"{file.origin} is a damaged Parquet file; write it again") from None

    # pandas writes its index last, where it would be taken for the target.
    order = sorted(range(len(names)), key=lambda position: not is_index[position])
    headings = ["" if _UNNAMED_INDEX.fullmatch(names[position]) else names[position] for position in order]
    raw = raw_table_of(file.origin, headings, [columns[position] for position in order], from_file=True)
    return replace(raw, index=frozenset(range(sum(is_index))))


def _levels(file: File, name: str) -> list[str]:
    """The order of a categorical is that of its dictionary, which DuckDB does not give. Numbers go by their value."""
    purpose = f"{file.origin}: unless --order or --category names it, the ordered categorical {show(name)}"
    parquet = require("pyarrow.parquet", "parquet", purpose)
    try:
        with parquet.ParquetFile(file.path or io.BytesIO(file.top)) as reader:
            column = reader.read(columns=[name]).column(0)
        if hasattr(column.type, "ordered"):
            return level_texts(arrow_levels(column))
        return level_texts(sorted(column.drop_null().unique().to_pylist()))
    except (OSError, ValueError, IndexError, NotImplementedError):
        raise DataError(f"{file.origin}: cannot read the order of {show(name)}; give it with --order") from None


def _column_names(database: "DuckDBPyConnection", path: str) -> list[str]:
    """The names as the file has them. In a query, DuckDB renames `T` if there is a `t`."""
    _, *elements = database.execute(f"SELECT name, num_children FROM parquet_schema({path})").fetchall()
    names = []
    nested = 0  # the elements are in preorder, and so many of the next belong to the latest column
    for name, children in elements:
        if nested:
            nested -= 1
        else:
            names.append(name)
        nested += children or 0
    return names


def _declared_types(metadata: dict[bytes, bytes], pandas: dict[str, Any], names: list[str]) -> list[ArrowType]:
    """What the writer recorded of each column. A program that drops columns may leave a record that no longer fits."""
    types = arrow_types(metadata[b"ARROW:schema"]) if b"ARROW:schema" in metadata else []
    if len(types) == len(names):
        return types
    categorical = {entry["name"] for entry in pandas.get("columns", ()) if entry["pandas_type"] == "categorical"}
    return [ArrowType(is_categorical=name in categorical) for name in names]


def _as_declared(array: Any, declared: ArrowType) -> Any:
    if declared.is_categorical:
        return as_categories(array)
    if declared.ticks_per_second and array.dtype.kind == "i":
        ticks = np.ma.filled(array.astype(np.float64), np.nan)
        return Numbers(ticks / declared.ticks_per_second, kind="time", ticks=ticks)
    if declared.is_int128:
        cells = array.tolist()
        return [None if cell is None else int.from_bytes(cell, "little", signed=declared.is_signed) for cell in cells]
    return array
