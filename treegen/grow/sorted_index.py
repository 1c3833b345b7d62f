"""The examples as the kernels see them: sorted once, and kept sorted as nodes are split.

A value's *rank* is its position among the column's distinct values; a missing value has the rank after the last. An
*entry* packs rank, row and class into one int64. A column with many distinct values has a *sorted index*: an entry for
each row, in order of rank, so that scans are sequential. A column with few is *coded* instead: it has a byte a row for
the rank, and is read through the one *unsorted* index, whose entries have only row and class.

Invariant: a node is a range of positions, and that range holds the node's rows in every index, except one in which
the node has a single rank; see `partition`.
"""

import math
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array, Bools, Bytes, Floats, Ints
from treegen._util.jit import helper, inline, kernel, pick
from treegen._util.threads import ThreadPool
from treegen.data.table import Table

#: An entry's lowest 11 bits hold any class below `MAX_CLASSES`.
ROW_SHIFT = 11
#: Its next 26 bits hold any row below `MAX_ROWS`, and the rest hold the rank.
RANK_SHIFT = 37
CLASS_MASK = (1 << ROW_SHIFT) - 1
ROW_MASK = (1 << (RANK_SHIFT - ROW_SHIFT)) - 1

#: Up to this many distinct values, a histogram at each node costs less than keeping an index sorted.
MAX_CODED_VALUES = 64
#: The position of the unsorted index, after those of the columns.
UNSORTED = -1

#: All bits of a float64 but its sign.
_MAGNITUDE = (1 << 63) - 1
#: Files seldom have more decimals than this.
_MAX_DECIMALS = 9
#: Values are checked in blocks, so that the inner loop has no exit and can be vectorised.
_BLOCK = 256


class Columns(NamedTuple):
    """A table's inputs, ready for growth.

    `sorted_index` and `codes` have a row for each column, which uses one of the two. `sorted_index` has one more row,
    at `UNSORTED`. `n_distinct` is each column's number of distinct values, and so the rank of its missing ones.
    """

    sorted_index: Ints
    codes: Bytes
    n_distinct: Ints
    categorical: Bools

    def copy(self) -> "Columns":
        """Columns for another tree to grow in. Growth reorders the indexes, and only reads the rest."""
        in_use = np.append(self.n_distinct > MAX_CODED_VALUES, True)
        sorted_index = np.empty_like(self.sorted_index)
        sorted_index[in_use] = self.sorted_index[in_use]
        return self._replace(sorted_index=sorted_index)


@inline
def row_of(entry: int) -> int:
    return (entry >> ROW_SHIFT) & ROW_MASK


@inline
def rank_of(entry: int) -> int:
    return entry >> RANK_SHIFT


@inline
def is_coded(columns: Columns, column: int) -> bool:
    """Whether the column's ranks are read from `codes`, and not from a sorted index."""
    return columns.n_distinct[column] <= MAX_CODED_VALUES  # type: ignore[no-any-return]


@inline
def index_of(columns: Columns, column: int) -> int:
    """The index through which a column is read: its own, or the unsorted one."""
    return UNSORTED if is_coded(columns, column) else column


@inline
def rank_in(columns: Columns, column: int, entry: int) -> int:
    """The rank of an entry from the `index_of` a column."""
    return int(columns.codes[column, row_of(entry)]) if is_coded(columns, column) else rank_of(entry)


def lay_out(table: Table, pool: ThreadPool, *, all_sorted: bool = False) -> Columns:
    """Sort or code each of the table's columns. With `all_sorted`, coded columns have a sorted index too."""
    n_rows = len(table)
    n_columns = len(table.values)
    columns = Columns(
        sorted_index=np.empty((n_columns + 1, n_rows), np.int64),  # memory that is never written costs nothing
        codes=np.empty((n_columns, n_rows), np.uint8),
        n_distinct=np.array([len(column.categories) for column in table.schema.columns], np.int64),
        categorical=np.array([not column.is_ordered for column in table.schema.columns], np.bool_),
    )
    classes = table.schema.task.count_places(table.labels)
    columns.sorted_index[UNSORTED] = (np.arange(n_rows) << ROW_SHIFT) | classes
    tags = _Tags.of(classes)

    def lay_out_column(column: int) -> None:
        if columns.categorical[column]:
            _lay_out_categories(columns, column, table.values[column], all_sorted)
        else:
            _lay_out_numbers(columns, column, table.values[column], tags)

    pool.run(lay_out_column, range(n_columns))
    return columns


class _Tags(NamedTuple):
    """Each row's number and class, packed into as few `bits` as they need. The class is in the lowest `class_bits`."""

    by_row: Ints
    bits: int
    class_bits: int

    @staticmethod
    def of(classes: Ints) -> "_Tags":
        class_bits = int(classes.max()).bit_length()
        by_row = (np.arange(len(classes)) << class_bits) | classes
        return _Tags(by_row, len(classes).bit_length() + class_bits, class_bits)


def _lay_out_categories(columns: Columns, column: int, values: Array, all_sorted: bool) -> None:
    """A category's code is its rank."""
    ranks = np.where(values < 0, columns.n_distinct[column], values).astype(np.int64)
    coded = is_coded(columns, column)
    if coded:
        columns.codes[column] = ranks
    if all_sorted or not coded:
        entries = columns.sorted_index[column]
        entries[:] = (ranks << RANK_SHIFT) | columns.sorted_index[UNSORTED]
        entries.sort()


