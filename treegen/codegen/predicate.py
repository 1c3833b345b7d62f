"""The conditions of generated code.

Each is phrased so that a missing or unknown value fails it, and takes `else` in every language. The exception is a test
for categories that `join` has `negated`, such as `wind != strong`: those values pass it.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from treegen._util.arrays import Bools
from treegen.data.column import Column
from treegen.model.tree import Tree

#: `known` is true of any number, and `in` of a set of categories.
Relation = Literal["<=", ">", "known", "in"]
Operator = Literal["and", "or"]
#: A column, and the codes of some of its categories.
CategorySet = tuple[int, tuple[int, ...]]


class Predicate(NamedTuple):
    """A test of one column: against a `threshold`, or for the categories with these `codes`.

    Only the test for one category is ever `negated`. `x > 1` is not the opposite of `x <= 1`, since NaN fails both.
    `site` tells apart equal predicates at different places in one program.
    """

    column: int
    relation: Relation
    threshold: float
    codes: tuple[int, ...]
    site: int = 0
    negated: bool = False

    @property
    def category_set(self) -> CategorySet:
        return self.column, self.codes

    @property
    def against_lowest(self) -> str:
        """For a threshold of minus infinity, which few languages can spell: the sign to use with the lowest number."""
        return "<" if self.relation == "<=" else ">="


class Compound(NamedTuple):
    """Conditions that one operator joins."""

    operator: Operator
    parts: tuple["Predicate | Compound", ...]


Condition = Predicate | Compound


def branch_predicate(tree: Tree, node: int, child: int, site: int = 0) -> Predicate:
    """The predicate that leads from `node` to `child`."""
    column: int = tree.column.item(node)
    threshold: float = tree.threshold.item(node)
    if math.isnan(threshold):
        return Predicate(column, "in", threshold, tuple(tree.members.get(child, ())), site)
    if threshold == math.inf:
        return Predicate(column, "known", threshold, (), site)
    is_first_child = child == node + 1
    return Predicate(column, "<=" if is_first_child else ">", threshold, (), site)


def sentinels_passing(predicate: Predicate, sentinels: Sequence[float]) -> list[float]:
    """Those of the column's numbers for a missing value that would pass the predicate, and so must be ruled out."""
    match predicate.relation:
        case "<=":
            return [number for number in sentinels if number <= predicate.threshold]
        case ">":
            return [number for number in sentinels if number > predicate.threshold]
        case "known":
            return list(sentinels)
    return []


def beside_missing_range(predicate: Predicate, column: Column) -> list[Predicate]:
    """The predicates for the numbers below and above the column's `missing_range`, if some in it pass this one."""
    if not (column.missing_range and sentinels_passing(predicate, column.missing_range)):
        return []
    low, high = column.missing_range
    return [
        predicate._replace(relation="<=", threshold=math.nextafter(low, -math.inf)),
        predicate._replace(relation=">", threshold=high),
    ]


def relations_in(tree: Tree) -> set[Relation]:
    """The relations of the predicates that lead to every child but the fallbacks, for all nodes at once."""
    inner = (~tree.is_leaf).nonzero()[0]
    thresholds = tree.threshold[inner]
    compares = thresholds < math.inf
    first_is_fallback = tree.fallback[inner + 1]
    known = thresholds == math.inf
    nodes_with: dict[Relation, Bools] = {
        "<=": compares & ~first_is_fallback,
        ">": compares & first_is_fallback,
        "known": known,
        "in": ~(compares | known),
    }
    return {relation for relation, nodes in nodes_with.items() if nodes.any()}


def predicates_in(condition: Condition) -> Iterator[Predicate]:
    """The predicates of a condition, from left to right."""
    if isinstance(condition, Predicate):
        yield condition
    else:
        for part in condition.parts:
            yield from predicates_in(part)
