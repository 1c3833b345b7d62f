"""The result of a DuckDB query as arrays, with the types that its own conversion would spoil put right."""

from typing import TYPE_CHECKING, Any

import numpy as np

from treegen.io.native_columns import as_categories

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

#: DuckDB rounds a decimal of up to so many digits to the nearest float. A longer one must go by way of its text.
_EXACT_DIGITS = 15


def fetch_columns(database: "DuckDBPyConnection", query: str) -> list[Any]:
    """An array for each column of a query, or `Texts` for one of an enum type."""
    import duckdb

    types = [str(column_type) for _, column_type, *_ in database.execute(f"DESCRIBE {query}").fetchall()]
    try:
        arrays = _fetch(database, query, types, wide_integers="BIGINT")
    except duckdb.ConversionException:  # as text, whole numbers of any size stay apart
        arrays = _fetch(database, query, types, wide_integers="VARCHAR")
    return [
        as_categories(np.ma.filled(array, "")) if column_type.startswith("ENUM(") else array
        for array, column_type in zip(arrays, types, strict=True)
    ]


def _fetch(database: "DuckDBPyConnection", query: str, types: list[str], wide_integers: str) -> list[Any]:
    selection = ", ".join(
        f"{_converted(f'#{number}', column_type, wide_integers)} AS c{number}"
        for number, column_type in enumerate(types, 1)
    )
    return list(database.execute(f"SELECT {selection} FROM ({query})").fetchnumpy().values())


def _converted(column: str, column_type: str, wide_integers: str) -> str:
    if column_type.endswith("]"):  # a list
        return column
    if column_type.startswith(("ENUM(", "UUID", "BIGNUM", "BIT", "TIME WITH", "VARIANT")):
        return f"CAST({column} AS VARCHAR)"
    if column_type.endswith("HUGEINT"):
        return f"CAST({column} AS {wide_integers})"
    if column_type.startswith("DECIMAL("):
        digits, places = map(int, column_type.removeprefix("DECIMAL(").removesuffix(")").split(","))
        if digits > _EXACT_DIGITS:
            return f"CAST(CAST({column} AS VARCHAR) AS DOUBLE)" if places else f"CAST({column} AS {wide_integers})"
    return column
