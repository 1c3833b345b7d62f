"""Grows a subtree from a stack, and logs its nodes.

A node is known by its range and depth. Sorting the log by start and depth gives preorder, so threads can grow
subtrees in any order with no numbering to agree on.
"""

from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array, Ints
from treegen._util.jit import inline, kernel
from treegen.grow.criteria import Criterion
from treegen.grow.histogram import Histogram
from treegen.grow.partition import Marks, mark_categories, mark_threshold, partition
from treegen.grow.sorted_index import PLAIN, Columns
from treegen.grow.splitter import SplitBuffers, SplitParams, choose, search
from treegen.model.tree import MOST_OTHERS

#: A node that waits to be split. `fallback` says that it takes its parent's missing values.
TASK = np.dtype([(name, "i8") for name in ("start", "end", "depth", "fallback")])
#: A finished node. `low` and `high` are rows with the values next to its threshold.
NODE = np.dtype([*TASK.descr, ("column", "i8"), ("low", "i8"), ("high", "i8"), ("loss", "f8")])
#: A category that leads to the node with this start and depth.
MEMBER = np.dtype([(name, "i8") for name in ("start", "depth", "code")])
TASKS, NODES, MEMBERS = range(3)


class Log(NamedTuple):
    """One thread's stack and results. `filled` says how much of each is in use."""

    tasks: Array
    nodes: Array
    members: Array
    filled: Ints


@kernel
def grow(
    goal: Criterion,
    rules: SplitParams,
    columns: Columns,
    desk: SplitBuffers,
    found: Array,
    marks: Marks,
    spill: Ints,
    log: Log,
    budget: int,
) -> int:
    """Work off the stack until it is empty, the log is nearly full or `budget` cells are read. Returns the cells."""
    width, cells = len(columns.levels), 0
    first = int(np.int64(0))  # for a literal 0, Numba would compile `search` a second time
    while log.filled[TASKS] and cells < budget and _has_room(log, len(desk.groups.level)):
        task = log.tasks[log.filled[TASKS] - 1]
        start, end, depth = task["start"], task["end"], task["depth"]
        last = width if depth < rules.max_depth else first
        mixture, loss = search(goal, rules, columns, desk, found, start, end, first, last)
        column = choose(found[:last], mixture, rules.by_ratio)
        cells += (end - start) * (last + 1 if mixture else 1)
        log.nodes[log.filled[NODES]]["loss"] = loss
        if column >= 0 and columns.categorical[column]:
            search(goal, rules, columns, desk, found, start, end, column, column + 1)
        branches = settle(columns, desk.groups, found, column, marks, log)
        if branches:
            partition(
                columns,
                marks,
                branches,
                spill,
                desk.groups.trial,
                PLAIN,
                width * (depth + 1 < rules.max_depth),
            )
    return cells


@inline
def _has_room(log: Log, most_levels: int) -> bool:
    return log.filled[NODES] < len(log.nodes) and log.filled[MEMBERS] + most_levels <= len(log.members)  # type: ignore[no-any-return]


@kernel
def settle(columns: Columns, groups: Histogram, found: Array, column: int, marks: Marks, log: Log) -> int:
    """Pop a task and log it with the test `found[column]`, or as a leaf. Marks its rows and pushes its children.

    A category column must be the last that was searched, so that `groups` holds its test: keeping every column's
    subset would cost more than finding the winner's again. Returns the number of children.
    """
    log.filled[TASKS] -= 1
    task, node = log.tasks[log.filled[TASKS]], log.nodes[log.filled[NODES]]
    log.filled[NODES] += 1
    start, end, depth = task["start"], task["end"], task["depth"]
    node["start"], node["end"], node["depth"], node["fallback"] = start, end, depth, task["fallback"]
    node["column"], node["low"], node["high"] = column, -1, -1
    if column < 0:
        return 0
    branches, missing = found[column]["branches"], found[column]["missing"]
    if columns.categorical[column]:
        _settle_categories(columns, column, groups, node, branches, missing, marks, log)
    else:
        node["low"], node["high"] = mark_threshold(columns, column, start, end, found[column]["level"], missing, marks)
    for branch in range(branches - 1, -1, -1):
        child = log.tasks[log.filled[TASKS]]
        log.filled[TASKS] += 1
        child["start"], child["end"] = marks.edges[branch], marks.edges[branch + 1]
        child["depth"], child["fallback"] = depth + 1, int(branch == missing)
    return branches  # type: ignore[no-any-return]


@inline
def _settle_categories(
    columns: Columns, column: int, groups: Histogram, node: np.void, branches: int, missing: int, marks: Marks, log: Log
) -> None:
    count = groups.size[0]
    for group in range(count):
        groups.order[groups.level[group]] = groups.branch[group]
    mark_categories(columns, column, node["start"], node["end"], groups.order, branches, marks)
    others = 0
    for group in range(count):
        others += int(groups.branch[group] == missing)
    for group in range(count):
        if groups.level[group] < columns.levels[column] and (groups.branch[group] != missing or others <= MOST_OTHERS):
            member = log.members[log.filled[MEMBERS]]
            log.filled[MEMBERS] += 1
            member["start"], member["depth"] = marks.edges[groups.branch[group]], node["depth"] + 1
            member["code"] = groups.level[group]
