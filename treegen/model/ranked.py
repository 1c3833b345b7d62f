"""An ensemble in which every test has one form, `(ranks[plane] & mask) > limit`, for routing without branches.

Each input of a row is first turned into small integers, once for all trees, as in QuickScorer (Lucchese et al., 2015):

- A number becomes its rank among the thresholds of its column. It fills two *planes*, which differ only for a missing
  value: that is the lowest rank in the first, and the highest in the second.
- A category becomes a bit for each distinct test of its column, as many to a plane as fit below the sign.

A row for which a test is true takes the second child. `Model.predict` and the tables of generated C both use this form.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array, Bools, Floats, Ints
from treegen.data.column import Column
from treegen.model.ensemble import Ensemble
from treegen.model.tree import LEAF

#: A sweep numbers the leaves of a tree in a byte.
_MOST_SWEPT_LEAVES = 256
#: A sweep makes every test, many rows at a time, and a walk only those on a row's path. They cost about the same
#: where the mean number of tests in a tree, times the bytes of a rank, is this.
_MOST_SWEPT_BYTES = 140


class RankedNumbers(NamedTuple):
    """A column of numbers, and its distinct thresholds in order."""

    column: int
    limits: Floats


class RankedCategories(NamedTuple):
    """A column of categories. `bits` has a row for each of its planes, with an item for each code plus 1."""

    column: int
    first_plane: int
    bits: Array


class Tests(NamedTuple):
    """For each of some nodes, what it asks. A leaf's `limit` is one that no rank exceeds."""

    plane: Ints
    mask: Array
    limit: Array


class Sweep(NamedTuple):
    """The tests of each tree in preorder, and the values of its leaves from left to right.

    A row starts at leaf 0. A test applies to it if it is at `at_leaf`, the first leaf under that test. If the test is
    then true, the row moves on by `jump`, the leaves of the first child. After the last test it is at its own leaf.
    """

    tests: Tests
    at_leaf: Ints
    jump: Ints
    values: Floats
    #: Where each tree starts among the tests and among the values, and where the last ends.
    test_starts: Ints
    leaf_starts: Ints


class Walk(NamedTuple):
    """The nodes of each tree, its root first. A row moves to `child`, or to the node after that if the test is true.

    A leaf is its own child. `children` count from the start of their tree, and `values` is 0 for a test.
    """

    tests: Tests
    children: Ints
    values: Floats
    is_leaf: Bools
    #: Where each tree starts, and where the last ends.
    starts: Ints


@dataclass(frozen=True, eq=False)
class RankedEnsemble:
    """The planes of `numbers` come first, in pairs. `tests` has those of every node, tree after tree in preorder."""

    ensemble: Ensemble
    rank_type: np.dtype
    numbers: list[RankedNumbers]
    categories: list[RankedCategories]
    tests: Tests
    #: The second child of each node that is a test.
    second: Ints

    @property
    def n_planes(self) -> int:
        return 2 * len(self.numbers) + sum(len(each.bits) for each in self.categories)

    @cached_property
    def suits_sweep(self) -> bool:
        """Whether the trees are small enough for a sweep to be faster than a walk, given many rows."""
        trees = self.ensemble.trees
        mean_tests = self.ensemble.n_leaves / len(trees) - 1
        is_small = mean_tests * self.rank_type.itemsize <= _MOST_SWEPT_BYTES
        return is_small and max(tree.n_leaves for tree in trees) <= _MOST_SWEPT_LEAVES

    @cached_property
    def sweep(self) -> Sweep:
        is_leaf = self.ensemble.column == LEAF
        nodes = np.flatnonzero(~is_leaf)
        starts = _starts(self.ensemble)
        leaves_before = np.append(0, np.cumsum(is_leaf))
        leaf_starts = leaves_before[starts]
        return Sweep(
            tests=Tests(*(array[nodes] for array in self.tests)),
            at_leaf=leaves_before[nodes] - np.repeat(leaf_starts[:-1], np.diff(starts))[nodes],
            jump=leaves_before[self.second] - leaves_before[nodes],
            values=self._values()[is_leaf],
            test_starts=starts - leaf_starts,
            leaf_starts=leaf_starts,
        )

    @cached_property
    def walk(self) -> Walk:
        """The children of a tree's test number `k` in preorder are its nodes `2k + 1` and `2k + 2`."""
        is_leaf = self.ensemble.column == LEAF
        nodes = np.flatnonzero(~is_leaf)
        starts = _starts(self.ensemble)
        root = np.repeat(starts[:-1], np.diff(starts))
        tests_before = np.cumsum(~is_leaf) - ~is_leaf
        first_child = (1 + 2 * (tests_before - tests_before[root]))[nodes]
        place = np.zeros(len(is_leaf), np.int64)
        place[nodes + 1] = first_child
        place[self.second] = first_child + 1
        children = place.copy()
        children[nodes] = first_child
        order = np.argsort(root + place)
        return Walk(
            tests=Tests(*(array[order] for array in self.tests)),
            children=children[order],
            values=np.where(is_leaf[:, None], self._values(), 0)[order],
            is_leaf=is_leaf[order],
            starts=starts,
        )

    def _values(self) -> Floats:
        return np.concatenate([tree.value for tree in self.ensemble.trees])


