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
from treegen.codegen.sql.dialects import DIALECTS
from treegen.codegen.sql.emitter import Sql
from treegen.data.column import Column
from treegen.data.text import date_text, number_text
from treegen.io.csv import parser as long_csv
from treegen.io.duckdb_engine import connect, local_file
from treegen.verify.probes import Probes
from treegen.verify.programs import Answer, command_line, execute

_ROW = "treegen row"


@dataclass(frozen=True)
class _Job:
    """A temporary `table` with these `columns` and `rows`, and the query over it."""

    table: str
    columns: str
    rows: list[tuple[Any, ...]]
    query: str


def run_sql(sql: Sql, source: str, probes: Probes, as_typed: Mapping[str, list[str]]) -> list[Answer]:
    """`as_typed` has, for some columns, the text of a file that is to stand in place of their first values."""
    dialect = sql.dialect
    name = dialect.identifier
    row = name(_ROW)
    types = {"number": dialect.double, "date": dialect.timestamp, "category": dialect.text}
    kinds = [dialect.text if sql.table else types[column.kind] for column in probes.columns]
    cells = [_cells(sql, column, probes.values(place).tolist()) for place, column in enumerate(probes.columns)]
    for column, values in zip(probes.columns, cells, strict=True):
        texts = as_typed.get(column.name, [])
        values[: len(texts)] = texts
    table = sql.table or "treegen_probes"
    job = _Job(
        table,
        ", ".join(
            [
                f"{row} INTEGER",
                *(f"{name(column.name)} {kind}" for column, kind in zip(probes.columns, kinds, strict=True)),
            ]
        ),
        list(zip(range(len(probes.cells)), *cells, strict=True)),
        source if sql.table else f"SELECT {row},\n{source} FROM {table}",
    )
    found = sorted(_ENGINES[dialect.name](job), key=lambda result: int(result[0]))
    first = float if sql.schema.regression else str
    answers = (result[-len(sql.expressions) :] for result in found)
    return [(first(answer[0]), *map(float, answer[1:])) for answer in answers]


def _cells(sql: Sql, column: Column, values: list[Any]) -> list[Any]:
    """A missing value is by turns NULL, and NaN or a blank. Without a type for dates, one is by turns text and days."""
    if not column.is_ordered:
        return values
    spellings: tuple[Callable[[float], Any], ...]
    if sql.table:
        spellings = (date_text if column.kind == "date" else number_text,)
        blanks: tuple[object, ...] = (None, "")
    elif column.kind == "date":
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


def _csv(job: _Job) -> str:
    def field(cell: object) -> str:
        return "" if cell is None else '"' + str(cell).replace('"', '""') + '"'

    return "".join(",".join(map(field, row)) + "\n" for row in job.rows)


def _sqlite(job: _Job) -> Sequence[Sequence[Any]]:
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(f"CREATE TABLE {job.table} ({job.columns})")
            database.executemany(f"INSERT INTO {job.table} VALUES ({', '.join('?' * len(job.rows[0]))})", job.rows)
            return database.execute(job.query).fetchall()
    except sqlite3.Error as error:
        raise TreegenError(f"SQLite refuses the query: {error}") from None


def _duckdb(job: _Job) -> Sequence[Sequence[Any]]:
    import duckdb

    form = "AUTO_DETECT false, HEADER false, QUOTE '\"', ESCAPE '\"', ALLOW_QUOTED_NULLS false, NEW_LINE '\\n'"
    try:
        with local_file(None, _csv(job).encode()) as file, connect() as database:
            database.execute(f"CREATE TABLE {job.table} ({job.columns})")
            database.execute(f"COPY {job.table} FROM {file} (FORMAT csv, {form})")
            return database.execute(job.query).fetchall()
    except duckdb.Error as error:
        raise TreegenError(f"DuckDB refuses the query: {str(error).splitlines()[0]}") from None


def _postgres(job: _Job) -> Sequence[Sequence[Any]]:
    """On the server that the PG variables name, in a temporary table."""
    psql = command_line("$PSQL -X -q -w -v ON_ERROR_STOP=1", {"PSQL": "psql"})
    try:
        execute(psql, None, "SELECT 1;")
    except TreegenError:
        raise ToolchainError(
            "psql cannot reach a PostgreSQL server; name one with PGHOST, PGUSER and the like"
        ) from None
    # The rows go in as a statement, because a line of `\.` in a text would end a COPY and start commands.
    literal = DIALECTS["postgres"].string
    rows = ",\n".join(
        f"({', '.join('NULL' if cell is None else literal(str(cell)) for cell in row)})" for row in job.rows
    )
    script = (
        "SET client_encoding = 'UTF8'; SET extra_float_digits = 3; SET jit = off;\n"
        f"CREATE TEMPORARY TABLE {job.table} ({job.columns});\nINSERT INTO {job.table} VALUES {rows};\n"
        f"COPY ({job.query}\n) TO STDOUT (FORMAT csv);\n"
    )
    return list(long_csv.reader(io.StringIO(execute(psql, None, script), newline="")))


def _spark(job: _Job) -> Sequence[Sequence[Any]]:
    try:
        builder = require("pyspark.sql", "spark", "verifying Spark SQL").SparkSession.builder
    except TreegenError as error:
        raise ToolchainError(str(error)) from None
    local = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.ui.enabled": "false"}
    try:
        spark = builder.master("local[1]").config(map=local | {"spark.ui.showConsoleProgress": "false"}).getOrCreate()
        spark.createDataFrame(job.rows, job.columns).createOrReplaceTempView(job.table)
        return spark.sql(job.query).collect()  # type: ignore[no-any-return]
    except Exception as error:  # noqa: BLE001 - its errors have no common base
        raise TreegenError(f"Spark failed: {str(error).strip().splitlines()[0][:300]}") from None


_ENGINES = {"sqlite": _sqlite, "duckdb": _duckdb, "postgres": _postgres, "spark": _spark}
