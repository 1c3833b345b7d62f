"""The best test of every column at every node, for checking a tree by hand."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from treegen._util.arrays import Floats
from treegen.data.table import Table
from treegen.grow.criteria import ENTROPY, SQUARED_ERROR
from treegen.grow.growth import grow
from treegen.grow.params import impurity_measure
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
    """The impurity `before` the test at `node` (Gini, entropy in bits or mean squared error), and every column."""

    node: int
    before: float
    columns: list[ColumnTrace]


def trace(tree: Tree, table: Table, growth: Growth) -> Iterator[NodeTrace]:
    """Replay the choice at each inner node of the tree that `growth` made of `table`."""
    measure = impurity_measure(table.schema.task, growth)
    stump_growth = Growth(
        criterion="entropy" if measure == ENTROPY else "confusion",
        multiway=growth.multiway,
        max_depth=1,
        min_leaf=growth.min_leaf,
        jobs=1,
    )
    leaves = route(tree, table.values, len(table))
    by_leaf = np.argsort(leaves, kind="stable")
    for node in np.flatnonzero(~tree.is_leaf).tolist():
        subtree = tree.subtree(node)
        start, end = np.searchsorted(leaves, [subtree.start, subtree.stop], sorter=by_leaf)
        rows = table.take(by_leaf[start:end])
        columns = []
        for column, values in zip(rows.schema.columns, rows.values, strict=True):
            one_column = replace(rows, schema=replace(rows.schema, columns=(column,)), values=(values,))
            stump = grow(one_column, stump_growth)
            before, after = _impurities(stump, rows, measure)
            split_information = float(_entropy(stump.weight[stump.is_leaf] / stump.weight[0]))
            columns.append(ColumnTrace(stump, after, split_information))
        yield NodeTrace(node, before, columns)


def _impurities(stump: Tree, rows: Table, measure: int) -> tuple[float, float]:
    """The impurity of the stump's root, and the weighted mean impurity of its leaves."""
    leaf_share = ratio(np.where(stump.is_leaf, stump.weight, 0.0), stump.weight[0])
    if measure == SQUARED_ERROR:
        variance = float(np.average((rows.labels - stump.output[0]) ** 2, weights=rows.relative_weights()))
        explained = float(leaf_share @ (stump.output - stump.output[0]) ** 2)
        return variance, max(variance - explained, 0)
    by_node = _entropy(stump.shares()) if measure == ENTROPY else _gini(stump.shares())
    return float(by_node[0]), float(leaf_share @ by_node)


def _gini(shares: Floats) -> Floats:
    return np.asarray(1 - (shares**2).sum(axis=-1))


def _entropy(shares: Floats) -> Floats:
    """In bits. Subtracting from 0, unlike negating, never gives -0."""
    return np.asarray(0 - (shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1))
