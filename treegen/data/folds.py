"""Divides rows into folds and hold-outs. Every split that treegen makes comes from here."""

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
            ideal = np.searchsorted(np.cumsum(sizes) - sizes / 2, np.arange(1, count) * len(table) / count)
            room = np.clip(ideal - np.arange(1, count), 0, len(sizes) - count)
            return np.searchsorted(np.maximum.accumulate(room) + np.arange(1, count), units, side="right")
        if table.groups is not None:
            return self._deal_groups(table, units, sizes, count)[units]
        folds = np.empty(len(table), np.int64)
        folds[self._shuffled_by_label(table)] = np.arange(len(table)) % count
        return folds

    def quarter(self, table: Table) -> Bools:
        """The rows to hold out: the last block, or a quarter of each class but at least one row of two."""
        if self.blocks or table.groups is not None or table.schema.regression:
            parts = min(4, max(len(table) if table.groups is None else len(np.unique(table.groups)), 2))
            return np.equal(self.folds(table, parts), parts - 1)
        order, sizes = self._shuffled_by_label(table), np.bincount(table.labels)
        held = np.empty(len(table), np.bool_)
        held[order] = np.arange(len(table)) < np.repeat(np.cumsum(sizes) - sizes + (sizes + 2) // 4, sizes)
        return held

    def describe(self, table: Table) -> str:
        manner = "contiguous" if self.blocks else f"shuffled with seed {self.seed}"
        if table.groups is not None:
            return f"{manner}, groups kept whole"
        return manner if self.blocks else f"stratified, {manner}"

    def _shuffled_by_label(self, table: Table) -> Ints:
        order = np.random.default_rng(self.seed).permutation(len(table))
        return order[np.argsort(table.labels[order], kind="stable")]

    def _deal_groups(self, table: Table, units: Ints, sizes: Ints, count: int) -> Ints:
        """Give each group, large ones first, to the fold that has least of the rarest class in it."""
        kinds = np.zeros(len(sizes), np.int64)
        if not table.schema.regression:
            rarity = np.argsort(np.argsort(-np.bincount(table.labels), kind="stable"))
            np.maximum.at(kinds, units, rarity[table.labels])
        order = np.random.default_rng(self.seed).permutation(len(sizes))
        order = order[np.lexsort((-np.log2(sizes[order]).astype(int), -kinds[order]))]
        folds, total, of_kind, last = np.empty(len(sizes), np.int64), [0] * count, [0] * count, -1
        for group, size, kind in zip(order.tolist(), sizes[order].tolist(), kinds[order].tolist(), strict=True):
            of_kind, last = of_kind if kind == last else [0] * count, kind
            folds[group] = fold = -min(zip(of_kind, total, range(0, -count, -1), strict=True))[2]
            of_kind[fold] += size
            total[fold] += size
        return folds


def _by_first_row(groups: Ints) -> Ints:
    _, first, inverse = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]
