"""The steps of `-O`: fit forests, distil them into trees, choose a size, improve the tree, finish it and score it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from treegen._util.arrays import Floats
from treegen._util.errors import DataError
from treegen._util.jit import worthwhile
from treegen._util.threads import ThreadPool, cores
from treegen.data.classes import weighted
from treegen.data.folds import FoldSplitter
from treegen.data.table import Table
from treegen.grow.growth import grow
from treegen.model.held_out import Trial
from treegen.model.record import Curve
from treegen.model.tree import Tree
from treegen.optimize.curve import SizeTrials, size_curve, sizes_to_score
from treegen.optimize.distilled_trees import DistilledTrees, distil_trees
from treegen.optimize.finish import Finisher
from treegen.optimize.fold_forests import fit_fold_forests
from treegen.optimize.improve import improve
from treegen.optimize.objective import Objective
from treegen.optimize.size_choice import SizeChoice, choose_size
from treegen.options import Growth

#: About how many steps the search takes for each cell of the table, which decides whether compiling kernels pays.
_STEPS_PER_CELL = 2_000


class Optimized(NamedTuple):
    """A tree and, unless its table has one label, what trees of its size and of others score on held-out rows.

    The `trials` are those of its own size.
    """

    tree: Tree
    curve: Curve | None = None
    trials: Sequence[Trial] = ()


def optimize(
    examples: Table,
    class_weights: Floats | None,
    growth: Growth,
    objective: Objective,
    splitter: FoldSplitter,
    *,
    fits: Callable[[Tree], bool] | None = None,
    scored: bool = True,
) -> Optimized:
    """A small tree that does well on new rows. The `class_weights` shape the tree, but enter none of its scores.

    `fits` says whether a tree is within a limit on size; a single leaf must be. Unless it is to be `scored`, the tree
    comes alone.
    """
    weighted_examples = weighted(examples, class_weights)
    table = weighted_examples.counted_rows()
    if (table.labels == table.labels[0]).all():
        return Optimized(grow(table, replace(growth, max_depth=0)))
    worthwhile(len(table) * len(table.values) * _STEPS_PER_CELL)

    with ThreadPool(growth.jobs or cores()) as pool:
        training, calibration = objective.set_aside(table, splitter)
        forests = fit_fold_forests(training, objective, splitter, growth.seed, pool)
        greedy = distil_trees(forests, objective, growth, pool)
        if fits:
            growth = replace(growth, max_leaves=greedy.whole.path.leaves_that_fit(growth.max_leaves, fits))
        distilled = greedy.limited_to(growth.max_leaves, pool)

        finisher = Finisher(table, forests, objective, calibration, growth.min_leaf)
        tree, choice = _best_tree(distilled, finisher, growth, fits, pool)
        if not scored:
            return Optimized(tree)

        most_leaves = min(growth.max_leaves or len(table), greedy.whole.path.tree.n_leaves)
        size_trials = SizeTrials(sizes_to_score(tree.n_leaves, most_leaves), distilled, choice.class_factors, finisher)
        if calibration:
            trials = size_trials.on_calibration_rows(calibration.rows, tree)
        else:
            searched = weighted_examples.row_weights() > 0
            trials = size_trials.on_folds(examples, searched, pool, has_class_weights=class_weights is not None)

    if class_weights is not None:  # balanced weights tie at the root, and a fold may settle the tie otherwise
        trials[1] = [trial._replace(tree=trial.tree.with_outputs(tree.output[:1])) for trial in trials[1]]
    return Optimized(tree, size_curve(objective, trials, tree.n_leaves), trials[tree.n_leaves])


def _best_tree(
    distilled: DistilledTrees, finisher: Finisher, growth: Growth, fits: Callable[[Tree], bool] | None, pool: ThreadPool
) -> tuple[Tree, SizeChoice]:
    """Choose a size, search for the best tree of about that size, and finish it; again if calibration rejects it."""
    forests = finisher.forests
    calibration = finisher.calibration
    for objective in finisher.objective.attempts():
        choice = choose_size(objective, growth, forests, distilled)
        improved = improve(distilled.whole, choice, objective, growth, forests.table, pool)
        tree = finisher.for_output(improved, fits)
        if calibration is None or calibration.is_met_by(tree):
            return tree, choice
    assert calibration is not None
    raise DataError(
        f"no tree that -O found reaches a precision of {calibration.min_precision:g} with confidence, on the third of "
        "the rows that it keeps to check that; lower --min-precision, or add rows or columns"
    )
