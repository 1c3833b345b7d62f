"""How the trees of an ensemble add up, and how the sums become an answer, as literals and expressions for templates."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from treegen.data.column import CodeColumn
from treegen.model.ensemble import Ensemble
from treegen.model.rounding import lowest_of_codes

#: One function adds so many trees. Compilers limit its size, and may copy the trees into it.
TREES_PER_SUM = 100


class Addition(NamedTuple):
    """Add what a tree's function returns to a score or, if that is several numbers, to each score."""

    score: int
    function: str


class SumFunction(NamedTuple):
    name: str
    additions: list[Addition]


class Sums:
    """`exp` and `floor` are the language's forms, with `{}` for the argument. `number` spells a literal."""

    def __init__(self, ensemble: Ensemble, exp: str, floor: str, number: Callable[[float], str] = repr) -> None:
        self._link = ensemble.link
        self._target_scale = ensemble.schema.target_scale
        self._exp = exp
        self._floor = floor if ensemble.rounds else ""
        self._number = number
        self.count = ensemble.n_scores
        self.base = list(map(number, ensemble.base))
        #: Empty where the scores are plain sums.
        self.divisor = number(float(ensemble.divisor)) if ensemble.divisor > 1 else ""
        self.has_vectors = ensemble.leaf_width > 1
        self.is_softmax = ensemble.link.name == "softmax"
        self.uses_exp = ensemble.link.uses_exp
        #: The one score of two classes must be above this for the second to be the answer.
        self.even_score = number(ensemble.link.even_score)
        #: Whether the answer is the class with the highest of several scores.
        self.picks_highest = self.count > 1
        #: What the function that gives the scores says of them.
        self.summary = _summary(ensemble)

    def exp(self, argument: str) -> str:
        return self._exp.format(argument)

    def scaled(self, score: str, position: int = 0) -> str:
        """An expression for the argument of the link function, from the score at this position."""
        link = self._link
        scaled = score if link.slope == 1 else f"{self._number(link.slope)} * {score}"
        if self._floor:
            scaled = self._floor.format(f"{scaled} + {self._number(0.5)}")
        return self.plus_offset(scaled, position)

    def plus_offset(self, value: str, position: int = 0) -> str:
        offset = self._link.offsets[position] if self._link.offsets else 0
        return f"{value} {'-' if offset < 0 else '+'} {self._number(abs(offset))}" if offset else value

    def scalings(self, form: str) -> list[tuple[str, str]]:
        """Each score as the `form` spells it, with `{}` for its position, and its `scaled` value if that differs."""
        if self._link.slope == 1 and not self._link.offsets:
            return []
        return [(form.format(each), self.scaled(form.format(each), each)) for each in range(self.count)]

    def linked(self, score: str, *, is_scaled: bool = False) -> str:
        """An expression for the probability or number that one score stands for. Softmax takes all of them."""
        argument = score if is_scaled else self.scaled(score)
        operand = f"({argument})" if any(self._link.offsets) and not is_scaled else argument
        if self._link.name == "exp":
            return self.exp(argument)
        if self._link.name == "logistic":
            one = self._number(1.0)
            return f"{one} / ({one} + {self.exp(f'-{operand}')})"
        return f"{operand} / {self._number(float(self._target_scale))}" if self._target_scale else argument


def _summary(ensemble: Ensemble) -> str:
    combined = "mean" if ensemble.divisor > 1 else "base value plus the sum" if any(ensemble.base) else "sum"
    if ensemble.n_scores > 1:
        return f"the {combined} of the trees for each class. The highest is the prediction."
    if ensemble.schema.classes:
        return f"the {combined} of the trees. Above {ensemble.link.even_score:g}, the second class is the prediction."
    return f"the {combined} of the trees."


def sum_functions(ensemble: Ensemble, tree_names: list[str], name: Callable[[str], str]) -> list[SumFunction]:
    """The functions that add all trees when they are called in order. `name` spells one from its words."""
    additions = list(map(Addition, ensemble.first_score, tree_names))
    return [
        SumFunction(name(f"add_trees_{number}"), additions[start : start + TREES_PER_SUM])
        for number, start in enumerate(range(0, len(additions), TREES_PER_SUM), 1)
    ]


def code_condition(column: CodeColumn, value: str, joint: str) -> str:
    """An expression that is true if the `value` may be the number of a category."""
    lowest = float(lowest_of_codes(column, np.zeros(1))[0])
    from_lowest = f">= {lowest!r}" if column.float32 else "> -1.0"
    return f"{value} {from_lowest} {joint} {value} < {float(column.end)!r}"
