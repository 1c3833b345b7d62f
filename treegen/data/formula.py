"""A formula over the columns of a row, as a tree of operations on doubles.

A missing operand or a division by zero gives a missing value. This is the reference for every language.
"""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from treegen._util.arrays import Array, Floats
from treegen.data.fixed_point import stepped
from treegen.data.text import number_text

#: `min` and `max` take two or more arguments, `neg` and `abs` one, and the others two.
Operator = Literal["+", "-", "*", "/", "neg", "abs", "min", "max"]


@dataclass(frozen=True)
class Operand:
    """The column at this position of the schema. With a `scale`, it is rounded to whole steps, as in training."""

    position: int
    scale: int | None = None


@dataclass(frozen=True)
class Constant:
    value: float


@dataclass(frozen=True)
class Operation:
    operator: Operator
    arguments: tuple["Expression", ...]


Expression = Operand | Constant | Operation


@dataclass(frozen=True)
class Formula:
    """The `expression` has only inputs as operands: earlier formulas, which the `text` may name, are written out."""

    text: str
    expression: Expression

    @property
    def operands(self) -> list[int]:
        return sorted({part.position for part in parts_of(self.expression) if isinstance(part, Operand)})


def _divide(top: Floats, bottom: Floats) -> Floats:
    return np.where(bottom == 0, np.nan, np.divide(top, bottom))


FUNCTIONS: Mapping[Operator, Callable[..., Floats]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": _divide,
    "neg": np.negative,
    "abs": np.abs,
    "min": lambda *values: functools.reduce(np.minimum, values),
    "max": lambda *values: functools.reduce(np.maximum, values),
}


def evaluate(
    expression: Expression,
    values: Sequence[Array] | Mapping[int, Array],
    functions: Mapping[Operator, Callable[..., Floats]] = FUNCTIONS,
) -> Floats:
    """The result for each row. `values` has those of each operand, by its position."""
    if isinstance(expression, Operand):
        own = np.asarray(values[expression.position], np.float64)
        return stepped(own, expression.scale) if expression.scale else own
    if isinstance(expression, Constant):
        return np.array(expression.value)
    with np.errstate(all="ignore"):
        return functions[expression.operator](*(evaluate(each, values, functions) for each in expression.arguments))


def parts_of(expression: Expression) -> Iterator[Expression]:
    """The expression and all that is in it."""
    yield expression
    if isinstance(expression, Operation):
        for argument in expression.arguments:
            yield from parts_of(argument)


def operators_in(expression: Expression) -> set[Operator]:
    return {part.operator for part in parts_of(expression) if isinstance(part, Operation)}


class Spelled(NamedTuple):
    """Source text, and how tightly its outermost operator binds."""

    text: str
    binding: int = 4

    def at_least(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


_BINDINGS = {"+": 1, "-": 1, "*": 2, "/": 2}
_BINDING_OF_NEGATION = 3


def infix(operator: str, left: Spelled, right: Spelled) -> Spelled:
    """With the brackets that keep the order of operations, which decides the rounding."""
    binding = _BINDINGS[operator]
    return Spelled(f"{left.at_least(binding)} {operator} {right.at_least(binding + 1)}", binding)


def negation(value: Spelled) -> Spelled:
    """Two minus signs in a row would be a comment in SQL, and an operator in C."""
    return Spelled(f"-{value.at_least(_BINDING_OF_NEGATION + 1)}", _BINDING_OF_NEGATION)


def constant(value: float, spell: Callable[[float], str] = number_text) -> Spelled:
    return negation(Spelled(spell(-value))) if value < 0 else Spelled(spell(abs(value)))
