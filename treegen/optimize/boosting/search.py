"""The steps of `--ensemble`: fit folds, choose a style and a size, compare with one tree, and fit all rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Floats, Ints
from treegen._util.jit import worthwhile
from treegen._util.threads import ThreadPool, cores
from treegen.data.classes import weighted
from treegen.data.folds import FoldSplitter
from treegen.data.table import Table
from treegen.model.compact import part_counts
from treegen.model.decision import class_shares
from treegen.model.ensemble import Ensemble
from treegen.model.held_out import EnsembleTrial, Estimate, Trial, pooled_scores
from treegen.model.metrics import ClassScores, Scores
from treegen.model.record import Curve, Point
from treegen.optimize.boosting.assemble import assemble
from treegen.optimize.boosting.paths import Limits, Paths, Stage, fit_paths
from treegen.optimize.boosting.problem import Problem, score_count
from treegen.optimize.distilled_trees import folds_to_score
from treegen.optimize.fold_forests import FOLDS
from treegen.optimize.objective import ClassObjective, Objective

#: The other budgets on the curve, as multiples of the user's or, without one, of the size that was chosen.
_BUDGET_FACTORS = (1 / 8, 1 / 4, 1 / 2, 2, 4)
#: The folds have at most so many rows times scores. A larger table is searched on a sample.
_MOST_SEARCHED = 100_000
_MOST_SEARCHED_SCORES = 1_000_000
#: An ensemble must take so many standard errors off the loss of having no tree. Noise seldom does.
_CLEAR_STANDARD_ERRORS = 2
#: It must also beat one tree by the worth of so many rows or, in a small table, by this much of the metric.
_LEAST_GAIN_IN_ROWS = 3
_LEAST_GAIN = 0.003
#: In a regression, it must take this share off the tree's RMSE.
_LEAST_RMSE_GAIN = 0.005
#: More folds than two are fitted only as far as all have together so many rows times scores.
_FOLD_WORK = 80_000
_FEWEST_FOLDS = 2
#: A class of weight 0 is never the answer at this share of the largest weight, which is still a short score.
_LEAST_CLASS_WEIGHT = 1e-30
#: Boosting is slow uncompiled on the smallest table, so it counts as this much work.
_STEPS = 10**9


class Boosted(NamedTuple):
    """What the search found. There is no `ensemble` if one tree does as well, and no `curve` if none could be tried."""

    ensemble: Ensemble | None = None
    curve: Curve | None = None
    estimate: Estimate | None = None


@dataclass(frozen=True, eq=False)
class _Folds:
    """The `held` rows of each fold of a `problem`, and what decides their answers."""

    problem: Problem
    held: list[Ints]
    objective: Objective
    class_weights: Floats | None

    def class_costs(self, stage: Stage) -> Floats:
        """The factors on the probabilities of the classes with which the largest is the best answer."""
        rows = replace(self.problem.table, values=()).take(np.concatenate(self.held))
        if self.class_weights is None:
            return self.objective.class_costs(rows, stage.predictions)
        weights: Floats = np.maximum(self.class_weights / self.class_weights.max(), _LEAST_CLASS_WEIGHT)
        return weights * self.objective.class_costs(weighted(rows, weights), class_shares(stage.predictions * weights))

    def estimate(self, stage: Stage) -> Estimate:
        labels = replace(self.problem.table, values=())
        outputs = self.objective.best_outputs(stage.predictions, self.class_costs(stage))
        if labels.schema.regression:
            outputs = self.problem.numbers(outputs)
        trials = []
        start = 0
        for held in self.held:
            own = slice(start, start + len(held))
            probabilities = stage.predictions[own] if labels.schema.classes else None
            plain_answer = labels.take(np.delete(np.arange(len(labels)), held)).plain_answer()
            trials.append(EnsembleTrial(labels.take(held), outputs[own], probabilities, plain_answer))
            start = own.stop
        return Estimate.of(trials, self.objective.positive)

    def point(self, stage: Stage, estimate: Estimate) -> Point:
        return replace(self.objective.point(stage.leaves, estimate.scores), bytes=stage.bytes)

    def beats_no_tree(self, stage: Stage, start: Stage) -> bool:
        """Whether it does so clearly. The rows of a group count as one piece of evidence.

        A few heavy rows can hide a clear gain on all the others, so the rows may also show it without their weights.
        """
        rows = np.concatenate(self.held)
        gains = start.losses - stage.losses
        weighted_gains = self.problem.weights[rows] * gains
        return bool(weighted_gains.mean() > 0) and (self._is_clear(weighted_gains) or self._is_clear(gains))

    def _is_clear(self, gains: Floats) -> bool:
        groups = self.problem.table.groups
        if groups is not None:
            group_of_row = np.unique(groups[np.concatenate(self.held)], return_inverse=True)[1]
            gains = np.bincount(group_of_row, gains).astype(np.float64)
        return bool(gains.mean() > _CLEAR_STANDARD_ERRORS * gains.std() / math.sqrt(len(gains)))


def boost(
    table: Table,
    class_weights: Floats | None,
    limits: Limits,
    objective: Objective,
    splitter: FoldSplitter,
    *,
    tree_trials: Sequence[Trial],
    scored: bool,
) -> Boosted:
    """A sum of trees, if one does better on held-out rows than a single tree did in its `tree_trials`.

    The `class_weights` move its answers and decide that comparison. The trees are fitted without them, since they
    would learn a few heavy rows by heart. Unless it is to be `scored`, no larger budget is tried.
    """
    options = limits.options
    table = table.counted_rows()
    if table.unit_count() < 2 or options.max_depth == 0:
        return Boosted()
    worthwhile(_STEPS)
    budget = options.max_bytes or math.inf
    with ThreadPool(options.jobs or cores()) as pool:
        whole = Problem.of(table, objective, pool)
        folds = _folds(whole, class_weights, objective, splitter, pool)
        paths = fit_paths(folds.problem, folds.held, limits, budget * (max(_BUDGET_FACTORS) if scored else 1), pool)
    chosen = paths.best_within(budget)
    if chosen is None:
        return Boosted(curve=_curve(folds, _other_points(folds, paths, options.max_bytes or 0, None), None))
    estimate = folds.estimate(chosen)
    ensemble = None
    is_useful = folds.beats_no_tree(chosen, paths.start)
    if is_useful and _beats_tree(estimate, pooled_scores(tree_trials), objective, class_weights):
        more_rows = len(table) / (len(folds.problem.table) - len(folds.held[0]))
        ensemble = _fit_all(whole, limits, chosen, more_rows, folds.class_costs(chosen))
    own = folds.point(chosen, estimate)
    if ensemble:
        own = replace(own, leaves=ensemble.n_leaves, bytes=limits.size_of(part_counts(ensemble)))
    points = _other_points(folds, paths, options.max_bytes or chosen.limit, chosen) | {own.size: own}
    curve = _curve(folds, points, own if ensemble else None)
    return Boosted(ensemble, curve, estimate if ensemble else None)


def _folds(
    whole: Problem,
    class_weights: Floats | None,
    objective: Objective,
    splitter: FoldSplitter,
    pool: ThreadPool,
) -> _Folds:
    """Those that `-O` scores its trees on or, of a large table, the same folds of a sample."""
    examples = whole.table
    fold_of_row = splitter.folds(examples, min(FOLDS, examples.unit_count()))
    problem = whole
    affordable = min(_MOST_SEARCHED, _MOST_SEARCHED_SCORES // score_count(examples))
    if len(examples) > affordable:
        sample = np.sort(np.random.default_rng(splitter.seed).permutation(len(examples))[:affordable])
        examples = examples.take(sample)
        fold_of_row = fold_of_row[sample]
        problem = Problem.of(examples, objective, pool)
    numbers = np.unique(fold_of_row)
    most_folds = max(_FOLD_WORK // (len(examples) * score_count(examples)), _FEWEST_FOLDS)
    numbers = numbers[: min(folds_to_score(len(numbers), len(examples)), most_folds)]
    held = [np.flatnonzero(fold_of_row == number) for number in numbers]
    return _Folds(problem, held, objective, class_weights)


def _beats_tree(estimate: Estimate, tree_scores: Scores, objective: Objective, class_weights: Floats | None) -> bool:
    """Whether an ensemble with this `estimate` does better than the tree, by more than a few rows could.

    For classes, the gain in the metric is averaged with that in the Brier score, on the scale of the share of errors.
    The metric alone is so noisy that it often picks the worse model. It must still beat that of a constant answer.
    """
    scores = estimate.scores
    if not (isinstance(scores, ClassScores) and isinstance(tree_scores, ClassScores)):
        return objective.point(0, scores).score < (1 - _LEAST_RMSE_GAIN) * objective.point(0, tree_scores).score
    assert isinstance(objective, ClassObjective)
    weights = np.ones(len(scores.classes)) if class_weights is None else class_weights

    def merit(of: Scores) -> float:
        assert isinstance(of, ClassScores)
        return objective.merit(replace(of, confusion=of.confusion * weights[:, None]))

    gain = (merit(scores) - merit(tree_scores) + _half_brier(tree_scores) - _half_brier(scores)) / 2
    return gain > min(_LEAST_GAIN_IN_ROWS / scores.rows, _LEAST_GAIN) and (
        objective.metric == "log-loss" or merit(scores) > merit(estimate.baseline)
    )


def _half_brier(scores: ClassScores) -> float:
    """Half the mean squared distance from the probabilities to the truth. For two classes, that is the Brier score."""
    assert scores.probabilities is not None
    return scores.probabilities.brier / (1 if len(scores.classes) == 2 else 2)


def _fit_all(problem: Problem, limits: Limits, chosen: Stage, more_rows: float, class_costs: Floats) -> Ensemble | None:
    """Go through the same stages with `more_rows` times the rows of a fold, for which a larger ensemble pays."""
    size = min(round(chosen.limit * math.sqrt(more_rows)), limits.options.max_bytes or math.inf)
    booster = limits.booster(problem, np.ones(len(problem.labels), np.bool_), chosen.style)
    for limit in [*limits.stages(size - 1), int(size)]:
        booster.grow(partial(limits.fullness, limit))
    return assemble(booster, class_costs)


def _other_points(folds: _Folds, paths: Paths, budget: int, chosen: Stage | None) -> dict[int, Point]:
    """By their bytes, the points of the best stages for some multiples of the `budget`, except the `chosen` one."""
    stages = dict.fromkeys(paths.best_within(math.ceil(factor * budget) + 1) for factor in _BUDGET_FACTORS)
    return {stage.bytes: folds.point(stage, folds.estimate(stage)) for stage in stages if stage and stage is not chosen}


def _curve(folds: _Folds, points: dict[int, Point], chosen: Point | None) -> Curve | None:
    rising = tuple(points[size] for size in sorted(points))
    return Curve(folds.objective.metric, sum(map(len, folds.held)), rising, chosen) if rising else None
