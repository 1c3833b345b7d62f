"""The result of searching one column."""

from typing import NamedTuple

from treegen._util.jit import inline
from treegen.grow.criteria import NO_GAIN, NodeStats, beats

# The branches of a two-way test.
LEFT = 0
RIGHT = 1
#: In place of the branch for missing values: the node has none in this column.
UNSEEN = -1


class Split(NamedTuple):
    """A test and its gain.

    For a number, ranks up to `rank` go left. A category's branches are left in `Histogram.branch`. A two-way test
    gives its `left_weight`, and a multiway test its split `information`; the other is 0.
    """

    gain: float
    rank: int
    missing_branch: int
    n_branches: int
    left_weight: float
    information: float


@inline
def no_split() -> Split:
    return Split(gain=NO_GAIN, rank=0, missing_branch=0, n_branches=0, left_weight=0.0, information=0.0)


@inline
def two_way(node: NodeStats, gain: float, rank: int, missing_branch: int, left_weight: float) -> Split:
    """A two-way split. Missing values that were not seen will follow the heavier branch."""
    heavier = RIGHT if node.weight - left_weight > left_weight else LEFT
    branch = heavier if missing_branch == UNSEEN else missing_branch
    return Split(gain=gain, rank=rank, missing_branch=branch, n_branches=2, left_weight=left_weight, information=0.0)


@inline
def better_threshold(node: NodeStats, missing_left: Split, missing_right: Split) -> Split:
    """The split with the higher gain. Ties go to the lower threshold, then to missing values on the left."""
    if missing_right.rank < missing_left.rank:
        return missing_left if beats(node, missing_left.gain, missing_right.gain) else missing_right
    return missing_right if beats(node, missing_right.gain, missing_left.gain) else missing_left
