"""The inputs of a tree. Each kind of column is a class."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from treegen._util.arrays import Array, Bools, Floats, Ints
from treegen.data.formula import Formula
from treegen.data.text import as_number, date_text, number_text, time_text

Kind = Literal["number", "category", "date", "time", "code", "level", "derived"]

#: The code of a category cell that is empty or unknown.
MISSING = -1

#: The category of a `CodeColumn` that a missing value has, where that is not treated as an unknown number is, and the
#: number that generated code has for it.
NAN_CATEGORY = "NaN"
NAN_NUMBER = -1

_LARGEST_FLOAT32 = 3.4e38


@dataclass(frozen=True)
class Column(ABC):
    """What a column is, apart from its values.

    A column of categories has `categories`, and `spellings` that map each other spelling seen in training to one.

    An ordered column may have the rest. `scale` is the number of steps in a unit, to which training rounded. `bits` is
    the size of an integer that holds every example. Where training met percent signs, `percent` says how it read them:
    `as-written` or as a `fraction`. Where it met times like `12:34`, `times` is `h:m` or `m:s`.

    A cell that is one of the `missing_numbers` is missing. Where an imported model takes the numbers next to such a
    one for the same, `missing_range` has the lowest and the highest of them.

    With a `direction` of 1, a higher value never lowers the predicted number, or the probability of the second class.
    With -1 it never raises that. It makes no difference to reading, and so none to comparing columns.
    """

    name: str
    categories: tuple[str, ...] = ()
    spellings: Mapping[str, str] = field(default_factory=dict)
    scale: int | None = None
    bits: int | None = None
    percent: str | None = None
    times: str | None = None
    missing_numbers: tuple[float, ...] = ()
    missing_range: tuple[float, float] | None = None
    direction: int = field(default=0, compare=False)

    #: The name of the kind, in saved models and messages.
    kind: ClassVar[Kind]
    #: Whether a test compares the column with a threshold, and not with a set of categories.
    is_ordered: ClassVar[bool]
    #: The value that stands for a missing one.
    missing: ClassVar[float]
    #: A threshold reads best as a multiple of one of these, if its values are not decimal. The first is best.
    round_steps: ClassVar[tuple[int, ...]] = ()

    @abstractmethod
    def is_missing(self, values: Array) -> Bools:
        """Which of these values are missing."""

    @abstractmethod
    def ranks(self, values: Array) -> tuple[Array, Ints]:
        """The distinct values in order, and the position of each value among them. A missing one is after the last."""

    @abstractmethod
    def show(self, value: float) -> str:
        """A value as a person would write it."""

    def show_bound(self, threshold: float) -> tuple[str, bool]:
        """A threshold as a person would write it, and whether that value passes the test."""
        return self.show(threshold), True

    @property
    def input_kind(self) -> Kind:
        """The kind of value that callers give."""
        return self.kind

    @property
    def takes_text(self) -> bool:
        """Whether callers give the name of a category, and not a number."""
        return self.input_kind == "category"

    @property
    def unit(self) -> str:
        """What generated code must say of the column's numbers, if anything."""
        return ""

    @property
    def minutes_first(self) -> bool:
        """Whether a time with one colon starts with minutes."""
        return self.times == "m:s"

    @property
    def sentinels(self) -> tuple[float, ...]:
        """The values that generated code must take for missing. Only a column of numbers has any."""
        return ()

    @property
    def missing_note(self) -> str:
        """What generated code must say of the `sentinels`, if there are any."""
        return f"{' or '.join(map(number_text, self.missing_numbers))} is missing" if self.sentinels else ""

    def masked(self, values: Array) -> Array:
        """The values, with NaN for the `sentinels`."""
        if not self.sentinels:
            return values
        floats = values.astype(np.float64, copy=False)
        if self.missing_range:
            low, high = self.missing_range
            return np.where((floats >= low) & (floats <= high), np.nan, floats)
        return np.where(np.isin(floats, self.sentinels), np.nan, floats)

    def threshold_note(self, threshold: float) -> str:
        """What a threshold means, if the number does not show it."""
        return ""

    @cached_property
    def positions(self) -> Mapping[str, int]:
        """The code of each category."""
        return {category: code for code, category in enumerate(self.categories)}

    @cached_property
    def codes(self) -> Mapping[str, int]:
        """The code of every known spelling. `true` is also `True`, which is what data frames make of it."""
        codes = dict(self.positions)
        truths = {text.title(): code for text, code in codes.items() if text.lower() in ("true", "false")}
        return truths | codes | {spelling: codes[category] for spelling, category in self.spellings.items()}

    @cached_property
    def codes_by_number(self) -> Mapping[float, int]:
        """The category that a number stands for: the one that is spelled as it prints, or else the shortest."""
        longest_first = sorted(self.codes, key=lambda text: (len(text), text), reverse=True)
        codes = {value: self.codes[text] for text in longest_first if abs(value := as_number(text)) < 2**53}
        return {value: self.codes.get(number_text(value), code) for value, code in codes.items()}


class CategoryColumn(Column):
    """Its values are positions in `categories`, or `MISSING`."""

    kind: ClassVar[Kind] = "category"
    is_ordered = False
    missing = MISSING

    def is_missing(self, values: Array) -> Bools:
        return np.equal(values, MISSING)

    def ranks(self, values: Array) -> tuple[Array, Ints]:
        count = len(self.categories)
        return np.arange(count), np.where(self.is_missing(values), count, values).astype(np.int64)

    def show(self, value: float) -> str:
        return "missing" if value == MISSING else category_text(self.categories[int(value)])


