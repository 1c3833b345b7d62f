"""What a search through one column comes back with."""

from typing import NamedTuple

from treegen._util.jit import inline
from treegen.grow.criteria import NO_GAIN, Node, beats

#: In place of a branch: the node has no missing values in this column.
UNSEEN = -1


class Split(NamedTuple):
    """A test and its gain.

    For a number, levels up to `level` take the first branch. A category's branches are left in `Histogram.branch`.
    `missing` is the branch of missing values, and `first` the weight of the first branch. `information` is given
    only where there are more than two branches.
    """

    gain: float
    level: int
    missing: int
    branches: int
    first: float
    information: float


@inline
def no_split() -> Split:
    return Split(NO_GAIN, 0, 0, 0, 0.0, 0.0)


@inline
def two_way(node: Node, gain: float, level: int, missing: int, first: float) -> Split:
    """A two-way split. Missing values that were not seen will follow the heavier branch."""
    return Split(gain, level, int(node.weight - first > first) if missing == UNSEEN else missing, 2, first, 0.0)


@inline
def better_threshold(node: Node, missing_left: Split, missing_right: Split) -> Split:
    """Ties go to the lower threshold, then to missing values on the left."""
    if missing_right.level < missing_left.level:
        return missing_left if beats(node, missing_left.gain, missing_right.gain) else missing_right
    return missing_right if beats(node, missing_right.gain, missing_left.gain) else missing_left
