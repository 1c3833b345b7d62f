"""Test inputs for formulas. A row that wants a value of a derived column gets operands that give about that value.

One operand is found by bisection, so the results lie on both sides of the wanted one, as near as any can. The others
are random, with all their digits, which is what shows a fused or reordered operation.
"""

import math
from collections.abc import Mapping

import numpy as np

from treegen._util.arrays import Bools, Floats
from treegen.codegen.c.numbers import NumberType
from treegen.data.formula import FUNCTIONS, Expression, Operation, evaluate, parts_of
from treegen.data.schema import Schema

#: Each row is tried with other random operands about as often as gives so many rows, within these bounds.
_WANTED_ROWS = 6_000
_FEWEST_TRIES = 2
_MOST_TRIES = 24
#: The bisection starts between two neighbours among these.
_POWERS = 10.0 ** np.arange(-6, 13)
_GRID = np.concatenate([-_POWERS[::-1], [0], _POWERS])
_BISECTIONS = 64
#: So many rows are tried with each odd value of each operand.
_ODD_ROWS = 40

Cells = dict[int, Floats]


def with_operands(schema: Schema, wanted: Mapping[int, Floats], number: NumberType) -> Cells:
    """From the cells of each tested column, by its position, those of each input that the model needs.

    A cell of 0 is one that no test cares about.
    """
    rng = np.random.default_rng(0)
    derived = [position for position in wanted if position in schema.derived]
    count = len(wanted[derived[0]])
    tries = min(max(_WANTED_ROWS // count, _FEWEST_TRIES), _MOST_TRIES)
    rows = count * tries
    cells = {position: np.tile(own, tries) for position, own in wanted.items()}
    operands = schema.inputs_of(derived)
    is_free = {}
    for position in operands:
        given = cells.get(position, np.zeros(rows))
        is_free[position] = given == 0
        drawn = 10.0 ** rng.uniform(-1, 3, rows) * rng.choice([1, 1, 1, -1], rows)
        cells[position] = number.nearest(np.where(is_free[position], drawn, given), schema.columns[position])

    beside = []
    for position in derived:
        own = schema.derived[position].formula.operands
        chosen = np.argmax([is_free[operand] + rng.random(rows) for operand in own], axis=0)
        other_side = {}
        for place, operand in enumerate(own):
            at = np.flatnonzero(chosen == place)
            part = {each: cells[each][at] for each in own}
            other_side[operand] = cells[operand].copy()
            cells[operand][at], other_side[operand][at] = _solve(
                schema, position, part, operand, cells[position][at], number
            )
            is_free[operand][at] = False
        beside.append({each: values.copy() for each, values in cells.items()} | other_side)

    blocks = [cells, *beside]
    for position in operands:
        column = schema.columns[position]
        for odd in (0.0, math.nan, math.inf, -math.inf, *number.sentinels(column)):
            sample = rng.integers(rows, size=_ODD_ROWS)
            blocks.append({each: values[sample] for each, values in cells.items()})
            blocks[-1][position] = number.nearest(np.full(_ODD_ROWS, odd), column)
    return {
        position: np.concatenate([block[position] for block in blocks]) for position in sorted(schema.inputs_of(wanted))
    }


def _solve(
    schema: Schema, position: int, cells: Cells, operand: int, targets: Floats, number: NumberType
) -> tuple[Floats, Floats]:
    """Two neighbouring values of the operand: one with a result up to each target, and one with a result above it.

    Where there are none, it keeps its value. Where the target is missing, so is the operand.
    """
    expression = schema.derived[position].formula.expression
    column = schema.columns[operand]

    def is_above(values: Floats) -> Bools:
        return evaluate(expression, cells | {operand: values}) > targets

    grid = number.nearest(_GRID, column)
    sides = is_above(grid[:, None])
    crosses = sides[1:] != sides[:-1]
    last = len(crosses) - 1 - crosses[::-1].argmax(axis=0)
    rises = sides[last + 1, np.arange(len(targets))]
    up_to = grid[last + ~rises]
    above = grid[last + rises]
    for _ in range(_BISECTIONS):
        middle = number.nearest(up_to / 2 + above / 2, column)
        is_over = is_above(middle)
        up_to = np.where(is_over, up_to, middle)
        above = np.where(is_over, middle, above)
    otherwise = np.where(np.isnan(targets), np.nan, cells[operand])
    found = crosses.any(axis=0)
    return np.where(found, up_to, otherwise), np.where(found, above, otherwise)


def leaves_the_range(expression: Expression, cells: Mapping[int, Floats]) -> Bools:
    """The rows for which some operation overflows, or a product or quotient underflows."""
    found = np.zeros((), np.bool_)
    for part in (part for part in parts_of(expression) if isinstance(part, Operation)):
        arguments = np.broadcast_arrays(*(evaluate(argument, cells) for argument in part.arguments))
        with np.errstate(all="ignore"):
            result = FUNCTIONS[part.operator](*arguments)
        are_ordinary = (np.isfinite(arguments) & np.not_equal(arguments, 0)).all(axis=0)
        found = found | (are_ordinary & (np.isinf(result) | ((result == 0) & (part.operator in ("*", "/")))))
    return found
