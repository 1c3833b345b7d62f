"""Decides what a column holds: numbers, dates or categories. All the work is per distinct value, not per cell."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array, Bools, Floats
from treegen._util.errors import DataError, OptionError, counted, listing, show
from treegen.data.column import COLUMN_TYPES, CategoryColumn, Column, Kind, NumberColumn
from treegen.data.text import MISSING_WORDS, PLAIN, tidy
from treegen.io.infer import dates, numbers
from treegen.io.infer.percent import on_scale
from treegen.io.infer.spellings import exact_vocabulary, vocabulary
from treegen.io.raw_table import Numbers, RawTable, Texts
from treegen.options import Parsing

_GLANCE = 2_000  # of more distinct values than this, a part is enough to rule a kind out
_FEW_VALUES = 10  # so few numbers serve as well as categories


class _Notation(NamedTuple):
    """An ordered kind. Its text has several `ways` to be read, among which `option` chooses."""

    readings: Callable[[str], tuple[float, ...]]
    option: str
    ways: tuple[str, ...]


_NOTATIONS: dict[Kind, _Notation] = {
    "number": _Notation(numbers.readings, "decimal", ("point", "comma")),
    "date": _Notation(dates.readings, "dates", ("dmy", "mdy", "ymd")),
}


@dataclass
class Interpreter:
    """Reads the columns of one sheet, and gathers the `notes` and the words that were taken as `missing`."""

    sheet: RawTable
    parsing: Parsing
    case_sensitive: bool = False
    notes: list[str] = field(default_factory=list)
    missing: set[str] = field(default_factory=set)
    usual_dates: str | None = None
    dotted_thousands: bool = False

    def __post_init__(self) -> None:
        self.missing |= set(map(tidy, self.parsing.missing))
        for word in filter(PLAIN["point"].fullmatch, self.missing):
            raise OptionError(
                f"--missing takes a word, but {word} is a number, and generated code would take it for one; "
                "leave it out, or empty those cells"
            )

    def infer(self, position: int, remedy: str = "--category") -> tuple[Column, Array]:
        """A column as the kind that its cells show. `remedy` is the option that would make it a category."""
        cells, name = self.sheet.cells[position], self.sheet.names[position]
        if isinstance(cells, Numbers):
            kind: Kind = "date" if cells.dates else "number"
            return COLUMN_TYPES[kind](name), self.ordered(position, kind)
        for kind in () if cells.declared else _NOTATIONS:
            if not self._may_hold(position, cells, kind):
                continue
            if len(cells.values) > _GLANCE and not self._glance(cells, kind):
                continue
            each, words = self._read(cells, kind)
            if not _is_category(cells, each, words):
                self._refuse_words(position, cells, kind, words, f"read the column with {remedy}")
                values = self._choose(position, cells, kind, each)
                return (
                    self._with_percentages(position, values) if kind == "number" else (COLUMN_TYPES[kind](name), values)
                )
        return self.categories(position)

    def as_numbers(self, position: int, *, forgiving: bool = False) -> tuple[Column, Floats]:
        """A column to learn from that must hold numbers."""
        return self._with_percentages(position, self.ordered(position, "number", forgiving=forgiving))

    def _with_percentages(self, position: int, values: Floats) -> tuple[Column, Floats]:
        """The number column with these values as written, which says how its percentages were read."""
        name = self.sheet.names[position]
        signed = self.sheet.cells[position].percentages()
        if not signed.any():
            return NumberColumn(name), values
        chosen = self.parsing.percent
        if not chosen:
            self._note(position, "read percentages as written, so 7% is 7, where a workbook's cell would hold 0.07")
        scale = chosen or "as-written"
        values = on_scale(self.sheet, position, values, signed, scale=scale, chosen=chosen, known=values[signed])
        return NumberColumn(name, percent=scale), values

    def ordered(self, position: int, kind: Kind, *, forgiving: bool = False) -> Floats:
        """A column that must hold numbers or dates. If `forgiving`, any other word in it is missing."""
        cells = self.sheet.cells[position]
        as_days = kind == "date" and not self.sheet.from_file  # in a file, a bare number may count from any day
        if isinstance(cells, Numbers) and (cells.dates == (kind == "date") or as_days):
            return cells.floats()
        texts = cells.texts()
        if as_days and texts.originals and all(type(value) is int or value == "" for value in texts.originals):
            kind = "number"
        each, words = self._read(texts, kind)
        if forgiving and words.any():
            found = [tidy(texts.values[word]) for word in np.flatnonzero(words)]
            self.missing |= set(found)
            cells_hit = counted(int(texts.counts[words].sum()), "cell")
            self._note(position, f"read {cells_hit} as missing: {listing(found, 3)}")
        else:
            self._refuse_words(position, texts, kind, words, "empty the cell")
        return self._choose(position, texts, kind, each)

    def categories(self, position: int) -> tuple[Column, Array]:
        """A column as categories."""
        texts, name = self.sheet.cells[position].texts(), self.sheet.names[position]
        missing = set(map(tidy, self.parsing.missing))
        if self.sheet.from_file:
            found = vocabulary(texts, missing, case_sensitive=self.case_sensitive)
        else:
            found = exact_vocabulary(texts, missing)
        codes = found.positions.astype(np.int32)[texts.codes]
        return CategoryColumn(name, tuple(found.names), found.spellings), codes

    def _may_hold(self, position: int, texts: Texts, kind: Kind) -> bool:
        """Text in memory is text, unless it is ISO dates, an option says how to read it, or the source has no types."""
        if self.sheet.from_file or getattr(self.parsing, _NOTATIONS[kind].option):
            return True
        absent = MISSING_WORDS | self.missing
        given = [value for value in texts.originals or texts.values if value not in absent]
        known = [value for value in given if isinstance(value, str)]
        if not known:  # whole numbers in a list come as Texts, so that they keep their type
            return bool(given) or not any(texts.values)
        if kind == "date":
            return self.sheet.untyped or all(map(dates.is_iso, known))
        if self.sheet.untyped:
            return not any(map(numbers.is_code, known))
        if len(known) > _FEW_VALUES and all(map(PLAIN["point"].fullmatch, known)):
            self._note(position, "its numbers are text, and so categories; convert them to get thresholds")
        return False

    @staticmethod
    def _glance(texts: Texts, kind: Kind) -> bool:
        part = texts.values[:: len(texts.values) // (_GLANCE // 4)]
        return bool((~np.isnan([_NOTATIONS[kind].readings(tidy(value)) for value in part])).any(axis=1).mean() > 0.5)

    def _read(self, texts: Texts, kind: Kind) -> tuple[Floats, Bools]:
        """The readings of each distinct value, and which values are neither of the kind nor missing."""
        read, absent = _NOTATIONS[kind].readings, MISSING_WORDS | self.missing
        values = list(map(tidy, texts.values))
        nothing = (np.nan,) * len(_NOTATIONS[kind].ways)
        each = np.array([nothing if value in absent else read(value) for value in values]).reshape(-1, len(nothing))
        return each, np.isnan(each).all(axis=1) & np.array([value not in absent for value in values], np.bool_)

    def _refuse_words(self, position: int, texts: Texts, kind: Kind, words: Bools, remedy: str) -> None:
        if words.any():
            row = int(words[texts.codes].argmax())
            word = show(tidy(texts.values[texts.codes[row]]))
            remedy += "; if the header is there or lower, give --header and --skip" * (row < 3 and self.sheet.from_file)
            raise self.sheet.error(
                row,
                position,
                f"{word} is not a {kind}; correct it or delete its row, give --missing {word}, or {remedy}",
            )

    def _choose(self, position: int, texts: Texts, kind: Kind, each: Floats) -> Floats:
        """Read all values one way: the one that was asked for, that some of them need, or that the file shows."""
        _, option, ways = _NOTATIONS[kind]
        fits = ~np.isnan(each) | np.isnan(each).all(axis=1, keepdims=True)

        def error(which: Bools, problem: str) -> DataError:
            row = int(which[texts.codes].argmax())
            return self.sheet.error(row, position, f"{show(tidy(texts.values[texts.codes[row]]))} {problem}")

        way: str | None = getattr(self.parsing, option)
        if way and not fits[:, ways.index(way)].all():
            raise error(
                ~fits[:, ways.index(way)], f"does not fit --{option} {way}; correct it, or leave out the option"
            )
        possible = [name for name, fit in zip(ways, fits.T, strict=True) if fit.all()]
        if not possible:
            longest = fits[texts.codes].argmin(axis=0).argmax()
            raise error(~fits[:, longest], "is not written the way the cells above it are; use one way in a column")
        open_ways = each[:, [ways.index(name) for name in possible]]
        in_doubt = open_ways.max(axis=1) > open_ways.min(axis=1)
        if not way and in_doubt.any() and (way := self._custom(texts, kind, in_doubt)) not in possible:
            raise error(in_doubt, f"can be read two ways; give --{option} {' or '.join(possible)}")
        way = way or possible[0]
        if way == "comma" and (dotted := [text for text in texts.values if "." in text]):
            self.dotted_thousands = True
            self._note(position, f"took the point in {show(tidy(dotted[0]))} for a thousands separator")
        return each[:, ways.index(way)][texts.codes]

    def _note(self, position: int, text: str) -> None:
        self.notes.append(f"{show(self.sheet.names[position])}: {text}")

    def _custom(self, texts: Texts, kind: Kind, in_doubt: Bools) -> str | None:
        """The way of training, or of the rest of the file. Between commas `1.234` is never a thousand unasked."""
        if kind == "date":
            return self.usual_dates
        delimiter, mark = self.sheet.dialect.get("delimiter", "comma"), self.sheet.decimal
        if any("," in texts.values[value] for value in np.flatnonzero(in_doubt)):
            return mark
        if mark == "comma":
            return None if delimiter == "comma" else mark
        return mark or (None if delimiter == "semicolon" else "point")


def _is_category(texts: Texts, each: Floats, words: Bools) -> bool:
    """Tell a column that mixes digits and words on purpose (2, 3, 4, 5more) from numbers with a stray word."""
    valid = ~np.isnan(each).all(axis=1)
    if not words.any() or not valid.any():
        return bool(words.any())
    cells, uses = texts.counts[valid | words].sum(), texts.counts[words]
    if uses.sum() > cells / 5:
        return not (valid.sum() > 20 and words.sum() <= 3)
    numbered = np.array([any(map(str.isdigit, texts.values[word])) for word in np.flatnonzero(words)])
    return bool(valid.sum() <= _FEW_VALUES and ((uses > 1) & (numbered | (uses >= cells / 20))).all())
