"""A tree as constant tables for C: packed for the least flash, or wide for the fastest batches."""

import math
from typing import NamedTuple

from treegen.codegen.c.numbers import NumberType
from treegen.codegen.join import Test, branch_test
from treegen.model.tree import Tree

# Upper bounds on the loop's code for a Cortex-M4 at -Os, in bytes. The tests hold them against a compiler.
_LOOP, _EACH_BYTE, _EACH_RELATION, _SETS, _LOOKUP, _SWITCH, _EACH_CASE = 76, 8, 26, 44, 16, 28, 16


class Entry(NamedTuple):
    """A two-way test. A link is the position of a later entry or, if negative, the complement of a result's."""

    test: Test
    then: int
    otherwise: int


class Bits(NamedTuple):
    shift: int
    mask: int


class Flat:
    """The tests of a tree in preorder, a multiway one as a chain. `results` are the distinct outputs of its leaves."""

    def __init__(self, tree: Tree, number: NumberType, results: list[float] | None = None) -> None:
        self.schema, self.number = tree.schema, number
        outputs, children = tree.output.tolist(), tree.children
        self.results = results or sorted(set(tree.output[tree.is_leaf].tolist()))
        result_at = {output: ~position for position, output in enumerate(self.results)}
        tests: list[Test] = []
        links: list[list[int]] = []
        pending = [(0, 0, [0], 0)]  # a node, the branch to go on from, and where to note its position
        while pending:
            node, branch, holder, side = pending.pop()
            if not children[node]:
                holder[side] = result_at[outputs[node]]
                continue
            fallback = next(child for child in children[node] if tree.fallback[child]) if not branch else holder[2]
            branch += children[node][branch] == fallback
            child, rest = children[node][branch], children[node][branch + 1 : branch + 3]
            holder[side] = len(tests)
            tests.append(
                branch_test(tree, int(tree.column[node]), float(tree.threshold[node]), child, child == node + 1)
            )
            links.append([0, 0, fallback])
            more = any(other != fallback for other in rest)
            pending += (
                (node, branch + 1, links[-1], 1) if more else (fallback, 0, links[-1], 1),
                (child, 0, links[-1], 0),
            )
        self.entries = [Entry(test, *link[:2]) for test, link in zip(tests, links, strict=True)]
        self.columns = sorted({test.column for test in tests})
        self.numbers = [column for column in self.columns if self.schema.columns[column].is_ordered]
        self.categories = [column for column in self.columns if not self.schema.columns[column].is_ordered]

        #: The bits of all sets, each indexed by its column's enum, and the byte at which each starts.
        self.sets, self.set_at = bytearray(), dict[tuple[int, tuple[int, ...]], int]()
        for test in tests:
            if test.relation == "in" and (test.column, test.codes) not in self.set_at:
                self.set_at[test.column, test.codes] = len(self.sets)
                length = len(self.schema.columns[test.column].categories) // 8 + 1
                self.sets += sum(2 << code for code in test.codes).to_bytes(length, "little")

    def limit(self, test: Test) -> str:
        """A test's threshold as a literal."""
        if test.relation in ("known", "in"):
            return self.number.literal(0)
        value = self.number.threshold(test.threshold, self.schema.columns[test.column])
        return f"-({self.number.type})HUGE_VAL" if value == -math.inf else self.number.literal(value)


class Packed(Flat):
    """Each test is a threshold and a word of as few bytes as its fields need.

    A link below the number of results is a result, and any other counts entries ahead. The entry for a passed test
    comes next, so its link is short. For a category the field `set` says where its bits start.
    """

    def __init__(self, tree: Tree, number: NumberType, results: list[float] | None = None) -> None:
        super().__init__(tree, number, results)
        self.relations = sorted({entry.test.relation for entry in self.entries})
        #: In a struct of nothing but numbers, a field is found by its position.
        self.uniform = all(column.is_ordered for column in self.schema.columns)
        place = {column: column if self.uniform else i for i, column in enumerate(self.columns)}
        rows = [
            {
                "column": place[test.column],
                "relation": self.relations.index(test.relation),
                "set": self.set_at.get((test.column, test.codes), 0),
                "then": self._link(position, then),
                "otherwise": self._link(position, otherwise),
            }
            for position, (test, then, otherwise) in enumerate(self.entries)
        ]
        self.fields, shift = dict[str, Bits](), 0
        for name in rows[0] if rows else ():
            width = max(row[name] for row in rows).bit_length()
            self.fields[name], shift = Bits(shift * bool(width), (1 << width) - 1), shift + width
        self.width = max(-(-shift // 8), 1)
        words = (sum(value << self.fields[name].shift for name, value in row.items()) for row in rows)
        self.words = [word.to_bytes(self.width, "little") for word in words]
        self.limits = [self.limit(entry.test) for entry in self.entries] if {"<=", ">"} & {*self.relations} else []

    def _link(self, position: int, link: int) -> int:
        return ~link if link < 0 else len(self.results) + link - position - 1

    def flash(self, looked_up: int) -> int:
        """At most how many bytes the tables and their loop take on a Cortex-M4. A result takes `looked_up` bytes."""
        if not self.entries:
            return 20
        tables = [
            self.width * len(self.words),
            self.number.size * len(self.limits),
            len(self.sets),
            looked_up * len(self.results),
        ]
        code = _LOOP + _EACH_BYTE * self.width + _EACH_RELATION * len(self.relations) + _LOOKUP * bool(looked_up)
        code += _SETS * bool(self.sets) + (not self.uniform) * (_SWITCH + _EACH_CASE * len(self.columns))
        return code + sum(-(-size // 4) * 4 for size in tables)
