"""Places the nodes of a tree from left to right, after Reingold and Tilford, "Tidier Drawings of Trees" (1981)."""

from collections.abc import Sequence

import numpy as np

from treegen._util.arrays import Floats


def tidy_positions(parents: Sequence[int], widths: Sequence[float], gap: float) -> list[float]:
    """The middle of each node, from a left edge of 0. Nodes are in preorder, and those of one depth never overlap.

    Each subtree is pushed as close to its earlier siblings as its contours allow, and a parent is centred above. A
    contour is a subtree's left or right edge at each depth, measured from its root.
    """
    children: list[list[int]] = [[] for _ in parents]
    for node in range(1, len(parents)):
        children[parents[node]].append(node)

    # From the leaves up, place each node relative to its parent.
    positions = [0.0] * len(parents)
    left_contours: dict[int, Floats] = {}
    right_contours: dict[int, Floats] = {}
    for node in reversed(range(len(parents))):
        left = right = np.zeros(0)  # the contours of the children that are placed so far
        for child in children[node]:
            child_left = left_contours.pop(child)
            child_right = right_contours.pop(child)
            shared = min(len(right), len(child_left))
            if shared:
                positions[child] = float((right[:shared] - child_left[:shared]).max()) + gap
            left = np.append(left, child_left[shared:] + positions[child])
            right = np.append(child_right + positions[child], right[shared:])
        middle = positions[children[node][-1]] / 2 if children[node] else 0
        for child in children[node]:
            positions[child] -= middle
        left_contours[node] = np.append(-widths[node] / 2, left - middle)
        right_contours[node] = np.append(widths[node] / 2, right - middle)

    # From the root down, add up the offsets.
    positions[0] = -float(left_contours[0].min())
    for node in range(1, len(parents)):
        positions[node] += positions[parents[node]]
    return positions
