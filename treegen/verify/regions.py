"""The inputs that reach each node of a tree, and those whose answer depends on its test."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np

from treegen._util.arrays import Floats
from treegen.codegen.c.numbers import NumberType
from treegen.data.column import Column
from treegen.model.constraints import Constraint, branch_constraints
from treegen.model.tree import MOST_OTHERS, Tree

#: A set of inputs: the values of each column that is constrained, by its position. No constraint is inverted.
Region = Mapping[int, Constraint]

_ONLY_MISSING = Constraint(missing=True)


@dataclass(frozen=True)
class DecisiveInputs:
    """With the other columns in `region`, sending one of these `values` the wrong way changes the answer."""

    region: Region
    values: list[float]


class Regions:
    """Divides the inputs of a tree by its tests. Only the numbers that the type `number` can hold count."""

    def __init__(self, tree: Tree, number: NumberType) -> None:
        self.tree = tree
        self.number = number
        self.column: list[int] = tree.column.tolist()
        self.output: list[float] = tree.output.tolist()
        self.fallback: list[bool] = tree.fallback.tolist()
        self.all_values = {position: _all_values(tree.schema.columns[position]) for position in tree.tested.tolist()}

        last_passing = np.full(len(tree), np.nan)
        next_to_last = np.full(len(tree), np.nan)
        first_failing = np.full(len(tree), np.nan)
        for position in tree.tested.tolist():
            tests = tree.column == position
            last_passing[tests] = self._floor(tree.threshold[tests], position)
            next_to_last[tests] = -self._next_above(-last_passing[tests], position)
            first_failing[tests] = self._next_above(tree.threshold[tests], position)
            if missing_range := tree.schema.columns[position].missing_range:  # no number in it gets to a test
                low, high = missing_range
                below = self._floor(np.nextafter(low, -np.inf), position)
                above = self._next_above(np.array(high), position)
                last_passing[tests & (last_passing >= low) & (last_passing <= high)] = below
                first_failing[tests & (first_failing >= low) & (first_failing <= high)] = above
        first_failing = np.where(first_failing > tree.threshold, first_failing, np.nan)
        self._boundaries = np.column_stack([next_to_last, last_passing, first_failing])
        self._branch_constraints = branch_constraints(tree, last_passing, first_failing)

    def boundary_values(self, node: int) -> list[float]:
        """The last two values that pass a threshold test, and the first that fails, as far as they exist."""
        return [value for value in self._boundaries[node].tolist() if not math.isnan(value)]

    def reachable(self) -> Iterator[tuple[int, Region]]:
        """Each node that some input reaches, with all such inputs."""
        pending: list[tuple[int, Region]] = [(0, {})]
        while pending:
            node, region = pending.pop()
            yield node, region
            pending += self._split(node, region)

    def decisive(self, node: int, region: Region) -> Iterator[DecisiveInputs]:
        """Inputs of the `region` that show a fault in the node's test.

        They hold each category and missing value that matters, and the number that matters nearest to the threshold
        on each side. This is modified condition/decision coverage: a part of a joined condition is a node too.
        """
        position = self.column[node]
        missing_value = self.tree.schema.columns[position].missing
        children = self.tree.children[node]
        (fallback,) = (child for child in children if self.fallback[child])
        for child, part in self._split(node, region):
            values = part[position]
            wrong_children = [each for each in children if each != fallback] if child == fallback else [fallback]
            for wrong in wrong_children:
                if values.missing and (found := self._disagreement(child, wrong, part, position, _ONLY_MISSING)):
                    yield DecisiveInputs(found, [missing_value])
                if values.codes:
                    yield from self._decisive_categories(child, wrong, part, position)
                if values.has_numbers:
                    yield from self._decisive_number(child, wrong, part, position, highest=child == children[0])

    def _floor(self, values: Floats, position: int) -> Floats:
        if position in self.tree.schema.derived:  # a formula has more digits than its operands
            return values
        return self.number.floor(values, self.tree.schema.columns[position])

    def _next_above(self, values: Floats, position: int) -> Floats:
        with np.errstate(over="ignore"):
            return -self._floor(-np.nextafter(values, np.inf), position)

    def _split(self, node: int, region: Region) -> list[tuple[int, Region]]:
        """Each child that some input of the `region` goes to, with the part that does."""
        children = self.tree.children[node]
        if not children:
            return []
        position = self.column[node]
        values = region[position] if position in region else self.all_values[position]
        parts: list[tuple[int, Region]] = []
        for child in children:
            narrowed = values.intersection(self._branch_constraints[child])
            if not narrowed.is_empty:
                parts.append((child, {**region, position: narrowed}))
        return parts

    def _decisive_categories(self, child: int, wrong: int, region: Region, position: int) -> Iterator[DecisiveInputs]:
        """Every category that goes to `child` and for which `wrong` can give another answer."""
        codes = region[position].codes
        if self.fallback[child]:  # the code names none of these, and along a chain of tests they are too many
            codes = frozenset(islice(codes, MOST_OTHERS))
        while codes:
            found = self._disagreement(child, wrong, region, position, Constraint(codes=codes))
            if found is None:
                return
            yield DecisiveInputs(found, sorted(found[position].codes))
            codes -= found[position].codes

    def _decisive_number(
        self, child: int, wrong: int, region: Region, position: int, *, highest: bool
    ) -> Iterator[DecisiveInputs]:
        """The `highest` or else the lowest number that goes to `child` and for which `wrong` can give another answer.

        That is usually the number next to the threshold. Otherwise, each one that is found leaves only those nearer
        to the threshold to search.
        """
        remaining = Constraint(region[position].low, region[position].high)
        boundary = remaining.high if highest else remaining.low
        nearest = self._disagreement(child, wrong, region, position, Constraint(boundary, boundary))
        while remaining.has_numbers:
            if nearest is not None and boundary in (nearest[position].low, nearest[position].high):
                break
            found = self._disagreement(child, wrong, region, position, remaining)
            if found is None:
                break
            nearest = found
            if highest:
                remaining = remaining._replace(low=float(self._next_above(np.array(found[position].high), position)))
            else:
                remaining = remaining._replace(high=-float(self._next_above(np.array(-found[position].low), position)))
        if nearest is not None:
            yield DecisiveInputs(nearest, [nearest[position].high if highest else nearest[position].low])

    def _disagreement(self, one: int, other: int, region: Region, position: int, values: Constraint) -> Region | None:
        """A part of the `region`, with these `values` in one column, to which two subtrees give different answers."""
        children = self.tree.children
        pending: list[tuple[int, int, Region]] = [(one, other, {**region, position: values})]
        while pending:
            one, other, region = pending.pop()
            if not children[one]:
                one, other = other, one
            if children[one]:
                pending += [(child, other, part) for child, part in self._split(one, region)]
            elif self.output[one] != self.output[other]:
                return region
        return None


def _all_values(column: Column) -> Constraint:
    """The categories are listed, since an input has to be picked from them."""
    if column.is_ordered:
        return Constraint(low=-math.inf, high=math.inf, missing=True)
    return Constraint(codes=frozenset(range(len(column.categories))), missing=True)
