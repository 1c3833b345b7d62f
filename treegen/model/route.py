"""Sends rows down a tree. This is the one place that says what a test does with a value."""

import math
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

#: Rows are copied side by side in blocks of so many cells, which stay in the cache.
_BLOCK_CELLS = 1 << 17
#: So many rows descend in step, so that their memory reads overlap.
_BATCH_ROWS = 256
#: Below so many tests in all, starting threads costs more than it saves.
_THREADED_STEPS = 200_000
#: The multiplier of Knuth's multiplicative hash.
_HASH_MULTIPLIER = 0x9E3779B1

#: A node. It tests the row `input` of a block, which is -1 at a leaf. Its first child follows it. `begin` and `mask`
#: are the start and the size less one of its hash table.
_PACKED_NODE = np.dtype(
    [("threshold", "f8"), ("input", "i4"), ("second", "i4"), ("fallback", "i4"), ("begin", "i4"), ("mask", "i4")],
    align=True,
)


class _PackedTree(NamedTuple):
    """A tree packed for descent. A category test owns a hash table of `codes` and their `targets`.

    That starts at `begin` and is at most half full. Its empty slots lead to the fallback.
    """

    nodes: Array
    codes: Array
    targets: Array


_packed_trees = WeakKeyDictionary[Tree, _PackedTree]()


def route(tree: Tree, values: Sequence[Array], rows: int, jobs: int | None = None) -> Ints:
    """The leaf that each row reaches. `values` has an array for each column of the tree's schema."""
    leaves = np.zeros(rows, np.int64)
    tested = tree.tested
    if not len(tested):
        return leaves
    steps = rows * _mean_depth(tree)
    threads = (jobs or cores()) if worthwhile(2 * steps) and steps > _THREADED_STEPS else 1
    packed = _packed_trees.get(tree)
    if packed is None:
        packed = _packed_trees[tree] = _pack(tree, tested)
    run = pick(_descend)
    size = max(_BATCH_ROWS, min(_BLOCK_CELLS // len(tested), math.ceil(rows / threads)))

    def route_block(start: int) -> None:
        block = np.stack([values[column][start : start + size] for column in tested], dtype=np.float64)
        run(packed, block, leaves[start : start + size], np.empty(_BATCH_ROWS, np.int64))

    with ThreadPool(threads) as pool:
        pool.run(route_block, range(0, rows, size))
    return leaves


def _mean_depth(tree: Tree) -> float:
    """How many tests the training rows passed on average. On a chain that is far more than the logarithm."""
    return float(tree.weight[1:].sum() / tree.weight[0]) if tree.weight[0] else tree.depth


def predict(tree: Tree, table: Table) -> Array:
    """The output for each row of a table."""
    return tree.output[route(tree, table.values, len(table))]


def descend(tree: Tree, block: Floats, nodes: Ints) -> Ints:
    """Move each row from its place in `nodes` to a leaf. `block` has a row for each column of the schema."""
    run = pick(_descend, len(nodes) * tree.depth)
    run(_pack(tree, np.arange(len(block))), block, nodes, np.empty(_BATCH_ROWS, np.int64))
    return nodes


def _pack(tree: Tree, block_columns: Ints) -> _PackedTree:
    """The tree for blocks that hold these columns of its schema."""
    nodes = np.zeros(len(tree), _PACKED_NODE)
    input_of_column = np.full(len(tree.schema.columns) + 1, -1)  # the last entry is that of `LEAF`
    input_of_column[block_columns] = np.arange(len(block_columns))
    nodes["threshold"] = tree.threshold
    nodes["input"] = input_of_column[tree.column]
    later_children = np.flatnonzero(tree.is_leaf[:-1]) + 1
    nodes["second"][tree.parent[later_children]] = later_children
    fallbacks = np.flatnonzero(tree.fallback)
    nodes["fallback"][tree.parent[fallbacks]] = fallbacks

    listed = ~tree.fallback[tree.member_node]
    targets = tree.member_node[listed]
    codes = tree.member_code[listed]
    owners = tree.parent[targets]
    bit_lengths = np.frexp(np.bincount(owners, minlength=len(tree)))[1].astype(np.int64)
    table_sizes = np.where(np.isnan(tree.threshold) & ~tree.is_leaf, 2 << bit_lengths, 0)
    nodes["begin"] = np.cumsum(table_sizes) - table_sizes
    nodes["mask"] = table_sizes - 1
    empty_codes = np.full(table_sizes.sum(), MISSING, np.int32)
    packed = _PackedTree(nodes, empty_codes, np.repeat(nodes["fallback"], table_sizes))
    if len(codes):
        pick(_insert, 2 * len(codes))(packed, owners, codes, targets)
    return packed


@kernel
def _insert(tree: _PackedTree, owners: Ints, codes: Ints, targets: Ints) -> None:
    """Enter each code, with the child that it leads to, in the hash table of its owner."""
    for i in range(len(codes)):
        slot = _slot(tree, owners[i], codes[i])
        tree.codes[slot] = codes[i]
        tree.targets[slot] = targets[i]


@inline
def _slot(tree: _PackedTree, node: int, code: int) -> int:
    """Where a category is in a node's table, or else the empty slot at which linear probing for it ends."""
    begin = int(tree.nodes[node]["begin"])
    mask = int(tree.nodes[node]["mask"])
    place = code * _HASH_MULTIPLIER >> 24
    while (tree.codes[begin + (place & mask)] != code) & (tree.codes[begin + (place & mask)] != MISSING):
        place += 1
    return begin + (place & mask)


@kernel
def _descend(tree: _PackedTree, block: Floats, nodes: Ints, active: Ints) -> None:
    """Move each row of `block` from its place in `nodes` to its leaf. `active` lists the rows that still move."""
    for first in range(0, len(nodes), _BATCH_ROWS):
        count = min(_BATCH_ROWS, len(nodes) - first)
        for i in range(count):
            active[i] = first + i
        while count:
            remaining = 0
            for i in range(count):
                row = active[i]
                test = tree.nodes[nodes[row]]
                if test["input"] >= 0:
                    nodes[row] = _child(tree, nodes[row], block[test["input"], row])
                    active[remaining] = row
                    remaining += 1
            count = remaining


@inline
def _child(tree: _PackedTree, node: int, value: float) -> int:
    """The child that a value goes to."""
    test = tree.nodes[node]
    if math.isnan(value):
        return int(test["fallback"])
    if math.isnan(test["threshold"]):
        return int(tree.targets[_slot(tree, node, int(value))])
    # Multiplying by the comparison leaves no jump to mispredict.
    return node + 1 + int(value > test["threshold"]) * (int(test["second"]) - node - 1)
