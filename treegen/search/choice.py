"""Chooses the size of the tree from how greedy trees of every size do on rows that were held out."""

import math
from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools, Floats, Ints
from treegen.options import Growth
from treegen.search.aim import Aim, Tally, tally
from treegen.search.sizes import PRICES, Ladder
from treegen.table.table import Table
from treegen.tree.record import Curve, Point
from treegen.tree.route import route

_THRIFT, _THRIFT_WITHIN_LIMIT = 0.0095, 0.001
_THRIFT_BY_METRIC = {"f1": 0.006, "rmse": 0.027}
_HALF_TRUSTED = 700  # held-out rows whose scores count as much as the lesson's
_BOAST = 0.5  # rows that a leaf gets right only because it has seen them
_SMOOTHING = np.array([1, 3, 4, 3, 1]) / 12


class Trial(NamedTuple):
    ladder: Ladder
    held: Table


class Choice(NamedTuple):
    price: float
    bias: Floats
    leaves: int


class _Offer(NamedTuple):
    """For one bias, and each of `PRICES`: the leaves, the held-out answers, and the score less what the size costs."""

    bias: Floats
    sizes: Ints
    tallies: list[Tally]
    utility: Floats


def choose(
    aim: Aim, growth: Growth, whole: Ladder, trials: list[Trial], ceiling: float, examples: int
) -> tuple[Choice, Curve]:
    """`whole` learned from all `examples`. `ceiling` is the forest's own score on rows that it had not seen."""
    leaves = [route(trial.ladder.tree, trial.held.values, len(trial.held), jobs=1) for trial in trials]
    rows, most = sum(len(trial.held) for trial in trials), growth.max_leaves
    if aim.floor:  # a precision is easily met by leaves that hold one example each
        most = min(most or examples, examples // 10 + 2)
    boast = _BOAST * (whole.loss if aim.metric == "rmse" else whole.tree.weight[0]) / examples

    def offer(bias: Floats) -> _Offer:
        ladder = Ladder.of(whole.tree, whole.loss, bias)
        cuts = ladder.rungs(most)
        sizes, savings = np.array([cut.sum() for cut in cuts]), np.array([ladder.saving[cut].sum() for cut in cuts])
        by_trial = [_tallies(trial, own, bias, most) for trial, own in zip(trials, leaves, strict=True)]
        tallies = [Tally(*np.sum(each, axis=0)) for each in zip(*by_trial, strict=True)]
        scores = np.array([aim.score(each) for each in tallies])
        expected = _expected(scores, savings - boast * (sizes - 1), ceiling, rows)
        utility = expected - _thrift(aim, growth, scores) * np.log(sizes)
        return _Offer(bias, sizes, tallies, np.where(_acceptable(aim, tallies, scores, rows), utility, -math.inf))

    best = max(map(offer, aim.biases(whole.tree.counts.shape[1])), key=lambda each: float(each.utility.max()))
    step = int(best.utility.argmax())
    if best.utility[step] == -math.inf:
        raise aim.out_of_reach()
    # Many prices give this size. The highest is on the verge of the next smaller one, so go a little below it.
    alike = np.flatnonzero(best.sizes == best.sizes[step])[:7]
    price = math.sqrt(PRICES[alike[0]] * PRICES[alike[-1]])
    return Choice(price, best.bias, int(best.sizes[step])), _curve(aim, best, step, rows)


def _acceptable(aim: Aim, tallies: list[Tally], scores: Floats, rows: int) -> Bools:
    if aim.metric == "recall":  # a precision that was only just reached is partly luck: half a standard error here
        claimed = np.maximum([each.claimed[aim.positive] for each in tallies], 1)
        luck = np.sqrt(aim.floor * (1 - aim.floor) / claimed) / 2
        return np.greater_equal([aim.precision(each) for each in tallies], aim.floor + luck)
    if aim.metric == "accuracy":  # a bare root is no answer where some tree clearly beats it
        clear = scores > scores[0] + 4 * math.sqrt(scores[0] * (1 - scores[0]) / rows)
        return np.asarray(clear | ~clear.any())
    return np.ones(len(scores), np.bool_)


def _curve(aim: Aim, offer: _Offer, step: int, rows: int) -> Curve:
    sizes: list[int] = offer.sizes.tolist()
    points = {sizes[each]: _point(aim, sizes[each], offer.tallies[each]) for each in (*range(len(sizes))[::-1], step)}
    return Curve(aim.metric, rows, tuple(points[size] for size in sorted(points)), points[sizes[step]])


def _tallies(trial: Trial, leaves: Ints, bias: Floats, most: int | None) -> list[Tally]:
    ladder, tallies, last = Ladder.of(trial.ladder.tree, trial.ladder.loss, bias), list[Tally](), 0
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


def _thrift(aim: Aim, growth: Growth, scores: Floats) -> float:
    """The score that making the tree e times as large must gain. A limit from the user takes its place."""
    if growth.max_leaves or growth.max_depth is not None:
        return _THRIFT_WITHIN_LIMIT
    if aim.metric == "accuracy":  # where one answer is nearly always right, every gain is small but must count
        return _THRIFT * math.sqrt(min(1, 4 * (1 - scores[0])))
    if aim.metric == "rmse":  # likewise where an outlier makes most of the error, whatever the tree
        return _THRIFT_BY_METRIC["rmse"] * min(max(5 * float(scores.max() - scores[0]), 0.1), 1)
    return _THRIFT_BY_METRIC.get(aim.metric, _THRIFT)


def _point(aim: Aim, leaves: int, counts: Tally) -> Point:
    if aim.metric == "rmse":
        return Point(leaves, math.sqrt(counts.hits[0] / counts.actual[0]))
    if aim.positive is None:
        return Point(leaves, aim.score(counts))
    actual, claimed, hits = (float(each[aim.positive]) for each in counts)
    others = float(counts.actual.sum()) - actual
    return Point(
        leaves, aim.score(counts), aim.precision(counts), (claimed - hits) / (others or 1), 1 - hits / (actual or 1)
    )
