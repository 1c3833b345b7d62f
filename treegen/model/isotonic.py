"""Isotonic regression on a partial order: the nearest values, in weighted squared distance, that keep the order.

A block of values is cut in two at its mean. The part that belongs above is the closed set with the most excess over
that mean, which a maximum flow finds (Picard, 1976; Maxwell and Muckstadt, 1985). A block that no cut improves gets its
mean. All blocks are cut together, round by round.
"""

from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Bools, Floats, Ints
from treegen._util.jit import helper, kernel, pick

#: The excesses of a block are whole numbers whose sizes add up to about this, so that flows are exact.
_FLOW_UNITS = 2.0**40
#: No value has a smaller share of the largest weight.
_LEAST_WEIGHT = 1e-30
#: About how often a flow reads each pair, for deciding whether to compile.
_READS_PER_PAIR = 20


class _Network(NamedTuple):
    """Each pair is two arcs: upwards without a limit, and back down as far as it has a `flow`.

    `arcs` has those of each value from its place in `starts`. An arc below the number of pairs leads upwards, and
    `heads` says where each ends. `level`, `next_arc` and `path` are room for the search.
    """

    starts: Ints
    arcs: Ints
    heads: Ints
    flow: Ints
    excess: Ints
    level: Ints
    next_arc: Ints
    path: Ints


def isotonic(values: Floats, weights: Floats, lower: Ints, upper: Ints) -> Floats:
    """The result is no higher at each of `lower` than at its partner in `upper`, whatever the rounding."""
    weights = np.maximum(weights / (weights.max() or 1), _LEAST_WEIGHT)
    low = np.full(len(values), -np.inf)
    high = np.full(len(values), np.inf)
    block = np.zeros(len(values), np.int64)
    while True:
        is_broken = np.bincount(block[lower], values[lower] > values[upper], len(values)) > 0
        open_pairs = is_broken[block[lower]]
        lower = lower[open_pairs]
        upper = upper[open_pairs]
        if not len(lower):
            return np.clip(values, low, high)

        is_open = np.bincount(np.concatenate([lower, upper]), minlength=len(values)) > 0
        own_weights = weights * is_open
        totals = np.bincount(block, own_weights)
        mean = (np.bincount(block, own_weights * values) / np.where(totals > 0, totals, 1))[block]
        excess = own_weights * (values - mean)
        size = np.bincount(block, np.abs(excess))[block]
        # Taking 1 off each keeps a cut that gains nothing from being made.
        units = np.floor(excess / np.where(size > 0, size, 1) * _FLOW_UNITS).astype(np.int64) - 1
        is_above = _best_closed_set(units, lower, upper)

        cut = np.clip(mean, low, high)
        is_cut = np.bincount(block, is_above) * np.bincount(block, is_open & ~is_above) > 0
        is_pooled = is_open & ~is_cut[block]
        low = np.where(is_above | is_pooled, cut, low)
        high = np.where((is_open & ~is_above) | is_pooled, cut, high)
        block = np.unique(2 * block + is_above, return_inverse=True)[1]
        within = (block[lower] == block[upper]) & ~is_pooled[lower]
        lower = lower[within]
        upper = upper[within]


def _best_closed_set(excess: Ints, lower: Ints, upper: Ints) -> Bools:
    """The smallest set with the most excess, among those that have the upper value of each pair with its lower one."""
    tails = np.concatenate([lower, upper])
    size = len(excess)
    network = _Network(
        starts=np.append(0, np.cumsum(np.bincount(tails, minlength=size))),
        arcs=np.argsort(tails, kind="stable"),
        heads=np.concatenate([upper, lower]),
        flow=np.zeros(len(lower), np.int64),
        excess=excess,
        level=np.zeros(size, np.int64),
        next_arc=np.zeros(size, np.int64),
        path=np.zeros(size, np.int64),
    )
    pick(_maximum_flow, _READS_PER_PAIR * len(lower))(network)
    return network.level >= 0


@kernel
def _maximum_flow(network: _Network) -> None:
    """Move excess to the values that lack some (Dinic, 1970). What is then left reaches those with a `level`."""
    while _find_levels(network):
        for source in range(len(network.excess)):
            while network.excess[source] > 0 and _augment(network, source):
                pass


@helper
def _find_levels(network: _Network) -> bool:
    """The distance of each value from any excess, or -1. Returns whether one that lacks some can be reached."""
    queue = network.path
    end = 0
    for node in range(len(network.excess)):
        network.next_arc[node] = network.starts[node]
        network.level[node] = -1
        if network.excess[node] > 0:
            network.level[node] = 0
            queue[end] = node
            end += 1
    found = False
    start = 0
    while start < end:
        node = queue[start]
        start += 1
        if network.excess[node] < 0:
            found = True
        for arc in network.arcs[network.starts[node] : network.starts[node + 1]]:
            head = network.heads[arc]
            if network.level[head] < 0 and _has_room(network, arc):
                network.level[head] = network.level[node] + 1
                queue[end] = head
                end += 1
    return found


@helper
def _has_room(network: _Network, arc: int) -> bool:
    return bool(arc < len(network.flow) or network.flow[arc - len(network.flow)] > 0)


@helper
def _augment(network: _Network, source: int) -> bool:
    """Send what fits along one path of rising levels, if there is one. `next_arc` skips the arcs that lead nowhere."""
    path = network.path
    path[0] = source
    depth = 0
    while network.excess[path[depth]] >= 0:
        node = path[depth]
        if network.next_arc[node] == network.starts[node + 1]:
            if depth == 0:
                return False
            depth -= 1
            network.next_arc[path[depth]] += 1
            continue
        arc = network.arcs[network.next_arc[node]]
        if network.level[network.heads[arc]] == depth + 1 and _has_room(network, arc):
            depth += 1
            path[depth] = network.heads[arc]
        else:
            network.next_arc[node] += 1

    pairs = len(network.flow)
    amount = min(network.excess[source], -network.excess[path[depth]])
    for node in path[:depth]:
        arc = network.arcs[network.next_arc[node]]
        if arc >= pairs:
            amount = min(amount, network.flow[arc - pairs])
    for node in path[:depth]:
        arc = network.arcs[network.next_arc[node]]
        network.flow[arc % pairs] += amount if arc < pairs else -amount
    network.excess[source] -= amount
    network.excess[path[depth]] += amount
    return True
