"""Divides rows into folds and hold-outs. Every split that treegen makes comes from here."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from treegen._util.arrays import Bools, Ints
from treegen._util.errors import DataError, counted
from treegen.data.table import Table


@dataclass(frozen=True)
class FoldSplitter:
    """Shuffles and stratifies or, with `blocks`, cuts the rows in their order. A group is never divided."""

    blocks: bool
    seed: int

    def folds(self, table: Table, count: int) -> Ints:
        """The fold of each row. None is empty."""
        units = np.arange(len(table)) if table.groups is None else _by_first_row(table.groups)
        sizes = np.bincount(units)
        if len(sizes) < count:
            noun = "row" if table.groups is None else "group"
            raise DataError(
                f"cannot divide {counted(len(sizes), noun)} into {count} parts; add {noun}s, or use fewer parts"
            )
        if self.blocks:
            return _contiguous_folds(sizes, count)[units]
        if table.groups is not None:
            return self._folds_of_groups(table, units, sizes, count)[units]
        folds = np.empty(len(table), np.int64)
        folds[self._shuffled_by_label(table)] = np.arange(len(table)) % count
        return folds

    def quarter(self, table: Table) -> Bools:
        """The rows to hold out: the last block, or a quarter of each class but at least one row of two."""
        if self.blocks or table.groups is not None or not table.schema.classes:
            parts = min(4, max(table.unit_count(), 2))
            return np.equal(self.folds(table, parts), parts - 1)
        class_sizes = np.bincount(table.labels)
        class_starts = np.cumsum(class_sizes) - class_sizes
        held_ends = class_starts + (class_sizes + 2) // 4
        held = np.empty(len(table), np.bool_)
        held[self._shuffled_by_label(table)] = np.arange(len(table)) < np.repeat(held_ends, class_sizes)
        return held

    def describe(self, table: Table) -> str:
        manner = "contiguous" if self.blocks else f"shuffled with seed {self.seed}"
        if table.groups is not None:
            return f"{manner}, groups kept whole"
        return manner if self.blocks else f"stratified, {manner}"

    def _shuffled_by_label(self, table: Table) -> Ints:
        order = np.random.default_rng(self.seed).permutation(len(table))
        return order[np.argsort(table.labels[order], kind="stable")]

    def _folds_of_groups(self, table: Table, units: Ints, sizes: Ints, count: int) -> Ints:
        """Give each group, large ones first, to the fold that has least of the rarest class in it."""
        places = table.schema.task.count_places(table.labels)
        rarity = np.argsort(np.argsort(-np.bincount(places), kind="stable"))
        strata = np.zeros(len(sizes), np.int64)
        np.maximum.at(strata, units, rarity[places])
        order = np.random.default_rng(self.seed).permutation(len(sizes))
        order = order[np.lexsort((-np.log2(sizes[order]).astype(int), -strata[order]))]

        folds = np.empty(len(sizes), np.int64)
        all_rows = [0] * count
        rows_by_stratum = defaultdict[int, list[int]](lambda: [0] * count)
        for group, size, stratum in zip(order.tolist(), sizes[order].tolist(), strata[order].tolist(), strict=True):
            stratum_rows = rows_by_stratum[stratum]
            loads = list(zip(stratum_rows, all_rows, strict=True))
            fold = min(reversed(range(count)), key=loads.__getitem__)  # of equal folds, the last
            folds[group] = fold
            stratum_rows[fold] += size
            all_rows[fold] += size
        return folds


def _contiguous_folds(sizes: Ints, count: int) -> Ints:
    """The fold of each of some units in a row. The folds are as equal as the `sizes` allow, and none is empty."""
    cuts = np.arange(1, count)
    ideal = np.searchsorted(np.cumsum(sizes) - sizes / 2, cuts * sizes.sum() / count)
    spare_units = np.clip(ideal - cuts, 0, len(sizes) - count)
    starts = np.maximum.accumulate(spare_units) + cuts
    return np.searchsorted(starts, np.arange(len(sizes)), side="right")


def _by_first_row(groups: Ints) -> Ints:
    """The groups, numbered in the order in which they first appear."""
    _, first, inverse = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]
