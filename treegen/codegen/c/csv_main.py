"""--main: what the C program that reads CSV needs for each column."""

from treegen.codegen.c.numbers import NumberType
from treegen.codegen.c.symbols import StructField, Symbols
from treegen.codegen.program import Program
from treegen.data.column import TimeColumn


class CsvMain:
    """Which readers the program defines, and how it stores a cell. An unused reader would draw a warning."""

    def __init__(self, program: Program, symbols: Symbols, number: NumberType) -> None:
        self._symbols = symbols
        self._number = number
        kinds = {field.column.input_kind for field in symbols.fields}
        self.reads_times = "time" in kinds
        self.reads_numbers = "number" in kinds or self.reads_times
        self.reads_dates = "date" in kinds
        self.reads_only_categories = kinds == {"category"}
        self.converts_to_integers = number.is_integer and program.tests_ordered
        #: Each column's name as a string, and 1 if it is tested or else 0.
        self.columns = [(name, int(column in program.tested)) for column, name in enumerate(symbols.headings)]
        #: For each column, the statements that put `text` into its field.
        self.stores = [self._store(field, column in program.tested) for column, field in enumerate(symbols.fields)]

    def _store(self, field: StructField, is_tested: bool) -> str:
        prefix = self._symbols.prefix
        target = f"in->{field.name}"
        if field.parser:
            return f"{target} = {field.parser}(text)"
        value = f"{prefix}_read_{field.column.input_kind}(text, line)"
        if isinstance(field.column, TimeColumn):
            value = f"{prefix}_read_time(text, {int(field.column.minutes_first)}, line)"
        if not self._number.is_integer:
            cast = "" if self._number.type == "double" else f"({self._number.type})"
            return f"{target} = {cast}{value}"
        if is_tested:
            return f"{target} = {prefix}_whole({value}, {field.column.scale or 0}, line)"
        # A value that is not tested need not fit the type, but its text is still checked.
        return f"{value}; {target} = {self._symbols.missing}"
