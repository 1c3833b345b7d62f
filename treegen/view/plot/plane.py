"""A slice through a tree's inputs: its answers over the plane of two columns, and the rows that lie in it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array, Bools, Floats, Ints
from treegen._util.errors import DataError, OptionError, counted, listing, show
from treegen.data.column import Column
from treegen.data.column_finder import ColumnFinder
from treegen.data.table import Table
from treegen.model.importance import ranked_columns
from treegen.model.route import predict, route
from treegen.model.tree import Tree

_MOST_ROWS, _MOST_CELLS, _MOST_CATEGORIES = 3_000, 1_200, 24
_JITTER = 0.33


class Axis(NamedTuple):
    """The answer is the same between two `edges`: that for the value in `probes`. A row is at its `places`, or NaN.

    A category has a place of its own, its position in `probes`. Without a `column`, the axis only spreads the rows.
    """

    column: Column | None
    edges: Floats
    probes: Array
    places: Floats


class Plane(NamedTuple):
    """`leaves` has a row for each cell of `y`. `rows` are those to draw, and `wrong` marks misclassified ones."""

    x: Axis
    y: Axis
    leaves: Ints
    table: Table
    rows: Ints
    wrong: Bools
    caption: str


def choose_axes(tree: Tree, x: str | None, y: str | None) -> list[int]:
    """The columns that are named and else the most important. A tree of one input has one axis."""
    finder = ColumnFinder("the model", [column.name for column in tree.schema.columns])
    named = [None if name is None else finder.column(str(name), f"for --{axis}") for axis, name in (("x", x), ("y", y))]
    if x is not None and named[0] == named[1]:
        raise OptionError(f"--x and --y are both {show(x)}; name two columns")
    drawable = [i for i, column in enumerate(tree.schema.columns) if column.is_ordered or column.categories]
    for column in named:
        if column is not None and column not in drawable:
            raise OptionError(
                f"the tree does not test {show(finder.names[column])}, and lists none of its categories; plot another"
            )
    ranked = [column for column in dict.fromkeys([*ranked_columns(tree), *(drawable or [0])]) if column not in named]
    return [ranked.pop(0) if column is None else column for column in named if column is not None or ranked]


def plane(tree: Tree, table: Table, columns: Sequence[int]) -> Plane:
    chance = np.random.default_rng(0)
    spread = Axis(None, np.array([-0.5, 0.5]), np.zeros(1), chance.uniform(-_JITTER, _JITTER, len(table)))
    x, y, *_ = *(_axis(tree, table, column, chance) for column in columns), spread
    placed = np.flatnonzero(~np.isnan(x.places) & ~np.isnan(y.places))
    if not len(placed):
        raise DataError("no row has a value in both columns of the plot; choose others with --x and --y")
    rows = np.sort(chance.choice(placed, min(len(placed), _MOST_ROWS), replace=False))

    drawn, cells, schema = table.take(rows), len(x.probes) * len(y.probes), tree.schema
    values = [np.broadcast_to(np.nan, cells)] * len(schema.columns)
    for column, grid in zip(columns, np.meshgrid(x.probes, y.probes), strict=False):
        values[column] = grid.ravel()
    leaves = route(_going_with_most(tree, columns), values, cells).reshape(len(y.probes), -1)

    words = ["The background is the tree's answer."]
    if others := [schema.columns[column].name for column in ranked_columns(tree) if column not in columns]:
        words.append(
            f"Other columns ({listing(others, 4)}) are held fixed on the branch that most training rows took at each "
            "test. A row keeps its own values, so it may get another answer."
        )
    if max(len(x.probes), len(y.probes)) > _MOST_CELLS:
        words.append("Regions narrower than a pixel are not shown.")
    if len(placed) < len(table):
        words.append(f"Not drawn: {counted(len(table) - len(placed), 'row')} with no value, or a rare one, on an axis.")
    if len(rows) < len(placed):
        words.append(f"The points are a random {len(rows):,} of {len(placed):,} rows.")
    wrong = (predict(tree, drawn) != drawn.labels) & (not schema.regression)
    return Plane(x, y, leaves, drawn, rows, wrong, " ".join(words))


def _going_with_most(tree: Tree, columns: Sequence[int]) -> Tree:
    """The tree in which a missing value in any other column takes the branch with the most training rows.

    One value for the whole plane would hide regions: an island that suits one species of penguin rules out another.
    """
    order = np.lexsort((-tree.weight[1:], tree.parent[1:])) + 1
    heaviest = np.zeros(len(tree), np.bool_)
    heaviest[order[np.unique(tree.parent[order], return_index=True)[1]]] = True
    return replace(tree, fallback=np.where(np.isin(tree.column[tree.parent], columns), tree.fallback, heaviest))


def _axis(tree: Tree, table: Table, position: int, chance: np.random.Generator) -> Axis:
    column, values = tree.schema.columns[position], table.values[position]
    if not column.is_ordered:
        counts = np.bincount(values + 1, minlength=len(column.categories) + 1)
        codes = np.sort(np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_CATEGORIES)]) - 1
        places = np.full(len(counts), np.nan)
        places[codes + 1] = np.arange(len(codes))
        jitter = chance.uniform(-_JITTER, _JITTER, len(values))
        return Axis(column, np.arange(-0.5, len(codes), dtype=np.float64), codes, places[values + 1] + jitter)
    places = np.where(np.abs(values) < 1e300, values, np.nan)
    low, high = (0, 0) if np.isnan(places).all() else (np.nanmin(places), np.nanmax(places))
    margin = max((high - low) / 20, abs(high) * 1e-9) if high > low else max(abs(high) / 20, 0.5)
    cuts = np.unique(tree.threshold[tree.column == position])
    cuts = cuts[(cuts > low - margin) & (cuts < high + margin)]
    if len(cuts) > _MOST_CELLS:
        cuts = np.linspace(cuts[0], cuts[-1], _MOST_CELLS)
    steps = np.diff(np.unique(places[~np.isnan(places)]))
    if (
        0 < len(steps) < min(_MOST_CATEGORIES, len(places) / 8)
    ):  # rows would hide each other; this crosses no threshold of theirs
        places = places + steps.min() * chance.uniform(-0.24, 0.24, len(places))
        low, high = np.nanmin(places), np.nanmax(places)
    edges = np.array([low - margin, *cuts, high + margin])
    return Axis(column, edges, edges[1:], places)
