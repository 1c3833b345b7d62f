"""Tree alternating optimisation (TAO; Carreira-Perpiñán and Tavallali, 2018). This pass changes predictions.

Growth chose each test before its subtrees existed, so this chooses it again with them held fixed. Each row at a node
has an *advantage*: how much less loss it has in the first subtree than in the second. The *score* of a test is the
total advantage that it sends to the first. Nodes of one depth are independent, so one sweep of each column serves them
all. A node whose test does not pay for the leaves of one subtree is replaced by the other subtree.
"""

import math

import numpy as np

from treegen._util.arrays import Array, Bools, Floats, Ints
from treegen._util.jit import inline, kernel, pick
from treegen._util.threads import ThreadPool, spans
from treegen.data.table import Table
from treegen.grow.sorted_index import Columns, rank_of, row_of
from treegen.grow.thresholds import threshold_between
from treegen.model.mutable_tree import MutableTree, recounted
from treegen.model.route import descend
from treegen.model.tree import Tree

#: A table with more cells than this is worth sweeping with several threads.
_MIN_SHARED_CELLS = 100_000
#: What a new test must gain, and what listing a category costs, as a share of a leaf's cost. It keeps out noise.
_MARGIN = 0.1

#: What the sweeps know of one node.
_STATE = np.dtype(
    [
        ("total", "f8"),  # the advantage of all its rows
        # The best test so far:
        ("score", "f8"),
        ("column", "i8"),  # -1 while the present test is the best
        ("low_row", "i8"),  # rows with the values next to the threshold
        ("high_row", "i8"),
        ("flipped", "i8"),  # 1 if the values above the threshold take the first subtree
        # The sweep of the current column:
        ("missing", "f8"),  # the advantage of the rows without a value
        ("running", "f8"),  # that of the rows so far or, for categories, of the current one
        ("listed_first", "f8"),  # what listing categories for the first subtree gains
        ("listed_second", "f8"),
        ("last_entry", "i8"),  # -1 before the first
    ]
)


