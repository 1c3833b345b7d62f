"""Growth with lookahead, by rollout (Bertsekas, Tsitsiklis and Wu, 1997).

At each node, the best tests of several columns are candidates. A rollout makes one of them and finishes its subtree
greedily, and the candidate with the cheapest subtree is kept. The cost of a subtree is its loss plus a cost for each
leaf, after the best pruning. The greedy test is always a candidate, so the tree never costs more than the greedy one.
"""

from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen._util.jit import helper, inline, kernel, pick
from treegen._util.threads import ThreadPool, spans
from treegen.data.table import Table
from treegen.grow.builder import finish_node, grow_from_stack
from treegen.grow.criteria import NO_GAIN, TIE, Criterion
from treegen.grow.growth import Grower
from treegen.grow.log import MEMBERS, NODES, PENDING, PendingNode
from treegen.grow.params import SplitParams, make_criterion, make_split_params
from treegen.grow.partition import partition
from treegen.grow.sorted_index import UNSORTED, Columns, is_coded
from treegen.grow.splitter import BEST_SPLIT, search_columns
from treegen.grow.workspace import Workspace, allocate_split_buffers, allocate_workspace
from treegen.model.tree import LEAF, Tree
from treegen.options import Growth

#: The rollouts of a node with this many cells are worth sharing among threads.
_MIN_SHARED_CELLS = 10_000
#: About how often a rollout reads each cell, for deciding whether to compile.
_READS_PER_CELL = 4


def grow_with_lookahead(
    table: Table, growth: Growth, columns: Columns, pool: ThreadPool, ccp_alpha: float, breadth: int
) -> Tree:
    """A tree that is not yet pruned. Each node has up to `breadth` candidates; with 1, growth is greedy.

    `ccp_alpha` is the cost of a leaf, as a share of the root's loss.
    """
    criterion = make_criterion(table, growth)
    params = make_split_params(table, growth)
    params = params._replace(leaf_cost=ccp_alpha * _root_loss(table, criterion, params, columns))
    if breadth <= 1:
        grower = Grower(table, criterion, params, columns, pool)
        grower.grow_fully()
        return grower.tree()

    grower = Grower(table, criterion, params._replace(every_column=True), columns, pool)
    rollouts = _Rollouts(table, criterion, params, columns, pool)
    stack = [grower.root]
    while stack:
        node = stack.pop()
        split = grower.find_split(node)
        if split is not None:
            gains = grower.column_gains()
            ranked = np.argsort(-gains, kind="stable")[:breadth]
            candidates = ranked[gains[ranked] != NO_GAIN]
            split = grower.split_on(rollouts.cheapest(node, candidates))
        stack += grower.apply_split(node, split)
    return grower.tree()


def _root_loss(table: Table, criterion: Criterion, params: SplitParams, columns: Columns) -> float:
    """The loss of a single leaf in the criterion's own units, from a search of no columns."""
    buffers = allocate_split_buffers(columns, table.schema.task.width)
    _, loss = pick(search_columns)(criterion, params, columns, buffers, np.zeros(0, BEST_SPLIT), 0, len(table), 0, 0)
    return loss


class _RolloutBuffers(NamedTuple):
    """What one thread's rollouts write to. `columns` has a sorted index of its own, to which a node is copied."""

    columns: Columns
    workspace: Workspace
    cost_by_depth: Floats


