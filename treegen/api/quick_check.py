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

_FOLDS = 5
#: Fewer rows than this tell too little.
_FEWEST_ROWS = 100
#: The cells that all trees together may grow on: a share of a large table's, or what takes a few hundredths of a
#: second compiled, or a few tenths uncompiled.
_SHARE_OF_CELLS = 0.02
_CELLS_COMPILED = 250_000
_CELLS_UNCOMPILED = 8_000
#: A gain is clear at so many standard errors, given that it is the best of several.
_CLEAR = 2.5
#: From so many leaves, a tree that is a quarter of the size and no worse is plainly better.
_LARGE = 50


@dataclass(frozen=True)
class QuickCheck:
    """`sample` is how many rows the trees grew on, if that is fewer than a fold leaves."""

    estimate: Estimate
    sample: int | None
    overfits: bool


def quick_check(recipe: Recipe, table: Table) -> QuickCheck | None:
    """Some folds of a cross-validation, on a sample if the table is large. None if that would tell too little."""
    table = table.counted_rows()
    training_cells = len(table.values) * (_FOLDS - 1) / _FOLDS  # for each row of the table
    if expected_steps(table, recipe.options) <= PATIENCE:
        affordable = max(_CELLS_UNCOMPILED / training_cells, len(table))
    else:
        affordable = max(_CELLS_COMPILED, _SHARE_OF_CELLS * len(table) * len(table.values)) / training_cells
    sampled = affordable < len(table)
    if sampled:
        chosen = np.random.default_rng(recipe.options.seed).choice(len(table), int(affordable), replace=False)
        table = table.take(np.sort(chosen))
    if len(table) < _FEWEST_ROWS or (table.groups is not None and len(np.unique(table.groups)) < _FOLDS):
        return None
    folds = recipe.splitter.folds(table, _FOLDS)
    tried = range(_FOLDS)[-max(int(affordable / len(table)), 1) :]  # of contiguous folds, the latest
    with without_loading_numba():
        try:
            trials = [recipe.trial(table.take(folds != fold), table.take(folds == fold)) for fold in tried]
        except DataError:  # the class weights leave a fold no rows
            return None
        estimate = Estimate.of(trials)
    sample = int((folds != _FOLDS - 1).sum()) if sampled else None
    return QuickCheck(estimate, sample, _overfits(trials, class_weights(table, recipe.options.class_weight)))


def _overfits(trials: list[Trial], by_class: Floats | None) -> bool:
    """Whether the trees do plainly better when they are cut back to nodes of some share of their rows."""
    unit = unit_for(*(trial.held.labels for trial in trials))
    weights = np.concatenate([weighted(trial.held, by_class).row_weights() for trial in trials])

    def losses(cuts: list[Bools]) -> Floats:
        answers = np.concatenate([_answers(trial, cut) for trial, cut in zip(trials, cuts, strict=True)])
        labels = np.concatenate([trial.held.labels for trial in trials])
        errors = ((answers - labels) / unit) ** 2 if trials[0].tree.schema.regression else answers != labels
        return np.asarray(errors * (weights / weights.max()))

    whole = losses([trial.tree.is_leaf for trial in trials])
    leaves = sum(trial.tree.n_leaves for trial in trials)
    for share in 3.0 ** -np.arange(8):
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
    return trial.tree.output_under(cut)[trial.leaves]
