"""What all languages share: the walk from a tree to lines for a template."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

from treegen.codegen.join import Condition, Operator, Test, tests_in
from treegen.codegen.layout import Function, Line, environment
from treegen.codegen.lower import MOST_LEVELS, Op, Shape, Step, lower
from treegen.data.text import MISSING_WORDS, date_text, number_text
from treegen.model.describe import count_texts, printable
from treegen.model.tree import Tree
from treegen.prune.simplify import by_shares, without_idle_tests

_LEAST_ROOM = 60  # deep in a tree every line is long, and breaking more of them would not help


@dataclass(frozen=True)
class Request:
    """What to generate. `header` is the path by which C source includes its declarations, if they are apart."""

    tree: Tree
    name: str
    main: bool = False
    proba: bool = False
    header: str | None = None
    dialect: str | None = None
    sql_table: str | None = None
    number: str = "double"
    table: bool = False
    batch: bool = False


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
    """Expressions that an operator joins, not yet laid out."""

    operator: Operator
    parts: list["str | Phrase"]


def any_of(comparisons: list[str], *, negated: bool) -> str | Phrase:
    """A category test from its comparisons, each of which is `!=` if it is `negated`."""
    return comparisons[0] if len(comparisons) == 1 else Phrase("and" if negated else "or", [*comparisons])


class Emitter(ABC):
    """Makes source text for a request. Its template gets the instance as `m`, and only lays out."""

    template: ClassVar[str]

    def __init__(self, request: Request) -> None:
        self.request, self.schema = request, request.tree.schema
        self._spellings: dict[int, list[list[str]]] = {}

    def render(self) -> str:
        return self.fill(self.template)

    def fill(self, template: str) -> str:
        return environment().get_template(template).render(m=self, request=self.request, schema=self.schema)

    def comment(self, text: str) -> str:
        """A user's text, made unable to end a comment."""
        return printable(text)

    def words_for_missing(self) -> list[str]:
        """The words, in upper case, that stand for a missing number."""
        return sorted({word.upper() for word in (*MISSING_WORDS, *self.schema.missing)})

    def respelled_numbers(self, position: int) -> dict[float, str]:
        """The numbers that stand for a category of this column which is not their shortest text: 1 for `1.0`."""
        column = self.schema.columns[position]
        return {
            value: column.categories[code]
            for value, code in sorted(column.codes_by_number.items())
            if number_text(value) not in column.codes or "e" in number_text(value)  # exponents differ by language
        }

    def spellings(self, test: Test) -> list[str]:
        """Every text that passes a category test."""
        if test.column not in self._spellings:
            by_code = self._spellings[test.column] = [[] for _ in self.schema.columns[test.column].categories]
            for spelling, code in sorted(self.schema.columns[test.column].codes.items()):
                by_code[code].append(spelling)
        return [spelling for code in test.codes for spelling in self._spellings[test.column][code]]


