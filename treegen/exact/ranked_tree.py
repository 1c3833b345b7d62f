"""Columns as small whole numbers, and the tree that a plan of tests on those stands for.

A level is a value's position among those of its column. The level after the last is that of missing values.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array, Bools, Floats, Ints
from treegen.data.column import Column
from treegen.data.schema import Schema
from treegen.grow.thresholds import thresholds_between
from treegen.model.decision import LargestShare, value_and_decision
from treegen.model.rounding import crossed_as_floats
from treegen.model.tree import LEAF, MOST_OTHERS, Tree, parents, require_room, sum_up


class Fork(NamedTuple):
    """A test: the levels that reach it, ascending, by branch. In an ordered column the lower ones are `first`."""

    column: int
    first: Sequence[int]
    second: Sequence[int]


class Leaf(NamedTuple):
    output: float
    weight: float


def levelled(column: Column, values: Array) -> tuple[Array, Ints]:
    """The column's distinct values, and the level of each of `values`."""
    if not column.is_ordered:
        return np.arange(len(column.categories)), np.where(values < 0, len(column.categories), values).astype(np.int64)
    distinct = np.unique(values[~np.isnan(values)])
    return distinct, np.searchsorted(distinct, values)


def bits_of(marked: Bools) -> int:
    """A set as the bits of a number."""
    return int.from_bytes(np.packbits(marked, bitorder="little").tobytes(), "little")


def marks_of(bits: int, length: int) -> Bools:
    packed = np.frombuffer(bits.to_bytes(length // 8 + 1, "little"), np.uint8)
    return np.unpackbits(packed, count=length, bitorder="little").view(np.bool_)


def members_of(bits: int) -> Iterator[int]:
    """The members of a set of bits, ascending."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def unions(groups: Sequence[int]) -> list[int]:
    """One side of every way to part `groups` in two: each union of some of them, but never with the last."""
    found = [0]
    for group in groups[:-1]:
        found += [earlier | group for earlier in found]
    return found[1:]


def tree_of(schema: Schema, distinct: Sequence[Array], nodes: Sequence[Fork | Leaf]) -> Tree:
    """The tree with these nodes in preorder. Where no missing value reaches a test, they take its heavier branch."""
    depths, pending = [], [0]
    for node in nodes:
        depths.append(pending.pop())
        pending += [depths[-1] + 1] * 2 * isinstance(node, Fork)
    parent = parents(np.array(depths))
    counts, output = _totals(schema, parent, nodes)
    weight, second = counts.sum(axis=1), {int(parent[child]): child for child in range(1, len(nodes))}

    fallback, (low, high) = np.zeros(len(nodes), np.bool_), np.full((2, len(nodes)), np.nan)
    threshold, pairs = np.full(len(nodes), np.nan), list[tuple[int, int]]()
    for place, fork in enumerate(nodes):
        if isinstance(fork, Leaf):
            continue
        values, children = distinct[fork.column], (place + 1, second[place])
        sides = [side[:-1] if side[-1] == len(values) else side for side in (fork.first, fork.second)]
        seen = [child for child, side in zip(children, fork[1:], strict=True) if side[-1] == len(values)]
        fallback[seen[0] if seen else max(children, key=weight.__getitem__)] = True
        if not schema.columns[fork.column].is_ordered:
            for child, side in zip(children, sides, strict=True):
                pairs += [(child, code) for code in side if len(side) <= MOST_OTHERS or not fallback[child]]
        elif sides[1]:
            low[place], high[place] = values[sides[0][-1]], values[sides[1][0]]
        else:
            threshold[place] = np.inf
    cuts = ~np.isnan(low)
    threshold[cuts] = thresholds_between(low[cuts], high[cuts])
    member_node, member_code = np.array(sorted(pairs), np.int64).reshape(-1, 2).T.copy()
    column = np.array([node.column if isinstance(node, Fork) else LEAF for node in nodes], np.int64)
    needs_double = crossed_as_floats(low, threshold, high)
    value, decision = value_and_decision(schema.task, counts, output)
    return Tree(
        schema,
        np.array(depths),
        column,
        threshold,
        fallback,
        member_node,
        member_code,
        needs_double,
        counts,
        value,
        decision,
    )


def _totals(schema: Schema, parent: Ints, nodes: Sequence[Fork | Leaf]) -> tuple[Floats, Array]:
    leaves = np.array([isinstance(node, Leaf) for node in nodes])
    outputs, weights = np.array([node if isinstance(node, Leaf) else (0, 0) for node in nodes], np.float64).T
    if schema.regression:
        shares = weights / weights.sum()
        total, share, moment = sum_up(parent, np.stack([weights, shares, shares * outputs], axis=1)).T
        return total[:, None].copy(), np.where(leaves, outputs, moment / np.where(share > 0, share, 1))
    require_room(len(nodes), len(schema.classes))
    counts = np.zeros((len(nodes), len(schema.classes)))
    counts[np.arange(len(nodes)), outputs.astype(np.int64)] = weights
    return sum_up(parent, counts), np.where(leaves, outputs.astype(np.int64), LargestShare().outputs(counts, parent))
