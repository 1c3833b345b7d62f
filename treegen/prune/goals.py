"""What pruning against validation rows can aim for: a class for each score."""

import math
from abc import ABC, abstractmethod

import numpy as np

from treegen._util.arrays import Array, Bools, Floats, Ints
from treegen._util.errors import DataError, OptionError, show
from treegen._util.scaling import unit_for
from treegen.data.classes import weighted
from treegen.data.table import Table
from treegen.data.task import Classification
from treegen.model.metrics import ClassScores, score_leaves
from treegen.model.model_data import ModelData
from treegen.model.tree import Tree
from treegen.prune.validation import (
    class_totals,
    cut_for_accuracy,
    cut_for_error,
    cut_for_f1,
    cut_for_macro_f1,
    hits_at,
    squared_errors,
)


class PruningGoal(ABC):
    """A score of one model's prunings on one table of validation rows, computed from a few totals at each node."""

    #: The name of the score in a saved curve.
    metric: str
    #: The goal in words, to follow "pruned for".
    description: str
    #: Whether `cut` is sure to find the best pruning.
    optimal = True

    def __init__(self, saved: ModelData, validation: Table) -> None:
        self.saved = saved
        self.tree = saved.tree
        self.validation = validation

    @abstractmethod
    def node_totals(self, leaves: Ints) -> Array:
        """The totals of the validation rows at each node, given the leaf of each row."""

    @abstractmethod
    def cut(self, totals: Array) -> Bools:
        """The cut with the best score and, of those, the fewest leaves."""

    @abstractmethod
    def score(self, totals: Array, outputs: Array) -> float:
        """The score of a pruning whose leaves have these totals and outputs."""

    @abstractmethod
    def leaf_scores(self, pruned: Tree, totals: Array, best_score: float) -> Array:
        """A figure for each node of the `pruned` tree, whose sum over a cut ranks the cuts of one size."""

    @abstractmethod
    def plain_answer(self) -> float:
        """The output of the baseline: the commonest class, or the mean, of the training rows."""


class SquaredErrorGoal(PruningGoal):
    """The least squared error of a regression tree."""

    metric = "rmse"
    description = "least squared error"

    def node_totals(self, leaves: Ints) -> Array:
        return squared_errors(self.tree, self.validation, leaves)

    def cut(self, totals: Array) -> Bools:
        return cut_for_error(self.tree, totals)

    def score(self, totals: Array, outputs: Array) -> float:
        return unit_for(self.tree.output, self.validation.labels) * math.sqrt(max(totals.sum(), 0))

    def leaf_scores(self, pruned: Tree, totals: Array, best_score: float) -> Array:
        return -totals

    def plain_answer(self) -> float:
        return float(self.tree.output[0])


class _ClassGoal(PruningGoal):
    """A goal whose totals are the validation rows of each class."""

    def node_totals(self, leaves: Ints) -> Array:
        return class_totals(self.tree, self.validation, leaves)

    def leaf_scores(self, pruned: Tree, totals: Array, best_score: float) -> Array:
        return hits_at(pruned, totals).astype(np.float64)

    def plain_answer(self) -> float:
        return Classification(self.tree.schema.classes, self.tree.schema.costs).cheapest(self.saved.examples[0])

    def _class_scores(self, totals: Array, outputs: Array) -> ClassScores:
        return score_leaves(self.validation.schema, totals, outputs, len(self.validation))


class AccuracyGoal(_ClassGoal):
    """The most rows right, under the class weights that the tree was grown with."""

    def __init__(self, saved: ModelData, validation: Table) -> None:
        super().__init__(saved, weighted(validation, saved.class_weights))
        self.metric = "weighted-accuracy" if saved.class_weights else "accuracy"
        self.description = "best class-weighted accuracy" if saved.class_weights else "best accuracy"

    def cut(self, totals: Array) -> Bools:
        return cut_for_accuracy(self.tree, totals)

    def score(self, totals: Array, outputs: Array) -> float:
        return self._class_scores(totals, outputs).accuracy


class CostGoal(_ClassGoal):
    """The least cost, under the class weights that the tree was grown with."""

    metric = "cost"
    description = "least cost"

    def __init__(self, saved: ModelData, validation: Table, costs: Floats) -> None:
        super().__init__(saved, weighted(validation, saved.class_weights))
        self.costs = costs

    def cut(self, totals: Array) -> Bools:
        return cut_for_error(self.tree, -self.leaf_scores(self.tree, totals, 0))

    def score(self, totals: Array, outputs: Array) -> float:
        return self._class_scores(totals, outputs).cost

    def leaf_scores(self, pruned: Tree, totals: Array, best_score: float) -> Array:
        return np.asarray(-np.einsum("ij,ji->i", totals, self.costs[:, pruned.output]))


class MacroF1Goal(_ClassGoal):
    """A mean F1 over the classes that is at least the whole tree's."""

    metric = "f1"
    description = "a better macro-F1"
    optimal = False

    def cut(self, totals: Array) -> Bools:
        return cut_for_macro_f1(self.tree, totals)

    def score(self, totals: Array, outputs: Array) -> float:
        scores = self._class_scores(totals, outputs)
        return scores.of(scores.f1s, None)


class F1Goal(_ClassGoal):
    """The highest F1 of one class against the rest."""

    metric = "f1"

    def __init__(self, saved: ModelData, validation: Table, positive: int) -> None:
        super().__init__(saved, validation)
        self.positive = positive
        self.label = show(self.tree.schema.classes[positive])
        self.description = f"best F1 of {self.label}"

    def cut(self, totals: Array) -> Bools:
        if not totals[0, self.positive]:
            raise DataError(
                f"no validation row has the positive label {self.label}, so every F1 is 0; "
                "add some, or prune for accuracy"
            )
        cut, _ = cut_for_f1(self.tree, totals, self.positive)
        return cut

    def score(self, totals: Array, outputs: Array) -> float:
        return float(self._class_scores(totals, outputs).f1s[self.positive])

    def leaf_scores(self, pruned: Tree, totals: Array, best_score: float) -> Array:
        """F1 is no sum over leaves, so this is its tangent at the best cut."""
        tangent = 2 * totals[:, self.positive] - best_score * totals.sum(axis=1)
        return np.where(pruned.output == self.positive, tangent, 0.0)


def pruning_goal(saved: ModelData, validation: Table, metric: str | None) -> PruningGoal:
    """The goal that `metric` means for this model: f1, accuracy or, for the one that suits the task, None."""
    schema = saved.tree.schema
    if schema.regression:
        if metric == "f1":
            raise DataError(
                f"F1 needs classes, but {show(schema.target)} is a number; prune for accuracy, or give --task classify"
            )
        return SquaredErrorGoal(saved, validation)
    if validation.schema.costs is not None:
        if metric == "f1":
            raise OptionError(
                "a model with --cost is pruned for the least cost, not for F1; give accuracy in place of f1"
            )
        return CostGoal(saved, validation, validation.schema.costs)
    if metric == "accuracy":
        return AccuracyGoal(saved, validation)
    if saved.positive is None:
        return MacroF1Goal(saved, validation)
    return F1Goal(saved, validation, saved.positive)
