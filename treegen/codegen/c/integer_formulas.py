"""Formulas for C with integers. A result is a whole number of steps, and is exact.

The model works in doubles, which round. So the two agree only if no rounding can carry a result across a threshold.
"""

import functools
import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

from treegen._util.errors import OutputError, show
from treegen.codegen.formulas import FormulaForms
from treegen.data.column import Column, DerivedColumn
from treegen.data.formula import Constant, Expression, Operand, Operation, Spelled, infix, negation
from treegen.data.formula_analysis import step_of

#: A bound on the relative error of one operation on doubles, with room for the errors of errors.
_ROUNDING = Fraction(1, 2**52)
#: Doubles hold every whole number below this.
_EXACT_END = 2**53


class _Steps(NamedTuple):
    """Code whose value times `step` is a result on paper, and at most how large that value is.

    The model's result is within `error` of it and, unless digits may have cancelled, within the share `relative`.
    """

    code: Spelled
    step: Fraction
    largest: int
    error: Fraction
    relative: Fraction | None

    @property
    def size(self) -> Fraction:
        return self.largest * self.step


class IntegerFormula:
    """`operand` spells an input, which is at most `largest_input`. `largest` bounds every value on the way."""

    def __init__(
        self,
        column: DerivedColumn,
        inputs: Sequence[Column],
        largest_input: int,
        forms: FormulaForms,
        operand: Callable[[int], Spelled],
    ) -> None:
        self._column = column
        self._inputs = inputs
        self._largest_input = largest_input
        self._forms = forms
        self._operand = operand
        self.largest = 0
        self._result = self._steps(column.formula.expression)
        self.code = self._result.code.text
        self.step = self._result.step
        if self.largest >= 2**63:
            raise self._refusal("could overflow 64 bits", "use --number int16 or float, or shorter constants")

    def limit(self, threshold: float) -> int:
        """The highest number of steps that passes a threshold."""
        result = self._result
        steps = math.floor(Fraction(threshold) / result.step)
        if not -result.largest - 1 <= steps <= result.largest:
            return result.largest if steps > 0 else -result.largest
        error = result.error
        if result.relative is not None:
            error = min(error, result.relative * (abs(steps) + 1) * result.step)
        if error and error >= min(
            Fraction(threshold) - steps * result.step, (steps + 1) * result.step - Fraction(threshold)
        ):
            remedy = (
                "use --number int16 or float"
                if self._column.scale
                else "give its columns a --scale, or use --number float"
            )
            raise self._refusal(f"could round across the threshold {threshold:g} in the model", remedy)
        return max(steps, -result.largest)

    def _refusal(self, problem: str, remedy: str) -> OutputError:
        return OutputError(
            f"integers cannot give {show(self._column.definition)} exactly, since it {problem}; {remedy}"
        )

    def _steps(self, expression: Expression) -> _Steps:
        step = step_of(expression, self._inputs)
        if step is None:
            raise self._refusal("divides by a column", "use --number float")
        if isinstance(expression, Operand):
            steps = _Steps(self._operand(expression.position), step, self._largest_input, Fraction(0), Fraction(0))
        elif isinstance(expression, Constant):
            sign = (expression.value > 0) - (expression.value < 0)
            steps = _Steps(_whole(sign), step, abs(sign), Fraction(0), Fraction(0))
        else:
            steps = self._operation(expression, step)
        self.largest = max(self.largest, steps.largest)
        is_binary_fraction = step.denominator.bit_count() == 1
        if not steps.error and is_binary_fraction and steps.largest * step.numerator < _EXACT_END:
            return steps
        return steps._replace(
            error=steps.error + (steps.size + steps.error) * _ROUNDING,
            relative=None if steps.relative is None else steps.relative + 2 * _ROUNDING,
        )

    def _operation(self, operation: Operation, step: Fraction) -> _Steps:
        """With the errors that its arguments bring, but not yet its own."""
        operator = operation.operator
        parts = list(map(self._steps, operation.arguments))
        shares = [part.relative for part in parts if part.relative is not None]
        relative = sum(shares, Fraction(0)) if len(shares) == len(parts) else None
        if operator in ("neg", "abs"):
            (part,) = parts
            return part._replace(
                code=negation(part.code) if operator == "neg" else Spelled(self._forms.abs.format(part.code.text))
            )
        if operator in ("*", "/"):
            left, right = parts
            error = left.error * (right.size + right.error) + right.error * left.size
            if operator == "/":
                error = 2 * (left.error + left.size * right.error / right.size) / right.size
            return _Steps(_product(left.code, right.code), step, left.largest * right.largest, error, relative)

        factors = [int(part.step / step) for part in parts]
        codes = [_product(part.code, _whole(factor)) for part, factor in zip(parts, factors, strict=True)]
        bounds = [part.largest * factor for part, factor in zip(parts, factors, strict=True)]
        self.largest = max(self.largest, *factors)
        errors = [part.error for part in parts]
        if operator in ("+", "-"):
            return _Steps(
                infix(operator, *codes), step, sum(bounds), sum(errors, Fraction(0)), None if any(errors) else relative
            )
        form = self._forms.min if operator == "min" else self._forms.max
        code = functools.reduce(form.format, (each.text for each in codes))
        return _Steps(Spelled(code), step, max(bounds), max(errors), relative)


def _whole(number: int) -> Spelled:
    return negation(Spelled(str(-number))) if number < 0 else Spelled(str(number))


def _product(left: Spelled, right: Spelled) -> Spelled:
    """The size of a constant is in the step, which leaves only its sign to the code."""
    for factor, other in ((left, right), (right, left)):
        if factor.text in ("1", "-1"):
            return other if factor.text == "1" else negation(other)
    return infix("*", left, right)
