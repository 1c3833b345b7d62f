"""Grows one tree on the gradients of a sample of rows, best test first, from histograms (Ke et al., LightGBM, 2017).

A gain is the second-order decrease in loss (Chen and Guestrin, XGBoost, 2016), less a penalty for each bit of flash.
A test that an earlier tree has is cheaper than a new one, and a leaf of several classes pays for each that it serves.

A *statistic* is a row of the summed gradients of all scores, and then their second derivatives.
"""

from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array, Bools, Floats, Ints
from treegen._util.jit import helper, inline
from treegen.optimize.boosting.bins import Bins

#: A node. A leaf has `column` -1. A test sends to the node `child` the bins up to `bin` or, of categories, just that
#: one, and the others to the node after it. `missing_first` says where missing values go.
NODE = np.dtype([("column", "i4"), ("bin", "i4"), ("child", "i4"), ("missing_first", "i4")])

#: A leaf while its tree grows: its node, its depth, its range of the sample, and its best test with the gain of that.
LEAF = np.dtype(
    [(name, "i8") for name in ("node", "depth", "start", "end", "column", "bin", "missing_first")] + [("gain", "f8")]
)


class GrowthParams(NamedTuple):
    """`l2` is the ridge penalty on a leaf's value, and `least_hessian` what each side of a test must have.

    A node tries a new threshold with the probability `threshold_share`. The bits are those of a test with its leaf,
    of a test that no tree has yet, and of one class's value in a leaf of several.
    """

    most_leaves: int
    most_depth: int
    min_leaf: float
    l2: float
    least_hessian: float
    threshold_share: float
    test_bits: float
    new_number_bits: float
    new_category_bits: float
    entry_bits: float


class GrowthBuffers(NamedTuple):
    """`rows` is the sample, and `statistics` has that of each row of the table. `columns` are those to search.

    `is_used` marks the tests that some tree has, by bin and by `missing_first`. `random` is the generator's state.
    """

    rows: Array
    spare_rows: Array
    statistics: Array
    columns: Array
    leaves: Array
    histograms: Floats
    totals: Floats
    first_side: Floats
    is_used: Bools
    random: Ints


@inline
def draw(random: Ints) -> float:
    """A number from 0 up to 1, by the Park-Miller generator, which Python and Numba work out alike."""
    random[0] = random[0] * 48_271 % 2_147_483_647
    return float(random[0]) / 2_147_483_647


@helper
def grow_tree(
    bins: Bins,
    weights: Floats,
    params: GrowthParams,
    buffers: GrowthBuffers,
    n_rows: int,
    n_columns: int,
    penalty: float,
    nodes: Array,
) -> tuple[int, float]:
    """Write a tree to `nodes`, the root first. Returns the number of its leaves, and the bits of its new tests.

    `penalty` is that of a bit. The root takes its best test whatever that costs.
    """
    leaves = buffers.leaves
    columns = buffers.columns[:n_columns]
    root = leaves[0]
    root["node"] = root["depth"] = root["start"] = 0
    root["end"] = n_rows
    nodes[0]["column"] = -1
    _fill_histogram(bins, buffers, columns, 0)
    _find_test(bins, params, buffers, columns, 0, penalty)
    n_leaves = 1
    new_bits = 0.0
    while n_leaves < params.most_leaves:
        best = 0
        for place in range(n_leaves):
            if leaves[place]["gain"] > leaves[best]["gain"]:
                best = place
        leaf = leaves[best]
        if leaf["gain"] <= (0 if n_leaves > 1 else -np.inf):
            break
        node = nodes[2 * n_leaves]  # free until the test is accepted
        node["column"] = leaf["column"]
        node["bin"] = leaf["bin"]
        node["missing_first"] = leaf["missing_first"]
        node["child"] = 2 * n_leaves - 1
        middle = _partition(bins, buffers, node, leaf["start"], leaf["end"])
        if not _are_heavy_enough(weights, buffers.rows, leaf["start"], middle, leaf["end"], params.min_leaf):
            leaf["gain"] = -np.inf
            continue
        nodes[leaf["node"]] = node
        nodes[2 * n_leaves - 1]["column"] = nodes[2 * n_leaves]["column"] = -1
        test = bins.first[leaf["column"]] + leaf["bin"]
        if not buffers.is_used[test, leaf["missing_first"]]:
            buffers.is_used[test, leaf["missing_first"]] = True
            new_bits += params.new_category_bits if bins.is_category[leaf["column"]] else params.new_number_bits
        _split_leaf(bins, buffers, columns, best, n_leaves, middle)
        _find_test(bins, params, buffers, columns, best, penalty)
        _find_test(bins, params, buffers, columns, n_leaves, penalty)
        n_leaves += 1
    return n_leaves, new_bits


