"""Which values of a column reach a node: the conditions along its path, merged into one for each column."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Floats
from treegen.model.tree import Tree


class Constraint(NamedTuple):
    """A set of values of one column. With the defaults it is empty.

    It holds the numbers from `low` to `high`, both included; the categories in `codes` or, if `inverted`, all but
    those; and perhaps the `missing` value. The inverted form lets a branch for "any other category" cost only as much
    as the categories that are named, however many the column has.
    """

    low: float = math.inf
    high: float = -math.inf
    codes: frozenset[int] = frozenset()
    inverted: bool = False
    missing: bool = False

    @property
    def has_numbers(self) -> bool:
        return self.low <= self.high

    @property
    def is_empty(self) -> bool:
        """An inverted set is never empty: it holds the categories that training did not see."""
        return not (self.low <= self.high or self.codes or self.inverted or self.missing)

    def intersection(self, other: "Constraint") -> "Constraint":
        """The values that are in both."""
        if self.inverted and other.inverted:
            codes = self.codes | other.codes
        elif self.inverted:
            codes = other.codes - self.codes
        elif other.inverted:
            codes = self.codes - other.codes
        else:
            codes = self.codes & other.codes
        low = max(self.low, other.low)
        high = min(self.high, other.high)
        return Constraint(low, high, codes, self.inverted and other.inverted, self.missing and other.missing)

    def count_categories(self, n_categories: int) -> int:
        """How many categories it holds, of a column that has `n_categories`."""
        return n_categories - len(self.codes) if self.inverted else len(self.codes)

    def categories(self, n_categories: int) -> list[int]:
        """The sorted codes of the categories that it holds, of a column that has `n_categories`."""
        if self.inverted:
            return [code for code in range(n_categories) if code not in self.codes]
        return sorted(self.codes)


#: Every value of a column of any kind.
UNCONSTRAINED = Constraint(low=-math.inf, high=math.inf, inverted=True, missing=True)


def branch_constraints(tree: Tree, last_passing: Floats, first_failing: Floats) -> list[Constraint]:
    """For each node, the values that its parent's test alone sends to it. The root is unconstrained.

    For each threshold test, `last_passing` is the highest number that goes to the first child, and `first_failing`
    the lowest that goes to the second, or NaN if none does. They depend on the type that holds the numbers.
    """
    branches = [UNCONSTRAINED] * len(tree)
    fallback = tree.fallback.tolist()
    tests_categories = np.isnan(tree.threshold).tolist()
    highs = last_passing.tolist()
    lows = first_failing.tolist()
    for node in np.flatnonzero(~tree.is_leaf).tolist():
        children = tree.children[node]
        if tests_categories[node]:
            named = {child: frozenset(tree.members.get(child, ())) for child in children if not fallback[child]}
            for child in children:
                if fallback[child]:
                    branches[child] = Constraint(codes=frozenset().union(*named.values()), inverted=True, missing=True)
                else:
                    branches[child] = Constraint(codes=named[child])
        else:
            first, second = children
            branches[first] = Constraint(low=-math.inf, high=highs[node], missing=fallback[first])
            if math.isnan(lows[node]):
                branches[second] = Constraint(missing=fallback[second])
            else:
                branches[second] = Constraint(low=lows[node], high=math.inf, missing=fallback[second])
    return branches


def path_constraints(tree: Tree) -> Iterator[tuple[int, int, Constraint]]:
    """Each node but the root, in preorder, with the column that its parent tests and the values of it that get there.

    Numbers are doubles, so the branch `x > t` has the next double after `t` as its `low`.
    """
    with np.errstate(over="ignore"):
        next_double = np.nextafter(tree.threshold, np.inf)
    branches = branch_constraints(tree, tree.threshold, np.where(next_double > tree.threshold, next_double, np.nan))
    parent_column = tree.column[tree.parent].tolist()
    depths = tree.depths.tolist()
    by_depth: list[dict[int, Constraint]] = [{}]  # the constraint on each column, at each node of the current path
    for node in range(1, len(tree)):
        column = parent_column[node]
        del by_depth[depths[node] :]
        at_parent = by_depth[-1]
        constraint = at_parent.get(column, UNCONSTRAINED).intersection(branches[node])
        by_depth.append(at_parent | {column: constraint})
        yield node, column, constraint
