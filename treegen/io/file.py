"""The bytes of a local file or of standard input, with gzip unpacked."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from treegen._util.errors import DataError, legible
from treegen._util.memory import require_memory
from treegen.io.file_set import FileSet, stem_of

#: A file of more bytes is not held in memory unless it must be, since DuckDB can parse it from the disk.
_LARGE_BYTES = 16_000_000
#: How much of a large file is read at first: enough to find its format, dialect and header.
_TOP_BYTES = 1_000_000
#: Lines read beyond those bytes, so that the top ends with a whole line and has a few rows however long they are.
_TOP_LINES = 14

#: The `origin` of what comes from there.
STANDARD_INPUT = "standard input"

_GZIP_MAGIC = b"\x1f\x8b"
_MEMORY_REMEDY = "use fewer rows or columns"


@dataclass(frozen=True)
class File:
    """An opened file. Its content can be had more than once, even if it came from standard input.

    `origin` names it in messages, and `stem` is the default name of its model. `top` is the content or, unless that is
    `whole`, its first lines. `path` is set only if the file there holds just the bytes of the content.
    """

    origin: str
    stem: str
    top: bytes
    path: Path | None
    whole: bool = True

    def content(self) -> bytes:
        """All the bytes. A large file is read anew at each call."""
        if self.whole or not self.path:
            return self.top
        with reporting_read_errors(self.origin):
            require_memory(2 * self.path.stat().st_size, f"reading {self.origin}", _MEMORY_REMEDY)
            return self.path.read_bytes()


def loaded(data: Any) -> Any:
    """A `File` in place of a path, and a `FileSet` in place of a folder or several paths; anything else as it is."""
    names = data if isinstance(data, list | tuple) else [data]
    if not names or not all(isinstance(name, str | os.PathLike) for name in names):
        return data
    return FileSet.of(names) if len(names) > 1 or os.path.isdir(names[0]) else load_file(names[0])


def load_file(name: str | os.PathLike[str]) -> File:
    """Read a local file, or standard input for `-`, and unpack gzip. Of a large file, read only the top for now."""
    file = _from_standard_input() if name == "-" else _from_disk(name)
    return _unpacked(file) if file.top.startswith(_GZIP_MAGIC) else file


@contextmanager
def reporting_read_errors(origin: str) -> Iterator[None]:
    """Turn the system's refusal to read a file into a `DataError`."""
    try:
        yield
    except DataError:
        raise
    except (OSError, ValueError) as error:
        remedy = "download it first" if "://" in origin else "check the path"
        raise DataError(f"cannot read {origin}: {getattr(error, 'strerror', error)}; {remedy}") from None


def _from_standard_input() -> File:
    if sys.stdin is None:
        raise DataError("cannot read standard input, which is closed; name a file")
    with reporting_read_errors(STANDARD_INPUT):
        return File(STANDARD_INPUT, stem="model", top=_read_to_end(STANDARD_INPUT, sys.stdin.buffer), path=None)


def _from_disk(name: str | os.PathLike[str]) -> File:
    path = Path(name)
    origin = legible(os.fspath(name))
    stem = stem_of(path)
    with reporting_read_errors(origin), path.open("rb") as stream:
        if not path.is_file():  # a pipe or a device, which cannot be read again
            return File(origin, stem, _read_to_end(origin, stream), path=None)
        if path.stat().st_size <= _LARGE_BYTES:
            return File(origin, stem, _read_to_end(origin, stream), path)
        top = stream.read(_TOP_BYTES) + b"".join(islice(stream, _TOP_LINES))
        return File(origin, stem, top, path, whole=False)


def _unpacked(file: File) -> File:
    try:
        content = _read_to_end(file.origin, gzip.GzipFile(fileobj=io.BytesIO(file.content())))
    except (OSError, EOFError, zlib.error):
        raise DataError(f"{file.origin} is a damaged gzip file; fetch or pack it again") from None
    return File(file.origin, file.stem, content, path=None)


def _read_to_end(origin: str, stream: Any) -> bytes:
    """All of a stream whose length is not known, checking after each block that it still fits in memory."""
    content = io.BytesIO()
    while content.write(stream.read(_LARGE_BYTES)):
        require_memory(3 * content.tell(), f"reading {origin}", _MEMORY_REMEDY)
    return content.getvalue()
