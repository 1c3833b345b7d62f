"""One `RawTable` from several files, with the columns that their paths add."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from pathlib import Path

import numpy as np

from treegen._util.errors import DataError, OptionError, counted, listing, show
from treegen._util.memory import require_memory
from treegen._util.progress import report
from treegen.data.column_finder import ColumnFinder
from treegen.data.location import Location, PlaceInFile
from treegen.data.notes import Note
from treegen.data.text import column_names
from treegen.io.duckdb_engine import one_database
from treegen.io.file import File, load_file
from treegen.io.file_set import FileSet, stem_of
from treegen.io.libsvm import with_same_features
from treegen.io.raw_table import Cells, Hints, Numbers, RawTable, Texts, Unread, check_size, factorize

#: Reads one file.
FileReader = Callable[[File, Hints], RawTable]

#: The column of `--label-from-name`, unless the target has another name.
_LABEL = "label"
#: A cell is a float64 or an int64 code, and is held twice while the files are joined.
_BYTES_PER_CELL = 16


@dataclass(frozen=True)
class NoteOnFiles(Note):
    """The same `note` arose in each of these files."""

    files: tuple[str, ...]
    note: Note

    def __str__(self) -> str:
        others = f" and {counted(len(self.files) - 1, 'more file')}" if len(self.files) > 1 else ""
        return f"{self.files[0]}{others}: {self.note}"


@dataclass(frozen=True)
class FilesPassedOver(Note):
    files: tuple[str, ...]

    def __str__(self) -> str:
        return f"passed over {listing(self.files, 3)}, by the suffix; name a file to have it read"


def read_files(files: FileSet, read: FileReader, hints: Hints, *, label_from_name: bool) -> RawTable:
    """The rows of all files in order. Columns are matched by name, and stand as in the first file.

    Those of a partition come first, so that the default target stays the files' last column. The label comes last.
    """
    partition_names = list(dict.fromkeys(name for part in files.parts for name in part.partition))
    label_names = [hints.target or _LABEL] if label_from_name else []
    with one_database():
        tables = _read_parts(files, read, _part_hints(hints, partition_names, label_names))
    first = tables[0]
    if label_from_name and hints.target and ColumnFinder("", first.names).named(hints.target) is not None:
        raise OptionError(
            f"--label-from-name makes the target, but {first.origin} has a column {show(hints.target)}; give only one"
        )

    sizes = list(map(len, tables))
    partition_names = [name for name in partition_names if name not in first.names]
    cells: list[Cells] = [
        _repeated([part.partition.get(name, "") for part in files.parts], sizes) for name in partition_names
    ]
    decimal = _common_decimal(tables)
    cells += [_joined(column, decimal) for column in zip(*(table.cells for table in tables), strict=True)]
    if label_from_name:
        cells.append(replace(_repeated([stem_of(Path(part.path)) for part in files.parts], sizes), declared=True))

    has_names = bool(partition_names or label_names)
    own_headings = first.headings or (first.names if has_names else None)
    starts = [0, *accumulate(sizes)]
    locators = [(table.origin, table.locate) for table in tables]

    def locate(row: int) -> Location:
        part = bisect_right(starts, row) - 1
        origin, locate_in_part = locators[part]
        place = locate_in_part(row - starts[part])
        return PlaceInFile(place.number, origin, place)

    return RawTable(
        origin=files.origin,
        headings=None if own_headings is None else [*partition_names, *own_headings, *label_names],
        cells=cells,
        locate=locate,
        source_facts=_source_facts(tables),
        notes=_notes(files, tables),
        decimal=decimal,
        index=frozenset(len(partition_names) + position for position in first.index),
    )


def _part_hints(hints: Hints, before: list[str], after: list[str]) -> Hints:
    """The hints for one file. Its columns will stand between those `before` and `after`."""

    def verbatim(names: list[str], sample: list[list[str]]) -> Iterable[int]:
        added = [name for name in before if name not in names]
        padded = [*([] for _ in added), *sample, *([] for _ in after)]
        return [position - len(added) for position in hints.verbatim(column_names([*added, *names, *after]), padded)]

    return hints._replace(verbatim=verbatim)


def _read_parts(files: FileSet, read: FileReader, hints: Hints) -> list[RawTable]:
    """Each file with its columns in the order of the first.

    If a column of a text file came as numbers, and in another file as text, it is read again as it was typed.
    """
    tables: list[RawTable] = []
    rows = 0
    for number, part in enumerate(files.parts):
        report("reading", number / len(files.parts))
        table = _without_unnamed_index(read(load_file(part.path), hints))
        if not tables:
            hints = hints._replace(first_header=table.headings or ())
        rows += len(table)
        check_size(files.origin, rows, len(table.cells))
        wanted = sum(not isinstance(cells, Unread) for cells in table.cells)
        require_memory(_BYTES_PER_CELL * rows * wanted, f"reading {files.origin}", "use fewer files")
        tables.append(table)
    if all(table.source_facts["format"] == "libsvm" for table in tables):
        tables = with_same_features(tables)
    tables = [_aligned(table, tables[0]) for table in tables]

    first = tables[0]
    texts = {
        position
        for table in tables
        for position, cells in enumerate(table.cells)
        if isinstance(cells, Texts) and len(cells)
    }
    text_hints = _with_text_columns(hints, {first.names[position] for position in texts})
    for number, (part, table) in enumerate(zip(files.parts, tables, strict=True)):
        is_text_file = "header" in table.source_facts
        if is_text_file and any(isinstance(table.cells[position], Numbers) for position in texts):
            tables[number] = _aligned(read(load_file(part.path), text_hints), first)
    return tables


def _with_text_columns(hints: Hints, text_names: Collection[str]) -> Hints:
    def verbatim(names: list[str], sample: list[list[str]]) -> Iterable[int]:
        finder = ColumnFinder("", names)
        positions = [position for position in map(finder.named, text_names) if position is not None]
        return [*hints.verbatim(names, sample), *positions]

    return hints._replace(verbatim=verbatim)


def _without_unnamed_index(table: RawTable) -> RawTable:
    """pandas writes the row numbers of one part as a column, and leaves them out of the next."""
    headings = table.headings or []
    kept = [position for position in range(len(table.cells)) if position not in table.index or headings[position]]
    if len(kept) == len(table.cells):
        return table
    return replace(
        table,
        headings=[headings[position] for position in kept],
        cells=[table.cells[position] for position in kept],
        index=frozenset(place for place, position in enumerate(kept) if position in table.index),
    )


def _aligned(table: RawTable, first: RawTable) -> RawTable:
    """The table with its columns in the order of the first. It must have the same ones."""
    if table.names == first.names:
        return table
    positions = list(map(ColumnFinder(table.origin, table.names).named, first.names))
    lacking = [name for name, position in zip(first.names, positions, strict=True) if position is None]
    extra = [name for position, name in enumerate(table.names) if position not in set(positions)]
    if lacking or extra:
        differences = [f"lacks {listing(lacking)}"] if lacking else []
        if extra:
            differences.append(f"has {listing(extra)}")
        raise DataError(
            f"{table.origin} has other columns than {first.origin}: it {' and '.join(differences)}; "
            "give the files the same columns, or name only those that have them"
        )
    return replace(table, headings=first.headings, cells=[table.cells[p] for p in positions if p is not None])


def _source_facts(tables: list[RawTable]) -> dict[str, str | int | bool]:
    """Those of the first file. Of several delimiters, the one counts that leaves a decimal mark most in doubt."""
    facts = {"files": len(tables), **tables[0].source_facts}
    delimiters = {str(table.source_facts["delimiter"]) for table in tables if "delimiter" in table.source_facts}
    if delimiters:
        facts["delimiter"] = max(sorted(delimiters), key=lambda name: (name == "semicolon", name != "comma"))
    return facts


def _common_decimal(tables: list[RawTable]) -> str | None:
    marks = {table.decimal for table in tables} - {None}
    return marks.pop() if len(marks) == 1 else None


def _repeated(values: list[str], sizes: list[int]) -> Texts:
    """A column with one value for all rows of each file."""
    codes, distinct = factorize([value for value, size in zip(values, sizes, strict=True) if size])
    return Texts(np.repeat(codes, list(filter(None, sizes))), distinct)


def _joined(parts: Sequence[Cells], decimal: str | None) -> Cells:
    """One column from those of the files: numbers if all are numbers of one kind, and else text."""
    if all(isinstance(cells, Unread) for cells in parts):
        return Unread.of(sum(map(len, parts)))
    parts = [cells for cells in parts if len(cells)] or parts[:1]
    numbers = [cells for cells in parts if isinstance(cells, Numbers)]
    kinds = {cells.kind for cells in numbers if not cells.empty().all()}
    if len(numbers) == len(parts) and len(kinds) <= 1:
        ticks = [cells.ticks for cells in numbers if cells.ticks is not None]
        return Numbers(
            np.concatenate([cells.values for cells in numbers]),
            kind=kinds.pop() if kinds else numbers[0].kind,
            ticks=np.concatenate(ticks) if len(ticks) == len(parts) else None,
        )

    texts = [_as_texts(cells, decimal) for cells in parts]
    new_codes, values = factorize([value for cells in texts for value in cells.values])
    starts = accumulate((len(cells.values) for cells in texts), initial=0)
    codes = np.concatenate([new_codes[start + cells.codes] for start, cells in zip(starts, texts, strict=False)])
    originals = None
    if all(cells.originals for cells in texts):
        original_of = {
            value: each for cells in texts for value, each in zip(cells.values, cells.originals or (), strict=True)
        }
        originals = [original_of[value] for value in values]
    orders = [cells.order for cells in texts if cells.order]
    return Texts(
        codes,
        values,
        originals,
        declared=any(cells.declared for cells in texts),
        order=partial(_joined_order, orders) if orders else None,
    )


def _joined_order(orders: list[Callable[[], Sequence[str]]]) -> Sequence[str]:
    """The longest of the files' orders, if the others agree with it, and otherwise none."""
    given = [list(order()) for order in orders]
    longest = max(given, key=len)
    return longest if all(own == list(filter(set(own).__contains__, longest)) for own in given) else ()


def _as_texts(cells: Cells, decimal: str | None) -> Texts:
    """Numbers get the decimal mark that the column will be read with."""
    texts = cells.texts()
    if isinstance(cells, Numbers) and decimal == "comma":
        return Texts(texts.codes, [value.replace(".", ",") for value in texts.values])
    return texts


def _notes(files: FileSet, tables: list[RawTable]) -> list[Note]:
    origins: dict[Note, list[str]] = {}
    for table in tables:
        for note in table.notes:
            origins.setdefault(note, []).append(table.origin)
    notes: list[Note] = [NoteOnFiles(tuple(names), note) for note, names in origins.items()]
    if files.passed_over:
        notes.append(FilesPassedOver(tuple(files.passed_over)))
    return notes