class Language(Emitter):
    """A language with functions and if/else. A subclass decides names and literals.

    `answers` are the functions that give the prediction, the entry first. With `--proba`, `chances` give a row of
    `shares`. The template `driver.jinja`, beside the language's own, is the program that `toolchain` runs.
    """

    toolchain: ClassVar[Toolchain]
    indent: ClassVar[str] = "    "
    shape: ClassVar[Shape] = Shape()
    operators: ClassVar[Mapping[Operator, str]] = {"and": "&&", "or": "||"}
    width: ClassVar[int] = 96  # of a line, from the indentation of a function's body

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.relations: set[str] = set()
        self.tested: set[int] = set()
        self.dated = {position for position, column in enumerate(self.schema.columns) if column.kind == "date"}

    @abstractmethod
    def function_name(self, proba: bool, part: int) -> str:
        """Part 0 is the entry."""

    @abstractmethod
    def condition(self, test: Test, room: int) -> str | Phrase:
        """An expression that, unless negated, is false for missing and unknown values. A line has `room` left."""

    @abstractmethod
    def selector(self, column: int) -> str:
        """What a switch on a category column looks at."""

    @abstractmethod
    def cases(self, test: Test) -> str:
        """The labels of a switch's branch."""

    @abstractmethod
    def answer(self, output: float) -> str:
        """The class at this position, or this number."""

    @abstractmethod
    def chance(self, row: int) -> str:
        """A row of `shares`."""

    def shape_for(self, proba: bool) -> Shape:
        return self.shape

    def broken(self, operands: list[str], operator: str) -> str:
        """Operands on a line each. The lines after the first start where the `if` does."""
        return f" {operator}\n".join(operands).replace("\n", "\n" + 2 * self.indent)

    def laid_out(self, expression: str | Phrase, room: int) -> str:
        """A whole condition."""
        if isinstance(expression, str):
            return expression
        operator, operands = self.operators[expression.operator], list(self._operands(expression, room))
        line = f" {operator} ".join(operands)
        return line if len(line) <= room and "\n" not in line else self.broken(operands, operator)

    def _operands(self, phrase: Phrase, room: int) -> Iterator[str]:
        for part in phrase.parts:
            if isinstance(part, str):
                yield part
            elif part.operator == phrase.operator:
                yield from self._operands(part, room)
            else:
                yield self.bracketed(Language.laid_out(self, part, max(room, _LEAST_ROOM)))

    def bracketed(self, expression: str) -> str:
        return f"({expression})"

    def render(self) -> str:
        tree = self.request.tree
        self.answers, self.chances, self.shares = self.functions(without_idle_tests(tree), proba=False), [], []
        if self.request.proba:
            by_row, distinct = by_shares(tree)
            self.shares = [list(map(repr, row)) for row in distinct.tolist()]
            self.chances = self.functions(by_row, proba=True)
        return super().render()

    def functions(self, tree: Tree, *, proba: bool) -> list[Function]:
        """A simplified tree as if/else."""
        functions, counts = lower(tree, self.shape_for(proba))
        names = [self.function_name(proba, part) for part in range(len(functions))]
        outputs, notes = (
            tree.output.tolist(),
            count_texts(replace(tree, counts=counts), list(map(self.comment, self.schema.class_names))),
        )
        result = functools.cache(self.chance if proba else self.answer)

        indents = [self.indent * level for level in range(MOST_LEVELS + 3)]

        def line(step: Step) -> Line:
            op, level, test, subject = step
            if test:
                return op, indents[level], *self._spell(op, test, indents[level])
            if op == "return":
                return op, indents[level], result(outputs[subject]), notes[subject]
            return op, indents[level], names[subject] if op == "call" else "", ""

        return [Function(name, list(map(line, steps))) for name, steps in zip(names, functions, strict=True)]

    def _spell(self, op: Op, condition: Condition, indent: str) -> tuple[str, str]:
        """The code of a line that tests something, and its comment."""
        if op in ("if", "elif"):
            room = max(
                self.width - len(indent.expandtabs(4)) - len("if  {" if op == "if" else "} else if  {"), _LEAST_ROOM
            )
            dates = [
                date_text(test.threshold)
                for test in (tests_in(condition) if self.dated else ())
                if test.column in self.dated and test.relation != "known"
            ]
            return self.laid_out(self._expression(condition, room), room), ", ".join(dates)
        test = self.noted(next(tests_in(condition)))
        if op == "default":
            return "", self.comment(", ".join(self.schema.columns[test.column].categories[code] for code in test.codes))
        return self.selector(test.column) if op == "switch" else self.cases(test), ""

    def _expression(self, condition: Condition, room: int) -> str | Phrase:
        if isinstance(condition, Test):
            return self.condition(self.noted(condition), room)
        return Phrase(condition.operator, [self._expression(part, room) for part in condition.parts])

    def tests_kind(self, kind: str) -> bool:
        """Whether the code reads a column of this kind."""
        return any(self.schema.columns[position].kind == kind for position in self.tested)

    def noted(self, test: Test) -> Test:
        """Remember what the code needs for this test."""
        self.relations.add(test.relation)
        self.tested.add(test.column)
        return test
