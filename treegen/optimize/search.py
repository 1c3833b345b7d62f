"""The steps of `-O`: plant forests, choose a size on rows held out, then search for the best tree of that size."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Bools, Floats, Ints
from treegen._util.errors import DataError
from treegen._util.jit import worthwhile
from treegen._util.progress import report, unwatched
from treegen._util.scaling import unit_for
from treegen._util.threads import R, T, ThreadPool, cores
from treegen.data.classes import weighted
from treegen.data.folds import FoldSplitter
from treegen.data.table import Table
from treegen.grow.growth import grow
from treegen.grow.sorted_index import Columns, lay_out
from treegen.model.held_out import Estimate, Trial
from treegen.model.mutable_tree import recounted
from treegen.model.record import Curve
from treegen.model.route import route
from treegen.model.tree import Tree
from treegen.optimize.calibration import CALIBRATION_PARTS, calibrated
from treegen.optimize.curve import size_curve, sizes_to_score
from treegen.optimize.distillation import Forest, distillation_set, fit_forest, predict_proba
from treegen.optimize.finish import clear_of_examples, with_real_rows
from treegen.optimize.lookahead import grow_with_lookahead
from treegen.optimize.objective import Objective, tally
from treegen.optimize.refit import Refitter
from treegen.optimize.size_choice import Choice, Rehearsal, choose
from treegen.options import Growth
from treegen.prune.cost_complexity import CCP_ALPHAS, PruningPath
from treegen.prune.tidy import tidied

_FOLDS, _TREES_A_FOLD, _SMALL_CELLS = 5, 8, 40_000
_INVENTED_A_ROW, _MOST_INVENTED, _MOST_INVENTED_CELLS = 100, 12_000, 4_000_000
_TRIAL_SHARE = 0.4  # of the made-up rows, for the trees that only choose the size
_ENOUGH_HELD_OUT, _MOST_HELD_OUT, _MOST_PLANTED = 5_000, 50_000, 30_000
_DISCOUNTS = (0.5, 0.5, 1, 1)  # on the price of a leaf, for each round of refitting
_FEW_LEAVES = 16  # within a limit as low as this, a pruned greedy tree is far from the best
_BREADTH, _LOOKAHEAD_CELLS = 8, 8_000_000


class Optimized(NamedTuple):
    """A tree and, unless its table has one label, what trees of its size and of others score on held-out rows."""

    tree: Tree
    curve: Curve | None = None
    estimate: Estimate | None = None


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
    table = weighted(examples, class_weights)
    counted = table.row_weights() > 0
    table = table.counted_rows()
    if (table.labels == table.labels[0]).all():
        return Optimized(grow(table, replace(growth, max_depth=0)))
    worthwhile(len(table) * len(table.values) * 2_000)
    calibration = None
    learning = table
    if objective.metric == "recall":
        apart = splitter.folds(table, CALIBRATION_PARTS) == CALIBRATION_PARTS - 1
        calibration = table.take(apart)
        learning = table.take(~apart)
    with ThreadPool(growth.jobs or cores()) as pool:
        search = _Search(learning, calibration, growth, objective, pool, splitter)
        if fits:
            search.limit_to(search.whole.ladder.most_that_fit(growth.max_leaves, fits))
        elif growth.max_leaves:
            search.limit_to(growth.max_leaves)
        choice, tree = search.best_tree(table, fits)
        if not scored:
            return Optimized(tree)
        sizes = sizes_to_score(tree.n_leaves, min(search.growth.max_leaves or len(table), search.largest_size))
        if calibration:
            trees = search.of_sizes(search.whole, choice, sizes, learning) | {tree.n_leaves: tree}
            trials = {size: [Trial.of(trees[size], calibration, learning.plain_answer())] for size in sizes}
        else:
            trials = search.trials(choice, sizes, examples, counted)
    if class_weights is not None:  # balanced weights tie at the root, and a fold may settle the tie otherwise
        trials[1] = [trial._replace(tree=trial.tree.with_outputs(tree.output[:1])) for trial in trials[1]]
    return Optimized(tree, size_curve(objective, trials, tree.n_leaves), Estimate.of(trials[tree.n_leaves]))


def _tamed(table: Table) -> Table:
    """The table to learn from. A wild target, which every tree would chase, is drawn in; scores use the real one."""
    if not table.schema.regression:
        return table
    low, high = np.quantile(table.labels, [0.01, 0.99])
    return replace(table, labels=np.clip(table.labels, 2 * low - high, 2 * high - low)) if low < high else table


class _Part(NamedTuple):
    """One fold: the rows to learn from, a forest of those, and its `opinions` of the rows `held` out."""

    training: Ints
    held: Ints
    forest: Forest
    opinions: Floats


class _Student(NamedTuple):
    """A lesson, its columns, and its greedy tree."""

    rows: Table
    columns: Columns
    ladder: PruningPath


class _Search:
    """Grows the forests and a greedy tree on each one's lesson. Until a tree is `finished`, targets are in `unit`."""

    def __init__(
        self,
        table: Table,
        calibration: Table | None,
        growth: Growth,
        objective: Objective,
        pool: ThreadPool,
        splitter: FoldSplitter,
    ) -> None:
        self.table = table
        self.calibration = calibration
        self.growth = growth
        self.objective = objective
        self.pool = pool
        self.unit = unit_for(table.labels) if table.schema.regression else 1
        self.scaled = replace(table, labels=table.labels / self.unit) if table.schema.regression else table
        self.tamed = _tamed(self.scaled)

        units = len(table) if table.groups is None else len(np.unique(table.groups))
        folds = splitter.folds(table, min(_FOLDS, max(units, 2)))
        self.parts = self.each("growing forests", lambda fold: self.plant(folds, fold), range(folds.max() + 1))
        self.stakes, self.ceiling = self.assess()

        # The final tree is taught by all the forests. Each trial is taught by one that has not seen its held-out rows.
        tested = self.parts[: math.ceil(_ENOUGH_HELD_OUT * len(self.parts) / len(table))]
        courses = [
            (self.tamed, [part.forest for part in self.parts], 1.0),
            *((self.tamed.take(part.training), [part.forest], _TRIAL_SHARE) for part in tested),
        ]
        self.whole, *self.students = self.each("choosing a size", lambda course: self.study(*course), courses)
        self.largest_size = self.whole.ladder.tree.n_leaves

    def limit_to(self, most: int) -> None:
        """Pruning a greedy tree to a few leaves can leave nothing of its worth, so refit it on the way there."""
        self.growth = replace(self.growth, max_leaves=most)

        def shrunk(student: _Student) -> _Student:
            tree = _shrink(student, [most, most + 1, 2 * most + 1])[most]
            return student._replace(ladder=PruningPath.of(tree, student.ladder.loss))

        if 1 < most <= _FEW_LEAVES:
            self.whole, *self.students = self.each("choosing a size", shrunk, [self.whole, *self.students])

    def best_tree(self, everything: Table, fits: Callable[[Tree], bool] | None) -> tuple[Choice, Tree]:
        """Choose a size on the rows held out, and search for the best tree of about that size."""
        pairs = zip(self.students, self.parts, strict=False)
        rehearsals = [Rehearsal(student.ladder, self.scaled.take(part.held)) for student, part in pairs]
        for objective in self.objective.retreats():
            choice = choose(objective, self.growth, self.whole.ladder, rehearsals, self.ceiling, len(self.table))
            taught = self.improve(self.whole, choice)
            tree = self.final(taught, everything)
            while fits and not fits(tree):
                taught = taught.collapse(PruningPath.of(taught, 0).cut_to(taught.n_leaves * 49 // 50, 0))
                tree = self.final(taught, everything)
            if not self.calibration or (tree.output[tree.is_leaf] == self.objective.positive).any():
                return choice, tree
        raise DataError(
            f"no tree that -O found reaches a precision of {self.objective.floor:g} with confidence, on the third of "
            "the rows that it keeps to check that; lower --min-precision, or add rows or columns"
        )

    def finished(self, taught: Tree, rows: Table) -> Tree:
        """The tree with the counts of these real rows, and the answers that suit them."""
        tree = with_real_rows(taught.with_outputs(taught.output * self.unit), rows, self.growth.min_leaf)
        if self.calibration and self.objective.positive is not None:
            return calibrated(tree, self.calibration, self.objective.positive, self.objective.floor)
        return self.objective.decided(tree, self.stakes)

    def final(self, taught: Tree, everything: Table) -> Tree:
        """The `finished` tree, tidied for reading. Its counts take in the rows of calibration too."""
        tree = self.finished(taught, self.table)
        if self.calibration:
            leaves = route(tree, everything.values, len(everything))
            tree = recounted(tree, everything, leaves).with_outputs(tree.output)
        return clear_of_examples(tidied(tree), everything)

    def of_sizes(self, student: _Student, choice: Choice, sizes: list[int], rows: Table) -> dict[int, Tree]:
        """A finished tree for each size, by a quicker search than `improve`."""
        trees = _shrink(_biased(student, choice.bias), sizes)
        return {size: self.finished(tree, rows) for size, tree in trees.items()}

    def trials(self, choice: Choice, sizes: list[int], examples: Table, counted: Bools) -> dict[int, list[Trial]]:
        """For each size, a tree for each fold. The search's rows are the `counted` ones of the `examples`."""
        own = np.flatnonzero(counted)
        others = np.flatnonzero(~counted)

        def trials_of(fold: int) -> list[Trial]:
            part = self.parts[fold]
            held = examples.take(np.concatenate([own[part.held], others[fold :: len(self.parts)]]))
            answer = replace(examples, values=()).take(own[part.training]).plain_answer()
            trees = self.of_sizes(self.students[fold], choice, sizes, self.table.take(part.training))
            return [Trial.of(trees[size], held, answer) for size in sizes]

        by_fold = self.each("scoring other sizes", trials_of, range(len(self.students)))
        return {size: [trials[place] for trials in by_fold] for place, size in enumerate(sizes)}

    def each(self, activity: str, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        def quietly(item: T) -> R:
            with unwatched():
                return work(item)

        results = []
        for result in self.pool.map(quietly, items):
            results.append(result)
            report(activity, len(results) / len(items))
        return results

    def plant(self, folds: Ints, fold: int) -> _Part:
        table, rng = self.tamed, np.random.default_rng([self.growth.seed, fold])
        training, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        held = np.sort(rng.permutation(held)[:_MOST_HELD_OUT])
        count = _TREES_A_FOLD * (2 if len(table) * len(table.values) < _SMALL_CELLS else 1)
        forest = fit_forest(table.take(np.sort(rng.permutation(training)[:_MOST_PLANTED])), count, rng)
        return _Part(training, held, forest, predict_proba([forest], [values[held] for values in table.values]))

    def assess(self) -> tuple[Floats, float]:
        """The weight of each class, and the forests' score on the rows that they have not seen."""
        held = self.scaled.take(np.concatenate([part.held for part in self.parts]))
        opinions = np.concatenate([part.opinions for part in self.parts])
        stakes = self.objective.stakes(held, opinions)
        answers = opinions[:, 0] if held.schema.regression else (opinions * stakes).argmax(axis=1)
        return stakes, self.objective.score(tally(held, answers))

    def study(self, real: Table, forests: list[Forest], share: float) -> _Student:
        invented = share * min(_INVENTED_A_ROW * len(real), _MOST_INVENTED, _MOST_INVENTED_CELLS // len(real.values))
        rng = np.random.default_rng([self.growth.seed, _FOLDS])
        rows = distillation_set(real, forests, self.stakes, math.ceil(invented), rng)
        columns = lay_out(rows, ThreadPool(1), all_sorted=True)
        tree = grow_with_lookahead(rows, self._growth_for(rows), columns.copy(), ThreadPool(1), CCP_ALPHAS[-1], 1)
        return _Student(rows, columns, PruningPath.of(tree, _root_loss(rows)))

    def _growth_for(self, rows: Table) -> Growth:
        weight = self.table.total_weight()
        least = self.growth.min_leaf * rows.total_weight() / weight if self.growth.min_leaf > 1 else 1
        return Growth(criterion="entropy", max_depth=self.growth.max_depth, min_leaf=int(min(max(least, 1), 1e15)))

    def improve(self, student: _Student, choice: Choice) -> Tree:
        """Look ahead, then refit the tests: first those of a somewhat larger tree, which pruning can still use."""
        rows, columns, greedy = _biased(student, choice.bias)
        most, price, loss = self.growth.max_leaves or len(rows), choice.price, greedy.loss
        plain = greedy.tree.collapse(greedy.cut_to(most, price))
        if plain.n_leaves == 1:
            return plain
        shallow = (self.growth.max_depth or math.inf) <= 4
        breadth = min(_BREADTH * (4 if shallow else 1), _LOOKAHEAD_CELLS // columns.codes.size)
        tree, refitter = greedy.tree, Refitter(rows, columns, self.pool)
        if breadth > 1:
            share = 0.8 * price * loss / _root_loss(rows)
            tree = grow_with_lookahead(rows, self._growth_for(rows), columns.copy(), self.pool, share, breadth)
        if choice.leaves == most:  # the limit decides the size, and the price only clears out what is useless
            price /= 8
        discounts = _DISCOUNTS if breadth else _DISCOUNTS[1:-1]
        for step, discount in enumerate(discounts):
            report("refining", step / len(discounts))
            tree = tree.collapse(PruningPath.of(tree, loss).cut_to(int(most / discount), price * discount))
            if discount == 1 and most <= _FEW_LEAVES:  # the tree that `limit_to` made is a rival
                tree = max(tree, plain, key=lambda each: PruningPath.of(each, loss).worth(price))
            tree = refitter.refit(tree, price * discount * loss)
        tree = tree.collapse(PruningPath.of(tree, loss).cut(price))
        return tree if tree.n_leaves > 1 else plain


def _biased(student: _Student, bias: Floats) -> _Student:
    """The student with its classes weighed anew."""
    if (bias == 1).all():
        return student
    ladder = PruningPath.of(student.ladder.tree, student.ladder.loss, bias)
    return _Student(weighted(student.rows, bias), student.columns, ladder)


def _shrink(student: _Student, sizes: list[int]) -> dict[int, Tree]:
    """Trees of at most these ascending sizes: the better pruning of the greedy tree or the next larger, refitted."""
    refitter = Refitter(student.rows, student.columns, ThreadPool(1))
    loss = student.ladder.loss
    sources = [student.ladder]
    trees = {}
    for size in reversed(sizes):
        tree = max((source.pruned_to(size) for source in sources), key=lambda pruning: pruning.worth(0)).tree
        price = student.ladder.price_for(2 * size)  # low enough to keep the tests, but not to list useless categories
        trees[size] = refitter.refit(tree, price * loss) if tree.n_leaves > 1 else tree
        sources[1:] = [PruningPath.of(trees[size], loss)]
    return trees


def _root_loss(rows: Table) -> float:
    if rows.schema.regression:
        return float(tally(rows, rows.labels).claimed[0])
    return rows.total_weight() - float(rows.class_totals().max())
