"""Python: names and literals."""

import math
import shlex
import sys

from treegen.emit.language import Language, Request, Toolchain
from treegen.emit.layout import wrapped
from treegen.emit.lower import Shape, Test
from treegen.table.schema import Label

_WIDTH = 88


class Python(Language):
    template = "python/module.py.jinja"
    toolchain = Toolchain(("model.py", "driver.py"), ("$PYTHON driver.py",), {"PYTHON": shlex.quote(sys.executable)})
    shape = Shape(longest_chain=400)  # `elif` does not nest; fewer calls keep deep trees under the recursion limit
    has_main = True

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.labels = list(map(self.literal, self.schema.classes))
        self.keys = [self.literal(column.name) for column in self.schema.columns]
        self.missing_words = self._set_of(list(map(self.literal, self.words_for_missing())), 3 * self.indent, 40)
        self.result = " | ".join(sorted({type(label).__name__ for label in self.schema.classes})) or "float"

    def function_name(self, proba: bool, part: int) -> str:
        if part:
            return f"_{'proba_' * proba}part_{part}"
        return "_shares" if proba else "predict"

    def selector(self, column: int) -> str:
        key = self.keys[column]
        return f"_category(row, {key})" if self.schema.columns[column].kind == "category" else f"float(row[{key}])"

    def condition(self, test: Test, indent: str) -> str:
        value = self.selector(test.column)
        if test.relation == "known":
            return f"not math.isnan({value})"
        if test.relation != "in":
            return f"{value} {test.relation} {'-math.inf' if test.threshold == -math.inf else repr(test.threshold)}"
        texts = list(map(self.literal, self.spellings(test)))
        if len(texts) == 1:
            return f"{value} == {texts[0]}"
        return f"{value} in {self._set_of(texts, indent + self.indent, len(value) + 10)}"

    def _set_of(self, items: list[str], indent: str, beside: int) -> str:
        """A set, on several lines unless it fits `beside` that many other characters."""
        if len(indent) + beside + len(line := ", ".join(items)) <= _WIDTH:
            return f"{{{line}}}"
        inner = indent + self.indent
        return (
            "{\n"
            + "".join(f"{inner}{line}\n" for line in wrapped(items, ", ", max(_WIDTH - len(inner), 40)))
            + indent
            + "}"
        )

    def cases(self, test: Test, indent: str) -> str:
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
