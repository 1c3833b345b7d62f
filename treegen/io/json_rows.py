"""JSON Lines, and a JSON array of objects, through DuckDB. It is asked for structure only, and guesses no type.

An object is a row. The keys of an object inside it become columns such as `address.city`.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from treegen._util.errors import DataError
from treegen.data.schema import MAX_LINE_BYTES
from treegen.io.duckdb_engine import connect, literal, local_file
from treegen.io.file import File
from treegen.io.native_columns import raw_table_of
from treegen.io.raw_table import RawTable, check_size
from treegen.io.typed_query import fetch_columns

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

#: The keys that lead from a row to a cell.
KeyPath = tuple[str, ...]

_START = re.compile(r'\s*(?:\{\s*(?:"(?:[^"\\]|\\.)*+"\s*:|\})|(?P<array>\[)\s*(?:\{\s*["}]|\[|\]\s*$))')
_BLANKS = re.compile(r"\s*")
#: The columns take their order from so many rows.
_ORDERING_ROWS = 200
#: What a cell is fetched as, by the type that DuckDB finds for all cells of its column. Others are text.
_NUMBER_TYPES = {"DOUBLE": "DOUBLE", "BIGINT": "HUGEINT", "UBIGINT": "HUGEINT", "HUGEINT": "HUGEINT"}
_WANTED_SHAPE = 'write an object for each row, such as {"age": 20, "won": "no"}, on a line each or in one array'


def is_json(text: str) -> bool:
    return bool(_START.match(text))


def read_json(file: File, text: str, path: Path | None) -> RawTable:
    """The rows of a file, whose `text` is the whole of it or, if `path` holds it in plain UTF-8, at least its top."""
    import duckdb

    start = _START.match(text)
    layout = "array" if start and start["array"] else "unstructured"
    try:
        with local_file(path, None if path else text.encode()) as name, connect() as database:
            rows = (
                f"read_json_objects({name}, format = '{layout}', maximum_object_size = {MAX_LINE_BYTES}, "
                "compression = 'none', hive_partitioning = false)"
            )
            types = _column_types(file.origin, database, rows)
            columns = fetch_columns(database, _query(rows, types))
    except (duckdb.Error, RecursionError) as error:
        whole = text if file.whole or not path else file.content().decode(errors="replace")
        raise _syntax_error(file.origin, whole, str(error).splitlines()[0]) from None
    return raw_table_of(file.origin, [".".join(keys) for keys in types], columns, from_file=True)


def _column_types(origin: str, database: "DuckDBPyConnection", rows: str) -> dict[KeyPath, object]:
    """Every column, in order, with the type of its cells.

    The last key of the fullest of the first rows stays last, since it is the default target.
    """
    ((structure, count),) = database.execute(f"SELECT json_group_structure(json), count(*) FROM {rows}").fetchall()
    if not count:
        raise DataError(f"{origin} has no rows; {_WANTED_SHAPE}")
    structure = json.loads(structure)
    if not isinstance(structure, dict) or not structure:
        raise DataError(f"{origin} is JSON, but its rows are not all objects with keys; {_WANTED_SHAPE}")
    if "format_version" in structure and "nodes" in structure:
        raise DataError(f"{origin} is a saved model, not a table; name a file of examples")
    values = list(structure.values())
    if count == 1 and (
        all(isinstance(value, dict) for value in values) or any(isinstance(value, list) for value in values)
    ):
        raise DataError(f'{origin} is one JSON object, not rows; {_WANTED_SHAPE}, as orient="records" does in pandas')
    types = dict(_cells(structure))
    check_size(origin, count, len(types))

    first_rows = database.execute(f"SELECT json FROM {rows} LIMIT {_ORDERING_ROWS}").fetchall()
    keys_by_row = [
        [keys for keys, _ in _cells(json.loads(row or "null") or {}) if keys in types] for (row,) in first_rows
    ]
    fullest = max(keys_by_row, key=len)
    others = sorted(types.keys() - set(fullest))
    return {keys: types[keys] for keys in [*fullest[:-1], *others, *fullest[-1:]]}


def _cells(row: dict[str, Any], outer: KeyPath = ()) -> Iterator[tuple[KeyPath, object]]:
    for key, value in row.items():
        if isinstance(value, dict):
            yield from _cells(value, (*outer, key))
        else:
            yield (*outer, key), value


def _query(rows: str, types: dict[KeyPath, object]) -> str:
    """One call takes all cells from a row, so that it is parsed once."""
    pointers = ", ".join(literal("".join(map(_pointer_step, keys))) for keys in types)
    selection = ", ".join(
        f"CAST(cells[{number}] AS {_NUMBER_TYPES.get(str(cell_type), 'VARCHAR')})"
        for number, cell_type in enumerate(types.values(), 1)
    )
    return f"SELECT {selection} FROM (SELECT json_extract_string(json, [{pointers}]) AS cells FROM {rows})"


def _pointer_step(key: str) -> str:
    """A key in a JSON Pointer (RFC 6901)."""
    return "/" + key.replace("~", "~0").replace("/", "~1")


def _syntax_error(origin: str, text: str, fallback: str) -> DataError:
    """Python's parser says where the fault is."""
    decoder = json.JSONDecoder()
    position = 0
    try:
        while (position := _BLANKS.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            _, position = decoder.raw_decode(text, position)
    except json.JSONDecodeError as error:
        return DataError(
            f"{origin}, line {error.lineno}, column {error.colno}: this is not JSON ({error.msg}); correct it"
        )
    except RecursionError:
        fallback = "it is nested too deeply"
    return DataError(f"{origin} cannot be read as rows of JSON ({fallback}); {_WANTED_SHAPE}")
