"""The search for the shortest tree, on a table of examples. A state is a set of rows, as the bits of a number."""

import functools
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from operator import or_

import numpy as np

from treegen._util.arrays import Array, Ints
from treegen._util.errors import DataError, show
from treegen.data.contradictions import contradicting_rows
from treegen.data.table import Table
from treegen.exact.ranked_tree import Fork, Leaf, bits_of, levelled, marks_of, tree_of, unions
from treegen.exact.shortest import Plan, Proof, Test, shortest
from treegen.grow.growth import grow
from treegen.model.tree import Tree
from treegen.options import Growth

MOST_ROWS, MOST_BITS = 131_072, 2_000_000_000
_MOST_ENEMIES, _FARTHEST = 48, 4
_FEW_LEVELS, _ALL_SUBSETS, _SCORED_CLASSES = 32, 12, 16


def shortest_for_examples(table: Table, growth: Growth, effort: float) -> tuple[Tree, Proof]:
    """Every row of `table` gets its label."""
    _refuse_contradictions(table)
    distinct, levels = zip(*map(levelled, table.schema.columns, table.values), strict=True)
    cells, labels = np.stack(levels), np.unique(table.labels, return_inverse=True)[1]
    rows = np.unique(cells, axis=1, return_index=True)[1]
    sizes = [len(values) + 1 for values in distinct]
    if len(rows) > MOST_ROWS or len(rows) * sum(sizes) > MOST_BITS:
        raise DataError(
            f"{table.origin} has {len(rows):,} distinct rows and {sum(sizes):,} distinct values, and --shortest "
            f"takes {MOST_ROWS:,} rows, or {MOST_BITS:,} rows times values; for measured data use -O"
        )
    ordered, greedy = (
        [column.is_ordered for column in table.schema.columns],
        _plan_of(grow(table, growth), distinct),
    )
    plan, proof = shortest(Examples(cells[:, rows], labels[rows], sizes, ordered, greedy), greedy, effort)

    nodes: list[Fork | Leaf] = []
    weights = table.row_weights()
    for test, first, second in _follow(plan, cells, sizes):
        if test is None:
            nodes.append(Leaf(table.labels[first[0]], weights[first].sum()))
        else:
            nodes.append(Fork(test[0], *(np.unique(cells[test[0], side]).tolist() for side in (first, second))))
    return tree_of(table.schema, distinct, nodes), proof


def _follow(plan: Plan, cells: Ints, sizes: list[int]) -> Iterator[tuple[Test | None, Ints, Ints]]:
    """Each test with the rows of its two branches, and each leaf with its rows first."""
    pending = [np.arange(cells.shape[1])]
    for test in plan:
        rows = pending.pop()
        passing = marks_of(test[1], sizes[test[0]])[cells[test[0], rows]] if test else np.ones(len(rows), np.bool_)
        yield test, rows[passing], rows[~passing]
        pending += (rows[~passing], rows[passing]) if test else ()


def _refuse_contradictions(table: Table) -> None:
    if len(torn := contradicting_rows(table)):
        twins = torn
        for values in table.values:
            own, first = values[twins], values[torn[0]]
            twins = twins[np.isnan(own) if np.isnan(first) else own == first]
        rows = twins[np.sort(np.unique(table.labels[twins], return_index=True)[1])[:6]].tolist()
        given = " and ".join(f"{table.locate(row)} gives {show(table.label_text(row))}" for row in rows)
        others = np.setdiff1d(torn, twins).tolist()
        more = f" (others contradict too: {', '.join(map(table.locate, others[:6]))}{', ...' * (len(others) > 6)})"
        raise DataError(
            f"{table.origin}: {given} for the same inputs{more * bool(others)}, so no program is exactly right; "
            "correct them, or leave out --shortest"
        )


def _rivals(cells: Ints, labels: Ints) -> Ints:
    """For each row, in how many ways changing one cell gives a row with another label. Such rows have small leaves."""
    parts = cells.astype(np.uint64) * np.random.default_rng(0).integers(2**64, size=(len(cells), 1), dtype=np.uint64)
    whole, rivals = parts.sum(axis=0, dtype=np.uint64), np.zeros(len(labels), np.int64)
    for part in parts:
        _, line, length = np.unique(whole - part, return_inverse=True, return_counts=True)
        _, kin, count = np.unique(line * len(labels) + labels, return_inverse=True, return_counts=True)
        rivals += length[line] - count[kin]
    return rivals


