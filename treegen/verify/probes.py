"""Inputs derived from a tree: for every node that can be reached, and on every side of its test."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from treegen._util.arrays import Array, Floats
from treegen.codegen.c.numbers import NumberType
from treegen.data.column import MISSING, Column
from treegen.io.conform import Inputs
from treegen.model.tree import LEAF, Tree
from treegen.prune.simplify import by_shares, without_idle_tests
from treegen.verify.regions import Region, Regions


@dataclass(frozen=True)
class Probes:
    """`cells` has a row for each input and a column for each of the tree's `tested` columns.

    A category's cell is a position in its `texts`: the categories, their other spellings, some that are unknown, and
    None, which is last and so also at -1.
    """

    tree: Tree
    cells: Floats
    texts: list[list[str | None]]

    @property
    def columns(self) -> list[Column]:
        return [self.tree.schema.columns[column] for column in self.tree.tested]

    def values(self, place: int) -> Array:
        """What the generated code is given: floats, or texts and None."""
        cells, texts = self.cells[:, place], self.texts[place]
        return np.array(texts, object)[cells.astype(np.int64)] if texts else cells

    def for_model(self) -> list[Array]:
        """The same as the model takes them, for every column of its schema."""
        values = [self.cells[:0]] * len(self.tree.schema.columns)
        for place, (position, column) in enumerate(zip(self.tree.tested, self.columns, strict=True)):
            values[position], known = self.cells[:, place], column.codes
            if texts := self.texts[place]:
                values[position] = np.array([known.get(text or "", MISSING) for text in texts])[
                    values[position].astype(int)
                ]
        return values


def derive(tree: Tree, inputs: Inputs | None, number: NumberType, *, proba: bool) -> Probes:
    """Rows that reach every reachable leaf, that try each test wherever an answer hangs on it, and `inputs`.

    All their numbers are ones that `number` can hold.
    """
    rows = _Rows(tree, number)
    rows.cover(tree)
    rows.sensitise(without_idle_tests(tree))
    if proba:
        rows.sensitise(by_shares(tree)[0])
    cells = np.array(list(rows.found), np.float64).reshape(len(rows.found), len(rows.columns))
    if inputs:
        pairs = zip((inputs.values[column].astype(np.float64) for column in tree.tested), rows.columns, strict=True)
        given = [values if not column.is_ordered else number.nearest(values, column) for values, column in pairs]
        cells = np.concatenate([np.array(given, np.float64).reshape(len(rows.columns), inputs.rows).T, cells])
    return Probes(tree, cells, rows.texts)


class _Rows:
    """Gathers distinct rows of cells, as `Probes` has them."""

    def __init__(self, tree: Tree, number: NumberType) -> None:
        self.number = number
        self.columns = [tree.schema.columns[column] for column in tree.tested]
        self.place_of = {column: place for place, column in enumerate(tree.tested.tolist())}
        self.texts = list(map(_texts, self.columns))
        self.extremes = [number.floor(np.array([math.inf, -math.inf]), column).tolist() for column in self.columns]
        self.found: dict[tuple[float, ...], None] = {}
        self.plain_row = [0.0 if column.is_ordered or column.categories else MISSING for column in self.columns]
        self.empty_row = [MISSING if not column.is_ordered else math.nan for column in self.columns]
        #: For each column, the cells that stand for each category, and for a missing one.
        self.cells_of: list[dict[float, list[float]]] = [defaultdict(list) for _ in self.columns]
        for column, texts, cells in zip(self.columns, self.texts, self.cells_of, strict=True):
            for cell, text in enumerate(texts):
                cells[column.codes.get(text or "", MISSING)].append(cell)

    def cover(self, tree: Tree) -> None:
        """A row for each leaf, and for each text of a category."""
        regions = Regions(tree, self.number)
        introduced = set()
        for node, region in regions.reachable():
            position = regions.column[node]
            if position == LEAF:
                self.found[tuple(self._example(region))] = None
            elif position not in introduced:
                introduced.add(position)
                self._add(region, position, range(len(self.texts[self.place_of[position]])))

    def sensitise(self, tree: Tree) -> None:
        """Try each test at its edges and with odd values, with the other columns set so that the answer hangs on it."""
        regions = Regions(tree, self.number)
        for node, region in regions.reachable():
            position = regions.column[node]
            if position == LEAF:
                continue
            place = self.place_of[position]
            edges = [] if regions.is_category(node) else [*regions.edges(node), *self.extremes[place], math.nan]
            for each in regions.decisive(node, region):
                if regions.is_category(node):
                    cells = [cell for code in each.values for cell in self.cells_of[place][code]]
                    self._add(each.region, position, [*cells, MISSING])
                else:
                    self._add(each.region, position, [*each.values, *edges])
                    self._add(each.region, position, each.values, gappy=True)

    def _example(self, region: Region, *, gappy: bool = False) -> list[float]:
        """A row of the region. In a `gappy` one all that may be missing is, which shows a test of the wrong column."""
        row = (self.empty_row if gappy else self.plain_row).copy()
        for position, values in region.items():
            place = self.place_of[position]
            if not (gappy and values.missing):
                row[place] = values.example(is_category=bool(self.texts[place]))
        return row

    def _add(self, region: Region, position: int, cells: Iterable[float], *, gappy: bool = False) -> None:
        row = self._example(region, gappy=gappy)
        place = self.place_of[position]
        for cell in cells:
            row[place] = cell
            self.found[tuple(row)] = None


def _texts(column: Column) -> list[str | None]:
    if column.is_ordered:
        return []
    known = column.codes
    unknown = ["constructor", "never seen", *(text.swapcase() for text in column.categories[:1]), ""]
    return [*column.categories, *sorted(set(known) - set(column.categories)), *unknown, None]
