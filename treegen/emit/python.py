"""Python: names and literals."""

import math

from treegen.emit.language import Language, Request, wrapped
from treegen.emit.lower import Test
from treegen.table.schema import Label

_WIDTH = 88


class Python(Language):
    template = "python/module.py.jinja"
    longest_chain = 400  # `elif` does not nest, and fewer calls keep very deep trees under the recursion limit
    has_main = True

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.labels = list(map(self.literal, self.schema.classes))
        self.keys = [self.literal(column.name) for column in self.schema.columns]
        self.result = " | ".join(sorted({type(label).__name__ for label in self.schema.classes})) or "float"

    def function_name(self, proba: bool, part: int) -> str:
        if part:
            return f"_{'proba_' * proba}part_{part}"
        return "_shares" if proba else "predict"

    def selector(self, column: int) -> str:
        reader = "_category" if self.schema.columns[column].kind == "category" else "_number"
        return f"{reader}(row, {self.keys[column]})"

    def condition(self, test: Test, indent: str) -> str:
        value = self.selector(test.column)
        if test.relation == "known":
            return f"not math.isnan({value})"
        if test.relation != "in":
            return f"{value} {test.relation} {'-math.inf' if test.threshold == -math.inf else repr(test.threshold)}"
        texts = list(map(self.literal, self.spellings(test)))
        if len(texts) == 1:
            return f"{value} == {texts[0]}"
        if len(line := f"{value} in {{{', '.join(texts)}}}") + len(indent) + 10 <= _WIDTH:
            return line
        lines = "".join(f"{indent}        {line}\n" for line in wrapped(texts, ", ", max(_WIDTH - 8 - len(indent), 40)))
        return f"{value} in {{\n{lines}{indent}    }}"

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
