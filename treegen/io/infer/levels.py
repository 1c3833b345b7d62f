"""Categories that have an order: from the option `--order`, or from an ordered categorical of the source."""

import csv
from collections.abc import Sequence

import numpy as np

from treegen._util.arrays import Floats
from treegen._util.errors import DataError, OptionError, show, suggestion
from treegen.data.column import MISSING, LevelColumn, as_levels
from treegen.data.column_finder import ColumnFinder
from treegen.data.text import identity, plain_decimal, tidy
from treegen.io.infer.kinds import ColumnReader


def parse_orders(finder: ColumnFinder, entries: Sequence[str]) -> dict[int, list[str]]:
    """The levels of each column that an entry `COLUMN=LOW,...,HIGH` names, by its position. Both may hold `=`."""
    orders: dict[int, list[str]] = {}
    for entry in entries:
        signs = [place for place, sign in enumerate(entry) if sign == "="]
        end = next(
            (place for place in signs if finder.named(entry[:place]) is not None), min(signs, default=len(entry))
        )
        try:
            (levels,) = csv.reader([entry[end + 1 :]], skipinitialspace=True, strict=True)
        except csv.Error:
            levels = []
        if len(levels) < 2 or not all(map(str.strip, levels)):
            raise OptionError(f"--order takes COLUMN=LOW,...,HIGH with two or more levels, not {show(entry)}")
        if orders.setdefault(finder.column(entry[:end], "for --order"), levels) != levels:
            raise OptionError(f"--order gives {show(entry[:end])} two orders; give one")
    return orders


def read_levels(reader: ColumnReader, position: int, levels: Sequence[str]) -> tuple[LevelColumn, Floats]:
    """A column whose every category must be one of the `levels`. A level is named as the source spells it."""
    column, codes = reader.as_categories(position)
    if not levels:
        raise DataError(f"{reader.raw.origin}: the files disagree on the order of {show(column.name)}; give --order")

    def key(text: str) -> str:
        return plain_decimal(identity(text, reader.case_sensitive)) if reader.raw.from_file else text.strip()

    loose_codes = {key(text): code for text, code in column.codes.items()}
    missing = reader.missing_texts(position, reader.raw.cells[position].texts())
    names: dict[str, int] = {}
    level_of_code = np.full(len(column.categories) + 1, MISSING)  # the last is that of a missing value
    for level in (level for level in levels if tidy(level) and tidy(level) not in missing):
        code = column.codes.get(level, loose_codes.get(key(level)))
        name = tidy(level) if code is None else column.categories[code]
        if name in names:
            raise OptionError(f"the order of {show(column.name)} has {show(level)} twice; give each level once")
        if code is not None:
            level_of_code[code] = len(names)
        names[name] = len(names)

    unlisted = np.flatnonzero((level_of_code[codes] == MISSING) & (codes != MISSING))
    if len(unlisted):
        category = column.categories[codes[unlisted[0]]]
        hint = suggestion(category, names, otherwise="it has")
        problem = (
            f"{show(category)} is not in the order ({hint}); add it to --order, or give --missing {show(category)}"
        )
        raise reader.raw.error(int(unlisted[0]), position, problem)
    ordered = LevelColumn(column.name, tuple(names), column.spellings, missing_numbers=column.missing_numbers)
    return ordered, as_levels(level_of_code[codes])
