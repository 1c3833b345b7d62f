"""How a node's value becomes its answer."""

import numpy as np

from treegen._util.arrays import Floats, Ints

#: Scores closer than this share of the higher one are tied.
_TIE = 1e-12


def majority(parent: Ints, scores: Floats) -> Ints:
    """The class with the highest score at each node. A tie goes to the parent's class, else to the first."""
    best = scores >= scores[np.arange(len(scores)), scores.argmax(axis=1), None] * (1 - _TIE)
    output: Ints = best.argmax(axis=1)
    for node in np.flatnonzero(np.count_nonzero(best[1:], axis=1) > 1) + 1:
        if best[node, output[parent[node]]]:
            output[node] = output[parent[node]]
    return output
