"""Python: names and literals."""

import math
import sys
import textwrap
from collections.abc import Mapping
from typing import ClassVar

from treegen.codegen.join import Operator, Test
from treegen.codegen.language import Language, Request, Toolchain
from treegen.codegen.layout import wrapped
from treegen.codegen.lower import Shape
from treegen.data.text import Label, number_text

_SET_WIDTH = 68
_READERS = {"number": "float(row[{}])", "date": "_days(row, {})", "category": "_category(row, {})"}


class Python(Language):
    template = "python/module.py.jinja"
    toolchain = Toolchain(("model.py", "driver.py"), ("$PYTHON driver.py",), {"PYTHON": sys.executable})
    shape = Shape(longest_chain=400)  # `elif` does not nest; fewer calls keep deep trees under the recursion limit
    operators: ClassVar[Mapping[Operator, str]] = {"and": "and", "or": "or"}
    width = 84

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.labels = list(map(self.literal, self.schema.classes))
        self.keys = [self.literal(column.name) for column in self.schema.columns]
        self.missing_words = self._set_of(list(map(self.literal, self.words_for_missing())), 76)
        self.result = " | ".join(sorted({type(label).__name__ for label in self.schema.classes})) or "float"

    def function_name(self, proba: bool, part: int) -> str:
        if part:
            return f"_{'proba_' * proba}part_{part}"
        return "_shares" if proba else "predict"

    def selector(self, column: int) -> str:
        return _READERS[self.schema.columns[column].kind].format(self.keys[column])

    def categories_of_numbers(self) -> list[tuple[str, str, str]]:
        """A key, a number as `_category` prints it, and the category that it stands for."""
        return [
            (self.keys[position], self.literal(number_text(value)), self.literal(category))
            for position in sorted(self.tested)
            for value, category in self.respelled_numbers(position).items()
        ]

    def condition(self, test: Test, room: int) -> str:
        value = self.selector(test.column)
        if test.relation == "known":
            return f"not math.isnan({value})"
        if test.relation != "in":
            return f"{value} {test.relation} {'-math.inf' if test.threshold == -math.inf else repr(test.threshold)}"
        texts = list(map(self.literal, self.spellings(test)))
        if len(texts) == 1:
            return f"{value} {'!=' if test.negated else '=='} {texts[0]}"
        return f"{value} {'not ' * test.negated}in {self._set_of(texts, room - len(value) - 4)}"

    def _set_of(self, items: list[str], room: int) -> str:
        """A set, on several lines unless there is `room` for it."""
        if len(line := ", ".join(items)) + 2 <= room:
            return f"{{{line}}}"
        return "{\n" + "".join(f"{self.indent}{line}\n" for line in wrapped(items, ", ", _SET_WIDTH)) + "}"

    def broken(self, operands: list[str], operator: str) -> str:
        return "(\n" + textwrap.indent(f"\n{operator} ".join(operands), self.indent) + "\n)"

    def bracketed(self, expression: str) -> str:
        return expression if expression.startswith("(\n") else f"({expression})"

    def cases(self, test: Test) -> str:
        return " | ".join(map(self.literal, self.spellings(test)))

    def answer(self, output: float) -> str:
        return repr(output) if self.schema.regression else self.labels[int(output)]

    def chance(self, row: int) -> str:
        return f"_SHARES[{row}]"

    def comment(self, text: str) -> str:
        """Tools read `# type:`, `# noqa` and `coding:` in comments as orders."""
        return super().comment(text).replace("#", "(hash)").replace(":", " :")

    def docstring(self, text: str) -> str:
        return super().comment(text).replace("\\", "\\\\").replace('"', '\\"')

    @staticmethod
    def literal(value: Label) -> str:
        text = repr(value)
        return f'"{text[1:-1]}"' if isinstance(value, str) and '"' not in value else text
