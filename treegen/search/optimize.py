"""The steps of `-O`: plant forests, choose a size on rows held out, then search for the best tree of that size."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.induce.growth import grow
from treegen.induce.layout import Columns, lay_out
from treegen.jit import worthwhile
from treegen.options import Growth
from treegen.search.aim import Aim, tally
from treegen.search.choice import Choice, Trial, choose
from treegen.search.finish import clear_of_examples, tidied, with_real_rows
from treegen.search.lookahead import grow_for_price
from treegen.search.refit import Refitter
from treegen.search.sizes import PRICES, Ladder
from treegen.search.teacher import Forest, consult, lesson, plant
from treegen.table.labels import weighted
from treegen.table.splitting import Splitter
from treegen.table.table import Table
from treegen.tree.record import Curve
from treegen.tree.tree import Tree
from treegen.work import Crew, R, T, cores, report, unwatched

_FOLDS, _TREES_A_FOLD, _SMALL_CELLS = 5, 8, 40_000
_INVENTED_A_ROW, _MOST_INVENTED, _MOST_INVENTED_CELLS = 100, 12_000, 4_000_000
_TRIAL_SHARE = 0.4  # of the made-up rows, for the trees that only choose the size
_ENOUGH_HELD_OUT, _MOST_HELD_OUT, _MOST_PLANTED = 5_000, 50_000, 30_000
_DISCOUNTS = (0.5, 0.5, 1, 1)  # on the price of a leaf, for each round of refitting
_BREADTH, _LOOKAHEAD_CELLS = 8, 8_000_000


def optimize(
    table: Table, growth: Growth, aim: Aim, splitter: Splitter, fits: Callable[[Tree], bool] | None = None
) -> tuple[Tree, Curve | None]:
    """A small tree that does well on new rows, and what other sizes would score. `table` has no weight of zero.

    `fits` says whether a tree is within a limit on size; a single leaf must be.
    """
    if (table.labels == table.labels[0]).all():
        return grow(table, replace(growth, max_depth=0)), None
    worthwhile(len(table) * len(table.values) * 2_000)
    units = len(table) if table.groups is None else len(np.unique(table.groups))
    folds = splitter.folds(table, min(_FOLDS, max(units, 2)))
    with Crew(growth.jobs or cores()) as crew:
        search = _Search(_tamed(table), growth, aim, crew)
        parts = search.each("growing forests", lambda fold: search.plant(folds, fold), range(folds.max() + 1))
        stakes, ceiling = search.assess(parts, table)

        # The final tree is taught by all the forests. Each trial is taught by one that has not seen its held-out rows.
        tested = parts[: math.ceil(_ENOUGH_HELD_OUT * len(parts) / len(table))]
        courses = [
            (search.table, [part.forest for part in parts], 1.0),
            *((search.table.take(part.training), [part.forest], _TRIAL_SHARE) for part in tested),
        ]
        whole, *students = search.each("choosing a size", lambda course: search.study(stakes, *course), courses)
        trials = [Trial(student.ladder, table.take(part.held)) for student, part in zip(students, tested, strict=True)]
        if fits:
            search.growth = replace(growth, max_leaves=whole.ladder.most_that_fit(growth.max_leaves, fits))
        choice, curve = choose(aim, search.growth, whole.ladder, trials, ceiling, len(table))

        for bias in aim.retreats(choice.bias):
            taught = search.improve(whole, choice._replace(bias=bias))
            if aim.is_met(taught, table):
                break
        while True:
            tree = with_real_rows(taught, table, growth.min_leaf)
            tree = clear_of_examples(tidied(replace(tree, output=aim.outputs(tree, stakes))), table)
            if not fits or fits(tree):
                return tree, curve
            taught = taught.collapse(Ladder.of(taught, 0).cut_to(taught.n_leaves * 49 // 50, 0))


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
    ladder: Ladder


@dataclass
class _Search:
    table: Table
    growth: Growth
    aim: Aim
    crew: Crew

    def each(self, activity: str, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        def quietly(item: T) -> R:
            with unwatched():
                return work(item)

        results = []
        for result in self.crew.map(quietly, items):
            results.append(result)
            report(activity, len(results) / len(items))
        return results

    def plant(self, folds: Ints, fold: int) -> _Part:
        table, rng = self.table, np.random.default_rng([self.growth.seed, fold])
        training, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        held = np.sort(rng.permutation(held)[:_MOST_HELD_OUT])
        count = _TREES_A_FOLD * (2 if len(table) * len(table.values) < _SMALL_CELLS else 1)
        forest = plant(table.take(np.sort(rng.permutation(training)[:_MOST_PLANTED])), count, rng)
        return _Part(training, held, forest, consult([forest], [values[held] for values in table.values]))

    def assess(self, parts: list[_Part], table: Table) -> tuple[Floats, float]:
        """The weight of each class, and the forests' score on the rows that they have not seen."""
        held = table.take(np.concatenate([part.held for part in parts]))
        opinions = np.concatenate([part.opinions for part in parts])
        stakes = self.aim.stakes(held, opinions)
        answers = opinions[:, 0] if held.schema.regression else (opinions * stakes).argmax(axis=1)
        return stakes, self.aim.score(tally(held, answers))

    def study(self, stakes: Floats, real: Table, forests: list[Forest], share: float) -> _Student:
        invented = share * min(_INVENTED_A_ROW * len(real), _MOST_INVENTED, _MOST_INVENTED_CELLS // len(real.values))
        rows = lesson(real, forests, stakes, math.ceil(invented), np.random.default_rng([self.growth.seed, _FOLDS]))
        columns = lay_out(rows, Crew(1), all_sorted=real is self.table)
        tree = grow_for_price(rows, self._growth_for(rows), columns.copy(), Crew(1), PRICES[-1], 1)
        return _Student(rows, columns, Ladder.of(tree, _root_loss(rows)))

    def _growth_for(self, rows: Table) -> Growth:
        weight = self.table.total_weight()
        least = self.growth.min_leaf * rows.total_weight() / weight if self.growth.min_leaf > 1 else 1
        return Growth(criterion="entropy", max_depth=self.growth.max_depth, min_leaf=int(min(max(least, 1), 1e15)))

    def improve(self, student: _Student, choice: Choice) -> Tree:
        """Look ahead, then refit the tests: first those of a somewhat larger tree, which pruning can still use."""
        rows, columns, greedy = student
        most, price, loss = self.growth.max_leaves or len(rows), choice.price, greedy.loss
        if (choice.bias != 1).any():
            rows, greedy = weighted(rows, choice.bias), Ladder.of(greedy.tree, loss, choice.bias)
        plain = greedy.tree.collapse(greedy.cut_to(most, price))
        if plain.n_leaves == 1:
            return plain
        shallow = (self.growth.max_depth or math.inf) <= 4
        breadth = min(_BREADTH * (4 if shallow else 1), _LOOKAHEAD_CELLS // columns.codes.size)
        tree, refitter = greedy.tree, Refitter(rows, columns, self.crew)
        if breadth > 1:
            share = 0.8 * price * loss / _root_loss(rows)
            tree = grow_for_price(rows, self._growth_for(rows), columns.copy(), self.crew, share, breadth)
        if choice.leaves == most:  # the limit decides the size, and the price only clears out what is useless
            price /= 8
        discounts = _DISCOUNTS if breadth else _DISCOUNTS[1:-1]
        for step, discount in enumerate(discounts):
            report("refining", step / len(discounts))
            tree = tree.collapse(Ladder.of(tree, loss).cut_to(int(most / discount), price * discount))
            tree = refitter.refit(tree, price * discount * loss)
        tree = tree.collapse(Ladder.of(tree, loss).cut(price))
        return tree if tree.n_leaves > 1 else plain


def _root_loss(rows: Table) -> float:
    if rows.schema.regression:
        return float(tally(rows, rows.labels).claimed[0])
    return rows.total_weight() - float(rows.class_totals().max())
