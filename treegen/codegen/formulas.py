"""Formulas in the words of a language. Each operation is one on doubles, in the order of the formula."""

import functools
from collections.abc import Callable, Iterable
from typing import NamedTuple

from treegen.data.formula import (
    Constant,
    Expression,
    Operand,
    Operation,
    Spelled,
    constant,
    infix,
    negation,
    operators_in,
    parts_of,
)


class FormulaForms(NamedTuple):
    """How a language spells what is no plain operator, with `{}` for the arguments. Each must pass NaN on.

    `stepped` takes a value and its scale. Where compilers may fuse a multiplication with an addition, `rounded` keeps
    them apart.
    """

    divide: str
    abs: str
    min: str
    max: str
    stepped: str
    rounded: str = ""


class FormulaFunction(NamedTuple):
    """The function that gives a derived column. Its value is missing if one of the `guards` is true."""

    name: str
    comment: str
    guards: list[str]
    expression: str


def spell_formula(expression: Expression, forms: FormulaForms, operand: Callable[[int], Spelled]) -> Spelled:
    """`operand` spells the value of the input at a position."""
    if isinstance(expression, Operand):
        value = operand(expression.position)
        return Spelled(forms.stepped.format(value.text, float(expression.scale))) if expression.scale else value
    if isinstance(expression, Constant):
        return constant(expression.value, repr)
    operator = expression.operator
    parts = [spell_formula(argument, forms, operand) for argument in expression.arguments]
    if operator == "neg":
        return negation(parts[0])
    if operator == "abs":
        return Spelled(forms.abs.format(parts[0].text))
    if operator in ("min", "max"):
        form = forms.min if operator == "min" else forms.max
        return Spelled(functools.reduce(form.format, (part.text for part in parts)))
    if operator == "/" and not isinstance(expression.arguments[1], Constant):
        return Spelled(forms.divide.format(parts[0].text, parts[1].text))
    if operator in ("+", "-") and forms.rounded:
        parts = [
            Spelled(forms.rounded.format(part.text)) if _may_end_in_product(argument) else part
            for part, argument in zip(parts, expression.arguments, strict=True)
        ]
    return infix(operator, *parts)


def _may_end_in_product(expression: Expression) -> bool:
    """A compiler may make a product of a division, and sees through a change of sign."""
    is_sum = isinstance(expression, Operation) and expression.operator in ("+", "-")
    return not is_sum and not operators_in(expression).isdisjoint(("*", "/"))


def forms_used(expressions: Iterable[Expression]) -> set[str]:
    """The fields of `FormulaForms` that these formulas need."""
    parts = [part for expression in expressions for part in parts_of(expression)]
    used = {"stepped" for part in parts if isinstance(part, Operand) and part.scale}
    for part in (part for part in parts if isinstance(part, Operation)):
        if part.operator in ("abs", "min", "max"):
            used.add(str(part.operator))
        elif part.operator == "/" and not isinstance(part.arguments[1], Constant):
            used.add("divide")
        elif part.operator in ("+", "-") and any(map(_may_end_in_product, part.arguments)):
            used.add("rounded")
    return used
