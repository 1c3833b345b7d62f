"""Test inputs derived from the trees: for every node that can be reached, and on every side of its test."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from treegen._util.arrays import Array, Floats
from treegen.codegen.c.numbers import NumberType
from treegen.data.column import MISSING, NAN_NUMBER, CodeColumn, Column, as_codes, as_levels
from treegen.data.schema import Schema
from treegen.io.conform import Inputs
from treegen.model.constraints import Constraint
from treegen.model.ensemble import Ensemble, Predictor
from treegen.model.rounding import lowest_of_codes
from treegen.model.tree import LEAF, Tree
from treegen.prune.simplify import by_leaf_number, by_shares, by_values, without_idle_tests
from treegen.verify.operands import with_operands
from treegen.verify.regions import Region, Regions

#: What generated code may be given for a category: its text, its number, or nothing.
Choice = str | float | None


@dataclass(frozen=True)
class Probes:
    """Test inputs. `cells` has a row for each input and a column, its place, for each input that is needed.

    A category's cell is a position in its `choices`: the categories, their other spellings, some that are unknown, and
    None, which is last and so also at -1. For a column of codes those are numbers, and the last is an unknown one. An
    ordered column has no choices, and its cell is the number itself.
    """

    predictor: Predictor
    cells: Floats
    choices: list[list[Choice]]

    @property
    def positions(self) -> list[int]:
        return _inputs_read(self.predictor)

    @property
    def columns(self) -> list[Column]:
        return [self.predictor.schema.columns[position] for position in self.positions]

    def values(self, place: int) -> Array:
        """What the generated code is given: floats, or texts and None."""
        if choices := self.choices[place]:
            return np.array(choices, object)[self.cells[:, place].astype(np.int64)]
        return self.cells[:, place]

    def row(self, row: int) -> dict[str, float | str | None]:
        """One input as the generated code is given it, by the names of the columns."""
        return {column.name: self.values(place).item(row) for place, column in enumerate(self.columns)}

    def for_model(self, schema: Schema) -> list[Array]:
        """The same as a model takes them, for every column of its `schema`. One that is not tested is empty."""
        values = [self.cells[:0]] * len(self.predictor.schema.columns)
        for place, (position, column) in enumerate(zip(self.positions, self.columns, strict=True)):
            cells = self.cells[:, place]
            if choices := self.choices[place]:
                codes = np.array(_codes(column, choices))[cells.astype(np.int64)]
                values[position] = as_levels(codes) if schema.columns[position].is_ordered else codes
            else:
                values[position] = np.ascontiguousarray(column.masked(cells))
        return list(schema.with_derived(values, self.predictor.tested.tolist()))


def derive(
    predictor: Predictor, inputs: Inputs | None, number: NumberType, *, proba: bool, leaf: bool = False
) -> Probes:
    """The `inputs`, and then rows that reach every reachable leaf and try each test wherever an answer depends on it.

    All their numbers are ones that `number` can hold. In an ensemble, the answer is a tree's own value.
    """
    builder = _ProbeBuilder(predictor, number)
    if isinstance(predictor, Ensemble):
        trees = by_values(predictor.trees)[0] if predictor.leaf_width > 1 else predictor.trees
        for tree in trees:
            builder.cover_leaves(tree)
            builder.cover_tests(without_idle_tests(tree), thorough=False)
    else:
        builder.cover_leaves(predictor)
        builder.cover_tests(without_idle_tests(predictor))
        if proba:
            tree_of_shares, _ = by_shares(predictor)
            builder.cover_tests(tree_of_shares)
        if leaf:
            builder.cover_tests(by_leaf_number(predictor))
    cells = builder.cells()
    tested = predictor.tested.tolist()
    if not predictor.schema.derived.keys().isdisjoint(tested):
        solved = with_operands(predictor.schema, dict(zip(tested, cells.T, strict=True)), number)
        cells = np.column_stack(list(solved.values()))
    if inputs:
        cells = np.concatenate([_input_cells(predictor, inputs, number), cells])
    choices = dict(zip(tested, builder.choices, strict=True))
    return Probes(predictor, cells, [choices.get(position, []) for position in _inputs_read(predictor)])


def _inputs_read(predictor: Predictor) -> list[int]:
    return sorted(predictor.schema.inputs_of(predictor.tested))


def _input_cells(predictor: Predictor, inputs: Inputs, number: NumberType) -> Floats:
    """The user's rows as cells."""
    positions = _inputs_read(predictor)
    cells = np.empty((inputs.rows, len(positions)))
    for place, position in enumerate(positions):
        column = predictor.schema.columns[position]
        values = inputs.values[position].astype(np.float64)
        cells[:, place] = number.nearest(values, column) if column.is_ordered else as_codes(values)
    return cells


