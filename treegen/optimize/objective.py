"""What `-O` maximises: a class for each metric, with every part of the search that depends on the metric or task."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen._util.scaling import unit_for
from treegen.data.costs import mistake_weights
from treegen.data.folds import FoldSplitter
from treegen.data.table import Table
from treegen.model.decision import LargestShare, cheapest_class, expected_savings
from treegen.model.metrics import (
    ClassMetrics,
    ClassScores,
    ConfusionTotals,
    NumberScores,
    Scores,
    confusion_totals,
    f1_score,
    ratio,
)
from treegen.model.probabilities import shrunk
from treegen.model.record import Point
from treegen.model.tree import Tree
from treegen.optimize.calibration import CALIBRATION_FOLDS, Calibration, precision_bound
from treegen.prune.cost_complexity import PruningPath
from treegen.prune.simplify import without_equal_leaves, without_idle_tests

#: The score that a tree e times as large must gain: about 0.7 points of accuracy for twice the leaves.
_SIZE_PENALTY = 0.0095
#: The same for F1, tuned apart since each metric has its own scale.
_F1_SIZE_PENALTY = 0.006
#: The same for RMSE, as a share of the target's standard deviation.
_RMSE_SIZE_PENALTY = 0.027
#: The same for log loss, as a share of what the best size gains over a single leaf, or of a least gain if that is more.
_LOG_LOSS_SIZE_PENALTY = 0.1
_LEAST_LOG_LOSS_GAIN = 0.1
#: While a size is chosen, probabilities move this share of the way to those of the whole table, so that none is 0.
_SMOOTHING = 0.01
#: A leaf's probabilities are as if it had so many more rows like its parent's.
_PRIOR_ROWS = 4
#: Log loss moves about so many times as much as the share of errors.
_LOG_LOSS_PER_ERROR = 3
#: Where trees remove less than one part in so many of the RMSE, its size penalty shrinks in proportion...
_RMSE_GAIN_PARTS = 5
#: ...but only to this share, or noise would pass for a gain.
_LEAST_PENALTY_SHARE = 0.1
#: Targets are clipped at one span beyond these quantiles, which only outliers reach.
_CLIP_QUANTILES = (0.01, 0.99)
#: A tree is clearly more accurate than the root at this many standard errors.
_CLEAR_STANDARD_ERRORS = 4
#: The range of the probability above which the positive class is given, so that neither side loses all its weight.
_THRESHOLD_RANGE = (0.02, 0.9)
#: The factors on the positive class that are tried for a precision: 1/128 to 8, two to each doubling.
_POSITIVE_FACTORS = 2.0 ** np.arange(-7, 3.1, 0.5)
#: The shares of the allowed false positives that successive attempts at a precision aim for.
_FALSE_POSITIVE_SHARES = (1, 0.6, 0.3)
#: Under a precision, a tree has about one leaf for so many rows at most: leaves of one example meet any precision.
_ROWS_PER_LEAF = 10


class Objective(ABC):
    """A metric, and how the search pursues it. The methods are in the order in which the search needs them."""

    #: The name of the metric in a saved curve.
    metric: ClassVar[str]
    #: The position of the class of interest, if there is one.
    positive: int | None

    def set_aside(self, table: Table, splitter: FoldSplitter) -> tuple[Table, Calibration | None]:
        """The rows that the search may see, and those that are kept to calibrate its tree, if any."""
        return table, None

    def scaled(self, table: Table) -> tuple[Table, float]:
        """The table with targets whose squares stay in range, and the unit that they are then in."""
        return table, 1

    def clipped(self, table: Table) -> Table:
        """The table to learn from, with outlying targets drawn in. Scores use the real ones."""
        return table

    @abstractmethod
    def class_costs(self, table: Table, predictions: Floats) -> Floats:
        """What a mistake on each class must cost for the cheapest tree to score best.

        `predictions` are a forest's, for rows of `table` that it has not seen.
        """

    @abstractmethod
    def best_outputs(self, predictions: Floats, class_costs: Floats) -> Array:
        """The output for each row of a forest's `predictions`."""

    @abstractmethod
    def totals(self, table: Table, outputs: Array) -> Floats:
        """The sums over rows from which the `score` of these outputs follows. Those of several folds add up."""

    def totals_at(self, table: Table, tree: Tree, nodes: Ints) -> Floats:
        """The `totals` of rows that end at these nodes of a tree."""
        return self.totals(table, tree.output[nodes])

    def totals_of_forest(self, table: Table, predictions: Floats, class_costs: Floats) -> Floats:
        return self.totals(table, self.best_outputs(predictions, class_costs))

    @abstractmethod
    def score(self, totals: Floats) -> float:
        """At most 1, and the higher the better."""

    @abstractmethod
    def root_loss(self, table: Table) -> float:
        """The loss of the best single leaf: the weight of the wrong rows, or the squared error."""

    @abstractmethod
    def loss_if_all_wrong(self, path: PruningPath) -> float:
        """The loss if each training row of the tree had a typical mistake."""

    def attempts(self) -> Sequence["Objective"]:
        """The objectives to choose a size for, in turn, until calibration accepts the tree."""
        return [self]

    def leaf_limit(self, max_leaves: int | None, rows: int) -> int | None:
        """The most leaves to consider, given the user's limit and the number of training rows."""
        return max_leaves

    def class_factors(self, classes: int) -> list[Floats]:
        """The factors on the class weights of a grown tree that the choice of size tries."""
        return [np.ones(classes)]

    def size_penalty(self, scores: Floats) -> float:
        """The score that a tree e times as large must gain. `scores` are those of a pruning path, the root's first."""
        return _SIZE_PENALTY

    def constrained(self, utilities: Floats, totals: Floats, rows: int) -> Floats:
        """The `utilities` of a pruning path, lowered where a pruning is unacceptable.

        `totals` has each pruning's, on so many held-out `rows`.
        """
        return utilities

    def decided(self, tree: Tree, class_costs: Floats, rows: Table) -> Tree:
        """The tree, which has the counts of these `rows`, with the values and outputs that suit this objective."""
        return tree

    def simplified(self, tree: Tree) -> Tree:
        """The tree without the tests that make no difference to this objective."""
        return without_idle_tests(tree)

    @abstractmethod
    def point(self, leaves: int, scores: Scores) -> Point:
        """What the curve of size against score shows of these scores."""


