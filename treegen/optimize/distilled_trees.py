"""The second step of `-O`: grow a greedy tree on the distillation set of each fold's forest, and of all the forests.

A tree that is fitted to a forest's labels of synthetic rows is a born-again tree (Breiman and Shang, 1996).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Floats
from treegen._util.threads import ThreadPool
from treegen.data.classes import weighted
from treegen.data.table import Table
from treegen.grow.sorted_index import Columns, lay_out
from treegen.model.tree import Tree
from treegen.optimize.distillation import Forest, distillation_set
from treegen.optimize.fold_forests import FOLDS, FoldForests
from treegen.optimize.lookahead import grow_with_lookahead
from treegen.optimize.objective import Objective
from treegen.optimize.parallel import map_with_progress
from treegen.optimize.refit import Refitter
from treegen.options import Growth
from treegen.prune.cost_complexity import CCP_ALPHAS, PruningPath

#: Synthetic rows lie between real ones, so a tiny table supports only so many for each.
_SYNTHETIC_ROWS_PER_ROW = 100
#: This bounds the time that long tables take.
_MOST_SYNTHETIC_ROWS = 12_000
#: This bounds the time that wide tables take.
_MOST_SYNTHETIC_CELLS = 4_000_000
#: The share of those rows for a fold's tree, which only serves to choose and score a size.
_FOLD_SYNTHETIC_SHARE = 0.4
#: Folds get a tree until they hold out so many rows together, which is enough to choose a size.
_ENOUGH_HELD_OUT_ROWS = 5_000
#: A cap on the least weight of a leaf, which keeps it an exact integer.
_LARGEST_MIN_LEAF = 1e15
#: Within a limit as low as this, a pruned greedy tree is far from the best.
FEW_LEAVES = 16


@dataclass(frozen=True, eq=False)
class DistilledTree:
    """A distillation set, its columns in sorted form, and the pruning path of a tree that was grown on it."""

    rows: Table
    columns: Columns
    path: PruningPath

    def reweighted(self, class_factors: Floats) -> "DistilledTree":
        """The same rows and tests, with the weight of each class multiplied by its factor."""
        if (class_factors == 1).all():
            return self
        path = PruningPath.of(self.path.tree, self.path.root_loss, class_factors)
        return DistilledTree(weighted(self.rows, class_factors), self.columns, path)

    def refitted_to_sizes(self, sizes: Sequence[int]) -> dict[int, Tree]:
        """For each of these ascending sizes, a tree of at most so many leaves.

        From the largest down, each is the better pruning of the greedy tree or of the last result, refitted.
        """
        refitter = Refitter(self.rows, self.columns, ThreadPool(1))
        root_loss = self.path.root_loss
        sources = [self.path]
        trees = {}
        for size in reversed(sizes):
            prunings = [source.pruned_to(size) for source in sources]
            tree = max(prunings, key=lambda pruning: pruning.net_saving(0)).tree
            if tree.n_leaves > 1:
                # This penalty is low enough to keep the tests, but too high to list useless categories.
                tree = refitter.refit(tree, self.path.ccp_alpha_for(2 * size) * root_loss)
            trees[size] = tree
            sources = [self.path, PruningPath.of(tree, root_loss)]
        return trees


@dataclass(frozen=True, eq=False)
class DistilledTrees:
    """The tree from all the forests, which becomes the result, and one for each of the first folds.

    Neither a fold's tree nor its forest has seen the rows that the fold holds out.
    """

    whole: DistilledTree
    by_fold: list[DistilledTree]

    def limited_to(self, max_leaves: int | None, pool: ThreadPool) -> "DistilledTrees":
        """Under a low limit, the trees refitted on the way down to it, since pruning alone would lose too much."""
        if max_leaves is None or not 1 < max_leaves <= FEW_LEAVES:
            return self
        sizes = [max_leaves, max_leaves + 1, 2 * max_leaves + 1]

        def shrink(distilled: DistilledTree) -> DistilledTree:
            tree = distilled.refitted_to_sizes(sizes)[max_leaves]
            return replace(distilled, path=PruningPath.of(tree, distilled.path.root_loss))

        whole, *by_fold = map_with_progress(pool, "choosing a size", shrink, [self.whole, *self.by_fold])
        return DistilledTrees(whole, by_fold)


class _Source(NamedTuple):
    """What one distillation set is made from."""

    real_rows: Table
    forests: list[Forest]
    synthetic_share: float


def folds_to_score(folds: int, rows: int) -> int:
    """How many of the folds it takes to hold enough rows out."""
    return math.ceil(_ENOUGH_HELD_OUT_ROWS * folds / rows)


def distil_trees(forests: FoldForests, objective: Objective, growth: Growth, pool: ThreadPool) -> DistilledTrees:
    """Make the distillation sets, and grow a greedy tree on each."""

    def distil(source: _Source) -> DistilledTree:
        real = source.real_rows
        most = min(_SYNTHETIC_ROWS_PER_ROW * len(real), _MOST_SYNTHETIC_ROWS, _MOST_SYNTHETIC_CELLS // len(real.values))
        rng = np.random.default_rng([growth.seed, FOLDS])  # the forests took the streams below this one
        rows = distillation_set(
            real, source.forests, forests.class_costs, math.ceil(source.synthetic_share * most), rng
        )
        columns = lay_out(rows, ThreadPool(1), all_sorted=True)
        limits = distilled_growth(growth, forests.table, rows)
        tree = grow_with_lookahead(rows, limits, columns.copy(), ThreadPool(1), CCP_ALPHAS[-1], breadth=1)
        return DistilledTree(rows, columns, PruningPath.of(tree, objective.root_loss(rows)))

    folds = forests.folds
    sources = [_Source(forests.clipped, [fold.forest for fold in folds], 1.0)]
    for fold in folds[: folds_to_score(len(folds), len(forests.table))]:
        sources.append(_Source(forests.clipped.take(fold.training), [fold.forest], _FOLD_SYNTHETIC_SHARE))
    whole, *by_fold = map_with_progress(pool, "choosing a size", distil, sources)
    return DistilledTrees(whole, by_fold)


def distilled_growth(growth: Growth, real_rows: Table, distilled_rows: Table) -> Growth:
    """How to grow on a distillation set: by entropy, to the user's depth, with `min_leaf` as the same share of it."""
    min_leaf = 1
    if growth.min_leaf > 1:
        same_share = growth.min_leaf * distilled_rows.total_weight() / real_rows.total_weight()
        min_leaf = int(min(max(same_share, 1), _LARGEST_MIN_LEAF))
    return Growth(criterion="entropy", max_depth=growth.max_depth, min_leaf=min_leaf)
