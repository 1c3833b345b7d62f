"""What every column offered at every node, for checking a tree by hand."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from treegen._util.arrays import Floats
from treegen.data.table import Table
from treegen.grow.growth import grow
from treegen.model.metrics import ratio
from treegen.model.route import route
from treegen.model.tree import Tree
from treegen.options import Growth


@dataclass(frozen=True)
class ColumnTrace:
    """A column's best test, as a tree of depth 1 or, if it has none, 0. `after` is the impurity that it leaves."""

    stump: Tree
    after: float
    split_information: float


@dataclass(frozen=True)
class NodeTrace:
    """The offers of all columns at `node`. Impurity is confusion, entropy in bits or mean squared error."""

    node: int
    before: float
    columns: list[ColumnTrace]


def trace(tree: Tree, table: Table, growth: Growth) -> Iterator[NodeTrace]:
    """Replay the choice at each inner node of the tree that `growth` made of `table`."""
    criterion = "entropy" if growth.criterion in ("entropy", "gain-ratio") else "confusion"
    one_test = Growth(criterion=criterion, multiway=growth.multiway, max_depth=1, min_leaf=growth.min_leaf, jobs=1)
    leaves = route(tree, table.values, len(table))
    order = np.argsort(leaves, kind="stable")
    for node in np.flatnonzero(~tree.is_leaf).tolist():
        below = tree.subtree(node)
        rows = table.take(order[slice(*np.searchsorted(leaves, [below.start, below.stop], sorter=order))])
        offers = []
        for column, values in zip(rows.schema.columns, rows.values, strict=True):
            stump = grow(replace(rows, schema=replace(rows.schema, columns=(column,)), values=(values,)), one_test)
            before, after = _impurities(stump, rows, criterion)
            offers.append(ColumnTrace(stump, after, float(_entropy(stump.weight[stump.is_leaf] / stump.weight[0]))))
        yield NodeTrace(node, before, offers)


def _impurities(stump: Tree, rows: Table, criterion: str) -> tuple[float, float]:
    share = ratio(stump.weight * stump.is_leaf, stump.weight[0])
    if rows.schema.regression:
        before = float(np.average((rows.labels - stump.output[0]) ** 2, weights=rows.relative_weights()))
        return before, max(before - float(share @ (stump.output - stump.output[0]) ** 2), 0)
    each = _entropy(stump.shares()) if criterion == "entropy" else 1 - (stump.shares() ** 2).sum(axis=1)
    return float(each[0]), float(share @ each)


def _entropy(shares: Floats) -> Floats:
    return np.asarray(0 - (shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1))
