"""The scores of an ensemble for many rows. They are those of `Ensemble.scores_at`, bit for bit, but found faster."""

import math
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen._util.jit import inline, kernel, pick, worthwhile
from treegen._util.threads import ThreadPool, cores
from treegen.model.ensemble import Ensemble, Predictor
from treegen.model.ranked import RankedCategories, RankedEnsemble, rank_ensemble
from treegen.model.route import route

#: Rows go through all trees in blocks of at most so many, and so many bytes of ranks, which stay in the cache.
_BLOCK_ROWS = 1_024
_BLOCK_BYTES = 1 << 18
_FEWEST_BLOCK_ROWS = 64
#: A thread takes about so many cells at a time.
_TASK_CELLS = 1 << 18
#: With fewer rows, a sweep does not fill the processor's vectors.
_FEWEST_SWEPT_ROWS = 32
#: Below so many tests in all, starting threads costs more than it saves.
_THREADED_STEPS = 1_000_000


class _Inputs(NamedTuple):
    """The thresholds of all columns of numbers, each column's from its place in `starts`."""

    limits: Floats
    starts: Ints
    lowest_rank: int


class _Trees(NamedTuple):
    """The `nodes` and `values` of a `Sweep` or a `Walk`, with where each tree starts in both."""

    nodes: Array
    values: Floats
    node_starts: Ints
    value_starts: Ints
    first_score: Ints


class _Buffers(NamedTuple):
    """Room for one block: the planes, and for each row its leaf in a sweep, its node, and a place in a list of rows."""

    ranks: Array
    leaf: Array
    node: Array
    active: Array


class _Packed(NamedTuple):
    """What the kernels need of an ensemble. It has no reference to that, which would keep it in memory."""

    number_columns: list[int]
    categories: list[RankedCategories]
    rank_type: np.dtype
    n_planes: int
    inputs: _Inputs
    walk: _Trees
    sweep: _Trees | None


_packed = WeakKeyDictionary[Ensemble, _Packed]()


def predicted_outputs(predictor: Predictor, values: Sequence[Array], rows: int) -> Array:
    """The class position or the number for each row."""
    if isinstance(predictor, Ensemble):
        return predictor.outputs(ensemble_scores(predictor, values, rows))
    return predictor.output[route(predictor, values, rows)]


