"""The best test of a category column: `x in S`, or a branch for each category.

Each function takes a histogram of `n_bins` bins, of which the first `n_known` are categories and one more may be the
missing values. The best assignment of bins to branches is left in `histogram.branch`. `left` is a buffer for sums.
"""

from treegen._util.arrays import Floats
from treegen._util.jit import helper, inline
from treegen.grow.criteria import (
    NO_GAIN,
    Criterion,
    NodeStats,
    beats,
    branch_information,
    clear,
    gain_floor,
    split_gain,
    weighted_impurity,
)
from treegen.grow.histogram import Histogram, add_bin
from treegen.grow.sorted_index import sort_by
from treegen.grow.splits import LEFT, RIGHT, UNSEEN, Split, no_split, two_way

#: Up to this many bins, trying every subset costs no more than sorting them.
_FEW_BINS = 4
#: Up to this many categories, every subset can be tried: there are about a thousand at most.
_MAX_EXHAUSTIVE = 10
#: Beyond that, the categories are sorted once for each class, but only for this many of the heaviest.
_MAX_ORDERINGS = 8


@helper
def best_subset(
    criterion: Criterion,
    node: NodeStats,
    histogram: Histogram,
    n_bins: int,
    n_known: int,
    gain_to_beat: float,
    left: Floats,
) -> Split:
    """The best `x in S`. Tests that are clearly worse than `gain_to_beat` may be passed over.

    With two classes or a number as the target, and no smallest leaf, the best subset is a prefix of the categories
    ordered by their mean (Fisher, 1958; Breiman et al., 1984). Otherwise, with too many categories to try every
    subset, such prefixes and the single categories are a heuristic.
    """
    floor = gain_floor(node, gain_to_beat)
    n_slots = len(left)
    prefix_is_optimal = n_slots <= 2 and criterion.min_leaf == 0
    if n_bins <= _FEW_BINS or (n_known <= _MAX_EXHAUSTIVE and not prefix_is_optimal):
        gain = _try_every_subset(criterion, node, histogram, n_bins, n_known, floor, left)
    else:
        gain = NO_GAIN
        n_orderings = 1 if n_slots <= 2 else n_slots
        for slot in range(n_orderings):
            if n_slots <= _MAX_ORDERINGS or _count_heavier_classes(node, slot) < _MAX_ORDERINGS:
                gain = _try_prefixes(criterion, node, histogram, n_bins, n_known, slot, floor, gain, left)
        if not (prefix_is_optimal and beats(node, gain, 0.0)):
            gain = _try_singles(criterion, node, histogram, n_bins, n_known, gain, left)
    if gain == NO_GAIN:
        return no_split()
    left_weight = 0.0
    for bin in range(n_bins):
        if histogram.branch[bin] == LEFT:
            left_weight += histogram.weight[histogram.rank[bin]]
    return subset_split(node, histogram, n_bins, n_known, gain, left_weight)


@inline
def subset_split(
    node: NodeStats, histogram: Histogram, n_bins: int, n_known: int, gain: float, left_weight: float
) -> Split:
    """The split for the two-way assignment in `histogram.branch`."""
    missing_branch = histogram.branch[n_known] if n_known < n_bins else UNSEEN
    return two_way(node, gain, 0, missing_branch, left_weight)


@inline
def _count_heavier_classes(node: NodeStats, slot: int) -> int:
    """How many classes come before this one, by falling weight and then by position."""
    heavier = 0
    for other in range(len(node.sums)):
        if node.sums[other] > node.sums[slot] or (node.sums[other] == node.sums[slot] and other < slot):
            heavier += 1
    return heavier


@inline
def _try_every_subset(
    criterion: Criterion, node: NodeStats, histogram: Histogram, n_bins: int, n_known: int, floor: float, left: Floats
) -> float:
    """The best gain of any subset. They come in Gray-code order, so that each differs from the last by one bin."""
    clear(left)
    best_gain = NO_GAIN
    weight = 0.0
    for step in range(1, 1 << (n_bins - 1)):
        subset = step ^ (step >> 1)
        moved = 0  # the bin that changes sides is the lowest set bit of `step`
        while not (step >> moved) & 1:
            moved += 1
        sign = 1.0 if (subset >> moved) & 1 else -1.0
        weight += add_bin(histogram, moved, left, sign)
        gain = split_gain(criterion, node, left, weight)
        if gain >= floor and gain != NO_GAIN and not beats(node, best_gain, gain):
            for bin in range(n_bins):
                histogram.trial[bin] = (subset >> bin) & 1
            best_gain = keep_better_subset(node, histogram, n_bins, n_known, gain, best_gain)
    return best_gain


@inline
def _try_prefixes(
    criterion: Criterion,
    node: NodeStats,
    histogram: Histogram,
    n_bins: int,
    n_known: int,
    slot: int,
    floor: float,
    best_gain: float,
    left: Floats,
) -> float:
    """Order the bins by their mean in `slot`, try each cut, and return the new `best_gain`."""
    order = histogram.order[:n_bins]
    for bin in range(n_bins):
        rank = histogram.rank[bin]
        order[bin] = bin
        histogram.keys[bin] = histogram.sums[rank * len(left) + slot] / histogram.weight[rank]
    sort_by(histogram.keys, order)

    gains = histogram.keys  # free again, now that the bins are sorted
    clear(left)
    top_gain = NO_GAIN
    weight = 0.0
    for cut in range(n_bins - 1):
        weight += add_bin(histogram, order[cut], left, 1.0)
        gains[cut] = split_gain(criterion, node, left, weight)
        top_gain = max(top_gain, gains[cut])
    if top_gain == NO_GAIN or top_gain < floor:
        return best_gain

    for cut in range(n_bins - 1):
        if not beats(node, top_gain, gains[cut]):
            for position in range(n_bins):
                histogram.trial[order[position]] = RIGHT if position > cut else LEFT
            best_gain = keep_better_subset(node, histogram, n_bins, n_known, gains[cut], best_gain)
            if not beats(node, top_gain, 0.0):  # every cut is tied, and a single category will win
                break
    return best_gain


