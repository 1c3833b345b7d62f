"""Prunes a model against validation rows, and keeps the scores from before and after."""

import math
from dataclasses import dataclass, replace

import numpy as np

from treegen._util.arrays import Array, Bools
from treegen._util.errors import DataError, show
from treegen._util.scaling import unit_for
from treegen.data.classes import weighted
from treegen.data.table import Table
from treegen.model.held_out import Estimate, Trial
from treegen.model.metrics import Scores, score, score_leaves
from treegen.model.model_data import ModelData
from treegen.model.record import Curve, Point, Record
from treegen.model.route import route
from treegen.model.tree import Tree
from treegen.prune.sizes import smaller_cuts
from treegen.prune.validation import (
    class_totals,
    cut_for_accuracy,
    cut_for_error,
    cut_for_f1,
    cut_for_macro_f1,
    hits_at,
    squared_errors,
)


@dataclass(frozen=True)
class Pruning:
    """What pruning did. The scores are those of the rows that chose the pruning, so they flatter the tree.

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
    """`metric` is f1, accuracy or, for the one that suits the task, None."""
    tree, positive = saved.tree, saved.positive
    leaves = route(tree, validation.values, len(validation))
    if tree.schema.regression:
        if metric == "f1":
            raise DataError(
                f"F1 needs classes, but {show(tree.schema.target)} is a number; "
                "prune for accuracy, or give --task classify"
            )
        totals: Array = squared_errors(tree, validation, leaves)
        goal, cut = "least squared error", cut_for_error(tree, totals)
    elif metric == "accuracy":
        goal = "best class-weighted accuracy" if saved.class_weights else "best accuracy"
        totals = class_totals(tree, weighted(validation, saved.class_weights), leaves)
        cut = cut_for_accuracy(tree, totals)
    elif positive is None:
        totals = class_totals(tree, validation, leaves)
        goal, cut = "a better macro-F1", cut_for_macro_f1(tree, totals)
    else:
        totals, label = class_totals(tree, validation, leaves), show(tree.schema.classes[positive])
        if not totals[0, positive]:
            raise DataError(
                f"no validation row has the positive label {label}, so every F1 is 0; add some, or prune for accuracy"
            )
        goal, cut = f"best F1 of {label}", cut_for_f1(tree, totals, positive)

    pruned = tree.collapse(cut)
    before = score(validation, tree.output[leaves])
    plain_answer = tree.output[0] if tree.schema.regression else saved.examples[0].argmax()
    pruned_leaves = np.flatnonzero(pruned.is_leaf)[np.cumsum(cut) - 1][leaves]
    estimate = Estimate.of([Trial(pruned, validation, pruned_leaves, plain_answer)])
    optimal = tree.schema.regression or metric == "accuracy" or positive is not None
    name = "rmse" if tree.schema.regression else metric or "f1"
    name = "weighted-accuracy" if name == "accuracy" and saved.class_weights else name
    record = Record(curve=_curve(name, saved, pruned, cut, totals, validation))
    record = record.with_estimate("validation", estimate, pruned)
    pruning = Pruning(goal, optimal, held_out, before, estimate.scores, tree.n_leaves, pruned.n_leaves)
    return replace(saved, tree=pruned, record=record), pruning


def _curve(metric: str, saved: ModelData, pruned: Tree, cut: Bools, totals: Array, validation: Table) -> Curve:
    """The scores of the best smaller prunings, the chosen one and the whole tree, from the `totals` at each node."""
    tree, positive, own = saved.tree, saved.positive, totals[saved.tree.kept_by(cut)]

    def measure(at_leaves: Array, outputs: Array) -> float:
        if metric == "rmse":
            return unit_for(tree.output, validation.labels) * math.sqrt(max(at_leaves.sum(), 0))
        scores = score_leaves(validation.schema.classes, at_leaves, outputs, len(validation))
        return scores.of(scores.f1s, positive) if metric == "f1" else scores.accuracy

    chosen = Point(pruned.n_leaves, measure(own[pruned.is_leaf], pruned.output[pruned.is_leaf]))
    if metric == "f1" and positive is not None:  # the tangent of F1 at its best
        worth = (2 * own[:, positive] - chosen.score * own.sum(axis=1)) * (pruned.output == positive)
    else:
        worth = -own if metric == "rmse" else hits_at(pruned, own).astype(np.float64)
    points = [Point(size, measure(own[at], pruned.output[at])) for size, at in smaller_cuts(pruned, worth).items()]
    if tree.n_leaves > pruned.n_leaves:
        points.append(Point(tree.n_leaves, measure(totals[tree.is_leaf], tree.output[tree.is_leaf])))
    return Curve(metric, len(validation), tuple(points), chosen)
