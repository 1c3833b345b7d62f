"""The base of the languages in which a category is a string and probabilities stand at the leaves."""

import math
from abc import abstractmethod
from collections.abc import Callable, Collection
from functools import cached_property
from typing import ClassVar, NamedTuple

from treegen.codegen.language import Language, Phrase, Request, any_of
from treegen.codegen.lower import FunctionShape
from treegen.codegen.names import field_names
from treegen.codegen.predicate import CategorySet, Predicate
from treegen.data.column import CodeColumn, Column
from treegen.data.formula import Spelled

#: Strings in one set function. A larger set goes on in the next, to stay within the limits on a function.
_SET_SIZE = 200
#: More comparisons than this read worse than a call.
_MOST_INLINE = 4

_SHORT_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


class InputField(NamedTuple):
    """A field of the input type. `note` says what its name does not."""

    column: Column
    name: str
    note: str

    @property
    def is_text(self) -> bool:
        return self.column.takes_text


class SetFunction(NamedTuple):
    """A function that is true of `items`, and of all that the function numbered `rest` is, if there is one.

    The items are strings if it `is_text`, and otherwise whole numbers.
    """

    number: int
    items: list[str]
    rest: int | None
    is_text: bool


class _CategoryTests(NamedTuple):
    """How the program's category tests are written: at each site, either comparisons or a call of a set function."""

    inline: dict[int, str | Phrase]
    set_numbers: dict[CategorySet, int]
    set_functions: list[SetFunction]


