"""Turns the logs of growth into a Tree."""

import numpy as np

from treegen._util.arrays import Array, Bools, Floats, Ints
from treegen.data.table import Table
from treegen.data.task import Classification
from treegen.grow.sorted_index import CLASS_MASK, ROW_MASK, ROW_SHIFT
from treegen.grow.thresholds import thresholds_in_columns
from treegen.model.decision import Decision, Identity, LargestShare, class_shares
from treegen.model.rounding import crossed_as_floats
from treegen.model.tree import LEAF, Tree, count_up, parents


def assemble(table: Table, entries: Ints, nodes: Array, members: Array) -> Tree:
    """`entries` is the unsorted index as growth left it; `nodes` and `members` are the records of all threads."""
    nodes = nodes.take(np.argsort(_preorder_key(nodes), kind="stable"))
    depths = nodes["depth"].copy()

    leaves = np.flatnonzero(nodes["column"] == LEAF)
    leaf_of_entry = np.repeat(leaves, (nodes["end"] - nodes["start"])[leaves])
    weights = None if table.weights is None else table.weights[_rows(entries)]
    counts = count_up(parents(depths), leaf_of_entry, table.schema.task, entries & CLASS_MASK, weights)
    decision: Decision
    if isinstance(table.schema.task, Classification):
        value = class_shares(counts)
        decision = LargestShare()
    else:
        value = _means(table.labels[_rows(entries)], weights, nodes)[:, None]
        decision = Identity()

    threshold, needs_double = _thresholds(table, nodes)
    member_node = np.searchsorted(_preorder_key(nodes), _preorder_key(members))
    member_order = np.lexsort((members["code"], member_node))
    return Tree(
        schema=table.schema,
        depths=depths,
        column=nodes["column"].copy(),
        threshold=threshold,
        needs_double=needs_double,
        fallback=nodes["fallback"] == 1,
        member_node=member_node[member_order],
        member_code=members["code"][member_order],
        counts=counts,
        value=value,
        decision=decision,
    )


def _rows(entries: Ints) -> Ints:
    return (entries >> ROW_SHIFT) & ROW_MASK


def _preorder_key(records: Array) -> Ints:
    """A number that identifies each record's node, and rises in preorder."""
    return np.asarray((records["start"] << 32) | records["depth"])


def _thresholds(table: Table, nodes: Array) -> tuple[Floats, Bools]:
    """Each node's `threshold` and `needs_double`. A number test with no value above it has an infinite threshold."""
    threshold = np.where(nodes["low_row"] >= 0, np.inf, np.nan)
    finite = np.flatnonzero(nodes["high_row"] >= 0)
    finite = finite[np.argsort(nodes["column"][finite])]
    tested_columns, starts = np.unique(nodes["column"][finite], return_index=True)
    low = np.full(len(nodes), np.nan)
    high = np.full(len(nodes), np.nan)
    for column, column_nodes in zip(tested_columns, np.split(finite, starts)[1:], strict=True):
        low[column_nodes] = table.values[column][nodes["low_row"][column_nodes]]
        high[column_nodes] = table.values[column][nodes["high_row"][column_nodes]]
    threshold[finite] = thresholds_in_columns(table.schema, nodes["column"][finite], low[finite], high[finite])
    return threshold, crossed_as_floats(low, threshold, high)


def _means(targets: Floats, weights: Floats | None, nodes: Array) -> Floats:
    """Each node's mean, summed in extended precision where the machine has it so that row order hardly shows."""
    # `reduceat` also reduces the gap from each end to the next start. With the nodes backwards, those gaps are empty.
    edges = np.stack([nodes["start"], nodes["end"]], axis=1)[::-1].ravel()

    def over_nodes(function: np.ufunc, values: Array) -> Array:
        return function.reduceat(np.append(values, 0), edges)[::2][::-1]

    precise = targets.astype(np.longdouble)
    if weights is None:
        means = over_nodes(np.add, precise) / (nodes["end"] - nodes["start"])
    else:
        means = over_nodes(np.add, precise * weights) / over_nodes(np.add, weights.astype(np.longdouble))
    lowest = over_nodes(np.minimum, targets)
    highest = over_nodes(np.maximum, targets)
    return np.asarray(np.clip(means, lowest, highest), np.float64)
