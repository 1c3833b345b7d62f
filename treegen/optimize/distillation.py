"""Distillation: fit a random forest, and label synthetic rows with it to train one small tree.

A single tree runs out of rows a few tests down, and then fits noise. A random forest (Breiman, 2001) generalises
better, and can label any number of synthetic rows. A tree that learns from those too comes closer to the forest than it
could from the table alone: a born-again tree (Breiman and Shang, 1996).
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen._util.threads import ThreadPool
from treegen.data.costs import with_remaining_costs
from treegen.data.schema import Schema
from treegen.data.table import Table
from treegen.data.task import ProbabilityEstimation, Regression, Task
from treegen.grow.growth import Grower
from treegen.grow.params import make_criterion, make_split_params
from treegen.grow.random_splits import SEED_LIMIT, make_draws
from treegen.grow.sorted_index import lay_out
from treegen.model.decision import expected_savings
from treegen.model.route import route
from treegen.model.tree import Tree
from treegen.optimize.oblique import ObliqueFeatures, add_oblique_features
from treegen.options import Growth

#: A node of the forest searches about this many times the square root of the number of columns.
_COLUMNS_PER_ROOT = 1.2
#: It never searches a larger share than this, so that the trees differ even with few columns.
_MAX_COLUMN_SHARE = 0.9
#: The weight of a synthetic row of which the forest is sure. Weights are whole numbers, for which entropy has a table.
_SYNTHETIC_WEIGHT = 8
#: A real row counts as two synthetic ones.
_REAL_WEIGHT = 2 * _SYNTHETIC_WEIGHT
#: The share of synthetic rows that lie on the line between two real ones, which keeps their columns' correlations.
_ON_LINE_SHARE = 0.5
#: How many trees say which rows are neighbours. Each costs a routing and a sort.
_NEIGHBOUR_TREES = 10


class _Labels(NamedTuple):
    """For each example that is made of a synthetic row: that row, a label and a weight.

    `real_factors` multiply the weights of the real rows, and `schema` has the costs that all these weights leave.
    """

    rows: Ints | slice
    labels: Array
    weights: Floats
    real_factors: Floats
    schema: Schema


class _TaskMethod(ABC):
    """The parts of distillation that depend on the task."""

    #: The least share of the columns that a node of the forest searches.
    min_column_share: ClassVar[float]
    #: A node of the forest is not split if it misclassifies less than this many rows of average weight.
    leaf_cost_in_rows: ClassVar[float]

    @abstractmethod
    def label(self, table: Table, predictions: Floats, class_costs: Floats, rng: np.random.Generator) -> _Labels:
        """Label synthetic rows that have these `predictions`. `table` has the real rows."""


class _ClassificationMethod(_TaskMethod):
    """A synthetic row gets the class of least expected cost, and weighs less where the forest is unsure."""

    min_column_share = 0.0
    leaf_cost_in_rows = 1.5  # a single odd row is most likely noise

    def label(self, table: Table, predictions: Floats, class_costs: Floats, rng: np.random.Generator) -> _Labels:
        schema = with_remaining_costs(table.schema)
        relative_costs = class_costs / class_costs[table.labels].mean()
        weighted_shares = predictions * relative_costs
        scores = expected_savings(weighted_shares, schema.costs)
        # A forest is less sure than it should be between its rows, and squaring makes up for that.
        sharpened = np.sort(scores**2, axis=1)
        lead = sharpened[:, -1] - sharpened[:, -2]
        weights = _SYNTHETIC_WEIGHT * weighted_shares.sum(axis=1) * lead / sharpened.sum(axis=1)
        return _Labels(slice(None), scores.argmax(axis=1), weights, relative_costs[table.labels], schema)


class _ProbabilityMethod(_TaskMethod):
    """A synthetic row shares its weight among the classes. Rounding the shares at random keeps their means."""

    min_column_share = 0.0
    leaf_cost_in_rows = 3.0  # probabilities need larger leaves than answers do

    def label(self, table: Table, predictions: Floats, class_costs: Floats, rng: np.random.Generator) -> _Labels:
        ends = np.floor(_SYNTHETIC_WEIGHT * np.cumsum(predictions, axis=1) + rng.random((len(predictions), 1)))
        weights = np.diff(ends, axis=1, prepend=0)
        rows, labels = np.nonzero(weights)
        return _Labels(rows, labels, weights[rows, labels], np.ones(len(table)), table.schema)


class _RegressionMethod(_TaskMethod):
    """A synthetic row gets the forest's number, and all weigh the same."""

    min_column_share = 0.5  # regression forests do better with more columns than the square root
    leaf_cost_in_rows = 0.0

    def label(self, table: Table, predictions: Floats, class_costs: Floats, rng: np.random.Generator) -> _Labels:
        weights = np.full(len(predictions), float(_SYNTHETIC_WEIGHT))
        return _Labels(slice(None), predictions[:, 0], weights, np.ones(len(table)), table.schema)


def _method_for(task: Task) -> _TaskMethod:
    if isinstance(task, ProbabilityEstimation):
        return _ProbabilityMethod()
    return _RegressionMethod() if isinstance(task, Regression) else _ClassificationMethod()


class Forest(NamedTuple):
    """Trees that test the columns of a table, followed by its `oblique` features."""

    oblique: ObliqueFeatures
    trees: list[Tree]


