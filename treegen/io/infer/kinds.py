"""Decides what a column holds: numbers, dates, times or categories. The work is per distinct value, not per cell."""

import re
from dataclasses import replace

import numpy as np

from treegen._util.arrays import Array, Floats
from treegen._util.errors import show
from treegen.data.column import COLUMN_TYPES, CategoryColumn, Column, DateColumn, NumberColumn, TimeColumn
from treegen.data.notes import Note
from treegen.data.schema import Schema
from treegen.data.text import MISSING_WORDS, PLAIN, SHEET_ERRORS, as_number
from treegen.io.infer import dates, numbers, times
from treegen.io.infer.formats import Choice, choose_date_order, choose_decimal, choose_time_units
from treegen.io.infer.missing import MissingMarkers
from treegen.io.infer.notation import DATES, NUMBERS, TIMES, Notation, ParsedColumn
from treegen.io.infer.notes import CurrenciesMixed, NumbersHeldAsText, PercentagesAsWritten, WordsReadAsMissing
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
#: A measurement beyond what an instrument can tell, such as `<0.5` or `<LOD`. All of these count as one word.
_BEYOND_LIMIT = re.compile("[<>≤≥]")


class ColumnReader:
    """Turns the columns of one raw table into typed values, one at a time.

    `infer` chooses the kind, and the `as_` methods read a column whose kind is given. Each returns the `Column` and
    a value for every row. The attributes below record what was decided on the way; they only ever grow.
    """

    #: The notes so far, in the order in which the columns were read.
    notes: list[Note]
    #: The words that later files must take for missing: those of `--missing`, and others that were read so.
    missing: set[str]
    #: Whether a point separated thousands in any column, which later files must be read with in mind.
    point_groups_thousands: bool
    #: The orders in which dates with a year of two digits were read.
    date_orders: set[str]

    def __init__(
        self, raw: RawTable, parsing: Parsing, *, case_sensitive: bool = False, trained: Schema | None = None
    ) -> None:
        """`trained` is the schema of the model, if these are new rows for one."""
        self.raw = raw
        self.parsing = parsing
        self.case_sensitive = case_sensitive
        self.trained = trained
        self.markers = MissingMarkers(raw, parsing.missing)
        if trained:
            self.markers.words.update(trained.missing)
        self.notes = []
        self.missing = set(self.markers.words)
        self.point_groups_thousands = False
        self.date_orders = set()

    def infer(self, position: int, category_option: str = "--category") -> tuple[Column, Array]:
        """A column as the kind that its cells show. A stray word is an error, which suggests `category_option`."""
        cells = self.raw.cells[position]
        if isinstance(cells, Numbers):
            if cells.kind == "number":
                return self._number_column(position, cells.floats())
            return COLUMN_TYPES[cells.kind](self.raw.names[position]), cells.floats()

        parsed = self._parse_if_ordered(position, cells)
        if parsed is None:
            return self.as_categories(position)
        parsed.refuse_words(f"read the column with {category_option}")
        if parsed.notation is DATES:
            return self._date_column(parsed)
        if parsed.notation is TIMES:
            return self._time_column(parsed, None)
        _refuse_doubtful_numbers(parsed, category_option)
        return self._number_column(position, self._figures(parsed, may_be_thousands=True))

    def as_categories(self, position: int) -> tuple[Column, Array]:
        """A column as categories. In a file, spellings of the same word are merged."""
        texts = self.raw.cells[position].texts()
        missing = self.missing_texts(position, texts)
        if self.raw.from_file:
            vocabulary = merged_vocabulary(texts, missing, case_sensitive=self.case_sensitive)
        else:
            vocabulary = exact_vocabulary(texts, missing)
        column = CategoryColumn(
            self.raw.names[position],
            tuple(vocabulary.names),
            vocabulary.spellings,
            missing_numbers=self._numbers_met(position, texts),
        )
        return column, vocabulary.positions.astype(np.int32)[texts.codes]

    def as_numbers(self, position: int, *, words_are_missing: bool = False) -> tuple[Column, Floats]:
        """A column as numbers, with its percentages on one scale. A word is an error unless `words_are_missing`."""
        return self._number_column(position, self.numbers_as_written(position, words_are_missing=words_are_missing))

    def as_times(self, position: int) -> tuple[Column, Floats]:
        """A column of text as seconds."""
        parsed = self._parse(position, self.raw.cells[position].texts(), TIMES)
        parsed.refuse_words("empty the cell")
        return self._time_column(parsed, None)

    def numbers_as_written(
        self, position: int, *, words_are_missing: bool = False, may_be_thousands: bool = True
    ) -> Floats:
        """The figures of a column of numbers, so that `7%` is 7. Those that mean missing are still among them."""
        cells = self.raw.cells[position]
        if isinstance(cells, Numbers) and cells.kind != "date":
            return cells.floats()
        parsed = self._parse(position, cells.texts(), NUMBERS)
        if words_are_missing:
            self._record_words_as_missing(parsed)
        else:
            parsed.refuse_words("empty the cell")
        currencies = _currencies(parsed)
        if len(currencies) > 1:
            self.notes.append(CurrenciesMixed(parsed.name, tuple(currencies)))
        return self._figures(parsed, may_be_thousands=may_be_thousands)

    def days_or_seconds(self, position: int, column: Column) -> Floats:
        """The values of a model's column of dates or of times.

        A number in memory is such a value already. In a file it is an error, since it may count anything.
        """
        cells = self.raw.cells[position]
        in_memory = not self.raw.from_file
        if isinstance(cells, Numbers) and (cells.kind == column.kind or (in_memory and cells.kind == "number")):
            return cells.floats()
        texts = cells.texts()
        if in_memory and _were_integers(texts):
            return np.array([as_number(value) for value in texts.values])[texts.codes]
        parsed = self._parse(position, texts, DATES if isinstance(column, DateColumn) else TIMES)
        parsed.refuse_words("empty the cell")
        if parsed.notation is DATES:
            return self._date_column(parsed)[1]
        return self._time_column(parsed, column)[1]

    def missing_texts(self, position: int, texts: Texts) -> set[str]:
        """The tidy texts that mean missing in a column of any kind, apart from the empty one."""
        missing = self.markers.words | self.markers.spelled_numbers(position, texts.values).keys()
        return missing | SHEET_ERRORS if self.raw.from_file else missing

    def _numbers_met(self, position: int, texts: Texts) -> tuple[float, ...]:
        """The numbers that mean missing and occur in a column that does not hold numbers."""
        return tuple(sorted(set(self.markers.spelled_numbers(position, texts.values).values())))

    def _parse(self, position: int, texts: Texts, notation: Notation) -> ParsedColumn:
        return ParsedColumn.parse(
            self.raw, position, texts, notation, MISSING_WORDS | self.missing_texts(position, texts)
        )

    def _parse_if_ordered(self, position: int, texts: Texts) -> ParsedColumn | None:
        """The column as numbers or else as dates, or None if it holds categories."""
        if texts.declared:
            return None
        for notation in (NUMBERS, DATES, TIMES):
            if notation is TIMES and not times.has_times(texts.values):
                continue
            if not self._may_parse(position, texts, notation) or notation.is_ruled_out_by_sample(texts):
                continue
            parsed = self._parse(position, texts, notation)
            if not _holds_categories(parsed):
                return parsed
        return None

    def _may_parse(self, position: int, texts: Texts, notation: Notation) -> bool:
        """Text in memory is text, unless a program printed it from dates or times, or an option says how to read it.

        A source without types is an exception too.
        """
        if self.raw.from_file or notation.requested_format(self.parsing):
            return True
        missing = MISSING_WORDS | self.missing_texts(position, texts)
        present = [value for value in texts.originals or texts.values if value not in missing]
        strings = [value for value in present if isinstance(value, str)]
        if not strings:  # whole numbers in a list come as Texts, so that they keep their type
            return bool(present) or not any(texts.values)
        if notation is not NUMBERS:
            return self.raw.untyped or all(map(dates.is_iso if notation is DATES else times.is_plain, strings))
        if self.raw.untyped:
            return not any(map(numbers.is_code, strings))
        if len(strings) > _FEW_NUMBERS and all(map(PLAIN["point"].fullmatch, strings)):
            self.notes.append(NumbersHeldAsText(self.raw.names[position]))
        return False

    def _record_words_as_missing(self, parsed: ParsedColumn) -> None:
        if not parsed.words.any():
            return
        words = tuple(parsed.marked(parsed.words))
        self.missing |= set(words)
        self.notes.append(WordsReadAsMissing(parsed.name, int(parsed.texts.counts[parsed.words].sum()), words))

    def _figures(self, parsed: ParsedColumn, *, may_be_thousands: bool) -> Floats:
        choice = choose_decimal(parsed, self.parsing.decimal, may_be_thousands=may_be_thousands)
        self.point_groups_thousands |= choice.is_lasting
        return self._in_format(parsed, choice)

    def _date_column(self, parsed: ParsedColumn) -> tuple[Column, Floats]:
        choice = choose_date_order(parsed, self.parsing.dates, self.trained)
        if choice.is_lasting:
            self.date_orders.add(choice.format)
        column = DateColumn(parsed.name, missing_numbers=self._numbers_met(parsed.position, parsed.texts))
        return column, self._in_format(parsed, choice)

    def _time_column(self, parsed: ParsedColumn, trained: Column | None) -> tuple[Column, Floats]:
        choice = choose_time_units(parsed, self.parsing.times, trained)
        missing_numbers = self._numbers_met(parsed.position, parsed.texts)
        column = TimeColumn(
            parsed.name, times=choice.format if choice.is_lasting else None, missing_numbers=missing_numbers
        )
        return column, self._in_format(parsed, choice)

    def _in_format(self, parsed: ParsedColumn, choice: Choice) -> Floats:
        """The value of each cell. Errors of a spreadsheet that were met are recorded, for generated code to know."""
        if choice.note:
            self.notes.append(choice.note)
        self.missing |= SHEET_ERRORS.intersection(parsed.marked(~parsed.readable)) - MISSING_WORDS
        return parsed.values(choice.format)

    def _number_column(self, position: int, as_written: Floats) -> tuple[Column, Floats]:
        """The column for these figures, which records the scale of its percentages, and the values on that scale."""
        column = NumberColumn(self.raw.names[position], missing_numbers=self.markers.numbers(position))
        as_written = column.masked(as_written)
        has_sign = self.raw.cells[position].percentages()
        if not has_sign.any():
            return column, as_written
        requested = self.parsing.percent
        if not requested:
            self.notes.append(PercentagesAsWritten(column.name))
        scale = requested or "as-written"
        values = on_scale(self.raw, position, as_written, scale=scale, requested=requested, known=as_written[has_sign])
        return replace(column, percent=scale), column.masked(values)


