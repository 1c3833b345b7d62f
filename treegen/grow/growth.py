"""Grows a tree: decides which node is next and which thread takes it."""

import heapq
import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array
from treegen._util.jit import pick, worthwhile
from treegen._util.memory import require_memory
from treegen._util.progress import report
from treegen._util.threads import ThreadPool, cores, spans
from treegen.data.table import Table
from treegen.grow.assemble import assemble
from treegen.grow.builder import columns_to_partition, finish_node, grow_from_stack
from treegen.grow.criteria import Criterion
from treegen.grow.log import PENDING, PendingNode
from treegen.grow.params import SplitParams, make_criterion, make_split_params
from treegen.grow.partition import partition
from treegen.grow.sorted_index import UNSORTED, Columns, lay_out
from treegen.grow.splitter import choose_column, search_columns
from treegen.grow.workspace import Workspace, allocate_workspace
from treegen.model.tree import LEAF, Tree
from treegen.options import Growth

#: For a table with fewer cells, starting threads costs more than it saves.
_MIN_THREADED_CELLS = 50_000
#: A node with this many cells is worth sharing among threads, column by column.
_MIN_SHARED_CELLS = 400_000
#: The cells that a compiled kernel reads before it returns to Python, for progress reports and Ctrl-C.
_COMPILED_BATCH_CELLS = 20_000_000
#: The same for an interpreted kernel, which also returns to see whether compiling is now worthwhile.
_INTERPRETED_BATCH_CELLS = 20_000


def grow(table: Table, growth: Growth) -> Tree:
    """The greedy tree of `table`. Rows of weight zero do not count."""
    table = table.counted_rows()
    cells = len(table) * len(table.values)
    require_memory(sum(map(_least_bytes, table.values)), f"a tree on {cells:,} cells", "use fewer rows or columns")
    compiled = worthwhile(expected_steps(table, growth))
    n_threads = (growth.jobs or cores()) if compiled and cells > _MIN_THREADED_CELLS else 1
    with ThreadPool(n_threads) as pool:
        columns = lay_out(table, pool)
        grower = Grower(table, make_criterion(table, growth), make_split_params(table, growth), columns, pool)
        if growth.max_leaves is None:
            grower.grow_fully()
        else:
            grower.grow_best_first(growth.max_leaves)
    return grower.tree()


def expected_steps(table: Table, growth: Growth) -> float:
    """About how many cells growth reads."""
    depth = min(growth.max_depth or math.inf, len(table).bit_length())
    return len(table) * len(table.values) * (1 + depth)


def _least_bytes(values: Array) -> int:
    """The memory for a column, and for its sorted index or its codes."""
    return values.nbytes + (values.nbytes if values.dtype.kind == "f" else len(values))


class ChosenSplit(NamedTuple):
    """The column to test at a node, and a copy of its `BEST_SPLIT` record."""

    column: int
    record: np.void


