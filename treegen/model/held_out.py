"""Scores of trees on rows that they did not learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Floats, Ints
from treegen.data.table import Table
from treegen.model.importance import column_gains
from treegen.model.metrics import Scores, ratio, score
from treegen.model.route import route
from treegen.model.tree import Tree

#: Importances are rounded to this many decimals, so that the order of a sum does not show in a saved model.
_IMPORTANCE_DECIMALS = 4


class Trial(NamedTuple):
    """A tree, the rows that were `held` out from its training, and the leaf that each of them reaches.

    `plain_answer` is the baseline's output: the commonest class, or the mean, of the training rows.
    """

    tree: Tree
    held: Table
    leaves: Ints
    plain_answer: float

    @classmethod
    def of(cls, tree: Tree, held: Table, plain_answer: float) -> "Trial":
        """Route the held-out rows through the tree."""
        return cls(tree, held, route(tree, held.values, len(held), jobs=1), plain_answer)


@dataclass(frozen=True, eq=False)
class Estimate:
    """What to expect on new rows: the pooled scores of some trials and of their baselines, and mean `column_gains`."""

    scores: Scores
    baseline: Scores
    gains: Floats

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> "Estimate":
        baseline_outputs = np.concatenate([np.full(len(trial.held), trial.plain_answer) for trial in trials])
        gains = np.mean([column_gains(trial.tree, trial.held, trial.leaves) for trial in trials], axis=0)
        return cls(pooled_scores(trials), score(_pooled_rows(trials), baseline_outputs), gains)

    def importances(self, tree: Tree) -> tuple[float, ...]:
        """Each column's share of the gains, among the columns that the final `tree` tests."""
        gains = np.zeros(len(self.gains))
        gains[tree.tested] = np.maximum(self.gains[tree.tested], 0)
        return tuple(ratio(gains, gains.sum()).round(_IMPORTANCE_DECIMALS).tolist())


def pooled_scores(trials: Sequence[Trial]) -> Scores:
    """The scores of all trials' outputs taken together, which is not the mean of each trial's score."""
    outputs = np.concatenate([trial.tree.output[trial.leaves] for trial in trials])
    return score(_pooled_rows(trials), outputs)


def _pooled_rows(trials: Sequence[Trial]) -> Table:
    """The labels and weights of all held-out rows, without their inputs."""
    first = trials[0].held
    labels = np.concatenate([trial.held.labels for trial in trials])
    weights = None if first.weights is None else np.concatenate([trial.held.row_weights() for trial in trials])
    return replace(first, values=(), labels=labels, weights=weights, groups=None)
