"""--layout table for an ensemble of whole numbers: one table of the distinct tests, and the trees as a stream of bits.

A tree is its shift and then its nodes in preorder, with no links. A test is a 1 and its number. A leaf is a 0 and its
value or, of several classes, for each that it serves a 1, the class and the value, and then a 0.
"""

import math
from collections.abc import Iterator

import numpy as np

from treegen.codegen.c.formulas import formula_bytes
from treegen.codegen.c.numbers import NUMBERS, NumberType
from treegen.codegen.c.symbols import Symbols
from treegen.codegen.c.tables import ConstantArray, flash_read, is_known, missing_literals
from treegen.data.column import LevelColumn
from treegen.data.schema import Schema
from treegen.model.compact import (
    LARGEST_VALUE,
    SHIFT_BITS,
    VALUE_BITS,
    PartCounts,
    part_counts,
    shift_of,
    small_values,
    tests_of,
)
from treegen.model.ensemble import Ensemble

# Upper bounds on the code for a Cortex-M4 at -Os, in bytes. The tests hold them against a compiler.
#: Reading bits, the loop over the nodes, and the decision between two classes.
_LOOP_BYTES = 196
#: Making a test of a number, by its type.
_NUMBER_BYTES = {"double": 100, "float": 92, "int": 56, "int16": 56}
#: Making a test of a category, and copying the code of each column.
_CATEGORY_BYTES = 40
_BYTES_PER_CATEGORY_COLUMN = 8
#: The same for a run of levels, and for checking the code of each column.
_SPAN_BYTES = 16
_BYTES_PER_CHECKED_COLUMN = 8
#: The entries of leaves, and finding the highest score.
_SEVERAL_CLASSES_BYTES = 56
#: Each class's base score and its constant.
_BYTES_PER_CLASS = 4
#: From the score to a number.
_REGRESSION_BYTES = 36
#: Rounding that to a step of the target's scale.
_ROUNDING_BYTES = 20
#: Ruling out a number that means missing, for each of its bytes, and asking which column it is in.
_BYTES_PER_MISSING_BYTE = 6
_BYTES_PER_COLUMN_TEST = 10
#: Each array starts at a multiple of this.
_ALIGNMENT = 4
#: The reader takes this many bytes at once.
_WINDOW_BYTES = 3


def compact_bytes(schema: Schema, number_name: str, counts: PartCounts) -> int:
    """At most how much flash the prediction takes with --layout table on a Cortex-M4 at -Os."""
    number = NUMBERS[number_name]
    n_classes = len(schema.classes)
    distinct = counts.number_tests + counts.category_tests
    bits = counts.trees * SHIFT_BITS + counts.tests * (1 + _bits_for(distinct)) + counts.leaves
    code = _LOOP_BYTES
    if n_classes > 2:
        bits += counts.leaves + counts.entries * (1 + _bits_for(n_classes) + VALUE_BITS)
        code += _SEVERAL_CLASSES_BYTES + _BYTES_PER_CLASS * n_classes
    else:
        bits += counts.leaves * VALUE_BITS
    if schema.regression:
        code += _REGRESSION_BYTES + (_ROUNDING_BYTES if schema.target_scale else 0)
    if counts.number_tests:
        code += _NUMBER_BYTES[number_name] + _missing_number_bytes(schema, number)
    if counts.category_tests:
        code += _CATEGORY_BYTES + _BYTES_PER_CATEGORY_COLUMN * counts.category_columns
    code += formula_bytes(schema, number_name, counts.formulas, counts.formula_tests)
    has_spans = counts.category_tests and any(isinstance(column, LevelColumn) for column in schema.columns)
    if has_spans:
        code += _SPAN_BYTES + _BYTES_PER_CHECKED_COLUMN * counts.category_columns
    arrays = [
        math.ceil(bits / 8) + _WINDOW_BYTES - 1,
        number.size * counts.number_tests,
        _place_bytes(schema, number) * distinct,
        _code_bytes(schema) * counts.category_tests,
        _code_bytes(schema) * counts.category_tests if has_spans else 0,
    ]
    return code + sum(math.ceil(size / _ALIGNMENT) * _ALIGNMENT for size in arrays)


def _bits_for(count: int) -> int:
    """The bits of a number below `count`."""
    return max(count - 1, 1).bit_length()


def _is_uniform(schema: Schema) -> bool:
    """In a struct of nothing but numbers, a field is found by its position. Otherwise that takes its offset."""
    return not (schema.derived or any(column.takes_text for column in schema.columns))


def _place_bytes(schema: Schema, number: NumberType) -> int:
    places = len(schema.columns) * (1 if _is_uniform(schema) else max(number.size, _ALIGNMENT))
    return np.min_scalar_type(places - 1).itemsize


def _code_bytes(schema: Schema) -> int:
    return np.min_scalar_type(max(len(column.categories) for column in schema.columns)).itemsize


def _missing_number_bytes(schema: Schema, number: NumberType) -> int:
    with_sentinels = [position for position, column in enumerate(schema.columns) if column.sentinels]
    if not with_sentinels:
        return 0
    every = [position for position, column in enumerate(schema.columns) if not column.takes_text]
    return sum(
        _BYTES_PER_MISSING_BYTE * max(number.size, _ALIGNMENT)
        + _BYTES_PER_COLUMN_TEST * len(columns) * (columns != every)
        for columns in missing_literals(schema, with_sentinels, number).values()
    )