def rank_ensemble(ensemble: Ensemble, floor: Callable[[Floats, Column], Floats] | None = None) -> RankedEnsemble:
    """`floor` gives the thresholds of a column in the type that the inputs have."""
    columns = ensemble.schema.columns
    thresholds = ensemble.threshold.copy()
    nodes = np.flatnonzero(ensemble.column != LEAF)
    second = _second_children(ensemble, nodes)
    by_column = nodes[np.argsort(ensemble.column[nodes], kind="stable")]
    edges = np.searchsorted(ensemble.column[by_column], ensemble.tested[1:])
    nodes_of = dict(zip(ensemble.tested.tolist(), np.split(by_column, edges), strict=False))
    for position, own in nodes_of.items():
        if floor and columns[position].is_ordered:
            thresholds[own] = floor(thresholds[own], columns[position])

    numbers = [RankedNumbers(i, np.unique(thresholds[own])) for i, own in nodes_of.items() if columns[i].is_ordered]
    most_limits = max((len(each.limits) for each in numbers), default=0)
    rank_type = np.dtype(f"i{np.min_scalar_type(most_limits).itemsize}")
    lowest, highest = np.iinfo(rank_type).min, np.iinfo(rank_type).max
    size = len(thresholds)
    tests = Tests(np.zeros(size, np.int64), np.full(size, -1, rank_type), np.full(size, highest, rank_type))
    fallback = np.concatenate([tree.fallback for tree in ensemble.trees])
    for place, (position, limits) in enumerate(numbers):
        own = nodes_of[position]
        tests.plane[own] = 2 * place + ~fallback[own + 1]
        tests.limit[own] = lowest + np.searchsorted(limits, thresholds[own])

    categories: list[RankedCategories] = []
    first_plane = 2 * len(numbers)
    listed = _listed_codes(ensemble, fallback)
    for position, own in nodes_of.items():
        if not columns[position].is_ordered:
            first_is_fallback = fallback[own + 1]
            listing = np.where(first_is_fallback, second[np.searchsorted(nodes, own)], own + 1)
            sets = list(zip(map(listed.__getitem__, listing.tolist()), first_is_fallback.tolist(), strict=True))
            bits, planes, masks = _bits(sets, len(columns[position].categories), rank_type)
            tests.plane[own] = first_plane + planes
            tests.mask[own] = masks
            tests.limit[own] = 0
            categories.append(RankedCategories(position, first_plane, bits))
            first_plane += len(bits)
    return RankedEnsemble(ensemble, rank_type, numbers, categories, tests, second)


def _starts(ensemble: Ensemble) -> Ints:
    return np.cumsum([0, *map(len, ensemble.trees)])


def _second_children(ensemble: Ensemble, tests: Ints) -> Ints:
    """Taken level by level, the nodes below the roots are the children of the tests, two for each in turn."""
    depths = np.concatenate([tree.depths for tree in ensemble.trees])
    below_roots = np.argsort(depths, kind="stable")[len(ensemble.trees) :]
    second = np.empty(len(tests), np.int64)
    second[np.argsort(depths[tests], kind="stable")] = below_roots[1::2]
    return second


def _listed_codes(ensemble: Ensemble, fallback: Bools) -> dict[int, tuple[int, ...]]:
    """The codes that lead to each child of a category test that is not its fallback."""
    return {
        start + node: tuple(codes)
        for start, tree in zip(_starts(ensemble).tolist(), ensemble.trees, strict=False)
        for node, codes in tree.members.items()
        if not fallback[start + node]
    }


def _bits(sets: list[tuple[tuple[int, ...], bool]], n_categories: int, rank_type: np.dtype) -> tuple[Array, Ints, Ints]:
    """The planes of one column, and the plane and the mask of each of its tests.

    A test is its listed codes, and whether those take the second child.
    """
    numbers = {each: number for number, each in enumerate(dict.fromkeys(sets))}
    per_plane = 8 * rank_type.itemsize - 1
    bits = np.zeros((-(-len(numbers) // per_plane), n_categories + 1), rank_type)
    for (codes, are_second), number in numbers.items():
        takes_second = np.full(n_categories + 1, not are_second)
        takes_second[np.add(codes, 1)] = are_second
        bits[number // per_plane, takes_second] |= 1 << number % per_plane
    planes, places = np.divmod([numbers[each] for each in sets], per_plane)
    return bits, planes, 1 << places
