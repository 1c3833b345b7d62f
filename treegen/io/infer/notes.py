"""The notes on what cells were taken to mean. `column` is always the name of a column."""

from dataclasses import dataclass

from treegen._util.errors import counted, listing, show
from treegen.data.location import Location
from treegen.data.notes import Note
from treegen.data.read_report import LeftOut
from treegen.data.text import Label

#: A note on many cells quotes so many of them, to stay on one line.
_QUOTED_CELLS = 3


@dataclass(frozen=True)
class TotalsDropped(Note):
    rows: int
    first: Location

    def __str__(self) -> str:
        return f"took the last {counted(self.rows, 'row')}, from {self.first}, for totals, not for data"


@dataclass(frozen=True)
class SubtotalsDropped(Note):
    rows: int
    first: Location

    def __str__(self) -> str:
        return f"took {counted(self.rows, 'row')}, first on {self.first}, for totals (--skip 0 keeps every line)"


@dataclass(frozen=True)
class EmptyRowsDropped(Note):
    rows: int

    def __str__(self) -> str:
        return f"passed over {counted(self.rows, 'empty row')}"


@dataclass(frozen=True)
class UnlabelledRowsDropped(Note):
    rows: int
    first: Location

    def __str__(self) -> str:
        return f"left out {counted(self.rows, 'row')} without a label, first on {self.first}"


@dataclass(frozen=True)
class PercentagesAsWritten(Note):
    column: str

    def __str__(self) -> str:
        return f"{show(self.column)}: read percentages as written, so 7% is 7, where a workbook's cell would hold 0.07"


@dataclass(frozen=True)
class WordsReadAsMissing(Note):
    column: str
    cells: int
    words: tuple[str, ...]

    def __str__(self) -> str:
        words = listing(self.words, _QUOTED_CELLS)
        return f"{show(self.column)}: read {counted(self.cells, 'cell')} as missing: {words}"


@dataclass(frozen=True)
class NumbersHeldAsText(Note):
    column: str

    def __str__(self) -> str:
        return f"{show(self.column)}: its numbers are text, and so categories; convert them to get thresholds"


@dataclass(frozen=True)
class PointGroupsThousands(Note):
    column: str
    example: str

    def __str__(self) -> str:
        return f"{show(self.column)}: took the point in {show(self.example)} for a thousands separator"


@dataclass(frozen=True)
class YearComesLast(Note):
    column: str
    example: str

    def __str__(self) -> str:
        return f"{show(self.column)}: took the year in {show(self.example)} to come last (--dates ymd puts it first)"


@dataclass(frozen=True)
class HoursComeFirst(Note):
    column: str
    example: str

    def __str__(self) -> str:
        return f"{show(self.column)}: read {show(self.example)} as hours and minutes (--times m:s reads it otherwise)"


@dataclass(frozen=True)
class CurrenciesMixed(Note):
    column: str
    currencies: tuple[str, ...]

    def __str__(self) -> str:
        return f"{show(self.column)}: took the figures as they stand, although they are in {listing(self.currencies)}"


@dataclass(frozen=True)
class NumbersHaveUnit(Note):
    column: str
    unit: str

    def __str__(self) -> str:
        return f"{show(self.column)} is text, since its numbers end in {show(self.unit)}; remove that to get thresholds"


@dataclass(frozen=True)
class IdentifierLeftOut(Note):
    column: str
    reason: LeftOut
    repeats: bool

    def __str__(self) -> str:
        group = f"; since it repeats, --group {show(self.column)} keeps its rows together when scoring"
        return f"left out {show(self.column)}, {self.reason} (--keep uses it){group if self.repeats else ''}"


@dataclass(frozen=True)
class SpellingsMerged(Note):
    column: str
    category: str
    spellings: tuple[str, ...]

    def __str__(self) -> str:
        if any(spelling.lower() == self.category.lower() for spelling in self.spellings):
            why = "--case-sensitive keeps them apart"
        else:
            why = "they differ only in Unicode form or spaces"
        return f"{show(self.column)}: read {listing(self.spellings)} as {show(self.category)} ({why})"


@dataclass(frozen=True)
class TargetLeak(Note):
    column: str

    def __str__(self) -> str:
        return f"{show(self.column)} alone gives the target away; --ignore it if it is not known before the answer is"


@dataclass(frozen=True)
class DashesReadAsValues(Note):
    columns: tuple[str, ...]

    def __str__(self) -> str:
        return f"in {listing(self.columns)}, - or * is a value like any other; give --dont-care if it means any value"


# The rest arise only when new rows are read for an existing model.


@dataclass(frozen=True)
class RowsWeighted(Note):
    column: str

    def __str__(self) -> str:
        return f"rows are weighted by {show(self.column)}"


@dataclass(frozen=True)
class DurationsReadAsStored(Note):
    column: str

    def __str__(self) -> str:
        return f"{show(self.column)}: the model has plain numbers here, so its durations count in the file's own unit"


@dataclass(frozen=True)
class BareNumbersReadAsPercent(Note):
    column: str

    def __str__(self) -> str:
        return (
            f"{show(self.column)}: the column holds percentages, and 7 is taken for 7%, as in "
            "generated code; if 0.07 means that, give percent='fraction'"
        )


@dataclass(frozen=True)
class CategoriesRespelled(Note):
    column: str
    spellings: tuple[str, ...]

    def __str__(self) -> str:
        return (
            f"{show(self.column)}: read {listing(self.spellings)} as spelled in training; "
            "generated code knows only the spellings that training saw"
        )


@dataclass(frozen=True)
class UnknownCategories(Note):
    column: str
    cells: int
    categories: tuple[str, ...]

    def __str__(self) -> str:
        return (
            f"{show(self.column)}: treated {counted(self.cells, 'cell')} as missing, "
            f"since training never saw {listing(self.categories, _QUOTED_CELLS)}"
        )


@dataclass(frozen=True)
class UnknownClasses(Note):
    classes: tuple[Label, ...]

    def __str__(self) -> str:
        return f"training never saw the class {listing(self.classes)}, so such rows count as wrong"


@dataclass(frozen=True)
class OtherColumnIsTarget(Note):
    """An imported model has no name for its target."""

    name: str

    def __str__(self) -> str:
        return f"took {show(self.name)}, the one column that is no input, for the target"
