"""The curve of size against score that `-O` reports, from trees of a few sizes on rows that they have not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from treegen._util.arrays import Bools, Floats
from treegen._util.threads import ThreadPool
from treegen.data.table import Table
from treegen.model.held_out import Trial, pooled_scores
from treegen.model.probabilities import with_shares_of
from treegen.model.record import Curve
from treegen.model.tree import Tree
from treegen.optimize.distilled_trees import DistilledTree, DistilledTrees
from treegen.optimize.finish import Finisher
from treegen.optimize.objective import Objective
from treegen.optimize.parallel import map_with_progress

#: The other sizes on the curve, as multiples of the chosen one.
_SIZE_FACTORS = (0.25, 0.5, 2)
#: A tree with up to this many leaves has no smaller sizes to show but 1 and 2...
_TINY_TREE_LEAVES = 3
#: ...so its curve shows these multiples.
_TINY_TREE_SIZE_FACTORS = (2, 4, 16)


def sizes_to_score(chosen: int, most: int) -> list[int]:
    """The root, one test, the `chosen` number of leaves and a few on both sides of it, up to `most`."""
    factors = _SIZE_FACTORS if chosen > _TINY_TREE_LEAVES else _TINY_TREE_SIZE_FACTORS
    sizes = {1, 2, *(round(chosen * factor) for factor in factors)}
    return sorted({chosen, *(min(size, most) for size in sizes)})


@dataclass(frozen=True, eq=False)
class SizeTrials:
    """Makes trees of these ascending `sizes`, by a quicker search than `improve`, and pairs them with unseen rows."""

    sizes: list[int]
    distilled: DistilledTrees
    class_factors: Floats
    finisher: Finisher

    def on_calibration_rows(self, rows: Table, chosen: Tree) -> dict[int, list[Trial]]:
        """One trial for each size, in which the `chosen` tree stands for its own."""
        training = self.finisher.forests.table
        trees = self._trees(self.distilled.whole, training)
        trees[chosen.n_leaves] = chosen
        return {size: [Trial.of(trees[size], rows, training.plain_answer())] for size in self.sizes}

    def on_folds(
        self, examples: Table, searched: Bools, pool: ThreadPool, *, has_class_weights: bool
    ) -> dict[int, list[Trial]]:
        """For each size, a trial for each fold that has a tree.

        `examples` are without class weights. Those that were not `searched`, for their weight of 0, are shared among
        the folds, since they still count in scores.
        """
        forests = self.finisher.forests
        searched_rows = np.flatnonzero(searched)
        other_rows = np.flatnonzero(~searched)
        only_labels = replace(examples, values=())

        def trials_of(number: int) -> dict[int, Trial]:
            fold = forests.folds[number]
            held = examples.take(np.concatenate([searched_rows[fold.held], other_rows[number :: len(forests.folds)]]))
            plain_answer = only_labels.take(searched_rows[fold.training]).plain_answer()
            trees = self._trees(self.distilled.by_fold[number], forests.table.take(fold.training))
            if has_class_weights:
                others = np.delete(other_rows, slice(number, None, len(forests.folds)))
                unweighted = examples.take(np.concatenate([searched_rows[fold.training], others]))
                trees = {size: with_shares_of(tree, unweighted) for size, tree in trees.items()}
            return {size: Trial.of(tree, held, plain_answer) for size, tree in trees.items()}

        by_fold = map_with_progress(pool, "scoring other sizes", trials_of, range(len(self.distilled.by_fold)))
        return {size: [trials[size] for trials in by_fold] for size in self.sizes}

    def _trees(self, distilled: DistilledTree, real_rows: Table) -> dict[int, Tree]:
        trees = distilled.reweighted(self.class_factors).refitted_to_sizes(self.sizes)
        return {size: self.finisher.for_scoring(tree, real_rows) for size, tree in trees.items()}


def size_curve(objective: Objective, trials: Mapping[int, Sequence[Trial]], chosen: int) -> Curve:
    """The pooled score of the `trials` of each size."""
    scores = {size: pooled_scores(of_size) for size, of_size in trials.items()}
    points = {size: objective.point(size, of_size) for size, of_size in scores.items()}
    return Curve(objective.metric, scores[chosen].rows, tuple(points.values()), points[chosen])
