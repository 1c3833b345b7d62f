"""JavaScript: names and literals."""

import json

from treegen.codegen.formulas import FormulaForms
from treegen.codegen.language import Request, Toolchain, accepted_values
from treegen.codegen.names import camel
from treegen.codegen.textual import Textual, quoted, utf16_escape
from treegen.data.text import Label, label_text

#: How the generated code reads each kind of column.
_READERS = {
    "number": "number(row, {})",
    "date": "days(row, {})",
    "time": "seconds(row, {})",
    "category": "category(row, {})",
    "code": "code(number(row, {}))",
}


class JavaScript(Textual):
    """An ES module whose functions take a plain object, with types in JSDoc."""

    template = "javascript/module.mjs.jinja"
    toolchain = Toolchain(("model.mjs", "driver.mjs"), ("$NODE driver.mjs",), {"NODE": "node"})
    indent = "  "
    field_name = str
    equals = "{0} === {1}"
    differs = "{0} !== {1}"
    equals_number = equals
    differs_number = differs
    exp = "Math.exp({})"
    floor = "Math.floor({})"
    formula_forms = FormulaForms(
        "divide({}, {})", "Math.abs({})", "Math.min({}, {})", "Math.max({}, {})", "stepped({}, {})"
    )
    row = "row"
    known = "!Number.isNaN({})"
    in_set = "inSet{}({})"
    array = "[{}]"

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.labels = list(map(self.literal, self.schema.classes))
        self.keys = [self.string(column.name) for column in self.schema.inputs]
        self.missing_words = [self.string(word) for word in self.words_for_missing()]
        self.result_type = " | ".join(sorted(set(map(_type_of, self.labels)))) or "number"
        #: Each key, and what to pass for it.
        self.key_descriptions = [
            (key, accepted_values(column, {"date": "Date"}))
            for key, column in zip(self.keys, self.schema.inputs, strict=True)
        ]
        self.accepts_dates = any(column.kind == "date" for column in self.schema.columns)
        self.minutes_first_keys = [self.string(column.name) for column in self.schema.columns if column.minutes_first]
        #: A key, a number, and the category that it stands for.
        self.categories_of_numbers = [
            (self.keys[position], number, self.string(category))
            for position, number, category in self.respelled_numbers()
        ]

    def helper_name(self, words: str) -> str:
        return camel(words)

    def entry_name(self, words: str) -> str:
        return camel(words)

    def input_value(self, column: int) -> str:
        return _READERS[self.schema.columns[column].kind].format(self.keys[column])

    def is_not(self, column: int, number: float) -> str:
        return self.differs.format(self.value(column), repr(number))

    def literal(self, label: Label) -> str:
        """A whole number that JavaScript cannot hold stays text."""
        exact = isinstance(label, float) or (isinstance(label, int) and abs(label) <= 2**53)
        return json.dumps(label) if exact else self.string(label_text(label))

    def string(self, text: str) -> str:
        """Safe inside a script element too."""
        return quoted(text, utf16_escape).replace("</", "<\\/").replace("<!", "<\\!")

    def comment(self, text: str) -> str:
        return super().comment(text).replace("</", "< /").replace("<!", "< !")


def _type_of(literal: str) -> str:
    if literal.startswith('"'):
        return "string"
    return "boolean" if literal.isalpha() else "number"