class RmseObjective(Objective):
    """A low root mean squared error. The score is 1 less its ratio to the target's standard deviation."""

    metric = "rmse"
    positive = None

    def scaled(self, table: Table) -> tuple[Table, float]:
        unit = unit_for(table.labels)
        return replace(table, labels=table.labels / unit), unit

    def clipped(self, table: Table) -> Table:
        low, high = np.quantile(table.labels, _CLIP_QUANTILES)
        if low < high:
            return replace(table, labels=np.clip(table.labels, 2 * low - high, 2 * high - low))
        return table

    def class_costs(self, table: Table, predictions: Floats) -> Floats:
        return np.ones(1)

    def best_outputs(self, predictions: Floats, class_costs: Floats) -> Array:
        return predictions[:, 0]

    def totals(self, table: Table, outputs: Array) -> Floats:
        squared_error = table.row_weights() @ table.schema.task.losses(outputs, table.labels)
        return np.array([squared_error, self.root_loss(table)])

    def score(self, totals: Floats) -> float:
        squared_error, root_loss = totals
        return 1 - float(np.sqrt(ratio(squared_error, root_loss)))

    def root_loss(self, table: Table) -> float:
        weights = table.row_weights()
        return float(weights @ (table.labels - np.average(table.labels, weights=weights)) ** 2)

    def loss_if_all_wrong(self, path: PruningPath) -> float:
        return path.root_loss

    def size_penalty(self, scores: Floats) -> float:
        """Where an outlier makes most of the error, whatever the tree, every gain is small but must count."""
        best_gain = float(scores.max() - scores[0])
        return _RMSE_SIZE_PENALTY * min(max(_RMSE_GAIN_PARTS * best_gain, _LEAST_PENALTY_SHARE), 1)

    def point(self, leaves: int, scores: Scores) -> Point:
        assert isinstance(scores, NumberScores)
        return Point(leaves, scores.rmse)


