"""A tree as constant tables for C: flat for the fastest batches, or packed for the least flash."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from treegen._util.jit import without_loading_numba
from treegen.codegen.c.numbers import NumberType
from treegen.codegen.predicate import CategorySet, Predicate, branch_predicate
from treegen.data.schema import Schema
from treegen.model.tree import Tree

# Upper bounds on the code for a Cortex-M4 at -Os, in bytes. The tests hold them against a compiler.
#: A function that returns a constant.
_CONSTANT_BYTES = 20
#: The loop over the tests.
_LOOP_BYTES = 76
#: Reading one more byte of a test.
_BYTES_PER_WORD_BYTE = 8
#: The comparison of one relation.
_BYTES_PER_RELATION = 26
#: Looking a category up in a set.
_SET_BYTES = 44
#: Looking the answer up.
_LOOKUP_BYTES = 16
#: The switch that picks a field from a struct of mixed types, and each of its cases.
_SWITCH_BYTES = 28
_BYTES_PER_CASE = 16
#: Ruling out a number that means missing, for each of its bytes, and asking which column it is in.
_BYTES_PER_MISSING_BYTE = 6
_BYTES_PER_COLUMN_TEST = 8
#: Each array starts at a multiple of this.
_ALIGNMENT = 4
#: The types that an AVR can read from flash, and the `pgm_read_` function for each.
_FLASH_READERS = {"uint8_t": "byte", "int16_t": "word", "uint16_t": "word", "int32_t": "dword", "float": "float"}


class TableEntry(NamedTuple):
    """A two-way test. A link is the position of a later entry or, if negative, the complement of a result's."""

    predicate: Predicate
    then: int
    otherwise: int


class BitField(NamedTuple):
    """Where a field lies in a packed word. One that is always 0 takes no bits."""

    shift: int
    bits: int


class FlatTable:
    """The tests of a tree in preorder, a multiway one as a chain.

    `results` are the outputs that links may lead to: by default, the distinct ones of the leaves.
    """

    def __init__(self, tree: Tree, number: NumberType, results: list[float] | None = None) -> None:
        self.schema = tree.schema
        self.number = number
        self.results = results or sorted(set(tree.output[tree.is_leaf].tolist()))
        self.entries = _entries(tree, self.results)
        self.columns = sorted({entry.predicate.column for entry in self.entries})
        self.ordered_columns = [column for column in self.columns if self.schema.columns[column].is_ordered]
        self.category_columns = [column for column in self.columns if not self.schema.columns[column].is_ordered]

        #: The bits of all sets. Each is indexed by its column's enum, in which a category's value is its code plus 1.
        self.sets = bytearray()
        self._set_starts: dict[CategorySet, int] = {}
        for predicate, _, _ in self.entries:
            if predicate.relation == "in" and predicate.category_set not in self._set_starts:
                self._set_starts[predicate.category_set] = len(self.sets)
                length = len(self.schema.columns[predicate.column].categories) // 8 + 1
                self.sets += sum(1 << (code + 1) for code in predicate.codes).to_bytes(length, "little")

        #: Each literal that means missing in some tested column, and the columns in which it does.
        self.missing_literals = missing_literals(self.schema, self.ordered_columns, number)

    def is_known(self, is_not_column: Callable[[int], str]) -> str:
        return is_known(self.missing_literals, self.ordered_columns, is_not_column)

    def set_start(self, predicate: Predicate) -> int:
        """The byte at which a predicate's set starts, or 0 if it has none."""
        return self._set_starts.get(predicate.category_set, 0)

    def limit(self, predicate: Predicate) -> str:
        """A predicate's threshold as a literal, or 0 if it has none."""
        if predicate.relation in ("known", "in"):
            return self.number.literal(0)
        value = self.number.threshold(predicate.threshold, self.schema.columns[predicate.column])
        return f"-({self.number.type})HUGE_VAL" if value == -math.inf else self.number.literal(value)


def missing_literals(schema: Schema, columns: list[int], number: NumberType) -> dict[str, list[int]]:
    """Each literal that means missing in one of these columns, and those in which it does."""
    literals = defaultdict[str, list[int]](list)
    for position in columns:
        column = schema.columns[position]
        for value in number.sentinels(column):
            literals[number.exact(value, column)].append(position)
    return literals


def is_known(literals: dict[str, list[int]], every_column: list[int], is_not_column: Callable[[int], str]) -> str:
    """An expression that is false if `value` means missing in its column, or "" if no number does."""
    parts = []
    for literal, columns in literals.items():
        if columns == every_column:
            parts.append(f"value != {literal}")
        else:
            parts.append(f"(value != {literal} || ({' && '.join(map(is_not_column, columns))}))")
    return " && ".join(parts)


