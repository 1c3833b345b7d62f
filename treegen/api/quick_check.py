"""A cheap look at how a greedy tree does on new rows, for the summary of `build`."""

from dataclasses import dataclass

import numpy as np

from treegen._util.arrays import Bools, Floats
from treegen._util.errors import DataError
from treegen._util.jit import PATIENCE, without_loading_numba
from treegen._util.scaling import unit_for
from treegen.api.recipe import Recipe
from treegen.data.classes import class_weights, weighted
from treegen.data.table import Table
from treegen.grow.growth import expected_steps
from treegen.model.held_out import Estimate, Trial
from treegen.model.tree import Tree
from treegen.options import Learning

#: As in the `--cv 5` that the summary points to.
_FOLDS = 5
#: Fewer rows than this tell too little.
_FEWEST_ROWS = 100
#: The share of a large table's cells that the check's trees may grow on together, to add under 5% to the build.
_SHARE_OF_CELLS = 0.02
#: The cells that compiled kernels grow on in a few hundredths of a second.
_CELLS_COMPILED = 250_000
#: The cells that uncompiled kernels grow on in a few tenths of a second.
_CELLS_UNCOMPILED = 8_000
#: A gain is clear at so many standard errors, given that it is the best of several.
_CLEAR = 2.5
#: From so many leaves, a tree that is a quarter of the size and no worse is plainly better.
_LARGE = 50
#: The trees are cut back at nodes with these shares of the rows: from the root down to 1 in 2,187.
_NODE_SHARES = 3.0 ** -np.arange(8)


@dataclass(frozen=True)
class QuickCheck:
    """`sample` is how many rows the trees grew on, if that is fewer than a fold leaves."""

    estimate: Estimate
    sample: int | None
    overfits: bool


def quick_check(recipe: Recipe, table: Table) -> QuickCheck | None:
    """Some folds of a cross-validation, on a sample if the table is large. None if that would tell too little."""
    table = recipe.prepared(table).counted_rows()
    affordable = _affordable_rows(table, recipe.options)
    sampled = affordable < len(table)
    if sampled:
        chosen = np.random.default_rng(recipe.options.seed).choice(len(table), int(affordable), replace=False)
        table = table.take(np.sort(chosen))
    if len(table) < _FEWEST_ROWS or table.unit_count() < _FOLDS:
        return None
    folds = recipe.splitter.folds(table, _FOLDS)
    fold_count = max(int(affordable / len(table)), 1)
    tried = range(_FOLDS)[-fold_count:]  # of contiguous folds, the latest
    with without_loading_numba():
        try:
            trials = [recipe.trial(table.take(folds != fold), table.take(folds == fold)) for fold in tried]
        except DataError:  # the class weights leave a fold no rows
            return None
        estimate = Estimate.of(trials, recipe.positive)
    sample = int((folds != _FOLDS - 1).sum()) if sampled else None
    return QuickCheck(estimate, sample, _overfits(trials, class_weights(table, recipe.options.class_weight)))


def _affordable_rows(table: Table, options: Learning) -> float:
    """How many rows the check may use, counting a row once for each fold that is tried."""
    training_cells_per_row = len(table.values) * (_FOLDS - 1) / _FOLDS
    if expected_steps(table, options) <= PATIENCE:
        return max(_CELLS_UNCOMPILED / training_cells_per_row, len(table))
    return max(_CELLS_COMPILED, _SHARE_OF_CELLS * len(table) * len(table.values)) / training_cells_per_row


def _overfits(trials: list[Trial], by_class: Floats | None) -> bool:
    """Whether the trees do plainly better when they are cut back to nodes of some share of their rows."""
    task = trials[0].tree.schema.task
    labels = np.concatenate([trial.held.labels for trial in trials])
    weights = np.concatenate([weighted(trial.held, by_class).row_weights() for trial in trials])
    is_number = trials[0].tree.schema.regression
    unit = unit_for(labels)  # so that squared errors do not overflow

    def losses(cuts: list[Bools]) -> Floats:
        answers = np.concatenate([_answers(trial, cut) for trial, cut in zip(trials, cuts, strict=True)])
        own = task.losses(answers / unit, labels / unit) if is_number else task.losses(answers, labels)
        return np.asarray(own * (weights / weights.max()))

    whole = losses([trial.tree.is_leaf for trial in trials])
    leaves = sum(trial.tree.n_leaves for trial in trials)
    for share in _NODE_SHARES:
        cuts = [_cut_back(trial.tree, share) for trial in trials]
        gains = whole - losses(cuts)
        far_smaller = leaves >= _LARGE * len(trials) and 4 * sum(cut.sum() for cut in cuts) <= leaves
        if gains.mean() > _CLEAR * gains.std() / len(gains) ** 0.5 or (far_smaller and gains.mean() >= 0):
            return True
    return False


def _cut_back(tree: Tree, share: float) -> Bools:
    """The leaves of the tree that splits no node with at most this share of all weight."""
    is_small = tree.weight <= share * tree.weight[0]
    below_small = np.append(False, is_small[tree.parent[1:]])
    return np.asarray((is_small | tree.is_leaf) & ~below_small)


def _answers(trial: Trial, cut: Bools) -> Floats:
    return trial.tree.output[trial.tree.node_under(cut)[trial.leaves]]
