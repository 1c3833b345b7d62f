"""The examples as the kernels see them.

A value's *level* is its rank among the column's distinct values; a missing value has the level after the last. An
*entry* packs level, row and class into one int64. A node is a range of positions that is the same in every *lane* of
entries: the plain lane, and one lane for each column with many levels, kept sorted so that scans are
sequential. A column with few levels has no lane: it is counted, through a byte a row in `codes`.
"""

from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array, Bools, Bytes, Floats, Ints
from treegen._util.jit import helper, inline, kernel, pick
from treegen._util.threads import ThreadPool
from treegen.data.table import Table

ROW_SHIFT = 11
LEVEL_SHIFT = 37
CLASS_MASK = (1 << ROW_SHIFT) - 1
ROW_MASK = (1 << LEVEL_SHIFT - ROW_SHIFT) - 1

#: Columns with at most this many levels are counted.
FEW = 64
#: The plain lane comes after those of the columns.
PLAIN = -1

_MAGNITUDE = (1 << 63) - 1


class Columns(NamedTuple):
    """`lanes` and `codes` have a row a column, of which each column uses one. `levels` counts its distinct values."""

    lanes: Ints
    codes: Bytes
    levels: Ints
    categorical: Bools

    def copy(self) -> "Columns":
        """Columns for another tree to grow in, which reorders the lanes."""
        lanes, used = np.empty_like(self.lanes), np.append(self.levels > FEW, True)
        lanes[used] = self.lanes[used]
        return self._replace(lanes=lanes)


@inline
def row_of(entry: int) -> int:
    return entry >> ROW_SHIFT & ROW_MASK


@inline
def level_of(entry: int) -> int:
    return entry >> LEVEL_SHIFT


@inline
def is_counted(columns: Columns, column: int) -> bool:
    return columns.levels[column] <= FEW  # type: ignore[no-any-return]


@inline
def lane_of(columns: Columns, column: int) -> int:
    """The lane to walk for a column: its own, or the plain one."""
    return PLAIN if is_counted(columns, column) else column


@inline
def level_in(columns: Columns, column: int, entry: int) -> int:
    """The level of an entry in `lane_of` the column."""
    return int(columns.codes[column, row_of(entry)]) if is_counted(columns, column) else level_of(entry)


def lay_out(table: Table, pool: ThreadPool, *, all_sorted: bool = False) -> Columns:
    """Sort or code each of the table's columns. With `all_sorted`, counted columns have their lane too."""
    count, width = len(table), len(table.values)
    classes = np.zeros(count, np.int64) if table.schema.regression else table.labels.astype(np.int64)
    columns = Columns(
        lanes=np.empty((width + 1, count), np.int64),  # memory that is never written costs nothing
        codes=np.empty((width, count), np.uint8),
        levels=np.array([len(column.categories) for column in table.schema.columns], np.int64),
        categorical=np.array([not column.is_ordered for column in table.schema.columns], np.bool_),
    )
    columns.lanes[PLAIN] = np.arange(count) << ROW_SHIFT | classes
    class_bits = int(classes.max()).bit_length()
    tags, tag_bits = np.arange(count) << class_bits | classes, count.bit_length() + class_bits
    pack, rank = pick(_pack_keys), pick(_rank_keys)

    def lay_out_column(column: int) -> None:
        values, lane = table.values[column], columns.lanes[column]
        if columns.categorical[column]:
            levels = np.where(values < 0, columns.levels[column], values).astype(np.int64)
            if columns.levels[column] <= FEW:
                columns.codes[column] = levels
            if columns.levels[column] > FEW or all_sorted:
                lane[:] = levels << LEVEL_SHIFT | columns.lanes[PLAIN]
                lane.sort()
            return
        values = _read_only(values)
        lane.view(np.float64)[:] = values
        exact = pack(lane.view(np.float64), lane, tags, tag_bits)
        lane.sort()
        columns.levels[column] = rank(values, lane, tag_bits, class_bits, exact, np.empty(count), columns.codes[column])

    pool.run(lay_out_column, range(width))
    return columns


def _read_only(values: Array) -> Array:
    """Writable or not, strided or not, a column must reach the kernel as one type."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view


@kernel
def _pack_keys(values: Floats, keys: Ints, tags: Ints, tag_bits: int) -> bool:
    """Turn each float, in place, into an integer that sorts like it, with its row and class in the lowest bits.

    Sorting such keys is several times faster than an argsort. Returns whether equal keys surely mean equal values.
    """
    scale, lost = _decimal_scale(values, float(1 << 62 - tag_bits)), 0
    for row in range(len(keys)):
        if values[row] != values[row]:
            key = _MAGNITUDE >> tag_bits
        elif scale:
            key = int(np.rint(values[row] * scale))
        else:
            key = (keys[row] if keys[row] >= 0 else -(keys[row] & _MAGNITUDE)) >> tag_bits
            lost |= keys[row] & (1 << tag_bits) - 1
        keys[row] = key << tag_bits | tags[row]
    return lost == 0


@helper
def _decimal_scale(values: Floats, limit: float) -> float:
    """The least power of ten that makes all values whole numbers below `limit`, as in most files, or else 0."""
    scale = 1.0
    for _ in range(10):
        misfits, start = 0, 0
        while start < len(values) and not misfits:
            for value in values[start : start + 256]:
                misfits += int(abs(value) >= limit / scale or abs(np.rint(value * scale) / scale - value) > 0)
            start += 256
        if not misfits:
            return scale
        scale *= 10
    return 0.0


@kernel
def _rank_keys(
    values: Floats, lane: Ints, tag_bits: int, class_bits: int, exact: bool, run: Floats, codes: Bytes
) -> int:
    """Turn sorted keys into entries, and return the number of levels.

    Keys that agree in their upper bits are a run. Unless they are `exact`, only the values themselves can put it in
    order, and fetching those from all over the table is slow.
    """
    mask, level, start = (1 << tag_bits) - 1, -1, 0
    while start < len(lane):
        end, upper = start + 1, lane[start] | mask
        while end < len(lane) and lane[end] <= upper:
            end += 1
        doubtful = end - start > 1 and not exact
        if doubtful:
            ordered = True
            for i in range(end - start):
                run[i] = values[(lane[start + i] & mask) >> class_bits]
                ordered &= i == 0 or not run[i] < run[i - 1]
            if not ordered:
                sort_by(run, lane[start:end])
        for i in range(end - start):
            level += int(i == 0 or (doubtful and run[i] > run[i - 1]))
            tag = lane[start + i] & mask
            lane[start + i] = level << LEVEL_SHIFT | tag >> class_bits << ROW_SHIFT | tag & (1 << class_bits) - 1
        start = end
    last = values[row_of(lane[-1])]
    levels = level + int(last == last)  # noqa: PLR0124
    if levels <= FEW:
        for entry in lane:
            codes[row_of(entry)] = level_of(entry)
    return levels


@helper
def sort_by(keys: Floats, items: Ints) -> None:
    """Shell-sort `items`, and as many `keys`, by key and then by item."""
    gap = 1
    while gap < len(items) // 4:
        gap = gap * 9 // 4 + 1
    while gap:
        for i in range(gap, len(items)):
            key, item, j = keys[i], items[i], i
            while j >= gap and (keys[j - gap] > key or (keys[j - gap] == key and items[j - gap] > item)):
                keys[j], items[j] = keys[j - gap], items[j - gap]
                j -= gap
            keys[j], items[j] = key, item
        gap = gap * 4 // 9 if gap != 2 else 1
