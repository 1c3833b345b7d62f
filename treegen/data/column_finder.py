"""Finds columns by the names that users give them."""

from collections import defaultdict
from collections.abc import Sequence

from treegen._util.errors import DataError, legible, show, suggestion
from treegen.data.text import folded_name, tidy


class ColumnFinder:
    """Finds columns by their exact name or, failing that, by the one name that differs only in case or form."""

    def __init__(self, origin: str, names: Sequence[str]) -> None:
        self.origin = origin
        self.names = names
        self._exact = {name: position for position, name in enumerate(names)}
        self._folded = defaultdict[str, list[int]](list)
        for position, name in enumerate(names):
            self._folded[folded_name(name)].append(position)

    def named(self, name: str) -> int | None:
        name = tidy(legible(name))
        alike = self._folded.get(folded_name(name), [])
        return self._exact.get(name, alike[0] if len(alike) == 1 else None)

    def column(self, wanted: str, purpose: str) -> int:
        """The column that an option names, or numbers from 1."""
        position = self.named(wanted)
        if position is None and wanted.isdecimal() and len(wanted) < 9 and 1 <= int(wanted) <= len(self.names):
            position = int(wanted) - 1
        if position is None:
            raise DataError(f"{self.origin} has no column {show(wanted)} {purpose}; {suggestion(wanted, self.names)}")
        return position
