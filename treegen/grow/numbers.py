"""The best threshold of a number column.

A sweep moves rows from the right branch to the left in order of value, and scores each *cut* between two values. Where
a node has missing values there are two sweeps: with those rows on the right, and on the left. The last cut of the first
leaves only them on the right, and so asks whether there is a value at all. Any other cut must not go against
the column's `direction`.
"""

from treegen._util.arrays import Floats, Ints
from treegen._util.jit import helper, inline
from treegen.grow.criteria import (
    ENTROPY,
    GINI,
    NO_GAIN,
    Criterion,
    NodeStats,
    beats,
    clear,
    contribution,
    gain_floor,
    goes_against,
    split_gain,
)
from treegen.grow.histogram import Histogram, add_bin
from treegen.grow.sorted_index import rank_of
from treegen.grow.splits import LEFT, RIGHT, UNSEEN, Split, better_threshold, no_split, two_way

#: The share by which a screen lowers the gain that it looks for, to allow for its own rounding.
_GAIN_SLACK = 1e-7
#: The share by which a running sum of squares is raised, since nearly as much is then subtracted from it.
_SQUARES_SLACK = 1e-11


@inline
def threshold_in_histogram(
    criterion: Criterion, node: NodeStats, histogram: Histogram, n_bins: int, n_known: int, direction: int, left: Floats
) -> Split:
    """The best threshold of a coded column. The first `n_known` bins are not missing. `left` is a buffer for sums."""
    has_missing = n_known < n_bins
    best = no_split()
    for sweep in range(2 if has_missing else 1):
        missing_left = sweep == 1
        clear(left)
        left_weight = add_bin(histogram, n_known, left, 1.0) if missing_left else 0.0
        n_cuts = n_known - 1 if missing_left else n_bins - 1
        found = no_split()
        for bin in range(n_cuts):
            left_weight += add_bin(histogram, bin, left, 1.0)
            if direction and bin < n_known - 1 and goes_against(node, left, left_weight, direction):
                continue
            gain = split_gain(criterion, node, left, left_weight)
            if beats(node, gain, found.gain):
                missing_branch = _missing_branch(has_missing, missing_left)
                found = two_way(node, gain, histogram.rank[bin], missing_branch, left_weight)
        best = better_threshold(node, found, best) if missing_left else found
    return best


@helper
def threshold_in_index(
    criterion: Criterion,
    node: NodeStats,
    entries: Ints,
    missing_rank: int,
    direction: int,
    gain_to_beat: float,
    left: Floats,
    scale: Floats,
) -> Split:
    """The best threshold among a node's sorted entries. Tests clearly worse than `gain_to_beat` may be passed over.

    A *screen* skips ahead to the next cut that could matter, and `split_gain` scores that from exact sums. So rounding
    in the screens never decides anything. `left` and `scale` are buffers with a place for each slot.
    """
    n_known = len(entries)
    while n_known and rank_of(entries[n_known - 1]) == missing_rank:
        n_known -= 1
    has_missing = n_known < len(entries)
    for slot in range(len(scale)):
        scale[slot] = node.weight / node.sums[slot] if criterion.measure == ENTROPY else 1.0
    best = no_split()
    for sweep in range(2 if has_missing else 1):
        missing_left = sweep == 1
        clear(left)
        weight = _add_rows(criterion, node, entries[n_known:], left) if missing_left else 0.0
        # One missing entry at the end gives the cut between the known values and the missing ones.
        swept = entries[: n_known if missing_left else n_known + 1]
        found = no_split()
        cut = 0
        while True:
            needed = gain_floor(node, max(gain_to_beat, best.gain, found.gain)) * (1 - _GAIN_SLACK) / node.weight
            if len(left) <= 2:
                cut, weight = _screen_one_sum(criterion, node, swept, cut, left, weight, needed)
            else:
                cut, weight = _screen_many_sums(criterion, node, swept, cut, left, weight, needed, scale)
            if cut >= len(swept):
                break
            if direction and cut < n_known and goes_against(node, left, weight, direction):
                continue
            gain = split_gain(criterion, node, left, weight)
            if gain != NO_GAIN and beats(node, gain, found.gain):
                missing_branch = _missing_branch(has_missing, missing_left)
                found = two_way(node, gain, rank_of(swept[cut - 1]), missing_branch, weight)
        best = better_threshold(node, found, best) if missing_left else found
    return best


@inline
def _missing_branch(has_missing: bool, missing_left: bool) -> int:
    if not has_missing:
        return UNSEEN
    return LEFT if missing_left else RIGHT


@inline
def _add_rows(criterion: Criterion, node: NodeStats, entries: Ints, sums: Floats) -> float:
    """Add rows to `sums`, and return their weight."""
    weight = 0.0
    for entry in entries:
        slot, amount, row_weight = contribution(criterion, node, entry)
        sums[slot] += amount
        weight += row_weight
    return weight


@inline
def _screen_one_sum(
    criterion: Criterion, node: NodeStats, entries: Ints, cut: int, left: Floats, weight: float, needed: float
) -> tuple[int, float]:
    """Move rows to the `left` up to the next cut whose gain may reach `needed` times the node's weight.

    Returns that cut, or the number of entries if there is none, and the `weight` that is then on the left.

    With two classes or a number as the target, one running sum determines the gain. If it is d away from its expected
    value, the gain is d² W / (W_left W_right) times a constant. For entropy that is chi-squared, an upper bound.
    """
    last_slot = len(left) - 1
    rate = node.sums[last_slot] / node.weight
    if criterion.measure == GINI:
        needed *= 0.5
    elif criterion.measure == ENTROPY:
        needed *= rate * (1 - rate)
    total = left[last_slot]
    rest = entries[cut:]
    for i in range(len(rest) - 1):
        slot, amount, row_weight = contribution(criterion, node, rest[i])
        total += amount * (slot == last_slot)  # a product, since a branch on the class would be mispredicted
        weight += row_weight
        excess = total - weight * rate
        if excess * excess >= needed * weight * (node.weight - weight) and rank_of(rest[i]) != rank_of(rest[i + 1]):
            left[0] = weight - total
            left[last_slot] = total  # with only one slot, this replaces the line above
            return cut + i + 1, weight
    return len(entries), weight


@inline
def _screen_many_sums(
    criterion: Criterion,
    node: NodeStats,
    entries: Ints,
    cut: int,
    left: Floats,
    weight: float,
    needed: float,
    scale: Floats,
) -> tuple[int, float]:
    """`_screen_one_sum` for any number of classes: d² is the scaled squared distance of `left` from its expected value.

    That distance is `squares - 2 s cross + s² whole` for a share s of the node, and each part changes in O(1) a row.
    """
    squares = 0.0
    cross = 0.0
    whole = 0.0
    for slot in range(len(left)):
        squares += scale[slot] * left[slot] * left[slot]
        cross += scale[slot] * left[slot] * node.sums[slot]
        whole += scale[slot] * node.sums[slot] * node.sums[slot]
    rest = entries[cut:]
    per_weight = 1 / node.weight
    for i in range(len(rest) - 1):
        slot, amount, row_weight = contribution(criterion, node, rest[i])
        squares += scale[slot] * amount * (2 * left[slot] + amount)
        cross += scale[slot] * amount * node.sums[slot]
        left[slot] += amount
        weight += row_weight
        share = weight * per_weight
        distance = squares * (1 + _SQUARES_SLACK) + share * (share * whole - 2 * cross)
        if distance >= needed * weight * (node.weight - weight) and rank_of(rest[i]) != rank_of(rest[i + 1]):
            return cut + i + 1, weight
    return len(entries), weight