def _lay_out_numbers(columns: Columns, column: int, values: Array, tags: _Tags) -> None:
    """The column's sorted index holds first its floats, then their sort keys, and last its entries."""
    values = _read_only(values)
    keys = columns.sorted_index[column]
    keys.view(np.float64)[:] = values
    exact = pick(_pack_keys)(keys.view(np.float64), keys, tags.by_row, tags.bits)
    keys.sort()
    run_values = np.empty(len(values))
    codes = columns.codes[column]
    columns.n_distinct[column] = pick(_rank_keys)(values, keys, tags.bits, tags.class_bits, exact, run_values, codes)


def _read_only(values: Array) -> Array:
    """Writable or not, strided or not, a column must reach the kernel as one type."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view


@kernel
def _pack_keys(values: Floats, keys: Ints, tags: Ints, tag_bits: int) -> bool:
    """Turn each float into an integer that sorts like it, with its tag in the lowest bits.

    `values` and `keys` are the same memory. Sorting such keys is several times faster than an argsort. Returns whether
    the keys are exact: whether keys that differ only in their tags surely mean equal values.
    """
    scale = _decimal_scale(values, float(1 << (62 - tag_bits)))
    tag_mask = (1 << tag_bits) - 1
    lost_bits = 0
    for row in range(len(keys)):
        if math.isnan(values[row]):
            key = _MAGNITUDE >> tag_bits
        elif scale:
            key = int(np.rint(values[row] * scale))
        else:
            # A float's bits are a sign and a magnitude, and the magnitude sorts like an integer.
            bits = keys[row]
            key = (bits if bits >= 0 else -(bits & _MAGNITUDE)) >> tag_bits
            lost_bits |= bits & tag_mask
        keys[row] = (key << tag_bits) | tags[row]
    return lost_bits == 0


@helper
def _decimal_scale(values: Floats, limit: float) -> float:
    """The least power of ten that makes all values whole numbers below `limit`, as in most files, or else 0."""
    scale = 1.0
    for _ in range(_MAX_DECIMALS + 1):
        misfits = 0
        start = 0
        while start < len(values) and not misfits:
            for value in values[start : start + _BLOCK]:
                misfits += int(abs(value) >= limit / scale or abs(np.rint(value * scale) / scale - value) > 0)
            start += _BLOCK
        if not misfits:
            return scale
        scale *= 10
    return 0.0


@kernel
def _rank_keys(
    values: Floats, keys: Ints, tag_bits: int, class_bits: int, exact: bool, run_values: Floats, codes: Bytes
) -> int:
    """Turn sorted keys into entries, in place, and return the number of distinct values. If few, fill `codes`.

    Keys that differ only in their tags are a run. Unless they are `exact`, only the values themselves can put a run in
    order, and fetching those from all over the table is slow.
    """
    tag_mask = (1 << tag_bits) - 1
    class_mask = (1 << class_bits) - 1
    rank = -1
    start = 0
    while start < len(keys):
        highest_in_run = keys[start] | tag_mask
        end = start + 1
        while end < len(keys) and keys[end] <= highest_in_run:
            end += 1
        may_differ = end - start > 1 and not exact
        if may_differ:
            _sort_run(values, keys[start:end], tag_mask, class_bits, run_values)
        for i in range(end - start):
            rank += int(i == 0 or (may_differ and run_values[i] > run_values[i - 1]))
            tag = keys[start + i] & tag_mask
            row = tag >> class_bits
            keys[start + i] = (rank << RANK_SHIFT) | (row << ROW_SHIFT) | (tag & class_mask)
        start = end
    has_missing = math.isnan(values[row_of(keys[-1])])
    n_distinct = rank if has_missing else rank + 1
    if n_distinct <= MAX_CODED_VALUES:
        for entry in keys:
            codes[row_of(entry)] = rank_of(entry)
    return n_distinct


@inline
def _sort_run(values: Floats, run: Ints, tag_mask: int, class_bits: int, run_values: Floats) -> None:
    """Sort a run of keys by the values of their rows, and leave those values in `run_values`."""
    in_order = True
    for i in range(len(run)):
        run_values[i] = values[(run[i] & tag_mask) >> class_bits]
        in_order &= i == 0 or not run_values[i] < run_values[i - 1]
    if not in_order:
        sort_by(run_values, run)


@helper
def sort_by(keys: Floats, items: Ints) -> None:
    """Sort `items`, and as many `keys`, by key and then by item. Shellsort, since a kernel must not allocate."""
    gap = 1
    while gap < len(items) // 4:
        gap = gap * 9 // 4 + 1
    while gap:
        for i in range(gap, len(items)):
            key = keys[i]
            item = items[i]
            j = i
            while j >= gap and (keys[j - gap] > key or (keys[j - gap] == key and items[j - gap] > item)):
                keys[j] = keys[j - gap]
                items[j] = items[j - gap]
                j -= gap
            keys[j] = key
            items[j] = item
        gap = 1 if gap == 2 else gap * 4 // 9  # the last pass must have a gap of 1
