"""Cost-complexity pruning, by a tree's own training counts. This changes predictions.

The best pruning has the least loss plus `ccp_alpha` for each leaf (Breiman, Friedman, Olshen and Stone,
"Classification and Regression Trees", 1984). Here `ccp_alpha` is a share of the root's loss, so that one grid of values
suits every table.
"""

from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from treegen._util.arrays import Bools, Floats, Ints
from treegen.model.tree import Tree
from treegen.prune.cut import best_cut

#: The values of `ccp_alpha` that are tried, three to each halving: from 1, which leaves only the root, to about 1e-5.
CCP_ALPHAS = 2.0 ** (-np.arange(50) / 3)


@dataclass(frozen=True)
class PruningPath:
    """The prunings of a binary tree, from the root alone to the whole tree.

    The loss is the task's, such as the weight of the wrong rows. A node's `saving` is how much less its rows lose
    under its own output than under the root's.
    """

    tree: Tree
    saving: Floats
    root_loss: float

    @classmethod
    def of(cls, tree: Tree, root_loss: float, class_factors: Floats | float = 1.0) -> "PruningPath":
        """The path of a tree whose class counts, if it has any, are first multiplied by `class_factors`."""
        if tree.schema.regression:
            return cls(tree, tree.weight * (tree.output - tree.output[0]) ** 2, root_loss)
        counts = tree.counts * class_factors
        tree = tree.with_class_counts(counts)
        if tree.schema.counts_mistakes:
            return cls(tree, counts.max(axis=1) - counts[:, tree.output[0]], root_loss)
        nodes, labels = np.nonzero(counts)
        saved = counts[nodes, labels] * (tree.losses(np.zeros_like(nodes), labels) - tree.losses(nodes, labels))
        return cls(tree, np.bincount(nodes, saved, len(tree)).astype(np.float64), root_loss)

    def net_saving(self, ccp_alpha: float) -> float:
        """What the whole tree saves, less the penalty of its leaves."""
        return float(self._leaf_scores(ccp_alpha)[self.tree.is_leaf].sum())

    def cut(self, ccp_alpha: float) -> Bools:
        """The best cut at this penalty."""
        return best_cut(self.tree, self._leaf_scores(ccp_alpha))

    def cut_to(self, max_leaves: int, ccp_alpha: float) -> Bools:
        """The best cut at this penalty among those with at most `max_leaves`."""
        cut = self.cut(ccp_alpha)
        if cut.sum() <= max_leaves:
            return cut
        return _best_cut_within(self.tree, self._leaf_scores(ccp_alpha), cut, max_leaves)

    def cuts(self, max_leaves: int | None) -> list[Bools]:
        """The cut at each of `CCP_ALPHAS`. The first to reach `max_leaves` is held to that, and stands for the rest."""
        cuts: list[Bools] = []
        for ccp_alpha in CCP_ALPHAS:
            cut = self.cut(ccp_alpha)
            if max_leaves and cut.sum() >= max_leaves:
                remaining = len(CCP_ALPHAS) - len(cuts)
                return cuts + [self.cut_to(max_leaves, ccp_alpha)] * remaining
            cuts.append(cut)
        return cuts

    def ccp_alpha_for(self, leaves: int) -> float:
        """The highest of `CCP_ALPHAS` that keeps at least so many leaves, or else the lowest."""
        step = bisect(CCP_ALPHAS.tolist(), False, key=lambda ccp_alpha: bool(self.cut(ccp_alpha).sum() >= leaves))
        return float(CCP_ALPHAS[min(step, len(CCP_ALPHAS) - 1)])

    def pruned_to(self, max_leaves: int) -> "PruningPath":
        """The pruning with at most `max_leaves` that saves the most, sought within one of about twice the size."""
        larger = self._collapsed(self.cut(self.ccp_alpha_for(2 * max_leaves)))
        return larger._collapsed(larger.cut_to(max_leaves, CCP_ALPHAS[-1]))

    def leaves_that_fit(self, max_leaves: int | None, fits: Callable[[Tree], bool]) -> int:
        """About how many leaves, up to `max_leaves`, a tree like this one can have if it `fits` a limit on size."""

        def is_too_large(leaves: int) -> bool:
            return not fits(self.tree.collapse(self.cuts(leaves)[-1]))

        prunings = (self.tree.collapse(self.cut(ccp_alpha)) for ccp_alpha in CCP_ALPHAS)
        too_many = next((tree.n_leaves for tree in prunings if not fits(tree)), None)
        if too_many is None:
            return max_leaves or len(self.tree)
        sizes = range(1, min(too_many, max_leaves or too_many) + 1)
        return max(bisect(sizes, False, key=is_too_large), 1)

    def _leaf_scores(self, ccp_alpha: float) -> Floats:
        return self.saving - ccp_alpha * self.root_loss

    def _collapsed(self, cut: Bools) -> "PruningPath":
        return PruningPath.of(self.tree.collapse(cut), self.root_loss)


def _best_cut_within(tree: Tree, leaf_scores: Floats, outer_cut: Bools, max_leaves: int) -> Bools:
    """The best cut at or above `outer_cut` with at most `max_leaves`, by a knapsack over the subtrees."""
    children = tree.children
    top_down = [0]
    for node in top_down:
        if not outer_cut[node]:
            top_down.extend(children[node])

    # A subtree with k tests has k + 1 leaves. best[node][k] is its highest score, and first_tests[node][k - 1] is how
    # many of those tests are then under its first child.
    best: dict[int, Floats] = {}
    first_tests: dict[int, Ints] = {}
    for node in reversed(top_down):
        best[node] = leaf_scores[node : node + 1]
        if not outer_cut[node]:
            first, second = children[node]
            as_test, first_tests[node] = _max_plus_convolution(best.pop(first), best.pop(second))
            best[node] = np.append(best[node], as_test)[:max_leaves]

    cut = np.zeros(len(tree), np.bool_)
    pending = [(0, int(best[0].argmax()))]
    while pending:
        node, tests = pending.pop()
        if tests == 0:
            cut[node] = True
            continue
        first, second = children[node]
        under_first = int(first_tests[node][tests - 1])
        pending.append((first, under_first))
        pending.append((second, tests - 1 - under_first))
    return cut


def _max_plus_convolution(first: Floats, second: Floats) -> tuple[Floats, Ints]:
    """For each k, the highest `first[i] + second[k - i]`, and the least i that gives it."""
    sums = np.full((len(first), len(first) + len(second) - 1), -np.inf)
    for i, value in enumerate(first):
        sums[i, i : i + len(second)] = value + second
    return sums.max(axis=0), sums.argmax(axis=0)
