"""How each SQL engine spells names, text and exact numbers."""

import math
from fractions import Fraction

from treegen.errors import OutputError, show


class Dialect:
    """In `is_nan`, `is_text` and `seconds`, `{}` is a column. The last turns ISO text into seconds since 1970-01-01."""

    name: str
    double, text = "DOUBLE", "VARCHAR"
    is_nan = "isnan({})"
    is_text = "upper(typeof({})) IN ('TEXT', 'VARCHAR', 'STRING')"
    seconds: str
    quote = '"'
    folds_case = True

    def identifier(self, name: str) -> str:
        if "\0" in name:
            raise OutputError(f"SQL cannot name {show(name)}; rename it")
        return self.quote + name.replace(self.quote, 2 * self.quote) + self.quote

    def string(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def number(self, value: float) -> str:
        """Without an exponent, `0.1` would be a decimal."""
        return repr(value) if "e" in repr(value) else f"{value!r}e0"


class Sqlite(Dialect):
    name, double, text, is_nan = "sqlite", "REAL", "TEXT", ""  # it stores NaN as NULL
    seconds = "strftime('%s', {})"
    quote = "`"  # a name in double quotes that is no column silently becomes a string

    def number(self, value: float) -> str:
        """SQLite may round a decimal the wrong way where it is nearly halfway between two floats, or extreme."""
        if value and not 1e-280 < abs(value) < 1e280:
            small = abs(value) < 1
            return f"({self.number(math.ldexp(value, 400 if small else -400))} {'/' if small else '*'} {2.0**400:.18e})"
        doubtful = abs(Fraction(repr(value)) - Fraction(value)) > Fraction(math.ulp(value)) * 49 / 100
        return f"{value:.19g}" if doubtful and abs(value) < 1e15 else f"{value:.18e}" if doubtful else repr(value)


class DuckDb(Dialect):
    name = "duckdb"
    seconds = "epoch(CAST({} AS TIMESTAMP))"


class Postgres(Dialect):
    name, double, text, is_nan = "postgres", "float8", "text", "{} = 'NaN'::float8"
    seconds = "extract(epoch FROM CAST({} AS timestamp))"
    is_text = "pg_typeof({})::text IN ('text', 'character varying', 'character')"
    folds_case = False

    def string(self, text: str) -> str:
        """`E'...'` means the same whatever `standard_conforming_strings` says."""
        return "E" * ("\\" in text) + super().string(text.replace("\\", "\\\\"))

    def number(self, value: float) -> str:
        return f"{value!r}::float8"


class Spark(Dialect):
    name, text, quote = "spark", "STRING", "`"
    seconds = "timestampdiff(SECOND, TIMESTAMP_NTZ '1970-01-01 00:00:00', CAST({} AS TIMESTAMP_NTZ))"

    def identifier(self, name: str) -> str:
        if "${" in name:
            raise OutputError(f"Spark would take part of the name {show(name)} for a variable; rename it")
        return super().identifier(name)

    def string(self, text: str) -> str:
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("${", "\\u0024{") + "'"


DIALECTS = {dialect.name: dialect() for dialect in (Sqlite, DuckDb, Postgres, Spark)}
