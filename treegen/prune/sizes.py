"""The best prunings of sizes below the one that was chosen, for a curve of size against score."""

from itertools import pairwise

from treegen._util.arrays import Array, Bools
from treegen.model.tree import Tree
from treegen.prune.cut import best_cut

#: Each round costs a pass over the tree and adds at most one point; this many are enough to draw a curve.
_MOST_ROUNDS = 8


def smaller_cuts(tree: Tree, leaf_scores: Array) -> dict[int, Bools]:
    """By number of leaves, cuts from the root to the whole tree, each with the best total score that its size allows.

    These lie on the convex hull of score against size. With the slope between two of them as the penalty of a leaf,
    the best cut lies between the two, if any does.
    """
    cuts = {1: tree.depths == 0, tree.n_leaves: tree.is_leaf}
    searched: set[tuple[int, int]] = set()
    for _ in range(_MOST_ROUNDS):
        gaps = [gap for gap in pairwise(sorted(cuts)) if gap not in searched and gap[1] - gap[0] > 1]
        if not gaps:
            break
        small, large = max(gaps, key=lambda gap: gap[1] / gap[0])
        searched.add((small, large))
        slope = (leaf_scores[cuts[large]].sum() - leaf_scores[cuts[small]].sum()) / (large - small)
        cut = best_cut(tree, leaf_scores - slope)
        cuts.setdefault(int(cut.sum()), cut)
    return dict(sorted(cuts.items()))
