"""The option `--missing`: the words and numbers that stand for a missing value."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable

from treegen._util.errors import OptionError, show
from treegen.data.column_finder import ColumnFinder
from treegen.data.text import as_number, tidy
from treegen.io.raw_table import RawTable

_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_LIST = re.compile(r"[-+]?[\d.]+(?:(?:, ?[-+]|, )[\d.]+)+")


class MissingMarkers:
    """What means a missing value in the columns of one raw table, beyond what always does."""

    def __init__(self, raw: RawTable, entries: Iterable[str]) -> None:
        """An entry is a word, a number, or `COLUMN=NUMBER`."""
        self.words: set[str] = set()
        self._in_all_columns: set[float] = set()
        self._by_position = defaultdict[int, set[float]](set)
        self._exempt: set[int] = set()
        for entry in map(tidy, entries):
            name, equals, text = entry.rpartition("=")
            number = _number(text.strip())
            if number is None and equals and ColumnFinder(raw.origin, raw.names).named(name) is not None:
                raise OptionError(
                    f"--missing {show(entry)}: only a number can be for one column; give {show(text)} alone"
                )
            if number is None or (equals and name.strip() in ("", "<", ">")):
                self.words.add(entry)
            elif equals:
                self.add(ColumnFinder(raw.origin, raw.names).column(name, "for --missing"), [number])
            else:
                self._in_all_columns.add(number)

    def add(self, position: int, numbers: Iterable[float]) -> None:
        """Let these numbers mean missing in one column."""
        self._by_position[position].update(numbers)

    def exempt(self, position: int) -> None:
        """Let the numbers that were given for all columns not apply to this one."""
        self._exempt.add(position)

    @property
    def has_numbers_for_all(self) -> bool:
        return bool(self._in_all_columns)

    def numbers(self, position: int) -> tuple[float, ...]:
        """The numbers that mean missing in a column, in order."""
        numbers = self._by_position.get(position, set())
        if position not in self._exempt:
            numbers = numbers | self._in_all_columns
        return tuple(sorted(numbers))

    def spelled_numbers(self, position: int, values: Iterable[str]) -> dict[str, float]:
        """Those of a column's texts that are such numbers, each with its value."""
        numbers = self.numbers(position)
        if not numbers:
            return {}
        found = {text: as_number(text.replace(",", ".")) for text in map(tidy, values)}
        return {text: number for text, number in found.items() if number in numbers and not _GROUPED.fullmatch(text)}


def _number(text: str) -> float | None:
    """The value of a number with either decimal mark, or None for a word."""
    if _GROUPED.fullmatch(text) or _LIST.fullmatch(text):
        raise OptionError(
            f"--missing {show(text)} can be read two ways; give each number by itself, with a decimal point"
        )
    number = as_number(text.replace(",", "."))
    return number if math.isfinite(number) else None
