"""Parquet files, through DuckDB."""

import json
import re
from typing import TYPE_CHECKING

from treegen._util.errors import DataError
from treegen.io.duckdb_engine import connect, local_file
from treegen.io.file import File
from treegen.io.native_columns import raw_table_of
from treegen.io.raw_table import RawTable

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
        with local_file(file.path, content) as name, connect() as database:
            columns = database.execute(f"FROM read_parquet({name}, hive_partitioning = false)").fetchnumpy()
            index = _pandas_index(database, name)
    except (duckdb.Error, ValueError, KeyError):
        raise DataError(f"{file.origin} is a damaged Parquet file; write it again") from None
    # pandas writes its index last, where it would be taken for the target.
    names = sorted(columns, key=lambda name: name not in index)
    headings = ["" if _UNNAMED_INDEX.fullmatch(name) else name for name in names]
    return raw_table_of(file.origin, headings, [columns[name] for name in names], from_file=True)


def _pandas_index(database: "DuckDBPyConnection", file: str) -> list[object]:
    """The columns that pandas recorded as its index, if it wrote the file. `file` is a SQL literal."""
    query = f"SELECT decode(value) FROM parquet_kv_metadata({file}) WHERE key = 'pandas'"
    entries = database.execute(query).fetchall()
    return [name for (entry,) in entries for name in json.loads(entry)["index_columns"]]
