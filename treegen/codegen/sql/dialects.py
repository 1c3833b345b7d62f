"""How each SQL engine spells names, text and exact numbers."""

import math
from fractions import Fraction

from treegen._util.errors import OutputError, show

#: The end of a time that has a zone, as a regular expression.
_ZONED = "':[0-9.]+ ?(Z|UTC|GMT|[-+][0-9:]+)$'"
#: An extreme number is written as an ordinary one times or over this power of two, which is exact.
_EXTREME_SHIFT = 400
#: A decimal that is further than this from its float, in units of the last place, gets more digits.
_NEARLY_HALF = Fraction(49, 100)


class SqlDialect:
    """The attributes that are SQL have `{cell}` for a column and `{text}` for its trimmed text."""

    name: str
    double = "DOUBLE"
    text = "VARCHAR"
    timestamp = "TIMESTAMP"
    quote = '"'
    folds_case = True
    #: The engine cuts a longer name at so many bytes.
    longest_name: int | None = None
    #: Whether a subquery in FROM can read the table before it.
    has_lateral = True

    #: The most trees that one sum may have, since a sum is an expression as deep as it is long.
    most_trees: int
    #: The most arguments of a function.
    most_arguments: int | None = None
    #: Keeps the engine from copying a subquery's expressions to each place that uses them.
    barrier = ""
    greatest = "greatest"
    least = "least"
    extremes_skip_null = True
    #: Whether a result beyond the range of a double is an error.
    stops_at_overflow = False

    is_nan = "isnan({cell})"
    is_text = "upper(typeof({cell})) IN ('TEXT', 'VARCHAR', 'STRING')"
    is_number: str
    #: A cell of a number type as a double. Through its text, this is valid SQL for a column of any type.
    stored_number = "CAST({text} AS DOUBLE)"
    #: The text of a date, which must be ISO whatever the session's settings.
    date_text = "{text}"
    #: Days since 1970-01-01 of a column of dates or timestamps. One without a zone is in UTC, as in the model.
    days_of_date: str
    #: The same for a cell whose text is ISO.
    days_of_text: str
    #: A cell that is no word for missing as a number, or NULL if it is none.
    number_of_cell: str
    #: Stops the query with the text `{message}`.
    failure: str
    #: The place of the first colon in the text, from 1, or else 0.
    first_colon = "instr({text}, ':')"
    #: Whether `{text}` matches the regular expression `{pattern}`.
    matches: str

    def is_time(self, text: str, colons: int, *, fraction: bool) -> str:
        """Whether an expression is a time with so many colons, and with at most a `fraction` after its last figure."""
        pattern = "[0-9]+" + ":[0-5][0-9]" * colons + ("([.][0-9]+)?" if fraction else "")
        return self.matches.format(text=text, pattern=f"'^{pattern}$'")

    def kept_name(self, name: str, spare_bytes: int = 0) -> str:
        """As much of a name as the engine keeps, less some bytes."""
        if not self.longest_name:
            return name
        return name.encode()[: self.longest_name - spare_bytes].decode(errors="ignore")

    def identifier(self, name: str) -> str:
        """A name in quotes."""
        if "\0" in name:
            raise OutputError(f"SQL cannot name {show(name)}; rename it")
        return self.quote + name.replace(self.quote, 2 * self.quote) + self.quote

    def string(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def number(self, value: float) -> str:
        """Without an exponent, `0.1` would be a decimal."""
        return repr(value) if "e" in repr(value) else f"{value!r}e0"


class Sqlite(SqlDialect):
    """SQLite, in which any column may hold a value of any type."""

    name = "sqlite"
    double = "REAL"
    text = "TEXT"
    timestamp = ""  # there is no such type: a date is ISO text or a number of days
    quote = "`"  # a name in double quotes that is no column silently becomes a string
    has_lateral = False
    most_trees = 900
    most_arguments = 127
    barrier = "LIMIT -1 OFFSET 0"
    greatest = "max"
    least = "min"
    extremes_skip_null = False
    is_nan = ""  # it stores NaN as NULL
    is_number = "typeof({cell}) IN ('integer', 'real')"
    stored_number = "CAST({cell} AS REAL)"
    days_of_text = "round((julianday({text}) - 2440587.5) * 86400000) / 86400000"
    # CAST takes any prefix that is a number. The comparison converts its other side only if all of that is one.
    number_of_cell = """CASE
  WHEN typeof({cell}) = 'real' OR CAST({text} AS NUMERIC) = {text} THEN CAST({cell} AS REAL)
  WHEN upper({text}) IN ('INF', '+INF', 'INFINITY', '+INFINITY') THEN 9e999
  WHEN upper({text}) IN ('-INF', '-INFINITY') THEN -9e999
END"""
    failure = "json_extract('0', {message})"  # the error for a bad path quotes the path

    def is_time(self, text: str, colons: int, *, fraction: bool) -> str:
        """There are no regular expressions, so what follows the first figure is compared with a pattern."""
        rest = f"ltrim({text}, '0123456789')"
        figures = ":[0-5][0-9]" * colons
        shape = f"{rest} GLOB '{figures}'"
        if fraction:
            shape = f"({shape} OR {rest} GLOB '{figures}.[0-9]*' AND {rest} NOT GLOB '*.*[^0-9]*')"
        return f"{text} GLOB '[0-9]*' AND {shape}"

    def number(self, value: float) -> str:
        """SQLite may round a decimal the wrong way where it is nearly halfway between two floats, or extreme."""
        if value and not 1e-280 < abs(value) < 1e280:
            factor = f"{2.0**_EXTREME_SHIFT:.18e}"
            if abs(value) < 1:
                return f"({self.number(math.ldexp(value, _EXTREME_SHIFT))} / {factor})"
            return f"({self.number(math.ldexp(value, -_EXTREME_SHIFT))} * {factor})"
        error = abs(Fraction(repr(value)) - Fraction(value))
        if error <= Fraction(math.ulp(value)) * _NEARLY_HALF:
            return repr(value)
        return f"{value:.19g}" if abs(value) < 1e15 else f"{value:.18e}"


class DuckDb(SqlDialect):
    """DuckDB."""

    name = "duckdb"
    most_trees = 900
    is_number = "regexp_full_match(typeof({cell}), '[A-Z]*INT(EGER)?|DECIMAL.*|FLOAT|DOUBLE')"
    days_of_date = "epoch({cell}) / 86400"
    days_of_text = f"""CASE
  WHEN regexp_matches({{text}}, {_ZONED}) THEN epoch(CAST({{text}} AS TIMESTAMPTZ))
  ELSE epoch(CAST({{text}} AS TIMESTAMP))
END / 86400"""
    number_of_cell = "TRY_CAST({cell} AS DOUBLE)"
    failure = "error({message})"
    matches = "regexp_matches({text}, {pattern})"


class Postgres(SqlDialect):
    """PostgreSQL."""

    name = "postgres"
    double = "float8"
    text = "text"
    folds_case = False
    longest_name = 63
    stops_at_overflow = True
    most_trees = 3_000
    barrier = "OFFSET 0"
    is_nan = "{cell} = 'NaN'::float8"
    is_text = "pg_typeof({cell})::text IN ('text', 'character varying', 'character')"
    is_number = "pg_typeof({cell})::text IN ('smallint', 'integer', 'bigint', 'numeric', 'real', 'double precision')"
    stored_number = "CAST({text} AS float8)"
    date_text = "trim(to_json({cell}) #>> ARRAY[]::text[])"
    days_of_date = "extract(epoch FROM {cell})::float8 / 86400"
    days_of_text = f"""CASE
  WHEN {{text}} ~ {_ZONED} THEN extract(epoch FROM CAST({{text}} AS timestamptz))
  ELSE extract(epoch FROM CAST({{text}} AS timestamp))
END::float8 / 86400"""
    number_of_cell = "CAST({cell} AS float8)"
    failure = "CAST({message} AS float8)"
    first_colon = "strpos({text}, ':')"
    matches = "{text} ~ {pattern}"

    def string(self, text: str) -> str:
        """`E'...'` means the same whatever `standard_conforming_strings` says."""
        literal = super().string(text.replace("\\", "\\\\"))
        return f"E{literal}" if "\\" in text else literal

    def number(self, value: float) -> str:
        return f"{value!r}::float8"


class Spark(SqlDialect):
    """Spark SQL, which replaces `${...}` anywhere in a query."""

    name = "spark"
    most_trees = 400
    text = "STRING"
    timestamp = "TIMESTAMP_NTZ"
    quote = "`"
    is_number = "typeof({cell}) RLIKE '^([a-z]*int|decimal.*|float|double)$'"
    # A TIMESTAMP is an instant. Anything else gets the zone Z, or Spark would apply that of the session.
    days_of_date = (
        "unix_micros(IF(typeof({cell}) = 'timestamp', CAST({cell} AS TIMESTAMP), "
        "CAST(CAST({cell} AS TIMESTAMP_NTZ) || 'Z' AS TIMESTAMP))) / 1e6 / 86400"
    )
    days_of_text = f"""unix_micros(CASE
  WHEN typeof({{cell}}) = 'timestamp' THEN CAST({{cell}} AS TIMESTAMP)
  WHEN {{text}} RLIKE {_ZONED} THEN CAST({{text}} AS TIMESTAMP)
  ELSE CAST(CAST({{text}} AS TIMESTAMP_NTZ) || 'Z' AS TIMESTAMP)
END) / 1e6 / 86400"""
    number_of_cell = "TRY_CAST({cell} AS DOUBLE)"
    failure = "raise_error({message})"
    matches = "{text} RLIKE {pattern}"

    def identifier(self, name: str) -> str:
        if "${" in name:
            raise OutputError(f"Spark would take part of the name {show(name)} for a variable; rename it")
        return super().identifier(name)

    def string(self, text: str) -> str:
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("${", "\\u0024{") + "'"


DIALECTS = {dialect.name: dialect() for dialect in (Sqlite, DuckDb, Postgres, Spark)}
