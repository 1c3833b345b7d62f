"""Looks over the finished columns for what a user should hear of. Nothing here changes the table."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from treegen.data.column import Column
from treegen.data.notes import Note
from treegen.data.read_report import LeftOut, SourceColumn
from treegen.data.text import as_number
from treegen.io.infer.notes import IdentifierLeftOut, NumbersHaveUnit, SpellingsMerged

_MEASUREMENT = re.compile(r"[-+]?[0-9][0-9.,]* ?(?P<unit>[^\d\s.,][^\d\s]{0,7})")
#: Up to this many categories, such as the sizes `8GB` and `16GB`, need no thresholds.
_FEW_CATEGORIES = 10
#: So many categories with the same unit are evidence enough.
_SAMPLE_SIZE = 200
#: An identifier with a larger share of distinct values repeats too seldom to matter.
_MOST_DISTINCT_SHARE = 0.9


def column_notes(source_columns: Iterable[SourceColumn]) -> Iterator[Note]:
    """Notes on units that made numbers text, on identifiers that were left out, and on merged spellings."""
    for source in source_columns:
        column = source.column
        if source.is_input or source.is_identifier:
            unit = _common_unit(column)
            if unit:
                yield NumbersHaveUnit(column.name, unit)
        if source.left_out is None or source.left_out is LeftOut.TARGET:
            yield from _spelling_notes(column)
        elif source.is_identifier:
            yield IdentifierLeftOut(column.name, source.left_out, source.left_out.names_entities and _repeats(source))


def _repeats(source: SourceColumn) -> bool:
    """Whether enough values occur again for their rows to flatter a held-out score."""
    known = source.values[~source.column.is_missing(source.values)]
    return len(np.unique(known)) < _MOST_DISTINCT_SHARE * len(known)


def _common_unit(column: Column) -> str | None:
    """The unit, if a column of many categories is really one of measurements such as `39.1 mm`."""
    if len(column.categories) <= _FEW_CATEGORIES:
        return None
    units: set[str] = set()
    for category in column.categories[:_SAMPLE_SIZE]:
        measurement = _MEASUREMENT.fullmatch(category)
        if measurement is None:
            return None
        units.add(measurement["unit"])
    return units.pop() if len(units) == 1 else None


def _spelling_notes(column: Column) -> Iterator[Note]:
    """A note for each category that has other spellings. That `2.0` is `2` goes without saying."""
    merged = defaultdict[str, list[str]](list)
    for spelling, category in column.spellings.items():
        if as_number(spelling) != as_number(category):
            merged[category].append(spelling)
    for category, spellings in merged.items():
        yield SpellingsMerged(column.name, category, tuple(spellings))
