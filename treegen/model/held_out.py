"""Scores of trees on rows that they did not learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen.data.table import Table
from treegen.model.ensemble import Ensemble
from treegen.model.importance import column_gains
from treegen.model.metrics import Scores, ratio, score
from treegen.model.probability_scores import Forecasts, ProbabilityCurves
from treegen.model.route import route
from treegen.model.scores import ensemble_scores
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

    @property
    def outputs(self) -> Array:
        return np.asarray(self.tree.output[self.leaves])

    @property
    def forecasts(self) -> Forecasts | None:
        return Forecasts.of(self.held, self.tree.shares(), self.leaves) if self.held.schema.classes else None


class EnsembleTrial(NamedTuple):
    """The same for an ensemble, of which only its `outputs` for the rows matter, and any `probabilities`."""

    held: Table
    outputs: Array
    probabilities: Floats | None
    plain_answer: float

    @classmethod
    def of(cls, ensemble: Ensemble, held: Table, plain_answer: float) -> "EnsembleTrial":
        scores = ensemble_scores(ensemble, held.values, len(held))
        probabilities = ensemble.probabilities(scores) if held.schema.classes else None
        return cls(held, ensemble.outputs(scores), probabilities, plain_answer)

    @property
    def forecasts(self) -> Forecasts | None:
        return None if self.probabilities is None else Forecasts.of(self.held, self.probabilities)


@dataclass(frozen=True, eq=False)
class Estimate:
    """What to expect on new rows: the pooled scores of some trials and of their baselines.

    `gains` are the mean `column_gains` of those that are single trees, if any is. Only classes have `curves`.
    """

    scores: Scores
    baseline: Scores
    gains: Floats | None
    curves: ProbabilityCurves | None

    @classmethod
    def of(cls, trials: Sequence[Trial | EnsembleTrial], positive: int | None) -> "Estimate":
        baseline_outputs = np.concatenate([np.full(len(trial.held), trial.plain_answer) for trial in trials])
        of_trees = [column_gains(each.tree, each.held, each.leaves) for each in trials if isinstance(each, Trial)]
        gains = np.mean(of_trees, axis=0) if of_trees else None
        rows = _pooled_rows(trials)
        forecasts = _pooled_forecasts(trials)
        return cls(
            scores=score(rows, np.concatenate([trial.outputs for trial in trials]), forecasts),
            baseline=score(rows, baseline_outputs),
            gains=gains,
            curves=forecasts and forecasts.curves(positive),
        )

    def importances(self, tree: Tree) -> tuple[float, ...] | None:
        """Each column's share of the gains, among the columns that the final `tree` tests."""
        if self.gains is None:
            return None
        gains = np.zeros(len(self.gains))
        gains[tree.tested] = np.maximum(self.gains[tree.tested], 0)
        return tuple(ratio(gains, gains.sum()).round(_IMPORTANCE_DECIMALS).tolist())


def pooled_scores(trials: Sequence[Trial | EnsembleTrial]) -> Scores:
    """The scores of all trials' outputs taken together, which is not the mean of each trial's score."""
    outputs = np.concatenate([trial.outputs for trial in trials])
    return score(_pooled_rows(trials), outputs, _pooled_forecasts(trials))


def _pooled_forecasts(trials: Sequence[Trial | EnsembleTrial]) -> Forecasts | None:
    parts = [forecasts for trial in trials if (forecasts := trial.forecasts)]
    return Forecasts.pooled(parts) if parts else None


def _pooled_rows(trials: Sequence[Trial | EnsembleTrial]) -> Table:
    """The labels and weights of all held-out rows, without their inputs."""
    first = trials[0].held
    labels = np.concatenate([trial.held.labels for trial in trials])
    weights = None if first.weights is None else np.concatenate([trial.held.row_weights() for trial in trials])
    return replace(first, values=(), labels=labels, weights=weights, groups=None)
