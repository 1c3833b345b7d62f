"""The C types for numbers. With each, every value that the type can hold gets the model's answer for that value."""

import math

import numpy as np

from treegen._util.arrays import Floats
from treegen._util.errors import OutputError, show
from treegen.data.column import Column
from treegen.data.fixed_point import integer_bits, to_steps
from treegen.data.text import number_text
from treegen.model.compact import SCORES_END, is_compact
from treegen.model.ensemble import Ensemble, Predictor
from treegen.model.rounding import as_float32, float32_floor
from treegen.model.tree import Tree

#: Beyond every integer type, yet finite when multiplied by a scale.
_HUGE = 1e18


class NumberType:
    """`double`, which is what the model has. Subclasses are the narrower types."""

    type = "double"
    size = 8
    is_integer = False
    #: Of a type of integers, the highest value.
    largest = 0
    #: The lowest finite value.
    lowest = "-DBL_MAX"
    #: What a regression returns, and its size.
    result_type = "double"
    result_size = 8
    #: The preprocessor condition under which a compiler computes with a wider type than this.
    widened_if = "FLT_EVAL_METHOD == 2"

    def check(self, tree: Tree) -> None:
        """Refuse a tree whose decisions on its own examples this type cannot keep."""

    def check_ensemble(self, ensemble: Ensemble) -> None:
        """The same for an ensemble."""
        for tree in ensemble.trees:
            self.check(tree)

    def check_missing_numbers(self, predictor: Predictor) -> None:
        """Refuse a model for which a caller would turn a number that means missing into one that does not."""
        for column in _inputs_read(predictor):
            numbers = column.missing_numbers if column.sentinels else ()
            for number in numbers:
                may_occur = column.scale or number.is_integer() or not self.is_integer
                if may_occur and self.nearest(np.array([number]), column)[0] not in column.sentinels:
                    raise OutputError(
                        f"{number_text(number)} means missing in the column {show(column.name)}, but {self.type} "
                        "cannot hold it; use --number double, or give it only for its columns, as --missing COLUMN=N"
                    )

    def sentinels(self, column: Column) -> list[float]:
        """Those of a column's values for missing that this type can hold."""
        return [value for value in column.sentinels if self.nearest(np.array([value]), column)[0] == value]

    def exact(self, value: float, column: Column) -> str:
        """A value that the type can hold, in C."""
        return self.literal(round(value * (column.scale or 1)) if self.is_integer else value)

    def floor(self, values: Floats, column: Column) -> Floats:
        """The largest values of this type, in the model's units, that are not above `values`."""
        return values

    def nearest(self, values: Floats, column: Column) -> Floats:
        """The values of this type, in the model's units, that are nearest to `values`."""
        return values

    def threshold(self, value: float, column: Column) -> float:
        """What to compare with in place of the model's threshold."""
        return value

    def literal(self, value: float) -> str:
        """A `threshold` in C."""
        return repr(float(value))

    def answer(self, value: float, scale: int | None) -> str:
        """A regression's answer in C."""
        return repr(value)


class FloatType(NumberType):
    """`float`. A threshold is rounded down, so that every float stays on its side of it."""

    type = "float"
    size = 4
    lowest = "-FLT_MAX"
    widened_if = "FLT_EVAL_METHOD == 2 || FLT_EVAL_METHOD == 1"

    def check(self, tree: Tree) -> None:
        columns = tree.column[tree.needs_double & ~tree.is_leaf]
        if len(columns):
            name = tree.schema.columns[columns[0]].name
            inputs = [show(tree.schema.columns[each].name) for each in tree.schema.inputs_of(columns[:1].tolist())]
            raise OutputError(
                f"as floats, examples in the column {show(name)} would cross a threshold; "
                f"use --number double, or build a smaller tree, or round {' and '.join(inputs)} with --scale"
            )

    def floor(self, values: Floats, column: Column) -> Floats:
        return float32_floor(values)

    def nearest(self, values: Floats, column: Column) -> Floats:
        return as_float32(values)

    def threshold(self, value: float, column: Column) -> float:
        return float(float32_floor(np.array(value)))

    def literal(self, value: float) -> str:
        return f"{np.float32(value)!s}f"


class IntegerType(NumberType):
    """A value is a whole number of steps of its column's scale. The type's lowest value stands for missing."""

    is_integer = True
    result_type = "int32_t"
    result_size = 4

    def __init__(self, bits: int) -> None:
        self.type = f"int{bits}_t"
        self.size = bits // 8
        self.largest = 2 ** (bits - 1) - 1
        #: The lowest value in C, where an `int` may have only 16 bits.
        self.missing_literal = f"(-{self.largest}L - 1)" if bits > 16 else f"(-{self.largest} - 1)"

    def check(self, tree: Tree) -> None:
        self._check_columns(tree)
        if tree.schema.regression and not integer_bits(tree.output[tree.is_leaf], tree.schema.target_scale):
            raise _answers_not_whole(tree.schema.target)

    def check_ensemble(self, ensemble: Ensemble) -> None:
        if not is_compact(ensemble):
            raise OutputError(
                f"--number {'int16' if self.size == 2 else 'int'} needs leaves that are whole numbers, and those of an "
                "imported ensemble are floating point; use --number float"
            )
        self._check_columns(ensemble)
        if ensemble.schema.regression:
            link = ensemble.link
            (offset,) = link.offsets or (0,)
            if link.uses_exp or offset % 1 or (link.slope % 1 and not ensemble.rounds):
                raise _answers_not_whole(ensemble.schema.target)
            if link.slope * ensemble.largest_score + abs(offset) + 1 >= SCORES_END:
                raise OutputError(
                    f"the sum of the trees for {show(ensemble.schema.target)} could overflow int32_t; "
                    "give the target a larger unit or a smaller scale, or use --number float"
                )

    def _check_columns(self, predictor: Predictor) -> None:
        for column in _inputs_read(predictor):
            if column.is_ordered and (column.bits or 64) > 8 * self.size:
                if column.bits:
                    remedy = "use --number int"
                else:
                    remedy = f"build with a scale like --scale {show(column.name + '=100')}, or use --number float"
                raise OutputError(
                    f"the examples in the column {show(column.name)} are not whole numbers that fit "
                    f"{self.type}; {remedy}"
                )

    def floor(self, values: Floats, column: Column) -> Floats:
        scale = column.scale or 1
        steps = np.rint(np.clip(values, -_HUGE, _HUGE) * scale)
        return np.asarray(np.clip(steps - (steps / scale > values), -self.largest, self.largest) / scale)

    def nearest(self, values: Floats, column: Column) -> Floats:
        scale = column.scale or 1
        return np.asarray(np.clip(to_steps(np.clip(values, -_HUGE, _HUGE), scale), -self.largest, self.largest) / scale)

    def threshold(self, value: float, column: Column) -> float:
        return math.floor(min(max(value * (column.scale or 1), -self.largest - 1), self.largest))

    def literal(self, value: float) -> str:
        return str(int(value))

    def answer(self, value: float, scale: int | None) -> str:
        return str(round(value * (scale or 1)))


def _inputs_read(predictor: Predictor) -> list[Column]:
    return [predictor.schema.columns[position] for position in predictor.schema.inputs_of(predictor.tested)]


def _answers_not_whole(target: str) -> OutputError:
    return OutputError(
        f"the answers for {show(target)} are not whole numbers that fit int32_t; "
        f"build with a scale like --scale {show(target + '=100')}"
    )


NUMBERS = {"double": NumberType(), "float": FloatType(), "int": IntegerType(32), "int16": IntegerType(16)}
