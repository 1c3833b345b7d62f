"""What all languages share: spelling the steps of a `Program` as lines for a template."""

import functools
import re
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, cast

from treegen._util.errors import counted
from treegen.codegen.formulas import FormulaForms, FormulaFunction, forms_used, spell_formula
from treegen.codegen.layout import Line, SourceFunction, environment
from treegen.codegen.lower import MOST_LEVELS, FunctionShape, Op, Step
from treegen.codegen.names import Scope, snake
from treegen.codegen.predicate import (
    Condition,
    Operator,
    Predicate,
    beside_missing_range,
    predicates_in,
    sentinels_passing,
)
from treegen.codegen.program import FUNCTION_WORDS, Program, Result, Routine, lower_ensemble, lower_program
from treegen.codegen.sums import SumFunction, Sums, code_condition, sum_functions
from treegen.data.column import CodeColumn, Column, Kind
from treegen.data.fixed_point import MOST_ROUNDED_STEPS
from treegen.data.formula import Formula, Spelled
from treegen.data.text import MISSING_WORDS, number_text
from treegen.model.describe import count_texts, printable
from treegen.model.ensemble import Ensemble, Predictor
from treegen.model.levels import with_levels_as_categories

#: A condition always gets this width. Deep in a tree every line is long, and breaking more of them would not help.
_LEAST_WIDTH = 60
#: What a line has besides its condition.
_KEYWORD_WIDTHS: Mapping[Op, int] = {"if": len("if  {"), "elif": len("} else if  {")}


@dataclass(frozen=True)
class Request:
    """What to generate. `header` is the path by which C source includes its declarations, if they are apart.

    Code tests levels by their names, so the `predictor` is made to have categories in their place.
    """

    predictor: Predictor
    name: str
    main: bool = False
    proba: bool = False
    leaf: bool = False
    header: str | None = None
    dialect: str | None = None
    sql_table: str | None = None
    number: str = "double"
    table_layout: bool = False
    batch: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "predictor", with_levels_as_categories(self.predictor))


class Toolchain(NamedTuple):
    """How `treegen verify` runs a language.

    `files` names the generated source and the driver. A word `$NAME` in the `commands` is the environment variable of
    that name or, if it is not set, its entry in `defaults`. The last command reads the rows. A program that the
    commands build is named `./driver.exe`, since Windows needs the suffix and other systems allow it.
    """

    files: tuple[str, str]
    commands: tuple[str, ...]
    defaults: Mapping[str, str]


class Phrase(NamedTuple):
    """Expressions that an operator joins, not yet broken into lines."""

    operator: Operator
    parts: list["str | Phrase"]


def any_of(comparisons: list[str], *, negated: bool) -> str | Phrase:
    """A category test from its comparisons, each of which is `!=` if it is `negated`."""
    if len(comparisons) == 1:
        return comparisons[0]
    return Phrase("and" if negated else "or", [*comparisons])


def accepted_values(column: Column, types: Mapping[Kind, str]) -> str:
    """What to pass for a column, in a language that takes a row as a mapping and has these `types` for some kinds."""
    text_of_time = "text like 2:30 for minutes and seconds" if column.minutes_first else "text like 16:41 or 0:13:06"
    text = {"date": "ISO text", "time": text_of_time}.get(column.kind)
    accepted = column.unit or column.kind
    if text:
        accepted = f"{types[column.kind]}, {text}, or {accepted}" if column.kind in types else f"{text}, or {accepted}"
    return f"{accepted}; {column.missing_note}" if column.missing_note else accepted


class Emitter(ABC):
    """Makes source text for a request. Its template gets the instance as `emitter`, and only lays out.

    All that an emitter offers follows from its request. Rendering changes nothing, so templates may read it in any
    order, and more than once.
    """

    template: ClassVar[str]

    def __init__(self, request: Request) -> None:
        self.request = request
        self.schema = request.predictor.schema
        self.ensemble = request.predictor if isinstance(request.predictor, Ensemble) else None
        #: The positions of the inputs that the model needs.
        self.inputs_read = sorted(self.schema.inputs_of(request.predictor.tested))
        self._spellings_by_code = functools.cache(
            lambda column: _spellings_by_code(request.predictor.schema.columns[column])
        )

    def render(self) -> str:
        """The source text."""
        return self.fill(self.template)

    def fill(self, template: str, **more: object) -> str:
        """The text of any template of this language."""
        return environment().get_template(template).render(self.template_variables() | more)

    def template_variables(self) -> dict[str, object]:
        """A template's macros form reference cycles. Weak references keep the lines of a large tree out of those."""
        return {"emitter": weakref.proxy(self), "request": self.request, "schema": self.schema}

    def comment(self, text: str) -> str:
        """A user's text, made unable to end a comment."""
        return printable(text)

    @property
    def origin(self) -> str:
        """What the opening comment says that the answers come from."""
        if self.ensemble is None:
            return "a decision tree"
        trees = counted(len(self.ensemble.trees), "tree")
        if not self.ensemble.is_imported:
            return f"a sum of {trees}"
        return f"{trees} of {re.sub(r'[^-A-Za-z0-9 ]', '', self.ensemble.source)}"

    @property
    def has_counts(self) -> bool:
        """Whether there are examples to count in the comments."""
        return any(tree.has_counts for tree in self.request.predictor.trees)

    def words_for_missing(self) -> list[str]:
        """The words, in upper case, that stand for a missing number."""
        return sorted({word.upper() for word in (*MISSING_WORDS, *self.schema.missing)})

    def spellings(self, predicate: Predicate) -> list[str]:
        """Every text that passes a category test."""
        by_code = self._spellings_by_code(predicate.column)
        return [spelling for code in predicate.codes for spelling in by_code[code]]


