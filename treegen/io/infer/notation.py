"""Parses a column of text as numbers, dates or times, and chooses one format for all its cells.

`1.234`, `01/02/2024` and `12:34` each have several readings. Every distinct value is parsed once in every format,
and the column as a whole then settles which format holds.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from treegen._util.arrays import Bools, Floats
from treegen._util.errors import DataError, show
from treegen.data.column import Kind
from treegen.data.text import tidy
from treegen.io.infer import dates, numbers, times
from treegen.io.raw_table import RawTable, Texts
from treegen.options import Parsing

#: Above this many distinct values, a sample is parsed first, so that a column of free text is ruled out cheaply.
_SAMPLE_ABOVE = 2_000
_SAMPLE_SIZE = 500
#: A stray word in one of the first rows may be the real header.
_HEADER_ROWS = 3


@dataclass(frozen=True)
class Notation:
    """How the values of an ordered kind are written."""

    kind: Kind
    #: The option that chooses among the formats.
    option: str
    formats: tuple[str, ...]
    #: The value of a text in each of the formats, with NaN where it does not fit.
    readings: Callable[[str], tuple[float, ...]]

    def requested_format(self, parsing: Parsing) -> str | None:
        """The format that the user asked for, if any."""
        requested: str | None = getattr(parsing, self.option)
        return requested

    def is_ruled_out_by_sample(self, texts: Texts) -> bool:
        """Whether the column has many distinct values, and at least half of a sample of them fit no format."""
        if len(texts.values) <= _SAMPLE_ABOVE:
            return False
        sample = texts.values[:: len(texts.values) // _SAMPLE_SIZE]
        fits = ~np.isnan([self.readings(tidy(value)) for value in sample])
        return bool(fits.any(axis=1).mean() <= 0.5)


NUMBERS = Notation(kind="number", option="decimal", formats=("point", "comma"), readings=numbers.readings)
DATES = Notation(kind="date", option="dates", formats=("dmy", "mdy", "ymd"), readings=dates.readings)
TIMES = Notation(kind="time", option="times", formats=("h:m", "m:s"), readings=times.readings)


@dataclass(frozen=True, eq=False)
class ParsedColumn:
    """The column at `position` of `raw`, parsed in every format of a notation."""

    raw: RawTable
    position: int
    texts: Texts
    notation: Notation
    #: A row for each distinct value, and a column for each format.
    readings: Floats
    #: The distinct values that fit no format and do not mean missing either.
    words: Bools

    @classmethod
    def parse(cls, raw: RawTable, position: int, texts: Texts, notation: Notation, missing: Collection[str]) -> Self:
        """Parse each distinct value, except those that mean `missing`."""
        values = list(map(tidy, texts.values))
        no_reading = (np.nan,) * len(notation.formats)
        rows = [no_reading if value in missing else notation.readings(value) for value in values]
        readings = np.array(rows).reshape(-1, len(no_reading))
        present = np.array([value not in missing for value in values], np.bool_)
        words = np.isnan(readings).all(axis=1) & present
        return cls(raw=raw, position=position, texts=texts, notation=notation, readings=readings, words=words)

    @property
    def name(self) -> str:
        return self.raw.names[self.position]

    def values(self, format_name: str) -> Floats:
        """The value of each cell in this format. Words are NaN."""
        return self.readings[:, self.notation.formats.index(format_name)][self.texts.codes]

    def refuse_words(self, remedy: str) -> None:
        """Raise an error for the first word, if there is one. `remedy` is the last fix that it suggests."""
        if not self.words.any():
            return
        row = self._first_row(self.words)
        word = self._quoted(row)
        if row < _HEADER_ROWS and self.raw.from_file:
            remedy += "; if the header is there or lower, give --header and --skip"
        raise self.raw.error(
            row,
            self.position,
            f"{word} is not a {self.notation.kind}; correct it or delete its row, give --missing {word}, or {remedy}",
        )

    def possible_formats(self, requested: str | None) -> list[str]:
        """The format that was `requested`, or else all that fit every cell. If none does, that is an error."""
        formats = self.notation.formats
        if requested:
            misfits = self.misfits(requested)
            if misfits.any():
                problem = f"does not fit --{self.notation.option} {requested}; correct it, or leave out the option"
                raise self.error(misfits, problem)
            return [requested]

        fits = ~np.stack(list(map(self.misfits, formats)), axis=1)
        possible = [name for name, fit in zip(formats, fits.T, strict=True) if fit.all()]
        if not possible:
            fits_longest = fits[self.texts.codes].argmin(axis=0).argmax()
            problem = "is not written the way the cells above it are; use one way in a column"
            raise self.error(~fits[:, fits_longest], problem)
        return possible

    def misfits(self, format_name: str) -> Bools:
        """The distinct values that fit only other formats."""
        return np.asarray(self.readable & np.isnan(self.readings[:, self.notation.formats.index(format_name)]))

    def ambiguous(self, formats: list[str]) -> Bools:
        """The distinct values that these formats read differently."""
        candidates = self.readings[:, [self.notation.formats.index(name) for name in formats]]
        return np.asarray(candidates.max(axis=1) > candidates.min(axis=1))

    def settle(self, possible: list[str], default: str | None) -> str:
        """One of the `possible` formats: any if they agree, and else the `default`. Without one, doubt is an error."""
        ambiguous = self.ambiguous(possible)
        if not ambiguous.any():
            return possible[0]
        if default is None or default not in possible:
            raise self.error(ambiguous, f"can be read two ways; give --{self.notation.option} {' or '.join(possible)}")
        return default

    def marked(self, marks: Bools) -> list[str]:
        """The tidy text of the distinct values that are marked."""
        return [tidy(self.texts.values[code]) for code in np.flatnonzero(marks)]

    @cached_property
    def readable(self) -> Bools:
        """The distinct values that fit some format."""
        return np.asarray(~np.isnan(self.readings).all(axis=1))

    def _first_row(self, marked: Bools) -> int:
        """The first row that holds one of the `marked` distinct values."""
        return int(marked[self.texts.codes].argmax())

    def _quoted(self, row: int) -> str:
        return show(tidy(self.texts.values[self.texts.codes[row]]))

    def error(self, marked: Bools, problem: str) -> DataError:
        """An error at the first cell that holds a `marked` value. The `problem` follows that value."""
        row = self._first_row(marked)
        return self.raw.error(row, self.position, f"{self._quoted(row)} {problem}")
