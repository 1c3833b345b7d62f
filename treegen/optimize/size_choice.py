"""Chooses the size of the tree from how greedy trees of every size do on rows that were held out."""

import math
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Bools, Floats, Ints
from treegen.data.table import Table
from treegen.model.route import route
from treegen.optimize.calibration import CALIBRATION_PARTS, precision_bound
from treegen.optimize.objective import Objective, Tally, tally
from treegen.options import Growth
from treegen.prune.cost_complexity import CCP_ALPHAS, PruningPath

_THRIFT, _THRIFT_WITHIN_LIMIT = 0.0095, 0.001
_THRIFT_BY_METRIC = {"f1": 0.006, "rmse": 0.027}
_HALF_TRUSTED = 700  # held-out rows whose scores count as much as the lesson's
_BOAST = 0.5  # rows that a leaf gets right only because it has seen them
_SMOOTHING = np.array([1, 3, 4, 3, 1]) / 12


class Rehearsal(NamedTuple):
    ladder: PruningPath
    held: Table


class Choice(NamedTuple):
    price: float
    bias: Floats
    leaves: int


class _Offer(NamedTuple):
    """For one bias, and each of `CCP_ALPHAS`: the leaves, and the score less what the size costs."""

    bias: Floats
    sizes: Ints
    utility: Floats


def choose(
    objective: Objective, growth: Growth, whole: PruningPath, trials: list[Rehearsal], ceiling: float, examples: int
) -> Choice:
    """`whole` learned from all `examples`. `ceiling` is the forest's own score on rows that it had not seen."""
    leaves = [route(trial.ladder.tree, trial.held.values, len(trial.held), jobs=1) for trial in trials]
    rows, most = sum(len(trial.held) for trial in trials), growth.max_leaves
    if objective.floor:  # a precision is easily met by leaves that hold one example each
        most = min(most or examples, examples // 10 + 2)
    boast = _BOAST * (whole.loss if objective.metric == "rmse" else whole.tree.weight[0]) / examples

    def offer(bias: Floats) -> _Offer:
        ladder = PruningPath.of(whole.tree, whole.loss, bias)
        cuts = ladder.rungs(most)
        sizes, savings = np.array([cut.sum() for cut in cuts]), np.array([ladder.saving[cut].sum() for cut in cuts])
        by_trial = [_tallies(trial, own, bias, most) for trial, own in zip(trials, leaves, strict=True)]
        tallies = [Tally(*np.sum(each, axis=0)) for each in zip(*by_trial, strict=True)]
        scores = np.array([objective.score(each) for each in tallies])
        expected = _expected(scores, savings - boast * (sizes - 1), ceiling, rows)
        utility = expected - _thrift(objective, growth, scores) * np.log(sizes)
        if objective.metric == "recall":
            shortfall = objective.floor - _confirmable_precisions(objective, tallies, rows)
            return _Offer(bias, sizes, np.where(shortfall > 0, -1 - shortfall, utility))
        return _Offer(bias, sizes, np.where(_acceptable(objective, scores, rows), utility, -math.inf))

    best = max(map(offer, objective.biases(whole.tree.counts.shape[1])), key=lambda each: float(each.utility.max()))
    step = int(best.utility.argmax())
    # Many prices give this size. The highest is on the verge of the next smaller one, so go a little below it.
    alike = np.flatnonzero(best.sizes == best.sizes[step])[:7]
    price = math.sqrt(CCP_ALPHAS[alike[0]] * CCP_ALPHAS[alike[-1]])
    return Choice(price, best.bias, int(best.sizes[step]))


def _confirmable_precisions(objective: Objective, tallies: list[Tally], rows: int) -> Floats:
    """The bounds that calibration would give for these precisions, since it has fewer rows."""
    unit = tallies[0].actual.sum() / rows * (CALIBRATION_PARTS - 1)
    _, claimed, hits = np.array(tallies)[:, :, objective.positive].T / unit
    return precision_bound(hits, claimed)


def _acceptable(objective: Objective, scores: Floats, rows: int) -> Bools:
    if objective.metric == "accuracy":  # a bare root is no answer where some tree clearly beats it
        clear = scores > scores[0] + 4 * math.sqrt(scores[0] * (1 - scores[0]) / rows)
        return np.asarray(clear | ~clear.any())
    return np.ones(len(scores), np.bool_)


def _tallies(trial: Rehearsal, leaves: Ints, bias: Floats, most: int | None) -> list[Tally]:
    ladder, tallies, last = PruningPath.of(trial.ladder.tree, trial.ladder.loss, bias), list[Tally](), 0
    for cut in ladder.rungs(most):
        size = int(cut.sum())
        tallies.append(tallies[-1] if size == last else tally(trial.held, ladder.tree.output_under(cut)[leaves]))
        last = size
    return tallies


def _expected(scores: Floats, savings: Floats, ceiling: float, rows: int) -> Floats:
    """Held-out scores are true but, on few rows, noisy. What a tree saves on its lesson is smooth but boastful.

    So the savings are scaled to what was really reached, and count for less the more rows were held out.
    """
    reached = max(ceiling, scores.max()) - scores[0]
    trust = rows / (rows + _HALF_TRUSTED)
    smooth = np.convolve(np.pad(scores, 2, "edge"), _SMOOTHING, "valid")
    return np.asarray(
        trust * smooth
        + (1 - trust) * (scores[0] + reached * savings / max(savings.max(), 0.05 * np.abs(savings).max(), 1e-300))
    )


def _thrift(objective: Objective, growth: Growth, scores: Floats) -> float:
    """The score that making the tree e times as large must gain. A limit from the user takes its place."""
    if growth.max_leaves or growth.max_depth is not None:
        return _THRIFT_WITHIN_LIMIT
    if objective.metric == "accuracy":  # where one answer is nearly always right, every gain is small but must count
        return _THRIFT * math.sqrt(min(1, 4 * (1 - scores[0])))
    if objective.metric == "rmse":  # likewise where an outlier makes most of the error, whatever the tree
        return _THRIFT_BY_METRIC["rmse"] * min(max(5 * float(scores.max() - scores[0]), 0.1), 1)
    return _THRIFT_BY_METRIC.get(objective.metric, _THRIFT)
