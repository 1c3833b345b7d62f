"""Grows a tree: decides which node is next and which thread takes it."""

import heapq
import math
from collections import deque
from collections.abc import Callable

import numpy as np

from treegen._util.arrays import Array
from treegen._util.jit import pick, worthwhile
from treegen._util.memory import require_memory
from treegen._util.progress import report
from treegen._util.threads import ThreadPool, cores, spans
from treegen.data.table import Table
from treegen.grow import builder
from treegen.grow.assemble import assemble
from treegen.grow.builder import TASKS
from treegen.grow.partition import partition
from treegen.grow.sorted_index import PLAIN, Columns, lay_out
from treegen.grow.splitter import choose, search
from treegen.grow.workspace import Task, Workspace, goal_for, rules_for
from treegen.model.tree import Tree
from treegen.options import Growth

_THREADED_CELLS = 50_000  # below this, starting threads costs more than it saves
_SHARED_CELLS = 400_000  # a node this large is worth handing out column by column
_BUDGETS = {False: 20_000, True: 20_000_000}  # cells between returns to Python, uncompiled and compiled


def grow(table: Table, growth: Growth) -> Tree:
    """The greedy tree of `table`. Rows of weight zero do not count."""
    table = table.counted_rows()
    cells = len(table) * len(table.values)
    require_memory(sum(map(_least_bytes, table.values)), f"a tree on {cells:,} cells", "use fewer rows or columns")
    fast = worthwhile(expected_steps(table, growth))
    with ThreadPool((growth.jobs or cores()) if fast and cells > _THREADED_CELLS else 1) as pool:
        grower = Grower(table, growth, lay_out(table, pool), pool)
        if growth.max_leaves is None:
            grower.grow_fully()
        else:
            grower.grow_best_first(growth.max_leaves)
    return grower.tree()


def expected_steps(table: Table, growth: Growth) -> float:
    """About how many cells growth reads."""
    return len(table) * len(table.values) * (1 + min(growth.max_depth or math.inf, len(table).bit_length()))


def _least_bytes(values: Array) -> int:
    """A column, and its sorted lane or its codes."""
    return values.nbytes + (values.nbytes if values.dtype.kind == "f" else len(values))


class Grower:
    """Large nodes are split by all threads together, column by column; smaller subtrees go to one thread each."""

    def __init__(self, table: Table, growth: Growth, columns: Columns, pool: ThreadPool) -> None:
        self.table, self.columns, self.pool = table, columns, pool
        self.goal, self.rules = goal_for(table, growth), rules_for(table, growth)
        self.shops = [Workspace.for_columns(columns, len(table.schema.classes)) for _ in range(pool.size)]
        self.width = len(columns.levels)
        self.root: Task = (0, len(table), 0, 0)
        self.settled = 0

    def nodes(self) -> Array:
        return np.concatenate([part for shop in self.shops for part in shop.nodes])

    def tree(self) -> Tree:
        members = np.concatenate([part for shop in self.shops for part in shop.members])
        return assemble(self.table, self.columns.lanes[PLAIN], self.nodes(), members)

    def grow_fully(self) -> None:
        """Split until nothing can be split."""
        large, small = [self.root], []
        limit = max(len(self.table) / (2 * self.pool.size), _SHARED_CELLS / max(self.width, 1))
        while large:
            task = large.pop()
            if min(self.pool.size, self.width) > 1 and task[1] - task[0] > limit:
                large += self.split(task, *self.examine(task))
            else:
                small.append(task)
        queue = deque(sorted(small, key=lambda task: task[0] - task[1]))
        self.pool.run(lambda shop: self._work_off(shop, queue), self.shops)

    def _work_off(self, shop: Workspace, queue: deque[Task]) -> None:
        """Grow subtrees from the queue, largest first. Frequent returns allow for progress reports and Ctrl-C."""
        cells = 0
        while True:
            if not shop.log.filled[TASKS]:
                try:
                    shop.push(queue.popleft())
                except IndexError:
                    return
            budget = _BUDGETS[worthwhile(cells)]
            cells = pick(builder.grow)(
                self.goal,
                self.rules,
                self.columns,
                shop.desk,
                shop.found,
                shop.marks,
                shop.spill,
                shop.log,
                budget,
            )
            self._drain(shop)

    def grow_best_first(self, max_leaves: int) -> None:
        """Always split the leaf with the highest gain, the leftmost of equals, while the leaves stay within bounds."""
        waiting: list[tuple[float, Task, int, Array]] = []
        leaves, fresh = 1, [self.root]
        while fresh or waiting:
            room = max_leaves - leaves + 1
            self.rules = self.rules._replace(most_branches=min(self.rules.most_branches, room))
            for task in fresh:
                column, best = self.examine(task) if room > 1 else (-1, self.shops[0].found[:0])
                gain = float(best["gain"][0]) if column >= 0 else math.inf
                heapq.heappush(waiting, (-float(f"{gain:.10e}"), task, column, best))  # rounded, so that ties tie
            _, task, column, best = heapq.heappop(waiting)
            if column >= 0 and best["branches"][0] > room:
                fresh = [task]
            else:
                fresh = self.split(task, column, best)
                leaves += max(len(fresh) - 1, 0)

    def examine(self, task: Task) -> tuple[int, Array]:
        """The column to test at a node, or -1, and its entry of `BEST_SPLIT`."""
        start, end, depth, _ = task
        found = self.shops[0].found
        if depth >= self.rules.max_depth:
            return -1, found[:0]
        run, mixtures = pick(search, (end - start) * self.width), []

        def search_span(shop: Workspace, first: int, last: int) -> None:
            mixtures.append(run(self.goal, self.rules, self.columns, shop.desk, found, start, end, first, last)[0])

        self._share(search_span, task, 0, self.width)
        column = int(pick(choose)(found, mixtures[0], self.rules.by_ratio))
        return column, found[column : column + 1].copy()

    def split(self, task: Task, column: int, best: Array) -> list[Task]:
        """Make the test that `examine` found, or a leaf, and return the children."""
        lead = self.shops[0]
        lead.found[column : column + 1] = best
        lead.push(task)
        if column >= 0 and self.columns.categorical[column]:
            pick(search)(self.goal, self.rules, self.columns, lead.desk, lead.found, *task[:2], column, column + 1)
        branches = int(pick(builder.settle)(self.columns, lead.desk.groups, lead.found, column, lead.marks, lead.log))
        self._drain(lead)
        run = pick(partition)

        def partition_span(shop: Workspace, first: int, last: int) -> None:
            run(self.columns, lead.marks, branches, shop.spill, shop.desk.groups.trial, first, last)

        if branches:
            self._share(partition_span, task, PLAIN, self.width * (task[2] + 1 < self.rules.max_depth))
        return lead.take_tasks()

    def _share(self, job: Callable[[Workspace, int, int], None], task: Task, first: int, last: int) -> None:
        """Run `job` over columns `first:last`, on all threads if the node is large."""
        if (task[1] - task[0]) * self.width < _SHARED_CELLS:
            job(self.shops[0], first, last)
        else:
            shares = [(first + low, first + high) for low, high in spans(last - first, self.pool.size)]
            self.pool.run(lambda i: job(self.shops[i], *shares[i]), range(self.pool.size))

    def _drain(self, shop: Workspace) -> None:
        self.settled += shop.drain()
        report("growing", self.settled / len(self.table))