def ensemble_scores(ensemble: Ensemble, values: Sequence[Array], rows: int) -> Floats:
    """A row of scores for each row. `values` has an array for each column of the schema."""
    if not len(ensemble.tested):
        return ensemble.scores_at_roots(rows)
    if ensemble not in _packed:
        _packed[ensemble] = _pack(rank_ensemble(ensemble))
    packed = _packed[ensemble]
    steps = rows * len(ensemble.trees) * ensemble.depth
    is_compiled = worthwhile(steps)
    sweep = packed.sweep if is_compiled and rows >= _FEWEST_SWEPT_ROWS else None
    run = pick(_sweep_blocks if sweep else _walk_blocks)
    threads = cores() if is_compiled and steps > _THREADED_STEPS else 1

    block_rows = min(
        max(_BLOCK_BYTES // (packed.n_planes * packed.rank_type.itemsize), _FEWEST_BLOCK_ROWS), _BLOCK_ROWS
    )
    block_rows -= block_rows % _FEWEST_BLOCK_ROWS
    size = block_rows * max(min(_TASK_CELLS // packed.n_planes, rows // threads) // block_rows, 1)
    scores = np.empty((rows, ensemble.n_scores))
    scores[:] = ensemble.base

    def score_rows(start: int) -> None:
        part = slice(start, min(start + size, rows))
        numbers = np.empty((len(packed.number_columns), part.stop - start))
        for place, column in enumerate(packed.number_columns):
            numbers[place] = values[column][part]
        bits = np.concatenate(
            [np.empty((0, part.stop - start), packed.rank_type)]
            + [each.bits.take(values[each.column][part] + 1, axis=1) for each in packed.categories]
        )
        buffers = _Buffers(
            ranks=np.zeros((packed.n_planes, block_rows), packed.rank_type),
            leaf=np.empty(block_rows, np.uint8),
            node=np.empty(block_rows, np.uint32),
            active=np.empty(block_rows, np.uint32),
        )
        run(packed.inputs, sweep or packed.walk, numbers, bits, buffers, scores[part])

    with ThreadPool(threads) as pool:
        pool.run(score_rows, range(0, rows, size))
    scores /= ensemble.divisor
    return scores


def _pack(ranked: RankedEnsemble) -> _Packed:
    rank = ranked.rank_type
    first_score = np.array(ranked.ensemble.first_score)

    def records(fields: dict[str, Array]) -> Array:
        nodes = np.empty(len(fields["plane"]), np.dtype([(name, array.dtype) for name, array in fields.items()], True))
        for name, array in fields.items():
            nodes[name] = array
        return nodes

    walk = ranked.walk
    children = walk.children + np.repeat(walk.starts[:-1], np.diff(walk.starts))
    plane, mask, limit = walk.tests
    nodes = records({"child": children.astype("u4"), "plane": plane.astype("u4"), "mask": mask, "limit": limit})
    swept = None
    if ranked.suits_sweep:
        (plane, mask, limit), at_leaf, jump, leaf_values, test_starts, leaf_starts = ranked.sweep
        moves = {"at_leaf": at_leaf.astype("u1"), "jump": jump.astype("u1")}
        tests = records({"plane": plane.astype("u4"), "mask": mask, "limit": limit, **moves})
        swept = _Trees(tests, leaf_values, test_starts, leaf_starts, first_score)
    limits = [each.limits for each in ranked.numbers]
    return _Packed(
        number_columns=[each.column for each in ranked.numbers],
        categories=ranked.categories,
        rank_type=rank,
        n_planes=ranked.n_planes,
        inputs=_Inputs(np.concatenate([[], *limits]), np.cumsum([0, *map(len, limits)]), int(np.iinfo(rank).min)),
        walk=_Trees(nodes, walk.values, walk.starts, walk.starts, first_score),
        sweep=swept,
    )


@inline
def _rank_block(inputs: _Inputs, numbers: Floats, bits: Array, first: int, count: int, buffers: _Buffers) -> None:
    """Fill the planes for `count` rows from `first`. The rows take each step of the binary search together."""
    below = buffers.node
    for column in range(len(numbers)):
        values = numbers[column, first : first + count]
        limits = inputs.limits[inputs.starts[column] : inputs.starts[column + 1]]
        for row in range(count):
            below[row] = 0
        size = len(limits)
        while size > 1:
            half = size // 2
            middles = limits[half - 1 :]
            for row in range(count):
                below[row] += half * int(values[row] > middles[below[row]])
            size -= half
        for row in range(count):
            rank = inputs.lowest_rank + int(below[row]) + int(values[row] > limits[below[row]])
            buffers.ranks[2 * column, row] = rank
            buffers.ranks[2 * column + 1, row] = inputs.lowest_rank + len(limits) if math.isnan(values[row]) else rank
    for plane in range(len(bits)):
        source = bits[plane, first : first + count]
        target = buffers.ranks[2 * len(numbers) + plane]
        for row in range(count):
            target[row] = source[row]


@inline
def _add_values(values: Floats, leaves: Array, first_score: int, scores: Floats) -> None:
    """Add to each row of `scores` the row of `values` that is its leaf."""
    if values.shape[1] == 1:
        own = scores[:, first_score]
        for row in range(len(own)):
            own[row] += values[leaves[row], 0]
    else:
        for row in range(len(scores)):
            for score in range(values.shape[1]):
                scores[row, score] += values[leaves[row], score]


@kernel
def _sweep_blocks(
    inputs: _Inputs, trees: _Trees, numbers: Floats, bits: Array, buffers: _Buffers, scores: Floats
) -> None:
    """Make every test for every row of a block, in loops that are compiled to vector instructions."""
    leaf = buffers.leaf
    for first in range(0, len(scores), len(leaf)):
        count = min(len(leaf), len(scores) - first)
        _rank_block(inputs, numbers, bits, first, count, buffers)
        for tree in range(len(trees.first_score)):
            for row in range(count):
                leaf[row] = 0
            for node in range(trees.node_starts[tree], trees.node_starts[tree + 1]):
                test = trees.nodes[node]
                ranks = buffers.ranks[test["plane"]]
                mask = test["mask"]
                limit = test["limit"]
                at_leaf = test["at_leaf"]
                jump = test["jump"]
                for row in range(count):
                    leaf[row] += jump * ((leaf[row] == at_leaf) & ((ranks[row] & mask) > limit))
            values = trees.values[trees.value_starts[tree] :]
            _add_values(values, leaf, trees.first_score[tree], scores[first : first + count])


@kernel
def _walk_blocks(
    inputs: _Inputs, trees: _Trees, numbers: Floats, bits: Array, buffers: _Buffers, scores: Floats
) -> None:
    """Move the rows of a block down a tree in step, so that their memory reads overlap. Those that arrive drop out."""
    ranks, _, node, active = buffers
    for first in range(0, len(scores), len(node)):
        count = min(len(node), len(scores) - first)
        _rank_block(inputs, numbers, bits, first, count, buffers)
        for tree in range(len(trees.first_score)):
            for row in range(count):
                node[row] = trees.node_starts[tree]
                active[row] = row
            moving = count
            while moving:
                remaining = 0
                for i in range(moving):
                    row = active[i]
                    at = node[row]
                    test = trees.nodes[at]
                    node[row] = test["child"] + ((ranks[test["plane"], row] & test["mask"]) > test["limit"])
                    active[np.uint64(remaining)] = row
                    remaining += int(test["child"] != at)
                moving = remaining
            _add_values(trees.values, node, trees.first_score[tree], scores[first : first + count])
