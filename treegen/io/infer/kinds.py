"""Decides what a column holds: numbers, dates or categories. All the work is per distinct value, not per cell."""

import numpy as np

from treegen._util.arrays import Array, Floats
from treegen._util.errors import OptionError
from treegen.data.column import CategoryColumn, Column, DateColumn, NumberColumn
from treegen.data.notes import Note
from treegen.data.text import MISSING_WORDS, PLAIN, tidy
from treegen.io.infer import dates, numbers
from treegen.io.infer.notation import DATES, NUMBERS, Notation, ParsedColumn
from treegen.io.infer.notes import NumbersHeldAsText, PercentagesAsWritten, PointGroupsThousands, WordsReadAsMissing
from treegen.io.infer.percent import on_scale
from treegen.io.infer.spellings import exact_vocabulary, merged_vocabulary
from treegen.io.raw_table import Numbers, RawTable, Texts
from treegen.options import Parsing

#: So few distinct numbers serve as well as categories.
_FEW_NUMBERS = 10
#: More distinct numbers than this are measurements, even where words such as `unknown` fill many of the cells.
_MANY_NUMBERS = 20
#: Up to this many distinct words among measurements are ways to say that one is missing.
_FEW_WORDS = 3
#: Words in more than one cell of so many are too common to be slips.
_WORDS_ARE_COMMON_ONE_IN = 5
#: A word without a digit is taken for a category of its own if it fills one cell of so many.
_WORD_IS_CATEGORY_ONE_IN = 20


