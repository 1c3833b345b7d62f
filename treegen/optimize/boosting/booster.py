"""One fit: trees are added to it up to a limit on size, and their leaves refitted."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from treegen._util.arrays import Bools, Floats, Ints
from treegen._util.jit import pick
from treegen._util.memory import require_memory
from treegen._util.progress import report
from treegen.model.compact import VALUE_BITS, PartCounts
from treegen.optimize.boosting.problem import Problem
from treegen.optimize.boosting.steps import Rows, StepParams, Trees, add_trees, refit_trees, remove_trees, weigh_leaves
from treegen.optimize.boosting.tree_growth import LEAF, NODE, GrowthBuffers, GrowthParams
from treegen.options import Growth

#: The leaves of one tree. Most stop far short of it, at the penalty of their bits.
MOST_LEAVES = 31
#: A tree chooses its tests on a sample of about so many rows. Its leaves are set from all.
_SAMPLE_ROWS = 20_000
#: The bits of a node's kind and of its test's number, as they typically are.
_TEST_BITS = 9
#: A new test of a category takes about this share of the bits of a new threshold.
_CATEGORY_SHARE = 0.4
#: Each side of a test must have this much of the second derivative, which is nearly nothing: the ridge does the rest.
_LEAST_HESSIAN = 0.01
#: The classes of a leaf take their steps together, each as if the others stood still, and so must take shorter ones.
_SEVERAL_CLASSES_RATE = 0.6
#: The longest Newton step of a new leaf and of a refit, as a log of the odds or in standard deviations.
_LARGEST_STEP = 4.0
_LARGEST_REFIT_STEP = 1.0
_REFIT_RATE = 0.7
_REFIT_L2 = 2.0
#: A row of a regression has a second derivative of 1, and one of classes far less, so the ridge is this much stronger.
_REGRESSION_L2_FACTOR = 15
#: The first tree is grown so many times in vain, to find what a bit is worth.
_TRIAL_TREES = 3
#: A call of the kernel makes about so many visits to a cell, so that progress is reported and Ctrl-C is heard.
_CELLS_PER_CALL = 200_000_000
#: The generator of the kernels has a state from 1 up to this.
_STATES_END = 2**31 - 1


@dataclass(frozen=True)
class Style:
    """How boldly trees are fitted. `StepParams` and `GrowthParams` explain the fields.

    `new_test_bits` is what a new threshold is charged. After each stage, all leaves get so many `refits`.
    """

    rate: float
    column_share: float
    threshold_share: float
    l2: float
    new_test_bits: float
    penalty_share: float
    refits: int


class Booster:
    """Fits the rows that are marked as `training`, and keeps the fit of all rows. It has room for `most_trees`."""

    def __init__(self, problem: Problem, training: Bools, style: Style, growth: Growth, most_trees: int) -> None:
        self.problem = problem
        self.style = style
        self.count = 0
        bins = problem.binned.bins
        n_rows, n_columns = bins.cells.shape
        n_scores = problem.n_scores
        weights = problem.weights * training
        self.base = _base(problem, weights)
        self._rows = Rows(
            bins,
            problem.labels,
            weights,
            _first_fit(problem, self.base),
            np.zeros(n_rows, np.uint8),
            is_regression=problem.table.schema.regression,
        )
        self._growth = GrowthParams(
            most_leaves=MOST_LEAVES,
            most_depth=MOST_LEAVES if growth.max_depth is None else min(growth.max_depth, MOST_LEAVES),
            min_leaf=growth.min_leaf / problem.mean_weight * (1 - 1e-9) if growth.min_leaf > 1 else 0.0,
            l2=style.l2 * (_REGRESSION_L2_FACTOR if problem.table.schema.regression else 1),
            least_hessian=_LEAST_HESSIAN,
            threshold_share=style.threshold_share,
            test_bits=float(_TEST_BITS + (1 if n_scores > 1 else VALUE_BITS)),
            new_number_bits=style.new_test_bits,
            new_category_bits=_CATEGORY_SHARE * style.new_test_bits,
            entry_bits=float(1 + (n_scores - 1).bit_length() + VALUE_BITS if n_scores > 1 else 0),
        )
        self._params = StepParams(
            rate=style.rate * (_SEVERAL_CLASSES_RATE if n_scores > 1 else 1),
            unit=problem.unit,
            largest_step=_LARGEST_STEP,
            sample_rows=float(min(int(training.sum()), _SAMPLE_ROWS)),
            column_share=style.column_share,
            penalty_share=style.penalty_share,
        )
        width = 2 * n_scores
        figures = MOST_LEAVES * (int(bins.first[-1]) * width + most_trees * n_scores) + n_rows * (width + n_scores)
        require_memory(8 * figures, "an ensemble for this table", "use fewer rows or columns, or leave out --ensemble")
        self._buffers = GrowthBuffers(
            rows=np.zeros(n_rows, np.uint32),
            spare_rows=np.zeros(n_rows, np.uint32),
            statistics=np.zeros((n_rows, width)),
            columns=np.arange(n_columns, dtype=np.uint32),
            leaves=np.zeros(MOST_LEAVES, LEAF),
            histograms=np.zeros((MOST_LEAVES, bins.first[-1] * width)),
            totals=np.zeros((MOST_LEAVES, width)),
            first_side=np.zeros(width),
            is_used=np.zeros((bins.first[-1], 2), np.bool_),
            random=np.random.default_rng(growth.seed).integers(1, _STATES_END, 1),
        )
        self._room = Trees(
            nodes=np.zeros((most_trees, 2 * MOST_LEAVES), NODE),
            values=np.zeros((most_trees, 2 * MOST_LEAVES, n_scores), np.int32),
            sizes=np.zeros(most_trees, np.int64),
            sums=np.zeros((2 * MOST_LEAVES, width)),
            steps=np.zeros((2 * MOST_LEAVES, n_scores)),
            bounds=np.zeros((2 * MOST_LEAVES, 2)),
            state=np.zeros(2),
        )
        self._cells_per_tree = n_rows * (n_columns + MOST_LEAVES) * n_scores
        self._column_of_bin = np.repeat(np.arange(n_columns), np.diff(bins.first))
        self._takes_text = np.array([column.takes_text for column in problem.table.schema.columns])
        #: For each test, the first tree that has it, and for each tree its values that are not 0.
        self._first_use = np.full(self._buffers.is_used.shape, most_trees)
        self._entries = np.zeros(most_trees, np.int64)
        self._find_first_penalty()

    @property
    def trees(self) -> Trees:
        return self._part(0, self.count)

    def predictions(self, rows: Ints) -> Floats:
        """For each of these rows, the probability of each class or, in one column, its label in the problem's units."""
        fit = self._rows.fit[rows]
        if self._rows.is_regression or fit.shape[1] > 1:
            return np.asarray(fit)
        return np.hstack([1 / (1 + fit), fit / (1 + fit)])

    def leaf_weights(self) -> Floats:
        """For each tree and node, the weight of the table's rows that end there."""
        totals = np.zeros(self.trees.nodes.shape)
        rows = self._rows._replace(weights=self.problem.table.row_weights().astype(np.float64))
        pick(weigh_leaves, self.count * self._cells_per_tree)(rows, self.trees, totals)
        return totals

    def counts(self, count: int | None = None) -> PartCounts:
        """The parts of the first so many trees, or of all."""
        count = self.count if count is None else count
        columns = self._column_of_bin[np.nonzero(self._first_use < count)[0]]
        of_categories = columns[self._takes_text[columns]]
        of_formulas = columns[columns >= len(self.problem.table.schema.inputs)].tolist()
        return PartCounts(
            trees=count,
            tests=int(self._room.sizes[:count].sum()) - count,
            entries=int(self._entries[:count].sum()) if self.problem.n_scores > 1 else 0,
            number_tests=len(columns) - len(of_categories),
            category_tests=len(of_categories),
            category_columns=len(set(of_categories.tolist())),
            formulas=frozenset(of_formulas),
            formula_tests=len(of_formulas),
        )

    def grow(self, fullness: Callable[[PartCounts], float]) -> None:
        """Add as many trees as leave the `fullness` at 1 or under, and then refit the leaves."""
        room = len(self._room.sizes)
        empty = fullness(self.counts(0))
        while self.count < room and (filled := fullness(self.counts())) <= 1:
            report("growing trees", filled)
            # As many as fit at the mean size so far. Later trees are mostly smaller, so few are grown in vain.
            expected = (1 - filled) * self.count / (filled - empty) if filled > empty else 0
            more = int(min(expected, self.count, _CELLS_PER_CALL / self._cells_per_tree)) + 1
            self._add(min(more, room - self.count))
        fitting = bisect_right(range(1, self.count + 1), 1.0, key=lambda count: fullness(self.counts(count)))
        self._cut(fitting)
        params = self._params._replace(rate=_REFIT_RATE, largest_step=_LARGEST_REFIT_STEP)
        for _ in range(self.style.refits):
            report("refitting leaves", 1)
            pick(refit_trees, self.count * self._cells_per_tree)(self._rows, params, self.trees, _REFIT_L2)
            self._entries[: self.count] = np.count_nonzero(self.trees.values, axis=(1, 2))

    def _part(self, start: int, end: int) -> Trees:
        room = self._room
        return room._replace(nodes=room.nodes[start:end], values=room.values[start:end], sizes=room.sizes[start:end])

    def _add(self, count: int) -> None:
        added = self._part(self.count, self.count + count)
        pick(add_trees, count * self._cells_per_tree)(self._rows, self._growth, self._params, self._buffers, added)
        is_node = np.arange(2 * MOST_LEAVES) < 2 * added.sizes[:, None] - 1
        trees, places = np.nonzero(is_node & (added.nodes["column"] >= 0))
        tests = added.nodes[trees, places]
        bins = self._rows.bins.first[tests["column"]] + tests["bin"]
        np.minimum.at(self._first_use, (bins, tests["missing_first"]), self.count + trees)
        self._entries[self.count : self.count + count] = np.count_nonzero(added.values, axis=(1, 2))
        self.count += count

    def _cut(self, count: int) -> None:
        """Keep only the first so many trees."""
        pick(remove_trees, self._cells_per_tree)(self._rows, self._params, self._part(count, self.count))
        self._first_use[self._first_use >= count] = len(self._room.sizes)
        self._buffers.is_used[:] = self._first_use < count
        self.count = count

    def _find_first_penalty(self) -> None:
        """With no penalty, the first tree would be as large as it can. Each trial gives the next a better one."""
        for _ in range(_TRIAL_TREES):
            self._add(1)
            self._cut(0)
            self._room.state[:] /= max(self._room.state[1], 1)


def _base(problem: Problem, weights: Floats) -> Ints:
    """The scores before any tree. Each class is given half a row more, so that none has the odds 0."""
    schema = problem.table.schema
    if schema.regression:
        scores = np.array([np.average(problem.labels, weights=weights)])
    else:
        logs = np.log(np.bincount(problem.table.labels, weights, len(schema.classes)) + 0.5)
        scores = logs - logs.max() if problem.n_scores > 1 else logs[1:] - logs[0]
    return np.rint(scores / problem.unit).astype(np.int64)


def _first_fit(problem: Problem, base: Ints) -> Floats:
    fit = problem.unit * base
    if problem.table.schema.classes:
        fit = np.exp(fit) / (np.exp(fit).sum() if len(base) > 1 else 1)
    return np.tile(fit, (len(problem.labels), 1))
