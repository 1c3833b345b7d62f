"""How a node's value becomes its answer."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen.data.schema import Schema
from treegen.data.task import Regression, Task

#: Scores closer than this share of the higher one are tied.
_TIE = 1e-12


class Decision(ABC):
    """Turns the `value` of each node, a row of class shares or of one number, into its output."""

    @abstractmethod
    def outputs(self, value: Floats, parent: Ints) -> Array:
        """A class position or a number for each node."""

    def of_nodes(self, nodes: Array) -> "Decision":
        """The same decision for a tree of these nodes."""
        return self

    def overridden(self, value: Floats, outputs: Array) -> tuple[Floats, "Decision"]:
        """The value and the decision of a tree that is to give these outputs."""
        return value, Assigned(outputs)


class Identity(Decision):
    """The value is the number to give."""

    def outputs(self, value: Floats, parent: Ints) -> Array:
        return value[:, 0]

    def overridden(self, value: Floats, outputs: Array) -> tuple[Floats, Decision]:
        return outputs.astype(np.float64)[:, None], self


@dataclass(frozen=True, eq=False)
class LargestShare(Decision):
    """The class with the largest share, times its cost. A tie goes to the parent's class, else to the first."""

    class_costs: Floats | None = None

    def outputs(self, value: Floats, parent: Ints) -> Array:
        return _highest(value if self.class_costs is None else value * self.class_costs, parent)


@dataclass(frozen=True, eq=False)
class LeastCost(Decision):
    """The class with the least expected cost. Ties go as for `LargestShare`."""

    costs: Floats

    def outputs(self, value: Floats, parent: Ints) -> Array:
        return _highest(expected_savings(value, self.costs), parent)


def expected_savings(shares: Floats, costs: Floats | None) -> Floats:
    """For each answer, how much less it costs than if each row had its worst one."""
    return shares if costs is None else shares @ (costs.max(axis=1, keepdims=True) - costs)


def cheapest_class(schema: Schema) -> Decision:
    return LargestShare() if schema.costs is None else LeastCost(schema.costs)


def _highest(scores: Floats, parent: Ints) -> Array:
    highest = scores[np.arange(len(scores)), scores.argmax(axis=1), None]
    is_best = scores >= highest * (1 - _TIE)
    outputs = is_best.argmax(axis=1)
    for node in np.flatnonzero(np.count_nonzero(is_best[1:], axis=1) > 1) + 1:
        if is_best[node, outputs[parent[node]]]:
            outputs[node] = outputs[parent[node]]
    return np.asarray(outputs)


@dataclass(frozen=True, eq=False)
class Assigned(Decision):
    """Each node has the output that it was given: by a saved model, a rule, or a pass that chose it."""

    by_node: Array

    def outputs(self, value: Floats, parent: Ints) -> Array:
        return self.by_node

    def of_nodes(self, nodes: Array) -> Decision:
        return Assigned(self.by_node[nodes])


def class_shares(counts: Floats) -> Floats:
    """Each node's counts as shares of its weight. A node without weight has only zeros."""
    weight = np.add.reduce(counts, axis=1, keepdims=True)
    return np.asarray(counts / np.where(weight > 0, weight, 1))


def value_and_decision(task: Task, counts: Floats, outputs: Array) -> tuple[Floats, Decision]:
    """What makes nodes with these training `counts` give these `outputs`."""
    if isinstance(task, Regression):
        return outputs.astype(np.float64)[:, None], Identity()
    return class_shares(counts), Assigned(outputs)
