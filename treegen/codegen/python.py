"""Python: names and literals."""

import math
import sys
import textwrap
from collections.abc import Mapping
from typing import ClassVar, NamedTuple

from treegen.codegen.formulas import FormulaForms
from treegen.codegen.language import Language, Request, Toolchain, accepted_values
from treegen.codegen.layout import SourceFunction, wrapped
from treegen.codegen.lower import FunctionShape
from treegen.codegen.predicate import Operator, Predicate
from treegen.data.column import Kind
from treegen.data.text import Label

#: Of a line of a set that takes several, less its indentation.
_SET_WIDTH = 68
#: What `_MISSING = ` leaves of a line.
_MISSING_WIDTH = 76
#: How the generated code reads each kind of column.
_READERS = {
    "number": "float(row[{}])",
    "date": "_days(row, {})",
    "time": "_seconds(row, {})",
    "category": "_category(row, {})",
    "code": "_code(float(row[{}]))",
}
_TYPES: Mapping[Kind, str] = {"date": "date", "time": "time, timedelta"}


class RowKey(NamedTuple):
    """A key of the mapping that the generated code takes. `description` is its line in the docstring."""

    literal: str
    kind: str
    is_tested: bool
    description: str


class Python(Language):
    """A module whose functions take a mapping. A number is read with `float`, and a failure retried with NaN."""

    template = "python/module.py.jinja"
    toolchain = Toolchain(("model.py", "driver.py"), ("$PYTHON driver.py",), {"PYTHON": sys.executable})
    # `elif` does not nest, and fewer calls keep deep trees under the recursion limit.
    shape = FunctionShape(longest_chain=400)
    operators: ClassVar[Mapping[Operator, str]] = {"and": "and", "or": "or"}
    line_width = 84
    exp = "_exp({})"
    floor = "math.floor({})"
    formula_forms = FormulaForms(
        "_divide({}, {})", "abs({})", "_smaller({}, {})", "_larger({}, {})", "_stepped({}, {})"
    )

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.labels = list(map(self.literal, self.schema.classes))
        self.keys = [
            RowKey(
                literal=self.literal(column.name),
                kind=column.input_kind,
                is_tested=position in self.program.tested,
                description=f"{self.docstring(column.name)}: {accepted_values(column, _TYPES)}",
            )
            for position, column in enumerate(self.schema.inputs)
        ]
        self.tested_number_keys = self._tested_keys("number")
        self.tested_date_keys = self._tested_keys("date")
        self.tested_time_keys = self._tested_keys("time")
        self.minutes_first_keys = [self.literal(column.name) for column in self.schema.columns if column.minutes_first]
        self.parses_times = self.program.tests_times or (request.main and any(key.kind == "time" for key in self.keys))
        #: A key, a number as `_category` prints it, and the category that it stands for.
        self.categories_of_numbers = [
            (self.keys[position].literal, self.literal(number), self.literal(category))
            for position, number, category in self.respelled_numbers()
        ]
        self.missing_words = self._set_literal(list(map(self.literal, self.words_for_missing())), _MISSING_WIDTH)

        result_types = {type(label).__name__ for label in self.schema.classes} or {"float"}
        self.result_type = " | ".join(sorted(result_types))
        self.may_return_float = "float" in result_types
        self.main_parses_dates = request.main and any(key.kind == "date" for key in self.keys)
        self.needs_column_table = request.main or bool(self.program.tested)
        self.needs_lint_exemptions = request.proba or bool(self.program.tested)

    def _tested_keys(self, kind: str) -> list[str]:
        return [key.literal for key in self.keys if key.is_tested and key.kind == kind]

    @property
    def imports(self) -> list[str]:
        """The import statements that the module needs, sorted as isort would."""
        main = self.request.main
        dates = self.program.tests_dates
        uses = {"datetime": dates or self.main_parses_dates, "timedelta": self.program.tests_times}
        from_datetime = [name for name, is_used in uses.items() if is_used]
        needed = {
            "import csv": main,
            "import math": self.program.tests_ordered or self.calls_math,
            "import re": main or dates or self.parses_times,
            "import sys": main,
            "from array import array": bool(self.program.code_column and self.program.code_column.float32),
            "from collections.abc import Iterator, Mapping": main,
            "from collections.abc import Mapping": not main,
            f"from datetime import {', '.join(from_datetime)}": bool(from_datetime),
            "from numbers import Number": dates or self.program.tests_times,
            "from typing import Any": True,
        }
        return [statement for statement, is_needed in needed.items() if is_needed]

    def retries(self, function: SourceFunction) -> bool:
        """Whether the function catches a number that `float` cannot read, and starts again with NaN for it."""
        return function.is_entry and function.reads_input and self.program.tests_numbers

    def helper_name(self, words: str) -> str:
        return f"_{words}"

    def entry_name(self, words: str) -> str:
        """The public `predict_proba` makes a dictionary of what `_shares` returns."""
        return "_shares" if words == "predict_proba" else words

    def selector(self, column: int) -> str:
        if column in self.schema.derived:
            return f"{self.formula_names[column]}(row)"
        return _READERS[self.schema.columns[column].kind].format(self.keys[column].literal)

    def condition(self, predicate: Predicate, width: int) -> str:
        value = self.selector(predicate.column)
        if predicate.relation == "known":
            return f"not math.isnan({value})"
        if predicate.relation != "in":
            threshold = "-math.inf" if predicate.threshold == -math.inf else repr(predicate.threshold)
            return f"{value} {predicate.relation} {threshold}"
        texts = self.category_literals(predicate, self.literal)
        if len(texts) == 1:
            return f"{value} {'!=' if predicate.negated else '=='} {texts[0]}"
        members = self._set_literal(texts, width - len(value) - len(" in "))
        return f"{value} {'not in' if predicate.negated else 'in'} {members}"

    def is_not(self, column: int, number: float) -> str:
        return f"{self.selector(column)} != {number!r}"

    def _set_literal(self, items: list[str], width: int) -> str:
        """A set, on several lines unless it fits in `width`."""
        line = "{" + ", ".join(items) + "}"
        if len(line) <= width:
            return line
        return "{\n" + "".join(f"{self.indent}{line}\n" for line in wrapped(items, ", ", _SET_WIDTH)) + "}"

    def break_lines(self, operands: list[str], operator: str) -> str:
        return "(\n" + textwrap.indent(f"\n{operator} ".join(operands), self.indent) + "\n)"

    def bracketed(self, expression: str) -> str:
        return expression if expression.startswith("(\n") else f"({expression})"

    def cases(self, predicate: Predicate) -> str:
        return " | ".join(map(self.literal, self.spellings(predicate)))

    def probabilities(self, row: int) -> str:
        return f"_SHARES[{row}]"

    def comment(self, text: str) -> str:
        """Tools read `# type:`, `# noqa` and `coding:` in comments as directives."""
        return super().comment(text).replace("#", "(hash)").replace(":", " :")

    def docstring(self, text: str) -> str:
        """A user's text, made unable to end a docstring."""
        return super().comment(text).replace("\\", "\\\\").replace('"', '\\"')

    @staticmethod
    def literal(value: Label) -> str:
        """A string gets double quotes unless it contains one."""
        text = repr(value)
        return f'"{text[1:-1]}"' if isinstance(value, str) and '"' not in value else text
