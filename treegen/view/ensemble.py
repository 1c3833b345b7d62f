"""What the views of an ensemble share: its description in words, and any one of its trees as a model of its own."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from treegen._util.arrays import Floats
from treegen._util.errors import counted
from treegen.data.column import NumberColumn
from treegen.model.decision import LargestShare
from treegen.model.describe import printable
from treegen.model.ensemble import Ensemble
from treegen.model.model_data import ModelData
from treegen.view.knowledge import knowledge_notes

ROUNDED_NOTE = "long thresholds are rounded here, and exact in the code"

#: The share by which a threshold may be rounded: a step of a 32-bit float or, where that would hide units, far less.
_ROUNDING = 2.0**-23
_ROUNDING_OF_LARGE = 1e-12
_LARGE = 1e6
#: A threshold nearer to zero only says on which side zero is.
_NEGLIGIBLE = 1e-34


@dataclass(frozen=True)
class MemberData(ModelData):
    """One tree of an ensemble. Its numbers are parts of a score, and the name of its target says which tree it is.

    Where leaves add to the scores of several classes, `additions` has each node's values, and `tree` gives the class
    that gains most.
    """

    is_rounded: bool = False
    additions: Floats | None = None
    #: What the user said of the whole ensemble.
    knowledge: tuple[str, ...] = ()

    @cached_property
    def examples(self) -> Floats:
        """Its counts are of all rows. For the bars of a picture, each class has its share of them."""
        tree = self.tree
        return tree.counts * tree.shares() if tree.schema.classes else tree.counts


class _RoundedNumbers(NumberColumn):
    """An imported threshold lies just beside the number that its library has: 2.99999988079071 stands for `< 3`."""

    def show_bound(self, threshold: float) -> tuple[str, bool]:
        rounded = 0.0 if abs(threshold) < _NEGLIGIBLE else threshold
        if rounded and math.isfinite(rounded):
            reach = abs(threshold) * (_ROUNDING if abs(threshold) < _LARGE else _ROUNDING_OF_LARGE)
            shortened = (float(f"{threshold:.{digits}g}") for digits in range(1, 18))
            rounded = next(value for value in shortened if abs(value - threshold) <= reach)
        return self.show(rounded), rounded <= threshold


def shown_trees(saved: ModelData, numbers: Iterable[int]) -> Iterator[ModelData]:
    """The model itself if it is one tree, and otherwise its trees with these numbers, from 1."""
    ensemble = saved.predictor
    if not isinstance(ensemble, Ensemble):
        yield saved
        return
    schema = ensemble.schema
    columns = schema.columns
    if ensemble.is_imported:
        columns = tuple(_RoundedNumbers(each.name) if isinstance(each, NumberColumn) else each for each in columns)
    notes = tuple(knowledge_notes(saved))
    for number in numbers:
        tree = ensemble.trees[number - 1]
        title = f"{schema.target}: tree {number:,} of {len(ensemble.trees):,}"
        additions = tree.value if ensemble.leaf_width > 1 and ensemble.link.uses_exp else None
        if additions is not None:
            tree = replace(tree, value=np.eye(ensemble.n_scores)[additions.argmax(axis=1)])
        if ensemble.leaf_width > 1:
            tree = replace(tree, schema=replace(schema, columns=columns, target=title), decision=LargestShare())
        else:
            if schema.classes:
                title += f", for class {score_class(ensemble, ensemble.first_score[number - 1])}"
            tree = replace(tree, schema=replace(tree.schema, columns=columns, target=title))
        yield MemberData(tree, saved.name, is_rounded=ensemble.is_imported, additions=additions, knowledge=notes)


def score_class(ensemble: Ensemble, score: int) -> str:
    """The class that a score speaks for."""
    return ensemble.schema.class_names[score if ensemble.n_scores > 1 else 1]


def ensemble_size(ensemble: Ensemble) -> str:
    """`200 trees from LightGBM, 6,200 leaves, depth 12`."""
    trees = counted(len(ensemble.trees), "tree")
    source = f" from {printable(ensemble.source)}" if ensemble.is_imported else ""
    return f"{trees}{source}, {counted(ensemble.n_leaves, 'leaf')}, depth {ensemble.depth:,}"


def answer_rule(ensemble: Ensemble) -> str:
    """How the trees give the answer, as a clause."""
    score = "the mean of the trees" if ensemble.divisor > 1 else "the sum of the trees"
    if any(ensemble.base):
        score += ", from a base value," if ensemble.n_scores > 1 else f", from a base of {ensemble.base[0]:.6g},"
    if ensemble.n_scores > 1:
        return f"the class with the highest score, which is {score} for that class"
    if ensemble.schema.classes:
        first, second = map(printable, ensemble.schema.class_names)
        return f"class {second} if {score} is above {ensemble.link.even_score:g}, and otherwise class {first}"
    score = score.removesuffix(",")
    link = ensemble.link
    if link.uses_exp:
        return f"e to the power of {score}" if link.name == "exp" else f"the logistic function of {score}"
    scale = ensemble.schema.target_scale or 1
    if link.slope != 1 or scale != 1:
        score = f"{link.slope / scale:.6g} times {score}"
    if any(link.offsets):
        score += f", plus {link.offsets[0] / scale:.6g}"
    return f"{score}, rounded to steps of {1 / scale:.6g}" if ensemble.rounds else score


def columns_by_importance(ensemble: Ensemble) -> list[int]:
    """The columns that some tree tests, the most important first."""
    return sorted(ensemble.tested.tolist(), key=lambda column: -ensemble.importances[column])
