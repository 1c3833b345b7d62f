"""Test inputs derived from a tree: for every node that can be reached, and on every side of its test."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from treegen._util.arrays import Array, Floats
from treegen.codegen.c.numbers import NumberType
from treegen.data.column import MISSING, Column
from treegen.io.conform import Inputs
from treegen.model.constraints import Constraint
from treegen.model.tree import LEAF, Tree
from treegen.prune.simplify import by_shares, without_idle_tests
from treegen.verify.regions import Region, Regions


@dataclass(frozen=True)
class Probes:
    """Test inputs. `cells` has a row for each input and a column, its place, for each of the tree's `tested` columns.

    A category's cell is a position in its `texts`: the categories, their other spellings, some that are unknown, and
    None, which is last and so also at -1. An ordered column has no texts, and its cell is the number itself.
    """

    tree: Tree
    cells: Floats
    texts: list[list[str | None]]

    @property
    def columns(self) -> list[Column]:
        return [self.tree.schema.columns[column] for column in self.tree.tested]

    def values(self, place: int) -> Array:
        """What the generated code is given: floats, or texts and None."""
        if texts := self.texts[place]:
            return np.array(texts, object)[self.cells[:, place].astype(np.int64)]
        return self.cells[:, place]

    def row(self, row: int) -> dict[str, float | str | None]:
        """One input as the generated code is given it, by the names of the columns."""
        return {column.name: self.values(place).item(row) for place, column in enumerate(self.columns)}

    def for_model(self) -> list[Array]:
        """The same as the model takes them, for every column of its schema. One that is not tested is empty."""
        values = [self.cells[:0]] * len(self.tree.schema.columns)
        for place, (position, column) in enumerate(zip(self.tree.tested, self.columns, strict=True)):
            cells = self.cells[:, place]
            if texts := self.texts[place]:
                values[position] = np.array(_codes(column, texts))[cells.astype(np.int64)]
            else:
                values[position] = column.masked(cells)
        return values


def derive(tree: Tree, inputs: Inputs | None, number: NumberType, *, proba: bool) -> Probes:
    """The `inputs`, and then rows that reach every reachable leaf and try each test wherever an answer depends on it.

    All their numbers are ones that `number` can hold.
    """
    builder = _ProbeBuilder(tree, number)
    builder.cover_leaves(tree)
    builder.cover_tests(without_idle_tests(tree))
    if proba:
        tree_of_shares, _ = by_shares(tree)
        builder.cover_tests(tree_of_shares)
    cells = builder.cells()
    if inputs:
        cells = np.concatenate([_input_cells(tree, inputs, number), cells])
    return Probes(tree, cells, builder.texts)


def _input_cells(tree: Tree, inputs: Inputs, number: NumberType) -> Floats:
    """The user's rows as cells."""
    cells = np.empty((inputs.rows, len(tree.tested)))
    for place, position in enumerate(tree.tested.tolist()):
        column = tree.schema.columns[position]
        values = inputs.values[position].astype(np.float64)
        cells[:, place] = number.nearest(values, column) if column.is_ordered else values
    return cells


class _ProbeBuilder:
    """Gathers distinct rows of cells, as `Probes` has them, in the order in which they are first added."""

    def __init__(self, tree: Tree, number: NumberType) -> None:
        self.number = number
        self.columns = [tree.schema.columns[column] for column in tree.tested]
        self.place_of = {column: place for place, column in enumerate(tree.tested.tolist())}
        self.texts = list(map(_texts, self.columns))
        self.extremes = [number.floor(np.array([math.inf, -math.inf]), column).tolist() for column in self.columns]
        self.rows: dict[tuple[float, ...], None] = {}
        self.plain_row = [0.0 if column.is_ordered or column.categories else MISSING for column in self.columns]
        self.missing_row = [column.missing for column in self.columns]
        #: For each column, the cells that stand for each category, and for a missing one.
        self.cells_of: list[dict[float, list[float]]] = [defaultdict(list) for _ in self.columns]
        for column, texts, cells_of in zip(self.columns, self.texts, self.cells_of, strict=True):
            for cell, code in enumerate(_codes(column, texts)):
                cells_of[code].append(cell)

    def cells(self) -> Floats:
        return np.array(list(self.rows), np.float64).reshape(len(self.rows), len(self.columns))

    def cover_leaves(self, tree: Tree) -> None:
        """Add a row for each leaf and, at the first test of a column of categories, one for each of its texts."""
        regions = Regions(tree, self.number)
        seen_columns = set()
        for node, region in regions.reachable():
            position = regions.column[node]
            if position == LEAF:
                self.rows[tuple(self._example(region))] = None
            elif position not in seen_columns:
                seen_columns.add(position)
                place = self.place_of[position]
                self._add(self._example(region), place, range(len(self.texts[place])))

    def cover_tests(self, tree: Tree) -> None:
        """Try each test at its boundary and with odd values, with the other columns set so that the answer shows it."""
        regions = Regions(tree, self.number)
        for node, region in regions.reachable():
            position = regions.column[node]
            if position == LEAF:
                continue
            place = self.place_of[position]
            if self.columns[place].is_ordered:
                odd_values = [
                    *regions.boundary_values(node),
                    *self.extremes[place],
                    *self.number.sentinels(self.columns[place]),
                    math.nan,
                ]
                for decisive in regions.decisive(node, region):
                    self._add(self._example(decisive.region), place, [*decisive.values, *odd_values])
                    self._add(self._sparse_example(decisive.region), place, decisive.values)
            else:
                for decisive in regions.decisive(node, region):
                    cells = [cell for code in decisive.values for cell in self.cells_of[place][code]]
                    self._add(self._example(decisive.region), place, [*cells, MISSING])

    def _example(self, region: Region) -> list[float]:
        """A row of the region, with a value wherever there can be one."""
        row = self.plain_row.copy()
        for position, values in region.items():
            place = self.place_of[position]
            row[place] = _example_value(values, self.columns[place])
        return row

    def _sparse_example(self, region: Region) -> list[float]:
        """A row of the region in which all that may be missing is, which shows a test of the wrong column."""
        row = self.missing_row.copy()
        for position, values in region.items():
            if not values.missing:
                place = self.place_of[position]
                row[place] = _example_value(values, self.columns[place])
        return row

    def _add(self, row: list[float], place: int, cells: Iterable[float]) -> None:
        """Add the row with each of these `cells` at one place. This changes `row`."""
        for cell in cells:
            row[place] = cell
            self.rows[tuple(row)] = None


def _example_value(values: Constraint, column: Column) -> float:
    """The number nearest to zero that does not mean missing, or the first category, or else a missing value."""
    if not values.has_numbers:
        return min(values.codes, default=column.missing)
    nearest = min(max(0.0, values.low), values.high)
    if nearest not in column.sentinels:
        return nearest
    others = (min(nearest + 1, values.high), max(nearest - 1, values.low))
    return next((number for number in others if number not in column.sentinels), nearest)


def _texts(column: Column) -> list[str | None]:
    """The texts to try. Every JavaScript object has a `constructor`, which a careless lookup would find."""
    if column.is_ordered:
        return []
    other_spellings = sorted(set(column.codes) - set(column.categories))
    unknown = ["constructor", "never seen", *(text.swapcase() for text in column.categories[:1]), ""]
    return [*column.categories, *other_spellings, *unknown, None]


def _codes(column: Column, texts: list[str | None]) -> list[int]:
    """The code that the model reads each text as."""
    return [column.codes.get(text or "", MISSING) for text in texts]
