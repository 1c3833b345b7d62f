"""What can be wrong with a table of rules: they disagree, leave inputs out, or never apply."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from treegen._util.arrays import Array, Ints
from treegen._util.errors import DataError, counted, show
from treegen.data.table import Table
from treegen.exact.ranked_tree import levelled, members_of
from treegen.exact.rule_problem import ANY, Box, Rulebook
from treegen.model.describe import alternatives

_MOST_STEPS, _MOST_GAPS = 20_000_000, 1_000
_MOST_LISTED, _MOST_VALUES, _LONGEST_LIST = 12, 6, 1_500


@dataclass(frozen=True)
class Rules:
    """A rule table by levels. `box` holds the values that it names: the inputs that it must cover."""

    table: Table
    distinct: list[Array]
    cells: Ints
    box: Box

    @classmethod
    def of(cls, table: Table) -> "Rules":
        distinct, cells = [], []
        for column, values in zip(table.schema.columns, table.values, strict=True):
            named, levels = levelled(column, values)
            if column.is_ordered and {*named} <= {0, 1}:  # a bit has both values, named or not
                named, levels = np.array([0.0, 1.0]), np.nan_to_num(values, nan=2).astype(np.int64)
            distinct.append(named)
            cells.append(np.where(levels == len(named), ANY, levels))
        return cls(table, distinct, np.stack(cells), tuple((1 << max(len(values), 1)) - 1 for values in distinct))

    def book(self, labels: Sequence[int], box: Box, *, agreeing: bool) -> Rulebook:
        """With one more label than there are rules, the last is for all that they leave."""
        cells = np.pad(self.cells, ((0, 0), (0, len(labels) - len(self.table))), constant_values=ANY)
        ordered = [column.is_ordered for column in self.table.schema.columns]
        return Rulebook(cells, labels, box, ordered, ((1 << len(self.table)) - 1) * agreeing)

    def inputs(self, box: Box) -> int:
        """How many of the inputs that the table must cover lie in a box."""
        return math.prod((levels & named).bit_count() for levels, named in zip(box, self.box, strict=True))

    def describe(self, box: Box) -> str:
        """The columns in which a box has only some of the values."""
        parts = []
        for column, values, levels, named in zip(self.table.schema.columns, self.distinct, box, self.box, strict=True):
            if levels != named:
                shown = replace(column, categories=tuple(column.show(values[level]) for level in members_of(levels)))
                parts.append(f"{column.name} = {alternatives(shown, range(len(shown.categories)), _MOST_VALUES)}")
        return f"({', '.join(parts)})" if parts else "every input"


def refuse_conflicts(rules: Rules, book: Rulebook) -> None:
    table = rules.table
    for rule, levels in enumerate(book.rules[: len(table)]):
        rivals = (1 << rule) - 1 & ~book.giving[book.labels[rule]]
        for column, level in enumerate(levels):
            rivals &= book.everything if level == ANY else book.passing(column, 1 << level)
        for rival in members_of(rivals):
            both = tuple(1 << max(*pair, 0) for pair in zip(levels, book.rules[rival], strict=True))
            one, other = (f"{table.locate(row)} gives {show(table.label_text(row))}" for row in (rival, rule))
            raise DataError(
                f"{table.origin}: {one} and {other}, but both fit {rules.describe(both)}; "
                "correct one of them, or give --first-match to let the earlier rule decide"
            )


def hidden_rules(rules: Rules, book: Rulebook) -> Iterator[str]:
    """Notes on the first few rules that lie wholly within an earlier one."""
    read_report, found = rules.table.read_report, 0
    for rule, levels in enumerate(book.rules[: len(rules.table)]):
        wider = (1 << rule) - 1
        for column, level in enumerate(levels):
            wider &= ~book.named[column] if level == ANY else book.passing(column, 1 << level)
        if wider and (found := found + 1) <= _MOST_LISTED:
            earlier = next(members_of(wider))
            yield f"{read_report.locate(rule)} never applies, since {read_report.locate(earlier)} fits first"


def gaps(rules: Rules, default: str | None) -> Iterator[str]:
    """A note on the inputs that get the default. Without a default, such inputs are an error."""
    book, found, whole = rules.book([0] * len(rules.table) + [1], rules.box, agreeing=True), list[Box](), True
    for test, (live, _), box in book.grow(book.count):
        if test is None and book.label_of(live):
            found.append(box)
        if book.steps > _MOST_STEPS / (10 if found or default is not None else 1) or len(found) > _MOST_GAPS:
            whole = False
            break
    origin, count = rules.table.origin, sum(map(rules.inputs, found))
    if not found and not whole and default is None:
        raise DataError(
            f"{origin}: the rules overlap too much to check that they cover every input; give --default LABEL"
        )
    if found:
        texts = list(map(rules.describe, sorted(found, key=rules.inputs, reverse=True)))
        shown = max(sum(length <= _LONGEST_LIST for length in accumulate(map(len, texts))), 1)
        listed = "; ".join(texts[:shown]) + " and more" * (shown < len(found) or not whole)
        amount = f"{'' if whole else 'at least '}{count:,} of {counted(rules.inputs(rules.box), 'input')}"
        if default is None:
            raise DataError(f"{origin}: no rule covers {amount}: {listed}; add rules for them, or give --default LABEL")
        yield f"no rule covers {amount}, which get the default {show(default)}: {listed}"
