"""Chooses each test again with its subtrees held fixed (tree alternating optimisation). This changes predictions.

Growth chose a test before its subtrees existed. Now each row has a *pull*: how much better it does in the first
subtree than in the second. The best test sends the most pull to the first. Nodes of one depth are independent, so one
sweep of each column serves them all. A test that does not pay for the leaves on one side gives way to the other side.
"""

import math

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen._util.jit import inline, kernel, pick
from treegen._util.threads import ThreadPool, spans
from treegen.data.table import Table
from treegen.grow.sorted_index import Columns, level_of, row_of
from treegen.grow.thresholds import threshold_between
from treegen.model.mutable_tree import MutableTree, recounted
from treegen.model.route import descend
from treegen.model.tree import Tree

_SHARED_CELLS = 100_000
_MARGIN = 0.1  # of a leaf's price: what a new test must gain, and what it costs to list a category

#: For a node: the best test so far, and the state of the sweep. `low` and `high` are rows beside a threshold.
_STATE = np.dtype(
    [(name, "f8") for name in ("best", "total", "absent", "run", "ayes", "noes")]
    + [(name, "i8") for name in ("column", "low", "high", "flipped", "last")]
)


class Refitter:
    """Holds a table in the forms that refitting needs. Every column of `columns` must have a sorted lane."""

    def __init__(self, table: Table, columns: Columns, pool: ThreadPool) -> None:
        self.pool = pool
        self.table, self.columns, self.block = table, columns, np.stack(table.values, dtype=np.float64)
        self.weights = table.row_weights()

    def refit(self, tree: Tree, price: float) -> Tree:
        """One pass from the deepest tests to the root. `price` is that of a leaf, in units of loss."""
        leaves = descend(tree, self.block, np.zeros(len(self.table), np.int64))
        for depth in range(tree.depth - 1, -1, -1):
            tree, leaves = self._refit_level(tree, leaves, depth, price)
        return recounted(tree, self.table, leaves)

    def _refit_level(self, tree: Tree, leaves: Ints, depth: int, price: float) -> tuple[Tree, Ints]:
        at = np.maximum.accumulate(np.where(tree.depths <= depth, np.arange(len(tree)), 0))[leaves]
        second = np.array([children[-1] if children else node for node, children in enumerate(tree.children)])[at]
        went_first = leaves < second
        others = descend(tree, self.block, np.where(went_first | tree.is_leaf[at], second, at + 1))
        pull = (self._reward(tree, leaves) - self._reward(tree, others)) * np.where(went_first, 1, -1)

        state, margin = np.zeros(len(tree), _STATE), _MARGIN * price
        listed = np.bincount(tree.parent[tree.member_node], ~tree.fallback[tree.member_node], len(tree))
        state["best"] = np.bincount(at, pull * went_first, len(tree)) + margin * (1 - listed)
        state["total"], state["column"] = np.bincount(at, pull, len(tree)), -1
        nodes = np.flatnonzero((tree.depths == depth) & ~tree.is_leaf)
        state = self._swept(state, np.where(pull != 0, at, -1).astype(np.int32), pull, nodes, margin)

        sides = np.array([tree.children[node] for node in nodes], np.int64).reshape(-1, 2)
        freed = price * tree.leaves_below[sides[:, ::-1]]
        alone = freed + state["total"][nodes, None] * [1, 0]
        raised = alone.max(axis=1) > state["best"][nodes]
        changed = nodes[(state["column"][nodes] >= 0) & ~raised]
        if not len(changed) and not raised.any():
            return tree, leaves
        draft, order = MutableTree.of(tree), np.argsort(at, kind="stable")
        for node, heirs, worth in zip(nodes[raised], sides[raised], alone[raised], strict=True):
            draft.promote(heirs[worth.argmax()], node)
        for node, start, end in zip(changed, *np.searchsorted(at, [changed, changed + 1], sorter=order), strict=True):
            self._set_test(draft, node, state[node], order[start:end], pull, margin)
        tree = draft.tree()
        return tree, descend(tree, self.block, np.zeros(len(leaves), np.int64))

    def _swept(self, state: Array, at: Array, pull: Floats, nodes: Ints, margin: float) -> Array:
        """Share the columns among threads. Of equal tests the leftmost wins, as in one sweep."""
        parts = spans(len(self.block), self.pool.size if self.block.size > _SHARED_CELLS else 1)
        states, sweep = np.tile(state, (len(parts), 1)), pick(_sweep, self.block.size)
        self.pool.run(lambda i: sweep(self.columns, *parts[i], at, pull, nodes, margin, states[i]), range(len(parts)))
        return np.asarray(states[states["best"].argmax(axis=0), np.arange(len(state))])

    def _reward(self, tree: Tree, leaves: Ints) -> Floats:
        answers, labels = tree.output[leaves], self.table.labels
        return np.asarray(self.weights * (-((answers - labels) ** 2) if tree.schema.regression else answers == labels))

    def _set_test(self, draft: MutableTree, node: int, test: np.void, rows: Ints, pull: Floats, margin: float) -> None:
        column, (first, second) = int(test["column"]), draft.children[node]
        values, pull, weights = self.block[column, rows], pull[rows], self.weights[rows]
        draft.column[node], draft.members[first], draft.members[second] = column, [], []
        if categorical := self.columns.categorical[column]:
            absent = values < 0
            by_code = np.bincount(values.astype(np.int64) + 1, pull)
            side = np.sign(by_code)[values.astype(np.int64) + 1]
        else:
            absent, below = np.isnan(values), values <= self.block[column, test["low"]]
            side = np.where(below != bool(test["flipped"]), 1, -1)
        to_first = (pull[absent].sum() or (weights * side)[~absent].sum()) >= 0
        draft.fallback[first], draft.fallback[second] = to_first, not to_first
        if categorical:
            gains = by_code[1:] * (-1 if to_first else 1)
            draft.threshold[node] = math.nan
            draft.members[second if to_first else first] = np.flatnonzero(gains >= min(margin, gains.max())).tolist()
        else:
            draft.threshold[node] = threshold_between(*self.block[column, [test["low"], test["high"]]].tolist())
            draft.children[node] = [second, first] if test["flipped"] else [first, second]


