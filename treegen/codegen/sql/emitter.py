"""SQL: one CASE expression, kept within the engines' limits on nesting.

The WHENs of a CASE are an else-if chain that costs no depth. Where a tree would nest too deeply, the chain follows the
deeper branch, which keeps nesting under the logarithm of the leaves. What is deeper still is spelled out with AND.
"""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

from treegen._util.errors import OutputError, show
from treegen.codegen.join import Test, branch_test
from treegen.codegen.language import Emitter, Request
from treegen.codegen.sql.dialects import DIALECTS
from treegen.codegen.sql.inputs import CellReader
from treegen.data.column import Column
from treegen.data.text import column_names, date_text
from treegen.model.describe import count_texts
from treegen.model.tree import Tree
from treegen.prune.simplify import without_idle_tests

_DEEPEST = 8
_SUFFIX_BYTES = 6  # room for the number that makes a shortened name distinct


class Clause(NamedTuple):
    """A line of a CASE: `when` or, without it, ELSE, leads to `value` or, without it, to a nested CASE."""

    level: int
    when: str
    value: str
    note: str
    ends: bool = False


class _Chain(NamedTuple):
    node: int
    level: int
    given: tuple[str, ...]
    dates: tuple[str, ...] = ()


class Sql(Emitter):
    template = "sql/query.sql.jinja"

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        tree, self.dialect = request.tree, DIALECTS[request.dialect or "sqlite"]
        name = self.dialect.identifier
        self.table = request.sql_table and ".".join(map(name, request.sql_table.split(".")))
        self.tested = [self.schema.columns[column] for column in tree.tested]
        self._refuse_twins()

        self.inputs = [self._input(column) for column in self.tested if self._is_read_first(column)]

        whole = all(type(label) is int and abs(label) < 2**63 for label in self.schema.classes)
        labels = [text if whole else self.dialect.string(text) for text in self.schema.class_names]
        answer = self.dialect.number if self.schema.regression else lambda output: labels[int(output)]
        wanted = ["prediction", *(f"probability_{label}" for label in self.schema.class_names if request.proba)]
        taken = [self.schema.target, *(column.name for column in self.schema.columns)]
        self.aliases = list(
            map(
                name,
                column_names([*map(self._cut, taken), *(self._cut(alias, _SUFFIX_BYTES) for alias in wanted)])[
                    len(taken) :
                ],
            )
        )
        self.expressions = [self._clauses(tree, answer)]
        for shares in tree.shares().T if request.proba else ():
            self.expressions.append(self._clauses(tree.with_outputs(shares.copy()), self.dialect.number))

    def _cut(self, name: str, spare: int = 0) -> str:
        """As much of a name as the engine keeps, less some `spare` bytes."""
        longest = self.dialect.longest_name
        return name.encode()[: longest - spare].decode(errors="ignore") if longest else name

    def _refuse_twins(self) -> None:
        """Stop if the engine would take a tested column for another column, by its case or its first bytes."""
        tested = {column.name for column in self.tested}
        seen: dict[str, str] = {}
        for column in self.tested if self.dialect.folds_case else self.schema.columns:
            key = column.name.lower() if self.dialect.folds_case else self._cut(column.name)
            twin = seen.setdefault(key, column.name)
            if twin != column.name and {twin, column.name} & tested:
                longest = self.dialect.longest_name
                reason = f", since it cuts names at {longest} bytes" if longest else ""
                raise OutputError(
                    f"{self.dialect.name} cannot tell {show(twin)} from {show(column.name)}{reason}; rename one"
                )

    def _is_read_first(self, column: Column) -> bool:
        """A whole SELECT converts every column before it tests any. So must an engine without dates, for those."""
        return bool(self.table) or (column.kind == "date" and not self.dialect.timestamp)

    def _input(self, column: Column) -> tuple[list[str], str]:
        """The lines of the expression that reads a column, and the name of its value."""
        name = self.dialect.identifier(column.name)
        reader = CellReader(self.dialect, column, f"source.{name}" if self.table else name, self.words_for_missing())
        return reader.expression(), name

    def comment(self, text: str) -> str:
        """In Spark, `${` starts a variable and a last backslash continues the comment."""
        return re.sub(r"\$(?=\{)|\\$", r"\g<0>.", super().comment(text))

    def _clauses(self, tree: Tree, answer: Callable[[float], str]) -> list[Clause]:
        tree = without_idle_tests(tree)
        children, outputs, (plain, least) = tree.children, tree.output.tolist(), _nesting(tree)
        notes, fallback = count_texts(tree, self.schema.class_names), tree.fallback.tolist()
        clauses: list[Clause] = []
        pending: list[Clause | _Chain] = [_Chain(0, 1, ())]
        while pending:
            item = pending.pop()
            if isinstance(item, Clause):
                clauses.append(item)
                continue
            node, level, given, dates = item
            if not children[node]:
                note = self.comment("; ".join([*dates, notes[node]]))
                clauses.append(Clause(level, " AND ".join(given), answer(outputs[node]), note))
                continue
            *sides, onward = sorted(children[node], key=fallback.__getitem__)
            turned = len(sides) == 1 and level + plain[sides[0]] > _DEEPEST and least[sides[0]] > least[onward]
            pending.append(_Chain(sides[0] if turned else onward, level, given))
            for child in reversed(sides):
                test = branch_test(tree, int(tree.column[node]), float(tree.threshold[node]), child, child == node + 1)
                when = (*given, f"({self._condition(test)}) IS NOT TRUE" if turned else self._condition(test))
                dated = self.schema.columns[test.column].kind == "date" and test.relation != "known"
                dates, child = (date_text(test.threshold),) if dated else (), onward if turned else child
                if children[child] and level < _DEEPEST:
                    opening = Clause(level, " AND ".join(when), "", "".join(dates))
                    pending += [Clause(level, "", "", "", ends=True), _Chain(child, level + 1, ()), opening]
                else:
                    pending.append(_Chain(child, level, when, dates))
        return clauses

    def _condition(self, test: Test) -> str:
        column = self.schema.columns[test.column]
        value = self.dialect.identifier(column.name)
        if self._is_read_first(column):
            value = f"input.{value}"
        elif column.kind == "date":
            value = self.dialect.days_of_date.format(cell=value)
        if test.relation == "in":
            texts = [self.dialect.string(text) for text in self.spellings(test) if "\0" not in text] or ["NULL"]
            return f"{value} = {texts[0]}" if len(texts) == 1 else f"{value} IN ({', '.join(texts)})"
        if test.relation == "known":
            condition = f"{value} IS NOT NULL"
        elif test.threshold == -math.inf:
            condition = f"{value} {test.against_lowest} {self.dialect.number(-1.7976931348623157e308)}"
        else:
            condition = f"{value} {test.relation} {self.dialect.number(test.threshold)}"
        if test.relation == "<=" or self.table or column.kind == "date" or not self.dialect.is_nan:
            return condition
        return (
            f"{condition} AND NOT {self.dialect.is_nan.format(cell=value)}"  # these engines sort NaN above all numbers
        )


def _nesting(tree: Tree) -> tuple[list[int], list[int]]:
    """How deep each subtree nests as it is, and at the least, which is its Strahler number."""
    plain, least, fallback = [0] * len(tree), [0] * len(tree), tree.fallback.tolist()
    for node, children in reversed(list(enumerate(tree.children))):
        if children:
            *_, second, first = sorted(least[child] for child in children)
            least[node] = max(first, second + 1)
            plain[node] = max(plain[child] + (not fallback[child]) for child in children)
    return plain, least
