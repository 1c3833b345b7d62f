"""The best prunings of sizes below the one that was chosen, for a curve of size against score."""

from itertools import pairwise

from treegen._util.arrays import Array, Bools
from treegen.model.tree import Tree
from treegen.prune.cut import best_cut

_MOST_ROUNDS = 8


def smaller_cuts(tree: Tree, worth: Array) -> dict[int, Bools]:
    """By size, prunings from the root to the whole tree, each with the most `worth` that its size allows.

    Charge each leaf the slope between two such prunings, and the best one lies between them, if any does.
    """
    cuts = {1: tree.depths == 0, tree.n_leaves: tree.is_leaf}
    searched: set[tuple[int, int]] = set()
    for _ in range(_MOST_ROUNDS):
        gaps = [gap for gap in pairwise(sorted(cuts)) if gap not in searched and gap[1] - gap[0] > 1]
        if not gaps:
            break
        small, large = max(gaps, key=lambda gap: gap[1] / gap[0])
        searched.add((small, large))
        cut = best_cut(tree, worth - (worth[cuts[large]].sum() - worth[cuts[small]].sum()) / (large - small))
        cuts.setdefault(int(cut.sum()), cut)
    return dict(sorted(cuts.items()))
