"""A forest of treegen's own trees, and the distillation_set that it sets for one small tree.

A single tree runs out of rows a few tests down, and then fits noise. A forest generalises better, and can label any
number of made-up rows. A tree that learns from those too comes closer to the forest than it could from the table alone.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen._util.threads import ThreadPool
from treegen.data.table import Table
from treegen.grow.growth import Grower
from treegen.grow.sorted_index import lay_out
from treegen.grow.workspace import luck_for
from treegen.model.route import route
from treegen.model.tree import Tree
from treegen.optimize.oblique import Slant, slanted
from treegen.options import Growth

_REAL_WEIGHT = 2  # in made-up rows
_STRAIGHT = 0.5  # of made-up rows lie on the line between two real ones, which keeps what their columns share
_MEETINGS = 10  # trees that say which rows are near each other
_STEPS = 8  # weights are whole numbers, for which entropy has a table; a sure made-up row has this one


class Forest(NamedTuple):
    """Trees that test the columns of a table, and the scores that their `slant` adds."""

    slant: Slant
    trees: list[Tree]


def fit_forest(table: Table, count: int, rng: np.random.Generator) -> Forest:
    """Trees that differ because each node searches only a few random columns."""
    (slant, table), alone, regression = slanted(table), ThreadPool(1), table.schema.regression
    columns, trees = lay_out(table, alone), []
    share = min(max(1.2 * len(table.values) ** -0.5, 0.5 * regression), 0.9)
    for _ in range(count):
        grower = Grower(table, Growth(), columns.copy(), alone)
        one_row = float(grower.goal.weights.mean()) if len(grower.goal.weights) else 1.0
        price = 0.0 if regression else 1.5 * one_row  # a single odd row is more likely noise than news
        grower.rules = grower.rules._replace(share=share, price=price, luck=luck_for(table, int(rng.integers(1 << 62))))
        grower.grow_fully()
        trees.append(grower.tree())
    return Forest(slant, trees)


def predict_proba(forests: Sequence[Forest], values: Sequence[Array]) -> Floats:
    """For each row, the forests' probability of each class or, in one column, their number."""
    rows = len(values[0])
    total = np.zeros((rows, forests[0].trees[0].counts.shape[1]))
    for slant, trees in forests:
        extended = slant.extend(values)
        for tree in trees:
            opinions = tree.output[:, None] if tree.schema.regression else tree.shares()
            total += opinions.take(route(tree, extended, rows, jobs=1), axis=0)
    return total / sum(len(forest.trees) for forest in forests)


def synthesize(table: Table, forests: Sequence[Forest], count: int, rng: np.random.Generator) -> list[Array]:
    """Made-up rows, each between a real row and one that lands near it in some tree. Every value is a real one."""
    table = table.take(rng.permutation(len(table))[:count])
    rows, reach = len(table), max(2, int(len(table) ** 0.5))
    landings = [
        route(tree, extended, rows, jobs=1)
        for slant, trees in forests
        for extended in [slant.extend(table.values)]
        for tree in trees[: _MEETINGS // len(forests)]
    ]
    one, others = np.arange(count) % rows, list[Ints]()
    for leaves, turns in zip(landings, np.array_split(one, len(landings)), strict=True):
        order = np.lexsort((rng.random(rows), leaves))
        nearby = np.argsort(order)[turns] + rng.integers(1, reach + 1, len(turns)) * rng.choice([-1, 1], len(turns))
        others.append(order[np.abs(rows - 1 - np.abs(rows - 1 - np.abs(nearby))) % rows])  # reflected at the ends
    other, along, straight = np.concatenate(others), rng.random(count), rng.random(count) < _STRAIGHT
    return [
        _between(values, one, other, np.where(straight, along, rng.random(count)), column.is_ordered)
        for column, values in zip(table.schema.columns, table.values, strict=True)
    ]


def _between(values: Array, one: Ints, other: Ints, way: Floats, ordered: bool) -> Array:
    either = np.where(way < 0.5, values[one], values[other])
    if not ordered or len(known := np.unique(values[np.isfinite(values)])) < 3:
        return either
    with np.errstate(all="ignore"):
        blend = values[one] * (1 - way) + values[other] * way
    return np.where(np.isfinite(blend), known[np.searchsorted(known[:-1] / 2 + known[1:] / 2, blend)], either)


def distillation_set(
    table: Table, forests: Sequence[Forest], stakes: Floats, count: int, rng: np.random.Generator
) -> Table:
    """The real rows and `count` made-up ones, weighted by what a wrong answer loses. `stakes` weigh the classes."""
    invented = synthesize(table, forests, count, rng)
    opinions = predict_proba(forests, invented)
    real = np.full(len(table), float(_STEPS * _REAL_WEIGHT))
    if table.weights is not None:
        real *= table.weights / table.weights.mean()
    if table.schema.regression:
        labels, weights = opinions[:, 0], np.full(count, _STEPS)
    else:
        stakes = stakes / stakes[table.labels].mean()
        real, worth = real * stakes[table.labels], opinions * stakes
        # A forest is less sure than it should be between its rows, and squaring makes up for that.
        sure = np.sort(worth**2, axis=1)
        labels, weights = (
            worth.argmax(axis=1),
            _STEPS * worth.sum(axis=1) * (sure[:, -1] - sure[:, -2]) / sure.sum(axis=1),
        )
    weights = np.concatenate([real, weights])
    return replace(
        table,
        values=tuple(np.concatenate(pair) for pair in zip(table.values, invented, strict=True)),
        labels=np.concatenate([table.labels, labels]),
        weights=np.maximum(np.rint(weights), 1),
        groups=None,
    )
