"""What a tree predicts: a class or a number."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen.data.text import Label, label_text, number_text

#: While a tree is fitted for log loss, a class that a node lacks counts as having this share.
_LEAST_SHARE = 0.001


class Task(ABC):
    """A label or an output is the position of a class, or the number itself.

    A label also stands for a vector of `width` figures: a 1 at its class, or just the number. A node's value is the
    mean of those vectors.
    """

    #: As `--task` and saved models spell it.
    name: ClassVar[str]

    @property
    @abstractmethod
    def width(self) -> int:
        """The length of a node's value, and of its counts."""

    @abstractmethod
    def answer(self, output: float) -> Label:
        """The label or number that users get for an output."""

    @abstractmethod
    def answers(self, outputs: Array) -> Array:
        """`answer` for each output, in the type that holds them all."""

    @abstractmethod
    def text(self, output: float) -> str:
        """An output as it is printed."""

    @abstractmethod
    def count_places(self, labels: Array) -> Ints:
        """For each label, the place among a node's counts that it adds to."""

    @abstractmethod
    def amounts(self, labels: Array) -> Array:
        """For each label, the figure of its vector at that place."""

    @abstractmethod
    def losses(self, outputs: Array, labels: Array) -> Array:
        """For each row, what its output costs, or its squared error."""

    def losses_at(self, value: Floats, outputs: Array, nodes: Ints, labels: Array) -> Array:
        """The loss of each row at its node, in a tree whose nodes have this `value` and these `outputs`."""
        return self.losses(outputs[nodes], labels)

    @abstractmethod
    def best_constant(self, labels: Array, weights: Floats | None) -> float:
        """The one output with the least loss: the cheapest or commonest class, or the mean."""


@dataclass(frozen=True)
class Classification(Task):
    """Without `costs`, every mistake costs 1."""

    classes: tuple[Label, ...]
    costs: Floats | None = field(default=None, compare=False)

    name = "classify"

    @property
    def width(self) -> int:
        return len(self.classes)

    def answer(self, output: float) -> Label:
        return self.classes[int(output)]

    def answers(self, outputs: Array) -> Array:
        is_one_numeric_type = set(map(type, self.classes)) in ({int}, {float}, {bool})
        return np.array(self.classes, None if is_one_numeric_type else object)[outputs]

    def text(self, output: float) -> str:
        return label_text(self.answer(output))

    def count_places(self, labels: Array) -> Ints:
        return labels.astype(np.int64, copy=False)

    def amounts(self, labels: Array) -> Array:
        return np.ones(len(labels))

    def losses(self, outputs: Array, labels: Array) -> Array:
        return np.not_equal(outputs, labels) if self.costs is None else self.costs[labels, outputs]

    def best_constant(self, labels: Array, weights: Floats | None) -> float:
        return self.cheapest(np.bincount(labels, weights, self.width))

    def cheapest(self, totals: Array) -> int:
        """The best answer for rows with these totals of each class."""
        return int(totals.argmax() if self.costs is None else (totals @ self.costs).argmin())


class ProbabilityEstimation(Classification):
    """Classes whose probabilities are to be right, so that a row's loss is its log loss."""

    def losses_at(self, value: Floats, outputs: Array, nodes: Ints, labels: Array) -> Array:
        return np.asarray(-np.log(np.maximum(value[nodes, labels], _LEAST_SHARE)))


@dataclass(frozen=True)
class Regression(Task):
    name = "regress"

    @property
    def width(self) -> int:
        return 1

    def answer(self, output: float) -> Label:
        return float(output)

    def answers(self, outputs: Array) -> Array:
        return outputs

    def text(self, output: float) -> str:
        return number_text(output)

    def count_places(self, labels: Array) -> Ints:
        return np.zeros(len(labels), np.int64)

    def amounts(self, labels: Array) -> Array:
        return labels

    def losses(self, outputs: Array, labels: Array) -> Array:
        return np.asarray((outputs - labels) ** 2)

    def best_constant(self, labels: Array, weights: Floats | None) -> float:
        return float(np.average(labels, weights=weights))


def plain_costs(n_classes: int) -> Floats:
    """Every mistake costs 1."""
    return 1 - np.eye(n_classes)