class _ProbeBuilder:
    """Gathers distinct rows of cells, as `Probes` has them, in the order in which they are first added."""

    def __init__(self, predictor: Predictor, number: NumberType) -> None:
        self.number = number
        self.columns = [predictor.schema.columns[column] for column in predictor.tested]
        self.place_of = {column: place for place, column in enumerate(predictor.tested.tolist())}
        self.choices = [_choices(column, number) for column in self.columns]
        self.odd_values = [_odd_values(column, number) for column in self.columns]
        #: The columns that have had each of their choices, and those that have had their odd values.
        self.with_choices: set[int] = set()
        self.with_odd_values: set[int] = set()
        self.rows: dict[tuple[float, ...], None] = {}
        self.plain_row = [0.0 if column.is_ordered or column.categories else MISSING for column in self.columns]
        self.missing_row = [column.missing for column in self.columns]
        #: For each column, the cells that stand for each category, and for a missing one.
        self.cells_of: list[dict[float, list[float]]] = [defaultdict(list) for _ in self.columns]
        for column, choices, cells_of in zip(self.columns, self.choices, self.cells_of, strict=True):
            for cell, code in enumerate(_codes(column, choices)):
                cells_of[code].append(cell)

    def cells(self) -> Floats:
        return np.array(list(self.rows), np.float64).reshape(len(self.rows), len(self.columns))

    def cover_leaves(self, tree: Tree) -> None:
        """Add a row for each leaf and, at the first test of a column of categories, one for each of its choices."""
        regions = Regions(tree, self.number)
        for node, region in regions.reachable():
            position = regions.column[node]
            if position == LEAF:
                self.rows[tuple(self._example(region))] = None
            elif position not in self.with_choices:
                self.with_choices.add(position)
                place = self.place_of[position]
                self._add(self._example(region), place, range(len(self.choices[place])))

    def cover_tests(self, tree: Tree, *, thorough: bool = True) -> None:
        """Try each test at its boundary and with odd values, with the other columns set so that the answer shows it.

        Unless it is `thorough`, a category gets one of its choices, and only a column's first test gets odd values.
        That takes a fifth of the rows, which counts where each goes through a thousand trees.
        """
        regions = Regions(tree, self.number)
        for node, region in regions.reachable():
            position = regions.column[node]
            if position == LEAF:
                continue
            place = self.place_of[position]
            column = self.columns[place]
            for decisive in regions.decisive(node, region):
                example = self._example(decisive.region)
                if not column.is_ordered:
                    own = (self.cells_of[place][code][: None if thorough else 1] for code in decisive.values)
                    self._add(example, place, [*chain.from_iterable(own), MISSING])
                elif thorough or position not in self.with_odd_values:
                    self.with_odd_values.add(position)
                    self._add(
                        example, place, [*decisive.values, *regions.boundary_values(node), *self.odd_values[place]]
                    )
                    self._add(self._sparse_example(decisive.region), place, decisive.values)
                else:
                    self._add(example, place, [*decisive.values, *self.number.sentinels(column)])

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
    candidates = (nearest, min(nearest + 1, values.high), max(nearest - 1, values.low))
    return next((number for number in candidates if not _means_missing(number, column)), nearest)


def _means_missing(number: float, column: Column) -> bool:
    if column.missing_range:
        return column.missing_range[0] <= number <= column.missing_range[1]
    return number in column.sentinels


def _odd_values(column: Column, number: NumberType) -> list[float]:
    """The extremes, the numbers that mean missing, both sides of each end of a range of those, and NaN."""
    values = [*number.floor(np.array([math.inf, -math.inf]), column).tolist(), *number.sentinels(column)]
    if column.missing_range:
        low, high = column.missing_range
        values += _either_side(np.array([low, math.nextafter(high, math.inf)]), column, number)
    return [*values, math.nan]


def _either_side(limits: Floats, column: Column, number: NumberType) -> list[float]:
    """For each limit, the lowest number of the type that is not below it, and the highest that is."""
    return [*(-number.floor(-limits, column)).tolist(), *number.floor(np.nextafter(limits, -np.inf), column).tolist()]


def _choices(column: Column, number: NumberType) -> list[Choice]:
    """The inputs to try. Every JavaScript object has a `constructor`, which a careless lookup would find."""
    if column.is_ordered:
        return []
    if isinstance(column, CodeColumn):
        own = [math.nan if each == NAN_NUMBER else float(each) for each in column.numbers]
        edges = np.array(sorted({0, *(edge for each in column.numbers for edge in (max(each, 0), each + 1))}), float)
        others = [*_either_side(lowest_of_codes(column, edges), column, number), math.nan, math.inf, 2.0**40, -3.0]
        return [*number.nearest(np.array(own), column).tolist(), *others]
    other_spellings = sorted(set(column.codes) - set(column.categories))
    unknown = ["constructor", "never seen", *(text.swapcase() for text in column.categories[:1]), ""]
    return [*column.categories, *other_spellings, *unknown, None]


def _codes(column: Column, choices: list[Choice]) -> list[int]:
    """The code that the model reads each choice as."""
    if isinstance(column, CodeColumn):
        return list(column.encoded(np.array(choices, np.float64)).tolist())
    return [column.codes.get(str(text or ""), MISSING) for text in choices]
