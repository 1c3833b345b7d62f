"""Turns a table and the options of growth into the settings that the kernels read."""

import functools
import math
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Floats
from treegen._util.scaling import unit_for
from treegen.data.table import Table
from treegen.data.task import Regression, Task
from treegen.grow.criteria import ENTROPY, GINI, SQUARED_ERROR, Criterion
from treegen.grow.random_splits import make_draws
from treegen.options import Growth

#: No limit, as a number that still fits an int64.
_UNLIMITED = 1 << 62
#: Entropy looks up n log n below this, in a table that fits the cache.
_N_LOG_N_SIZE = 1 << 16
#: The bits of a float64 after the leading one.
_MANTISSA_BITS = 52
#: Weights are rescaled unless their total is between 1 and about 2 to this power, to keep their squares in range.
_MAX_WEIGHT_EXPONENT = 50
#: The share by which `min_leaf` is lowered, so that rounding the weights cannot put a leaf just under it.
_MIN_LEAF_SLACK = 1e-9


class SplitParams(NamedTuple):
    """Which tests may be made, and how one is chosen."""

    max_depth: int
    #: The most branches of a multiway test, or 0 if every test is two-way.
    max_branches: int
    #: Whether to choose by gain ratio, and not by gain.
    by_ratio: bool
    #: Whether to find each column's best test even if it cannot win.
    every_column: bool
    #: A node whose loss is below this is not split, since no split could pay for one more leaf.
    leaf_cost: float
    #: Whether to draw each test at random.
    random_splits: bool
    #: The random share of the columns that each node searches.
    column_share: float
    #: From `make_draws`, or empty if nothing is random.
    draws: Floats


def make_split_params(table: Table, growth: Growth) -> SplitParams:
    """The parameters that the options ask for. They search all columns, and put no cost on a leaf."""
    random_splits = growth.criterion == "random"
    by_ratio = growth.criterion == "gain-ratio" and impurity_measure(table.schema.task, growth) == ENTROPY
    return SplitParams(
        max_depth=_UNLIMITED if growth.max_depth is None else min(growth.max_depth, _UNLIMITED),
        max_branches=_UNLIMITED if growth.multiway else 0,
        by_ratio=by_ratio,
        every_column=by_ratio,
        leaf_cost=0.0,
        random_splits=random_splits,
        column_share=1.0,
        draws=make_draws(len(table), growth.seed) if random_splits else np.empty((0, 0)),
    )


def impurity_measure(task: Task, growth: Growth) -> int:
    """`GINI`, `ENTROPY` or `SQUARED_ERROR`."""
    if isinstance(task, Regression):
        return SQUARED_ERROR
    return ENTROPY if growth.criterion in ("entropy", "gain-ratio") else GINI


def make_criterion(table: Table, growth: Growth) -> Criterion:
    """The criterion for this table. Its weights and targets may be in other units than the table's."""
    measure = impurity_measure(table.schema.task, growth)
    unused = np.empty(0)
    weights = unused
    min_leaf = float(growth.min_leaf) if growth.min_leaf > 1 else 0.0
    if table.weights is not None:
        weights, shift = _exactly_summable(table.weights)
        min_leaf = float(np.ldexp(min_leaf, shift)) * (1 - _MIN_LEAF_SLACK)
    return Criterion(
        measure=measure,
        weights=weights,
        targets=table.labels / unit_for(table.labels) if measure == SQUARED_ERROR else unused,
        n_log_n=_n_log_n() if measure == ENTROPY else unused,
        min_leaf=min_leaf,
        log_loss=table.schema.for_log_loss and measure == ENTROPY,
        directions=np.array([column.direction for column in table.schema.columns], np.int64),
    )


def _exactly_summable(weights: Floats) -> tuple[Floats, int]:
    """The weights times 2 ** shift, rounded to positive multiples of one small power of two; and that shift.

    Any sum of them is exact, so neither row order nor subtraction can disturb a score.
    """
    exponent = math.frexp(weights.sum())[1]
    shift = 0 if 0 < exponent < _MAX_WEIGHT_EXPONENT else -exponent
    quantum = 2.0 ** (exponent + shift - _MANTISSA_BITS)
    return np.maximum(np.rint(np.ldexp(weights, shift) / quantum), 1) * quantum, shift


@functools.cache
def _n_log_n() -> Floats:
    n = np.arange(1.0, _N_LOG_N_SIZE)
    return np.append(0.0, n * np.log(n))
