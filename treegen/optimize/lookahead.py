"""Growth that looks ahead: at each node it finishes several candidate tests greedily, and keeps the cheapest.

The cost of a subtree is its loss plus a price for each leaf, after the best pruning.
"""

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen._util.jit import helper, kernel, pick
from treegen._util.threads import ThreadPool, spans
from treegen.data.table import Table
from treegen.grow.builder import MEMBERS, NODE, NODES, TASKS, Log, grow, settle
from treegen.grow.criteria import NO_GAIN, TIE, Criterion
from treegen.grow.growth import Grower
from treegen.grow.partition import Marks, partition
from treegen.grow.sorted_index import PLAIN, Columns, is_counted
from treegen.grow.splitter import SplitBuffers, SplitParams, search
from treegen.grow.workspace import Task, Workspace
from treegen.model.tree import Tree
from treegen.options import Growth

_SHARED_CELLS = 10_000  # from here on, the candidates of a node are worth sharing among threads


def grow_with_lookahead(
    table: Table, growth: Growth, columns: Columns, pool: ThreadPool, price: float, breadth: int
) -> Tree:
    """A tree that is not yet pruned. A leaf's `price` is a share of the root's loss; a node tries `breadth` columns."""
    grower = _Foresighted(table, growth, columns, pool)
    lead = grower.shops[0]
    _, loss = pick(search)(grower.goal, grower.rules, columns, lead.desk, lead.found, 0, len(table), 0, 0)
    grower.rules = grower.rules._replace(price=price * loss)
    if breadth > 1:
        grower.grow_with_foresight(breadth)
    else:
        grower.grow_fully()
    return grower.tree()


class _Foresighted(Grower):
    def grow_with_foresight(self, breadth: int) -> None:
        self.greedy, self.rules = self.rules, self.rules._replace(every_column=True)
        self.benches = [self._bench() for _ in range(self.pool.size)]
        pending = [self.root]
        while pending:
            task = pending.pop()
            column, best = self.examine(task)
            if column >= 0:
                found = self.shops[0].found
                ranked = np.argsort(-found["gain"], kind="stable")[:breadth]
                candidates = ranked[found["gain"][ranked] != NO_GAIN]
                costs = self._costs(task, candidates)
                column = int(candidates[np.argmax(costs <= costs.min() * (1 + TIE))])
                best = found[column : column + 1].copy()
            pending += self.split(task, column, best)

    def _bench(self) -> tuple[Columns, Workspace, Floats]:
        shop, rows = Workspace.for_columns(self.columns, len(self.table.schema.classes)), len(self.table)
        shop.log = shop.log._replace(nodes=np.empty(2 * rows, NODE))
        return self.columns._replace(lanes=np.empty_like(self.columns.lanes)), shop, np.zeros(rows + 2)

    def _costs(self, task: Task, candidates: Ints) -> Floats:
        cells, costs = (task[1] - task[0]) * self.width, np.empty(len(candidates))
        rehearse = pick(_rehearse, cells * len(candidates) * 4)

        def try_share(share: tuple[int, tuple[int, int]]) -> None:
            (copy, shop, below), own = self.benches[share[0]], slice(*share[1])
            room = shop.desk, shop.found, shop.marks, shop.spill, shop.log, below
            rehearse(self.goal, self.greedy, self.columns, copy, *room, *task[:3], candidates[own], costs[own])

        if cells < _SHARED_CELLS:
            try_share((0, (0, len(candidates))))
        else:
            self.pool.run(try_share, enumerate(spans(len(candidates), self.pool.size)))
        return costs


@kernel
def _rehearse(
    goal: Criterion, rules: SplitParams, columns: Columns, copy: Columns,
    desk: SplitBuffers, found: Array, marks: Marks, spill: Ints, log: Log, below: Floats,
    start: int, end: int, depth: int, candidates: Ints, costs: Floats,
) -> None:  # fmt: skip
    """For each candidate column, make its best test in `copy`, finish the subtree greedily, and note the cost."""
    width, plain = len(columns.levels), int(np.int64(PLAIN))
    for i, column in enumerate(candidates):
        for lane in range(plain, width):
            if lane == PLAIN or not is_counted(columns, lane):
                source, target = columns.lanes[lane, start:end], copy.lanes[lane, start:end]
                for position in range(len(source)):
                    target[position] = source[position]
        task = log.tasks[0]
        task["start"], task["end"], task["depth"] = start, end, depth
        log.filled[TASKS], log.filled[NODES], log.filled[MEMBERS] = 1, 0, 0
        search(goal, rules, copy, desk, found, start, end, column, column + 1)
        partition(
            copy, marks, settle(copy, desk.groups, found, column, marks, log), spill, desk.groups.trial, plain, width
        )
        while log.filled[TASKS]:
            log.filled[MEMBERS] = 0
            grow(goal, rules, copy, desk, found, marks, spill, log, (end - start) * width)
        costs[i] = _pruned_cost(log.nodes[1 : log.filled[NODES]], rules.price, below, depth)


@helper
def _pruned_cost(nodes: Array, price: float, below: Floats, depth: int) -> float:
    """The least cost of the subtrees under a node at `depth`, given in preorder. `below` is zero between uses."""
    for i in range(len(nodes) - 1, -1, -1):
        level, cost = nodes[i]["depth"], nodes[i]["loss"] + price
        if nodes[i]["column"] >= 0:
            cost = min(cost, below[level + 1])
            below[level + 1] = 0
        below[level] += cost
    total = below[depth + 1]
    below[depth + 1] = 0
    return float(total)
