"""Generated SQL on tables with the types that people use, in a session whose zone has daylight saving."""

import os
import sqlite3
import subprocess
from contextlib import closing

import duckdb
import pytest

import treegen

ZONE = "America/New_York"  # its clocks skip from 02:00 to 03:00 on 2024-03-10
MOMENTS = ["2024-03-09 00:00:00", "2024-03-10 00:00:00", "2024-03-10 02:30:00", "2024-03-10 03:10:00"]
MOMENTS += ["2024-07-01 00:00:00", "2024-07-01 00:40:00"]


class Refused(Exception):
    pass


def _sqlite(query):
    with closing(sqlite3.connect(":memory:")) as database:
        return [row[-1] for row in database.execute(query)]


def _duckdb(query):
    with duckdb.connect() as database:
        database.execute(f"SET TimeZone = '{ZONE}'")
        return [row[0] for row in database.execute(f"SELECT prediction FROM ({query})").fetchall()]


def _postgres(query, server):
    environment = os.environ | server | {"PGTZ": ZONE, "PGDATESTYLE": "SQL, DMY"}
    done = subprocess.run(["psql", "-XAtc", query], env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Refused(done.stderr)
    return [line.split("|")[-1] for line in done.stdout.splitlines()]


def _spark(query):
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.master("local[1]").config("spark.driver.host", "127.0.0.1").getOrCreate()
    spark.conf.set("spark.sql.session.timeZone", ZONE)
    try:
        return [row[-1] for row in spark.sql(query).collect()]
    except PySparkException as error:
        raise Refused(str(error)) from None


@pytest.fixture
def score(dialect, request):
    """The model's answers for a column `x` of these values, cast to a type."""

    def score(model, values, type, *, bare):
        if dialect == "spark":
            type = {"VARCHAR": "STRING", "TIMESTAMP": "TIMESTAMP_NTZ", "TIMESTAMPTZ": "TIMESTAMP"}.get(type, type)
        cells = ["NULL" if value is None else repr(value) for value in values]
        if dialect != "sqlite":
            cells = [f"CAST({cell} AS {type})" for cell in cells]
        rows = " UNION ALL ".join(f"SELECT {row} AS n, {cell} AS x" for row, cell in enumerate(cells))
        sql = model.emit("sql", dialect=dialect, sql_table=None if bare else "t")
        select = f"SELECT n,\n{sql} AS prediction FROM t" if bare else sql
        query = f"WITH t AS ({rows})\n{select} ORDER BY n"
        try:
            if dialect == "postgres":
                return _postgres(query, request.getfixturevalue("postgres"))
            return {"sqlite": _sqlite, "duckdb": _duckdb, "spark": _spark}[dialect](query)
        except (sqlite3.Error, duckdb.Error) as error:
            raise Refused(str(error)) from None

    return score


@pytest.fixture(scope="module")
def dated():
    return treegen.build({"x": [*MOMENTS, None], "y": list("abcdefg")})


@pytest.mark.parametrize("bare", [True, False])
def test_dates_are_compared_as_dates(score, dated, bare):
    assert score(dated, [*MOMENTS, None], "TIMESTAMP", bare=bare) == list("abcdefg")
    assert score(dated, ["2024-03-09", "2024-03-10", "2024-07-01", None], "DATE", bare=bare) == list("abeg")
    zoned = ["2024-03-10 04:30:00+02:00", "2024-06-30 20:40:00-04:00", "2024-03-10T03:10:00Z"]
    assert score(dated, zoned, "TIMESTAMPTZ", bare=bare) == list("cfd")


def test_a_select_reads_dates_from_text_and_from_numbers(score, dated):
    texts = [*MOMENTS, "", "NA", "2024-03-10", "2024-03-10 04:30:00+02:00", "2024-03-10T03:10:00.25Z"]
    assert score(dated, texts, "VARCHAR", bare=False) == list("abcdefggbcd")
    assert score(dated, [19791, 19905, None], "INTEGER", bare=False) == list("aeg")


def test_sqlite_takes_text_and_days_in_one_column(dated):
    rows = "SELECT 19791 AS x UNION ALL SELECT '2024-03-10' UNION ALL SELECT 19905.0"
    assert _sqlite(f"SELECT {dated.emit('sql')} FROM ({rows})") == list("abe")


@pytest.mark.parametrize("text", ["10/03/2024", "20240310", "soon"])
def test_a_select_stops_at_text_that_is_no_iso_date(score, dated, text):
    with pytest.raises(Refused, match=f"must be an ISO date, not {text}"):
        score(dated, [text], "VARCHAR", bare=False)


@pytest.mark.parametrize("text", ["1,5", "$5", "5 kg", "many"])
def test_a_select_stops_at_text_that_is_no_plain_number(score, text):
    model = treegen.build({"x": [1, 5, None], "y": list("abc")})
    assert score(model, [" 1.5", "5", "5e0", "-inf", "n/a", None], "VARCHAR", bare=False) == list("abbacc")
    with pytest.raises(Refused, match=text.lstrip("$")):
        score(model, [text], "VARCHAR", bare=False)


def test_a_select_finds_categories_in_a_column_of_decimals(score):
    model = treegen.build({"x": ["1", "2.5", "10", "007", None], "y": list("abcde")})
    assert score(model, [1, 2.5, 10, 7, 3, None], "NUMERIC(6, 2)", bare=False) == list("abcdee")


@pytest.mark.parametrize("text", ["x;y\n1,5;a\n7,5;b\n", "x,y\n$1,a\n$5,b\n"])
def test_verify_gives_a_select_the_text_of_the_file(write, text):
    model = treegen.build(write(text))
    assert model.verify("sql", "data.csv")
    with pytest.raises(treegen.TreegenError, match="must be a plain number"):
        model.verify("sql", "data.csv", sql_table="t")


def test_names_that_postgres_cuts_stay_distinct(postgres):
    stem = "é" * 32
    with pytest.raises(treegen.OutputError, match="cuts names at 63 bytes"):
        treegen.build({f"{stem}1": [0, 1], f"{stem}2": [0, 0], "y": [0, 1]}).emit("sql", dialect="postgres")
    model = treegen.build({stem: [0, 1], "y": [f"{stem}a", f"{stem}b"]})
    select = model.emit("sql", dialect="postgres", sql_table="t", proba=True)
    table = f'CREATE TEMPORARY TABLE t AS SELECT 1 AS "{stem}"'
    query = f"{table}; CREATE TEMPORARY TABLE scored AS {select}; SELECT prediction FROM scored"
    assert _postgres(query, postgres)[-1] == f"{stem}b"


@pytest.mark.parametrize("bare", [True, False])
def test_times_are_compared_as_seconds(score, dialect, bare):
    texts = ["00:00:00", "09:13:00", "09:13:01", "16:41:00"]
    model = treegen.build({"x": texts, "y": list("abcd")})
    missing = model.predict({"x": [None]}).tolist()
    assert score(model, [*texts, None], "VARCHAR", bare=bare) == [*"abcd", *missing]
    assert score(model, ["0:00", "9:13", "33181", "16:41:00.5"], "VARCHAR", bare=bare) == list("abcd")
    assert score(model, [0, 33180, 33181, 60060], "INTEGER", bare=bare) == list("abcd")
    if dialect != "spark":
        assert score(model, texts, "TIME", bare=bare) == score(model, texts, "INTERVAL", bare=bare) == list("abcd")
    for text in ("4:41 PM", "9:60", "9:13.5", "noon"):
        with pytest.raises(Refused):
            score(model, [text], "VARCHAR", bare=bare)


def test_a_time_may_start_with_minutes(score):
    model = treegen.build({"x": ["1:02", "1:03", "59:00", "1:00:00"], "y": list("abcd")}, times="m:s")
    assert score(model, ["1:02.25", "1:02.75", "59:00", "1:00:00"], "VARCHAR", bare=False) == list("abcd")
