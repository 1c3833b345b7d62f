"""Runs generated SQL on a real engine: over typed columns or, for `--sql-table`, over text as from a CSV import."""

import io
import math
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from treegen._util.errors import ToolchainError, TreegenError, require
from treegen.codegen.sql.dialects import DuckDb, Postgres, Spark, SqlDialect, Sqlite
from treegen.codegen.sql.emitter import Sql
from treegen.data.column import Column, DateColumn
from treegen.data.text import date_text, number_text
from treegen.io.csv import parser as long_csv
from treegen.io.duckdb_engine import connect, local_file
from treegen.verify.probes import Probes
from treegen.verify.programs import command_line, execute

PROBE_TABLE = "treegen_probes"
#: The column that numbers the rows, since a query need not keep their order.
_ROW_COLUMN = "treegen row"
#: So much of an engine's message is enough to show the cause.
_LONGEST_MESSAGE = 300

_ResultRows = Sequence[Sequence[Any]]


@dataclass(frozen=True)
class _QueryJob:
    """A temporary `table` with these `columns`, as CREATE TABLE lists them, and `rows`; and the `query` over it."""

    table: str
    columns: str
    rows: list[tuple[Any, ...]]
    query: str


def run_sql(sql: Sql, source: str, probes: Probes, original_texts: Mapping[str, list[str]], width: int) -> _ResultRows:
    """For each row, the last `width` columns of the result.

    `original_texts` has, for some columns, the text of a file that is to stand in place of their first values.
    """
    run = _ENGINES[type(sql.dialect)]
    results = sorted(run(_job(sql, source, probes, original_texts)), key=lambda result: int(result[0]))
    return [result[-width:] for result in results]


def _job(sql: Sql, source: str, probes: Probes, original_texts: Mapping[str, list[str]]) -> _QueryJob:
    """The probes as a table. The first column of the table, and of the query's result, is the row's number."""
    dialect = sql.dialect
    row_column = dialect.identifier(_ROW_COLUMN)
    types = {"number": dialect.double, "date": dialect.timestamp, "time": dialect.double, "category": dialect.text}
    definitions = [f"{row_column} INTEGER"]
    cells_by_column = []
    for place, column in enumerate(probes.columns):
        definitions.append(
            f"{dialect.identifier(column.name)} {dialect.text if sql.table else types[column.input_kind]}"
        )
        cells = _cells(sql, column, probes.values(place).tolist())
        texts = original_texts.get(column.name, [])
        cells[: len(texts)] = texts
        cells_by_column.append(cells)
    return _QueryJob(
        table=sql.table or PROBE_TABLE,
        columns=", ".join(definitions),
        rows=list(zip(range(len(probes.cells)), *cells_by_column, strict=True)),
        query=source if sql.table else f"SELECT {row_column},\n{source} FROM {PROBE_TABLE}",
    )


def _cells(sql: Sql, column: Column, values: list[Any]) -> list[Any]:
    """A missing value is by turns NULL, and NaN or a blank. Without a type for dates, one is by turns text and days."""
    if column.takes_text:
        return values
    is_date = isinstance(column, DateColumn)
    spellings: tuple[Callable[[float], Any], ...]
    blanks: tuple[object, ...]
    if sql.table:
        spellings = (date_text if is_date else number_text,)
        blanks = (None, "")
    elif is_date:
        spellings = (_moment,) if sql.dialect.timestamp else (date_text, float)
        blanks = (None,)
    else:
        spellings = (float,)
        blanks = (None, math.nan)
    return [
        blanks[row % len(blanks)] if math.isnan(value) else spellings[row % len(spellings)](value)
        for row, value in enumerate(values)
    ]


def _moment(days: float) -> datetime:
    return datetime.fromisoformat(date_text(days))


def _csv(job: _QueryJob) -> str:
    """The rows, with every value quoted, so that only NULL is an empty field."""

    def field(cell: object) -> str:
        return "" if cell is None else '"' + str(cell).replace('"', '""') + '"'

    return "".join(",".join(map(field, row)) + "\n" for row in job.rows)


def _run_sqlite(job: _QueryJob) -> _ResultRows:
    placeholders = ", ".join("?" for _ in job.rows[0])
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(f"CREATE TABLE {job.table} ({job.columns})")
            database.executemany(f"INSERT INTO {job.table} VALUES ({placeholders})", job.rows)
            return database.execute(job.query).fetchall()
    except sqlite3.Error as error:
        raise TreegenError(f"SQLite refuses the query: {error}") from None


def _run_duckdb(job: _QueryJob) -> _ResultRows:
    import duckdb

    form = "AUTO_DETECT false, HEADER false, QUOTE '\"', ESCAPE '\"', ALLOW_QUOTED_NULLS false, NEW_LINE '\\n'"
    try:
        with local_file(None, _csv(job).encode()) as file, connect() as database:
            database.execute(f"CREATE TABLE {job.table} ({job.columns})")
            database.execute(f"COPY {job.table} FROM {file} (FORMAT csv, {form})")
            return database.execute(job.query).fetchall()
    except duckdb.Error as error:
        raise TreegenError(f"DuckDB refuses the query: {str(error).splitlines()[0]}") from None


def _run_postgres(job: _QueryJob) -> _ResultRows:
    """On the server that the PG variables name, in a temporary table."""
    psql = command_line("$PSQL -X -q -w -v ON_ERROR_STOP=1", {"PSQL": "psql"})
    try:
        execute(psql, None, "SELECT 1;")
    except TreegenError:
        raise ToolchainError(
            "psql cannot reach a PostgreSQL server; name one with PGHOST, PGUSER and the like"
        ) from None
    # The rows go in as a statement, because a line of `\.` in a text would end a COPY and start commands.
    literal = Postgres().string
    rows = ",\n".join(
        f"({', '.join('NULL' if cell is None else literal(str(cell)) for cell in row)})" for row in job.rows
    )
    script = (
        "SET client_encoding = 'UTF8'; SET extra_float_digits = 3; SET jit = off;\n"
        f"CREATE TEMPORARY TABLE {job.table} ({job.columns});\nINSERT INTO {job.table} VALUES {rows};\n"
        f"COPY ({job.query}\n) TO STDOUT (FORMAT csv);\n"
    )
    return list(long_csv.reader(io.StringIO(execute(psql, None, script), newline="")))


def _run_spark(job: _QueryJob) -> _ResultRows:
    """In a local session that listens only on this machine."""
    try:
        builder = require("pyspark.sql", "spark", "verifying Spark SQL").SparkSession.builder
    except TreegenError as error:
        raise ToolchainError(str(error)) from None
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    try:
        spark = builder.master("local[1]").config(map=settings).getOrCreate()
        spark.createDataFrame(job.rows, job.columns).createOrReplaceTempView(job.table)
        return spark.sql(job.query).collect()  # type: ignore[no-any-return]
    except Exception as error:  # noqa: BLE001 - its errors have no common base
        raise TreegenError(f"Spark failed: {str(error).strip().splitlines()[0][:_LONGEST_MESSAGE]}") from None


_ENGINES: Mapping[type[SqlDialect], Callable[[_QueryJob], _ResultRows]] = {
    Sqlite: _run_sqlite,
    DuckDb: _run_duckdb,
    Postgres: _run_postgres,
    Spark: _run_spark,
}
