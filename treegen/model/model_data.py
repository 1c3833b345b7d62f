"""A tree or an ensemble, with all else that a saved model holds."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from treegen._util.arrays import Floats
from treegen.model.decision import class_shares
from treegen.model.ensemble import Predictor, single_tree
from treegen.model.record import Record
from treegen.model.tree import Tree


@dataclass(frozen=True)
class ModelData:
    """All that a model file holds. `positive` is the position of the class whose F1 counts."""

    predictor: Predictor
    name: str
    positive: int | None = None
    class_weights: tuple[float, ...] | None = None
    record: Record = field(default_factory=Record)

    @property
    def tree(self) -> Tree:
        """The one tree. What would call for it refuses an ensemble first, by its own name."""
        return single_tree(self.predictor, "this")

    @cached_property
    def examples(self) -> Floats:
        """The tree's counts as they are without the class weights."""
        if self.class_weights is None:
            return self.tree.counts
        with np.errstate(over="ignore"):
            return whole_where_close(
                np.minimum(self.tree.counts / [weight or 1 for weight in self.class_weights], 1e300)
            )

    @cached_property
    def has_own_probabilities(self) -> bool:
        """Whether those of the tree's leaves are not just the shares of its `examples`, as after shrinking."""
        tree = self.tree
        if not tree.has_own_probabilities:
            return False
        return not np.allclose(tree.value[tree.is_leaf], class_shares(self.examples[tree.is_leaf]))


def whole_where_close(counts: Floats) -> Floats:
    """Counts without the rounding errors of a division."""
    return np.where(np.isclose(counts, np.rint(counts), rtol=1e-9, atol=0), np.rint(counts), counts)
