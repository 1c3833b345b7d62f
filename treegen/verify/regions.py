"""The inputs that reach each node of a tree, and those whose answer hangs on its test."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Floats
from treegen.codegen.c.numbers import NumberType
from treegen.data.column import MISSING
from treegen.model.tree import MOST_OTHERS, Tree


class Values(NamedTuple):
    """Some values of a column: the numbers from `low` to `high`, or the categories `codes`; and perhaps `missing`."""

    low: float = math.inf
    high: float = -math.inf
    codes: frozenset[int] = frozenset()
    missing: bool = False

    def __bool__(self) -> bool:
        return self.low <= self.high or bool(self.codes) or self.missing

    def example(self, is_category: bool) -> float:
        if is_category:
            return min(self.codes, default=MISSING)
        return min(max(0.0, self.low), self.high) if self.low <= self.high else math.nan


#: A set of inputs: the values of each column that is constrained, by its position.
Region = Mapping[int, Values]


@dataclass(frozen=True)
class Decisive:
    """With the other columns in `region`, sending one of these `values` the wrong way changes the answer."""

    region: Region
    values: list[float]


class Regions:
    """Works on the values that the type `number` can hold."""

    def __init__(self, tree: Tree, number: NumberType) -> None:
        self.tree = tree
        self.number = number
        self.column: list[int] = tree.column.tolist()
        self.output: list[float] = tree.output.tolist()
        self.fallback: list[bool] = tree.fallback.tolist()
        self.members = {node: frozenset(codes) for node, codes in tree.members.items() if not self.fallback[node]}
        self.everything = {
            position: Values(codes=frozenset(range(len(column.categories))), missing=True)
            if not column.is_ordered
            else Values(-math.inf, math.inf, missing=True)
            for position, column in enumerate(tree.schema.columns)
        }
        below = np.full(len(tree), np.nan)
        above = np.full(len(tree), np.nan)
        before = np.full(len(tree), np.nan)
        for position in tree.tested.tolist():
            own = tree.column == position
            below[own] = self._floor(tree.threshold[own], position)
            before[own] = -self._next_above(-below[own], position)
            above[own] = self._next_above(tree.threshold[own], position)
        #: For each number test, the last value that passes and the first that fails, or NaN if none does.
        self.below: list[float] = below.tolist()
        self.above: list[float] = np.where(above > tree.threshold, above, np.nan).tolist()
        self.before: list[float] = before.tolist()

    def edges(self, node: int) -> list[float]:
        """The last two values that pass a number test, and the first that fails."""
        edges = (self.before[node], self.below[node], self.above[node])
        return [edge for edge in edges if not math.isnan(edge)]

    def _floor(self, values: Floats, position: int) -> Floats:
        return self.number.floor(values, self.tree.schema.columns[position])

    def _next_above(self, values: Floats, position: int) -> Floats:
        with np.errstate(over="ignore"):
            return -self._floor(-np.nextafter(values, np.inf), position)

    def is_category(self, node: int) -> bool:
        return not self.tree.schema.columns[self.column[node]].is_ordered

    def reachable(self) -> Iterator[tuple[int, Region]]:
        """Each node that some input reaches, with all such inputs."""
        pending: list[tuple[int, Region]] = [(0, {})]
        while pending:
            node, region = pending.pop()
            yield node, region
            pending += self._branches(node, region)

    def _branches(self, node: int, region: Region) -> list[tuple[int, Region]]:
        children = self.tree.children[node]
        if not children:
            return []
        position = self.column[node]
        low, high, codes, missing = region[position] if position in region else self.everything[position]
        branches: list[tuple[int, Region]] = []
        for child in children:
            if self.is_category(node):
                others = (self.members[other] for other in children if other != child)
                own = codes.difference(*others) if self.fallback[child] else codes & self.members[child]
                values = Values(codes=own, missing=missing and self.fallback[child])
            elif child == children[0]:
                values = Values(low, min(high, self.below[node]), missing=missing and self.fallback[child])
            elif math.isnan(self.above[node]):
                values = Values(missing=missing and self.fallback[child])
            else:
                values = Values(max(low, self.above[node]), high, missing=missing and self.fallback[child])
            if values:
                branches.append((child, {**region, position: values}))
        return branches

    def decisive(self, node: int, region: Region) -> Iterator[Decisive]:
        """Inputs of the `region` that show a fault in the node's test.

        They hold each category and missing value that matters, and the number that matters nearest to the threshold
        on each side. This is modified condition/decision coverage: a part of a joined condition is a node too.
        """
        position = self.column[node]
        children = self.tree.children[node]
        (fallback,) = (child for child in children if self.fallback[child])
        for child, own in self._branches(node, region):
            values = own[position]
            for other in [fallback] if child != fallback else (each for each in children if each != fallback):
                if values.missing and (found := self._disagreement(child, other, own, position, Values(missing=True))):
                    yield Decisive(found, [MISSING if self.is_category(node) else math.nan])
                if values.codes:
                    yield from self._decisive_categories(child, other, own, position)
                if values.low <= values.high:
                    yield from self._decisive_number(child, other, own, position, from_above=child == children[0])

    def _decisive_categories(self, child: int, other: int, region: Region, position: int) -> Iterator[Decisive]:
        codes = region[position].codes
        if self.fallback[child]:  # the code names none of these, and along a chain of tests they are too many
            codes = frozenset(islice(codes, MOST_OTHERS))
        while codes and (found := self._disagreement(child, other, region, position, Values(codes=codes))):
            yield Decisive(found, sorted(found[position].codes))
            codes -= found[position].codes

    def _decisive_number(
        self, child: int, other: int, region: Region, position: int, *, from_above: bool
    ) -> Iterator[Decisive]:
        """Try the edge, and failing that come ever closer to it. It is the highest value if `from_above`."""
        low, high = region[position][:2]
        edge = high if from_above else low
        nearest = self._disagreement(child, other, region, position, Values(edge, edge))
        sign = 1 if from_above else -1
        while (not nearest or edge not in nearest[position][:2]) and low <= high:
            if not (found := self._disagreement(child, other, region, position, Values(low, high))):
                break
            nearest = found
            end = found[position].high if from_above else found[position].low
            beyond = sign * float(self._next_above(np.array(sign * end), position))
            low, high = (beyond, high) if from_above else (low, beyond)
        if nearest:
            yield Decisive(nearest, [nearest[position].high if from_above else nearest[position].low])

    def _disagreement(self, one: int, other: int, region: Region, position: int, values: Values) -> Region | None:
        """A part of the `region`, with these `values` in one column, to which two subtrees give different answers."""
        children = self.tree.children
        pending: list[tuple[int, int, Region]] = [(one, other, {**region, position: values})]
        while pending:
            one, other, region = pending.pop()
            if not children[one]:
                one, other = other, one
            if children[one]:
                pending += [(child, other, part) for child, part in self._branches(one, region)]
            elif self.output[one] != self.output[other]:
                return region
        return None
