"""Reads a formula. Python's parser gives its syntax tree, of which a few nodes are allowed. Nothing is run."""

import ast
import keyword
import math
import warnings
from collections.abc import Callable, Mapping
from typing import NamedTuple

from treegen._util.errors import show
from treegen.data.column import Column, DateColumn, DerivedColumn
from treegen.data.formula import (
    Constant,
    Expression,
    Formula,
    Operand,
    Operation,
    Operator,
    Spelled,
    constant,
    evaluate,
    infix,
    negation,
)

_LONGEST_TEXT = 20_000
#: Columns, numbers and operations, with earlier formulas written out.
_MOST_TERMS = 200
#: Brackets within brackets. SQL must repeat what is in `min` and `max`, so each of those counts twice.
_DEEPEST = 10
_OPERATORS: Mapping[type, Operator] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_FUNCTIONS: Mapping[str, Operator] = {"abs": "abs", "min": "min", "max": "max"}
_ALLOWED = "use + - * /, brackets, abs, min, max, numbers and columns, with quotes around a name such as 'Body mass'"
_TOO_LONG = (
    f"it has over {_MOST_TERMS} terms, or brackets over {_DEEPEST} deep, with earlier formulas written out; shorten it"
)


class FormulaError(Exception):
    """What is wrong with a formula, and the remedy."""


class _Parsed(NamedTuple):
    """A part of a formula. Parts that are constant are worked out, since Go would do that with another precision."""

    expression: Expression
    spelled: Spelled
    is_date: bool = False


def parse_formula(text: str, find: Callable[[str], tuple[int, Column]]) -> Formula:
    """`find` gives the position and the column of a name. The text of the result has the columns' own names."""
    if len(text) > _LONGEST_TEXT:
        raise FormulaError(_TOO_LONG)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of a backslash in a name
            syntax = ast.parse(text.strip(), mode="eval")
    except (SyntaxError, ValueError):
        raise FormulaError(f"it cannot be read; {_ALLOWED}") from None
    except (RecursionError, MemoryError):
        raise FormulaError(_TOO_LONG) from None
    if sum(isinstance(node, ast.expr) for node in ast.walk(syntax)) > _MOST_TERMS:
        raise FormulaError(_TOO_LONG)

    parsed = _parse(syntax.body, find)
    if isinstance(parsed.expression, Constant):
        raise FormulaError("it names no column, and so is the same for every row; name one")
    if parsed.is_date:
        raise FormulaError("it gives a date, and must give a number; subtract another date from it")
    terms, depth = _size(parsed.expression)
    if terms > _MOST_TERMS or depth > _DEEPEST or len(parsed.spelled.text) > _LONGEST_TEXT:
        raise FormulaError(_TOO_LONG)
    return Formula(parsed.spelled.text, parsed.expression)


def _parse(node: ast.expr, find: Callable[[str], tuple[int, Column]]) -> _Parsed:
    match node:
        case ast.Name(id=name) | ast.Constant(value=str(name)):
            return _column(*find(name))
        case ast.Constant(value=int(number) | float(number)) if not isinstance(number, bool):
            value = float(number) if number < 1e308 else math.inf
            return _Parsed(_finite(value), constant(value))
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            return _parse(operand, find)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            argument = _parse(operand, find)
            return _operation("neg", [argument], negation(argument.spelled))
        case ast.BinOp(op=sign) if type(sign) in _OPERATORS:
            operator = _OPERATORS[type(sign)]
            left = _parse(node.left, find)
            right = _parse(node.right, find)
            return _operation(operator, [left, right], infix(operator, left.spelled, right.spelled))
        case ast.Call(func=ast.Name(id=name), keywords=[]) if name.lower() in _FUNCTIONS:
            operator = _FUNCTIONS[name.lower()]
            arguments = [_parse(argument, find) for argument in node.args]
            if not arguments or (operator == "abs") != (len(arguments) == 1):
                raise FormulaError("abs takes one value, and min and max two or more")
            listed = ", ".join(argument.spelled.text for argument in arguments)
            return _operation(operator, arguments, Spelled(f"{operator}({listed})"))
    raise FormulaError(f"{show(ast.unparse(node))} is not allowed; {_ALLOWED}")


def _column(position: int, column: Column) -> _Parsed:
    if column.takes_text or not column.is_ordered:
        raise FormulaError(f"{show(column.name)} holds categories; if those are numbers, name it in --numeric")
    name = column.name
    is_plain = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
    expression = column.formula.expression if isinstance(column, DerivedColumn) else Operand(position, column.scale)
    return _Parsed(expression, Spelled(name if is_plain else repr(name)), isinstance(column, DateColumn))


def _operation(operator: Operator, arguments: list[_Parsed], spelled: Spelled) -> _Parsed:
    dates = [argument.is_date for argument in arguments]
    if any(dates) and not (all(dates) and operator in ("-", "min", "max")):
        raise FormulaError(
            f"{show(spelled.text)} has no meaning for a date; subtract one date from another, which gives days"
        )
    expressions = tuple(argument.expression for argument in arguments)
    if operator == "/" and expressions[1] == Constant(0):
        raise FormulaError(f"{show(spelled.text)} always divides by zero; correct it")
    expression: Expression = Operation(operator, expressions)
    if all(isinstance(each, Constant) for each in expressions):
        expression = _finite(float(evaluate(expression, ())))
    return _Parsed(expression, spelled, is_date=any(dates) and operator != "-")


def _finite(value: float) -> Constant:
    if not math.isfinite(value):
        raise FormulaError("a number in it is too large; correct it")
    return Constant(value)


def _size(expression: Expression) -> tuple[int, int]:
    """The terms, and how deep they nest. A chain such as `a + b + c` is one level."""
    if not isinstance(expression, Operation):
        return 1, 0
    terms, depths = zip(*map(_size, expression.arguments), strict=True)
    if expression.operator in ("min", "max"):
        return 1 + sum(terms), max(depths) + 2
    return 1 + sum(terms), max(*depths, depths[-1] + 1)
