"""Inputs derived from a tree: for every node that can be reached, and on every side of its test."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treegen.arrays import Array, Floats
from treegen.emit.c_numbers import Number
from treegen.table.conform import Inputs
from treegen.table.schema import MISSING, Column
from treegen.tree.tree import Tree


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


class _Room(NamedTuple):
    """The values of a column that reach a node: numbers from `low` to `high`, or `codes`; and perhaps missing ones."""

    low: float
    high: float
    codes: frozenset[int]
    missing: bool

    def witness(self, column: Column) -> float | None:
        if column.kind == "category":
            return min(self.codes) if self.codes else MISSING if self.missing else None
        return min(max(0.0, self.low), self.high) if self.low <= self.high else math.nan if self.missing else None


def derive(tree: Tree, inputs: Inputs | None, number: Number) -> Probes:
    """Rows that reach every reachable leaf, that try each test at its edges and with odd values, and `inputs`.

    All their numbers are ones that `number` can hold.
    """
    columns = [tree.schema.columns[column] for column in tree.tested]
    place_of = {column: place for place, column in enumerate(tree.tested.tolist())}
    texts = list(map(_texts, columns))
    rooms = [_Room(-math.inf, math.inf, frozenset(range(len(column.categories))), True) for column in columns]
    rows, introduced = list[Floats](), set[int]()
    start = np.array([room.witness(column) for room, column in zip(rooms, columns, strict=True)], np.float64)
    pending = [(0, rooms, start)]
    while pending:
        node, rooms, row = pending.pop()
        if not tree.children[node]:
            rows.append(row[None])
            continue
        place, threshold = place_of[int(tree.column[node])], float(tree.threshold[node])
        below = above = math.nan
        if texts[place]:
            listed = [code for child in tree.children[node] for code in tree.members.get(child, ())]
            odd = [*listed, -1, -2, -3] if place in introduced else list(range(len(texts[place])))
            trials: list[float] = list(odd)
            introduced.add(place)
        else:
            below, above, *trials = _edges(threshold, columns[place], number)
            trials += [below, above]
        rows.append(np.repeat(row[None], len(trials), axis=0))
        rows[-1][:, place] = trials
        for child, room in zip(tree.children[node], _divide(tree, node, rooms[place], below, above), strict=True):
            if (witness := room.witness(columns[place])) is not None:
                pending.append((child, [*rooms[:place], room, *rooms[place + 1 :]], row.copy()))
                pending[-1][2][place] = witness
    if inputs:
        pairs = zip((inputs.values[column].astype(np.float64) for column in tree.tested), columns, strict=True)
        given = np.array(
            [values if column.kind == "category" else number.nearest(values, column) for values, column in pairs],
            np.float64,
        )
        rows.insert(0, given.reshape(len(columns), inputs.rows).T)
    return Probes(tree, np.concatenate(rows), texts)


def _edges(threshold: float, column: Column, number: Number) -> list[float]:
    """The last value that passes, the first that fails, the one before the last, both extremes, and NaN."""
    below, negated, highest, lowest, missing = number.floor(
        np.array([threshold, -math.nextafter(threshold, math.inf), math.inf, -math.inf, math.nan]), column
    ).tolist()
    before = float(number.floor(np.array([math.nextafter(below, -math.inf)]), column)[0])
    return [below, -negated, before, highest, lowest, missing]


def _texts(column: Column) -> list[str | None]:
    if column.kind != "category":
        return []
    known = column.codes
    unknown = ["constructor", "never seen", *(text.swapcase() for text in column.categories[:1]), ""]
    return [*column.categories, *sorted(set(known) - set(column.categories)), *unknown, None]


def _divide(tree: Tree, node: int, room: _Room, below: float, above: float) -> list[_Room]:
    children, threshold = tree.children[node], float(tree.threshold[node])
    if math.isnan(threshold):
        listed = [frozenset(() if tree.fallback[child] else tree.members[child]) for child in children]
        rest = room.codes.difference(*listed)
        parts = [
            room._replace(codes=rest if tree.fallback[child] else room.codes & own)
            for child, own in zip(children, listed, strict=True)
        ]
    else:
        higher = room._replace(low=max(room.low, above)) if above > threshold else room._replace(low=1, high=0)
        parts = [
            room._replace(high=min(room.high, below)),
            higher,
        ]
    return [
        part._replace(missing=room.missing and tree.fallback[child])
        for child, part in zip(children, parts, strict=True)
    ]