@dataclass(frozen=True)
class ClassObjective(Objective):
    """A metric of a classifier."""

    positive: int | None

    @abstractmethod
    def measure(self, metrics: ClassMetrics) -> float:
        """This objective's metric."""

    def merit(self, scores: ClassScores) -> float:
        """The metric on the scale of accuracy: the higher the better."""
        return self.measure(scores)

    def best_outputs(self, predictions: Floats, class_costs: Floats) -> Array:
        return np.asarray((predictions * class_costs).argmax(axis=1))

    def totals(self, table: Table, outputs: Array) -> Floats:
        return confusion_totals(table, outputs)

    def score(self, totals: Floats) -> float:
        return self.measure(ConfusionTotals(totals))

    def root_loss(self, table: Table) -> float:
        return table.total_weight() - float(table.class_totals().max())

    def loss_if_all_wrong(self, path: PruningPath) -> float:
        return float(path.tree.weight[0])

    def decided(self, tree: Tree, class_costs: Floats, rows: Table) -> Tree:
        return replace(tree, decision=LargestShare(class_costs))

    def point(self, leaves: int, scores: Scores) -> Point:
        assert isinstance(scores, ClassScores)
        if self.positive is None:
            return Point(leaves, self.measure(scores))
        return Point(
            leaves=leaves,
            score=self.measure(scores),
            precision=scores.of(scores.precisions, self.positive),
            false_alarms=scores.false_positive_rate(self.positive),
            misses=1 - scores.of(scores.recalls, self.positive),
        )


class AccuracyObjective(ClassObjective):
    """The share of rows that are right."""

    metric = "accuracy"

    def measure(self, metrics: ClassMetrics) -> float:
        return metrics.accuracy

    def class_costs(self, table: Table, predictions: Floats) -> Floats:
        return np.ones(len(table.schema.classes))

    def size_penalty(self, scores: Floats) -> float:
        """Where the root is right on more than 3 rows in 4, every gain is small but must count."""
        return _SIZE_PENALTY * math.sqrt(min(1, 4 * (1 - scores[0])))

    def constrained(self, utilities: Floats, totals: Floats, rows: int) -> Floats:
        """If some pruning clearly beats the root, only such prunings are acceptable."""
        scores = np.array([self.score(each) for each in totals])
        standard_error = math.sqrt(scores[0] * (1 - scores[0]) / rows)
        beats_root = scores > scores[0] + _CLEAR_STANDARD_ERRORS * standard_error
        return np.where(beats_root, utilities, -math.inf) if beats_root.any() else utilities


@dataclass(frozen=True, eq=False)
class CostObjective(AccuracyObjective):
    """A low mean cost. The score is 1 less its share of the cost if every row had its worst answer.

    The search weights each class by what its mistakes cost. The `remaining` costs are what that leaves unsaid.
    """

    remaining: Floats | None

    metric = "cost"

    def merit(self, scores: ClassScores) -> float:
        assert scores.costs is not None
        return 1 - scores.cost * float(scores.total_weight() / (scores.support @ scores.costs.max(axis=1)))

    def class_costs(self, table: Table, predictions: Floats) -> Floats:
        return mistake_weights(table.schema)

    def best_outputs(self, predictions: Floats, class_costs: Floats) -> Array:
        return np.asarray(expected_savings(predictions * class_costs, self.remaining).argmax(axis=1))

    def totals(self, table: Table, outputs: Array) -> Floats:
        costs = table.schema.costs
        assert costs is not None
        return np.array([table.row_weights() @ costs[table.labels, outputs], table.class_totals() @ costs.max(axis=1)])

    def score(self, totals: Floats) -> float:
        return 1 - float(ratio(*totals))

    def root_loss(self, table: Table) -> float:
        costs = table.schema.costs
        return super().root_loss(table) if costs is None else float((table.class_totals() @ costs).min())

    def decided(self, tree: Tree, class_costs: Floats, rows: Table) -> Tree:
        return replace(tree, decision=cheapest_class(tree.schema))

    def point(self, leaves: int, scores: Scores) -> Point:
        assert isinstance(scores, ClassScores)
        return Point(leaves, scores.cost)


