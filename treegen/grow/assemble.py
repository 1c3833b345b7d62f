"""Turns the log of growth into a Tree."""

import numpy as np

from treegen._util.arrays import Array, Bools, Floats, Ints
from treegen.data.table import Table
from treegen.grow.sorted_index import CLASS_MASK, row_of
from treegen.grow.thresholds import thresholds_between
from treegen.model.decision import Decision, Identity, LargestShare, class_shares
from treegen.model.rounding import crossed_as_floats
from treegen.model.tree import LEAF, Tree, count_up, parents


def assemble(table: Table, entries: Ints, nodes: Array, members: Array) -> Tree:
    """`entries` is the plain lane as growth left it; `nodes` and `members` are the logs of all threads."""
    nodes = nodes.take(np.argsort(_key(nodes), kind="stable"))
    depths = nodes["depth"].copy()
    parent, plain = parents(depths), table.weights is None and not table.schema.regression
    rows = entries[:0] if plain else np.asarray(row_of(entries))  # type: ignore[arg-type]
    leaves = np.flatnonzero(nodes["column"] == LEAF)
    leaf_at = np.repeat(leaves, (nodes["end"] - nodes["start"])[leaves])
    weights = None if table.weights is None else table.weights[rows]

    counts = count_up(parent, leaf_at, table.schema.task, entries & CLASS_MASK, weights)
    decision: Decision
    if table.schema.classes:
        value = class_shares(counts)
        decision = LargestShare()
    else:
        value = _means(table.labels[rows], weights, nodes)[:, None]
        decision = Identity()

    threshold, needs_double = _thresholds(table, nodes)
    member_node = np.searchsorted(_key(nodes), _key(members))
    order = np.lexsort((members["code"], member_node))
    return Tree(
        schema=table.schema,
        depths=depths,
        column=nodes["column"].copy(),
        threshold=threshold,
        needs_double=needs_double,
        fallback=nodes["fallback"] == 1,
        member_node=member_node[order],
        member_code=members["code"][order],
        counts=counts,
        value=value,
        decision=decision,
    )


def _key(records: Array) -> Ints:
    return np.asarray(records["start"] << 32 | records["depth"])


def _thresholds(table: Table, nodes: Array) -> tuple[Floats, Bools]:
    threshold = np.where(nodes["low"] >= 0, np.inf, np.nan)
    cuts = np.flatnonzero(nodes["high"] >= 0)
    cuts = cuts[np.argsort(nodes["column"][cuts])]
    tested, starts = np.unique(nodes["column"][cuts], return_index=True)
    low, high = np.full((2, len(nodes)), np.nan)
    for column, own in zip(tested, np.split(cuts, starts)[1:], strict=True):
        low[own], high[own] = (
            table.values[column][nodes["low"][own]],
            table.values[column][nodes["high"][own]],
        )
    threshold[cuts] = thresholds_between(low[cuts], high[cuts])
    return threshold, crossed_as_floats(low, threshold, high)


def _means(targets: Floats, weights: Floats | None, nodes: Array) -> Floats:
    """Each node's mean, summed in extended precision where the machine has it so that row order hardly shows."""
    edges = np.stack([nodes["start"], nodes["end"]], axis=1)[::-1].ravel()  # backwards, the gaps cost nothing

    def over_nodes(function: np.ufunc, values: Array) -> Array:
        return function.reduceat(np.append(values, 0), edges)[::2][::-1]

    precise = targets.astype(np.longdouble)
    if weights is None:
        means = over_nodes(np.add, precise) / (nodes["end"] - nodes["start"])
    else:
        means = over_nodes(np.add, precise * weights) / over_nodes(np.add, weights.astype(np.longdouble))
    lowest, highest = over_nodes(np.minimum, targets), over_nodes(np.maximum, targets)
    return np.asarray(np.clip(means, lowest, highest), np.float64)
