"""A slice through a tree's inputs: its answers over the plane of two columns, and the rows that lie in it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen._util.errors import DataError, OptionError, counted, listing, show
from treegen.data.column import Column, LevelColumn
from treegen.data.column_finder import ColumnFinder
from treegen.data.table import Table
from treegen.model.importance import ranked_columns
from treegen.model.route import route
from treegen.model.tree import Tree

#: More points than this would only cover each other.
_MOST_ROWS = 3_000
#: About the pixels along an axis, so that more cells would not show.
_MOST_CELLS = 1_200
#: The cells along an axis that is an operand of a formula in the plane, whose regions may have any shape.
_FORMULA_CELLS = 400
#: So many labels fit along an axis.
_MOST_CATEGORIES = 24
#: Rows of one category spread this far each way in its cell of width 1, which leaves a gap between categories.
_CATEGORY_JITTER = 0.33
#: Repeated numbers spread by this share of the smallest step between them, so none crosses a threshold midway.
_NUMBER_JITTER = 0.24
#: Numbers are spread only if there are more than so many rows for each step between distinct ones.
_ROWS_PER_STEP = 8
#: The range of an axis with larger numbers would overflow.
_LARGEST_DRAWN = 1e300


class PlaneAxis(NamedTuple):
    """An axis that is cut into cells at `edges`. In a cell, the tree answers as it does for its entry of `cell_values`.

    `places` has the coordinate of each row of the table, or NaN. A category's cell is centred on its position in
    `cell_values`. Without a `column`, the axis only spreads the rows.
    """

    column: Column | None
    edges: Floats
    cell_values: Array
    places: Floats


class Plane(NamedTuple):
    """`leaves` has the leaf of each cell, a row for each cell of `y`. `table` holds the `rows` that are drawn."""

    x: PlaneAxis
    y: PlaneAxis
    leaves: Ints
    table: Table
    rows: Ints
    caption: str

    def points(self) -> tuple[Floats, Floats]:
        """The coordinates of the rows that are drawn."""
        return self.x.places[self.rows], self.y.places[self.rows]


def choose_axes(tree: Tree, x: str | None, y: str | None) -> list[int]:
    """The columns that are named and else the most important. A tree of one input has one axis."""
    finder = ColumnFinder("the model", [column.name for column in tree.schema.columns])
    named = [None if name is None else finder.column(str(name), f"for --{axis}") for axis, name in (("x", x), ("y", y))]
    if x is not None and named[0] == named[1]:
        raise OptionError(f"--x and --y are both {show(x)}; name two columns")
    drawable = [i for i, column in enumerate(tree.schema.columns) if column.categories or not column.takes_text]
    candidates = dict.fromkeys([*ranked_columns(tree), *(drawable or [0])])
    unnamed = [column for column in candidates if column not in named]
    chosen = []
    for column in named:
        if column is None:
            if unnamed:
                chosen.append(unnamed.pop(0))
        elif column in drawable:
            chosen.append(column)
        else:
            raise OptionError(
                f"the tree does not test {show(finder.names[column])}, and lists none of its categories; plot another"
            )
    return chosen


def plane(tree: Tree, table: Table, columns: Sequence[int]) -> Plane:
    """The plane of one or two `columns`. Its random draws have a fixed seed, so the same input gives the same plot."""
    rng = np.random.default_rng(0)
    spread = rng.uniform(-_CATEGORY_JITTER, _CATEGORY_JITTER, len(table))
    operands = tree.schema.inputs_of(_formulas_in_plane(tree, columns))
    axes = [_axis(tree, table, column, rng) for column in columns]
    x, y, *_ = (
        *(_finely_cut(axis) if column in operands else axis for column, axis in zip(columns, axes, strict=True)),
        PlaneAxis(column=None, edges=np.array([-0.5, 0.5]), cell_values=np.zeros(1), places=spread),
    )

    placed = np.flatnonzero(~np.isnan(x.places) & ~np.isnan(y.places))
    if not len(placed):
        raise DataError("no row has a value in both columns of the plot; choose others with --x and --y")
    rows = np.sort(rng.choice(placed, min(len(placed), _MOST_ROWS), replace=False))

    caption = _background_caption(tree, columns, x, y)
    if len(placed) < len(table):
        caption += f" Not drawn: {counted(len(table) - len(placed), 'row')} with no value, or a rare one, on an axis."
    if len(rows) < len(placed):
        caption += f" The points are a random {len(rows):,} of {len(placed):,} rows."
    return Plane(x, y, leaves=_cell_leaves(tree, columns, x, y), table=table.take(rows), rows=rows, caption=caption)


def _formulas_in_plane(tree: Tree, columns: Sequence[int]) -> list[int]:
    """The derived columns that the tree tests and that follow from these `columns` alone."""
    derived = tree.schema.derived
    return [
        each for each in tree.tested.tolist() if each in derived and {*derived[each].formula.operands} <= {*columns}
    ]


def _finely_cut(axis: PlaneAxis) -> PlaneAxis:
    edges = np.union1d(axis.edges, np.linspace(axis.edges[0], axis.edges[-1], _FORMULA_CELLS + 1))
    return axis._replace(edges=edges, cell_values=edges[1:])


def _background_caption(tree: Tree, columns: Sequence[int], x: PlaneAxis, y: PlaneAxis) -> str:
    caption = "The background is the tree's answer."
    known = [*columns, *_formulas_in_plane(tree, columns)]
    others = [tree.schema.columns[column].name for column in ranked_columns(tree) if column not in known]
    if others:
        caption += (
            f" Other columns ({listing(others, 4)}) are held fixed on the branch that most training rows took at each "
            "test. A row keeps its own values, so it may get another answer."
        )
    if max(len(x.cell_values), len(y.cell_values)) > _MOST_CELLS:
        caption += " Regions narrower than a pixel are not shown."
    return caption


def _cell_leaves(tree: Tree, columns: Sequence[int], x: PlaneAxis, y: PlaneAxis) -> Ints:
    """Route a row for each cell, in which every other column is missing."""
    cells = len(x.cell_values) * len(y.cell_values)
    values = [np.broadcast_to(np.nan, cells)] * len(tree.schema.columns)
    for column, grid in zip(columns, np.meshgrid(x.cell_values, y.cell_values), strict=False):
        values[column] = grid.ravel()
    formulas = [each for each in _formulas_in_plane(tree, columns) if each not in columns]
    held_fixed = _with_heaviest_fallbacks(tree, [*columns, *formulas])
    return route(held_fixed, tree.schema.with_derived(values, formulas), cells).reshape(len(y.cell_values), -1)


def _with_heaviest_fallbacks(tree: Tree, columns: Sequence[int]) -> Tree:
    """The tree in which a missing value in any other column takes the branch with the most training rows.

    One value for the whole plane would hide regions: an island that suits one species of penguin rules out another.
    """
    order = np.lexsort((-tree.weight[1:], tree.parent[1:])) + 1
    _, first_of_parent = np.unique(tree.parent[order], return_index=True)
    heaviest = np.zeros(len(tree), np.bool_)
    heaviest[order[first_of_parent]] = True
    return replace(tree, fallback=np.where(np.isin(tree.column[tree.parent], columns), tree.fallback, heaviest))


def _axis(tree: Tree, table: Table, position: int, rng: np.random.Generator) -> PlaneAxis:
    column = tree.schema.columns[position]
    if column.is_ordered:
        thresholds = tree.numbers_of(position)
        if isinstance(column, LevelColumn):  # midway, so that the rows of a level are all on its side
            thresholds = np.floor(thresholds) + 0.5
            axis = _ordered_axis(column, table.values[position], thresholds, rng)
            return axis._replace(cell_values=np.floor(axis.cell_values))
        return _ordered_axis(column, table.values[position], thresholds, rng)
    return _category_axis(column, table.values[position], rng)


def _category_axis(column: Column, values: Ints, rng: np.random.Generator) -> PlaneAxis:
    """A cell for each of the commonest categories, among which the missing value counts."""
    slots = values + 1  # a missing value has the code -1
    counts = np.bincount(slots, minlength=len(column.categories) + 1)
    n_cells = min(int(np.count_nonzero(counts)), _MOST_CATEGORIES)
    shown = np.sort(np.argsort(-counts, kind="stable")[:n_cells])
    centres = np.full(len(counts), np.nan)
    centres[shown] = np.arange(n_cells)
    places = centres[slots] + rng.uniform(-_CATEGORY_JITTER, _CATEGORY_JITTER, len(values))
    return PlaneAxis(column, edges=np.arange(-0.5, n_cells, dtype=np.float64), cell_values=shown - 1, places=places)


def _ordered_axis(column: Column, values: Floats, thresholds: Floats, rng: np.random.Generator) -> PlaneAxis:
    """The range of the values with a margin, cut at the thresholds. A cell includes its upper edge, as a test does."""
    places = np.where(np.abs(values) < _LARGEST_DRAWN, values, np.nan)
    low, high = _extent(places)
    margin = max((high - low) / 20, abs(high) * 1e-9) if high > low else max(abs(high) / 20, 0.5)
    cuts = np.unique(thresholds)
    cuts = cuts[(cuts > low - margin) & (cuts < high + margin)]
    if len(cuts) > _MOST_CELLS:
        cuts = np.linspace(cuts[0], cuts[-1], _MOST_CELLS)

    steps = np.diff(np.unique(places[~np.isnan(places)]))
    if 0 < len(steps) < min(_MOST_CATEGORIES, len(places) / _ROWS_PER_STEP):
        places = places + steps.min() * rng.uniform(-_NUMBER_JITTER, _NUMBER_JITTER, len(places))
        low, high = _extent(places)
    edges = np.array([low - margin, *cuts, high + margin])
    return PlaneAxis(column, edges=edges, cell_values=edges[1:], places=places)


def _extent(places: Floats) -> tuple[float, float]:
    if np.isnan(places).all():
        return 0, 0
    return np.nanmin(places), np.nanmax(places)