class LogLossObjective(CostObjective):
    """A low log loss. The score is 1 less its share of that of a single leaf. Any costs decide only the answers."""

    metric = "log-loss"

    def merit(self, scores: ClassScores) -> float:
        assert scores.probabilities is not None
        return -scores.probabilities.log_loss / _LOG_LOSS_PER_ERROR

    def clipped(self, table: Table) -> Table:
        return replace(table, schema=replace(table.schema, costs=None, for_log_loss=True))

    def totals_at(self, table: Table, tree: Tree, nodes: Ints) -> Floats:
        return self._totals_of(table, tree.value[nodes, table.labels])

    def totals_of_forest(self, table: Table, predictions: Floats, class_costs: Floats) -> Floats:
        return self._totals_of(table, predictions[np.arange(len(table)), table.labels])

    def _totals_of(self, table: Table, of_truth: Floats) -> Floats:
        """The probabilities are drawn a little towards the shares of the classes, as the finished tree's will be."""
        shares = table.class_totals() / table.total_weight()
        smoothed = (1 - _SMOOTHING) * of_truth + _SMOOTHING * shares[table.labels]
        return np.array([-table.row_weights() @ np.log(smoothed), self.root_loss(table)])

    def root_loss(self, table: Table) -> float:
        totals = table.class_totals()
        totals = totals[totals > 0]
        return float(-totals @ np.log(totals / totals.sum()))

    def size_penalty(self, scores: Floats) -> float:
        return _LOG_LOSS_SIZE_PENALTY * max(float(scores.max() - scores[0]), _LEAST_LOG_LOSS_GAIN)

    def constrained(self, utilities: Floats, totals: Floats, rows: int) -> Floats:
        return utilities

    def decided(self, tree: Tree, class_costs: Floats, rows: Table) -> Tree:
        return shrunk(tree, _PRIOR_ROWS * rows.total_weight() / len(rows))

    def simplified(self, tree: Tree) -> Tree:
        return without_equal_leaves(tree)

    def point(self, leaves: int, scores: Scores) -> Point:
        assert isinstance(scores, ClassScores)
        assert scores.probabilities is not None
        return Point(leaves, scores.probabilities.log_loss)


class BalancedAccuracyObjective(ClassObjective):
    """The mean recall of the classes."""

    metric = "balanced-accuracy"

    def measure(self, metrics: ClassMetrics) -> float:
        return metrics.of(metrics.recalls, None)

    def class_costs(self, table: Table, predictions: Floats) -> Floats:
        return _nonzero_class_totals(table) ** -1


class F1Objective(ClassObjective):
    """The F1 of the positive class or, without one, macro-F1."""

    metric = "f1"

    def measure(self, metrics: ClassMetrics) -> float:
        return metrics.of(metrics.f1s, self.positive)

    def class_costs(self, table: Table, predictions: Floats) -> Floats:
        """F1 is highest when the positive class is given above a probability of half that F1.

        See Lipton, Elkan and Naryanaswamy, "Optimal Thresholding of Classifiers to Maximize F1 Measure", 2014.
        Macro-F1 takes costs halfway between those of accuracy and of balanced accuracy.
        """
        if self.positive is None:
            return _nonzero_class_totals(table) ** -0.5
        _, hits, predicted = _threshold_sweep(table, predictions, self.positive)
        best_f1 = f1_score(hits, predicted, hits[-1]).max()
        return _costs_for_threshold(table, self.positive, best_f1 / 2)

    def size_penalty(self, scores: Floats) -> float:
        return _F1_SIZE_PENALTY