def _entries(tree: Tree, results: list[float]) -> list[TableEntry]:
    """An entry for each child but the fallback, followed by the entries of that child's subtree.

    A subtree has one entry fewer than it has leaves, so the position of each is known before it is written.
    """
    result_links = {output: ~position for position, output in enumerate(results)}
    outputs = tree.output.tolist()
    with without_loading_numba():
        leaves = tree.leaves_below.tolist()
    is_fallback = tree.fallback.tolist()
    children = tree.children
    starts = [0] * len(tree)

    def link_to(node: int) -> int:
        return starts[node] if children[node] else result_links[outputs[node]]

    entries = {}
    for node, own in enumerate(children):
        if not own:
            continue
        *tested, fallback = sorted(own, key=is_fallback.__getitem__)
        starts[fallback] = starts[node] + leaves[node] - leaves[fallback]
        position = starts[node]
        for child in tested:
            starts[child] = position + 1
            following = position + leaves[child]
            otherwise = link_to(fallback) if child == tested[-1] else following
            entries[position] = TableEntry(branch_predicate(tree, node, child), link_to(child), otherwise)
            position = following
    return [entries[position] for position in range(len(entries))]


class PackedTable(FlatTable):
    """Each test is a threshold and a word of as few bytes as its fields need.

    A link below the number of results is a result, and any other counts entries ahead. The entry for a passed test
    comes next, so its link is short. For a category the field `set` says where its bits start.
    """

    def __init__(self, tree: Tree, number: NumberType, results: list[float] | None = None) -> None:
        super().__init__(tree, number, results)
        self.relations = sorted({entry.predicate.relation for entry in self.entries})
        #: In a struct of nothing but numbers, a field is found by its position.
        self.uniform = all(column.is_ordered for column in self.schema.columns) and not self.schema.derived
        #: The value of the field `column` for each tested column.
        self.places = {column: column if self.uniform else place for place, column in enumerate(self.columns)}
        rows = [
            {
                "column": self.places[predicate.column],
                "relation": self.relations.index(predicate.relation),
                "set": self.set_start(predicate),
                "then": self._relative_link(position, then),
                "otherwise": self._relative_link(position, otherwise),
            }
            for position, (predicate, then, otherwise) in enumerate(self.entries)
        ]
        self.fields = _bit_fields(rows)
        self.word_bytes = max(math.ceil(sum(field.bits for field in self.fields.values()) / 8), 1)
        words = (sum(value << self.fields[name].shift for name, value in row.items()) for row in rows)
        self.words = [word.to_bytes(self.word_bytes, "little") for word in words]
        has_thresholds = "<=" in self.relations or ">" in self.relations
        self.limits = [self.limit(entry.predicate) for entry in self.entries] if has_thresholds else []

    def _relative_link(self, position: int, link: int) -> int:
        return ~link if link < 0 else len(self.results) + link - position - 1

    def flash_bytes(self, result_bytes: int) -> int:
        """At most how much the tables and their loop take on a Cortex-M4. `result_bytes` is 0 without a lookup."""
        if not self.entries:
            return _CONSTANT_BYTES
        code = _LOOP_BYTES + _BYTES_PER_WORD_BYTE * self.word_bytes + _BYTES_PER_RELATION * len(self.relations)
        if result_bytes:
            code += _LOOKUP_BYTES
        if self.sets:
            code += _SET_BYTES
        for columns in self.missing_literals.values():
            code += _BYTES_PER_MISSING_BYTE * max(self.number.size, _ALIGNMENT)
            if columns != self.ordered_columns:
                code += _BYTES_PER_COLUMN_TEST * len(columns)
        if not self.uniform:
            code += _SWITCH_BYTES + _BYTES_PER_CASE * len(self.columns)
        arrays = [
            self.word_bytes * len(self.words),
            self.number.size * len(self.limits),
            len(self.sets),
            result_bytes * len(self.results),
        ]
        return code + sum(math.ceil(size / _ALIGNMENT) * _ALIGNMENT for size in arrays)


def _bit_fields(rows: list[dict[str, int]]) -> dict[str, BitField]:
    """The fields of a word from its lowest bits up, each as wide as its largest value."""
    if not rows:
        return {}
    fields = {}
    shift = 0
    for name in rows[0]:
        bits = max(row[name] for row in rows).bit_length()
        fields[name] = BitField(shift, bits)
        shift += bits
    return fields


class ConstantArray(NamedTuple):
    """A `static const` array for the templates. One that is `in_flash` is marked so for an AVR."""

    type: str
    name: str
    items: list[str]
    in_flash: bool = False

    @classmethod
    def in_flash_if_possible(cls, item_type: str, name: str, items: list[str]) -> "ConstantArray":
        return cls(item_type, name, items, in_flash=item_type in _FLASH_READERS)


def flash_read(prefix: str, item_type: str, place: str) -> str:
    """An expression for an item of such an array."""
    if item_type not in _FLASH_READERS:
        return place
    return f"({item_type}){prefix.upper()}_READ({_FLASH_READERS[item_type]}, {place})"
