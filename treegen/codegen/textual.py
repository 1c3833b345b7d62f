"""The base of the languages in which a category is a string and probabilities stand at the leaves."""

import math
from abc import abstractmethod
from collections.abc import Callable, Collection
from typing import ClassVar, NamedTuple

from treegen.codegen.join import Test
from treegen.codegen.language import Language, Phrase, Request, any_of
from treegen.codegen.lower import Shape
from treegen.codegen.names import Scope
from treegen.data.column import Column

_SET_SIZE = 200


class Field(NamedTuple):
    """An input. `note` says what its name does not."""

    column: Column
    name: str
    note: str

    @property
    def is_text(self) -> bool:
        return not self.column.is_ordered


class TextSet(NamedTuple):
    """A function that is true of `items`, and of all that the function numbered `more` is, unless that is 0."""

    number: int
    items: list[str]
    more: int


class Textual(Language):
    """A subclass spells a few expressions, in which `{}` stands for the parts."""

    field_name: ClassVar[Callable[[str], str]]
    reserved: ClassVar[Collection[str]] = ()
    access: ClassVar[str] = "input.{}"
    equals: ClassVar[str] = "{0} == {1}"
    differs: ClassVar[str] = "{0} != {1}"
    known: ClassVar[str]
    in_set: ClassVar[str]
    array: ClassVar[str]
    case_joint: ClassVar[str] = ": case "
    lowest: ClassVar[str] = "-1.7976931348623157e+308"

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        names = [column.name for column in self.schema.columns]
        wanted = [name + "_" * (name in self.reserved) for name in map(type(self).field_name, names)]
        fields = zip(self.schema.columns, Scope().claim_all(wanted, names), strict=True)
        self.fields = [Field(column, name, self._note(column, name)) for column, name in fields]
        self.labels = list(map(self.string, self.schema.class_names))
        self.sets: list[TextSet] = []
        self._set_numbers: dict[tuple[int, tuple[int, ...]], int] = {}

    @abstractmethod
    def string(self, text: str) -> str:
        """A string literal."""

    def _note(self, column: Column, name: str) -> str:
        notes = [self.comment(column.name)] * (name.lower().replace("_", "") != column.name.lower().replace("_", ""))
        return "column " * len(notes) + ", ".join(notes + ([f"in {column.unit}"] if column.unit else []))

    def shape_for(self, proba: bool) -> Shape:
        """A leaf with many probabilities takes the room of several tests."""
        share = 1 + len(self.schema.classes) // 2 if proba else 1
        return self.shape._replace(most_tests=max(self.shape.most_tests // share, 1))

    def value(self, column: int) -> str:
        return self.access.format(self.fields[column].name)

    def selector(self, column: int) -> str:
        return self.value(column)

    def condition(self, test: Test, room: int) -> str | Phrase:
        value = self.value(test.column)
        if test.relation == "known":
            return self.known.format(value)
        if test.threshold == -math.inf:
            return f"{value} {test.against_lowest} {self.lowest}"
        if test.relation != "in":
            return f"{value} {test.relation} {test.threshold!r}"
        if (key := (test.column, test.codes)) not in self._set_numbers:
            items = list(map(self.string, self.spellings(test)))
            inline = [(self.differs if test.negated else self.equals).format(value, item) for item in items[:5]]
            if len(items) == 1 or (len(items) < 5 and len(" || ".join(inline)) + 2 <= room):
                return any_of(inline, negated=test.negated)
            self._set_numbers[key] = len(self.sets) + 1
            for start in range(0, len(items), _SET_SIZE):
                number, end = len(self.sets) + 1, start + _SET_SIZE
                self.sets.append(TextSet(number, items[start:end], (number + 1) * (end < len(items))))
        return "!" * test.negated + self.in_set.format(self._set_numbers[key], value)

    def cases(self, test: Test) -> str:
        return self.case_joint.join(map(self.string, self.spellings(test)))

    def answer(self, output: float) -> str:
        return repr(output) if self.schema.regression else self.labels[int(output)]

    def chance(self, row: int) -> str:
        return self.array.format(", ".join(self.shares[row]))


def quoted(text: str, escape: Callable[[str], str], *, ascii_only: bool = False) -> str:
    """A literal in double quotes. `escape` spells the characters that cannot stand in it and have no short form."""
    short = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
    parts = (
        short.get(each) or (each if each.isprintable() and (each.isascii() or not ascii_only) else escape(each))
        for each in text
    )
    return f'"{"".join(parts)}"'


def utf16_escape(character: str) -> str:
    return "\\u" + character.encode("utf-16-be").hex(" ", 2).replace(" ", "\\u")
