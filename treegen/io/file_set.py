"""Several files that are one table: those that the user names, and the files of data in a folder."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from treegen._util.errors import DataError, OptionError, counted, legible
from treegen._util.files import is_saved_model

#: In a folder, files that end otherwise are passed over. Any may also end in .gz.
_DATA_SUFFIXES = {
    *("", ".csv", ".tsv", ".txt", ".dat", ".data", ".log", ".json", ".jsonl", ".ndjson", ".arff", ".libsvm", ".svm"),
    *(".parquet", ".pq", ".parq", ".xlsx", ".xls", ".ods", ".sqlite", ".sqlite3", ".db", ".duckdb"),
}
#: Hidden files, the markers and lock files of other programs, and what describes the data.
_NO_DATA = re.compile(r"[._]|~\$|(?:readme|licen[cs]e|makefile|thumbs)(?:\.|$)", re.IGNORECASE)
#: How Hive and Spark name the partition of missing values, and how DuckDB does.
_MISSING_PARTITIONS = ("__HIVE_DEFAULT_PARTITION__", "NULL")


@dataclass(frozen=True)
class Part:
    """One file, and the values of the columns that its folders name, as in `region=north/`."""

    path: str
    partition: dict[str, str]


@dataclass(frozen=True)
class FileSet:
    """`origin` names the files in messages, and `stem` is the default name of their model."""

    origin: str
    stem: str
    parts: list[Part]
    #: Files in a folder that are not taken for data by their suffix.
    passed_over: list[str]

    @classmethod
    def of(cls, names: Sequence[str | os.PathLike[str]]) -> "FileSet":
        """The files with these names, in order. A folder stands for those under it, sorted by name."""
        given = [os.fspath(name) for name in names]
        if "-" in given:
            raise OptionError("standard input cannot be one of several files; name a file instead")
        parts = []
        passed_over = []
        for name in given:
            if not os.path.isdir(name):
                parts.append(Part(name, _partition(name)))
                continue
            files = list(_files_under(name))
            data = [path for path in files if _is_data(path)]
            if not data:
                raise DataError(f"the folder {legible(name)} has no file of data, such as .csv or .parquet; name one")
            parts += [Part(path, _partition(path if len(given) > 1 else os.path.relpath(path, name))) for path in data]
            passed_over += [legible(path) for path in files if not _has_data_suffix(path)]
        _refuse_repeats(parts)

        origin = legible(given[0])
        if len(given) > 1:
            origin += f" and {counted(len(given) - 1, 'more file')}"
        first = Path(os.path.abspath(given[0]))
        stem = stem_of(first) if len(given) == 1 else _common_stem(given) or first.parent.name
        return cls(origin, legible(stem), parts, passed_over)


def stem_of(path: Path) -> str:
    """A file's name without its suffix, and without `.gz` after that."""
    return legible(Path(path.name.removesuffix(".gz")).stem)


def named_files(names: Sequence[str | None]) -> list[str | None]:
    """The names, with the files of data in place of each folder."""
    files: list[str | None] = []
    for name in names:
        if name and os.path.isdir(name):
            files += [path for path in _files_under(name) if _is_data(path)]
        else:
            files.append(name)
    return files


def _files_under(folder: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise DataError(f"cannot read {legible(error.filename)}: {error.strerror}; check its permissions")

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if os.path.realpath(parent) in seen:  # a link that leads back
            folders.clear()
            continue
        seen.add(os.path.realpath(parent))
        folders[:] = sorted((name for name in folders if "=" in name or not _NO_DATA.match(name)), key=_natural_order)
        for name in sorted(files, key=_natural_order):
            if not _NO_DATA.match(name):
                yield os.path.join(parent, name)


def _natural_order(name: str) -> tuple[str, str]:
    """`part2` comes before `part10`."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name), name


def _has_data_suffix(path: str) -> bool:
    return os.path.splitext(path.lower().removesuffix(".gz"))[1] in _DATA_SUFFIXES


def _is_data(path: str) -> bool:
    return _has_data_suffix(path) and not (path.lower().endswith(".json") and is_saved_model(path))


def _partition(path: str) -> dict[str, str]:
    pairs = [legible(folder).partition("=") for folder in Path(path).parts[:-1]]
    return {
        unquote(name): "" if value in _MISSING_PARTITIONS else unquote(value)
        for name, equals, value in pairs
        if name and equals
    }


def _common_stem(names: list[str]) -> str:
    """`sales` for `sales_2023.csv` and `sales_2024.csv`."""
    stems = [stem_of(Path(name)) for name in names]
    return os.path.commonprefix(stems).rstrip("0123456789-_. ")  # noqa: RUF071 - these are no paths


def _refuse_repeats(parts: list[Part]) -> None:
    seen = set()
    for part in parts:
        real = os.path.realpath(part.path)
        if real in seen:
            raise OptionError(f"{legible(part.path)} is named twice, which would double its rows; name it once")
        seen.add(real)
