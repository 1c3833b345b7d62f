"""An ensemble as constant tables for C, for --layout table and --batch. `treegen.model.ranked` explains the form."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array
from treegen.codegen.c.numbers import NumberType
from treegen.codegen.c.symbols import Symbols
from treegen.codegen.c.tables import ConstantArray, is_known, missing_literals
from treegen.codegen.language import Request
from treegen.data.column import CodeColumn, Column
from treegen.model.ensemble import Ensemble
from treegen.model.ranked import RankedCategories, Tests, rank_ensemble

#: The rows of a batch, and the trees for one row, that are walked side by side, so that their memory reads overlap.
_ROW_GROUP = 8
_TREE_GROUP = 12
#: A walk takes so many steps before it asks whether all have arrived. Up to twice this depth, it takes all at once.
_ROUND_STEPS = 4
#: The rows in a block of a batch, from the best to the fewest that still fill a vector. A walk gains more from many,
#: since they share the nodes that it brings into the cache.
_SWEPT_BLOCKS = (128, 64, 32, 16)
_WALKED_BLOCKS = (512, 256, *_SWEPT_BLOCKS)
#: What a block's ranks and scores may take of the stack.
_MOST_STACK_BYTES = 65_536


class CategoryPlanes(NamedTuple):
    """The `planes` of a column of categories, from the `first`. Their bits are at `start`, category by category.

    `place` is an expression for the place of the category in `rows[i]`, which is 0 for an unknown one. For a column of
    codes it calls `function`, which gives the place of each of the `numbers`, counted from 1.
    """

    first: int
    planes: int
    start: int
    place: str
    function: str = ""
    numbers: tuple[int, ...] = ()


class RankedTables:
    """The types, arrays and sizes of the functions that rank the inputs, walk the trees and sweep them."""

    def __init__(
        self, ensemble: Ensemble, request: Request, symbols: Symbols, number: NumberType, *, is_compact: bool
    ) -> None:
        """One that `is_compact` has whole scores, and a table of its own for single rows."""
        self._is_compact = is_compact
        self._ensemble = ensemble
        self._symbols = symbols
        self._number = number
        self._ranked = ranked = rank_ensemble(ensemble, number.floor)
        self.rank_type = f"{ranked.rank_type}_t"
        self.rank_bits = 8 * ranked.rank_type.itemsize
        self.lowest_rank = f"INT{self.rank_bits}_MIN"
        self.plane_count = ranked.n_planes
        self.plane_type = _unsigned_type(ranked.n_planes)
        self.tree_count = len(ensemble.trees)
        self.row_group = _ROW_GROUP
        self.tree_group = min(_TREE_GROUP, self.tree_count)
        self.round_steps = ensemble.depth if ensemble.depth <= 2 * _ROUND_STEPS else _ROUND_STEPS
        self.has_masks = bool(ranked.categories)
        self.has_missing_ranges = any(ensemble.schema.columns[each.column].missing_range for each in ranked.numbers)

        row_bytes = ranked.n_planes * ranked.rank_type.itemsize + 8 * ensemble.n_scores
        sizes = _SWEPT_BLOCKS if ranked.suits_sweep else _WALKED_BLOCKS
        #: The rows in a block of a batch. 0 says that there is no batch, or that it must take a row at a time.
        self.block_rows = next((size for size in sizes if request.batch and size * row_bytes <= _MOST_STACK_BYTES), 0)
        self.sweeps = bool(self.block_rows) and ranked.suits_sweep
        self.walks_trees = request.table_layout and not is_compact
        self.walks = self.walks_trees or (bool(self.block_rows) and not self.sweeps)

    # The inputs.

    @property
    def number_columns(self) -> list[str]:
        """For each column of numbers: its place in the input, and where its limits start and how many they are."""
        entries = []
        start = 0
        for position, limits in self._ranked.numbers:
            members = [self._symbols.offset(position), str(start), str(len(limits))]
            if self.has_missing_ranges:
                members += map(self._literal, self._missing_range(self._ensemble.schema.columns[position]))
            entries.append(_initializer(members))
            start += len(limits)
        return entries

    @property
    def is_known(self) -> str:
        """An expression that is false if `value` is missing in the column at `position` among those of numbers."""
        if self.has_missing_ranges:
            return "(value < column->missing_from) | (value > column->missing_to)"
        columns = [each.column for each in self._ranked.numbers]
        literals = missing_literals(self._ensemble.schema, columns, self._number)
        is_no_sentinel = is_known(literals, columns, lambda column: f"position != {columns.index(column)}")
        is_number = f"value != {self._symbols.missing}" if self._number.is_integer else "value >= value"
        return " && ".join(filter(None, [is_number, is_no_sentinel]))

    def _missing_range(self, column: Column) -> tuple[float, float]:
        """The lowest and the highest value of the number type that mean missing. For none, the range is empty."""
        low, high = column.missing_range or (1.0, 0.0)
        negated_low, high = self._number.floor(np.array([-low, high]), column).tolist()
        return -negated_low, high

    @property
    def limits(self) -> ConstantArray:
        columns = self._ensemble.schema.columns
        spell = self._number.exact if self._number.is_integer else lambda limit, _: self._literal(limit)
        limits = [spell(limit, columns[position]) for position, own in self._ranked.numbers for limit in own.tolist()]
        return self._array(self._number.type, "limits", limits)

    def _literal(self, value: float) -> str:
        if math.isinf(value):
            return f"{'-' if value < 0 else ''}({self._number.type})HUGE_VAL"
        return self._number.literal(value)

    @cached_property
    def category_columns(self) -> list[CategoryPlanes]:
        starts = np.cumsum([0, *(each.bits.size for each in self._ranked.categories)]).tolist()
        return list(map(self._category_planes, self._ranked.categories, starts))

    def _category_planes(self, ranked: RankedCategories, start: int) -> CategoryPlanes:
        field = self._symbols.fields[ranked.column]
        if not isinstance(field.column, CodeColumn):
            return CategoryPlanes(ranked.first_plane, len(ranked.bits), start, field.checked_code("rows[i]."))
        function = self._symbols.helper_name(f"{field.name}_place")
        index = f"{function}(rows[i].{field.name})"
        return CategoryPlanes(ranked.first_plane, len(ranked.bits), start, index, function, field.column.numbers)

    @property
    def bits(self) -> ConstantArray:
        bits = np.concatenate([each.bits.T.ravel() for each in self._ranked.categories])
        return self._array(self.rank_type, "bits", bits.tolist())

    # The trees.

    @property
    def tree_scores(self) -> ConstantArray | None:
        """The score that each tree adds to, unless that is always the first."""
        first_score = self._ensemble.first_score
        return self._whole_numbers("tree_scores", np.array(first_score)) if any(first_score) else None

    @cached_property
    def _moves(self) -> Array:
        """For each node of the walk, a number that holds both how far ahead its first child is and its limit.

        Adding a rank carries into the distance just if the rank is above the limit, which saves a comparison.
        """
        walk = self._ranked.walk
        places = np.arange(len(walk.children)) - np.repeat(walk.starts[:-1], np.diff(walk.starts))
        return np.asarray(((walk.children - places + 1) << self.rank_bits) - 1 - walk.tests.limit)

    @property
    def move_type(self) -> str:
        return _unsigned_type(int(self._moves.max()))

    @property
    def sum_type(self) -> str:
        """A signed type that holds a move plus a rank."""
        return "long" if self._moves.max() < 2**30 else "int64_t"

    @property
    def nodes(self) -> ConstantArray:
        return self._tests(f"{self._symbols.prefix}_node", "nodes", self._ranked.walk.tests, self._moves)

    @property
    def walk_arrays(self) -> list[ConstantArray]:
        """The roots, filled up to whole groups; the distinct values; and for each node the position of its value."""
        walk = self._ranked.walk
        distinct, rows = np.unique(walk.values, axis=0, return_inverse=True)
        roots = np.pad(walk.starts[:-1], (0, -self.tree_count % self.tree_group))
        return [
            self._whole_numbers("roots", roots),
            self._values("leaf_values", distinct),
            self._whole_numbers("node_values", rows.ravel()),
        ]

    @property
    def sweep_arrays(self) -> list[ConstantArray]:
        sweep = self._ranked.sweep
        return [
            self._tests(
                f"{self._symbols.prefix}_test", "tests", sweep.tests, sweep.at_leaf, sweep.jump, sweep.tests.limit
            ),
            self._whole_numbers("test_ends", sweep.test_starts[1:]),
            self._values("swept_values", sweep.values),
            self._whole_numbers("leaf_starts", sweep.leaf_starts[:-1]),
        ]

    def _tests(self, item_type: str, name: str, tests: Tests, *more: Array) -> ConstantArray:
        """Each is its plane, then `more`, then its mask if there are categories."""
        members = [array.tolist() for array in (tests.plane, *more, *([tests.mask] if self.has_masks else []))]
        form = _initializer(["%d"] * len(members))
        return self._array(item_type, name, map(form.__mod__, zip(*members, strict=True)))

    def _values(self, name: str, values: Array) -> ConstantArray:
        if self._is_compact:
            return self._array("int32_t", name, values.ravel().astype(np.int64).tolist())
        return self._array("double", name, map(repr, values.ravel().tolist()))

    def _whole_numbers(self, name: str, values: Array) -> ConstantArray:
        return self._array(_unsigned_type(int(values.max())), name, values.tolist())

    def _array(self, item_type: str, name: str, items: Iterable[object]) -> ConstantArray:
        return ConstantArray(item_type, f"{self._symbols.prefix}_{name}", list(map(str, items)))


def _initializer(members: list[str]) -> str:
    return "{" + ", ".join(members) + "}"


def _unsigned_type(largest: int) -> str:
    return f"{np.min_scalar_type(largest)}_t"
