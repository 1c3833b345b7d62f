"""What the columns of a table are, apart from the values in them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal

from treegen.data.text import as_number, number_text

Kind = Literal["number", "category", "date"]
Label = str | int | float | bool

MAX_ROWS = 67_000_000
MAX_COLUMNS = 100_000
MAX_CLASSES = 2_000
MAX_LINE_BYTES = 8_000_000

EPOCH = datetime(1970, 1, 1)
#: The code of a category cell that is empty or unknown.
MISSING = -1


@dataclass(frozen=True)
class Column:
    """An input of the tree.

    Its values are float64 with NaN for missing (a date is days since 1970-01-01) or, for a category, positions in
    `categories`. `spellings` maps each other spelling that was seen in training to its category. A `scale` is the
    number of steps in a unit to which training rounded; `bits` is the size of an integer that holds every example.
    Where training met percent signs, `percent` says how it read them: `as-written` or as a `fraction`.
    """

    name: str
    kind: Kind
    categories: tuple[str, ...] = ()
    spellings: Mapping[str, str] = field(default_factory=dict)
    scale: int | None = None
    bits: int | None = None
    percent: str | None = None

    @property
    def unit(self) -> str:
        """What generated code must say of the column's numbers, if anything."""
        if self.kind == "date":
            return "days since 1970-01-01"
        return {"as-written": "percent, so 7% is 7", "fraction": "fractions, so 7% is 0.07"}.get(self.percent or "", "")

    @cached_property
    def codes(self) -> Mapping[str, int]:
        """The code of every known spelling. `true` is also `True`, which is what data frames make of it."""
        codes = {category: code for code, category in enumerate(self.categories)}
        truths = {text.title(): code for text, code in codes.items() if text.lower() in ("true", "false")}
        return truths | codes | {spelling: codes[category] for spelling, category in self.spellings.items()}

    @cached_property
    def codes_by_number(self) -> Mapping[float, int]:
        """The category that a number stands for: the one that is spelled as it prints, or else the shortest."""
        longest_first = sorted(self.codes, key=lambda text: (len(text), text), reverse=True)
        codes = {value: self.codes[text] for text in longest_first if abs(value := as_number(text)) < 2**53}
        return {value: self.codes.get(number_text(value), code) for value, code in codes.items()}

    def show(self, value: float) -> str:
        """A value of this column as a person would write it."""
        if self.kind == "category":
            return "missing" if value == MISSING else category_text(self.categories[int(value)])
        if value != value:  # noqa: PLR0124
            return "missing"
        return date_text(value) if self.kind == "date" else number_text(value)


@dataclass(frozen=True)
class Schema:
    """The inputs and the target. A regression target has no classes.

    The rest is what later files must be read with: the `weight` column, the user's own words for `missing`, and
    the `decimal` mark and order of `dates` to assume where a file leaves them open.
    """

    columns: tuple[Column, ...]
    target: str
    classes: tuple[Label, ...]
    weight: str | None = None
    case_sensitive: bool = False
    missing: tuple[str, ...] = ()
    decimal: str | None = None
    dates: str | None = None
    target_scale: int | None = None
    target_percent: str | None = None

    @property
    def regression(self) -> bool:
        return not self.classes

    @cached_property
    def class_names(self) -> list[str]:
        return [label_text(label) for label in self.classes]


def category_text(category: str) -> str:
    """A category in a sentence, where one that is named `missing` must not pass for a missing value."""
    return '"missing"' if category == "missing" else category


def label_text(label: object) -> str:
    """A label or category as text. `3.0` is `3`, since frames turn whole numbers into floats at will."""
    return number_text(label) if isinstance(label, float) else str(label)


def date_text(days: float) -> str:
    """Days since 1970-01-01 as an ISO date, with the time unless it is midnight."""
    try:
        moment = EPOCH + timedelta(milliseconds=round(days * 86_400_000))
    except OverflowError:
        return number_text(days)
    return moment.isoformat(" ", "milliseconds").removesuffix(".000").removesuffix(" 00:00:00")