class CompactTables:
    """The arrays and expressions of the function that reads the stream."""

    def __init__(self, ensemble: Ensemble, symbols: Symbols, number: NumberType) -> None:
        self._ensemble = ensemble
        self._symbols = symbols
        schema = ensemble.schema
        self._tests = tests = sorted({test for tree in ensemble.trees for test in tests_of(tree)})
        self.counts = counts = part_counts(ensemble)
        #: The tests below this number send a missing value to their first child.
        self.missing_first_end = sum(not test.missing_second for test in tests)
        self.test_bits = _bits_for(len(tests))
        self.class_bits = _bits_for(ensemble.n_scores)
        self.shift_bits = SHIFT_BITS
        self.value_bits = VALUE_BITS
        self.value_bias = LARGEST_VALUE
        self.uniform = _is_uniform(schema)

        of_numbers = tests[: counts.number_tests]
        of_categories = tests[counts.number_tests :]
        #: Whether some test asks for a run of codes, and not for one.
        self.has_spans = any(test.span for test in of_categories)
        category_columns = sorted({test.column for test in of_categories})
        #: The fields that are copied into an array, in which tests of categories find them by their place.
        self.category_fields = [symbols.fields[column] for column in category_columns]
        places = [self._place(test.column) for test in of_numbers]
        places += [str(category_columns.index(test.column)) for test in of_categories]
        limits = [number.literal(number.threshold(test.limit, schema.columns[test.column])) for test in of_numbers]
        stream = self._stream()
        #: Narrow types are faster on an AVR. A field may start at the last bit of a byte.
        self.position_type = "unsigned" if 8 * len(stream) < 2**16 else "uint32_t"
        self.window_type = "unsigned" if self.test_bits <= 9 else "uint32_t"
        arrays = {
            "stream": ("uint8_t", list(map(str, stream))),
            "test_places": (f"uint{8 * _place_bytes(schema, number)}_t", places),
            "test_limits": (number.type, limits),
            "test_codes": (f"uint{8 * _code_bytes(schema)}_t", [str(int(test.limit) + 1) for test in of_categories]),
            "test_spans": (
                f"uint{8 * _code_bytes(schema)}_t",
                [str(test.span) for test in of_categories if self.has_spans],
            ),
            "bases": ("int16_t", [str(int(base)) for base in ensemble.base] if self.has_base_table else []),
        }
        self._arrays = {
            name: ConstantArray.in_flash_if_possible(item_type, f"{symbols.prefix}_{name}", items)
            for name, (item_type, items) in arrays.items()
            if items
        }
        self.arrays = list(self._arrays.values())

        number_columns = sorted({test.column for test in of_numbers})
        literals = missing_literals(schema, number_columns, number)
        is_number = f"value != {symbols.missing}" if number.is_integer else "value >= value"
        is_no_sentinel = is_known(literals, number_columns, lambda column: f"place != {self._place(column)}")
        #: An expression that is false if `value` is missing.
        self.is_known = " && ".join(filter(None, [is_number, is_no_sentinel]))

    @property
    def has_base_table(self) -> bool:
        """Whether the base scores are an array. That takes less flash than a statement for each."""
        return self._ensemble.n_scores > 1 and max(map(abs, self._ensemble.base)) < 2**15

    def read(self, array: str, index: str) -> str:
        """An expression for an item of one of the arrays."""
        return flash_read(self._symbols.prefix, self._arrays[array].type, f"{self._arrays[array].name}[{index}]")

    def fails_category_test(self, index: str) -> str:
        """An expression that is true if the row takes the second child of the test of categories with this index."""
        first = self.read("test_codes", index)
        if self.has_spans:
            return f"codes[place] - {first} > {self.read('test_spans', index)}"
        return f"codes[place] != {first}"

    def _place(self, column: int) -> str:
        if self.uniform:
            return str(column)
        return self._symbols.offset(column)

    def _stream(self) -> list[int]:
        """The fields from the lowest bit of the first byte up, and room for the reader to look beyond the last."""
        values, widths = np.array(list(self._fields())).T
        bits = (values[:, None] >> np.arange(widths.max()) & 1)[np.arange(widths.max()) < widths[:, None]]
        return [*np.packbits(bits, bitorder="little").tolist(), *[0] * (_WINDOW_BYTES - 1)]

    def _fields(self) -> Iterator[tuple[int, int]]:
        """Each value of the stream, and its bits."""
        numbers = {test: number for number, test in enumerate(self._tests)}
        for tree in self._ensemble.trees:
            yield shift_of(tree), SHIFT_BITS
            tests = iter(tests_of(tree))
            leaves = iter(small_values(tree).tolist())
            for is_leaf in tree.is_leaf.tolist():
                yield int(not is_leaf), 1
                if not is_leaf:
                    yield numbers[next(tests)], self.test_bits
                elif self._ensemble.n_scores == 1:
                    yield next(leaves)[0] + LARGEST_VALUE, VALUE_BITS
                else:
                    for score, value in enumerate(next(leaves)):
                        if value:
                            yield from ((1, 1), (score, self.class_bits), (value + LARGEST_VALUE, VALUE_BITS))
                    yield 0, 1
