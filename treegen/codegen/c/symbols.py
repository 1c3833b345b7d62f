"""Every name and string literal of a C program. All are chosen here, at once, so that no two collide."""

import re
from typing import NamedTuple

from treegen.codegen.c.numbers import NumberType
from treegen.codegen.c.reserved import RESERVED, template_names
from treegen.codegen.language import Request
from treegen.codegen.names import Scope, field_names, identifier, snake
from treegen.codegen.predicate import CategorySet
from treegen.codegen.program import FUNCTION_WORDS, Program, Result, Routine
from treegen.data.column import CodeColumn, Column
from treegen.data.schema import Schema
from treegen.model.describe import printable

#: A test for more categories calls a function, which reads better than so many comparisons.
_MOST_INLINE = 6
#: The longest string literal that C99 promises.
_LONGEST_STRING = 4095
#: The largest `int` that C promises, and so the largest value of an enum.
_LARGEST_ENUM = 32767


class Enumerator(NamedTuple):
    """A constant of an enum. `value` is empty where it follows from the order, and `note` is for a comment."""

    name: str
    value: str
    note: str


class StructField(NamedTuple):
    """A field of the input struct.

    A category has the rest: an `enum` that starts with the constant for unknown values, the function that parses its
    text, and the pairs of a literal and a constant that the function searches.
    """

    column: Column
    name: str
    type: str
    note: str
    enum: tuple[Enumerator, ...] = ()
    parser: str = ""
    spellings: tuple[tuple[str, str], ...] = ()

    def constants(self, codes: tuple[int, ...]) -> list[str]:
        if isinstance(self.column, CodeColumn):
            return [str(self.column.numbers[code]) for code in codes]
        return [self.enum[code + 1].name for code in codes]

    def checked_code(self, row: str) -> str:
        """An expression for the field of `row` that gives 0 for a value outside its enum."""
        value = f"(unsigned){row}{self.name}"
        return f"{value} <= {len(self.column.categories)}u ? {value} : 0u"


class EnumSetFunction(NamedTuple):
    """A function that is true of these `constants` of an enum `type`, or of these numbers of categories."""

    name: str
    type: str
    constants: list[str]


