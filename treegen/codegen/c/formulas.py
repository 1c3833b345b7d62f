"""Derived columns in C: the type of their values, their thresholds, and their ranks for the tables.

A table holds numbers of the input's type, and a formula needs a wider one. So a table tests its *rank*: how many of
its thresholds the value is above.
"""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen._util.errors import OutputError, show
from treegen.codegen.c.integer_formulas import IntegerFormula
from treegen.codegen.c.numbers import NumberType
from treegen.codegen.c.symbols import Symbols
from treegen.codegen.c.tables import ConstantArray, flash_read
from treegen.codegen.formulas import FormulaForms
from treegen.data.formula import Operand, Spelled, parts_of
from treegen.data.schema import Schema
from treegen.model.ensemble import Ensemble, Predictor
from treegen.model.tree import Tree

# Upper bounds on the code for a Cortex-M4 at -Os, in bytes. The tests hold them against a compiler.
#: Finding a number by its offset, and a rank by binary search.
_RANK_BYTES = 80
#: Calling a formula, and each check for a number that means missing.
_FORMULA_BYTES = 28
_GUARD_BYTES = 24
#: Each column, number or operation in it, by the type of a number.
_TERM_BYTES = {"double": 16, "float": 16, "int": 14, "int16": 8}
#: Where numbers are no integers: the function that rounds an operand to its scale, and each call of it.
_STEPPED_BYTES = 240
_STEPPED_CALL_BYTES = 20
#: A threshold is a double, or at most as large.
_LIMIT_BYTES = 8
#: Ranks must fit the narrowest type of a number.
_MOST_LIMITS = 2**15 - 1


def formula_bytes(schema: Schema, number: str, positions: Collection[int], limits: int) -> int:
    """At most how much flash a table takes to rank these derived columns among so many thresholds."""
    size = _RANK_BYTES + _LIMIT_BYTES * limits if positions else 0
    calls = 0
    for position in positions:
        formula = schema.derived[position].formula
        guards = sum(len(schema.columns[operand].sentinels) for operand in formula.operands)
        size += (
            _FORMULA_BYTES + _TERM_BYTES[number] * sum(1 for _ in parts_of(formula.expression)) + _GUARD_BYTES * guards
        )
        calls += sum(isinstance(part, Operand) and bool(part.scale) for part in parts_of(formula.expression))
    if calls and number in ("double", "float"):
        size += _STEPPED_BYTES + _STEPPED_CALL_BYTES * calls
    return size


def finite_thresholds(predictor: Predictor) -> dict[int, list[float]]:
    """The distinct thresholds of each derived column that is tested, rising. That of a test for a value is not one."""
    tested = sorted(predictor.schema.derived.keys() & set(predictor.tested.tolist()))
    return {
        position: [limit for limit in np.unique(predictor.numbers_of(position)).tolist() if limit < math.inf]
        for position in tested
    }


class RankCase(NamedTuple):
    """The `function` of a derived column at this `place` after the inputs, and where its thresholds start and end."""

    place: int
    function: str
    start: int
    end: int


class DerivedValues:
    """`names` has the function of each derived column that the code tests, and `predictor` all its thresholds."""

    def __init__(self, predictor: Predictor, names: dict[int, str], symbols: Symbols, number: NumberType) -> None:
        self._schema = schema = predictor.schema
        self._symbols = symbols
        self._number = number
        self._names = names
        self._thresholds = {
            position: own for position, own in finite_thresholds(predictor).items() if position in names
        }
        prefix = symbols.prefix
        self.forms = FormulaForms(
            divide=f"{prefix}_divide({{}}, {{}})",
            abs=f"{prefix}_magnitude({{}})",
            min=f"{prefix}_smaller({{}}, {{}})",
            max=f"{prefix}_larger({{}}, {{}})",
            stepped=f"{prefix}_stepped({{}}, {{}})",
            rounded=f"{prefix}_rounded({{}})",
        )
        self.integers: dict[int, IntegerFormula] = {}
        self.type = "double"
        self.missing = "(double)NAN"
        if number.is_integer:
            for position in names:
                column = schema.derived[position]
                self.integers[position] = IntegerFormula(
                    column, schema.columns, number.largest, self.forms, self.operand
                )
            bits = 32 if all(formula.largest < 2**31 for formula in self.integers.values()) else 64
            self.type = f"int{bits}_t"
            self.missing = f"(-{2 ** (bits - 1) - 1} - 1)"

    def operand(self, position: int) -> Spelled:
        value = f"in->{self._symbols.fields[position].name}"
        if self._number.is_integer:
            return Spelled(f"({self._symbols.prefix}_derived){value}")
        return Spelled(value if self._number.type == "double" else f"(double){value}")

    def limit(self, position: int, threshold: float) -> str:
        """What to compare the function's value with."""
        if self._number.is_integer:
            return str(self.integers[position].limit(threshold))
        return "-(double)INFINITY" if threshold == -math.inf else repr(threshold)

    def with_ranks(self, predictor: Predictor) -> Predictor:
        """The same model for a table, which tests the rank of each derived column."""
        if not self._names:
            return predictor
        for position, own in self._thresholds.items():
            if len(own) > _MOST_LIMITS:
                name = show(self._schema.columns[position].name)
                raise OutputError(f"a table has room for {_MOST_LIMITS:,} thresholds of {name}; build a smaller tree")
        columns = (*self._schema.inputs, *(replace(column, scale=None) for column in self._schema.derived.values()))
        trees = tuple(
            self._ranked(replace(tree, schema=replace(tree.schema, columns=columns))) for tree in predictor.trees
        )
        if isinstance(predictor, Ensemble):
            return replace(predictor, schema=replace(predictor.schema, columns=columns), trees=trees)
        return trees[0]

    def _ranked(self, tree: Tree) -> Tree:
        threshold = tree.threshold.copy()
        for position, limits in self._thresholds.items():
            tests = (tree.column == position) & (threshold < math.inf)
            threshold[tests] = np.searchsorted(limits, threshold[tests])
        return replace(tree, threshold=threshold)

    @property
    def limits(self) -> ConstantArray:
        """The thresholds of all columns in turn. An array cannot be empty."""
        items = [self.limit(position, each) for position, own in self._thresholds.items() for each in own]
        return ConstantArray.in_flash_if_possible(self.type, f"{self._symbols.prefix}_derived_limits", items or ["0"])

    def read_limit(self, index: str) -> str:
        return flash_read(self._symbols.prefix, self.type, f"{self._symbols.prefix}_derived_limits[{index}]")

    @property
    def rank_cases(self) -> list[RankCase]:
        cases = []
        start = 0
        for position, own in self._thresholds.items():
            cases.append(RankCase(position - len(self._schema.inputs), self._names[position], start, start + len(own)))
            start += len(own)
        return cases
