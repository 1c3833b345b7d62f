"""A table as one byte a cell. Each test that boosting may choose is then a bin, and a side for missing values."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array, Bools, Floats, Ints
from treegen._util.jit import kernel, pick
from treegen._util.threads import ThreadPool
from treegen.data.fixed_point import halfway_above
from treegen.data.table import Table
from treegen.grow.thresholds import thresholds_in_columns
from treegen.model.rounding import crossed_as_floats

#: One more value of a byte is left for missing values.
MOST_BINS = 255
#: The edges come from about so many rows.
_SAMPLE_ROWS = 200_000
_LARGEST_FLOAT32 = 3e38


class Bins(NamedTuple):
    """`cells` has a row for each row, and `by_column` is its transpose.

    A column's bins start at `first` among all, and its last is for missing values. A bin of a column of categories is
    one category. Those that have none count as missing.
    """

    cells: Array
    by_column: Array
    first: Ints
    is_category: Bools
    has_missing: Bools
    directions: Ints


@dataclass(frozen=True, eq=False)
class BinnedTable:
    """`meaning` has each bin's category, or the threshold above it. `share_up_to` is that of the rows up to there.

    A threshold `needs_double` if some row would be on its other side as a 32-bit float.
    """

    bins: Bins
    meaning: Floats
    share_up_to: Floats
    needs_double: Bools


def bin_table(table: Table, most_bins: int, pool: ThreadPool) -> BinnedTable:
    """The bins follow from the inputs alone, so all folds can share them."""
    columns = table.schema.columns
    cells = np.empty((len(columns), len(table)), np.uint8)

    def bin_column(position: int) -> tuple[Floats, Bools]:
        values = table.values[position]
        if columns[position].is_ordered:
            meaning, needs_double = _bin_numbers(values, _thresholds(table, position, most_bins), cells[position])
        else:
            counts = np.bincount(values + 1, minlength=len(columns[position].categories) + 1)[1:]
            codes = np.sort(np.argsort(-counts, kind="stable")[:MOST_BINS])
            bin_of_code = np.full(len(counts) + 1, len(codes))
            bin_of_code[codes] = np.arange(len(codes))
            meaning = codes.astype(np.float64)
            cells[position] = bin_of_code[values]
            needs_double = np.zeros(len(meaning), np.bool_)
        return np.append(meaning, np.nan), np.append(needs_double, False)

    meanings, marks = zip(*pool.map(bin_column, range(len(columns))), strict=True)
    counts = [np.bincount(own, minlength=len(meaning)) for own, meaning in zip(cells, meanings, strict=True)]
    bins = Bins(
        cells=np.ascontiguousarray(cells.T),
        by_column=cells,
        first=np.cumsum([0, *map(len, meanings)]),
        is_category=np.array([not column.is_ordered for column in columns]),
        has_missing=np.array([own[-1] > 0 for own in counts]),
        directions=np.array([column.direction for column in columns], np.int64),
    )
    shares = np.concatenate(list(map(np.cumsum, counts))) / len(table)
    return BinnedTable(bins, np.concatenate(meanings), shares, np.concatenate(marks))


def _bin_numbers(values: Floats, thresholds: Floats, cells: Array) -> tuple[Floats, Bools]:
    """Fill the `cells`, and return the threshold above each bin and whether it needs doubles.

    Those that do are dropped if they are few, so that they do not rule out `--number float`.
    """
    thresholds = np.append(thresholds, np.inf)
    lowest = np.full(len(thresholds) + 1, np.inf)
    highest = np.full(len(thresholds) + 1, -np.inf)
    pick(_find_bins, len(values) * 8)(thresholds, np.ascontiguousarray(values), cells, lowest, highest)
    below = np.maximum.accumulate(highest[:-2])
    above = np.minimum.accumulate(lowest[-2:0:-1])[::-1]
    crossed = np.append(crossed_as_floats(below, thresholds[:-1], above), False)
    if not 0 < crossed.sum() < len(crossed) / 2:
        return thresholds, crossed
    new_bins = np.append(0, np.cumsum(~crossed)).astype(np.uint8)
    cells[:] = new_bins[cells]
    return thresholds[~crossed], crossed[~crossed]


@kernel
def _find_bins(thresholds: Floats, values: Floats, cells: Array, lowest: Floats, highest: Floats) -> None:
    """A binary search without branches, which also finds the range of each bin. The last threshold is infinite."""
    for row in range(len(values)):
        below = 0
        size = len(thresholds)
        while size > 1:
            below += size // 2 * int(values[row] > thresholds[np.uint64(below + size // 2 - 1)])
            size -= size // 2
        cell = np.uint64(len(thresholds) if math.isnan(values[row]) else below)
        cells[row] = cell
        lowest[cell] = min(lowest[cell], values[row])
        highest[cell] = max(highest[cell], values[row])


def _thresholds(table: Table, position: int, most_bins: int) -> Floats:
    """Short decimals in the gaps between values: in all, or in those that cut the rows into about equal parts.

    If some values are missing, the last is above all others, so that a test can ask for just those.
    """
    values = table.values[position]
    if len(values) > _SAMPLE_ROWS:
        values = values[np.random.default_rng(0).integers(len(values), size=_SAMPLE_ROWS)]
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    gaps = np.arange(len(distinct) - 1)
    if len(distinct) >= most_bins:
        # A very common value counts as one bin's worth, or it would take the places of many thresholds.
        reached = np.cumsum(np.minimum(counts, counts.sum() / most_bins))
        gaps = np.unique(np.searchsorted(reached, reached[-1] * np.arange(1, most_bins - 1) / (most_bins - 1)))
        gaps = gaps[gaps < len(distinct) - 1]
    low = distinct[gaps]
    high = distinct[gaps + 1]
    if len(distinct) and np.isnan(values).any() and abs(distinct[-1]) < _LARGEST_FLOAT32:
        low = np.append(low, distinct[-1])
        high = np.append(
            high,
            distinct[-1] + max(distinct[-1] / most_bins - distinct[0] / most_bins, abs(distinct[-1]) * 1e-5, 1e-30),
        )
    thresholds = thresholds_in_columns(table.schema, np.full(len(low), position), low, high)
    if scale := table.schema.columns[position].scale:
        thresholds = halfway_above(thresholds, scale)
    return np.unique(thresholds)
