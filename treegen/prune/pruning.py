"""Prunes a model against validation rows, and keeps the scores from before and after."""

from dataclasses import dataclass, replace

import numpy as np

from treegen._util.arrays import Array, Bools
from treegen.data.table import Table
from treegen.model.held_out import Estimate, Trial
from treegen.model.metrics import Scores, score
from treegen.model.model_data import ModelData
from treegen.model.monotone import with_directions
from treegen.model.record import Curve, Point, Record
from treegen.model.route import route
from treegen.model.tree import Tree
from treegen.prune.goals import PruningGoal, pruning_goal
from treegen.prune.sizes import smaller_cuts


@dataclass(frozen=True)
class Pruning:
    """What pruning did. The scores are those of the rows that chose the pruning, so they are optimistic.

    `held_out` says how those rows were taken from the examples, unless they were given apart.
    """

    goal: str
    optimal: bool
    held_out: str | None
    before: Scores
    after: Scores
    leaves_before: int
    leaves_after: int


def prune(
    saved: ModelData, validation: Table, metric: str | None, held_out: str | None = None
) -> tuple[ModelData, Pruning]:
    """The pruned model, and what was done. `metric` is f1, accuracy or, for the one that suits the task, None."""
    tree = saved.tree
    leaves = route(tree, validation.values, len(validation))
    goal = pruning_goal(saved, validation, metric)
    totals = goal.node_totals(leaves)
    cut = goal.cut(totals)
    collapsed = tree.collapse(cut)
    pruned = with_directions(collapsed, saved.examples[tree.kept_by(cut)].sum(axis=1))

    # In preorder, the node of the cut that is above an old leaf is the last one up to that leaf.
    new_leaf_of = np.flatnonzero(pruned.is_leaf)[np.cumsum(cut) - 1]
    estimate = Estimate.of([Trial(pruned, validation, new_leaf_of[leaves], goal.plain_answer())], saved.positive)
    record = Record(curve=_size_curve(goal, totals, cut, pruned)).with_estimate("validation", estimate, pruned)
    pruning = Pruning(
        goal=goal.description,
        optimal=goal.optimal and np.array_equal(pruned.output[pruned.is_leaf], collapsed.output[pruned.is_leaf]),
        held_out=held_out,
        before=score(validation, tree.output[leaves]),
        after=estimate.scores,
        leaves_before=tree.n_leaves,
        leaves_after=pruned.n_leaves,
    )
    return replace(saved, predictor=pruned, record=record), pruning


def _size_curve(goal: PruningGoal, totals: Array, cut: Bools, pruned: Tree) -> Curve:
    """The scores of the best smaller prunings, the `pruned` tree and the whole one, from the `totals` at each node."""
    whole = goal.tree
    pruned_totals = totals[whole.kept_by(cut)]

    def point(tree: Tree, tree_totals: Array, leaves: Bools) -> Point:
        return Point(int(leaves.sum()), goal.score(tree_totals[leaves], tree.output[leaves]))

    chosen = point(pruned, pruned_totals, pruned.is_leaf)
    cuts = smaller_cuts(pruned, goal.leaf_scores(pruned, pruned_totals, chosen.score))
    points = [point(pruned, pruned_totals, smaller) for smaller in cuts.values()]
    if whole.n_leaves > pruned.n_leaves:
        points.append(point(whole, totals, whole.is_leaf))
    return Curve(goal.metric, len(goal.validation), tuple(points), chosen)
