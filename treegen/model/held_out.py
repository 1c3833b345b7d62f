"""Scores of trees on rows that they did not learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Floats, Ints
from treegen.data.table import Table
from treegen.model.metrics import Scores, column_gains, ratio, score
from treegen.model.route import route
from treegen.model.tree import Tree


class Trial(NamedTuple):
    """A tree, the rows that were `held` out from it, the leaf of each, and the answer that needs no tree."""

    tree: Tree
    held: Table
    leaves: Ints
    plain_answer: float

    @classmethod
    def of(cls, tree: Tree, held: Table, plain_answer: float) -> "Trial":
        return cls(tree, held, route(tree, held.values, len(held), jobs=1), plain_answer)


@dataclass(frozen=True, eq=False)
class Estimate:
    """The pooled scores of some trials. `baseline` scores the commonest class, or the mean, of each one's training."""

    scores: Scores
    baseline: Scores
    gains: Floats

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> "Estimate":
        rows = pooled_rows(trials)
        plain = np.concatenate([np.full(len(trial.held), trial.plain_answer) for trial in trials])
        gains = np.mean([column_gains(trial.tree, trial.held, trial.leaves) for trial in trials], axis=0)
        return cls(pooled_scores(trials), score(rows, plain), gains)

    def importances(self, tree: Tree) -> tuple[float, ...]:
        """Each column's share of the gains, among the columns that the final `tree` tests, to four places."""
        gains = np.zeros(len(self.gains))
        gains[tree.tested] = np.maximum(self.gains[tree.tested], 0)
        return tuple(ratio(gains, gains.sum()).round(4).tolist())


def pooled_rows(trials: Sequence[Trial]) -> Table:
    """The labels and weights of all held-out rows, without their inputs."""
    first = trials[0].held
    labels = np.concatenate([trial.held.labels for trial in trials])
    weights = None if first.weights is None else np.concatenate([trial.held.row_weights() for trial in trials])
    return replace(first, values=(), labels=labels, weights=weights, groups=None)


def pooled_scores(trials: Sequence[Trial]) -> Scores:
    return score(pooled_rows(trials), np.concatenate([trial.tree.output[trial.leaves] for trial in trials]))