def _spellings_by_code(column: Column) -> list[list[str]]:
    by_code: list[list[str]] = [[] for _ in column.categories]
    for spelling, code in sorted(column.codes.items()):
        by_code[code].append(spelling)
    return by_code


class Language(Emitter):
    """A language with functions and if/else. It lowers the tree to a `program`; a subclass decides names and literals.

    The template `driver.jinja`, beside the language's own, is the program that `toolchain` runs.
    """

    toolchain: ClassVar[Toolchain]
    indent: ClassVar[str] = "    "
    shape: ClassVar[FunctionShape] = FunctionShape()
    operators: ClassVar[Mapping[Operator, str]] = {"and": "&&", "or": "||"}
    #: Of a line, from the indentation of a function's body.
    line_width: ClassVar[int] = 96
    #: The exponential function and the floor of a float, with `{}` for the argument.
    exp: ClassVar[str]
    floor: ClassVar[str]
    formula_forms: FormulaForms
    most_rounded_steps = f"{MOST_ROUNDED_STEPS:g}"

    #: The expression that a function returns for each class.
    labels: list[str]

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.program = self._lower()
        #: The tested columns whose thresholds get a comment. That depends on the column alone, so any value will do.
        self._annotated = {column for column in self.program.tested if self.schema.columns[column].threshold_note(0)}

    def _lower(self) -> Program:
        predictor = self.request.predictor
        if isinstance(predictor, Ensemble):
            return lower_ensemble(predictor, self.function_shape(proba=predictor.leaf_width > 1))
        wanted: dict[Result, bool] = {"answer": True, "proba": self.request.proba, "leaf": self.request.leaf}
        shapes = {result: self.function_shape(proba=result == "proba") for result in wanted if wanted[result]}
        return lower_program(predictor, shapes)

    # What a subclass spells.

    @abstractmethod
    def helper_name(self, words: str) -> str:
        """The name of a private function, from words such as `tree_3_part_1`."""

    def entry_name(self, words: str) -> str:
        """The name of a public function, from words such as `predict_proba`."""
        return words

    def function_name(self, result: Result, part: int) -> str:
        """Part 0 is the entry."""
        entry, stem = FUNCTION_WORDS[result]
        return self.helper_name(f"{stem}_{part}") if part else self.entry_name(entry)

    @abstractmethod
    def condition(self, predicate: Predicate, width: int) -> str | Phrase:
        """An expression that, unless negated, is false for missing and unknown values. Its line has `width` left."""

    @abstractmethod
    def selector(self, column: int) -> str:
        """The value of a column, as a switch or a comparison looks at it."""

    def operand(self, column: int) -> Spelled:
        """An input of a formula, as a double."""
        return Spelled(self.selector(column))

    def equals_sentinel(self, column: int, number: float) -> str:
        return f"{self.selector(column)} == {number!r}"

    @abstractmethod
    def is_not(self, column: int, number: float) -> str:
        """An expression that is false if an ordered column has this value."""

    @abstractmethod
    def cases(self, predicate: Predicate) -> str:
        """The labels of a switch's branch."""

    @abstractmethod
    def probabilities(self, row: int) -> str:
        """An expression for a row of `shares`."""

    def category_literals(self, predicate: Predicate, string: Callable[[str], str]) -> list[str]:
        """Each value that passes a category test: the numbers of a column of codes, or else every spelling."""
        column = self.schema.columns[predicate.column]
        if isinstance(column, CodeColumn):
            return [str(column.numbers[code]) for code in predicate.codes]
        return list(map(string, self.spellings(predicate)))

    def sentinels(self, column: Column) -> Sequence[float]:
        """Those of a column's values for missing that its input can have."""
        return column.sentinels

    def answer(self, output: float) -> str:
        """The class at this position, or this number."""
        return self.labels[int(output)] if self.labels else repr(output)

    def leaf_value(self, value: float) -> str:
        """A probability, or what a tree adds to a score."""
        return repr(value)

    def function_shape(self, *, proba: bool) -> FunctionShape | None:
        """The limits on a function, or None if the tree is to be a table."""
        return self.shape

    def break_lines(self, operands: list[str], operator: str) -> str:
        """Operands on a line each. The lines after the first start where the `if` does."""
        return f" {operator}\n".join(operands).replace("\n", "\n" + 2 * self.indent)

    def bracketed(self, expression: str) -> str:
        return f"({expression})"

    def whole_condition(self, expression: str | Phrase, width: int) -> str:
        """All that stands between `if` and its block."""
        return expression if isinstance(expression, str) else self._phrase_text(expression, width)

    # What templates read.

    def template_variables(self) -> dict[str, object]:
        return super().template_variables() | {"program": weakref.proxy(self.program), "sums": self.sums}

    @cached_property
    def shares(self) -> list[list[str]]:
        """The program's rows of probabilities, as literals."""
        return [list(map(self.leaf_value, row)) for row in self.program.shares]

    @cached_property
    def answer_functions(self) -> list[SourceFunction]:
        """The functions that give a single tree's prediction, the entry first."""
        return self._public_functions(self.program.answers, self.answer, "answer")

    @cached_property
    def proba_functions(self) -> list[SourceFunction]:
        """The functions that give a single tree's row of `shares`, the entry first; none without --proba."""
        return self._public_functions(self.program.probabilities, self.probabilities, "proba")

    @cached_property
    def leaf_functions(self) -> list[SourceFunction]:
        """The functions that give the number of the leaf, the entry first; none without --leaf."""
        return self._public_functions(self.program.leaves, str, "leaf")

    @cached_property
    def sums(self) -> Sums | None:
        return Sums(self.ensemble, self.exp, self.floor) if self.ensemble else None

    @property
    def calls_exp(self) -> bool:
        """Whether it is an ensemble that needs `exp`, for its probabilities or its number."""
        return bool(self.sums and self.sums.uses_exp and (self.request.proba or self.schema.regression))

    @property
    def calls_math(self) -> bool:
        """Whether it is an ensemble that needs `exp` or `floor`."""
        return self.calls_exp or bool(self.ensemble and self.ensemble.rounds)

    @cached_property
    def tree_functions(self) -> list[list[SourceFunction]]:
        """For each tree of an ensemble, its function and then any parts of that. A table has none."""
        spell_output = self.probabilities if self.program.shares else self.leaf_value
        trees = []
        for number, routine in enumerate(self.program.trees, 1):
            if not routine.functions:
                continue
            words = [f"tree_{number}", *(f"tree_{number}_part_{part}" for part in range(1, len(routine.functions)))]
            trees.append(self._functions(routine, list(map(self.helper_name, words)), spell_output, has_entry=False))
        return trees

    @cached_property
    def sum_functions(self) -> list[SumFunction]:
        names = [functions[0].name for functions in self.tree_functions]
        return sum_functions(self.ensemble, names, self.helper_name) if self.ensemble else []

    @cached_property
    def formula_names(self) -> Mapping[int, str]:
        """The name of the function of each derived column."""
        derived = self.schema.derived
        words = [f"derive_{snake(column.name)}" for column in derived.values()]
        names = Scope().claim_all(list(map(self.formula_name, words)), [column.name for column in derived.values()])
        return dict(zip(derived, names, strict=True))

    def formula_name(self, words: str) -> str:
        return self.helper_name(words)

    @property
    def formulas_tested(self) -> Sequence[int]:
        return self.program.derived

    @cached_property
    def formula_functions(self) -> list[FormulaFunction]:
        return list(map(self.formula_function, self.formulas_tested))

    def formula_function(self, position: int) -> FormulaFunction:
        column = self.schema.derived[position]
        return FormulaFunction(
            name=self.formula_names[position],
            comment=self.comment(column.definition),
            guards=self.formula_guards(column.formula),
            expression=spell_formula(column.formula.expression, self.formula_forms, self.operand).text,
        )

    def formula_guards(self, formula: Formula) -> list[str]:
        return [
            self.equals_sentinel(operand, number)
            for operand in formula.operands
            for number in self.sentinels(self.schema.columns[operand])
        ]

    @cached_property
    def formula_helpers(self) -> set[str]:
        """The forms that the formulas use, for some of which a template must define a function."""
        return forms_used(self.schema.derived[position].formula.expression for position in self.formulas_tested)

    def is_code(self, value: str) -> str:
        """An expression that is true if a number may be that of a category. The program must test such a column."""
        return code_condition(cast(CodeColumn, self.program.code_column), value, self.operators["and"])

    def respelled_numbers(self) -> Iterator[tuple[int, str, str]]:
        """Each number that stands for a category which is not its shortest text, as 1 does for `1.0`.

        Gives the position of a tested column, the number's text, and the category.
        """
        for position in sorted(self.program.tested):
            column = self.schema.columns[position]
            for value, code in sorted(column.codes_by_number.items()) if column.takes_text else ():
                text = number_text(value)
                if text not in column.codes or "e" in text:  # exponents differ by language
                    yield position, text, column.categories[code]

    # From steps to lines.

    def condition_width(self, op: Op, level: int) -> int:
        """How much of its line the condition of an `if` or `elif` may take."""
        return max(self.line_width - level * len(self.indent.expandtabs(4)) - _KEYWORD_WIDTHS[op], _LEAST_WIDTH)

    def _public_functions(
        self, routine: Routine | None, spell_output: Callable[[int], str], result: Result
    ) -> list[SourceFunction]:
        if routine is None:
            return []
        names = [self.function_name(result, part) for part in range(len(routine.functions))]
        return self._functions(routine, names, spell_output, has_entry=True)

    def _functions(
        self, routine: Routine, names: list[str], spell_output: Callable[[int], str], *, has_entry: bool
    ) -> list[SourceFunction]:
        outputs = routine.tree.output.tolist()
        class_names = list(map(self.comment, routine.tree.schema.class_names))
        notes = count_texts(replace(routine.tree, counts=routine.counts), class_names)
        result = functools.cache(spell_output)
        # The deepest line is in a case, in a switch at the last level.
        indents = [self.indent * level for level in range(MOST_LEVELS + 3)]

        def line(step: Step) -> Line:
            op, level, condition, target = step
            if condition:
                return op, indents[level], *self._spell_test(op, condition, level)
            if op == "return":
                return op, indents[level], result(outputs[target]), notes[target]
            return op, indents[level], names[target] if op == "call" else "", ""

        return [
            SourceFunction(names[part], is_entry=has_entry and part == 0, lines=list(map(line, steps)))
            for part, steps in enumerate(routine.functions)
        ]

    def _spell_test(self, op: Op, condition: Condition, level: int) -> tuple[str, str]:
        """The code of a line that tests something, and its comment."""
        if op in ("if", "elif"):
            width = self.condition_width(op, level)
            note = self._threshold_notes(condition) if self._annotated else ""
            return self.whole_condition(self._expression(condition, width), width), note
        predicate = next(predicates_in(condition))
        if op == "switch":
            return self.selector(predicate.column), ""
        if op == "case":
            return self.cases(predicate), ""
        categories = self.schema.columns[predicate.column].categories
        return "", self.comment(", ".join(categories[code] for code in predicate.codes))

    def _threshold_notes(self, condition: Condition) -> str:
        return ", ".join(
            self.schema.columns[predicate.column].threshold_note(predicate.threshold)
            for predicate in predicates_in(condition)
            if predicate.column in self._annotated and predicate.relation != "known"
        )

    def _expression(self, condition: Condition, width: int) -> str | Phrase:
        if isinstance(condition, Predicate):
            return self._test(condition, width)
        return Phrase(condition.operator, [self._expression(part, width) for part in condition.parts])

    def _test(self, predicate: Predicate, width: int) -> str | Phrase:
        """The predicate's condition, which a number that means missing must fail too."""
        condition = self.condition(predicate, width)
        column = self.schema.columns[predicate.column]
        if column.missing_range:
            beside = [self.condition(each, width) for each in beside_missing_range(predicate, column)]
            return Phrase("and", [condition, Phrase("or", beside)]) if beside else condition
        numbers = sentinels_passing(predicate, self.sentinels(column)) if column.sentinels else ()
        if not numbers:
            return condition
        return Phrase("and", [condition, *(self.is_not(predicate.column, number) for number in numbers)])

    def _phrase_text(self, phrase: Phrase, width: int) -> str:
        """On one line if it fits."""
        operator = self.operators[phrase.operator]
        operands = list(self._operands(phrase, width))
        line = f" {operator} ".join(operands)
        if len(line) <= width and "\n" not in line:
            return line
        return self.break_lines(operands, operator)

    def _operands(self, phrase: Phrase, width: int) -> Iterator[str]:
        """The parts of a phrase, with brackets only around those of the other operator."""
        for part in phrase.parts:
            if isinstance(part, str):
                yield part
            elif part.operator == phrase.operator:
                yield from self._operands(part, width)
            else:
                yield self.bracketed(self._phrase_text(part, width))
