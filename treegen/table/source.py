"""Opens whatever a user points at, and hands it to the reader for its format."""

import codecs
import gzip
import os
import sys
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from treegen.errors import DataError, OptionError, show
from treegen.options import Parsing
from treegen.table.containers import is_arff, read_arff, read_parquet, read_workbook
from treegen.table.delimited import read_delimited
from treegen.table.frames import read_frame
from treegen.table.sheet import Hints, Sheet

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
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class File:
    """A file's content. Holding it lets standard input be read twice. `path` is set if it holds just these bytes."""

    origin: str
    stem: str
    content: bytes
    path: Path | None


def load_file(name: str | os.PathLike[str]) -> File:
    """Read a local file, or standard input for `-`, and unpack gzip."""
    path = None if name == "-" else Path(name)
    origin = os.fspath(name) if path else "standard input"
    try:
        content = path.read_bytes() if path else sys.stdin.buffer.read()
    except (OSError, ValueError) as error:
        remedy = "download it first" if "://" in origin else "check the path"
        raise DataError(f"cannot read {origin}: {getattr(error, 'strerror', error)}; {remedy}") from None
    stem = Path(path.name.removesuffix(".gz")).stem if path else "model"
    if not content.startswith(b"\x1f\x8b"):
        return File(origin, stem, content, path if path and path.is_file() else None)
    try:
        return File(origin, stem, gzip.decompress(content), None)
    except (OSError, EOFError, zlib.error):
        raise DataError(f"{origin} is a damaged gzip file; fetch or pack it again") from None


def loaded(data: Any) -> Any:
    """A `File` in place of a path; anything else as it is."""
    return load_file(data) if isinstance(data, str | os.PathLike) else data


def open_sheet(data: Any, parsing: Parsing, hints: Hints) -> Sheet:
    """The cells of a path, a `File` or a frame. A file's format is told by its content, not by its suffix."""
    file = loaded(data)
    if not isinstance(file, File):
        return read_frame(data)
    if file.content.startswith(_WORKBOOK_MAGIC):
        return _marked(read_workbook(file.origin, file.content, parsing, hints), format="workbook")
    if file.content.startswith(b"PAR1\x15"):
        return _marked(read_parquet(file.origin, file.content, file.path), format="parquet")
    text, encoding = decode(file, parsing.encoding)
    if is_arff(text):
        sheet = _marked(read_arff(file.origin, text), format="arff", encoding=encoding)
    else:
        path = file.path if encoding in ("utf-8", "utf-8-sig") else None
        sheet = _marked(read_delimited(file.origin, text, path, parsing, hints), format="text", encoding=encoding)
    if parsing.encoding or encoding.startswith("utf"):
        return sheet
    guessed = "gb18030 (GBK)" if encoding == "gb18030" else encoding
    return replace(sheet, notes=[f"guessed the encoding {guessed}; --encoding names another", *sheet.notes])


def _marked(sheet: Sheet, **facts: str) -> Sheet:
    return replace(sheet, dialect={**facts, **sheet.dialect})


def decode(file: File, encoding: str | None = None) -> tuple[str, str]:
    """The text of a file, and its encoding."""
    content = file.content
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
            f"{file.origin}, line {line}: this is not {encoding} text; name its encoding with --encoding"
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise DataError(
            f"{file.origin}, line {line}: a zero byte, so this is not text; save it as CSV, or give --encoding"
        )
    return text, encoding
