"""One table of a SQLite or DuckDB file. The file is opened read-only, and nothing is left beside it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from treegen._util.errors import DataError, listing, show, suggestion
from treegen._util.memory import require_memory
from treegen._util.temporary import scratch_folder
from treegen.io.duckdb_engine import connect, identifier, literal, one_database
from treegen.io.file import File
from treegen.io.native_columns import raw_table_of
from treegen.io.raw_table import RawTable, check_size
from treegen.io.typed_query import fetch_columns

_SQLITE_MAGIC = b"SQLite format 3\0"
#: It follows a checksum of eight bytes, and a version comes after it.
_DUCKDB_MAGIC = b"DUCK"
#: Rows are fetched from SQLite so many at a time, with a check of the limits in between.
_BATCH_ROWS = 100_000
#: A Python object, and a place for it in a row and in a column.
_BYTES_PER_CELL = 50


def is_sqlite(file: File) -> bool:
    return file.top.startswith(_SQLITE_MAGIC)


def is_duckdb(file: File) -> bool:
    return file.top[8:12] == _DUCKDB_MAGIC and b"\0" in file.top[12:20]


def read_sqlite(file: File, wanted: str | None) -> RawTable:
    """The table or view that is `wanted`, or else the only table."""
    try:
        with _on_disk(file) as path, closing(sqlite3.connect(_read_only_uri(path), uri=True)) as database:
            database.execute("PRAGMA trusted_schema = OFF")
            _refuse_cut_off(path, database)
            found = database.execute(
                "SELECT name, type = 'view' FROM sqlite_master "
                "WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
            )
            name = _choose_table(file.origin, dict(found.fetchall()), wanted)
            cursor = database.execute(f"SELECT * FROM {identifier(name)}")
            headings = [column[0] for column in cursor.description]
            rows = _all_rows(file.origin, cursor, len(headings))
    except sqlite3.Error as error:
        raise DataError(
            f"cannot read the SQLite file {file.origin}: {error}; copy it again, or export the table"
        ) from None
    columns = zip(*rows, strict=True) if rows else [()] * len(headings)
    return replace(raw_table_of(file.origin, headings, columns, from_file=True), source_facts={"table": name})


def read_duckdb(file: File, wanted: str | None) -> RawTable:
    """The table or view that is `wanted`, or else the only table. A view cannot reach beyond the file."""
    import duckdb

    try:
        with _on_disk(file) as path, one_database(shared=False), connect() as database:
            database.execute(f"ATTACH {literal(path.as_posix())} AS source (READ_ONLY, TYPE duckdb)")
            database.execute("USE source; SET enable_external_access = false")
            found = database.execute(
                "SELECT table_schema, table_name, table_type = 'VIEW' FROM information_schema.tables "
                "WHERE table_catalog = 'source' ORDER BY ALL"
            ).fetchall()
            places = {name if schema == "main" else f"{schema}.{name}": (schema, name) for schema, name, _ in found}
            name = _choose_table(file.origin, dict(zip(places, (row[2] for row in found), strict=False)), wanted)
            query = f"FROM source.{'.'.join(map(identifier, places[name]))}"
            headings = [row[0] for row in database.execute(f"DESCRIBE {query}").fetchall()]
            check_size(file.origin, database.execute(f"SELECT count(*) {query}").fetchall()[0][0], len(headings))
            columns = fetch_columns(database, query)
    except duckdb.Error as error:
        reason = str(error).splitlines()[0]
        remedy = "export the table as Parquet"
        if isinstance(error, duckdb.IOException):
            remedy = f"close any program that is writing it, or {remedy}"
        raise DataError(f"cannot read the DuckDB file {file.origin}: {reason}; {remedy}") from None
    return replace(raw_table_of(file.origin, headings, columns, from_file=True), source_facts={"table": name})


@contextmanager
def _on_disk(file: File) -> Iterator[Path]:
    """The file's own path or, for one that was packed or piped, that of a copy."""
    if file.path:
        yield Path(os.path.realpath(file.path))
    else:
        with scratch_folder({"database": file.top}) as folder:
            yield folder / "database"


def _read_only_uri(path: Path) -> str:
    """Read-only access to a file in WAL mode leaves two more beside it, unless it is declared not to change."""
    with path.open("rb") as stream:
        is_in_wal_mode = stream.read(20)[18:] == b"\2\2"
    is_at_rest = is_in_wal_mode and not os.path.exists(f"{path}-wal")
    return f"{path.as_uri()}?mode=ro{'&immutable=1' if is_at_rest else ''}"


def _refuse_cut_off(path: Path, database: sqlite3.Connection) -> None:
    """SQLite reads the missing end of a last page as zeros, which pass for empty rows."""
    (page_size,) = database.execute("PRAGMA page_size").fetchone()
    if path.stat().st_size % page_size:
        raise sqlite3.DatabaseError("its end is cut off")


def _choose_table(origin: str, is_view: dict[str, bool], wanted: str | None) -> str:
    if not is_view:
        raise DataError(f"{origin} has no table; add one with the examples")
    if wanted is not None:
        name = wanted if wanted in is_view else {name.casefold(): name for name in is_view}.get(wanted.casefold())
        if name is None:
            raise DataError(f"{origin} has no table {show(wanted)}; {suggestion(wanted, is_view)}")
        return name
    tables = [name for name in is_view if not is_view[name]] or list(is_view)
    if len(tables) > 1:
        raise DataError(f"{origin} has several tables; choose one of {listing(is_view, 12)} with --table")
    return tables[0]


def _all_rows(origin: str, cursor: sqlite3.Cursor, width: int) -> list[tuple[object, ...]]:
    rows: list[tuple[object, ...]] = []
    while batch := cursor.fetchmany(_BATCH_ROWS):
        rows += batch
        check_size(origin, len(rows), width)
        require_memory(_BYTES_PER_CELL * len(rows) * width, f"reading {origin}", "use fewer rows or columns")
    return rows
