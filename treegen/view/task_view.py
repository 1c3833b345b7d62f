"""All that the views show differently for classes and for means. `task_view` chooses between the two."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from treegen._util.arrays import Floats, Ints
from treegen.model.describe import answer_text, answer_texts, printable
from treegen.model.metrics import Scores, ratio, score_leaves
from treegen.model.model_data import ModelData
from treegen.model.tree import Tree
from treegen.view.ensemble import MemberData
from treegen.view.palette import OTHER, class_colours, on_ramp

#: A node's bar, from left to right: the colour of each part, and its share of the width.
ShareBar = list[tuple[str, float]]

#: ANSI styles: bold blue, yellow, green, magenta, cyan and red. The terminal's own colours suit its background.
_CLASS_STYLES = ("1;34", "1;33", "1;32", "1;35", "1;36", "1;31")
_MEAN_STYLE = "1;36"
#: Means are rounded to so many steps of the ramp, which keeps Mermaid's list of styles short.
_SHADES = 32
#: The lowest mean fills this share of its bar, so that its colour shows.
_SHORTEST_BAR = 0.04


class TaskView(ABC):
    """How the answers of one model are shown."""

    #: What the tests of the tree reduce, in the manual's words.
    impurity: ClassVar[str]
    has_confusion_matrix: ClassVar[bool]

    def __init__(self, saved: ModelData) -> None:
        self.saved = saved
        self.tree = saved.tree

    def answers(self, nodes: Ints) -> list[str]:
        """What each node gives."""
        return answer_texts(self.tree, nodes)

    @abstractmethod
    def legend(self) -> list[tuple[str, str]]:
        """Each colour of a picture, and what it stands for."""

    @abstractmethod
    def colours(self, nodes: Ints) -> list[str]:
        """The colour of each node's answer."""

    @abstractmethod
    def bars(self, nodes: Ints) -> list[ShareBar]:
        """The bar of each node in a picture."""

    @abstractmethod
    def remarks(self, nodes: Ints, answers: list[str]) -> list[str]:
        """What a picture says of each node after its number of rows, if anything. `answers` are those of the nodes."""

    @abstractmethod
    def terminal_styles(self) -> list[str]:
        """The ANSI style of every node's answer."""

    @abstractmethod
    def rules_remark(self) -> str:
        """The clause, if any, that the heading of the rules needs to explain `rule_columns`."""

    @abstractmethod
    def rule_columns(self, leaves: Ints) -> dict[str, list[str]]:
        """Figures that compare each leaf with the root, by the heading of their column."""

    @abstractmethod
    def training_scores(self) -> Scores | None:
        """The scores on the training rows, if the model holds what they need."""


class ClassView(TaskView):
    """Each class has a colour, and a bar shows the shares of the classes."""

    impurity = "confusion"
    has_confusion_matrix = True

    def legend(self) -> list[tuple[str, str]]:
        names = map(printable, self.tree.schema.class_names)
        entries = list(zip(class_colours(self.saved), names, strict=True))
        coloured = [(colour, name) for colour, name in entries if colour != OTHER]
        others = len(entries) - len(coloured)
        if others < 2:
            return entries
        return [*coloured, (OTHER, f"{others:,} other classes")]

    def colours(self, nodes: Ints) -> list[str]:
        colours = class_colours(self.saved)
        return [colours[output] for output in self.tree.output[nodes].tolist()]

    def bars(self, nodes: Ints) -> list[ShareBar]:
        """Classes of one colour are one part."""
        colours = class_colours(self.saved)
        distinct = list(dict.fromkeys(colours))
        examples = self.saved.examples[nodes]
        shares = ratio(examples @ np.equal.outer(colours, distinct), examples.sum(axis=1, keepdims=True))
        return [
            [(colour, share) for colour, share in zip(distinct, row, strict=True) if share] for row in shares.tolist()
        ]

    def remarks(self, nodes: Ints, answers: list[str]) -> list[str]:
        """The share of a leaf's rows that have its class, or the probability of that if it differs."""
        is_leaf = self.tree.is_leaf[nodes].tolist()
        figures = self.tree.value if self.saved.has_own_probabilities else self.saved.examples
        right = figures[nodes, self.tree.output[nodes]].tolist()
        totals = figures[nodes].sum(axis=1).tolist()
        return [
            _whole_percentage(own / total) if leaf and total else ""
            for leaf, own, total in zip(is_leaf, right, totals, strict=True)
        ]

    def terminal_styles(self) -> list[str]:
        return [_CLASS_STYLES[output % len(_CLASS_STYLES)] for output in self.tree.output.tolist()]

    def rules_remark(self) -> str:
        return ""

    def rule_columns(self, leaves: Ints) -> dict[str, list[str]]:
        """Precision is the share of a leaf's examples that have its answer; lift is that over the share among all."""
        examples = self.saved.examples
        shares = ratio(examples, examples.sum(axis=1, keepdims=True))
        outputs = self.tree.output[leaves]
        precision = shares[leaves, outputs]
        lifts = ratio(precision, shares[0, outputs])
        return {"precision": percentages(precision), "lift": [f"{lift:.2f}" for lift in lifts.tolist()]}

    def training_scores(self) -> Scores | None:
        """They follow from the counts at the leaves."""
        tree = self.tree
        examples = self.saved.examples[tree.is_leaf]
        if not examples.any():
            return self.saved.record.training
        return score_leaves(tree.schema, examples, tree.output[tree.is_leaf], 0)


