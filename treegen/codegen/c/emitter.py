"""C99: its expressions, and which parts a source file or header has."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from treegen.codegen.c.batch import BatchFunction
from treegen.codegen.c.compact import CompactTables
from treegen.codegen.c.csv_main import CsvMain
from treegen.codegen.c.fixed_point import PROBA_SCALE, FixedPointLink, in_parts
from treegen.codegen.c.formulas import DerivedValues, finite_thresholds, formula_bytes
from treegen.codegen.c.numbers import NUMBERS
from treegen.codegen.c.packed import PackedFunction
from treegen.codegen.c.ranked import RankedTables
from treegen.codegen.c.symbols import StructField, Symbols, class_positions, comment_text
from treegen.codegen.c.tables import FlatTable, PackedTable
from treegen.codegen.formulas import FormulaFunction
from treegen.codegen.language import Language, Phrase, Request, Toolchain, any_of
from treegen.codegen.lower import FunctionShape
from treegen.codegen.predicate import Predicate
from treegen.codegen.program import Result, Routine
from treegen.codegen.sums import Sums, code_condition
from treegen.data.column import CodeColumn, Column
from treegen.data.formula import Spelled
from treegen.model.compact import is_compact
from treegen.model.ensemble import Ensemble
from treegen.model.levels import with_levels_as_categories
from treegen.model.tree import Tree
from treegen.prune.simplify import by_shares, without_idle_tests

#: A class that a table looks up is an `int16_t`.
_CLASS_BYTES = 2
#: A probability in fixed point is a `uint16_t`.
_FIXED_POINT_BYTES = 2


def table_bytes(tree: Tree, number: str, *, proba: bool = False) -> int:
    """At most how much flash the prediction, and perhaps --proba, takes with --layout table on a Cortex-M4 at -Os."""
    (tree,) = with_levels_as_categories(tree).trees
    number_type = NUMBERS[number]
    positions = class_positions(tree.schema)
    if positions:
        result_bytes = 0
    elif tree.schema.classes:
        result_bytes = _CLASS_BYTES
    else:
        result_bytes = number_type.result_size
    size = PackedTable(without_idle_tests(tree), number_type, positions).flash_bytes(result_bytes)
    thresholds = finite_thresholds(tree if proba else without_idle_tests(tree))
    size += formula_bytes(tree.schema, number, thresholds, sum(map(len, thresholds.values())))
    if proba:
        by_row, shares = by_shares(tree)
        row_bytes = shares.shape[1] * (_FIXED_POINT_BYTES if number_type.is_integer else NUMBERS["double"].size)
        size += PackedTable(by_row, number_type, list(range(len(shares)))).flash_bytes(row_bytes)
        size += row_bytes if len(by_row) == 1 else 0
    return size


class FloatChecks(NamedTuple):
    """What the source must check of its compiler's floating point, so that it gives the model's answers."""

    includes: list[str]
    #: A double must have 64 bits. `remedy` is the value of --number that would need none.
    needs_double: bool
    remedy: str
    #: NaN must work, and the preprocessor condition `widens` must be false.
    compares: bool
    widens: str
    #: Operations must be made in the order in which they are written.
    keeps_order: bool
    #: A literal must be a double.
    needs_double_literals: bool


class C(Language):
    """A source file. Categories and classes are enums, and numbers have the type that --number names."""

    template = "c/source.c.jinja"
    toolchain = Toolchain(
        ("model.c", "driver.c"),
        ("$CC $CFLAGS driver.c -o driver.exe $LDLIBS", "./driver.exe"),
        {"CC": "cc", "LDLIBS": "-lm"},
    )
    exp = "exp({})"
    floor = "floor({})"

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.number = NUMBERS[request.number]
        #: Whether it is an ensemble whose scores are whole numbers.
        self.is_compact = bool(self.ensemble and len(self.ensemble.tested) and is_compact(self.ensemble))
        self.adds_floats = bool(self.ensemble) and not self.is_compact
        self.score_type = "int32_t" if self.is_compact else "double"
        self.classes_are_positions = class_positions(self.schema) is not None
        if self.ensemble:
            self.number.check_ensemble(self.ensemble)
        #: The model, with every test that the code makes.
        self._made = request.predictor
        if self.program.answers:
            makes_every_test = request.proba or request.leaf
            self._made = request.predictor.trees[0] if makes_every_test else self.program.answers.tree
            self.number.check(self._made)
        self.number.check_missing_numbers(request.predictor)
        has_fixed_point = request.proba and self.number.is_integer
        #: What 1 is in fixed point, or 0 if there are no such probabilities.
        self.proba_scale = PROBA_SCALE if has_fixed_point else 0
        self.proba_type = "uint16_t" if has_fixed_point else "double"
        self.fixed_link = FixedPointLink(self.ensemble) if has_fixed_point and self.ensemble else None
        self.symbols = Symbols(request, self.program, self.number)
        self.labels = [constant.name for constant in self.symbols.classes]
        self.has_tables = request.table_layout or request.batch
        names = {position: self.formula_names[position] for position in self.formulas_tested}
        self.derived = DerivedValues(self._made, names, self.symbols, self.number)
        self.formula_forms = self.derived.forms

    # Expressions.

    def function_shape(self, *, proba: bool) -> FunctionShape | None:
        is_constant_ensemble = self.ensemble and not len(self.ensemble.tested)
        return None if self.request.table_layout and not is_constant_ensemble else self.shape

    def function_name(self, result: Result, part: int) -> str:
        return self.symbols.function_names[result][part]

    def helper_name(self, words: str) -> str:
        return self.symbols.helper_name(words)

    def selector(self, column: int) -> str:
        if column in self.schema.derived:
            return f"{self.formula_names[column]}(in)"
        field = self.symbols.fields[column]
        value = f"in->{field.name}"
        return f"{self.symbols.prefix}_code({value})" if isinstance(field.column, CodeColumn) else value

    def condition(self, predicate: Predicate, width: int) -> str | Phrase:
        if predicate.column in self.schema.derived:
            return self._formula_test(predicate)
        field = self.symbols.fields[predicate.column]
        if predicate.relation == "in":
            return self._category_test(predicate, field, self.selector(predicate.column))
        value = f"in->{field.name}"
        if predicate.relation == "known":
            return self._is_known(value)
        threshold = self.number.threshold(predicate.threshold, field.column)
        if threshold == -math.inf:
            return f"{value} {predicate.against_lowest} {self.number.lowest}"
        comparison = f"{value} {predicate.relation} {self.number.literal(threshold)}"
        if self.number.is_integer and predicate.relation == "<=":  # the integer for a missing value would pass
            return Phrase("and", [self._is_known(value), comparison])
        return comparison

    def _formula_test(self, predicate: Predicate) -> str | Phrase:
        value = self.selector(predicate.column)
        is_known = (
            f"{value} != {self.symbols.prefix.upper()}_DERIVED_MISSING"
            if self.number.is_integer
            else f"!isnan({value})"
        )
        if predicate.relation == "known":
            return is_known
        comparison = f"{value} {predicate.relation} {self.derived.limit(predicate.column, predicate.threshold)}"
        return (
            Phrase("and", [is_known, comparison])
            if self.number.is_integer and predicate.relation == "<="
            else comparison
        )

    @property
    def formulas_tested(self) -> Sequence[int]:
        """The tables of an ensemble keep the tests that change no answer."""
        return list(finite_thresholds(self.ensemble)) if self.ensemble and self.has_tables else self.program.derived

    def formula_function(self, position: int) -> FormulaFunction:
        function = super().formula_function(position)
        if not self.number.is_integer:
            return function
        formula = self.derived.integers[position]
        operands = self.schema.derived[position].formula.operands
        return function._replace(
            comment=function.comment + ("" if formula.step == 1 else f", in steps of {formula.step}"),
            guards=[*(f"{self.selector(operand)} == {self.symbols.missing}" for operand in operands), *function.guards],
            expression=formula.code,
        )

    def operand(self, column: int) -> Spelled:
        return self.derived.operand(column)

    def equals_sentinel(self, column: int, number: float) -> str:
        return f"{self.selector(column)} == {self.number.exact(number, self.schema.columns[column])}"

    @property
    def ranks_formulas(self) -> bool:
        """Whether some table reads a derived column."""
        if self.ensemble or self.request.table_layout:
            return self.has_tables and bool(self.formulas_tested)
        return self.request.batch and bool(finite_thresholds(cast(Routine, self.program.answers).tree))

    def read_number(self, row: str, offset: str) -> str:
        """An expression for the number at this offset of the input that `row` points to."""
        if self.ranks_formulas:
            return f"{self.symbols.prefix}_number({row}, {offset})"
        return f"*(const {self.number.type} *)(const void *)((const char *){row} + {offset})"

    def _for_table(self, routine: Routine) -> Tree:
        return self.derived.with_ranks(routine.tree).trees[0]

    def is_not(self, column: int, number: float) -> str:
        return f"{self.selector(column)} != {self.number.exact(number, self.schema.columns[column])}"

    def sentinels(self, column: Column) -> list[float]:
        return self.number.sentinels(column)

    def _is_known(self, value: str) -> str:
        if self.number.is_integer:
            return f"{value} != {self.symbols.missing}"
        return f"{self.symbols.prefix}_is_known({value})"

    def _category_test(self, predicate: Predicate, field: StructField, value: str) -> str | Phrase:
        function = self.symbols.set_functions.get(predicate.category_set)
        if function:
            return f"{function.name}({value})"
        sign = "!=" if predicate.negated else "=="
        comparisons = [f"{value} {sign} {constant}" for constant in field.constants(predicate.codes)]
        return any_of(comparisons, negated=predicate.negated)

    def cases(self, predicate: Predicate) -> str:
        return ": case ".join(self.symbols.fields[predicate.column].constants(predicate.codes))

    def answer(self, output: float) -> str:
        if self.labels:
            return self.labels[int(output)]
        return self.number.answer(output, self.schema.target_scale)

    def leaf_value(self, value: float) -> str:
        if self.proba_scale and not self.ensemble:
            return str(int(in_parts(np.array(value))))
        return str(int(value)) if self.is_compact else repr(value)

    def probabilities(self, row: int) -> str:
        return f"{self.symbols.prefix}_shares[{row}]"

    def comment(self, text: str) -> str:
        return comment_text(text)

    # What templates read.

    def template_variables(self) -> dict[str, object]:
        prefix = self.symbols.prefix
        own = {"symbols": self.symbols, "number": self.number, "prefix": prefix, "PREFIX": prefix.upper()}
        return super().template_variables() | own

    @property
    def includes(self) -> list[str]:
        """The headers that the declarations need."""
        headers = []
        if self.request.batch or (self.ensemble and self.has_tables) or self.ranks_formulas:
            headers.append("stddef.h")
        if self.has_tables or self.number.is_integer or self.is_compact:
            headers.append("stdint.h")
        return headers

    @property
    def calls_exp(self) -> bool:
        return super().calls_exp and not self.fixed_link

    @property
    def defines_is_known(self) -> bool:
        if self.number.is_integer or self.request.table_layout:
            return False
        routines = (self.program.answers, self.program.probabilities, self.program.leaves, *self.program.trees)
        trees = (routine.tree for routine in routines if routine)
        return any((tree.column[tree.threshold == math.inf] < len(self.schema.inputs)).any() for tree in trees)

    @cached_property
    def float_checks(self) -> FloatChecks:
        compares = self.program.tests_ordered and not self.number.is_integer
        compares_doubles = compares and self.number.type == "double"
        has_formulas = bool(self.formulas_tested) and not self.number.is_integer
        adds = self.adds_floats or has_formulas
        returns_doubles = self.symbols.result_type == "double" or (self.request.proba and not self.proba_scale)
        needs_double = compares_doubles or adds or returns_doubles
        includes = []
        if compares or needs_double:
            includes.append("float.h")
            if self.calls_exp or has_formulas or (self.has_tables and self._has_infinite_threshold()):
                includes.append("math.h")
        return FloatChecks(
            includes=includes,
            needs_double=needs_double,
            remedy="float or int, without --proba" if self.labels and not has_formulas else "int and --scale",
            keeps_order=adds,
            compares=compares or adds,
            widens=self.number.widened_if,
            needs_double_literals=needs_double or self.request.main,
        )

    def _has_infinite_threshold(self) -> bool:
        """Whether a table has an infinite threshold in the number type. That does not depend on the column."""
        thresholds = self.number.floor(self.request.predictor.threshold, self.schema.columns[0])
        return bool((np.isinf(thresholds) if self.ensemble else thresholds == -math.inf).any())

    @cached_property
    def ranked(self) -> RankedTables | None:
        """The tables of an ensemble, if it has any. One that tests nothing needs none."""
        if not (self.ensemble and self.has_tables and len(self.ensemble.tested)):
            return None
        tables = RankedTables(
            cast(Ensemble, self.derived.with_ranks(self.ensemble)),
            self.request,
            self.symbols,
            self.number,
            is_compact=self.is_compact,
        )
        return tables if tables.sweeps or tables.walks else None

    @cached_property
    def compact(self) -> CompactTables | None:
        if not (self.ensemble and self.is_compact and self.request.table_layout):
            return None
        return CompactTables(cast(Ensemble, self.derived.with_ranks(self.ensemble)), self.symbols, self.number)

    @property
    def base_scores(self) -> list[str]:
        return list(map(self.leaf_value, self.ensemble.base if self.ensemble else ()))

    def number_from(self, score: str) -> str:
        """An expression for the answer of a regression ensemble. With integers, that is in steps of the target."""
        ensemble = cast(Ensemble, self.ensemble)
        sums = Sums(ensemble, self.exp, self.floor, self.leaf_value if self.number.is_integer else repr)
        if not ensemble.rounds:
            return sums.scaled(score) if self.number.is_integer else sums.linked(score)
        parts = round(1 / ensemble.link.slope)
        half = parts // 2  # a division in C rounds towards zero
        steps = sums.plus_offset(f"({score} < 0 ? {score} - {half - 1} : {score} + {half}) / {parts}")
        return steps if self.number.is_integer else f"({steps}) / {self.schema.target_scale}.0"

    def is_code(self, value: str) -> str:
        return code_condition(cast(CodeColumn, self.code_column), value, "&&")

    @property
    def code_column(self) -> CodeColumn | None:
        """A column of codes that the functions or the tables test. Tables keep the tests that change no answer."""
        columns = (self.schema.columns[position] for position in self.request.predictor.tested if self.ranked)
        return self.program.code_column or next((each for each in columns if isinstance(each, CodeColumn)), None)

    @cached_property
    def packed_answers(self) -> PackedFunction | None:
        """What takes the place of `answer_functions` in a table."""
        routine = self.program.answers
        if routine is None or routine.functions:
            return None
        positions = class_positions(self.schema)
        table = PackedTable(self._for_table(routine), self.number, positions)
        answers = None if positions else list(map(self.answer, table.results))
        return PackedFunction(table, self.symbols, "answer", answers)

    @cached_property
    def packed_probabilities(self) -> PackedFunction | None:
        """What takes the place of `proba_functions` in a table."""
        routine = self.program.probabilities
        if routine is None or routine.functions:
            return None
        table = PackedTable(self._for_table(routine), self.number, list(range(len(self.program.shares))))
        return PackedFunction(table, self.symbols, "proba")

    @cached_property
    def packed_leaves(self) -> PackedFunction | None:
        """What takes the place of `leaf_functions` in a table."""
        routine = self.program.leaves
        if routine is None or routine.functions:
            return None
        table = PackedTable(self._for_table(routine), self.number, list(range(routine.tree.n_leaves + 1)))
        return PackedFunction(table, self.symbols, "leaf")

    @cached_property
    def batch(self) -> BatchFunction:
        table = FlatTable(self._for_table(cast(Routine, self.program.answers)), self.number)
        return BatchFunction(table, self.symbols, list(map(self.answer, table.results)))

    @cached_property
    def csv_main(self) -> CsvMain:
        return CsvMain(self.program, self.symbols, self.number)

    def unscaled(self, answer: str) -> str:
        """An expression for a regression's answer in the target's own units."""
        return f"{answer} / {self.schema.target_scale or 1}.0" if self.number.is_integer else answer

    def driver_read(self, field: StructField) -> str:
        """The expression with which the driver of `verify` reads the next value of a field."""
        if field.parser:
            return f"{field.parser}(next())"
        if self.number.is_integer:
            return f"nextsteps({field.column.scale or 1})"
        return f"({field.type})nextnumber()"


class CHeader(C):
    """The declarations that go with a source file or, alone, a header-only library."""

    template = "c/header.h.jinja"