def _currencies(parsed: ParsedColumn) -> dict[str, int]:
    """Each currency that a column names, with the first of its distinct values that does."""
    currencies: dict[str, int] = {}
    if numbers.currency_of(" ".join(parsed.texts.values)):
        for code in np.flatnonzero(parsed.readable).tolist():
            currency = numbers.currency_of(parsed.texts.values[code])
            if currency:
                currencies.setdefault(currency, code)
    return currencies


def _refuse_doubtful_numbers(parsed: ParsedColumn, category_option: str) -> None:
    """Stop at cells that are numbers only if the user says that the column is one of numbers."""
    remedy = f"--numeric {show(parsed.name)}"
    currencies = _currencies(parsed)
    if len(currencies) > 1:
        first, second, *_ = currencies
        raise parsed.error(
            np.arange(len(parsed.texts.values)) == currencies[second],
            f"is in {second}, but other cells are in {first}; convert them to one currency, or give {remedy} to "
            f"compare the figures as they stand, or {category_option}",
        )
    trailing_minus = parsed.readable & np.array(
        [numbers.has_trailing_minus(text.strip()) for text in parsed.texts.values]
    )
    if trailing_minus.any():
        raise parsed.error(
            trailing_minus, f"can be read two ways; give {remedy} if it is negative, or {category_option}"
        )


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
    readable = parsed.readable
    if not readable.any():
        return True

    cells = texts.counts[readable | words].sum()
    word_counts = texts.counts[words]
    if word_counts.sum() > cells / _WORDS_ARE_COMMON_ONE_IN:
        limits = sum(bool(_BEYOND_LIMIT.match(word)) for word in parsed.marked(words))
        other_words = words.sum() - limits
        enough_numbers = _FEW_NUMBERS if limits else _MANY_NUMBERS
        is_measured = readable.sum() > enough_numbers and other_words + bool(limits) <= _FEW_WORDS
        return not is_measured
    has_digit = np.array([any(map(str.isdigit, texts.values[code])) for code in np.flatnonzero(words)])
    is_deliberate = (word_counts > 1) & (has_digit | (word_counts >= cells / _WORD_IS_CATEGORY_ONE_IN))
    return bool(readable.sum() <= _FEW_NUMBERS and is_deliberate.all())