@inline
def second_cells(bins: Bins, node: Array) -> tuple[np.uint8, np.uint8]:
    """The cells that take a test's second child: all from the first of these up, except the second."""
    column = node["column"]
    missing = bins.first[column + 1] - bins.first[column] - 1
    lowest = 0 if bins.is_category[column] else node["bin"] + 1
    return np.uint8(lowest), np.uint8(missing if node["missing_first"] else node["bin"])


@helper
def _partition(bins: Bins, buffers: GrowthBuffers, node: Array, start: int, end: int) -> int:
    """Put the rows of the first child first, each side in its order, and return where the second starts."""
    rows = buffers.rows
    cells = bins.by_column[node["column"]]
    lowest, excepted = second_cells(bins, node)
    middle = start
    seconds = 0
    for place in range(start, end):
        row = rows[np.uint64(place)]
        is_second = int((cells[row] >= lowest) & (cells[row] != excepted))
        rows[np.uint64(middle)] = row
        buffers.spare_rows[np.uint64(seconds)] = row
        middle += 1 - is_second
        seconds += is_second
    for place in range(seconds):
        rows[middle + place] = buffers.spare_rows[place]
    return middle


@helper
def _are_heavy_enough(weights: Floats, rows: Array, start: int, middle: int, end: int, least: float) -> bool:
    """Whether both sides have rows, and those of the sample alone weigh at `least` so much."""
    for side in (rows[start:middle], rows[middle:end]):
        weight = 0.0
        for row in side:
            weight += weights[row]
            if weight >= least:
                break
        if weight < least or not len(side):
            return False
    return True


@helper
def _split_leaf(bins: Bins, buffers: GrowthBuffers, columns: Array, place: int, new_place: int, middle: int) -> None:
    """The larger child takes its parent's place. Its histogram is the parent's less that of the smaller."""
    larger = buffers.leaves[place]
    smaller = buffers.leaves[new_place]
    smaller["depth"] = larger["depth"] = larger["depth"] + 1
    smaller["start"] = larger["start"]
    smaller["end"] = larger["end"]
    first_child = 2 * new_place - 1
    if middle - larger["start"] < larger["end"] - middle:
        smaller["end"] = larger["start"] = middle
        smaller["node"] = first_child
        larger["node"] = first_child + 1
    else:
        larger["end"] = smaller["start"] = middle
        larger["node"] = first_child
        smaller["node"] = first_child + 1
    _fill_histogram(bins, buffers, columns, new_place)
    width = buffers.totals.shape[1]
    for column in columns:
        cells = slice(bins.first[column] * width, bins.first[column + 1] * width)
        whole = buffers.histograms[place, cells]
        part = buffers.histograms[new_place, cells]
        for i in range(len(whole)):
            whole[i] -= part[i]
    for i in range(width):
        buffers.totals[place, i] -= buffers.totals[new_place, i]


