"""What the options say that each column is for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from treegen._util.errors import OptionError, show
from treegen.data.column_finder import ColumnFinder
from treegen.data.read_report import LeftOut
from treegen.io.infer.derived import derived_names
from treegen.io.infer.levels import parse_orders
from treegen.io.infer.rule_cells import is_remark_name
from treegen.options import Reading, flag

#: Pairs of options that must not name the same column.
_EXCLUSIVE = (
    ("target", "weight"),
    ("target", "ignore"),
    ("target", "group"),
    ("target", "order"),
    ("category", "numeric"),
    ("order", "numeric"),
    ("order", "category"),
)
#: The options that may name a derived column. Those count on from the last of the source.
_FOR_DERIVED = ("ignore", "only", "keep")


@dataclass(frozen=True)
class Roles:
    """The positions of the columns that the options of these names pick out. There is always a target."""

    target: int
    weight: int | None
    group: int | None
    ignore: set[int]
    only: set[int]
    keep: set[int]
    category: set[int]
    numeric: set[int]
    #: The levels that `--order` gives a column. It is among those of `category` too.
    order: dict[int, list[str]]

    @classmethod
    def resolve(cls, origin: str, names: Sequence[str], reading: Reading, *, rules: bool) -> Self:
        """Find the named columns among `names`. An unknown name, or a column with two exclusive roles, is an error."""
        if reading.derive and rules:
            raise OptionError("the tree for rules honours each of them exactly; leave out --derive")
        finder = ColumnFinder(origin, names)
        with_derived = ColumnFinder(origin, [*names, *derived_names(reading.derive)])
        found = {
            option: {
                (with_derived if option in _FOR_DERIVED else finder).column(name, f"for {flag(option)}")
                for name in given
            }
            for option, given in named_columns(reading).items()
        }
        orders = parse_orders(finder, reading.order)
        if orders and rules:
            raise OptionError("rules name their values one by one, whatever the order; leave out --order")
        found["order"] = set(orders)
        if not found["target"]:
            found["target"] = {_default_target(names, rules=rules)}

        for one, other in _EXCLUSIVE:
            both = found[one] & found[other]
            if both:
                role = flag(one)
                if one == "target" and not reading.target:
                    role += " (the last column, unless --target names another)"
                raise OptionError(f"{show(names[both.pop()])} cannot be both {role} and {flag(other)}")

        return cls(
            target=min(found["target"]),
            weight=min(found["weight"], default=None),
            group=min(found["group"], default=None),
            ignore=found["ignore"],
            only=found["only"],
            keep=found["keep"],
            category=found["category"] | found["order"],
            numeric=found["numeric"],
            order=orders,
        )

    @property
    def implied_task(self) -> str | None:
        """The task that follows from naming the target in `--category` or `--numeric`."""
        if self.target in self.category:
            return "classify"
        if self.target in self.numeric:
            return "regress"
        return None

    def is_requested(self, position: int) -> bool:
        """Whether the user asked for this column as an input."""
        return position in self.keep or position in self.only

    def left_out(self, position: int) -> LeftOut | None:
        """Why the options leave out a column other than the target, if they do."""
        if position == self.weight:
            return LeftOut.WEIGHT
        if position in self.ignore:
            return LeftOut.IGNORED
        if self.is_requested(position):
            return None
        if position == self.group:
            return LeftOut.GROUP
        if self.only:
            return LeftOut.NOT_IN_ONLY
        return None


def named_columns(reading: Reading) -> dict[str, tuple[str, ...]]:
    """The columns that each option names, as the user wrote them."""
    return {
        "target": _at_most_one(reading.target),
        "weight": _at_most_one(reading.weight),
        "group": _at_most_one(reading.group),
        "ignore": reading.ignore,
        "only": reading.only,
        "keep": reading.keep,
        "category": reading.category,
        "numeric": reading.numeric,
    }


def _at_most_one(name: str | None) -> tuple[str, ...]:
    return () if name is None else (name,)


def _default_target(names: Sequence[str], *, rules: bool) -> int:
    """The last column or, in a table of rules, the last that is not a remark."""
    last = len(names) - 1
    if not rules:
        return last
    return max((position for position, name in enumerate(names) if not is_remark_name(name)), default=last)