class Textual(Language):
    """A subclass names its types and spells a few expressions, in which `{}` stands for the parts."""

    field_name: ClassVar[Callable[[str], str]]
    reserved: ClassVar[Collection[str]] = ()
    number_type: ClassVar[str] = "double"
    label_type: ClassVar[str] = "string"
    #: The parameter of each function, and a field of that.
    row: ClassVar[str] = "input"
    access: ClassVar[str] = "input.{}"
    equals: ClassVar[str] = "{0} == {1}"
    differs: ClassVar[str] = "{0} != {1}"
    #: The same for two whole numbers, and the call that makes one of the input for a column of codes.
    equals_number: ClassVar[str] = "{0} == {1}"
    differs_number: ClassVar[str] = "{0} != {1}"
    code: ClassVar[str] = "code({})"
    known: ClassVar[str]
    in_set: ClassVar[str]
    array: ClassVar[str]
    case_joint: ClassVar[str] = ": case "
    lowest: ClassVar[str] = "-1.7976931348623157e+308"

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        columns = self.schema.inputs
        names = field_names([column.name for column in columns], type(self).field_name, self.reserved)
        self.fields = [
            InputField(column, name, self._note(column, name)) for column, name in zip(columns, names, strict=True)
        ]
        self.labels = list(map(self.string, self.schema.class_names))
        self.result_type = self.label_type if self.labels else self.number_type

    @abstractmethod
    def string(self, text: str) -> str:
        """A string literal."""

    def _note(self, column: Column, name: str) -> str:
        notes = []
        if name.lower().replace("_", "") != column.name.lower().replace("_", ""):
            notes.append(f"column {self.comment(column.name)}")
        if column.unit:
            notes.append(f"in {column.unit}")
        if column.missing_note:
            notes.append(column.missing_note)
        return ", ".join(notes)

    def function_shape(self, *, proba: bool) -> FunctionShape:
        """A leaf with many probabilities is as large as several tests."""
        if not proba:
            return self.shape
        leaf_size = 1 + len(self.schema.classes) // 2
        return self.shape._replace(most_tests=max(self.shape.most_tests // leaf_size, 1))

    def value(self, column: int) -> str:
        """The expression that reads an input, or works out a formula."""
        if column in self.schema.derived:
            return f"{self.formula_names[column]}({self.row})"
        return self.input_value(column)

    def input_value(self, column: int) -> str:
        value = self.access.format(self.fields[column].name)
        return self.code.format(value) if isinstance(self.schema.columns[column], CodeColumn) else value

    def selector(self, column: int) -> str:
        return self.value(column)

    def condition(self, predicate: Predicate, width: int) -> str | Phrase:
        if predicate.relation == "in":
            return self._category_tests.inline.get(predicate.site) or self._set_call(predicate)
        value = self.value(predicate.column)
        if predicate.relation == "known":
            return self.known.format(value)
        if predicate.threshold == -math.inf:
            return f"{value} {predicate.against_lowest} {self.lowest}"
        return f"{value} {predicate.relation} {predicate.threshold!r}"

    def is_not(self, column: int, number: float) -> str:
        return f"{self.value(column)} != {number!r}"

    def operand(self, column: int) -> Spelled:
        return Spelled(self.value(column))

    def equals_sentinel(self, column: int, number: float) -> str:
        return self.equals_number.format(self.value(column), repr(number))

    def cases(self, predicate: Predicate) -> str:
        return self.case_joint.join(map(self.string, self.spellings(predicate)))

    def probabilities(self, row: int) -> str:
        return self.array.format(", ".join(self.shares[row]))

    @property
    def set_functions(self) -> list[SetFunction]:
        return self._category_tests.set_functions

    @cached_property
    def _category_tests(self) -> _CategoryTests:
        """A set gets a function where its comparisons first do not fit, and all later tests for it call that."""
        tests = _CategoryTests(inline={}, set_numbers={}, set_functions=[])
        for predicate, op, level in self.program.category_uses:
            if predicate.category_set in tests.set_numbers:
                continue
            items = self.category_literals(predicate, self.string)
            comparisons = self._comparisons(predicate, items, self.condition_width(op, level))
            if comparisons is not None:
                tests.inline[predicate.site] = comparisons
            else:
                number = len(tests.set_functions) + 1
                tests.set_numbers[predicate.category_set] = number
                tests.set_functions.extend(_set_functions(items, number, self.fields[predicate.column].is_text))
        return tests

    def _comparisons(self, predicate: Predicate, items: list[str], width: int) -> str | Phrase | None:
        """A comparison with each string, if they are few and fit in `width`."""
        if len(items) > _MOST_INLINE:
            return None
        if self.fields[predicate.column].is_text:
            form = self.differs if predicate.negated else self.equals
        else:
            form = self.differs_number if predicate.negated else self.equals_number
        value = self.value(predicate.column)
        comparisons = [form.format(value, item) for item in items]
        if len(items) > 1 and len(" || ".join(comparisons)) + len("()") > width:
            return None
        return any_of(comparisons, negated=predicate.negated)

    def _set_call(self, predicate: Predicate) -> str:
        number = self._category_tests.set_numbers[predicate.category_set]
        call = self.in_set.format(number, self.value(predicate.column))
        return f"!{call}" if predicate.negated else call


def _set_functions(items: list[str], first_number: int, is_text: bool) -> list[SetFunction]:
    """A chain of functions that together are true of `items`."""
    functions = []
    for number, start in enumerate(range(0, len(items), _SET_SIZE), first_number):
        end = start + _SET_SIZE
        functions.append(SetFunction(number, items[start:end], number + 1 if end < len(items) else None, is_text))
    return functions


def quoted(text: str, escape: Callable[[str], str], *, ascii_only: bool = False) -> str:
    """A literal in double quotes. `escape` spells the characters that cannot stand in it and have no short form."""
    parts = []
    for character in text:
        if character in _SHORT_ESCAPES:
            parts.append(_SHORT_ESCAPES[character])
        elif character.isprintable() and (character.isascii() or not ascii_only):
            parts.append(character)
        else:
            parts.append(escape(character))
    return f'"{"".join(parts)}"'


def utf16_escape(character: str) -> str:
    """A character as one `\\uXXXX`, or as a surrogate pair."""
    return "\\u" + character.encode("utf-16-be").hex(" ", 2).replace(" ", "\\u")
