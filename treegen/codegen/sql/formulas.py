"""A formula in SQL. NULL passes through arithmetic. Engines sort NaN as a number, so that is made NULL."""

from collections.abc import Callable

from treegen.codegen.sql.dialects import SqlDialect
from treegen.data.fixed_point import MOST_ROUNDED_STEPS
from treegen.data.formula import Constant, Expression, Operand, Spelled, constant, infix, negation


def formula_in_sql(expression: Expression, dialect: SqlDialect, operand: Callable[[int], str]) -> str:
    """`operand` spells an input as a double, since the division of whole numbers would drop the rest."""

    def without_nan(part: Expression) -> str:
        text = spell(part).text
        return (
            text
            if isinstance(part, Constant) or not dialect.is_nan
            else f"nullif({text}, CAST('NaN' AS {dialect.double}))"
        )

    def spell(part: Expression) -> Spelled:
        if isinstance(part, Operand):
            value = operand(part.position)
            return Spelled(_stepped(value, part.scale, dialect) if part.scale else value)
        if isinstance(part, Constant):
            return constant(part.value, dialect.number)
        if part.operator in ("min", "max"):
            values = list(map(without_nan, part.arguments))
            extreme = f"{dialect.least if part.operator == 'min' else dialect.greatest}({', '.join(values)})"
            if not dialect.extremes_skip_null:
                return Spelled(extreme)
            unsure = (
                value for value, each in zip(values, part.arguments, strict=True) if not isinstance(each, Constant)
            )
            return Spelled(f"CASE WHEN {' AND '.join(f'{value} IS NOT NULL' for value in unsure)} THEN {extreme} END")
        first, *others = map(spell, part.arguments)
        if not others:
            return negation(first) if part.operator == "neg" else Spelled(f"abs({first.text})")
        if part.operator == "/" and not isinstance(part.arguments[1], Constant):
            return infix("/", first, Spelled(f"nullif({others[0].text}, 0)"))
        return infix(part.operator, first, others[0])

    return without_nan(expression)


def _stepped(value: str, scale: int, dialect: SqlDialect) -> str:
    """The value, rounded to whole steps. Halfway goes down."""
    factor, half, limit = map(dialect.number, (float(scale), 0.5, MOST_ROUNDED_STEPS / scale))
    below = f"floor({value} * {factor})"
    steps = f"{below} + CASE WHEN {value} > ({below} + {half}) / {factor} THEN 1 ELSE 0 END"
    return f"CASE WHEN abs({value}) < {limit} THEN ({steps}) / {factor} ELSE {value} END"
