"""Decides what a column holds: numbers, dates or categories. All the work is per distinct value, not per cell."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from treegen.arrays import Array, Bools, Floats
from treegen.errors import counted, listing, show
from treegen.options import Parsing
from treegen.table import dates, numbers
from treegen.table.schema import Column, Kind
from treegen.table.sheet import Numbers, Sheet, Texts, tidy
from treegen.table.spellings import vocabulary

_GLANCE = 2_000  # of more distinct values than this, a part is enough to rule a kind out


class _Notation(NamedTuple):
    """An ordered kind. Its text has two `ways` to be read, between which `option` chooses."""

    readings: Callable[[str], tuple[float, float]]
    option: str
    ways: tuple[str, str]


_NOTATIONS: dict[Kind, _Notation] = {
    "number": _Notation(numbers.readings, "decimal", ("point", "comma")),
    "date": _Notation(dates.readings, "dates", ("dmy", "mdy")),
}


@dataclass
class Interpreter:
    """Reads the columns of one sheet, and gathers the `notes` and the words that were taken as `missing`."""

    sheet: Sheet
    parsing: Parsing
    case_sensitive: bool = False
    notes: list[str] = field(default_factory=list)
    missing: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.missing |= set(map(tidy, self.parsing.missing))

    def infer(self, position: int, remedy: str = "--category") -> tuple[Column, Array]:
        """A column as the kind that its cells show. `remedy` is the option that would make it a category."""
        cells, name = self.sheet.cells[position], self.sheet.names[position]
        if isinstance(cells, Numbers):
            kind: Kind = "date" if cells.dates else "number"
            return Column(name, kind), self.ordered(position, kind)
        for kind in () if cells.declared else _NOTATIONS:
            if len(cells.values) > _GLANCE and not self._glance(cells, kind):
                continue
            both, words = self._read(cells, kind)
            if not _is_category(cells, both, words):
                self._refuse_words(position, cells, kind, words, f"read the column with {remedy}")
                return Column(name, kind), self._choose(position, cells, kind, both)
        return self.categories(position)

    def ordered(self, position: int, kind: Kind, *, forgiving: bool = False) -> Floats:
        """A column that must hold numbers or dates. If `forgiving`, any other word in it is missing."""
        cells = self.sheet.cells[position]
        as_days = kind == "date" and not self.sheet.from_file  # in a file, a bare number may count from any day
        if isinstance(cells, Numbers) and (cells.dates == (kind == "date") or as_days):
            marks = [float(word) for word in self.parsing.missing if numbers.PLAIN["point"].fullmatch(word)]
            return np.where(np.isin(cells.values, marks), np.nan, cells.floats()) if marks else cells.floats()
        texts = cells.texts()
        both, words = self._read(texts, kind)
        if forgiving and words.any():
            found = [tidy(texts.values[word]) for word in np.flatnonzero(words)]
            self.missing |= set(found)
            cells_hit = counted(int(texts.counts[words].sum()), "cell")
            self.notes.append(f"{show(self.sheet.names[position])}: read {cells_hit} as missing: {listing(found, 3)}")
        else:
            self._refuse_words(position, texts, kind, words, "empty the cell")
        return self._choose(position, texts, kind, both)

    def categories(self, position: int) -> tuple[Column, Array]:
        """A column as categories."""
        texts, name = self.sheet.cells[position].texts(), self.sheet.names[position]
        missing = set(map(tidy, self.parsing.missing))
        found = vocabulary(texts, missing, case_sensitive=self.case_sensitive, padded=not self.sheet.from_file)
        return Column(name, "category", tuple(found.names), found.spellings), found.positions.astype(np.int32)[
            texts.codes
        ]

    @staticmethod
    def _glance(texts: Texts, kind: Kind) -> bool:
        part = texts.values[:: len(texts.values) // (_GLANCE // 4)]
        return bool((~np.isnan([_NOTATIONS[kind].readings(tidy(value)) for value in part])).any(axis=1).mean() > 0.5)

    def _read(self, texts: Texts, kind: Kind) -> tuple[Floats, Bools]:
        """Both readings of each distinct value, and which values are neither of the kind nor missing."""
        read, absent = _NOTATIONS[kind].readings, numbers.MISSING_WORDS | self.missing
        values = list(map(tidy, texts.values))
        both = np.array([(np.nan, np.nan) if value in absent else read(value) for value in values]).reshape(-1, 2)
        return both, np.isnan(both).all(axis=1) & np.array([value not in absent for value in values], np.bool_)

    def _refuse_words(self, position: int, texts: Texts, kind: Kind, words: Bools, remedy: str) -> None:
        if words.any():
            row = int(words[texts.codes].argmax())
            word = show(tidy(texts.values[texts.codes[row]]))
            raise self.sheet.error(
                row,
                position,
                f"{word} is not a {kind}; correct it or delete its row, give --missing {word}, or {remedy}",
            )

    def _choose(self, position: int, texts: Texts, kind: Kind, both: Floats) -> Floats:
        """Read all values one way: the one that was asked for, that some of them need, or that the file shows."""
        _, option, ways = _NOTATIONS[kind]
        valid = ~np.isnan(both)
        needs = [valid[:, 0] & ~valid[:, 1], valid[:, 1] & ~valid[:, 0]]
        open_to_both = valid.all(axis=1) & (both[:, 0] != both[:, 1])
        remedy = f"give --{option} {ways[0]} or --{option} {ways[1]}"

        def first(which: Bools) -> tuple[int, str]:
            row = int(which[texts.codes].argmax())
            return row, show(tidy(texts.values[texts.codes[row]]))

        way: str | None = getattr(self.parsing, option)
        if way is None and needs[0].any() and needs[1].any():
            (_, usual), (row, odd) = sorted(map(first, needs))
            raise self.sheet.error(row, position, f"{odd} is not written the way {usual} is; use one way in a column")
        if way is None and (needs[0].any() or needs[1].any()):
            way = ways[int(needs[1].any())]
        if way is None and open_to_both.any():
            way = self._custom(texts, kind, open_to_both)
            if way is None:
                row, text = first(open_to_both)
                raise self.sheet.error(row, position, f"{text} can be read two ways; {remedy}")
        chosen = ways.index(way or ways[0])
        if needs[1 - chosen].any():
            row, text = first(needs[1 - chosen])
            raise self.sheet.error(
                row, position, f"{text} does not fit --{option} {way}; correct it, or leave out the option"
            )
        return both[:, chosen][texts.codes]

    def _custom(self, texts: Texts, kind: Kind, open_to_both: Bools) -> str | None:
        """The decimal mark of the rest of the file or, outside semicolon files, the point in `1.234`."""
        if kind == "date":
            return None
        pointed = all("," not in texts.values[value] for value in np.flatnonzero(open_to_both))
        return self.sheet.decimal or (
            "point" if pointed and self.sheet.dialect.get("delimiter") != "semicolon" else None
        )


def _is_category(texts: Texts, both: Floats, words: Bools) -> bool:
    """Tell a column that mixes digits and words on purpose (2, 3, 4, 5more) from numbers with a stray word."""
    valid = ~np.isnan(both).all(axis=1)
    if not words.any() or not valid.any():
        return bool(words.any())
    cells, uses = texts.counts[valid | words].sum(), texts.counts[words]
    if uses.sum() > cells / 5:
        return not (valid.sum() > 20 and words.sum() <= 3)
    numbered = np.array([any(map(str.isdigit, texts.values[word])) for word in np.flatnonzero(words)])
    return bool(valid.sum() <= 10 and ((uses > 1) & (numbered | (uses >= cells / 20))).all())
