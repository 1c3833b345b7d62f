"""The first step of `-O`: split the rows into folds, and fit a random forest without each."""

from dataclasses import dataclass

import numpy as np

from treegen._util.arrays import Bools, Floats, Ints
from treegen._util.threads import ThreadPool
from treegen.data.folds import FoldSplitter
from treegen.data.table import Table
from treegen.optimize.distillation import Forest, fit_forest, predict_proba
from treegen.optimize.objective import Objective
from treegen.optimize.parallel import map_with_progress

#: The usual number for cross-validation. A table with fewer rows or groups has fewer.
FOLDS = 5
#: The final tree learns from the forests of all folds together, so each can be small.
_TREES_PER_FOLD = 8
#: A table with fewer cells gets twice the trees, since they are cheap and each is noisy.
_SMALL_TABLE_CELLS = 40_000
#: A fold scores at most so many rows, which bounds the time on large tables.
_MOST_HELD_OUT_ROWS = 50_000
#: A forest learns from at most so many rows, for the same reason.
_MOST_FOREST_ROWS = 30_000


@dataclass(frozen=True, eq=False)
class Fold:
    """The positions of the `training` and `held` out rows, a forest of the first, and its predictions of the second."""

    training: Ints
    held: Ints
    forest: Forest
    predictions: Floats


@dataclass(frozen=True, eq=False)
class FoldForests:
    """The folds of a table, and what their forests show on the rows that they have not seen.

    `table` has the real targets. In `scaled` they are divided by `unit`, and so are the outputs of every tree until it
    is finished. Trees are scored on `scaled`, and learn from `clipped`, which also has its outliers drawn in.
    """

    table: Table
    scaled: Table
    clipped: Table
    unit: float
    folds: list[Fold]
    class_costs: Floats
    #: The forests' held-out score, which a single tree seldom beats.
    score: float


def fit_fold_forests(
    table: Table, objective: Objective, splitter: FoldSplitter, seed: int, pool: ThreadPool
) -> FoldForests:
    """Fit a forest for each fold, and derive the class costs from their held-out predictions."""
    scaled, unit = objective.scaled(table)
    clipped = objective.clipped(scaled)
    independent_rows = len(table) if table.groups is None else len(np.unique(table.groups))
    fold_of_row = splitter.folds(table, min(FOLDS, max(independent_rows, 2)))

    def fit(fold: int) -> Fold:
        return _fit_fold(clipped, fold_of_row == fold, np.random.default_rng([seed, fold]))

    folds = map_with_progress(pool, "growing forests", fit, range(fold_of_row.max() + 1))

    held = scaled.take(np.concatenate([fold.held for fold in folds]))
    predictions = np.concatenate([fold.predictions for fold in folds])
    class_costs = objective.class_costs(held, predictions)
    score = objective.score(objective.totals_of_forest(held, predictions, class_costs))
    return FoldForests(
        table=table, scaled=scaled, clipped=clipped, unit=unit, folds=folds, class_costs=class_costs, score=score
    )


def _fit_fold(table: Table, is_held: Bools, rng: np.random.Generator) -> Fold:
    held = _sample(np.flatnonzero(is_held), _MOST_HELD_OUT_ROWS, rng)
    training = np.flatnonzero(~is_held)
    is_small = len(table) * len(table.values) < _SMALL_TABLE_CELLS
    trees = 2 * _TREES_PER_FOLD if is_small else _TREES_PER_FOLD
    forest = fit_forest(table.take(_sample(training, _MOST_FOREST_ROWS, rng)), trees, rng)
    predictions = predict_proba([forest], [values[held] for values in table.values])
    return Fold(training, held, forest, predictions)


def _sample(rows: Ints, most: int, rng: np.random.Generator) -> Ints:
    """At most so many of the rows, at random, in their order."""
    return np.sort(rng.permutation(rows)[:most])
