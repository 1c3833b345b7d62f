"""Decides, from the first rows, how DuckDB is to parse each column.

Parsing a column as numbers is only a short cut. One that turns out to hold anything else comes back as text, and the
kind of every column is inferred later.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from treegen.data.text import MISSING_WORDS, PLAIN, column_names
from treegen.io.csv.layout import CsvLayout
from treegen.io.infer.numbers import evident_marks
from treegen.io.raw_table import Hints
from treegen.options import Parsing

#: Text that DuckDB would take for a number: 1_2 for twelve, +-1 for minus one, and nan(1). Each pattern starts with
#: a character that is rare in tables, and the key is that character, which is found far faster.
LAX_NUMBERS = {"_": "_(?<=[0-9]_)[0-9]", "+": r"\+-", "(": r"\((?<=[nN][aA][nN]\()"}

#: The first so many cells of each column are searched for a decimal mark.
_MARK_CELLS = 50
#: In a shorter column, having DuckDB number the usual values costs more than it saves.
_LONG_COLUMN_BYTES = 200_000
#: Each usual value is one more comparison for a cell, so a column with more goes without.
_MOST_USUAL_VALUES = 8


@dataclass(frozen=True)
class ScanPlan:
    """How to parse rows of `width` cells. Columns are given by position, and those not named here stay text."""

    width: int
    #: The decimal mark that the options, the file or training show, if any.
    evident_decimal: str | None
    #: The decimal mark to parse with.
    decimal: str
    #: Columns that are expected to hold plain numbers.
    numeric: frozenset[int]
    #: Those of `numeric` that also have words for missing values, such as `NA`.
    with_missing_words: frozenset[int]
    #: Those of `numeric` in which a mark, if one turns up, may separate thousands. They are then read again as text.
    whole_so_far: frozenset[int]
    #: Whether the text has `LAX_NUMBERS`, so that every cell must be checked before it is converted.
    has_lax_numbers: bool
    #: Columns that are passed over.
    unwanted: frozenset[int]
    #: The values of text columns that seem to have few. DuckDB numbers those, which saves an object for each cell.
    usual_values: Mapping[int, list[str]]


def plan_scan(text: str, size: int, layout: CsvLayout, parsing: Parsing, hints: Hints) -> ScanPlan:
    """The plan for a file of this `size`, of which `text` is the whole or the top."""
    evident_decimal, decimal = _decimal_marks(layout, parsing, hints)
    names = column_names(layout.headings or [""] * layout.used_width)
    verbatim = set(hints.verbatim(names, layout.sample))
    unwanted = hints.unwanted(names)
    numeric = frozenset(
        position
        for position, cells in enumerate(layout.sample)
        if position not in verbatim
        and position not in unwanted
        and _are_plain_numbers(cells, decimal, mark_is_evident=bool(evident_decimal))
    )
    with_missing_words = frozenset(
        position for position in numeric if not MISSING_WORDS.isdisjoint(filter(None, layout.sample[position]))
    )
    is_long = size > _LONG_COLUMN_BYTES * layout.width
    return ScanPlan(
        width=layout.width,
        evident_decimal=evident_decimal,
        decimal=decimal,
        numeric=numeric,
        with_missing_words=with_missing_words,
        whole_so_far=frozenset() if evident_decimal else _whole_so_far(layout, numeric),
        has_lax_numbers=_has_lax_numbers(text, layout.body_start),
        unwanted=unwanted,
        usual_values=_usual_values(layout.sample, numeric | unwanted) if is_long else {},
    )


def _decimal_marks(layout: CsvLayout, parsing: Parsing, hints: Hints) -> tuple[str | None, str]:
    """The decimal mark that is evident, if one is, and the mark to parse with."""
    if parsing.decimal:
        return parsing.decimal, parsing.decimal
    marks = {mark for cells in layout.sample for mark in evident_marks(cells[:_MARK_CELLS])}
    if len(marks) > 1:
        return None, "comma"
    evident = marks.pop() if marks else hints.decimal
    if evident:
        return evident, evident
    # Without evidence, 1.234 is a fraction, except between semicolons, which go with decimal commas.
    return None, "comma" if layout.delimiter == ";" else "point"


def _are_plain_numbers(cells: list[str], decimal: str, *, mark_is_evident: bool) -> bool:
    """Whether DuckDB may convert such cells. A comma that might separate thousands is left to inference."""
    if decimal == "comma" and not mark_is_evident and "," in "".join(cells):
        return False
    return all(cell in MISSING_WORDS or PLAIN[decimal].fullmatch(cell) for cell in cells)


def _whole_so_far(layout: CsvLayout, numeric: frozenset[int]) -> frozenset[int]:
    """The columns whose first cells have a bare whole number. Between commas, a point never separates thousands."""
    if layout.delimiter == ",":
        return frozenset()
    return frozenset(
        position
        for position in numeric
        if not any(layout.sample[position]) or any(cell.lstrip("+-").isdigit() for cell in layout.sample[position])
    )


def _has_lax_numbers(text: str, start: int) -> bool:
    return any(
        text.find(first, start) >= 0 and re.compile(pattern).search(text, start)
        for first, pattern in LAX_NUMBERS.items()
    )


def _usual_values(sample: list[list[str]], excluded: Collection[int]) -> dict[int, list[str]]:
    """The distinct values, in order of appearance, of each column that has few."""
    usual = {}
    for position, cells in enumerate(sample):
        if position in excluded:
            continue
        values = list(dict.fromkeys(filter(None, cells)))
        if 0 < len(values) <= _MOST_USUAL_VALUES:
            usual[position] = values
    return usual