@dataclass(frozen=True)
class CodeColumn(CategoryColumn):
    """Categories that callers give as whole numbers, as LightGBM and XGBoost take them. A fraction is dropped.

    The `categories` are the numbers that some test lists, rising, and perhaps `NAN_CATEGORY` after them. Any other
    number is unknown. With `float32`, a number is first rounded to 32 bits, and all below 0 are unknown.
    """

    float32: bool = False

    kind = "code"

    @property
    def input_kind(self) -> Kind:
        return "number"

    @property
    def unit(self) -> str:
        return "category numbers, NaN if missing"

    @property
    def end(self) -> int:
        """The numbers of all categories are below this."""
        return 2**24 if self.float32 else 2**31 - 1

    @cached_property
    def numbers(self) -> tuple[int, ...]:
        """The number of each category, with `NAN_NUMBER` for NaN."""
        return tuple(NAN_NUMBER if category == NAN_CATEGORY else int(category) for category in self.categories)

    def encoded(self, values: Array) -> Ints:
        """The values of the column for the numbers that a caller gave."""
        with np.errstate(over="ignore"):
            given = values.astype(np.float32 if self.float32 else np.float64).astype(np.float64)
        is_valid = given >= 0 if self.float32 else given > -1
        whole = np.where(is_valid, np.trunc(given), np.where(np.isnan(given), NAN_NUMBER, np.nan))
        order = np.argsort(self.numbers)
        rising = np.append(np.array(self.numbers, np.float64)[order], np.nan)
        places = np.searchsorted(rising, whole)
        return np.where(rising[places] == whole, np.append(order, MISSING)[places], MISSING)


class OrderedColumn(Column):
    """Its values are float64, with NaN for a missing one."""

    is_ordered = True
    missing = math.nan

    def is_missing(self, values: Array) -> Bools:
        return np.isnan(values)

    def ranks(self, values: Array) -> tuple[Array, Ints]:
        distinct = np.unique(values[~np.isnan(values)])
        return distinct, np.searchsorted(distinct, values)


class NumberColumn(OrderedColumn):
    kind: ClassVar[Kind] = "number"

    def show(self, value: float) -> str:
        return "missing" if math.isnan(value) else number_text(value)

    @cached_property
    def sentinels(self) -> tuple[float, ...]:
        """A number such as -99.9 is also missing as a 32-bit float holds it."""
        narrow = [float(np.float32(number)) for number in self.missing_numbers if abs(number) < _LARGEST_FLOAT32]
        return tuple(sorted({*self.missing_numbers, *narrow}))

    @property
    def unit(self) -> str:
        return {"as-written": "percent, so 7% is 7", "fraction": "fractions, so 7% is 0.07"}.get(self.percent or "", "")


@dataclass(frozen=True)
class DerivedColumn(NumberColumn):
    """A number that a `formula` works out from the inputs, and that callers do not give."""

    formula: Formula = field(kw_only=True)

    kind: ClassVar[Kind] = "derived"

    @property
    def definition(self) -> str:
        return f"{self.name} = {self.formula.text}"


class DateColumn(OrderedColumn):
    """Its values are days since 1970-01-01."""

    kind = "date"

    def show(self, value: float) -> str:
        return "missing" if math.isnan(value) else date_text(value)

    @property
    def unit(self) -> str:
        return "days since 1970-01-01"

    def threshold_note(self, threshold: float) -> str:
        return date_text(threshold)


class TimeColumn(OrderedColumn):
    """Its values are seconds: since midnight for a time of day, or the length of a duration."""

    kind = "time"
    round_steps = (3_600, 1_800, 900, 300, 60, 30, 15, 5)

    def show(self, value: float) -> str:
        return "missing" if math.isnan(value) else time_text(value)

    @property
    def unit(self) -> str:
        return "seconds"

    def threshold_note(self, threshold: float) -> str:
        return time_text(threshold)


class LevelColumn(OrderedColumn):
    """Categories from the lowest to the highest. Its values are their positions, and callers give their names."""

    kind = "level"

    @property
    def input_kind(self) -> Kind:
        return "category"

    def show(self, value: float) -> str:
        """A threshold shows as the last level that passes it."""
        return "missing" if math.isnan(value) else category_text(self.categories[self.levels_up_to(value) - 1])

    def levels_up_to(self, threshold: float) -> int:
        """How many levels pass a threshold."""
        return int(min(threshold + 1, len(self.categories)))


def as_levels(codes: Array) -> Floats:
    """The values of a `LevelColumn`, from the codes of its categories."""
    return np.where(codes == MISSING, np.nan, codes)


def as_codes(values: Array) -> Ints:
    """The reverse. Values that are codes already stay so."""
    return np.nan_to_num(values, nan=MISSING).astype(np.int64)


COLUMN_TYPES: Mapping[str, type[NumberColumn | CategoryColumn | DateColumn | TimeColumn | LevelColumn]] = {
    each.kind: each for each in (NumberColumn, CategoryColumn, DateColumn, TimeColumn, CodeColumn, LevelColumn)
}


def category_text(category: str) -> str:
    """A category in a sentence, where one that is named `missing` must not pass for a missing value."""
    return '"missing"' if category == "missing" else category