class ColumnReader:
    """Turns the columns of one raw table into typed values, one at a time.

    `infer` chooses the kind, and the `as_` methods read a column whose kind is given. Each returns the `Column` and
    a value for every row. The three attributes below record what was decided on the way; they only ever grow.
    """

    #: The notes so far, in the order in which the columns were read.
    notes: list[Note]
    #: The words of `--missing`, and those that `words_are_missing` has met. These hold for later columns too.
    missing: set[str]
    #: Whether a point separated thousands in any column, which later files must be read with in mind.
    point_groups_thousands: bool

    def __init__(
        self, raw: RawTable, parsing: Parsing, *, case_sensitive: bool = False, default_dates: str | None = None
    ) -> None:
        """`default_dates` is the order to assume for dates that leave it open."""
        self.raw = raw
        self.parsing = parsing
        self.case_sensitive = case_sensitive
        self.default_dates = default_dates
        self.notes = []
        self.missing = set(map(tidy, parsing.missing))
        self.point_groups_thousands = False
        for word in self.missing:
            if PLAIN["point"].fullmatch(word):
                raise OptionError(
                    f"--missing takes a word, but {word} is a number, and generated code would take it for one; "
                    "leave it out, or empty those cells"
                )

    def infer(self, position: int, category_option: str = "--category") -> tuple[Column, Array]:
        """A column as the kind that its cells show. A stray word is an error, which suggests `category_option`."""
        cells = self.raw.cells[position]
        name = self.raw.names[position]
        if isinstance(cells, Numbers):
            column = DateColumn(name) if cells.dates else NumberColumn(name)
            return column, cells.floats()

        parsed = self._parse_if_ordered(position, cells)
        if parsed is None:
            return self.as_categories(position)
        parsed.refuse_words(f"read the column with {category_option}")
        values = self._in_one_format(parsed)
        if parsed.notation is DATES:
            return DateColumn(name), values
        return self._number_column(position, values)

    def as_categories(self, position: int) -> tuple[Column, Array]:
        """A column as categories. In a file, spellings of the same word are merged."""
        texts = self.raw.cells[position].texts()
        missing = set(map(tidy, self.parsing.missing))
        if self.raw.from_file:
            vocabulary = merged_vocabulary(texts, missing, case_sensitive=self.case_sensitive)
        else:
            vocabulary = exact_vocabulary(texts, missing)
        column = CategoryColumn(self.raw.names[position], tuple(vocabulary.names), vocabulary.spellings)
        return column, vocabulary.positions.astype(np.int32)[texts.codes]

    def as_numbers(self, position: int, *, words_are_missing: bool = False) -> tuple[Column, Floats]:
        """A column as numbers, with its percentages on one scale. A word is an error unless `words_are_missing`."""
        return self._number_column(position, self.numbers_as_written(position, words_are_missing=words_are_missing))

    def numbers_as_written(self, position: int, *, words_are_missing: bool = False) -> Floats:
        """The figures of a column of numbers, so that `7%` is 7."""
        cells = self.raw.cells[position]
        if isinstance(cells, Numbers) and not cells.dates:
            return cells.floats()
        parsed = self._parse(position, cells.texts(), NUMBERS)
        if words_are_missing:
            self._record_words_as_missing(parsed)
        else:
            parsed.refuse_words("empty the cell")
        return self._in_one_format(parsed)

    def days(self, position: int) -> Floats:
        """The values of a column of dates, as days since 1970-01-01.

        A number in memory is such a count already. In a file it is an error, since it may count from any day.
        """
        cells = self.raw.cells[position]
        in_memory = not self.raw.from_file
        if isinstance(cells, Numbers) and (cells.dates or in_memory):
            return cells.floats()
        texts = cells.texts()
        parsed = self._parse(position, texts, NUMBERS if in_memory and _were_integers(texts) else DATES)
        parsed.refuse_words("empty the cell")
        return self._in_one_format(parsed)

    def _parse(self, position: int, texts: Texts, notation: Notation) -> ParsedColumn:
        return ParsedColumn.parse(self.raw, position, texts, notation, MISSING_WORDS | self.missing)

    def _parse_if_ordered(self, position: int, texts: Texts) -> ParsedColumn | None:
        """The column as numbers or else as dates, or None if it holds categories."""
        if texts.declared:
            return None
        for notation in (NUMBERS, DATES):
            if not self._may_parse(position, texts, notation) or notation.is_ruled_out_by_sample(texts):
                continue
            parsed = self._parse(position, texts, notation)
            if not _holds_categories(parsed):
                return parsed
        return None

    def _may_parse(self, position: int, texts: Texts, notation: Notation) -> bool:
        """Text in memory is text, unless it is ISO dates, an option says how to read it, or the source has no types."""
        if self.raw.from_file or notation.requested_format(self.parsing):
            return True
        missing = MISSING_WORDS | self.missing
        present = [value for value in texts.originals or texts.values if value not in missing]
        strings = [value for value in present if isinstance(value, str)]
        if not strings:  # whole numbers in a list come as Texts, so that they keep their type
            return bool(present) or not any(texts.values)
        if notation is DATES:
            return self.raw.untyped or all(map(dates.is_iso, strings))
        if self.raw.untyped:
            return not any(map(numbers.is_code, strings))
        if len(strings) > _FEW_NUMBERS and all(map(PLAIN["point"].fullmatch, strings)):
            self.notes.append(NumbersHeldAsText(self.raw.names[position]))
        return False

    def _record_words_as_missing(self, parsed: ParsedColumn) -> None:
        if not parsed.words.any():
            return
        words = tuple(tidy(parsed.texts.values[code]) for code in np.flatnonzero(parsed.words))
        cells = int(parsed.texts.counts[parsed.words].sum())
        self.missing |= set(words)
        self.notes.append(WordsReadAsMissing(self.raw.names[parsed.position], cells, words))

    def _in_one_format(self, parsed: ParsedColumn) -> Floats:
        """The value of each cell, in the one format that is chosen for the column."""
        chosen = parsed.choose_format(parsed.notation.requested_format(self.parsing), self.default_dates)
        if chosen == "comma":
            with_point = next((text for text in parsed.texts.values if "." in text), None)
            if with_point is not None:
                self.point_groups_thousands = True
                self.notes.append(PointGroupsThousands(self.raw.names[parsed.position], tidy(with_point)))
        return parsed.values(chosen)

    def _number_column(self, position: int, as_written: Floats) -> tuple[Column, Floats]:
        """The column for these figures, which records the scale of its percentages, and the values on that scale."""
        name = self.raw.names[position]
        has_sign = self.raw.cells[position].percentages()
        if not has_sign.any():
            return NumberColumn(name), as_written
        requested = self.parsing.percent
        if not requested:
            self.notes.append(PercentagesAsWritten(name))
        scale = requested or "as-written"
        values = on_scale(self.raw, position, as_written, scale=scale, requested=requested, known=as_written[has_sign])
        return NumberColumn(name, percent=scale), values


def _were_integers(texts: Texts) -> bool:
    """Whether the source held each value that is not empty as a Python integer."""
    if not texts.originals:
        return False
    return all(type(value) is int or value == "" for value in texts.originals)


def _holds_categories(parsed: ParsedColumn) -> bool:
    """Tell a column that mixes digits and words on purpose (2, 3, 4, 5more) from numbers with a stray word."""
    texts = parsed.texts
    words = parsed.words
    if not words.any():
        return False
    readable = ~np.isnan(parsed.readings).all(axis=1)
    if not readable.any():
        return True

    cells = texts.counts[readable | words].sum()
    word_counts = texts.counts[words]
    if word_counts.sum() > cells / _WORDS_ARE_COMMON_ONE_IN:
        is_measured = readable.sum() > _MANY_NUMBERS and words.sum() <= _FEW_WORDS
        return not is_measured
    has_digit = np.array([any(map(str.isdigit, texts.values[code])) for code in np.flatnonzero(words)])
    is_deliberate = (word_counts > 1) & (has_digit | (word_counts >= cells / _WORD_IS_CATEGORY_ONE_IN))
    return bool(readable.sum() <= _FEW_NUMBERS and is_deliberate.all())
