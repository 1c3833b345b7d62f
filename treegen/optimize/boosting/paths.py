"""Fits folds in stages of growing size, in a few styles, and picks the style and the size for a budget."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import numpy as np

from treegen._util.arrays import Bools, Floats, Ints
from treegen._util.progress import report, unwatched
from treegen._util.threads import ThreadPool
from treegen.model.compact import PartCounts
from treegen.optimize.boosting.booster import Booster, Style
from treegen.optimize.boosting.problem import Problem
from treegen.options import Learning

#: From the boldest to the gentlest. Where bytes are short, long steps and refitted leaves get the most from each. Where
#: rows are short, short steps on random columns and thresholds average their noise away, as a forest does.
STYLES = (
    Style(rate=0.8, column_share=1.0, threshold_share=1.0, l2=1.0, new_test_bits=30.0, penalty_share=0.5, refits=2),
    Style(rate=0.3, column_share=0.5, threshold_share=0.3, l2=2.0, new_test_bits=20.0, penalty_share=0.4, refits=0),
    Style(rate=0.1, column_share=0.3, threshold_share=0.2, l2=1.0, new_test_bits=15.0, penalty_share=0.3, refits=0),
)
#: Without any limit, long steps never do best. A lower penalty then gives fewer and larger trees, which are quicker.
_UNLIMITED_STYLES = (
    replace(STYLES[1], penalty_share=0.2),
    replace(STYLES[2], rate=0.15, column_share=0.2, threshold_share=0.1, penalty_share=0.15),
)
#: Under a cap on the trees alone, each should do all that it can, so a bit pays only this share of the penalty.
_CAPPED_PENALTY_SHARE = 0.05
#: Without --trees there are at most so many, which SQLite and DuckDB can add up.
_MOST_TREES = 900
#: Each stage is this much larger than the last. Without a budget, one stage has so many bytes.
_STAGE_FACTOR = math.sqrt(2)
_USUAL_STAGE = 1024
#: More bytes pay if they take this share off the loss, and this share of the loss without trees.
_LEAST_GAIN = 0.005
_LEAST_GAIN_OF_BASE = 0.0003
#: A style ends after so many stages that have not paid.
_PATIENCE = 2
#: A stage with fewer trees than this has hardly begun, and does not count against that.
_FEWEST_TREES_TO_JUDGE = 10


@dataclass(frozen=True)
class Limits:
    """What an ensemble must keep to. `size_of` gives the bytes of one with these parts."""

    options: Learning
    size_of: Callable[[PartCounts], int]

    @property
    def most_trees(self) -> int:
        return self.options.trees or _MOST_TREES

    def fullness(self, stage: int, counts: PartCounts) -> float:
        """Over 1 if the parts are more than a stage's bytes, or the user's leaves."""
        return max(self.size_of(counts) / stage, counts.leaves / (self.options.max_leaves or math.inf))

    def stages(self, largest: float) -> Iterator[int]:
        """The bytes of each stage up to the `largest`. The budget is one of them."""
        anchor = self.options.max_bytes or _USUAL_STAGE
        empty = self.size_of(PartCounts(1, 1, 1, 1, 0, 0))
        for power in count(math.ceil(math.log(empty / anchor, _STAGE_FACTOR) + 0.5)):
            stage = round(anchor * _STAGE_FACTOR**power)
            if stage > largest:
                return
            yield stage

    @property
    def styles(self) -> Sequence[Style]:
        if self.options.max_bytes or self.options.max_leaves:
            return STYLES
        if self.options.trees:
            return [replace(style, penalty_share=_CAPPED_PENALTY_SHARE * style.penalty_share) for style in STYLES]
        return _UNLIMITED_STYLES

    def booster(self, problem: Problem, training: Bools, style: Style) -> Booster:
        return Booster(problem, training, style, self.options, self.most_trees)


@dataclass(frozen=True, eq=False)
class Stage:
    """The folds' ensembles of one style and size. `bytes` and `leaves` are their means, or 0 for no test.

    `predictions` are those of all held-out rows, fold after fold. `losses` has the Brier score or the squared error of
    each, and `loss` is their weighted mean.
    """

    style: Style
    limit: int
    bytes: int
    leaves: int
    predictions: Floats
    losses: Floats
    loss: float


@dataclass(frozen=True, eq=False)
class Paths:
    """The `stages` of every style that was tried, and the `start`, which has no trees."""

    start: Stage
    stages: list[Stage]

    def best_within(self, budget: float) -> Stage | None:
        """The smallest stage that more bytes, up to the budget, do not improve on enough to pay."""
        within = [stage for stage in self.stages if stage.limit <= budget and stage.leaves]
        least = min((stage.loss for stage in within), default=math.inf)
        good = (stage for stage in within if not self.pays(stage.loss, least))
        return min(good, key=lambda stage: (stage.limit, stage.loss), default=None)

    def pays(self, before: float, after: float) -> bool:
        return before - after > _LEAST_GAIN * after + _LEAST_GAIN_OF_BASE * self.start.loss


def fit_paths(problem: Problem, held_rows: list[Ints], limits: Limits, largest: float, pool: ThreadPool) -> Paths:
    """Try the styles in turn, up to the `largest` size, until one does worse within the budget than a bolder one."""
    paths = None
    least_loss = math.inf
    for number, style in enumerate(limits.styles):
        report("boosting", number / len(limits.styles))
        with unwatched():
            start, *stages = _stages(problem, held_rows, limits, style, largest, pool)
        paths = Paths(start, [*(paths.stages if paths else ()), *stages])
        loss = min(stage.loss for stage in (start, *stages) if stage.limit <= (limits.options.max_bytes or math.inf))
        if loss > least_loss:
            break
        least_loss = loss
    assert paths is not None
    return paths


def _stages(
    problem: Problem, held_rows: list[Ints], limits: Limits, style: Style, largest: float, pool: ThreadPool
) -> list[Stage]:
    """The start, and each stage until more bytes stop paying or no more trees are allowed."""
    every_row = np.arange(len(problem.labels))
    boosters = list(pool.map(lambda held: limits.booster(problem, ~np.isin(every_row, held), style), held_rows))
    rows = np.concatenate(held_rows)
    truths = problem.labels[rows, None]
    if problem.table.schema.classes:
        truths = truths == np.arange(len(problem.table.schema.classes))

    def stage(limit: int) -> Stage:
        counts = [booster.counts() for booster in boosters]
        predictions = np.concatenate(list(map(Booster.predictions, boosters, held_rows)))
        losses = ((predictions - truths) ** 2).sum(axis=1)
        return Stage(
            style=style,
            limit=limit,
            bytes=round(sum(map(limits.size_of, counts)) / len(counts)),
            leaves=round(sum(each.leaves for each in counts if each.tests) / len(counts)),
            predictions=predictions,
            losses=losses,
            loss=float(np.average(losses, weights=problem.weights[rows])),
        )

    stages = [stage(0)]
    paths = Paths(stages[0], stages)
    best_loss = stages[0].loss
    idle = 0
    for limit in limits.stages(largest):
        pool.run(partial(Booster.grow, fullness=partial(limits.fullness, limit)), boosters)
        stages.append(stage(limit))
        if paths.pays(best_loss, stages[-1].loss):
            best_loss = stages[-1].loss
            idle = 0
        elif min(booster.count for booster in boosters) >= _FEWEST_TREES_TO_JUDGE or stages[-1].bytes < limit / 2:
            idle += 1
        if idle >= _PATIENCE or all(booster.count == limits.most_trees for booster in boosters):
            break
    return stages
