"""Allocates what the kernels work with, since they allocate nothing themselves."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen._util.scaling import unit_for
from treegen.data.table import Table
from treegen.grow.builder import MEMBER, MEMBERS, NODE, NODES, TASK, TASKS, Log
from treegen.grow.criteria import CONFUSION, ENTROPY, SQUARED_ERROR, Criterion
from treegen.grow.histogram import Histogram
from treegen.grow.partition import Marks
from treegen.grow.sorted_index import FEW, Columns
from treegen.grow.splitter import BEST_SPLIT, SplitBuffers, SplitParams
from treegen.options import Growth

Task = tuple[int, int, int, int]

_LOG_ROOM = 1 << 15
_UNLIMITED = 1 << 62


def goal_for(table: Table, growth: Growth) -> Criterion:
    """Sums of the weights are exact, so neither row order nor subtraction can disturb a score."""
    weights = targets = unused = np.empty(0)
    min_leaf = float(growth.min_leaf) if growth.min_leaf > 1 else 0.0
    if table.weights is not None:
        exponent = math.frexp(table.weights.sum())[1]
        shift = 0 if 0 < exponent < 50 else -exponent  # keeps the squares of extreme weights in range
        quantum = 2.0 ** (exponent + shift - 52)
        weights = np.maximum(np.rint(np.ldexp(table.weights, shift) / quantum), 1) * quantum
        min_leaf = float(np.ldexp(min_leaf, shift)) * (1 - 1e-9)
    if table.schema.regression:
        targets = table.labels / unit_for(table.labels)
        return Criterion(SQUARED_ERROR, weights, targets, unused, min_leaf)
    if growth.criterion in ("entropy", "gain-ratio"):
        return Criterion(ENTROPY, weights, targets, _n_log_n(), min_leaf)
    return Criterion(CONFUSION, weights, targets, unused, min_leaf)


@functools.cache
def _n_log_n() -> Floats:
    whole = np.arange(1.0, 1 << 16)
    return np.append(0.0, whole * np.log(whole))


def rules_for(table: Table, growth: Growth) -> SplitParams:
    random, by_ratio = growth.criterion == "random", growth.criterion == "gain-ratio"
    by_ratio &= not table.schema.regression
    return SplitParams(
        max_depth=_UNLIMITED if growth.max_depth is None else min(growth.max_depth, _UNLIMITED),
        most_branches=_UNLIMITED * growth.multiway,
        by_ratio=by_ratio,
        every_column=by_ratio,
        price=0.0,
        drawn=random,
        share=1.0,
        luck=luck_for(table, growth.seed) if random else np.empty((0, 4)),
    )


def luck_for(table: Table, seed: int) -> Floats:
    return np.random.default_rng(seed).random((len(table) + 1, 4))


@dataclass
class Workspace:
    """All that one thread writes to, and the nodes that it has finished."""

    desk: SplitBuffers
    found: Array
    marks: Marks
    spill: Ints
    log: Log
    nodes: list[Array]
    members: list[Array]

    @classmethod
    def for_columns(cls, columns: Columns, classes: int) -> "Workspace":
        rows, width, classes = columns.lanes.shape[1], len(columns.levels), max(classes, 1)
        levels = int(columns.levels[columns.categorical].max(initial=FEW)) + 2
        level, size, branch, trial, order = (np.zeros(n, np.int64) for n in (levels, 1, levels, levels, levels))
        groups = Histogram(
            np.zeros(levels), np.zeros(levels * classes), level, size, branch, trial, order, np.zeros(levels)
        )
        room = min(2 * rows, _LOG_ROOM)
        return cls(
            desk=SplitBuffers(groups, np.zeros((3, classes)), np.zeros(classes, np.int64), np.zeros(width)),
            found=np.zeros(width, BEST_SPLIT),
            marks=Marks(np.zeros(rows // 8 + 1, np.uint8), np.empty(rows, np.int32), np.zeros(levels, np.int64)),
            spill=np.empty(rows, np.int64),
            log=Log(
                np.empty(rows, TASK),
                np.empty(room, NODE),
                np.empty(room + levels, MEMBER),
                np.zeros(3, np.int64),
            ),
            nodes=[],
            members=[],
        )

    def push(self, task: Task) -> None:
        self.log.tasks[self.log.filled[TASKS]] = task
        self.log.filled[TASKS] += 1

    def take_tasks(self) -> list[Task]:
        """Empty the stack."""
        tasks: list[Task] = self.log.tasks[: self.log.filled[TASKS]].tolist()
        self.log.filled[TASKS] = 0
        return tasks

    def drain(self) -> int:
        """Empty the log, and return how many rows came to rest in its leaves."""
        nodes = self.log.nodes[: self.log.filled[NODES]].copy()
        self.nodes.append(nodes)
        self.members.append(self.log.members[: self.log.filled[MEMBERS]].copy())
        self.log.filled[NODES] = self.log.filled[MEMBERS] = 0
        return int((nodes["end"] - nodes["start"])[nodes["column"] < 0].sum())