class _Rollouts:
    """Compares the candidates of a node by greedy growth with `params`. It only reads `columns`."""

    def __init__(
        self, table: Table, criterion: Criterion, params: SplitParams, columns: Columns, pool: ThreadPool
    ) -> None:
        self._criterion = criterion
        self._params = params
        self._columns = columns
        self._pool = pool
        self._buffers = [
            _RolloutBuffers(
                columns=columns._replace(sorted_index=np.empty_like(columns.sorted_index)),
                workspace=allocate_workspace(columns, table.schema.task.width, log_whole_tree=True),
                cost_by_depth=np.zeros(len(table) + 2),
            )
            for _ in range(pool.size)
        ]

    def cheapest(self, node: PendingNode, candidates: Ints) -> int:
        """The column whose subtree costs least; of equals, the first among `candidates`."""
        cells = node.n_rows * len(self._columns.n_distinct)
        roll_out = pick(_roll_out, cells * len(candidates) * _READS_PER_CELL)
        costs = np.empty(len(candidates))
        parts = spans(len(candidates), self._pool.size if cells >= _MIN_SHARED_CELLS else 1)

        def roll_out_part(thread: int) -> None:
            part = slice(*parts[thread])
            buffers = self._buffers[thread]
            roll_out(self._criterion, self._params, self._columns, buffers, node, candidates[part], costs[part])

        if len(parts) == 1:
            roll_out_part(0)
        else:
            self._pool.run(roll_out_part, range(len(parts)))
        is_cheapest = costs <= costs.min() * (1 + TIE)
        return int(candidates[np.argmax(is_cheapest)])


@kernel
def _roll_out(
    criterion: Criterion,
    params: SplitParams,
    columns: Columns,
    buffers: _RolloutBuffers,
    node: PendingNode,
    candidates: Ints,
    costs: Floats,
) -> None:
    """For each candidate column, make its best test in a copy of the node, finish that greedily, and note the cost."""
    copy = buffers.columns
    workspace = buffers.workspace
    split_buffers = workspace.split_buffers
    best_splits = workspace.best_splits
    log = workspace.log
    n_columns = len(columns.n_distinct)
    unsorted = int(np.int64(UNSORTED))  # for a constant, Numba would compile `partition` a second time
    for i, column in enumerate(candidates):
        _copy_node(columns, copy, node.start, node.end)
        root = log.pending[0]
        root["start"] = node.start
        root["end"] = node.end
        root["depth"] = node.depth
        log.used[PENDING] = 1
        log.used[NODES] = 0
        log.used[MEMBERS] = 0
        search_columns(criterion, params, copy, split_buffers, best_splits, node.start, node.end, column, column + 1)
        n_branches = finish_node(copy, split_buffers.histogram, best_splits, column, workspace.marks, log)
        partition(copy, workspace.marks, n_branches, workspace.partition_buffers, unsorted, n_columns)
        while log.used[PENDING]:
            log.used[MEMBERS] = 0  # the cost does not depend on them
            grow_from_stack(criterion, params, copy, workspace, (node.end - node.start) * n_columns)
        costs[i] = _pruned_cost(log.nodes[1 : log.used[NODES]], params.leaf_cost, buffers.cost_by_depth, node.depth)


@inline
def _copy_node(columns: Columns, copy: Columns, start: int, end: int) -> None:
    """Copy a node's range of every index that growth uses."""
    for index in range(UNSORTED, len(columns.n_distinct)):
        if index == UNSORTED or not is_coded(columns, index):
            source = columns.sorted_index[index, start:end]
            target = copy.sorted_index[index, start:end]
            for position in range(len(source)):
                target[position] = source[position]


@helper
def _pruned_cost(nodes: Array, leaf_cost: float, cost_by_depth: Floats, root_depth: int) -> float:
    """The least cost of any pruning of the subtrees under a node at `root_depth`, whose `nodes` are in preorder.

    Going backwards, `cost_by_depth` adds up siblings until their parent is reached. It is zero between uses.
    """
    for i in range(len(nodes) - 1, -1, -1):
        depth = nodes[i]["depth"]
        cost = nodes[i]["loss"] + leaf_cost
        if nodes[i]["column"] != LEAF:
            cost = min(cost, cost_by_depth[depth + 1])
            cost_by_depth[depth + 1] = 0
        cost_by_depth[depth] += cost
    total = cost_by_depth[root_depth + 1]
    cost_by_depth[root_depth + 1] = 0
    return float(total)
