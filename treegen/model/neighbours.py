"""The pairs of leaves between which a row passes when one of its numbers rises."""

import math

import numpy as np

from treegen._util.arrays import Bools, Ints
from treegen._util.errors import DataError
from treegen._util.memory import require_memory
from treegen.model.constraints import Constraint, path_constraints
from treegen.model.tree import Tree

#: More pairs than this take too long to put in order.
_MOST_PAIRS = 10_000_000
#: The bit of a missing value in a set of categories, and every bit.
_MISSING_BIT = 1
_ALL_BITS = -1


class _Boxes:
    """The inputs that reach each node. For each tested column, those are numbers from `low` to `high`, and `bits`."""

    def __init__(self, tree: Tree) -> None:
        shape = (len(tree.tested), len(tree))
        require_memory(24 * math.prod(shape), f"ordering {tree.n_leaves:,} leaves", "give -O or --max-leaves")
        #: For each node but the root, the row of these arrays for the column that its parent tests.
        self.place = np.searchsorted(tree.tested, tree.column[tree.parent])
        is_ordered = np.array([[tree.schema.columns[column].is_ordered] for column in tree.tested])
        self.low = np.tile(np.where(is_ordered, -np.inf, np.inf), len(tree))
        self.high = -self.low
        self.bits = np.tile(np.where(is_ordered, _MISSING_BIT, _ALL_BITS), len(tree)).astype(object)
        self.is_reachable = np.ones(len(tree), np.bool_)
        ends = tree.subtree_ends.tolist()
        for node, position, constraint in path_constraints(tree):
            below = self.place[node], slice(node, ends[node])
            self.low[below] = constraint.low
            self.high[below] = constraint.high
            self.bits[below] = _bits(constraint, tree.schema.columns[position].is_ordered)
            if constraint.is_empty:
                self.is_reachable[node : ends[node]] = False

    def overlap(self, places: Ints, nodes: Ints, others: Ints) -> Bools:
        """Whether each of two nodes has a value in common with the other, in the column at this place."""
        low = np.maximum(self.low[places, nodes], self.low[places, others])
        shared = low <= np.minimum(self.high[places, nodes], self.high[places, others])
        rest = np.flatnonzero(~shared)
        shared[rest] = self.bits[places[rest], nodes[rest]] & self.bits[places[rest], others[rest]] != 0
        return np.asarray(shared)

    def meet(self, places: Ints, below: Ints, above: Ints) -> Bools:
        """Whether the numbers of one node end just where those of the other begin."""
        high = self.high[places, below]
        low = self.low[places, above]
        with np.errstate(over="ignore"):
            are_next = np.nextafter(high, np.inf) == low
        return np.asarray(are_next & (self.low[places, below] <= high) & (low <= self.high[places, above]))


def _bits(constraint: Constraint, is_ordered: bool) -> int:
    listed = sum(2 << code for code in constraint.codes)
    if constraint.inverted and not is_ordered:
        return ~listed
    return listed | constraint.missing


def neighbouring_leaves(tree: Tree, tests: Ints) -> tuple[Ints, Ints, Ints]:
    """Each two leaves that meet at the threshold of one of these nodes, the one below it first, and that node.

    Both sides of each test are descended together, for as long as they have inputs that differ only in its column.
    """
    boxes = _Boxes(tree)
    ends = tree.subtree_ends
    by_parent = np.argsort(tree.parent, kind="stable")
    first_child = np.searchsorted(tree.parent[by_parent], np.arange(len(tree) + 1))
    tests = tests[boxes.is_reachable[tests]]
    pairs = np.stack([tests + 1, ends[tests + 1], tests])
    pairs = pairs[:, boxes.meet(boxes.place[tests + 1], pairs[0], pairs[1])]
    found = [pairs[:, :0]]
    count = 0
    while pairs.size:
        is_done = tree.is_leaf[pairs[:2]].all(axis=0)
        found.append(pairs[:, is_done])
        count += found[-1].shape[1]
        if count + pairs.shape[1] > _MOST_PAIRS:
            raise DataError(
                f"a tree of {tree.n_leaves:,} leaves is too large to hold to --increasing or --decreasing; "
                "give -O, --min-leaf or --max-leaves"
            )
        pairs = pairs[:, ~is_done]

        # The larger subtree of each pair gives way to each of its children.
        side = tree.leaves_below[pairs[:2]].argmax(axis=0)
        parents = np.choose(side, pairs[:2])
        sizes = first_child[parents + 1] - first_child[parents]
        children = by_parent[np.repeat(first_child[parents + 1] - np.cumsum(sizes), sizes) + np.arange(sizes.sum())]
        pairs = np.repeat(pairs, sizes, axis=1)
        pairs[np.repeat(side, sizes), np.arange(len(children))] = children

        below, above, test = pairs
        places = boxes.place[children]
        is_along = places == boxes.place[test + 1]
        pairs = pairs[:, np.where(is_along, boxes.meet(places, below, above), boxes.overlap(places, below, above))]
    below, above, test = np.concatenate(found, axis=1)
    return below, above, test
