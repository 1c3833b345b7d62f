"""Sends rows down a tree. This is the one place that says what a test does with a value."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen._util.jit import inline, kernel, pick, worthwhile
from treegen._util.threads import ThreadPool, cores
from treegen.data.column import MISSING
from treegen.data.table import Table
from treegen.model.tree import Tree

_BLOCK_CELLS = 1 << 17  # rows are copied side by side in blocks that stay in the cache
_FLIGHT = 256  # rows that descend in step, so that their memory reads overlap

_THREADED_STEPS = 200_000
_SCATTER = 0x9E3779B1

_STEP = np.dtype(
    [
        ("threshold", "f8"),
        ("lane", "i4"),
        ("second", "i4"),
        ("fallback", "i4"),
        ("begin", "i4"),
        ("mask", "i4"),
    ],
    align=True,
)


class _Map(NamedTuple):
    """A tree packed for descent. A category test owns a hash table of `codes` and their `targets`.

    That starts at `begin` and is at most half full. Its empty slots lead to the fallback.
    """

    steps: Array
    codes: Array
    targets: Array


_packed = WeakKeyDictionary[Tree, _Map]()


def route(tree: Tree, values: Sequence[Array], rows: int, jobs: int | None = None) -> Ints:
    """The leaf that each row reaches. `values` has an array for each column of the tree's schema."""
    leaves = np.zeros(rows, np.int64)
    tested = tree.tested
    if not len(tested):
        return leaves
    steps = rows * _usual_depth(tree)
    threads = (jobs or cores()) if worthwhile(2 * steps) and steps > _THREADED_STEPS else 1
    if (packed := _packed.get(tree)) is None:
        packed = _packed[tree] = _pack(tree, tested)
    run = pick(_descend)
    size = max(_FLIGHT, min(_BLOCK_CELLS // len(tested), -(-rows // threads)))

    def route_block(start: int) -> None:
        block = np.stack([values[column][start : start + size] for column in tested], dtype=np.float64)
        run(packed, block, leaves[start : start + size], np.empty(_FLIGHT, np.int64))

    with ThreadPool(threads) as pool:
        pool.run(route_block, range(0, rows, size))
    return leaves


def _usual_depth(tree: Tree) -> float:
    """How many tests the training rows passed on average. On a chain that is far more than the logarithm."""
    return float(tree.weight[1:].sum() / tree.weight[0]) if tree.weight[0] else tree.depth


def predict(tree: Tree, table: Table) -> Array:
    """The output for each row of a table."""
    return tree.output[route(tree, table.values, len(table))]


def descend(tree: Tree, block: Floats, nodes: Ints) -> Ints:
    """Move each row from its place in `nodes` to a leaf. `block` has a row for each column of the schema."""
    pick(_descend, len(nodes) * tree.depth)(
        _pack(tree, np.arange(len(block))), block, nodes, np.empty(_FLIGHT, np.int64)
    )
    return nodes


def _pack(tree: Tree, tested: Ints) -> _Map:
    steps = np.zeros(len(tree), _STEP)
    lane = np.full(len(tree.schema.columns) + 1, -1)
    lane[tested] = np.arange(len(tested))
    steps["threshold"], steps["lane"] = tree.threshold, lane[tree.column]
    later = np.flatnonzero(tree.is_leaf[:-1]) + 1
    steps["second"][tree.parent[later]] = later
    fallbacks = np.flatnonzero(tree.fallback)
    steps["fallback"][tree.parent[fallbacks]] = fallbacks

    listed = ~tree.fallback[tree.member_node]
    targets, codes = tree.member_node[listed], tree.member_code[listed]
    owners = tree.parent[targets]
    members = np.bincount(owners, minlength=len(tree))
    sizes = np.where(np.isnan(tree.threshold) & ~tree.is_leaf, 2 << np.frexp(members)[1].astype(np.int64), 0)
    steps["begin"], steps["mask"] = np.cumsum(sizes) - sizes, sizes - 1
    packed = _Map(steps, np.full(sizes.sum(), MISSING, np.int32), np.repeat(steps["fallback"], sizes))
    if len(codes):
        pick(_enter, 2 * len(codes))(packed, owners, codes, targets)
    return packed


@kernel
def _enter(tree: _Map, owners: Ints, codes: Ints, targets: Ints) -> None:
    for i in range(len(codes)):
        slot = _slot(tree, owners[i], codes[i])
        tree.codes[slot], tree.targets[slot] = codes[i], targets[i]


@inline
def _slot(tree: _Map, node: int, code: int) -> int:
    """Where a category is in a node's table, or else the empty slot at which the search for it ends."""
    begin, mask, place = int(tree.steps[node]["begin"]), int(tree.steps[node]["mask"]), code * _SCATTER >> 24
    while (tree.codes[begin + (place & mask)] != code) & (tree.codes[begin + (place & mask)] != MISSING):
        place += 1
    return begin + (place & mask)


@kernel
def _descend(tree: _Map, block: Floats, nodes: Ints, active: Ints) -> None:
    """Move each row of `block` from its place in `nodes` to its leaf."""
    for first in range(0, len(nodes), _FLIGHT):
        count = min(_FLIGHT, len(nodes) - first)
        for i in range(count):
            active[i] = first + i
        while count:
            remaining = 0
            for i in range(count):
                row = active[i]
                step = tree.steps[nodes[row]]
                if step["lane"] >= 0:
                    nodes[row] = _child(tree, nodes[row], block[step["lane"], row])
                    active[remaining] = row
                    remaining += 1
            count = remaining


@inline
def _child(tree: _Map, node: int, value: float) -> int:
    step = tree.steps[node]
    if value != value:  # noqa: PLR0124
        return int(step["fallback"])
    if step["threshold"] == step["threshold"]:
        return node + 1 + int(value > step["threshold"]) * (int(step["second"]) - node - 1)
    return int(tree.targets[_slot(tree, node, int(value))])
