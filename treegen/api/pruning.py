"""Prunes a model against validation rows, and keeps the scores from before and after."""

from dataclasses import dataclass, replace

from treegen.errors import DataError, show
from treegen.prune.validation import (
    class_totals,
    cut_for_accuracy,
    cut_for_error,
    cut_for_f1,
    cut_for_macro_f1,
)
from treegen.table.labels import weighted
from treegen.table.table import Table
from treegen.tree.metrics import Scores, score
from treegen.tree.route import route
from treegen.tree.saved import Saved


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


def prune(saved: Saved, validation: Table, metric: str | None, held_out: str | None = None) -> tuple[Saved, Pruning]:
    """`metric` is f1, accuracy or, for the one that suits the task, None."""
    tree, positive = saved.tree, saved.positive
    leaves = route(tree, validation.values, len(validation))
    if tree.schema.regression:
        if metric == "f1":
            raise DataError(
                f"F1 needs classes, but {show(tree.schema.target)} is a number; "
                "prune for accuracy, or give --task classify"
            )
        goal, cut = "least squared error", cut_for_error(tree, validation, leaves)
    elif metric == "accuracy":
        goal = "best class-weighted accuracy" if saved.class_weights else "best accuracy"
        cut = cut_for_accuracy(tree, class_totals(tree, weighted(validation, saved.class_weights), leaves))
    elif positive is None:
        goal, cut = "a better macro-F1", cut_for_macro_f1(tree, class_totals(tree, validation, leaves))
    else:
        totals, label = class_totals(tree, validation, leaves), show(tree.schema.classes[positive])
        if not totals[0, positive]:
            raise DataError(
                f"no validation row has the positive label {label}, so every F1 is 0; add some, or prune for accuracy"
            )
        goal, cut = f"best F1 of {label}", cut_for_f1(tree, totals, positive)

    pruned = tree.collapse(cut)
    before = score(validation, tree.output[leaves])
    after = score(validation, tree.output_under(cut)[leaves])
    optimal = tree.schema.regression or metric == "accuracy" or positive is not None
    return replace(saved, tree=pruned), Pruning(goal, optimal, held_out, before, after, tree.n_leaves, pruned.n_leaves)
