"""The last step of `-O`: give a distilled tree the counts of the real rows, and tidy it for reading."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from treegen.data.table import Table
from treegen.grow.thresholds import threshold_between
from treegen.model.monotone import with_directions
from treegen.model.mutable_tree import MutableTree, recounted
from treegen.model.rounding import with_float_crossings_marked
from treegen.model.route import route
from treegen.model.tree import Tree
from treegen.optimize.calibration import Calibration
from treegen.optimize.fold_forests import FoldForests
from treegen.optimize.objective import Objective
from treegen.prune.cost_complexity import PruningPath
from treegen.prune.tidy import tidied

#: A sum of weights may fall short of `min_leaf` by this share, through rounding alone.
_WEIGHT_TOLERANCE = 1e-9
#: A tree over the limit on size keeps this percentage of its leaves at each try, so as to end close to the limit.
_KEPT_PERCENT = 98


@dataclass(frozen=True)
class Finisher:
    """Turns trees that were fitted to a distillation set into trees of the real table.

    `table` has all real rows: those that the `forests` learned from, and those of the `calibration`.
    """

    table: Table
    forests: FoldForests
    objective: Objective
    calibration: Calibration | None
    min_leaf: int

    def for_scoring(self, distilled: Tree, rows: Table) -> Tree:
        """The tree with the counts of these real rows, and the outputs that suit the objective."""
        tree = distilled.with_outputs(distilled.output * self.forests.unit)
        tree = _with_real_counts(tree, rows, self.min_leaf)
        if self.calibration:
            return self.calibration.calibrated(with_directions(tree))
        return with_directions(self.objective.decided(tree, self.forests.class_costs, rows))

    def for_output(self, distilled: Tree, fits: Callable[[Tree], bool] | None) -> Tree:
        """The tree to hand to the user, pruned further until it `fits` the limit on size, if there is one."""
        tree = self._tidied(distilled)
        while fits and not fits(tree):
            fewer_leaves = distilled.n_leaves * _KEPT_PERCENT // 100
            distilled = distilled.collapse(PruningPath.of(distilled, root_loss=0).cut_to(fewer_leaves, ccp_alpha=0))
            tree = self._tidied(distilled)
        return tree

    def _tidied(self, distilled: Tree) -> Tree:
        """The tree as it is scored, but easier to read, and with the calibration rows in its counts too."""
        tree = self.for_scoring(distilled, self.forests.table)
        if self.calibration:
            leaves = route(tree, self.table.values, len(self.table))
            tree = recounted(tree, self.table, leaves).with_outputs(tree.output)
        return _with_float_safe_thresholds(tidied(self.objective.simplified(tree)), self.table)


def _with_real_counts(tree: Tree, table: Table, min_leaf: int) -> Tree:
    """The tree with the counts of `table`, and without the leaves that have no real rows or fewer than `min_leaf`."""
    least_weight = min_leaf * (1 - _WEIGHT_TOLERANCE) if min_leaf > 1 else 1e-300
    while True:
        tree = recounted(tree, table, route(tree, table.values, len(table)))
        too_light = np.flatnonzero(tree.weight[1:] < least_weight) + 1
        if not len(too_light):
            return tree
        mutable = MutableTree.of(tree)
        for node in sorted(set(tree.parent[too_light].tolist()), reverse=True):
            heavier_child = max(mutable.children[node], key=tree.weight.__getitem__)
            mutable.promote(heavier_child, node)
        tree = mutable.tree()


def _with_float_safe_thresholds(tree: Tree, table: Table) -> Tree:
    """Move each threshold that a real row would cross as a 32-bit float into the gap between the real values."""
    tree = with_float_crossings_marked(tree, table)
    if not tree.needs_double.any():
        return tree
    threshold = tree.threshold.copy()
    leaves = route(tree, table.values, len(table))
    for node in np.flatnonzero(tree.needs_double).tolist():
        subtree = tree.subtree(node)
        values = table.values[tree.column[node]][(leaves >= subtree.start) & (leaves < subtree.stop)]
        below = values[values <= threshold[node]].max(initial=-np.inf)
        above = values[values > threshold[node]].min(initial=np.inf)
        threshold[node] = threshold_between(float(below), float(above))
    return with_float_crossings_marked(replace(tree, threshold=threshold), table)
