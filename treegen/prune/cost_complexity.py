"""Prunes a tree by its own counts: for a price a leaf, or to a number of leaves."""

from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from treegen._util.arrays import Bools, Floats
from treegen.model.tree import Tree
from treegen.prune.cut import best_cut

#: The prices of a leaf that are tried, as shares of the root's loss. At the first, only the root is left.
CCP_ALPHAS = 2.0 ** (-np.arange(50) / 3)


@dataclass(frozen=True)
class PruningPath:
    """A tree and what each node would save, as a leaf, on the root's answer. `loss` is the root's."""

    tree: Tree
    saving: Floats
    loss: float

    @classmethod
    def of(cls, tree: Tree, loss: float, bias: Floats | float = 1.0) -> "PruningPath":
        """`bias` weighs the classes anew."""
        if tree.schema.regression:
            return cls(tree, tree.weight * (tree.output - tree.output[0]) ** 2, loss)
        counts = tree.counts * bias
        tree = tree.with_class_counts(counts)
        return cls(tree, counts.max(axis=1) - counts[:, tree.output[0]], loss)

    def cut(self, price: float) -> Bools:
        return best_cut(self.tree, self.saving - price * self.loss)

    def worth(self, price: float) -> float:
        """What the whole tree saves on the root's answer, less the price of its leaves."""
        return float((self.saving - price * self.loss)[self.tree.is_leaf].sum())

    def rungs(self, most: int | None) -> list[Bools]:
        """The pruning at each of `CCP_ALPHAS`, within `most` leaves."""
        cuts: list[Bools] = []
        for price in CCP_ALPHAS:
            cuts.append(self.cut(price))
            if most and cuts[-1].sum() >= most:
                return cuts[:-1] + [self.cut_to(most, price)] * (len(CCP_ALPHAS) - len(cuts) + 1)
        return cuts

    def cut_to(self, most: int, price: float) -> Bools:
        """The cheapest pruning with at most this many leaves, by a knapsack over the subtrees."""
        cut = self.cut(price)
        if cut.sum() <= most:
            return cut
        worth, children = self.saving - price * self.loss, self.tree.children
        live = [0]
        for node in live:
            live += [] if cut[node] else children[node]
        best, firsts = {}, {}
        for node in reversed(live):  # best[node][k] is the most that k + 1 leaves are worth
            best[node] = worth[node : node + 1]
            if not cut[node]:
                one, other = (best.pop(child) for child in children[node])
                sums = np.full((len(one), len(one) + len(other) - 1), -np.inf)
                for k, value in enumerate(one):
                    sums[k, k : k + len(other)] = value + other
                best[node], firsts[node] = np.append(best[node], sums.max(axis=0))[:most], sums.argmax(axis=0)
        chosen, pending = np.zeros(len(cut), np.bool_), [(0, int(best[0].argmax()))]
        while pending:
            node, k = pending.pop()
            chosen[node] = not k
            if k:
                first = int(firsts[node][k - 1])
                pending += zip(children[node], (first, k - 1 - first), strict=True)
        return chosen

    def price_for(self, leaves: int) -> float:
        """The highest of `CCP_ALPHAS` that leaves so many, or else the lowest."""
        step = bisect(CCP_ALPHAS.tolist(), False, key=lambda price: bool(self.cut(price).sum() >= leaves))
        return float(CCP_ALPHAS[min(step, len(CCP_ALPHAS) - 1)])

    def pruned_to(self, most: int) -> "PruningPath":
        """The pruning with at most this many leaves that saves the most, sought within one of about twice the size."""
        wider = self.cut(self.price_for(2 * most))
        ladder = PruningPath.of(self.tree.collapse(wider), self.loss)
        return PruningPath.of(ladder.tree.collapse(ladder.cut_to(most, CCP_ALPHAS[-1])), self.loss)

    def most_that_fit(self, most: int | None, fits: Callable[[Tree], bool]) -> int:
        """About how many leaves a tree like this one can have, under a limit on its size."""

        def too_large(size: int) -> bool:
            return not fits(self.tree.collapse(self.rungs(size)[-1]))

        prunings = (self.tree.collapse(self.cut(price)) for price in CCP_ALPHAS)
        too_many = next((tree.n_leaves for tree in prunings if not fits(tree)), None)
        if too_many is None:
            return most or len(self.tree)
        return max(bisect(range(1, min(too_many, most or too_many) + 1), False, key=too_large), 1)