class Refitter:
    """Refits two-way trees to one table. Every column of `columns` must have a sorted index."""

    def __init__(self, table: Table, columns: Columns, pool: ThreadPool) -> None:
        self._table = table
        self._columns = columns
        self._pool = pool
        self._values = np.stack(table.values, dtype=np.float64)
        self._weights = table.row_weights()

    def refit(self, tree: Tree, leaf_cost: float) -> Tree:
        """One pass from the deepest tests to the root. `leaf_cost` is in units of loss."""
        leaves = self._route(tree)
        for depth in range(tree.depth - 1, -1, -1):
            refitted = self._refit_depth(tree, leaves, depth, leaf_cost)
            if refitted is not tree:
                tree = refitted
                leaves = self._route(tree)
        return recounted(tree, self._table, leaves)

    def _route(self, tree: Tree) -> Ints:
        """The leaf of each row."""
        return descend(tree, self._values, np.zeros(len(self._table), np.int64))

    def _refit_depth(self, tree: Tree, leaves: Ints, depth: int, leaf_cost: float) -> Tree:
        """The tree with the best tests at `depth`, or `tree` itself if it has them."""
        nodes = np.flatnonzero((tree.depths == depth) & ~tree.is_leaf)
        # In preorder, a node's ancestor at a depth is the latest node that is no deeper.
        ancestors = np.maximum.accumulate(np.where(tree.depths <= depth, np.arange(len(tree)), 0))
        node_of_row = ancestors[leaves]
        advantage, went_first = self._advantages(tree, leaves, node_of_row)
        margin = _MARGIN * leaf_cost
        states = _initial_states(tree, node_of_row, advantage, went_first, margin)
        states = self._sweep_columns(states, nodes, node_of_row, advantage, margin)

        # Keeping only one child saves the other's leaves, and sends all of the advantage to the first, or none.
        children = np.array([tree.children[node] for node in nodes], np.int64).reshape(-1, 2)
        score_alone = leaf_cost * tree.leaves_below[children[:, ::-1]].astype(np.float64)
        score_alone[:, 0] += states["total"][nodes]
        replaced = score_alone.max(axis=1) > states["score"][nodes]
        retested = nodes[(states["column"][nodes] >= 0) & ~replaced]
        if not len(retested) and not replaced.any():
            return tree

        edited = MutableTree.of(tree)
        for node, pair, scores in zip(nodes[replaced], children[replaced], score_alone[replaced], strict=True):
            edited.promote(pair[scores.argmax()], node)
        by_node = np.argsort(node_of_row, kind="stable")
        starts, ends = np.searchsorted(node_of_row, [retested, retested + 1], sorter=by_node)
        for node, start, end in zip(retested, starts, ends, strict=True):
            self._set_test(edited, node, states[node], by_node[start:end], advantage, margin)
        return edited.tree()

    def _advantages(self, tree: Tree, leaves: Ints, node_of_row: Ints) -> tuple[Floats, Bools]:
        """Each row's advantage at its node, which is 0 at a leaf, and whether it now takes the first subtree."""
        second_child = np.array([children[-1] if children else node for node, children in enumerate(tree.children)])
        second = second_child[node_of_row]
        went_first = leaves < second
        other_child = np.where(went_first | tree.is_leaf[node_of_row], second, node_of_row + 1)
        other_leaves = descend(tree, self._values, other_child)
        saved = self._losses(tree, other_leaves) - self._losses(tree, leaves)
        return np.where(went_first, saved, -saved), went_first

    def _losses(self, tree: Tree, leaves: Ints) -> Floats:
        return np.asarray(self._weights * tree.losses(leaves, self._table.labels))

    def _sweep_columns(self, states: Array, nodes: Ints, node_of_row: Ints, advantage: Floats, margin: float) -> Array:
        """The states after all columns, which threads share. Of equal tests the leftmost wins, as in one sweep."""
        node_or_none = np.where(advantage != 0, node_of_row, -1).astype(np.int32)
        n_threads = self._pool.size if self._values.size > _MIN_SHARED_CELLS else 1
        parts = spans(len(self._values), n_threads)
        by_thread = np.tile(states, (n_threads, 1))
        sweep = pick(_sweep, self._values.size)

        def sweep_part(thread: int) -> None:
            first, last = parts[thread]
            sweep(self._columns, first, last, node_or_none, advantage, nodes, margin, by_thread[thread])

        self._pool.run(sweep_part, range(n_threads))
        best_thread = by_thread["score"].argmax(axis=0)
        return np.asarray(by_thread[best_thread, np.arange(len(states))])

    def _set_test(
        self, tree: MutableTree, node: int, state: np.void, rows: Ints, advantage: Floats, margin: float
    ) -> None:
        """Give a node, which has these `rows`, the test that the sweeps found."""
        column = int(state["column"])
        tree.column[node] = column
        for child in tree.children[node]:
            tree.members[child] = []
        if self._columns.categorical[column]:
            self._set_categories(tree, node, rows, advantage[rows], margin)
        else:
            self._set_threshold(tree, node, rows, advantage[rows], state)

    def _set_threshold(self, tree: MutableTree, node: int, rows: Ints, advantage: Floats, state: np.void) -> None:
        column_values = self._values[tree.column[node]]
        low = float(column_values[state["low_row"]])
        high = float(column_values[state["high_row"]])
        values = column_values[rows]
        flipped = bool(state["flipped"])
        direction = np.where((values <= low) != flipped, 1, -1)
        _set_fallback(tree, node, np.isnan(values), advantage, self._weights[rows] * direction)
        tree.threshold[node] = threshold_between(low, high, tree.schema.columns[tree.column[node]].round_steps)
        if flipped:
            tree.children[node] = tree.children[node][::-1]

    def _set_categories(self, tree: MutableTree, node: int, rows: Ints, advantage: Floats, margin: float) -> None:
        """The child that is not the fallback lists the categories that gain `margin` there, or else the best one."""
        first, second = tree.children[node]
        bins = self._values[tree.column[node], rows].astype(np.int64) + 1  # missing values are in bin 0
        advantage_by_bin = np.bincount(bins, advantage)
        direction = np.sign(advantage_by_bin)[bins]
        _set_fallback(tree, node, bins == 0, advantage, self._weights[rows] * direction)
        if tree.fallback[first]:
            listing_child = second
            gains = -advantage_by_bin[1:]
        else:
            listing_child = first
            gains = advantage_by_bin[1:]
        tree.threshold[node] = math.nan
        tree.members[listing_child] = np.flatnonzero(gains >= min(margin, gains.max())).tolist()


