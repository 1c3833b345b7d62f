"""The sparse text format of LIBSVM and SVMlight: a label, then `index:value` for each value that is not 0."""

import re
from dataclasses import replace
from itertools import islice

import numpy as np

from treegen._util.arrays import Floats, Ints
from treegen._util.errors import DataError, show
from treegen._util.memory import require_memory
from treegen.data.location import FileLine
from treegen.data.text import PLAIN
from treegen.io.raw_table import Cells, Hints, Numbers, RawTable, Texts, check_size, factorize

_TARGET = "label"
_FEATURE_NAME = re.compile(r"feature(\d{1,9})")

_NUMBER = PLAIN["point"].pattern
_ROW = re.compile(
    rf"[ \t]*(?P<label>{_NUMBER})(?:[ \t]+qid:\d+)?"
    rf"(?P<pairs>(?:[ \t]+\d{{1,9}}:(?:{_NUMBER}|(?i:nan|-?inf)))*+)[ \t]*(?:#.*)?",
    re.ASCII,
)
#: A line that is neither blank nor a comment.
_CONTENT = re.compile(r"^[ \t]*[^#\s].*", re.MULTILINE)
_CLOCK_TIMES = re.compile(r"(?:[ \t]+[012]?\d:[0-5]\d)+")
#: So many of the first lines decide the format.
_TRIAL_LINES = 20


def is_libsvm(text: str) -> bool:
    """Whether most of the first lines are such rows. Columns of times, as in `1 9:15 17:30`, are not."""
    lines = [line[0].rstrip("\r") for line in islice(_CONTENT.finditer(text), _TRIAL_LINES)]
    rows = [found["pairs"] for found in map(_ROW.fullmatch, lines) if found]
    if 2 * len(rows) <= len(lines) or not any(rows):
        return False
    from_first_index = sum(pairs.lstrip().startswith("1:") for pairs in rows)
    return 2 * from_first_index > len(rows) or not all(map(_CLOCK_TIMES.fullmatch, rows))


def read_libsvm(origin: str, text: str, hints: Hints) -> RawTable:
    """A column `featureN` for each index up to the largest that the file or the model has, and then the labels."""
    labels = []
    pairs = []
    line_numbers = []
    for number, line in enumerate(text.split("\n"), 1):
        found = _ROW.fullmatch(line.rstrip("\r"))
        if found:
            labels.append(found["label"])
            pairs.append(found["pairs"])
            line_numbers.append(number)
        elif _CONTENT.match(line):
            raise DataError(
                f"{origin}, line {number}: {show(line.strip())} is not a label followed by index:value pairs, "
                "as the other lines of this LIBSVM file are; correct it"
            )
    rows = np.repeat(np.arange(len(pairs)), [row.count(":") for row in pairs])
    figures = np.fromstring("".join(pairs).replace(":", " "), sep=" ")
    indexes = figures[0::2].astype(np.int64)

    known = [int(found[1]) for found in map(_FEATURE_NAME.fullmatch, hints.names) if found]
    first = min([int(indexes.min(initial=1)), *known])
    last = max([int(indexes.max(initial=1)), *known])
    check_size(origin, len(labels), last - first + 2)
    require_memory(8 * len(labels) * (last - first + 1), f"reading {origin}", "use fewer rows or features")
    _refuse_repeated_index(origin, rows, indexes, line_numbers)

    matrix: Floats = np.zeros((last - first + 1, len(labels)))
    matrix[indexes - first, rows] = figures[1::2]
    cells: list[Cells] = [*map(Numbers, matrix), Texts(*factorize(labels))]
    headings = [*(f"feature{index}" for index in range(first, last + 1)), _TARGET]
    return RawTable(origin, headings, cells, lambda row: FileLine(line_numbers[row]), decimal="point")


def with_same_features(tables: list[RawTable]) -> list[RawTable]:
    """The tables of several files, each with a column of zeros for every feature that only others have."""
    features = {name for table in tables for name in table.names[:-1]}
    names = [*sorted(features, key=lambda name: (len(name), name)), _TARGET]
    widened = []
    for table in tables:
        own = dict(zip(table.names, table.cells, strict=True))
        zeros = Numbers(np.zeros(len(table)))
        widened.append(replace(table, headings=names, cells=[own.get(name, zeros) for name in names]))
    return widened


def _refuse_repeated_index(origin: str, rows: Ints, indexes: Ints, line_numbers: list[int]) -> None:
    """Indexes should rise along a line. Where they do not, it is enough that they differ."""
    width = int(indexes.max(initial=0)) + 1
    places = rows * width + indexes
    if (np.diff(places) > 0).all():
        return
    places = np.sort(places)
    repeated = places[1:][np.diff(places) == 0]
    if len(repeated):
        row, index = divmod(int(repeated[0]), width)
        raise DataError(f"{origin}, line {line_numbers[row]}: the index {index} is there twice; delete one")
