"""The third step of `-O`: choose `ccp_alpha`, and so the size, from how the folds' trees do on held-out rows."""

import math
from dataclasses import dataclass

import numpy as np

from treegen._util.arrays import Floats, Ints
from treegen.data.table import Table
from treegen.model.route import route
from treegen.optimize.distilled_trees import DistilledTrees
from treegen.optimize.fold_forests import FoldForests
from treegen.optimize.objective import Objective
from treegen.options import Growth
from treegen.prune.cost_complexity import CCP_ALPHAS, PruningPath

#: A limit from the user takes the place of the objective's size penalty, and this only settles near ties.
_SIZE_PENALTY_WITHIN_LIMIT = 0.001
#: With so many held-out rows, their scores count as much as the training savings.
_HALF_TRUSTED_ROWS = 700
#: The rows that a leaf gets right only because it has seen them, as in C4.5's pessimistic error.
_OPTIMISM_PER_LEAF = 0.5
#: The weights of a moving average of held-out scores along the pruning path.
_SMOOTHING = np.array([1, 3, 4, 3, 1]) / 12
#: Savings are scaled by at least this share of their largest magnitude, in case hardly any is positive.
_LEAST_SAVING_SHARE = 0.05
#: Of the values of `ccp_alpha` that give one size, only the highest so many count: a factor of 4.
_MOST_EQUIVALENT_ALPHAS = 7


@dataclass(frozen=True, eq=False)
class SizeChoice:
    """The penalty of a leaf, the factors on the class weights, and the leaves that the greedy tree has under those."""

    ccp_alpha: float
    class_factors: Floats
    leaves: int


@dataclass(frozen=True, eq=False)
class _RatedPath:
    """At each of `CCP_ALPHAS`, for one set of class factors: the leaves, and the expected score less their penalty."""

    class_factors: Floats
    sizes: Ints
    utilities: Floats


@dataclass(frozen=True, eq=False)
class _HeldOutPath:
    """A fold's pruning path, the rows that were held out from it, and the leaf of each in the unpruned tree."""

    path: PruningPath
    rows: Table
    leaves: Ints

    def totals(self, objective: Objective, class_factors: Floats, max_leaves: int | None) -> Floats:
        """The objective's totals for the pruning at each of `CCP_ALPHAS`."""
        path = PruningPath.of(self.path.tree, self.path.root_loss, class_factors)
        totals: list[Floats] = []
        last_size = 0
        for cut in path.cuts(max_leaves):
            size = int(cut.sum())
            if size == last_size:
                totals.append(totals[-1])
            else:
                totals.append(objective.totals_at(self.rows, path.tree, path.tree.node_under(cut)[self.leaves]))
            last_size = size
        return np.array(totals)


def choose_size(objective: Objective, growth: Growth, forests: FoldForests, distilled: DistilledTrees) -> SizeChoice:
    """The pruning of the whole tree, and the class factors, with the best expected score less the size penalty."""
    held_out = []
    for fold, fold_tree in zip(forests.folds, distilled.by_fold, strict=False):
        rows = forests.scaled.take(fold.held)
        leaves = route(fold_tree.path.tree, rows.values, len(rows), jobs=1)
        held_out.append(_HeldOutPath(fold_tree.path, rows, leaves))

    whole = distilled.whole.path
    held_rows = sum(len(fold.rows) for fold in held_out)
    max_leaves = objective.leaf_limit(growth.max_leaves, len(forests.table))
    optimism = _OPTIMISM_PER_LEAF * objective.loss_if_all_wrong(whole) / len(forests.table)
    is_limited = bool(growth.max_leaves) or growth.max_depth is not None

    def rate(class_factors: Floats) -> _RatedPath:
        path = PruningPath.of(whole.tree, whole.root_loss, class_factors)
        cuts = path.cuts(max_leaves)
        sizes = np.array([cut.sum() for cut in cuts])
        savings = np.array([path.saving[cut].sum() for cut in cuts]) - optimism * (sizes - 1)
        totals = np.sum([fold.totals(objective, class_factors, max_leaves) for fold in held_out], axis=0)
        scores = np.array([objective.score(each) for each in totals])
        penalty = _SIZE_PENALTY_WITHIN_LIMIT if is_limited else objective.size_penalty(scores)
        utilities = _expected_scores(scores, savings, forests.score, held_rows) - penalty * np.log(sizes)
        return _RatedPath(class_factors, sizes, objective.constrained(utilities, totals, held_rows))

    rated = [rate(class_factors) for class_factors in objective.class_factors(whole.tree.counts.shape[1])]
    return _best_choice(max(rated, key=lambda path: float(path.utilities.max())))


def _expected_scores(scores: Floats, savings: Floats, forest_score: float, held_rows: int) -> Floats:
    """Blend the held-out `scores` of a pruning path, which are unbiased but noisy, with its smooth training `savings`.

    The savings are scaled to the gain that was really reached, and count for less the more rows were held out.
    """
    smoothed = np.convolve(np.pad(scores, len(_SMOOTHING) // 2, "edge"), _SMOOTHING, "valid")
    best_gain = max(forest_score, scores.max()) - scores[0]
    best_saving = max(savings.max(), _LEAST_SAVING_SHARE * np.abs(savings).max(), 1e-300)
    from_savings = scores[0] + best_gain * savings / best_saving
    trust = held_rows / (held_rows + _HALF_TRUSTED_ROWS)
    return np.asarray(trust * smoothed + (1 - trust) * from_savings)


def _best_choice(path: _RatedPath) -> SizeChoice:
    leaves = int(path.sizes[path.utilities.argmax()])
    # Many penalties give this size. The highest is on the verge of the next smaller one, so go a little below it.
    equivalent = CCP_ALPHAS[path.sizes == leaves][:_MOST_EQUIVALENT_ALPHAS]
    return SizeChoice(math.sqrt(equivalent[0] * equivalent[-1]), path.class_factors, leaves)