class MeanView(TaskView):
    """A mean's place between the lowest and the highest gives its colour on a ramp, and the length of its bar."""

    impurity = "squared error"
    noun = "mean"
    has_confusion_matrix = False

    def legend(self) -> list[tuple[str, str]]:
        lowest = int(self.tree.output.argmin())
        highest = int(self.tree.output.argmax())
        high_end = (on_ramp(1), f"highest {self.noun}, {answer_text(self.tree, highest)}")
        if lowest == highest:
            return [high_end]
        return [(on_ramp(0), f"lowest {self.noun}, {answer_text(self.tree, lowest)}"), high_end]

    def colours(self, nodes: Ints) -> list[str]:
        shades = [on_ramp(step / _SHADES) for step in range(_SHADES + 1)]
        return [shades[round(place * _SHADES)] for place in self._places(nodes)]

    def bars(self, nodes: Ints) -> list[ShareBar]:
        return [
            [(colour, _SHORTEST_BAR + (1 - _SHORTEST_BAR) * place)]
            for colour, place in zip(self.colours(nodes), self._places(nodes), strict=True)
        ]

    def _places(self, nodes: Ints) -> list[float]:
        """Each mean on a scale from 0 to 1. Halving first keeps the differences from overflowing."""
        low, high = mean_range(self.tree)
        places: list[float] = ((self.tree.output[nodes] / 2 - low / 2) / (high / 2 - low / 2 or 1)).tolist()
        return places

    def remarks(self, nodes: Ints, answers: list[str]) -> list[str]:
        """The mean of an inner node. A leaf has its mean as its title."""
        is_leaf = self.tree.is_leaf[nodes].tolist()
        return ["" if leaf else f"mean {mean}" for leaf, mean in zip(is_leaf, answers, strict=True)]

    def terminal_styles(self) -> list[str]:
        return [_MEAN_STYLE] * len(self.tree)

    def rules_remark(self) -> str:
        return f", whose mean is {answer_text(self.tree, 0)}"

    def rule_columns(self, leaves: Ints) -> dict[str, list[str]]:
        differences = self.tree.output[leaves] - self.tree.output[0]
        return {"from mean": [f"{difference:+.4g}" for difference in differences.tolist()]}

    def training_scores(self) -> Scores | None:
        return self.saved.record.training


class MemberView(MeanView):
    """The leaves of a tree in an ensemble are no answers, but values that it adds."""

    noun = "value"


class AdditionsView(ClassView):
    """A leaf adds to the scores of a few classes, and has the colour of the one that gains most."""

    def __init__(self, saved: ModelData, additions: Floats) -> None:
        super().__init__(saved)
        self.additions = additions

    def answers(self, nodes: Ints) -> list[str]:
        """`+12 setosa, -4 virginica`, the largest first."""
        names = list(map(printable, self.tree.schema.class_names))
        texts = []
        for values in self.additions[nodes].tolist():
            served = sorted((each for each in range(len(names)) if values[each]), key=lambda each: -values[each])
            texts.append(", ".join(f"{values[each]:+.6g} {names[each]}" for each in served) or "nothing")
        return texts

    def remarks(self, nodes: Ints, answers: list[str]) -> list[str]:
        return [""] * len(nodes)

    def colours(self, nodes: Ints) -> list[str]:
        gains = (self.additions[nodes].max(axis=1) > 0) & self.tree.is_leaf[nodes]
        return [colour if own else OTHER for colour, own in zip(super().colours(nodes), gains.tolist(), strict=True)]

    def bars(self, nodes: Ints) -> list[ShareBar]:
        """The bar shows the node's share of the rows, since the counts do not tell their classes."""
        shares = ratio(self.tree.weight[nodes], self.tree.weight[0]).tolist()
        return [[(colour, share)] for colour, share in zip(self.colours(nodes), shares, strict=True)]


def task_view(saved: ModelData) -> TaskView:
    """The view that suits the model's task."""
    if isinstance(saved, MemberData) and saved.additions is not None:
        return AdditionsView(saved, saved.additions)
    if saved.tree.schema.classes:
        return ClassView(saved)
    return MemberView(saved) if isinstance(saved, MemberData) else MeanView(saved)


def mean_range(tree: Tree) -> tuple[float, float]:
    """The means at the two ends of the colour ramp."""
    return float(tree.output.min()), float(tree.output.max())


def percentages(shares: Floats) -> list[str]:
    return [f"{share:.1%}" for share in shares.tolist()]


def _whole_percentage(share: float) -> str:
    """Only all of a group is 100%."""
    if share < 1:
        return f"{min(share, 0.99):.0%}"
    return "100%"
