"""What the columns of a table are, apart from the values in them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

from treegen._util.arrays import Array, Floats
from treegen.data.column import Column, DerivedColumn
from treegen.data.formula import evaluate
from treegen.data.task import Classification, ProbabilityEstimation, Regression, Task, plain_costs
from treegen.data.text import Label, label_text

#: The sorted index packs a row into 26 bits and a class into 11.
MAX_ROWS = 67_000_000
MAX_CLASSES = 2_000
#: Anything larger is more likely a misread file than a table.
MAX_COLUMNS = 100_000
MAX_LINE_BYTES = 8_000_000


@dataclass(frozen=True)
class Schema:
    """The inputs, the columns that are derived from those, and the target.
    A regression target has no classes, and so no `costs` of mistakes. Rows that are
    `for_log_loss` are to have their probabilities fitted.

    The rest is what later files must be read with: the `weight` column, the user's own words for `missing`, and
    the `decimal` mark and order of `dates` to assume where a file leaves them open. The order `ymd` applies to
    `24/03/15` and `24.03.15` only with `short_year_first`.

    Of an imported model, `target_is_unnamed` says that its source had no name for the target,
    `spaces_are_underscores` that the source wrote `_` for each space in the name of a column, and `arrays_hold_codes`
    that it takes a category in an array of numbers by its position.
    """

    columns: tuple[Column, ...]
    target: str
    classes: tuple[Label, ...]
    weight: str | None = None
    case_sensitive: bool = False
    missing: tuple[str, ...] = ()
    decimal: str | None = None
    dates: str | None = None
    short_year_first: bool = False
    target_scale: int | None = None
    target_percent: str | None = None
    target_times: str | None = None
    target_missing_numbers: tuple[float, ...] = ()
    target_is_unnamed: bool = False
    spaces_are_underscores: bool = False
    arrays_hold_codes: bool = False
    costs: Floats | None = field(default=None, compare=False)
    for_log_loss: bool = False

    @cached_property
    def task(self) -> Task:
        if self.for_log_loss:
            return ProbabilityEstimation(self.classes)
        return Classification(self.classes, self.costs) if self.classes else Regression()

    def with_classes(self, classes: tuple[Label, ...]) -> "Schema":
        """The schema of rows that have further classes after its own. A mistake on those costs 1."""
        costs = None
        if self.costs is not None:
            costs = plain_costs(len(classes))
            costs[: len(self.costs), : len(self.costs)] = self.costs
        return replace(self, classes=classes, costs=costs)

    @cached_property
    def positions(self) -> Mapping[str, int]:
        """The position of each column, by its name."""
        return {column.name: position for position, column in enumerate(self.columns)}

    @cached_property
    def derived(self) -> Mapping[int, DerivedColumn]:
        """The columns that formulas give, by their positions. They come after all inputs."""
        return {position: column for position, column in enumerate(self.columns) if isinstance(column, DerivedColumn)}

    @property
    def inputs(self) -> tuple[Column, ...]:
        """The columns that callers give."""
        return self.columns[: len(self.columns) - len(self.derived)]

    def inputs_of(self, positions: Iterable[int]) -> list[int]:
        """The inputs that it takes to know these columns, in the order in which they are first needed."""
        needed = (self.derived[each].formula.operands if each in self.derived else [int(each)] for each in positions)
        return list(dict.fromkeys(chain.from_iterable(needed)))

    def with_derived(self, values: Sequence[Array], wanted: Collection[int]) -> tuple[Array, ...]:
        """The `values` of every column, with the `wanted` derived ones worked out from the inputs among them."""
        return tuple(
            evaluate(self.derived[position].formula.expression, values)
            if position in self.derived and position in wanted
            else own
            for position, own in enumerate(values)
        )

    @property
    def regression(self) -> bool:
        return not self.classes

    @property
    def counts_mistakes(self) -> bool:
        """Whether the loss of a classifier is just the weight of the wrong rows."""
        return self.costs is None and not self.for_log_loss

    @cached_property
    def class_names(self) -> list[str]:
        return [label_text(label) for label in self.classes]
