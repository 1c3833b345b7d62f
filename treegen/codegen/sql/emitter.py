"""SQL: a CASE expression for the prediction and for each probability, alone or in a whole SELECT."""

import math
import re
import sys
from collections.abc import Callable, Sequence

import numpy as np

from treegen._util.errors import OutputError, show
from treegen.codegen.language import Emitter, Request
from treegen.codegen.predicate import Predicate, beside_missing_range, sentinels_passing
from treegen.codegen.sql.clauses import CaseWriter, ResultColumn
from treegen.codegen.sql.dialects import DIALECTS
from treegen.codegen.sql.formulas import formula_in_sql
from treegen.codegen.sql.inputs import CellReader, Lines
from treegen.codegen.sql.scores import ScoredQuery, scored_query
from treegen.data.column import NAN_NUMBER, CodeColumn, Column, DerivedColumn, TimeColumn
from treegen.data.text import column_names
from treegen.model.ensemble import Ensemble
from treegen.model.rounding import lowest_of_codes
from treegen.model.tree import Tree
from treegen.prune.simplify import by_leaf_number, without_idle_tests

#: Kept free in a shortened name, for the number that makes it distinct.
_SUFFIX_BYTES = 6
_ENSEMBLE_TEMPLATE = "sql/ensemble.sql.jinja"


class Sql(Emitter):
    """SQL has no functions to cut a tree into, so it has a lowering of its own, `CaseWriter`."""

    template = "sql/query.sql.jinja"

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.dialect = DIALECTS[request.dialect or "sqlite"]
        #: The quoted name of the table, if this is a whole SELECT.
        self.table = request.sql_table and ".".join(map(self.dialect.identifier, request.sql_table.split(".")))
        self.tested = [self.schema.columns[column] for column in self.inputs_read]
        self._refuse_ambiguous_names()

        #: The columns that are converted before they are tested, in a subquery named `input`.
        self.inputs = [self._input(column) for column in self.tested if self._is_converted_first(column)]
        derived = [self.schema.derived[each] for each in request.predictor.tested if each in self.schema.derived]
        #: Each formula and its name. They stand in `input`, and any conversions then in a subquery of that, `cells`.
        self.formulas = [(self._formula(column), self._input_name(column)) for column in derived]
        has_subquery = bool(self.inputs or self.formulas)
        #: The subquery `input` is either joined to the table once, or repeated in each expression.
        self.joins_inputs = has_subquery and bool(self.table) and self.dialect.has_lateral
        self.nests_inputs = has_subquery and not self.joins_inputs
        #: For an ensemble, its scores and what is made of them.
        self.scored = self.ensemble and self._scored(self.ensemble)
        self.expressions = [] if self.ensemble else self._expressions(request.predictor.trees[0])

    def render(self) -> str:
        return self.fill(_ENSEMBLE_TEMPLATE if self.ensemble else self.template)

    def render_scores(self) -> str:
        """A list of the sums that stand inside an ensemble's expressions, so that `verify` can look at them."""
        return self.fill(_ENSEMBLE_TEMPLATE, only_scores=True)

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
        tested = {column.name for column in (*self.tested, *self.schema.derived.values())}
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
        if self.table or isinstance(column, TimeColumn | DerivedColumn):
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

    def _formula(self, column: DerivedColumn) -> str:
        def operand(position: int) -> str:
            source = self.schema.columns[position]
            value = self.dialect.identifier(source.name)
            if self._is_converted_first(source):
                value = f"cells.{self._input_name(source)}"
            elif source.kind == "date":
                value = f"({self.dialect.days_of_date.format(cell=value)})"
            else:
                value = f"CAST({value} AS {self.dialect.double})"
            for number in source.sentinels:
                value = f"nullif({value}, {self.dialect.number(number)})"
            return value

        return formula_in_sql(column.formula.expression, self.dialect, operand)

    def _scored(self, ensemble: Ensemble) -> ScoredQuery:
        names = [f"score_{label}" for label in self.schema.class_names] if ensemble.n_scores > 1 else ["score"]
        aliases = self._aliases(names)
        return scored_query(
            ensemble,
            self.dialect,
            score_aliases=aliases[-len(names) :],
            result_aliases=aliases[: -len(names)],
            label=self._answer_speller(),
            term=lambda tree: self._expression("", tree, self.dialect.number),
        )

    def _expressions(self, tree: Tree) -> list[ResultColumn]:
        """The prediction, then with --proba the probability of each class, and with --leaf the number of the leaf."""
        prediction, *others = self._aliases()
        expressions = [self._expression(prediction, tree, self._answer_speller())]
        if self.request.proba:
            for alias, shares in zip(others, tree.shares().T, strict=False):
                expressions.append(self._expression(alias, tree.with_outputs(shares.copy()), self.dialect.number))
        if self.request.leaf:
            expressions.append(self._expression(others[-1], by_leaf_number(tree), str))
        return expressions

    def _aliases(self, more: Sequence[str] = ()) -> list[str]:
        """Names for the results, and for `more`, that differ from each other, and from every column of the table."""
        wanted = ["prediction"]
        if self.request.proba:
            wanted += [f"probability_{label}" for label in self.schema.class_names]
        if self.request.leaf:
            wanted.append("leaf")
        wanted += more
        taken = [self.schema.target, *(column.name for column in self.schema.columns)]
        kept = [self.dialect.kept_name(name) for name in taken]
        kept += [self.dialect.kept_name(alias, _SUFFIX_BYTES) for alias in wanted]
        distinct = column_names(kept)
        if more and self.dialect.folds_case:  # the query reads those, and must not find another name in their place
            folded = [name.lower() for name in distinct]
            suffixes = map(str.removeprefix, column_names(folded), folded)
            distinct = list(map(str.__add__, distinct, suffixes))
        return list(map(self.dialect.identifier, distinct[len(taken) :]))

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

        if isinstance(column, CodeColumn):
            return self._code_ranges(predicate, column, value)
        if predicate.relation == "in":
            return self._membership(predicate, value)
        comparison = self._comparison(predicate, value)
        if beside := beside_missing_range(predicate, column):
            comparison += f" AND ({' OR '.join(self._comparison(each, value) for each in beside)})"
        for number in () if column.missing_range else sentinels_passing(predicate, column.sentinels):
            comparison += f" AND {value} <> {self.dialect.number(number)}"
        if may_be_nan and predicate.relation != "<=":  # engines that have NaN sort it above all numbers
            return f"{comparison} AND NOT {self.dialect.is_nan.format(cell=value)}"
        return comparison

    def _code_ranges(self, predicate: Predicate, column: CodeColumn, value: str) -> str:
        """A range of inputs for each run of consecutive numbers. The engines' casts round in other ways."""
        numbers = {column.numbers[code] for code in predicate.codes}
        parts = []
        if NAN_NUMBER in numbers:
            numbers.remove(NAN_NUMBER)
            parts.append(f"{value} IS NULL")
            if self.dialect.is_nan:
                parts.append(self.dialect.is_nan.format(cell=value))
        starts = sorted(number for number in numbers if number - 1 not in numbers)
        ends = sorted(number + 1 for number in numbers if number + 1 not in numbers)
        for low, high in lowest_of_codes(column, np.array([starts, ends], np.float64)).T.tolist():
            parts.append(f"{value} >= {self.dialect.number(low)} AND {value} < {self.dialect.number(high)}")
        return f"({' OR '.join(parts)})" if len(parts) > 1 else parts[0]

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
