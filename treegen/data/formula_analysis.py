"""What follows from the form of a formula: its steps, and which way it moves with an operand."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

from treegen.data.column import Column
from treegen.data.formula import Constant, Expression, Operand


def step_of(expression: Expression, columns: Sequence[Column]) -> Fraction | None:
    """What every result on paper is a multiple of, if the operands are whole steps. None if it divides by a column."""
    if isinstance(expression, Operand):
        return Fraction(1, columns[expression.position].scale or 1)
    if isinstance(expression, Constant):
        return abs(Fraction(repr(expression.value))) or Fraction(1)
    steps = [step for argument in expression.arguments if (step := step_of(argument, columns))]
    if len(steps) < len(expression.arguments):
        return None
    if expression.operator == "*":
        return steps[0] * steps[1]
    if expression.operator == "/":
        return steps[0] / steps[1] if isinstance(expression.arguments[1], Constant) else None
    return Fraction(math.gcd(*(step.numerator for step in steps)), math.lcm(*(step.denominator for step in steps)))


class _Trend(NamedTuple):
    """The range of a result, and whether it may rise and may fall as one operand rises."""

    low: float
    high: float
    rises: bool = False
    falls: bool = False

    def negated(self) -> "_Trend":
        return _Trend(-self.high, -self.low, self.falls, self.rises)

    def times(self, factor: "_Trend") -> tuple[bool, bool]:
        """Whether it may rise and may fall once it is multiplied by any fixed value in the range of the `factor`."""
        keeps = factor.high > 0
        flips = factor.low < 0
        return (self.rises and keeps) or (self.falls and flips), (self.falls and keeps) or (self.rises and flips)


def slope_of(expression: Expression, position: int) -> int | None:
    """1 if the result never falls as the operand at this position rises, -1 if it never rises, and 0 if both.

    That holds whatever the other operands are. It is None if the form of the formula does not show it.
    """
    trend = _trend(expression, position)
    return None if trend.rises and trend.falls else trend.rises - trend.falls


def _trend(expression: Expression, position: int) -> _Trend:
    if isinstance(expression, Operand):
        return _Trend(-math.inf, math.inf, rises=expression.position == position)
    if isinstance(expression, Constant):
        return _Trend(expression.value, expression.value)
    parts = [_trend(argument, position) for argument in expression.arguments]
    first = parts[0]
    match expression.operator:
        case "neg":
            return first.negated()
        case "abs":
            signs = _Trend(-1.0 if first.low < 0 else 0.0, 1.0 if first.high > 0 else 0.0)
            return _Trend(max(first.low, -first.high, 0), max(first.high, -first.low), *first.times(signs))
        case "*":
            return _product(*parts)
        case "/":
            return _product(first, _reciprocal(parts[1]))
        case "-":
            parts[1] = parts[1].negated()
    lows, highs, rises, falls = zip(*parts, strict=True)
    combine: Callable[[Sequence[float]], float] = sum
    if expression.operator in ("min", "max"):
        combine = min if expression.operator == "min" else max
    return _Trend(combine(lows), combine(highs), any(rises), any(falls))


def _product(left: _Trend, right: _Trend) -> _Trend:
    ends = [one * other if one and other else 0.0 for one in left[:2] for other in right[:2]]
    rises, falls = zip(left.times(right), right.times(left), strict=True)
    return _Trend(min(ends), max(ends), any(rises), any(falls))


def _reciprocal(divisor: _Trend) -> _Trend:
    """A divisor that may pass through zero makes the result missing there, which has no place in an order."""
    if divisor.low > 0 or divisor.high < 0:
        return _Trend(1 / divisor.high, 1 / divisor.low, divisor.falls, divisor.rises)
    moves = divisor.rises or divisor.falls
    return _Trend(-math.inf if divisor.low < 0 else 0.0, math.inf if divisor.high > 0 else 0.0, moves, moves)
