"""Opens whatever a user points at, and hands it to the reader for its format."""

import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from treegen._util.errors import DataError, OptionError, legible, show
from treegen._util.memory import require_memory
from treegen.io.containers import is_arff, read_arff, read_parquet, read_workbook
from treegen.io.csv.reader import read_delimited, read_regular
from treegen.io.csv.tail_scan import TailScan
from treegen.io.frames import read_frame
from treegen.io.raw_table import Hints, RawTable
from treegen.options import Parsing

_ENCODINGS = [
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "cp1252",
    "gb18030",
]
_UTF_8 = ("utf-8", "utf-8-sig")
_LARGE, _TOP, _TOP_LINES = 16_000_000, 1_000_000, 14
_USE_LESS = "use fewer rows or columns"
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class File:
    """`top` is the content or, unless that is `whole`, its first lines. Holding it lets standard input be read twice.

    `path` is set if it holds just the bytes of the content.
    """

    origin: str
    stem: str
    top: bytes
    path: Path | None
    whole: bool = True

    def content(self) -> bytes:
        if self.whole or not self.path:
            return self.top
        with _reading(self.origin):
            require_memory(2 * self.path.stat().st_size, f"reading {self.origin}", _USE_LESS)
            return self.path.read_bytes()


@contextmanager
def _reading(origin: str) -> Iterator[None]:
    try:
        yield
    except DataError:
        raise
    except (OSError, ValueError) as error:
        remedy = "download it first" if "://" in origin else "check the path"
        raise DataError(f"cannot read {origin}: {getattr(error, 'strerror', error)}; {remedy}") from None


def load_file(name: str | os.PathLike[str]) -> File:
    """Read a local file, or standard input for `-`, and unpack gzip. Of a large file, read only the top for now."""
    path = None if name == "-" else Path(name)
    origin, stem = (
        map(legible, (os.fspath(name), Path(path.name.removesuffix(".gz")).stem))
        if path
        else ("standard input", "model")
    )
    if not path and sys.stdin is None:
        raise DataError("cannot read standard input, which is closed; name a file")
    with _reading(origin):
        if path and path.is_file() and path.stat().st_size > _LARGE:
            with path.open("rb") as stream:
                file = File(origin, stem, stream.read(_TOP) + b"".join(islice(stream, _TOP_LINES)), path, whole=False)
        else:
            with path.open("rb") if path else nullcontext(sys.stdin.buffer) as stream:
                file = File(origin, stem, _drained(origin, stream), path if path and path.is_file() else None)
    if not file.top.startswith(b"\x1f\x8b"):
        return file
    try:
        return File(origin, stem, _drained(origin, gzip.GzipFile(fileobj=io.BytesIO(file.content()))), None)
    except (OSError, EOFError, zlib.error):
        raise DataError(f"{origin} is a damaged gzip file; fetch or pack it again") from None


def _drained(origin: str, stream: Any) -> bytes:
    """All of a stream whose length is not known."""
    content = io.BytesIO()
    while content.write(stream.read(_LARGE)):
        require_memory(3 * content.tell(), f"reading {origin}", _USE_LESS)
    return content.getvalue()


def loaded(data: Any) -> Any:
    """A `File` in place of a path; anything else as it is."""
    return load_file(data) if isinstance(data, str | os.PathLike) else data


def open_source(data: Any, parsing: Parsing, hints: Hints) -> RawTable:
    """The cells of a path, a `File` or a frame. A file's format is told by its content, not by its suffix."""
    file = loaded(data)
    if not isinstance(file, File):
        return read_frame(data, hints)
    if file.top.startswith(_WORKBOOK_MAGIC):
        return _marked(read_workbook(file.origin, file.content(), parsing, hints), format="workbook")
    if file.top.startswith(b"PAR1\x15"):
        return _marked(read_parquet(file.origin, file.top, file.path), format="parquet")
    if not file.whole and (sheet := _without_holding(file, parsing, hints)):
        return sheet
    text, encoding = decode(file.origin, file.content(), parsing.encoding)
    if is_arff(text):
        sheet = _marked(read_arff(file.origin, text), format="arff", encoding=encoding)
    else:
        path = file.path if encoding in _UTF_8 else None
        sheet = _marked(read_delimited(file.origin, text, path, parsing, hints), format="text", encoding=encoding)
    if parsing.encoding or encoding.startswith("utf"):
        return sheet
    guessed = "gb18030 (GBK)" if encoding == "gb18030" else encoding
    return replace(sheet, notes=[f"guessed the encoding {guessed}; --encoding names another", *sheet.notes])


def _without_holding(file: File, parsing: Parsing, hints: Hints) -> RawTable | None:
    """A large file of regular UTF-8 goes from the disk to the parser. None says that it needs a closer look."""
    try:
        text, encoding = decode(file.origin, file.top, parsing.encoding)
    except DataError:
        return None
    if not file.path or encoding not in _UTF_8 or is_arff(text):
        return None
    with _reading(file.origin):
        rest = TailScan.of(file.path, len(file.top))
    sheet = rest and read_regular(file.origin, text, rest, parsing, hints)
    return _marked(sheet, format="text", encoding=encoding) if sheet else None


def _marked(sheet: RawTable, **facts: str) -> RawTable:
    return replace(sheet, dialect={**facts, **sheet.dialect})


def decode(origin: str, content: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text of a file, and its encoding."""
    if encoding is None and content.isascii() and b"\0" not in content[:4]:
        encoding = "utf-8"  # plain ASCII leaves nothing to detect, and loading the detector is a fifth of a small job
    elif encoding is None:
        import chardet

        # The first accent may be on the last line.
        encoding = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content))["encoding"] or "utf-8"
    try:
        encoding = codecs.lookup(encoding).name.replace("ascii", "utf-8")
        text = content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise OptionError(f"--encoding {show(encoding)} is unknown; try utf-8, utf-16, cp1252 or gbk") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise DataError(
            f"{origin}, line {line}: this is not {encoding} text; name its encoding with --encoding"
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise DataError(f"{origin}, line {line}: a zero byte, so this is not text; save it as CSV, or give --encoding")
    return text, encoding