@kernel
def _sweep(
    columns: Columns, first: int, last: int, at: Array, pull: Floats, nodes: Ints, margin: float, state: Array
) -> None:
    """Beat the `best` of each of `nodes` where some test can. `at` is each row's node, or -1 if it has no pull."""
    for column in range(first, last):
        for node in nodes:
            own = state[node]
            own["absent"] = own["run"] = own["ayes"] = own["noes"] = 0.0
            own["last"] = -1
        lane, known = columns.lanes[column], columns.lanes.shape[1]
        while known and level_of(lane[known - 1]) == columns.levels[column]:
            known -= 1
            if at[row_of(lane[known])] >= 0:
                state[at[row_of(lane[known])]]["absent"] += pull[row_of(lane[known])]
        for entry in lane[:known]:
            if at[row_of(entry)] < 0:
                continue
            own = state[at[row_of(entry)]]
            if own["last"] >= 0 and level_of(entry) != level_of(own["last"]):
                if columns.categorical[column]:
                    _end_category(own, margin)
                else:
                    _try_threshold(own, column, entry)
            own["run"] += pull[row_of(entry)]
            own["last"] = entry
        for node in nodes[: len(nodes) * int(columns.categorical[column])]:
            own = state[node]
            _end_category(own, margin)
            value = max(own["ayes"], own["total"] - own["absent"] + own["noes"]) + max(own["absent"], 0.0)
            if value > own["best"] and own["last"] >= 0:
                own["best"], own["column"] = value, column


@inline
def _end_category(own: np.void, margin: float) -> None:
    """Add up what listing the category gains, for the first subtree or for the second, if it pays for its place."""
    own["ayes"] += max(own["run"] - margin, 0.0)
    own["noes"] += max(-own["run"] - margin, 0.0)
    own["run"] = 0.0


@inline
def _try_threshold(own: np.void, column: int, entry: int) -> None:
    """Either the values below or, flipped, those above may take the first subtree."""
    above = own["total"] - own["absent"] - own["run"]
    value = max(own["run"], above) + max(own["absent"], 0.0)
    if value > own["best"]:
        own["best"], own["column"], own["flipped"] = value, column, int(above > own["run"])
        own["low"], own["high"] = row_of(own["last"]), row_of(entry)
