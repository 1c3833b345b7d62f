"""Places the nodes of a tree from left to right, in the manner of Reingold and Tilford."""

from collections.abc import Sequence

import numpy as np

from treegen._util.arrays import Floats


def tidy_positions(parents: Sequence[int], widths: Sequence[float], gap: float) -> list[float]:
    """The middle of each node, from a left edge of 0. Nodes are in preorder, and those of one depth never overlap.

    Each subtree is pushed as close to its elder siblings as its outline allows, and a parent is centred above.
    """
    children: list[list[int]] = [[] for _ in parents]
    for node in range(1, len(parents)):
        children[parents[node]].append(node)
    positions = [0.0] * len(parents)
    outlines: dict[int, tuple[Floats, Floats]] = {}  # a subtree's left and right edge at each depth, from its root
    for node in reversed(range(len(parents))):
        left = right = np.zeros(0)
        for child in children[node]:
            own_left, own_right = outlines.pop(child)
            shared = min(len(right), len(own_left))
            positions[child] = shift = float((right[:shared] - own_left[:shared]).max()) + gap if shared else 0.0
            left, right = np.append(left, own_left[shared:] + shift), np.append(own_right + shift, right[shared:])
        middle = positions[children[node][-1]] / 2 if children[node] else 0
        for child in children[node]:
            positions[child] -= middle
        outlines[node] = np.append(-widths[node] / 2, left - middle), np.append(widths[node] / 2, right - middle)
    positions[0] = -float(outlines[0][0].min())
    for node in range(1, len(parents)):
        positions[node] += positions[parents[node]]
    return positions
