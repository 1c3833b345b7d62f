"""JavaScript: names and literals."""

import json

from treegen.codegen.language import Request, Toolchain
from treegen.codegen.textual import Textual, quoted, utf16_escape
from treegen.data.text import Label, label_text, number_text

_READERS = {"number": "number", "date": "days", "category": "category"}


class JavaScript(Textual):
    template = "javascript/module.mjs.jinja"
    toolchain = Toolchain(("model.mjs", "driver.mjs"), ("$NODE driver.mjs",), {"NODE": "node"})
    indent = "  "
    field_name = str
    equals = "{0} === {1}"
    differs = "{0} !== {1}"
    known = "!Number.isNaN({})"
    in_set = "inSet{}({})"
    array = "[{}]"

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.labels = list(map(self.literal, self.schema.classes))
        self.keys = [self.string(column.name) for column in self.schema.columns]
        self.missing_words = [self.string(word) for word in self.words_for_missing()]
        kinds = {"string" if text[0] == '"' else "boolean" if text.isalpha() else "number" for text in self.labels}
        self.result = " | ".join(sorted(kinds)) or "number"

    def function_name(self, proba: bool, part: int) -> str:
        return f"{'probaP' if proba else 'p'}art{part}" if part else f"predict{'Proba' * proba}"

    def value(self, column: int) -> str:
        return f"{_READERS[self.schema.columns[column].kind]}(row, {self.keys[column]})"

    def categories_of_numbers(self) -> list[tuple[str, str, str]]:
        """A key, a number, and the category that it stands for."""
        return [
            (self.keys[position], number_text(value), self.string(category))
            for position in sorted(self.tested)
            for value, category in self.respelled_numbers(position).items()
        ]

    def literal(self, label: Label) -> str:
        """A whole number that JavaScript cannot hold stays text."""
        exact = isinstance(label, float) or (isinstance(label, int) and abs(label) <= 2**53)
        return json.dumps(label) if exact else self.string(label_text(label))

    def string(self, text: str) -> str:
        """Safe inside a script element too."""
        return quoted(text, utf16_escape).replace("</", "<\\/").replace("<!", "<\\!")

    def comment(self, text: str) -> str:
        return super().comment(text).replace("</", "< /").replace("<!", "< !")