@inline
def _try_singles(
    criterion: Criterion,
    node: NodeStats,
    histogram: Histogram,
    n_bins: int,
    n_known: int,
    best_gain: float,
    left: Floats,
) -> float:
    """Try each bin against the rest, first with the missing values and then without. Returns the new `best_gain`."""
    top_gain = NO_GAIN
    top_bin = 0
    top_missing_branch = RIGHT
    for bin in range(n_bins):
        missing_may_join = bin < n_known < n_bins
        for missing_branch in range(LEFT if missing_may_join else RIGHT, RIGHT + 1):
            clear(left)
            weight = add_bin(histogram, bin, left, 1.0)
            if missing_branch == LEFT:
                weight += add_bin(histogram, n_known, left, 1.0)
            gain = split_gain(criterion, node, left, weight)
            if beats(node, gain, top_gain):
                top_gain = gain
                top_bin = bin
                top_missing_branch = missing_branch
    if top_gain == NO_GAIN:
        return best_gain
    for bin in range(n_bins):
        goes_left = bin == top_bin or (bin == n_known and top_missing_branch == LEFT)
        histogram.trial[bin] = LEFT if goes_left else RIGHT
    return keep_better_subset(node, histogram, n_bins, n_known, top_gain, best_gain)


@helper
def keep_better_subset(
    node: NodeStats, histogram: Histogram, n_bins: int, n_known: int, gain: float, best_gain: float
) -> float:
    """Copy `histogram.trial` to `histogram.branch` if its `gain` wins against `best_gain`. Returns the winner's gain.

    S, the side with fewer categories (of equal sides, the one with the first), becomes the left branch.
    """
    trial = histogram.trial
    n_right = 0
    for bin in range(n_known):
        n_right += trial[bin]
    n_left = n_known - n_right
    if n_right < n_left or (n_right == n_left and trial[0] == RIGHT):
        for bin in range(n_bins):
            trial[bin] = 1 - trial[bin]
    if beats(node, best_gain, gain):
        return best_gain
    if not beats(node, gain, best_gain) and not _trial_sorts_first(histogram, n_bins, n_known):
        return best_gain
    for bin in range(n_bins):
        histogram.branch[bin] = trial[bin]
    return gain


@inline
def _trial_sorts_first(histogram: Histogram, n_bins: int, n_known: int) -> bool:
    """Break a tie: compare the two S as sorted lists, an empty one last. If they are equal, missing values go left."""
    trial = histogram.trial
    best = histogram.branch
    share_a_category = False
    for bin in range(n_known):
        if trial[bin] != best[bin]:
            # The list that has this category comes first, unless the other has ended here and is not empty.
            trial_has_it = trial[bin] == LEFT
            other = best if trial_has_it else trial
            other_is_prefix = share_a_category
            for later in range(bin, n_known):
                other_is_prefix &= other[later] == RIGHT
            return trial_has_it != other_is_prefix  # type: ignore[no-any-return]
        share_a_category |= trial[bin] == LEFT
    return n_known < n_bins and trial[n_known] < best[n_known]


@helper
def one_branch_each(
    criterion: Criterion, node: NodeStats, histogram: Histogram, n_bins: int, n_known: int, sums: Floats
) -> Split:
    """The multiway test of ID3. Missing values join the branch where they do best or, if unseen, the heaviest."""
    impurities = histogram.keys
    known_gain = node.base_impurity
    known_information = 0.0
    n_too_light = 0
    for bin in range(n_known):
        histogram.branch[bin] = bin
        clear(sums)
        weight = add_bin(histogram, bin, sums, 1.0)
        impurities[bin] = weighted_impurity(criterion, sums, weight)
        known_gain -= impurities[bin]
        known_information += branch_information(node, weight)
        if weight < criterion.min_leaf:
            n_too_light += 1

    has_missing = n_known < n_bins
    best = no_split()
    best_weight = 0.0
    for bin in range(n_known):
        clear(sums)
        own_weight = add_bin(histogram, bin, sums, 1.0)
        weight = own_weight
        if has_missing:
            weight += add_bin(histogram, n_known, sums, 1.0)
        # The missing values can bring one branch up to the least weight.
        n_made_heavy = 1 if own_weight < criterion.min_leaf <= weight else 0
        if n_too_light > n_made_heavy:
            continue
        gain = known_gain + (impurities[bin] - weighted_impurity(criterion, sums, weight))
        if beats(node, gain, best.gain) or (not has_missing and weight > best_weight):
            information = known_information + (branch_information(node, weight) - branch_information(node, own_weight))
            best = Split(
                gain=gain, rank=0, missing_branch=bin, n_branches=n_known, left_weight=0.0, information=information
            )
            best_weight = weight
    histogram.branch[n_known] = best.missing_branch
    return best
