"""SQL: a CASE expression for the prediction and for each probability, alone or in a whole SELECT."""

import math
import re
import sys
from collections.abc import Callable
from typing import NamedTuple

from treegen._util.errors import OutputError, show
from treegen.codegen.language import Emitter, Request
from treegen.codegen.predicate import Predicate, sentinels_passing
from treegen.codegen.sql.clauses import CaseLine, CaseWriter
from treegen.codegen.sql.dialects import DIALECTS
from treegen.codegen.sql.inputs import CellReader, Lines
from treegen.data.column import Column, TimeColumn
from treegen.data.text import column_names
from treegen.model.tree import Tree
from treegen.prune.simplify import without_idle_tests

#: Kept free in a shortened name, for the number that makes it distinct.
_SUFFIX_BYTES = 6


class ResultColumn(NamedTuple):
    """A column of the query's result: the `lines` of a CASE or, if it tests nothing, a `constant`."""

    alias: str
    lines: list[CaseLine]
    constant: str = ""


class Sql(Emitter):
    """SQL has no functions to cut a tree into, so it has a lowering of its own, `CaseWriter`."""

    template = "sql/query.sql.jinja"

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.dialect = DIALECTS[request.dialect or "sqlite"]
        #: The quoted name of the table, if this is a whole SELECT.
        self.table = request.sql_table and ".".join(map(self.dialect.identifier, request.sql_table.split(".")))
        self.tested = [self.schema.columns[column] for column in request.tree.tested]
        self._refuse_ambiguous_names()

        #: The columns that are converted before they are tested, in a subquery named `input`.
        self.inputs = [self._input(column) for column in self.tested if self._is_converted_first(column)]
        #: That subquery is either joined to the table once, or repeated in each expression.
        self.joins_inputs = bool(self.inputs and self.table) and self.dialect.has_lateral
        self.nests_inputs = bool(self.inputs) and not self.joins_inputs
        self.expressions = self._expressions()

    @property
    def usage(self) -> str:
        """What the opening comment says of the columns."""
        if self.table:
            columns = "Columns may be typed, or text with plain numbers, ISO dates and blanks."
        else:
            dates = "of a date or timestamp type" if self.dialect.timestamp else "ISO text or days since 1970-01-01"
            columns = f"Numbers must be numbers, categories text, and dates {dates}."
        if any(isinstance(column, TimeColumn) for column in self.tested):
            columns += " A time is seconds, or like 16:41:00."
        return f"For {self.dialect.name}. {columns}"

    def comment(self, text: str) -> str:
        """In Spark, `${` starts a variable and a last backslash continues the comment."""
        return re.sub(r"\$(?=\{)|\\$", r"\g<0>.", super().comment(text))

    def _refuse_ambiguous_names(self) -> None:
        """Stop if the engine would take a tested column for another column, by its case or its first bytes."""
        dialect = self.dialect
        tested = {column.name for column in self.tested}
        seen: dict[str, str] = {}
        columns = self.tested if dialect.folds_case else self.schema.columns
        for column in columns:
            key = column.name.lower() if dialect.folds_case else dialect.kept_name(column.name)
            other = seen.setdefault(key, column.name)
            if other != column.name and {other, column.name} & tested:
                reason = f", since it cuts names at {dialect.longest_name} bytes" if dialect.longest_name else ""
                raise OutputError(
                    f"{dialect.name} cannot tell {show(other)} from {show(column.name)}{reason}; rename one"
                )

    def _is_converted_first(self, column: Column) -> bool:
        """A whole SELECT converts every column before it tests any. An expression converts those whose type is open."""
        if self.table or isinstance(column, TimeColumn):
            return True
        return column.kind == "date" and not self.dialect.timestamp

    def _input(self, column: Column) -> tuple[Lines, str]:
        """The lines of the expression that reads a column, and the name of its value."""
        name = self.dialect.identifier(column.name)
        reader = CellReader(self.dialect, column, f"source.{name}" if self.table else name, self.words_for_missing())
        return reader.expression(), self._input_name(column)

    def _input_name(self, column: Column) -> str:
        """In an expression, DuckDB would take a column's own name for that of the value that is made from it."""
        is_renamed = isinstance(column, TimeColumn) and not self.table
        return self.dialect.identifier(f"seconds_of_{column.name}" if is_renamed else column.name)

    def _expressions(self) -> list[ResultColumn]:
        """The prediction, then with --proba the probability of each class."""
        tree = self.request.tree
        prediction, *probabilities = self._aliases()
        expressions = [self._expression(prediction, tree, self._answer_speller())]
        if self.request.proba:
            for alias, shares in zip(probabilities, tree.shares().T, strict=True):
                expressions.append(self._expression(alias, tree.with_outputs(shares.copy()), self.dialect.number))
        return expressions

    def _aliases(self) -> list[str]:
        """Names for the results that differ from each other, and from every column of the table."""
        wanted = ["prediction"]
        if self.request.proba:
            wanted += [f"probability_{label}" for label in self.schema.class_names]
        taken = [self.schema.target, *(column.name for column in self.schema.columns)]
        kept = [self.dialect.kept_name(name) for name in taken]
        kept += [self.dialect.kept_name(alias, _SUFFIX_BYTES) for alias in wanted]
        return list(map(self.dialect.identifier, column_names(kept)[len(taken) :]))

    def _answer_speller(self) -> Callable[[float], str]:
        """What makes a literal of an output. Labels are numbers only if all fit a 64-bit integer."""
        if self.schema.regression:
            return self.dialect.number
        labels = self.schema.class_names
        if not all(type(label) is int and abs(label) < 2**63 for label in self.schema.classes):
            labels = list(map(self.dialect.string, labels))
        return lambda output: labels[int(output)]

    def _expression(self, alias: str, tree: Tree, answer: Callable[[float], str]) -> ResultColumn:
        tree = without_idle_tests(tree)
        if len(tree) == 1:
            return ResultColumn(alias, lines=[], constant=answer(tree.output.item(0)))
        return ResultColumn(alias, CaseWriter(tree, self._condition, answer, self.comment).lines())

    def _condition(self, predicate: Predicate) -> str:
        column = self.schema.columns[predicate.column]
        value = self.dialect.identifier(column.name)
        may_be_nan = False
        if self._is_converted_first(column):
            value = f"input.{self._input_name(column)}"
        elif column.kind == "date":
            value = self.dialect.days_of_date.format(cell=value)
        else:
            may_be_nan = bool(self.dialect.is_nan)

        if predicate.relation == "in":
            return self._membership(predicate, value)
        comparison = self._comparison(predicate, value)
        for number in sentinels_passing(predicate, column.sentinels):
            comparison += f" AND {value} <> {self.dialect.number(number)}"
        if may_be_nan and predicate.relation != "<=":  # engines that have NaN sort it above all numbers
            return f"{comparison} AND NOT {self.dialect.is_nan.format(cell=value)}"
        return comparison

    def _membership(self, predicate: Predicate, value: str) -> str:
        """SQL has no text with a NUL in it, so such a category matches nothing."""
        texts = [self.dialect.string(text) for text in self.spellings(predicate) if "\0" not in text] or ["NULL"]
        return f"{value} = {texts[0]}" if len(texts) == 1 else f"{value} IN ({', '.join(texts)})"

    def _comparison(self, predicate: Predicate, value: str) -> str:
        if predicate.relation == "known":
            return f"{value} IS NOT NULL"
        if predicate.threshold == -math.inf:
            return f"{value} {predicate.against_lowest} {self.dialect.number(-sys.float_info.max)}"
        return f"{value} {predicate.relation} {self.dialect.number(predicate.threshold)}"