@dataclass(frozen=True)
class RecallObjective(ClassObjective):
    """The recall of the positive class, at a precision that calibration confirms to be `min_precision` or more."""

    positive: int
    min_precision: float

    metric = "recall"

    def measure(self, metrics: ClassMetrics) -> float:
        return metrics.of(metrics.recalls, self.positive)

    def set_aside(self, table: Table, splitter: FoldSplitter) -> tuple[Table, Calibration | None]:
        kept = splitter.folds(table, CALIBRATION_FOLDS) == CALIBRATION_FOLDS - 1
        if not kept.any():
            return table, None
        return table.take(~kept), Calibration(table.take(kept), self.positive, self.min_precision)

    def class_costs(self, table: Table, predictions: Floats) -> Floats:
        """The costs for the lowest threshold at which the forest has the precision."""
        order, hits, predicted = _threshold_sweep(table, predictions, self.positive)
        last = np.flatnonzero(hits >= self.min_precision * predicted).max(initial=0)
        return _costs_for_threshold(table, self.positive, predictions[order[last], self.positive])

    def attempts(self) -> Sequence[Objective]:
        """Aim for the precision that was asked for, and then for ever higher ones."""
        return [replace(self, min_precision=1 - share * (1 - self.min_precision)) for share in _FALSE_POSITIVE_SHARES]

    def leaf_limit(self, max_leaves: int | None, rows: int) -> int | None:
        if not self.min_precision:
            return max_leaves
        return min(max_leaves or rows, rows // _ROWS_PER_LEAF + 2)

    def class_factors(self, classes: int) -> list[Floats]:
        """The class costs suit the forest, and a small tree needs others to land on the precision."""
        return [np.where(np.arange(classes) == self.positive, factor, 1.0) for factor in _POSITIVE_FACTORS]

    def constrained(self, utilities: Floats, totals: Floats, rows: int) -> Floats:
        """Prunings that calibration would not confirm rank below all others, by how far they fall short."""
        prunings = [ConfusionTotals(each) for each in totals]
        # Calibration has fewer rows than the search, so its bounds are wider.
        weight_per_calibration_row = prunings[0].total_weight() / rows * (CALIBRATION_FOLDS - 1)
        hits = np.array([each.hits[self.positive] for each in prunings]) / weight_per_calibration_row
        predicted = np.array([each.predicted[self.positive] for each in prunings]) / weight_per_calibration_row
        shortfall = self.min_precision - precision_bound(hits, predicted)
        return np.where(shortfall > 0, -1 - shortfall, utilities)


#: The objectives that `--metric` names.
CLASS_OBJECTIVES: Mapping[str, type[AccuracyObjective | BalancedAccuracyObjective | F1Objective]] = {
    each.metric: each for each in (AccuracyObjective, BalancedAccuracyObjective, F1Objective)
}


def _nonzero_class_totals(table: Table) -> Floats:
    """The weight of each class, where a class without rows counts as the commonest."""
    totals = table.class_totals()
    return np.where(totals > 0, totals, totals.max())


def _threshold_sweep(table: Table, probabilities: Floats, positive: int) -> tuple[Ints, Floats, Floats]:
    """The rows from the likeliest positive down, and the weight of the positives and of all rows up to each."""
    order = np.argsort(-probabilities[:, positive], kind="stable")
    weights = table.row_weights()[order]
    return order, np.cumsum(weights * (table.labels[order] == positive)), np.cumsum(weights)


def _costs_for_threshold(table: Table, positive: int, threshold: float) -> Floats:
    """The class costs under which the positive class is the cheaper output above this probability."""
    lowest, highest = _THRESHOLD_RANGE
    threshold = min(max(threshold, lowest), highest)
    return np.where(np.arange(len(table.schema.classes)) == positive, 1 - threshold, threshold)
