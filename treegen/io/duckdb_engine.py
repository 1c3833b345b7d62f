"""DuckDB, kept to local files and to what it is told."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING

from treegen._util.temporary import scratch_folder

if TYPE_CHECKING:
    import duckdb

_SETTINGS = {
    "autoinstall_known_extensions": "false",
    "autoload_known_extensions": "false",
    "temp_directory": "",
    "disabled_optimizers": "common_subexpressions,in_clause",  # on wide tables these take time far beyond linear
}
_shared = ContextVar["duckdb.DuckDBPyConnection | None"]("database", default=None)


def identifier(name: str) -> str:
    """A name in SQL."""
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    """Text as a SQL string."""
    return "'" + text.replace("'", "''") + "'"


@contextmanager
def connect() -> Iterator["duckdb.DuckDBPyConnection"]:
    """A database in memory, which reports Ctrl-C and a lack of memory as Python does."""
    import duckdb

    try:
        shared = _shared.get()
        with shared.cursor() if shared else duckdb.connect(config=dict(_SETTINGS)) as database:
            yield database
    except duckdb.OutOfMemoryException:
        raise MemoryError from None
    except RuntimeError as error:
        # DuckDB discards the KeyboardInterrupt and raises a bare RuntimeError, so only its text shows what happened.
        if "interrupted" in str(error):
            raise KeyboardInterrupt from None
        raise


@contextmanager
def one_database(*, shared: bool = True) -> Iterator[None]:
    """Let every `connect` in this block use one database, since starting one takes longer than reading a small file.

    Without `shared`, each has its own again, as one that changes settings must.
    """
    with connect() if shared else nullcontext() as database:
        token = _shared.set(database)
        try:
            yield
        finally:
            _shared.reset(token)


@contextmanager
def local_file(path: Path | None, content: bytes | None) -> Iterator[str]:
    """A SQL literal for a file that DuckDB cannot take for a pattern or URL.

    That is `path` where its name allows; otherwise a private copy of `content`, or of the file.
    """
    if path and content is None:
        name = os.path.realpath(path).replace(os.sep, "/")
        if not re.search(r"[*?\[\]{}\\\ud800-\udfff]", name):
            yield literal(name)
            return
        content = path.read_bytes()
    with scratch_folder({"table": content or b""}) as folder:
        yield literal((folder / "table").as_posix())
