"""Sends rows down a tree. This is the one place that says what a test does with a value."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from treegen.arrays import Array, Floats, Ints
from treegen.jit import inline, kernel, pick, worthwhile
from treegen.table.table import Table
from treegen.tree.tree import Tree
from treegen.work import Crew, cores

_BLOCK_CELLS = 1 << 19  # rows are copied side by side in blocks that stay in the cache
_FLIGHT = 256  # rows that descend in step, so that their memory reads overlap

_STEP = np.dtype(
    [
        ("threshold", "f8"),
        ("lane", "i4"),
        ("second", "i4"),
        ("fallback", "i4"),
        ("begin", "i4"),
        ("end", "i4"),
    ],
    align=True,
)


class _Map(NamedTuple):
    """A tree packed for descent. A category test owns `codes[begin:end]`, sorted, and their `targets`."""

    steps: Array
    codes: Ints
    targets: Ints


_packed = WeakKeyDictionary[Tree, _Map]()


def route(tree: Tree, values: Sequence[Array], rows: int, jobs: int | None = None) -> Ints:
    """The leaf that each row reaches. `values` has an array for each column of the tree's schema."""
    leaves = np.zeros(rows, np.int64)
    tested = tree.tested
    if not len(tested):
        return leaves
    fast = worthwhile(2 * rows * _usual_depth(tree))
    if (packed := _packed.get(tree)) is None:
        packed = _packed[tree] = _pack(tree, tested)
    run = pick(_descend)
    size = max(_FLIGHT, _BLOCK_CELLS // len(tested))

    def route_block(start: int) -> None:
        block = np.stack([values[column][start : start + size] for column in tested], dtype=np.float64)
        run(packed, block, leaves[start : start + size], np.empty(_FLIGHT, np.int64))

    with Crew((jobs or cores()) if fast and rows > size else 1) as crew:
        crew.run(route_block, range(0, rows, size))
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
    order = np.lexsort((codes, owners))
    sizes = np.bincount(owners, minlength=len(tree))
    steps["end"] = np.cumsum(sizes)
    steps["begin"] = steps["end"] - sizes
    return _Map(steps, codes[order], targets[order])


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
    low, high = int(step["begin"]), int(step["end"])
    while low < high:
        middle = (low + high) >> 1
        if tree.codes[middle] < value:
            low = middle + 1
        else:
            high = middle
    return int(tree.targets[low] if low < step["end"] and tree.codes[low] == value else step["fallback"])
