"""--layout table: the arrays and expressions of the loop that walks a `PackedTable`."""

from treegen._util.errors import counted
from treegen.codegen.c.symbols import Symbols
from treegen.codegen.c.tables import ConstantArray, PackedTable, flash_read
from treegen.codegen.predicate import Relation
from treegen.codegen.program import Result


class PackedFunction:
    """One function and its arrays, whose names start with `stem`.

    A link stands for a row of the shares, or is the number of a leaf. For an answer it stands for an item of `answers`
    or, if there are none, is the answer itself.
    """

    def __init__(self, table: PackedTable, symbols: Symbols, result: Result, answers: list[str] | None = None) -> None:
        self.table = table
        self._symbols = symbols
        self.stem = f"{symbols.prefix}_tree" if result == "answer" else f"{symbols.prefix}_tree_{result}"
        self.name = symbols.function_names[result][0]
        self.word_type = _unsigned_type(table.word_bytes)
        self.word_size = counted(table.word_bytes, "byte")
        #: The name and size of each field that takes any bits.
        self.field_sizes = [(name, counted(field.bits, "bit")) for name, field in table.fields.items() if field.bits]

        #: The arrays, of which the tests are the first.
        self.arrays = [self._array("uint8_t", "tests", [", ".join(map(str, word)) for word in table.words])]
        if table.limits:
            self.arrays.append(self._array(table.number.type, "limits", table.limits))
        if table.sets:
            self.arrays.append(self._array("uint8_t", "sets", list(map(str, table.sets))))
        if result == "proba":
            self.result = f"{symbols.prefix}_shares[link]"
        elif result == "leaf":
            self.result = "(long)link"
        elif answers is None:
            self.result = f"({symbols.result_type})link"
        else:
            answer_type = "int16_t" if symbols.classes else symbols.result_type
            self.arrays.append(self._array(answer_type, "answers", answers))
            self.result = f"({symbols.result_type}){self._read(answer_type, 'answers[link]')}"

        self.limit = self._read(table.number.type, "limits[at]")
        #: For each value of the field `column`, the statement that reads that input.
        self.loads = list(map(self._load, table.columns))
        #: The expression for `known`, if some number means missing.
        self.known = table.is_known(lambda column: f"{self.field('column')} != {table.places[column]}u")
        #: For each value of the field `relation`, the statement that makes that test.
        self.checks = [f"passed = {self._check(relation)}" for relation in table.relations]
        self.has_one_relation = len(self.checks) == 1

    def field(self, name: str) -> str:
        """An expression for a field of `word`."""
        shift, bits = self.table.fields[name]
        if not bits:
            return "0u"
        shifted = f"word >> {shift}" if shift else "word"
        return f"(unsigned)({shifted} & {(1 << bits) - 1}u)"

    def _array(self, item_type: str, suffix: str, items: list[str]) -> ConstantArray:
        return ConstantArray.in_flash_if_possible(item_type, f"{self.stem}_{suffix}", items)

    def _read(self, item_type: str, item: str) -> str:
        """An expression for an item of one of the arrays."""
        return flash_read(self._symbols.prefix, item_type, f"{self.stem}_{item}")

    def _load(self, column: int) -> str:
        if column in self.table.schema.derived:
            return f"value = {self._symbols.prefix}_number(in, {self._symbols.offset(column)})"
        field = self._symbols.fields[column]
        return f"code = {field.checked_code('in->')}" if field.enum else f"value = in->{field.name}"

    def _check(self, relation: Relation) -> str:
        if relation == "in":
            byte = f"{self.stem}_sets[{self.field('set')} + code / 8u]"
            return f"{self._symbols.prefix.upper()}_READ(byte, {byte}) >> code % 8u & 1"
        return f"known && ({self._comparison(relation)})" if self.known else self._comparison(relation)

    def _comparison(self, relation: Relation) -> str:
        """NaN fails every comparison, but the integer for a missing value is below every limit."""
        if relation == ">":
            return "value > limit"
        if self.table.number.is_integer:
            known = f"value != {self._symbols.missing}"
            return known if relation == "known" else f"{known} && value <= limit"
        return "value <= 0 || value > 0" if relation == "known" else "value <= limit"


def _unsigned_type(size: int) -> str:
    """The type of a word of so many bytes."""
    if size <= 2:
        return "uint16_t"
    return "uint32_t" if size <= 4 else "uint64_t"