def _initial_states(tree: Tree, node_of_row: Ints, advantage: Floats, went_first: Bools, margin: float) -> Array:
    """A state for each node, whose score is the one that a new test must beat."""
    n_listed = np.bincount(tree.parent[tree.member_node], ~tree.fallback[tree.member_node], len(tree))
    present_score = np.bincount(node_of_row, np.where(went_first, advantage, 0.0), len(tree))
    states = np.zeros(len(tree), _STATE)
    states["total"] = np.bincount(node_of_row, advantage, len(tree))
    states["score"] = present_score + margin * (1 - n_listed)
    states["column"] = -1
    return states


def _set_fallback(tree: MutableTree, node: int, is_missing: Bools, advantage: Floats, signed_weights: Floats) -> None:
    """Send missing values to the child where they do better or, if there is none, to the heavier.

    A row's signed weight is positive if the test sends it to the first child, and negative for the second.
    """
    preference = advantage[is_missing].sum()
    if preference == 0:
        preference = signed_weights[~is_missing].sum()
    first, second = tree.children[node]
    tree.fallback[first] = preference >= 0
    tree.fallback[second] = not tree.fallback[first]


@kernel
def _sweep(
    columns: Columns,
    first: int,
    last: int,
    node_of_row: Array,
    advantage: Floats,
    nodes: Ints,
    margin: float,
    states: Array,
) -> None:
    """For each of `nodes`, note any better test of columns `first:last`. A row without advantage has the node -1."""
    for column in range(first, last):
        for node in nodes:
            _start_column(states[node])
        entries = columns.sorted_index[column]
        n_known = len(entries)
        while n_known and rank_of(entries[n_known - 1]) == columns.n_distinct[column]:
            n_known -= 1
            row = row_of(entries[n_known])
            if node_of_row[row] >= 0:
                states[node_of_row[row]]["missing"] += advantage[row]
        for entry in entries[:n_known]:
            row = row_of(entry)
            if node_of_row[row] < 0:
                continue
            state = states[node_of_row[row]]
            if state["last_entry"] >= 0 and rank_of(entry) != rank_of(state["last_entry"]):
                if columns.categorical[column]:
                    _end_category(state, margin)
                else:
                    _try_threshold(state, column, entry)
            state["running"] += advantage[row]
            state["last_entry"] = entry
        if columns.categorical[column]:
            for node in nodes:
                _end_category(states[node], margin)
                _try_subset(states[node], column)


@inline
def _start_column(state: np.void) -> None:
    state["missing"] = 0.0
    state["running"] = 0.0
    state["listed_first"] = 0.0
    state["listed_second"] = 0.0
    state["last_entry"] = -1


@inline
def _end_category(state: np.void, margin: float) -> None:
    """Add up what listing the category gains, for the first subtree or for the second, if that exceeds `margin`."""
    state["listed_first"] += max(state["running"] - margin, 0.0)
    state["listed_second"] += max(-state["running"] - margin, 0.0)
    state["running"] = 0.0


@inline
def _try_subset(state: np.void, column: int) -> None:
    """Try listing categories for either subtree, while all others take the opposite one."""
    known = state["total"] - state["missing"]
    score = max(state["listed_first"], known + state["listed_second"]) + max(state["missing"], 0.0)
    if score > state["score"] and state["last_entry"] >= 0:
        state["score"] = score
        state["column"] = column


@inline
def _try_threshold(state: np.void, column: int, entry: int) -> None:
    """Try the cut before `entry`. Either the values below or, flipped, those above may take the first subtree."""
    below = state["running"]
    above = state["total"] - state["missing"] - below
    score = max(below, above) + max(state["missing"], 0.0)
    if score > state["score"]:
        state["score"] = score
        state["column"] = column
        state["flipped"] = int(above > below)
        state["low_row"] = row_of(state["last_entry"])
        state["high_row"] = row_of(entry)