@helper
def _fill_histogram(bins: Bins, buffers: GrowthBuffers, columns: Array, place: int) -> None:
    """The statistic of each bin of these columns, and of all rows, for the leaf at this place."""
    histogram = buffers.histograms[place]
    totals = buffers.totals[place]
    width = len(totals)
    for column in columns:
        own = histogram[bins.first[column] * width : bins.first[column + 1] * width]
        for i in range(len(own)):
            own[i] = 0
    for i in range(width):
        totals[i] = 0
    leaf = buffers.leaves[place]
    for row in buffers.rows[leaf["start"] : leaf["end"]]:
        statistic = buffers.statistics[row]
        cells = bins.cells[row]
        for i in range(width):
            totals[i] += statistic[i]
        if width == 2:
            gradient = statistic[0]
            hessian = statistic[1]
            for column in columns:
                at = np.uint64(2 * (bins.first[column] + int(cells[column])))
                histogram[at] += gradient
                histogram[at + np.uint64(1)] += hessian
        else:
            for column in columns:
                own = histogram[(bins.first[column] + int(cells[column])) * width :]
                for i in range(width):
                    own[i] += statistic[i]


@helper
def _find_test(
    bins: Bins, params: GrowthParams, buffers: GrowthBuffers, columns: Array, place: int, penalty: float
) -> None:
    """Record the best test of the leaf at this place. Its gain is minus infinity if it has none.

    A column of numbers has no threshold above its last bin.
    """
    leaf = buffers.leaves[place]
    leaf["gain"] = -np.inf
    if leaf["depth"] >= params.most_depth or leaf["end"] - leaf["start"] < 2:
        return
    totals = buffers.totals[place]
    side = buffers.first_side
    width = len(totals)
    entry_penalty = penalty * params.entry_bits
    for i in range(width):
        side[i] = 0
    least = _worth(params, totals, side, entry_penalty, 0.0) + penalty * params.test_bits

    for column in columns:
        histogram = buffers.histograms[place, bins.first[column] * width : bins.first[column + 1] * width]
        n_known = len(histogram) // width - 1
        is_category = bins.is_category[column]
        direction = bins.directions[column]
        new_penalty = penalty * (params.new_category_bits if is_category else params.new_number_bits)
        for missing_first in range(2 if bins.has_missing[column] and not is_category else 1):
            for i in range(width):
                side[i] = histogram[n_known * width + i] * missing_first
            for bin in range(n_known if is_category else n_known - 1):
                own = histogram[bin * width :]
                kept = 0.0 if is_category else 1.0
                for i in range(width):
                    side[i] = kept * side[i] + own[i]
                is_used = buffers.is_used[bins.first[column] + bin, missing_first]
                if not (is_used or is_category or n_known < 4 or draw(buffers.random) < params.threshold_share):
                    continue
                if direction and direction * _rise(params, totals, side) < 0:
                    continue
                worth = _worth(params, totals, side, entry_penalty, params.least_hessian)
                gain = worth - least - (0.0 if is_used else new_penalty)
                if gain > leaf["gain"]:
                    leaf["gain"] = gain
                    leaf["column"] = column
                    leaf["bin"] = bin
                    leaf["missing_first"] = missing_first


@inline
def _rise(params: GrowthParams, totals: Floats, side: Floats) -> float:
    """Of one score, how much higher the best value of the rest is than that of a `side`."""
    return float(side[0] / (side[1] + params.l2) - (totals[0] - side[0]) / (totals[1] - side[1] + params.l2))


@inline
def _worth(params: GrowthParams, totals: Floats, side: Floats, entry_penalty: float, least_hessian: float) -> float:
    """What the best values of a `side` and of the rest take off the loss, counting only those that pay their way."""
    n_scores = len(totals) // 2
    worth = 0.0
    hessian = 0.0
    other_hessian = 0.0
    for score in range(n_scores):
        gradient = side[score]
        own = side[n_scores + score]
        other_gradient = totals[score] - gradient
        other = totals[n_scores + score] - own
        worth += max(gradient * gradient / (own + params.l2) - entry_penalty, 0.0)
        worth += max(other_gradient * other_gradient / (other + params.l2) - entry_penalty, 0.0)
        hessian += own
        other_hessian += other
    return worth if min(hessian, other_hessian) >= least_hessian else -np.inf