def _plan_of(tree: Tree, distinct: tuple[Array, ...]) -> Plan:
    plan: Plan = [None] * len(tree)
    for node in np.flatnonzero(~tree.is_leaf).tolist():
        column, (first, second) = int(tree.column[node]), tree.children[node]
        if not np.isnan(tree.threshold[node]):
            passing = np.append(distinct[column] <= tree.threshold[node], tree.fallback[first])
        else:
            passing = np.full(len(distinct[column]) + 1, tree.fallback[first])
            passing[tree.members[second if tree.fallback[first] else first]] = not tree.fallback[first]
        plan[node] = column, bits_of(passing)
    return plan


class Examples:
    """`cells` has the levels of each column, for distinct rows. Those least likely to share a leaf get the top bits.

    `at[column][level]` is the set of rows with that level, and for an ordered column `below` is of those under it.
    """

    def __init__(self, cells: Ints, labels: Ints, sizes: list[int], ordered: Sequence[bool], greedy: Plan) -> None:
        company = np.zeros(len(labels))
        for test, rows, _ in _follow(greedy, cells, sizes):
            company[rows] = 0 if test else len(rows)
        order = np.lexsort((-company, _rivals(cells, labels)))
        cells, labels = cells[:, order], labels[order]
        self.cells, self.labels, self.ordered, self.count = cells, labels, ordered, len(labels)
        self.root, self.steps, self.size = (1 << self.count) - 1, 0, self.count // 7
        self.step, self.most_steps = 1 + self.count / 8000, math.inf  # a step is an operation on a small set
        self.at = [_sets(levels, size) for levels, size in zip(cells, sizes, strict=True)]
        self.below = [
            list(accumulate(at[:-1], or_, initial=0)) if own else [] for at, own in zip(self.at, ordered, strict=True)
        ]
        self.classes = _sets(labels, int(labels.max()) + 1)
        self.rows: list[list[int]] = cells.T.tolist()
        self._apart: list[int | None] = [None] * (self.count + 1)

    def bound(self, state: int) -> int:
        """The size of a set of rows of which no two can share a leaf, gathered greedily."""
        count, known = 0, self._apart
        while state:
            apart = known[row := state.bit_length()]
            if apart is None:
                apart = known[row] = self._apart_from(row - 1)
            state &= apart
            count += 1
        self.steps += int((count + 8) * self.step)
        return count

    def _apart_from(self, row: int) -> int:
        """Rows that no leaf can hold with this one: those of another class, and those beyond a row of another class."""
        apart = enemies = self.root ^ self.classes[self.labels[row]]
        own, hidden, left, work = self.rows[row], 0, _MOST_ENEMIES, 0
        for near in [*self._circles(own), self.root]:
            while left and (waiting := (near & enemies | hidden) ^ hidden):
                beyond = self.root
                for column, (mine, theirs) in enumerate(zip(own, self.rows[waiting.bit_length() - 1], strict=True)):
                    if mine != theirs:
                        below, work = self.below[column], work + 1
                        if not below or max(mine, theirs) == len(below) - 1:
                            beyond &= self.at[column][theirs]
                        else:
                            beyond &= below[theirs + 1] if theirs < mine else below[-1] ^ below[theirs]
                hidden, left = hidden | beyond, left - 1
        self.steps += int((2 * work + (10 + _MOST_ENEMIES - left) * len(own)) * self.step)
        return int(apart | hidden)

    def _circles(self, levels: list[int]) -> list[int]:
        """The rows that are unlike these levels in at most 0, 1, 2 ... columns."""
        circles = [self.root] * _FARTHEST
        for level, at, below in zip(levels, self.at, self.below, strict=True):
            reach = len(below) // 8 * (level < len(below) - 1)
            alike = below[min(level + reach + 1, len(below) - 1)] ^ below[max(level - reach, 0)] if reach else at[level]
            circles = [circle & alike | inner for circle, inner in zip(circles, [0, *circles], strict=False)]
        return circles

    def divide(self, state: int, test: Test) -> tuple[int, int]:
        first = state & bits_of(marks_of(test[1], len(self.at[test[0]]))[self.cells[test[0]]])
        return first, state ^ first

    def splits(self, state: int, about: int) -> tuple[list[tuple[Test, int, int]], bool]:
        rows = functools.cache(lambda: np.flatnonzero(marks_of(state, self.count)))
        present = {}
        for column, at in enumerate(self.at):
            few = len(at) <= _FEW_LEVELS
            levels = (
                [level for level, own in enumerate(at) if own & state]
                if few
                else np.unique(self.cells[column, rows()]).tolist()
            )
            self.steps += int(len(at) * self.step) if few else 100 + len(rows()) // 3
            if len(levels) > 1:
                present[column] = levels
        ways = {
            column: 2 * len(levels) if self.ordered[column] else 2 ** (len(levels) - 1)
            for column, levels in present.items()
        }
        most = about if sum(ways.values()) <= about else max(about // len(ways), 4)
        found: dict[int, tuple[Test, int, int]] = {}
        for column, levels in present.items():
            sides = (
                self._sides(column, levels) if ways[column] <= most else self._best_sides(column, levels, rows(), most)
            )
            for bits, first in sides:
                first &= state
                second = state ^ first
                found.setdefault(min(first, second), ((column, bits), first, second))
                self.steps += int(14 * self.step)
        return list(found.values()), max(ways.values()) <= most

    def _sides(self, column: int, levels: list[int]) -> Iterable[tuple[int, int]]:
        """The first branch of every test of a column: its levels, and all rows that have them."""
        at = self.at[column]
        if not self.ordered[column]:
            return zip(unions([1 << level for level in levels]), unions([at[level] for level in levels]), strict=True)
        gappy = levels[-1] == len(at) - 1
        return [self._cut(column, level, False) for level in levels[:-1]] + [
            self._cut(column, level, True) for level in levels[:-2] if gappy
        ]

    def _cut(self, column: int, level: int, with_missing: bool) -> tuple[int, int]:
        bits, rows, at = (2 << level) - 1, self.below[column][level + 1], self.at[column]
        return (bits | 1 << len(at) - 1, rows | at[-1]) if with_missing else (bits, rows)

    def _best_sides(self, column: int, levels: list[int], rows: Ints, most: int) -> list[tuple[int, int]]:
        """Of a column with too many tests to try, those of least confusion."""
        labels, at = np.unique(self.labels[rows], return_inverse=True)[1] % _SCORED_CLASSES, self.at[column]
        width, places = int(labels.max()) + 1, np.searchsorted(levels, self.cells[column, rows])
        counts = np.bincount(places * width + labels, minlength=len(levels) * width).reshape(-1, width)
        self.steps += 600 + len(rows) // 2
        if self.ordered[column]:
            sums = np.cumsum(counts[:-1], axis=0)
            trials = np.concatenate([sums, sums[:-1] + counts[-1]]) if levels[-1] == len(at) - 1 else sums
            best = _purest(trials, counts, most)
            return [self._cut(column, levels[trial % len(sums)], trial >= len(sums)) for trial in best]
        if len(levels) <= _ALL_SUBSETS:
            trials = np.arange(1, 2 ** (len(levels) - 1))[:, None] >> np.arange(len(levels)) & 1
            sides = [np.compress(trials[trial], levels).tolist() for trial in _purest(trials @ counts, counts, most)]
            self.steps += len(trials)
        else:
            order = np.argsort(counts[:, counts.sum(axis=0).argmax()] / counts.sum(axis=1), kind="stable")
            best = _purest(np.concatenate([counts[order], np.cumsum(counts[order[:-1]], axis=0)]), counts, most)
            ranked = np.take(levels, order).tolist()
            sides = [[ranked[trial]] if trial < len(levels) else ranked[: trial - len(levels) + 1] for trial in best]
        self.steps += int(2 * sum(map(len, sides)) * self.step)
        return [(sum(1 << level for level in side), functools.reduce(or_, map(at.__getitem__, side))) for side in sides]


def _purest(firsts: Ints, counts: Ints, most: int) -> list[int]:
    """The best of the tests that send these counts of each class one way."""
    purity = sum((side**2).sum(axis=1) / side.sum(axis=1) for side in (firsts, counts.sum(axis=0) - firsts))
    return list(map(int, np.argsort(-purity, kind="stable")[:most]))


def _sets(levels: Ints, size: int) -> list[int]:
    return [bits_of(levels == level) for level in range(size)]