class Grower:
    """Grows one tree, and reorders `columns` as it does. The tree does not depend on the number of threads.

    Large nodes are split by all threads together, column by column; smaller subtrees go to one thread each.
    """

    def __init__(
        self, table: Table, criterion: Criterion, params: SplitParams, columns: Columns, pool: ThreadPool
    ) -> None:
        self.root = PendingNode(start=0, end=len(table), depth=0, fallback=0)
        self._table = table
        self._criterion = criterion
        self._params = params
        self._columns = columns
        self._n_columns = len(columns.n_distinct)
        self._pool = pool
        self._workspaces = [allocate_workspace(columns, table.schema.task.width) for _ in range(pool.size)]
        self._main = self._workspaces[0]  # holds the results when threads share a node
        self._node_batches: list[Array] = []
        self._member_batches: list[Array] = []
        self._rows_in_leaves = 0

    def tree(self) -> Tree:
        """The tree, once every node is finished."""
        nodes = np.concatenate(self._node_batches)
        members = np.concatenate(self._member_batches)
        return assemble(self._table, self._columns.sorted_index[UNSORTED], nodes, members)

    def depth(self) -> int:
        """The depth of the tree, without the cost of assembling it."""
        return int(np.concatenate(self._node_batches)["depth"].max())

    def grow_fully(self) -> None:
        """Split until nothing can be split."""
        can_share = self._pool.size > 1 and self._n_columns > 1
        max_subtree_rows = max(len(self._table) / (2 * self._pool.size), _MIN_SHARED_CELLS / max(self._n_columns, 1))
        stack = [self.root]
        subtrees = []
        while stack:
            node = stack.pop()
            if can_share and node.n_rows > max_subtree_rows:
                stack += self.apply_split(node, self.find_split(node))
            else:
                subtrees.append(node)
        largest_first = deque(sorted(subtrees, key=lambda node: -node.n_rows))
        self._pool.run(lambda workspace: self._grow_subtrees(workspace, largest_first), self._workspaces)

    def _grow_subtrees(self, workspace: Workspace, queue: deque[PendingNode]) -> None:
        """One thread's work: take subtrees from the shared queue until it is empty, and grow them in batches."""
        cells = 0
        while True:
            if not workspace.log.used[PENDING]:
                try:
                    workspace.log.push(queue.popleft())
                except IndexError:
                    return
            max_cells = _COMPILED_BATCH_CELLS if worthwhile(cells) else _INTERPRETED_BATCH_CELLS
            cells = pick(grow_from_stack)(self._criterion, self._params, self._columns, workspace, max_cells)
            self._collect(workspace)

    def grow_best_first(self, max_leaves: int) -> None:
        """Always split the leaf with the highest gain, the leftmost of equals, while there are at most `max_leaves`."""
        heap: list[tuple[float, PendingNode, ChosenSplit | None]] = []
        unsearched = [self.root]
        n_leaves = 1
        while unsearched or heap:
            max_branches = max_leaves - n_leaves + 1
            self._params = self._params._replace(max_branches=min(self._params.max_branches, max_branches))
            for node in unsearched:
                split = self.find_split(node) if max_branches > 1 else None
                heapq.heappush(heap, (_priority(split), node, split))
            _, node, split = heapq.heappop(heap)
            if split is not None and split.record["n_branches"] > max_branches:
                unsearched = [node]  # its test was found when more leaves were left
            else:
                unsearched = self.apply_split(node, split)
                n_leaves += max(len(unsearched) - 1, 0)

    def find_split(self, node: PendingNode) -> ChosenSplit | None:
        """The best test at a node, or None if it is to be a leaf."""
        if node.depth >= self._params.max_depth:
            return None
        search = pick(search_columns, node.n_rows * self._n_columns)
        best_splits = self._main.best_splits
        impurities = []  # every thread finds the same

        def search_span(workspace: Workspace, first: int, last: int) -> None:
            buffers = workspace.split_buffers
            impurity, _ = search(
                self._criterion, self._params, self._columns, buffers, best_splits, node.start, node.end, first, last
            )
            impurities.append(impurity)

        self._over_columns(search_span, node, 0, self._n_columns)
        column = int(pick(choose_column)(best_splits, impurities[0], self._params.by_ratio))
        return None if column == LEAF else self.split_on(column)

    def column_gains(self) -> Array:
        """The gain of each column at the node for which `find_split` last found a test."""
        return self._main.best_splits["gain"]

    def split_on(self, column: int) -> ChosenSplit:
        """The best test of a column at the node for which `find_split` last found a test."""
        return ChosenSplit(column, self._main.best_splits[column].copy())

    def apply_split(self, node: PendingNode, split: ChosenSplit | None) -> list[PendingNode]:
        """Finish a node with this test, or as a leaf, and return its children."""
        main = self._main
        column = LEAF
        if split is not None:
            column = split.column
            self._restore(node, split)
        main.log.push(node)
        histogram = main.split_buffers.histogram
        n_branches = int(pick(finish_node)(self._columns, histogram, main.best_splits, column, main.marks, main.log))
        self._collect(main)

        def partition_span(workspace: Workspace, first: int, last: int) -> None:
            pick(partition)(self._columns, main.marks, n_branches, workspace.partition_buffers, first, last)

        if n_branches:
            last = columns_to_partition(self._columns, self._params, node.depth)
            self._over_columns(partition_span, node, UNSORTED, last)
        return main.log.take_pending()

    def _restore(self, node: PendingNode, split: ChosenSplit) -> None:
        """Put a test back in the main workspace, where later searches have overwritten it."""
        column = split.column
        best_splits = self._main.best_splits
        best_splits[column] = split.record
        if self._columns.categorical[column]:
            buffers = self._main.split_buffers
            start = node.start
            end = node.end
            pick(search_columns)(
                self._criterion, self._params, self._columns, buffers, best_splits, start, end, column, column + 1
            )

    def _over_columns(
        self, job: Callable[[Workspace, int, int], None], node: PendingNode, first: int, last: int
    ) -> None:
        """Run `job` over columns `first:last`, with a span of them for each thread if the node is large."""
        if node.n_rows * self._n_columns < _MIN_SHARED_CELLS:
            job(self._main, first, last)
            return
        parts = [(first + low, first + high) for low, high in spans(last - first, self._pool.size)]
        self._pool.run(lambda thread: job(self._workspaces[thread], *parts[thread]), range(self._pool.size))

    def _collect(self, workspace: Workspace) -> None:
        """Take the finished nodes from a thread's log, and report the share of the rows that has reached a leaf."""
        nodes, members = workspace.log.take_finished()
        self._node_batches.append(nodes)
        self._member_batches.append(members)
        sizes = nodes["end"] - nodes["start"]
        self._rows_in_leaves += int(sizes[nodes["column"] == LEAF].sum())
        report("growing", self._rows_in_leaves / len(self._table))


def _priority(split: ChosenSplit | None) -> float:
    """The key in a heap that gives leaves first, then the highest gain. It is rounded, so that equal gains tie."""
    if split is None:
        return -math.inf
    gain = float(split.record["gain"])
    return -float(f"{gain:.10e}")