def fit_forest(table: Table, n_trees: int, rng: np.random.Generator) -> Forest:
    """A random forest without bootstrap: its trees differ because each node searches only a few random columns.

    Every row must have a positive weight.
    """
    method = _method_for(table.schema.task)
    oblique, extended = add_oblique_features(table)
    one_thread = ThreadPool(1)
    columns = lay_out(extended, one_thread)
    criterion = make_criterion(extended, Growth())
    mean_weight = float(criterion.weights.mean()) if len(criterion.weights) else 1.0
    column_share = max(_COLUMNS_PER_ROOT * len(extended.values) ** -0.5, method.min_column_share)
    params = make_split_params(extended, Growth())._replace(
        column_share=min(column_share, _MAX_COLUMN_SHARE),
        leaf_cost=method.leaf_cost_in_rows * mean_weight,
    )
    trees = []
    for _ in range(n_trees):
        draws = make_draws(len(extended), int(rng.integers(SEED_LIMIT)))
        grower = Grower(extended, criterion, params._replace(draws=draws), columns.copy(), one_thread)
        grower.grow_fully()
        trees.append(grower.tree())
    return Forest(oblique, trees)


def predict_proba(forests: Sequence[Forest], values: Sequence[Array]) -> Floats:
    """For each row, the mean value of all trees: the probability of each class or, in one column, the number."""
    n_rows = len(values[0])
    total = np.zeros((n_rows, forests[0].trees[0].schema.task.width))
    for forest in forests:
        extended = forest.oblique.extend(values)
        for tree in forest.trees:
            total += tree.value.take(route(tree, extended, n_rows, jobs=1), axis=0)
    return total / sum(len(forest.trees) for forest in forests)


def distillation_set(
    table: Table, forests: Sequence[Forest], class_costs: Floats, n_synthetic: int, rng: np.random.Generator
) -> Table:
    """The real rows, then synthetic ones that the forests label. Each is weighted by what a wrong answer costs."""
    synthetic = synthesize(table, forests, n_synthetic, rng)
    predictions = predict_proba(forests, synthetic)
    labelled = _method_for(table.schema.task).label(table, predictions, class_costs, rng)
    real_weights = np.full(len(table), float(_REAL_WEIGHT))
    if table.weights is not None:
        real_weights *= table.weights / table.weights.mean()
    weights = np.concatenate([real_weights * labelled.real_factors, labelled.weights])
    return replace(
        table,
        schema=labelled.schema,
        values=tuple(
            np.concatenate([real, own[labelled.rows]]) for real, own in zip(table.values, synthetic, strict=True)
        ),
        labels=np.concatenate([table.labels, labelled.labels]),
        weights=np.maximum(np.rint(weights), 1),
        groups=None,
    )


def synthesize(table: Table, forests: Sequence[Forest], count: int, rng: np.random.Generator) -> list[Array]:
    """The columns of `count` synthetic rows, each between a real row and a neighbour. Every value is a real one."""
    table = table.take(rng.permutation(len(table))[:count])
    origins = np.arange(count) % len(table)
    neighbours = _draw_neighbours(table, forests, origins, rng)
    line_fraction = rng.random(count)
    is_on_line = rng.random(count) < _ON_LINE_SHARE
    synthetic = []
    for column, values in zip(table.schema.columns, table.values, strict=True):
        fraction = np.where(is_on_line, line_fraction, rng.random(count))
        synthetic.append(_interpolate(values, origins, neighbours, fraction, column.is_ordered))
    return synthetic


def _draw_neighbours(table: Table, forests: Sequence[Forest], origins: Ints, rng: np.random.Generator) -> Ints:
    """For each of the rows `origins`, a row that is near it when all are sorted by their leaf in one of the trees."""
    n_rows = len(table)
    leaves_by_tree = []
    for forest in forests:
        extended = forest.oblique.extend(table.values)
        for tree in forest.trees[: _NEIGHBOUR_TREES // len(forests)]:
            leaves_by_tree.append(route(tree, extended, n_rows, jobs=1))

    max_distance = max(2, int(n_rows**0.5))
    last = n_rows - 1
    neighbours = []
    for leaves, rows in zip(leaves_by_tree, np.array_split(origins, len(leaves_by_tree)), strict=True):
        by_leaf = np.lexsort((rng.random(n_rows), leaves))
        distance = rng.integers(1, max_distance + 1, len(rows))
        direction = rng.choice([-1, 1], len(rows))
        position = np.argsort(by_leaf)[rows] + distance * direction
        reflected = np.abs(last - np.abs(last - np.abs(position))) % n_rows  # at both ends
        neighbours.append(by_leaf[reflected])
    return np.concatenate(neighbours)


def _interpolate(values: Array, origins: Ints, neighbours: Ints, fraction: Floats, is_ordered: bool) -> Array:
    """The real value nearest to `fraction` of the way to each neighbour. Where none lies between, the nearer end."""
    nearer_end = np.where(fraction < 0.5, values[origins], values[neighbours])
    if not is_ordered:
        return nearer_end
    distinct = np.unique(values[np.isfinite(values)])
    if len(distinct) < 3:
        return nearer_end
    with np.errstate(all="ignore"):
        blend = values[origins] * (1 - fraction) + values[neighbours] * fraction
    midpoints = distinct[:-1] / 2 + distinct[1:] / 2
    return np.where(np.isfinite(blend), distinct[np.searchsorted(midpoints, blend)], nearer_end)