class Symbols:
    """Where two things want one name, the first gets it, so the order of the constructor is part of the output."""

    def __init__(self, request: Request, program: Program, number: NumberType) -> None:
        schema = request.predictor.schema
        self.prefix = identifier(request.name)
        self.missing = f"{self.prefix.upper()}_MISSING"
        self._scope = Scope(
            template_names(self.prefix, for_ensemble=bool(program.trees), for_formulas=bool(schema.derived))
        )
        for word in RESERVED:
            self._scope.claim(word)
        #: The bytes of each text that is too long for a literal, by the name of its array.
        self.long_strings: dict[str, list[str]] = {}

        self.classes = self._enum(f"{self.prefix}_class", schema.class_names, numbered=_labels_are_values(schema))
        #: Each class's constant, and its label as a string.
        self.class_names = [
            (constant.name, self._string(label))
            for constant, label in zip(self.classes, schema.class_names, strict=True)
        ]
        self.result_type = f"{self.prefix}_class" if self.classes else number.result_type

        column_names = [column.name for column in schema.inputs]
        names = field_names(column_names, identifier, RESERVED)
        self.fields = [self._field(column, name, number) for column, name in zip(schema.inputs, names, strict=True)]
        self.category_fields = [field for field in self.fields if field.enum]
        self.scales = self._scales(schema) if number.is_integer else []
        #: The column names as strings, for --main.
        self.headings = list(map(self._string, column_names)) if request.main else []

        self.function_names: dict[Result, list[str]] = {
            "answer": self._function_names(program.answers, "answer"),
            "proba": self._function_names(program.probabilities, "proba"),
            "leaf": self._function_names(program.leaves, "leaf"),
        }
        self.set_functions = self._set_functions(program)
        self._helper_names: dict[str, str] = {}

    def helper_name(self, words: str) -> str:
        """The name of a private function of an ensemble. These come last, in the order in which they are asked for."""
        if words not in self._helper_names:
            self._helper_names[words] = self._scope.claim(f"{self.prefix}_{words}")
        return self._helper_names[words]

    def offset(self, column: int) -> str:
        """Where a table finds a number: in the input or, for a derived column, at a place just beyond it."""
        if column < len(self.fields):
            return f"offsetof({self.prefix}_input, {self.fields[column].name})"
        return f"sizeof({self.prefix}_input) + {column - len(self.fields)}"

    def _enum(self, stem: str, texts: list[str], *, numbered: bool = False) -> tuple[Enumerator, ...]:
        names = self._scope.claim_all([f"{stem}_{snake(text)}".upper() for text in texts], texts)
        return tuple(
            Enumerator(name, text if numbered else "", _original(name, text))
            for name, text in zip(names, texts, strict=True)
        )

    def _field(self, column: Column, name: str, number: NumberType) -> StructField:
        note = ", ".join(filter(None, [_original(name, column.name), column.unit, column.missing_note]))
        if not column.takes_text:
            return StructField(column, name, number.type, note)
        enum_type = self._scope.claim(f"{self.prefix}_{name.rstrip('_')}")
        # A category of the data that is called unknown keeps that name.
        word = "unknown_or_missing" if "unknown" in map(snake, column.categories) else "unknown"
        unknown = Enumerator(self._scope.claim(f"{enum_type}_{word}".upper()), value="0", note="")
        known = self._enum(enum_type, list(column.categories))
        spellings = tuple(
            (self._string(text), known[code].name) for text, code in sorted(column.codes.items()) if "\0" not in text
        )
        parser = self._scope.claim(f"{enum_type}_from_string")
        return StructField(column, name, enum_type, note, enum=(unknown, *known), parser=parser, spellings=spellings)

    def _scales(self, schema: Schema) -> list[tuple[str, int]]:
        """A macro and its value for each input, and the target, that has a scale."""
        scales = [(field.name, field.column.scale) for field in self.fields]
        scales.append((snake(schema.target), schema.target_scale))
        return [(self._scope.claim(f"{self.prefix}_{name}_scale".upper()), scale) for name, scale in scales if scale]

    def _function_names(self, routine: Routine | None, result: Result) -> list[str]:
        if routine is None:
            return []
        entry, stem = FUNCTION_WORDS[result]
        parts = [self._scope.claim(f"{self.prefix}_{stem}_{part}") for part in range(1, len(routine.functions))]
        return [f"{self.prefix}_{entry}", *parts]

    def _set_functions(self, program: Program) -> dict[CategorySet, EnumSetFunction]:
        functions: dict[CategorySet, EnumSetFunction] = {}
        for predicate, _, _ in program.category_uses:
            if len(predicate.codes) > _MOST_INLINE and predicate.category_set not in functions:
                field = self.fields[predicate.column]
                stem = field.type if field.enum else f"{self.prefix}_{field.name}"
                name = self._scope.claim(f"{stem}_in_set_{len(functions) + 1}")
                constants = field.constants(predicate.codes)
                functions[predicate.category_set] = EnumSetFunction(
                    name, field.type if field.enum else "long", constants
                )
        return functions

    def _string(self, text: str) -> str:
        """A literal in plain ASCII, with no trigraphs, or the name of an array if it would be too long."""
        data = text.encode()
        if len(data) > _LONGEST_STRING:
            name = self._scope.claim(f"{self.prefix}_text")
            self.long_strings[name] = [f"'\\{byte:o}'" for byte in data + b"\0"]
            return name
        escaped = re.sub(rb'["\\]|(?<=\?)\?', rb"\\\g<0>", data)
        return '"' + re.sub(rb"[^ -~]", lambda byte: b"\\%03o" % byte[0][0], escaped).decode() + '"'


def comment_text(text: str) -> str:
    """A user's text, made unable to open or end a comment, or to form a trigraph."""
    return re.sub(r"\*(?=/)|/(?=\*)|\?(?=\?)", r"\g<0> ", printable(text))


def _original(name: str, original: str) -> str:
    """The original for a comment, where the identifier does not show it."""
    return "" if name.lower().endswith(original.lower()) else comment_text(original)


def _labels_are_values(schema: Schema) -> bool:
    """Labels that are numbers are also the constants' values, so that 7 never turns into its position."""
    return all(
        re.fullmatch(r"0|-?[1-9][0-9]{0,4}", label) and abs(int(label)) <= _LARGEST_ENUM for label in schema.class_names
    )


def class_positions(schema: Schema) -> list[float] | None:
    """All class positions if they are the constants' values, so that a table's link can be the answer itself."""
    positions: list[float] = list(range(len(schema.classes)))
    if not positions:
        return None
    if _labels_are_values(schema) and schema.class_names != list(map(str, positions)):
        return None
    return positions
