"""An ensemble: trees whose leaves add up to scores, from which the answer follows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen._util.errors import OptionError, counted
from treegen.data.schema import Schema
from treegen.model.link import Link
from treegen.model.route import route
from treegen.model.tree import Tree

#: Scores are below this, so that their differences are finite too.
_LARGEST_SCORE = 1e300
OWN_SOURCE = "treegen"


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble:
    """A row has a score for each class or, with two classes or a number to predict, just one.

    A score starts as its `base`. Each tree in turn adds the value of the row's leaf, and the sum is then divided by
    `divisor`, which makes it a mean in a forest. That order is part of the model, since it decides the rounding.

    The `trees` have the schema without its classes. The values of each either have one number, for the score that
    `first_score` names, or one for every score. The value of an inner node is the mean of its leaves.

    With a scale on the target, the link gives the number in steps of that, and may have to round it.

    `source` says what kind of model it was, and is `OWN_SOURCE` for one that was grown here.
    `importances` has each column's share of the gain in training.
    """

    schema: Schema
    trees: tuple[Tree, ...]
    first_score: tuple[int, ...]
    base: tuple[float, ...]
    divisor: int
    link: Link
    source: str
    importances: tuple[float, ...]

    def __repr__(self) -> str:
        return f"<Ensemble: {len(self.trees):,} trees, {self.n_leaves:,} leaves>"

    @property
    def is_imported(self) -> bool:
        return self.source != OWN_SOURCE

    @property
    def rounds(self) -> bool:
        """Whether a score counts parts of the target's steps. The answer is then the nearest step, a half going up."""
        return bool(self.schema.target_scale) and self.link.slope < 1

    @property
    def n_scores(self) -> int:
        return len(self.base)

    @property
    def leaf_width(self) -> int:
        """How many scores each leaf adds to."""
        return int(self.trees[0].value.shape[1])

    @cached_property
    def n_leaves(self) -> int:
        return sum(tree.n_leaves for tree in self.trees)

    @cached_property
    def depth(self) -> int:
        """The number of tests on the longest path of any tree."""
        return max(tree.depth for tree in self.trees)

    @cached_property
    def largest_score(self) -> float:
        """A bound on the size of every sum."""
        return sum((float(np.abs(tree.value).max()) for tree in self.trees), max(map(abs, self.base)))

    @cached_property
    def tested(self) -> Ints:
        """The columns that some node tests."""
        return np.flatnonzero(np.bincount(self.column + 1)[1:])

    @cached_property
    def column(self) -> Ints:
        """That of each node of each tree in turn."""
        return np.concatenate([tree.column for tree in self.trees])

    @cached_property
    def threshold(self) -> Floats:
        """That of each node of each tree in turn."""
        return np.concatenate([tree.threshold for tree in self.trees])

    def numbers_of(self, column: int | None) -> Floats:
        """The thresholds of an input or, for None, a typical answer."""
        if column is None:
            return self.outputs(self.scores_at_roots())
        return np.asarray(self.threshold[self.column == column])

    def leaves(self, values: Sequence[Array], rows: int) -> Ints:
        """For each row, the leaf that it reaches in each tree."""
        return np.stack([route(tree, values, rows) for tree in self.trees], axis=1)

    def scores_at(self, nodes: Iterable[Ints | int], rows: int = 1) -> Floats:
        """The scores of so many rows. `nodes` has, for each tree in turn, the node at which each row is, or all are."""
        scores = np.tile(self.base, (rows, 1))
        for tree, first, reached in zip(self.trees, self.first_score, nodes, strict=True):
            scores[:, first : first + self.leaf_width] += tree.value[reached]
        return np.asarray(scores / self.divisor)

    def scores_at_roots(self, rows: int = 1) -> Floats:
        """The scores before any test, which are their means in training."""
        return self.scores_at([0] * len(self.trees), rows)

    def outputs(self, scores: Floats) -> Array:
        """The class position or the number for each row of scores. A class needs no `exp`; a tie goes to the first."""
        if self.rounds:
            steps = np.floor(self.link.slope * scores[:, 0] + 0.5) + sum(self.link.offsets)
            return np.asarray(steps / (self.schema.target_scale or 1))
        if self.schema.regression:
            return self.link.apply(scores)[:, 0] / (self.schema.target_scale or 1)
        if self.n_scores == 1:
            return (scores[:, 0] > self.link.even_score).astype(np.int64)
        return np.asarray(scores.argmax(axis=1))

    def probabilities(self, scores: Floats) -> Floats:
        """A column for each class. One score is that of the second of two."""
        figures = self.link.apply(scores)
        return np.hstack([1 - figures, figures]) if self.n_scores == 1 else figures

    def contributions(self, leaves: Ints) -> Floats:
        """What each column adds to each score of the row that reaches these leaves, one in each tree.

        Each step of a path changes the node's value, and that is put down to the column that the step tests (Saabas,
        "Interpreting random forests", 2014). With the scores at the roots, the contributions add up to the row's.
        """
        totals = np.zeros((len(self.schema.columns), self.n_scores))
        for tree, first, leaf in zip(self.trees, self.first_score, leaves.tolist(), strict=True):
            nodes = np.array(list(tree.ancestry(leaf)))
            changes = tree.value[nodes[:-1]] - tree.value[nodes[1:]]
            np.add.at(totals[:, first : first + self.leaf_width], tree.column[nodes[1:]], changes)
        return totals / self.divisor


#: What a model predicts with.
Predictor = Tree | Ensemble


def has_bounded_scores(ensemble: Ensemble) -> bool:
    """Whether no sum can overflow."""
    return max(ensemble.link.slope, 1) * ensemble.largest_score < _LARGEST_SCORE


def single_tree(predictor: Predictor, purpose: str, remedy: str = "build one with: treegen build DATA") -> Tree:
    """The tree of a model that has only one. `purpose` names what needs it."""
    if isinstance(predictor, Ensemble):
        trees = counted(len(predictor.trees), "tree")
        raise OptionError(f"{purpose} is for a single tree, and this model is an ensemble of {trees}; {remedy}")
    return predictor
